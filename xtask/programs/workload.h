// Deterministic input generation and checksums, for the drivers in C and C++.

#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REQUIRE(condition) \
  ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s is false\n", __LINE__, #condition), exit(1)))

static inline int parse_iteration_count(int argc, char **argv) {
  REQUIRE(argc == 2);
  return atoi(argv[1]);
}

// Returns a pseudorandom number below `limit`.
static inline uint32_t generate_random(uint32_t limit) {
  static uint64_t state = 1;
  state = state * 6364136223846793005u + 1442695040888963407u;
  return (uint32_t)((state >> 32) * limit >> 32);
}

// Returns the FNV-1a hash `checksum`, extended by `size` bytes of `data`.
static inline uint64_t update_checksum(uint64_t checksum, const void *data, size_t size) {
  for (size_t i = 0; i < size; i++)
    checksum = (checksum ^ ((const unsigned char *)data)[i]) * 1099511628211u;
  return checksum;
}

// Fills `text` with `size` bytes of words that have a skewed distribution, so that it compresses like prose.
static inline void generate_text(char *text, size_t size) {
  enum { WORD_COUNT = 4096, MAX_LENGTH = 10 };
  static char words[WORD_COUNT][MAX_LENGTH + 1];
  for (int i = 0; i < WORD_COUNT; i++) {
    int length = 2 + generate_random(MAX_LENGTH - 1);
    for (int j = 0; j < length; j++)
      words[i][j] = 'a' + generate_random(1 + generate_random(26));
    words[i][length] = 0;
  }
  for (size_t offset = 0; offset < size;) {
    const char *word = words[generate_random(1 + generate_random(1 + generate_random(WORD_COUNT)))];
    while (*word && offset < size)
      text[offset++] = *word++;
    if (offset < size)
      text[offset++] = generate_random(12) ? ' ' : '\n';
  }
}
