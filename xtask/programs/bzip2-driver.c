// Round trips through bzip2, with blocks of 100 to 400 KB.

#include "bzlib.h"
#include "compression.h"

static size_t compress_buffer(char *output, size_t capacity, char *input, size_t size, int iteration) {
  unsigned output_size = capacity;
  REQUIRE(BZ2_bzBuffToBuffCompress(output, &output_size, input, size, 1 + iteration % 4, 0, 0) == BZ_OK);
  return output_size;
}

static size_t decompress_buffer(char *output, size_t capacity, char *input, size_t size) {
  unsigned output_size = capacity;
  REQUIRE(BZ2_bzBuffToBuffDecompress(output, &output_size, input, size, 0, 0) == BZ_OK);
  return output_size;
}
