; RUN: preisel -S -passes=memcpyopt -verify-each %s | FileCheck %s --implicit-check-not="call void @llvm.mem"
; A call writes the destination of the copy. A copy that no CHECK line names is a failure.

declare void @produce(ptr captures(none))
declare void @publish(ptr)
declare i32 @personality(...)

; CHECK-LABEL: @result_argument(
; CHECK: call void @produce(ptr %output)
define void @result_argument(ptr dead_on_unwind noalias writable sret([32 x i8]) %output) {
  %slot = alloca [32 x i8]
  call void @produce(ptr %slot)
  call void @llvm.memcpy.p0.p0.i64(ptr %output, ptr %slot, i64 32, i1 false)
  ret void
}

; CHECK-LABEL: @visible_after_unwinding(
; CHECK: call void @llvm.memcpy.p0.p0.i64
define void @visible_after_unwinding(ptr noalias writable dereferenceable(32) %output) {
  %slot = alloca [32 x i8]
  call void @produce(ptr %slot)
  call void @llvm.memcpy.p0.p0.i64(ptr %output, ptr %slot, i64 32, i1 false)
  ret void
}

; CHECK-LABEL: @field_after_invoke(
; CHECK: %record = alloca [64 x i8], align 8
; CHECK: call void @llvm.lifetime.start.p0(ptr %record)
; CHECK-NEXT: [[FIELD:%.*]] = getelementptr i8, ptr %record, i64 32
; CHECK-NEXT: invoke void @produce(ptr [[FIELD]])
define void @field_after_invoke() personality ptr @personality {
  %record = alloca [64 x i8]
  %slot = alloca [32 x i8], align 8
  invoke void @produce(ptr %slot) to label %normal unwind label %pad
normal:
  call void @llvm.lifetime.start.p0(ptr %record)
  %field = getelementptr i8, ptr %record, i64 32
  call void @llvm.memcpy.p0.p0.i64(ptr %field, ptr %slot, i64 32, i1 false)
  call void @publish(ptr %record)
  ret void
pad:
  %exception = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %exception
}

; CHECK-LABEL: @old_value_read_in_landing_pad(
; CHECK: call void @llvm.memcpy.p0.p0.i64
define i8 @old_value_read_in_landing_pad() personality ptr @personality {
  %record = alloca [32 x i8]
  %slot = alloca [32 x i8]
  store i8 1, ptr %record
  invoke void @produce(ptr %slot) to label %normal unwind label %pad
normal:
  call void @llvm.memcpy.p0.p0.i64(ptr %record, ptr %slot, i64 32, i1 false)
  ret i8 0
pad:
  %exception = landingpad { ptr, i32 } cleanup
  %old = load i8, ptr %record
  ret i8 %old
}

; CHECK-LABEL: @escaped_destination(
; CHECK: call void @llvm.memcpy.p0.p0.i64
define void @escaped_destination() {
  %record = alloca [32 x i8]
  %slot = alloca [32 x i8]
  call void @publish(ptr %record)
  call void @produce(ptr %slot)
  call void @llvm.memcpy.p0.p0.i64(ptr %record, ptr %slot, i64 32, i1 false)
  ret void
}

; CHECK-LABEL: @unknown_destination(
; CHECK: call void @produce(ptr %certain)
; CHECK: call void @llvm.memcpy.p0.p0.i64(ptr %uncertain,
define void @unknown_destination(ptr %certain, ptr %uncertain) {
  %first = alloca [32 x i8]
  %second = alloca [32 x i8]
  call void @produce(ptr %first) memory(argmem: write) nofree nosync nounwind willreturn
  call void @llvm.memcpy.p0.p0.i64(ptr %certain, ptr %first, i64 32, i1 false)
  call void @produce(ptr %second) memory(argmem: write) nofree nosync nounwind
  call void @llvm.memcpy.p0.p0.i64(ptr %uncertain, ptr %second, i64 32, i1 false)
  ret void
}
