; RUN: preisel -S -verify-each -passes=loop-unroll %s | FileCheck %s
; A loop is unrolled if its simulation ends within the budget.

declare void @use(i32)
declare i1 @poll(i32)

; CHECK-LABEL: @three_iterations(
; CHECK-NEXT: entry:
; CHECK-NEXT: @use(i32 0)
; CHECK-NEXT: @use(i32 1)
; CHECK-NEXT: @use(i32 2)
; CHECK-NEXT: ret i32 3
define i32 @three_iterations() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @use(i32 %i)
  %next = add nsw i32 %i, 1
  %test = icmp slt i32 %next, 3
  br i1 %test, label %loop, label %exit
exit:
  ret i32 %next
}

; CHECK-LABEL: @geometric(
; CHECK: @use(i32 1)
; CHECK-NEXT: @use(i32 4)
; CHECK-NEXT: ret void
define void @geometric() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 1, %entry ], [ %next, %loop ]
  call void @use(i32 %i)
  %next = shl i32 %i, 2
  %test = icmp slt i32 %next, 16
  br i1 %test, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @pointer_range(
; CHECK-COUNT-2: store i32
; CHECK-NOT: {{store|br}}
define void @pointer_range(ptr %p) {
entry:
  %end = getelementptr i8, ptr %p, i64 8
  br label %loop
loop:
  %i = phi ptr [ %p, %entry ], [ %next, %loop ]
  store i32 0, ptr %i
  %next = getelementptr i8, ptr %i, i64 4
  %test = icmp ne ptr %next, %end
  br i1 %test, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @early_exit(
; CHECK: @poll(i32 0)
; CHECK: @poll(i32 1)
; CHECK-NOT: @poll
; CHECK: phi i32 [ 0, %entry ], [ 1, %{{.+}} ], [ 1, %{{.+}} ]
define i32 @early_exit() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %found = call i1 @poll(i32 %i)
  br i1 %found, label %exit, label %latch
latch:
  %next = add nsw i32 %i, 1
  %test = icmp slt i32 %next, 2
  br i1 %test, label %loop, label %exit
exit:
  ret i32 %i
}

; Only the last iteration keeps the original scope.
; CHECK-LABEL: @declared_scope(
; CHECK: store i32 0, ptr %p, align 4, !alias.scope [[FIRST:![0-9]+]]
; CHECK-NOT: [[FIRST]]
; CHECK: ret void
define void @declared_scope(ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @llvm.experimental.noalias.scope.decl(metadata !4)
  store i32 %i, ptr %p, !alias.scope !4
  %next = add nsw i32 %i, 1
  %test = icmp slt i32 %next, 2
  br i1 %test, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @too_many_iterations(
; CHECK: br i1 %test, label %loop
define void @too_many_iterations() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @use(i32 %i)
  %next = add nsw i32 %i, 1
  %test = icmp slt i32 %next, 100
  br i1 %test, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @requested(
; CHECK: @use(i32 99)
; CHECK-NEXT: ret void
define void @requested() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @use(i32 %i)
  %next = add nsw i32 %i, 1
  %test = icmp slt i32 %next, 100
  br i1 %test, label %loop, label %exit, !llvm.loop !0
exit:
  ret void
}

; CHECK-LABEL: @disabled(
; CHECK: br i1 %test, label %loop
define void @disabled() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @use(i32 %i)
  %next = add nsw i32 %i, 1
  %test = icmp slt i32 %next, 2
  br i1 %test, label %loop, label %exit, !llvm.loop !2
exit:
  ret void
}

; CHECK-LABEL: @optimized_for_size(
; CHECK: br i1 %test, label %loop
define void @optimized_for_size() optsize {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @use(i32 %i)
  %next = add nsw i32 %i, 1
  %test = icmp slt i32 %next, 8
  br i1 %test, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @unknown_trip_count(
; CHECK: br i1 %test, label %loop
define void @unknown_trip_count(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @use(i32 %i)
  %next = add nsw i32 %i, 1
  %test = icmp slt i32 %next, %n
  br i1 %test, label %loop, label %exit
exit:
  ret void
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.unroll.full"}
!2 = distinct !{!2, !3}
!3 = !{!"llvm.loop.unroll.disable"}
!4 = !{!5}
!5 = distinct !{!5, !6}
!6 = distinct !{!6}
