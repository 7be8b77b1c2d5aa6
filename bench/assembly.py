"""Count things in PTX, AMDGPU assembly, cubins and the log of `ptxas -v`.

Only code that a kernel can reach counts: an exported helper that every kernel inlined never runs.
A function is reached if a kernel names it, directly or through other functions and initialisers.
"""

import re
import struct
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

import networkx as nx
from elftools.elf.elffile import ELFFile

SYMBOL = re.compile(r"[\w$.]+")

PTX_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
PTX_FUNCTION = re.compile(r"\.(entry|func)\s+(?:\([^)]*\)\s*)?([\w$]+)[^{;]*([{;])")
PTX_INITIALISER = re.compile(r"^[^\n=]*\.(?:global|const) [^\n=]* ([\w$]+)\S* =([^;]*);", re.M)
PTX_ACCESS = re.compile(r"(?<![\w.$%])(?:ld|st|atom|red)((?:\.[\w:]+)+)\s")
PTX_SPACE = re.compile(r"\.(?:global|shared|local|const|param)\b")

GCN_SYMBOL = re.compile(r"^\t\.type\t([^\s,]+),@(?:function|object)", re.MULTILINE)
GCN_ALIAS = re.compile(r"^(?:\t\.set )?([\w$]+)(?:,| =) ([\w$.]+)$", re.MULTILINE)
GCN_KERNEL = re.compile(r"^\s*\.amdhsa_kernel (\S+)", re.MULTILINE)
GCN_INSTRUCTION = re.compile(r"^[ \t]*[a-z][a-z0-9]*_\w+(?=\s|$)", re.MULTILINE)
GCN_ACCESS = re.compile(r"^[ \t]*flat_\w+\s", re.MULTILINE)
GCN_SPILL = re.compile(r"; (\d+)-byte (?:Folded )?Spill")

SASS_INSTRUCTION = struct.Struct("<H14x")  # From sm_70 on: 16 bytes, the opcode in the low 12 bits.
SASS_NOP = 0x918


@dataclass(frozen=True)
class Resources:
    """Sums over a unit's kernels."""

    stack_bytes: int
    spill_bytes: int
    registers: int
    instructions: int


@dataclass(frozen=True)
class Code:
    """The kernels of a module, and the text of every function and variable that they reach."""

    kernels: Sequence[str]
    bodies: Mapping[str, str]


def reach(kernels: Sequence[str], bodies: Mapping[str, str]) -> Code:
    graph: nx.DiGraph[str] = nx.DiGraph()
    graph.add_nodes_from(bodies)
    for name, body in bodies.items():
        graph.add_edges_from((name, used) for used in bodies.keys() & set(SYMBOL.findall(body)))
    reached = {name for layer in nx.bfs_layers(graph, list(kernels)) for name in layer}
    return Code(kernels, {name: body for name, body in bodies.items() if name in reached})


def ptx_functions(text: str) -> Iterator[tuple[bool, str, str]]:
    """Yield for each definition whether it is a kernel, its name and its body."""
    braces = re.compile(r"[{}]")
    position = 0
    while header := PTX_FUNCTION.search(text, position):
        position = header.end()
        if header[3] == ";":
            continue
        depth = 1
        for brace in braces.finditer(text, position):
            depth += 1 if brace[0] == "{" else -1
            if depth == 0:
                position = brace.end()
                break
        yield header[1] == "entry", header[2], text[header.end() : position]


def read_ptx(text: str, kernel_pattern: str = "*") -> Code:
    text = PTX_COMMENT.sub("", text)
    bodies = dict(PTX_INITIALISER.findall(text))
    kernels = []
    for is_kernel, name, body in ptx_functions(text):
        bodies[name] = body
        if is_kernel and fnmatchcase(name, kernel_pattern):
            kernels.append(name)
    return reach(kernels, bodies)


def generic_in_ptx(code: Code) -> dict[str, int]:
    """For each function that has any: its `ld`, `st`, `atom` and `red` with no state space."""
    counts = {
        name: sum(not PTX_SPACE.search(modifiers) for modifiers in PTX_ACCESS.findall(body))
        for name, body in code.bodies.items()
    }
    return {name: count for name, count in counts.items() if count}


def read_gcn(text: str) -> Code:
    _, *pieces = GCN_SYMBOL.split(text)
    bodies = {name: target for name, target in GCN_ALIAS.findall(text)}
    for name, piece in zip(pieces[::2], pieces[1::2], strict=True):
        if body := re.search(rf"^{re.escape(name)}:(.*?)^\t\.size\t", piece, re.M | re.DOTALL):
            bodies[name] = body[1]
    return reach(GCN_KERNEL.findall(text), bodies)


def generic_in_gcn(code: Code) -> dict[str, int]:
    """For each function that has any: its `flat_*` instructions."""
    counts = {name: len(GCN_ACCESS.findall(body)) for name, body in code.bodies.items()}
    return {name: count for name, count in counts.items() if count}


def total(pattern: str, text: str) -> int:
    return sum(int(number) for number in re.findall(pattern, text))


def gcn_resources(text: str, code: Code) -> Resources:
    """The kernels' metadata already includes what their callees need."""
    bodies = code.bodies.values()
    return Resources(
        stack_bytes=total(r" \.private_segment_fixed_size: +(\d+)", text),
        spill_bytes=sum(int(size) for body in bodies for size in GCN_SPILL.findall(body)),
        registers=total(r" \.vgpr_count: +(\d+)", text),
        instructions=sum(len(GCN_INSTRUCTION.findall(body)) for body in bodies),
    )


def sass_instructions(cubin: Path) -> int:
    """`ptxas` gives each kernel a section that holds its callees too, and pads it with NOPs."""
    with cubin.open("rb") as file:
        return sum(
            word & 0xFFF != SASS_NOP
            for section in ELFFile(file).iter_sections()
            if section.name.startswith(".text.")
            for (word,) in SASS_INSTRUCTION.iter_unpack(section.data())
        )


def ptxas_resources(log: str, instructions: int) -> Resources:
    stack = 0
    for kernel in log.split("Compiling entry function")[1:]:
        # With recursion there is no cumulative size, and only the kernel's own frame is known.
        stack += total(r"(\d+) bytes cumulative stack size", kernel) or int(
            re.findall(r"(\d+) bytes stack frame", kernel)[0]
        )
    return Resources(
        stack_bytes=stack,
        spill_bytes=total(r"(\d+) bytes spill stores", log),
        registers=total(r"Used (\d+) registers", log),
        instructions=instructions,
    )
