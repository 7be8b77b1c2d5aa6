# A kernel that calls four templates of 1,500 loads, in blocks of so many.
BEGIN {
  for (f = 0; f < 4; f++) {
    printf "define linkonce_odr void @f%d(ptr %%p) {\n", f
    for (i = 1; i <= 1500; i++) {
      print "load i32, ptr %p"
      if (i % block == 0) printf "br label %%b%d\nb%d:\n", i, i
    }
    print "ret void\n}"
  }
  print "define ptx_kernel void @k(ptr %p) {"
  for (f = 0; f < 4; f++) printf "call void @f%d(ptr %%p)\n", f
  print "ret void\n}"
}
