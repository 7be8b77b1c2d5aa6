import argparse
import subprocess
import sys
import tarfile

import pytest

from bench.corpus import UsageError
from gpucheck import build
from gpucheck.assemble import Assembler
from gpucheck.bundle import Bundle, Manifest, program
from gpucheck.toolchain import Plugin
from gpucheck.workloads import WORKLOADS
from gpucheck.workloads.model import Module, Workload

FILLED_TABLE = WORKLOADS["filled_table"]


def assembled(directory, toolchain, workloads, plugins=()):
    builds = dict.fromkeys(["stock", *(plugin.name for plugin in plugins)], "")
    bundle = Bundle(directory, Manifest("abc", builds, [80, 90], [w.name for w in workloads]))
    build.clear(directory)
    Assembler(bundle, toolchain, {plugin.name: plugin for plugin in plugins}).assemble(workloads)
    return Bundle.read(directory)


def test_the_archive_has_cubins_ptx_and_a_run_that_needs_no_checkout(tmp_path, toolchain):
    assembled(tmp_path / "bundle", toolchain, [FILLED_TABLE])
    build.pack(tmp_path / "bundle", tmp_path / "dist" / "a.tar.xz")
    with tarfile.open(tmp_path / "dist" / "a.tar.xz") as tar:
        tar.extractall(tmp_path / "elsewhere", filter="data")
    files = {path.name for path in (tmp_path / "elsewhere" / "modules").rglob("*.sm_*")}
    assert files == {f"stock.sm_{arch}.{kind}" for arch in (80, 90) for kind in ("cubin", "ptx")}
    command = [sys.executable, tmp_path / "elsewhere" / "run"]
    done = subprocess.run(command, env={"CUDA_VISIBLE_DEVICES": ""}, capture_output=True, text=True)
    assert done.returncode == 2
    assert "nothing was run" in done.stderr and "'bench'" not in done.stderr


def test_a_plugin_that_breaks_the_compiler_fails_only_its_own_build(tmp_path, toolchain, capsys):
    broken = Plugin("broken", toolchain.cache.keep(b"not a library", "so"))
    bundle = assembled(tmp_path, toolchain, [FILLED_TABLE], [broken])
    errors = bundle.builds(FILLED_TABLE, 90)
    assert errors["stock"] is None and errors["broken"].startswith("it does not compile")
    assert not build.report(bundle, [FILLED_TABLE], ["broken"])
    assert "filled_table: FAILED: broken for sm_80" in capsys.readouterr().out


def test_a_generated_program_that_stock_cannot_compile_is_a_note(tmp_path, toolchain, capsys):
    for suffix, content in (
        ("ll", "not IR"),
        ("json", '{"launches": []}'),
        ("expected.json", "{}"),
    ):
        (tmp_path / f"invalid.{suffix}").write_text(content)
    workload = program(tmp_path, "invalid")
    assert build.report(assembled(tmp_path / "bundle", toolchain, [workload]), [workload], [])
    assert "invalid: note: stock" in capsys.readouterr().out


def test_arguments_that_do_not_fit_leave_no_bundle_to_run(tmp_path, toolchain):
    assembled(tmp_path, toolchain, [FILLED_TABLE])
    source = b'#include "device.h"\nKERNEL filled_table(float *out, int index) {}'
    module = Module(str(toolchain.cache.keep(source, "cu")))
    misfit = Workload("misfit", FILLED_TABLE.kind, (module,), FILLED_TABLE.make)
    with pytest.raises(UsageError, match=r"parameters of \[8, 4\] bytes, but is given \[8, 8\]"):
        assembled(tmp_path, toolchain, [misfit])
    assert not Bundle.manifest_file(tmp_path).exists()


def test_a_folder_that_is_no_bundle_keeps_its_files(tmp_path):
    (tmp_path / "modules").mkdir()
    with pytest.raises(UsageError, match="is not a bundle"):
        build.clear(tmp_path)
    assert (tmp_path / "modules").exists()


def test_plugins_have_names_and_options(tmp_path, toolchain):
    plain, odd = tmp_path / "a.so", tmp_path / "b=c:d"
    plain.touch()
    odd.touch()
    given = [str(plain), f"closed={plain}:closed-world,max-clones=2", str(odd)]
    found = build.plugins(given, toolchain.cache)
    options = {name: plugin.options for name, plugin in found.items()}
    assert options == {"spacefold": "", "closed": "closed-world,max-clones=2", "spacefold-3": ""}
    for wrong in ([f"stock={plain}"], [f"a={plain}", f"a={plain}"], [f"{plain}.missing"]):
        with pytest.raises(UsageError):
            build.plugins(wrong, toolchain.cache)


def test_a_gpu_gets_a_cubin_of_its_generation_or_else_ptx(tmp_path):
    bundle = Bundle(tmp_path, Manifest("", {}, [80, 90], []))
    assert [bundle.code_for(each) for each in (86, 90, 120)] == [
        (80, "cubin"),
        (90, "cubin"),
        (90, "ptx"),
    ]
    with pytest.raises(LookupError):
        bundle.code_for(75)
    with pytest.raises(argparse.ArgumentTypeError):
        build.processor("gfx942")
