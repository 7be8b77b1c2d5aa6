# A kernel with so many parameters, which indexes a copy of one.
BEGIN {
  printf "define ptx_kernel void @k([4 x i32] %%row, ptr %%out, i32 %%i"
  for (j = 3; j < parameters; j++) printf ", i8 %%unused%d", j
  print ") {\n%a = alloca [4 x i32]\nstore [4 x i32] %row, ptr %a"
  print "%p = getelementptr inbounds i32, ptr %a, i32 %i"
  print "%v = load i32, ptr %p\nstore i32 %v, ptr %out\nret void\n}"
}
