"""Turn a module's unoptimised NVPTX IR into a host library for the CuPy in `cpu`."""

import ctypes
import re
from dataclasses import dataclass
from pathlib import Path

from bench.cache import OUTPUT
from bench.corpus import llvm
from gpucheck.toolchain import TESTS, Toolchain
from gpucheck.workloads.model import Route

CPU = Path(__file__).parent / "cpu"
LIBM = ctypes.CDLL("libm.so.6")

KERNEL = re.compile(r"^define [^@]*ptx_kernel [^@]*@([\w$]+)\((.*)\)[^()]*\{$", re.MULTILINE)
ASSEMBLY = re.compile(r'call (\w+) asm (?:sideeffect )?"([^"]*)", "[^"]*"\((.*)\)')
LIBDEVICE = re.compile(r"^define [^@]*?(\S+) @__nv_(\w+)\(([^)]*)\).*?^\}", re.M | re.DOTALL)

REWRITES = [
    (r"^target .*", ""),
    (r"= external .*addrspace\(3\) global .*", "= global [65536 x i8] zeroinitializer, align 16"),
    (r" addrspace\(\d+\)", ""),
    (r"\bexternally_initialized constant\b", "global"),
    (r"@__assertfail\b", "@__assert_fail"),
    (r"\baddrspacecast\b", "bitcast"),
    (r"\bptx_kernel ", ""),
    (r'"target-(cpu|features)"="[^"]*"', "nounwind"),
    (r"@llvm\.nvvm\.", "@cpu."),
    (r" immarg\b", ""),
    (r' syncscope\("\w+"\)', ""),
]

INLINE = """
define internal i16 @cpu.cvt.rn.f16.f32(float %x) {
  %half = fptrunc float %x to half
  %bits = bitcast half %half to i16
  ret i16 %bits
}
"""


def trampoline(kernel, parameters):
    """Takes an array of pointers to the arguments, as CUDA does."""
    lines, passed = [], []
    for index, parameter in enumerate(re.split(r", (?![^()]*\))", parameters)):
        lines.append(f"%slot{index} = getelementptr ptr, ptr %all, i32 {index}")
        lines.append(f"%at{index} = load ptr, ptr %slot{index}")
        if by_value := re.search(r"byval\(\S+\) align \d+", parameter):
            passed.append(f"ptr {by_value[0]} %at{index}")
        else:
            kind = parameter.split()[0]
            lines.append(f"%value{index} = load {kind}, ptr %at{index}, align 1")
            passed.append(f"{kind} {'zeroext' * (kind == 'i1')} %value{index}")
    lines += [f"call void @{kernel}({', '.join(passed)})", "ret void"]
    return f"define void @launch.{kernel}(ptr %all) {{\n" + "\n".join(lines) + "\n}\n"


def retarget(ir):
    """Intrinsics, assembly and libdevice become calls: to `threads.cpp`, or to the C library."""
    declared = {}

    def assembly(found):
        result, text, operands = found.groups()
        if store := re.fullmatch(r"st\.shared\.u32 \[(\w+)\+(\d+)\], (\d+);", text):
            name, offset, value = store.groups()
            return f"store i32 {value}, ptr getelementptr (i8, ptr @{name}, i64 {offset}) ;"
        name = "cpu." + re.match(r"[{\s]*(?:@\w+ )?([\w.]+)", text)[1]
        if f"@{name}(" not in INLINE:
            kinds = ", ".join(each.split()[0] for each in operands.split(", ") if each)
            declared[name] = f"declare {result} @{name}({kinds})\n"
        return f"call {result} @{name}({operands})"

    def math(name):
        name = name.removeprefix("fast_")
        return name if hasattr(LIBM, name) else f"cpu.{name}"

    def libdevice(found):
        name = math(found[2])
        declared[name] = f"declare {found[1]} @{name}({found[3]})\n"
        return ""

    kernels = KERNEL.findall(re.sub(r" addrspace\(\d+\)", "", ir))
    ir = ASSEMBLY.sub(assembly, LIBDEVICE.sub(libdevice, ir))
    ir = re.sub(r"@__nv_(\w+)\(", lambda found: f"@{math(found[1])}(", ir)
    for pattern, replacement in REWRITES:
        ir = re.sub(pattern, replacement, ir, flags=re.MULTILINE)
    ir += INLINE + "".join(declared.values()) + "".join(trampoline(*each) for each in kernels)
    return ir, [name for name, _ in kernels]


@dataclass(frozen=True)
class HostCompiler:
    toolchain: Toolchain

    def ir(self, module, wanted):
        tools, flags = self.toolchain, ("-DON_CPU", "-emit-llvm", "-Xclang", "-disable-llvm-passes")
        if module.route is Route.CORPUS:
            return tools.llvm("llvm-dis", None, [tools.excerpt(module, 90, wanted)])
        if module.source.endswith(".ll"):
            return TESTS / module.source
        if module.route is Route.SOURCE:
            return tools.from_source(module, 90, None, *flags)
        halves = [
            tools.from_source(module, 90, None, *flags, "-fgpu-rdc", *define)
            for define in ([], ["-DOTHER"])
        ]
        return tools.llvm("llvm-link", None, ["-S", *halves])

    def library(self, module, wanted=()):
        """The library, and its kernels."""
        cache = self.toolchain.cache
        text, kernels = retarget(self.ir(module, wanted).read_text())
        compile_threads = ["-std=c++17", "-O1", "-fPIC", "-c", CPU / "threads.cpp", "-o", OUTPUT]
        threads = cache.run(llvm("clang++"), compile_threads).output
        options = ["-w", "-shared", "-fPIC", "-Wl,-Bsymbolic", "-fuse-ld=lld", "-o", OUTPUT]
        inputs = [cache.keep(text.encode(), "ll"), threads]
        return cache.run(llvm("clang++"), [*options, *inputs]).output, kernels
