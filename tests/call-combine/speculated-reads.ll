; RUN: preisel -S -passes=call-combine %s | FileCheck %s
; LLVM22: differs: it takes dereferenceable to hold in the whole function.
; Folds that read more bytes than the call does need those bytes to be allocated at the call.

target triple = "x86_64-unknown-linux-gnu"

@key = constant [4 x i8] c"key\00"

declare void @may_free()
declare i32 @strcmp(ptr, ptr)

; CHECK-LABEL: @masked_load_before_and_after_free(
; CHECK: load <2 x i32>, ptr %p, align 4
; CHECK: call void @may_free()
; CHECK-NEXT: @llvm.masked.load
define <2 x i32> @masked_load_before_and_after_free(ptr align 4 dereferenceable(8) %p, <2 x i1> %mask, <2 x i1> %later_mask) {
  %before = call <2 x i32> @llvm.masked.load.v2i32.p0(ptr align 4 %p, <2 x i1> %mask, <2 x i32> zeroinitializer)
  call void @may_free()
  %after = call <2 x i32> @llvm.masked.load.v2i32.p0(ptr align 4 %p, <2 x i1> %later_mask, <2 x i32> %before)
  ret <2 x i32> %after
}

; If no lane is loaded, %p need not be aligned.
; CHECK-LABEL: @alignment_with_unknown_mask(
; CHECK-NEXT: load <2 x i32>, ptr %p, align 1
define <2 x i32> @alignment_with_unknown_mask(ptr dereferenceable(8) %p, <2 x i1> %mask) {
  %value = call <2 x i32> @llvm.masked.load.v2i32.p0(ptr align 8 %p, <2 x i1> %mask, <2 x i32> zeroinitializer)
  ret <2 x i32> %value
}

; CHECK-LABEL: @alignment_with_active_lane(
; CHECK-NEXT: load <2 x i32>, ptr %p, align 8
define <2 x i32> @alignment_with_active_lane(ptr dereferenceable(8) %p) {
  %value = call <2 x i32> @llvm.masked.load.v2i32.p0(ptr align 8 %p, <2 x i1> <i1 true, i1 false>, <2 x i32> zeroinitializer)
  ret <2 x i32> %value
}

; CHECK-LABEL: @tested_for_null(
; CHECK: load <2 x i32>, ptr %p
define <2 x i32> @tested_for_null(ptr dereferenceable_or_null(8) %p, <2 x i1> %mask) {
entry:
  %is_null = icmp eq ptr %p, null
  br i1 %is_null, label %exit, label %read
read:
  %value = call <2 x i32> @llvm.masked.load.v2i32.p0(ptr %p, <2 x i1> %mask, <2 x i32> zeroinitializer)
  ret <2 x i32> %value
exit:
  ret <2 x i32> zeroinitializer
}

; Another thread may write the inactive lanes, which the sanitizer would report.
; CHECK-LABEL: @sanitized(
; CHECK-NEXT: @llvm.masked.load
define <2 x i32> @sanitized(ptr dereferenceable(8) %p, <2 x i1> %mask) sanitize_thread {
  %value = call <2 x i32> @llvm.masked.load.v2i32.p0(ptr %p, <2 x i1> %mask, <2 x i32> zeroinitializer)
  ret <2 x i32> %value
}

; CHECK-LABEL: @compare_before_free(
; CHECK-NOT: @strcmp
; CHECK: ret i1
define i1 @compare_before_free(ptr dereferenceable(4) %text) {
  %order = call i32 @strcmp(ptr %text, ptr @key)
  call void @may_free()
  %is_equal = icmp eq i32 %order, 0
  ret i1 %is_equal
}

; @may_free may shrink the allocation.
; CHECK-LABEL: @compare_after_free(
; CHECK: call i32 @strcmp
define i1 @compare_after_free(ptr dereferenceable(4) %text) {
  call void @may_free()
  %order = call i32 @strcmp(ptr %text, ptr @key)
  %is_equal = icmp eq i32 %order, 0
  ret i1 %is_equal
}
