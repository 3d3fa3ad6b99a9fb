; RUN: preisel -S -passes=atomic-expand -mtriple=armv7-linux-gnueabihf %s | FileCheck %s --check-prefixes=CHECK,ATOMIC,ARM
; RUN: preisel -S -passes=atomic-expand -mtriple=armv7-linux-gnueabihf -llvm-version=23 %s | FileCheck %s --check-prefixes=CHECK,ATOMIC,ARM
; RUN: preisel -S -passes=atomic-expand -mtriple=powerpc-linux-gnu %s | FileCheck %s --check-prefixes=CHECK,ATOMIC,PPC
; RUN: preisel -S -passes=atomic-expand -mtriple=x86_64-linux-gnu %s | FileCheck %s --check-prefixes=CHECK,PLAIN
; RUN: preisel -S -passes=atomic-expand -mtriple=aarch64-linux-gnu %s | FileCheck %s --check-prefixes=CHECK,PLAIN
; RUN: preisel -S -passes=atomic-expand -mtriple=xcore %s | FileCheck %s --check-prefixes=CHECK,PLAIN
; LLVM22: differs: the load before a loop is never atomic or volatile.

; CHECK-LABEL: @scope_and_volatile(
; ATOMIC-NEXT: call void @llvm.{{arm.dmb|ppc.sync}}
; ATOMIC-NEXT: [[BITS:%.+]] = load atomic volatile i32, ptr %p syncscope("singlethread") monotonic, align 4
; ATOMIC-NEXT: [[INITIAL:%.+]] = bitcast i32 [[BITS]] to float
; ATOMIC-NEXT: br label %atomicrmw.start
; PLAIN: [[INITIAL:%.+]] = load volatile float, ptr %p, align 4
; CHECK: phi float [ [[INITIAL]],
define float @scope_and_volatile(ptr %p, float %v) {
  %old = atomicrmw volatile fadd ptr %p, float %v syncscope("singlethread") seq_cst
  ret float %old
}

; CHECK-LABEL: @doubleword(
; ARM-NEXT: call { i32, i32 } @llvm.arm.ldrexd(ptr %p)
; ARM: call void @llvm.arm.clrex()
; PPC: call i64 @__atomic_load_8(ptr %p, i32 0)
; PLAIN: load i64, ptr %p, align 8
; CHECK-NEXT: br label %atomicrmw.start
define i64 @doubleword(ptr %p, i64 %v) {
  %old = atomicrmw umax ptr %p, i64 %v monotonic
  ret i64 %old
}

; CHECK-LABEL: @misaligned(
; ATOMIC: call void @__atomic_load(i32 4, ptr %p, ptr %{{.+}}, i32 0)
; PLAIN: load i32, ptr %p, align 2
; CHECK: atomicrmw.start:
; CHECK: @__atomic_compare_exchange(
define i32 @misaligned(ptr %p, i32 %v) {
  %old = atomicrmw add ptr %p, i32 %v seq_cst, align 2
  ret i32 %old
}

; CHECK-LABEL: @part_word(
; ARM: load atomic i8, ptr %p monotonic, align 1
; PPC: load atomic i32, ptr %AlignedAddr monotonic, align 4
; PLAIN: load i8, ptr %p, align 1
define i8 @part_word(ptr %p, i8 %v) {
  %old = atomicrmw uinc_wrap ptr %p, i8 %v monotonic
  ret i8 %old
}

; llc-22 cannot select an atomic load of a vector.
; CHECK-LABEL: @vector(
; ATOMIC-NEXT: [[BITS:%.+]] = load atomic i32, ptr %p monotonic, align 4
; ATOMIC-NEXT: bitcast i32 [[BITS]] to <2 x half>
; PLAIN: load <2 x half>, ptr %p, align 4
define <2 x half> @vector(ptr %p, <2 x half> %v) {
  %old = atomicrmw fadd ptr %p, <2 x half> %v monotonic
  ret <2 x half> %old
}
