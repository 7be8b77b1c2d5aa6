"""Spacefold's own lit tests. `cargo test` runs them; see docs/testing.md."""

import os
import shlex
import shutil

import lit.formats

config = globals()["config"]
params = globals()["lit_config"].params

config.name = "spacefold"
config.test_format = lit.formats.ShTest()
config.suffixes = [".ll", ".cu", ".cl", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = os.path.dirname(__file__)
config.test_exec_root = params["scratch"]
# Some distributions keep FileCheck in libexec.
tools = [params["llvm_bin"], os.path.join(params["llvm_bin"], "..", "libexec", "llvm")]
config.environment["PATH"] = os.pathsep.join([*tools, os.environ["PATH"]])

plugin = shlex.quote(params["plugin"])
clang = f"clang -fpass-plugin={plugin}"
config.substitutions += [
    ("%opt", f"opt -load-pass-plugin={plugin}"),
    ("%plugin", plugin),
    ("%hip", f"{clang} -x hip -nogpuinc -nogpulib --offload-arch=gfx942"),
    ("%cuda", f"{clang} -x cuda -nocudainc -nocudalib --offload-arch=sm_90 --cuda-feature=+ptx80"),
    ("%nvptx", "-mtriple=nvptx64-nvidia-cuda -mcpu=sm_90"),
    ("%amdgpu", "-mtriple=amdgcn-amd-amdhsa -mcpu=gfx942"),
]
# The checkout's path may hold spaces.
config.substitutions += [(r"%s\b", '"%s"'), (r"%S\b", '"%S"')]

# `REQUIRES: llvm21+` keeps a test from the versions that cannot parse it.
major = int(params["llvm_major"])
config.available_features |= {f"llvm{least}+" for least in range(19, major + 1)}
config.substitutions.append(("%llvm-major", str(major)))

other_major = 19 if major == 22 else 22
if shutil.which(f"opt-{other_major}"):
    config.available_features.add("other-llvm")
    config.substitutions.append(("%other-major", str(other_major)))
