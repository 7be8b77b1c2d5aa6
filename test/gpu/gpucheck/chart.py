"""Draw each build's time against stock's."""

from pathlib import Path

import matplotlib as mpl
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator

from gpucheck.bundle import NVCC, STOCK
from gpucheck.results import Results
from gpucheck.workloads.model import Kind

GROUPS = {Kind.CORPUS: "Real kernels", Kind.OWN: "Our own kernels"}
PLUGIN_COLOURS = ("#0060b0", "#e69f00", "#cc79a7", "#56b4e9", "#d55e00")
NVCC_COLOUR = "#009e73"


def figure(results: Results) -> Figure:
    panels = {
        title: names
        for kind, title in GROUPS.items()
        if (names := [name for name in results.names(kind) if results.time(name, STOCK)])
    }
    styles = {
        build: ("o", PLUGIN_COLOURS[index % len(PLUGIN_COLOURS)], 30 / (1 + index))
        for index, build in enumerate(results.plugins)
    }
    if NVCC in results.header.compilers:
        styles[NVCC] = ("x", NVCC_COLOUR, 20)
    heights = [len(names) + 1 for names in panels.values()]
    drawing = Figure(figsize=(8, 1.8 + 0.2 * sum(heights)), layout="constrained")
    drawing.suptitle(f"Time against stock clang on {results.header.gpu} (left is faster)")
    rows = drawing.subplots(len(panels), squeeze=False, height_ratios=heights)
    for (axes,), (title, names) in zip(rows, panels.items(), strict=True):
        for build, (marker, colour, size) in styles.items():
            times = (results.time(name, build) for name in names)
            ratios = [time.ratio if time and time.ratio else float("nan") for time in times]
            axes.scatter(ratios, range(len(names)), size, colour, marker=marker, label=build)
        axes.axvline(1, color="#8c8c8c", linewidth=1, zorder=0)
        axes.set_title(title, loc="left", fontsize=10, fontweight="bold")
        axes.set_yticks(range(len(names)), names, fontsize=8)
        axes.set_ylim(len(names) - 0.5, -0.5)
        axes.set_xscale("log", base=2)
        low, high = axes.get_xlim()
        axes.set_xlim(min(low, 0.45), max(high, 1.6))
        axes.xaxis.set_major_locator(LogLocator(2, [1, 1.5] if high / low < 16 else [1]))
        axes.xaxis.set_major_formatter(FuncFormatter(lambda ratio, _: f"{ratio:.3g}"))
        axes.grid(color="#eeeeee")
        axes.set_axisbelow(True)
        axes.spines[["top", "right"]].set_visible(False)
    drawing.legend(rows[0, 0].collections, styles, loc="outside lower center", ncols=len(styles))
    return drawing


def draw(results: Results, path: Path) -> None:
    with mpl.rc_context(
        {"svg.hashsalt": "spacefold", "svg.fonttype": "none", "text.parse_math": False}
    ):
        figure(results).savefig(path, metadata={"Date": None})
