; RUN: preisel -S -verify-each -passes=instcombine %s | FileCheck %s
; Comparisons of integers.

; CHECK-LABEL: @strict_predicate(
; CHECK-NEXT: %r = icmp ult i8 %x, 10
; CHECK-NEXT: ret i1 %r
define i1 @strict_predicate(i8 %x) {
  %r = icmp uge i8 9, %x
  ret i1 %r
}

; CHECK-LABEL: @through_no_wrap_add(
; CHECK-NEXT: %r = icmp slt i8 %x, 15
; CHECK-NEXT: ret i1 %r
define i1 @through_no_wrap_add(i8 %x) {
  %a = add nsw i8 %x, 5
  %r = icmp slt i8 %a, 20
  ret i1 %r
}

; CHECK-LABEL: @keep_wrapping_add(
; CHECK-NEXT: %a = add i8 %x, 5
; CHECK-NEXT: %r = icmp slt i8 %a, 20
; CHECK-NEXT: ret i1 %r
define i1 @keep_wrapping_add(i8 %x) {
  %a = add i8 %x, 5
  %r = icmp slt i8 %a, 20
  ret i1 %r
}

; CHECK-LABEL: @range_check(
; CHECK-NEXT: [[V1:%[0-9]+]] = add i8 %x, -48
; CHECK-NEXT: %r = icmp ult i8 [[V1]], 10
; CHECK-NEXT: ret i1 %r
define i1 @range_check(i8 %x) {
  %a = icmp sge i8 %x, 48
  %b = icmp sle i8 %x, 57
  %r = select i1 %a, i1 %b, i1 false
  ret i1 %r
}

; CHECK-LABEL: @three_way(
; CHECK-NEXT: %r = icmp sle i8 %x, %y
; CHECK-NEXT: ret i1 %r
define i1 @three_way(i8 %x, i8 %y) {
  %o = call i8 @llvm.scmp.i8.i8(i8 %x, i8 %y)
  %r = icmp ne i8 %o, 1
  ret i1 %r
}

; CHECK-LABEL: @three_way_from_flags(
; CHECK-NEXT: %r = call i8 @llvm.ucmp.i8.i8(i8 %x, i8 %y)
; CHECK-NEXT: ret i8 %r
define i8 @three_way_from_flags(i8 %x, i8 %y) {
  %g = icmp ugt i8 %x, %y
  %l = icmp ult i8 %x, %y
  %a = zext i1 %g to i8
  %b = zext i1 %l to i8
  %r = sub i8 %a, %b
  ret i8 %r
}

; CHECK-LABEL: @remainder_is_in_bounds(
; CHECK-NEXT: ret i1 true
define i1 @remainder_is_in_bounds(i8 %x, i8 %y) {
  %a = urem i8 %x, %y
  %r = icmp ult i8 %a, %y
  ret i1 %r
}

; CHECK-LABEL: @minimum_is_in_bounds(
; CHECK-NEXT: ret i1 false
define i1 @minimum_is_in_bounds(i8 %x, i8 %y) {
  %a = call i8 @llvm.umin.i8(i8 %x, i8 %y)
  %r = icmp ugt i8 %a, %y
  ret i1 %r
}

; CHECK-LABEL: @overflow_of_constant(
; CHECK-NEXT: %r = icmp ugt i8 %x, -11
; CHECK-NEXT: ret i1 %r
define i1 @overflow_of_constant(i8 %x) {
  %a = add i8 %x, 10
  %r = icmp ult i8 %a, %x
  ret i1 %r
}

; CHECK-LABEL: @single_bit(
; CHECK-NEXT: %r = icmp ne i8 %x, 3
; CHECK-NEXT: ret i1 %r
define i1 @single_bit(i8 %x) {
  %a = shl i8 1, %x
  %b = and i8 %a, 8
  %r = icmp eq i8 %b, 0
  ret i1 %r
}
