; RUN: preisel -S -passes=atomic-expand -llvm-version=23 -mtriple=x86_64-linux-gnu %s | FileCheck %s --check-prefixes=CHECK,CAS,NATIVE
; RUN: preisel -S -passes=atomic-expand -llvm-version=23 -mtriple=aarch64-linux-gnu -mattr=+lse,+lsfe %s | FileCheck %s --check-prefixes=CHECK,CAS,NATIVE
; RUN: preisel -S -passes=atomic-expand -llvm-version=23 -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1250 %s | FileCheck %s --check-prefixes=CHECK,CAS,NATIVE
; RUN: preisel -S -passes=atomic-expand -llvm-version=23 -mtriple=aarch64-linux-gnu -codegen-opt-level=2 %s | FileCheck %s --check-prefixes=CHECK,A64
; RUN: preisel -S -passes=atomic-expand -llvm-version=23 -mtriple=armv7-linux-gnueabihf -codegen-opt-level=2 %s | FileCheck %s --check-prefixes=CHECK,ARM
; RUN: preisel -S -passes=atomic-expand -llvm-version=23 -mtriple=powerpc-linux-gnu %s | FileCheck %s --check-prefixes=CHECK,PPC,NATIVE
; RUN: preisel -S -passes=atomic-expand -llvm-version=23 -mtriple=thumbv6m-none-eabi %s | FileCheck %s --check-prefixes=CHECK,LIBRARY

; CHECK-LABEL: @maximumnum(
; CHECK: atomicrmw.start:
; CHECK: call float @llvm.maximumnum.f32(float %{{.+}}, float %v)
define float @maximumnum(ptr %p, float %v) {
  %old = atomicrmw fmaximumnum ptr %p, float %v monotonic
  ret float %old
}

; CHECK-LABEL: @minimumnum(
; CHECK: atomicrmw.start:
; CHECK: call <2 x half> @llvm.minimumnum.v2f16(<2 x half> %{{.+}}, <2 x half> %v)
define <2 x half> @minimumnum(ptr %p, <2 x half> %v) {
  %old = atomicrmw elementwise fminimumnum ptr %p, <2 x half> %v monotonic
  ret <2 x half> %old
}

; The addition precedes the reservation, because the conversion of this vector uses the stack.
; CHECK-LABEL: @add_vector(
; CHECK: atomicrmw.start:
; CHECK: add <2 x i16> %loaded, %v
; CAS: cmpxchg ptr %p, i32
; A64: @llvm.aarch64.ldxr
; ARM: @llvm.arm.ldrex
; PPC: @llvm.ppc.lwarx
; LIBRARY: @__atomic_compare_exchange_4(
define <2 x i16> @add_vector(ptr %p, <2 x i16> %v) {
  %old = atomicrmw add ptr %p, <2 x i16> %v monotonic
  ret <2 x i16> %old
}

; CHECK-LABEL: @add_register_vector(
; A64: @llvm.aarch64.ldxr
; CHECK: add <2 x i32> %{{.+}}, %v
; A64: @llvm.aarch64.stxr
define <2 x i32> @add_register_vector(ptr %p, <2 x i32> %v) {
  %old = atomicrmw elementwise add ptr %p, <2 x i32> %v monotonic
  ret <2 x i32> %old
}

; Inside a word, no borrow may reach the next element either.
; CHECK-LABEL: @subtract_narrow_vector(
; CHECK: sub <2 x i8> %{{.+}}, %v
define <2 x i8> @subtract_narrow_vector(ptr %p, <2 x i8> %v) {
  %old = atomicrmw sub ptr %p, <2 x i8> %v monotonic
  ret <2 x i8> %old
}

; CHECK-LABEL: @exchange_vector(
; NATIVE-NEXT: [[BITS:%.+]] = bitcast <2 x half> %v to i32
; NATIVE-NEXT: atomicrmw xchg ptr %p, i32 [[BITS]] monotonic
; A64: @llvm.aarch64.stxr
; ARM: @llvm.arm.strex
; LIBRARY: @__atomic_exchange_4(
define <2 x half> @exchange_vector(ptr %p, <2 x half> %v) {
  %old = atomicrmw elementwise xchg ptr %p, <2 x half> %v monotonic
  ret <2 x half> %old
}

; x86's flags describe one integer, not each element.
; CHECK-LABEL: @compare_elements(
; CHECK: sub <4 x i8> %loaded, %v
; CHECK: icmp eq <4 x i8>
define <4 x i1> @compare_elements(ptr %p, <4 x i8> %v) {
  %old = atomicrmw sub ptr %p, <4 x i8> %v monotonic
  %is_equal = icmp eq <4 x i8> %old, %v
  ret <4 x i1> %is_equal
}

; CHECK-LABEL: @undef_operand(
; CHECK: icmp sgt <2 x i16> %loaded, undef
define <2 x i16> @undef_operand(ptr %p) {
  %old = atomicrmw max ptr %p, <2 x i16> undef monotonic
  ret <2 x i16> %old
}

; CHECK-LABEL: @copy_vector(
; LIBRARY: @__atomic_store_4(
; NATIVE-NEXT: load atomic i32, ptr %p monotonic
; NATIVE: store atomic i32 %{{.+}}, ptr %q monotonic
define void @copy_vector(ptr %p, ptr %q) {
  %value = load atomic <2 x i16>, ptr %p monotonic, align 4
  store atomic <2 x i16> %value, ptr %q monotonic, align 4
  ret void
}
