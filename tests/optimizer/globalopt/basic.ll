; RUN: preisel -S -passes=globalopt %s | FileCheck %s

; CHECK: @never_written = internal unnamed_addr constant [2 x i32]
@never_written = internal global [2 x i32] [i32 1, i32 2]
; CHECK: @never_read = internal unnamed_addr constant i32
@never_read = internal global i32 0
; CHECK: @counter = internal unnamed_addr global
@counter = internal global i32 0
; CHECK: @escaping = internal global
@escaping = internal global i32 0
; CHECK: @port = internal global
@port = internal global i32 0
; CHECK: @exported = global
@exported = global i32 0

declare void @use(ptr)

; CHECK: define internal fastcc void @direct(
; CHECK: define internal void @indirect(
define internal void @direct() { ret void }
define internal void @indirect() { ret void }

; CHECK-LABEL: @main(
; CHECK-NOT: @never_read
; CHECK: store i32 %x, ptr @counter
; CHECK: call fastcc void @direct()
define void @main(i64 %i) {
  %element = getelementptr i32, ptr @never_written, i64 %i
  %x = load i32, ptr %element
  store i32 %x, ptr @never_read
  load i32, ptr @counter
  store i32 %x, ptr @counter
  load volatile i32, ptr @port
  load i32, ptr @exported
  call void @use(ptr @escaping)
  call void @use(ptr @indirect)
  call void @direct()
  ret void
}
