; RUN: preisel -S -passes=call-combine -mtriple=msp430 %s | FileCheck %s --check-prefix=INT16
; RUN: preisel -S -passes=call-combine -mtriple=riscv32 %s | FileCheck %s --check-prefix=INT32
; An argument that becomes variadic is promoted to the target's `int`.

define void @variadic(i32 %first, ...) {
  ret void
}

; INT16: @variadic(i32 0, i16 signext -1, i16 2, i32 3)
; INT32: @variadic(i32 0, i32 signext -1, i32 2, i32 3)
define void @call_without_prototype() {
  call void @variadic(i32 0, i8 signext -1, i16 2, i32 3)
  ret void
}
