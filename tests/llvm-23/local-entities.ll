; LLVM 22 lists a function's static variables and enumerations in the unit, and LLVM 23 in the subprogram.
; RUN: preisel -S -llvm-version=23 %s | FileCheck %s --check-prefix=V23
; RUN: preisel %s | preisel -S -llvm-version=23 | FileCheck %s --check-prefix=V23
; RUN: preisel -llvm-version=23 %s | preisel -S | FileCheck %s --check-prefix=V22

; V23: @counter = internal global i32 0, !dbg [[COUNTER:![0-9]+]]
; V23: DISubprogram(name: "count", {{.*}} retainedNodes: [[RETAINED:![0-9]+]])
; V23: DICompileUnit({{.*}} enums: [[EMPTY:![0-9]+]], globals: [[EMPTY]])
; V23: [[EMPTY]] = !{}
; V23: [[RETAINED]] = !{[[COUNTER]], [[STATE:![0-9]+]]}
; V23: [[STATE]] = {{.*}}DW_TAG_enumeration_type

; V22: @counter = internal global i32 0, !dbg [[COUNTER:![0-9]+]]
; V22: DISubprogram(name: "count", {{.*}} retainedNodes: [[EMPTY:![0-9]+]])
; V22: DICompileUnit({{.*}} enums: [[ENUMS:![0-9]+]], globals: [[GLOBALS:![0-9]+]])
; V22: [[ENUMS]] = !{[[STATE:![0-9]+]]}
; V22: [[STATE]] = {{.*}}DW_TAG_enumeration_type
; V22: [[EMPTY]] = !{}
; V22: [[GLOBALS]] = !{[[COUNTER]]}

@counter = internal global i32 0, !dbg !4

define void @count() !dbg !3 {
  ret void
}

!llvm.dbg.cu = !{!1}
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C11, file: !2, emissionKind: FullDebug, enums: !{!6}, globals: !{!4})
!2 = !DIFile(filename: "count.c", directory: "")
!3 = distinct !DISubprogram(name: "count", file: !2, type: !DISubroutineType(types: !{null}), spFlags: DISPFlagDefinition, unit: !1)
!4 = !DIGlobalVariableExpression(var: !5, expr: !DIExpression())
!5 = distinct !DIGlobalVariable(name: "counter", scope: !3, file: !2, type: !6, isLocal: true, isDefinition: true)
!6 = !DICompositeType(tag: DW_TAG_enumeration_type, name: "state", scope: !3, file: !2, size: 32, elements: !{})
