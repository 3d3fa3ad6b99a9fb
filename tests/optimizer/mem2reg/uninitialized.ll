; RUN: preisel -S -passes=mem2reg -verify-each %s | FileCheck %s --implicit-check-not=alloca --implicit-check-not="call void @llvm.lifetime"
; A slot is undef before its first store. Poison may not replace that undef.

declare void @use(i32)

; CHECK-LABEL: @never_stored(
; CHECK-NEXT: ret i32 undef
define i32 @never_stored() {
  %x = alloca i32
  %result = load i32, ptr %x
  ret i32 %result
}

; CHECK-LABEL: @stored_on_one_path(
; CHECK: %maybe_poison.phi = phi i32 [ undef, %entry ], [ %a, %then ]
; CHECK: @use(i32 %maybe_poison.phi)
define void @stored_on_one_path(i1 %c, i32 %a) {
entry:
  %maybe_poison = alloca i32
  br i1 %c, label %then, label %join
then:
  store i32 %a, ptr %maybe_poison
  br label %join
join:
  %first = load i32, ptr %maybe_poison
  call void @use(i32 %first)
  ret void
}

; CHECK-LABEL: @loaded_before_the_only_store(
; CHECK: %x.phi = phi i32 [ undef, %entry ], [ %next, %loop ]
define void @loaded_before_the_only_store() {
entry:
  %x = alloca i32
  br label %loop
loop:
  %old = load i32, ptr %x
  %next = or i32 %old, 1
  store i32 %next, ptr %x
  br label %loop
}

; CHECK-LABEL: @lifetime_markers(
; CHECK-NEXT: ret i32 %a
define i32 @lifetime_markers(i32 %a) {
  %x = alloca i32
  call void @llvm.lifetime.start(ptr %x)
  store i32 %a, ptr %x
  %result = load i32, ptr %x
  call void @llvm.lifetime.end(ptr %x)
  ret i32 %result
}

; The value from the previous lifetime may be poison, so it must not reach the load.
; CHECK-LABEL: @restarted_lifetime(
; CHECK: loop:
; CHECK-NEXT: @use(i32 undef)
define void @restarted_lifetime(i32 %a) {
entry:
  %x = alloca i32
  br label %loop
loop:
  call void @llvm.lifetime.start(ptr %x)
  %old = load i32, ptr %x
  call void @use(i32 %old)
  store i32 %a, ptr %x
  call void @llvm.lifetime.end(ptr %x)
  br label %loop
}
