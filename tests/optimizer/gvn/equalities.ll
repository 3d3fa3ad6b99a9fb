; RUN: preisel -S -passes=gvn %s | FileCheck %s

declare void @use(...)

; CHECK-LABEL: @equal_integers(
; CHECK: @use(i32 0, i32 %a)
; CHECK: @use(i32 %b)
define void @equal_integers(i32 %a, i32 %b) {
  %differs = icmp ne i32 %a, %b
  br i1 %differs, label %else, label %then
then:
  %difference = sub i32 %a, %b
  call void (...) @use(i32 %difference, i32 %b)
  ret void
else:
  call void (...) @use(i32 %b)
  ret void
}

; CHECK-LABEL: @assumed_constant(
; CHECK: ret i32 8
define i32 @assumed_constant(i32 %a) {
  %is_seven = icmp eq i32 %a, 7
  call void @llvm.assume(i1 %is_seven)
  %next = add i32 %a, 1
  ret i32 %next
}

; Equal pointers may differ in provenance, and equal floats in the sign of zero.
; CHECK-LABEL: @equal_pointers_and_floats(
; CHECK: @use(ptr %p, ptr %q, i1 false, float %x)
define void @equal_pointers_and_floats(ptr %p, ptr %q, float %x) {
  %is_same = icmp eq ptr %p, %q
  call void @llvm.assume(i1 %is_same)
  %is_zero = fcmp oeq float %x, 0.0
  call void @llvm.assume(i1 %is_zero)
  %is_less = icmp ult ptr %p, %q
  call void (...) @use(ptr %p, ptr %q, i1 %is_less, float %x)
  ret void
}
