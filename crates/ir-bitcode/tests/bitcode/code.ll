; Every kind of type, constant, global, attribute and instruction.
source_filename = "code \22with\22 quotes.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"
module asm "nop"

%0 = type <{ i8, i77 }>
%"näme" = type { %0, [2 x %hidden], <4 x half> }
%hidden = type { bfloat }
%opaque = type opaque
$group = comdat largest
$numbers = comdat any

@0 = private unnamed_addr constant [4 x i8] c"abc\00"
@text = internal constant [3 x i8] c"\FF\00a", section "words", partition "far", align 4294967296
@numbers = weak_odr global { i64, i128, i200, i1 } { i64 -9223372036854775808, i128 -2, i200 18446744073709551616, i1 true }, comdat
@floats = global { half, bfloat, float, double, x86_fp80, fp128, ppc_fp128 } { half -0.0, bfloat 1.0, float 0x7FF4000000000000,
  double 0.1, x86_fp80 0xK4000C90FDAA22168C235, fp128 0xL00000000000000013FFF000000000000, ppc_fp128 0xM3FF00000000000003C90000000000000 }
@data = global { [2 x i16], [2 x float], <2 x i64>, <2 x i8>, <3 x i32>, <2 x ptr>, <2 x i1> } { [2 x i16] [i16 1, i16 -1],
  [2 x float] [float 1.0, float 0.0], <2 x i64> <i64 1, i64 -1>, <2 x i8> <i8 1, i8 0>, <3 x i32> splat (i32 7),
  <2 x ptr> <ptr @text, ptr @text>, <2 x i1> <i1 undef, i1 true> }
@blank = thread_local(initialexec) local_unnamed_addr addrspace(3) externally_initialized global %"näme" zeroinitializer, comdat($group)
@marked = hidden global i8 poison, code_model "large", no_sanitize_address, sanitize_address_dyninit, !type !0, !type !1 #1
@imported = external dllimport global %opaque
@expressions = appending global [8 x ptr] [
  ptr getelementptr inbounds nuw inrange(-8, 16) ([4 x i64], ptr @numbers, i64 0, i64 1), ptr getelementptr (i8, ptr @0, i32 -1),
  ptr inttoptr (i64 add nsw (i64 ptrtoint (ptr @0 to i64), i64 1) to ptr), ptr addrspacecast (ptr addrspace(3) @blank to ptr),
  ptr blockaddress(@branches, %second), ptr dso_local_equivalent @callee, ptr no_cfi @callee,
  ptr ptrauth (ptr @callee, i32 2, i64 5, ptr @text)]
@alias = linkonce protected unnamed_addr alias i8, getelementptr (i8, ptr @text, i64 1)
@chosen = ifunc void (), ptr @resolver

declare void @callee()
declare extern_weak range(i128 -1, 5) i128 @declared(ptr byval(%hidden) align 8, ptr captures(address, ret: provenance)
  initializes((-4, 0), (8, 9)), float nofpclass(nan pzero), i8 signext range(i8 -3, 3), ...) #0
declare ptr @allocate(i32, i32) allocsize(0, 1) allockind("alloc,zeroed") vscale_range(1, 16) alignstack(8) uwtable(sync)
declare i32 @personality(...)
declare i64 @llvm.read_register.i64(metadata)
declare target("spirv.Image", void, 1, 0) @image()

define ptr @resolver() section "code" comdat($group) align 16 gc "shadow-stack" prefix i32 1 prologue i8 2 !custom !0 {
  ret ptr blockaddress(@branches, %first)
}

define i32 @arithmetic(i32 %a, float %"f l", <4 x i32> %v, { i8, [2 x i32] } %s, ptr %list) {
  %add = add nuw nsw i32 %a, 1
  %div = sdiv exact i32 %add, %a
  %or = or disjoint i32 %div, -70000000
  %rem = frem fast float %"f l", 2.0
  %neg = fneg nnan afn float %rem
  %narrow = trunc nsw i32 %or to i8
  %wide = zext nneg i8 %narrow to i64
  %long = fpext contract float %neg to double
  %address = ptrtoaddr ptr %list to i64
  %less = icmp samesign ult i64 %wide, %address
  %ordered = fcmp reassoc ord double %long, 0.0
  %pick = select nsz i1 %less, float %neg, float %rem
  %frozen = freeze i1 %ordered
  %lane = extractelement <4 x i32> %v, i8 1
  %new = insertelement <4 x i32> %v, i32 %lane, i64 %wide
  %mixed = shufflevector <4 x i32> %new, <4 x i32> poison, <3 x i32> <i32 7, i32 poison, i32 0>
  %member = extractvalue { i8, [2 x i32] } %s, 1, 1
  %whole = insertvalue { i8, [2 x i32] } %s, i32 %member, 1, 0
  %next = va_arg ptr %list, i32
  %scalable = add <vscale x 2 x i64> splat (i64 3), zeroinitializer
  %pointers = getelementptr nusw i8, <vscale x 2 x ptr> splat (ptr @text), <vscale x 2 x i64> %scalable
  ret i32 %next
}

define void @memory(ptr %p, i64 %n) {
  %many = alloca inalloca i32, i64 %n, align 4294967296, addrspace(5)
  %error = alloca swifterror ptr
  %1 = load volatile i32, ptr %p, align 1, !range !2, !custom !0, !earlier !1
  %2 = load atomic i32, ptr %p syncscope("agent") acquire, align 4
  store i32 %1, ptr %p, align 256, !nontemporal !3
  store atomic volatile i32 %2, ptr %p syncscope("singlethread") release, align 4
  fence syncscope("other") acq_rel
  %3 = cmpxchg weak volatile ptr %p, i64 %n, i64 0 seq_cst monotonic, align 16
  %4 = atomicrmw fmaximum ptr %p, float 1.0 monotonic
  %5 = atomicrmw volatile usub_sat ptr %p, i8 1 syncscope("agent") seq_cst
  ret void
}

define float @branches(i8 %x, ptr %target) {
  br label %later
first:
  ; These use a value that is defined further down.
  %early = add i8 %defined, %defined
  store i8 %defined, ptr %target
  switch i8 %early, label %second [ i8 -1, label %later
                                    i8 1, label %second ]
second:
  %merged = phi ninf float [ 1.0, %first ], [ 1.0, %first ], [ %number, %later ]
  ret float %merged
later:
  %loop = phi i8 [ %x, %0 ], [ %early, %first ]
  %defined = mul i8 %loop, 3
  %number = uitofp i8 %defined to float
  indirectbr ptr %target, [label %first, label %second]
}

define void @calls(ptr %f, ...) personality ptr @personality {
  %register = notail call i64 @llvm.read_register.i64(metadata !4)
  %number = tail call nnan coldcc noundef float (i32, ...) %f(i32 inreg 1, ptr nonnull %f, i64 %register) nounwind
  call void %f() [ "deopt"(float %number, i32 1), "empty"(), "note"(metadata !"text") ]
  %out = callbr i32 asm sideeffect alignstack inteldialect "jmp ${1:l}", "=r,!i"() to label %on [label %last]
on:
  invoke cc99 void @callee() to label %last unwind label %pad
pad:
  %caught = landingpad { ptr, i32 } cleanup catch ptr @text filter [1 x ptr] [ptr @0]
  resume { ptr, i32 } %caught
last:
  musttail call void (ptr, ...) %f(ptr %f, ...)
  ret void
}

define void @funclets() personality ptr @personality {
  invoke void @callee() to label %done unwind label %dispatch
dispatch:
  %switch = catchswitch within none [label %handler] unwind label %cleanup
handler:
  %catch = catchpad within %switch [ptr null, i32 64]
  catchret from %catch to label %done
cleanup:
  %pad = cleanuppad within none []
  cleanupret from %pad unwind to caller
done:
  unreachable
}

attributes #0 = { cold memory(read, argmem: readwrite, errnomem: write, target_mem1: none) "key"="value" "bare" }
attributes #1 = { "data-section"="x" }

!named = !{!0, !5}
!empty = !{}
!0 = !{i32 0, !"type"}
!1 = !{i32 8, !""}
!2 = !{i32 0, i32 9}
!3 = !{i32 1}
!4 = !{!"sp"}
!5 = distinct !{!5, null, ptr @text, !6, double 1.5}
!6 = !{!7}
!7 = !{!6, !5}
