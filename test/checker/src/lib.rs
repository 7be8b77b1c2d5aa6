//! Spacefold's differential checker: a program must leave the same memory before and after a pass.
//!
//! [`generate`] writes programs, [`sim`] runs them, [`judge`] compares the runs, and [`fuzz`]
//! does so for many seeds. [`source`] does the same for CUDA and HIP source that clang builds.
//! Nothing here is shared with the plugin, so that one wrong belief about a target cannot hide itself.

pub mod abi;
pub mod corpus;
pub mod fuzz;
pub mod generate;
pub mod job;
pub mod judge;
pub mod llvm;
pub mod sim;
pub mod source;

use anyhow::{Result, bail};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, clap::ValueEnum, serde::Serialize, serde::Deserialize)]
pub enum Target {
    Nvptx,
    Amdgpu,
}

impl Target {
    pub fn data_layout(self) -> &'static str {
        match self {
            Self::Nvptx => "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64",
            Self::Amdgpu => {
                "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-\
                 p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-\
                 v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-\
                 ni:7:8:9"
            }
        }
    }

    /// The target of a generated program, unless the user names one.
    pub fn of_seed(seed: u64) -> Self {
        if seed.is_multiple_of(2) { Self::Nvptx } else { Self::Amdgpu }
    }

    pub fn of(module: &llvm::Module) -> Result<Self> {
        match module.triple() {
            triple if triple.starts_with("nvptx64") => Ok(Self::Nvptx),
            triple if triple.starts_with("amdgcn") => Ok(Self::Amdgpu),
            triple => bail!("the target \"{triple}\" is neither nvptx64 nor amdgcn"),
        }
    }
}

impl std::fmt::Display for Target {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(match self {
            Self::Nvptx => "nvptx",
            Self::Amdgpu => "amdgpu",
        })
    }
}
