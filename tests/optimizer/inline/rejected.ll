; RUN: preisel -S -passes=inline -pass-remarks-missed=inline %s 2>%t | FileCheck %s
; RUN: FileCheck %s --check-prefix=REMARK < %t

declare i32 @setjmp(ptr) returns_twice
declare void @effect()

define void @marked() noinline { ret void }
define weak void @replaceable() { ret void }
define fastcc void @other_convention() { ret void }
define void @strict() strictfp { ret void }
define void @sanitized() sanitize_address { ret void }
define void @zero_page() null_pointer_is_valid { ret void }
define void @freestanding() "no-builtins" { ret void }
define void @featured() "target-features"="+unusual" { ret void }

define void @variadic(...) {
  %list = alloca ptr
  call void @llvm.va_start.p0(ptr %list)
  ret void
}

define void @jumps(ptr %buffer) {
  call i32 @setjmp(ptr %buffer)
  ret void
}

define void @recursive() alwaysinline {
  call void @recursive()
  ret void
}

define void @tail_caller() {
  musttail call void @effect()
  ret void
}

define ptr @label_address() {
  br label %target
target:
  ret ptr blockaddress(@label_address, %target)
}

; CHECK-LABEL: define void @caller(
; CHECK-NEXT: @marked()
; CHECK-NEXT: @replaceable()
; CHECK-NEXT: @other_convention()
; CHECK-NEXT: @strict()
; CHECK-NEXT: @sanitized()
; CHECK-NEXT: @zero_page()
; CHECK-NEXT: @freestanding()
; CHECK-NEXT: @featured()
; CHECK-NEXT: @variadic()
; CHECK-NEXT: @jumps(
; CHECK-NEXT: @recursive()
; CHECK-NEXT: @tail_caller()
; CHECK-NEXT: @label_address()
; REMARK: kept the call of @replaceable: the linker may replace it
; REMARK: kept the call of @marked: it is noinline
define void @caller(ptr %buffer) {
  call void @marked()
  call void @replaceable()
  call void @other_convention()
  call void @strict()
  call void @sanitized()
  call void @zero_page()
  call void @freestanding()
  call void @featured()
  call void (...) @variadic()
  call void @jumps(ptr %buffer)
  call void @recursive()
  call void @tail_caller()
  call ptr @label_address()
  ret void
}
