; RUN: preisel -S -passes=call-combine -mtriple=x86_64-unknown-linux-gnu %s | FileCheck %s --check-prefixes=CHECK,COMBINE
; RUN: preisel -S -passes=dce -mtriple=x86_64-unknown-linux-gnu %s | FileCheck %s
; An allocation that must fail is kept, and so is the null check of one whose arguments may be invalid.

declare ptr @malloc(i64)
declare ptr @calloc(i64, i64)
declare ptr @realloc(ptr, i64)
declare void @free(ptr)
declare ptr @_Znam(i64) nobuiltin
declare ptr @aligned_alloc(i64, i64) allockind("alloc,uninitialized") allocsize(1) "alloc-family"="malloc"
declare ptr @pool_allocate(i64, i64) allockind("alloc,aligned") allocsize(0) "alloc-family"="pool"

; CHECK-LABEL: @size_too_large(
; CHECK: ret i1 %is_null
define i1 @size_too_large(i64 %n) {
  %size = or i64 %n, 4611686018427387904
  %p = call ptr @malloc(i64 %size)
  %is_null = icmp eq ptr %p, null
  ret i1 %is_null
}

; CHECK-LABEL: @product_overflows(
; CHECK: ret i1 %is_null
define i1 @product_overflows() {
  %p = call ptr @calloc(i64 4294967296, i64 4294967296)
  %is_null = icmp eq ptr %p, null
  ret i1 %is_null
}

; CHECK-LABEL: @product_may_overflow(
; CHECK: ret i1 %is_null
define i1 @product_may_overflow(i64 %count) {
  %p = call ptr @calloc(i64 %count, i64 8)
  %is_null = icmp eq ptr %p, null
  ret i1 %is_null
}

; CHECK-LABEL: @product_cannot_overflow(
; COMBINE-NEXT: ret i1 false
define i1 @product_cannot_overflow(i32 %narrow) {
  %count = zext i32 %narrow to i64
  %p = call ptr @calloc(i64 %count, i64 8)
  %is_null = icmp eq ptr %p, null
  ret i1 %is_null
}

; CHECK-LABEL: @unchecked_product(
; CHECK-NEXT: ret void
define void @unchecked_product(i64 %count, i64 %size) {
  %p = call ptr @calloc(i64 %count, i64 %size)
  ret void
}

; CHECK-LABEL: @reallocation_fails(
; CHECK: ret i1 %is_null
define i1 @reallocation_fails() {
  %p = call ptr @malloc(i64 8)
  %q = call ptr @realloc(ptr %p, i64 -1)
  %is_null = icmp eq ptr %q, null
  ret i1 %is_null
}

; CHECK-LABEL: @reallocation_succeeds(
; COMBINE-NEXT: ret i1 false
define i1 @reallocation_succeeds() {
  %p = call ptr @malloc(i64 8)
  %q = call ptr @realloc(ptr %p, i64 16)
  %is_null = icmp eq ptr %q, null
  ret i1 %is_null
}

; %p is still allocated afterwards.
; CHECK-LABEL: @free_failed_reallocation(
; CHECK-NEXT: @realloc(ptr %p, i64 -1)
; CHECK-NEXT: @free(ptr %q)
define void @free_failed_reallocation(ptr %p) {
  %q = call ptr @realloc(ptr %p, i64 -1)
  call void @free(ptr %q)
  ret void
}

; CHECK-LABEL: @array_new_throws(
; CHECK: call ptr @_Znam(i64 %size)
define void @array_new_throws(i1 %overflows, i64 %product) {
  %size = select i1 %overflows, i64 -1, i64 %product
  %p = call ptr @_Znam(i64 %size) builtin
  ret void
}

; CHECK-LABEL: @saturated_on_one_path(
; CHECK: ret i1 %is_null
define i1 @saturated_on_one_path(i1 %overflows, i64 %product) {
entry:
  br i1 %overflows, label %saturate, label %allocate
saturate:
  br label %allocate
allocate:
  %size = phi i64 [ -1, %saturate ], [ %product, %entry ]
  %p = call ptr @malloc(i64 %size)
  %is_null = icmp eq ptr %p, null
  ret i1 %is_null
}

; CHECK-LABEL: @sets_errno(
; CHECK-NEXT: call ptr @malloc(i64 -1)
define void @sets_errno() {
  %p = call ptr @malloc(i64 -1)
  ret void
}

; CHECK-LABEL: @zero_alignment(
; CHECK: ret i1 %is_null
define i1 @zero_alignment() {
  %p = call ptr @aligned_alloc(i64 0, i64 64)
  %is_null = icmp eq ptr %p, null
  ret i1 %is_null
}

; CHECK-LABEL: @valid_alignment(
; COMBINE-NEXT: ret i1 false
define i1 @valid_alignment() {
  %p = call ptr @aligned_alloc(i64 32, i64 64)
  %is_null = icmp eq ptr %p, null
  ret i1 %is_null
}

; CHECK-LABEL: @unmarked_alignment(
; CHECK: ret i1 %is_null
define i1 @unmarked_alignment() {
  %p = call ptr @pool_allocate(i64 64, i64 3)
  %is_null = icmp eq ptr %p, null
  ret i1 %is_null
}
