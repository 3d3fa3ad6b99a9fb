; RUN: preisel -S -verify-each -passes=simplifycfg %s | FileCheck %s

declare void @use(i32)
declare void @abort() noreturn

; CHECK-LABEL: @no_return(
; CHECK-NEXT: call void @abort()
; CHECK-NEXT: unreachable
define void @no_return() {
  call void @abort()
  call void @use(i32 0)
  ret void
}

; CHECK-LABEL: @store_to_null(
; CHECK: %valid = icmp ult i32 %x, 8
; CHECK-NEXT: call void @llvm.assume(i1 %valid)
; CHECK-NEXT: ret i32 %x
define i32 @store_to_null(i32 %x) {
entry:
  %valid = icmp ult i32 %x, 8
  br i1 %valid, label %exit, label %invalid
invalid:
  store i32 0, ptr null
  br label %exit
exit:
  ret i32 %x
}

; CHECK-LABEL: @null_is_valid(
; CHECK-NEXT: store i32 0, ptr null
define void @null_is_valid() null_pointer_is_valid {
  store i32 0, ptr null
  ret void
}

; A volatile store may trap, and the call may not return.
; CHECK-LABEL: @effects_before_unreachable(
; CHECK-NEXT: store volatile i32 0, ptr null
; CHECK-NEXT: call void @use(i32 0)
; CHECK-NEXT: unreachable
define void @effects_before_unreachable(ptr %p) {
  store volatile i32 0, ptr null
  call void @use(i32 0)
  store i32 1, ptr %p
  call void @llvm.assume(i1 false)
  ret void
}
