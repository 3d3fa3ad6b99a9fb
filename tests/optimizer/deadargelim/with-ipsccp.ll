; RUN: preisel -S -passes=ipsccp,deadargelim -verify-each %s | FileCheck %s

@cell = global i32 0
declare void @log(i32)

; CHECK: define internal void @reduced(i32 signext %varying)
; CHECK-NEXT: call void @log(i32 4)
define internal noundef i32 @reduced(i32 %fixed, i64 %unused, i32 signext %varying) {
  call void @log(i32 %fixed)
  call void @log(i32 %varying)
  ret i32 9
}

; The store no longer goes through an argument.
; CHECK: ; Function Attrs: memory(write,
; CHECK-NEXT: define internal void @clear()
; CHECK-NEXT: store i32 0, ptr @cell
define internal void @clear(ptr noalias %p) memory(argmem: write) {
  store i32 0, ptr %p
  ret void
}

; A byval argument is a copy.
; CHECK: define internal void @by_value(ptr byval(i32) %copy)
define internal void @by_value(ptr byval(i32) %copy) {
  store i32 0, ptr %copy
  ret void
}

; CHECK: define i32 @exported(i32 %unused)
define i32 @exported(i32 %unused) { ret i32 1 }

; CHECK-LABEL: @main(
; CHECK-NEXT: call void @reduced(i32 signext %x)
; CHECK-NEXT: call void @reduced(i32 signext 1)
; CHECK: ret i32 9
define i32 @main(i32 %x) {
  %wide = zext i32 %x to i64
  %r = call noundef i32 @reduced(i32 4, i64 %wide, i32 signext %x)
  call i32 @reduced(i32 4, i64 0, i32 signext 1), !range !0
  call void @clear(ptr @cell)
  call void @by_value(ptr byval(i32) @cell)
  call i32 @exported(i32 0)
  ret i32 %r
}

!0 = !{i32 0, i32 10}
