; A name that only resembles that of a removed intrinsic is not upgraded.
; RUN: not preisel -S %s 2>&1 | FileCheck %s

declare <2 x double> @llvm.x86.avx512.mask.mul.sb.round(<2 x double>, <2 x double>, <2 x double>, i8, i32)

define <2 x double> @f(<2 x double> %a) {
  ; CHECK: :[[@LINE+1]]:3: error: cannot upgrade {{.*}}mul.sb.round
  %r = call <2 x double> @llvm.x86.avx512.mask.mul.sb.round(<2 x double> %a, <2 x double> %a, <2 x double> %a, i8 1, i32 4)
  ret <2 x double> %r
}
