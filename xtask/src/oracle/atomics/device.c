// Atomics of each size, and thread-locals, for the targets that can be compiled but not executed.
#define INTEGER(name, T) \
  T name(T *p, T v) { \
    T loaded = __atomic_load_n(p, __ATOMIC_ACQUIRE); \
    __atomic_store_n(p, v, __ATOMIC_RELEASE); \
    __atomic_compare_exchange_n(p, &loaded, v, 0, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED); \
    return loaded + __atomic_fetch_add(p, v, __ATOMIC_RELAXED) + __atomic_fetch_nand(p, v, __ATOMIC_SEQ_CST) + \
           __atomic_fetch_or(p, 0, __ATOMIC_RELEASE) + __atomic_fetch_max(p, v, __ATOMIC_ACQUIRE) + \
           __atomic_exchange_n(p, v, __ATOMIC_ACQ_REL); \
  }
INTEGER(i8, signed char)
INTEGER(i16, unsigned short)
INTEGER(i32, int)
INTEGER(i64, unsigned long long)

float f32(float *p, float v) { return __atomic_fetch_add(p, v, __ATOMIC_SEQ_CST) + __atomic_fetch_min(p, v, __ATOMIC_RELAXED); }
double f64(double *p, double v) { return __atomic_fetch_add(p, v, __ATOMIC_RELAXED) + __atomic_fetch_sub(p, v, __ATOMIC_ACQUIRE); }

#ifdef __xcore__
_Thread_local int counter = 1;
extern _Thread_local struct { char tag; int values[3]; } record;
static _Thread_local _Alignas(8) char flag;

int *thread_locals(int which) {
  flag ^= 1;
  __atomic_fetch_add(&counter, flag, __ATOMIC_SEQ_CST);
  return which ? &counter : &record.values[2];
}
#endif
