; RUN: preisel -S -verify-each -passes=loop-rotate %s | FileCheck %s
; After the loop, the PHI of the header is one iteration behind, so a record there must not name it.

; CHECK-LABEL: @count(
; CHECK: #dbg_value(i32 0,
; CHECK: store volatile i32 %i
; CHECK: #dbg_value(i32 %next,
; CHECK: exit:
; CHECK-NEXT: #dbg_value(i32 poison,
define void @count(ptr %p, i32 %n) !dbg !3 {
entry:
  br label %header
header:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
    #dbg_value(i32 %i, !4, !DIExpression(), !5)
  %test = icmp slt i32 %i, %n
  br i1 %test, label %body, label %exit
body:
  store volatile i32 %i, ptr %p
  %next = add i32 %i, 1
  br label %header
exit:
    #dbg_value(i32 %i, !4, !DIExpression(), !5)
  ret void
}

!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C11, file: !2, emissionKind: FullDebug)
!2 = !DIFile(filename: "count.c", directory: "")
!3 = distinct !DISubprogram(name: "count", file: !2, type: !DISubroutineType(types: !{}), unit: !1, spFlags: DISPFlagDefinition)
!4 = !DILocalVariable(name: "i", scope: !3)
!5 = !DILocation(line: 1, scope: !3)
