"""Prints a function with a chain of that many GEPs and selects."""

import sys

depth = int(sys.argv[1])
print("define void @deep(ptr addrspace(3) %tile, i1 %c) {")
print("  %p0 = addrspacecast ptr addrspace(3) %tile to ptr")
for step in range(1, depth + 1):
    if step % 2:
        print(f"  %p{step} = getelementptr i8, ptr %p{step - 1}, i32 1")
    else:
        print(f"  %p{step} = select i1 %c, ptr %p{step - 1}, ptr %p{step - 2}")
print(f"  store i32 1, ptr %p{depth}\n  ret void\n}}")
