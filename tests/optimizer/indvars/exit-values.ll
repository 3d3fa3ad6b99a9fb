; RUN: preisel -S -verify-each -passes=indvars %s | FileCheck %s
; The final value of a variable follows from the trip count.

declare void @use(i8)

; CHECK-LABEL: @rounded_up(
; CHECK: ret i8 12
define i8 @rounded_up() {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  call void @use(i8 %i)
  %next = add nsw i8 %i, 3
  %test = icmp slt i8 %next, 10
  br i1 %test, label %loop, label %exit
exit:
  ret i8 %next
}

; CHECK-LABEL: @inclusive_down(
; CHECK: ret i8 -3
define i8 @inclusive_down() {
entry:
  br label %loop
loop:
  %i = phi i8 [ 5, %entry ], [ %next, %loop ]
  call void @use(i8 %i)
  %next = add nsw i8 %i, -2
  %test = icmp sge i8 %next, -3
  br i1 %test, label %loop, label %exit
exit:
  ret i8 %i
}

; The variable wraps before it reaches the bound.
; CHECK-LABEL: @wrapping(
; CHECK: ret i8 %next
define i8 @wrapping() {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  call void @use(i8 %i)
  %next = add i8 %i, 100
  %test = icmp ult i8 %next, 220
  br i1 %test, label %loop, label %exit
exit:
  ret i8 %next
}

; CHECK-LABEL: @symbolic(
; CHECK: [[PRODUCT:%.+]] = mul i8 {{%.+}}, 5
; CHECK-NEXT: [[FINAL:%.+]] = add i8 1, [[PRODUCT]]
; CHECK: ret i8 [[FINAL]]
define i8 @symbolic(i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %j = phi i8 [ 1, %entry ], [ %j.next, %loop ]
  %j.next = add i8 %j, 5
  %next = add nsw i8 %i, 1
  %test = icmp slt i8 %next, %n
  br i1 %test, label %loop, label %exit
exit:
  ret i8 %j.next
}

; CHECK-LABEL: @second_exit(
; CHECK: ret i8 %i
define i8 @second_exit(i1 %c) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %latch ]
  br i1 %c, label %exit, label %latch
latch:
  %next = add nsw i8 %i, 1
  %test = icmp slt i8 %next, 10
  br i1 %test, label %loop, label %exit
exit:
  ret i8 %i
}
