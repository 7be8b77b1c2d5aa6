"""Comparison, statistics and publishing, on made-up numbers that never leave the tests."""

from dataclasses import replace

import numpy as np
import pytest

from gpucheck import compare, publish, summary, timing
from gpucheck.job import Expected
from gpucheck.results import FILE, Header, Phase, Record, Results, Verdict

HEADER = Header(
    *("abc1234", "2000-01-01", "A <b>GPU</b> | $x$", "580.1", "13.0", "14.2.0", "sm_90 cubin"),
    small=False,
    compilers={"stock": "clang", "spacefold": "a plugin"},
    kinds={"steady": "corpus", "noisy": "own", "wrong": "own", "global_is_generic": "probe"},
    stock_may_fail=[],
)
FACTS = {"registers": 40, "stack": 16, "occupancy": 0.75}


def write(directory, header=HEADER):
    records = [Record(Phase.CHECK, "wrong", "spacefold", "a | b")]
    records.append(Record(Phase.CHECK, "global_is_generic", "stock", "differ", {"seen": "differ"}))
    for name, control in (("steady", [2.0, 2.01, 1.99]), ("noisy", [2.0, 2.3, 1.7])):
        for build, times in (("stock", [2.0] * 3), ("control", control), ("spacefold", [2.1] * 3)):
            records.append(Record(Phase.CHECK, name, build, None, FACTS | {"code": build}))
            records.append(Record(Phase.TIME, name, build, None, {"milliseconds": times}))
    lines = "".join(map(Results.line, [header, *records]))
    (directory / FILE).write_text(lines + '{"phase": "half a li')
    return directory / FILE


def test_a_difference_counts_only_beyond_the_control(tmp_path):
    results = Results.read(write(tmp_path))
    assert results.time("steady", "spacefold").change == timing.SLOWER
    assert results.time("noisy", "spacefold").change == timing.NO_CHANGE
    assert timing.change(0.9, 0.01) == timing.FASTER


def test_a_false_assumption_about_the_hardware_fails_the_run(tmp_path):
    total = summary.totals(Results.read(write(tmp_path)))
    assert total == {Verdict.PASSED: 2, Verdict.FAILED: 2}


def test_builds_take_turns_after_a_warm_up():
    calls = []
    samples = timing.in_alternation("abc", lambda build: calls.append(build) or len(calls), 9)
    assert min(map(min, samples.values())) > 3
    rounds = np.reshape(calls[-27:], (9, 3))
    assert all(sorted(each) == ["a", "b", "c"] for each in rounds)
    assert set(rounds[:, 0]) == {"a", "b", "c"}


@pytest.mark.parametrize(
    ("found", "tolerance", "right"),
    [
        ([1, 0], 0, True),
        ([1, -0.0], 0, False),
        ([1.001, 0.0005], 1e-3, True),
        ([1.002, 0], 1e-3, False),
        ([1, np.nan], 1e-3, False),
        ([1], 1e-3, False),
    ],
)
def test_floats_agree_to_the_bit_or_to_their_tolerance(found, tolerance, right):
    expected = Expected(np.array([1, 0], np.float32), tolerance)
    content = np.array(found, np.float32).view(np.uint8)
    assert (compare.difference(expected, content) is None) == right


def test_publishing_writes_the_setting_the_losers_and_the_chart(tmp_path):
    assert publish.main([str(write(tmp_path)), f"--docs={tmp_path}"]) == 0
    page = " ".join((tmp_path / "gpu-results.md").read_text().split())
    assert r"A \<b\>GPU\</b\> \| \$x\$" in page and "580.1" in page and "abc1234" in page
    assert "| spacefold | slower | 1.050 | 2.100 ±0.0% | 40 | 16 | 75% |" in page
    assert r"| `wrong` | spacefold | a \| b |" in page
    assert "&lt;b&gt;GPU&lt;/b&gt; | $x$" in (tmp_path / "gpu-results.svg").read_text()
    assert publish.main([str(tmp_path / "gpu-results.jsonl"), f"--docs={tmp_path}"]) == 0


@pytest.mark.parametrize("change", [{"small": True}, {"cupy": "stand-in"}, {"kinds": {}}])
def test_only_times_from_a_gpu_are_published(tmp_path, change):
    write(tmp_path, replace(HEADER, **change))
    assert publish.main([str(tmp_path), f"--docs={tmp_path}"]) == 2
    assert [path.name for path in tmp_path.iterdir()] == [FILE]
