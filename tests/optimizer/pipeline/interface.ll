; RUN: for level in 1 2 3 s z; do preisel -S -O$level %s | FileCheck %s; done
; RUN: preisel -S '-passes=default<O2>' %s | FileCheck %s
; RUN: preisel -S -O2 -mtriple=sparc %s | FileCheck %s
; RUN: printf '[profile.p]\ntriple = "sparc"\nopt-level = "s"\npasses = []' > %t.toml
; RUN: preisel -S -config=%t.toml -profile=p %s | FileCheck %s
; RUN: preisel -S -O0 -config=%t.toml -profile=p %s | FileCheck %s --check-prefix=UNCHANGED
; RUN: preisel -S -O2 -opt-bisect-limit=1 %s 2>%t | FileCheck %s --check-prefix=UNCHANGED
; RUN: FileCheck %s --check-prefix=BISECT < %t
; RUN: not preisel -O4 %s 2>&1 | FileCheck %s --check-prefix=LEVEL
; RUN: echo 'define void @f() presplitcoroutine { ret void }' | not preisel -S -O1 2>&1 | FileCheck %s --check-prefix=COROUTINE

; CHECK-NOT: @square
; CHECK: define i32 @nine()
; CHECK-NEXT: ret i32 9
; UNCHANGED: call i32 @square
; BISECT: BISECT: running pass (1) globaldce on [module]
; BISECT: BISECT: NOT running pass (3) lower-expect on square
; BISECT-NEXT: BISECT: NOT running pass (4) sroa on square
; LEVEL: invalid optimisation level '4': expected 0, 1, 2, 3, s or z
; COROUTINE: <stdin>:1:1: error: function @f is a presplitcoroutine

define internal i32 @square(i32 %x) {
  %slot = alloca i32
  store i32 %x, ptr %slot
  %value = load i32, ptr %slot
  %product = mul i32 %value, %value
  ret i32 %product
}

define i32 @nine() {
  %r = call i32 @square(i32 3)
  ret i32 %r
}
