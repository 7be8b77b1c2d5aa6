//! Generates a module's constraints from its IR.

mod calls;
mod function;
mod lowering;
mod program;
mod reload;

use super::constraints::{BodyId, Constraint, System};
use crate::analysis::index::{gep_offsets, index_values};
use crate::analysis::offsets::Offsets;
use crate::gpu::{GpuRef, Memory};
use crate::host::Context;
use crate::ir::Value;
pub use lowering::Origins;
use program::Program;

pub struct Generated {
    pub system: System,
    /// For each body, the IR that it stands for.
    pub origins: Vec<std::rc::Rc<Origins>>,
    /// The first variable whose initialiser holds an address that is not global, and where that leads.
    pub initialiser_leak: Option<(Memory, Value)>,
}

impl Generated {
    pub fn of(context: &Context, gpu: GpuRef) -> Self {
        let mut program = Program::read(context, gpu);
        let (bodies, origins) =
            context.module.definitions().map(|it| function::lower(context, &mut program, it)).unzip();
        Self { initialiser_leak: program.initialiser_leak, system: program.finish(bodies), origins }
    }

    /// The [`Measure`](super::constraints::Measure) of these constraints.
    pub fn measure(&self, context: &Context, body: BodyId, position: usize) -> Offsets {
        let origins = &self.origins[body.0 as usize];
        let (value, analyses) = (origins.constraints[position].1, context.analyses(origins.function));
        match self.system.bodies[body.0 as usize].constraints[position] {
            Constraint::Rebase { .. } => index_values(value, analyses),
            _ => gep_offsets(value, context.module.layout(), context.options.max_offsets, |it| {
                index_values(it, analyses)
            }),
        }
    }
}
