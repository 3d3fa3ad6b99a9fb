; RUN: preisel -S -passes=memcpyopt -verify-each %s | FileCheck %s --implicit-check-not="call void @llvm.mem"
; Two allocas become one. A copy that no CHECK line names is a failure.

declare void @update(ptr captures(none))
declare void @inspect(ptr readonly captures(none))
declare void @record_address(ptr captures(address))

; CHECK-LABEL: @move_in_loop(
; CHECK: %source = alloca [32 x i8], align 8
; CHECK-NOT: {{%destination|call void @llvm.lifetime}}
; CHECK: ret void
define void @move_in_loop(i1 %condition) {
entry:
  %source = alloca [32 x i8]
  %destination = alloca [32 x i8], align 8
  br label %loop
loop:
  call void @llvm.lifetime.start.p0(ptr %source)
  call void @update(ptr %source)
  call void @update(ptr %source)
  call void @llvm.memcpy.p0.p0.i64(ptr %destination, ptr %source, i64 32, i1 false)
  call void @llvm.lifetime.end.p0(ptr %source)
  call void @update(ptr %destination)
  br i1 %condition, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @source_live_in_next_iteration(
; CHECK: call void @llvm.memcpy.p0.p0.i64
define void @source_live_in_next_iteration(i1 %condition) {
entry:
  %source = alloca [32 x i8]
  %destination = alloca [32 x i8]
  br label %loop
loop:
  call void @update(ptr %source)
  call void @llvm.memcpy.p0.p0.i64(ptr %destination, ptr %source, i64 32, i1 false)
  call void @update(ptr %destination)
  br i1 %condition, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @source_modified_while_destination_is_live(
; CHECK: call void @llvm.memcpy.p0.p0.i64
define void @source_modified_while_destination_is_live() {
  %source = alloca [32 x i8]
  %destination = alloca [32 x i8]
  call void @update(ptr %source)
  call void @llvm.memcpy.p0.p0.i64(ptr %destination, ptr %source, i64 32, i1 false)
  store i8 0, ptr %source
  call void @inspect(ptr %destination)
  ret void
}

; CHECK-LABEL: @addresses_may_be_compared(
; CHECK: call void @llvm.memcpy.p0.p0.i64
define void @addresses_may_be_compared() {
  %source = alloca [32 x i8]
  %destination = alloca [32 x i8]
  call void @record_address(ptr %source)
  call void @llvm.memcpy.p0.p0.i64(ptr %destination, ptr %source, i64 32, i1 false)
  call void @record_address(ptr %destination)
  ret void
}
