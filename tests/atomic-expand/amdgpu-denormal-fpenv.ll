; RUN: preisel -S -passes=atomic-expand -llvm-version=23 -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a %s | FileCheck %s
; RUN: preisel -S -passes=atomic-expand -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a %s | FileCheck %s

; CHECK-LABEL: @float_is_flushed(
; CHECK-NEXT: atomicrmw fadd
define void @float_is_flushed(ptr addrspace(1) %p, float %v) denormal_fpenv(float: preservesign) {
  atomicrmw fadd ptr addrspace(1) %p, float %v monotonic, !amdgpu.no.fine.grained.memory !{}
  ret void
}

; CHECK-LABEL: @only_other_types_are_flushed(
; CHECK: cmpxchg
define void @only_other_types_are_flushed(ptr addrspace(1) %p, float %v) denormal_fpenv(preservesign, float: ieee) {
  atomicrmw fadd ptr addrspace(1) %p, float %v monotonic, !amdgpu.no.fine.grained.memory !{}
  ret void
}

; CHECK-LABEL: @only_results_are_flushed(
; CHECK: cmpxchg
define void @only_results_are_flushed(ptr addrspace(1) %p, float %v) denormal_fpenv(preservesign|ieee) {
  atomicrmw fadd ptr addrspace(1) %p, float %v monotonic, !amdgpu.no.fine.grained.memory !{}
  ret void
}
