import shutil
from pathlib import Path

import pytest

from gpucheck import build, bundle
from gpucheck.workloads import WORKLOADS

ACCEPT, REJECT = (Path(shutil.which(name)) for name in ("true", "false"))
"""Stand-ins for ptxas."""


def test_every_kernel_has_a_workload():
    assert {path.stem for path in build.KERNELS.glob("*.cu")} == set(WORKLOADS)


@pytest.mark.parametrize("name", WORKLOADS)
def test_a_kernel_builds_without_a_toolkit_and_leaves_the_plugin_work(name, tmp_path):
    assert build.Builder(tmp_path, Path(), ACCEPT, "sm_75").realistic(name, "stock") > 0


def test_ptx_that_ptxas_rejects_leaves_no_bundle_to_run(tmp_path, capsys):
    bundle.index(tmp_path).write_text("from an earlier build\n")
    assert build.main([f"--bundle={tmp_path}", f"--plugin={__file__}", f"--ptxas={REJECT}"]) == 1
    assert "false failed" in capsys.readouterr().err
    assert not bundle.index(tmp_path).exists()


KERNEL = """
target triple = "nvptx64-nvidia-cuda"
define ptx_kernel void @kernel() { ret void }
"""


def test_a_generated_kernel_is_left_out_only_if_stock_llvm_fails_too(tmp_path, capsys):
    builder = build.Builder(tmp_path, tmp_path / "broken-plugin.so", ACCEPT, "sm_75")
    (tmp_path / "invalid.ll").write_text("not IR")
    assert build.build_generated(builder, ["invalid"]) == {}
    assert "stock LLVM cannot compile invalid; it is left out" in capsys.readouterr().out
    (tmp_path / "valid.ll").write_text(KERNEL)
    with pytest.raises(build.ToolError, match=r"valid \(spacefold\)"):
        build.build_generated(builder, ["valid"])
