@g0 = global [128 x i8] zeroinitializer, align 16
@g1 = global [128 x i8] zeroinitializer, align 16
@g2 = global [128 x i8] zeroinitializer, align 16
@slots = global [2 x ptr] zeroinitializer
@cell.float = global float 0.0
@cell.double = global double 0.0, align 8
@pattern = constant [128 x i8] c"\01\80\FF\7FNo two neighbours in this line are alike, so that a wrong offset or byte order shows: \F1\E2\D3\C4\B5\A6\97\88\79\6A\5B\4C\3D\2E\1F\00\10\21\32\43\54\65\76\87\98\A9\BA\CB\DC\ED\FE\0F\90\A1\B2\C3\D4\E5", align 16
@format = constant [12 x i8] c"%d %016llx\0A\00"

declare i32 @printf(ptr, ...)

; Writes to a global, through an escaped pointer and through its argument, which escapes.
define void @clobber(ptr %p, i64 %x) noinline {
  %escaped = load ptr, ptr @slots
  store i64 %x, ptr %escaped, align 8
  store ptr %p, ptr @slots
  %y = add i64 %x, 1
  store i64 %y, ptr @g0, align 8
  %z = add i64 %x, 2
  store i64 %z, ptr %p, align 8
  ret void
}

define void @poke(ptr captures(none) %p, i64 %x) noinline nounwind willreturn memory(argmem: write) {
  %second = getelementptr i8, ptr %p, i32 8
  store i64 %x, ptr %second, align 8
  ret void
}

define i64 @peek(ptr captures(none) %p) noinline nounwind willreturn memory(read) {
  %x = load i64, ptr %p, align 8
  ret i64 %x
}

define ptr @same(ptr %p) noinline nounwind willreturn memory(none) {
  ret ptr %p
}

define i64 @digest(ptr %p, i64 %start) noinline {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %hash = phi i64 [ %start, %entry ], [ %mixed, %loop ]
  %at = getelementptr i64, ptr %p, i32 %i
  %word = load volatile i64, ptr %at, align 8
  %scaled = mul i64 %hash, 1099511628211
  %mixed = add i64 %scaled, %word
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 16
  br i1 %more, label %loop, label %exit
exit:
  ret i64 %mixed
}

; Calls a function with 24 inputs, among them pointers that alias in several ways, and prints a hash of all effects.
define void @exercise(i32 %number, ptr %function) noinline {
entry:
  %own = alloca [128 x i8], align 16
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %hash = phi i64 [ 1, %entry ], [ %h4, %loop ]
  call void @llvm.memcpy.p0.p0.i32(ptr %own, ptr @pattern, i32 128, i1 true)
  call void @llvm.memcpy.p0.p0.i32(ptr @g0, ptr @pattern, i32 128, i1 true)
  call void @llvm.memset.p0.i32(ptr @g1, i8 1, i32 128, i1 true)
  call void @llvm.memset.p0.i32(ptr @g2, i8 -2, i32 128, i1 true)
  store ptr @g1, ptr @slots
  store ptr @g2, ptr getelementptr (ptr, ptr @slots, i32 1)
  store float 1.0, ptr @cell.float
  store double 1.0, ptr @cell.double, align 8
  %odd = trunc i32 %i to i1
  %p = select i1 %odd, ptr @g0, ptr @g2
  %early = icmp ult i32 %i, 12
  %q = select i1 %early, ptr @g2, ptr getelementptr (i8, ptr @g0, i32 8)
  %next = add i32 %i, 1
  %x = mul i32 %next, -1640531535
  %result = call i64 %function(ptr %p, ptr %q, ptr %own, i32 %x)
  %h0 = xor i64 %hash, %result
  %h1 = call i64 @digest(ptr %own, i64 %h0)
  %h2 = call i64 @digest(ptr @g0, i64 %h1)
  %h3 = call i64 @digest(ptr @g1, i64 %h2)
  %h4 = call i64 @digest(ptr @g2, i64 %h3)
  %more = icmp ult i32 %next, 24
  br i1 %more, label %loop, label %exit
exit:
  call i32 (ptr, ...) @printf(ptr @format, i32 %number, i64 %h4)
  ret void
}
