"""Whole commands, on a corpus of one small unit."""

import json
import subprocess

import pytest

from bench import scaling
from bench.__main__ import main
from bench.cache import Cache
from bench.corpus import ROOT, llvm
from bench.counts import Run
from bench.shapes import SHAPES, TARGETS

UNIT = """
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @kernel(ptr addrspace(3) %table) {
  %p = load ptr, ptr addrspace(3) %table
  store i32 1, ptr %p
  ret void
}
"""


@pytest.fixture
def corpus(tmp_path, monkeypatch):
    monkeypatch.setattr("bench.corpus.fetch", lambda *_, **__: None)
    for folder in ("ir", "recipes"):
        (tmp_path / folder).mkdir()
    bitcode = tmp_path / "ir" / "gfx942.small.unit.bc"
    subprocess.run([llvm("llvm-as"), "-o", bitcode], input=UNIT.encode(), check=True)
    (tmp_path / "recipes" / "gfx942.small.unit.args").write_text("-x\nhip\nmissing.hip\n")
    return tmp_path


def test_counts_prints_a_table_and_links_the_outputs(corpus, capsys):
    assert main(["counts", f"--corpus={corpus}", "--configs", "stock", "attributor"]) == 0
    assert "gfx942.small.unit" in capsys.readouterr().out
    stock = corpus / "results" / "stock"
    assert json.loads((stock / "gfx942.small.unit.json").read_text())["generic"] == 1
    assert (stock / "gfx942.small.unit.o").read_bytes().startswith(b"\x7fELF")


def test_counts_writes_only_its_summary(corpus, capsys, monkeypatch):
    page = corpus / "page.md"
    page.write_text("<!-- begin counts --><!-- end counts -->")
    monkeypatch.setattr("bench.document.PAGE", page)
    monkeypatch.setattr("bench.document.CHART", corpus / "chart.svg")
    assert main(["counts", f"--corpus={corpus}", "--write", "--configs", "stock"]) == 0
    printed, written = capsys.readouterr().out, page.read_text()
    assert "(chart.svg)" in written and "Registers" in written
    for detail in ("gfx942.small.unit", "CPU seconds", "Peak MiB"):
        assert detail in printed and detail not in written


def test_check_fails_when_the_plugin_does_not_load(corpus, capsys):
    assert main(["check", f"--corpus={corpus}", f"--plugin={ROOT / 'scripts' / 'bench'}"]) == 1
    assert "FAILED gfx942.small.unit (spacefold): opt failed" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nonesuch", "--configs", "stock"], "no unit matches 'nonesuch'"),
        (["--skip", "small", "--configs", "stock"], "no unit is left"),
        (["--plugin", "nonesuch.so"], "no plugin at nonesuch.so"),
    ],
)
def test_a_bad_request_names_its_cause(corpus, capsys, arguments, message):
    assert main(["counts", f"--corpus={corpus}", *arguments]) == 2
    assert message in capsys.readouterr().err


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_is_valid_ir_that_grows_with_its_size(shape, target):
    small, large = (SHAPES[shape].module(TARGETS[target], size) for size in (100, 1000))
    assert 8 < large.count("\n") / small.count("\n") <= 10
    subprocess.run([llvm("opt"), "-disable-output"], input=small.encode(), check=True)


def test_scaling_reports_a_pass_that_fails_and_goes_on(tmp_path):
    run = Run(Cache(tmp_path, 60), plugin=None)
    report = scaling.scale(run, ["chain"], ["nonesuch", "instsimplify"], "nvptx", 10, 1)
    assert [failure.partition(":")[0] for failure in report.failures] == ["chain, nonesuch"]
    assert "`instsimplify`" in report.text


def test_a_machine_that_slows_down_does_not_change_the_ratio_of_sizes():
    slowness = iter(range(1, 100))
    small, large = scaling.balanced(lambda: next(slowness), lambda: 10 * next(slowness), rounds=3)
    assert large / small == pytest.approx(10)
