; Must NOT read %row by a scalar load. A later -O3 promotes the argument of the private copy, though that is noinline, and
; so moves the load into the kernel, after the barrier.
; The exported @peek has one of the reads.
; GOAL: reads>=2
target triple = "amdgcn-amd-amdhsa"
define i32 @peek(ptr %row) noinline {
  %p = getelementptr inbounds i8, ptr %row, i64 292
  %v = load i32, ptr %p
  ret i32 %v
}
define amdgpu_kernel void @k(ptr addrspace(1) %table, ptr addrspace(1) %out) {
  %row = load ptr, ptr addrspace(1) %table
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %v = call i32 @peek(ptr %row)
  store i32 %v, ptr addrspace(1) %out
  ret void
}
