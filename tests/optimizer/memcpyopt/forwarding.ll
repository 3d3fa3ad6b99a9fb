; RUN: preisel -S -passes=memcpyopt,dse -verify-each %s | FileCheck %s --implicit-check-not="call void @llvm.mem"
; Copies read the original bytes. A memory intrinsic that no CHECK line names is a failure.

declare void @by_value(ptr byval([32 x i8]) align 1)
declare void @inspect(ptr noalias readonly captures(none))

; CHECK-LABEL: @part_of_a_copy(
; CHECK: [[PART:%.*]] = getelementptr inbounds i8, ptr %input, i64 8
; CHECK-NEXT: call void @llvm.memcpy.p0.p0.i64(ptr align 1 %output, ptr align 1 [[PART]], i64 24,
define void @part_of_a_copy(ptr noalias %output, ptr %input) {
  %slot = alloca [32 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %slot, ptr %input, i64 32, i1 false)
  %part = getelementptr i8, ptr %slot, i64 8
  call void @llvm.memcpy.p0.p0.i64(ptr %output, ptr %part, i64 24, i1 false)
  ret void
}

; CHECK-LABEL: @possible_overlap(
; CHECK: call void @llvm.memmove.p0.p0.i64(ptr align 1 %output, ptr align 1 %input, i64 32,
define void @possible_overlap(ptr %output, ptr %input) {
  %slot = alloca [32 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %slot, ptr %input, i64 32, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %output, ptr %slot, i64 32, i1 false)
  ret void
}

; CHECK-LABEL: @source_modified_on_one_path(
; CHECK: call void @llvm.memcpy.p0.p0.i64(ptr %slot, ptr %input,
; CHECK: call void @llvm.memcpy.p0.p0.i64(ptr %output, ptr %slot,
define void @source_modified_on_one_path(ptr %output, ptr %input, i1 %condition) {
  %slot = alloca [32 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %slot, ptr %input, i64 32, i1 false)
  br i1 %condition, label %write, label %exit
write:
  store i8 0, ptr %input
  br label %exit
exit:
  call void @llvm.memcpy.p0.p0.i64(ptr %output, ptr %slot, i64 32, i1 false)
  ret void
}

; CHECK-LABEL: @memset_and_uninitialized(
; CHECK: call void @llvm.memset.p0.i64(ptr align 1 %first, i8 %byte, i64 16,
define void @memset_and_uninitialized(ptr %first, ptr %second, i8 %byte) {
  %filled = alloca [32 x i8]
  %empty = alloca [32 x i8]
  call void @llvm.memset.p0.i64(ptr %filled, i8 %byte, i64 32, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %first, ptr %filled, i64 16, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %second, ptr %empty, i64 32, i1 false)
  ret void
}

; CHECK-LABEL: @memmove(
; CHECK: call void @llvm.memcpy.p0.p0.i64(ptr align 1 %distinct,
; CHECK: call void @llvm.memmove.p0.p0.i64(ptr %output,
define void @memmove(ptr noalias %distinct, ptr %output, ptr %input, i64 %size) {
  call void @llvm.memmove.p0.p0.i64(ptr %distinct, ptr %input, i64 %size, i1 false)
  call void @llvm.memmove.p0.p0.i64(ptr %output, ptr %input, i64 %size, i1 false)
  ret void
}

; CHECK-LABEL: @arguments(
; CHECK-NEXT: call void @by_value(ptr byval([32 x i8]) align 1 %input)
; CHECK-NEXT: call void @inspect(ptr %private)
define void @arguments(ptr %input, ptr noalias %private) {
  %first = alloca [32 x i8]
  %second = alloca [32 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %first, ptr %input, i64 32, i1 false)
  call void @by_value(ptr byval([32 x i8]) align 1 %first)
  call void @llvm.memcpy.p0.p0.i64(ptr %second, ptr %private, i64 32, i1 false)
  call void @inspect(ptr %second)
  ret void
}

; CHECK-LABEL: @callee_may_modify_original(
; CHECK: call void @llvm.memcpy.p0.p0.i64(ptr %slot,
; CHECK: call void @inspect(ptr %slot)
define void @callee_may_modify_original(ptr %input) {
  %slot = alloca [32 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %slot, ptr %input, i64 32, i1 false)
  call void @inspect(ptr %slot)
  ret void
}
