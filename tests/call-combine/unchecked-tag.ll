; No verifier looks at the tags in !tbaa.struct, so a wrong one must not become a !tbaa.
; RUN: preisel -S -passes=call-combine %s | FileCheck %s

; CHECK: load i32, ptr %q, align 1{{$}}
; CHECK-NEXT: store i32 {{.*}}, align 1{{$}}
define void @copy(ptr %p, ptr %q) {
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 4, i1 false), !tbaa.struct !{i64 0, i64 4, !0}
  ret void
}

!0 = !{!1, !1, i64 0, !"no flag"}
!1 = !{!"int", !{!"root"}, i64 0}
