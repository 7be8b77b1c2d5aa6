//! Every operation on memory, as IR.

use crate::processor::Processor;

/// An operation through the pointer `%p`, whose type is spelt `PTR`. It may use the value `%v` and the global pointer
/// `%g`, and may define `%r`, which is of the same type as `%v`.
pub struct Operation {
    pub ty: String,
    pub text: String,
}

impl Operation {
    fn mentions(&self, words: &[&str]) -> bool {
        words.iter().any(|word| self.text.contains(word))
    }

    pub fn writes(&self) -> bool {
        self.mentions(&["store", "scatter", "atomicrmw", "cmpxchg", ".atomic.", "memset", "(PTR %p, ptr addrspace(1)"])
    }

    pub fn is_wide_atomic(&self) -> bool {
        self.ty == "i128" && self.mentions(&["atomic", "cmpxchg"])
    }

    /// What operations share if a pass is likely to treat them alike.
    pub fn family(&self) -> impl PartialEq {
        let intrinsic = self.text.split_once('@').and_then(|(_, call)| call.split('(').next());
        (intrinsic, self.mentions(&["volatile", "i1 true"]), self.mentions(&["atomic"]))
    }
}

const INTEGERS: &[&str] = &["i8", "i16", "i32", "i64", "i128"];
const FLOATS: &[&str] = &["half", "bfloat", "float", "double"];
const FLOAT_VECTORS: &[&str] = &["<2 x half>", "<2 x bfloat>", "<2 x float>"];
const VECTORS: &[&str] = &["<3 x i8>", "<4 x i32>", "<8 x i32>", "<2 x ptr>"];

pub fn operations(processor: Processor) -> Vec<Operation> {
    let mut list = Catalogue { processor, operations: Vec::new() };
    list.accesses("%r = load", "TYPE, PTR %p", "acquire");
    list.accesses("store", "TYPE %v, PTR %p", "release");
    list.updates();
    list.general_intrinsics();
    if processor.is_nvidia() {
        list.nvidia_intrinsics();
    } else {
        list.amd_intrinsics();
    }
    list.operations
}

struct Catalogue {
    processor: Processor,
    operations: Vec<Operation>,
}

impl Catalogue {
    /// Adds `text` for each type, which replaces `TYPE`. `ALIGN` is its natural alignment.
    fn add(&mut self, types: &[&str], text: &str) {
        for &ty in types {
            let text = text.replace("TYPE", ty).replace("ALIGN", &format!("align {}", size(ty).next_power_of_two()));
            self.operations.push(Operation { ty: ty.to_owned(), text });
        }
    }

    /// The system's, the device's, and then the narrower ones.
    fn scopes(&self) -> [String; 5] {
        let names = if self.processor.is_nvidia() {
            ["", "device", "cluster", "block", "singlethread"]
        } else {
            ["", "agent", "workgroup", "wavefront", "singlethread"]
        };
        names.map(|name| format!("syncscope(\"{name}\")"))
    }

    fn accesses(&mut self, verb: &str, operands: &str, ordering: &str) {
        let scalars = [INTEGERS, FLOATS, &["ptr"]].concat();
        let all = [&scalars, FLOAT_VECTORS, VECTORS].concat();
        self.add(&all, &format!("{verb} {operands}, ALIGN"));
        self.add(&["i32", "<4 x i32>"], &format!("{verb} {operands}, align 1"));
        self.add(&all, &format!("{verb} volatile {operands}, ALIGN"));
        self.add(&scalars, &format!("{verb} atomic {operands} monotonic, ALIGN"));
        self.add(INTEGERS, &format!("{verb} atomic {operands} unordered, ALIGN"));
        self.add(INTEGERS, &format!("{verb} atomic volatile {operands} monotonic, ALIGN"));
        self.add(&scalars, &format!("{verb} atomic {operands} {ordering}, ALIGN"));
        for scope in self.scopes() {
            for ordering in ["monotonic", ordering, "seq_cst"] {
                self.add(&["i32"], &format!("{verb} atomic {operands} {scope} {ordering}, ALIGN"));
            }
        }
    }

    fn updates(&mut self) {
        let mut on_integers = vec![
            "xchg",
            "add",
            "sub",
            "and",
            "nand",
            "or",
            "xor",
            "max",
            "min",
            "umax",
            "umin",
            "uinc_wrap",
            "udec_wrap",
        ];
        let mut on_floats = vec!["fadd", "fsub", "fmax", "fmin"];
        if *test_support::LLVM >= 21 {
            on_integers.extend(["usub_cond", "usub_sat"]);
            on_floats.extend(["fmaximum", "fminimum"]);
        }
        let update = |name: &str, how: &str| format!("%r = atomicrmw {name} PTR %p, TYPE %v {how}");
        let exchange = |kind: &str, how: &str| {
            format!(
                "%x = cmpxchg {kind} PTR %p, TYPE zeroinitializer, TYPE %v {how}\n%r = extractvalue {{TYPE, i1}} %x, 0"
            )
        };
        let floats = [FLOATS, FLOAT_VECTORS].concat();
        // With these promises AMDGPU has an instruction for many that are otherwise loops.
        let promises = "syncscope(\"agent\") monotonic, !amdgpu.no.fine.grained.memory !{}, !amdgpu.no.remote.memory !{}, \
                        !amdgpu.ignore.denormal.mode !{}";
        for (names, types) in [(&on_integers, INTEGERS), (&on_floats, &floats)] {
            for name in names {
                self.add(types, &update(name, "monotonic"));
                if !self.processor.is_nvidia() {
                    let words: Vec<_> = types.iter().copied().filter(|ty| matches!(size(ty), 4 | 8)).collect();
                    self.add(&words, &update(name, promises));
                }
            }
        }
        self.add(&[FLOATS, &["ptr"]].concat(), &update("xchg", "monotonic"));
        self.add(&[INTEGERS, &["ptr"]].concat(), &exchange("", "monotonic monotonic"));
        self.add(INTEGERS, &exchange("weak volatile", "seq_cst seq_cst"));
        self.add(INTEGERS, &update("volatile add", "seq_cst"));
        // An update whose result is unused is another instruction.
        self.add(&["i32", "i64"], "atomicrmw add PTR %p, TYPE %v monotonic");
        self.add(&floats, &format!("atomicrmw fadd PTR %p, TYPE %v {} monotonic", self.scopes()[1]));
        for scope in self.scopes() {
            for ordering in ["monotonic", "acquire", "release", "acq_rel", "seq_cst"] {
                self.add(&["i32"], &update("add", &format!("{scope} {ordering}")));
                self.add(&["i32"], &exchange("", &format!("{scope} {ordering} monotonic")));
            }
        }
    }

    fn general_intrinsics(&mut self) {
        for (length, volatile) in [("24", false), ("24", true), ("%v", false)] {
            let rest = format!("i64 {length}, i1 {volatile}");
            let inline = if length == "24" { &["", ".inline"][..] } else { &[""] };
            for name in inline.iter().map(|kind| format!("memcpy{kind}")).chain(["memmove".to_owned()]) {
                self.add(&["i64"], &format!("call void @llvm.{name}(ptr addrspace(1) %g, PTR %p, {rest})"));
                self.add(&["i64"], &format!("call void @llvm.{name}(PTR %p, ptr addrspace(1) %g, {rest})"));
            }
            for kind in inline {
                self.add(&["i64"], &format!("call void @llvm.memset{kind}(PTR %p, i8 1, {rest})"));
            }
        }
        // The alignment is an operand until LLVM 22.
        let align = if *test_support::LLVM >= 22 { "" } else { "i32 4, " };
        let mask = "%m = load <2 x i1>, ptr addrspace(1) %g";
        let lanes = "%l = getelementptr i64, PTR %p, <2 x i32> <i32 0, i32 2>";
        for (read, write, address) in [("load", "store", "PTR %p"), ("gather", "scatter", "<2 x PTR> %l")] {
            let read = format!("%r = call TYPE @llvm.masked.{read}({address}, {align}<2 x i1> %m, TYPE %v)");
            let write = format!("call void @llvm.masked.{write}(TYPE %v, {address}, {align}<2 x i1> %m)");
            for call in [read, write] {
                self.add(&["<2 x half>", "<2 x i64>"], &format!("{mask}\n{lanes}\n{call}"));
            }
        }
        // As PTX has, from sm_100 on, for 256 bits.
        let wide = if *test_support::LLVM >= 22 { "PTR align 32 %p" } else { "PTR %p, i32 32" };
        let lanes = "<4 x i1> <i1 1, i1 0, i1 1, i1 1>";
        self.add(&["<4 x i64>"], &format!("%r = call TYPE @llvm.masked.load({wide}, {lanes}, TYPE %v)"));
        self.add(&["<4 x i64>"], &format!("call void @llvm.masked.store(TYPE %v, {wide}, {lanes})"));
        for writes in [0, 1] {
            self.add(&["i32"], &format!("call void @llvm.prefetch(PTR %p, i32 {writes}, i32 3, i32 1)"));
        }
        self.add(&["i64"], "%r = call i64 @llvm.objectsize(PTR %p, i1 false, i1 true, i1 false)");
    }

    fn nvidia_intrinsics(&mut self) {
        for scope in ["cta", "sys"] {
            let call = |name: &str, more: &str| {
                format!("%r = call TYPE @llvm.nvvm.atomic.{name}.{scope}(PTR %p, TYPE %v{more})")
            };
            for name in ["add", "exch", "max", "min", "inc", "dec", "and", "or", "xor"] {
                self.add(&["i32", "i64"], &call(&format!("{name}.gen.i"), ""));
            }
            self.add(&["i16", "i32", "i64"], &call("cas.gen.i", ", TYPE 1"));
            self.add(FLOATS, &call("add.gen.f", ""));
        }
        for space in ["global", "shared", "shared.cluster", "const", "local"] {
            self.add(&["i1"], &format!("%r = call i1 @llvm.nvvm.isspacep.{space}(ptr %p)"));
        }
        if *test_support::LLVM >= 22 {
            self.add(&["i32"], "call void @llvm.nvvm.prefetch.tensormap(PTR %p)");
        }
    }

    fn amd_intrinsics(&mut self) {
        for space in ["shared", "private"] {
            self.add(&["i1"], &format!("%r = call i1 @llvm.amdgcn.is.{space}(ptr %p)"));
        }
        let mut names = vec!["fmin.num", "fmax.num"];
        if *test_support::LLVM == 19 {
            names.extend(["fadd", "fmin", "fmax"]);
        }
        for name in names {
            self.add(&["float", "double"], &format!("%r = call TYPE @llvm.amdgcn.flat.atomic.{name}(PTR %p, TYPE %v)"));
        }
        let bytes = if *test_support::LLVM >= 22 { "i64" } else { "i32" };
        let resource =
            format!("%b = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc(PTR %p, i16 0, {bytes} 64, i32 0)");
        let load = "%r = call i32 @llvm.amdgcn.raw.ptr.buffer.load(ptr addrspace(8) %b, i32 %v, i32 0, i32 0)";
        self.add(&["i32"], &format!("{resource}\n{load}"));
        if *test_support::LLVM >= 21 {
            let call = "call void @llvm.amdgcn.load.to.lds(PTR %p, ptr addrspace(3) %v, i32 4, i32 0, i32 0)";
            self.add(&["ptr addrspace(3)"], call);
        }
    }
}

/// In bytes.
fn size(ty: &str) -> u32 {
    if let Some((lanes, element)) = ty.trim_matches(['<', '>']).split_once(" x ") {
        return lanes.parse::<u32>().unwrap() * size(element);
    }
    match ty {
        "half" | "bfloat" => 2,
        "float" | "ptr addrspace(3)" => 4,
        "double" | "ptr" => 8,
        integer => integer[1..].parse::<u32>().unwrap().div_ceil(8),
    }
}
