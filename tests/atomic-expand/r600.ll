; RUN: preisel -S -passes=atomic-expand -mtriple=r600 -mcpu=cypress %s | FileCheck %s

; CHECK-LABEL: @f(
; CHECK-NEXT: atomicrmw umax ptr addrspace(3) %p, i32 1
; CHECK: icmp uge i32 %loaded, 7
; CHECK: cmpxchg ptr addrspace(3) %p
define void @f(ptr addrspace(3) %p) {
  atomicrmw umax ptr addrspace(3) %p, i32 1 monotonic
  atomicrmw uinc_wrap ptr addrspace(3) %p, i32 7 monotonic
  ret void
}
