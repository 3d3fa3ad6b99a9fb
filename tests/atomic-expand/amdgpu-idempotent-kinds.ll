; RUN: preisel -S -passes=atomic-expand -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 %s | FileCheck %s --implicit-check-not='load atomic' --implicit-check-not='= atomicrmw'
; LLVM22: differs: it replaces each atomicrmw that does not release with a load.

; llc would make the same replacement, so these must not remain an atomicrmw either.
; CHECK-LABEL: @without_release(
; CHECK: cmpxchg ptr addrspace(1) %global, i32 [[A:%[a-z0-9]+]], i32 [[A]] monotonic monotonic
; CHECK: cmpxchg volatile ptr addrspace(3) %local, i64 [[B:%[a-z0-9]+]], i64 [[B]] acquire acquire
; CHECK: cmpxchg ptr addrspace(1) %global, i32 [[C:%[a-z0-9]+]], i32 [[C]] syncscope("agent") monotonic monotonic
; CHECK: cmpxchg ptr addrspace(3) %local, i32
; CHECK: cmpxchg ptr %flat, i64
define void @without_release(ptr addrspace(1) %global, ptr addrspace(3) %local, ptr %flat) {
  atomicrmw add ptr addrspace(1) %global, i32 0 monotonic
  atomicrmw volatile and ptr addrspace(3) %local, i64 -1 acquire
  atomicrmw umax ptr addrspace(1) %global, i32 0 syncscope("agent") monotonic
  atomicrmw or ptr addrspace(3) %local, i8 0 monotonic, align 4
  atomicrmw xor ptr %flat, i64 0 monotonic
  ret void
}

; CHECK-LABEL: @with_release(
; CHECK-NEXT: %old = atomicrmw add ptr addrspace(1) %global, i32 0 acq_rel
define i32 @with_release(ptr addrspace(1) %global) {
  %old = atomicrmw add ptr addrspace(1) %global, i32 0 acq_rel
  ret i32 %old
}
