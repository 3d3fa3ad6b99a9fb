; RUN: preisel -S -verify-each -passes=instcombine %s | FileCheck %s
; Shifts, masks, casts and the idioms that are built from them.

; CHECK-LABEL: @shifts_are_mask(
; CHECK-NEXT: %r = and i8 %x, 31
; CHECK-NEXT: ret i8 %r
define i8 @shifts_are_mask(i8 %x) {
  %a = shl i8 %x, 3
  %r = lshr i8 %a, 3
  ret i8 %r
}

; CHECK-LABEL: @keep_sign_extension(
; CHECK-NEXT: %a = shl i8 %x, 3
; CHECK-NEXT: %r = ashr exact i8 %a, 3
; CHECK-NEXT: ret i8 %r
define i8 @keep_sign_extension(i8 %x) {
  %a = shl i8 %x, 3
  %r = ashr i8 %a, 3
  ret i8 %r
}

; CHECK-LABEL: @unpack_high_field(
; CHECK-NEXT: ret i8 %x
define i8 @unpack_high_field(i8 %x, i8 %y) {
  %a = zext i8 %x to i16
  %b = zext i8 %y to i16
  %s = shl i16 %a, 8
  %p = or i16 %s, %b
  %h = lshr i16 %p, 8
  %r = trunc i16 %h to i8
  ret i8 %r
}

; CHECK-LABEL: @narrow_sum(
; CHECK-NEXT: %r = add i8 %x, %y
; CHECK-NEXT: ret i8 %r
define i8 @narrow_sum(i8 %x, i8 %y) {
  %a = sext i8 %x to i32
  %b = sext i8 %y to i32
  %s = add nsw i32 %a, %b
  %r = trunc i32 %s to i8
  ret i8 %r
}

; CHECK-LABEL: @non_negative_extension(
; CHECK-NEXT: %a = lshr i8 %x, 1
; CHECK-NEXT: %r = zext nneg i8 %a to i32
; CHECK-NEXT: ret i32 %r
define i32 @non_negative_extension(i8 %x) {
  %a = lshr i8 %x, 1
  %r = sext i8 %a to i32
  ret i32 %r
}

; CHECK-LABEL: @rotate(
; CHECK-NEXT: %r = call i8 @llvm.fshl.i8(i8 %x, i8 %x, i8 %y)
; CHECK-NEXT: ret i8 %r
define i8 @rotate(i8 %x, i8 %y) {
  %l = and i8 %y, 7
  %n = sub i8 0, %y
  %m = and i8 %n, 7
  %a = shl i8 %x, %l
  %b = lshr i8 %x, %m
  %r = or i8 %a, %b
  ret i8 %r
}

; CHECK-LABEL: @keep_masked_funnel(
; CHECK-NEXT: %l = and i8 %y, 7
; CHECK-NEXT: %n = sub i8 0, %y
; CHECK-NEXT: %m = and i8 %n, 7
; CHECK-NEXT: %a = shl i8 %x, %l
; CHECK-NEXT: %b = lshr i8 %z, %m
; CHECK-NEXT: %r = or i8 %a, %b
; CHECK-NEXT: ret i8 %r
define i8 @keep_masked_funnel(i8 %x, i8 %y, i8 %z) {
  %l = and i8 %y, 7
  %n = sub i8 0, %y
  %m = and i8 %n, 7
  %a = shl i8 %x, %l
  %b = lshr i8 %z, %m
  %r = or i8 %a, %b
  ret i8 %r
}

; CHECK-LABEL: @byte_swap(
; CHECK-NEXT: %r = call i32 @llvm.bswap.i32(i32 %x)
; CHECK-NEXT: ret i32 %r
define i32 @byte_swap(i32 %x) {
  %a = shl i32 %x, 24
  %b = shl i32 %x, 8
  %c = and i32 %b, 16711680
  %d = lshr i32 %x, 8
  %e = and i32 %d, 65280
  %f = lshr i32 %x, 24
  %g = or i32 %a, %c
  %h = or i32 %g, %e
  %r = or i32 %h, %f
  ret i32 %r
}
