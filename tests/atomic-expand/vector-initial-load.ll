; llc-23 selects the atomic load of a floating-point vector on ARM and PowerPC, and llc-22 does not.
; REQUIRES: arm, ppc
; RUN: preisel -S -passes=atomic-expand -mtriple=armv5te-linux-gnueabi -llvm-version=23 %s | FileCheck %s --check-prefix=V23
; RUN: preisel -S -passes=atomic-expand -mtriple=powerpc64le-linux-gnu -llvm-version=23 %s | FileCheck %s --check-prefix=V23
; RUN: preisel -S -passes=atomic-expand -mtriple=armv5te-linux-gnueabi %s | FileCheck %s --check-prefix=V22
; RUN: preisel -llvm-version=23 %s | preisel -S -passes=atomic-expand -mtriple=powerpc64le-linux-gnu | FileCheck %s --check-prefix=V22

; V23: load atomic <2 x half>, ptr %p monotonic
; V22: load atomic i32, ptr %p monotonic
define <2 x half> @add(ptr %p, <2 x half> %value) {
  %old = atomicrmw fadd ptr %p, <2 x half> %value monotonic
  ret <2 x half> %old
}
