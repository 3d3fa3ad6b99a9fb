; RUN: preisel -S -passes=sroa -verify-each %s | FileCheck %s --implicit-check-not=" = alloca"
; Aggregates are split at their accesses. An alloca that no CHECK line names is a failure.

target datalayout = "e-i64:64-n8:16:32:64"

declare void @use(ptr)

; CHECK-LABEL: @constant_offsets(
; CHECK: [[SECOND:%.*]] = phi i32 [ 7, %entry ], [ %y, %write ]
; CHECK-NEXT: add i32 %x, [[SECOND]]
define i32 @constant_offsets(i1 %condition, i32 %x, i32 %y) {
entry:
  %pair = alloca { i32, i32 }
  %second = getelementptr { i32, i32 }, ptr %pair, i32 0, i32 1
  store i32 %x, ptr %pair
  store i32 7, ptr %second
  br i1 %condition, label %write, label %exit
write:
  store i32 %y, ptr %second
  br label %exit
exit:
  %left = load i32, ptr %pair
  %right = load i32, ptr %second
  %sum = add i32 %left, %right
  ret i32 %sum
}

; CHECK-LABEL: @address_in_another_alloca(
; CHECK-NEXT: ret i8 %x
define i8 @address_in_another_alloca(i8 %x) {
  %array = alloca [4 x i8]
  %holder = alloca { i64, ptr }
  %field = getelementptr i8, ptr %holder, i64 8
  store ptr %array, ptr %field
  store i8 %x, ptr %array
  %address = load ptr, ptr %field
  %result = load i8, ptr %address
  ret i8 %result
}

; CHECK-LABEL: @aggregate_accesses(
; CHECK-NEXT: [[FIELD:%.*]] = extractvalue { ptr, i32 } %pair, 0
; CHECK-NEXT: ret ptr [[FIELD]]
define ptr @aggregate_accesses({ ptr, i32 } %pair) {
  %slot = alloca { ptr, i32 }
  store { ptr, i32 } %pair, ptr %slot
  %loaded = load { ptr, i32 }, ptr %slot
  %field = extractvalue { ptr, i32 } %loaded, 0
  ret ptr %field
}

; CHECK-LABEL: @large_aggregate(
; CHECK-NEXT: ret [100000 x i8] %array
define [100000 x i8] @large_aggregate([100000 x i8] %array) {
  %slot = alloca [100000 x i8]
  store [100000 x i8] %array, ptr %slot
  %loaded = load [100000 x i8], ptr %slot
  ret [100000 x i8] %loaded
}

; The value of the previous iteration ends with the lifetime.
; CHECK-LABEL: @lifetime_in_loop(
; CHECK-NOT: = phi
; CHECK: = phi i1 [ undef, %loop ], [ %x, %write ]
define void @lifetime_in_loop(i1 %condition, i1 %x) {
entry:
  %slot = alloca [2 x i8]
  br label %loop
loop:
  call void @llvm.lifetime.start.p0(ptr %slot)
  br i1 %condition, label %write, label %latch
write:
  store i1 %x, ptr %slot
  br label %latch
latch:
  %repeat = load i1, ptr %slot
  call void @llvm.lifetime.end.p0(ptr %slot)
  br i1 %repeat, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @assumption_and_out_of_bounds_store(
; CHECK-NEXT: ret i32 1
define i32 @assumption_and_out_of_bounds_store() {
  %slot = alloca i32
  call void @llvm.assume(i1 true) [ "nonnull"(ptr %slot) ]
  store i32 1, ptr %slot
  %result = load i32, ptr %slot
  ret i32 %result
unreachable_block:
  %outside = getelementptr i8, ptr %slot, i64 4
  store i32 2, ptr %outside
  unreachable
}

; CHECK-LABEL: @unsupported_uses(
; CHECK-NEXT: %escaped = alloca [2 x i32]
; CHECK-NEXT: %indexed = alloca [2 x i32]
; CHECK-NEXT: %volatile = alloca [2 x i32]
; CHECK-NEXT: %overrun = alloca [2 x i8]
define i32 @unsupported_uses(i64 %index) {
  %escaped = alloca [2 x i32]
  %indexed = alloca [2 x i32]
  %volatile = alloca [2 x i32]
  %overrun = alloca [2 x i8]
  call void @use(ptr %escaped)
  store i32 1, ptr %indexed
  %element = getelementptr i32, ptr %indexed, i64 %index
  %result = load i32, ptr %element
  store volatile i32 1, ptr %volatile
  store i32 1, ptr %overrun
  ret i32 %result
}
