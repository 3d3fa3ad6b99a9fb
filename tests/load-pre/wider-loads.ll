; RUN: preisel -S -passes=load-pre %s | FileCheck %s
; LLVM22: differs: it takes any part of an earlier load.
; One poison byte makes a loaded scalar or lane poison. A later load reuses it only if that adds no poison.

declare void @use(...) memory(inaccessiblemem: write) nounwind willreturn

; CHECK-LABEL: @noundef_integer(
; CHECK-NOT: %value = load
; CHECK: ret i8
define i8 @noundef_integer(ptr %p) {
  %wide = load i32, ptr %p, !noundef !{}
  call void (...) @use(i32 %wide)
  %part = getelementptr i8, ptr %p, i64 1
  %value = load i8, ptr %part, align 1
  ret i8 %value
}

; CHECK-LABEL: @part_of_float(
; CHECK: %value = load i32
; CHECK: ret i32 %value
define i32 @part_of_float(ptr %p) {
  %wide = load double, ptr %p
  call void (...) @use(double %wide)
  %value = load i32, ptr %p, align 1
  ret i32 %value
}

; CHECK-LABEL: @part_of_pointer(
; CHECK: %value = load i32
; CHECK: ret i32 %value
define i32 @part_of_pointer(ptr %p) {
  %wide = load ptr, ptr %p
  call void (...) @use(ptr %wide)
  %part = getelementptr i8, ptr %p, i64 4
  %value = load i32, ptr %part, align 1
  ret i32 %value
}

; CHECK-LABEL: @bit_of_byte(
; CHECK: %value = load i1
; CHECK: ret i1 %value
define i1 @bit_of_byte(ptr %p) {
  %wide = load i8, ptr %p
  call void (...) @use(i8 %wide)
  %value = load i1, ptr %p, align 1
  ret i1 %value
}

; CHECK-LABEL: @type_with_padding_bits(
; CHECK: %value = load i12
; CHECK: ret i12 %value
define i12 @type_with_padding_bits(ptr %p) {
  %wide = load <4 x i4>, ptr %p
  call void (...) @use(<4 x i4> %wide)
  %value = load i12, ptr %p, align 1
  ret i12 %value
}

; CHECK-LABEL: @lanes_of_integer(
; CHECK: %value = load <2 x i32>
; CHECK: ret <2 x i32> %value
define <2 x i32> @lanes_of_integer(ptr %p) {
  %wide = load i64, ptr %p
  call void (...) @use(i64 %wide)
  %value = load <2 x i32>, ptr %p, align 1
  ret <2 x i32> %value
}

; CHECK-LABEL: @integer_of_lanes(
; CHECK-NOT: %value = load
; CHECK: ret i64
define i64 @integer_of_lanes(ptr %p) {
  %wide = load <2 x i32>, ptr %p
  call void (...) @use(<2 x i32> %wide)
  %value = load i64, ptr %p, align 1
  ret i64 %value
}

; CHECK-LABEL: @float_of_integer(
; CHECK-NOT: %value = load
; CHECK: ret float
define float @float_of_integer(ptr %p) {
  %wide = load i32, ptr %p
  call void (...) @use(i32 %wide)
  %value = load float, ptr %p, align 1
  ret float %value
}

; CHECK-LABEL: @whole_lanes(
; CHECK-NOT: %value = load
; CHECK: ret i32
define i32 @whole_lanes(ptr %p) {
  %wide = load <4 x i16>, ptr %p
  call void (...) @use(<4 x i16> %wide)
  %part = getelementptr i8, ptr %p, i64 2
  %value = load i32, ptr %part, align 1
  ret i32 %value
}

; CHECK-LABEL: @part_of_lane(
; CHECK: %value = load i16
; CHECK: ret i16 %value
define i16 @part_of_lane(ptr %p) {
  %wide = load <2 x i32>, ptr %p
  call void (...) @use(<2 x i32> %wide)
  %part = getelementptr i8, ptr %p, i64 4
  %value = load i16, ptr %part, align 1
  ret i16 %value
}

; CHECK-LABEL: @straddled_lanes(
; CHECK: %value = load i32
; CHECK: ret i32 %value
define i32 @straddled_lanes(ptr %p) {
  %wide = load <2 x i32>, ptr %p
  call void (...) @use(<2 x i32> %wide)
  %part = getelementptr i8, ptr %p, i64 2
  %value = load i32, ptr %part, align 1
  ret i32 %value
}

; CHECK-LABEL: @narrower_lanes(
; CHECK: %value = load <4 x i16>
; CHECK: ret <4 x i16> %value
define <4 x i16> @narrower_lanes(ptr %p) {
  %wide = load <2 x i32>, ptr %p
  call void (...) @use(<2 x i32> %wide)
  %value = load <4 x i16>, ptr %p, align 1
  ret <4 x i16> %value
}

; CHECK-LABEL: @invariant_group(
; CHECK: %value = load i8
; CHECK: ret i8 %value
define i8 @invariant_group(ptr %p) {
  %wide = load i32, ptr %p, !invariant.group !{}
  call void (...) @use(i32 %wide)
  %value = load i8, ptr %p, align 1, !invariant.group !{}
  ret i8 %value
}

; CHECK-LABEL: @wide_load_in_dominator(
; CHECK: %value = load i8
; CHECK: ret i8 %value
define i8 @wide_load_in_dominator(ptr %p) {
entry:
  %wide = load i32, ptr %p
  call void (...) @use(i32 %wide)
  br label %next
next:
  %value = load i8, ptr %p
  ret i8 %value
}

; CHECK-LABEL: @store_before_wide_load(
; CHECK-NOT: %value = load
; CHECK: ret i8 7
define i8 @store_before_wide_load(ptr %p) {
  store i8 7, ptr %p
  %wide = load i32, ptr %p
  call void (...) @use(i32 %wide)
  %value = load i8, ptr %p
  ret i8 %value
}
