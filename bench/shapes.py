"""IR that is large in one way at a time, to show how the passes grow with their input."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass


@dataclass(frozen=True)
class Target:
    triple: str
    cpu: str
    kernel: str
    stack: int
    implicit_read: str
    """Instructions that give `spacefold-hidden-args` something to follow."""


TARGETS = {
    "nvptx": Target("nvptx64-nvidia-cuda", "sm_90", "ptx_kernel", 0, ""),
    "amdgpu": Target(
        "amdgcn-amd-amdhsa",
        "gfx942",
        "amdgpu_kernel",
        5,
        "%hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()\n"
        "%blocks = load i32, ptr addrspace(4) %hidden\n"
        "store i32 %blocks, ptr %out",
    ),
}

SHARED = "addrspacecast (ptr addrspace(3) @shared to ptr)"
ROOTS = ("shared", "copy")
"""Each web of pointers is built twice: on shared memory, and on a stack copy of a constant."""


def stack_object(target: Target, name: str, size: int) -> str:
    if not target.stack:
        return f"%{name} = alloca [{size} x i8], align 8"
    return (
        f"%{name}.slot = alloca [{size} x i8], align 8, addrspace({target.stack})\n"
        f"%{name} = addrspacecast ptr addrspace({target.stack}) %{name}.slot to ptr"
    )


def open_kernel(target: Target) -> Iterator[str]:
    """Leaves `%shared0` and `%copy0` in the open block `%block0`."""
    yield f"define {target.kernel} void @kernel(ptr %out, i64 %step, i32 %limit) {{"
    yield "block0:"
    yield stack_object(target, "copy0", 256)
    yield "call void @llvm.memcpy(ptr %copy0, ptr addrspace(4) @table, i64 256, i1 false)"
    yield "%shared0 = addrspacecast ptr addrspace(3) @shared to ptr"


def close_kernel(last: int) -> Iterator[str]:
    yield f"%a = load i32, ptr %shared{last}"
    yield f"%b = load i32, ptr %copy{last}"
    yield "%sum = add i32 %a, %b"
    yield "store i32 %sum, ptr %out"
    yield "ret void\n}"


def chain(target: Target, size: int) -> Iterator[str]:
    yield from open_kernel(target)
    for index in range(1, size + 1):
        for root in ROOTS:
            yield f"%{root}{index} = getelementptr i8, ptr %{root}{index - 1}, i64 %step"
    yield from close_kernel(size)


def phis(target: Target, size: int) -> Iterator[str]:
    """A row of small loops inside one large loop, so that all phis of a root form one cycle."""
    yield from open_kernel(target)
    yield "br label %block1"
    for index in range(1, size + 1):
        yield f"block{index}:"
        for root in ROOTS:
            around = f", [%{root}{size}, %block{size + 1}]" if index == 1 else ""
            yield (
                f"%{root}.phi{index} = phi ptr [%{root}{index - 1}, %block{index - 1}],"
                f" [%{root}{index}, %block{index}]{around}"
            )
        for root in ROOTS:
            yield f"%{root}{index} = getelementptr i32, ptr %{root}.phi{index}, i64 1"
        yield f"%value{index} = load i32, ptr %shared{index}"
        yield f"%again{index} = icmp ult i32 %value{index}, %limit"
        yield f"br i1 %again{index}, label %block{index}, label %block{index + 1}"
    yield f"block{size + 1}:"
    yield f"%repeat = icmp eq i32 %value{size}, %limit"
    yield "br i1 %repeat, label %block1, label %done\ndone:"
    yield from close_kernel(size)


def accesses(target: Target, size: int) -> Iterator[str]:
    """Fill a stack object with shared addresses, then load each and use it."""
    slots = range(size // 2)
    yield f"define {target.kernel} void @kernel(i32 %value) {{"
    yield stack_object(target, "object", 8 * len(slots))
    for slot in slots:
        yield f"%slot{slot} = getelementptr inbounds ptr, ptr %object, i64 {slot}"
        yield f"%cell{slot} = getelementptr inbounds i32, ptr {SHARED}, i64 {slot % 64}"
        yield f"store ptr %cell{slot}, ptr %slot{slot}"
    for slot in slots:
        yield f"%loaded{slot} = load ptr, ptr %slot{slot}"
        yield f"store i32 %value, ptr %loaded{slot}"
    yield "ret void\n}"


def helpers(target: Target, count: int) -> Iterator[str]:
    """A chain of calls. Each helper reads its argument and a pointer loaded from global memory."""
    for index in range(count):
        yield f"define internal void @helper{index}(ptr %in, ptr %out) noinline {{"
        yield "%value = load i32, ptr %in"
        yield "%next = load ptr, ptr %out"
        yield "store i32 %value, ptr %next"
        if index + 1 < count:
            yield f"call void @helper{index + 1}(ptr %in, ptr %out)"
        else:
            yield target.implicit_read
        yield "ret void\n}"


def calls(target: Target, size: int) -> Iterator[str]:
    yield from helpers(target, size)
    yield from open_kernel(target)
    yield "call void @helper0(ptr %shared0, ptr %out)"
    yield "call void @helper0(ptr %copy0, ptr %out)"
    yield "ret void\n}"


def kernels(target: Target, size: int) -> Iterator[str]:
    """The helpers grow with the kernels, so work for each pair of the two is quadratic."""
    yield from helpers(target, max(size // 10, 1))
    for index in range(size):
        yield f"define {target.kernel} void @kernel{index}(ptr %in, ptr %out) {{"
        yield f"call void @helper0(ptr {SHARED if index % 2 else '%in'}, ptr %out)"
        yield "ret void\n}"


@dataclass(frozen=True)
class Shape:
    body: Callable[[Target, int], Iterator[str]]
    size: int
    """The smaller of the two sizes that are measured."""
    passes: tuple[str, ...]
    """Those whose work grows with this shape."""

    def module(self, target: Target, size: int) -> str:
        header = [
            f'target triple = "{target.triple}"',
            "@shared = internal addrspace(3) global [64 x i32] undef",
            "@table = addrspace(4) externally_initialized constant [64 x i32] zeroinitializer",
        ]
        return "\n".join([*header, *self.body(target, size), ""])


IN_FUNCTION = ("spacefold-infer", "spacefold-copies", "spacefold-propagate", "spacefold-forward")
ACROSS_CALLS = (*IN_FUNCTION[1:], "spacefold-hidden-args")

SHAPES = {
    "chain": Shape(chain, 20_000, IN_FUNCTION),
    "phis": Shape(phis, 20_000, IN_FUNCTION),
    "accesses": Shape(accesses, 10_000, IN_FUNCTION),
    "calls": Shape(calls, 20_000, ACROSS_CALLS),
    "kernels": Shape(kernels, 2_000, ACROSS_CALLS),
}
