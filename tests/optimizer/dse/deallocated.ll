; RUN: preisel -S -passes=dse -verify-each %s | FileCheck %s --implicit-check-not="store i32 1,"
; Each store of 1 is dead unless a CHECK line names it.

declare void @publish(ptr)
declare void @unknown()
declare void @release(ptr allocptr) allockind("free")
declare i32 @personality(...)

; CHECK-LABEL: @end_of_object(
; CHECK: store i32 1, ptr %argument
define void @end_of_object(ptr %argument, ptr byval(i32) %copy, ptr %heap, i64 %index) {
  %scoped = alloca i32
  %array = alloca [8 x i32]
  call void @llvm.lifetime.start.p0(ptr %scoped)
  call void @publish(ptr %scoped)
  call void @publish(ptr %array)
  store i32 1, ptr %scoped
  call void @llvm.lifetime.end.p0(ptr %scoped)
  store i32 1, ptr %heap
  call void @release(ptr %heap)
  %element = getelementptr i32, ptr %array, i64 %index
  store i32 1, ptr %element
  store i32 1, ptr %copy
  store i32 1, ptr %argument
  ret void
}

; CHECK-LABEL: @escaped_alloca(
; CHECK: store i32 1, ptr %escaped
define void @escaped_alloca() {
  %escaped = alloca i32
  %private = alloca i32
  call void @publish(ptr %escaped)
  store i32 1, ptr %escaped
  store i32 1, ptr %private
  call void @unknown()
  ret void
}

; CHECK-LABEL: @read_in_landing_pad(
; CHECK: store i32 1,
define i32 @read_in_landing_pad() personality ptr @personality {
  %slot = alloca i32
  store i32 1, ptr %slot
  invoke void @unknown() to label %normal unwind label %pad
normal:
  ret i32 0
pad:
  %exception = landingpad { ptr, i32 } cleanup
  %result = load i32, ptr %slot
  ret i32 %result
}

; CHECK-LABEL: @read_in_next_iteration(
; CHECK: store i32 1, ptr %read
define void @read_in_next_iteration(i64 %index) {
entry:
  %read = alloca i32
  %unread = alloca [8 x i32]
  br label %loop
loop:
  %value = load i32, ptr %read
  %element = getelementptr i32, ptr %unread, i32 %value
  store i32 1, ptr %element
  store i32 1, ptr %read
  %is_done = icmp eq i32 %value, 0
  br i1 %is_done, label %exit, label %loop
exit:
  ret void
}

; CHECK-LABEL: @unused_alloca(
; CHECK-NEXT: ret void
define void @unused_alloca() {
  %slot = alloca i32
  call void @llvm.lifetime.start.p0(ptr %slot)
  store i32 1, ptr %slot
  call void @llvm.lifetime.end.p0(ptr %slot)
  ret void
}
