; RUN: preisel -S -verify-each -passes=loop-idiom %s | FileCheck %s
; A store to consecutive elements becomes a call, unless the loop could observe the difference.

declare void @may_exit() memory(none)

; CHECK-LABEL: @fill(
; CHECK: [[LENGTH:%.+]] = mul i64 {{%.+}}, 4
; CHECK-NEXT: @llvm.memset.p0.i64(ptr align 4 %p, i8 -1, i64 [[LENGTH]], i1 false)
; CHECK-NOT: store
define void @fill(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %to = getelementptr i32, ptr %p, i64 %i
  store i32 -1, ptr %to
  %next = add nsw i64 %i, 1
  %test = icmp ne i64 %next, %n
  br i1 %test, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @fill_down(
; CHECK: getelementptr i32, ptr %p, i64 3
; CHECK-NEXT: [[LOWEST:%.+]] = getelementptr i8, ptr {{%.+}}, i64 -8
; CHECK-NEXT: @llvm.memset.p0.i64(ptr align 4 [[LOWEST]], i8 0, i64 12,
define void @fill_down(ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 3, %entry ], [ %next, %loop ]
  %to = getelementptr i32, ptr %p, i64 %i
  store i32 0, ptr %to
  %next = add nsw i64 %i, -1
  %test = icmp sgt i64 %next, 0
  br i1 %test, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @narrow_index(
; CHECK: @llvm.memset
; CHECK-NOT: store
define void @narrow_index(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %index = sext i32 %i to i64
  %to = getelementptr i32, ptr %p, i64 %index
  store i32 0, ptr %to
  %next = add nsw i32 %i, 1
  %test = icmp slt i32 %next, %n
  br i1 %test, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @wrapping_index(
; CHECK-NOT: @llvm.mem
; CHECK: store i32
define void @wrapping_index(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %index = sext i32 %i to i64
  %to = getelementptr i32, ptr %p, i64 %index
  store i32 0, ptr %to
  %next = add i32 %i, 1
  %test = icmp ne i32 %next, %n
  br i1 %test, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @copy(
; CHECK: @llvm.memcpy.p0.p0.i64(ptr align 4 %p, ptr align 4 %q,
; CHECK-NOT: store
define void @copy(ptr noalias %q, ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr i32, ptr %q, i64 %i
  %x = load i32, ptr %from
  %to = getelementptr i32, ptr %p, i64 %i
  store i32 %x, ptr %to
  %next = add nsw i64 %i, 1
  %test = icmp ne i64 %next, %n
  br i1 %test, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @overlapping_copy(
; CHECK-NOT: @llvm.mem
; CHECK: store i32
define void @overlapping_copy(ptr %q, ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr i32, ptr %q, i64 %i
  %x = load i32, ptr %from
  %to = getelementptr i32, ptr %p, i64 %i
  store i32 %x, ptr %to
  %next = add nsw i64 %i, 1
  %test = icmp ne i64 %next, %n
  br i1 %test, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @different_bytes(
; CHECK-NOT: @llvm.mem
; CHECK: store i32
define void @different_bytes(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %to = getelementptr i32, ptr %p, i64 %i
  store i32 1, ptr %to
  %next = add nsw i64 %i, 1
  %test = icmp ne i64 %next, %n
  br i1 %test, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @gaps(
; CHECK-NOT: @llvm.mem
; CHECK: store i32
define void @gaps(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %to = getelementptr i64, ptr %p, i64 %i
  store i32 0, ptr %to
  %next = add nsw i64 %i, 1
  %test = icmp ne i64 %next, %n
  br i1 %test, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @early_exit(
; CHECK-NOT: @llvm.mem
; CHECK: store i32
define void @early_exit(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %to = getelementptr i32, ptr %p, i64 %i
  store i32 0, ptr %to
  call void @may_exit()
  %next = add nsw i64 %i, 1
  %test = icmp ne i64 %next, %n
  br i1 %test, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @reads_next_element(
; CHECK-NOT: @llvm.mem
; CHECK: store i32
define i32 @reads_next_element(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %to = getelementptr i32, ptr %p, i64 %i
  store i32 0, ptr %to
  %ahead = getelementptr i32, ptr %to, i64 1
  %x = load i32, ptr %ahead
  %next = add nsw i64 %i, 1
  %test = icmp ne i64 %next, %n
  br i1 %test, label %loop, label %exit
exit:
  ret i32 %x
}

; CHECK-LABEL: @without_builtins(
; CHECK-NOT: @llvm.mem
; CHECK: store i32
define void @without_builtins(ptr %p, i64 %n) "no-builtins" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %to = getelementptr i32, ptr %p, i64 %i
  store i32 0, ptr %to
  %next = add nsw i64 %i, 1
  %test = icmp ne i64 %next, %n
  br i1 %test, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @without_builtin_memset(
; CHECK-NOT: @llvm.mem
; CHECK: store i32
define void @without_builtin_memset(ptr %p, i64 %n) "no-builtin-memset" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %to = getelementptr i32, ptr %p, i64 %i
  store i32 0, ptr %to
  %next = add nsw i64 %i, 1
  %test = icmp ne i64 %next, %n
  br i1 %test, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @memset(
; CHECK-NOT: @llvm.mem
; CHECK: store i32
define void @memset(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %to = getelementptr i32, ptr %p, i64 %i
  store i32 0, ptr %to
  %next = add nsw i64 %i, 1
  %test = icmp ne i64 %next, %n
  br i1 %test, label %loop, label %exit
exit:
  ret void
}
