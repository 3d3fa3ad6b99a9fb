; An operand that bitcode cannot represent is rejected, and nothing is written.
; RUN: preisel -S %s | FileCheck %s --check-prefix=TEXT
; RUN: not preisel %s 2>&1 | FileCheck %s

; TEXT: [ "next"(label %end) ]
; CHECK: error: {{.*}}bitcode cannot represent a label or metadata operand in the function '@caller'
declare void @callee()

define void @caller() {
  call void @callee() [ "next"(label %end) ]
  br label %end
end:
  ret void
}
