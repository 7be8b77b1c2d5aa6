"""The two ways in which LLVM's tests are run."""

import re
import shlex
import subprocess
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lit.formats import ShTest
from lit.Test import FAIL, PASS, UNSUPPORTED, XFAIL, XPASS, Result, Test

KINDS = ("stronger", "equivalent", "unsound")
TARGETS = {"nvptx64-nvidia-cuda": "sm_90", "amdgcn-amd-amdhsa": "gfx942"}


def tests_matching(patterns: list[str], suite: Any, config: Any) -> Iterator[Test]:
    root = Path(suite.source_root)
    for path in sorted({path for pattern in patterns for path in root.glob(pattern)}):
        yield Test(suite, path.relative_to(root).parts, config)


def failed_functions(source: Path, output: str) -> set[str]:
    """The functions whose checks failed. FileCheck starts afresh at each label."""
    lines = source.read_text().splitlines()
    failed = set()
    for number in re.findall(rf"{re.escape(source.name)}:(\d+):\d+: error:", output):
        labels = re.findall(r"-LABEL:.*?@([\w.$]+)", "\n".join(lines[: int(number)]))
        failed.add(labels[-1] if labels else "*")
    return failed


class Replaced(ShTest):  # type: ignore[misc]
    """Runs a test's own commands, with our pass in place of `infer-address-spaces`."""

    PATTERNS = ["Transforms/InferAddressSpaces/**/*.ll", "CodeGen/NVPTX/access-non-generic.ll"]

    def __init__(self, plugin: str, differences: Path) -> None:
        opt = f"opt -load-pass-plugin={shlex.quote(plugin)}"
        substitutions = [
            ("infer-address-spaces", "spacefold-infer"),
            (r"(?<![\w./-])opt(?=\s)", opt),
            (r"%s\b", '"%s"'),
        ]
        super().__init__(extra_substitutions=substitutions)
        self.expected: dict[str, set[str]] = {}
        for name, entries in tomllib.loads(differences.read_text()).items():
            for entry in entries:
                if entry["kind"] not in KINDS or not entry["reason"]:
                    raise ValueError(f"{name}: a difference needs a reason, and a kind in {KINDS}")
                self.expected.setdefault(name, set()).update(entry["functions"])

    def getTestsInDirectory(self, suite: Any, _path: Any, lit: Any, config: Any) -> Iterator[Test]:
        for name in self.expected:
            if not Path(suite.source_root, name).exists():
                lit.error(f"differences.toml lists {name}, which is not among the tests")
        return tests_matching(self.PATTERNS, suite, config)

    def execute(self, test: Test, lit: Any) -> Result:
        result = super().execute(test, lit)
        expected = self.expected.get("/".join(test.path_in_suite), set())
        if not expected or result.code not in (PASS, FAIL):
            return result
        failed = failed_functions(Path(test.getSourcePath()), result.output)
        if failed - expected or (result.code == FAIL and not failed):
            return Result(
                FAIL, f"not in differences.toml: {sorted(failed - expected)}\n{result.output}"
            )
        if expected - failed:
            return Result(XPASS, f"in differences.toml, but passing: {sorted(expected - failed)}")
        return Result(XFAIL)


class Verified(ShTest):  # type: ignore[misc]
    """Runs `spacefold` on a file as either target, and verifies the IR after each pass."""

    PATTERNS = [
        "Assembler/*.ll",
        "Other/*.ll",
        "CodeGen/AMDGPU/*.ll",
        "CodeGen/NVPTX/*.ll",
        "Transforms/Attributor/**/*.ll",
        "Transforms/InferAddressSpaces/**/*.ll",
        "Transforms/InstCombine/**/*.ll",
    ]

    def __init__(self, plugin: str) -> None:
        super().__init__()
        self.plugin = plugin

    def getTestsInDirectory(self, suite: Any, _path: Any, _lit: Any, config: Any) -> Iterator[Test]:
        return tests_matching(self.PATTERNS, suite, config)

    def execute(self, test: Test, _lit: Any) -> Result:
        def run(*arguments: str) -> subprocess.CompletedProcess[str]:
            command = ["opt", test.getSourcePath(), "-disable-output", "-verify-each", *arguments]
            return subprocess.run(
                command,
                env=test.config.environment,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=120,
            )

        code = UNSUPPORTED
        for triple, cpu in TARGETS.items():
            target = (f"-mtriple={triple}", f"-mcpu={cpu}")
            ours = run(*target, f"-load-pass-plugin={self.plugin}", "-passes=spacefold")
            if ours.returncode == 0:
                code = PASS
            elif run(*target, "-passes=verify").returncode == 0:
                return Result(FAIL, f"{shlex.join(ours.args)}\n{ours.stderr}")
        return Result(code)
