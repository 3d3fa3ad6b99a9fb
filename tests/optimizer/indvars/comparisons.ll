; RUN: preisel -S -verify-each -passes=indvars %s | FileCheck %s
; The start, the guard and the exit test bound an induction variable.

declare void @use(i1)

; CHECK-LABEL: @bounds_check(
; CHECK: @use(i1 true)
define void @bounds_check(i32 %n) {
entry:
  %guard = icmp ne i32 %n, 0
  br i1 %guard, label %loop, label %exit
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %check = icmp ult i32 %i, %n
  call void @use(i1 %check)
  %next = add i32 %i, 1
  %test = icmp ne i32 %next, %n
  br i1 %test, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @unguarded_bounds_check(
; CHECK: @use(i1 %check)
define void @unguarded_bounds_check(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %check = icmp ult i32 %i, %n
  call void @use(i1 %check)
  %next = add i32 %i, 1
  %test = icmp ne i32 %next, %n
  br i1 %test, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @minimum_of_lengths(
; CHECK: @use(i1 true)
define void @minimum_of_lengths(i32 %a, i32 %b) {
entry:
  %n = call i32 @llvm.umin.i32(i32 %a, i32 %b)
  %guard = icmp ne i32 %n, 0
  br i1 %guard, label %loop, label %exit
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %check = icmp ult i32 %i, %b
  call void @use(i1 %check)
  %next = add i32 %i, 1
  %test = icmp ne i32 %next, %n
  br i1 %test, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @signed_loop_unsigned_check(
; CHECK: @use(i1 true)
define void @signed_loop_unsigned_check(i32 %n) {
entry:
  %guard = icmp sgt i32 %n, 0
  br i1 %guard, label %loop, label %exit
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %check = icmp ult i32 %i, %n
  call void @use(i1 %check)
  %next = add nsw i32 %i, 1
  %test = icmp slt i32 %next, %n
  br i1 %test, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @never_negative(
; CHECK: @use(i1 false)
define void @never_negative(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %check = icmp slt i32 %i, 0
  call void @use(i1 %check)
  %next = add nsw i32 %i, 1
  %test = icmp slt i32 %next, %n
  br i1 %test, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @exact_constant_limit(
; CHECK: @use(i1 true)
define void @exact_constant_limit() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %check = icmp ult i32 %i, 10
  call void @use(i1 %check)
  %next = add nsw i32 %i, 1
  %test = icmp ult i32 %next, 10
  br i1 %test, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @lower_constant_limit(
; CHECK: @use(i1 %check)
define void @lower_constant_limit() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %check = icmp ult i32 %i, 9
  call void @use(i1 %check)
  %next = add nsw i32 %i, 1
  %test = icmp ult i32 %next, 10
  br i1 %test, label %loop, label %exit
exit:
  ret void
}

; The merged variable may wrap, as the second one did.
; CHECK-LABEL: @congruent(
; CHECK-NOT: %j = phi
; CHECK: icmp eq i32 %i, 7
; CHECK: %next = add i32 %i, 1
define void @congruent(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %j = phi i32 [ 0, %entry ], [ %j.next, %loop ]
  %j.next = add i32 %j, 1
  %check = icmp eq i32 %j, 7
  call void @use(i1 %check)
  %next = add nsw i32 %i, 1
  %test = icmp slt i32 %next, %n
  br i1 %test, label %loop, label %exit
exit:
  ret void
}
