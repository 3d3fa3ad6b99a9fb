; RUN: preisel -S -verify-each -passes=jump-threading %s | FileCheck %s

declare void @use(i32)
declare i1 @test()

; CHECK-LABEL: @option(
; CHECK-NEXT: entry:
; CHECK-NEXT: br i1 %c
; CHECK-NOT: switch
; CHECK: ret i32 %x
define i32 @option(i1 %c, i32 %x) {
entry:
  br i1 %c, label %some, label %join
some:
  %value = insertvalue { i8, i32 } { i8 1, i32 poison }, i32 %x, 1
  br label %join
join:
  %option = phi { i8, i32 } [ %value, %some ], [ { i8 0, i32 undef }, %entry ]
  %tag = extractvalue { i8, i32 } %option, 0
  %payload = extractvalue { i8, i32 } %option, 1
  switch i8 %tag, label %missing [ i8 1, label %found ]
found:
  ret i32 %payload
missing:
  ret i32 -1
}

; The pointer is non-null because of a test that dominates the predecessor.
; CHECK-LABEL: @dominating_test(
; CHECK-NOT: phi
; CHECK: load i32, ptr %p
define i32 @dominating_test(ptr %p, i1 %c) {
entry:
  %is_null = icmp eq ptr %p, null
  br i1 %is_null, label %join, label %checked
checked:
  br i1 %c, label %side, label %merge
side:
  call void @use(i32 0)
  br label %merge
merge:
  call void @use(i32 1)
  br label %join
join:
  %q = phi ptr [ null, %entry ], [ %p, %merge ]
  %is_missing = icmp eq ptr %q, null
  br i1 %is_missing, label %missing, label %found
found:
  %value = load i32, ptr %q
  ret i32 %value
missing:
  ret i32 -1
}

; Only one arm decides the branch, so a poison %d was not undefined behaviour before the call.
; CHECK-LABEL: @unfold_select(
; CHECK: [[FROZEN:%.*]] = freeze i1 %d
; CHECK-NEXT: br i1 [[FROZEN]]
define i32 @unfold_select(i1 %c, i1 %d, i32 %x, i32 %y) {
entry:
  br i1 %c, label %side, label %join
side:
  %chosen = select i1 %d, i32 0, i32 %x
  br label %join
join:
  %value = phi i32 [ %chosen, %side ], [ %y, %entry ]
  call void @use(i32 0)
  %is_zero = icmp eq i32 %value, 0
  br i1 %is_zero, label %zero, label %other
zero:
  ret i32 1
other:
  ret i32 2
}
