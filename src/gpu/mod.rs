//! What the GPUs' spaces are, and what their back ends do. A pass asks a question here, and never which GPU it is on.

mod amdgpu;
pub mod assembly;
mod builtins;
mod features;
mod interface;
mod nvptx;
mod occupancy;
mod operations;
mod target;
mod vendors;

pub use amdgpu::hidden;
pub use builtins::{Intrinsic, MemIntrinsic, Runtime, Special};
pub use features::{Features, Memory};
pub use interface::GpuRef;
pub use occupancy::RegisterFile;
pub use operations::{Operation, Unsupported};
pub use target::{Target, can_claim};
pub use vendors::{named, of};

/// The most bytes that one instruction of either back end loads or stores.
pub const WIDEST: u64 = 16;
