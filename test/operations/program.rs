//! Programs that apply operations to memory whose space stock LLVM cannot see.

use crate::catalogue::Operation;
use crate::processor::Processor;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Space {
    Global,
    Shared,
    Constant,
    Constant32,
    Stack,
    Cluster,
    Parameter,
}

/// How a pointer reaches the operations.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Route {
    /// As the argument of a function that is called with several spaces.
    Call,
    /// Through a table in shared memory.
    Memory,
    /// As the argument of a function, which gets a copy of the object on the stack.
    Copy,
    /// As by a call, but with the object's own address, and LLVM's optimiser runs again after the plugin.
    Again,
    /// In plain sight, as after a pass of ours has forwarded it. LLVM's optimiser, which would see it too, is not run.
    Direct,
}

/// The most operations in one function. Each has its own part of the object, so that none makes another dead.
const PER_FUNCTION: usize = 32;
const STRIDE: usize = 64;
const SIZE: usize = 3072;

impl Space {
    pub fn all(processor: Processor) -> Vec<Self> {
        let mut spaces = vec![Self::Global, Self::Shared, Self::Constant, Self::Stack, Self::Parameter];
        spaces.extend((!processor.is_nvidia()).then_some(Self::Constant32));
        spaces.extend(processor.has_clusters().then_some(Self::Cluster));
        spaces
    }

    /// A kernel's last parameter, and code that makes `%object` a generic pointer.
    fn source(self, processor: Processor) -> (String, String) {
        let cast = |space, name| format!("%object = addrspacecast ptr addrspace({space}) {name} to ptr");
        let unused = "i32 %unused".to_owned();
        match (self, processor.is_nvidia()) {
            (Self::Global, _) => ("ptr addrspace(1) %in".into(), cast(1, "%in")),
            (Self::Shared, _) => (unused, cast(3, "@shared")),
            (Self::Constant, _) => (unused, cast(4, "@constant")),
            (Self::Constant32, _) => ("ptr addrspace(6) %in".into(), cast(6, "%in")),
            (Self::Stack, _) => (unused, on_stack(processor, "%object")),
            (Self::Cluster, _) => (
                unused,
                "%object = call ptr @llvm.nvvm.mapa(ptr addrspacecast (ptr addrspace(3) @shared to ptr), i32 1)".into(),
            ),
            // The back end may copy it element by element.
            (Self::Parameter, true) => {
                (format!("ptr byval([{} x <4 x i32>]) align 32 %object", SIZE / 16), String::new())
            }
            (Self::Parameter, false) => (format!("ptr addrspace(4) byref([{SIZE} x i8]) align 32 %in"), cast(4, "%in")),
        }
    }
}

/// Code that makes `name` a generic pointer to a new stack object.
fn on_stack(processor: Processor, name: &str) -> String {
    if processor.is_nvidia() {
        format!("{name} = alloca [{SIZE} x i8], align 32")
    } else {
        format!(
            "{name}5 = alloca [{SIZE} x i8], align 32, addrspace(5)\n{name} = addrspacecast ptr addrspace(5) {name}5 to ptr"
        )
    }
}

/// The operations on `%base`, with their values and results at `%io`.
fn body(operations: &[&Operation]) -> String {
    let step = |(index, Operation { ty, text }): (usize, &&Operation)| {
        let offset = index * STRIDE;
        let keep = if text.contains("%r =") { format!("store {ty} %r, ptr addrspace(1) %g\n") } else { String::new() };
        let text = format!(
            "%p = getelementptr i8, ptr BASE, i32 {offset}\n%g = getelementptr i8, ptr addrspace(1) IO, i32 {offset}\n\
             %v = load {ty}, ptr addrspace(1) %g\n{text}\n{keep}"
        );
        text.replace('%', &format!("%n{index}")).replace("PTR", "ptr").replace("BASE", "%base").replace(" IO,", " %io,")
    };
    operations.iter().enumerate().map(step).collect()
}

/// A function for each part, named `@part_INDEX_`, that applies it to a pointer of which nothing is known.
pub fn generic(parts: &[&[&Operation]]) -> String {
    let function = |(index, part): (usize, &&[&Operation])| {
        format!("define void @part_{index}_(ptr %base, ptr addrspace(1) %io) {{\n{}ret void\n}}\n", body(part))
    };
    parts.iter().enumerate().map(function).collect()
}

/// Kernels that apply each operation to each space.
pub fn hidden(processor: Processor, operations: &[&Operation], spaces: &[Space], route: Route) -> String {
    let mut module = format!(
        "@shared = internal addrspace(3) global [{SIZE} x i8] undef, align 32\n\
         @constant = addrspace(4) externally_initialized global [{SIZE} x i8] zeroinitializer, align 32\n"
    );
    let convention = if processor.is_nvidia() { "ptx_kernel" } else { "amdgpu_kernel" };
    // One operation that needs the copy would keep it for all the others.
    let groups = operations.chunk_by(|one, other| route != Route::Copy || one.family() == other.family());
    for (index, part) in groups.flat_map(|group| group.chunks(PER_FUNCTION)).enumerate() {
        let body = body(part);
        if matches!(route, Route::Call | Route::Copy | Route::Again) {
            module += &format!(
                "define internal void @apply{index}(ptr %base, ptr addrspace(1) %io) noinline {{\n{body}ret void\n}}\n"
            );
        }
        for space in spaces {
            let (parameter, source) = space.source(processor);
            let table = format!("@table{index}{space:?}");
            let start = |object| format!("%start = getelementptr [32 x i8], ptr {object}, i32 %i\n");
            let call = format!("call void @apply{index}(ptr %start, ptr addrspace(1) %io)\n");
            let apply = match route {
                Route::Call => start("%object") + &call,
                Route::Direct => start("%object") + &body.replace("%base", "%start"),
                Route::Again => call.replace("%start", "%object"),
                Route::Copy => {
                    let fill = format!(
                        "call void @llvm.memcpy(ptr align 32 %copy, ptr align 32 %object, i64 {SIZE}, i1 false)"
                    );
                    format!("{}\n{fill}\n{}{call}", on_stack(processor, "%copy"), start("%copy"))
                }
                Route::Memory => {
                    module += &format!("{table} = internal addrspace(3) global [8 x ptr] undef\n");
                    start("%object")
                        + &format!(
                            "%put = getelementptr ptr, ptr addrspace(3) {table}, i32 %i\nstore ptr %start, ptr addrspace(3) %put\n\
                         %get = getelementptr ptr, ptr addrspace(3) {table}, i32 %j\n%base = load ptr, ptr addrspace(3) %get\n{body}"
                        )
                }
            };
            // A last load keeps writes to the stack alive.
            let read_back = "%end = getelementptr i8, ptr %object, i32 %j\n%last = load i8, ptr %end\n\
                             %out = getelementptr i8, ptr addrspace(1) %io, i32 -1\nstore i8 %last, ptr addrspace(1) %out\n";
            let read_back = if *space == Space::Stack { read_back } else { "" };
            module += &format!(
                "define {convention} void @kernel{index}{space:?}(ptr addrspace(1) %io, i32 %i, i32 %j, {parameter}) {{\n\
                 {source}\n{apply}{read_back}ret void\n}}\n"
            );
        }
    }
    module
}
