//! `print<spacefold-accesses>`: prints each object's accesses to standard error. `docs/accesses.md` has the format.

use std::io::{self, BufWriter, Write};

use crate::Map;
use crate::analysis::{Access, AccessAnalysis, Accesses, Content, Effort, Object, Offsets};
use crate::host::Context;
use crate::ir::{Call, Inst, Module, TypeKind, Value};

pub fn run(context: &Context) {
    // With standard error closed there is nobody to tell.
    _ = print(context, &mut BufWriter::new(io::stderr().lock()));
}

fn print(context: &Context, out: &mut impl Write) -> io::Result<()> {
    let names = Names::of(context.module);
    let mut analysis = AccessAnalysis::new(context, Effort::Thorough);
    for object in Object::variables(context).chain(context.module.definitions().flat_map(Object::within)) {
        write!(out, "{} {}", object.kind, names.value(object.address))?;
        if let Some(function) = object.function() {
            write!(out, " in {}", names.value(function.value()))?;
        }
        if let Some(size) = object.size(context.module.layout()) {
            write!(out, ", {size} bytes")?;
        }
        writeln!(out)?;
        print_accesses(&analysis.of(object.address), &names, out)?;
    }
    out.flush()
}

fn print_accesses(accesses: &Accesses, names: &Names, out: &mut impl Write) -> io::Result<()> {
    // What was found before an escape depends on the order of the uses, and proves nothing.
    if let Some(escape) = accesses.escape {
        let place = escape.user.as_inst().map(|inst| format!(": {}", names.place(inst))).unwrap_or_default();
        return writeln!(out, "  gives up, the address {}{place}", escape.reason);
    }
    let line = |access: &Access| (names.order[&access.site], names.order[&access.inst], describe(access, names));
    let mut lines: Vec<_> = accesses.list.iter().map(line).collect();
    lines.sort();
    lines.iter().try_for_each(|(.., line)| writeln!(out, "  {line}"))?;
    if accesses.returned != Offsets::Unassigned {
        writeln!(out, "  returned at {}", accesses.returned)?;
    }
    Ok(())
}

fn describe(access: &Access, names: &Names) -> String {
    let word = |holds: bool, word| if holds { word } else { "" };
    let operation = access.operation;
    let (volatile, atomic) = (word(operation.volatile, "volatile "), word(operation.atomic, "atomic "));
    let verb = match (operation.reads, operation.writes) {
        (true, true) => "update",
        (true, false) => "read",
        (false, _) => "write",
    };
    let content = match access.content {
        Content::Unknown => String::new(),
        Content::Value(value) => format!(", value {}", names.value(value)),
        Content::Fill(byte) => format!(", fill {}", names.value(byte)),
        Content::Copy(source) => format!(", copy of {}", names.value(source)),
    };
    let place = match access {
        _ if access.merged => format!("many accesses from {}", names.place(access.site)),
        _ if access.is_direct() => names.place(access.inst),
        _ => format!("{} from {}", names.place(access.inst), names.place(access.site)),
    };
    let certain = word(access.covers().is_some(), ", certain");
    format!("{volatile}{atomic}{verb} at {}, size {}{content}{certain}: {place}", access.offsets, access.size)
}

/// Names and positions, found in one walk. LLVM would number a whole function for each value that it prints.
#[derive(Default)]
struct Names {
    numbers: Map<Value, usize>,
    /// The position of an instruction's function in the module, and its own in the function.
    order: Map<Inst, (usize, usize)>,
}

impl Names {
    fn of(module: Module) -> Self {
        let mut names = Self::default();
        let globals = module.variables().map(Value::from).chain(module.aliases().map(Value::from));
        names.number(globals.chain(module.functions().map(Value::from)));
        for (position, function) in module.definitions().enumerate() {
            let body = function
                .blocks()
                .flat_map(|block| [block.value()].into_iter().chain(block.instructions().map(Value::from)));
            names.number(function.arguments().map(Value::from).chain(body));
            names.order.extend(function.instructions().zip(1..).map(|(inst, count)| (inst, (position, count))));
        }
        names
    }

    /// Numbers the unnamed values as textual IR does.
    fn number(&mut self, values: impl Iterator<Item = Value>) {
        self.numbers
            .extend(values.filter(|value| value.ty().kind() != TypeKind::Void && value.name().is_empty()).zip(0..));
    }

    fn value(&self, value: Value) -> String {
        let sign = match value.as_global() {
            Some(_) => '@',
            None if value.is_constant() => return value.to_string(),
            None => '%',
        };
        self.numbers
            .get(&value)
            .map_or_else(|| format!("{sign}{}", value.name().escape_debug()), |number| format!("{sign}{number}"))
    }

    /// Such as `store @f#3`, for the third instruction of `@f`.
    fn place(&self, inst: Inst) -> String {
        let intrinsic = inst.as_call().and_then(Call::intrinsic);
        let what = intrinsic.map_or_else(|| format!("{:?}", inst.opcode()).to_lowercase(), String::from);
        let source = inst.location().map(|location| format!(" ({location})")).unwrap_or_default();
        format!("{what} {}#{}{source}", self.value(inst.function().value()), self.order[&inst].1)
    }
}
