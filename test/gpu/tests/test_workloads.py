"""Each workload fits its cubin's parameters, and gives its reference's result on the CPU."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from bench.cache import StepError
from bench.corpus import ROOT
from gpucheck import cubin
from gpucheck.job import Data
from gpucheck.protocol import Event, Order, receive
from gpucheck.toolchain import TESTS
from gpucheck.workloads import WORKLOADS
from gpucheck.workloads.model import Kind, Route, Size

SMALL = Size(small=True)
RUNNABLE = [name for name, workload in WORKLOADS.items() if workload.kind is not Kind.PROBE]


def prepared(name, toolchain):
    workload = WORKLOADS[name]
    if workload.kind is Kind.CORPUS and not toolchain.unit(workload.modules[0]).bitcode.exists():
        pytest.skip("it needs scripts/corpus")
    job = workload.job(SMALL)
    return workload, job, [launch.kernel for launch in job.launches]


def parameters(workload, wanted, toolchain):
    found = {}
    for module in workload.modules:
        ptx = toolchain.clang(module, 90, None, wanted)
        found |= cubin.kernels(toolchain.assemble(module, 90, ptx, wanted).output)
    return found


@pytest.mark.parametrize("name", WORKLOADS)
def test_the_arguments_fit_the_cubin(name, toolchain):
    workload, job, wanted = prepared(name, toolchain)
    try:
        found = parameters(workload, wanted, toolchain)
    except StepError as error:
        if not workload.stock_may_fail:
            raise
        pytest.skip(f"stock clang makes no cubin of it: {error.summary}")
    assert cubin.misfit(job, found) is None


def test_arguments_that_do_not_fit_are_noticed(toolchain):
    workload, job, wanted = prepared("parameter_copy", toolchain)
    found = parameters(workload, wanted, toolchain)
    assert found == {"parameter_copy": [256, 8, 8]}
    (launch,) = job.launches
    narrow = replace(launch, arguments=[*launch.arguments[:2], Data.of(np.uint32(0))])
    assert "is given [256, 8, 4]" in cubin.misfit(replace(job, launches=[narrow]), found)
    assert "0 kernels match" in cubin.misfit(job, {"other": [256, 8, 8]})


@pytest.mark.parametrize("name", RUNNABLE)
def test_the_kernel_agrees_with_its_reference(name, toolchain, host, cpu_bundle, tmp_path):
    workload, job, wanted = prepared(name, toolchain)
    assert job.reference()
    for module in workload.modules:
        cpu_bundle.add(module, "stock", *host.library(module, wanted))
    cpu_bundle.bundle.write()
    order = Order(str(cpu_bundle.bundle.directory), 90, "cubin", True, 1, str(tmp_path), 60)
    done = subprocess.run(
        [sys.executable, "-m", "gpucheck.worker", replace(order, steps=[(name, "stock")]).encode()],
        env=cpu_bundle.environment,
        cwd=ROOT / "test" / "gpu",
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    event, record = receive(done.stdout.splitlines()[-1])
    assert (event, record["fault"]) == (Event.RECORD, None)


def test_every_kernel_has_a_workload():
    used = {TESTS / module.source for each in WORKLOADS.values() for module in each.modules}
    sources = {*(TESTS / "gpu/kernels").rglob("*.cu"), *(TESTS / "gpu/kernels").rglob("*.ll")}
    assert sources - used == set()


def test_no_two_modules_share_a_name():
    modules = {module for each in WORKLOADS.values() for module in each.modules}
    assert len({module.name for module in modules}) == len(modules)
    assert all(m.route is Route.CORPUS or (TESTS / m.source).exists() for m in modules)
