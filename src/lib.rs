//! Spacefold, an LLVM pass plugin for GPU code. `docs/architecture.md` is the map.
//!
//! Dependencies point one way: `driver`, `passes`, `rewrite`, `cost`, `analysis`, `gpu`, `host` and `ir`.

#![deny(unsafe_code)]

// The bindings to the LLVM that the build is for.
#[cfg(feature = "llvm19")]
extern crate llvm_sys_19 as llvm_sys;
#[cfg(feature = "llvm20")]
extern crate llvm_sys_20 as llvm_sys;
#[cfg(feature = "llvm21")]
extern crate llvm_sys_21 as llvm_sys;
#[cfg(not(any(feature = "llvm19", feature = "llvm20", feature = "llvm21")))]
extern crate llvm_sys_22 as llvm_sys;

mod analysis;
mod collections;
mod cost;
mod driver;
mod gpu;
#[allow(unsafe_code)]
mod host;
#[allow(unsafe_code)]
mod ir;
mod options;
mod passes;
mod rewrite;

use collections::{Map, OrderedMap, OrderedSet, Set, reach};
