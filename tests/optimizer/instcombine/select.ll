; RUN: preisel -S -verify-each -passes=instcombine %s | FileCheck %s
; A fold of `select` must not expose the poison of the arm that is not selected.

; CHECK-LABEL: @keep_logical_and(
; CHECK-NEXT: %r = select i1 %a, i1 %b, i1 false
; CHECK-NEXT: ret i1 %r
define i1 @keep_logical_and(i1 %a, i1 %b) {
  %r = select i1 %a, i1 %b, i1 false
  ret i1 %r
}

; CHECK-LABEL: @bitwise_and(
; CHECK-NEXT: %r = and i1 %a, %b
; CHECK-NEXT: ret i1 %r
define i1 @bitwise_and(i1 %a, i1 noundef %b) {
  %r = select i1 %a, i1 %b, i1 false
  ret i1 %r
}

; CHECK-LABEL: @keep_undef_arm(
; CHECK-NEXT: %r = select i1 %c, i8 %x, i8 undef
; CHECK-NEXT: ret i8 %r
define i8 @keep_undef_arm(i1 %c, i8 %x) {
  %r = select i1 %c, i8 %x, i8 undef
  ret i8 %r
}

; CHECK-LABEL: @undef_arm(
; CHECK-NEXT: ret i8 %x
define i8 @undef_arm(i1 %c, i8 noundef %x) {
  %r = select i1 %c, i8 %x, i8 undef
  ret i8 %r
}

; CHECK-LABEL: @maximum(
; CHECK-NEXT: %r = call i8 @llvm.smax.i8(i8 %x, i8 5)
; CHECK-NEXT: ret i8 %r
define i8 @maximum(i8 %x) {
  %c = icmp sge i8 %x, 5
  %r = select i1 %c, i8 %x, i8 5
  ret i8 %r
}

; CHECK-LABEL: @absolute_value(
; CHECK-NEXT: %r = call i8 @llvm.abs.i8(i8 %x, i1 true)
; CHECK-NEXT: ret i8 %r
define i8 @absolute_value(i8 %x) {
  %c = icmp slt i8 %x, 0
  %n = sub nsw i8 0, %x
  %r = select i1 %c, i8 %n, i8 %x
  ret i8 %r
}

; CHECK-LABEL: @saturating_sub(
; CHECK-NEXT: %r = call i8 @llvm.usub.sat.i8(i8 %x, i8 %y)
; CHECK-NEXT: ret i8 %r
define i8 @saturating_sub(i8 %x, i8 %y) {
  %c = icmp ugt i8 %x, %y
  %d = sub nuw i8 %x, %y
  %r = select i1 %c, i8 %d, i8 0
  ret i8 %r
}

; CHECK-LABEL: @special_case_drops_flags(
; CHECK-NEXT: %a = add i8 %x, 1
; CHECK-NEXT: ret i8 %a
define i8 @special_case_drops_flags(i8 %x) {
  %c = icmp eq i8 %x, 127
  %a = add nsw i8 %x, 1
  %r = select i1 %c, i8 -128, i8 %a
  ret i8 %r
}

; CHECK-LABEL: @null_arm(
; CHECK-NEXT: ret ptr %p
define ptr @null_arm(ptr %p) {
  %c = icmp eq ptr %p, null
  %r = select i1 %c, ptr null, ptr %p
  ret ptr %r
}

; CHECK-LABEL: @keep_equal_pointers(
; CHECK-NEXT: %c = icmp eq ptr %p, %q
; CHECK-NEXT: %r = select i1 %c, ptr %q, ptr %p
; CHECK-NEXT: ret ptr %r
define ptr @keep_equal_pointers(ptr %p, ptr %q) {
  %c = icmp eq ptr %p, %q
  %r = select i1 %c, ptr %q, ptr %p
  ret ptr %r
}
