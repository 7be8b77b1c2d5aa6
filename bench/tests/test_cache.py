from pathlib import Path

import pytest

from bench.cache import OUTPUT, Cache, StepError

BASH = Path("/bin/bash")


def copy_and_count(cache, source, tally):
    return cache.run(BASH, ["-c", 'echo >>"$1"; cp "$0" "$2"', source, str(tally), OUTPUT])


def test_a_step_runs_again_only_when_the_content_of_an_input_changes(tmp_path):
    cache, tally = Cache(tmp_path / "cache", 10), tmp_path / "tally"
    first, twin = tmp_path / "first", tmp_path / "twin"
    first.write_text("old")
    twin.write_text("old")
    assert copy_and_count(cache, first, tally) == copy_and_count(cache, twin, tally)
    first.write_text("new")
    assert copy_and_count(cache, first, tally).output.read_text() == "new"
    assert tally.read_text() == "\n\n"


def test_a_failure_names_its_cause_and_is_tried_again(tmp_path):
    cache, flag = Cache(tmp_path / "cache", 10), tmp_path / "flag"
    command = ["-c", '[ -e "$0" ] || { echo "error: no flag" >&2; exit 1; }', str(flag)]
    with pytest.raises(StepError, match="bash failed: error: no flag"):
        cache.run(BASH, command)
    flag.touch()
    assert cache.run(BASH, command).cost.status == 0


def test_a_command_that_ran_out_of_time_is_not_tried_again(tmp_path):
    cache, tally = Cache(tmp_path / "cache", 1), tmp_path / "tally"
    for _ in range(2):
        with pytest.raises(StepError, match="ran out of time"):
            cache.run(BASH, ["-c", 'echo >>"$0"; while :; do :; done', str(tally)])
    assert tally.read_text() == "\n"


def test_a_kept_file_is_named_by_its_content(tmp_path):
    cache = Cache(tmp_path, 10)
    old, new = cache.keep(b"old", "so"), cache.keep(b"new", "so")
    assert (old.read_bytes(), new.read_bytes()) == (b"old", b"new")
    assert cache.keep(b"old", "so") == old
