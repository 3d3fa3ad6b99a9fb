; RUN: preisel -S -verify-each -passes=jump-threading %s | FileCheck %s
; Blocks that must not be duplicated, although one edge decides their branch.

declare i1 @test()
declare void @work()

; CHECK-LABEL: @convergent(
; CHECK: %flag = phi i1 [ true, %entry ], [ %tested, %side ]
define i32 @convergent(i1 %c) {
entry:
  br i1 %c, label %side, label %join
side:
  %tested = call i1 @test()
  br label %join
join:
  %flag = phi i1 [ true, %entry ], [ %tested, %side ]
  call void @work() convergent
  br i1 %flag, label %one, label %two
one:
  ret i32 1
two:
  ret i32 2
}

; CHECK-LABEL: @no_duplicate(
; CHECK: %flag = phi i1 [ true, %entry ], [ %tested, %side ]
define i32 @no_duplicate(i1 %c) {
entry:
  br i1 %c, label %side, label %join
side:
  %tested = call i1 @test()
  br label %join
join:
  %flag = phi i1 [ true, %entry ], [ %tested, %side ]
  call void @work() noduplicate
  br i1 %flag, label %one, label %two
one:
  ret i32 1
two:
  ret i32 2
}

; CHECK-LABEL: @expensive(
; CHECK: %flag = phi i1 [ true, %entry ], [ %tested, %side ]
define i32 @expensive(i1 %c) {
entry:
  br i1 %c, label %side, label %join
side:
  %tested = call i1 @test()
  br label %join
join:
  %flag = phi i1 [ true, %entry ], [ %tested, %side ]
  call void @work()
  call void @work()
  br i1 %flag, label %one, label %two
one:
  ret i32 1
two:
  ret i32 2
}

; CHECK-LABEL: @loop_header(
; CHECK: %flag = phi i1 [ true, %entry ], [ %tested, %body ]
define void @loop_header() {
entry:
  br label %header
header:
  %flag = phi i1 [ true, %entry ], [ %tested, %body ]
  br i1 %flag, label %body, label %exit
body:
  %tested = call i1 @test()
  br label %header
exit:
  ret void
}
