import subprocess

import pytest

from bench import assembly
from bench.assembly import Resources
from bench.corpus import llvm

PTX = """
.extern .func (.param .b64 func_retval0) malloc
(
    .param .b64 malloc_param_0
)
;
.func by_table()
;
.global .align 8 .u64 table[1] = {by_table};
.visible .func (.param .b32 result) helper(.param .b64 p)
{
    ld.param.b64 %rd1, [p];
    ld.v4.f32 {%f1, %f2, %f3, %f4}, [%rd1];
    // st.b32 [%rd1], %r1;
{ .reg .b32 old; atom.sys.add.u32 old, [%rd1], 1;
}
    @%p1 red.add.u32 [%rd1], 1;
    ret;
}
.func by_table()
{
    st.volatile.b32 [%rd1], %r1;
}
.visible .func unused()
{
    ld.b32 %r1, [%rd1];
}
.visible .entry first()
.maxntid 256
{
    ld.global.nc.L2::128B.f32 %f1, [%rd1];
    st.shared::cta.b32 [%r1], %r2;
    ld.volatile.shared.b32 %r1, [%r1];
    atom.relaxed.gpu.global.add.u32 %r1, [%rd1], 1;
    ld.const.b32 %r1, [%rd1];
    st.local.b32 [%rd1], %r1;
    bar.red.popc.u32 %r1, 0, %p1;
    call.uni (retval0),
    helper, (param0);
}
.visible .entry second()
{
    ld.global.b64 %rd1, [table];
}
"""

AMDGPU = """
target triple = "amdgcn-amd-amdhsa"
@table = addrspace(1) externally_initialized global ptr @by_table
define void @unused(ptr %p) { store i32 1, ptr %p ret void }
define internal void @by_table(ptr %p) { store i32 1, ptr %p ret void }
define hidden void @helper(ptr %p, ptr addrspace(1) %q) noinline {
  %old = atomicrmw add ptr %p, i32 1 monotonic
  store volatile i32 %old, ptr %p
  store i32 %old, ptr addrspace(1) %q
  ret void
}
define amdgpu_kernel void @kernel(ptr addrspace(1) %q) {
  %p = load ptr, ptr addrspace(1) %q
  call void @helper(ptr %p, ptr addrspace(1) %q)
  %f = load ptr, ptr addrspace(1) @table
  call void %f(ptr %p)
  ret void
}
"""

STACK_ONLY = """
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @kernel(i32 %i) {
  %a = alloca [1000 x i32], addrspace(5)
  %p = getelementptr i32, ptr addrspace(5) %a, i32 %i
  store volatile i32 1, ptr addrspace(5) %p
  ret void
}
"""


def llc(text, *options):
    command = [llvm("llc"), "-mcpu=gfx942", *options]
    return subprocess.run(command, input=text.encode(), capture_output=True, check=True).stdout


@pytest.mark.parametrize(
    ("kernels", "expected"),
    [("*", {"helper": 3, "by_table": 1}), ("first", {"helper": 3}), ("sec*", {"by_table": 1})],
)
def test_ptx_counts_only_generic_accesses_that_a_kernel_reaches(kernels, expected):
    assert assembly.generic_in_ptx(assembly.read_ptx(PTX, kernels)) == expected


def test_gcn_counts_only_flat_accesses_that_a_kernel_reaches():
    code = assembly.read_gcn(llc(AMDGPU).decode())
    assert assembly.generic_in_gcn(code) == {"helper": 2, "by_table": 1}


def test_gcn_resources_agree_with_the_disassembler(tmp_path):
    text = llc(STACK_ONLY).decode()
    resources = assembly.gcn_resources(text, assembly.read_gcn(text))
    (tmp_path / "o").write_bytes(llc(STACK_ONLY, "-filetype=obj"))
    listing = subprocess.check_output([llvm("llvm-objdump"), "-d", tmp_path / "o"], text=True)
    up_to_end = listing.partition("s_endpgm")[0]
    assert resources.instructions == up_to_end.count("// 0000") + 1
    assert 4000 <= resources.stack_bytes <= 4016
    assert resources.registers > 0


def test_ptxas_log_is_summed_over_kernels():
    log = """
ptxas info    : Compiling entry function 'calls' for 'sm_90'
ptxas info    : Function properties for calls
    16 bytes stack frame, 8 bytes spill stores, 16 bytes spill loads
ptxas info    : Used 96 registers, used 0 barriers, 48 bytes cumulative stack size
ptxas info    : Function properties for helper
    32 bytes stack frame, 4 bytes spill stores, 4 bytes spill loads
ptxas info    : Compiling entry function 'leaf' for 'sm_90'
ptxas info    : Function properties for leaf
    100 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads
ptxas info    : Used 20 registers, used 1 barriers, 2208 bytes smem
"""
    assert assembly.ptxas_resources(log, 7) == Resources(148, 12, 116, 7)
