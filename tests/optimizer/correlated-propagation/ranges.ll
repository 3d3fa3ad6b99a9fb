; RUN: preisel -S -passes=correlated-propagation %s | FileCheck %s

declare void @use(...)

; CHECK-LABEL: @bounded_operand(
; CHECK: %quotient = udiv i32 %a, 3
; CHECK-NEXT: %shifted = lshr i32 %a, 1
; CHECK-NEXT: %wide = zext nneg i32 %a to i64
; CHECK-NEXT: %byte = trunc nuw i32 %a to i8
; CHECK-NEXT: %sum = add nuw nsw i32 %a, 1
; CHECK-NEXT: %low = and i32 %a, 127
; CHECK-NEXT: @use(i32 %quotient, i32 %shifted, i64 %wide, i8 %byte, i32 %sum, i32 %low, i32 %a, i32 %a, i32 %a, i1 true)
; CHECK: %unbounded = sdiv i32 %a, 3
define i32 @bounded_operand(i32 %a) {
  %is_small = icmp ult i32 %a, 200
  br i1 %is_small, label %small, label %large
small:
  %quotient = sdiv i32 %a, 3
  %shifted = ashr i32 %a, 1
  %wide = sext i32 %a to i64
  %byte = trunc i32 %a to i8
  %sum = add i32 %a, 1
  %low = and i32 %a, 127
  %masked = and i32 %a, 255
  %remainder = urem i32 %a, 200
  %minimum = call i32 @llvm.smin.i32(i32 %a, i32 199)
  %is_less = icmp slt i32 %a, 300
  call void (...) @use(i32 %quotient, i32 %shifted, i64 %wide, i8 %byte, i32 %sum, i32 %low, i32 %masked, i32 %remainder, i32 %minimum, i1 %is_less)
  ret i32 0
large:
  %unbounded = sdiv i32 %a, 3
  ret i32 %unbounded
}

; CHECK-LABEL: @narrow_division(
; CHECK: udiv i32
; CHECK: %quotient = zext i32
define i64 @narrow_division(i64 range(i64 0, 100000) %a, i64 range(i64 1, 4294967296) %b) {
  %quotient = udiv i64 %a, %b
  ret i64 %quotient
}

; CHECK-LABEL: @overflow_intrinsics(
; CHECK-NEXT: [[SUM:%.*]] = add nuw i8 %a, 56
; CHECK-NEXT: %saturated = add nuw i8 %a, 56
; CHECK-NEXT: %may_saturate = call i8 @llvm.uadd.sat.i8(i8 %a, i8 57)
; CHECK-NEXT: @use(i8 [[SUM]], i1 false, i8 %saturated, i8 %may_saturate)
define void @overflow_intrinsics(i8 range(i8 0, 200) %a) {
  %checked = call { i8, i1 } @llvm.uadd.with.overflow.i8(i8 %a, i8 56)
  %sum = extractvalue { i8, i1 } %checked, 0
  %overflows = extractvalue { i8, i1 } %checked, 1
  %saturated = call i8 @llvm.uadd.sat.i8(i8 %a, i8 56)
  %may_saturate = call i8 @llvm.uadd.sat.i8(i8 %a, i8 57)
  call void (...) @use(i8 %sum, i1 %overflows, i8 %saturated, i8 %may_saturate)
  ret void
}

; CHECK-LABEL: @values_on_edges(
; CHECK: %merged = phi i32 [ %a, %entry ], [ 3, %large ]
; CHECK-NEXT: %flag = phi i1 [ true, %entry ], [ false, %large ]
; CHECK: @use(i1 true, i1 %is_tiny, i1 %flag)
define void @values_on_edges(i32 %a) {
entry:
  %is_small = icmp ult i32 %a, 10
  br i1 %is_small, label %join, label %large
large:
  br label %join
join:
  %merged = phi i32 [ %a, %entry ], [ 3, %large ]
  %flag = phi i1 [ %is_small, %entry ], [ %is_small, %large ]
  %is_still_small = icmp ult i32 %merged, 10
  %is_tiny = icmp ult i32 %merged, 9
  call void (...) @use(i1 %is_still_small, i1 %is_tiny, i1 %flag)
  ret void
}

; CHECK-LABEL: @accessed_pointer(
; CHECK: @use(i1 %was_null, i1 false)
define void @accessed_pointer(ptr %p) {
  %was_null = icmp eq ptr %p, null
  %field = getelementptr inbounds i8, ptr %p, i64 8
  store i8 0, ptr %field
  %is_null = icmp eq ptr %p, null
  call void (...) @use(i1 %was_null, i1 %is_null)
  ret void
}

; CHECK-LABEL: @accessed_valid_null(
; CHECK: ret i1 %is_null
define i1 @accessed_valid_null(ptr %p) null_pointer_is_valid {
  store i8 0, ptr %p
  %is_null = icmp eq ptr %p, null
  ret i1 %is_null
}
