; RUN: preisel -S -passes=gvn %s | FileCheck %s

declare void @use(...)
declare i64 @get_length(ptr) memory(argmem: read) nounwind willreturn

; The products become equal once the second load is eliminated.
; CHECK-LABEL: @expressions_of_loads(
; CHECK: @use(i32 %product, i32 %product)
define void @expressions_of_loads(ptr noalias %p, ptr %q) {
  %first = load i32, ptr %p
  %product = mul i32 %first, 3
  store i32 0, ptr %q
  %second = load i32, ptr %p
  %product2 = mul i32 %second, 3
  call void (...) @use(i32 %product, i32 %product2)
  ret void
}

; CHECK-LABEL: @read_only_calls(
; CHECK: @use(i64 %first, i64 %first, i64 %third)
define void @read_only_calls(ptr noalias %text, ptr %q) {
  %first = call i64 @get_length(ptr %text)
  store i8 0, ptr %q
  %second = call i64 @get_length(ptr %text)
  %end = getelementptr i8, ptr %text, i64 9
  store i8 0, ptr %end
  %third = call i64 @get_length(ptr %text)
  call void (...) @use(i64 %first, i64 %second, i64 %third)
  ret void
}
