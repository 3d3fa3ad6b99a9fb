; RUN: preisel -S -passes=inferattrs,lower-expect,lower-constant-intrinsics %s | FileCheck %s
; RUN: preisel -S -passes=inferattrs -disable-builtin=strlen %s | FileCheck %s --check-prefix=DISABLED

; CHECK: declare i64 @strlen(ptr readonly captures(none))
; DISABLED: declare i64 @strlen(ptr){{$}}
declare i64 @strlen(ptr)
; CHECK: declare noalias ptr @malloc(i64)
declare ptr @malloc(i64)
; CHECK: declare i32 @strcmp(i32){{$}}
declare i32 @strcmp(i32)

; CHECK-LABEL: @unlikely(
; CHECK-NEXT: icmp ne i64 %x, 0
; CHECK-NEXT: br i1 %taken, label %rare, label %common, !prof [[WEIGHTS:![0-9]+]]
; CHECK: ret i64 -1
; CHECK: zext i1 false
define i64 @unlikely(i64 %x, ptr %p) {
  %hinted = call i64 @llvm.expect.i64(i64 %x, i64 0)
  %taken = icmp ne i64 %hinted, 0
  br i1 %taken, label %rare, label %common
rare:
  %size = call i64 @llvm.objectsize.i64.p0(ptr %p, i1 false, i1 true, i1 false)
  ret i64 %size
common:
  %known = call i1 @llvm.is.constant.i64(i64 %x)
  %wide = zext i1 %known to i64
  ret i64 %wide
}

; CHECK: [[WEIGHTS]] = !{!"branch_weights", !"expected", i32 1, i32 2000}
