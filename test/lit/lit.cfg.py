"""Spacefold's own lit tests. `cargo test` runs them; see docs/testing.md."""

import os
import shlex

import lit.formats

config = globals()["config"]
params = globals()["lit_config"].params

config.name = "spacefold"
config.test_format = lit.formats.ShTest()
config.suffixes = [".ll", ".cu", ".cl", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = os.path.dirname(__file__)
config.test_exec_root = params["scratch"]
config.environment["PATH"] = os.pathsep.join([params["llvm_bin"], os.environ["PATH"]])

plugin = shlex.quote(params["plugin"])
config.substitutions += [
    ("%opt", f"opt -load-pass-plugin={plugin}"),
    ("%plugin", plugin),
    ("%nvptx", "-mtriple=nvptx64-nvidia-cuda -mcpu=sm_90"),
    ("%amdgpu", "-mtriple=amdgcn-amd-amdhsa -mcpu=gfx942"),
]
# The checkout's path may hold spaces.
config.substitutions += [(r"%s\b", '"%s"'), (r"%S\b", '"%S"')]

# `REQUIRES: llvm21+` keeps a test from the versions that cannot parse it.
major = int(params["llvm_major"])
config.available_features |= {f"llvm{least}+" for least in range(19, major + 1)}
