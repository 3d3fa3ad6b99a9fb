; RUN: preisel -S -passes=sroa -verify-each %s | FileCheck %s --implicit-check-not=" = alloca"
; Loads of PHIs and selects of addresses. An alloca that no CHECK line names is a failure.

declare void @clobber()

; CHECK-LABEL: @select_of_allocas(
; CHECK-NEXT: %result = select i1 %condition, i32 %x, i32 %y
define i32 @select_of_allocas(i1 %condition, i32 %x, i32 %y) {
  %left = alloca i32
  %right = alloca i32
  store i32 %x, ptr %left
  store i32 %y, ptr %right
  %address = select i1 %condition, ptr %left, ptr %right
  %result = load i32, ptr %address
  ret i32 %result
}

; CHECK-LABEL: @select_of_unknown_pointer(
; CHECK-NEXT: %slot = alloca i32
define i32 @select_of_unknown_pointer(i1 %condition, ptr %other) {
  %slot = alloca i32
  store i32 1, ptr %slot
  %address = select i1 %condition, ptr %slot, ptr %other
  %result = load i32, ptr %address
  ret i32 %result
}

; CHECK-LABEL: @phi_with_field_offset(
; CHECK: external:
; CHECK: [[LOADED:%.*]] = load i32
; CHECK: %result = phi i32 [ 1, %entry ], [ [[LOADED]], %external ]
define i32 @phi_with_field_offset(i1 %condition, ptr %other) {
entry:
  %slot = alloca [2 x i32]
  %second = getelementptr i8, ptr %slot, i64 4
  store i32 1, ptr %second
  br i1 %condition, label %external, label %exit
external:
  br label %exit
exit:
  %address = phi ptr [ %slot, %entry ], [ %other, %external ]
  %field = getelementptr i8, ptr %address, i64 4
  %result = load i32, ptr %field
  ret i32 %result
}

; CHECK-LABEL: @write_after_phi(
; CHECK: %slot = alloca i32
define i32 @write_after_phi(i1 %condition, ptr %other) {
entry:
  %slot = alloca i32
  store i32 1, ptr %slot
  br i1 %condition, label %external, label %exit
external:
  br label %exit
exit:
  %address = phi ptr [ %slot, %entry ], [ %other, %external ]
  call void @clobber()
  %result = load i32, ptr %address
  ret i32 %result
}
