; RUN: preisel -S %s | FileCheck %s
; RUN: preisel %s | preisel -S | FileCheck %s

; CHECK: target datalayout = "{{.*}}e-p1:64:64-G1
; CHECK: target triple = "amdgcn-amd-amdhsa"
target datalayout = "e-pz1:64:64-G1"
target triple = "amdgpu9.42-amd-amdhsa"

; CHECK: module asm "; first"
; CHECK-NEXT: module asm "; second"
module asm "; first"
module asm(target_cpu: "gfx942") "; second"

; CHECK: @tenth = global float 0x3FB99999A0000000
; CHECK: @infinity = global half 0xH7C00
; CHECK: @nulls = global <2 x ptr> zeroinitializer
@tenth = global float 1.000000e-01
@infinity = global half +inf
@nulls = global <2 x ptr> splat (ptr null)

; CHECK: define void @default_cpu() [[DEFAULT:#[0-9]+]]
define void @default_cpu() {
  ret void
}

; CHECK: define void @own_cpu() [[OWN:#[0-9]+]]
define void @own_cpu() "target-cpu"="gfx950" {
  ret void
}

; CHECK: [[DEFAULT]] = { "target-cpu"="gfx942" }
; CHECK: [[OWN]] = { "target-cpu"="gfx950" }

; CHECK: = !{!"own_cpu", i8 0, !{{[0-9]+}}}
!cfi.functions = !{!0}
!0 = !{!"own_cpu", i8 0, i64 1234, !1}
!1 = !{i64 0, !"_ZTSFvvE"}
