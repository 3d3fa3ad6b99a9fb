; RUN: preisel -S -passes=sroa -verify-each %s | FileCheck %s --check-prefixes=CHECK,LITTLE
; RUN: sed 's/datalayout = "e/datalayout = "E/' %s | preisel -S -passes=sroa | FileCheck %s --check-prefixes=CHECK,BIG
; Accesses of different types to the same bytes.

target datalayout = "e-i64:64-n8:16:32:64-ni:1"

; CHECK-LABEL: @narrow_load(
; BIG-NEXT: lshr i32 %x, 24
; LITTLE-NEXT: trunc i32 %x to i8
define i8 @narrow_load(i32 %x) {
  %slot = alloca i32
  store i32 %x, ptr %slot
  %result = load i8, ptr %slot
  ret i8 %result
}

; CHECK-LABEL: @wide_load(
; LITTLE-NEXT: [[LOW:%.*]] = zext i8 %x to i16
; BIG-NEXT: [[HIGH:%.*]] = zext i8 %x to i16
; LITTLE-NEXT: [[HIGH:%.*]] = zext i8 %y to i16
; CHECK-NEXT: shl nuw i16 [[HIGH]], 8
define i16 @wide_load(i8 %x, i8 %y) {
  %slot = alloca i16
  %second = getelementptr i8, ptr %slot, i64 1
  store i8 %x, ptr %slot
  store i8 %y, ptr %second
  %result = load i16, ptr %slot
  ret i16 %result
}

; The overwritten value may be poison.
; CHECK-LABEL: @narrow_store_is_independent(
; CHECK-NEXT: ret i8 %y
define i8 @narrow_store_is_independent(i32 %x, i8 %y) {
  %slot = alloca i32
  store i32 %x, ptr %slot
  store i8 %y, ptr %slot
  %result = load i8, ptr %slot
  ret i8 %result
}

; CHECK-LABEL: @narrow_store_into_pointer(
; CHECK-DAG: freeze i8 %y
; CHECK-DAG: freeze ptr %x
; CHECK: inttoptr
define ptr @narrow_store_into_pointer(ptr %x, i8 %y) {
  %slot = alloca ptr
  store ptr %x, ptr %slot
  store i8 %y, ptr %slot
  %result = load ptr, ptr %slot
  ret ptr %result
}

; CHECK-LABEL: @vector_lane(
; CHECK-NEXT: [[RESULT:%.*]] = insertelement <4 x float> %x, float %y, i64 2
; CHECK-NEXT: ret <4 x float> [[RESULT]]
define <4 x float> @vector_lane(<4 x float> %x, float %y) {
  %slot = alloca <4 x float>
  %lane = getelementptr float, ptr %slot, i64 2
  store <4 x float> %x, ptr %slot
  store float %y, ptr %lane
  %result = load <4 x float>, ptr %slot
  ret <4 x float> %result
}

; CHECK-LABEL: @non_integral_pointer(
; CHECK-NEXT: %slot = alloca ptr addrspace(1)
define i64 @non_integral_pointer(ptr addrspace(1) %x) {
  %slot = alloca ptr addrspace(1)
  store ptr addrspace(1) %x, ptr %slot
  %result = load i64, ptr %slot
  ret i64 %result
}

; CHECK-LABEL: @partial_byte(
; CHECK-NEXT: %slot = alloca i8
define i8 @partial_byte(i1 %x) {
  %slot = alloca i8
  store i1 %x, ptr %slot
  %result = load i8, ptr %slot
  ret i8 %result
}
