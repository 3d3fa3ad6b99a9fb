; Old intrinsics that belong to no target.
; RUN: preisel -S %s | FileCheck %s

%pair = type { i32, i1 }

declare void @llvm.lifetime.start.p0i8(i64, ptr)
declare void @llvm.lifetime.end.p0i8(i64, ptr)

; A marker follows casts to its alloca, and goes if there is none.
; CHECK-LABEL: @lifetime(
; CHECK-NEXT: %slot = alloca [2 x i32], align 4
; CHECK-NEXT: %first = getelementptr [2 x i32], ptr %slot, i32 0, i32 0
; CHECK-NEXT: call void @llvm.lifetime.start.p0(ptr %slot)
; CHECK-NEXT: call void @llvm.lifetime.end.p0(ptr %slot)
; CHECK-NEXT: ret void
define void @lifetime(ptr %other) {
  %slot = alloca [2 x i32]
  %first = getelementptr [2 x i32], ptr %slot, i32 0, i32 0
  call void @llvm.lifetime.start.p0i8(i64 8, ptr %first)
  call void @llvm.lifetime.start.p0i8(i64 8, ptr %other)
  call void @llvm.lifetime.end.p0i8(i64 8, ptr %slot)
  ret void
}

declare <2 x i32> @llvm.masked.load.v2i32.p0(ptr, i32, <2 x i1>, <2 x i32>)
declare void @llvm.masked.scatter.v2i32.v2p0(<2 x i32>, <2 x ptr>, i32, <2 x i1>)
declare void @llvm.memmove.p0.p0.i32(ptr, ptr, i32, i32, i1)

; CHECK-LABEL: @alignment_arguments(
; CHECK-NEXT: %v = tail call <2 x i32> @llvm.masked.load.v2i32.p0(ptr align 16 %p, <2 x i1> %mask, <2 x i32> poison)
; CHECK-NEXT: call void @llvm.masked.scatter.v2i32.v2p0(<2 x i32> %v, <2 x ptr> align 4 %ps, <2 x i1> %mask)
; CHECK-NEXT: call void @llvm.memmove.p0.p0.i32(ptr nonnull align 8 %p, ptr align 8 %q, i32 24, i1 true)
; CHECK-NEXT: ret void
define void @alignment_arguments(ptr %p, ptr %q, <2 x ptr> %ps, <2 x i1> %mask) {
  %v = tail call <2 x i32> @llvm.masked.load.v2i32.p0(ptr %p, i32 16, <2 x i1> %mask, <2 x i32> poison)
  call void @llvm.masked.scatter.v2i32.v2p0(<2 x i32> %v, <2 x ptr> %ps, i32 0, <2 x i1> %mask)
  call void @llvm.memmove.p0.p0.i32(ptr nonnull %p, ptr %q, i32 24, i32 8, i1 true)
  ret void
}

declare i16 @llvm.cttz.i16(i16)
declare i64 @llvm.objectsize.i64(ptr, i1)
declare void @llvm.var.annotation(ptr, ptr, ptr, i32)

; CHECK-LABEL: @further_arguments(
; CHECK-NEXT: %zeros = call i16 @llvm.cttz.i16(i16 %x, i1 false)
; CHECK-NEXT: %size = call i64 @llvm.objectsize.i64.p0(ptr %p, i1 true, i1 false, i1 false)
; CHECK-NEXT: call void @llvm.var.annotation.p0.p0(ptr %p, ptr %p, ptr %p, i32 7, ptr null)
; CHECK-NEXT: ret void
define void @further_arguments(i16 %x, ptr %p) {
  %zeros = call i16 @llvm.cttz.i16(i16 %x)
  %size = call i64 @llvm.objectsize.i64(ptr %p, i1 true)
  call void @llvm.var.annotation(ptr %p, ptr %p, ptr %p, i32 7)
  ret void
}

declare i32 @llvm.flt.rounds()
declare i8 @llvm.experimental.vector.reduce.umax.v4i8(<4 x i8>)
declare <4 x i8> @llvm.experimental.vector.splice.v4i8(<4 x i8>, <4 x i8>, i32)

; CHECK-LABEL: @other_names(
; CHECK-NEXT: %mode = tail call i32 @llvm.get.rounding()
; CHECK-NEXT: %most = call i8 @llvm.vector.reduce.umax.v4i8(<4 x i8> %v)
; CHECK-NEXT: %1 = call <4 x i8> @llvm.vector.splice.left.v4i8(<4 x i8> %v, <4 x i8> %w, i32 1)
; CHECK-NEXT: %2 = call <4 x i8> @llvm.vector.splice.right.v4i8(<4 x i8> %v, <4 x i8> %w, i32 3)
; CHECK-NEXT: ret void
define void @other_names(<4 x i8> %v, <4 x i8> %w) {
  %mode = tail call i32 @llvm.flt.rounds()
  %most = call i8 @llvm.experimental.vector.reduce.umax.v4i8(<4 x i8> %v)
  %left = call <4 x i8> @llvm.experimental.vector.splice.v4i8(<4 x i8> %v, <4 x i8> %w, i32 1)
  %right = call <4 x i8> @llvm.experimental.vector.splice.v4i8(<4 x i8> %v, <4 x i8> %w, i32 -3)
  ret void
}

declare %pair @llvm.umul.with.overflow.i32(i32, i32)

; CHECK-LABEL: @named_result(
; CHECK-NEXT: %1 = call { i32, i1 } @llvm.umul.with.overflow.i32(i32 %x, i32 9)
; CHECK-NEXT: %2 = extractvalue { i32, i1 } %1, 0
; CHECK-NEXT: %3 = insertvalue %pair poison, i32 %2, 0
; CHECK-NEXT: %4 = extractvalue { i32, i1 } %1, 1
; CHECK-NEXT: %5 = insertvalue %pair %3, i1 %4, 1
; CHECK-NEXT: ret %pair %5
define %pair @named_result(i32 %x) {
  %product = call %pair @llvm.umul.with.overflow.i32(i32 %x, i32 9)
  ret %pair %product
}

declare i1 @llvm.coro.end(ptr, i1)
declare ptr @identity(ptr returned)

; CHECK-LABEL: @unused_result_and_returned_pointer(
; CHECK: call void @llvm.lifetime.start.p0(ptr %frame)
; CHECK-NEXT: call void @llvm.coro.end(ptr %same, i1 false, token none)
define void @unused_result_and_returned_pointer() {
  %frame = alloca i64
  %same = call ptr @identity(ptr %frame)
  call void @llvm.lifetime.start.p0i8(i64 8, ptr %same)
  call i1 @llvm.coro.end(ptr %same, i1 false)
  ret void
}
