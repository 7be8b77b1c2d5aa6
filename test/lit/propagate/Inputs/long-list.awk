# A kernel that links 400 stack nodes into a list, and walks it with a body of many steps.
BEGIN {
  print "define ptx_kernel void @walk(ptr %table, i1 %more) {\nentry:"
  for (i = 0; i <= 400; i++) printf "%%node%d = alloca ptr\n", i
  for (i = 0; i < 400; i++) printf "store ptr %%node%d, ptr %%node%d\n", i + 1, i
  print "br label %loop\nloop:\n%at = phi ptr [ %node0, %entry ], [ %next, %loop ]"
  print "%step0 = ptrtoint ptr %at to i64"
  for (i = 0; i < 2000; i++) printf "%%step%d = freeze i64 %%step%d\n", i + 1, i
  print "%cell = inttoptr i64 %step2000 to ptr\n%next = load ptr, ptr %cell\nbr i1 %more, label %loop, label %exit\nexit:"
  print "store i32 1, ptr %node400\n%p = load ptr, ptr %table\nstore i32 2, ptr %p\nret void\n}"
}
