%pair = type { i32, ptr }
%0 = type { %pair, i8 }

$f = comdat any

@table = internal constant %0 { %pair { i32 1, ptr @f }, i8 2 }, comdat($f), !dbg !30

declare i32 @external(ptr byval(%pair))

define linkonce_odr hidden i32 @f(ptr %p, ptr %q, i32 %n) comdat !dbg !4 {
entry:
  %slot = alloca %pair, !DIAssignID !24
    #dbg_assign(i1 poison, !11, !DIExpression(), !24, ptr %slot, !DIExpression(), !15)
  br label %loop, !dbg !15

loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
    #dbg_value(!DIArgList(i32 %i, i32 %n), !12, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus, DW_OP_stack_value), !16)
    #dbg_label(!25, !16)
  call void @llvm.experimental.noalias.scope.decl(metadata !20)
  %loaded = load atomic i32, ptr %p syncscope("agent") monotonic, align 4, !dbg !17, !alias.scope !20, !custom !26
    #dbg_value(i32 %loaded, !14, !DIExpression(), !17)
  store i32 %loaded, ptr %q, !dbg !16, !noalias !20
  %called = call i32 @external(ptr byval(%pair) @table) "key"="value" [ "tag"(i32 %i) ], !dbg !16
  %next = add nuw i32 %i, 1, !dbg !16
  %done = icmp eq i32 %next, %n
  br i1 %done, label %exit, label %loop, !llvm.loop !19

exit:
  ret i32 %n, !dbg !15
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug, globals: !{!30})
!1 = !DIFile(filename: "f.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !DISubroutineType(types: !{!7})
!4 = distinct !DISubprogram(name: "f", scope: !1, file: !1, type: !3, spFlags: DISPFlagDefinition, unit: !0, retainedNodes: !{!11, !12, !25})
!5 = distinct !DILexicalBlock(scope: !4, file: !1, line: 2)
!6 = distinct !DISubprogram(name: "inlined", scope: !1, file: !1, type: !3, spFlags: DISPFlagDefinition, unit: !0, retainedNodes: !{!14})
!7 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!8 = !DICompositeType(tag: DW_TAG_structure_type, name: "local", scope: !4, size: 128, elements: !{!9})
!9 = !DIDerivedType(tag: DW_TAG_member, name: "next", scope: !8, baseType: !10, size: 64)
!10 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !8, size: 64)
!11 = !DILocalVariable(name: "slot", scope: !4, type: !8)
!12 = !DILocalVariable(name: "sum", scope: !5, type: !7)
!14 = !DILocalVariable(name: "parameter", arg: 1, scope: !6, type: !7)
!15 = !DILocation(line: 1, scope: !4)
!16 = !DILocation(line: 2, scope: !5)
!17 = !DILocation(line: 3, scope: !6, inlinedAt: !18)
!18 = distinct !DILocation(line: 4, scope: !5)
!19 = distinct !{!19, !16, !23}
!20 = !{!21}
!21 = distinct !{!21, !22}
!22 = distinct !{!22}
!23 = !{!"llvm.loop.mustprogress"}
!24 = distinct !DIAssignID()
!25 = !DILabel(scope: !5, name: "label", file: !1, line: 2)
!26 = !{!27, ptr @table}
!27 = !{!26}
!30 = !DIGlobalVariableExpression(var: !31, expr: !DIExpression())
!31 = distinct !DIGlobalVariable(name: "table", scope: !0, type: !7, isLocal: true, isDefinition: true)
