//! The passes, one module each. `src/driver` names and orders them.

pub mod cast_tables;
pub mod const_casts;
pub mod copies;
pub mod decisions;
pub mod forward;
pub mod global_tables;
pub mod hidden_args;
pub mod infer;
pub mod kernel_calls;
pub mod load_casts;
pub mod memmoves;
pub mod print_accesses;
pub mod print_constraints;
pub mod privatise;
pub mod propagate;
pub mod unsink;
