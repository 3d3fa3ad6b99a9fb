; RUN: preisel -S -config=%S/libcall-abi.toml -profile=avr %s | FileCheck %s --check-prefix=INT16
; RUN: preisel -S -config=%S/libcall-abi.toml -profile=msp430 %s | FileCheck %s --check-prefix=INT16
; RUN: preisel -S -config=%S/libcall-abi.toml -profile=riscv64 %s | FileCheck %s --check-prefix=RISCV64
; RUN: preisel -S -config=%S/libcall-abi.toml -profile=s390x %s | FileCheck %s --check-prefix=S390X
; RUN: preisel -S -config=%S/libcall-abi.toml -profile=aarch64-linux %s | FileCheck %s --check-prefix=AAPCS64
; RUN: preisel -S -config=%S/libcall-abi.toml -profile=aarch64-darwin %s | FileCheck %s --check-prefix=DARWIN
; A value is unsigned and an ordering is an `int`. Each is extended as the target's C ABI says.

; INT16:      @__atomic_store_1(ptr %p, i8 zeroext %byte, i16 5)
; INT16-NEXT: @__atomic_store_4(ptr %p, i32 %word, i16 3)
; RISCV64:      @__atomic_store_1(ptr %p, i8 zeroext %byte, i32 signext 5)
; RISCV64-NEXT: @__atomic_store_4(ptr %p, i32 signext %word, i32 signext 3)
; RISCV64:      declare void @__atomic_store_4(ptr, i32 signext, i32 signext)
; S390X:      @__atomic_store_1(ptr %p, i8 zeroext %byte, i32 signext 5)
; S390X-NEXT: @__atomic_store_4(ptr %p, i32 zeroext %word, i32 signext 3)
; AAPCS64:      @__atomic_store_1(ptr %p, i8 %byte, i32 5)
; AAPCS64-NEXT: @__atomic_store_4(ptr %p, i32 %word, i32 3)
; DARWIN:      @__atomic_store_1(ptr %p, i8 zeroext %byte, i32 5)
; DARWIN-NEXT: @__atomic_store_4(ptr %p, i32 %word, i32 3)
define void @store_values(ptr %p, i8 %byte, i32 %word) {
  store atomic i8 %byte, ptr %p seq_cst, align 1
  store atomic i32 %word, ptr %p release, align 4
  ret void
}

; An existing declaration decides the extension and the calling convention.
; DARWIN: call preserve_mostcc void @__atomic_store_2(ptr %p, i16 signext %half, i32 5)
declare preserve_mostcc void @__atomic_store_2(ptr, i16 signext, i32)
define void @follow_declaration(ptr %p, i16 %half) {
  store atomic i16 %half, ptr %p seq_cst, align 2
  ret void
}
