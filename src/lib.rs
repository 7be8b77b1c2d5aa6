//! Spacefold, an LLVM pass plugin for GPU code. `docs/architecture.md` is the map.
//!
//! Dependencies point one way: `passes`, then `rewrite` and `analysis`, then `target`, then `ir` and `host`.

#![deny(unsafe_code)]

pub mod analysis;
#[allow(unsafe_code)]
pub mod host;
#[allow(unsafe_code)]
pub mod ir;
pub mod options;
pub mod passes;
pub mod rewrite;
pub mod target;

/// A hash map for look-up only. Iterating over one would make the output depend on addresses.
pub type Map<K, V> = rustc_hash::FxHashMap<K, V>;
/// A hash set for look-up only, like [`Map`].
pub type Set<T> = rustc_hash::FxHashSet<T>;
/// A map that iterates in the order of insertion.
pub type OrderedMap<K, V> = indexmap::IndexMap<K, V, rustc_hash::FxBuildHasher>;
/// A set that iterates in the order of insertion.
pub type OrderedSet<T> = indexmap::IndexSet<T, rustc_hash::FxBuildHasher>;
