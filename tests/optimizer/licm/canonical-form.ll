; RUN: preisel -S -verify-each -passes=licm %s | FileCheck %s
; A loop gets a preheader, one latch and dedicated exits, where its edges can be split.

declare void @use(i32)
declare void @may_unwind() memory(none)
declare i32 @personality(...)

; CHECK-LABEL: @several_entries_and_latches(
; CHECK: loop.preheader:
; CHECK-NEXT: phi i32 [ 0, %entry ], [ 0, %entry ], [ 1, %side ]
; CHECK-NEXT: %square = mul
; CHECK: br i1 %c, label %loop.latch, label %second{{$}}
; CHECK: br i1 %d, label %loop.latch, label %loop.exit{{$}}
; CHECK: loop.latch:
; CHECK-NEXT: phi i32 [ 2, %loop ], [ 3, %second ]
; CHECK-NEXT: br label %loop, !llvm.loop
; CHECK-NOT: dead:
define void @several_entries_and_latches(i32 %x, i1 %c, i1 %d) {
entry:
  switch i32 %x, label %side [ i32 0, label %loop  i32 1, label %loop  i32 2, label %exit ]
side:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ 0, %entry ], [ 1, %side ], [ 2, %loop ], [ 3, %second ]
  %square = mul i32 %x, %x
  %sum = add i32 %square, %i
  call void @use(i32 %sum)
  br i1 %c, label %loop, label %second, !llvm.loop !0
second:
  br i1 %d, label %loop, label %exit, !llvm.loop !0
dead:
  br label %second
exit:
  ret void
}

; CHECK-LABEL: @indirect_entry(
; CHECK: loop:
; CHECK-NEXT: %square = mul
define void @indirect_entry(ptr %target, i32 %x) {
entry:
  indirectbr ptr %target, [label %loop]
loop:
  %square = mul i32 %x, %x
  call void @use(i32 %square)
  br label %loop
}

; CHECK-LABEL: @landing_pad_exit(
; CHECK: loop:
; CHECK-NOT: store
; CHECK: landingpad
; CHECK-NEXT: cleanup
; CHECK-NEXT: store i32 %next, ptr %local
define i32 @landing_pad_exit() personality ptr @personality {
entry:
  %local = alloca i32
  store i32 0, ptr %local
  br label %loop
loop:
  %count = load i32, ptr %local
  %next = add i32 %count, 1
  store i32 %next, ptr %local
  invoke void @may_unwind() to label %loop unwind label %pad
pad:
  %exception = landingpad { ptr, i32 } cleanup
  %result = load i32, ptr %local
  ret i32 %result
}

; A `catchswitch` leaves no position for a store.
; CHECK-LABEL: @catchswitch_exit(
; CHECK: loop:
; CHECK: store i32 %next, ptr %local
; CHECK-NEXT: invoke
define i32 @catchswitch_exit() personality ptr @personality {
entry:
  %local = alloca i32
  store i32 0, ptr %local
  br label %loop
loop:
  %count = load i32, ptr %local
  %next = add i32 %count, 1
  store i32 %next, ptr %local
  invoke void @may_unwind() to label %loop unwind label %dispatch
dispatch:
  %switch = catchswitch within none [label %handler] unwind to caller
handler:
  %pad = catchpad within %switch []
  catchret from %pad to label %exit
exit:
  %result = load i32, ptr %local
  ret i32 %result
}

!0 = distinct !{!0}
