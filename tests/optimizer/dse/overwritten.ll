; RUN: preisel -S -passes=dse -verify-each %s | FileCheck %s --implicit-check-not="store i32 1,"
; Each store of 1 is dead unless a CHECK line names it.

declare void @may_unwind() memory(none) willreturn
declare void @may_not_return() memory(none) nounwind
declare void @read_argument(ptr) memory(argmem: read) nounwind willreturn
declare i32 @setjmp(ptr) returns_twice

; CHECK-LABEL: @two_halves(
define void @two_halves(ptr %address) {
  store i32 1, ptr %address
  %high = getelementptr i8, ptr %address, i64 2
  store i16 2, ptr %high
  store i16 3, ptr %address
  ret void
}

; CHECK-LABEL: @one_half(
; CHECK: store i32 1,
define void @one_half(ptr %address) {
  store i32 1, ptr %address
  store i16 3, ptr %address
  ret void
}

; CHECK-LABEL: @both_branches(
; CHECK-NEXT: store i32 1, ptr %second
define void @both_branches(ptr noalias %first, ptr %second, i1 %condition) {
  store i32 1, ptr %first
  store i32 1, ptr %second
  br i1 %condition, label %left, label %right
left:
  store i32 2, ptr %first
  store i32 2, ptr %second
  ret void
right:
  store i32 3, ptr %first
  ret void
}

; CHECK-LABEL: @observers(
; CHECK-COUNT-5: store i32 1,
; CHECK: store volatile i32 2,
define void @observers(ptr %address, ptr %other) {
  store i32 1, ptr %address
  call void @may_unwind()
  store i32 1, ptr %address
  call void @may_not_return()
  store i32 1, ptr %address
  call void @read_argument(ptr %other)
  store i32 1, ptr %address
  fence release
  store i32 1, ptr %address
  store atomic i32 0, ptr %other release, align 4
  store volatile i32 2, ptr %address
  store i32 3, ptr %address
  ret void
}

; The store after the loop overwrites only the last iteration's element.
; CHECK-LABEL: @loop_varying_address(
; CHECK: store i32 1,
define void @loop_varying_address(ptr %array, i64 %count) {
entry:
  br label %loop
loop:
  %index = phi i64 [ 0, %entry ], [ %next, %loop ]
  %element = getelementptr i32, ptr %array, i64 %index
  store i32 1, ptr %element
  %next = add i64 %index, 1
  %is_done = icmp eq i64 %next, %count
  br i1 %is_done, label %exit, label %loop
exit:
  store i32 2, ptr %element
  ret void
}

; CHECK-LABEL: @second_return(
; CHECK: store i32 1,
define i32 @second_return(ptr %buffer) {
  %slot = alloca i32
  %status = call i32 @setjmp(ptr %buffer)
  %result = load i32, ptr %slot
  store i32 1, ptr %slot
  call void @may_not_return()
  ret i32 %result
}

; CHECK-LABEL: @shortened_memset(
; CHECK-NEXT: [[REST:%.*]] = getelementptr inbounds i8, ptr %address, i64 8
; CHECK-NEXT: call void @llvm.memset.p0.i64(ptr align 8 [[REST]], i8 0, i64 56, i1 false)
define void @shortened_memset(ptr %address) {
  call void @llvm.memset.p0.i64(ptr align 8 %address, i8 0, i64 64, i1 false)
  store i64 2, ptr %address
  ret void
}

; CHECK-LABEL: @reloaded_value(
; CHECK-NEXT: %stale = load i32, ptr %address
; CHECK-NEXT: store i32 2, ptr %other
; CHECK-NEXT: store i32 %stale, ptr %address
; CHECK-NEXT: ret void
define void @reloaded_value(ptr %address, ptr %other, ptr noalias %distinct) {
  %current = load i32, ptr %distinct
  %stale = load i32, ptr %address
  store i32 2, ptr %other
  store i32 %stale, ptr %address
  store i32 %current, ptr %distinct
  ret void
}
