; RUN: preisel -S -passes=call-combine %s | FileCheck %s
; A narrowing shuffle does not need the lanes of an operand that it does not select.

; CHECK-LABEL: @insertion_not_read(
; CHECK-NEXT: shufflevector <4 x i32> %v, <4 x i32> poison, <2 x i32> <i32 0, i32 1>
define <2 x i32> @insertion_not_read(<4 x i32> %v, i32 %x) {
  %inserted = insertelement <4 x i32> %v, i32 %x, i32 3
  %low = shufflevector <4 x i32> %inserted, <4 x i32> poison, <2 x i32> <i32 0, i32 1>
  ret <2 x i32> %low
}

; CHECK-LABEL: @insertion_read(
; CHECK-NEXT: %inserted = insertelement
; CHECK-NEXT: shufflevector <4 x i32> %inserted,
define <2 x i32> @insertion_read(<4 x i32> %v, i32 %x) {
  %inserted = insertelement <4 x i32> %v, i32 %x, i32 1
  %low = shufflevector <4 x i32> %inserted, <4 x i32> poison, <2 x i32> <i32 0, i32 1>
  ret <2 x i32> %low
}
