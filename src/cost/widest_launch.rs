//! Which accesses must stay generic, so that a kernel can still be launched with its widest block.
//!
//! A load cannot move above a generic store, nor a generic load above any store. Once both name a space and the two
//! differ, LLVM and `ptxas` move such loads up, out of loops too, and hold their values. A kernel with no launch bound
//! that so passes the target's limit of registers can no longer start 1,024 threads.
//!
//! This looks at one block at a time. Where the block's live values may fit the limit, and would not with the loads
//! that narrowing sets free, its accesses stay as they are.

use std::cell::LazyCell;

use super::pressure::{Pressure, words_of};
use crate::Map;
use crate::analysis::synchronises;
use crate::gpu::Target;
use crate::ir::{Block, Inst, Opcode, Space};

/// What `ptxas` needs beyond the live values.
const RESERVED: u64 = 4;
/// How far it can stay under an estimate, by uniform registers and by its own order of instructions.
const SLACK: u64 = 16;

/// The space that a load or store is to name.
#[derive(Clone, Copy)]
pub struct Placed {
    pub space: Space,
    /// Whether the back end would not have found that by itself.
    pub is_new: bool,
}

type Places<'a> = &'a dyn Fn(Inst) -> Option<Placed>;

/// The registers that a block needs now, and with its loads set free.
#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    pub now: u64,
    pub narrowed: u64,
}

impl std::fmt::Display for Estimate {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str("with its space known, loads could move up and take the code from ")?;
        write!(out, "about {} registers to {}, too many for a launch", self.now, self.narrowed)
    }
}

/// The accesses to leave generic. `placed` knows those of `blocks` whose space is known.
/// Code that `is_exported`, or that such code calls, may be linked to a kernel with any limit.
pub fn held_back(blocks: &[Block], placed: Places, is_exported: bool, target: &Target) -> Map<Inst, Estimate> {
    let function = target.analyses.function();
    let mut held = Map::default();
    let limit = target.gpu.register_file(function).and_then(|file| file.widest_launch);
    let has_any_limit = is_exported && target.features.links_machine_code;
    if limit.is_none() && !has_any_limit {
        return held;
    }
    let pressure = LazyCell::new(|| Pressure::of(function));
    for &block in blocks {
        let freed = freed_loads(block, placed, target);
        if freed < SLACK {
            continue;
        }
        let Some(now) = pressure.as_ref().map(|pressure| pressure.peak(block) + RESERVED) else { break };
        if has_any_limit || limit.is_some_and(|limit| now <= limit + SLACK && now + freed > limit) {
            let new = block.instructions().filter(|&inst| placed(inst).is_some_and(|it| it.is_new));
            held.extend(new.map(|access| (access, Estimate { now, narrowed: now + freed })));
        }
    }
    held
}

/// The registers of the loads that could newly pass the store before them.
fn freed_loads(block: Block, placed: Places, target: &Target) -> u64 {
    let stops_loads = |inst: &Inst| inst.is(Opcode::Store) || synchronises(*inst);
    let is_loop = block.successors().any(|next| next == block);
    let mut last = block.instructions().filter(|_| is_loop).filter(stops_loads).last();
    let mut freed = 0;
    for inst in block.instructions() {
        let store = last.filter(|store| inst.is(Opcode::Load) && !synchronises(*store));
        if let Some((written, read)) = store.and_then(|store| placed(store).zip(placed(inst)))
            && written.space != read.space
            && (written.is_new || read.is_new)
        {
            freed += words_of(inst.value(), target.layout);
        }
        last = Some(inst).filter(stops_loads).or(last);
    }
    freed
}
