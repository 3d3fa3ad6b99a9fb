; RUN: preisel -S -passes=call-combine %s | FileCheck %s

; The module has no "Debug Info Version", so the reader strips its debug info. Erasing the alloca must not turn the
; stripped #dbg_declare into a #dbg_value.

; CHECK-LABEL: define void @unread(
; CHECK-NEXT: ret void
; CHECK-NOT: DILocalVariable
define void @unread(i32 %x) !dbg !2 {
  %slot = alloca i32
  call void @llvm.lifetime.start.p0(ptr %slot)
    #dbg_declare(ptr %slot, !3, !DIExpression(), !4)
  store i32 %x, ptr %slot
  ret void
}

!llvm.dbg.cu = !{!0}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1)
!1 = !DIFile(filename: "a.c", directory: ".")
!2 = distinct !DISubprogram(name: "unread", file: !1, unit: !0, spFlags: DISPFlagDefinition)
!3 = !DILocalVariable(name: "slot", scope: !2)
!4 = !DILocation(line: 1, scope: !2)
