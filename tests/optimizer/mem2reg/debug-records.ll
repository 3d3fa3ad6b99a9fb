; RUN: preisel -S -passes=mem2reg -verify-each %s | FileCheck %s --implicit-check-not=alloca --implicit-check-not="#dbg_"
; A declared variable gets a value record at each store and each PHI.

; CHECK-LABEL: @declared(
; CHECK: #dbg_value(i32 %a, ![[X:[0-9]+]], !DIExpression(),
; CHECK: then:
; CHECK-NEXT: #dbg_value(i32 2, ![[X]], !DIExpression(),
; CHECK: %x.phi = phi
; CHECK-NEXT: #dbg_value(i32 %x.phi, ![[X]], !DIExpression(),
; CHECK-NEXT: #dbg_value(i32 %x.phi, !{{[0-9]+}}, !DIExpression(),
; CHECK-NEXT: ret i32 %x.phi
define i32 @declared(i1 %c, i32 %a) !dbg !3 {
entry:
  %x = alloca i32
    #dbg_declare(ptr %x, !4, !DIExpression(), !6)
  store i32 %a, ptr %x
  br i1 %c, label %then, label %join
then:
  store i32 2, ptr %x
  br label %join
join:
  %result = load i32, ptr %x
    #dbg_value(i32 %result, !5, !DIExpression(), !6)
  ret i32 %result
}

; The slot holds the address of one variable, and a part of the other.
; CHECK-LABEL: @expressions(
; CHECK-DAG: #dbg_value(ptr %p, !{{[0-9]+}}, !DIExpression(DW_OP_deref),
; CHECK-DAG: #dbg_value(i16 %half, !{{[0-9]+}}, !DIExpression(DW_OP_LLVM_fragment, 16, 16),
; CHECK: ret void
define void @expressions(ptr %p, i16 %half) !dbg !10 {
  %address = alloca ptr
  %part = alloca i16
    #dbg_declare(ptr %address, !11, !DIExpression(DW_OP_deref), !13)
    #dbg_declare(ptr %part, !12, !DIExpression(DW_OP_LLVM_fragment, 16, 16), !13)
  store ptr %p, ptr %address
  store i16 %half, ptr %part
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "variables.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "declared", file: !1, type: !8, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DILocalVariable(name: "x", scope: !3, type: !7)
!5 = !DILocalVariable(name: "copy", scope: !3, type: !7)
!6 = !DILocation(line: 1, scope: !3)
!7 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!8 = !DISubroutineType(types: !{})
!10 = distinct !DISubprogram(name: "expressions", file: !1, type: !8, spFlags: DISPFlagDefinition, unit: !0)
!11 = !DILocalVariable(name: "indirect", scope: !10, type: !7)
!12 = !DILocalVariable(name: "split", scope: !10, type: !7)
!13 = !DILocation(line: 2, scope: !10)
