; A variable preserves any function attribute. Without a preceding comma, `align` is parsed as one.
; RUN: preisel %s | preisel -S | FileCheck %s

; CHECK: @aligned = external global i32 #0
; CHECK: @other = global i32 0, align 8 #1
; CHECK: attributes #0 = { align=4 }
; CHECK: attributes #1 = { optnone "frame-pointer"="any" }
@aligned = external global i32 align 4
@other = global i32 0, align 8 optnone "frame-pointer"="any"
