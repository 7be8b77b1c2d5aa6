from dataclasses import replace

import pytest

from bench.assembly import Code
from bench.kernels import Kernel, Pair, link, read_ptxas, summary_row, warps

LOG = """ptxas info    : Compiling entry function 'a' for 'sm_90'
ptxas info    : Function properties for a
    16 bytes stack frame, 8 bytes spill stores, 8 bytes spill loads
ptxas info    : Used 40 registers, 256 bytes smem
ptxas info    : Compiling entry function 'b' for 'sm_90'
    0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads
ptxas info    : Used 24 registers
ptxas info    : Function properties for helper
    16 bytes stack frame, 12 bytes spill stores, 12 bytes spill loads
"""
LINK = "nvlink info    : Function properties for 'a':\nnvlink info    : used 70 registers\n"
PTX = ".visible .entry a(\n.param .u64 p\n)\n{\n}\n.visible .entry b()\n.maxntid 256\n{\n}\n"


def kernel(registers, **others):
    return replace(Kernel(registers, warps(registers, "sm_90"), 0, 0, 0, False), **others)


def test_occupancy_falls_in_steps():
    assert [warps(it, "sm_90") for it in (32, 33, 48, 49, 64, 65)] == [64, 48, 40, 36, 32, 28]
    assert warps(32, "sm_86") == warps(40, "sm_86") == 48


def test_a_kernel_has_its_own_part_of_the_log():
    assert read_ptxas(LOG, PTX, "sm_90") == {
        "a": kernel(40, stack=16, spills=8, shared=256),
        "b": kernel(24, is_bounded=True, spills=12),
    }


def test_a_linked_kernel_has_what_its_callees_need():
    kernels = read_ptxas(LOG, PTX, "sm_90")
    link(kernels, LOG + LINK, Code({"a": {"reaches": ["a", "helper"]}}, {}), "sm_90")
    assert kernels["a"] == kernel(70, stack=16, spills=20, shared=256)


@pytest.mark.parametrize(
    ("stock", "ours", "expected"),
    [
        (kernel(42), kernel(48), "0 0 0 0 0"),
        (kernel(56), kernel(48), "1 0 0 0 0"),
        (kernel(56), kernel(48, spills=4), "0 1 0 0 0"),
        (kernel(32, stack=64), kernel(64), "0 0 0 0 0"),
        (kernel(32, stack=64), kernel(65), "0 1 0 1 0"),
        (kernel(64, is_bounded=True, is_plain=True), kernel(65, shared=4), "0 1 1 0 1"),
    ],
)
def test_a_kernel_is_counted_where_it_belongs(stock, ours, expected):
    assert summary_row("sm_90", [Pair("unit", stock, ours)])[2:] == expected.split()
