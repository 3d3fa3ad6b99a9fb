; It states no triple, so it fits any -mtriple and any profile.

define i32 @count(ptr %hits) {
  %old = atomicrmw add ptr %hits, i32 1 seq_cst
  ret i32 %old
}

define void @record(ptr %total, float %weight) {
  %old = atomicrmw fadd ptr %total, float %weight monotonic
  ret void
}
