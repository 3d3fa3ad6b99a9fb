; RUN: preisel -S -passes=load-pre %s | FileCheck %s
; LLVM22: differs: it ignores the second return of setjmp, and rules out a word-sized access to a smaller object.
; Captures and writes that the CFG, the callee's attributes or the object's size do not show.

@address = global ptr null
@word = global i32 0
@byte = global i8 0, align 1

declare void @unknown()
declare i32 @setjmp() returns_twice
declare i32 @pure_setjmp() returns_twice memory(none)
declare void @read_argument(ptr readonly captures(none))

; CHECK-LABEL: @capture_after_load(
; CHECK-NOT: %value = load
; CHECK: ret i32 1
define i32 @capture_after_load() {
  %slot = alloca i32
  store i32 1, ptr %slot
  call void @unknown()
  %value = load i32, ptr %slot
  store ptr %slot, ptr @address
  call void @unknown()
  ret i32 %value
}

; CHECK-LABEL: @capture_before_second_return(
; CHECK: %value = load i32
; CHECK: ret i32 %value
define i32 @capture_before_second_return() {
  %slot = alloca i32
  call i32 @setjmp()
  store i32 1, ptr %slot
  call void @unknown()
  %value = load i32, ptr %slot
  store ptr %slot, ptr @address
  call void @unknown()
  ret i32 %value
}

; CHECK-LABEL: @capture_before_builtin_second_return(
; CHECK: %value = load i32
; CHECK: ret i32 %value
define i32 @capture_before_builtin_second_return(ptr %buffer) {
  %slot = alloca i32
  call i32 @llvm.eh.sjlj.setjmp(ptr %buffer)
  store i32 1, ptr %slot
  call void @unknown()
  %value = load i32, ptr %slot
  store ptr %slot, ptr @address
  call void @unknown()
  ret i32 %value
}

; CHECK-LABEL: @load_before_setjmp(
; CHECK-NOT: %value = load
; CHECK: ret i32 1
define i32 @load_before_setjmp() {
  %slot = alloca i32
  store i32 1, ptr %slot
  call void @unknown()
  %value = load i32, ptr %slot
  call i32 @setjmp()
  store ptr %slot, ptr @address
  call void @unknown()
  ret i32 %value
}

; CHECK-LABEL: @never_captured_after_setjmp(
; CHECK-NOT: %value = load
; CHECK: ret i32 1
define i32 @never_captured_after_setjmp() {
  %slot = alloca i32
  call i32 @setjmp()
  store i32 1, ptr %slot
  call void @unknown()
  %value = load i32, ptr %slot
  ret i32 %value
}

; CHECK-LABEL: @setjmp_in_loop(
; CHECK: %value = load i32
; CHECK: ret i32 %value
define i32 @setjmp_in_loop(i1 %flag) {
entry:
  %slot = alloca i32
  br label %loop
loop:
  call i32 @setjmp()
  br i1 %flag, label %loop, label %exit
exit:
  store i32 1, ptr %slot
  call void @unknown()
  %value = load i32, ptr %slot
  store ptr %slot, ptr @address
  call void @unknown()
  ret i32 %value
}

; CHECK-LABEL: @second_return_overrides_memory_attribute(
; CHECK: %value = load i32
; CHECK: ret i32 %value
define i32 @second_return_overrides_memory_attribute() {
  store i32 1, ptr @word
  call i32 @pure_setjmp()
  %value = load i32, ptr @word
  store i32 2, ptr @word
  call void @unknown()
  ret i32 %value
}

; CHECK-LABEL: @volatile_load_captures(
; CHECK: %value = load i32
; CHECK: ret i32 %value
define i32 @volatile_load_captures() {
  %slot = alloca i32
  load volatile i32, ptr %slot
  store i32 1, ptr %slot
  call void @unknown()
  %value = load i32, ptr %slot
  ret i32 %value
}

; CHECK-LABEL: @volatile_rmw_captures(
; CHECK: %value = load i32
; CHECK: ret i32 %value
define i32 @volatile_rmw_captures() {
  %slot = alloca i32
  atomicrmw volatile add ptr %slot, i32 1 monotonic
  store i32 1, ptr %slot
  call void @unknown()
  %value = load i32, ptr %slot
  ret i32 %value
}

; CHECK-LABEL: @volatile_cmpxchg_captures(
; CHECK: %value = load i32
; CHECK: ret i32 %value
define i32 @volatile_cmpxchg_captures() {
  %slot = alloca i32
  cmpxchg volatile ptr %slot, i32 0, i32 1 monotonic monotonic
  store i32 1, ptr %slot
  call void @unknown()
  %value = load i32, ptr %slot
  ret i32 %value
}

; CHECK-LABEL: @volatile_memcpy_captures(
; CHECK: %value = load i32
; CHECK: ret i32 %value
define i32 @volatile_memcpy_captures() {
  %slot = alloca i32
  call void @llvm.memcpy(ptr @word, ptr %slot, i64 4, i1 true)
  store i32 1, ptr %slot
  call void @unknown()
  %value = load i32, ptr %slot
  ret i32 %value
}

; CHECK-LABEL: @plain_memcpy_does_not_capture(
; CHECK-NOT: %value = load
; CHECK: ret i32 1
define i32 @plain_memcpy_does_not_capture() {
  %slot = alloca i32
  call void @llvm.memcpy(ptr @word, ptr %slot, i64 4, i1 false)
  store i32 1, ptr %slot
  call void @unknown()
  %value = load i32, ptr %slot
  ret i32 %value
}

; CHECK-LABEL: @readonly_at_call_site_overrides_bundle(
; CHECK-NOT: %value = load
; CHECK: ret i32 1
define i32 @readonly_at_call_site_overrides_bundle() {
  %slot = alloca i32
  store i32 1, ptr %slot
  call void @read_argument(ptr readonly %slot) ["unknown"()]
  %value = load i32, ptr %slot
  ret i32 %value
}

; CHECK-LABEL: @deopt_bundle_only_reads(
; CHECK-NOT: %value = load
; CHECK: ret i32 1
define i32 @deopt_bundle_only_reads() {
  %slot = alloca i32
  store i32 1, ptr %slot
  call void @read_argument(ptr %slot) ["deopt"()]
  %value = load i32, ptr %slot
  ret i32 %value
}

; CHECK-LABEL: @bundle_on_disjoint_memset(
; CHECK: %value = load i32
; CHECK: ret i32 %value
define i32 @bundle_on_disjoint_memset(ptr noalias %other) {
  store i32 1, ptr @word
  call void @llvm.memset(ptr %other, i8 0, i64 4, i1 false) ["unknown"()]
  %value = load i32, ptr @word
  ret i32 %value
}

; CHECK-LABEL: @bundle_on_covering_memset(
; CHECK: %value = load i32
; CHECK: ret i32 %value
define i32 @bundle_on_covering_memset() {
  call void @llvm.memset(ptr @word, i8 0, i64 4, i1 false) ["unknown"()]
  %value = load i32, ptr @word
  ret i32 %value
}

; %pointer may be @byte, if that happens to be aligned.
; CHECK-LABEL: @word_atomic_through_argument(
; CHECK: %value = load i8
; CHECK: ret i8 %value
define i8 @word_atomic_through_argument(ptr %pointer) {
  store i8 1, ptr @byte
  atomicrmw or ptr %pointer, i32 2 monotonic, align 4
  %value = load i8, ptr @byte
  ret i8 %value
}

; CHECK-LABEL: @word_store_through_ptrmask(
; CHECK: %value = load i8
; CHECK: ret i8 %value
define i8 @word_store_through_ptrmask(ptr %pointer) {
  store i8 1, ptr @byte
  %aligned = call ptr @llvm.ptrmask(ptr %pointer, i64 -4)
  store i32 0, ptr %aligned
  %value = load i8, ptr @byte
  ret i8 %value
}

; CHECK-LABEL: @word_store_through_inttoptr(
; CHECK: %value = load i8
; CHECK: ret i8 %value
define i8 @word_store_through_inttoptr(i64 %bits) {
  store i8 1, ptr @byte
  %masked = and i64 %bits, -4
  %aligned = inttoptr i64 %masked to ptr
  store i32 0, ptr %aligned
  %value = load i8, ptr @byte
  ret i8 %value
}

; CHECK-LABEL: @plain_store_is_larger_than_object(
; CHECK-NOT: %value = load
; CHECK: ret i8 1
define i8 @plain_store_is_larger_than_object(ptr %pointer) {
  store i8 1, ptr @byte
  store i32 0, ptr %pointer
  %value = load i8, ptr @byte
  ret i8 %value
}

; Null is a valid address in address space 3.
; CHECK-LABEL: @null_of_other_address_space(
; CHECK: %value = load i32
; CHECK: ret i32 %value
define i32 @null_of_other_address_space(i1 %flag, ptr noalias %pointer, ptr addrspace(3) %local) {
  %null = addrspacecast ptr addrspace(3) null to ptr
  %either = select i1 %flag, ptr %null, ptr %pointer
  store i32 1, ptr addrspace(3) %local
  store i32 2, ptr %either
  %value = load i32, ptr addrspace(3) %local
  ret i32 %value
}
