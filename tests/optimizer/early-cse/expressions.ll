; RUN: preisel -S -passes=early-cse %s | FileCheck %s

declare void @use(...)

; CHECK-LABEL: @commuted_operands(
; CHECK-NEXT: %sum = add nuw i32 %a, %b
; CHECK-NEXT: %less = icmp slt i32 %a, %b
; CHECK-NEXT: %minimum = call i32 @llvm.umin.i32(i32 %a, i32 %b)
; CHECK-NEXT: %below = fcmp olt float %x, %y
; CHECK-NEXT: @use(i32 %sum, i32 %sum, i1 %less, i1 %less, i32 %minimum, i32 %minimum, i1 %below, i1 %below)
define void @commuted_operands(i32 %a, i32 %b, float %x, float %y) {
  %sum = add nuw nsw i32 %a, %b
  %sum2 = add nuw i32 %b, %a
  %less = icmp slt i32 %a, %b
  %less2 = icmp sgt i32 %b, %a
  %minimum = call i32 @llvm.umin.i32(i32 %a, i32 %b)
  %minimum2 = call i32 @llvm.umin.i32(i32 %b, i32 %a)
  %below = fcmp nnan olt float %x, %y
  %below2 = fcmp ogt float %y, %x
  %unused = mul i32 %a, %b
  call void (...) @use(i32 %sum, i32 %sum2, i1 %less, i1 %less2, i32 %minimum, i32 %minimum2, i1 %below, i1 %below2)
  ret void
}

; CHECK-LABEL: @distinct_expressions(
; CHECK: @use(i32 %forward, i32 %backward, i1 %less, i1 %greater, ptr %first, ptr %second)
define void @distinct_expressions(i32 %a, i32 %b) {
  %first = alloca i32
  %second = alloca i32
  %forward = sub i32 %a, %b
  %backward = sub i32 %b, %a
  %less = icmp slt i32 %a, %b
  %greater = icmp slt i32 %b, %a
  call void (...) @use(i32 %forward, i32 %backward, i1 %less, i1 %greater, ptr %first, ptr %second)
  ret void
}

; CHECK-LABEL: @scopes_and_phis(
; CHECK: join:
; CHECK-NEXT: %merged = phi
; CHECK-NEXT: %again = mul i32 %a, %b
; CHECK-NEXT: @use(i32 %merged, i32 %merged, i32 %again)
define void @scopes_and_phis(i1 %condition, i32 %a, i32 %b) {
entry:
  br i1 %condition, label %then, label %join
then:
  %product = mul i32 %a, %b
  br label %join
join:
  %merged = phi i32 [ %product, %then ], [ 0, %entry ]
  %merged2 = phi i32 [ 0, %entry ], [ %product, %then ]
  %again = mul i32 %a, %b
  call void (...) @use(i32 %merged, i32 %merged2, i32 %again)
  ret void
}

; CHECK-LABEL: @branch_conditions(
; CHECK: then:
; CHECK-NEXT: @use(i1 true, i1 false, i1 true)
; CHECK: else:
; CHECK-NEXT: @use(i1 false, i1 %less, i1 %flag)
define void @branch_conditions(i32 %a, i32 %b, i1 %flag) {
  %less = icmp ult i32 %a, %b
  %both = select i1 %less, i1 %flag, i1 false
  br i1 %both, label %then, label %else
then:
  %greater = icmp ugt i32 %b, %a
  %not_less = icmp uge i32 %a, %b
  call void (...) @use(i1 %greater, i1 %not_less, i1 %flag)
  ret void
else:
  call void (...) @use(i1 %both, i1 %less, i1 %flag)
  ret void
}

; CHECK-LABEL: @switch_cases_and_assumptions(
; CHECK: @use(i32 1, i1 %flag)
; CHECK: @use(i32 %key, i1 true)
; CHECK: @use(i32 %key, i1 %flag)
define void @switch_cases_and_assumptions(i32 %key, i1 %flag) {
  switch i32 %key, label %default [ i32 1, label %one
                                    i32 2, label %several
                                    i32 3, label %several
                                    i32 4, label %default ]
one:
  call void (...) @use(i32 %key, i1 %flag)
  ret void
several:
  call void @llvm.assume(i1 %flag)
  call void (...) @use(i32 %key, i1 %flag)
  ret void
default:
  call void (...) @use(i32 %key, i1 %flag)
  ret void
}
