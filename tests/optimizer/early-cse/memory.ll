; RUN: preisel -S -passes=early-cse %s | FileCheck %s

declare void @use(...)
declare void @may_unwind() memory(none)

; CHECK-LABEL: @forward_past_disjoint_store(
; CHECK: @use(i32 1, i32 %overlapped)
define void @forward_past_disjoint_store(ptr %p) {
  %field = getelementptr i8, ptr %p, i64 4
  %inside = getelementptr i8, ptr %p, i64 3
  store i32 1, ptr %p
  store i32 2, ptr %field
  %forwarded = load i32, ptr %p
  store i8 3, ptr %inside
  %overlapped = load i32, ptr %p
  call void (...) @use(i32 %forwarded, i32 %overlapped)
  ret void
}

; CHECK-LABEL: @joins(
; CHECK: @use(i32 %first, i32 %third)
define void @joins(ptr %p, ptr %q, i1 %skips, i1 %writes) {
entry:
  %first = load i32, ptr %p
  store i32 %first, ptr %p
  br i1 %skips, label %empty, label %middle
empty:
  br label %middle
middle:
  %second = load i32, ptr %p
  br i1 %writes, label %write, label %exit
write:
  store i32 0, ptr %q
  br label %exit
exit:
  %third = load i32, ptr %p
  call void (...) @use(i32 %second, i32 %third)
  ret void
}

; CHECK-LABEL: @store_in_loop(
; CHECK: loop:
; CHECK-NEXT: load i32
define void @store_in_loop(ptr %p) {
  store i32 0, ptr %p
  br label %loop
loop:
  %count = load i32, ptr %p
  %next = add i32 %count, 1
  store i32 %next, ptr %p
  br label %loop
}

; CHECK-LABEL: @dead_and_redundant_stores(
; CHECK-NEXT: store i32 2, ptr %p
; CHECK-NEXT: call void @may_unwind()
; CHECK-NEXT: store i32 3, ptr %p
; CHECK-NEXT: %other = load i32, ptr %q
; CHECK-NEXT: store i32 4, ptr %p
; CHECK-NEXT: ret i32 %other
define i32 @dead_and_redundant_stores(ptr %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %p
  call void @may_unwind()
  store i32 3, ptr %p
  %other = load i32, ptr %q
  store i32 3, ptr %p
  store i32 4, ptr %p
  ret i32 %other
}

; CHECK-LABEL: @volatile_and_atomic(
; CHECK: @use(i32 %first, i32 %second, i32 %third, i32 %fourth)
define void @volatile_and_atomic(ptr %p) {
  %first = load i32, ptr %p
  %second = load atomic i32, ptr %p unordered, align 4
  fence acquire
  %third = load i32, ptr %p
  %fourth = load volatile i32, ptr %p
  call void (...) @use(i32 %first, i32 %second, i32 %third, i32 %fourth)
  ret void
}
