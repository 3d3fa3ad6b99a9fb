; Debug intrinsics become records. Debug info of another version, or of none, is removed with a warning.
; RUN: preisel -S %s | FileCheck %s --implicit-check-not=@llvm.dbg
; RUN: sed 's/Version", i32 3/Version", i32 2/' %s | preisel -S 2>%t | FileCheck %s --check-prefix=STRIPPED --implicit-check-not='!DI'
; RUN: FileCheck %s --check-prefix=WARNING < %t

; WARNING: warning: removed the debug info, which has version 2 and not 3

; CHECK-LABEL: @walk(
; CHECK-NEXT: #dbg_value(i32 %n, ![[N:[0-9]+]], !DIExpression(), !
; CHECK-NEXT: #dbg_value(ptr %p, ![[N]], !DIExpression(DW_OP_plus_uconst, 4, DW_OP_deref, DW_OP_LLVM_fragment, 0, 16), !
; CHECK-NEXT: #dbg_declare(ptr %p, ![[N]], !DIExpression(), !
; CHECK-NEXT: #dbg_label(!
; CHECK-NEXT: br label %first
; STRIPPED-LABEL: define void @walk(i32 %n, ptr %p, i1 %more) {
; STRIPPED-NEXT: br label %first{{$}}
; STRIPPED: br i1 %more, label %first, label %second{{$}}
; STRIPPED: br i1 %more, label %second, label %end, !llvm.loop ![[LOOP:[0-9]+]]
; STRIPPED: ![[LOOP]] = distinct !{![[LOOP]], !{{[0-9]+}}}
define void @walk(i32 %n, ptr %p, i1 %more) !dbg !3 {
  call void @llvm.dbg.value(metadata i32 %n, metadata !4, metadata !DIExpression()), !dbg !5
  call void @llvm.dbg.addr(metadata ptr %p, metadata !4, metadata !DIExpression(DW_OP_plus_uconst, 4, DW_OP_LLVM_fragment, 0, 16)), !dbg !5
  call void @llvm.dbg.declare(metadata ptr %p, metadata !4, metadata !DIExpression()), !dbg !5
  call void @llvm.dbg.label(metadata !6), !dbg !5
  br label %first, !dbg !5
first:
  br i1 %more, label %first, label %second, !llvm.loop !7
second:
  br i1 %more, label %second, label %end, !llvm.loop !8
end:
  ret void
}

declare void @llvm.dbg.value(metadata, metadata, metadata)
declare void @llvm.dbg.addr(metadata, metadata, metadata)
declare void @llvm.dbg.declare(metadata, metadata, metadata)
declare void @llvm.dbg.label(metadata)

!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C11, file: !2, emissionKind: FullDebug)
!2 = !DIFile(filename: "walk.c", directory: "")
!3 = distinct !DISubprogram(name: "walk", file: !2, unit: !1, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition)
!4 = !DILocalVariable(name: "n", scope: !3, type: !DIBasicType(name: "int", size: 32))
!5 = !DILocation(line: 2, scope: !3)
!6 = !DILabel(scope: !3, name: "top", file: !2, line: 3)
!7 = distinct !{!7, !5, !5}
!8 = distinct !{!8, !5, !{!"llvm.loop.mustprogress"}}
