"""Print a kernel with SUMS running sums, whose ADDRESSES are used before and after its loop."""

import sys

sums, attributes = range(int(sys.argv[1])), sys.argv[2]
addresses = range(int(sys.argv[3]) if sys.argv[3:] else 9)
print(f"define ptx_kernel void @kernel(ptr %out, ptr %in, i32 %n) nounwind {attributes} {{")
print("entry:\n  %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()")
for i in addresses:
    print(f"  %index{i} = mul i32 %tid, {2 * i + 3}")
    print(f"  %address{i} = getelementptr float, ptr %out, i32 %index{i}")
    print(f"  store float 0.0, ptr %address{i}")
print("  br label %loop\nloop:\n  %round = phi i32 [ 0, %entry ], [ %later, %loop ]")
for i in sums:
    print(f"  %sum{i} = phi float [ 0.0, %entry ], [ %next{i}, %loop ]")
for i in sums:
    print(f"  %term{i} = load volatile float, ptr %in")
    print(f"  %next{i} = fadd float %sum{i}, %term{i}")
print("  %later = add i32 %round, 1\n  %again = icmp ult i32 %later, %n")
print("  br i1 %again, label %loop, label %end\nend:")
for i in addresses:
    print(f"  store float %next{i % len(sums)}, ptr %address{i}")
print("  ret void\n}")
