; RUN: preisel -S -verify-each -passes=tailcallelim %s | FileCheck %s

declare void @work()
declare void @read(ptr captures(none))
declare void @publish(ptr)
declare i32 @setjmp(ptr) returns_twice

; CHECK-LABEL: @escape(
; CHECK: {{^}} call void @read(ptr %field)
; CHECK-NEXT: {{^}} tail call void @work()
; CHECK-NEXT: {{^}} call void @publish(ptr %slot)
; CHECK-NEXT: {{^}} call void @work()
define void @escape() {
  %slot = alloca i64
  %field = getelementptr i8, ptr %slot, i64 4
  call void @read(ptr %field)
  call void @work()
  call void @publish(ptr %slot)
  call void @work()
  ret void
}

; CHECK-LABEL: @escape_in_earlier_iteration(
; CHECK: {{^}} call void @work()
define void @escape_in_earlier_iteration(ptr byval(i32) %argument, ptr %p) {
  br label %loop
loop:
  call void @work()
  store ptr %argument, ptr %p
  br label %loop
}

; CHECK-LABEL: @excluded_calls(
; CHECK-NEXT: {{^}} notail call void @work()
; CHECK-NEXT: {{^}} call void @work() [
define void @excluded_calls() {
  notail call void @work()
  call void @work() [ "deopt"() ]
  ret void
}

; CHECK-LABEL: @second_return(
; CHECK: {{^}} call void @work()
define void @second_return(ptr %buffer) {
  %code = call i32 @setjmp(ptr %buffer)
  call void @work()
  ret void
}

; CHECK-LABEL: @disabled(
; CHECK-NEXT: {{^}} call void @work()
define void @disabled() "disable-tail-calls"="true" {
  call void @work()
  ret void
}
