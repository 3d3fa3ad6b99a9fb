; Prints a checksum of the operations that the conversion to LLVM 22 rewrites, on pseudorandom operands.

target triple = "x86_64-unknown-linux-gnu"

@format = private constant [9 x i8] c"%016llx\0A\00"
@state = internal global i64 88172645463325252
@checksum = internal global i64 0
@memory = internal global i64 0, align 8

declare i32 @printf(ptr, ...)

; A step of a linear congruential generator, rotated so that the low bits are random too.
define internal i64 @get_random() {
  %state = load i64, ptr @state
  %product = mul i64 %state, 6364136223846793005
  %next = add i64 %product, 1442695040888963407
  store i64 %next, ptr @state
  %result = call i64 @llvm.fshl(i64 %next, i64 %next, i64 32)
  ret i64 %result
}

define internal void @add_to_checksum(i64 %value) {
  %old = load i64, ptr @checksum
  %product = mul i64 %old, 1099511628211
  %new = add i64 %product, %value
  store i64 %new, ptr @checksum
  ret void
}

define internal void @add_pair_to_checksum(<2 x i32> %pair) {
  %value = bitcast <2 x i32> %pair to i64
  call void @add_to_checksum(i64 %value)
  ret void
}

define internal void @check_bit_operations(i64 %a, i64 %b) {
  %deposited = call i64 @llvm.pdep(i64 %a, i64 %b)
  call void @add_to_checksum(i64 %deposited)
  %extracted = call i64 @llvm.pext(i64 %a, i64 %b)
  call void @add_to_checksum(i64 %extracted)
  ; Narrow masks are often zero or all ones.
  %narrow_a = trunc i64 %a to i3
  %narrow_b = trunc i64 %b to i3
  %narrow_deposited = call i3 @llvm.pdep(i3 %narrow_a, i3 %narrow_b)
  %narrow_extracted = call i3 @llvm.pext(i3 %narrow_a, i3 %narrow_b)
  %low = zext i3 %narrow_deposited to i64
  call void @add_to_checksum(i64 %low)
  %high = zext i3 %narrow_extracted to i64
  call void @add_to_checksum(i64 %high)
  ret void
}

define internal void @check_vector_operations(<2 x i32> %a, <2 x i32> %b) {
  %deposited = call <2 x i32> @llvm.pdep(<2 x i32> %a, <2 x i32> %b)
  call void @add_pair_to_checksum(<2 x i32> %deposited)
  %extracted = call <2 x i32> @llvm.pext(<2 x i32> %a, <2 x i32> %b)
  call void @add_pair_to_checksum(<2 x i32> %extracted)
  ; A quarter of the divisors are zero, and masked.
  %divisor = and <2 x i32> %b, splat (i32 6)
  %mask = icmp ne <2 x i32> %divisor, zeroinitializer
  %quotient = call <2 x i32> @llvm.masked.sdiv(<2 x i32> %a, <2 x i32> %divisor, <2 x i1> %mask)
  %remainder = call <2 x i32> @llvm.masked.urem(<2 x i32> %a, <2 x i32> %divisor, <2 x i1> %mask)
  %both = xor <2 x i32> %quotient, %remainder
  %active = select <2 x i1> %mask, <2 x i32> %both, <2 x i32> zeroinitializer
  call void @add_pair_to_checksum(<2 x i32> %active)
  ret void
}

define internal void @check_atomics(<2 x i32> %a, <2 x i32> %b) {
  store atomic <2 x i32> %a, ptr @memory release, align 8
  %first = atomicrmw elementwise uinc_wrap ptr @memory, <2 x i32> %b acquire
  call void @add_pair_to_checksum(<2 x i32> %first)
  %second = atomicrmw nand ptr @memory, <2 x i32> %b seq_cst
  call void @add_pair_to_checksum(<2 x i32> %second)
  %floats = sitofp <2 x i32> %a to <2 x float>
  %third = atomicrmw fmaximumnum ptr @memory, <2 x float> %floats monotonic
  %last = load atomic <2 x i32>, ptr @memory acquire, align 8
  call void @add_pair_to_checksum(<2 x i32> %last)
  ret void
}

define i32 @main() {
entry:
  br label %loop

loop:
  %index = phi i32 [ 0, %entry ], [ %next, %loop ]
  %a = call i64 @get_random()
  %b = call i64 @get_random()
  %pair_a = bitcast i64 %a to <2 x i32>
  %pair_b = bitcast i64 %b to <2 x i32>
  call void @check_bit_operations(i64 %a, i64 %b)
  call void @check_vector_operations(<2 x i32> %pair_a, <2 x i32> %pair_b)
  call void @check_atomics(<2 x i32> %pair_a, <2 x i32> %pair_b)
  %next = add i32 %index, 1
  %is_done = icmp eq i32 %next, 10000
  br i1 %is_done, label %exit, label %loop

exit:
  %checksum = load i64, ptr @checksum
  call i32 (ptr, ...) @printf(ptr @format, i64 %checksum)
  ret i32 0
}
