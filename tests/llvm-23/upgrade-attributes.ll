; Bitcode of LLVM 22, and text that a compiler has written, get the attributes of LLVM 23.
; RUN: preisel -S -llvm-version=23 %s | FileCheck %s
; RUN: grep -v '^!' %s | preisel | preisel -S -llvm-version=23 | FileCheck %s

; Other text is taken as written for the requested release, where the old strings have no effect.
; RUN: grep -v '^!' %s | preisel -S -llvm-version=23 2>&1 | FileCheck %s --check-prefix=UNIDENTIFIED
; UNIDENTIFIED: warning: LLVM 23 ignores "denormal-fp-math" in text, as on '@denormal'
; UNIDENTIFIED: "denormal-fp-math"="preserve-sign,ieee"

target triple = "aarch64-unknown-linux-gnu"

; CHECK: #0 = { denormal_fpenv(preservesign|ieee, float: dynamic) }
declare void @denormal() "denormal-fp-math"="preserve-sign,ieee" "denormal-fp-math-f32"="dynamic,dynamic"

; CHECK: #1 = { nooutline "uniform-work-group-size" }
declare void @uniform() "nooutline" "uniform-work-group-size"="true"

; CHECK: #2 = { cold }
declare void @not_uniform() cold "uniform-work-group-size"="false"

; CHECK: #3 = { memory(inaccessiblemem: read, target_mem: read) }
declare void @matrix() memory(inaccessiblemem: read)

!llvm.ident = !{!0}
!0 = !{!"clang version 22.1.0"}
