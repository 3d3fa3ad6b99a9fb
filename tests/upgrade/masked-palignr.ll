; A shift by both whole vectors gives zeros, and the lanes that the mask leaves out are still kept.
; LLVM22: differs: it gives zeros in every lane.
; RUN: preisel -S %s | FileCheck %s

; CHECK: select <16 x i1> %{{.*}}, <16 x i8> zeroinitializer, <16 x i8> %off
define <16 x i8> @all_shifted_out(<16 x i8> %v, <16 x i8> %off, i16 %k) {
  %r = call <16 x i8> @llvm.x86.avx512.mask.palignr.128(<16 x i8> %v, <16 x i8> %v, i32 32, <16 x i8> %off, i16 %k)
  ret <16 x i8> %r
}
