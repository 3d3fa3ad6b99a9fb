; RUN: preisel -S -verify-each -passes=licm %s | FileCheck %s
; A store moves to the exits only if no other code and no other thread can observe that.

declare void @may_unwind() memory(none)
declare void @publish(ptr)

; CHECK-LABEL: @accumulator(
; CHECK: load i64
; CHECK: loop:
; CHECK-NOT: {{load|store}}
; CHECK: exit:
; CHECK-NEXT: store i64
define void @accumulator(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x = load i64, ptr %p
  %y = add i64 %x, %i
  store i64 %y, ptr %p
  %next = add i64 %i, 1
  %test = icmp ult i64 %next, %n
  br i1 %test, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @conditional_store(
; CHECK: load i64
; CHECK: loop:
; CHECK: store i64 %y
; CHECK: exit:
; CHECK-NOT: store
define void @conditional_store(i1 %c, ptr align 8 dereferenceable(8) %p, i64 %n) nofree nosync {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  br i1 %c, label %then, label %latch
then:
  %x = load i64, ptr %p
  %y = add i64 %x, %i
  store i64 %y, ptr %p
  br label %latch
latch:
  %next = add i64 %i, 1
  %test = icmp ult i64 %next, %n
  br i1 %test, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @conditional_store_to_local(
; CHECK: load i64
; CHECK: loop:
; CHECK-NOT: {{load|store}}
; CHECK: exit:
; CHECK-NEXT: store i64
define i64 @conditional_store_to_local(i1 %c, i64 %n) {
entry:
  %p = alloca i64
  store i64 0, ptr %p
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  br i1 %c, label %then, label %latch
then:
  %x = load i64, ptr %p
  %y = add i64 %x, %i
  store i64 %y, ptr %p
  br label %latch
latch:
  %next = add i64 %i, 1
  %test = icmp ult i64 %next, %n
  br i1 %test, label %loop, label %exit
exit:
  %sum = load i64, ptr %p
  ret i64 %sum
}

; CHECK-LABEL: @conditional_store_to_captured_local(
; CHECK: loop:
; CHECK: store i64 %y
; CHECK: exit:
; CHECK-NOT: store
define void @conditional_store_to_captured_local(i1 %c, i64 %n) {
entry:
  %p = alloca i64
  call void @publish(ptr %p)
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  br i1 %c, label %then, label %latch
then:
  %x = load i64, ptr %p
  %y = add i64 %x, %i
  store i64 %y, ptr %p
  br label %latch
latch:
  %next = add i64 %i, 1
  %test = icmp ult i64 %next, %n
  br i1 %test, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @unwinding_call(
; CHECK: loop:
; CHECK: store i64 %y
; CHECK: exit:
; CHECK-NOT: store
define void @unwinding_call(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x = load i64, ptr %p
  %y = add i64 %x, %i
  store i64 %y, ptr %p
  call void @may_unwind()
  %next = add i64 %i, 1
  %test = icmp ult i64 %next, %n
  br i1 %test, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @aliasing_load(
; CHECK: loop:
; CHECK: store i64 %y
; CHECK: exit:
; CHECK-NOT: store
define void @aliasing_load(ptr %p, ptr %q, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x = load i64, ptr %q
  %y = add i64 %x, %i
  store i64 %y, ptr %p
  %next = add i64 %i, 1
  %test = icmp ult i64 %next, %n
  br i1 %test, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @release_fence(
; CHECK: loop:
; CHECK: store i64 %y
; CHECK: exit:
; CHECK-NOT: store
define void @release_fence(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x = load i64, ptr %p
  %y = add i64 %x, %i
  store i64 %y, ptr %p
  fence release
  %next = add i64 %i, 1
  %test = icmp ult i64 %next, %n
  br i1 %test, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @two_types(
; CHECK: loop:
; CHECK: store i64 %y
; CHECK: exit:
; CHECK-NOT: store
define void @two_types(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x = load i32, ptr %p
  %y = zext i32 %x to i64
  store i64 %y, ptr %p
  %next = add i64 %i, 1
  %test = icmp ult i64 %next, %n
  br i1 %test, label %loop, label %exit
exit:
  ret void
}
