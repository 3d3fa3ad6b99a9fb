; Parsing and printing the output reproduces it.
; RUN: cat %s | preisel -S -o %t
; RUN: preisel -S < %t | cmp - %t
; RUN: FileCheck %s < %t

; CHECK-LABEL: define i32 @count(i32 %0) {
; CHECK: {{^}}2: ; preds = %2, %1
; CHECK-NEXT: [[INDEX:%[0-9]+]] = phi i32 [ 0, %1 ], [ %next, %2 ]
; CHECK-NEXT: %next = add nuw i32 [[INDEX]], 1
define i32 @count(i32) {
  br label %2
  phi i32 [0, %1], [%next, %2]
  %next = add nuw i32 %3, 1
  %more = icmp ult i32 %next, %0
  br i1 %more, label %2, label %done
done:
  ret i32 %next
}
