; RUN: preisel -S -passes=load-pre %s | FileCheck %s --implicit-check-not=asm
; RUN: preisel -S -passes=arm-isolate-cmpxchg,load-pre -verify-each %s | FileCheck %s --check-prefix=RERUN
; RUN: printf '[profile.p]\ntriple = "armv7-linux-gnueabihf"\nbackend = "generic"\natomics.max-bits = 32\n' > %t.toml
; RUN: preisel -S -config=%t.toml -profile=p %s | FileCheck %s --implicit-check-not=asm
; RUN: preisel -S %s | not grep asm
; RUN: preisel -S -passes=load-pre -codegen-opt-level=1 %s | not grep asm
; RUN: preisel -S -passes=load-pre -mtriple=aarch64-linux %s | not grep asm
; REQUIRES: arm
; Any pipeline guards the functions that it changes, and only those.

target triple = "armv7-unknown-linux-gnueabihf"

; CHECK-LABEL: @changed(
; CHECK: [[LOW:%.*]] = trunc i32 %x to i16
; CHECK-NEXT: [[COPY:%.*]] = call i16 asm "", "=r,0"(i16 [[LOW]])
; CHECK-NEXT: cmpxchg ptr %p, i16 [[COPY]], i16 5
; RERUN: [[COPY:%.*]] = call i16 asm "", "=r,0"(
; RERUN-NEXT: cmpxchg ptr %p, i16 [[COPY]], i16 5
define i32 @changed(ptr %p, ptr %q, i32 %x) {
  store i32 %x, ptr %q
  %low = load i16, ptr %q
  %result = cmpxchg ptr %p, i16 %low, i16 5 monotonic monotonic
  ret i32 %x
}

; CHECK-LABEL: @unchanged(
; CHECK: cmpxchg ptr %p, i16 %low, i16 5
define void @unchanged(ptr %p, ptr %q) {
  %low = load i16, ptr %q
  %result = cmpxchg ptr %p, i16 %low, i16 5 monotonic monotonic
  ret void
}

; The retry loop of a 16-bit float needs no copy.
; RUN: preisel -S -passes=atomic-expand %s | FileCheck %s --check-prefix=LOOP
; LOOP-LABEL: @retry_loop(
; LOOP-NOT: asm
; LOOP: cmpxchg ptr %p, i16
define half @retry_loop(ptr %p, half %x) {
  %old = atomicrmw fadd ptr %p, half %x monotonic
  ret half %old
}
