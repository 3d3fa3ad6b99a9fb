; RUN: preisel -disable-output -passes='print<uniformity>' -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 %s 2>&1 | FileCheck %s --check-prefixes=CHECK,WAVE64 --implicit-check-not='DIVERGENT: {{(i32 |ptr )?}}%u' --implicit-check-not='DIVERGENT: %w'
; RUN: preisel -disable-output -passes='print<uniformity>' -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 %s 2>&1 | FileCheck %s --implicit-check-not='DIVERGENT: {{(i32 |ptr )?}}%u' --implicit-check-not='DIVERGENT: %w'
; Values named %d... are divergent, %u... uniform, and %w... uniform only in waves of 32.

declare i32 @helper()

; CHECK-LABEL: UniformityInfo for function 'kernel':
; CHECK-NEXT: ALL VALUES UNIFORM
define amdgpu_kernel void @kernel(i32 %u.n, ptr addrspace(1) %u.p) {
  store i32 %u.n, ptr addrspace(1) %u.p
  ret void
}

; CHECK-LABEL: function 'one_thread':
; CHECK-NEXT: ALL VALUES UNIFORM
define i32 @one_thread(i32 %u.n) "amdgpu-flat-work-group-size"="1,1" {
  %u.id = call i32 @llvm.amdgcn.workitem.id.x()
  ret i32 %u.id
}

; CHECK-LABEL: function 'memory_and_calls':
; CHECK-NEXT: DIVERGENT ARGUMENTS:
; CHECK-NEXT: DIVERGENT: i32 %d.n
; CHECK: DIVERGENT: %d.flat =
; CHECK: DIVERGENT: %d.private =
; CHECK: DIVERGENT: %d.at =
; CHECK: DIVERGENT: %d.indexed =
; CHECK: DIVERGENT: %d.rmw =
; CHECK: DIVERGENT: %d.exchange =
; CHECK: DIVERGENT: %d.call =
; CHECK: DIVERGENT: store i32 %d.n,
; CHECK: DIVERGENT: ret i32 %d.n
define i32 @memory_and_calls(i32 %d.n, ptr inreg %u.flat, ptr addrspace(3) inreg %u.lds) {
  %u.slot = alloca i32, addrspace(5)
  %d.flat = load i32, ptr %u.flat
  %d.private = load i32, ptr addrspace(5) %u.slot
  %u.shared = load volatile i32, ptr addrspace(3) %u.lds
  %d.at = getelementptr i32, ptr addrspace(3) %u.lds, i32 %d.n
  %d.indexed = load i32, ptr addrspace(3) %d.at
  %d.rmw = atomicrmw add ptr addrspace(3) %u.lds, i32 1 monotonic
  %d.exchange = cmpxchg ptr addrspace(3) %u.lds, i32 0, i32 1 monotonic monotonic
  %d.call = call i32 @helper()
  store i32 %d.n, ptr %u.flat
  ret i32 %d.n
}

; CHECK-LABEL: function 'intrinsics_and_asm':
; CHECK: DIVERGENT: %d.lane =
; CHECK: DIVERGENT: %d.swizzle =
; CHECK: DIVERGENT: %d.count =
; CHECK: DIVERGENT: %d.if =
; CHECK: DIVERGENT: %d.taken =
; CHECK: DIVERGENT: %d.vgpr =
; CHECK: DIVERGENT: %d.pair =
; CHECK: DIVERGENT: %d.second =
; CHECK: DIVERGENT: %d.register =
define amdgpu_ps void @intrinsics_and_asm(i32 inreg %u.n, i1 %d.c) {
  %d.lane = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %d.swizzle = call i32 @llvm.amdgcn.ds.swizzle(i32 %u.n, i32 1)
  %u.count = call i32 @llvm.ctpop.i32(i32 %u.n)
  %d.count = call i32 @llvm.ctpop.i32(i32 %d.lane)
  %u.first = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %d.lane)
  %u.votes = call i64 @llvm.amdgcn.ballot.i64(i1 %d.c)
  %d.if = call { i1, i64 } @llvm.amdgcn.if.i64(i1 %d.c)
  %d.taken = extractvalue { i1, i64 } %d.if, 0
  %u.mask = extractvalue { i1, i64 } %d.if, 1
  %u.sgpr = call i32 asm "", "=s,v"(i32 %d.lane)
  %d.vgpr = call i32 asm "", "=v"()
  %d.pair = call { i32, i32 } asm "", "=s,=v"()
  %u.part = extractvalue { i32, i32 } %d.pair, 0
  %d.second = extractvalue { i32, i32 } %d.pair, 1
  %d.register = call i32 @llvm.read_register.i32(metadata !{!"v3"})
  %u.register = call i32 @llvm.read_register.i32(metadata !{!"vcc_lo"})
  ret void
}

; CHECK-LABEL: function 'rows_of_32':
; CHECK: DIVERGENT: %d.x =
; WAVE64: DIVERGENT: %w.y =
; WAVE64: DIVERGENT: %w.by32 =
; CHECK: DIVERGENT: %d.by16 =
define amdgpu_kernel void @rows_of_32() !reqd_work_group_size !{i32 32, i32 4, i32 1} {
  %d.x = call i32 @llvm.amdgcn.workitem.id.x()
  %w.y = call i32 @llvm.amdgcn.workitem.id.y()
  %u.z = call i32 @llvm.amdgcn.workitem.id.z()
  %u.by64 = lshr i32 %d.x, 6
  %w.by32 = lshr i32 %d.x, 5
  %d.by16 = lshr i32 %d.x, 4
  %u.rounded = and i32 %d.x, -64
  ret void
}

; A wave can hold the end of one row and the start of the next.
; CHECK-LABEL: function 'rows_of_100':
; CHECK: DIVERGENT: %d.y =
; CHECK: DIVERGENT: %d.by64 =
define amdgpu_kernel void @rows_of_100() !reqd_work_group_size !{i32 100, i32 2, i32 1} {
  %d.x = call i32 @llvm.amdgcn.workitem.id.x()
  %d.y = call i32 @llvm.amdgcn.workitem.id.y()
  %d.by64 = lshr i32 %d.x, 6
  ret void
}

declare i32 @pure(i32) nodivergencesource

; CHECK-LABEL: function 'no_divergence_source':
; CHECK: DIVERGENT: %d.result =
define void @no_divergence_source(i32 inreg %u.same, i32 %d.lane) {
  %u.result = call i32 @pure(i32 %u.same)
  %d.result = call i32 @pure(i32 %d.lane)
  ret void
}
