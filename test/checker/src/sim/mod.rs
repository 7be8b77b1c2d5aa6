//! An interpreter for NVPTX and AMDGPU IR that is strict about address spaces.
//!
//! Memory is sequentially consistent. What the simulator cannot model ends the run as
//! [`Stop::Unsupported`], never as a result.

mod builtins;
mod code;
mod compute;
mod decode;
mod effects;
mod host;
mod legal;
mod machine;
mod memory;
mod needs;
mod numbers;
mod value;
mod wave;

use crate::Target;
use crate::job::Job;
use crate::llvm::{Module, Value};
use code::Scope;
use std::collections::BTreeMap;

/// Why a run has no result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The program is wrong. The text before the first colon names the kind of mistake.
    Fault(String),
    Unsupported(String),
}

type Run<T> = Result<T, Stop>;

fn fault<T>(message: impl Into<String>) -> Run<T> {
    Err(Stop::Fault(message.into()))
}

impl Stop {
    fn at(self, function: Value, instruction: Value) -> Self {
        match self {
            Self::Fault(message) => {
                Self::Fault(format!("{message}: in @{} at `{}`", function.name(), instruction.text()))
            }
            unsupported => unsupported,
        }
    }
}

/// What a run does besides changing memory.
#[derive(Debug, Default)]
struct Effects {
    /// The narrowest scope of any atomic access, by address.
    scopes: BTreeMap<u64, Scope>,
    volatile_accesses: u64,
    printed: Vec<String>,
}

/// All that can be seen of a finished run.
#[derive(Debug)]
pub struct Outcome {
    /// Each compared region's name and bytes. `None` is poison.
    pub memory: Vec<(String, Vec<Option<u8>>)>,
    effects: Effects,
}

impl Outcome {
    /// The first way in which `after` is not a valid outcome of the program that gave this one.
    pub fn difference(&self, after: &Self) -> Option<String> {
        for ((name, expected), (_, found)) in self.memory.iter().zip(&after.memory) {
            if let Some(at) = expected.iter().zip(found).position(|(old, new)| old.is_some() && old != new) {
                let show = |byte: Option<u8>| byte.map_or("poison".into(), |bits| format!("{bits:#04x}"));
                return Some(format!(
                    "wrong result: byte {at} of {name} is {}, not {}",
                    show(found[at]),
                    show(expected[at])
                ));
            }
        }
        let (old, new) = (&self.effects, &after.effects);
        if old.printed != new.printed {
            return Some(format!("wrong output: {:?}, not {:?}", new.printed, old.printed));
        }
        if old.volatile_accesses != new.volatile_accesses {
            return Some(format!(
                "volatile accesses changed: {}, not {}",
                new.volatile_accesses, old.volatile_accesses
            ));
        }
        old.scopes.iter().find_map(|(address, old)| {
            let new = new.scopes.get(address).filter(|new| *new < old)?;
            Some(format!("weakened atomic: its scope is {new:?}, not {old:?}"))
        })
    }
}

/// How a run departs from LLVM's own rules.
#[derive(Clone, Copy, Default)]
pub struct Rules {
    /// The back end has compiled this module. It has made its copies of kernel parameters, and has been the judge of
    /// which operations exist.
    pub lowered: bool,
    /// Addresses and integers wrap as in hardware, whatever their flags promise, and NVPTX's constant memory starts
    /// at 0. This gives a meaning to a pointer outside its object.
    pub wrapping: bool,
    /// Any shared or AMDGPU stack object might lie at address 0. Ordering an address of that space that lies outside
    /// every object is then a fault, even where this run's layout would give the right answer.
    pub any_layout: bool,
}

/// Runs `job` on a verified module. `seed` picks the order of threads and the contents of
/// uninitialised memory. The job's library must already be linked in.
pub fn run(module: &Module, job: &Job, seed: u64) -> Result<Outcome, Stop> {
    run_under(Rules::default(), module, job, seed)
}

/// The same as [`run`], under other rules.
pub fn run_under(rules: Rules, module: &Module, job: &Job, seed: u64) -> Result<Outcome, Stop> {
    let target = Target::of(module).map_err(|error| Stop::Unsupported(error.to_string()))?;
    let mut host = host::Host::load(module, target, rules, job, seed)?;
    for launch in &job.launches {
        host.launch(launch)?;
    }
    host.results()
}
