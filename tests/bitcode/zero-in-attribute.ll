; In bitcode a zero byte ends an attribute's string, so a module with one inside can only be written as text.
; RUN: not preisel %s -o %t 2>&1 | FileCheck %s
; RUN: preisel -S %s -o %t

; CHECK: bitcode cannot represent the zero byte in the attribute "key"
declare void @f() "key"="a\00b"
