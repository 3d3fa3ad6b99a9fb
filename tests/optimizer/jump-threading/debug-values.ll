; RUN: preisel -S -verify-each -passes=jump-threading %s | FileCheck %s
; The copy describes the variable by its own value, and the successor by the PHI that merges both definitions.

declare i1 @test()

; CHECK: [[COPY:%.*]] = add i32 %x, 1
; CHECK-NEXT: #dbg_value(i32 [[COPY]],
; CHECK: %sum = add i32 %x, 1
; CHECK-NEXT: #dbg_value(i32 %sum,
; CHECK: [[MERGED:%.*]] = phi i32
; CHECK-NEXT: #dbg_value(i32 [[MERGED]],
; CHECK-NEXT: ret i32 [[MERGED]]
define i32 @f(i1 %c, i32 %x) !dbg !3 {
entry:
  br i1 %c, label %side, label %join
side:
  %tested = call i1 @test()
  br label %join
join:
  %flag = phi i1 [ true, %entry ], [ %tested, %side ]
  %sum = add i32 %x, 1
    #dbg_value(i32 %sum, !4, !DIExpression(), !5)
  br i1 %flag, label %found, label %missing
found:
    #dbg_value(i32 %sum, !4, !DIExpression(), !5)
  ret i32 %sum
missing:
  ret i32 0
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, type: !DISubroutineType(types: !{}), unit: !0, spFlags: DISPFlagDefinition)
!4 = !DILocalVariable(name: "v", scope: !3)
!5 = !DILocation(line: 1, scope: !3)
