; RUN: preisel -disable-output -passes=mem2reg,adce,ipsccp,deadargelim,globalopt -pass-remarks=. %s 2>&1 | FileCheck %s

; CHECK: in 'callee': promoted an alloca [mem2reg]
; CHECK-NEXT: in 'callee': removed a branch on which no side effect depends [adce]
; CHECK-NEXT: in 'callee': parameter 0 is the same constant in every call [ipsccp]
; CHECK-NEXT: in 'caller': the callee always returns the same constant [ipsccp]
; CHECK-NEXT: in 'callee': removed the unused parameters or result [deadargelim]
; CHECK-NEXT: in 'callee': changed the calling convention to fastcc [globalopt]

define internal i32 @callee(i32 %x, i1 %condition) {
  %slot = alloca i32
  store i32 %x, ptr %slot
  br i1 %condition, label %then, label %join
then:
  br label %join
join:
  %result = load i32, ptr %slot
  ret i32 %result
}

define i32 @caller(i1 %condition) {
  %result = call i32 @callee(i32 7, i1 %condition)
  ret i32 %result
}
