//! Judges what users build: generated CUDA and HIP source, through the real clang, a link and the back end.
//!
//! The reference is the front end's output. What is judged is the IR that instruction selection was given.

mod build;
mod clang;
pub mod generate;
mod judge;
pub mod symbols;

pub use build::{Build, Level, Way};
pub use judge::Judge;

use crate::Target;

/// A program, and the way to build it.
pub struct Case {
    pub build: Build,
    pub program: generate::Program,
}

impl Case {
    /// What a seed stands for.
    pub fn new(seed: u64, target: Option<Target>) -> Self {
        // Neighbouring seeds would start with related numbers.
        let mut rng = fastrand::Rng::with_seed(seed).fork();
        let build = Build::pick(target.unwrap_or(Target::of_seed(seed)), &mut rng);
        Self { build, program: generate::program(build, rng) }
    }
}
