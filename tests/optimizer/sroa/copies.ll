; RUN: preisel -S -passes=sroa -verify-each %s | FileCheck %s --implicit-check-not=" = alloca"
; Copies are split over the partitions. An alloca that no CHECK line names is a failure.

target datalayout = "e-i64:64-n8:16:32:64"

; CHECK-LABEL: @chain_of_copies(
; CHECK-NEXT: store double %x, ptr %output, align 8
; CHECK-NEXT: [[SECOND:%.*]] = getelementptr inbounds i8, ptr %output, i64 8
; CHECK-NEXT: store i16 %y, ptr [[SECOND]], align 8
; CHECK-NEXT: ret void
define void @chain_of_copies(ptr %output, double %x, i16 %y) {
  %last = alloca [16 x i8], align 8
  %middle = alloca [16 x i8], align 8
  %first = alloca [16 x i8], align 8
  %second = getelementptr i8, ptr %first, i64 8
  store double %x, ptr %first
  store i16 %y, ptr %second
  call void @llvm.memcpy.p0.p0.i64(ptr %middle, ptr %first, i64 16, i1 false)
  call void @llvm.memmove.p0.p0.i64(ptr %last, ptr %middle, i64 16, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %output, ptr %last, i64 16, i1 false)
  ret void
}

; CHECK-LABEL: @large_remainder(
; CHECK-NEXT: %slot.at4 = alloca [999996 x i8], align 4
; CHECK-NEXT: call void @llvm.lifetime.start.p0(ptr %slot.at4)
; CHECK: call void @llvm.memcpy.p0.p0.i64(ptr align 4 %slot.at4, ptr align 1 %{{.*}}, i64 999996, i1 false)
; CHECK: store i32 5, ptr %output, align 1
; CHECK: call void @llvm.memcpy.p0.p0.i64(ptr align 1 %{{.*}}, ptr align 4 %slot.at4, i64 999996, i1 false)
define void @large_remainder(ptr %output, ptr %input) {
  %slot = alloca [1000000 x i8], align 16
  call void @llvm.lifetime.start.p0(ptr %slot)
  call void @llvm.memcpy.p0.p0.i64(ptr %slot, ptr %input, i64 1000000, i1 false)
  store i32 5, ptr %slot
  call void @llvm.memcpy.p0.p0.i64(ptr %output, ptr %slot, i64 1000000, i1 false)
  ret void
}

; CHECK-LABEL: @untyped_bytes_may_be_a_pointer(
; CHECK-NEXT: [[VALUE:%.*]] = load ptr, ptr %input
; CHECK-NEXT: store ptr [[VALUE]], ptr %output
define void @untyped_bytes_may_be_a_pointer(ptr %output, ptr %input) {
  %slot = alloca [8 x i8], align 8
  call void @llvm.memcpy.p0.p0.i64(ptr %slot, ptr %input, i64 8, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %output, ptr %slot, i64 8, i1 false)
  ret void
}

; One integer for both fields would be poison if either is.
; CHECK-LABEL: @copied_fields_are_not_merged(
; CHECK-NEXT: %slot = alloca { i32, i32 }
define void @copied_fields_are_not_merged(ptr %output, ptr %input) {
  %slot = alloca { i32, i32 }, align 8
  call void @llvm.memcpy.p0.p0.i64(ptr %slot, ptr %input, i64 8, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %output, ptr %slot, i64 8, i1 false)
  ret void
}

; CHECK-LABEL: @memset_field(
; CHECK-NEXT: ret i16 257
define i16 @memset_field() {
  %slot = alloca [64 x i8]
  call void @llvm.memset.p0.i64(ptr %slot, i8 1, i64 64, i1 false)
  %field = getelementptr i8, ptr %slot, i64 10
  %result = load i16, ptr %field
  ret i16 %result
}

; CHECK-LABEL: @overlapping_move(
; CHECK-NEXT: ret i8 %y
define i8 @overlapping_move(i8 %x, i8 %y) {
  %slot = alloca [3 x i8]
  %second = getelementptr i8, ptr %slot, i64 1
  %third = getelementptr i8, ptr %slot, i64 2
  store i8 %x, ptr %slot
  store i8 %y, ptr %second
  call void @llvm.memmove.p0.p0.i64(ptr %second, ptr %slot, i64 2, i1 false)
  %result = load i8, ptr %third
  ret i8 %result
}

; CHECK-LABEL: @never_read(
; CHECK-NEXT: ret void
define void @never_read(ptr %input) {
  %slot = alloca [64 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %slot, ptr %input, i64 64, i1 false)
  ret void
}

; CHECK-LABEL: @volatile_copy(
; CHECK-NEXT: %slot = alloca [64 x i8]
define void @volatile_copy(ptr %input) {
  %slot = alloca [64 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %slot, ptr %input, i64 64, i1 true)
  ret void
}
