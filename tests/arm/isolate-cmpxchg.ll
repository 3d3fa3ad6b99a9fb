; RUN: preisel -S -passes=default -mtriple=armv7-linux-gnueabihf %s | FileCheck %s --implicit-check-not=asm
; RUN: preisel -S -passes=default,default -mtriple=thumbv7m-none-eabi %s | FileCheck %s --implicit-check-not=asm
; RUN: preisel -S -passes=default -mtriple=armv7-linux-gnueabihf -codegen-opt-level=2 %s | not grep asm
; RUN: preisel -S -passes=default -mtriple=aarch64-linux %s | not grep asm
; REQUIRES: arm
; At -O0, llc clears the upper bits of the register that holds a narrow expected value.

; CHECK-LABEL: @forwarded_store(
; CHECK: [[LOW:%.*]] = trunc i32 %x to i16
; CHECK-NEXT: [[COPY:%.*]] = call i16 asm "", "=r,0"(i16 [[LOW]])
; CHECK-NEXT: cmpxchg ptr %p, i16 [[COPY]], i16 5
define i32 @forwarded_store(ptr %p, ptr %q, i32 %x) {
  store i32 %x, ptr %q
  %low = load i16, ptr %q
  %r = cmpxchg ptr %p, i16 %low, i16 5 monotonic monotonic
  ret i32 %x
}

; CHECK-LABEL: @merged_loads(
; CHECK: [[COPY:%.*]] = call i8 asm "", "=r,0"(i8 %first)
; CHECK-NEXT: cmpxchg ptr %p, i8 [[COPY]], i8 %first
; CHECK-NEXT: ret i32 %wide
define i32 @merged_loads(ptr %p, ptr %q) {
  %first = load i8, ptr %q
  %second = load i8, ptr %q
  %wide = sext i8 %second to i32
  %r = cmpxchg ptr %p, i8 %first, i8 %second monotonic monotonic
  ret i32 %wide
}

; CHECK-LABEL: @set_upper_bits(
; CHECK: [[CONSTANT:%.*]] = call i16 asm "", "=r,0"(i16 -1) #[[STRICT:[0-9]+]]
; CHECK-NEXT: cmpxchg ptr %p, i16 [[CONSTANT]],
; CHECK: [[ARGUMENT:%.*]] = call i16 asm "", "=r,0"(i16 %signed) #[[STRICT]]
; CHECK-NEXT: cmpxchg ptr %p, i16 [[ARGUMENT]],
define i32 @set_upper_bits(ptr %p, i16 signext %signed) noinline optnone strictfp {
  %a = cmpxchg ptr %p, i16 -1, i16 5 monotonic monotonic
  %b = cmpxchg ptr %p, i16 %signed, i16 5 monotonic monotonic
  ret i32 -1
}

; CHECK-LABEL: @one_input_is_unreachable(
; CHECK: [[COPY:%.*]] = call i8 asm "", "=r,0"(i8 %joined)
; CHECK-NEXT: cmpxchg ptr %p, i8 [[COPY]],
define i32 @one_input_is_unreachable(ptr %p, i32 %x) noinline optnone {
entry:
  %low = trunc i32 %x to i8
  br label %join
never:
  br label %join
join:
  %joined = phi i8 [ %low, %entry ], [ 0, %never ]
  %r = cmpxchg ptr %p, i8 %joined, i8 5 monotonic monotonic
  ret i32 %x
}

; CHECK-LABEL: @nothing_to_lose(
; CHECK-COUNT-5: = cmpxchg
define void @nothing_to_lose(ptr %p, i8 %plain, i8 zeroext %unsigned) {
  %word = load i32, ptr %p
  %a = cmpxchg ptr %p, i32 %word, i32 5 monotonic monotonic
  %b = cmpxchg ptr %p, i8 %plain, i8 5 monotonic monotonic
  %c = cmpxchg ptr %p, i8 %unsigned, i8 5 monotonic monotonic
  %d = cmpxchg ptr %p, i8 127, i8 5 monotonic monotonic
  %e = atomicrmw add ptr %p, i8 1 monotonic
  ret void
}

; CHECK: attributes #[[STRICT]] = { nounwind strictfp }
