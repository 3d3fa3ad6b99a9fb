; RUN: preisel -S -passes=call-combine -mtriple=x86_64-linux-gnu %s | FileCheck %s --check-prefixes=CHECK,PLAIN
; RUN: preisel -S -passes=call-combine -mtriple=riscv64-linux-gnu %s | FileCheck %s --check-prefixes=CHECK,EXTEND

@abc = constant [4 x i8] c"abc\00"
@spaces = constant [3 x i8] c" \09\0A"
@number = constant [5 x i8] c"0x1f\00"
@too.large = constant [21 x i8] c"99999999999999999999\00"
@line = constant [4 x i8] c"%s\0A\00"
@character = constant [3 x i8] c"%c\00"
declare i64 @strlen(ptr)
declare ptr @memchr(ptr, i32, i64)
declare ptr @memrchr(ptr, i32, i64)
declare i32 @strncmp(ptr, ptr, i64)
declare i64 @strlcpy(ptr, ptr, i64)
declare i64 @strtol(ptr, ptr, i32)
declare i32 @printf(ptr, ...)
declare i32 @__sprintf_chk(ptr, i32, i64, ptr, ...)
declare ptr @__strcpy_chk(ptr, ptr, i64)

; CHECK-LABEL: @indexed_string(
; CHECK-NEXT: %r = sub i64 3, %i
define i64 @indexed_string(i64 %i) {
  %p = getelementptr [4 x i8], ptr @abc, i64 0, i64 %i
  %r = call i64 @strlen(ptr %p)
  ret i64 %r
}

; CHECK-LABEL: @character_set(
; CHECK-NOT: call
; CHECK: lshr i64 4294968832,
define i1 @character_set(i32 %c) {
  %p = call ptr @memchr(ptr @spaces, i32 %c, i64 3)
  %r = icmp ne ptr %p, null
  ret i1 %r
}

; CHECK-LABEL: @variable_lengths(
; CHECK-NEXT: [[FOUND:%.*]] = icmp ugt i64 %n, 1
; CHECK-NEXT: select i1 [[FOUND]], ptr getelementptr inbounds {{.*}}(i8, ptr @abc, i64 1), ptr null
; CHECK: [[DIFFER:%.*]] = icmp ugt i64 %n, 0
; CHECK-NEXT: select i1 [[DIFFER]], i32 1, i32 0
define i32 @variable_lengths(i64 %n, ptr %out) {
  %p = call ptr @memrchr(ptr @abc, i32 98, i64 %n)
  store ptr %p, ptr %out
  %r = call i32 @strncmp(ptr @abc, ptr @spaces, i64 %n)
  ret i32 %r
}

; CHECK-LABEL: @truncated_copy(
; CHECK-NEXT: store i16 25185, ptr %p
; CHECK: store i8 0,
; CHECK-NEXT: ret i64 3
define i64 @truncated_copy(ptr %p) {
  %r = call i64 @strlcpy(ptr %p, ptr @abc, i64 3)
  ret i64 %r
}

; The second sets errno, and the third may have to store its end.
; CHECK-LABEL: @numbers(
; CHECK-NEXT: @strtol(ptr nonnull @too.large
; CHECK-NEXT: @strtol(ptr nonnull @number, ptr %end
; CHECK-NEXT: ret i64 31
define i64 @numbers(ptr %end) {
  %r = call i64 @strtol(ptr @number, ptr null, i32 0)
  call i64 @strtol(ptr @too.large, ptr null, i32 10)
  call i64 @strtol(ptr @number, ptr %end, i32 0)
  ret i64 %r
}

; CHECK-LABEL: @checks(
; CHECK-NEXT: @sprintf(ptr %p, ptr %format, ptr {{.*}}byval(i64) %q)
; CHECK-NEXT: @__sprintf_chk(ptr %p, i32 1,
; CHECK-NEXT: @__memcpy_chk(ptr %p, ptr nonnull @abc, i64 4, i64 3)
define void @checks(ptr %p, ptr %format, ptr %q) {
  call i32 (ptr, i32, i64, ptr, ...) @__sprintf_chk(ptr %p, i32 0, i64 -1, ptr %format, ptr byval(i64) %q)
  call i32 (ptr, i32, i64, ptr, ...) @__sprintf_chk(ptr %p, i32 1, i64 -1, ptr %format)
  call ptr @__strcpy_chk(ptr %p, ptr @abc, i64 3)
  ret void
}

; CHECK-LABEL: @int_argument(
; PLAIN-NEXT: @putchar(i32 %c)
; EXTEND-NEXT: @putchar(i32 signext %c)
define void @int_argument(i32 %c) {
  call i32 (ptr, ...) @printf(ptr @character, i32 %c)
  ret void
}

; It must not come to call itself.
; CHECK-LABEL: define i32 @puts(
; CHECK-NEXT: @printf(
define i32 @puts(ptr %text) {
  call i32 (ptr, ...) @printf(ptr @line, ptr %text)
  ret i32 0
}
