; RUN: preisel -S -passes=load-pre %s | FileCheck %s --implicit-check-not="= load"
; What alias analysis tells apart, beside what it must not. Any load that no CHECK line names is a failure.

@g = global i32 0
@byte = global i8 0
@own = thread_local global i32 0
declare void @anything()
declare void @publish(ptr)
declare i32 @setjmp(ptr) returns_twice
declare void @use(...) memory(inaccessiblemem: readwrite) nounwind willreturn
declare i1 @more() memory(inaccessiblemem: readwrite) nounwind willreturn

; CHECK-LABEL: @fields_of_any_elements(
; CHECK: @use(i32 1)
; CHECK: %wrapping = load i32
define void @fields_of_any_elements(ptr %a, i64 %i, i64 %j) {
  %first = getelementptr inbounds { i32, i32, i32 }, ptr %a, i64 %i, i32 0
  %second = getelementptr inbounds { i32, i32, i32 }, ptr %a, i64 %j, i32 1
  %loose = getelementptr { i32, i32, i32 }, ptr %a, i64 %j, i32 1
  store i32 1, ptr %first
  store i32 2, ptr %second
  %kept = load i32, ptr %first
  call void (...) @use(i32 %kept)
  ; Twelve does not divide the size of the address space.
  store i32 3, ptr %loose
  %wrapping = load i32, ptr %first
  call void (...) @use(i32 %wrapping)
  ret void
}

; CHECK-LABEL: @before_an_array(
; CHECK: @use(i32 1)
; CHECK: %signed = load i32
define void @before_an_array(ptr %s, i8 %i) {
  %items = getelementptr i8, ptr %s, i64 4
  %up = zext i8 %i to i64
  %item = getelementptr i8, ptr %items, i64 %up
  store i32 1, ptr %s
  store i8 2, ptr %item
  %kept = load i32, ptr %s
  call void (...) @use(i32 %kept)
  %either = getelementptr i8, ptr %items, i8 %i
  store i8 3, ptr %either
  %signed = load i32, ptr %s
  call void (...) @use(i32 %signed)
  ret void
}

; CHECK-LABEL: @escapes_later(
; CHECK: @use(i32 1)
; CHECK: %after = load i32
define void @escapes_later() {
  %local = alloca i32
  store i32 1, ptr %local
  call void @anything()
  %before = load i32, ptr %local
  call void (...) @use(i32 %before)
  call void @publish(ptr %local)
  %after = load i32, ptr %local
  call void (...) @use(i32 %after)
  ret void
}

; CHECK-LABEL: @escapes_in_an_earlier_iteration(
; CHECK: %v = load i32
define void @escapes_in_an_earlier_iteration() {
entry:
  %local = alloca i32
  br label %loop
loop:
  store i32 1, ptr %local
  call void @anything()
  %v = load i32, ptr %local
  call void (...) @use(i32 %v)
  call void @publish(ptr %local)
  br label %loop
}

; CHECK-LABEL: @returns_again_after_a_write(
; CHECK: %v = load i32
define i32 @returns_again_after_a_write(ptr noalias %p, ptr %state) {
  store i32 1, ptr %p
  %again = call i32 @setjmp(ptr %state)
  %v = load i32, ptr %p
  store i32 2, ptr %p
  call void @anything()
  ret i32 %v
}

; CHECK-LABEL: @read_only_argument(
; CHECK: %first = load i32
; CHECK: @use(i32 %first, i32 %first)
define void @read_only_argument(ptr noalias readonly %p) {
  %first = load i32, ptr %p
  call void @publish(ptr %p)
  %second = load i32, ptr %p
  call void (...) @use(i32 %first, i32 %second)
  ret void
}

; CHECK-LABEL: @arms(
; CHECK: @use(i32 1)
; CHECK: %hit = load i32
define void @arms(i1 %c, ptr %a) {
  %four = getelementptr i8, ptr %a, i64 4
  %eight = getelementptr i8, ptr %a, i64 8
  %beyond = select i1 %c, ptr %four, ptr %eight
  store i32 1, ptr %a
  store i32 2, ptr %beyond
  %kept = load i32, ptr %a
  call void (...) @use(i32 %kept)
  %back = getelementptr i8, ptr %beyond, i64 -8
  store i32 3, ptr %back
  %hit = load i32, ptr %a
  call void (...) @use(i32 %hit)
  ret void
}

; %last is a[i + 1] of the iteration before, which is a[i] now.
; CHECK-LABEL: @one_name_two_iterations(
; CHECK: %v = load i32
define void @one_name_two_iterations(ptr %a) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %last = phi ptr [ @g, %entry ], [ %ahead, %loop ]
  %here = getelementptr i32, ptr %a, i64 %i
  %ahead = getelementptr i32, ptr %here, i64 1
  store i32 1, ptr %here
  store i32 2, ptr %last
  %v = load i32, ptr %here
  call void (...) @use(i32 %v)
  %next = add i64 %i, 1
  br label %loop
}

; CHECK-LABEL: @object_too_small(
; CHECK: ret i32 1
define i32 @object_too_small(ptr %p) {
  store i32 1, ptr %p
  store i8 2, ptr @byte
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK-LABEL: @thread_local(
; CHECK: ret i32 1
define i32 @thread_local() {
  %first = call ptr @llvm.threadlocal.address.p0(ptr @own)
  store i32 1, ptr %first
  store i32 2, ptr @g
  %second = call ptr @llvm.threadlocal.address.p0(ptr @own)
  %v = load i32, ptr %second
  ret i32 %v
}

; CHECK-LABEL: @types(
; CHECK: @use(i32 1)
; CHECK: %after.char = load i32
; CHECK: %after.scalar = load i32
; CHECK: %after.other.root = load i32
define void @types(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !10
  store float 2.0, ptr %q, !tbaa !12
  store i32 3, ptr %q, !tbaa !11
  %kept = load i32, ptr %p, !tbaa !10
  call void (...) @use(i32 %kept)
  store i8 4, ptr %q, !tbaa !13
  %after.char = load i32, ptr %p, !tbaa !10
  call void (...) @use(i32 %after.char)
  store i32 5, ptr %q, !tbaa !14
  %after.scalar = load i32, ptr %p, !tbaa !10
  call void (...) @use(i32 %after.scalar)
  store float 6.0, ptr %q, !tbaa !15
  %after.other.root = load i32, ptr %p, !tbaa !10
  call void (...) @use(i32 %after.other.root)
  ret void
}

; CHECK-LABEL: @scopes(
; CHECK: @use(i32 1)
; CHECK: %redeclared = load i32
define void @scopes(ptr %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q, !noalias !22
  %kept = load i32, ptr %p, !alias.scope !22
  call void (...) @use(i32 %kept)
  call void @llvm.experimental.noalias.scope.decl(metadata !22)
  %redeclared = load i32, ptr %p, !alias.scope !22
  call void (...) @use(i32 %redeclared)
  ret void
}

; CHECK-LABEL: @scope_of_one_iteration(
; CHECK: {{^}}loop:
; CHECK: = load i32
define void @scope_of_one_iteration(ptr %p, ptr %q) {
entry:
  br label %loop
loop:
  call void @llvm.experimental.noalias.scope.decl(metadata !22)
  %v = load i32, ptr %p, !alias.scope !22
  store i32 2, ptr %q, !noalias !22
  call void (...) @use(i32 %v)
  %again = call i1 @more()
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @invariant_group(
; CHECK: @use(i32 1)
; CHECK: %laundered = load i32
define void @invariant_group(ptr %p) {
  store i32 1, ptr %p, !invariant.group !{}
  call void @anything()
  %kept = load i32, ptr %p, !invariant.group !{}
  call void (...) @use(i32 %kept)
  %new = call ptr @llvm.launder.invariant.group.p0(ptr %p)
  %laundered = load i32, ptr %new, !invariant.group !{}
  call void (...) @use(i32 %laundered)
  ret void
}

!0 = !{!"root"}
!1 = !{!"char", !0, i64 0}
!2 = !{!"int", !1, i64 0}
!3 = !{!"float", !1, i64 0}
!4 = !{!"pair", !2, i64 0, !2, i64 4}
!5 = !{!"foreign", !{!"other root"}, i64 0}
!10 = !{!4, !2, i64 0}
!11 = !{!4, !2, i64 4}
!12 = !{!3, !3, i64 0}
!13 = !{!1, !1, i64 0}
!14 = !{!2, !2, i64 0}
!15 = !{!5, !5, i64 0}
!20 = distinct !{!20}
!21 = distinct !{!21, !20}
!22 = !{!21}
