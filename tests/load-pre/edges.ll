; RUN: preisel -S -passes=load-pre %s | FileCheck %s --implicit-check-not="= load"
; Unusual edges, and the PHIs that are made. Any load that no CHECK line names is a failure.

declare ptr @make()
declare i32 @personality(...)
declare void @use(...) memory(inaccessiblemem: readwrite) nounwind willreturn

; CHECK-LABEL: @one_phi_for_two_loads(
; CHECK: %first = phi i32
; CHECK-NOT: phi
; CHECK: @use(i32 %first, i32 %first)
define void @one_phi_for_two_loads(i1 %c, ptr %p) {
entry:
  store i32 1, ptr %p
  br i1 %c, label %side, label %join
side:
  store i32 2, ptr %p
  br label %join
join:
  %first = load i32, ptr %p
  %second = load i32, ptr %p
  call void (...) @use(i32 %first, i32 %second)
  ret void
}

; CHECK-LABEL: @address_from_an_invoke(
; CHECK: %made = invoke ptr @make()
; CHECK-NEXT: to label %[[EDGE:.+]] unwind
; CHECK: {{^}}[[EDGE]]:
; CHECK-NEXT: = load i32, ptr %made
define i32 @address_from_an_invoke(i1 %c, ptr %p) personality ptr @personality {
entry:
  store i32 1, ptr %p
  br i1 %c, label %call, label %join
call:
  %made = invoke ptr @make() to label %join unwind label %pad
join:
  %q = phi ptr [ %p, %entry ], [ %made, %call ]
  %v = load i32, ptr %q
  ret i32 %v
pad:
  %caught = landingpad { ptr, i32 } cleanup
  ret i32 0
}

; CHECK-LABEL: @two_edges_of_one_switch(
; CHECK: {{^}}join:
; CHECK-NEXT: %v = load i32
define i32 @two_edges_of_one_switch(i32 %k, ptr %p) {
entry:
  switch i32 %k, label %set [ i32 0, label %join
                              i32 1, label %join ]
set:
  store i32 1, ptr %p
  br label %join
join:
  %v = load i32, ptr %p
  ret i32 %v
}

; The assembly may write, so no load fits before it, and its edge cannot be split.
; CHECK-LABEL: @after_assembly(
; CHECK: {{^}}join:
; CHECK-NEXT: %v = load i32
define i32 @after_assembly(i1 %c, ptr %p) {
entry:
  store i32 1, ptr %p
  br i1 %c, label %asm, label %join
asm:
  callbr void asm "", "~{memory}"() to label %join []
join:
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK-LABEL: @one_load_before_the_branch(
; CHECK: {{^}}fork:
; CHECK-NEXT: %other = load i32, ptr %p, align 2
; CHECK: phi i32 {{.*}}[ %other, %fork ]
define i32 @one_load_before_the_branch(i1 %c, i1 %d, ptr %p) {
entry:
  br i1 %c, label %set, label %fork
set:
  store i32 1, ptr %p
  br label %join
fork:
  br i1 %d, label %join, label %beside
beside:
  %other = load i32, ptr %p, align 8
  ret i32 %other
join:
  %v = load i32, ptr %p, align 2
  ret i32 %v
}

; Each move would make the next one possible, for ever.
; CHECK-LABEL: @chases_its_tail(
; CHECK-COUNT-3: = load i32
define void @chases_its_tail(ptr %x, ptr %y) {
entry:
  %at.x = load i32, ptr %x
  %at.y = load i32, ptr %y
  call void (...) @use(i32 %at.x, i32 %at.y)
  br label %loop
loop:
  %p = phi ptr [ %x, %entry ], [ %q, %loop ]
  %q = phi ptr [ %y, %entry ], [ %p, %loop ]
  %v = load i32, ptr %p
  call void (...) @use(i32 %v)
  br label %loop
}

; The reloaded pointer is known only once the load in the loop is, further down.
; CHECK-LABEL: @needs_a_second_round(
; CHECK: %p = load ptr
; CHECK: = load i32
; CHECK: {{^}}loop:
define void @needs_a_second_round(ptr noalias %slot) {
entry:
  %p = load ptr, ptr %slot
  br label %loop
loop:
  %walk = phi ptr [ %p, %entry ], [ %again, %loop ]
  %v = load i32, ptr %walk
  call void (...) @use(i32 %v)
  %again = load ptr, ptr %slot
  %done = icmp eq i32 %v, 0
  br i1 %done, label %exit, label %loop
exit:
  ret void
}
