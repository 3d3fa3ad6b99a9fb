; RUN: preisel -S -config=%S/generic.toml -profile=fenced %s | FileCheck %s

; CHECK-LABEL: @orderings(
; CHECK-NEXT: fence syncscope("singlethread") release
; CHECK-NEXT: store atomic i32 0, ptr %p syncscope("singlethread") monotonic
; CHECK-NEXT: fence seq_cst
; CHECK-NEXT: load atomic i64, ptr %p monotonic
; CHECK-NEXT: fence seq_cst
; CHECK-NEXT: fence release
; CHECK-NEXT: cmpxchg ptr %p, i32 0, i32 1 monotonic monotonic
; CHECK-NEXT: fence acquire
; CHECK-NEXT: call i128 @__atomic_load_16(ptr %p, i32 signext 2)
define void @orderings(ptr %p) {
  store atomic i32 0, ptr %p syncscope("singlethread") release, align 4
  load atomic i64, ptr %p seq_cst, align 8
  cmpxchg ptr %p, i32 0, i32 1 release acquire
  load atomic i128, ptr %p acquire, align 16
  ret void
}

; A narrow `or` is the native one on the word; an `add` could carry into the neighbour.
; CHECK-LABEL: @narrow(
; CHECK-NEXT: atomicrmw or ptr %p, i32 1 monotonic
; CHECK: load atomic i32, ptr %p monotonic
; CHECK: and i32 %new, 255
; CHECK: cmpxchg ptr %p, i32 %loaded
define void @narrow(ptr %p) {
  atomicrmw or ptr %p, i8 1 monotonic, align 4
  atomicrmw add ptr %p, i8 1 monotonic, align 4
  ret void
}

; CHECK-LABEL: @narrow_cmpxchg(
; CHECK: load atomic volatile i32, ptr %p syncscope("singlethread") monotonic, align 4
; CHECK: partword.cmpxchg.loop:
define void @narrow_cmpxchg(ptr %p) {
  cmpxchg volatile ptr %p, i8 0, i8 1 syncscope("singlethread") monotonic monotonic, align 4
  ret void
}
