; RUN: preisel -S -verify-each -passes=instcombine %s | FileCheck %s
; An exception whose members pass through separate PHIs is resumed without being rebuilt.

declare void @may_throw()
declare i32 @personality(...)

; CHECK-LABEL: cleanup:
; CHECK-NEXT: [[EXCEPTION:%.+]] = phi { ptr, i32 } [ %a, %first ], [ %b, %second ]
; CHECK-NEXT: resume { ptr, i32 } [[EXCEPTION]]
define void @resume_merged_exception() personality ptr @personality {
  invoke void @may_throw() to label %next unwind label %first
next:
  invoke void @may_throw() to label %exit unwind label %second
exit:
  ret void
first:
  %a = landingpad { ptr, i32 } cleanup
  %a.object = extractvalue { ptr, i32 } %a, 0
  %a.selector = extractvalue { ptr, i32 } %a, 1
  br label %cleanup
second:
  %b = landingpad { ptr, i32 } cleanup
  %b.object = extractvalue { ptr, i32 } %b, 0
  %b.selector = extractvalue { ptr, i32 } %b, 1
  br label %cleanup
cleanup:
  %object = phi ptr [ %a.object, %first ], [ %b.object, %second ]
  %selector = phi i32 [ %a.selector, %first ], [ %b.selector, %second ]
  %partial = insertvalue { ptr, i32 } poison, ptr %object, 0
  %exception = insertvalue { ptr, i32 } %partial, i32 %selector, 1
  resume { ptr, i32 } %exception
}
