//! The text of a program as it grows, and the job that goes with it.

use super::Program;
use super::calls::Helper;
pub(super) use crate::generate::when;
use crate::job::{Data, Job, Launch, Region};
use crate::source::Build;
use fastrand::Rng;

pub const THREADS: usize = 2;
const BLOCKS: usize = 2;
pub const ALL_THREADS: usize = BLOCKS * THREADS;
/// An expression that is false, though the compiler cannot know.
pub const NEVER: &str = "(x >> 20)";

/// An expression for the address of a row's first word.
#[derive(Clone)]
pub struct Pointer {
    pub name: String,
    pub writable: bool,
    /// It may be in a thread's stack, where PTX has no atomics.
    pub stack: bool,
    /// It may be in constant memory, where even a write that never runs can stop the back end.
    pub constant: bool,
}

impl Pointer {
    /// The thread's own row in shared or global memory.
    pub fn own(name: String) -> Self {
        Self { name, writable: true, stack: false, constant: false }
    }

    pub fn on_stack(name: String) -> Self {
        Self { stack: true, ..Self::own(name) }
    }

    pub fn read_only(name: String) -> Self {
        Self { writable: false, ..Self::own(name) }
    }

    pub fn in_constant(name: String) -> Self {
        Self { constant: true, ..Self::read_only(name) }
    }

    /// The same row, under another name.
    pub fn named(&self, name: String) -> Self {
        Self { name, ..*self }
    }

    /// What holds of a pointer that may be this one or `other`.
    pub fn or(&self, other: &Self) -> Self {
        Self {
            name: self.name.clone(),
            writable: self.writable && other.writable,
            stack: self.stack || other.stack,
            constant: self.constant || other.constant,
        }
    }

    /// Whether code that was written for `other` is right for this pointer too.
    pub fn can_replace(&self, other: &Self) -> bool {
        (self.writable || !other.writable) && (!self.stack || other.stack) && (!self.constant || other.constant)
    }

    pub fn qualifier(&self) -> &'static str {
        if self.writable { "" } else { "const " }
    }

    /// The type of a word.
    pub fn word(&self) -> String {
        format!("{}unsigned", self.qualifier())
    }

    /// The whole row, as an lvalue.
    pub fn row(&self) -> String {
        format!("*({}Row *){}", self.qualifier(), self.name)
    }
}

/// Where a definition goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Home {
    Header,
    File(usize),
}

/// The function being written.
pub struct Body {
    pub text: String,
    pub home: Home,
    /// How many calls lie between it and the kernel. Only the kernel has barriers.
    pub depth: u32,
    /// A flag that is false, which the compiler may or may not find out.
    pub flag: String,
    /// A kernel's parameters and arguments.
    parameters: Vec<(String, Data)>,
}

impl Body {
    pub fn new(home: Home, depth: u32, flag: &str) -> Self {
        Self { text: "  unsigned sum = 0;\n".into(), home, depth, flag: flag.into(), parameters: Vec::new() }
    }
}

pub struct Writer {
    pub rng: Rng,
    pub build: Build,
    /// The length and alignment of a row.
    pub words: usize,
    pub align: usize,
    pub body: Body,
    pub job: Job,
    pub helpers: Vec<Helper>,
    /// How many more routes and calls the program may have.
    pub budget: u32,
    pub leaves_objects: bool,
    /// Rows of dynamic shared memory.
    pub dynamic_rows: usize,
    header: String,
    files: Vec<String>,
    names: u32,
}

impl Writer {
    pub fn new(build: Build, mut rng: Rng) -> Self {
        Self {
            build,
            words: [4, 8, 8, 16, 32, 40][rng.usize(..6)],
            align: [4, 4, 16][rng.usize(..3)],
            body: Body::new(Home::Header, 0, NEVER),
            job: Job::default(),
            helpers: Vec::new(),
            budget: rng.u32(2..=5),
            leaves_objects: false,
            dynamic_rows: 0,
            header: String::new(),
            files: vec![String::new(); build.files().len()],
            names: 0,
            rng,
        }
    }

    pub fn finish(self) -> Program {
        let Self { words, align, header, .. } = self;
        let sizes = format!("enum {{ WORDS = {words}, ALIGN = {align}, THREADS = {THREADS}, ALL = {ALL_THREADS} }};");
        let mut files = vec![("program.h", format!("{sizes}\n{}\n{header}", include_str!("prelude.h")))];
        let texts = self.files.iter().map(|text| format!("#include \"program.h\"\n{text}"));
        files.extend(self.build.files().iter().copied().zip(texts));
        Program { files, job: self.job, leaves_objects: self.leaves_objects }
    }

    pub fn chance(&mut self, percent: u32) -> bool {
        self.rng.u32(..100) < percent
    }

    pub fn pick<T: Copy>(&mut self, weighted: &[(u32, T)]) -> T {
        crate::generate::pick(&mut self.rng, weighted)
    }

    pub fn any<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    /// Takes one from the budget, if any is left.
    pub fn spend(&mut self) -> bool {
        let had = self.budget;
        self.budget = had.saturating_sub(1);
        had > 0
    }

    pub fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    pub fn line(&mut self, text: &str) {
        self.body.text += &format!("  {text}\n");
    }

    /// Adds a definition to a file, before the functions that are still being written.
    pub fn define(&mut self, home: Home, text: &str) {
        let file = match home {
            Home::Header => &mut self.header,
            Home::File(index) => &mut self.files[index],
        };
        *file += &format!("{text}\n");
    }

    pub fn any_file(&mut self) -> Home {
        Home::File(self.rng.usize(..self.files.len()))
    }

    pub fn in_kernel(&self) -> bool {
        self.body.depth == 0
    }

    /// Keeps `value` in a new variable, as a pointer like `like`.
    pub fn bind(&mut self, like: &Pointer, value: &str) -> Pointer {
        let name = self.name("p");
        line!(self, "{} *{name} = {value};", like.word());
        like.named(name)
    }

    /// An index into a row.
    pub fn index(&mut self) -> String {
        match self.rng.u32(..6) {
            0 => self.rng.usize(..self.words).to_string(),
            shift => format!("(x >> {}) % WORDS", shift - 1),
        }
    }

    /// A condition that differs between threads.
    pub fn condition(&mut self) -> String {
        format!("(x & {})", 1 << self.rng.u32(..5))
    }

    /// What goes before a loop over a row. Unrolling long ones would take most of a seed's time.
    pub fn unrolling(&mut self) -> &'static str {
        if self.words <= 8 && self.chance(50) { "" } else { "NOUNROLL " }
    }

    /// The head of a loop of `i` over a row.
    pub fn each_word(&mut self) -> String {
        format!("{}for (unsigned i = 0; i < WORDS; ++i)", self.unrolling())
    }

    /// The words of a row, in braces.
    pub fn literal(&mut self) -> String {
        let words: Vec<_> = (0..self.words).map(|_| self.rng.u32(1..1000).to_string()).collect();
        format!("{{{}}}", words.join(", "))
    }

    pub fn random_rows(&mut self, count: usize) -> Data {
        Data::plain((0..4 * self.words * count).map(|_| self.rng.u8(..)).collect::<Vec<_>>())
    }

    /// Has the host allocate a buffer, and returns its name in the job.
    pub fn buffer(&mut self, data: Data, compare: bool) -> String {
        let name = self.name("buffer");
        self.job.buffers.push(Region { name: name.clone(), data, compare });
        name
    }

    /// Gives the kernel one more parameter, and returns its name.
    pub fn parameter(&mut self, ty: &str, argument: Data) -> String {
        let name = self.name("arg");
        self.body.parameters.push((format!("{ty}{}{name}", if ty.ends_with('*') { "" } else { " " }), argument));
        name
    }

    /// Writes a kernel. It is launched before any that is still being written.
    pub fn kernel(&mut self, fill: impl FnOnce(&mut Self)) {
        let (name, home) = (self.name("kernel"), self.any_file());
        let outer = std::mem::replace(&mut self.body, Body::new(home, 0, NEVER));
        let salt = Data::plain(self.rng.u32(..1 << 16).to_le_bytes());
        let salt = self.parameter("unsigned", salt);
        line!(self, "unsigned x = {salt} + 23 * ME;");
        fill(self);
        let body = std::mem::replace(&mut self.body, outer);
        let (parameters, arguments): (Vec<_>, _) = body.parameters.into_iter().unzip();
        let bounds = if self.chance(25) { "__attribute__((launch_bounds(64))) " } else { "" };
        let head = format!("extern \"C\" __global__ {bounds}void {name}({})", parameters.join(", "));
        self.define(home, &format!("{head} {{\n{}}}", body.text));
        self.job.launches.push(Launch {
            kernel: name,
            grid: [BLOCKS as u32, 1, 1],
            block: [THREADS as u32, 1, 1],
            shared_bytes: (4 * self.words * self.dynamic_rows) as u64,
            arguments,
        });
    }
}
