; RUN: preisel -S -verify-each -passes=instcombine %s | FileCheck %s
; Loads, stores and aggregates.

; CHECK-LABEL: @forward_store(
; CHECK-NEXT: %q = getelementptr i8, ptr %p, i64 1
; CHECK-NEXT: store i8 %x, ptr %p, align 1
; CHECK-NEXT: store i8 0, ptr %q, align 1
; CHECK-NEXT: ret i8 %x
define i8 @forward_store(ptr %p, i8 %x) {
  %q = getelementptr i8, ptr %p, i64 1
  store i8 %x, ptr %p
  store i8 0, ptr %q
  %r = load i8, ptr %p
  ret i8 %r
}

; CHECK-LABEL: @keep_after_possible_alias(
; CHECK-NEXT: store i8 %x, ptr %p, align 1
; CHECK-NEXT: store i8 0, ptr %q, align 1
; CHECK-NEXT: %r = load i8, ptr %p, align 1
; CHECK-NEXT: ret i8 %r
define i8 @keep_after_possible_alias(ptr %p, ptr %q, i8 %x) {
  store i8 %x, ptr %p
  store i8 0, ptr %q
  %r = load i8, ptr %p
  ret i8 %r
}

; CHECK-LABEL: @keep_volatile(
; CHECK-NEXT: store i8 %x, ptr %p, align 1
; CHECK-NEXT: %r = load volatile i8, ptr %p, align 1
; CHECK-NEXT: ret i8 %r
define i8 @keep_volatile(ptr %p, i8 %x) {
  store i8 %x, ptr %p
  %r = load volatile i8, ptr %p
  ret i8 %r
}

; CHECK-LABEL: @load_of_select(
; CHECK-NEXT: %a = load i8, ptr %p, align 1
; CHECK-NEXT: %b = load i8, ptr %q, align 1
; CHECK-NEXT: %r = call i8 @llvm.umin.i8(i8 %a, i8 %b)
; CHECK-NEXT: ret i8 %r
define i8 @load_of_select(i1 %c, ptr %p, ptr %q) {
  %a = load i8, ptr %p
  %b = load i8, ptr %q
  %l = icmp ult i8 %a, %b
  %s = select i1 %l, ptr %p, ptr %q
  %r = load i8, ptr %s
  ret i8 %r
}

; CHECK-LABEL: @keep_unsafe_load(
; CHECK-NEXT: %s = select i1 %c, ptr %p, ptr %q
; CHECK-NEXT: %r = load i8, ptr %s, align 1
; CHECK-NEXT: ret i8 %r
define i8 @keep_unsafe_load(i1 %c, ptr %p, ptr %q) {
  %s = select i1 %c, ptr %p, ptr %q
  %r = load i8, ptr %s
  ret i8 %r
}

; CHECK-LABEL: @load_for_bitcast(
; CHECK-NEXT: %r = load float, ptr %p, align 4
; CHECK-NEXT: ret float %r
define float @load_for_bitcast(ptr %p) {
  %a = load i32, ptr %p
  %r = bitcast i32 %a to float
  ret float %r
}

; CHECK-LABEL: @split_struct(
; CHECK-NEXT: [[V1:%[0-9]+]] = getelementptr inbounds nuw i8, ptr %p, i64 4
; CHECK-NEXT: [[V2:%[0-9]+]] = load i8, ptr [[V1]], align 4
; CHECK-NEXT: ret i8 [[V2]]
define i8 @split_struct(ptr %p) {
  %a = load { i32, i8 }, ptr %p, align 8
  %r = extractvalue { i32, i8 } %a, 1
  ret i8 %r
}

; CHECK-LABEL: @rebuilt_aggregate(
; CHECK-NEXT: ret { i8, i1 } %s
define { i8, i1 } @rebuilt_aggregate({ i8, i1 } %s) {
  %a = extractvalue { i8, i1 } %s, 0
  %b = extractvalue { i8, i1 } %s, 1
  %t = insertvalue { i8, i1 } poison, i8 %a, 0
  %r = insertvalue { i8, i1 } %t, i1 %b, 1
  ret { i8, i1 } %r
}

; CHECK-LABEL: @shuffled_lane(
; CHECK-NEXT: [[V1:%[0-9]+]] = extractelement <2 x i8> %v, i64 1
; CHECK-NEXT: %r = add i8 [[V1]], 3
; CHECK-NEXT: ret i8 %r
define i8 @shuffled_lane(<2 x i8> %v) {
  %s = shufflevector <2 x i8> %v, <2 x i8> poison, <2 x i32> <i32 1, i32 0>
  %a = add <2 x i8> %s, <i8 3, i8 4>
  %r = extractelement <2 x i8> %a, i64 0
  ret i8 %r
}
