; Without a comma, 'align' is an attribute of the variable, as in LLVM.
; RUN: preisel -S %s | preisel -S | FileCheck %s
; RUN: preisel %s | preisel -S | FileCheck %s

; CHECK: @g = external global i32 #0
; CHECK: attributes #0 = { align=4 }
@g = external global i32 align 4
