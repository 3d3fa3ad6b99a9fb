; RUN: preisel -S -passes=load-pre %s | FileCheck %s --implicit-check-not="= load"
; RUN: sed 's/"e"/"E"/' %s | preisel -S -passes=load-pre | FileCheck %s --implicit-check-not="= load"
; Parts of vectors, and scalable vectors. Any load that no CHECK line names is a failure.

target datalayout = "e"

; CHECK-LABEL: @two_lanes(
; CHECK-NEXT: store
; CHECK-NEXT: [[L:%.+]] = shufflevector <4 x float> %v, <4 x float> poison, <2 x i32> <i32 2, i32 3>
; CHECK-NEXT: bitcast <2 x float> [[L]] to i64
define i64 @two_lanes(ptr %p, <4 x float> %v) {
  store <4 x float> %v, ptr %p
  %q = getelementptr i8, ptr %p, i64 8
  %r = load i64, ptr %q
  ret i64 %r
}

; Each lane that is loaded straddles two that were stored.
; CHECK-LABEL: @across_lanes(
; CHECK: freeze <4 x i16> %v
define <2 x i16> @across_lanes(ptr %p, <4 x i16> %v) {
  store <4 x i16> %v, ptr %p
  %q = getelementptr i8, ptr %p, i64 1
  %r = load <2 x i16>, ptr %q, align 1
  ret <2 x i16> %r
}

; CHECK-LABEL: @pointers(
; CHECK: [[I:%.+]] = ptrtoint <2 x ptr> %v to <2 x i64>
; CHECK-NEXT: bitcast <2 x i64> [[I]] to <4 x float>
define <4 x float> @pointers(ptr %p, <2 x ptr> %v) {
  store <2 x ptr> %v, ptr %p
  %r = load <4 x float>, ptr %p
  ret <4 x float> %r
}

; CHECK-LABEL: @scalable_neighbours(
; CHECK: bitcast <vscale x 4 x i32> %v to <vscale x 16 x i8>
define <vscale x 16 x i8> @scalable_neighbours(ptr %p, <vscale x 4 x i32> %v) {
  store <vscale x 4 x i32> %v, ptr %p
  %after = getelementptr <vscale x 4 x i32>, ptr %p, i64 1
  store <vscale x 4 x i32> zeroinitializer, ptr %after
  %vscale = call i64 @llvm.vscale.i64()
  %bytes = shl i64 %vscale, 5
  %further = getelementptr i8, ptr %p, i64 %bytes
  store i8 0, ptr %further
  %r = load <vscale x 16 x i8>, ptr %p
  ret <vscale x 16 x i8> %r
}

; CHECK-LABEL: @may_be_longer(
; CHECK: %r = load
define <vscale x 4 x i32> @may_be_longer(ptr %p, <vscale x 4 x i32> %v) {
  store <vscale x 4 x i32> %v, ptr %p
  %inside = getelementptr i8, ptr %p, i64 16
  store i8 0, ptr %inside
  %r = load <vscale x 4 x i32>, ptr %p
  ret <vscale x 4 x i32> %r
}

; CHECK-LABEL: @long_enough(
; CHECK: call <8 x i32> @llvm.vector.extract.v8i32.nxv4i32(<vscale x 4 x i32> %v, i64 0)
define <8 x i32> @long_enough(ptr %p, <vscale x 4 x i32> %v) vscale_range(2, 4) {
  store <vscale x 4 x i32> %v, ptr %p
  %r = load <8 x i32>, ptr %p
  ret <8 x i32> %r
}

; CHECK-LABEL: @may_be_too_short(
; CHECK: %r = load
define <8 x i32> @may_be_too_short(ptr %p, <vscale x 4 x i32> %v) {
  store <vscale x 4 x i32> %v, ptr %p
  %r = load <8 x i32>, ptr %p
  ret <8 x i32> %r
}
