// Four threads update atomics of every size. Adjacent fields share a word, which exposes a wrong mask or a lost retry.
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>

enum { THREADS = 4, ITERATIONS = 20000, TOTAL = THREADS * ITERATIONS };
#define RELAXED __ATOMIC_RELAXED
#define ACQUIRE __ATOMIC_ACQUIRE
#define RELEASE __ATOMIC_RELEASE
#define ACQ_REL __ATOMIC_ACQ_REL
#define SEQ_CST __ATOMIC_SEQ_CST

static int failures;
#define EXPECT(condition) \
  do { \
    if (!(condition) && __atomic_fetch_add(&failures, 1, RELAXED) < 10) \
      printf("failure in %s: %s\n", __func__, #condition); \
  } while (0)

#define INTEGER(name, U, S) \
  static struct { \
    _Alignas(sizeof(U)) U add; \
    U sub, bits, nand, strong, weak, lock, umax, umin, whole; \
    S max, min; \
    int guarded; \
  } name = {.umin = -1}; \
  static void update_##name(int thread, int iteration) { \
    /* Adding step carries out of the low half, and out of the value. */ \
    const U step = (U)-1 / 3, bit = (U)1 << (8 * sizeof(U) - 1 - thread); \
    __atomic_fetch_add(&name.add, step, RELAXED); \
    __atomic_fetch_sub(&name.sub, 3, ACQ_REL); \
    EXPECT(!(__atomic_fetch_or(&name.bits, bit, ACQUIRE) & bit)); \
    EXPECT(__atomic_fetch_xor(&name.bits, bit, SEQ_CST) & bit); \
    EXPECT(__atomic_xor_fetch(&name.bits, bit, RELAXED) & bit); \
    EXPECT(__atomic_fetch_and(&name.bits, (U)~bit, RELEASE) & bit); \
    EXPECT(!(__atomic_fetch_add(&name.bits, 0, ACQUIRE) & bit)); \
    __atomic_fetch_nand(&name.nand, (U)-1, SEQ_CST); \
    U loaded = __atomic_load_n(&name.strong, RELAXED), expected; \
    for (expected = loaded; !__atomic_compare_exchange_n(&name.strong, &loaded, loaded + 1, 0, RELEASE, ACQUIRE);) { \
      EXPECT(loaded != expected); \
      expected = loaded; \
    } \
    loaded = 0; \
    while (!__atomic_compare_exchange_n(&name.weak, &loaded, loaded + 5, 1, SEQ_CST, RELAXED)) {} \
    if (iteration % 16 == 0) { \
      while (__atomic_exchange_n(&name.lock, (U)-1, ACQUIRE)) sched_yield(); \
      name.guarded++; \
      __atomic_store_n(&name.lock, 0, RELEASE); \
    } \
    S number = iteration % 201 - 100; \
    __atomic_fetch_max(&name.max, number, RELAXED); \
    __atomic_fetch_min(&name.min, number, SEQ_CST); \
    __atomic_fetch_max(&name.umax, (U)number, RELEASE); \
    __atomic_fetch_min(&name.umin, (U)(number | 1), ACQUIRE); \
    __atomic_store_n(&name.whole, iteration & 1 ? (U)-1 : 0, SEQ_CST); \
    EXPECT((U)(__atomic_load_n(&name.whole, SEQ_CST) + 1) <= 1); \
  } \
  static void check_##name(void) { \
    EXPECT(name.add == (U)((U)-1 / 3 * (uintmax_t)TOTAL) && name.sub == (U)(-3 * TOTAL)); \
    EXPECT(name.bits == 0 && name.nand == 0 && name.strong == (U)TOTAL && name.weak == (U)(5 * TOTAL)); \
    EXPECT(name.guarded == TOTAL / 16 && name.max == 100 && name.min == -100 && name.umax == (U)-1 && name.umin == 1); \
  }

#define FLOAT(name, F) \
  static struct { _Alignas(sizeof(F)) F sum, max, min, nan, swapped; } name = {.nan = __builtin_nan("")}; \
  static void update_##name(int thread, int iteration) { \
    __atomic_fetch_add(&name.sum, 3, SEQ_CST); \
    __atomic_fetch_sub(&name.sum, iteration < 100 ? 1 : 3, RELAXED); \
    __atomic_fetch_max(&name.max, iteration % 201 - 100, ACQUIRE); \
    __atomic_fetch_min(&name.min, iteration % 201 - 100, RELEASE); \
    /* A loop that compares numbers rather than bits never terminates here. */ \
    __atomic_fetch_add(&name.nan, 1, RELAXED); \
    F new = thread + 1, old; \
    __atomic_exchange(&name.swapped, &new, &old, ACQ_REL); \
    __atomic_store(&name.swapped, &old, RELEASE); \
    __atomic_load(&name.swapped, &old, ACQUIRE); \
    EXPECT(old == (int)old && old >= 0 && old <= THREADS); \
  } \
  static void check_##name(void) { \
    EXPECT(name.sum == 200 * THREADS && name.max == 100 && name.min == -100 && name.nan != name.nan); \
  }

#define INTEGERS(X) X(i8, uint8_t, int8_t) X(i16, uint16_t, int16_t) X(i32, uint32_t, int32_t) X(i64, uint64_t, int64_t)
// Under qemu 7, PowerPC's stqcx. never succeeds: a program that clang alone compiles spins there too.
#if defined __SIZEOF_INT128__ && !defined _ARCH_PWR8
#define WIDE(X) X(i128, unsigned __int128, __int128)
#else
#define WIDE(X)
#endif
#if defined __x86_64__ || defined __aarch64__
#define FLOATS(X) X(f16, _Float16) X(f32, float) X(f64, double)
#else
#define FLOATS(X) X(f32, float) X(f64, double)
#endif
INTEGERS(INTEGER) WIDE(INTEGER) FLOATS(FLOAT)

static char text[TOTAL + 1], *cursor = text;

static void *work(void *thread) {
  for (int iteration = 0; iteration < ITERATIONS; iteration++) {
#define UPDATE(name, ...) update_##name((intptr_t)thread, iteration);
    INTEGERS(UPDATE) WIDE(UPDATE) FLOATS(UPDATE)
    char *loaded = __atomic_load_n(&cursor, ACQUIRE);
    while (!__atomic_compare_exchange_n(&cursor, &loaded, loaded + 1, 1, ACQ_REL, ACQUIRE)) {}
  }
  return 0;
}

int main(void) {
  pthread_t threads[THREADS];
  for (intptr_t thread = 0; thread < THREADS; thread++) pthread_create(&threads[thread], 0, work, (void *)thread);
  for (int thread = 0; thread < THREADS; thread++) pthread_join(threads[thread], 0);
#define CHECK(name, ...) check_##name();
  INTEGERS(CHECK) WIDE(CHECK) FLOATS(CHECK)
  printf("%d iterations, %d failures\n", (int)(cursor - text), failures);
}
