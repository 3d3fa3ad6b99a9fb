; RUN: preisel -S -passes=atomic-expand -llvm-version=23 -mtriple=i686-linux-gnu -mattr=-x87 %s | FileCheck %s --check-prefixes=CHECK,X86
; RUN: preisel -S -passes=atomic-expand -llvm-version=23 -mtriple=armv7-linux-gnueabihf -codegen-opt-level=2 %s | FileCheck %s --check-prefixes=CHECK,ARM
; RUN: preisel -S -passes=atomic-expand -llvm-version=23 -mtriple=powerpc-linux-gnu %s | FileCheck %s --check-prefixes=CHECK,PPC

; CHECK-LABEL: @load_word(
; CHECK-NEXT: load atomic b32, ptr %p monotonic, align 4
define b32 @load_word(ptr %p) {
  %value = load atomic b32, ptr %p monotonic, align 4
  ret b32 %value
}

; CHECK-LABEL: @load_doubleword(
; X86: cmpxchg ptr %p, i64 0, i64 0 monotonic monotonic
; ARM: @llvm.arm.ldrexd(ptr %p)
; PPC: call i64 @__atomic_load_8(ptr %p, i32 0)
; CHECK: bitcast i64 %{{.+}} to b64
define b64 @load_doubleword(ptr %p) {
  %value = load atomic b64, ptr %p monotonic, align 8
  ret b64 %value
}

; CHECK-LABEL: @store_doubleword(
; CHECK-NEXT: [[BITS:%.+]] = bitcast b64 %v to i64
; X86: cmpxchg ptr %p, i64 %loaded, i64 [[BITS]] monotonic monotonic
; ARM: @llvm.arm.strexd(
; PPC: call void @__atomic_store_8(ptr %p, i64 [[BITS]], i32 0)
define void @store_doubleword(ptr %p, b64 %v) {
  store atomic b64 %v, ptr %p monotonic, align 8
  ret void
}
