; RUN: preisel -S -verify-each -passes=adce %s | FileCheck %s

declare void @use(i32)

; The dead cycle of values is removed. The loop may be infinite, and is kept.
; CHECK-LABEL: @dead_phi_cycle(
; CHECK: loop:
; CHECK-NEXT: br i1 %c, label %loop, label %exit
define void @dead_phi_cycle(i1 %c) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  br i1 %c, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @dead_branch(
; CHECK-NEXT: entry:
; CHECK-NEXT: br label %join
; CHECK-NOT: side:
; CHECK: ret void
define void @dead_branch(i32 %x, ptr %p) {
entry:
  %is_zero = icmp eq i32 %x, 0
  br i1 %is_zero, label %side, label %join
side:
  %value = load i32, ptr %p
  br label %join
join:
  %unused = phi i32 [ %value, %side ], [ 0, %entry ]
  ret void
}

; CHECK-LABEL: @live_phi(
; CHECK-NEXT: entry:
; CHECK-NEXT: br i1 %c, label %side, label %join
define i32 @live_phi(i1 %c) {
entry:
  br i1 %c, label %side, label %join
side:
  br label %join
join:
  %result = phi i32 [ 1, %side ], [ 0, %entry ]
  ret i32 %result
}

; The call is control dependent on both branches, although its block has two predecessors.
; CHECK-LABEL: @shared_effect(
; CHECK: br i1 %c
; CHECK: br i1 %d
define void @shared_effect(i1 %c, i1 %d) {
entry:
  br i1 %c, label %effect, label %second
second:
  br i1 %d, label %effect, label %exit
effect:
  call void @use(i32 0)
  br label %exit
exit:
  ret void
}

; CHECK-LABEL: @infinite_loop(
; CHECK-NEXT: br i1 %c, label %loop, label %exit
define void @infinite_loop(i1 %c) {
  br i1 %c, label %loop, label %exit
loop:
  br label %loop
exit:
  ret void
}
