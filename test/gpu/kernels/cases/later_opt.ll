; nv_copy_lost_by_a_later_opt.ll, with a first phase that fills the shared records.
target triple = "nvptx64-nvidia-cuda"
@records = external addrspace(3) global [0 x [256 x i8]], align 4

define weak void @put(ptr %to, ptr %from) {
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 256, i1 false)
  ret void
}

define ptx_kernel void @k(ptr %table, i64 %i) {
  %record = alloca [256 x i8]
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %word = getelementptr inbounds i32, ptr addrspace(3) @records, i32 %thread
  store i32 %thread, ptr addrspace(3) %word
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %to = load ptr, ptr %table
  %flag = getelementptr inbounds i8, ptr %to, i64 256
  store i32 1, ptr %flag
  %from = getelementptr inbounds [256 x i8], ptr addrspacecast (ptr addrspace(3) @records to ptr), i64 %i
  call void @llvm.memcpy.p0.p0.i64(ptr %record, ptr %from, i64 256, i1 false)
  call void @put(ptr %to, ptr %record)
  ret void
}

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
declare void @llvm.nvvm.barrier.cta.sync.aligned.all(i32)
