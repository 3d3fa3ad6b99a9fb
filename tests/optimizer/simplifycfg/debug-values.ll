; RUN: preisel -S -verify-each -passes=simplifycfg %s | FileCheck %s
; A speculated instruction loses its location, and a variable that only one path assigned becomes unknown.

; CHECK: %sum = add i32 %x, 1{{$}}
; CHECK-NEXT: select
; CHECK-NEXT: #dbg_value(i1 poison,
; CHECK-NEXT: ret i32
define i32 @f(i1 %c, i32 %x) !dbg !3 {
entry:
  br i1 %c, label %side, label %join
side:
  %sum = add i32 %x, 1, !dbg !5
    #dbg_value(i32 %sum, !4, !DIExpression(), !5)
  br label %join
join:
  %result = phi i32 [ %sum, %side ], [ 0, %entry ]
  ret i32 %result
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, type: !DISubroutineType(types: !{}), unit: !0, spFlags: DISPFlagDefinition)
!4 = !DILocalVariable(name: "v", scope: !3)
!5 = !DILocation(line: 1, scope: !3)
