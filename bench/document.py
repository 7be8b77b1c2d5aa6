"""Write figures into the marked sections of `docs/benchmarks.md`, and draw its chart."""

import os
import re
import subprocess
from pathlib import Path

from bench.corpus import ROOT, UsageError, llvm
from bench.tables import GENERIC, TITLES, Grid

PAGE = ROOT / "docs" / "benchmarks.md"
CHART = ROOT / "docs" / "benchmarks.svg"
COLOURS = {"stock": "#8c8c8c", "attributor": "#e69f00", "nvcc": "#009e73", "spacefold": "#0060b0"}


def replace_section(page: Path, name: str, text: str) -> None:
    begin, end = f"<!-- begin {name} -->", f"<!-- end {name} -->"
    before, found_begin, rest = page.read_text().partition(begin)
    _, found_end, after = rest.partition(end)
    if not (found_begin and found_end):
        raise UsageError(f"{page} has no section between '{begin}' and '{end}'")
    page.write_text(f"{before}{begin}\n{text}\n{end}{after}")


def machine() -> str:
    """One sentence on where a timing was made."""
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    banner = subprocess.check_output([llvm("opt"), "--version"], text=True)
    version = re.findall(r"LLVM version (\S+)", banner)[0]
    processor = model[1] if model else os.uname().machine
    return f"Measured with LLVM {version} on {os.cpu_count()} cores of {processor}."


def draw_chart(grid: Grid, path: Path) -> None:
    """One panel for each group of units, one bar for each compiler's generic accesses."""
    import matplotlib as mpl  # Slow to import, and most runs draw nothing.
    from matplotlib.figure import Figure

    panels = {
        f"{group}: {len(units)} units": {
            config: total
            for config in COLOURS
            if (total := grid.total(GENERIC, units, config)) is not None
        }
        for group, units in grid.groups.items()
    }
    heights = [len(bars) + 0.5 for bars in panels.values()]
    figure = Figure(figsize=(7.5, 0.5 + 0.38 * sum(heights)), layout="constrained")
    figure.suptitle("Generic memory accesses left (static count, fewer is better)")
    rows = figure.subplots(len(panels), squeeze=False, height_ratios=heights)
    for (axes,), (title, bars) in zip(rows, panels.items(), strict=True):
        names = [TITLES[config] for config in bars]
        drawn = axes.barh(names, list(bars.values()), color=[COLOURS[config] for config in bars])
        axes.bar_label(drawn, fmt="{:,.0f}", padding=4)
        axes.set_title(title, loc="left", fontsize=10, fontweight="bold")
        axes.invert_yaxis()
        axes.set_xticks([])
        axes.set_xlim(0, 1.12 * max([1, *bars.values()]))
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    with mpl.rc_context({"svg.hashsalt": "spacefold", "svg.fonttype": "none"}):
        figure.savefig(path, metadata={"Date": None})
