; RUN: preisel -S -passes=call-combine %s | FileCheck %s
; Instructions that need less than the intrinsic that they use.

; CHECK-LABEL: @swapped_equals(
; CHECK-NEXT: icmp eq i32 %x, 16777216
define i1 @swapped_equals(i32 %x) {
  %s = call i32 @llvm.bswap(i32 %x)
  %r = icmp eq i32 %s, 1
  ret i1 %r
}

; CHECK-LABEL: @at_least_four_zeros(
; CHECK-NEXT: [[LOW:%.*]] = and i8 %x, 15
; CHECK-NEXT: icmp eq i8 [[LOW]], 0
define i1 @at_least_four_zeros(i8 %x) {
  %n = call i8 @llvm.cttz(i8 %x, i1 false)
  %r = icmp ugt i8 %n, 3
  ret i1 %r
}

; CHECK-LABEL: @one_byte_of_a_swap(
; CHECK-NEXT: lshr i32 %x, 24
define i32 @one_byte_of_a_swap(i32 %x) {
  %s = call i32 @llvm.bswap(i32 %x)
  %r = and i32 %s, 255
  ret i32 %r
}

; With a flag, the bits that the shift drops decide whether it is poison.
; CHECK-LABEL: @exact_shift_reads_all(
; CHECK-NEXT: @llvm.bswap
define i32 @exact_shift_reads_all(i32 %x) {
  %s = call i32 @llvm.bswap(i32 %x)
  %r = lshr exact i32 %s, 24
  ret i32 %r
}

; CHECK-LABEL: @only_the_flag(
; CHECK-NEXT: icmp sgt i8 %x, 117
define i1 @only_the_flag(i8 %x) {
  %pair = call {i8, i1} @llvm.sadd.with.overflow(i8 %x, i8 10)
  %r = extractvalue {i8, i1} %pair, 1
  ret i1 %r
}

; CHECK-LABEL: @magnitude_above_zero(
; CHECK-NEXT: fcmp one float %x, 0.0
define i1 @magnitude_above_zero(float %x) {
  %m = call float @llvm.fabs(float %x)
  %r = fcmp ogt float %m, 0.0
  ret i1 %r
}

; CHECK-LABEL: @sign_by_division(
; CHECK-NEXT: @llvm.copysign.f32(float 1.0{{.*}}, float %x)
define float @sign_by_division(float %x) {
  %m = call float @llvm.fabs(float %x)
  %r = fdiv nnan ninf float %x, %m
  ret float %r
}

; Zero divided by zero is a NaN.
; CHECK-LABEL: @division_may_give_nan(
; CHECK: fdiv ninf float %x, %m
define float @division_may_give_nan(float %x) {
  %m = call float @llvm.fabs(float %x)
  %r = fdiv ninf float %x, %m
  ret float %r
}
