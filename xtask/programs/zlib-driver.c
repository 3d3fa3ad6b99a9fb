// Round trips through zlib, at levels 1 to 9.

#include "compression.h"
#include "zlib.h"

static size_t compress_buffer(char *output, size_t capacity, char *input, size_t size, int iteration) {
  uLongf output_size = capacity;
  REQUIRE(compress2((Bytef *)output, &output_size, (Bytef *)input, size, 1 + iteration % 9) == Z_OK);
  return output_size;
}

static size_t decompress_buffer(char *output, size_t capacity, char *input, size_t size) {
  uLongf output_size = capacity;
  REQUIRE(uncompress((Bytef *)output, &output_size, (Bytef *)input, size) == Z_OK);
  return output_size;
}
