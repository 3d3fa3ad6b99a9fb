; RUN: preisel -S -verify-each -passes=instcombine %s | FileCheck %s
; Address arithmetic.

; CHECK-LABEL: @merge_offsets(
; CHECK-NEXT: %r = getelementptr inbounds nuw i8, ptr %p, i64 16
; CHECK-NEXT: ret ptr %r
define ptr @merge_offsets(ptr %p) {
  %a = getelementptr inbounds { i32, i32 }, ptr %p, i64 1, i32 1
  %r = getelementptr inbounds i16, ptr %a, i64 2
  ret ptr %r
}

; CHECK-LABEL: @merge_without_inbounds(
; CHECK-NEXT: %r = getelementptr i8, ptr %p, i64 4
; CHECK-NEXT: ret ptr %r
define ptr @merge_without_inbounds(ptr %p) {
  %a = getelementptr i8, ptr %p, i64 8
  %r = getelementptr inbounds i8, ptr %a, i64 -4
  ret ptr %r
}

; CHECK-LABEL: @split_index(
; CHECK-NEXT: [[V1:%[0-9]+]] = sext i32 %i to i64
; CHECK-NEXT: [[V2:%[0-9]+]] = getelementptr [4 x i8], ptr %p, i64 [[V1]]
; CHECK-NEXT: %r = getelementptr i8, ptr [[V2]], i64 -4
; CHECK-NEXT: ret ptr %r
define ptr @split_index(ptr %p, i32 %i) {
  %a = add nsw i32 %i, -1
  %r = getelementptr inbounds i32, ptr %p, i32 %a
  ret ptr %r
}

; CHECK-LABEL: @slice_length(
; CHECK-NEXT: ret i64 %n
define i64 @slice_length(ptr %p, i64 %n) {
  %e = getelementptr inbounds [24 x i8], ptr %p, i64 %n
  %a = ptrtoint ptr %e to i64
  %b = ptrtoint ptr %p to i64
  %d = sub nuw i64 %a, %b
  %r = udiv exact i64 %d, 24
  ret i64 %r
}

; CHECK-LABEL: @common_base(
; CHECK-NEXT: %r = icmp slt i64 %i, %n
; CHECK-NEXT: ret i1 %r
define i1 @common_base(ptr %p, i64 %i, i64 %n) {
  %a = getelementptr inbounds i32, ptr %p, i64 %i
  %b = getelementptr inbounds i32, ptr %p, i64 %n
  %r = icmp ult ptr %a, %b
  ret i1 %r
}

; CHECK-LABEL: @keep_wrapping_order(
; CHECK-NEXT: %a = getelementptr i8, ptr %p, i64 %i
; CHECK-NEXT: %r = icmp ult ptr %a, %p
; CHECK-NEXT: ret i1 %r
define i1 @keep_wrapping_order(ptr %p, i64 %i) {
  %a = getelementptr i8, ptr %p, i64 %i
  %r = icmp ult ptr %a, %p
  ret i1 %r
}

; CHECK-LABEL: @keep_provenance(
; CHECK-NEXT: %a = ptrtoint ptr %p to i64
; CHECK-NEXT: %r = inttoptr i64 %a to ptr
; CHECK-NEXT: ret ptr %r
define ptr @keep_provenance(ptr %p) {
  %a = ptrtoint ptr %p to i64
  %r = inttoptr i64 %a to ptr
  ret ptr %r
}
