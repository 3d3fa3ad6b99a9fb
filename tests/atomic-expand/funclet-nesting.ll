; RUN: preisel -S -passes=atomic-expand %s | FileCheck %s
; A library call gets the bundle of the funclet that its block is in, and none outside a funclet.

target triple = "x86_64-pc-windows-msvc"
declare void @may_throw()
declare i32 @__CxxFrameHandler3(...)

; CHECK-LABEL: @nested(
; CHECK:      entry:
; CHECK:      call void @__atomic_store(i64 4, ptr %a, {{.*}}){{$}}
; CHECK:      outer:
; CHECK:      call void @llvm.lifetime.start.p0({{.*}}){{$}}
; CHECK:      call zeroext i1 @__atomic_compare_exchange(i64 4, ptr %b, {{.*}}) [ "funclet"(token %outer_pad) ]
; CHECK:      call void @__atomic_store(i64 4, ptr %c, {{.*}}) [ "funclet"(token %outer_pad) ]
; CHECK:      inner:
; CHECK:      call void @__atomic_store(i64 4, ptr %d, {{.*}}) [ "funclet"(token %inner_pad) ]
; CHECK:      after_inner:
; CHECK:      call void @__atomic_store(i64 4, ptr %e, {{.*}}) [ "funclet"(token %outer_pad) ]
; CHECK:      done:
; CHECK:      call void @__atomic_store(i64 4, ptr %f, {{.*}}){{$}}
define void @nested(ptr %a, ptr %b, ptr %c, ptr %d, ptr %e, ptr %f) personality ptr @__CxxFrameHandler3 {
entry:
  store atomic i32 1, ptr %a seq_cst, align 1
  invoke void @may_throw() to label %done unwind label %dispatch
dispatch:
  %outer_switch = catchswitch within none [label %outer] unwind to caller
outer:
  %outer_pad = catchpad within %outer_switch [ptr null, i32 64, ptr null]
  %maximum = atomicrmw max ptr %b, i32 2 seq_cst, align 1
  store atomic i32 3, ptr %c seq_cst, align 1
  invoke void @may_throw() [ "funclet"(token %outer_pad) ] to label %after_inner unwind label %inner_dispatch
inner_dispatch:
  %inner_switch = catchswitch within %outer_pad [label %inner] unwind to caller
inner:
  %inner_pad = catchpad within %inner_switch [ptr null, i32 64, ptr null]
  store atomic i32 4, ptr %d seq_cst, align 1
  catchret from %inner_pad to label %after_inner
after_inner:
  store atomic i32 5, ptr %e seq_cst, align 1
  catchret from %outer_pad to label %done
unreachable_cleanup:
  %unreachable_pad = cleanuppad within none []
  br label %done
done:
  store atomic i32 6, ptr %f seq_cst, align 1
  ret void
}

; CHECK-LABEL: @in_cleanup(
; CHECK: call i128 @__atomic_load_16(ptr %p, i32 5) [ "funclet"(token %pad) ]
define void @in_cleanup(ptr %p) "target-features"="-cx16" personality ptr @__CxxFrameHandler3 {
  invoke void @may_throw() to label %done unwind label %cleanup
cleanup:
  %pad = cleanuppad within none []
  br label %body
body:
  %value = load atomic i128, ptr %p seq_cst, align 16
  cleanupret from %pad unwind to caller
done:
  ret void
}
