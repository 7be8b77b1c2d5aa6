import pytest

from bench import assembly
from bench.assembly import Resources

PTX = """
.target sm_90
.func helper()
{
    st.b32 [%rd1], %r1;
}
.func unused()
{
    st.b32 [%rd1], %r1;
}
.entry first()
{
    call.uni helper;
}
.entry second()
{
    ld.b32 %r1, [%rd1];
    call.uni helper;
}
"""


@pytest.mark.parametrize(
    ("kernels", "expected"),
    [("*", {"helper": 1, "second": 1}), ("fir*", {"helper": 1}), ("third", {})],
)
def test_each_function_that_the_chosen_kernels_reach_counts_once(tmp_path, kernels, expected):
    (tmp_path / "ptx").write_text(PTX)
    assert assembly.read(tmp_path / "ptx", [kernels]).generic_by_function == expected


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
