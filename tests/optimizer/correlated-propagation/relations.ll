; RUN: preisel -S -passes=correlated-propagation %s | FileCheck %s

declare void @use(...)

; CHECK-LABEL: @index_below_length(
; CHECK: %next = add nuw i64 %index, 1
; CHECK: %remaining = sub nuw i64 %length, %index
; CHECK: @use(i1 true, i1 false, i1 true, i1 %has_next, i1 true, i64 %remaining)
define void @index_below_length(i64 %index, i64 %length, i64 %capacity) {
  %is_allocated = icmp ule i64 %length, %capacity
  call void @llvm.assume(i1 %is_allocated)
  %is_valid = icmp ult i64 %index, %length
  br i1 %is_valid, label %valid, label %exit
valid:
  %differs = icmp ne i64 %length, %index
  %is_empty = icmp eq i64 %length, 0
  %next = add i64 %index, 1
  %is_valid_end = icmp ule i64 %next, %length
  %has_next = icmp ult i64 %next, %length
  %is_in_buffer = icmp ult i64 %index, %capacity
  %remaining = sub i64 %length, %index
  call void (...) @use(i1 %differs, i1 %is_empty, i1 %is_valid_end, i1 %has_next, i1 %is_in_buffer, i64 %remaining)
  ret void
exit:
  ret void
}

; Two uses of %a may differ if it is `undef`, so only the subtraction from %b gets `nuw`.
; CHECK-LABEL: @minimum_of_undef(
; CHECK: %rest_of_a = sub i8 %a, %minimum
; CHECK-NEXT: %rest_of_b = sub nuw i8 %b, %minimum
define void @minimum_of_undef(i8 %a, i8 noundef %b) {
  %minimum = call i8 @llvm.umin.i8(i8 %a, i8 %b)
  %rest_of_a = sub i8 %a, %minimum
  %rest_of_b = sub i8 %b, %minimum
  call void (...) @use(i8 %rest_of_a, i8 %rest_of_b)
  ret void
}

; CHECK-LABEL: @count_up_to_length(
; CHECK: @use(i1 true, i1 %is_odd_valid)
define void @count_up_to_length(i8 %length) {
entry:
  br label %header
header:
  %index = phi i8 [ 0, %entry ], [ %next, %body ]
  %odd = phi i8 [ 1, %entry ], [ %next_odd, %body ]
  %is_end = icmp eq i8 %index, %length
  %is_odd_end = icmp eq i8 %odd, %length
  %is_done = or i1 %is_end, %is_odd_end
  br i1 %is_done, label %exit, label %body
body:
  %is_valid = icmp ult i8 %index, %length
  %is_odd_valid = icmp ult i8 %odd, %length
  call void (...) @use(i1 %is_valid, i1 %is_odd_valid)
  %next = add i8 %index, 1
  %next_odd = add i8 %odd, 2
  br label %header
exit:
  ret void
}

; CHECK-LABEL: @rotated_loops(
; CHECK: @use(i1 true)
; CHECK: @use(i1 %is_unguarded_valid)
define void @rotated_loops(i8 %length) {
entry:
  %is_empty = icmp eq i8 %length, 0
  br i1 %is_empty, label %between, label %guarded
guarded:
  %index = phi i8 [ 0, %entry ], [ %next, %guarded ]
  %is_valid = icmp ult i8 %index, %length
  call void (...) @use(i1 %is_valid)
  %next = add i8 %index, 1
  %is_end = icmp eq i8 %next, %length
  br i1 %is_end, label %between, label %guarded
between:
  br label %unguarded
unguarded:
  %position = phi i8 [ 0, %between ], [ %next_position, %unguarded ]
  %is_unguarded_valid = icmp ult i8 %position, %length
  call void (...) @use(i1 %is_unguarded_valid)
  %next_position = add i8 %position, 1
  %is_last = icmp eq i8 %next_position, %length
  br i1 %is_last, label %exit, label %unguarded
exit:
  ret void
}

; CHECK-LABEL: @count_down_from_length(
; CHECK: @use(i1 true)
define void @count_down_from_length(i8 %length) {
entry:
  br label %header
header:
  %count = phi i8 [ %length, %entry ], [ %index, %body ]
  %is_done = icmp eq i8 %count, 0
  br i1 %is_done, label %exit, label %body
body:
  %index = add i8 %count, -1
  %is_valid = icmp ult i8 %index, %length
  call void (...) @use(i1 %is_valid)
  br label %header
exit:
  ret void
}
