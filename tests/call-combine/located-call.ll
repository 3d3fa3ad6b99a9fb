; A direct call needs a location when both functions have debug info, and an indirect one does not.
; RUN: preisel -S -passes=call-combine %s | FileCheck %s
; RUN: preisel -S -passes=load-pre %s | FileCheck %s

; CHECK: define void @caller() !dbg [[CALLER:![0-9]+]]
; CHECK-NEXT: call void @callee(), !dbg [[PLACE:![0-9]+]]
; CHECK-NEXT: call void @replaceable(){{$}}
; CHECK: [[PLACE]] = !DILocation(line: 0, scope: [[CALLER]])
@table = constant ptr @callee

define void @caller() !dbg !3 {
  %code = load ptr, ptr @table
  call void %code()
  call void @replaceable()
  ret void
}

define void @callee() !dbg !4 {
  ret void
}

define weak void @replaceable() !dbg !5 {
  ret void
}

!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C11, file: !2, emissionKind: FullDebug)
!2 = !DIFile(filename: "a.c", directory: "")
!3 = distinct !DISubprogram(name: "caller", spFlags: DISPFlagDefinition, unit: !1)
!4 = distinct !DISubprogram(name: "callee", spFlags: DISPFlagDefinition, unit: !1)
!5 = distinct !DISubprogram(name: "replaceable", spFlags: DISPFlagDefinition, unit: !1)
