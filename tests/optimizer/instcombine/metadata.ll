; RUN: preisel -S -verify-each -passes=instcombine %s | FileCheck %s
; Branch weights follow their successors, and only the declarations of unused alias scopes are erased.

; CHECK-LABEL: @negated_branch(
; CHECK-NEXT: br i1 %c, label %else, label %then, !prof [[SWAPPED:![0-9]+]]
define i8 @negated_branch(i1 %c) {
  %not = xor i1 %c, true
  br i1 %not, label %then, label %else, !prof !0
then:
  ret i8 1
else:
  ret i8 2
}

; CHECK-LABEL: @negated_select(
; CHECK-NEXT: select i1 %c, i8 %y, i8 %x, !prof [[SWAPPED]]
define i8 @negated_select(i1 %c, i8 %x, i8 %y) {
  %not = xor i1 %c, true
  %r = select i1 %not, i8 %x, i8 %y, !prof !0
  ret i8 %r
}

; CHECK-LABEL: @used_scope(
; CHECK-NEXT: call void @llvm.experimental.noalias.scope.decl
define void @used_scope(ptr %p, ptr %q) {
  call void @llvm.experimental.noalias.scope.decl(metadata !1)
  store i8 0, ptr %p, !alias.scope !1
  store i8 1, ptr %q, !noalias !1
  ret void
}

; CHECK-LABEL: @unused_scope(
; CHECK-NEXT: store i8 0
define void @unused_scope(ptr %p) {
  call void @llvm.experimental.noalias.scope.decl(metadata !1)
  store i8 0, ptr %p, !alias.scope !1
  ret void
}

; CHECK: [[SWAPPED]] = !{!"branch_weights", !"expected", i32 1, i32 9}
!0 = !{!"branch_weights", !"expected", i32 9, i32 1}
!1 = !{!2}
!2 = distinct !{!2, !3}
!3 = distinct !{!3}
