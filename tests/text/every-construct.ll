; Each construct prints as it is written here, which is how LLVM 22 prints it.
; RUN: sed 1,3d %s > %t.expected
; RUN: preisel -S < %s | diff %t.expected -
; ModuleID = '<stdin>'
source_filename = "<stdin>"
target datalayout = "e-p1:64:64"

module asm ".set quote, \22"

%0 = type { i32, %packed }
%opaque = type opaque
%packed = type <{ i8, %"no fields" }>
%"no fields" = type {}
%in.attribute = type { i16 }
%in.metadata = type { i64 }

$f = comdat largest

$group = comdat any

@tls = external thread_local(initialexec) addrspace(1) externally_initialized global %opaque, section "s", partition "p", code_model "large", no_sanitize_address, align 4, !note !0 #0
@0 = internal unnamed_addr constant %0 zeroinitializer, comdat($group), align 2
@"sp ace\C3\A9" = protected dllexport global <2 x float> <float 1.000000e+00, float 0x7FF4000000000000>
@doubles = global [6 x double] [double 1.000000e+100, double 1.000000e-01, double 0x3FE6666666666666, double -0.000000e+00, double 0x4132D68700000000, double 4.940660e-324]
@text = private constant [6 x i8] c"a\\\22\0A\FF\00"
@inside = global ptr getelementptr inbounds nuw inrange(-8, 16) (i8, ptr @text, i64 8)
@signed = global ptr ptrauth (ptr @text, i32 1, i64 0, ptr null, ptr @inside)
@distance = global i32 trunc (i64 sub (i64 ptrtoint (ptr dso_local_equivalent @resolver to i64), i64 ptrtoint (ptr no_cfi @f to i64)) to i32)
@formats = global { x86_fp80, fp128, ppc_fp128, half, bfloat, <2 x ptr>, <2 x i1> } { x86_fp80 0xK3FFF8000000000000000, fp128 0xL00000000000000013FFF000000000000, ppc_fp128 0xM3FF00000000000000000000000000001, half 0xH3C00, bfloat 0xR3F80, <2 x ptr> <ptr @text, ptr @text>, <2 x i1> splat (i1 true) }

@alias = weak alias i32, ptr @doubles, partition "x"
@part = alias i32, getelementptr (i8, ptr @doubles, i64 8)

@chosen = ifunc void (), ptr @resolver

define ptr @resolver() {
  ret ptr null
}

declare !note !0 extern_weak cc11 void @variadic(i32 signext, ...) #0

declare void @attributes(ptr byval(%in.attribute) captures(address, ret: address, provenance) initializes((0, 4), (8, 12)) "a"="b", i8 range(i8 -1, 5), float nofpclass(nan pinf), target("spirv.Image", void, 1)) align 8 gc "x" prefix i32 1 prologue i8 2

define void @forward(i32 %x, ...) {
  musttail call void (i32, ...) @forward(i32 %x, ...)
  ret void
}

; Function Attrs: allocsize(0) memory(read, argmem: none, errnomem: write) alignstack(8) uwtable(sync) vscale_range(1,0)
define fastcc void @f(i32 %0, ptr %p, <vscale x 2 x i32> %v) unnamed_addr #1 section "x" comdat align 4 personality ptr @resolver !note !0 {
  %many = alloca i32, i64 2, align 4, addrspace(1)
  %one = alloca { float, [2 x i8] }, align 8
  %pair = load volatile { float, [2 x i8] }, ptr %one, align 4, !note !7
  %member = extractvalue { float, [2 x i8] } %pair, 1, 0
  %changed = insertvalue { float, [2 x i8] } %pair, i8 %member, 1, 1
  call void %p() [ "x"(i32 1, ptr %p), "y"() ]
  %r = notail call fast float asm sideeffect alignstack inteldialect "a", "=r"() #2
  %negated = fneg nnan nsz float %r
  %less = fcmp ult float %r, %negated
  %same = icmp samesign ugt i32 %0, -1
  %picked = select i1 %less, i1 %same, i1 poison
  %lanes = shufflevector <2 x i32> zeroinitializer, <2 x i32> poison, <2 x i32> <i32 1, i32 1>
  %sum = add nuw nsw <vscale x 2 x i32> %v, splat (i32 1)
  %wide = zext nneg i32 %0 to i128
  %next = va_arg ptr %p, i32
  store atomic i32 %next, ptr %p syncscope("singlethread") release, align 4
  %old = atomicrmw volatile uinc_wrap ptr %p, i32 1 monotonic, align 4
  %swap = cmpxchg weak ptr %p, i32 0, i32 %old syncscope("agent") acq_rel acquire, align 4
  switch i32 %0, label %calls [
    i32 1, label %calls
    i32 2, label %"y z"
  ]

calls:                                            ; preds = %2, %"y z", %1, %1
  invoke void @resolver()
          to label %2 unwind label %pad

"y z":                                            ; preds = %1
  callbr void asm "", "!i"()
          to label %calls [label %2]

2:                                                ; preds = %2, %"y z", %calls
  %from = phi i32 [ 1, %calls ], [ 2, %"y z" ], [ %from, %2 ]
  fence acquire
  indirectbr ptr blockaddress(@f, %2), [label %2, label %calls]

pad:                                              ; preds = %calls
  %caught = landingpad i32
          cleanup
          catch ptr null
          filter [0 x ptr] zeroinitializer
  resume i32 %caught

a.label.that.is.so.long.that.it.reaches.past.the.column.of.comments: ; No predecessors!
  unreachable
}

define void @funclets() personality ptr @resolver {
entry:
  invoke void @resolver()
          to label %done unwind label %dispatch

dispatch:                                         ; preds = %entry
  %switch = catchswitch within none [label %handler] unwind label %cleanup

handler:                                          ; preds = %dispatch
  %catch = catchpad within %switch [i32 1]
  catchret from %catch to label %done

cleanup:                                          ; preds = %dispatch
  %pad = cleanuppad within none []
  cleanupret from %pad unwind to caller

done:                                             ; preds = %handler, %entry
  ret void
}

attributes #0 = { "x" }
attributes #1 = { allocsize(0) memory(read, argmem: none, errnomem: write) alignstack=8 uwtable(sync) vscale_range(1,0) "key"="\01" }
attributes #2 = { nounwind }

!n\5Cx = !{!0, !DIExpression(DW_OP_LLVM_convert, 32, DW_ATE_signed), !1, !2, !3, !4, !5, !6}

!0 = distinct !{null, !0, i1 true, ptr @f}
!1 = !DIDerivedType(tag: DW_TAG_LLVM_ptrauth_type, baseType: null, flags: DIFlagPublic | DIFlagMultipleInheritance | DIFlagIndirectVirtualBase, ptrAuthKey: 1, ptrAuthIsAddressDiscriminated: false, ptrAuthIsaPointer: false, ptrAuthAuthenticatesNullValues: false)
!2 = !DISubprogram(scope: null, virtualIndex: 0, spFlags: DISPFlagVirtual)
!3 = !GenericDINode(tag: DW_TAG_entry_point, header: "h", operands: {null, !0})
!4 = !DIGenericSubrange(count: 3, lowerBound: 0, stride: !DIExpression(DW_OP_constu, 3))
!5 = !DISubrange(count: 0, lowerBound: 0)
!6 = !DIFile(filename: "", directory: "", source: "")
!7 = !{!"a", %in.metadata zeroinitializer}
