; RUN: preisel -S -passes=inline %s | FileCheck %s
; RUN: preisel -S -passes=inline -inline-threshold=0 %s | FileCheck %s --check-prefix=ZERO
; RUN: preisel -S -O0 %s | FileCheck %s --check-prefix=O0

declare void @effect()

define void @spin() sspstrong "min-legal-vector-width"="256" {
  br label %loop
loop:
  br label %loop
}

; The infinite loop is defined, so the caller loses `mustprogress`.
; CHECK: define void @progress() [[MERGED:#[0-9]+]]
define void @progress() mustprogress ssp "min-legal-vector-width"="0" {
  call void @spin()
  ret void
}

define void @three_calls() {
  call void @effect()
  call void @effect()
  call void @effect()
  ret void
}

; CHECK-LABEL: @by_cost(
; CHECK-NEXT: call void @effect()
; ZERO-LABEL: @by_cost(
; ZERO-NEXT: call void @three_calls()
define void @by_cost() {
  call void @three_calls()
  ret void
}

define internal i32 @forced() alwaysinline { ret i32 7 }

; O0-NOT: @forced
; O0-LABEL: @unoptimized(
; O0-NEXT: call void @three_calls()
; O0-NEXT: ret i32 7
define i32 @unoptimized() noinline optnone {
  call void @three_calls()
  %r = call i32 @forced()
  ret i32 %r
}

; CHECK: attributes [[MERGED]] = { sspstrong "min-legal-vector-width"="256" }
