; RUN: preisel -S -passes=sroa -verify-each %s | FileCheck %s
; A promoted partition gets value records, and one in memory a declaration, each with its fragment.

; CHECK: #dbg_declare(ptr %record.at4, ![[VARIABLE:[0-9]+]], !DIExpression(DW_OP_LLVM_fragment, 32, 160)
; CHECK: #dbg_value(i32 %x, ![[VARIABLE]], !DIExpression(DW_OP_LLVM_fragment, 0, 32)
; CHECK-NOT: #dbg_declare
define void @split_variable(ptr %output, ptr %input, i32 %x) !dbg !3 {
  %record = alloca [24 x i8]
    #dbg_declare(ptr %record, !4, !DIExpression(), !6)
  call void @llvm.memcpy.p0.p0.i64(ptr %record, ptr %input, i64 24, i1 false)
  store i32 %x, ptr %record
  call void @llvm.memcpy.p0.p0.i64(ptr %output, ptr %record, i64 24, i1 false)
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "record.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "split_variable", file: !1, type: !7, unit: !0, spFlags: DISPFlagDefinition)
!4 = !DILocalVariable(name: "record", scope: !3, type: !5)
!5 = !DICompositeType(tag: DW_TAG_structure_type, name: "record", size: 192)
!6 = !DILocation(line: 1, scope: !3)
!7 = !DISubroutineType(types: !{})
