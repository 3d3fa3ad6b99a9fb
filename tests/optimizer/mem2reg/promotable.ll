; RUN: preisel -S -passes=mem2reg -verify-each %s | FileCheck %s --implicit-check-not="= alloca"
; Which slots are promoted. Any alloca that no CHECK line names is a failure.

@global = global ptr null
declare void @capture(ptr)

; CHECK-LABEL: @whole_accesses(
; CHECK-NEXT: ret { i8, i64 } %pair
define { i8, i64 } @whole_accesses({ i8, i64 } %pair, <vscale x 2 x i8> %vector) {
  %aggregate = alloca { i8, i64 }
  %scalable = alloca <vscale x 2 x i8>
  %atomic = alloca i32
  %unused = alloca i32
  store { i8, i64 } %pair, ptr %aggregate
  store <vscale x 2 x i8> %vector, ptr %scalable
  store atomic i32 1, ptr %atomic unordered, align 4
  %result = load { i8, i64 }, ptr %aggregate
  ret { i8, i64 } %result
}

; CHECK-LABEL: @other_accesses(
; CHECK: %volatile_load = alloca
; CHECK: %volatile_store = alloca
; CHECK: %narrow_load = alloca
; CHECK: %float_store = alloca
; CHECK: %array = alloca
; CHECK: %late = alloca
define void @other_accesses() {
entry:
  %volatile_load = alloca i32
  %volatile_store = alloca i32
  %narrow_load = alloca i32
  %float_store = alloca i32
  %array = alloca i32, i32 2
  %a = load volatile i32, ptr %volatile_load
  store volatile i32 0, ptr %volatile_store
  %b = load i8, ptr %narrow_load
  store float 0.0, ptr %float_store
  store i32 0, ptr %array
  br label %next
next:
  %late = alloca i32
  store i32 0, ptr %late
  ret void
}

; CHECK-LABEL: @escaping(
; CHECK: %passed = alloca
; CHECK: %stored = alloca
; CHECK: %self = alloca
; CHECK: %compared = alloca
define i1 @escaping() {
  %passed = alloca i32
  %stored = alloca ptr
  %self = alloca ptr
  %compared = alloca i32
  call void @capture(ptr %passed)
  store ptr %stored, ptr @global
  store ptr %self, ptr %self
  %result = icmp eq ptr %compared, @global
  ret i1 %result
}

; A slot becomes promotable when the one that holds its address is promoted, in either order.
; CHECK-LABEL: @nested(
; CHECK-NEXT: ret i32 7
define i32 @nested() {
  %middle = alloca ptr
  %inner = alloca i32
  %outer = alloca ptr
  store ptr %inner, ptr %middle
  store ptr %middle, ptr %outer
  %middle_address = load ptr, ptr %outer
  %inner_address = load ptr, ptr %middle_address
  store i32 7, ptr %inner_address
  %result = load i32, ptr %inner
  ret i32 %result
}

; CHECK-LABEL: @not_optimized(
; CHECK: %x = alloca
define i32 @not_optimized() noinline optnone {
  %x = alloca i32
  store i32 1, ptr %x
  %result = load i32, ptr %x
  ret i32 %result
}
