; RUN: preisel -disable-output -passes=atomic-expand -mtriple=x86_64 -pass-remarks=. -pass-remarks-missed=. -stats %s 2>&1 | FileCheck %s

; The load moves to a new block and is visited twice, but reported once.
; CHECK: 32-bit atomic load remains one instruction, because x86 has an instruction for it
; CHECK-NEXT: 32-bit atomicrmw nand became a compare-exchange loop, because x86 has no instruction for it
; CHECK-NEXT: 32-bit atomic store became a library call, because it is not aligned to its size
; CHECK-NEXT: 32-bit cmpxchg remains one instruction
; CHECK-NOT: remark
; CHECK: 2 {{.*}} atomics left to the code generator
; CHECK: 1 {{.*}} compare-exchange loops made
define i32 @f(ptr %p) {
  store atomic i32 0, ptr %p seq_cst, align 2
  atomicrmw nand ptr %p, i32 1 seq_cst
  %r = load atomic i32, ptr %p seq_cst, align 4
  ret i32 %r
}
