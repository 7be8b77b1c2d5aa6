"""The command line of `scripts/bench`."""

import argparse
import os
from pathlib import Path

from bench.compilers import CONFIGS
from bench.corpus import ROOT
from bench.cost import DUELS
from bench.kernels import BUILDS
from bench.shapes import SHAPES, TARGETS


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"'{text}' is not a positive integer")
    return int(text)


def shared_options() -> argparse.ArgumentParser:
    options = argparse.ArgumentParser(add_help=False)
    add = options.add_argument
    corpus = os.environ.get("SPACEFOLD_CORPUS") or ROOT / "build" / "corpus"
    add("--corpus", type=Path, default=corpus, help="default: $SPACEFOLD_CORPUS or build/corpus")
    plugin = ROOT / "target" / "release" / "libspacefold.so"
    add("--plugin", type=Path, default=plugin, help="default: target/release/libspacefold.so")
    add("--opt-arg", action="append", default=[], help="for opt with the plugin: --opt-arg=-x")
    add("--cpu-limit", type=positive, default=900, help="CPU seconds for one command (900)")
    return options


def unit_options() -> argparse.ArgumentParser:
    options = argparse.ArgumentParser(add_help=False)
    add = options.add_argument
    add("units", nargs="*", metavar="UNIT", help="only units with this pattern in their name")
    add("--skip", action="append", default=[], metavar="UNIT", help="leave these units out")
    add("--set", choices=("main", "held-out", "all"), default="main", help="default: main")
    return options


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser("scripts/bench", description="See docs/benchmarks.md.")
    commands = top.add_subparsers(dest="command", required=True)

    def command(name: str, summary: str, on_corpus: bool = True) -> argparse.ArgumentParser:
        parents = [shared_options(), *([unit_options()] if on_corpus else [])]
        return commands.add_parser(name, help=summary, description=summary, parents=parents)

    counts = command("counts", "compare the code of each compiler")
    check = command("check", "fail if the plugin breaks a unit or adds generic accesses")
    kernels = command("kernels", "compare each kernel's occupancy and spills with stock LLVM's")
    model = command("model", "hold the cost model's estimates against the back ends' registers")
    link = command("link", "compare a plain build with link-time optimisation")
    cost = command("cost", "time opt -O3 with and without the plugin")
    passes = command("passes", "time our passes against stock passes")
    scaling = command("scaling", "time each pass on ten times the input", on_corpus=False)

    counts.add_argument("--configs", nargs="+", choices=CONFIGS, default=CONFIGS)
    counts.add_argument("--long", action="store_true", help="show every measure for each unit")
    kernels.add_argument("--also", nargs="+", choices=BUILDS, default=[], help="more NVPTX builds")
    passes.add_argument("--duels", nargs="+", choices=DUELS, default=list(DUELS))
    scaling.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    scaling.add_argument("--passes", nargs="+", default=[], metavar="PIPELINE")
    scaling.add_argument("--target", choices=TARGETS, default="nvptx")
    scaling.add_argument("--size", type=positive, help="the smaller of the two sizes")
    for each in (counts, link):
        each.add_argument("--quick", action="store_true", help="stop at PTX and assembly")
    for each in (counts, check, kernels, model, link):
        each.add_argument("-j", "--jobs", type=positive, default=os.cpu_count())
        each.add_argument("--results", type=Path, help="where to link outputs (CORPUS/results)")
    for each in (cost, scaling):
        each.add_argument("--instructions", action="store_true", help="count them, with valgrind")
    for each in (cost, passes):
        each.add_argument("--repeats", type=positive, default=5, help="take the best of so many")
    scaling.add_argument("--repeats", type=positive, default=5, help="average so many rounds")
    for each in (counts, kernels, model, link, cost, passes, scaling):
        each.add_argument("--write", action="store_true", help="update docs/benchmarks.md")
    return top
