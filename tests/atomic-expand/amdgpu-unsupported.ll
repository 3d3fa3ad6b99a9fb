; RUN: not preisel -S -passes=atomic-expand -mtriple=amdgcn-amd-amdhsa %s 2>&1 | FileCheck %s

; CHECK: error: {{.*}}unsupported atomic load with size 4 and alignment 2: {{.*}} at most 8 bytes
define i32 @misaligned(ptr %p) {
  %value = load atomic i32, ptr %p monotonic, align 2
  ret i32 %value
}
