// Round trips through zstd, at levels 1 to 5.

#include "compression.h"
#include "zstd.h"

static size_t compress_buffer(char *output, size_t capacity, char *input, size_t size, int iteration) {
  size_t output_size = ZSTD_compress(output, capacity, input, size, 1 + iteration % 5);
  REQUIRE(!ZSTD_isError(output_size));
  return output_size;
}

static size_t decompress_buffer(char *output, size_t capacity, char *input, size_t size) {
  size_t output_size = ZSTD_decompress(output, capacity, input, size);
  REQUIRE(!ZSTD_isError(output_size));
  return output_size;
}
