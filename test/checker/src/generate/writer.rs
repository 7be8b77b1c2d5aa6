//! Writes IR as text, along with the job that runs it.

use super::Platform;
use super::calls::Helper;
use crate::Target;
use crate::job::{Data, Job, Region};
use fastrand::Rng;
use std::collections::BTreeSet;

pub const GLOBAL: u32 = 1;
pub const SHARED: u32 = 3;
pub const CONSTANT: u32 = 4;
pub const STACK: u32 = 5;

/// A weight that counts only if the choice is allowed.
pub fn when(allowed: bool, weight: u32) -> u32 {
    if allowed { weight } else { 0 }
}

/// One of the choices, each as likely as its weight says.
pub fn pick<T: Copy>(rng: &mut Rng, weighted: &[(u32, T)]) -> T {
    let mut ticket = rng.u32(..weighted.iter().map(|entry| entry.0).sum::<u32>());
    for &(weight, choice) in weighted {
        match ticket.checked_sub(weight) {
            Some(rest) => ticket = rest,
            None => return choice,
        }
    }
    unreachable!("the ticket is below the total")
}

/// A generic pointer to four initialised words, aligned to 4.
#[derive(Clone)]
pub struct Pointer {
    pub name: String,
    pub writable: bool,
    /// It may be private to the thread, so that it cannot be lent, or used by a PTX atomic.
    pub private: bool,
    /// The space that it is surely in.
    pub space: Option<u32>,
}

impl Pointer {
    pub fn in_space(space: u32, name: String) -> Self {
        Self { name, writable: space != CONSTANT, private: space == STACK, space: Some(space) }
    }

    pub fn renamed(&self, name: String) -> Self {
        Self { name, ..self.clone() }
    }

    /// A pointer that is either this one or `other`.
    pub fn or(&self, other: &Self, name: String) -> Self {
        Self {
            name,
            writable: self.writable && other.writable,
            private: self.private || other.private,
            space: self.space.filter(|_| self.space == other.space),
        }
    }
}

impl std::fmt::Display for Pointer {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(&self.name)
    }
}

/// The function being written. Each has a value `%x` whose bits differ from thread to thread.
#[derive(Default)]
pub struct Body {
    pub is_kernel: bool,
    /// What has been read so far.
    pub sum: String,
    pub block: String,
    /// Pointers that can be used here.
    pub pointers: Vec<Pointer>,
    /// How many branches and loops enclose this place.
    pub nesting: u32,
    /// Lines for just before the return.
    pub closing: String,
    parameters: Vec<String>,
    arguments: Vec<Data>,
    opening: String,
    text: String,
    has_thread_id: bool,
    has_grid_id: bool,
}

pub struct Writer {
    pub rng: Rng,
    pub target: Target,
    pub simulated: bool,
    /// Another module may call this one's functions.
    pub open_world: bool,
    /// The plugin is told to move arithmetic even where that would not pay.
    pub pushes_arithmetic: bool,
    pub code_version: u32,
    pub blocks: u32,
    /// In each block.
    pub threads: u32,
    pub dynamic_shared: u64,
    /// Instructions so far.
    pub size: u32,
    /// How many helpers are being written around this one.
    pub depth: u32,
    pub job: Job,
    pub body: Body,
    pub helpers: Vec<Helper>,
    processor: &'static str,
    names: u32,
    module: String,
    declarations: BTreeSet<String>,
    library: BTreeSet<String>,
}

impl Writer {
    pub fn new(target: Target, seed: u64, platform: Platform) -> Self {
        let mut rng = Rng::with_seed(seed.wrapping_mul(2) + u64::from(target == Target::Amdgpu));
        // gfx803 has no aperture registers, so its casts need inputs that attributes can deny.
        let processor = match target {
            Target::Nvptx => "sm_90",
            Target::Amdgpu if platform == Platform::Simulator && rng.u32(..8) == 0 => "gfx803",
            Target::Amdgpu => "gfx942",
        };
        Self {
            target,
            simulated: platform == Platform::Simulator,
            open_world: true,
            pushes_arithmetic: false,
            code_version: rng.u32(4..=6),
            blocks: 2,
            threads: if rng.bool() { 2 } else { 4 },
            dynamic_shared: 0,
            size: 0,
            depth: 0,
            job: Job::default(),
            body: Body::default(),
            helpers: Vec::new(),
            processor,
            names: 0,
            module: String::new(),
            declarations: BTreeSet::new(),
            library: BTreeSet::new(),
            rng,
        }
    }

    pub fn nvptx(&self) -> bool {
        self.target == Target::Nvptx
    }

    pub fn all_threads(&self) -> usize {
        (self.blocks * self.threads) as usize
    }

    pub fn chance(&mut self, percent: u32) -> bool {
        self.rng.u32(..100) < percent
    }

    pub fn pick<T: Copy>(&mut self, weighted: &[(u32, T)]) -> T {
        pick(&mut self.rng, weighted)
    }

    pub fn any<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    pub fn random_bytes(&mut self, count: usize) -> Vec<u8> {
        (0..count).map(|_| self.rng.u8(..)).collect()
    }

    pub fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    pub fn line(&mut self, text: &str) {
        self.size += 1;
        self.body.text += &format!("  {text}\n");
    }

    pub fn value(&mut self, text: &str) -> String {
        let name = self.name("%v");
        self.line(&format!("{name} = {text}"));
        name
    }

    pub fn label(&mut self, name: &str) {
        self.body.text += &format!("{name}:\n");
        self.body.block = name.to_owned();
    }

    /// Adds a variable or a function to the module.
    pub fn define(&mut self, text: &str) {
        self.module += &format!("{text}\n");
    }

    /// Like `define`, but only the first time.
    pub fn declare(&mut self, text: &str) {
        self.declarations.insert(format!("{text}\n"));
    }

    /// Adds text, once, to the module that is linked in after the passes.
    pub fn add_to_library(&mut self, text: &str) {
        self.library.insert(format!("{text}\n"));
    }

    /// Declares a function that only the library defines.
    pub fn import(&mut self, signature: &str, body: &str) {
        self.declare(&format!("declare {signature}"));
        self.add_to_library(&format!("define {signature} {{\n  {}\n}}", body.replace("; ", "\n  ")));
    }

    pub fn buffer(&mut self, data: Data, compare: bool) -> String {
        let name = self.name("buffer");
        self.job.buffers.push(Region { name: name.clone(), data, compare });
        name
    }

    /// Adds a variable that the host fills, and returns its name with the `@`.
    pub fn host_variable(&mut self, space: u32, ty: &str, data: Data, compare: bool) -> String {
        let name = self.name("filled");
        self.define(&format!(
            "@{name} = addrspace({space}) externally_initialized global {ty} zeroinitializer, align 16"
        ));
        self.job.variables.push(Region { name: name.clone(), data, compare });
        format!("@{name}")
    }

    /// Adds a parameter to the kernel, sometimes after a small one that calls for padding.
    pub fn argument(&mut self, ty: &str, data: Data) -> String {
        assert!(self.body.is_kernel);
        if self.chance(15) {
            let (ty, size) = self.any(&[("i8", 1), ("i16", 2), ("i32", 4)]);
            self.body.parameters.push(format!("{ty} %pad{}", self.body.parameters.len()));
            self.body.arguments.push(Data::plain(vec![7; size]));
        }
        let name = self.name("%arg");
        self.body.parameters.push(format!("{ty} {name}"));
        self.body.arguments.push(data);
        name
    }

    /// The type of a kernel parameter that points to a buffer.
    pub fn global_pointer_type(&mut self) -> &'static str {
        if self.chance(if self.nvptx() { 10 } else { 75 }) { "ptr addrspace(1)" } else { "ptr" }
    }

    /// Returns the alloca, which is in space 5 on AMDGPU and generic on NVPTX.
    pub fn raw_alloca(&mut self, ty: &str, align: u32) -> String {
        let (name, space) = (self.name("%stack"), self.alloca_space());
        self.body.opening += &format!("  {name} = alloca {ty}, align {align}, addrspace({space})\n");
        name
    }

    pub fn alloca_space(&self) -> u32 {
        if self.nvptx() { 0 } else { STACK }
    }

    /// Returns a generic pointer to a new stack object.
    pub fn alloca(&mut self, ty: &str, align: u32) -> String {
        let (raw, space) = (self.raw_alloca(ty, align), self.alloca_space());
        if self.body.nesting == 0 && self.chance(30) {
            line!(self, "call void @llvm.lifetime.start.p{space}(ptr addrspace({space}) {raw})");
            self.body.closing += &format!("  call void @llvm.lifetime.end.p{space}(ptr addrspace({space}) {raw})\n");
        }
        self.generic(space, &raw)
    }

    /// Casts to the generic space: a variable often by a constant expression.
    pub fn generic(&mut self, space: u32, pointer: &str) -> String {
        if space == 0 {
            pointer.to_owned()
        } else if !pointer.starts_with('%') && self.chance(70) {
            format!("addrspacecast (ptr addrspace({space}) {pointer} to ptr)")
        } else {
            value!(self, "addrspacecast ptr addrspace({space}) {pointer} to ptr")
        }
    }

    pub fn thread_id(&mut self) -> &'static str {
        if !std::mem::replace(&mut self.body.has_thread_id, true) {
            let register = if self.nvptx() { "nvvm.read.ptx.sreg.tid" } else { "amdgcn.workitem.id" };
            self.body.opening += &format!("  %tid = call i32 @llvm.{register}.x()\n");
        }
        "%tid"
    }

    /// The thread's number in the grid. It also defines `%block`.
    pub fn grid_id(&mut self) -> &'static str {
        if !std::mem::replace(&mut self.body.has_grid_id, true) {
            let (thread, count) = (self.thread_id(), self.threads);
            let register = if self.nvptx() { "nvvm.read.ptx.sreg.ctaid" } else { "amdgcn.workgroup.id" };
            self.body.opening += &format!(
                "  %block = call i32 @llvm.{register}.x()\n  %first = mul i32 %block, {count}\n  %gid = add i32 %first, {thread}\n"
            );
        }
        "%gid"
    }

    /// A number below `limit`, a power of two, that differs between threads.
    pub fn index(&mut self, limit: u32) -> String {
        let shifted = value!(self, "lshr i32 %x, {}", self.rng.u32(8..29));
        value!(self, "and i32 {shifted}, {}", limit - 1)
    }

    /// Like `index`, but often a literal.
    pub fn some_index(&mut self, limit: u32) -> String {
        if self.chance(50) { self.rng.u32(..limit).to_string() } else { self.index(limit) }
    }

    pub fn condition(&mut self) -> String {
        let bit = value!(self, "and i32 %x, {}", 1 << self.rng.u32(8..31));
        value!(self, "icmp ne i32 {bit}, 0")
    }

    /// Steps over `index` values of type `ty`, within the object.
    pub fn element(&mut self, ty: &str, pointer: &str, index: &str) -> String {
        if index == "0" {
            return pointer.to_owned();
        }
        let flags = self.any(&["", "inbounds ", "inbounds ", "inbounds nuw "]);
        if !pointer.starts_with('%') && !index.starts_with('%') {
            return format!("getelementptr {flags}({ty}, ptr {pointer}, i32 {index})");
        }
        value!(self, "getelementptr {flags}{ty}, ptr {pointer}, i32 {index}")
    }

    /// Makes the result depend on a word.
    pub fn absorb(&mut self, word: &str) {
        let scaled = value!(self, "mul i32 {}, 33", self.body.sum);
        self.body.sum = value!(self, "add i32 {scaled}, {word}");
    }

    pub fn absorb_wide(&mut self, wide: &str) {
        let rest = value!(self, "urem i64 {wide}, 4294967291");
        let word = value!(self, "trunc i64 {rest} to i32");
        self.absorb(&word);
    }

    /// Writes code that does not dominate what follows it.
    fn nested<T>(&mut self, inside: impl FnOnce(&mut Self) -> T) -> T {
        let known = self.body.pointers.len();
        self.body.nesting += 1;
        let result = inside(self);
        self.body.nesting -= 1;
        self.body.pointers.truncate(known);
        result
    }

    /// Runs `inside` if the condition holds. Returns its result, and the blocks that lead to the
    /// join with and without it, for more phis.
    pub fn only_if<T>(&mut self, condition: &str, inside: impl FnOnce(&mut Self) -> T) -> (T, [String; 2]) {
        let (then, join) = (self.name("then"), self.name("join"));
        let (before, old_sum) = (self.body.block.clone(), self.body.sum.clone());
        line!(self, "br i1 {condition}, label %{then}, label %{join}");
        self.label(&then);
        let result = self.nested(inside);
        let (after, new_sum) = (self.body.block.clone(), self.body.sum.clone());
        line!(self, "br label %{join}");
        self.label(&join);
        if new_sum != old_sum {
            self.body.sum = value!(self, "phi i32 [ {new_sum}, %{after} ], [ {old_sum}, %{before} ]");
        }
        (result, [after, before])
    }

    pub fn sometimes(&mut self, inside: impl FnOnce(&mut Self)) {
        let condition = self.condition();
        self.only_if(&condition, inside);
    }

    /// Runs `inside` `rounds` times, at least once, with the round's number and a pointer that it
    /// updates. Returns the pointer that the last round gave.
    pub fn repeat(
        &mut self,
        rounds: &str,
        first: &str,
        inside: impl FnOnce(&mut Self, &str, &str) -> String,
    ) -> String {
        let (head, latch, exit) = (self.name("loop"), self.name("latch"), self.name("exit"));
        let before = self.body.block.clone();
        line!(self, "br label %{head}");
        self.label(&head);
        let round = value!(self, "phi i32 [ 0, %{before} ], [ %{head}.round, %{latch} ]");
        let pointer = value!(self, "phi ptr [ {first}, %{before} ], [ %{head}.pointer, %{latch} ]");
        self.body.sum = value!(self, "phi i32 [ {}, %{before} ], [ %{head}.sum, %{latch} ]", self.body.sum);
        let next = self.nested(|writer| inside(writer, &round, &pointer));
        // The phis name their inputs before these exist, so the real names are patched in.
        let patched = self.body.text.replace(&format!("%{head}.pointer,"), &format!("{next},"));
        self.body.text = patched.replace(&format!("%{head}.sum,"), &format!("{},", self.body.sum));
        line!(self, "br label %{latch}");
        self.label(&latch);
        line!(self, "%{head}.round = add i32 {round}, 1");
        let more = value!(self, "icmp ult i32 %{head}.round, {rounds}");
        line!(self, "br i1 {more}, label %{head}, label %{exit}");
        self.label(&exit);
        next
    }

    pub fn barrier(&mut self) {
        assert!(self.body.is_kernel && self.body.nesting == 0);
        if self.nvptx() {
            line!(self, "call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)");
        } else {
            line!(self, "fence syncscope(\"workgroup\") release");
            line!(self, "call void @llvm.amdgcn.s.barrier()");
            line!(self, "fence syncscope(\"workgroup\") acquire");
        }
    }

    pub fn copy_bytes(&mut self, to: &str, from: &str, size: u32) {
        line!(self, "call void @llvm.memcpy.p0.p0.i64(ptr align 4 {to}, ptr align 4 {from}, i64 {size}, i1 false)");
    }

    fn new_body(is_kernel: bool) -> Body {
        Body { is_kernel, sum: "1".into(), block: "entry".into(), ..Body::default() }
    }

    fn define_body(&mut self, header: &str, body: &Body, result: &str) {
        let Body { opening, text, closing, .. } = body;
        self.define(&format!("define {header} #0 {{\nentry:\n{opening}{text}{closing}  ret {result}\n}}"));
    }

    pub fn begin_kernel(&mut self) {
        self.body = Self::new_body(true);
    }

    pub fn end_kernel(&mut self, name: &str) -> Vec<Data> {
        let body = std::mem::take(&mut self.body);
        let convention = if self.nvptx() { "ptx_kernel" } else { "amdgpu_kernel" };
        self.define_body(&format!("{convention} void @{name}({})", body.parameters.join(", ")), &body, "void");
        body.arguments
    }

    /// Defines the function `name`, whose last parameter is `i32 %x`. `inside` returns its result.
    pub fn function_named(
        &mut self,
        name: &str,
        linkage: &str,
        result: &str,
        parameters: &str,
        inside: impl FnOnce(&mut Self) -> String,
    ) {
        let outer = std::mem::replace(&mut self.body, Self::new_body(false));
        self.depth += 1;
        let returned = inside(self);
        self.depth -= 1;
        let body = std::mem::replace(&mut self.body, outer);
        let inlining = self.pick(&[(30, " noinline"), (12, ""), (1, " noinline optnone")]);
        let comma = if parameters.is_empty() { "" } else { ", " };
        let header = format!("{linkage} {result} {name}({parameters}{comma}i32 %x){inlining}");
        self.define_body(&header, &body, &format!("{result} {returned}"));
    }

    pub fn linkage(&mut self) -> &'static str {
        self.pick(&[(8, "internal"), (4, "dso_local"), (4, "linkonce_odr"), (1, "weak_odr"), (1, "weak")])
    }

    /// Like `function_named`, with any linkage. Returns the name with the `@`.
    pub fn function(&mut self, result: &str, parameters: &str, inside: impl FnOnce(&mut Self) -> String) -> String {
        let (name, linkage) = (self.name("@helper"), self.linkage());
        self.function_named(&name, linkage, result, parameters, inside);
        name
    }

    pub fn finish(mut self) -> (String, Job) {
        let (header, features, flags) = match self.target {
            Target::Nvptx => {
                ("target triple = \"nvptx64-nvidia-cuda\"\n", " \"target-features\"=\"+ptx80\"", String::new())
            }
            Target::Amdgpu => (
                "target triple = \"amdgcn-amd-amdhsa\"\n",
                "",
                format!(
                    "!llvm.module.flags = !{{!0}}\n!0 = !{{i32 1, !\"amdhsa_code_object_version\", i32 {}00}}\n",
                    self.code_version
                ),
            ),
        };
        let header = format!("target datalayout = \"{}\"\n{header}", self.target.data_layout());
        if !self.library.is_empty() {
            self.job.library = Some(header.clone() + &self.library.into_iter().collect::<String>());
        }
        let declarations: String = self.declarations.into_iter().collect();
        let push = if self.pushes_arithmetic { " \"spacefold-push\"=\"arithmetic\"" } else { "" };
        let attributes = format!(
            "attributes #0 = {{ convergent nounwind \"target-cpu\"=\"{}\"{features}{push} }}\n",
            self.processor
        );
        (header + &declarations + &self.module + &attributes + &flags, self.job)
    }
}
