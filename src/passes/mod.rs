//! The passes, one module each. `src/driver` names and orders them.

pub mod cast_tables;
pub mod cluster_maps;
pub mod const_casts;
pub mod copies;
pub mod decisions;
pub mod explain;
pub mod fences;
pub mod forward;
pub mod global_tables;
pub mod hidden_args;
pub mod infer;
pub mod kernel_calls;
pub mod load_casts;
pub mod memmoves;
pub mod print_accesses;
pub mod print_constraints;
pub mod print_registers;
pub mod privatise;
pub mod propagate;
pub mod read_only;
pub mod records;
pub mod registers;
pub mod relaxed_atomics;
pub mod unsink;
pub mod wide_copies;
pub mod window_casts;
