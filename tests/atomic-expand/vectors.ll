; RUN: preisel -S -passes=atomic-expand -mtriple=i686-linux-gnu -mattr=-x87 %s | FileCheck %s --check-prefixes=CHECK,X86
; RUN: preisel -S -passes=atomic-expand -mtriple=armv7-linux-gnueabihf -codegen-opt-level=2 %s | FileCheck %s --check-prefixes=CHECK,ARM
; RUN: preisel -S -passes=atomic-expand -mtriple=xcore %s | FileCheck %s --check-prefixes=CHECK,XCORE
; LLVM22: differs: it makes invalid IR from these.

; CHECK-LABEL: @load_floats(
; X86: cmpxchg ptr %p, i64 0, i64 0 acquire acquire
; ARM: call { i32, i32 } @llvm.arm.ldrexd(ptr %p)
; XCORE: call i64 @__atomic_load_8(ptr %p, i32 2)
; CHECK: bitcast i64 %{{.*}} to <2 x float>
define <2 x float> @load_floats(ptr %p) {
  %r = load atomic <2 x float>, ptr %p acquire, align 8
  ret <2 x float> %r
}

; CHECK-LABEL: @store_pointers(
; CHECK-NEXT: [[LANES:%.*]] = ptrtoint <2 x ptr> %v to <2 x i32>
; CHECK-NEXT: [[BITS:%.*]] = bitcast <2 x i32> [[LANES]] to i64
; X86: cmpxchg ptr %p, i64 %loaded, i64 [[BITS]] monotonic monotonic
; ARM: call i32 @llvm.arm.strexd(
; XCORE: call void @__atomic_store_8(ptr %p, i64 [[BITS]], i32 0)
define void @store_pointers(ptr %p, <2 x ptr> %v) {
  store atomic <2 x ptr> %v, ptr %p unordered, align 8
  ret void
}
