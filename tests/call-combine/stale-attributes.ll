; RUN: preisel -S -passes=call-combine -mtriple=x86_64-unknown-linux-gnu %s | FileCheck %s
; Attributes that describe a replaced argument are dropped. Those on how it is passed are kept.

; CHECK-LABEL: @keep_extension(
; CHECK-NEXT: call i8 @llvm.ctpop.i8(i8 zeroext %x)
define i8 @keep_extension(i8 %x) {
  %reversed = call i8 @llvm.bitreverse.i8(i8 %x)
  %count = call noundef i8 @llvm.ctpop.i8(i8 zeroext noundef returned range(i8 0, 2) %reversed)
  ret i8 %count
}

; CHECK-LABEL: @unread_lane(
; CHECK-NEXT: @llvm.x86.sse.min.ss(<4 x float> %a, <4 x float> %b)
define <4 x float> @unread_lane(<4 x float> %a, <4 x float> %b) {
  %inserted = insertelement <4 x float> %b, float 1.0, i32 3
  %minimum = call <4 x float> @llvm.x86.sse.min.ss(<4 x float> %a, <4 x float> nofpclass(nan) %inserted)
  ret <4 x float> %minimum
}

; `returned` constrains lane 0, although no user reads it.
; CHECK-LABEL: @returned_constrains_unread_lane(
; CHECK-NOT: returned %a, <4 x float> poison
; CHECK: ret void
define void @returned_constrains_unread_lane(<4 x float> %a, <4 x float> %b, ptr %out) strictfp {
  %minimum = call <4 x float> @llvm.x86.sse.min.ss(<4 x float> returned %a, <4 x float> %b) strictfp
  %lane = extractelement <4 x float> %minimum, i32 1
  store float %lane, ptr %out
  ret void
}

declare double @cos(double nofpclass(nnorm))
declare float @cosf(float nofpclass(nan inf))

; A declaration's attribute cannot be dropped, and %x may be negative.
; CHECK-LABEL: @declared_for_one_sign(
; CHECK: @cos(double %magnitude)
define double @declared_for_one_sign(double %x) {
  %magnitude = call double @llvm.fabs.f64(double %x)
  %result = call double @cos(double %magnitude)
  ret double %result
}

; CHECK-LABEL: @declared_for_both_signs(
; CHECK-NEXT: @cosf(float %x)
define float @declared_for_both_signs(float %x) {
  %magnitude = call float @llvm.fabs.f32(float %x)
  %result = call float @cosf(float %magnitude)
  ret float %result
}

declare ptr @realloc(ptr, i64)
declare void @free(ptr)

; CHECK-LABEL: @free_old_pointer(
; CHECK-NEXT: call void @free(ptr %p)
define void @free_old_pointer(ptr %p) {
  %q = call ptr @realloc(ptr %p, i64 64)
  call void @free(ptr noalias writable dead_on_return dereferenceable(64) initializes((0, 64)) %q)
  ret void
}

declare void @nested(ptr nest)

; The chain becomes an argument, so the memory behind it becomes argument memory.
; CHECK-LABEL: @new_pointer_argument(
; CHECK: call void @nested(ptr nest %chain){{$}}
define void @new_pointer_argument(ptr %trampoline, ptr %chain) {
  call void @llvm.init.trampoline(ptr %trampoline, ptr @nested, ptr %chain)
  %function = call ptr @llvm.adjust.trampoline(ptr %trampoline)
  call void %function() memory(readwrite, argmem: none)
  ret void
}
