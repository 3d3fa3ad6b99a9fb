; RUN: preisel -S -verify-each -passes=simple-loop-unswitch %s | FileCheck %s
; An invariant exit moves to the preheader if no side effect precedes it.

declare void @use(i32)
declare void @vote() convergent memory(none) nounwind willreturn

; CHECK-LABEL: @invariant_exit(
; CHECK: br i1 %c, label %exit,
; CHECK: loop:
; CHECK-NOT: br i1 %c
; CHECK: phi i32 [ 5, %entry ], [ %i, %latch ]
define i32 @invariant_exit(i1 %c, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 5, %entry ], [ %next, %latch ]
  br i1 %c, label %exit, label %latch
latch:
  call void @use(i32 %i)
  %next = add nsw i32 %i, 1
  %test = icmp slt i32 %next, %n
  br i1 %test, label %loop, label %exit
exit:
  ret i32 %i
}

; CHECK-LABEL: @invariant_operand(
; CHECK: [[FROZEN:%.+]] = freeze i1 %c
; CHECK-NEXT: br i1 [[FROZEN]], label %exit,
; CHECK: br i1 %is_seven, label %exit, label %latch
define void @invariant_operand(i1 %c, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %is_seven = icmp eq i32 %i, 7
  %either = select i1 %is_seven, i1 true, i1 %c
  br i1 %either, label %exit, label %latch
latch:
  call void @use(i32 %i)
  %next = add nsw i32 %i, 1
  %test = icmp slt i32 %next, %n
  br i1 %test, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @operand_that_does_not_exit(
; CHECK-NOT: freeze
; CHECK: br i1 %both,
define void @operand_that_does_not_exit(i1 %c, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %is_seven = icmp eq i32 %i, 7
  %both = and i1 %is_seven, %c
  br i1 %both, label %exit, label %latch
latch:
  call void @use(i32 %i)
  %next = add nsw i32 %i, 1
  %test = icmp slt i32 %next, %n
  br i1 %test, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @after_side_effect(
; CHECK: loop:
; CHECK: br i1 %c,
define void @after_side_effect(i1 %c, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  call void @use(i32 %i)
  br i1 %c, label %exit, label %latch
latch:
  call void @use(i32 %i)
  %next = add nsw i32 %i, 1
  %test = icmp slt i32 %next, %n
  br i1 %test, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @after_convergent_call(
; CHECK: loop:
; CHECK: br i1 %c,
define void @after_convergent_call(i1 %c, i32 %n) convergent {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  call void @vote()
  br i1 %c, label %exit, label %latch
latch:
  call void @use(i32 %i)
  %next = add nsw i32 %i, 1
  %test = icmp slt i32 %next, %n
  br i1 %test, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @result_from_loop(
; CHECK: loop:
; CHECK: br i1 %c,
define i32 @result_from_loop(i1 %c, i32 %n, ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %x = load i32, ptr %p
  br i1 %c, label %exit, label %latch
latch:
  call void @use(i32 %i)
  %next = add nsw i32 %i, 1
  %test = icmp slt i32 %next, %n
  br i1 %test, label %loop, label %exit
exit:
  ret i32 %x
}
