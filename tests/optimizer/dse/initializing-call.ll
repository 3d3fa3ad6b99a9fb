; RUN: preisel -S -passes=dse -verify-each %s | FileCheck %s
; The callee initializes its argument, but it may first read the same memory through the global.

@counter = global i32 5

declare void @initialize(ptr writeonly initializes((0, 4))) nounwind willreturn

; CHECK: store i32 0, ptr @counter
define void @reset_counter() {
  store i32 0, ptr @counter
  call void @initialize(ptr @counter)
  ret void
}
