; RUN: preisel -S -verify-each -passes=instcombine %s | FileCheck %s
; PHIs, `switch`, `freeze` and sinking.

; CHECK-LABEL: @into_phi(
; CHECK: entry:
; CHECK-NEXT: br i1 %c, label %then, label %join
; CHECK: then:
; CHECK-NEXT: [[V0:%[0-9]+]] = icmp eq i8 %x, 3
; CHECK-NEXT: br label %join
; CHECK: join:
; CHECK-NEXT: %r = phi i1 [ false, %entry ], [ [[V0]], %then ]
; CHECK-NEXT: ret i1 %r
define i1 @into_phi(i1 %c, i8 %x) {
entry:
  br i1 %c, label %then, label %join
then:
  br label %join
join:
  %p = phi i8 [ 0, %entry ], [ %x, %then ]
  %r = icmp eq i8 %p, 3
  ret i1 %r
}

; CHECK-LABEL: @keep_division_after_phi(
; CHECK: entry:
; CHECK-NEXT: br i1 %c, label %then, label %join
; CHECK: then:
; CHECK-NEXT: br label %join
; CHECK: join:
; CHECK-NEXT: %p = phi i8 [ 1, %entry ], [ %x, %then ]
; CHECK-NEXT: %r = udiv i8 9, %p
; CHECK-NEXT: ret i8 %r
define i8 @keep_division_after_phi(i1 %c, i8 %x) {
entry:
  br i1 %c, label %then, label %join
then:
  br label %join
join:
  %p = phi i8 [ 1, %entry ], [ %x, %then ]
  %r = udiv i8 9, %p
  ret i8 %r
}

; CHECK-LABEL: @common_operation(
; CHECK: entry:
; CHECK-NEXT: br i1 %c, label %then, label %else
; CHECK: then:
; CHECK-NEXT: br label %join
; CHECK: else:
; CHECK-NEXT: br label %join
; CHECK: join:
; CHECK-NEXT: [[V0:%[0-9]+]] = phi i8 [ %x, %then ], [ %y, %else ]
; CHECK-NEXT: %r = add nsw i8 [[V0]], 1
; CHECK-NEXT: ret i8 %r
define i8 @common_operation(i1 %c, i8 %x, i8 %y) {
entry:
  br i1 %c, label %then, label %else
then:
  %a = add nuw nsw i8 %x, 1
  br label %join
else:
  %b = add nsw i8 %y, 1
  br label %join
join:
  %r = phi i8 [ %a, %then ], [ %b, %else ]
  ret i8 %r
}

; CHECK-LABEL: @phi_is_condition(
; CHECK: entry:
; CHECK-NEXT: br i1 %c, label %then, label %join
; CHECK: then:
; CHECK-NEXT: br label %join
; CHECK: join:
; CHECK-NEXT: ret i1 %c
define i1 @phi_is_condition(i1 %c) {
entry:
  br i1 %c, label %then, label %join
then:
  br label %join
join:
  %r = phi i1 [ false, %entry ], [ true, %then ]
  ret i1 %r
}

; CHECK-LABEL: @split_aggregate(
; CHECK: entry:
; CHECK-NEXT: [[V0:%[0-9]+]] = extractvalue { i8, i1 } %s, 0
; CHECK-NEXT: br i1 %c, label %then, label %join
; CHECK: then:
; CHECK-NEXT: br label %join
; CHECK: join:
; CHECK-NEXT: %r = phi i8 [ [[V0]], %entry ], [ %x, %then ]
; CHECK-NEXT: ret i8 %r
define i8 @split_aggregate(i1 %c, i8 %x, { i8, i1 } %s) {
entry:
  br i1 %c, label %then, label %join
then:
  %t = insertvalue { i8, i1 } poison, i8 %x, 0
  br label %join
join:
  %p = phi { i8, i1 } [ %s, %entry ], [ %t, %then ]
  %r = extractvalue { i8, i1 } %p, 0
  ret i8 %r
}

; CHECK-LABEL: @dead_cycle(
; CHECK: entry:
; CHECK-NEXT: br label %loop
; CHECK: loop:
; CHECK-NEXT: br i1 %c, label %loop, label %exit
; CHECK: exit:
; CHECK-NEXT: ret void
define void @dead_cycle(i1 %c) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %next = add i8 %i, 1
  br i1 %c, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @switch_on_offset(
; CHECK: entry:
; CHECK-NEXT: switch i8 %x, label %other [
; CHECK-NEXT: i8 -1, label %one
; CHECK-NEXT: ]
; CHECK: one:
; CHECK-NEXT: ret i8 1
; CHECK: other:
; CHECK-NEXT: ret i8 0
define i8 @switch_on_offset(i8 %x) {
entry:
  %a = add i8 %x, 2
  switch i8 %a, label %other [ i8 1, label %one ]
one:
  ret i8 1
other:
  ret i8 0
}

; CHECK-LABEL: @sink(
; CHECK: entry:
; CHECK-NEXT: br i1 %c, label %then, label %else
; CHECK: then:
; CHECK-NEXT: %r = mul i8 %x, 3
; CHECK-NEXT: ret i8 %r
; CHECK: else:
; CHECK-NEXT: ret i8 0
define i8 @sink(i1 %c, i8 %x) {
entry:
  %r = mul i8 %x, 3
  br i1 %c, label %then, label %else
then:
  ret i8 %r
else:
  ret i8 0
}

; CHECK-LABEL: @frozen_comparison(
; CHECK-NEXT: [[V1:%[0-9]+]] = freeze i8 %x
; CHECK-NEXT: %r = icmp ult i8 [[V1]], 9
; CHECK-NEXT: ret i1 %r
define i1 @frozen_comparison(i8 %x) {
  %a = icmp samesign ult i8 %x, 9
  %r = freeze i1 %a
  ret i1 %r
}

; The branch is on a new comparison after the first fold, and that decides the comparison in `%then`.
; CHECK-LABEL: @folded_branch_condition(
; CHECK: then:
; CHECK-NEXT: ret i1 false
define i1 @folded_branch_condition(ptr %p, ptr %q, i64 %i) {
entry:
  %unrelated = icmp eq ptr %q, null
  %element = getelementptr inbounds i8, ptr %p, i64 %i
  %c = icmp ne ptr %element, null
  br i1 %c, label %then, label %else
then:
  %r = icmp eq ptr %p, null
  ret i1 %r
else:
  store i1 %unrelated, ptr %q
  ret i1 %unrelated
}
