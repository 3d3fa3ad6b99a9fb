; RUN: preisel -S -passes=atomic-expand -mtriple=armv5te-linux-gnueabi %s | FileCheck %s
; RUN: preisel -S -passes=atomic-expand -mtriple=thumbv6m-none-eabi -mattr=+atomics-32 %s | FileCheck %s
; LLVM22: differs: it keeps the operations that have no __sync_* helper, and llc cannot select them.

; CHECK-LABEL: @with_helper(
; CHECK-NEXT: atomicrmw umax ptr %p, i32 %v monotonic
define void @with_helper(ptr %p, i32 %v) {
  atomicrmw umax ptr %p, i32 %v monotonic
  ret void
}

; CHECK-LABEL: @without_helper(
; CHECK-COUNT-4: cmpxchg ptr %p, i32
define void @without_helper(ptr %p, i32 %v) {
  atomicrmw uinc_wrap ptr %p, i32 %v monotonic
  atomicrmw udec_wrap ptr %p, i32 %v monotonic
  atomicrmw usub_cond ptr %p, i32 %v monotonic
  atomicrmw usub_sat ptr %p, i32 %v monotonic
  ret void
}
