# So many kernels, which each hand one helper a stack object that holds a shared address.
BEGIN {
  print "@tile = internal addrspace(3) global i32 poison"
  print "define internal void @set(ptr %holder) {\n%p = load ptr, ptr %holder\nstore i32 7, ptr %p\nret void\n}"
  for (k = 0; k < kernels; k++) {
    printf "define ptx_kernel void @k%d() {\n%%holder = alloca ptr\n", k
    print "store ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr %holder"
    print "call void @set(ptr %holder)\nret void\n}"
  }
}
