; RUN: preisel -S -passes=function-attrs,globalopt %s | FileCheck %s

@shared = global ptr null
declare void @unknown()
declare i32 @personality(...)

; CHECK: ; Function Attrs: nofree norecurse nosync nounwind willreturn memory(argmem: read){{$}}
; CHECK-NEXT: define i32 @read(ptr readonly captures(none) %p)
define i32 @read(ptr %p) {
  %x = load i32, ptr %p
  ret i32 %x
}

; CHECK: ; Function Attrs: nofree norecurse nosync nounwind willreturn memory(none){{$}}
; CHECK-NEXT: define i32 @local_only(
; CHECK: call i32 @read(ptr %slot){{$}}
define i32 @local_only() {
  %slot = alloca i32
  store i32 1, ptr %slot
  %x = call i32 @read(ptr %slot)
  ret i32 %x
}

; CHECK: define ptr @publish(ptr returned %p)
define ptr @publish(ptr %p) {
  store ptr %p, ptr @shared
  ret ptr %p
}

; CHECK: define nonnull ptr @address()
define ptr @address() { ret ptr @shared }

; CHECK: ; Function Attrs: nofree norecurse noreturn nosync nounwind memory(none){{$}}
; CHECK-NEXT: @spin(
define void @spin() {
  br label %loop
loop:
  br label %loop
}

; The recursive call writes the variable, not only the argument, and may not terminate.
; CHECK: ; Function Attrs: nofree nosync nounwind memory(write, inaccessiblemem: none
; CHECK-NEXT: @recursive(
define void @recursive(ptr %p) {
  store i8 0, ptr %p
  call void @recursive(ptr @shared)
  ret void
}

; An acquire makes any memory change.
; CHECK: ; Function Attrs: norecurse nounwind willreturn{{$}}
; CHECK-NEXT: @acquire(
define i32 @acquire(ptr %p) {
  %x = load atomic i32, ptr %p acquire, align 4
  ret i32 %x
}

; An exception of another type passes through.
; CHECK-NOT: Function Attrs
; CHECK: define void @partial_catch() personality
define void @partial_catch() personality ptr @personality {
  invoke void @unknown() to label %done unwind label %pad
pad:
  landingpad { ptr, i32 } catch ptr @shared
  br label %done
done:
  ret void
}

; Another copy may be less optimised.
; CHECK-NOT: Function Attrs
; CHECK: define linkonce_odr void @mergeable(ptr %p) {
define linkonce_odr void @mergeable(ptr %p) { ret void }
