; RUN: preisel -S -passes=load-pre %s | FileCheck %s
; LLVM22: differs: it trusts !tbaa in some of these overlaps.
; Alias metadata separates two accesses only if some values of their indices make them disjoint.

@pair = global [2 x i32] zeroinitializer

; CHECK-LABEL: @whole_global(
; CHECK: %value = load i32
; CHECK: ret i32 %value
define i32 @whole_global(i64 %index) {
  %word = getelementptr i32, ptr @pair, i64 %index
  store i32 1, ptr %word, !tbaa !4
  store double 2.0, ptr @pair, !tbaa !3
  %value = load i32, ptr %word, !tbaa !4
  ret i32 %value
}

; CHECK-LABEL: @whole_byval(
; CHECK: %value = load i32
; CHECK: ret i32 %value
define i32 @whole_byval(ptr byval(double) %base, i64 %index) {
  %word = getelementptr i32, ptr %base, i64 %index
  store i32 1, ptr %word, !tbaa !4
  store double 2.0, ptr %base, !tbaa !3
  %value = load i32, ptr %word, !tbaa !4
  ret i32 %value
}

; CHECK-LABEL: @overaligned_alloca(
; CHECK: %value = load i32
; CHECK: ret i32 %value
define i32 @overaligned_alloca(i64 %index) {
  %base = alloca double, align 32
  %word = getelementptr i32, ptr %base, i64 %index
  store i32 1, ptr %word, !tbaa !4
  store double 2.0, ptr %base, !tbaa !3
  %value = load i32, ptr %word, !tbaa !4
  ret i32 %value
}

; CHECK-LABEL: @remainder_is_too_small(
; CHECK: %value = load i32
; CHECK: ret i32 %value
define i32 @remainder_is_too_small(i64 %index) {
  %base = alloca [11 x i8], align 8
  %word = getelementptr i32, ptr %base, i64 %index
  store i32 1, ptr %word, !tbaa !4
  store double 2.0, ptr %base, !tbaa !3
  %value = load i32, ptr %word, !tbaa !4
  ret i32 %value
}

; CHECK-LABEL: @remainder_is_large_enough(
; CHECK-NOT: %value = load
; CHECK: ret i32 1
define i32 @remainder_is_large_enough(i64 %index) {
  %base = alloca [12 x i8], align 8
  %word = getelementptr i32, ptr %base, i64 %index
  store i32 1, ptr %word, !tbaa !4
  store double 2.0, ptr %base, !tbaa !3
  %value = load i32, ptr %word, !tbaa !4
  ret i32 %value
}

; CHECK-LABEL: @unknown_object(
; CHECK-NOT: %value = load
; CHECK: ret i32 1
define i32 @unknown_object(ptr %base, i64 %index) {
  %word = getelementptr i32, ptr %base, i64 %index
  store i32 1, ptr %word, !tbaa !4
  store double 2.0, ptr %base, !tbaa !3
  %value = load i32, ptr %word, !tbaa !4
  ret i32 %value
}

; CHECK-LABEL: @boolean_index(
; CHECK: %value = load i32
; CHECK: ret i32 %value
define i32 @boolean_index(ptr %base, i1 %flag) {
  %index = zext i1 %flag to i64
  %word = getelementptr i32, ptr %base, i64 %index
  store i32 1, ptr %word, !tbaa !4
  store double 2.0, ptr %base, !tbaa !3
  %value = load i32, ptr %word, !tbaa !4
  ret i32 %value
}

; CHECK-LABEL: @masked_index(
; CHECK: %value = load i32
; CHECK: ret i32 %value
define i32 @masked_index(ptr %base, i64 %bits) {
  %index = and i64 %bits, 1
  %word = getelementptr i32, ptr %base, i64 %index
  store i32 1, ptr %word, !tbaa !4
  store double 2.0, ptr %base, !tbaa !3
  %value = load i32, ptr %word, !tbaa !4
  ret i32 %value
}

; CHECK-LABEL: @wider_masked_index(
; CHECK-NOT: %value = load
; CHECK: ret i32 1
define i32 @wider_masked_index(ptr %base, i64 %bits) {
  %index = and i64 %bits, 3
  %word = getelementptr i32, ptr %base, i64 %index
  store i32 1, ptr %word, !tbaa !4
  store double 2.0, ptr %base, !tbaa !3
  %value = load i32, ptr %word, !tbaa !4
  ret i32 %value
}

; CHECK-LABEL: @select_of_halves(
; CHECK: %value = load i32
; CHECK: ret i32 %value
define i32 @select_of_halves(ptr %base, i1 %flag) {
  %high = getelementptr i8, ptr %base, i64 4
  %word = select i1 %flag, ptr %base, ptr %high
  store i32 1, ptr %word, !tbaa !4
  store double 2.0, ptr %base, !tbaa !3
  %value = load i32, ptr %word, !tbaa !4
  ret i32 %value
}

; CHECK-LABEL: @alias_scopes(
; CHECK: %value = load i32
; CHECK: ret i32 %value
define i32 @alias_scopes(i64 %index) {
  %base = alloca double
  %word = getelementptr i32, ptr %base, i64 %index
  store i32 1, ptr %word, !noalias !7
  store double 2.0, ptr %base, !alias.scope !7
  %value = load i32, ptr %word, !noalias !7
  ret i32 %value
}

!0 = !{!"root"}
!1 = !{!"double", !0, i64 0}
!2 = !{!"int", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
!5 = !{!"domain"}
!6 = !{!"scope", !5}
!7 = !{!6}
