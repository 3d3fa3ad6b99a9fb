; RUN: preisel -S -verify-each -passes=tailcallelim %s | FileCheck %s

; CHECK-LABEL: @factorial(
; CHECK: recursion:
; CHECK-NEXT: [[N:%.*]] = phi i32 [ %n, %entry ], [ %previous, %step ]
; CHECK-NEXT: [[PRODUCT:%.*]] = phi i32 [ 1, %entry ], [ [[NEXT:%.*]], %step ]
; CHECK: [[NEXT]] = mul i32 [[PRODUCT]], [[N]]
; CHECK-NEXT: br label %recursion
; CHECK: [[RESULT:%.*]] = mul i32 [[PRODUCT]], %result
; CHECK-NEXT: ret i32 [[RESULT]]
define i32 @factorial(i32 %n) {
entry:
  %is_zero = icmp eq i32 %n, 0
  br i1 %is_zero, label %exit, label %step
step:
  %previous = sub i32 %n, 1
  %rest = call i32 @factorial(i32 %previous)
  %product = mul nsw i32 %n, %rest
  br label %exit
exit:
  %result = phi i32 [ 1, %entry ], [ %product, %step ]
  ret i32 %result
}

; CHECK-LABEL: @swap_arguments(
; CHECK: [[A:%.*]] = phi i32 [ %a, %entry ], [ [[B:%.*]], %step ]
; CHECK-NEXT: [[B]] = phi i32 [ %b, %entry ], [ %remainder, %step ]
; CHECK: %remainder = urem i32 [[A]], [[B]]
; CHECK-NEXT: br label %recursion
define i32 @swap_arguments(i32 %a, i32 %b) {
entry:
  %is_zero = icmp eq i32 %b, 0
  br i1 %is_zero, label %exit, label %step
step:
  %remainder = urem i32 %a, %b
  %result = call i32 @swap_arguments(i32 %b, i32 %remainder)
  ret i32 %result
exit:
  ret i32 %a
}

; CHECK-LABEL: @not_associative(
; CHECK: call i32 @not_associative(
define i32 @not_associative(i32 %n, i1 %c) {
  br i1 %c, label %exit, label %step
step:
  %rest = call i32 @not_associative(i32 0, i1 true)
  %difference = sub i32 %n, %rest
  ret i32 %difference
exit:
  ret i32 1
}

; The callee may change the memory that is loaded after it.
; CHECK-LABEL: @load_after_call(
; CHECK: call i32 @load_after_call(
define i32 @load_after_call(ptr align 4 dereferenceable(4) %p, i1 %c) {
  br i1 %c, label %exit, label %step
step:
  %rest = call i32 @load_after_call(ptr %p, i1 true)
  %value = load i32, ptr %p
  %sum = add i32 %rest, %value
  ret i32 %sum
exit:
  store i32 0, ptr %p
  ret i32 1
}

; CHECK-LABEL: @passes_frame(
; CHECK: {{^}} call void @passes_frame(
define void @passes_frame(ptr %p, i1 %c) {
  %slot = alloca i32
  br i1 %c, label %exit, label %step
step:
  call void @passes_frame(ptr %slot, i1 true)
  ret void
exit:
  ret void
}
