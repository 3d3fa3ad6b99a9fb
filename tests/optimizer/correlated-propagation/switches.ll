; RUN: preisel -S -passes=correlated-propagation %s | FileCheck %s

; CHECK-LABEL: @dead_case_and_default(
; CHECK: switch i8 %tag, label %default.unreachable [
; CHECK-NEXT: i8 0, label %zero
; CHECK-NEXT: i8 1, label %exit
; CHECK-NEXT: ], !prof [[WEIGHTS:![0-9]+]]
; CHECK: default.unreachable:
; CHECK-NEXT: unreachable
; CHECK: %result = phi i8 [ {{[12], %(entry|zero)}} ], [ {{[12], %(entry|zero)}} ]{{$}}
define i8 @dead_case_and_default(i8 range(i8 0, 2) %tag) {
entry:
  switch i8 %tag, label %exit [ i8 0, label %zero
                                i8 5, label %exit
                                i8 1, label %exit ], !prof !0
zero:
  br label %exit
exit:
  %result = phi i8 [ 1, %entry ], [ 1, %entry ], [ 1, %entry ], [ 2, %zero ]
  ret i8 %result
}

; CHECK-LABEL: @facts_from_cases(
; CHECK: cases:
; CHECK-NEXT: ret i1 true
; CHECK: default:
; CHECK-NEXT: %is_seven = icmp eq i8 %tag, 7
; CHECK-NEXT: ret i1 %is_seven
define i1 @facts_from_cases(i8 %tag) {
  switch i8 %tag, label %default [ i8 4, label %cases
                                   i8 6, label %cases
                                   i8 7, label %default ]
cases:
  %is_small = icmp ult i8 %tag, 7
  ret i1 %is_small
default:
  %is_four = icmp eq i8 %tag, 4
  %is_seven = icmp eq i8 %tag, 7
  %either = or i1 %is_four, %is_seven
  ret i1 %either
}

; CHECK: [[WEIGHTS]] = !{!"branch_weights", i32 1, i32 20, i32 40}
!0 = !{!"branch_weights", i32 1, i32 20, i32 30, i32 40}
