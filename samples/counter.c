// counter.ll is this file after:
// clang-22 --target=armv7-linux-gnueabihf -O2 -gline-tables-only -fdebug-compilation-dir=. -fno-ident \
//     -fno-discard-value-names -S -emit-llvm counter.c

static _Atomic int hits;
static _Atomic float total;

__attribute__((noinline)) int count(void) {
    return ++hits;
}

void record(float weight) {
    if (count() < 1000)
        __c11_atomic_fetch_add(&total, weight, __ATOMIC_RELAXED);
}
