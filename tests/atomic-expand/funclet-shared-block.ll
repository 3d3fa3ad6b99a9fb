; RUN: not preisel -S -passes=atomic-expand %s 2>&1 | FileCheck %s
; No bundle is valid in both funclets, and the code generator would delete a call without one.

; CHECK: error: {{.*}}a library call is not valid in a block that several funclets share
target triple = "x86_64-pc-windows-msvc"
declare void @may_throw()
declare i32 @__CxxFrameHandler3(...)

define void @shared(ptr %p) personality ptr @__CxxFrameHandler3 {
  invoke void @may_throw() to label %fail unwind label %cleanup
cleanup:
  %pad = cleanuppad within none []
  br label %fail
fail:
  store atomic i32 1, ptr %p seq_cst, align 1
  unreachable
}
