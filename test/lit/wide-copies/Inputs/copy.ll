define void @long_copy(ptr %to, ptr %from) {
  call void @llvm.memcpy.p0.p0.i64(ptr align 16 %to, ptr align 8 %from, i64 192, i1 false)
  ret void
}
