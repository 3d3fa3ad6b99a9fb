; The bitcode reader drops constructs that LLVM 22 no longer allows, as opt does.
; RUN: preisel -disable-verify %s | preisel -S | FileCheck %s

; CHECK: declare void @incompatible(i32, ptr nonnull, i64, ...)
declare noundef void @incompatible(i32 nonnull, ptr nonnull signext, i64 range(i32 0, 3), ...)

; CHECK-LABEL: @calls(
; CHECK-NEXT: call void (i32, ptr, i64, ...) @incompatible(i32 0, ptr %p, i64 1, i8 zeroext 2){{$}}
; CHECK-NEXT: call void (i32, ptr, i64, ...) @incompatible(i32 0, ptr %p, i64 1, ptr %p){{$}}
; CHECK-NEXT: "mov\09fp, fp ; marker for objc_retainAutoreleaseReturnValue"
define void @calls(ptr %p) {
  call void (i32, ptr, i64, ...) @incompatible(i32 0, ptr %p, i64 1, i8 zeroext 2)
  call void (i32, ptr, i64, ...) @incompatible(i32 0, ptr %p, i64 1, ptr zeroext %p)
  call void asm "mov\09fp, fp # marker for objc_retainAutoreleaseReturnValue", ""()
  ret void
}

; CHECK-LABEL: @weights(
; CHECK-NEXT: select i1 %c, i8 1, i8 2, !prof
; CHECK-NEXT: br i1 %c, label %end, label %end{{$}}
define void @weights(i1 %c) {
  select i1 %c, i8 1, i8 2, !prof !{!"branch_weights", !"expected", i32 1, i32 2}
  br i1 %c, label %end, label %end, !prof !{!"branch_weights", i32 1}
end:
  ret void
}
