; The uselistorder of a block determines the order in its `preds` comment.
; RUN: preisel -S %s | FileCheck %s

; CHECK: join: ; preds = %entry, %right, %left{{$}}
define void @f(i1 %c, i32 %x) {
entry:
  switch i32 %x, label %left [ i32 0, label %join ]
left:
  br i1 %c, label %join, label %right
right:
  br label %join
join:
  ret void

  uselistorder label %join, { 1, 2, 0 }
}
