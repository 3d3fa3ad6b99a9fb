; RUN: preisel -S %s 2> %t | FileCheck %s
; RUN: FileCheck %s --check-prefix=WARNING --input-file %t
; RUN: preisel %s | preisel -S | FileCheck %s

target triple = "aarch64-unknown-linux-gnu"

; The callee may free the memory, which LLVM 22 would take as dereferenceable until the return.
; CHECK: declare ptr @may_free(ptr, ptr noalias readonly dereferenceable(8), ptr noalias nofree dereferenceable_or_null(8), ptr readonly)
declare dereferenceable(4) ptr @may_free(ptr dereferenceable(8), ptr noalias readonly dereferenceable(8), ptr noalias nofree dereferenceable_or_null(8), ptr readonly dereferenceable(8))

; CHECK: declare ptr @frees_nothing(ptr dereferenceable(8))
declare dereferenceable(4) ptr @frees_nothing(ptr dereferenceable(8)) nofree

; CHECK-LABEL: define void @caller(
; CHECK-NEXT: %a = call ptr @frees_nothing(ptr dereferenceable(8) %p){{$}}
; CHECK-NEXT: %b = load ptr, ptr %p, align 8{{$}}
; CHECK-NEXT: %c = uitofp nneg i32 %n to float{{$}}
; CHECK-NEXT: %d = load float, ptr %p, align 4{{$}}
define void @caller(ptr %p, i32 %n) prefalign(64) {
  %a = call dereferenceable(4) ptr @frees_nothing(ptr dereferenceable(8) %p) nosync
  %b = load ptr, ptr %p, !dereferenceable !0
  %c = uitofp nsz nneg i32 %n to float
  %d = load float, ptr %p, !nofpclass !1
  ret void
}

; CHECK-LABEL: define void @nofree_caller(
; CHECK-NEXT: %a = call dereferenceable(4) ptr @frees_nothing(ptr %p)
; CHECK-NEXT: %b = load ptr, ptr %p, align 8, !dereferenceable
define void @nofree_caller(ptr %p) nofree {
  %a = call dereferenceable(4) ptr @frees_nothing(ptr %p)
  %b = load ptr, ptr %p, !dereferenceable !0
  ret void
}

; CHECK: declare void @dead(ptr, ptr dead_on_return){{$}}
declare void @dead(ptr dead_on_return(4), ptr dead_on_return)

; WARNING: warning: dropped 'noipa' from '@hints'
; CHECK: declare void @hints(){{$}}
declare void @hints() flatten noipa nosync

; CHECK: declare void @strings() [[STRINGS:#[0-9]+]]
declare void @strings() nooutline "uniform-work-group-size" denormal_fpenv(positivezero|ieee, float: preservesign)

; CHECK: declare void @matrix() [[MATRIX:#[0-9]+]]
declare void @matrix() memory(target_mem: read)

; CHECK: [[STRINGS]] = { "denormal-fp-math"="positive-zero,ieee" "denormal-fp-math-f32"="preserve-sign,preserve-sign" "nooutline" "uniform-work-group-size"="true" }
; CHECK: [[MATRIX]] = { memory(inaccessiblemem: read, target_mem0: read, target_mem1: read) }

!0 = !{i64 8}
!1 = !{i32 3}
