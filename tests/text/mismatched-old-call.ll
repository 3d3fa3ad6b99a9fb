; The upgrade of a call does not convert a result that its declaration does not have.
; RUN: not preisel -S %s 2>&1 | FileCheck %s

declare i63 @llvm.objectsize.i64.p0(ptr, i1, i1, i1)

define i64 @f(ptr %p) {
  ; CHECK: :[[@LINE+1]]:3: error: cannot upgrade {{.*}}: the arguments or the result type of this call do not match its signature
  %size = call i64 @llvm.objectsize.i64.p0(ptr %p, i1 false, i1 false, i1 false)
  ret i64 %size
}
