; LLVM 23 allows a type in retainedNodes, but rejects a subprogram without a type. So this is LLVM 22 with invalid
; debug info, which is removed with a warning.
; RUN: preisel -S %s 2> %t | FileCheck %s --implicit-check-not=DISubprogram
; RUN: FileCheck %s --check-prefix=WARNING --input-file %t

; WARNING: the debug info is invalid
; CHECK: define void @f() {
define void @f() !dbg !3 {
  ret void
}

!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !2)
!2 = !DIFile(filename: "a.c", directory: "")
!3 = distinct !DISubprogram(spFlags: DISPFlagDefinition, unit: !1, retainedNodes: !{!4})
!4 = !DIBasicType(size: 32, encoding: DW_ATE_signed)
