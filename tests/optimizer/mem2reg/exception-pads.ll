; RUN: preisel -S -passes=mem2reg -verify-each %s | FileCheck %s --implicit-check-not=alloca
; A PHI precedes the pad of its block, and the result of an invoke is available only on its normal edge.

declare i32 @may_throw()
declare void @use(i32)
declare i32 @__gxx_personality_v0(...)
declare i32 @__CxxFrameHandler3(...)

; CHECK-LABEL: @landing_pad(
; CHECK: pad:
; CHECK-NEXT: %x.phi = phi i32 [ 0, %entry ], [ %first, %second ]
; CHECK-NEXT: landingpad
; CHECK: ret i32 %x.phi
define i32 @landing_pad() personality ptr @__gxx_personality_v0 {
entry:
  %x = alloca i32
  store i32 0, ptr %x
  %first = invoke i32 @may_throw() to label %second unwind label %pad
second:
  store i32 %first, ptr %x
  invoke i32 @may_throw() to label %exit unwind label %pad
pad:
  landingpad { ptr, i32 } cleanup
  %result = load i32, ptr %x
  ret i32 %result
exit:
  ret i32 0
}

; CHECK-LABEL: @catch_switch(
; CHECK: dispatch:
; CHECK-NEXT: %x.phi = phi i32 [ 1, %entry ], [ 2, %second ]
; CHECK-NEXT: catchswitch
; CHECK: @use(i32 %x.phi)
define void @catch_switch() personality ptr @__CxxFrameHandler3 {
entry:
  %x = alloca i32
  store i32 1, ptr %x
  invoke i32 @may_throw() to label %second unwind label %dispatch
second:
  store i32 2, ptr %x
  invoke i32 @may_throw() to label %exit unwind label %dispatch
dispatch:
  %switch = catchswitch within none [label %handler] unwind to caller
handler:
  %pad = catchpad within %switch []
  %value = load i32, ptr %x
  call void @use(i32 %value) [ "funclet"(token %pad) ]
  catchret from %pad to label %exit
exit:
  ret void
}
