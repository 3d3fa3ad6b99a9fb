; The output parses again, even in cases where LLVM's output does not.
; RUN: preisel -S %s | preisel -S | FileCheck %s

%only.in.attachment = type { i8 }
; CHECK: %only.in.attachment = type { i8 }

@g = global i8 0, !note !{%only.in.attachment zeroinitializer}
@unchecked = global i8 0, !note !DISubrange(count: i64 -10)

declare void @f() "quote\22"
; CHECK: attributes #0 = { "quote\22" }

!nodes = !{!1, !2, !3}
!1 = !DIBasicType(size: i128 18446744073709551616)
!2 = !DISubrange(count: 1, lowerBound: i128 -9223372036854775809)
; CHECK: size: i128 18446744073709551616
; CHECK: lowerBound: i128 -9223372036854775809
!3 = !DILabel(scope: !4, name: "", file: null, line: 0)
!4 = distinct !DISubprogram(spFlags: 0)
; CHECK: name: "", file: null, line: 0)
