; RUN: preisel -S -verify-each -passes=licm %s | FileCheck %s
; An invariant instruction is hoisted if it executes in the first iteration or is safe to speculate.

declare void @use(i32) memory(inaccessiblemem: readwrite)
declare i32 @hash(ptr) memory(argmem: read) nounwind willreturn

; CHECK-LABEL: @first_iteration(
; CHECK: udiv
; CHECK: loop:
define void @first_iteration(ptr %p, i32 %d, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x = load i32, ptr %p
  %y = udiv i32 %x, %d
  call void @use(i32 %y)
  %next = add i64 %i, 1
  %test = icmp ult i64 %next, %n
  br i1 %test, label %loop, label %exit
exit:
  ret void
}

; The call may not return, so the division may never execute.
; CHECK-LABEL: @after_call(
; CHECK: loop:
; CHECK: udiv
define void @after_call(i32 %d, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  call void @use(i32 0)
  %y = udiv i32 1, %d
  call void @use(i32 %y)
  %next = add i64 %i, 1
  %test = icmp ult i64 %next, %n
  br i1 %test, label %loop, label %exit
exit:
  ret void
}

; The speculated load loses `!dereferenceable`, so the load that depends on it stays.
; CHECK-LABEL: @dependent_load(
; CHECK: %q = load ptr, ptr %p, align 8, !align !{{[0-9]+$}}
; CHECK: loop:
; CHECK: load i32
define void @dependent_load(i1 %c, ptr align 8 dereferenceable(8) %p, i64 %n) nofree nosync {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  br i1 %c, label %then, label %latch
then:
  %q = load ptr, ptr %p, align 8, !dereferenceable !0, !align !0
  %x = load i32, ptr %q
  call void @use(i32 %x)
  br label %latch
latch:
  %next = add i64 %i, 1
  %test = icmp ult i64 %next, %n
  br i1 %test, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @aliasing_store(
; CHECK: loop:
; CHECK: load i64
define void @aliasing_store(ptr %p, ptr %q, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x = load i64, ptr %p
  %y = add i64 %x, %i
  store i64 %y, ptr %q
  %next = add i64 %i, 1
  %test = icmp ult i64 %next, %n
  br i1 %test, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @read_only_call(
; CHECK: @hash
; CHECK: loop:
define void @read_only_call(ptr noalias %p, ptr %q, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x = call i32 @hash(ptr %p)
  %element = getelementptr i32, ptr %q, i64 %i
  store i32 %x, ptr %element
  %next = add i64 %i, 1
  %test = icmp ult i64 %next, %n
  br i1 %test, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @clobbered_call(
; CHECK: loop:
; CHECK: @hash
define void @clobbered_call(ptr %p, ptr %q, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x = call i32 @hash(ptr %p)
  %element = getelementptr i32, ptr %q, i64 %i
  store i32 %x, ptr %element
  %next = add i64 %i, 1
  %test = icmp ult i64 %next, %n
  br i1 %test, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @acquire_fence(
; CHECK: loop:
; CHECK: load i32
define void @acquire_fence(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x = load i32, ptr %p
  fence acquire
  call void @use(i32 %x)
  %next = add i64 %i, 1
  %test = icmp ult i64 %next, %n
  br i1 %test, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @volatile_load(
; CHECK: loop:
; CHECK: load volatile
define void @volatile_load(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x = load volatile i32, ptr %p
  call void @use(i32 %x)
  %next = add i64 %i, 1
  %test = icmp ult i64 %next, %n
  br i1 %test, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @scope_of_whole_loop(
; CHECK: load i32
; CHECK: loop:
define void @scope_of_whole_loop(ptr %p, ptr %q, i64 %n) {
entry:
  call void @llvm.experimental.noalias.scope.decl(metadata !1)
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x = load i32, ptr %p, !alias.scope !1
  %element = getelementptr i32, ptr %q, i64 %i
  store i32 %x, ptr %element, !noalias !1
  %next = add i64 %i, 1
  %test = icmp ult i64 %next, %n
  br i1 %test, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @scope_of_one_iteration(
; CHECK: loop:
; CHECK: load i32
define void @scope_of_one_iteration(ptr %p, ptr %q, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  call void @llvm.experimental.noalias.scope.decl(metadata !1)
  %x = load i32, ptr %p, !alias.scope !1
  %element = getelementptr i32, ptr %q, i64 %i
  store i32 %x, ptr %element, !noalias !1
  %next = add i64 %i, 1
  %test = icmp ult i64 %next, %n
  br i1 %test, label %loop, label %exit
exit:
  ret void
}

; The inner loop may be infinite.
; CHECK-LABEL: @after_inner_loop(
; CHECK: loop:
; CHECK: udiv
define void @after_inner_loop(i1 %c, i32 %d, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  br label %inner
inner:
  br i1 %c, label %inner, label %latch
latch:
  %y = udiv i32 1, %d
  call void @use(i32 %y)
  %next = add i64 %i, 1
  %test = icmp ult i64 %next, %n
  br i1 %test, label %loop, label %exit
exit:
  ret void
}

; The inner loop may leave both loops.
; CHECK-LABEL: @after_inner_exit(
; CHECK: loop:
; CHECK: udiv
define void @after_inner_exit(i1 %c, i1 %e, i32 %d, i64 %n) mustprogress {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  br label %inner
inner:
  br i1 %c, label %inner_latch, label %latch
inner_latch:
  br i1 %e, label %inner, label %exit
latch:
  %y = udiv i32 1, %d
  store i32 %y, ptr @result
  %next = add i64 %i, 1
  %test = icmp ult i64 %next, %n
  br i1 %test, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @sink(
; CHECK: exit:
; CHECK-NEXT: %square = mul
define i64 @sink(i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %square = mul i64 %i, %i
  %next = add i64 %i, 1
  %test = icmp ult i64 %next, %n
  br i1 %test, label %loop, label %exit
exit:
  ret i64 %square
}

@result = global i32 0

!0 = !{i64 4}
!1 = !{!2}
!2 = distinct !{!2, !3}
!3 = distinct !{!3}
