// The main function of the compression programs: it compresses and decompresses text at increasing levels.

#include "workload.h"

// Each returns the number of bytes that it wrote to `output`. `iteration` selects the compression level.
static size_t compress_buffer(char *output, size_t capacity, char *input, size_t size, int iteration);
static size_t decompress_buffer(char *output, size_t capacity, char *input, size_t size);

int main(int argc, char **argv) {
  enum { SIZE = 400000 };
  static char text[SIZE], compressed[2 * SIZE], decompressed[SIZE];
  int iteration_count = parse_iteration_count(argc, argv);
  generate_text(text, SIZE);
  for (int iteration = 0; iteration < iteration_count; iteration++) {
    size_t size = compress_buffer(compressed, sizeof compressed, text, SIZE, iteration);
    memset(decompressed, 0, SIZE);
    REQUIRE(decompress_buffer(decompressed, SIZE, compressed, size) == SIZE);
    REQUIRE(memcmp(text, decompressed, SIZE) == 0);
    printf("%zu %llx\n", size, (unsigned long long)update_checksum(0, compressed, size));
  }
  return 0;
}
