; As in opt, these are upgraded when they come from bitcode, and stand as they are in text.
; RUN: preisel %s | preisel -S | FileCheck %s
; RUN: preisel -S %s | FileCheck %s --check-prefix=TEXT

; CHECK: "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
; TEXT: "e-m:e-i64:64-f80:128-n8:16:32:64-S128"
target datalayout = "e-m:e-i64:64-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

declare ptr @objc_retain(ptr)
declare void @callee()

; CHECK: define void @old(ptr %p) #[[OLD:[0-9]+]] section "hot"
; CHECK-NEXT: call void @callee() #[[CALL:[0-9]+]]
; CHECK-NEXT: %kept = tail call ptr @llvm.objc.retain(ptr %p)
; CHECK-NEXT: atomicrmw fadd {{.*}}, !amdgpu.no.fine.grained.host.memory
; TEXT: %kept = tail call ptr @objc_retain(ptr %p)
define void @old(ptr %p) #0 {
  call void @callee() strictfp
  %kept = tail call ptr @objc_retain(ptr %p)
  atomicrmw fadd ptr %p, float 1.0 monotonic
  ret void
}

; CHECK: #[[OLD]] = { null_pointer_is_valid "frame-pointer"="all" }
; CHECK: #[[CALL]] = { nobuiltin }
; TEXT: "no-frame-pointer-elim"="true"
attributes #0 = {
  "no-frame-pointer-elim"="true" "null-pointer-is-valid"="true" "implicit-section-name"="hot"
  "amdgpu-unsafe-fp-atomics"="true"
}

; CHECK: !{i32 1, !"clang.arc.retainAutoreleasedReturnValueMarker", !"nop ; marker"}
!clang.arc.retainAutoreleasedReturnValueMarker = !{!0}
!0 = !{!"nop # marker"}
