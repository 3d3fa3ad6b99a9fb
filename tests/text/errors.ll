; An error is reported at its source location. Of two errors, the first is reported.
; RUN: echo 'define void @f() { br label %x }' | not preisel -S 2>&1 | FileCheck %s --check-prefix=BLOCK
; BLOCK: <stdin>:1:29: error: '%x' is not defined
; RUN: echo 'define i8 @f(i32 %a) { ret i8 %a }' | not preisel -S 2>&1 | FileCheck %s --check-prefix=TYPE
; TYPE: <stdin>:1:31: error: '%a' has type 'i32', expected 'i8'
; RUN: echo '!a = !{!1} !1 = !{!2}' | not preisel -S 2>&1 | FileCheck %s --check-prefix=NODE
; NODE: <stdin>:1:19: error: '!2' is not defined
; RUN: echo '!1 = !DISubrange(count: 1, count: 2)' | not preisel -S 2>&1 | FileCheck %s --check-prefix=FIELD
; FIELD: <stdin>:1:28: error: the field 'count' is specified twice
; RUN: echo 'define i8 @f() { %a = add nsw nuw nsw i8 1, 1 ret i8 %a }' | not preisel -S 2>&1 | FileCheck %s --check-prefix=FLAG
; FLAG: <stdin>:1:35: error: expected a type, found 'nsw'
; RUN: echo '!1 = !DISubprogram(isLocal: true, isLocal: false)' | not preisel -S 2>&1 | FileCheck %s --check-prefix=OLD
; OLD: <stdin>:1:35: error: the field 'isLocal' is specified twice
; RUN: echo 'declare target("\00") @llvm.ssa.copy(target("\00"))' | not preisel -S 2>&1 | FileCheck %s --check-prefix=NUL
; NUL: <stdin>:1:1: error: {{.*}}name contains a NUL byte
; RUN: echo 'declare void @f(ptr addrspace(1)*)' | not preisel -S 2>&1 | FileCheck %s --check-prefix=STAR
; STAR: <stdin>:1:33: error: invalid pointee type 'ptr addrspace(1)'
; RUN: echo 'declare void @f(i8 %a, i8 %a)' | not preisel -S 2>&1 | FileCheck %s --check-prefix=PARAMETER
; RUN: echo 'declare void @f(i8 %1, i8 %0)' | not preisel -S 2>&1 | FileCheck %s --check-prefix=PARAMETER
; PARAMETER: <stdin>:1:27: error: parameter names must be unique, and parameter numbers must increase
; RUN: echo '!1 = !DIFile(checksumkind: 1)' | not preisel -S 2>&1 | FileCheck %s --check-prefix=CHECKSUM
; CHECKSUM: <stdin>:1:28: error: expected a
; RUN: echo 'declare void @f(x86_amx*)' | not preisel -S 2>&1 | grep 'invalid pointee type'
; RUN: echo 'define void @f() { ret void } uselistorder_bb @f, %%0, { 1, 0 }' | not preisel -S 2>&1 | grep 'requires a named block'
; RUN: echo 'declare i8 @llvm.ctpop.i9(i8) define void @f() { call i8 @llvm.ctpop.i9(i7 0) ret void }' | not preisel -S 2>&1 | grep 'do not match its signature'
; RUN: echo '@a = global float 1.0e99 @b = global i0 0' | not preisel -S 2>&1 | FileCheck %s --check-prefix=FIRST
; FIRST: <stdin>:1:19: error: the literal overflows the type float
; RUN: echo '%a = type { [2 x %a] }' | not preisel -S 2>&1 | FileCheck %s --check-prefix=CYCLE
; CYCLE: error: a type contains itself
; RUN: { echo '%a0 = type i8'; for i in {1..40}; do echo "%a$i = type [1 x {%a$((i-1)), %a$((i-1))}]"; done; } \
; RUN:   | not preisel -S 2>&1 | FileCheck %s --check-prefix=DOUBLING
; DOUBLING: error: a type has more parts than the limit of 4194304
; A typing error names the opcode and the types.
; RUN: echo 'define void @f() { %x = fadd i32 1, 2 ret void }' | not preisel -S 2>&1 | FileCheck %s --check-prefix=OPERANDS
; OPERANDS: <stdin>:1:25: error: invalid 'fadd': the operands must have a floating-point type: found the operand types ('i32', 'i32'){{$}}
; RUN: echo '@g = global i8 trunc (i8 1 to i8)' | not preisel -S 2>&1 | FileCheck %s --check-prefix=CAST
; CAST: <stdin>:1:16: error: invalid 'trunc': {{.*}}: found the operand types ('i8') and the result type 'i8'
; RUN: echo 'define void @f() { a: switch i8 0, label %a [i8 0, label %a i8 1, label %a i8 2, label %a i9 3, label %a] }' \
; RUN:   | not preisel -S 2>&1 | FileCheck %s --check-prefix=MANY
; MANY: error: invalid 'switch': {{.*}} ('i8', 'label', 'i8', 'label', 'i8', 'label', 'i8', 'label', ...)
; The error of an invalid type definition must not print the type, which can be exponentially large.
; RUN: { echo '%a0 = type i8'; for i in {1..40}; do echo "%a$i = type [1 x {%a$((i-1)), %a$((i-1))}]"; done; \
; RUN:   echo '%vector = type <2 x %a40>'; } | not preisel -S 2>&1 | FileCheck %s --check-prefix=ELEMENT
; ELEMENT: <stdin>:23:1: error: a type has more parts than the limit of 4194304
