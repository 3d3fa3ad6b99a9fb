; RUN: preisel -S -verify-each -passes=instcombine %s | FileCheck %s
; Integer arithmetic keeps exactly the flags that still hold.

; CHECK-LABEL: @merge_offsets(
; CHECK-NEXT: %r = add nuw nsw i8 %x, 7
; CHECK-NEXT: ret i8 %r
define i8 @merge_offsets(i8 %x) {
  %a = add nuw nsw i8 3, %x
  %r = add nuw nsw i8 %a, 4
  ret i8 %r
}

; CHECK-LABEL: @merged_offset_overflows(
; CHECK-NEXT: %r = add i8 %x, -56
; CHECK-NEXT: ret i8 %r
define i8 @merged_offset_overflows(i8 %x) {
  %a = add nsw i8 %x, 100
  %r = add nsw i8 %a, 100
  ret i8 %r
}

; CHECK-LABEL: @sub_of_constant(
; CHECK-NEXT: %r = add nsw i8 %x, -5
; CHECK-NEXT: ret i8 %r
define i8 @sub_of_constant(i8 %x) {
  %r = sub nuw nsw i8 %x, 5
  ret i8 %r
}

; CHECK-LABEL: @sub_of_signed_minimum(
; CHECK-NEXT: %r = add i8 %x, -128
; CHECK-NEXT: ret i8 %r
define i8 @sub_of_signed_minimum(i8 %x) {
  %r = sub nsw i8 %x, -128
  ret i8 %r
}

; CHECK-LABEL: @mul_by_power_of_two(
; CHECK-NEXT: %r = shl nsw i8 %x, 3
; CHECK-NEXT: ret i8 %r
define i8 @mul_by_power_of_two(i8 %x) {
  %r = mul nsw i8 %x, 8
  ret i8 %r
}

; CHECK-LABEL: @mul_by_sign_bit(
; CHECK-NEXT: %r = shl i8 %x, 7
; CHECK-NEXT: ret i8 %r
define i8 @mul_by_sign_bit(i8 %x) {
  %r = mul nsw i8 %x, -128
  ret i8 %r
}

; CHECK-LABEL: @unsigned_division(
; CHECK-NEXT: %a = lshr i8 %x, 2
; CHECK-NEXT: %r = and i8 %a, 7
; CHECK-NEXT: ret i8 %r
define i8 @unsigned_division(i8 %x) {
  %a = udiv i8 %x, 4
  %r = urem i8 %a, 8
  ret i8 %r
}

; CHECK-LABEL: @keep_inexact_sdiv(
; CHECK-NEXT: %r = sdiv i8 %x, 4
; CHECK-NEXT: ret i8 %r
define i8 @keep_inexact_sdiv(i8 %x) {
  %r = sdiv i8 %x, 4
  ret i8 %r
}

; CHECK-LABEL: @cancel_factor(
; CHECK-NEXT: ret i8 %x
define i8 @cancel_factor(i8 %x) {
  %a = mul nuw i8 %x, 24
  %r = udiv i8 %a, 24
  ret i8 %r
}

; CHECK-LABEL: @keep_wrapping_factor(
; CHECK-NEXT: %a = mul i8 %x, 24
; CHECK-NEXT: %r = udiv i8 %a, 24
; CHECK-NEXT: ret i8 %r
define i8 @keep_wrapping_factor(i8 %x) {
  %a = mul i8 %x, 24
  %r = udiv i8 %a, 24
  ret i8 %r
}

; CHECK-LABEL: @infer_no_wrap(
; CHECK-NEXT: %a = lshr i8 %x, 4
; CHECK-NEXT: %r = add nuw nsw i8 %a, 1
; CHECK-NEXT: ret i8 %r
define i8 @infer_no_wrap(i8 %x) {
  %a = lshr i8 %x, 4
  %r = add i8 %a, 1
  ret i8 %r
}
