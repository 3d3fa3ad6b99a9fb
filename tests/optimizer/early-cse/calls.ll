; RUN: preisel -S -passes=early-cse %s | FileCheck %s

@counter = thread_local global i32 0
declare void @use(...)
declare i32 @pure(i32) memory(none)
declare i32 @reader(ptr) memory(read)
declare i32 @ballot(i1) convergent memory(none)
declare noalias ptr @create_handle() memory(none)

; CHECK-LABEL: @range_attribute(
; CHECK-NEXT: %first = call i32 @pure(i32 %key)
; CHECK-NEXT: @use(i32 %first)
; CHECK-NEXT: ret i32 %first
define i32 @range_attribute(i32 %key) {
  %first = call range(i32 0, 32) i32 @pure(i32 %key)
  call void (...) @use(i32 %first)
  %second = call i32 @pure(i32 %key)
  ret i32 %second
}

; CHECK-LABEL: @read_only_calls(
; CHECK: @use(i32 %first, i32 %first, i32 %third)
define void @read_only_calls(ptr %p, ptr %q) {
  %first = call i32 @reader(ptr %p)
  %second = call i32 @reader(ptr %p)
  store i32 0, ptr %q
  %third = call i32 @reader(ptr %p)
  call void (...) @use(i32 %first, i32 %second, i32 %third)
  ret void
}

; CHECK-LABEL: @convergent_calls(
; CHECK: @use(i32 %first, i32 %first, i32 %third)
define void @convergent_calls(i1 %vote, i1 %is_active) convergent {
  %first = call i32 @ballot(i1 %vote)
  %second = call i32 @ballot(i1 %vote)
  br i1 %is_active, label %active, label %exit
active:
  %third = call i32 @ballot(i1 %vote)
  call void (...) @use(i32 %first, i32 %second, i32 %third)
  ret void
exit:
  ret void
}

; CHECK-LABEL: @noalias_results(
; CHECK: @use(ptr %first, ptr %second)
define void @noalias_results() {
  %first = call ptr @create_handle()
  %second = call ptr @create_handle()
  call void (...) @use(ptr %first, ptr %second)
  ret void
}

; CHECK-LABEL: @thread_local_in_coroutine(
; CHECK: ret ptr %second
define ptr @thread_local_in_coroutine() presplitcoroutine {
  %first = call ptr @llvm.threadlocal.address.p0(ptr @counter)
  call void (...) @use(ptr %first)
  %second = call ptr @llvm.threadlocal.address.p0(ptr @counter)
  ret ptr %second
}
