"""The runner in its real processes, with planted faults, and the CPU standing in for the GPU."""

import json
import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

from gpucheck.bundle import Image, stem
from gpucheck.results import FILE, Phase, Verdict
from gpucheck.workloads import WORKLOADS, probes
from gpucheck.workloads.model import Module

SCALE = """
#include "device.h"
__device__ int factor;
struct Input { int bias; const int *values; };
KERNEL scale(Input input, int *out) {
  out[threadIdx.x] = input.values[threadIdx.x] * factor + input.bias;
  PLANTED;
}
"""
FILLED_TABLE = """
#include "device.h"
KERNEL filled_table(float *out, const unsigned *index) {
  out[threadInGrid()] = 1.0F / (index[threadInGrid()] + 1);
  PLANTED;
}
"""
HANG = "for (volatile int spin = 1; spin;) {}"
CRASH = "*(volatile int *)8 = 0"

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


@pytest.fixture
def plant(cpu_bundle, host):
    """Add a workload, with a statement planted in each build that is named."""

    def add(name, text=None, threads=2, **planted):
        bundle = cpu_bundle.bundle
        if name not in WORKLOADS:
            launches = [DESCRIPTION["launches"][0] | {"block": [threads, 1, 1]}]
            expected = {"out": np.array([27, 37], np.int32).tobytes().hex()}
            bundle.programs.mkdir(exist_ok=True)
            description = json.dumps(DESCRIPTION | {"launches": launches})
            (bundle.programs / f"{name}.json").write_text(description)
            (bundle.programs / f"{name}.expected.json").write_text(json.dumps(expected))
        bundle.manifest.workloads.append(name)
        text = text or (FILLED_TABLE if name in WORKLOADS else SCALE)
        for build in bundle.manifest.compilers:
            source = text.replace("PLANTED", planted.get(build, "")).encode()
            library = host.library(Module(str(host.toolchain.cache.keep(source, "cu"))))
            cpu_bundle.add(bundle.workload(name).modules[0], build, *library)

    return add


def last_line(done):
    return done.stdout.splitlines()[-1]


def test_right_builds_pass_and_are_timed_with_a_control(cpu_bundle, plant):
    plant("filled_table")
    plant("program")
    done = cpu_bundle.run()
    assert (done.returncode, last_line(done)) == (0, "2 passed, 0 failed")
    assert "skipped: compute-sanitizer is not installed" in done.stdout
    results = cpu_bundle.results()
    for build in ("stock", "control", "spacefold", "nvcc"):
        assert len(results.facts("filled_table", build, Phase.TIME)["milliseconds"]) == 3
    assert {"registers", "stack", "occupancy"} <= results.facts("filled_table", "nvcc").keys()


@pytest.mark.parametrize(
    ("planted", "message"),
    [
        (
            "out[1] += threadIdx.x",
            "'out' is wrong: 1 of 8 elements differ; element 4 is 38, not 37",
        ),
        (HANG, "it hung: the kernel did not end in 1 s"),
        (CRASH, "the process died of SIGSEGV"),
    ],
)
def test_a_fault_costs_one_build_of_one_workload(cpu_bundle, plant, planted, message):
    plant("bad", spacefold=planted)
    plant("good")
    done = cpu_bundle.run("--hang-seconds=1")
    assert f"bad: FAILED: spacefold: {message}" in done.stdout
    assert (done.returncode, last_line(done)) == (1, "1 passed, 1 failed")
    assert cpu_bundle.results().passed("bad", "nvcc")


def test_a_refused_launch_is_reported(cpu_bundle, plant):
    plant("wide", threads=2048)
    plant("good")
    assert "wide: note: stock: CUDA_ERROR_INVALID_VALUE" in cpu_bundle.run().stdout
    assert cpu_bundle.results().verdict("good", "spacefold") is Verdict.PASSED


def test_a_wrong_float_in_the_last_copy_fails_and_is_not_timed(cpu_bundle, plant):
    plant("filled_table", spacefold="if (threadInGrid() == threadsInGrid() - 1) out[1023] *= 1.01F")
    done = cpu_bundle.run()
    assert "FAILED: spacefold: 'out' is wrong: in copy 1, 1 of 512 elements differ" in done.stdout
    results = cpu_bundle.results()
    assert results.time("filled_table", "stock") and not results.time("filled_table", "spacefold")


def test_builds_within_tolerance_of_the_reference_must_also_agree(cpu_bundle, plant):
    scaled = "out[threadInGrid()] *= 1 {} 0.9e-5F".format
    plant("filled_table", stock=scaled("-"), spacefold=scaled("+"))
    assert "FAILED: spacefold: 'out' is not as stock's" in cpu_bundle.run().stdout


def test_a_fault_of_stock_or_nvcc_is_a_note(cpu_bundle, plant):
    plant("filled_table", stock=CRASH, nvcc="out[0] = -1")
    done = cpu_bundle.run()
    assert "note: stock: the process died" in done.stdout and "note: nvcc: 'out'" in done.stdout
    assert (done.returncode, last_line(done)) == (0, "1 passed, 0 failed")
    assert cpu_bundle.results().time("filled_table", "spacefold").ratio is None


def test_stock_excuses_the_plugin_only_where_it_is_known_to_be_wrong(cpu_bundle, plant):
    for name in ("filled_table", "program"):
        plant(name, stock="out[0] = -1", spacefold="out[0] = -1")
    done = cpu_bundle.run()
    assert "spacefold: 1 failed, 1 wrong in stock LLVM too" in done.stdout
    assert last_line(done) == "0 passed, 1 failed"


def test_a_build_that_did_not_compile_fails(cpu_bundle, plant):
    plant("program")
    (module,) = cpu_bundle.bundle.workload("program").modules
    cpu_bundle.bundle.manifest.images[stem(module, "spacefold", 90)] = Image(error="it crashed")
    done = cpu_bundle.run()
    assert "program: FAILED: spacefold: it crashed" in done.stdout
    assert done.returncode == 1


def test_a_crash_during_timing_is_charged_to_its_build(cpu_bundle, plant):
    third_run = f"static int runs; if (threadInGrid() == 0 && ++runs == 3) {CRASH}"
    plant("filled_table", spacefold=third_run)
    assert "FAILED: spacefold: the process died" in cpu_bundle.run().stdout
    assert cpu_bundle.results().time("filled_table", "nvcc").ratio is not None


def test_the_time_limit_bounds_a_hang_and_keeps_earlier_results(cpu_bundle, plant):
    plant("good")
    plant("endless", spacefold=HANG)
    start = time.monotonic()
    done = cpu_bundle.run("--minutes=0.1", "--hang-seconds=100")
    assert time.monotonic() - start < 30
    assert "Stopped before the end." in done.stdout and "1 passed, 1 not run" in done.stdout
    assert last_line(done) == "1 passed, 0 failed"


def test_results_are_on_disk_while_a_kernel_hangs(cpu_bundle, plant):
    plant("good")
    plant("endless", spacefold=HANG)
    command = cpu_bundle.command("--hang-seconds=100")
    with subprocess.Popen(command, env=cpu_bundle.environment, stdout=subprocess.PIPE) as process:
        file = cpu_bundle.out / FILE
        while not (file.exists() and '"endless","build":"stock"' in file.read_text()):
            assert process.poll() is None
            time.sleep(0.05)
        assert cpu_bundle.results().verdict("good", "spacefold") is Verdict.PASSED
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=30)[0].endswith(b"1 passed, 0 failed\n")


READ_WORD = """
#include "device.h"
KERNEL read_word(unsigned *out, const unsigned *words, unsigned index) {
  *out = words[index];
  PLANTED;
}
"""
SANITIZER = """#!{python}
import subprocess, sys
worker = [word for word in sys.argv[1:] if not word.startswith("--")]
status = subprocess.run(worker).returncode
if '["bad", "spacefold"]' in worker[-1]:
    print("========= Invalid __global__ read of size 4 bytes")
    status = 86
sys.exit(status)
"""


@pytest.mark.parametrize("sees_overruns", [True, False])
def test_the_sanitizer_counts_only_if_it_sees_an_overrun(
    cpu_bundle, plant, tmp_path, sees_overruns
):
    sanitizer = tmp_path / "compute-sanitizer"
    sanitizer.write_text(SANITIZER.format(python=sys.executable))
    sanitizer.chmod(0o755)
    plant(probes.OVERRUN.name, READ_WORD, stock=f"if (index > 7) {CRASH}" * sees_overruns)
    plant("bad")
    done = cpu_bundle.run()
    assert ("FAILED: spacefold: compute-sanitizer found an error" in done.stdout) == sees_overruns
    assert ("skipped: compute-sanitizer" in done.stdout) != sees_overruns


PROBED = """
#include "device.h"
__constant__ unsigned table[4] = {11, 22, 33, 44};
KERNEL publish(const unsigned **address) { *address = table; }
KERNEL argument_as_global(unsigned *out, const unsigned *in) { out[threadIdx.x] = in[threadIdx.x]; }
KERNEL stored_as_global(unsigned *, const unsigned **) { *(volatile int *)8 = 0; }
KERNEL shared_window(unsigned long *out, unsigned long) { out[0] = 0x1010, out[1] = 0; }
"""


def test_a_probe_answers_and_fails_only_if_the_plugin_relies_on_it(cpu_bundle, host):
    for module, source in ((probes.OWNER, PROBED), (probes.READER, "")):
        kept = host.toolchain.cache.keep(source.encode(), "cu")
        cpu_bundle.add(module, "stock", *host.library(Module(str(kept))))
    asked = ["constant_argument_read_as_global", "constant_stored_read_as_global"]
    cpu_bundle.bundle.manifest.workloads = [*asked, "shared_window_aligned"]
    done = cpu_bundle.run()
    assert "a kernel's argument? Yes: it read [11, 22, 33, 44]" in done.stdout
    assert "another module stored? No: the process died" in done.stdout
    assert "aligned to 256 bytes? No: it starts at 0x1010" in done.stdout
    assert last_line(done) == "0 passed, 1 failed"


@pytest.mark.parametrize("missing", ["GPU", "CuPy"])
def test_without_a_gpu_the_run_says_so_and_fails(cpu_bundle, plant, tmp_path, missing):
    plant("program")
    (tmp_path / "cupy.py").write_text("raise ImportError('no CuPy')")
    changes = {"CUDA_VISIBLE_DEVICES": ""} if missing == "GPU" else {"PYTHONPATH": str(tmp_path)}
    cpu_bundle.environment |= changes
    done = cpu_bundle.run()
    assert (done.returncode, done.stdout) == (2, "")
    assert "nothing was run; it needs CuPy and a GPU" in done.stderr


@pytest.mark.parametrize("option", ["--minutes=0", "--minutes=nan", "--rounds=0", "--only=nothing"])
def test_a_bad_option_runs_nothing(cpu_bundle, plant, option):
    plant("program")
    assert cpu_bundle.run(option).returncode == 2
    assert not cpu_bundle.out.exists()


def test_every_call_fits_the_real_cupy(cpu_bundle, plant, tmp_path):
    pytest.importorskip("cupy", reason="it needs CuPy, from .ci/requirements.txt")
    from real_cupy import misuses

    cpu_bundle.environment["CUPY_CALLS"] = os.fspath(tmp_path / "calls")
    plant("filled_table")
    plant("program")
    assert cpu_bundle.run().returncode == 0
    calls = [json.loads(line) for line in (tmp_path / "calls").read_text().splitlines()]
    assert misuses(calls) == []
    wrong = [["cupy.cuda.runtime", "memset", [1, 2]], ["cupy.cuda.driver", "moduleLoad", [1]]]
    assert len(misuses(calls + wrong)) == 2
    assert misuses([]) != []
