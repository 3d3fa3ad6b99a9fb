; RUN: preisel -disable-output -passes='print<uniformity>' %s 2>&1 | FileCheck %s --implicit-check-not=DIVERGENT
; LLVM22: differs: it calls all of these uniform.
; Every operand is uniform, but the result depends on other lanes or on private memory.

target triple = "amdgcn-amd-amdhsa"

declare i32 @llvm.amdgcn.of.a.later.release(i32)

; CHECK: DIVERGENT: %inactive =
; CHECK: DIVERGENT: %half =
; CHECK: DIVERGENT: %permute =
; CHECK: DIVERGENT: %gather_lanes =
; CHECK: DIVERGENT: %counter =
; CHECK: DIVERGENT: %decrement =
; CHECK: DIVERGENT: %barrier =
; CHECK: DIVERGENT: %register =
; CHECK: DIVERGENT: %later =
; CHECK: DIVERGENT: %masked =
; CHECK: DIVERGENT: %gather =
; CHECK: DIVERGENT: %predicated =
; CHECK: DIVERGENT: %relative =
; CHECK: DIVERGENT: %argument =
define amdgpu_kernel void @sources(i32 %x, ptr addrspace(5) %private, ptr %flat, <2 x ptr addrspace(5)> %pointers, ptr addrspace(3) %local, ptr addrspace(1) %global, <2 x i1> %mask) {
  %inactive = call i32 @llvm.amdgcn.set.inactive.i32(i32 %x, i32 0)
  %half = call i32 @llvm.amdgcn.permlane64.i32(i32 %x)
  %permute = call i32 @llvm.amdgcn.ds.permute(i32 0, i32 %x)
  %gather_lanes = call i32 @llvm.amdgcn.ds.bpermute(i32 0, i32 %x)
  %counter = call i32 @llvm.amdgcn.ds.add.gs.reg.rtn.i32(i32 %x, i32 16)
  %decrement = call i32 @llvm.amdgcn.ds.sub.gs.reg.rtn.i32(i32 %x, i32 16)
  %barrier = call i64 @llvm.amdgcn.ds.atomic.barrier.arrive.rtn.b64(ptr addrspace(3) %local, i64 1)
  %register = call i32 @llvm.read_volatile_register.i32(metadata !{!"v0"})
  %later = call i32 @llvm.amdgcn.of.a.later.release(i32 %x)
  %masked = call <2 x i32> @llvm.masked.load.v2i32.p5(ptr addrspace(5) align 4 %private, <2 x i1> %mask, <2 x i32> poison)
  %gather = call <2 x i32> @llvm.masked.gather.v2i32.v2p5(<2 x ptr addrspace(5)> align 4 %pointers, <2 x i1> %mask, <2 x i32> poison)
  %predicated = call <2 x i32> @llvm.vp.load.v2i32.p0(ptr %flat, <2 x i1> %mask, i32 2)
  %relative = call ptr @llvm.load.relative.i32(ptr %flat, i32 0)
  %argument = va_arg ptr addrspace(5) %private, i32

  %uniform_masked = call <2 x i32> @llvm.masked.load.v2i32.p1(ptr addrspace(1) align 4 %global, <2 x i1> %mask, <2 x i32> poison)
  %uniform_register = call i32 @llvm.read_volatile_register.i32(metadata !{!"s0"})
  %uniform_query = call i1 @llvm.amdgcn.is.private(ptr %flat)
  ret void
}
