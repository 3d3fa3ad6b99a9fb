; Types of different kinds that share an identifier are neither merged nor made distinct.
; RUN: preisel -S %s | FileCheck %s

; CHECK: !types = !{!0, !1, !0}
; CHECK: !0 = distinct !DICompositeType(tag: DW_TAG_structure_type, identifier: "shape")
; CHECK: !1 = !DICompositeType(tag: DW_TAG_variant_part, identifier: "shape")
!types = !{!0, !1, !2}
!0 = !DICompositeType(tag: DW_TAG_structure_type, identifier: "shape")
!1 = !DICompositeType(tag: DW_TAG_variant_part, identifier: "shape")
!2 = !DICompositeType(tag: DW_TAG_structure_type, name: "again", identifier: "shape")
