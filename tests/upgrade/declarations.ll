; A declaration gets its intrinsic's attributes. One with a wrong name moves to the end, or joins the right one.
; RUN: preisel -S %s | FileCheck %s --implicit-check-not=p0i

%0 = type { i8 }

declare void @llvm.memset.p0i8.i64(ptr, i8, i64, i1)
declare void @llvm.memset.p0i32.i64(ptr, i8, i64, i1)

; CHECK: ; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
; CHECK-NEXT: declare i32 @llvm.smax.i32(i32, i32) #
declare i32 @llvm.smax.i32(i32 noundef, i32) cold

; CHECK: declare void @llvm.nobody.knows(i32 noundef){{$}}
declare void @llvm.nobody.knows(i32 noundef)

; These two have each other's names.
declare float @llvm.fabs.f64(float)
declare double @llvm.fabs.f32(double)

declare i1 @llvm.is.constant.unnamed(%0)

; CHECK-LABEL: @calls(
; CHECK-NEXT: tail call void @llvm.memset.p0.i64(ptr align 4 %p, i8 0, i64 8, i1 false)
; CHECK-NEXT: call void @llvm.memset.p0.i64(ptr %p, i8 1, i64 8, i1 false)
; CHECK-NEXT: call float @llvm.fabs.f32(float
; CHECK-NEXT: call double @llvm.fabs.f64(double
; CHECK-NEXT: call i1 @llvm.is.constant.s_s.0(
define void @calls(ptr %p) {
  tail call void @llvm.memset.p0i8.i64(ptr align 4 %p, i8 0, i64 8, i1 false)
  call void @llvm.memset.p0i32.i64(ptr %p, i8 1, i64 8, i1 false)
  call float @llvm.fabs.f64(float 1.0)
  call double @llvm.fabs.f32(double 1.0)
  call i1 @llvm.is.constant.unnamed(%0 zeroinitializer)
  ret void
}

; CHECK: declare void @llvm.memset.p0.i64(ptr writeonly captures(none), i8, i64, i1 immarg)
; CHECK: declare float @llvm.fabs.f32(float)
; CHECK: declare double @llvm.fabs.f64(double)
