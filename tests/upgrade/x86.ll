; One member of each family of x86's old intrinsics.
; RUN: preisel -S %s | FileCheck %s

; CHECK-LABEL: @arithmetic(
; CHECK-NEXT: %1 = bitcast <4 x i32> %a to <2 x i64>
; CHECK-NEXT: %2 = bitcast <4 x i32> %b to <2 x i64>
; CHECK-NEXT: %3 = shl <2 x i64> %1, splat (i64 32)
; CHECK-NEXT: %4 = ashr <2 x i64> %3, splat (i64 32)
; CHECK-NEXT: %5 = shl <2 x i64> %2, splat (i64 32)
; CHECK-NEXT: %6 = ashr <2 x i64> %5, splat (i64 32)
; CHECK-NEXT: %7 = mul <2 x i64> %4, %6
; CHECK-NEXT: %8 = call <4 x i32> @llvm.umin.v4i32(<4 x i32> %a, <4 x i32> %b)
; CHECK-NEXT: %9 = extractelement <2 x double> %x, i32 0
; CHECK-NEXT: %10 = extractelement <2 x double> %y, i32 0
; CHECK-NEXT: %11 = fdiv double %9, %10
; CHECK-NEXT: %12 = insertelement <2 x double> %x, double %11, i32 0
; CHECK-NEXT: %13 = fneg <2 x double> %x
; CHECK-NEXT: %14 = fneg <2 x double> %y
; CHECK-NEXT: %15 = call <2 x double> @llvm.fma.v2f64(<2 x double> %13, <2 x double> %y, <2 x double> %14)
; CHECK-NEXT: %16 = icmp uge <4 x i32> %a, %b
; CHECK-NEXT: %17 = sext <4 x i1> %16 to <4 x i32>
; CHECK-NEXT: %18 = call <4 x i32> @llvm.fshl.v4i32(<4 x i32> %a, <4 x i32> %a, <4 x i32> splat (i32 5))
; CHECK-NEXT: %19 = shufflevector <8 x i16> %h, <8 x i16> poison, <2 x i32> <i32 0, i32 1>
; CHECK-NEXT: %20 = sext <2 x i16> %19 to <2 x i64>
; CHECK-NEXT: %21 = shufflevector <8 x i16> %h, <8 x i16> %h, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
; CHECK-NEXT: %22 = bitcast <4 x i16> %21 to <4 x half>
; CHECK-NEXT: %cvtph2ps = fpext <4 x half> %22 to <4 x float>
; CHECK-NEXT: ret void
define void @arithmetic(<4 x i32> %a, <4 x i32> %b, <2 x double> %x, <2 x double> %y, <8 x i16> %h) {
  call <2 x i64> @llvm.x86.sse41.pmuldq(<4 x i32> %a, <4 x i32> %b)
  call <4 x i32> @llvm.x86.sse41.pminud(<4 x i32> %a, <4 x i32> %b)
  call <2 x double> @llvm.x86.sse2.div.sd(<2 x double> %x, <2 x double> %y)
  call <2 x double> @llvm.x86.fma.vfnmsub.pd(<2 x double> %x, <2 x double> %y, <2 x double> %y)
  call <4 x i32> @llvm.x86.xop.vpcomgeud(<4 x i32> %a, <4 x i32> %b)
  call <4 x i32> @llvm.x86.xop.vprotdi(<4 x i32> %a, i8 5)
  call <2 x i64> @llvm.x86.sse41.pmovsxwq(<8 x i16> %h)
  call <4 x float> @llvm.x86.vcvtph2ps.128(<8 x i16> %h)
  ret void
}

; CHECK-LABEL: @shuffles(
; CHECK-NEXT: %1 = shufflevector <4 x i64> %b, <4 x i64> zeroinitializer, <4 x i32> <i32 2, i32 3, i32 4, i32 5>
; CHECK-NEXT: %2 = shufflevector <2 x i64> %half, <2 x i64> poison, <4 x i32> <i32 0, i32 1, i32 2, i32 2>
; CHECK-NEXT: %3 = shufflevector <4 x i64> %a, <4 x i64> %2, <4 x i32> <i32 0, i32 1, i32 4, i32 5>
; CHECK-NEXT: %4 = shufflevector <8 x i16> %h, <8 x i16> %h, <8 x i32> <i32 0, i32 1, i32 2, i32 3, i32 7, i32 6, i32 5, i32 4>
; CHECK-NEXT: %cast = bitcast <2 x i64> %half to <16 x i8>
; CHECK-NEXT: %5 = shufflevector <16 x i8> %cast, <16 x i8> zeroinitializer, <16 x i32> <i32 3, i32 4, i32 5, i32 6, i32 7, i32 8, i32 9, i32 10, i32 11, i32 12, i32 13, i32 14, i32 15, i32 16, i32 17, i32 18>
; CHECK-NEXT: %cast1 = bitcast <16 x i8> %5 to <2 x i64>
; CHECK-NEXT: ret void
define void @shuffles(<4 x i64> %a, <4 x i64> %b, <2 x i64> %half, <8 x i16> %h) {
  call <4 x i64> @llvm.x86.avx2.vperm2i128(<4 x i64> %a, <4 x i64> %b, i8 -125)
  call <4 x i64> @llvm.x86.avx2.vinserti128(<4 x i64> %a, <2 x i64> %half, i8 1)
  call <8 x i16> @llvm.x86.sse2.pshufh.w(<8 x i16> %h, i8 27)
  call <2 x i64> @llvm.x86.sse2.psrl.dq(<2 x i64> %half, i32 24)
  ret void
}

; CHECK-LABEL: @masks(
; CHECK-NEXT: %1 = sub <4 x i32> %a, %b
; CHECK-NEXT: %2 = bitcast i8 %k to <8 x i1>
; CHECK-NEXT: %extract = shufflevector <8 x i1> %2, <8 x i1> %2, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
; CHECK-NEXT: %3 = select <4 x i1> %extract, <4 x i32> %1, <4 x i32> %off
; CHECK-NEXT: %4 = call <4 x i32> @llvm.x86.sse2.psrli.d(<4 x i32> %a, i32 3)
; CHECK-NEXT: %5 = icmp ult <4 x i32> %a, %b
; CHECK-NEXT: %6 = bitcast i8 %k to <8 x i1>
; CHECK-NEXT: %extract1 = shufflevector <8 x i1> %6, <8 x i1> %6, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
; CHECK-NEXT: %7 = and <4 x i1> %5, %extract1
; CHECK-NEXT: %8 = shufflevector <4 x i1> %7, <4 x i1> zeroinitializer, <8 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7>
; CHECK-NEXT: %9 = bitcast <8 x i1> %8 to i8
; CHECK-NEXT: %10 = call <4 x i32> @llvm.x86.avx512.vpermi2var.d.128(<4 x i32> %b, <4 x i32> %a, <4 x i32> %off)
; CHECK-NEXT: %11 = bitcast i8 %k to <8 x i1>
; CHECK-NEXT: %extract2 = shufflevector <8 x i1> %11, <8 x i1> %11, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
; CHECK-NEXT: %12 = select <4 x i1> %extract2, <4 x i32> %10, <4 x i32> zeroinitializer
; CHECK-NEXT: %13 = fneg <4 x float> %x
; CHECK-NEXT: %14 = extractelement <4 x float> %x, i64 0
; CHECK-NEXT: %15 = extractelement <4 x float> %x, i64 0
; CHECK-NEXT: %16 = extractelement <4 x float> %13, i64 0
; CHECK-NEXT: %17 = call float @llvm.x86.avx512.vfmadd.f32(float %14, float %15, float %16, i32 8)
; CHECK-NEXT: %18 = extractelement <4 x float> %x, i64 0
; CHECK-NEXT: %19 = bitcast i8 %k to <8 x i1>
; CHECK-NEXT: %20 = extractelement <8 x i1> %19, i64 0
; CHECK-NEXT: %21 = select i1 %20, float %17, float %18
; CHECK-NEXT: %22 = insertelement <4 x float> %x, float %21, i64 0
; CHECK-NEXT: ret void
define void @masks(<4 x i32> %a, <4 x i32> %b, <4 x i32> %off, <4 x float> %x, i8 %k) {
  call <4 x i32> @llvm.x86.avx512.mask.psub.d.128(<4 x i32> %a, <4 x i32> %b, <4 x i32> %off, i8 %k)
  call <4 x i32> @llvm.x86.avx512.mask.psrl.di.128(<4 x i32> %a, i32 3, <4 x i32> %off, i8 -1)
  call i8 @llvm.x86.avx512.mask.ucmp.d.128(<4 x i32> %a, <4 x i32> %b, i32 1, i8 %k)
  call <4 x i32> @llvm.x86.avx512.maskz.vpermt2var.d.128(<4 x i32> %a, <4 x i32> %b, <4 x i32> %off, i8 %k)
  call <4 x float> @llvm.x86.avx512.mask3.vfmsub.ss(<4 x float> %x, <4 x float> %x, <4 x float> %x, i8 %k, i32 8)
  ret void
}

; CHECK-LABEL: @memory(
; CHECK-NEXT: store <4 x float> %x, ptr %p, align 1
; CHECK-NEXT: %1 = load <2 x i64>, ptr %p, align 16, !nontemporal !{{[0-9]+}}
; CHECK-NEXT: %2 = bitcast i8 %k to <8 x i1>
; CHECK-NEXT: %extract = shufflevector <8 x i1> %2, <8 x i1> %2, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
; CHECK-NEXT: %3 = call <4 x i32> @llvm.masked.load.v4i32.p0(ptr align 16 %p, <4 x i1> %extract, <4 x i32> %a)
; CHECK-NEXT: %4 = call { i8, i32 } @llvm.x86.subborrow.32(i8 %k, i32 %n, i32 1)
; CHECK-NEXT: %5 = extractvalue { i8, i32 } %4, 1
; CHECK-NEXT: store i32 %5, ptr %p, align 1
; CHECK-NEXT: %6 = extractvalue { i8, i32 } %4, 0
; CHECK-NEXT: ret void
define void @memory(ptr %p, <4 x i32> %a, <4 x float> %x, i8 %k, i32 %n) {
  call void @llvm.x86.sse.storeu.ps(ptr %p, <4 x float> %x)
  call <2 x i64> @llvm.x86.sse41.movntdqa(ptr %p)
  call <4 x i32> @llvm.x86.avx512.mask.load.d.128(ptr %p, <4 x i32> %a, i8 %k)
  call i8 @llvm.x86.subborrow.u32(i8 %k, i32 %n, i32 1, ptr %p)
  ret void
}

; CHECK-LABEL: @other_types(
; CHECK-NEXT: %1 = call <4 x float> @llvm.x86.sse41.dpps(<4 x float> %x, <4 x float> %x, i8 113)
; CHECK-NEXT: %2 = bitcast <4 x i32> %a to <16 x i8>
; CHECK-NEXT: %3 = bitcast <4 x i32> %a to <16 x i8>
; CHECK-NEXT: %4 = call <4 x i32> @llvm.x86.avx512.vpdpbusd.128(<4 x i32> %a, <16 x i8> %2, <16 x i8> %3)
; CHECK-NEXT: ret void
define void @other_types(<4 x i32> %a, <4 x float> %x) {
  call <4 x float> @llvm.x86.sse41.dpps(<4 x float> %x, <4 x float> %x, i32 113)
  call <4 x i32> @llvm.x86.avx512.vpdpbusd.128(<4 x i32> %a, <4 x i32> %a, <4 x i32> %a)
  ret void
}
