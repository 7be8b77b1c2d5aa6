"""LLVM's own tests, run where they lie. `cargo test` runs them; see docs/testing.md."""

import os
import sys
from pathlib import Path

HERE = Path(__file__).parent
sys.path.insert(0, str(HERE))

from upstream_formats import Replaced, Verified  # noqa: E402

config = globals()["config"]
params = globals()["lit_config"].params

config.name = f"upstream-{params['check']}"
config.test_source_root = params["tests"]
config.test_exec_root = params["scratch"]
config.environment["PATH"] = os.pathsep.join([params["llvm_bin"], os.environ["PATH"]])
# The formats list the tests themselves: a checkout's own lit configuration needs an LLVM build.
config.excludes = os.listdir(params["tests"])

if params["check"] == "replaced":
    config.test_format = Replaced(params["plugin"], HERE / "differences.toml")
else:
    config.test_format = Verified(params["plugin"])
