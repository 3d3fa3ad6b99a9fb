; RUN: preisel -S -passes=memcpyopt -verify-each %s | FileCheck %s --implicit-check-not="call void @llvm.mem"
; Stores become memory intrinsics. One that no CHECK line names is a failure.

; CHECK-LABEL: @adjacent_zeros(
; CHECK-NEXT: call void @llvm.memset.p0.i64(ptr align 4 %address, i8 0, i64 24, i1 false)
; CHECK-NEXT: ret void
define void @adjacent_zeros(ptr %address, ptr %other) {
  %second = getelementptr i8, ptr %address, i64 8
  %third = getelementptr i8, ptr %address, i64 16
  store ptr null, ptr %second
  store i64 0, ptr %address
  store double 0.0, ptr %third
  ret void
}

; CHECK-LABEL: @intervening_store(
define void @intervening_store(ptr %address, ptr %other) {
  %second = getelementptr i8, ptr %address, i64 8
  %third = getelementptr i8, ptr %address, i64 16
  store ptr null, ptr %second
  store i64 0, ptr %address
  store i8 1, ptr %other
  store double 0.0, ptr %third
  ret void
}

; CHECK-LABEL: @without_builtins(
define void @without_builtins(ptr %address, ptr %other) "no-builtins" {
  %second = getelementptr i8, ptr %address, i64 8
  %third = getelementptr i8, ptr %address, i64 16
  store ptr null, ptr %second
  store i64 0, ptr %address
  store double 0.0, ptr %third
  ret void
}

; CHECK-LABEL: @memset(
define void @memset(ptr %address, ptr %other) {
  %second = getelementptr i8, ptr %address, i64 8
  %third = getelementptr i8, ptr %address, i64 16
  store ptr null, ptr %second
  store i64 0, ptr %address
  store double 0.0, ptr %third
  ret void
}

; CHECK-LABEL: @aggregate_copy(
; CHECK-NEXT: call void @llvm.memcpy.p0.p0.i64(ptr align 4 %output, ptr align 4 %input, i64 400, i1 false)
; CHECK-NEXT: ret void
define void @aggregate_copy(ptr noalias %output, ptr %input) {
  %array = load [100 x i32], ptr %input
  store [100 x i32] %array, ptr %output
  ret void
}

; CHECK-LABEL: @source_modified_after_load(
define void @source_modified_after_load(ptr noalias %output, ptr %input) {
  %array = load [100 x i32], ptr %input
  store i32 1, ptr %input
  store [100 x i32] %array, ptr %output
  ret void
}
