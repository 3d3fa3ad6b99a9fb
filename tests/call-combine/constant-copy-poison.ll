; RUN: preisel -S -passes=call-combine %s | FileCheck %s
; LLVM22: differs: it reads the constant even where the copy was not initialized.
; An uninitialized byte of a copy is undef. Reading the constant in its place must not make it poison.

@defined = constant [4 x i32] [i32 1, i32 2, i32 3, i32 4], align 4
@poisoned = constant [4 x i32] [i32 1, i32 2, i32 3, i32 poison], align 4

declare void @read(ptr readonly captures(none))

; CHECK-LABEL: @copy_dominates_read(
; CHECK-NEXT: @read(ptr {{.*}}@poisoned)
define void @copy_dominates_read() {
  %copy = alloca [4 x i32], align 4
  call void @llvm.lifetime.start(ptr %copy)
  call void @llvm.memcpy(ptr %copy, ptr @poisoned, i64 16, i1 false)
  call void @read(ptr %copy)
  ret void
}

; CHECK-LABEL: @partial_copy_without_poison(
; CHECK-NEXT: @read(ptr {{.*}}@defined)
define void @partial_copy_without_poison() {
  %copy = alloca [4 x i32], align 4
  call void @llvm.memcpy(ptr %copy, ptr @defined, i64 12, i1 false)
  call void @read(ptr %copy)
  ret void
}

; CHECK-LABEL: @partial_copy(
; CHECK: @read(ptr {{.*}}%copy)
define void @partial_copy() {
  %copy = alloca [4 x i32], align 4
  call void @llvm.memcpy(ptr %copy, ptr @poisoned, i64 12, i1 false)
  call void @read(ptr %copy)
  ret void
}

; CHECK-LABEL: @conditional_copy(
; CHECK: @read(ptr {{.*}}%copy)
define void @conditional_copy(i1 %flag) {
entry:
  %copy = alloca [4 x i32], align 4
  br i1 %flag, label %fill, label %join
fill:
  call void @llvm.memcpy(ptr %copy, ptr @poisoned, i64 16, i1 false)
  br label %join
join:
  call void @read(ptr %copy)
  ret void
}

; CHECK-LABEL: @lifetime_restarts(
; CHECK: @read(ptr {{.*}}%copy)
define void @lifetime_restarts() {
  %copy = alloca [4 x i32], align 4
  call void @llvm.lifetime.start(ptr %copy)
  call void @llvm.memcpy(ptr %copy, ptr @poisoned, i64 16, i1 false)
  call void @llvm.lifetime.start(ptr %copy)
  call void @read(ptr %copy)
  ret void
}

; CHECK-LABEL: @unknown_bundle_may_write(
; CHECK: @read(ptr {{.*}}%copy)
define void @unknown_bundle_may_write() {
  %copy = alloca [4 x i32], align 4
  call void @llvm.memcpy(ptr %copy, ptr @defined, i64 16, i1 false)
  call void @read(ptr %copy) ["unknown"()]
  ret void
}

; A debug record does not prevent the fold.
; CHECK-LABEL: @with_debug_record(
; CHECK-NEXT: #dbg_declare(ptr @defined,
; CHECK-NEXT: @read(ptr {{.*}}@defined)
define void @with_debug_record() !dbg !3 {
  %copy = alloca [4 x i32], align 4
    #dbg_declare(ptr %copy, !5, !DIExpression(), !4)
  call void @llvm.memcpy(ptr %copy, ptr @defined, i64 16, i1 false)
  call void @read(ptr %copy)
  ret void
}

!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !2, emissionKind: FullDebug)
!2 = !DIFile(filename: "a.c", directory: "")
!3 = distinct !DISubprogram(name: "f", file: !2, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !1)
!4 = !DILocation(line: 1, scope: !3)
!5 = !DILocalVariable(name: "copy", scope: !3)
