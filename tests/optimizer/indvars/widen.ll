; RUN: preisel -S -verify-each -passes=indvars %s | FileCheck %s
; A variable is widened only if its increment has the wrap flag that matches the extension.

target datalayout = "e-i64:64-n32:64"

declare void @use(i64)

; CHECK-LABEL: @signed(
; CHECK: [[BOUND:%.+]] = sext i32 %n to i64
; CHECK: %i = phi i64
; CHECK-NEXT: @use(i64 %i)
; CHECK-NEXT: %next = add nsw i64 %i, 1
; CHECK-NEXT: icmp slt i64 %next, [[BOUND]]
define void @signed(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %index = sext i32 %i to i64
  call void @use(i64 %index)
  %next = add nsw i32 %i, 1
  %test = icmp slt i32 %next, %n
  br i1 %test, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @arithmetic(
; CHECK: %sum = add nsw i64 %i,
; CHECK-NEXT: @use(i64 %sum)
define void @arithmetic(i32 %n, i32 %k) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = add nsw i32 %i, %k
  %index = sext i32 %sum to i64
  call void @use(i64 %index)
  %next = add nsw i32 %i, 1
  %test = icmp slt i32 %next, %n
  br i1 %test, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @wrapping_arithmetic(
; CHECK: %i = phi i32
define void @wrapping_arithmetic(i32 %n, i32 %k) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = add i32 %i, %k
  %index = sext i32 %sum to i64
  call void @use(i64 %index)
  %next = add nsw i32 %i, 1
  %test = icmp slt i32 %next, %n
  br i1 %test, label %loop, label %exit
exit:
  ret void
}

; The guard and the exit test prove `nuw`.
; CHECK-LABEL: @guarded_unsigned(
; CHECK: %i = phi i64
; CHECK: icmp ult i64
define void @guarded_unsigned(i32 %s, i32 %n) {
entry:
  %guard = icmp ult i32 %s, %n
  br i1 %guard, label %loop, label %exit
loop:
  %i = phi i32 [ %s, %entry ], [ %next, %loop ]
  %index = zext i32 %i to i64
  call void @use(i64 %index)
  %next = add i32 %i, 1
  %test = icmp ult i32 %next, %n
  br i1 %test, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @wrapping(
; CHECK: %i = phi i32
define void @wrapping(i32 %s, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ %s, %entry ], [ %next, %loop ]
  %index = zext i32 %i to i64
  call void @use(i64 %index)
  %next = add i32 %i, 1
  %test = icmp ne i32 %next, %n
  br i1 %test, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @possibly_negative(
; CHECK: %i = phi i32
define void @possibly_negative(i32 %s, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ %s, %entry ], [ %next, %loop ]
  %index = zext i32 %i to i64
  call void @use(i64 %index)
  %next = add nsw i32 %i, 1
  %test = icmp slt i32 %next, %n
  br i1 %test, label %loop, label %exit
exit:
  ret void
}
