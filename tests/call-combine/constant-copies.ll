; RUN: preisel -S -passes=call-combine %s | FileCheck %s
; A local copy of a constant that is only read.

@table = constant [4 x i32] [i32 1, i32 2, i32 3, i32 4], align 4
@short = constant [3 x i32] [i32 1, i32 2, i32 3], align 4

declare void @reads(ptr readonly captures(none))
declare void @keeps(ptr readonly)

; CHECK-LABEL: @only_read(
; CHECK-NEXT: getelementptr i32, ptr @table, i64 %i
; CHECK-NEXT: @reads(ptr nonnull @table)
; CHECK-NEXT: load
; CHECK-NEXT: ret
define i32 @only_read(i64 %i) {
  %copy = alloca [4 x i32], align 4
  call void @llvm.lifetime.start(ptr %copy)
  call void @llvm.memcpy(ptr %copy, ptr @table, i64 16, i1 false)
  %p = getelementptr i32, ptr %copy, i64 %i
  call void @reads(ptr %copy)
  %v = load i32, ptr %p
  call void @llvm.lifetime.end(ptr %copy)
  ret i32 %v
}

; CHECK-LABEL: @stay(
; CHECK-COUNT-4: call void @llvm.memcpy
define void @stay() {
  %written = alloca [4 x i32], align 4
  call void @llvm.memcpy(ptr %written, ptr @table, i64 16, i1 false)
  store i32 0, ptr %written
  call void @reads(ptr %written)
  %captured = alloca [4 x i32], align 4
  call void @llvm.memcpy(ptr %captured, ptr @table, i64 16, i1 false)
  call void @keeps(ptr %captured)
  %aligned = alloca [4 x i32], align 16
  call void @llvm.memcpy(ptr %aligned, ptr @table, i64 16, i1 false)
  call void @reads(ptr %aligned)
  %longer = alloca [4 x i32], align 4
  call void @llvm.memcpy(ptr %longer, ptr @short, i64 12, i1 false)
  call void @reads(ptr %longer)
  ret void
}
