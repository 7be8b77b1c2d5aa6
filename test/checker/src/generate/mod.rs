//! Seeded, well-defined, race-free programs that lean on what Spacefold transforms.
//!
//! Nearly everything is built from one idea. A [`Pointer`] is a generic pointer to four
//! initialised words, which belong to the running thread or never change. A *source* makes one, a
//! *route* hides where it came from, and a *use* reads or writes through it. Any of them can
//! follow any other, and every value read goes into a sum that the kernel stores at its end.

/// Adds an instruction, and gives the name of its result.
macro_rules! value {
    ($writer:expr, $($text:tt)*) => {{
        let text = format!($($text)*);
        $writer.value(&text)
    }};
}

/// Adds an instruction that has no result.
macro_rules! line {
    ($writer:expr, $($text:tt)*) => {{
        let text = format!($($text)*);
        $writer.line(&text)
    }};
}

mod atomics;
mod branches;
mod calls;
mod cells;
mod copies;
mod hidden;
mod routes;
mod scratch;
mod sources;
mod sunk;
mod threads;
mod unions;
mod uses;
mod writer;

use crate::Target;
use crate::job::{Data, Job, Launch};
use writer::{Pointer, Writer};
pub(crate) use writer::{pick, when};

pub struct Program {
    pub ir: String,
    pub job: Job,
    /// Parameters for the plugin's passes that this program is valid under.
    pub options: Vec<&'static str>,
    /// Stock passes that reshape the program before the plugin sees it.
    pub preparation: Option<&'static str>,
}

/// Where a program must be able to run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Platform {
    Simulator,
    /// No second module, printing, clusters, spinning, or anything that stock LLVM cannot compile.
    Hardware,
}

pub fn program(target: Target, seed: u64, platform: Platform) -> Program {
    let mut writer = Writer::new(target, seed, platform);
    let mut options = Vec::new();
    for (option, percent) in [("closed-world", 25), ("volatile", 35), ("no-launch-contract", 10), ("int-ptr", 20)] {
        if writer.chance(percent) {
            options.push(option);
        }
    }
    writer.open_world = !options.contains(&"closed-world");
    let preparation = writer.pick(&[
        (16, None),
        (2, Some("debugify")),
        (3, Some("cgscc(function-attrs)")),
        (1, Some("default<O1>")),
        (2, Some("function(sroa)")),
        (2, Some("function(sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg)")),
        (when(target == Target::Amdgpu, 5), Some("amdgpu-attributor")),
    ]);
    if writer.chance(15) {
        let handed_over = writer.chance(50).then(|| writer.handover_variable());
        writer.kernel(|writer| match &handed_over {
            Some(variable) => writer.hand_over(variable),
            None => writer.scene(),
        });
        writer.kernel(|writer| match &handed_over {
            Some(variable) => writer.take_over(variable),
            None => writer.scene(),
        });
    } else {
        writer.kernel(|writer| {
            writer.scene();
            // One escape spoils a whole kernel's proof and hides others, so most kernels are short.
            while writer.size < 45 && writer.chance(60) {
                writer.scene();
            }
        });
    }
    let (ir, job) = writer.finish();
    Program { ir, job, options, preparation }
}

impl Writer {
    fn kernel(&mut self, fill: impl FnOnce(&mut Self)) {
        let name = format!("kernel{}", self.job.launches.len());
        self.begin_kernel();
        let results = self.buffer(Data::plain(vec![0; 4 * self.all_threads()]), true);
        let global = self.global_pointer_type();
        let results = self.argument(global, Data::address_of(&results));
        let salt = Data::plain(self.random_bytes(4));
        let salt = self.argument("i32", salt);
        let id = self.grid_id();
        let salted = value!(self, "add i32 {salt}, {id}");
        line!(self, "%x = mul i32 {salted}, -1640531535");
        fill(self);
        let mine = value!(self, "getelementptr inbounds i32, {global} {results}, i32 {id}");
        line!(self, "store i32 {}, {global} {mine}, align 4", self.body.sum);
        let arguments = self.end_kernel(&name);
        let (grid, block) = ([self.blocks, 1, 1], [self.threads, 1, 1]);
        self.job.launches.push(Launch { kernel: name, grid, block, shared_bytes: self.dynamic_shared, arguments });
    }

    fn scene(&mut self) {
        let amdgpu = self.target == Target::Amdgpu;
        self.pick::<fn(&mut Self)>(&[
            (30, Self::routed_uses),
            (14, Self::escape),
            (20, Self::copied_uses),
            (12, Self::stores_then_loads),
            (4, Self::lend_to_neighbour),
            (4, Self::shared_cell),
            (1, Self::handshake),
            (4, Self::contended_atomics),
            (2, Self::recursive_frames),
            (1, Self::sunk_arithmetic),
            (when(!amdgpu, 5), Self::idle_values),
            (3, Self::frames_in_turn),
            (when(amdgpu, 6), Self::one_based),
            (when(amdgpu, 12), Self::record_in_a_union),
            (14, Self::scratch),
            (when(amdgpu, 12), Self::hidden_arguments),
            (when(!amdgpu && self.simulated, 1), Self::cluster_peer),
        ])(self);
    }

    fn routed_uses(&mut self) {
        let origin = self.source();
        self.exercise(&origin);
    }

    /// Uses `origin` by a roundabout way, then looks at what that did to it.
    fn exercise(&mut self, origin: &Pointer) {
        let mut pointer = origin.clone();
        for _ in 0..self.pick(&[(2, 0), (5, 1), (2, 2)]) {
            pointer = self.route(&pointer);
        }
        for _ in 0..self.rng.u32(1..=2) {
            self.use_pointer(&pointer);
        }
        self.read_word(origin);
    }
}
