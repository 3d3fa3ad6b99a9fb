; Old module flags, type-based alias tags and sections.
; RUN: preisel -S %s | FileCheck %s

target triple = "aarch64-unknown-linux-gnu"

; CHECK: section "__DATA,__objc_catlist,regular"
@categories = global ptr null, section "__DATA, __objc_catlist, regular"

; CHECK: define i32 @guarded(ptr %p) #[[GUARDED:[0-9]+]]
; CHECK-NEXT: !tbaa ![[TAG:[0-9]+]]
define i32 @guarded(ptr %p) {
  %value = load i32, ptr %p, !tbaa !{!"int", !{!"root"}}
  ret i32 %value
}

; CHECK: define void @exempt() #[[EXEMPT:[0-9]+]]
define void @exempt() "branch-target-enforcement"="false" "sign-return-address"="all" {
  ret void
}

; CHECK: #[[GUARDED]] = { "branch-target-enforcement" "sign-return-address"="non-leaf" "sign-return-address-key"="a_key" }
; CHECK: #[[EXEMPT]] = { "sign-return-address"="all" "sign-return-address-key"="a_key" }

; CHECK: !{i32 8, !"PIC Level", i32 2}
; CHECK-NEXT: !{i32 8, !"branch-target-enforcement", i32 2}
; CHECK-NEXT: !{i32 8, !"sign-return-address", i32 2}
; CHECK-NEXT: !{i32 1, !"Objective-C Garbage Collection", i8 0}
; CHECK-NEXT: !{i32 1, !"Swift ABI Version", i32 7}
; CHECK-NEXT: !{i32 1, !"Swift Major Version", i8 5}
; CHECK-NEXT: !{i32 1, !"Swift Minor Version", i8 1}
; CHECK-NEXT: ![[TAG]] = !{![[INT:[0-9]+]], ![[INT]], i64 0}
!llvm.module.flags = !{!0, !1, !2, !3}
!0 = !{i32 7, !"PIC Level", i32 2}
!1 = !{i32 1, !"branch-target-enforcement", i32 1}
!2 = !{i32 1, !"sign-return-address", i32 1}
!3 = !{i32 4, !"Objective-C Garbage Collection", i32 83953408}
