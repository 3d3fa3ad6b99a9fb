; RUN: not preisel -S -mtriple=xcore -passes=xcore-lower-thread-local %s 2>&1 | FileCheck %s
; No variable is thread-local, yet the code generator could not take the alias.

; CHECK: error: {{.*}}cannot lower a thread-local alias of ordinary memory
@shared = global i32 0
@name = thread_local alias i32, ptr @shared
