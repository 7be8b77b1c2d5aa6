//! The gates for CI. None passes on something that was not counted.

use serde::Serialize;

use super::measure::{Kernel, Measured};
use crate::inputs::Failure;
use crate::names::{short, short_sentence};
use crate::verdict::{self, GENERIC, STACK};

#[derive(clap::Args)]
#[command(next_help_heading = "Gates")]
#[group(skip)]
pub struct Limits {
    /// Fail if a kernel loses occupancy or its widest launch, or spills more, against stock LLVM
    #[arg(long)]
    no_worse: bool,
    /// Fail if a kernel is left with more generic accesses than this
    #[arg(long, value_name = "COUNT")]
    max_generic: Option<u64>,
    /// Fail if a kernel is left with more stack than this
    #[arg(long, value_name = "BYTES")]
    max_stack: Option<u64>,
}

const NO_WORSE: &str = "--no-worse";

#[derive(Serialize)]
pub struct Excess {
    file: String,
    arch: String,
    kernel: String,
    /// The flag that set the limit.
    limit: &'static str,
    figure: &'static str,
    allowed: u64,
    found: u64,
}

impl Limits {
    pub fn check(&self, unit: &Measured, excesses: &mut Vec<Excess>, errors: &mut Vec<Failure>) {
        let mut fail = |message| errors.push(Failure { file: unit.file.clone(), message });
        if self.no_worse && unit.kernels.iter().any(|kernel| !verdict::is_known(&kernel.after)) {
            fail(format!(
                "{NO_WORSE} needs the registers, which ptxas did not tell; see the notes, or name one with --ptxas"
            ));
        }
        for Kernel { name, before, after, uncounted, .. } in &unit.kernels {
            let mut exceed = |limit, figure, allowed, found| {
                let (file, arch, kernel) = (unit.file.clone(), unit.arch.clone(), name.clone());
                excesses.push(Excess { file, arch, kernel, limit, figure, allowed, found });
            };
            for before in before.iter().filter(|_| self.no_worse) {
                for figure in verdict::losses(before, after) {
                    exceed(NO_WORSE, figure.name, (figure.of)(before).unwrap_or(0), (figure.of)(after).unwrap_or(0));
                }
            }
            let limits = [
                ("--max-generic", self.max_generic, GENERIC, uncounted.iter().find(|gap| gap.hides_accesses())),
                ("--max-stack", self.max_stack, STACK, uncounted.first()),
            ];
            for (limit, allowed, figure, gap) in limits {
                match (allowed.zip((figure.of)(after)), gap) {
                    (Some((allowed, found)), _) if found > allowed => exceed(limit, figure.name, allowed, found),
                    (Some(_), Some(gap)) => {
                        fail(short_sentence(&format!("{limit} cannot be checked for {}: {gap}", short(name))));
                    }
                    _ => {}
                }
            }
        }
    }
}

impl Excess {
    pub fn say(&self) {
        let Self { file, arch, kernel, limit, figure, allowed, found } = self;
        let fault = match *limit {
            NO_WORSE => format!("is worse than stock: {} {allowed} -> {found}", figure.replace('_', " ")),
            _ => format!("has {found}, over {limit} {allowed}"),
        };
        crate::say(&format!("{file} ({arch}): {} {fault}", short(kernel)));
    }
}
