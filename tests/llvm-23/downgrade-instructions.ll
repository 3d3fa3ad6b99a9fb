; `cargo xtask oracle downgrade-program` checks the values that these rewrites compute.
; RUN: preisel -S %s | FileCheck %s --implicit-check-not=llvm.pdep --implicit-check-not=llvm.pext --implicit-check-not=.p0

target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: @deposit_by_feature(
; CHECK-NEXT: %result = call i64 @llvm.x86.bmi.pdep.64(i64 %value, i64 %mask)
define i64 @deposit_by_feature(i64 %value, i64 %mask) "target-features"="+bmi2" {
  %result = call i64 @llvm.pdep.i64(i64 %value, i64 %mask)
  ret i64 %result
}

; CHECK-LABEL: @extract_by_cpu(
; CHECK-NEXT: %result = call i32 @llvm.x86.bmi.pext.32(i32 %value, i32 %mask)
define i32 @extract_by_cpu(i32 %value, i32 %mask) "target-cpu"="haswell" {
  %result = call i32 @llvm.pext.i32(i32 %value, i32 %mask)
  ret i32 %result
}

; CHECK-LABEL: @extract_by_loop(
; CHECK-NOT: call
; CHECK: label %bits.loop, label %bits.end
; CHECK: ret i32 %result
define i32 @extract_by_loop(i32 %value, i32 %mask) "target-cpu"="haswell" "target-features"="-bmi2" {
  %result = call i32 @llvm.pext.i32(i32 %value, i32 %mask)
  ret i32 %result
}

; CHECK-LABEL: @masked_division(
; CHECK-NEXT: [[DIVISOR:%.*]] = select <2 x i1> %mask, <2 x i32> %b, <2 x i32> splat (i32 1)
; CHECK-NEXT: %result = sdiv <2 x i32> %a, [[DIVISOR]]
define <2 x i32> @masked_division(<2 x i32> %a, <2 x i32> %b, <2 x i1> %mask) {
  %result = call <2 x i32> @llvm.masked.sdiv(<2 x i32> %a, <2 x i32> %b, <2 x i1> %mask)
  ret <2 x i32> %result
}

; CHECK-LABEL: @suffixes(
; CHECK-NEXT: call ptr @llvm.returnaddress(i32 0)
; CHECK-NEXT: call <2 x i32> @llvm.masked.expandload.v2i32(ptr %address,
define <2 x i32> @suffixes(<2 x i1> %mask) {
  %address = call ptr @llvm.returnaddress.p0(i32 0)
  %result = call <2 x i32> @llvm.masked.expandload.v2i32.p0(ptr %address, <2 x i1> %mask, <2 x i32> poison)
  ret <2 x i32> %result
}

; CHECK-LABEL: @maximum_number(
; CHECK: load atomic volatile i32, ptr %p syncscope("agent") monotonic
; CHECK: call float @llvm.maximumnum.f32(
; CHECK: cmpxchg volatile ptr %p, i32 {{.*}} syncscope("agent") acq_rel acquire
define float @maximum_number(ptr %p, float %value) {
  %old = atomicrmw volatile fmaximumnum ptr %p, float %value syncscope("agent") acq_rel
  ret float %old
}

; CHECK-LABEL: @whole_vector(
; CHECK: add <2 x i16>
; CHECK: cmpxchg ptr %p, i32 {{.*}} seq_cst seq_cst
define <2 x i16> @whole_vector(ptr %p, <2 x i16> %value) {
  %old = atomicrmw add ptr %p, <2 x i16> %value seq_cst
  ret <2 x i16> %old
}

; CHECK-LABEL: @per_element(
; CHECK: atomicrmw add ptr %p, i16 {{.*}} acquire, align 4
; CHECK: [[SECOND:%.*]] = getelementptr inbounds i8, ptr %p, i64 2
; CHECK: atomicrmw add ptr [[SECOND]], i16 {{.*}} acquire, align 2
define <2 x i16> @per_element(ptr %p, <2 x i16> %value) {
  %old = atomicrmw elementwise add ptr %p, <2 x i16> %value acquire
  ret <2 x i16> %old
}

; CHECK-LABEL: @vector_access(
; CHECK-NEXT: load atomic i32, ptr %p acquire, align 4
; CHECK: store atomic i32 {{.*}}, ptr %p release, align 4
define void @vector_access(ptr %p) {
  %value = load atomic <2 x half>, ptr %p acquire, align 4
  store atomic <2 x half> %value, ptr %p release, align 4
  ret void
}
