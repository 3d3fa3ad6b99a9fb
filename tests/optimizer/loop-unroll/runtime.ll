; RUN: preisel -S -verify-each -passes='loop-unroll<runtime>,loop-unroll<runtime>' %s | FileCheck %s
; Groups of iterations run before the original loop. A second run of the pass unrolls neither loop.

declare void @use(i32)

; CHECK-LABEL: @counted(
; CHECK: [[COUNT:%.+]] = and i32 {{%.+}}, -4
; CHECK: [[COUNTER:%.+]] = phi i32 {{.*}}[ [[COUNT]], 
; CHECK-COUNT-4: store i32
; CHECK-NOT: store i32
; CHECK: add i32 [[COUNTER]], -4
; CHECK: loop:
; CHECK: store i32
; CHECK-NOT: store i32
; CHECK: ret i32 %next
define i32 @counted(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %element = getelementptr i32, ptr %p, i32 %i
  store i32 %i, ptr %element
  %next = add nsw i32 %i, 1
  %test = icmp slt i32 %next, %n
  br i1 %test, label %loop, label %exit
exit:
  ret i32 %next
}

; CHECK-LABEL: @possibly_infinite(
; CHECK: store i32
; CHECK-NOT: store i32
define void @possibly_infinite(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %element = getelementptr i32, ptr %p, i32 %i
  store i32 %i, ptr %element
  %next = add i32 %i, 2
  %test = icmp ne i32 %next, %n
  br i1 %test, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @with_call(
; CHECK: store i32
; CHECK-NOT: store i32
define void @with_call(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %element = getelementptr i32, ptr %p, i32 %i
  store i32 %i, ptr %element
  call void @use(i32 %i)
  %next = add nsw i32 %i, 1
  %test = icmp slt i32 %next, %n
  br i1 %test, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @optimized_for_size(
; CHECK: store i32
; CHECK-NOT: store i32
define void @optimized_for_size(ptr %p, i32 %n) optsize {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %element = getelementptr i32, ptr %p, i32 %i
  store i32 %i, ptr %element
  %next = add nsw i32 %i, 1
  %test = icmp slt i32 %next, %n
  br i1 %test, label %loop, label %exit
exit:
  ret void
}
