; RUN: preisel -S -verify-each -passes=simplifycfg %s | FileCheck %s

declare void @use(i32)

; CHECK-LABEL: @chain(
; CHECK-NEXT: switch i32 %x, label %exit [
; CHECK-NEXT: i32 1, label %one
; CHECK-NEXT: i32 7, label %seven
; CHECK-NEXT: ]
define void @chain(i32 %x) {
  %is_one = icmp eq i32 %x, 1
  br i1 %is_one, label %one, label %next
next:
  %is_not_seven = icmp ne i32 %x, 7
  br i1 %is_not_seven, label %exit, label %seven
one:
  call void @use(i32 1)
  br label %exit
seven:
  call void @use(i32 7)
  br label %exit
exit:
  ret void
}

; CHECK-LABEL: @wrapping_range(
; CHECK-NEXT: [[OFFSET:%.*]] = add i8 %x, 1
; CHECK-NEXT: [[INSIDE:%.*]] = icmp ult i8 [[OFFSET]], 3
; CHECK-NEXT: br i1 [[INSIDE]], label %body, label %exit
define void @wrapping_range(i8 %x) {
  %a = icmp eq i8 %x, 0
  %b = icmp eq i8 %x, -1
  %c = icmp eq i8 %x, 1
  %a_or_b = or i1 %a, %b
  %any = select i1 %a_or_b, i1 true, i1 %c
  br i1 %any, label %body, label %exit
body:
  call void @use(i32 1)
  br label %exit
exit:
  ret void
}

; CHECK-LABEL: @unreachable_default(
; CHECK-NEXT: [[IS_ZERO:%.*]] = icmp eq i8 %x, 0
; CHECK-NEXT: br i1 [[IS_ZERO]], label %body, label %exit
define void @unreachable_default(i8 %x) {
  switch i8 %x, label %invalid [ i8 0, label %body  i8 1, label %exit  i8 2, label %invalid ]
body:
  call void @use(i32 1)
  br label %exit
invalid:
  unreachable
exit:
  ret void
}

; CHECK-LABEL: @two_results(
; CHECK-COUNT-2: select
; CHECK-NEXT: ret i32
define i32 @two_results(i8 %x, i32 %other) {
  switch i8 %x, label %default [ i8 3, label %three  i8 9, label %nine ]
three:
  ret i32 10
nine:
  ret i32 20
default:
  ret i32 %other
}
