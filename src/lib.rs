//! Spacefold, an LLVM pass plugin for GPU code. `docs/architecture.md` is the map.
//!
//! Dependencies point one way: `passes`, then `rewrite`, `cost` and `analysis`, then `target`, then `ir` and `host`.

#![deny(unsafe_code)]

pub mod analysis;
pub mod cost;
mod hash;
#[allow(unsafe_code)]
pub mod host;
#[allow(unsafe_code)]
pub mod ir;
pub mod options;
pub mod passes;
pub mod rewrite;
pub mod target;

/// A hash map for look-up only. Iterating over one would make the output depend on addresses.
pub type Map<K, V> = std::collections::HashMap<K, V, hash::Nearby>;
/// A hash set for look-up only, like [`Map`].
pub type Set<T> = std::collections::HashSet<T, hash::Nearby>;
/// A map that iterates in the order of insertion.
pub type OrderedMap<K, V> = indexmap::IndexMap<K, V, hash::Nearby>;
/// A set that iterates in the order of insertion.
pub type OrderedSet<T> = indexmap::IndexSet<T, hash::Nearby>;
