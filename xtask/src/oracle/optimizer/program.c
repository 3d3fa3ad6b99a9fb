// Inlined calls, promoted variables, split structs and loops, whose debug info the optimiser must keep.

#include <stdio.h>

struct range {
  long minimum, maximum;
};

static long clamp_value(long value, struct range limits) {
  long bounded_below = value < limits.minimum ? limits.minimum : value;
  return bounded_below > limits.maximum ? limits.maximum : bounded_below;
}

static unsigned advance_state(unsigned *state) {
  unsigned shifted = *state ^ *state << 13;
  unsigned mixed = shifted ^ shifted >> 17;
  return *state = mixed ^ mixed << 5;
}

static struct range find_range(const long *values, int count) {
  struct range result = {values[0], values[0]};
  for (int i = 1; i < count; i++) {
    long value = values[i];
    if (value < result.minimum)
      result.minimum = value;
    if (value > result.maximum)
      result.maximum = value;
  }
  return result;
}

static void swap_values(long *left, long *right) {
  long saved = *left;
  *left = *right;
  *right = saved;
}

__attribute__((noinline)) void sort_values(long *values, int count) {
  for (int sorted_count = 1; sorted_count < count; sorted_count++)
    for (int i = sorted_count; i > 0 && values[i - 1] > values[i]; i--)
      swap_values(&values[i - 1], &values[i]);
}

__attribute__((noinline)) long print_clamped_values(const long *values, int count, long margin) {
  struct range limits = find_range(values, count);
  limits.minimum += margin;
  limits.maximum -= margin;
  long total = 0;
  for (int i = 0; i < count; i++) {
    long clamped = clamp_value(values[i], limits);
    long excess = values[i] - clamped;
    total += clamped;
    printf("%d: %ld %ld\n", i, clamped, excess);
  }
  return total;
}

int main(int argc, char **argv) {
  long values[64];
  int count = 40 + argc % 8;
  unsigned state = argc;
  for (int i = 0; i < count; i++)
    values[i] = advance_state(&state) % 1000;
  sort_values(values, count);
  long total = print_clamped_values(values, count, 100);
  printf("%ld %u\n", total, state);
  return 0;
}
