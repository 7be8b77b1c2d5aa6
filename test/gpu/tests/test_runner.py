"""The runner, the kernels and their inputs, with the CPU standing in for the GPU."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import fake_cupy
import numpy as np
import pytest

from bench.corpus import llvm
from gpucheck import bundle, compare, run
from gpucheck.workloads import WORKLOADS, Size, workload

HERE = Path(__file__).parent
SMALL = Size(items=1024, blocks=2, threads=4)

# Like a generated kernel, this one is launched from a description.
SCALE = """
int factor;
struct Input { int bias; const int *values; };
void scale(Input input, int *out) { out[threadIdx.x] = RESULT; }
"""
RIGHT = "input.values[threadIdx.x] * factor + input.bias"
DESCRIPTION = {
    "buffers": [
        {"name": "in", "data": {"bytes": "010000000200000003000000"}, "compare": False},
        {"name": "out", "data": {"bytes": "00" * 8}, "compare": True},
    ],
    "variables": [{"name": "factor", "data": {"bytes": "0a000000"}, "compare": False}],
    "launches": [
        {
            "kernel": "scale",
            "grid": [1, 1, 1],
            "block": [2, 1, 1],
            "arguments": [
                {
                    "bytes": "07000000" + "ff" * 12,
                    "pointers": [{"offset": 8, "buffer": "in", "addend": 4}],
                },
                {"bytes": "00" * 8, "pointers": [{"offset": 0, "buffer": "out", "addend": 0}]},
            ],
        }
    ],
}


def compile_for_host(source, kernels, library):
    text = '#include "host.h"\n' + source + "".join(f"\nEXPORT_KERNEL({k})" for k in kernels)
    options = ["-std=c++20", "-shared", "-fPIC", f"-I{HERE}", f"-I{HERE.parent / 'kernels'}"]
    command = [llvm("clang++"), *options, "-xc++", "-", "-o", library]
    subprocess.run(command, input=text.encode(), check=True)


@pytest.fixture(scope="module")
def libraries(tmp_path_factory):
    directory = tmp_path_factory.mktemp("libraries")
    includes = "".join(f'#include "{name}.cu"\n' for name in WORKLOADS)
    compile_for_host(includes, WORKLOADS, directory / "realistic")
    variants = {
        "right": RIGHT,
        "wrong": f"{RIGHT} + threadIdx.x",
        "idle": "0",
    }
    for name, result in variants.items():
        compile_for_host(SCALE.replace("RESULT", result), ["scale"], directory / name)
    (directory / "invalid").write_text("not a module")
    return directory


def make_bundle(directory, libraries, cases):
    for name, pair in cases.items():
        for build, library in zip(bundle.BUILDS, pair, strict=True):
            if library:
                shutil.copy(libraries / library, bundle.ptx(directory, name, build))
        expected = {"out": np.array([27, 37], np.int32).tobytes().hex()}
        bundle.expected(directory, name).write_text(json.dumps(expected))
        bundle.description(directory, name).write_text(json.dumps(DESCRIPTION))
    bundle.index(directory).write_text("\n".join(cases))
    return directory


def test_every_realistic_kernel_is_compared_and_timed(libraries, tmp_path, capsys):
    make_bundle(tmp_path, libraries, dict.fromkeys(WORKLOADS, ("realistic", "realistic")))
    assert run.check_all(fake_cupy, tmp_path, SMALL, rounds=2)
    output = capsys.readouterr().out
    assert output.count(": equal; stock ") == len(WORKLOADS)
    assert output.endswith(f"{len(WORKLOADS)} passed, 0 failed\n")


def words(job, name, dtype=np.uint32):
    return {**job.buffers, **job.variables}[name].data.content.view(dtype)


def histogram(job):
    rows = words(job, "rows")
    return np.bincount(words(job, "bins", np.uint8)[rows], words(job, "weights")[rows], 256)


def tree_walk(job):
    keys, values = words(job, "nodes").reshape(-1, 6)[:, 4:].T
    return [values[(low <= keys) & (keys < low + 16)].sum() for low in words(job, "lows")]


def table_lookup(job):
    def decode(packed, book):
        return words(job, book, np.int32)[(packed[..., np.newaxis] >> 4 * np.arange(8)) & 15]

    weights = decode(words(job, "weights").reshape(8, -1), "weightBook")
    return np.einsum("wrc,wc->r", weights, decode(words(job, "inputs"), "book"))


def parameter_struct(job):
    taps = job.launches[0].arguments[0].content.view(np.int32)[:160].reshape(8, 20)[:, 4:]
    signals = words(job, "input", np.int32).reshape(8, -1)
    return np.ravel([np.convolve(s, t)[: len(s)] for s, t in zip(signals, taps, strict=True)])


def result_of(name, libraries):
    job = workload(name, SMALL)
    (build,) = compare.load(fake_cupy, job, [libraries / "realistic"])
    (result,) = build.results().values()
    return job, result


@pytest.mark.parametrize("reference", [histogram, tree_walk, table_lookup, parameter_struct])
def test_a_kernel_agrees_with_numpy(reference, libraries):
    job, result = result_of(reference.__name__, libraries)
    np.testing.assert_array_equal(result.view(np.int32), reference(job))


def test_the_ray_tracer_sees_both_spheres_and_sky(libraries):
    image = result_of("ray_tracer", libraries)[1].view(np.float32)
    assert np.isfinite(image).all()
    assert 0.3 < (image > 0).mean() < 0.95


def test_a_description_is_launched_with_its_pointers_and_variables(libraries):
    (build,) = compare.load(fake_cupy, run.from_json(DESCRIPTION), [libraries / "right"])
    assert build.results()["out"].view(np.int32).tolist() == [27, 37]


@pytest.mark.parametrize(
    ("pair", "message", "summary"),
    [
        (
            ("right", "wrong"),
            "1 bytes of 'out' differ, the first at offset 4",
            "1 passed, 1 failed",
        ),
        (("right", "idle"), "2 bytes of 'out' differ", "1 passed, 1 failed"),
        (("wrong", "wrong"), "1 bytes of 'out' differ", "1 passed, 1 failed"),
        (("right", "invalid"), "CUDA_ERROR_INVALID_PTX", "0 passed, 1 failed, 1 skipped"),
    ],
)
def test_a_fault_fails_the_run(libraries, tmp_path, capsys, monkeypatch, pair, message, summary):
    make_bundle(tmp_path, libraries, {"bad": pair, "good": ("right", "right")})
    monkeypatch.setitem(sys.modules, "cupy", fake_cupy)
    assert run.main([f"--bundle={tmp_path}"]) == 1
    output = capsys.readouterr().out
    assert f"bad: FAILED: {message}" in output
    assert output.endswith(f"{summary}\n")


def test_stock_is_not_the_judge_of_a_generated_kernel(libraries, tmp_path, capsys):
    make_bundle(tmp_path, libraries, {"miscompiled": ("wrong", "right"), "lone": (None, "right")})
    assert run.check_all(fake_cupy, tmp_path, SMALL, rounds=1)
    note, summary = capsys.readouterr().out.splitlines()
    assert note.startswith("miscompiled: note: the stock build differs")
    assert summary == "2 passed, 0 failed"


@pytest.mark.parametrize(
    ("pair", "fault"),
    [
        (("right", "wrong"), "1 bytes of 'out' differ"),
        (("right", "idle"), "2 bytes of 'out' differ"),
        (("idle", "idle"), "the stock build writes no result"),
    ],
)
def test_two_builds_must_write_the_same_result(libraries, pair, fault):
    builds = compare.load(fake_cupy, run.from_json(DESCRIPTION), [libraries / n for n in pair])
    assert compare.fault(*builds).startswith(fault)


def test_timed_runs_alternate(libraries):
    files = [libraries / "right", libraries / "wrong"]
    builds = compare.load(fake_cupy, run.from_json(DESCRIPTION), files)
    for build in builds:
        build.results()
    fake_cupy.launched.clear()
    compare.time_in_alternation(builds, 2)
    batches = fake_cupy.launched[:: compare.BATCH + 1]
    assert [Path(path) for path in batches] == files + files[::-1]


def test_without_cupy_nothing_passes(libraries, tmp_path, capsys, monkeypatch):
    make_bundle(tmp_path, libraries, {"good": ("right", "right")})
    monkeypatch.setitem(sys.modules, "cupy", None)
    assert run.main([f"--bundle={tmp_path}"]) == 2
    assert "nothing was run" in capsys.readouterr().err
