# Two kernels with an object that has had more writes than are kept apart. With `mixed`, one of them is a global address.
BEGIN {
  last = mixed ? "%global" : "%s"

  print "define ptx_kernel void @many_patterns(ptr %global, i64 %i) {"
  print "  %s = alloca i32\n  %rows = alloca [999 x [128 x ptr]]"
  print "  %cell = getelementptr inbounds ptr, ptr %rows, i64 99\n  store ptr %s, ptr %cell"
  for (n = 0; n < 100; n++) {
    printf "  %%at%d = getelementptr inbounds [128 x ptr], ptr %%rows, i64 %%i, i64 %d\n", n, n
    printf "  store ptr %s, ptr %%at%d\n", n == 99 ? last : "null", n
  }
  print "  fence seq_cst\n  %p = load ptr, ptr %cell\n  store i32 1, ptr %p\n  ret void\n}"

  print "define ptx_kernel void @many_words(ptr %global, i64 %i, i1 %c) {"
  print "  %s = alloca i32\n  %rows = alloca [20 x [64 x ptr]]\n  store ptr " last ", ptr %rows"
  for (n = 0; n < 20; n++) {
    printf "  %%at%d = getelementptr inbounds [64 x ptr], ptr %%rows, i64 %d\n", n, n
    printf "  store <64 x ptr> zeroinitializer, ptr %%at%d, align 8\n", n
  }
  print "  %some = getelementptr inbounds ptr, ptr %rows, i64 %i\n  %other = load ptr, ptr %some"
  print "  %p = select i1 %c, ptr %s, ptr %other\n  store i32 2, ptr %p\n  ret void\n}"
}
