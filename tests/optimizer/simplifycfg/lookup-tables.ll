; RUN: preisel -S -verify-each -passes='simplifycfg<switch-to-lookup>' %s | FileCheck %s
; RUN: preisel -S -passes=simplifycfg %s | FileCheck %s --check-prefix=EARLY
; EARLY-LABEL: @array(
; EARLY-NEXT: switch i32

target datalayout = "n32:64"
@local = thread_local global i32 0
@shared = global i32 0
; CHECK: @switch.table.array = private unnamed_addr constant [3 x i32] [i32 5, i32 900, i32 2]

; CHECK-LABEL: @linear(
; CHECK-NEXT: [[INDEX:%.*]] = sub i32 %x, 1
; CHECK-NEXT: [[SCALED:%.*]] = mul i32 [[INDEX]], 3
; CHECK-NEXT: add i32 [[SCALED]], 10
define i32 @linear(i32 %x) {
  switch i32 %x, label %default [ i32 1, label %a  i32 2, label %b  i32 3, label %c ]
a:
  ret i32 10
b:
  ret i32 13
c:
  ret i32 16
default:
  unreachable
}

; CHECK-LABEL: @bitmap(
; CHECK: lshr i32 133377,
define i8 @bitmap(i32 %x) {
  switch i32 %x, label %default [ i32 1, label %a  i32 2, label %b  i32 3, label %c ]
a:
  ret i8 1
b:
  ret i8 9
c:
  ret i8 2
default:
  unreachable
}

; CHECK-LABEL: @array(
; CHECK: icmp ult i32 {{%.*}}, 3
; CHECK-NEXT: br i1
; CHECK: getelementptr inbounds nuw i32, ptr @switch.table.array
define i32 @array(i32 %x) {
  switch i32 %x, label %default [ i32 1, label %a  i32 2, label %b  i32 3, label %c ]
a:
  ret i32 5
b:
  ret i32 900
c:
  ret i32 2
default:
  ret i32 0
}

; CHECK-LABEL: @tables_disabled(
; CHECK-NEXT: switch i32
define i32 @tables_disabled(i32 %x) "no-jump-tables"="true" {
  switch i32 %x, label %default [ i32 1, label %a  i32 2, label %b  i32 3, label %c ]
a:
  ret i32 5
b:
  ret i32 900
c:
  ret i32 2
default:
  ret i32 0
}

; CHECK-LABEL: @thread_local_entry(
; CHECK-NEXT: switch i32
define ptr @thread_local_entry(i32 %x) {
  switch i32 %x, label %default [ i32 1, label %a  i32 2, label %b  i32 3, label %c ]
a:
  ret ptr @local
b:
  ret ptr @shared
c:
  ret ptr null
default:
  ret ptr @shared
}
