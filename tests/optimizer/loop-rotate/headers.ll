; RUN: preisel -S -verify-each -passes=loop-rotate %s | FileCheck %s
; The header is cloned into a guard and into the latch, unless it must not be duplicated or is too large.

declare void @use(i32)
declare i1 @vote() convergent
declare i1 @poll(i32)

; CHECK-LABEL: @counted(
; CHECK: [[GUARD:%.+]] = icmp slt i32 0, %n
; CHECK-NEXT: br i1 [[GUARD]], label %header, label %exit, !prof [[WEIGHTS:![0-9]+]]{{$}}
; CHECK: call void @use(i32 %i)
; CHECK: [[TEST:%.+]] = icmp slt i32 %next, %n
; CHECK-NEXT: br i1 [[TEST]], label %header, label %exit, !prof [[WEIGHTS]], !llvm.loop
; CHECK: [[LAST:%.+]] = phi i32 [ %next, %header ], [ 0, %entry ]
; CHECK-NEXT: ret i32 [[LAST]]
define i32 @counted(i32 %n) {
entry:
  br label %header
header:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %test = icmp slt i32 %i, %n
  br i1 %test, label %body, label %exit, !prof !0
body:
  call void @use(i32 %i)
  %next = add nsw i32 %i, 1
  br label %header, !llvm.loop !1
exit:
  ret i32 %i
}

; The guard folds, and each PHI leaves the loop with its input from the latch.
; CHECK-LABEL: @swapped_phis(
; CHECK-NEXT: entry:
; CHECK-NEXT: br label %header
; CHECK: %difference = sub i32 %b, %a
define i32 @swapped_phis(i32 %x, i32 %y) {
entry:
  br label %header
header:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %a = phi i32 [ %x, %entry ], [ %b, %body ]
  %b = phi i32 [ %y, %entry ], [ %a, %body ]
  %test = icmp ult i32 %i, 3
  br i1 %test, label %body, label %exit
body:
  call void @use(i32 %a)
  %next = add i32 %i, 1
  br label %header
exit:
  %difference = sub i32 %a, %b
  ret i32 %difference
}

; CHECK-LABEL: @step_only_body(
; CHECK: load i8
; CHECK-NOT: load i8
; CHECK: %next = getelementptr i8, ptr %p, i64 1
; CHECK-NEXT: br i1 %is_end, label %exit, label %header
define ptr @step_only_body(ptr %text) {
entry:
  br label %header
header:
  %p = phi ptr [ %text, %entry ], [ %next, %body ]
  %byte = load i8, ptr %p
  %is_end = icmp eq i8 %byte, 0
  br i1 %is_end, label %exit, label %body
body:
  %next = getelementptr i8, ptr %p, i64 1
  br label %header
exit:
  ret ptr %p
}

; CHECK-LABEL: @convergent_header(
; CHECK: call i1 @vote()
; CHECK-NOT: call i1 @vote()
define void @convergent_header() convergent {
entry:
  br label %header
header:
  %test = call i1 @vote()
  br i1 %test, label %body, label %exit
body:
  call void @use(i32 0)
  br label %header
exit:
  ret void
}

; CHECK-LABEL: @call_under_minsize(
; CHECK: call i1 @poll(
; CHECK-NOT: call i1 @poll(
define void @call_under_minsize() minsize {
entry:
  br label %header
header:
  %test = call i1 @poll(i32 1)
  br i1 %test, label %body, label %exit
body:
  call void @use(i32 0)
  br label %header
exit:
  ret void
}

; The clones get fresh copies of the scope that the header declares, and share the other scope.
; CHECK-LABEL: @declared_scope(
; CHECK: scope.decl(metadata [[GUARD_SCOPE:![0-9]+]])
; CHECK-NEXT: load i1, ptr %p, align 1, !alias.scope [[GUARD_SCOPE]], !noalias [[OUTER:![0-9]+]]
; CHECK: header:
; CHECK-NOT: [[GUARD_SCOPE]]
; CHECK: scope.decl(metadata [[BODY_SCOPE:![0-9]+]])
; CHECK-NEXT: store i1 false, ptr %q, align 1, !alias.scope [[OUTER]], !noalias [[BODY_SCOPE]]
; CHECK-NOT: !alias.scope [[BODY_SCOPE]]
; CHECK: !noalias [[OUTER]]
define void @declared_scope(ptr %p, ptr %q) {
entry:
  br label %header
header:
  call void @llvm.experimental.noalias.scope.decl(metadata !3)
  %test = load i1, ptr %p, !alias.scope !3, !noalias !6
  br i1 %test, label %body, label %exit
body:
  store i1 false, ptr %q, !alias.scope !6, !noalias !3
  br label %header
exit:
  ret void
}

!0 = !{!"branch_weights", i32 99, i32 1}
!1 = distinct !{!1, !2}
!2 = !{!"llvm.loop.mustprogress"}
!3 = !{!4}
!4 = distinct !{!4, !5}
!5 = distinct !{!5}
!6 = !{!7}
!7 = distinct !{!7, !5}
