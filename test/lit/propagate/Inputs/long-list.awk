# A kernel that links the 8 cells of each of 63 stack objects into a list, and walks it with a body of many steps.
BEGIN {
  print "@tile = internal addrspace(3) global i32 poison"
  print "define ptx_kernel void @walk(ptr %table, i1 %more) {\nentry:"
  for (i = 0; i < 63; i++) printf "%%object%d = alloca [8 x ptr]\n", i
  for (i = 0; i < 504; i++) printf "%%node%d = getelementptr inbounds ptr, ptr %%object%d, i64 %d\n", i, i / 8, i % 8
  for (i = 0; i < 503; i++) printf "store ptr %%node%d, ptr %%node%d\n", i + 1, i
  print "br label %loop\nloop:\n%step0 = phi ptr [ %node0, %entry ], [ %next, %loop ]"
  for (i = 0; i < 1500; i++) printf "%%step%d = bitcast ptr %%step%d to ptr\n", i + 1, i
  print "%next = load ptr, ptr %step1500\nbr i1 %more, label %loop, label %exit\nexit:"
  print "store i32 1, ptr addrspacecast (ptr addrspace(3) @tile to ptr)"
  print "%p = load ptr, ptr %table\nstore i32 2, ptr %p\nret void\n}"
}
