# A kernel with so many links in a chain of copies.
BEGIN {
  print "@a0 = constant [4 x i32] [i32 1, i32 2, i32 3, i32 4], align 4"
  print "define ptx_kernel void @k(ptr %out, i32 %i) {"
  for (j = 1; j <= links; j++) {
    printf "%%a%d = alloca [4 x i32]\n", j
    printf "call void @llvm.memcpy.p0.p0.i64(ptr %%a%d, ptr %sa%d, i64 16, i1 false)\n", j, j == 1 ? "@" : "%", j - 1
  }
  printf "%%p = getelementptr inbounds i32, ptr %%a%d, i32 %%i\n", links
  print "%v = load i32, ptr %p\nstore i32 %v, ptr %out\nret void\n}"
}
