; RUN: preisel -S -passes=atomic-expand -mtriple=powerpc-linux-gnu -mcpu=e500mc %s | FileCheck %s --check-prefixes=CHECK,EARLY
; RUN: preisel -S -passes=atomic-expand -mtriple=powerpc64-linux-gnu -mcpu=e5500 %s | FileCheck %s --check-prefixes=CHECK,EARLY
; RUN: preisel -S -passes=atomic-expand -mtriple=powerpc-linux-gnu -mcpu=603 -mattr=+spe %s | FileCheck %s --check-prefixes=CHECK,EARLY
; RUN: preisel -S -passes=atomic-expand -mtriple=powerpc-linux-gnu %s | FileCheck %s --check-prefixes=CHECK,EARLY
; RUN: preisel -S -passes=atomic-expand -mtriple=powerpc-linux-gnu -mcpu=g4 %s | FileCheck %s --check-prefixes=CHECK,LATE
; RUN: preisel -S -passes=atomic-expand -mtriple=powerpc64le-linux-gnu %s | FileCheck %s --check-prefixes=CHECK,LATE
; LLVM22: differs: its leading barrier always follows the first reservation.

; CHECK-LABEL: @weak_narrow(
; EARLY-NEXT: call void @llvm.ppc.lwsync()
; CHECK: cmpxchg.fencedstore:
; LATE-NEXT: call void @llvm.ppc.lwsync()
; CHECK-NEXT: br label %cmpxchg.trystore
define { i8, i1 } @weak_narrow(ptr %p, i8 %expected, i8 %new) minsize {
  %pair = cmpxchg weak ptr %p, i8 %expected, i8 %new acq_rel acquire
  ret { i8, i1 } %pair
}

; A strong cmpxchg reserves again after the barrier.
; CHECK-LABEL: @strong(
; CHECK-NEXT: br label %cmpxchg.start
; CHECK: cmpxchg.fencedstore:
; CHECK-NEXT: call void @llvm.ppc.sync()
; CHECK: cmpxchg.releasedload:
; CHECK-NEXT: call i32 @llvm.ppc.lwarx(ptr %p)
define { i32, i1 } @strong(ptr %p, i32 %expected, i32 %new) {
  %pair = cmpxchg ptr %p, i32 %expected, i32 %new seq_cst acquire
  ret { i32, i1 } %pair
}

; A failed comparison is a seq_cst load. Without a sync before it, it could be reordered with an earlier seq_cst store.
; CHECK-LABEL: @seq_cst_failure(
; CHECK-NEXT: call void @llvm.ppc.sync()
; CHECK-NEXT: br label %cmpxchg.start
; CHECK: cmpxchg.fencedstore:
; CHECK-NEXT: br label %cmpxchg.trystore
; CHECK: cmpxchg.failure:
; CHECK-NEXT: phi i32
; CHECK-NEXT: call void @llvm.ppc.lwsync()
define { i32, i1 } @seq_cst_failure(ptr %p, i32 %expected, i32 %new) {
  %pair = cmpxchg ptr %p, i32 %expected, i32 %new seq_cst seq_cst
  ret { i32, i1 } %pair
}

; CHECK-LABEL: @only_failure_is_seq_cst(
; CHECK-NEXT: call void @llvm.ppc.sync()
; CHECK-NEXT: br label %cmpxchg.start
define { i32, i1 } @only_failure_is_seq_cst(ptr %p, i32 %expected, i32 %new) {
  %pair = cmpxchg weak ptr %p, i32 %expected, i32 %new monotonic seq_cst
  ret { i32, i1 } %pair
}
