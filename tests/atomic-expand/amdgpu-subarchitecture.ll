; RUN: preisel -S -passes=atomic-expand -llvm-version=23 -mtriple=amdgpu9.42-amd-amdhsa %s | FileCheck %s --check-prefix=NATIVE
; RUN: preisel -S -passes=atomic-expand -mtriple=amdgpu9.42-amd-amdhsa %s | FileCheck %s --check-prefix=NATIVE
; RUN: preisel -S -passes=atomic-expand -llvm-version=23 -mtriple=amdgpu9.4-amd-amdhsa -mcpu=gfx950 %s | FileCheck %s --check-prefix=NATIVE
; RUN: preisel -S -passes=atomic-expand -llvm-version=23 -mtriple=amdgpu9-amd-amdhsa %s | FileCheck %s --check-prefix=LOOP
; RUN: preisel -S -passes=atomic-expand -llvm-version=23 -mtriple=amdgpu8.03-amd-amdhsa -mcpu=fiji %s | FileCheck %s --check-prefix=LOOP
; RUN: not preisel -S -mtriple=amdgpu9.42-amd-amdhsa -mcpu=gfx950 %s 2>&1 | FileCheck %s --check-prefix=ERROR
; RUN: sed 's/) {$/) "target-cpu"="gfx950" {/' %s | not preisel -S -passes=atomic-expand -mtriple=amdgpu9.42-amd-amdhsa 2>&1 | FileCheck %s --check-prefix=ERROR

; NATIVE: = atomicrmw fadd
; LOOP: = cmpxchg
; ERROR: error: the CPU 'gfx950' is outside the subarchitecture 'amdgpu9.42', whose default CPU is 'gfx942'
define double @add(ptr addrspace(3) %p, double %v) {
  %old = atomicrmw fadd ptr addrspace(3) %p, double %v monotonic
  ret double %old
}
