; RUN: preisel -S -passes=mem2reg -verify-each %s | FileCheck %s --implicit-check-not=alloca --implicit-check-not="= load" --implicit-check-not="= phi"
; A PHI is inserted only where different values meet and a load needs the result.

declare void @use(i32)
declare i1 @more()

; CHECK-LABEL: @one_block(
; CHECK: @use(i32 %a)
; CHECK: ret i32 2
define i32 @one_block(i32 %a) {
  %x = alloca i32
  store i32 %a, ptr %x
  %first = load i32, ptr %x
  call void @use(i32 %first)
  store i32 1, ptr %x
  store i32 2, ptr %x
  %second = load i32, ptr %x
  ret i32 %second
}

; CHECK-LABEL: @diamond(
; CHECK: %x.phi = phi i32 [ 1, %entry ], [ 2, %then ]
; CHECK: ret i32 %x.phi
define i32 @diamond(i1 %c) {
entry:
  %x = alloca i32
  %unread = alloca i32
  store i32 1, ptr %x
  store i32 1, ptr %unread
  br i1 %c, label %then, label %join
then:
  store i32 2, ptr %x
  store i32 2, ptr %unread
  br label %join
join:
  %result = load i32, ptr %x
  ret i32 %result
}

; CHECK-LABEL: @loop(
; CHECK: %i.phi = phi i32 [ 0, %entry ], [ %next, %body ]
; CHECK: icmp slt i32 %i.phi, %n
; CHECK: %next = add i32 %i.phi, 1
; CHECK: ret i32 %i.phi
define i32 @loop(i32 %n) {
entry:
  %i = alloca i32
  %bound = alloca i32
  store i32 0, ptr %i
  store i32 %n, ptr %bound
  br label %header
header:
  %current = load i32, ptr %i
  %limit = load i32, ptr %bound
  %continue = icmp slt i32 %current, %limit
  br i1 %continue, label %body, label %exit
body:
  %old = load i32, ptr %i
  %next = add i32 %old, 1
  store i32 %next, ptr %i
  store i32 %limit, ptr %bound
  br label %header
exit:
  %result = load i32, ptr %i
  ret i32 %result
}

; CHECK-LABEL: @swap_in_loop(
; CHECK-DAG: %x.phi = phi i32 [ 1, %entry ], [ %y.phi, %loop ]
; CHECK-DAG: %y.phi = phi i32 [ 2, %entry ], [ %x.phi, %loop ]
; CHECK: ret i32 %y.phi
define i32 @swap_in_loop() {
entry:
  %x = alloca i32
  %y = alloca i32
  store i32 1, ptr %x
  store i32 2, ptr %y
  br label %loop
loop:
  %old_x = load i32, ptr %x
  %old_y = load i32, ptr %y
  store i32 %old_y, ptr %x
  store i32 %old_x, ptr %y
  %continue = call i1 @more()
  br i1 %continue, label %loop, label %exit
exit:
  %result = load i32, ptr %x
  ret i32 %result
}

; CHECK-LABEL: @multiple_edges(
; CHECK: %x.phi = phi i32 [ 1, %entry ], [ 1, %entry ], [ 2, %other ]
define i32 @multiple_edges(i32 %a) {
entry:
  %x = alloca i32
  store i32 1, ptr %x
  switch i32 %a, label %other [ i32 0, label %join
                                i32 1, label %join ]
other:
  store i32 2, ptr %x
  br label %join
join:
  %result = load i32, ptr %x
  ret i32 %result
}

; CHECK-LABEL: @unreachable_code(
; CHECK: @use(i32 1)
; CHECK: dead_cycle:
; CHECK: @use(i32 poison)
define void @unreachable_code() {
entry:
  %x = alloca i32
  store i32 1, ptr %x
  br label %join
dead:
  store i32 2, ptr %x
  br label %join
join:
  %result = load i32, ptr %x
  call void @use(i32 %result)
  ret void
dead_cycle:
  store i32 %own_value, ptr %x
  %own_value = load i32, ptr %x
  call void @use(i32 %own_value)
  br label %dead_cycle
}
