; RUN: preisel -disable-output -passes=load-pre -pass-remarks=load-pre -pass-remarks-missed=load-pre -stats %s 2>&1 | FileCheck %s

@seven = constant i32 7
declare void @anything()
declare void @may_not_return() memory(none)
declare void @use(...) memory(inaccessiblemem: readwrite) nounwind willreturn

; CHECK: removed the load %stored: its value is forwarded from the store
; CHECK-NEXT: removed the load %constant: it reads constant memory
; CHECK-NEXT: removed the load %unused: it has no uses
; CHECK-NEXT: kept the load %first: its value is unavailable on a path from the entry block
; CHECK-NEXT: kept the load %clobbered: the call to @anything may clobber the loaded memory
define void @straight(ptr %p) {
  %first = load i32, ptr %p
  store i32 1, ptr %p
  %stored = load i32, ptr %p
  %constant = load i32, ptr @seven
  %unused = load i32, ptr %p
  call void @anything()
  %clobbered = load i32, ptr %p
  call void (...) @use(i32 %first, i32 %stored, i32 %constant, i32 %clobbered)
  ret void
}

; CHECK-NEXT: removed the load %moved: it was partially redundant, and is now loaded only where its value was unavailable
; CHECK: kept the load %risky: cannot hoist the load above the call to @may_not_return: it may not transfer execution to its successor
define void @joined(i1 %c, ptr noalias %p, ptr %q) {
entry:
  br i1 %c, label %set, label %join
set:
  store i32 1, ptr %p
  store i32 2, ptr %q
  br label %join
join:
  %moved = load i32, ptr %p
  call void @may_not_return()
  %risky = load i32, ptr %q
  call void (...) @use(i32 %moved, i32 %risky)
  ret void
}

; CHECK: 1 load-pre - edges split
; CHECK: 1 load-pre - loads inserted
; CHECK: 1 load-pre - loads partly redundant
