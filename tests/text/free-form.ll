; The reader does not depend on LLVM's formatting.
; RUN: preisel -S %s | FileCheck %s

!named = !{!7, !2000000000}
!7 = !DIBasicType(size: 8, /* out of order */ name: "byte")
!2000000000 = !DIBasicType(name:"byte",size:8)
%word = type i32
@a = global %word u0x10 @b = global ptr
  @a
define i32@f(i32,ptr   addrspace(0)%p){%5=add i32%0,1 br label%7
7: %8   = load i32 , ptr %p , align   4 , !x !7
	add i32 %5 , %8
ret i32 %9 } declare void @g(i32  *, i8 (i1) *)

; CHECK: @a = global i32 16
; CHECK-NEXT: @b = global ptr @a
; CHECK: define i32 @f(i32 %0, ptr %p) {
; CHECK-NEXT: %2 = add i32 %0, 1
; CHECK-NEXT: br label %3
; CHECK: %4 = load i32, ptr %p, align 4, !x !0
; CHECK-NEXT: %5 = add i32 %2, %4
; CHECK-NEXT: ret i32 %5
; CHECK: declare void @g(ptr, ptr)
; CHECK: !named = !{!0, !0}
; CHECK: !0 = !DIBasicType(name: "byte", size: 8)
