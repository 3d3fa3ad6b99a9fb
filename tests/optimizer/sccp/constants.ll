; RUN: preisel -S -passes=sccp %s | FileCheck %s

@table = constant [2 x i32] [i32 10, i32 20]
declare i1 @is_done()
declare void @use(...)

; CHECK-LABEL: @constant_around_loop(
; CHECK-NOT: change:
; CHECK: ret i32 20
define i32 @constant_around_loop() {
entry:
  br label %loop
loop:
  %index = phi i64 [ 1, %entry ], [ %next, %latch ]
  %is_one = icmp eq i64 %index, 1
  br i1 %is_one, label %latch, label %change
change:
  br label %latch
latch:
  %next = phi i64 [ %index, %loop ], [ 0, %change ]
  %done = call i1 @is_done()
  br i1 %done, label %exit, label %loop
exit:
  %address = getelementptr i32, ptr @table, i64 %next
  %element = load i32, ptr %address
  ret i32 %element
}

; CHECK-LABEL: @struct_fields(
; CHECK: @use(i64 1, i64 %payload, i1 false)
define void @struct_fields(i1 %condition, i64 %a, i64 %b) {
entry:
  %first = insertvalue { i64, i64 } { i64 1, i64 poison }, i64 %a, 1
  br i1 %condition, label %other, label %join
other:
  %tagged = insertvalue { i64, i64 } poison, i64 1, 0
  %second = insertvalue { i64, i64 } %tagged, i64 %b, 1
  br label %join
join:
  %option = phi { i64, i64 } [ %first, %entry ], [ %second, %other ]
  %tag = extractvalue { i64, i64 } %option, 0
  %payload = extractvalue { i64, i64 } %option, 1
  %checked = call { i64, i1 } @llvm.uadd.with.overflow.i64(i64 %tag, i64 7)
  %overflows = extractvalue { i64, i1 } %checked, 1
  call void (...) @use(i64 %tag, i64 %payload, i1 %overflows)
  ret void
}

; The range of %state is found exactly, and that of %count by widening.
; CHECK-LABEL: @ranges_around_loop(
; CHECK: @use(i1 true, i1 true, i1 %is_small)
define void @ranges_around_loop() {
entry:
  br label %loop
loop:
  %state = phi i32 [ 0, %entry ], [ %next_state, %loop ]
  %count = phi i32 [ 0, %entry ], [ %next_count, %loop ]
  %next_state = xor i32 %state, 1
  %increment = add i32 %state, 1
  %next_count = add nsw i32 %count, %increment
  %is_valid = icmp ult i32 %state, 2
  %is_nonnegative = icmp sge i32 %count, 0
  %is_small = icmp ult i32 %count, 1000
  call void (...) @use(i1 %is_valid, i1 %is_nonnegative, i1 %is_small)
  br label %loop
}

; `undef` can become a constant, but it is not within a range. `freeze` turns poison into any value.
; CHECK-LABEL: @undef_and_freeze(
; CHECK: @use(i32 5, i1 %is_small, i1 %is_frozen_small)
define void @undef_and_freeze(i1 %condition, i32 %a) {
entry:
  %masked = and i32 %a, 7
  br i1 %condition, label %other, label %join
other:
  br label %join
join:
  %constant = phi i32 [ undef, %entry ], [ 5, %other ]
  %ranged = phi i32 [ undef, %entry ], [ %masked, %other ]
  %is_small = icmp ult i32 %ranged, 8
  %frozen = freeze i32 %masked
  %is_frozen_small = icmp ult i32 %frozen, 8
  call void (...) @use(i32 %constant, i1 %is_small, i1 %is_frozen_small)
  ret void
}

declare range(i32 3, 4) i32 @get_three()

; CHECK-LABEL: @musttail_result(
; CHECK: ret i32 %result
define i32 @musttail_result() {
  %result = musttail call i32 @get_three()
  ret i32 %result
}
