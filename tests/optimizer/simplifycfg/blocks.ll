; RUN: preisel -S -verify-each -passes=simplifycfg %s | FileCheck %s
; Constant branches, dead cycles, forwarding blocks and redundant PHIs.

declare void @use(i32)
declare i1 @test()

; CHECK-LABEL: @dead_cycle(
; CHECK-NEXT: entry:
; CHECK-NEXT: ret i32 %x
; CHECK-NEXT: }
define i32 @dead_cycle(i32 %x) {
entry:
  br i1 false, label %loop, label %exit
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %again = call i1 @test()
  br i1 %again, label %loop, label %exit
exit:
  %result = phi i32 [ %x, %entry ], [ %next, %loop ]
  ret i32 %result
}

; CHECK-LABEL: @duplicate_phis(
; CHECK: %a = phi
; CHECK-NEXT: %sum = add i32 %a, %a
define i32 @duplicate_phis(i1 %c) {
entry:
  br i1 %c, label %side, label %join
side:
  call void @use(i32 0)
  br label %join
join:
  %a = phi i32 [ 1, %entry ], [ 2, %side ]
  %b = phi i32 [ 2, %side ], [ 1, %entry ]
  %sum = add i32 %a, %b
  ret i32 %sum
}

; The preheader has two predecessors and is kept. The latch has one, which takes over the loop ID.
; CHECK-LABEL: @loop_structure(
; CHECK: phi i32 [ 0, %preheader ], [ %next, %header ]
; CHECK: br i1 %again, label %header, label %exit, !llvm.loop
define void @loop_structure(i1 %c) {
entry:
  br i1 %c, label %side, label %preheader
side:
  call void @use(i32 0)
  br label %preheader
preheader:
  br label %header
header:
  %i = phi i32 [ 0, %preheader ], [ %next, %latch ]
  %next = add i32 %i, 1
  call void @use(i32 %i)
  %again = call i1 @test()
  br i1 %again, label %latch, label %exit
latch:
  br label %header, !llvm.loop !0
exit:
  ret void
}

; CHECK-LABEL: @computed_goto(
; CHECK: indirectbr ptr %target, [label %empty, label %exit]
; CHECK: empty:
; CHECK-NEXT: br label %exit
define ptr @computed_goto(ptr %target) {
entry:
  indirectbr ptr %target, [label %empty, label %exit]
empty:
  br label %exit
exit:
  ret ptr blockaddress(@computed_goto, %empty)
}

; CHECK-LABEL: @implied_branch(
; CHECK-NOT: i32 2
; CHECK: ret void
define void @implied_branch(i32 %x) {
entry:
  %small = icmp ult i32 %x, 10
  br i1 %small, label %inner, label %exit
inner:
  call void @use(i32 1)
  %large = icmp sgt i32 %x, 20
  br i1 %large, label %never, label %exit
never:
  call void @use(i32 2)
  br label %exit
exit:
  ret void
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.mustprogress"}
