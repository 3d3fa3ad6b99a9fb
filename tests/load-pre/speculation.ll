; RUN: preisel -S -passes=load-pre %s | FileCheck %s
; LLVM22: differs: it takes dereferenceable to hold in the whole function, and speculates loads of poison addresses.
; Each load of %value moves above @may_exit only if %p is dereferenceable at the end of %skip.

@global = global [2 x i32] zeroinitializer, align 4

declare void @may_exit() memory(none)
declare void @unknown()
declare void @consume(i32)
declare void @reads() memory(read)
declare void @barrier() convergent memory(none)
declare void @may_synchronize() nofree
declare void @may_free() nosync
declare void @keeps_memory() nofree nosync
declare i32 @setjmp() nofree nosync returns_twice
declare align 4 dereferenceable(4) ptr @get_reference()

; CHECK-LABEL: @calls_that_cannot_free(
; CHECK: %value.pre = load i32
; CHECK: %value = phi i32
define i32 @calls_that_cannot_free(i1 %flag, ptr align 4 dereferenceable(4) %p, ptr %q) {
entry:
  call void @reads()
  call void @keeps_memory()
  call void @llvm.memset(ptr %q, i8 0, i64 64, i1 false)
  store atomic i8 0, ptr %q monotonic, align 1
  br i1 %flag, label %write, label %skip
write:
  store i32 5, ptr %p
  br label %join
skip:
  br label %join
join:
  call void @may_exit()
  %value = load i32, ptr %p
  ret i32 %value
}

; CHECK-LABEL: @free_in_dominator(
; CHECK: call void @may_exit()
; CHECK-NEXT: %value = load i32
define i32 @free_in_dominator(i1 %flag, ptr align 4 dereferenceable(4) %p) {
entry:
  call void @unknown()
  br i1 %flag, label %write, label %skip
write:
  store i32 5, ptr %p
  br label %join
skip:
  br label %join
join:
  call void @may_exit()
  %value = load i32, ptr %p
  ret i32 %value
}

; CHECK-LABEL: @nofree_without_nosync(
; CHECK: call void @may_exit()
; CHECK-NEXT: %value = load i32
define i32 @nofree_without_nosync(i1 %flag, ptr align 4 dereferenceable(4) %p) {
entry:
  br i1 %flag, label %write, label %skip
write:
  store i32 5, ptr %p
  br label %join
skip:
  call void @may_synchronize()
  br label %join
join:
  call void @may_exit()
  %value = load i32, ptr %p
  ret i32 %value
}

; CHECK-LABEL: @nosync_without_nofree(
; CHECK: call void @may_exit()
; CHECK-NEXT: %value = load i32
define i32 @nosync_without_nofree(i1 %flag, ptr align 4 dereferenceable(4) %p) {
entry:
  br i1 %flag, label %write, label %skip
write:
  store i32 5, ptr %p
  br label %join
skip:
  call void @may_free()
  br label %join
join:
  call void @may_exit()
  %value = load i32, ptr %p
  ret i32 %value
}

; CHECK-LABEL: @convergent_call(
; CHECK: call void @may_exit()
; CHECK-NEXT: %value = load i32
define i32 @convergent_call(i1 %flag, ptr align 4 dereferenceable(4) %p) {
entry:
  br i1 %flag, label %write, label %skip
write:
  store i32 5, ptr %p
  br label %join
skip:
  call void @barrier()
  br label %join
join:
  call void @may_exit()
  %value = load i32, ptr %p
  ret i32 %value
}

; CHECK-LABEL: @unknown_bundle(
; CHECK: call void @may_exit()
; CHECK-NEXT: %value = load i32
define i32 @unknown_bundle(i1 %flag, ptr align 4 dereferenceable(4) %p) {
entry:
  br i1 %flag, label %write, label %skip
write:
  store i32 5, ptr %p
  br label %join
skip:
  call void @keeps_memory() ["unknown"()]
  br label %join
join:
  call void @may_exit()
  %value = load i32, ptr %p
  ret i32 %value
}

; CHECK-LABEL: @second_return(
; CHECK: call void @may_exit()
; CHECK-NEXT: %value = load i32
define i32 @second_return(i1 %flag, ptr align 4 dereferenceable(4) %p) {
entry:
  br i1 %flag, label %write, label %skip
write:
  store i32 5, ptr %p
  br label %join
skip:
  call i32 @setjmp()
  br label %join
join:
  call void @may_exit()
  %value = load i32, ptr %p
  ret i32 %value
}

; CHECK-LABEL: @release_store(
; CHECK: call void @may_exit()
; CHECK-NEXT: %value = load i32
define i32 @release_store(i1 %flag, ptr align 4 dereferenceable(4) %p, ptr %q) {
entry:
  br i1 %flag, label %write, label %skip
write:
  store i32 5, ptr %p
  br label %join
skip:
  store atomic i8 0, ptr %q release, align 1
  br label %join
join:
  call void @may_exit()
  %value = load i32, ptr %p
  ret i32 %value
}

; CHECK-LABEL: @release_fence(
; CHECK: call void @may_exit()
; CHECK-NEXT: %value = load i32
define i32 @release_fence(i1 %flag, ptr align 4 dereferenceable(4) %p) {
entry:
  br i1 %flag, label %write, label %skip
write:
  store i32 5, ptr %p
  br label %join
skip:
  fence release
  br label %join
join:
  call void @may_exit()
  %value = load i32, ptr %p
  ret i32 %value
}

; CHECK-LABEL: @volatile_memset(
; CHECK: call void @may_exit()
; CHECK-NEXT: %value = load i32
define i32 @volatile_memset(i1 %flag, ptr align 4 dereferenceable(4) %p, ptr %q) {
entry:
  br i1 %flag, label %write, label %skip
write:
  store i32 5, ptr %p
  br label %join
skip:
  call void @llvm.memset(ptr %q, i8 0, i64 64, i1 true) nosync
  br label %join
join:
  call void @may_exit()
  %value = load i32, ptr %p
  ret i32 %value
}

; CHECK-LABEL: @function_frees_nothing(
; CHECK: %value.pre = load i32
; CHECK: %value = phi i32
define i32 @function_frees_nothing(i1 %flag, ptr align 4 dereferenceable(4) %p) nofree nosync {
entry:
  br i1 %flag, label %write, label %skip
write:
  store i32 5, ptr %p
  br label %join
skip:
  call void @unknown()
  br label %join
join:
  call void @may_exit()
  %value = load i32, ptr %p
  ret i32 %value
}

; CHECK-LABEL: @noalias_nofree_argument(
; CHECK: %value.pre = load i32
; CHECK: %value = phi i32
define i32 @noalias_nofree_argument(i1 %flag, ptr noalias nofree align 4 dereferenceable(4) %p) {
entry:
  br i1 %flag, label %write, label %skip
write:
  store i32 5, ptr %p
  br label %join
skip:
  call void @unknown()
  br label %join
join:
  call void @may_exit()
  %value = load i32, ptr %p
  ret i32 %value
}

; Another pointer may free the memory.
; CHECK-LABEL: @nofree_argument(
; CHECK: call void @may_exit()
; CHECK-NEXT: %value = load i32
define i32 @nofree_argument(i1 %flag, ptr nofree align 4 dereferenceable(4) %p) {
entry:
  br i1 %flag, label %write, label %skip
write:
  store i32 5, ptr %p
  br label %join
skip:
  call void @unknown()
  br label %join
join:
  call void @may_exit()
  %value = load i32, ptr %p
  ret i32 %value
}

; CHECK-LABEL: @byval_argument(
; CHECK: %value.pre = load i32
; CHECK: %value = phi i32
define i32 @byval_argument(i1 %flag, ptr byval(i32) align 4 %p) {
entry:
  br i1 %flag, label %write, label %skip
write:
  store i32 5, ptr %p
  br label %join
skip:
  call void @unknown()
  br label %join
join:
  call void @may_exit()
  %value = load i32, ptr %p
  ret i32 %value
}

; CHECK-LABEL: @result_after_free(
; CHECK: %value.pre = load i32
; CHECK: %value = phi i32
define i32 @result_after_free(i1 %flag) {
entry:
  call void @unknown()
  %p = call ptr @get_reference()
  br i1 %flag, label %write, label %skip
write:
  store i32 5, ptr %p
  br label %join
skip:
  br label %join
join:
  call void @may_exit()
  %value = load i32, ptr %p
  ret i32 %value
}

; A nofree function may free memory that was allocated while it ran.
; CHECK-LABEL: @result_before_free(
; CHECK: call void @may_exit()
; CHECK-NEXT: %value = load i32
define i32 @result_before_free(i1 %flag) nofree nosync {
entry:
  %p = call ptr @get_reference()
  br i1 %flag, label %write, label %skip
write:
  store i32 5, ptr %p
  br label %join
skip:
  call void @unknown()
  br label %join
join:
  call void @may_exit()
  %value = load i32, ptr %p
  ret i32 %value
}

; CHECK-LABEL: @metadata(
; CHECK: %value.pre = load i32
; CHECK: %value = phi i32
define i32 @metadata(i1 %flag, ptr %q) {
entry:
  %p = load ptr, ptr %q, !align !0, !dereferenceable !0
  br i1 %flag, label %write, label %skip
write:
  store i32 5, ptr %p
  br label %join
skip:
  br label %join
join:
  call void @may_exit()
  %value = load i32, ptr %p
  ret i32 %value
}

; CHECK-LABEL: @metadata_before_free(
; CHECK: call void @may_exit()
; CHECK-NEXT: %value = load i32
define i32 @metadata_before_free(i1 %flag, ptr %q) {
entry:
  %p = load ptr, ptr %q, !align !0, !dereferenceable !0
  br i1 %flag, label %write, label %skip
write:
  store i32 5, ptr %p
  br label %join
skip:
  call void @unknown()
  br label %join
join:
  call void @may_exit()
  %value = load i32, ptr %p
  ret i32 %value
}

; CHECK-LABEL: @non_null_metadata(
; CHECK: %value.pre = load i32
; CHECK: %value = phi i32
define i32 @non_null_metadata(i1 %flag, ptr %q) {
entry:
  %p = load ptr, ptr %q, !align !0, !dereferenceable_or_null !0, !nonnull !{}, !noundef !{}
  br i1 %flag, label %write, label %skip
write:
  store i32 5, ptr %p
  br label %join
skip:
  br label %join
join:
  call void @may_exit()
  %value = load i32, ptr %p
  ret i32 %value
}

; CHECK-LABEL: @maybe_null(
; CHECK: call void @may_exit()
; CHECK-NEXT: %value = load i32
define i32 @maybe_null(i1 %flag, ptr align 4 dereferenceable_or_null(4) %p) {
entry:
  br i1 %flag, label %write, label %skip
write:
  store i32 5, ptr %p
  br label %join
skip:
  br label %join
join:
  call void @may_exit()
  %value = load i32, ptr %p
  ret i32 %value
}

; CHECK-LABEL: @non_null_before_free(
; CHECK: call void @may_exit()
; CHECK-NEXT: %value = load i32
define i32 @non_null_before_free(i1 %flag, ptr nonnull noundef align 4 dereferenceable_or_null(4) %p) {
entry:
  br i1 %flag, label %write, label %skip
write:
  store i32 5, ptr %p
  br label %join
skip:
  call void @unknown()
  br label %join
join:
  call void @may_exit()
  %value = load i32, ptr %p
  ret i32 %value
}

; CHECK-LABEL: @assumption_after_free(
; CHECK: %value.pre = load i32
; CHECK: %value = phi i32
define i32 @assumption_after_free(i1 %flag, ptr align 4 %p) {
entry:
  call void @unknown()
  br i1 %flag, label %write, label %skip
write:
  store i32 5, ptr %p
  br label %join
skip:
  call void @llvm.assume(i1 true) ["dereferenceable"(ptr %p, i64 4)]
  br label %join
join:
  call void @may_exit()
  %value = load i32, ptr %p
  ret i32 %value
}

; CHECK-LABEL: @assumption_before_free(
; CHECK: call void @may_exit()
; CHECK-NEXT: %value = load i32
define i32 @assumption_before_free(i1 %flag, ptr align 4 %p) {
entry:
  call void @llvm.assume(i1 true) ["dereferenceable"(ptr %p, i64 4)]
  br i1 %flag, label %write, label %skip
write:
  store i32 5, ptr %p
  br label %join
skip:
  call void @unknown()
  br label %join
join:
  call void @may_exit()
  %value = load i32, ptr %p
  ret i32 %value
}

; CHECK-LABEL: @static_alloca(
; CHECK: %value.pre = load i32
; CHECK: %value = phi i32
define i32 @static_alloca(i1 %flag) {
entry:
  %p = alloca i32
  store ptr %p, ptr @global
  br i1 %flag, label %write, label %skip
write:
  store i32 5, ptr %p
  br label %join
skip:
  call void @unknown()
  br label %join
join:
  call void @may_exit()
  %value = load i32, ptr %p
  ret i32 %value
}

; CHECK-LABEL: @popped_alloca(
; CHECK: call void @may_exit()
; CHECK-NEXT: %value = load i32
define i32 @popped_alloca(i1 %flag) {
entry:
  %stack = call ptr @llvm.stacksave()
  %p = alloca inalloca i32
  br i1 %flag, label %write, label %skip
write:
  store i32 5, ptr %p
  br label %join
skip:
  call void @llvm.stackrestore(ptr %stack)
  br label %join
join:
  call void @may_exit()
  %value = load i32, ptr %p
  ret i32 %value
}

; CHECK-LABEL: @select_with_defined_condition(
; CHECK: %value.pre = load i32
; CHECK: %value = phi i32
define i32 @select_with_defined_condition(i1 %flag, i1 noundef %condition) {
entry:
  %p = select i1 %condition, ptr @global, ptr getelementptr (i8, ptr @global, i64 4)
  br i1 %flag, label %write, label %skip
write:
  store i32 5, ptr %p
  br label %join
skip:
  call void @unknown()
  br label %join
join:
  call void @may_exit()
  %value = load i32, ptr %p
  ret i32 %value
}

; CHECK-LABEL: @select_with_poison_condition(
; CHECK: call void @may_exit()
; CHECK-NEXT: %value = load i32
define i32 @select_with_poison_condition(i1 %flag, i1 %condition) {
entry:
  %p = select i1 %condition, ptr @global, ptr getelementptr (i8, ptr @global, i64 4)
  br i1 %flag, label %write, label %skip
write:
  store i32 5, ptr %p
  br label %join
skip:
  call void @unknown()
  br label %join
join:
  call void @may_exit()
  %value = load i32, ptr %p
  ret i32 %value
}

; CHECK-LABEL: @partial_sum_out_of_bounds(
; CHECK: call void @may_exit()
; CHECK-NEXT: %value = load i32
define i32 @partial_sum_out_of_bounds(i1 %flag) {
entry:
  %p = getelementptr inbounds [2 x i32], ptr @global, i64 2, i64 -3
  br i1 %flag, label %write, label %skip
write:
  store i32 5, ptr %p
  br label %join
skip:
  call void @unknown()
  br label %join
join:
  call void @may_exit()
  %value = load i32, ptr %p
  ret i32 %value
}

; CHECK-LABEL: @wrapping_indices(
; CHECK: %value.pre = load i32
; CHECK: %value = phi i32
define i32 @wrapping_indices(i1 %flag) {
entry:
  %p = getelementptr [2 x i32], ptr @global, i64 2, i64 -3
  br i1 %flag, label %write, label %skip
write:
  store i32 5, ptr %p
  br label %join
skip:
  call void @unknown()
  br label %join
join:
  call void @may_exit()
  %value = load i32, ptr %p
  ret i32 %value
}

; CHECK-LABEL: @free_in_earlier_iteration(
; CHECK: call void @may_exit()
; CHECK-NEXT: %value = load i32
define void @free_in_earlier_iteration(i1 %flag, ptr align 4 dereferenceable(4) %p) {
entry:
  br label %header
header:
  br i1 %flag, label %write, label %skip
write:
  store i32 5, ptr %p
  br label %join
skip:
  br label %join
join:
  call void @may_exit()
  %value = load i32, ptr %p
  call void @consume(i32 %value)
  br label %header
}

; The load in %other could serve both successors of %branch, but only by speculation.
; CHECK-LABEL: @identical_load_after_free(
; CHECK: call void @unknown()
; CHECK-NEXT: br i1
; CHECK: call void @may_exit()
; CHECK-NEXT: %value = load i32
define i32 @identical_load_after_free(i1 %flag, i1 %condition, ptr align 4 dereferenceable(4) %p) {
entry:
  br i1 %flag, label %write, label %branch
write:
  store i32 5, ptr %p
  br label %join
branch:
  call void @unknown()
  br i1 %condition, label %other, label %join
other:
  %identical = load i32, ptr %p
  ret i32 %identical
join:
  call void @may_exit()
  %value = load i32, ptr %p
  ret i32 %value
}

; A volatile access may trap, so the load of a pointer that may be invalid does not move above it.
; CHECK-LABEL: @volatile_load_may_trap(
; CHECK: load volatile
; CHECK-NEXT: %value = load i32
define i32 @volatile_load_may_trap(i1 %flag, ptr noalias %p, ptr %device) {
entry:
  br i1 %flag, label %write, label %join
write:
  store i32 5, ptr %p
  br label %join
join:
  %status = load volatile i8, ptr %device
  %value = load i32, ptr %p
  ret i32 %value
}

!0 = !{i64 4}
