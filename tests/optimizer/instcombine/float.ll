; RUN: preisel -S -verify-each -passes=instcombine %s | FileCheck %s
; Floating-point folds are exact unless a fast-math flag allows more.

; CHECK-LABEL: @exact_reciprocal(
; CHECK-NEXT: %r = fmul float %x, 2.500000e-01
; CHECK-NEXT: ret float %r
define float @exact_reciprocal(float %x) {
  %r = fdiv float %x, 4.0
  ret float %r
}

; CHECK-LABEL: @keep_inexact_reciprocal(
; CHECK-NEXT: %r = fdiv float %x, 3.000000e+00
; CHECK-NEXT: ret float %r
define float @keep_inexact_reciprocal(float %x) {
  %r = fdiv float %x, 3.0
  ret float %r
}

; CHECK-LABEL: @reassociate(
; CHECK-NEXT: %r = fadd reassoc nsz float %x, 3.000000e+00
; CHECK-NEXT: ret float %r
define float @reassociate(float %x) {
  %a = fadd reassoc nsz float %x, 1.0
  %r = fadd reassoc nsz float %a, 2.0
  ret float %r
}

; CHECK-LABEL: @keep_order(
; CHECK-NEXT: %a = fadd float %x, 1.000000e+00
; CHECK-NEXT: %r = fadd reassoc nsz float %a, 2.000000e+00
; CHECK-NEXT: ret float %r
define float @keep_order(float %x) {
  %a = fadd float %x, 1.0
  %r = fadd reassoc nsz float %a, 2.0
  ret float %r
}

; CHECK-LABEL: @narrow_product(
; CHECK-NEXT: %r = fmul float %x, 1.500000e+00
; CHECK-NEXT: ret float %r
define float @narrow_product(float %x) {
  %a = fpext float %x to double
  %m = fmul double %a, 1.5
  %r = fptrunc double %m to float
  ret float %r
}

; CHECK-LABEL: @keep_inexact_constant(
; CHECK-NEXT: %a = fpext float %x to double
; CHECK-NEXT: %m = fmul double %a, 1.000000e-01
; CHECK-NEXT: %r = fptrunc double %m to float
; CHECK-NEXT: ret float %r
define float @keep_inexact_constant(float %x) {
  %a = fpext float %x to double
  %m = fmul double %a, 0.1
  %r = fptrunc double %m to float
  ret float %r
}
