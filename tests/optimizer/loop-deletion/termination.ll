; RUN: preisel -S -verify-each -passes=loop-deletion %s | FileCheck %s
; A loop without effects is removed only if it ends or must make progress.

; CHECK-LABEL: @counted(
; CHECK-NOT: loop:
; CHECK: ret
define void @counted(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %test = icmp ne i32 %next, %n
  br i1 %test, label %loop, label %exit
exit:
  ret void
}

; The variable never equals an odd bound.
; CHECK-LABEL: @possibly_infinite(
; CHECK: br i1 %test, label %loop
define void @possibly_infinite(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 2
  %test = icmp ne i32 %next, %n
  br i1 %test, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @function_must_progress(
; CHECK-NOT: loop:
; CHECK: ret
define void @function_must_progress(i32 %n) mustprogress {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 2
  %test = icmp ne i32 %next, %n
  br i1 %test, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @loop_must_progress(
; CHECK-NOT: loop:
; CHECK: ret
define void @loop_must_progress(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 2
  %test = icmp ne i32 %next, %n
  br i1 %test, label %loop, label %exit, !llvm.loop !0
exit:
  ret void
}

; CHECK-LABEL: @infinite_inner_loop(
; CHECK: br i1 %test, label %loop
define void @infinite_inner_loop(i32 %n, i1 %c) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  br label %inner
inner:
  br i1 %c, label %inner, label %latch
latch:
  %next = add nsw i32 %i, 1
  %test = icmp slt i32 %next, %n
  br i1 %test, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @irreducible_inner_cycle(
; CHECK: br i1 %test, label %loop
define void @irreducible_inner_cycle(i32 %n, i1 %c, i1 %d) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  br i1 %c, label %left, label %right
left:
  br label %right
right:
  br i1 %d, label %left, label %latch
latch:
  %next = add nsw i32 %i, 1
  %test = icmp slt i32 %next, %n
  br i1 %test, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @volatile_load(
; CHECK: br i1 %test, label %loop
define void @volatile_load(i32 %n, ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %x = load volatile i32, ptr %p
  %next = add nsw i32 %i, 1
  %test = icmp slt i32 %next, %n
  br i1 %test, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @used_result(
; CHECK: br i1 %test, label %loop
define i32 @used_result(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add nsw i32 %i, 1
  %test = icmp slt i32 %next, %n
  br i1 %test, label %loop, label %exit
exit:
  ret i32 %i
}

; CHECK-LABEL: @one_iteration(
; CHECK: store i32
; CHECK-NOT: br i1
; CHECK: br label %exit
define void @one_iteration(ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  store i32 %i, ptr %p
  %next = add nsw i32 %i, 1
  %test = icmp slt i32 %next, 1
  br i1 %test, label %loop, label %exit
exit:
  ret void
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.mustprogress"}
