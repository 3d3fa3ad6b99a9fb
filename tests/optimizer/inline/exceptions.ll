; RUN: preisel -S -passes=inline -verify-each %s | FileCheck %s

@inner_type = external constant i8
@outer_type = external constant i8
declare i32 @personality(...)
declare i32 @other_personality(...)
declare i32 @__CxxFrameHandler3(...)
declare void @may_throw()
declare void @clean_up() nounwind

define void @guarded() personality ptr @personality {
  call void @may_throw()
  invoke void @may_throw() to label %done unwind label %inner
done:
  ret void
inner:
  %exception = landingpad { ptr, i32 } catch ptr @inner_type
  call void @clean_up()
  resume { ptr, i32 } %exception
}

; Calls unwind to the outer pad, the inner pad gains its clauses, and `resume` continues after it.
; CHECK-LABEL: @through_invoke(
; CHECK: invoke void @may_throw()
; CHECK-NEXT: unwind label %outer
; CHECK: inner:
; CHECK-NEXT: landingpad
; CHECK-NEXT: cleanup
; CHECK-NEXT: catch ptr @inner_type
; CHECK-NEXT: catch ptr @outer_type
; CHECK-NEXT: call void @clean_up()
; CHECK-NEXT: br label %[[HANDLER:.*]]
; CHECK: [[HANDLER]]:
; CHECK-DAG: phi { ptr, i32 } [ %caught, %outer ], [ %exception, %inner ]
; CHECK-DAG: phi i32 [ %stage, %outer ], [ 1, %inner ]
define i32 @through_invoke() personality ptr @personality {
entry:
  invoke void @guarded() to label %done unwind label %outer
done:
  ret i32 0
outer:
  %stage = phi i32 [ 1, %entry ]
  %caught = landingpad { ptr, i32 } cleanup catch ptr @outer_type
  ret i32 %stage
}

; The invoke is in the block that it unwinds to.
; CHECK-LABEL: @retry(
; CHECK-NOT: @guarded
; CHECK: ret i32
define i32 @retry() personality ptr @personality {
entry:
  invoke void @may_throw() to label %done unwind label %again
again:
  %count = phi i32 [ 0, %entry ], [ %count, %again ]
  %caught = landingpad { ptr, i32 } catch ptr null
  invoke void @guarded() alwaysinline to label %done unwind label %again
done:
  %result = phi i32 [ 0, %entry ], [ %count, %again ]
  ret i32 %result
}

; CHECK-LABEL: define void @inherits_personality() personality ptr @personality
; CHECK: resume
define void @inherits_personality() {
  call void @guarded()
  ret void
}

; CHECK-LABEL: @conflicting_personality(
; CHECK-NEXT: call void @guarded()
define void @conflicting_personality() personality ptr @other_personality {
  call void @guarded()
  ret void
}

define void @plain() {
  call void @clean_up()
  ret void
}

; CHECK-LABEL: @in_funclet(
; CHECK: call void @clean_up() [ "funclet"(token %pad) ]
define void @in_funclet() personality ptr @__CxxFrameHandler3 {
  invoke void @may_throw() to label %done unwind label %cleanup
cleanup:
  %pad = cleanuppad within none []
  call void @plain() [ "funclet"(token %pad) ]
  cleanupret from %pad unwind to caller
done:
  ret void
}
