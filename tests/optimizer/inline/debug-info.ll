; RUN: preisel -S -passes=inline -verify-each %s | FileCheck %s

define i32 @twice(i32 %x) !dbg !3 {
    #dbg_value(i32 %x, !5, !DIExpression(), !6)
  %y = mul i32 %x, 2, !dbg !6
  ret i32 %y, !dbg !6
}

; CHECK-LABEL: @described(
; CHECK-NEXT: #dbg_value(i32 %a, !{{[0-9]+}}, !DIExpression(), [[LOCATION:![0-9]+]])
; CHECK-NEXT: mul i32 %a, 2, !dbg [[LOCATION]]
define i32 @described(i32 %a) !dbg !4 {
  %r = call i32 @twice(i32 %a), !dbg !7
  ret i32 %r
}

; CHECK-LABEL: @undescribed(
; CHECK-NEXT: mul i32 %a, 2{{$}}
define i32 @undescribed(i32 %a) {
  %r = call i32 @twice(i32 %a)
  ret i32 %r
}

; CHECK: [[LOCATION]] = !DILocation(line: 2, scope: !{{[0-9]+}}, inlinedAt: [[SITE:![0-9]+]])
; CHECK: [[SITE]] = distinct !DILocation(line: 9,

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1)
!1 = !DIFile(filename: "a.c", directory: ".")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "twice", file: !1, unit: !0, spFlags: DISPFlagDefinition)
!4 = distinct !DISubprogram(name: "described", file: !1, unit: !0, spFlags: DISPFlagDefinition)
!5 = !DILocalVariable(name: "x", arg: 1, scope: !3)
!6 = !DILocation(line: 2, scope: !3)
!7 = !DILocation(line: 9, scope: !4)
