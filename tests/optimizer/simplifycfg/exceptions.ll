; RUN: preisel -S -verify-each -passes=simplifycfg %s | FileCheck %s

declare void @may_throw()
declare void @never_throws() nounwind
declare i32 @personality(...)

; CHECK-LABEL: @no_unwind(
; CHECK-NEXT: call void @never_throws()
; CHECK-NEXT: ret void
define void @no_unwind() personality ptr @personality {
  invoke void @never_throws() to label %exit unwind label %pad
pad:
  %exception = landingpad { ptr, i32 } catch ptr null
  call void @may_throw()
  br label %exit
exit:
  ret void
}

; CHECK-LABEL: @empty_cleanup(
; CHECK: call void @may_throw()
; CHECK-NEXT: ret void
; CHECK-NEXT: }
define void @empty_cleanup() personality ptr @personality {
  %slot = alloca i32
  call void @llvm.lifetime.start.p0(ptr %slot)
  invoke void @may_throw() to label %exit unwind label %pad
pad:
  %exception = landingpad { ptr, i32 } cleanup
  %object = extractvalue { ptr, i32 } %exception, 0
  %selector = extractvalue { ptr, i32 } %exception, 1
  call void @llvm.lifetime.end.p0(ptr %slot)
  %partial = insertvalue { ptr, i32 } poison, ptr %object, 0
  %rebuilt = insertvalue { ptr, i32 } %partial, i32 %selector, 1
  resume { ptr, i32 } %rebuilt
exit:
  ret void
}

; CHECK-LABEL: @cleanup_with_effect(
; CHECK-NEXT: invoke void @may_throw()
define void @cleanup_with_effect(ptr %p) personality ptr @personality {
  invoke void @may_throw() to label %exit unwind label %pad
pad:
  %exception = landingpad { ptr, i32 } cleanup
  store i32 0, ptr %p
  resume { ptr, i32 } %exception
exit:
  ret void
}

; CHECK-LABEL: @other_exception(
; CHECK-NEXT: invoke void @may_throw()
define void @other_exception({ ptr, i32 } %other) personality ptr @personality {
  invoke void @may_throw() to label %exit unwind label %pad
pad:
  %exception = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %other
exit:
  ret void
}
