; RUN: preisel -S -passes=atomic-expand -mtriple=aarch64 -codegen-opt-level=2 %s 2>/dev/null | FileCheck %s
; RUN: preisel -disable-output -passes=atomic-expand -mtriple=aarch64 %s 2>&1 | FileCheck %s --check-prefix=WARN

; CHECK-LABEL: @cpu_alias(
; CHECK-NEXT: atomicrmw add
define void @cpu_alias(ptr %p) "target-cpu"="apple-m1" {
  atomicrmw add ptr %p, i32 1 monotonic
  ret void
}

; CHECK-LABEL: @implied(
; CHECK-NEXT: atomicrmw add
define void @implied(ptr %p) "target-features"="-lse,+v8.2a" {
  atomicrmw add ptr %p, i32 1 monotonic
  ret void
}

; Without lse there is no lse128 either.
; CHECK-LABEL: @cleared(
; CHECK: llvm.aarch64.ldxp
define void @cleared(ptr %p) "target-features"="+lse128,-lse" {
  atomicrmw xchg ptr %p, i128 1 monotonic
  ret void
}

; CHECK-LABEL: @unknown(
; CHECK: llvm.aarch64.ldxr
; WARN: warning: atomic-expand ignores the unknown CPU 'cortex-a5x'; did you mean 'cortex-a53'
; WARN: warning: atomic-expand ignores the unknown feature 'lsee'; did you mean 'lse'
define void @unknown(ptr %p) "target-cpu"="cortex-a5x" "target-features"="+lsee" {
  atomicrmw add ptr %p, i32 1 monotonic
  ret void
}
