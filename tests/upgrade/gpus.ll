; Old intrinsics of AMDGPU and NVPTX, and NVPTX's annotations.
; RUN: preisel -S %s | FileCheck %s

; CHECK-LABEL: @amdgpu(
; CHECK-NEXT: %1 = atomicrmw volatile udec_wrap ptr %flat, i32 9 syncscope("agent") monotonic, align 4, !noalias.addrspace !{{[0-9]+}}, !amdgpu.no.fine.grained.memory !{{[0-9]+}}
; CHECK-NEXT: %2 = atomicrmw fadd ptr addrspace(1) %global, float 1.000000e+00 syncscope("agent") seq_cst, align 4, !amdgpu.no.fine.grained.memory !{{[0-9]+}}, !amdgpu.ignore.denormal.mode !{{[0-9]+}}
; CHECK-NEXT: %3 = bitcast <2 x i16> %pair to <2 x bfloat>
; CHECK-NEXT: %4 = atomicrmw fadd ptr addrspace(3) %local, <2 x bfloat> %3 syncscope("agent") seq_cst, align 4
; CHECK-NEXT: %5 = bitcast <2 x bfloat> %4 to <2 x i16>
; CHECK-NEXT: %6 = call float @llvm.amdgcn.global.atomic.fmin.num.f32.p1.f32(ptr addrspace(1) %global, float 1.000000e+00)
; CHECK-NEXT: %7 = call half @llvm.ldexp.f16.i32(half 0xH3C00, i32 3)
; CHECK-NEXT: ret void
define void @amdgpu(ptr %flat, ptr addrspace(1) %global, ptr addrspace(3) %local, <2 x i16> %pair) {
  call i32 @llvm.amdgcn.atomic.dec.i32.p0(ptr %flat, i32 9, i32 2, i32 0, i1 true)
  call float @llvm.amdgcn.global.atomic.fadd.f32.p1.f32(ptr addrspace(1) %global, float 1.0)
  call <2 x i16> @llvm.amdgcn.ds.fadd.v2bf16(ptr addrspace(3) %local, <2 x i16> %pair)
  call float @llvm.amdgcn.global.atomic.fmin.num.f32.p1.f32(ptr addrspace(1) %global, float 1.0)
  call half @llvm.amdgcn.ldexp.f16(half 1.0, i32 3)
  ret void
}

; CHECK-LABEL: define ptx_kernel void @nvptx(ptr alignstack(8) %p,
; CHECK-NEXT: %ctpop = call i64 @llvm.ctpop.i64(i64 %wide)
; CHECK-NEXT: %ctpop.trunc = trunc i64 %ctpop to i32
; CHECK-NEXT: %1 = bitcast i16 %bits to bfloat
; CHECK-NEXT: %2 = call bfloat @llvm.nvvm.neg.bf16(bfloat %1)
; CHECK-NEXT: %3 = bitcast bfloat %2 to i16
; CHECK-NEXT: %4 = addrspacecast ptr %p to ptr addrspace(1)
; CHECK-NEXT: %5 = load i32, ptr addrspace(1) %4, align 4, !invariant.load !{{[0-9]+}}
; CHECK-NEXT: call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
; CHECK-NEXT: ret void
define void @nvptx(ptr %p, i64 %wide, i16 %bits) {
  call i32 @llvm.nvvm.popc.ll(i64 %wide)
  call i16 @llvm.nvvm.neg.bf16(i16 %bits)
  call i32 @llvm.nvvm.ldg.global.i.i32.p0(ptr %p, i32 4)
  call void @llvm.nvvm.barrier0()
  ret void
}

; CHECK: "nvvm.maxntid"="64,1,4"
; CHECK: !{ptr @nvptx, !"own", i32 5}
!nvvm.annotations = !{!0, !1}
!0 = !{ptr @nvptx, !"kernel", i32 1, !"maxntidz", i32 4, !"align", i32 65544, !"own", i32 5}
!1 = !{ptr @nvptx, !"maxntidx", i32 64}
