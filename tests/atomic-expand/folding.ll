; RUN: preisel -S -passes=atomic-expand -mtriple=powerpc-linux-gnu %s | FileCheck %s
; What is known of an address or an operand is used while the loop is built.

@word = global [4 x i8] zeroinitializer, align 4

; Big-endian, so the byte at offset 1 has the bits from 16 up.
; CHECK-LABEL: @offset_in_global(
; CHECK: lshr i32 %{{.*}}, 16
; CHECK: and i32 %{{.*}}, -16711681
define void @offset_in_global(i8 %v) {
  cmpxchg ptr getelementptr (i8, ptr @word, i32 1), i8 0, i8 %v monotonic monotonic
  ret void
}

; CHECK-LABEL: @maximum_with_nan(
; CHECK-NOT: llvm.maxnum
; CHECK: ret void
define void @maximum_with_nan(ptr %p) {
  atomicrmw fmax ptr %p, float 0x7FF8000000000000 monotonic
  ret void
}

; CHECK-LABEL: @always_wraps(
; CHECK-NOT: select
; CHECK: call i32 @llvm.ppc.stwcx(ptr %p, i32 0)
define void @always_wraps(ptr %p) {
  atomicrmw udec_wrap ptr %p, i32 0 monotonic
  ret void
}
