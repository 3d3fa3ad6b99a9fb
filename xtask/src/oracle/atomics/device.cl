// Atomics in each of OpenCL's address spaces, at the scopes of a work-group and of all devices.
#define UPDATE(p, v, scope) \
  (__opencl_atomic_fetch_add(p, v, __ATOMIC_SEQ_CST, scope) + __opencl_atomic_fetch_sub(p, v, __ATOMIC_RELAXED, scope) + \
   __opencl_atomic_fetch_max(p, v, __ATOMIC_ACQUIRE, scope) + __opencl_atomic_exchange(p, v, __ATOMIC_RELEASE, scope))
#define KERNEL(name, T) \
  kernel void name(global atomic_##T *in_global, local atomic_##T *in_local, global T *out, int which) { \
    atomic_##T in_private; \
    __opencl_atomic_init(&in_private, 0); \
    generic atomic_##T *anywhere = which == 0 ? (generic atomic_##T *)in_global : which == 1 ? (generic atomic_##T *)in_local : &in_private; \
    *out = UPDATE(in_global, *out, __OPENCL_MEMORY_SCOPE_ALL_SVM_DEVICES) + \
           UPDATE(in_local, *out, __OPENCL_MEMORY_SCOPE_WORK_GROUP) + UPDATE(anywhere, *out, __OPENCL_MEMORY_SCOPE_DEVICE); \
  }
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
KERNEL(i32, int)
KERNEL(i64, ulong)
KERNEL(f32, float)
KERNEL(f64, double)
