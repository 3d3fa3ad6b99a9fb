; RUN: preisel -S -passes=atomic-expand -mtriple=aarch64-linux-gnu %s | FileCheck %s --check-prefixes=CHECK,BASE
; RUN: preisel -S -passes=atomic-expand -mtriple=aarch64-linux-gnu -mattr=+lse2 %s | FileCheck %s --check-prefixes=CHECK,LSE2
; LLVM22: differs: it loses the scope, and lets ldp pass an earlier stlr.

; CHECK-LABEL: @load_seq_cst(
; BASE-NEXT: cmpxchg volatile ptr %p, i128 0, i128 0 syncscope("singlethread") seq_cst seq_cst, align 16
; LSE2-NEXT: load atomic i64, ptr %p seq_cst, align 16
; LSE2-NEXT: load atomic volatile i128, ptr %p syncscope("singlethread") monotonic, align 16
; LSE2-NEXT: fence seq_cst
define i128 @load_seq_cst(ptr %p) {
  %value = load atomic volatile i128, ptr %p syncscope("singlethread") seq_cst, align 16
  ret i128 %value
}

; CHECK-LABEL: @load_acquire(
; LSE2-NEXT: load atomic i128, ptr %p monotonic, align 16
; LSE2-NEXT: fence acquire
define i128 @load_acquire(ptr %p) {
  %value = load atomic i128, ptr %p acquire, align 16
  ret i128 %value
}

; CHECK-LABEL: @store_seq_cst(
; BASE: cmpxchg ptr %p, i128 %loaded, i128 %v syncscope("singlethread") seq_cst seq_cst, align 16
; LSE2-NEXT: fence seq_cst
; LSE2-NEXT: store atomic i128 %v
define void @store_seq_cst(ptr %p, i128 %v) {
  store atomic i128 %v, ptr %p syncscope("singlethread") seq_cst, align 16
  ret void
}
