; RUN: preisel -S -passes=inline -verify-each %s | FileCheck %s

declare void @use(ptr)
declare void @log(i32)

define i32 @magnitude(i32 %x) {
entry:
  %negative = icmp slt i32 %x, 0
  br i1 %negative, label %flip, label %keep
flip:
  %flipped = sub i32 0, %x
  ret i32 %flipped
keep:
  ret i32 %x
}

; CHECK-LABEL: @two_returns(
; CHECK-NOT: call
; CHECK: phi i32
define i32 @two_returns(i32 %x) {
  %r = call i32 @magnitude(i32 %x)
  ret i32 %r
}

; The block that a constant argument excludes is not cloned.
; CHECK-LABEL: @constant_argument(
; CHECK-NOT: {{icmp|sub|call|keep}}
; CHECK: ret i32 5
define i32 @constant_argument() {
  %r = call i32 @magnitude(i32 -5)
  ret i32 %r
}

define void @with_slot(ptr %p) {
  %slot = alloca i32
  call void @use(ptr %slot)
  tail call void @use(ptr %p)
  ret void
}

; A static alloca moves to the entry block, and `tail` no longer holds.
; CHECK-LABEL: @static_alloca(
; CHECK-NEXT: entry:
; CHECK-NEXT: %slot = alloca i32
; CHECK: loop:
; CHECK-NEXT: call void @llvm.lifetime.start.p0(ptr %slot)
; CHECK-NEXT: call void @use(ptr %slot)
; CHECK-NEXT: {{^  call}} void @use(ptr %own)
; CHECK-NEXT: call void @llvm.lifetime.end.p0(ptr %slot)
define void @static_alloca() {
entry:
  %own = alloca i32
  br label %loop
loop:
  call void @with_slot(ptr %own)
  br label %loop
}

; An alloca after the call stays static when the entry block is split.
; CHECK-LABEL: @late_alloca(
; CHECK-NEXT: %late = alloca i32
define void @late_alloca(i32 %x) {
  call i32 @magnitude(i32 %x)
  %late = alloca i32
  call void @use(ptr %late)
  ret void
}

define void @with_dynamic_slot(i32 %n) alwaysinline {
  %slot = alloca i8, i32 %n
  call void @use(ptr %slot)
  ret void
}

; CHECK-LABEL: @dynamic_alloca(
; CHECK-NEXT: [[SAVED:%.*]] = call ptr @llvm.stacksave.p0()
; CHECK-NEXT: alloca i8, i32 %n
; CHECK-NEXT: call void @use
; CHECK-NEXT: call void @llvm.stackrestore.p0(ptr [[SAVED]])
define void @dynamic_alloca(i32 %n) {
  call void @with_dynamic_slot(i32 %n)
  ret void
}

define void @overwrite(ptr byval(i64) align 16 %copy) {
  store i64 0, ptr %copy, align 16
  ret void
}

; CHECK-LABEL: @by_value(
; CHECK-NEXT: [[COPY:%.*]] = alloca i64, align 16
; CHECK: call void @llvm.memcpy.p0.p0.i64(ptr [[COPY]], ptr %p, i64 8, i1 false)
; CHECK-NEXT: store i64 0, ptr [[COPY]]
define void @by_value(ptr %p) {
  call void @overwrite(ptr byval(i64) align 16 %p)
  ret void
}

define i32 @apply(ptr %f, i32 %x) {
  %r = call i32 %f(i32 %x)
  ret i32 %r
}

; A call that becomes direct is inlined in turn.
; CHECK-LABEL: @devirtualized(
; CHECK-NOT: call
; CHECK: ret i32 3
define i32 @devirtualized() {
  %r = call i32 @apply(ptr @magnitude, i32 3)
  ret i32 %r
}

define void @read_scoped(ptr %a, ptr %b) {
  call void @llvm.experimental.noalias.scope.decl(metadata !0)
  %x = load i32, ptr %a, !alias.scope !0
  store i32 %x, ptr %b, !noalias !0
  ret void
}

; Each copy gets scopes of its own.
; CHECK-LABEL: @fresh_scopes(
; CHECK: load i32, ptr %a, align 4, !alias.scope [[FIRST:![0-9]+]]
; CHECK-NEXT: !noalias [[FIRST]]
; CHECK-NOT: [[FIRST]]{{$}}
; CHECK: ret void
define void @fresh_scopes(ptr %a, ptr %b) {
  call void @read_scoped(ptr %a, ptr %b)
  call void @read_scoped(ptr %b, ptr %a)
  ret void
}

!0 = !{!1}
!1 = distinct !{!1, !2}
!2 = distinct !{!2}
