; RUN: preisel -S -passes=call-combine -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1010 %s | FileCheck %s --check-prefixes=CHECK,GFX10
; RUN: preisel -S -passes=call-combine -mtriple=amdgcn-amd-amdhsa -mcpu=fiji %s | FileCheck %s --check-prefixes=CHECK,GFX8
; Images, comparisons across a wave, and special values.

declare void @use(...)

; CHECK-LABEL: @image_operands(
; CHECK-NEXT: @llvm.amdgcn.image.sample.lz.1d.{{.*}}(i32 15, float %s, <8 x i32> %image,
; CHECK-NEXT: @llvm.amdgcn.image.sample.c.1d.{{.*}}(i32 15, float %z, float %s, <8 x i32> %image,
; CHECK-NEXT: @llvm.amdgcn.image.sample.l.1d.{{.*}}(i32 15, float %s, float 1.000000e+00, <8 x i32> %image,
; CHECK-NEXT: @llvm.amdgcn.image.store.1d.{{.*}}, i32 15, i32 %i, <8 x i32> %image,
define void @image_operands(<8 x i32> %image, <4 x i32> %sampler, float %s, float %z, i32 %i) {
  %level = call <4 x float> @llvm.amdgcn.image.sample.l.1d(i32 15, float %s, float -2.0, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  %plain = call <4 x float> @llvm.amdgcn.image.sample.c.b.o.1d(i32 15, i32 0, float 0.0, float %z, float %s, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  %kept = call <4 x float> @llvm.amdgcn.image.sample.l.1d(i32 15, float %s, float 1.0, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  call void @llvm.amdgcn.image.store.mip.1d(<4 x float> %kept, i32 15, i32 %i, i32 0, <8 x i32> %image, i32 0, i32 0)
  call void (...) @use(<4 x float> %level, <4 x float> %plain)
  ret void
}

; CHECK-LABEL: @narrow_address(
; GFX10: @llvm.amdgcn.image.sample.2d.{{.*}}(i32 15, half %h, half 0xH3800,
; GFX10: @llvm.amdgcn.image.sample.d.1d.{{.*}}(i32 15, half %h, half %h, float %s,
; GFX8: @llvm.amdgcn.image.sample.2d.{{.*}}(i32 15, float %wide, float 5.000000e-01,
; GFX8: @llvm.amdgcn.image.sample.d.1d.{{.*}}(i32 15, float %wide, float %wide, float %s,
define void @narrow_address(<8 x i32> %image, <4 x i32> %sampler, half %h, float %s) {
  %wide = fpext half %h to float
  %all = call <4 x float> @llvm.amdgcn.image.sample.2d(i32 15, float %wide, float 0.5, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  %some = call <4 x float> @llvm.amdgcn.image.sample.d.1d(i32 15, float %wide, float %wide, float %s, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  call void (...) @use(<4 x float> %all, <4 x float> %some)
  ret void
}

; Not (x < y), of signed bytes, is sge, which has the number 39.
; CHECK-LABEL: @compare_of_a_compare(
; CHECK-NEXT: [[X:%.+]] = sext i8 %x to i16
; CHECK-NEXT: [[Y:%.+]] = sext i8 %y to i16
; CHECK-NEXT: @llvm.amdgcn.icmp.i64.i16(i16 [[X]], i16 [[Y]], i32 39)
define i64 @compare_of_a_compare(i8 %x, i8 %y) {
  %less = icmp slt i8 %x, %y
  %wide = zext i1 %less to i32
  %r = call i64 @llvm.amdgcn.icmp.i64.i32(i32 %wide, i32 0, i32 32)
  ret i64 %r
}

; CHECK-LABEL: @wave_size(
; GFX10: @llvm.amdgcn.ballot.i32(i1 %c)
; GFX10: @use(i32 32, i32 %n,
; GFX8: @llvm.amdgcn.mbcnt.hi(
; GFX8: @llvm.amdgcn.ballot.i64(i1 %c)
define void @wave_size(i1 %c, i32 %n) {
  %size = call i32 @llvm.amdgcn.wavefrontsize()
  %count = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %n)
  %mask = call i64 @llvm.amdgcn.ballot.i64(i1 %c)
  call void (...) @use(i32 %size, i32 %count, i64 %mask)
  ret void
}

; A zero times -3.0 is +0.0 here, and -0.0 in an fmul.
; CHECK-LABEL: @special_values(
; CHECK-NEXT: [[KEPT:%.+]] = call float @llvm.amdgcn.fmul.legacy(
; CHECK-NEXT: @use(float 0xFFF0000000000000, float 0.000000e+00, float 0.000000e+00, float [[KEPT]], float -4.375000e-01, double 0x3FE45F306DC9C882)
define void @special_values(float %x) {
  %log = call float @llvm.amdgcn.log.f32(float -0.0)
  %exp = call float @llvm.amdgcn.exp2.f32(float 0xFFF0000000000000)
  %zero = call float @llvm.amdgcn.fmul.legacy(float %x, float -0.0)
  %kept = call float @llvm.amdgcn.fmul.legacy(float %x, float -3.0)
  %offset = call float @llvm.amdgcn.cvt.off.f32.i4(i32 25)
  %segment = call double @llvm.amdgcn.trig.preop.f64(double 1.0, i32 0)
  call void (...) @use(float %log, float %exp, float %zero, float %kept, float %offset, double %segment)
  ret void
}
