; Old intrinsics of ARM and AArch64.
; RUN: preisel -S %s | FileCheck %s

; CHECK-LABEL: @neon(
; CHECK-NEXT: %1 = call <4 x i16> @llvm.usub.sat.v4i16(<4 x i16> %a, <4 x i16> %a)
; CHECK-NEXT: %2 = call <4 x i16> @llvm.ctlz.v4i16(<4 x i16> %a, i1 false)
; CHECK-NEXT: %3 = call <4 x float> @llvm.floor.v4f32(<4 x float> %x)
; CHECK-NEXT: %4 = call <4 x float> @llvm.aarch64.neon.faddp.v4f32(<4 x float> %x, <4 x float> %x)
; CHECK-NEXT: %5 = call <4 x i16> @llvm.aarch64.neon.addp.v4i16(<4 x i16> %a, <4 x i16> %a)
; CHECK-NEXT: %6 = fptrunc <4 x float> %x to <4 x bfloat>
; CHECK-NEXT: %7 = shufflevector <4 x bfloat> %6, <4 x bfloat> zeroinitializer, <8 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7>
; CHECK-NEXT: %8 = bitcast <16 x i8> %bytes to <8 x bfloat>
; CHECK-NEXT: %9 = bitcast <16 x i8> %bytes to <8 x bfloat>
; CHECK-NEXT: %10 = call <4 x float> @llvm.aarch64.neon.bfdot.v4f32.v8bf16(<4 x float> %x, <8 x bfloat> %8, <8 x bfloat> %9)
; CHECK-NEXT: ret void
define void @neon(<4 x i16> %a, <4 x float> %x, <16 x i8> %bytes) {
  call <4 x i16> @llvm.arm.neon.vqsubu.v4i16(<4 x i16> %a, <4 x i16> %a)
  call <4 x i16> @llvm.arm.neon.vclz.v4i16(<4 x i16> %a)
  call <4 x float> @llvm.arm.neon.vrintm.v4f32(<4 x float> %x)
  call <4 x float> @llvm.aarch64.neon.addp.v4f32(<4 x float> %x, <4 x float> %x)
  call <4 x i16> @llvm.aarch64.neon.addp.v4i16(<4 x i16> %a, <4 x i16> %a)
  call <8 x bfloat> @llvm.aarch64.neon.bfcvtn(<4 x float> %x)
  call <4 x float> @llvm.aarch64.neon.bfdot.v4f32.v16i8(<4 x float> %x, <16 x i8> %bytes, <16 x i8> %bytes)
  ret void
}

; CHECK-LABEL: @mve(
; CHECK-NEXT: %lanes1 = call <2 x i1> @llvm.arm.mve.vctp64(i32 %n)
; CHECK-NEXT: %1 = call i32 @llvm.arm.mve.pred.v2i.v2i1(<2 x i1> %lanes1)
; CHECK-NEXT: %2 = call <4 x i1> @llvm.arm.mve.pred.i2v.v4i1(i32 %1)
; CHECK-NEXT: ret <4 x i1> %2
define <4 x i1> @mve(i32 %n) {
  %lanes = call <4 x i1> @llvm.arm.mve.vctp64(i32 %n)
  ret <4 x i1> %lanes
}

; CHECK-LABEL: @sve(
; CHECK-NEXT: %1 = call { <vscale x 2 x i64>, <vscale x 2 x i64> } @llvm.aarch64.sve.ld2.sret.nxv2i64(<vscale x 2 x i1> %active, ptr %p)
; CHECK-NEXT: %2 = extractvalue { <vscale x 2 x i64>, <vscale x 2 x i64> } %1, 0
; CHECK-NEXT: %3 = call <vscale x 4 x i64> @llvm.vector.insert.nxv4i64.nxv2i64(<vscale x 4 x i64> poison, <vscale x 2 x i64> %2, i64 0)
; CHECK-NEXT: %4 = extractvalue { <vscale x 2 x i64>, <vscale x 2 x i64> } %1, 1
; CHECK-NEXT: %both = call <vscale x 4 x i64> @llvm.vector.insert.nxv4i64.nxv2i64(<vscale x 4 x i64> %3, <vscale x 2 x i64> %4, i64 2)
; CHECK-NEXT: %second = call <vscale x 2 x i64> @llvm.vector.extract.nxv2i64.nxv4i64(<vscale x 4 x i64> %both, i64 2)
; CHECK-NEXT: ret <vscale x 2 x i64> %second
define <vscale x 2 x i64> @sve(<vscale x 2 x i1> %active, ptr %p) {
  %both = call <vscale x 4 x i64> @llvm.aarch64.sve.ld2.nxv4i64(<vscale x 2 x i1> %active, ptr %p)
  %second = call <vscale x 2 x i64> @llvm.aarch64.sve.tuple.get.nxv2i64.nxv4i64(<vscale x 4 x i64> %both, i32 1)
  ret <vscale x 2 x i64> %second
}
