; RUN: preisel -S -passes=simplify %s | FileCheck %s
; Constant offsets from a global are summed instead of nested. The sum has the flags that both steps imply.

@buffer = global [64 x i8] zeroinitializer

; CHECK-LABEL: @increment_twice(
; CHECK-NEXT: ret ptr getelementptr inbounds (i8, ptr @buffer, i64 9)
define ptr @increment_twice() {
  %first = getelementptr inbounds i32, ptr @buffer, i64 2
  %second = getelementptr inbounds i8, ptr %first, i64 1
  ret ptr %second
}

; CHECK-LABEL: @leave_and_reenter(
; CHECK-NEXT: ret ptr getelementptr (i8, ptr @buffer, i64 99)
define ptr @leave_and_reenter() {
  %first = getelementptr i8, ptr @buffer, i64 100
  %second = getelementptr nusw i8, ptr %first, i64 -1
  ret ptr %second
}

; CHECK-LABEL: @keep_inrange(
; CHECK-NEXT: ret ptr getelementptr (i8, ptr getelementptr inrange(0, 8) (i8, ptr @buffer, i64 8), i64 4)
define ptr @keep_inrange() {
  %pointer = getelementptr i8, ptr getelementptr inrange(0, 8) (i8, ptr @buffer, i64 8), i64 4
  ret ptr %pointer
}
