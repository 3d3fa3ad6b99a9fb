; Syntax that LLVM parses but never prints.
; RUN: preisel -S %s | FileCheck %s

^0 = module: (path: "summary.o", hash: (1, 2, 3, 4, 5))

; A cast of a vector is folded lane by lane, even if the vector is an expression.
; CHECK: @lanes = global <2 x i8> <i8 trunc (i16 extractelement (<2 x i16> bitcast (
@lanes = global <2 x i8> trunc (<2 x i16> bitcast (i32 ptrtoint (ptr @lanes to i32) to <2 x i16>) to <2 x i8>)

define void @twice() #0 { ret void }

; The last definition of an attribute group overrides the earlier ones.
; CHECK: attributes #0 = { cold }
attributes #0 = { nounwind }
attributes #0 = { cold }
