; RUN: preisel -S -passes=elim-avail-extern,globaldce %s | FileCheck %s --implicit-check-not=dead

module asm "call named_in_asm"

$group = comdat any

; CHECK-DAG: @table = constant
@table = constant [1 x ptr] [ptr @in_table]
@dead_table = internal constant ptr @dead_cycle
@llvm.used = appending global [1 x ptr] [ptr @marked_used], section "llvm.metadata"
; CHECK-DAG: @sibling = linkonce_odr
@sibling = linkonce_odr global i8 0, comdat($group)
@alias = alias void (), ptr @aliasee

; CHECK-DAG: define internal void @in_table
; CHECK-DAG: define internal void @marked_used
; CHECK-DAG: define internal void @aliasee
; CHECK-DAG: define internal void @named_in_asm
; CHECK-DAG: define internal void @in_metadata
; CHECK-DAG: declare void @elsewhere()
define internal void @in_table() { ret void }
define internal void @marked_used() { ret void }
define internal void @aliasee() { ret void }
define internal void @named_in_asm() { ret void }
define internal void @in_metadata() { ret void }
define linkonce_odr void @group() comdat { ret void }
declare void @dead_declaration()

define available_externally void @elsewhere() {
  call void @dead_declaration()
  ret void
}

define internal void @dead_cycle() {
  call void @dead_cycle()
  load ptr, ptr @dead_table
  ret void
}

define void @root() {
  call void @group()
  call void @elsewhere()
  ret void
}

!kernels = !{!0}
!0 = !{ptr @in_metadata}
