; RUN: preisel -S -passes=dce %s | FileCheck %s
; RUN: preisel -S -passes=simplify %s | FileCheck %s
; RUN: preisel -S -passes=call-combine %s | FileCheck %s --check-prefixes=CHECK,COMBINE
; Each kind of debug record is rewritten in terms of the operands of an erased instruction.

define void @records(ptr %p, i64 %index, i32 %narrow, float %real, ptr %source, i1 %flag) !dbg !3 {
; CHECK: #dbg_declare(ptr %p, !{{[0-9]+}}, !DIExpression(DW_OP_plus_uconst, 12),
; CHECK-NEXT: #dbg_value(ptr %p, !{{[0-9]+}}, !DIExpression(DW_OP_plus_uconst, 12, DW_OP_deref),
; CHECK-NEXT: #dbg_value(ptr %p, !{{[0-9]+}}, !DIExpression(DW_OP_plus_uconst, 12, DW_OP_stack_value, DW_OP_LLVM_fragment, 0, 64),
; CHECK-NEXT: #dbg_assign(i32 0, !{{[0-9]+}}, !DIExpression(), !{{[0-9]+}}, ptr %p, !DIExpression(DW_OP_plus_uconst, 12),
  %field = getelementptr { i32, i32 }, ptr %p, i64 0, i32 1
  %element = getelementptr i32, ptr %field, i64 2
    #dbg_declare(ptr %element, !5, !DIExpression(), !7)
    #dbg_value(ptr %element, !5, !DIExpression(DW_OP_deref), !7)
    #dbg_value(ptr %element, !5, !DIExpression(DW_OP_LLVM_fragment, 0, 64), !7)
    #dbg_assign(i32 0, !5, !DIExpression(), !8, ptr %element, !DIExpression(), !7)

; An address cannot be a DIArgList.
; CHECK-NEXT: #dbg_value(!DIArgList(ptr %p, i64 %index), !{{[0-9]+}}, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_constu, 4, DW_OP_mul, DW_OP_plus, DW_OP_stack_value),
; CHECK-NEXT: #dbg_declare(ptr poison,
  %indexed = getelementptr i32, ptr %p, i64 %index
    #dbg_value(ptr %indexed, !5, !DIExpression(), !7)
    #dbg_declare(ptr %indexed, !5, !DIExpression(), !7)

; CHECK-NEXT: #dbg_value(i32 %narrow, !{{[0-9]+}}, !DIExpression(DW_OP_LLVM_convert, 32, DW_ATE_signed, DW_OP_LLVM_convert, 64, DW_ATE_signed, DW_OP_stack_value),
; CHECK-NEXT: #dbg_value(float %real, !{{[0-9]+}}, !DIExpression(),
; CHECK-NEXT: #dbg_value(float poison,
  %wide = sext i32 %narrow to i64
    #dbg_value(i64 %wide, !5, !DIExpression(), !7)
  %bits = bitcast float %real to i32
    #dbg_value(i32 %bits, !5, !DIExpression(), !7)
  %sum = fadd float %real, 1.0
    #dbg_value(float %sum, !5, !DIExpression(), !7)

; A debugger reads a whole byte, so the upper bits of an `i1` are cleared.
; CHECK-NEXT: #dbg_value(i1 %flag, !{{[0-9]+}}, !DIExpression(DW_OP_constu, 1, DW_OP_xor, DW_OP_constu, 1, DW_OP_and, DW_OP_stack_value),
  %inverse = xor i1 %flag, true
    #dbg_value(i1 %inverse, !5, !DIExpression(), !7)

; The variable of an erased alloca has the stored value, up to a write that is not a store of all of it.
; COMBINE-NEXT: #dbg_declare(ptr poison,
; COMBINE-NEXT: #dbg_value(i128 7, !{{[0-9]+}}, !DIExpression(),
; COMBINE-NEXT: #dbg_value(i1 poison,
; COMBINE-NEXT: ret void
  %local = alloca i128
    #dbg_declare(ptr %local, !5, !DIExpression(), !7)
  store i128 7, ptr %local
  call void @llvm.memcpy.p0.p0.i64(ptr %local, ptr %source, i64 16, i1 false)
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "records.c", directory: ".")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "records", file: !1, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DISubroutineType(types: !{})
!5 = !DILocalVariable(name: "variable", scope: !3, type: !6)
!6 = !DIBasicType(name: "__int128", size: 128, encoding: DW_ATE_signed)
!7 = !DILocation(line: 2, scope: !3)
!8 = distinct !DIAssignID()
