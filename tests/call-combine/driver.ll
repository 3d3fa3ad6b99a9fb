; RUN: preisel -S -passes=call-combine %s | FileCheck %s --check-prefixes=ALL,SIMPLE,CALLS
; RUN: preisel -S -passes=simplify %s | FileCheck %s --check-prefixes=ALL,SIMPLE,NO-CALLS
; RUN: preisel -S -passes=dce %s | FileCheck %s --check-prefixes=ALL,DCE,NO-CALLS
; RUN: preisel -disable-output -passes=call-combine -pass-remarks=. -stats %s 2>&1 | FileCheck %s --check-prefix=REMARK
; How far each of the three passes goes, and what they all leave alone.

declare void @effect()
declare noalias ptr @malloc(i64)

; ALL-LABEL: @dead(
; ALL-NEXT: load volatile
; ALL-NEXT: ret void
define void @dead(ptr %p) {
  %a = load i32, ptr %p
  %b = add i32 %a, 1
  %m = call ptr @malloc(i64 8)
  %v = load volatile i32, ptr %p
  ret void
}

; ALL-LABEL: @identities(
; SIMPLE-NEXT: ret i32 %x
; DCE-NEXT: add i32 %x, 0
; REMARK: in 'identities': add: Identity
define i32 @identities(i32 %x) {
  %a = add i32 %x, 0
  %b = call i32 @llvm.umin(i32 %a, i32 %x)
  ret i32 %b
}

; ALL-LABEL: @builds(
; CALLS-NEXT: %r = fmul nnan float %x, %x, !dbg [[HERE:![0-9]+]]
; CALLS-NEXT: #dbg_value(float %r, {{.*}}, [[HERE]])
; NO-CALLS-NEXT: @llvm.powi
; REMARK: a.c:7:3: remark: call of llvm.powi.f32.i32: Square
define float @builds(float %x) !dbg !3 {
  %r = call nnan float @llvm.powi(float %x, i32 2), !dbg !4
    #dbg_value(float %r, !5, !DIExpression(), !4)
  ret float %r
}

; ALL-LABEL: @cannot_run(
; ALL: br i1 false, label %never, label %end
; ALL: never:
; CALLS-NEXT: br label %end
; NO-CALLS-NEXT: call void @effect()
define void @cannot_run() {
  br i1 false, label %never, label %end
never:
  call void @effect()
  br label %end
end:
  ret void
cycle:
  %x = call i32 @llvm.bswap(i32 %x)
  br label %cycle
}

; ALL-LABEL: @not_optimised(
; ALL-NEXT: @llvm.ctpop.i32(i32 3)
define void @not_optimised() noinline optnone {
  %n = call i32 @llvm.ctpop(i32 3)
  ret void
}

; ALL-LABEL: @strict(
; ALL-NEXT: @llvm.rint.f32(float 1.5
define float @strict() strictfp {
  %r = call float @llvm.rint(float 1.5) strictfp
  ret float %r
}

; ALL-LABEL: @flushes(
; ALL-NEXT: fmul float 0x3810000000000000, 5.0
define float @flushes() "denormal-fp-math"="preserve-sign" {
  %r = fmul float 0x3810000000000000, 0.5
  ret float %r
}

; REMARK: 2 call-combine - calls folded

!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !2, emissionKind: FullDebug)
!2 = !DIFile(filename: "a.c", directory: "")
!3 = distinct !DISubprogram(name: "builds", file: !2, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !1)
!4 = !DILocation(line: 7, column: 3, scope: !3)
!5 = !DILocalVariable(name: "r", scope: !3)
