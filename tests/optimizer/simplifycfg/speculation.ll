; RUN: preisel -S -verify-each -passes=simplifycfg %s | FileCheck %s

declare void @use(i32)
declare void @barrier() convergent

; CHECK-LABEL: @two_returns(
; CHECK: select i1 %c, i32 1, i32 %x, !prof ![[EVEN:[0-9]+]]
define i32 @two_returns(i1 %c, i32 %x) {
  br i1 %c, label %one, label %other, !prof !0
one:
  ret i32 1
other:
  ret i32 %x
}

; CHECK-LABEL: @predictable(
; CHECK-NEXT: br i1 %c
define i32 @predictable(i1 %c, i32 %x) {
  br i1 %c, label %one, label %other, !prof !1
one:
  ret i32 1
other:
  ret i32 %x
}

; CHECK-LABEL: @safe_load(
; CHECK: %value = load i32, ptr %p, align 4{{$}}
; CHECK-NEXT: select i1 %c, i32 %value, i32 0
define i32 @safe_load(i1 %c, ptr align 4 dereferenceable(4) %p) {
entry:
  br i1 %c, label %side, label %join
side:
  %value = load i32, ptr %p, !noundef !{}
  br label %join
join:
  %result = phi i32 [ %value, %side ], [ 0, %entry ]
  ret i32 %result
}

; The metadata of the first load holds only if %c is true.
; CHECK-LABEL: @dependent_load(
; CHECK-NEXT: entry:
; CHECK-NEXT: br i1 %c
define i8 @dependent_load(i1 %c, ptr align 8 dereferenceable(8) %p) nofree nosync {
entry:
  br i1 %c, label %side, label %join
side:
  %q = load ptr, ptr %p, !dereferenceable !{i64 1}
  %value = load i8, ptr %q
  br label %join
join:
  %result = phi i8 [ %value, %side ], [ 0, %entry ]
  ret i8 %result
}

; The second condition may be poison if the first is false, so they are combined by a select.
; CHECK-LABEL: @common_target(
; CHECK: [[BOTH:%.*]] = select i1 %c, i1 %positive, i1 false
; CHECK-NEXT: br i1 [[BOTH]], label %body, label %exit, !prof ![[COMBINED:[0-9]+]]
define void @common_target(i1 %c, i32 %x) {
  br i1 %c, label %second, label %exit, !prof !0
second:
  %positive = icmp sgt i32 %x, 0
  br i1 %positive, label %body, label %exit, !prof !0
body:
  call void @use(i32 0)
  br label %exit
exit:
  ret void
}

; CHECK-LABEL: @hoist(
; CHECK-NEXT: %a = add nsw i32 %x, 1
; CHECK-NEXT: call void @use(i32 %a)
; CHECK-NEXT: br i1 %c
; CHECK-COUNT-2: call void @barrier()
define void @hoist(i1 %c, i32 %x) convergent {
  br i1 %c, label %left, label %right
left:
  %a = add nuw nsw i32 %x, 1
  call void @use(i32 %a)
  call void @barrier()
  ret void
right:
  %b = add nsw i32 %x, 1
  call void @use(i32 %b)
  call void @barrier()
  ret void
}

; CHECK-DAG: ![[EVEN]] = !{!"branch_weights", i32 1, i32 1}
; CHECK-DAG: ![[COMBINED]] = !{!"branch_weights", i32 1, i32 3}
!0 = !{!"branch_weights", i32 1, i32 1}
!1 = !{!"branch_weights", i32 2000, i32 1}
