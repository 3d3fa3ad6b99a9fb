; Every kind of debug-info node with all its fields, and every kind of debug record.
target datalayout = "e-m:o-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-n32:64-S128-Fn32"
target triple = "arm64-apple-macosx14.0.0"

@variable = global i32 0, !dbg !30

define void @f(i32 %x) !dbg !10 {
  %slot = alloca i32, !DIAssignID !16
    #dbg_assign(i32 %x, !13, !DIExpression(), !16, ptr %slot, !DIExpression(DW_OP_deref), !17)
    #dbg_declare(ptr %slot, !14, !DIExpression(), !17)
    #dbg_value(i32 %sum, !14, !DIExpression(), !17)
    #dbg_value(i32 %later, !14, !DIExpression(), !17)
    #dbg_value(i32 5, !14, !DIExpression(), !17)
    #dbg_value(!{}, !14, !DIExpression(), !17)
    #dbg_declare_value(i32 %x, !14, !DIExpression(), !17)
    #dbg_label(!15, !17)
  %sum = add i32 %x, 1, !dbg !17
    #dbg_value(!DIArgList(i32 %sum, i32 2), !14,
      !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_constu, 18446744073709551615, DW_OP_stack_value), !17)
    #dbg_value(!DIArgList(), !14, !DIExpression(), !17)
  %later = add i32 %sum, 1, !dbg !17
  store i32 %later, ptr %slot, !dbg !DILocation(line: 4294967295, column: 65535, scope: !12, inlinedAt: !18, isImplicitCode: true, atomGroup: 9, atomRank: 2)
  ret void, !dbg !18
}

!llvm.dbg.cu = !{!0, !3}
!llvm.module.flags = !{!2}
!others = !{!20, !21, !22, !23, !24, !25, !26, !27, !28, !29, !32, !33, !34, !35, !36, !37, !38, !39, !40, !41}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, producer: "p", isOptimized: true, flags: "-g", runtimeVersion: 2,
  splitDebugFilename: "a.dwo", emissionKind: FullDebug, enums: !{}, retainedTypes: !{!20}, globals: !{!30}, imports: !{!33},
  macros: !{!35}, dwoId: 18446744073709551615, splitDebugInlining: false, debugInfoForProfiling: true, nameTableKind: Apple,
  rangesBaseAddress: true, sysroot: "/", sdk: "s")
!1 = !DIFile(filename: "a.c", directory: "/d", checksumkind: CSK_MD5, checksum: "000102030405060708090a0b0c0d0e0f", source: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DICompileUnit(sourceLanguageName: DW_LNAME_C_plus_plus, sourceLanguageVersion: 202002, file: !DIFile(filename: "b", directory: ""))
!9 = !DISubroutineType(flags: DIFlagPrototyped, cc: DW_CC_LLVM_Swift, types: !{null, !20})
!10 = distinct !DISubprogram(name: "f", linkageName: "_f", scope: !1, file: !1, line: 1, type: !9, scopeLine: 2, flags: DIFlagArtificial,
  spFlags: DISPFlagDefinition, unit: !0, templateParams: !{!28}, declaration: !41, retainedNodes: !{!13}, thrownTypes: !{!20},
  annotations: !{}, targetFuncName: "g", keyInstructions: true)
!11 = distinct !DILexicalBlock(scope: !10, file: !1, line: 3, column: 4)
!12 = !DILexicalBlockFile(scope: !11, file: !1, discriminator: 6)
!13 = !DILocalVariable(name: "x", arg: 1, scope: !10, file: !1, line: 7, type: !20, flags: DIFlagObjectPointer, align: 64, annotations: !{})
!14 = !DILocalVariable(name: "y", scope: !11, type: !20)
!15 = !DILabel(scope: !10, name: "l", file: !1, line: 8, column: 9, isArtificial: true, coroSuspendIdx: 0)
!16 = distinct !DIAssignID()
!17 = !DILocation(line: 5, column: 6, scope: !11)
!18 = distinct !DILocation(line: 7, scope: !10)
!20 = !DIBasicType(name: "int", size: 32, align: 16, dataSize: 24, encoding: DW_ATE_signed, num_extra_inhabitants: 3, flags: DIFlagBigEndian)
!21 = !DIFixedPointType(name: "q", size: 32, align: 8, encoding: DW_ATE_signed_fixed, kind: Rational, numerator: -3, denominator: -36893488147419103232)
!22 = !DIStringType(name: "s", stringLength: !14, stringLengthExpression: !DIExpression(), stringLocationExpression: !DIExpression(DW_OP_deref), size: 8, align: 16, encoding: DW_ATE_ASCII)
!23 = !DIDerivedType(tag: DW_TAG_pointer_type, name: "d", scope: !1, file: !1, line: 2, baseType: !20, size: !14, align: 8, offset: 16,
  flags: DIFlagPublic, dwarfAddressSpace: 0, annotations: !{})
!24 = !DIDerivedType(tag: DW_TAG_LLVM_ptrauth_type, baseType: !23, ptrAuthKey: 2, ptrAuthIsAddressDiscriminated: true,
  ptrAuthExtraDiscriminator: 1234, ptrAuthIsaPointer: false, ptrAuthAuthenticatesNullValues: true)
!25 = !DISubrangeType(name: "r", scope: !1, file: !1, line: 3, size: 32, align: 8, baseType: !20, lowerBound: i32 -1, upperBound: !14, stride: i64 2, bias: i8 3)
!26 = !DICompositeType(tag: DW_TAG_array_type, name: "a", scope: !1, file: !1, line: 4, baseType: !20, size: 64, align: 8, offset: 1,
  num_extra_inhabitants: 2, elements: !{!DISubrange(count: 3, lowerBound: -1, stride: !14), !DIGenericSubrange(lowerBound: 1, upperBound: !14, stride: 4)},
  runtimeLang: DW_LANG_Swift, vtableHolder: !20, templateParams: !{!29}, identifier: "id", dataLocation: !14, associated: !DIExpression(),
  allocated: !DIExpression(DW_OP_deref), rank: 2, annotations: !{}, specification: !27, bitStride: i32 3)
!27 = !DICompositeType(tag: DW_TAG_enumeration_type, enumKind: DW_APPLE_ENUM_KIND_Closed,
  elements: !{!DIEnumerator(name: "low", value: -9223372036854775808), !DIEnumerator(name: "high", value: 36893488147419103232, isUnsigned: true)})
!28 = !DITemplateTypeParameter(name: "T", type: !20, defaulted: true)
!29 = !DITemplateValueParameter(name: "N", type: !20, defaulted: true, value: ptr @variable)
!30 = !DIGlobalVariableExpression(var: !31, expr: !DIExpression())
!31 = distinct !DIGlobalVariable(name: "v", linkageName: "_v", scope: !0, file: !1, line: 5, type: !20, isLocal: true, isDefinition: true,
  declaration: !DIDerivedType(tag: DW_TAG_member, baseType: !20, extraData: i32 4), templateParams: !{!28}, align: 32, annotations: !{})
!32 = !DINamespace(name: "n", scope: !1, exportSymbols: true)
!33 = !DIImportedEntity(tag: DW_TAG_imported_module, name: "i", scope: !0, entity: !34, file: !1, line: 6, elements: !{})
!34 = !DIModule(scope: !32, name: "m", configMacros: "-DX", includePath: "/i", apinotes: "n", file: !1, line: 7, isDecl: true)
!35 = !DIMacroFile(line: 8, file: !1, nodes: !{!36})
!36 = !DIMacro(type: DW_MACINFO_define, line: 9, name: "X", value: "1")
!37 = !DICommonBlock(scope: !10, declaration: !31, name: "c", file: !1, line: 10)
!38 = !DIObjCProperty(name: "p", file: !1, line: 11, setter: "set", getter: "get", attributes: 12, type: !20)
!39 = !GenericDINode(tag: DW_TAG_entry_point, header: "h", operands: {!20, null, !"s"})
!40 = !DIFixedPointType(name: "b", size: 16, encoding: DW_ATE_unsigned_fixed, kind: Binary, factor: -4)
!41 = !DISubprogram(name: "f", scope: !32, type: !9, containingType: !27, virtualIndex: 2, thisAdjustment: -8, spFlags: DISPFlagVirtual)
