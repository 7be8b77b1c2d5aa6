//! Gives a space to the generic addresses of inline PTX and of the matrix and barrier intrinsics.

use super::assembly::without_comments;
use crate::gpu::assembly::words;
use crate::gpu::features::Memory::{self, Global, Shared};
use crate::ir::{Builder, Call, InlineAsm, Inst, Value};

/// The intrinsics that have a twin for shared memory, whose name ends in `.shared`.
const WITH_A_TWIN: &[&str] = &[
    "cp.async.mbarrier.arrive",
    "cp.async.mbarrier.arrive.noinc",
    "mbarrier.arrive",
    "mbarrier.arrive.drop",
    "mbarrier.arrive.drop.noComplete",
    "mbarrier.arrive.noComplete",
    "mbarrier.init",
    "mbarrier.inval",
    "mbarrier.test.wait",
];

/// The modifiers that mean the same with a generic address as in either space.
const NEUTRAL: &[&str] = &[
    "weak", "volatile", "relaxed", "acquire", "release", "acq_rel", "cta", "cluster", "gpu", "sys", "noftz", "add",
    "and", "or", "xor", "min", "max", "inc", "dec", "cas", "exch", "b8", "b16", "b32", "b64", "u8", "u16", "u32",
    "u64", "s8", "s16", "s32", "s64", "f16", "f16x2", "bf16", "bf16x2", "f32", "f64",
];

/// The memories that an intrinsic's first argument can name, by its name without `llvm.nvvm.`.
pub fn memories_of_intrinsic(name: &str) -> &'static [Memory] {
    match name.split('.').collect::<Vec<_>>()[..] {
        ["wmma", _, "load" | "store", ..] => &[Global, Shared],
        ["ldmatrix" | "stmatrix", ..] => &[Shared],
        _ if WITH_A_TWIN.contains(&name) => &[Shared],
        _ => &[],
    }
}

pub fn can_name(call: Call, index: usize, memory: Memory) -> bool {
    match (call.inline_asm(), call.intrinsic().and_then(|name| name.strip_prefix("llvm.nvvm."))) {
        (Some(asm), _) => renamed(&asm, index, memory).is_some(),
        (_, name) => index == 0 && name.is_some_and(|name| memories_of_intrinsic(name).contains(&memory)),
    }
}

/// Makes a call that [can name](can_name) that memory use `pointer`, and returns the call that now does the work.
pub fn name(call: Call, index: usize, pointer: Value, memory: Memory) -> Option<Inst> {
    let mut arguments: Vec<Value> = call.arguments().collect();
    arguments[index] = pointer;
    if let Some(asm) = call.inline_asm() {
        call.set_assembly(renamed(&asm, index, memory)?, &arguments);
        return Some(call.inst());
    }
    let name = call.intrinsic()?;
    if !WITH_A_TWIN.contains(&name.strip_prefix("llvm.nvvm.")?) {
        return call.overload_for(&arguments).then(|| call.inst());
    }
    let twin = Builder::before(call.inst()).intrinsic(&format!("{name}.shared"), &[], &arguments)?;
    call.replace_with(twin);
    twin.as_inst()
}

/// One statement, without its `;`.
struct Statement<'a> {
    /// Space and braces.
    lead: &'a str,
    /// The predicate that it runs on, and the value that this must have.
    guard: Option<(&'a str, bool)>,
    /// The opcode with its modifiers.
    mnemonic: &'a str,
    operands: &'a str,
}

impl<'a> Statement<'a> {
    fn parse(text: &'a str) -> Self {
        let word = |text: &'a str| {
            text.split_at(text.find(|c: char| c.is_whitespace() || "[{".contains(c)).unwrap_or(text.len()))
        };
        let body = text.trim_start_matches(|c: char| c.is_whitespace() || "{}".contains(c));
        let (guard, rest) = body.strip_prefix('@').map(word).map_or((None, body), |(guard, rest)| (Some(guard), rest));
        let (mnemonic, operands) = word(rest.trim_start());
        let guard = guard.map(|guard| (guard.trim_start_matches('!'), !guard.starts_with('!')));
        Self { lead: &text[..text.len() - body.len()], guard, mnemonic, operands }
    }

    /// The predicate that an `isspacep` of the operand sets, and its value for an address in that memory.
    fn test(&self, operand: &str, memory: Memory) -> Option<(&'a str, bool)> {
        let (predicate, address) = self.operands.split_once(',')?;
        let answer = match self.mnemonic.strip_prefix("isspacep.").filter(|_| address.trim() == operand)? {
            "global" => memory == Global,
            "shared" | "shared::cta" | "shared::cluster" => memory == Shared,
            "local" | "const" => false,
            _ => return None,
        };
        Some((predicate.trim(), answer))
    }

    fn mentions(&self, operand: &str) -> usize {
        words(self.operands).filter(|&word| word == operand).count()
    }

    /// The mnemonic with its space, if this is an access with no space, whose one address is the operand plus a number.
    fn named(&self, operand: &str, memory: Memory) -> Option<String> {
        let (address, rest) = self.operands.split_once('[')?.1.split_once(']')?;
        let (base, offset) = address.split_once('+').unwrap_or((address, "0"));
        let is_simple = base.trim() == operand && offset.trim().parse::<i32>().is_ok() && !rest.contains('[');
        let parts: Vec<&str> = self.mnemonic.split('.').collect();
        let is_unnamed = !parts
            .iter()
            .any(|part| ["global", "shared", "local", "const", "param"].iter().any(|it| part.starts_with(it)));
        let are_neutral =
            |others: &[&str]| parts[1..].iter().all(|part| NEUTRAL.contains(part) || others.contains(part));
        // White space may part a mnemonic from more of its modifiers.
        let is_whole = !self.operands.trim_start().starts_with(['.', ':']);
        let place = match parts[..] {
            _ if !is_simple || !is_unnamed || !is_whole || self.mentions(operand) > 1 => return None,
            ["ld" | "st", ..] if are_neutral(&["v2", "v4"]) => 1,
            ["atom" | "red", ..] if are_neutral(&[]) => 1,
            ["wmma", "load" | "store", ..] => parts.len() - 1,
            ["ldmatrix" | "stmatrix", .., "b16"] | ["mbarrier", .., "b64"] if memory == Shared => parts.len() - 1,
            _ => return None,
        };
        Some(format!("{}.{memory}.{}", parts[..place].join("."), parts[place..].join(".")))
    }
}

/// Whether the operand is accessed with no guard, or in the two arms of one, and nothing jumps.
fn always_accesses(statements: &[Statement], operand: &str) -> bool {
    let accesses = |it: &Statement| {
        let is_access = ["ld.", "st.", "atom.", "red."].iter().any(|start| it.mnemonic.starts_with(start));
        is_access && it.operands.split(['[', ']']).nth(1).is_some_and(|inside| words(inside).any(|it| it == operand))
    };
    let jumps = |it: &Statement| ["br", "ret", "exit"].iter().any(|start| it.mnemonic.starts_with(start));
    let are_arms = |pair: &[Statement]| {
        pair.iter().all(accesses) && pair[0].guard.is_some_and(|(name, is)| pair[1].guard == Some((name, !is)))
    };
    !statements.iter().any(|it| jumps(it) || it.mnemonic.ends_with(':'))
        && (statements.iter().any(|it| accesses(it) && it.guard.is_none()) || statements.windows(2).any(are_arms))
}

/// The assembly for an argument `index` that is an address in `memory`, if anything in it gains from that.
///
/// A global address is its generic one, so the text may also use it in other ways. A shared one is not.
fn renamed(asm: &InlineAsm, index: usize, memory: Memory) -> Option<InlineAsm> {
    let rules = asm.constraints.split(',').filter(|rule| !rule.starts_with('~'));
    let (number, rule) = rules.enumerate().filter(|(_, rule)| !rule.starts_with('=')).nth(index)?;
    let text = without_comments(&asm.text);
    let is_understood = !asm.constraints.contains('*') && !text.contains(['"', '#']) && !text.contains("${");
    (rule == "l" && is_understood && matches!(memory, Global | Shared)).then_some(())?;
    let (operand, statements) = (format!("${number}"), Vec::from_iter(text.split(';').map(Statement::parse)));
    // A write to the operand would show as a mention outside brackets.
    let is_written = |it: &Statement| {
        it.operands
            .split(',')
            .next()
            .is_some_and(|first| !first.contains('[') && words(first).any(|word| word == operand))
    };
    // A null pointer is not in the shared window, so a test is settled only for one that is sure to be accessed.
    let is_tested = statements.iter().any(|it| it.test(&operand, memory).is_some());
    let is_valid = memory == Global || !is_tested || always_accesses(&statements, &operand);
    (is_valid && !statements.iter().any(is_written)).then_some(())?;

    // Straight code keeps a predicate that it names nowhere else as an operand.
    let is_straight = !text.replace("::", "").contains(':');
    let (mut known, mut parts, mut gains) = (Vec::new(), Vec::new(), false);
    for statement in &statements {
        let Statement { lead, guard, mnemonic, operands } = *statement;
        known.retain(|_| !lead.contains(['{', '}']));
        let settled =
            guard.and_then(|(name, wanted)| known.iter().find(|(it, _)| *it == name).map(|(_, is)| *is == wanted));
        let guard = guard.filter(|_| settled.is_none());
        let prefix = guard.map_or(String::new(), |(name, wanted)| format!("@{}{name} ", if wanted { "" } else { "!" }));
        known.retain(|(name, _): &(&str, bool)| !operands.contains(name));
        let code = if settled == Some(false) {
            parts.push(lead.to_owned());
            continue;
        } else if let Some((predicate, answer)) = statement.test(&operand, memory) {
            known.extend((is_straight && guard.is_none()).then_some((predicate, answer)));
            gains = true;
            format!("setp.{}.u32 {predicate}, 0, 0", if answer { "eq" } else { "ne" })
        } else if let Some(named) = statement.named(&operand, memory) {
            gains = true;
            named + operands
        } else {
            (memory == Global || !words(&format!("{mnemonic} {operands}")).any(|word| word == operand)).then_some(())?;
            format!("{mnemonic}{operands}")
        };
        parts.push(format!("{lead}{prefix}{code};"));
    }
    // The last part is what follows the last `;`.
    let text = parts.concat().strip_suffix(';')?.to_owned();
    gains.then(|| InlineAsm { text, constraints: asm.constraints.clone(), has_side_effects: asm.has_side_effects })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(text: &str, memory: Memory) -> Option<String> {
        let asm = InlineAsm { text: text.into(), constraints: "=r,l,l,~{memory}".into(), has_side_effects: true };
        renamed(&asm, 0, memory).map(|asm| asm.text)
    }

    #[test]
    fn an_access_names_its_space() {
        assert_eq!(of("ld.volatile.u32 $0, [$1+8];", Shared).unwrap(), "ld.shared.volatile.u32 $0, [$1+8];");
        assert_eq!(of("{ @!p st.u64 [$1], $2; }", Global).unwrap(), "{ @!p st.global.u64 [$1], $2; }");
        assert_eq!(of("st.u32 [$1], 8/2; // half", Global).unwrap(), "st.global.u32 [$1], 8/2;  ");
        assert_eq!(of("mbarrier.inval.b64 [$1];", Shared).unwrap(), "mbarrier.inval.shared.b64 [$1];");
    }

    #[test]
    fn what_a_space_may_lack_stays() {
        let texts = [
            "ld.L2::128B.u32 $0, [$1];",
            "red.add.v2.f32 [$1], {a, b};",
            "ld.u32 $0, [$1+$2];",
            "ld.volatile .shared .u32 $0, [$1];",
            "st.async.u32 [$1], 1, [$2];",
        ];
        assert!(texts.iter().all(|text| of(text, Shared).is_none()));
        assert!(of("mbarrier.inval.b64 [$1];", Global).is_none() && of("ld.u32 $0, [$1];", Memory::Local).is_none());
        assert!(of("ld.global.u32 $0, [$1];", Global).is_none() && of("ld.u32 $0, [$2];", Global).is_none());
    }

    #[test]
    fn a_shared_address_must_have_no_other_use() {
        let text = "ld.u32 $0, [$1]; st.u64 [$2], $1;";
        assert_eq!((of(text, Shared), of(text, Global).unwrap()), (None, text.replace("ld.", "ld.global.")));
        assert_eq!(of("add.u64 $1, $1, $2; ld.u32 $0, [$1];", Global), None);
        assert_eq!(of("again: ld.u32 $0, [$1]; ld.u32 $0, [$1];", Shared), None);
    }

    #[test]
    fn a_test_settles_its_arms() {
        let text = "{ isspacep.global p, $1; @p red.global.add.u32 [$1], 1; @!p red.add.u32 [$1], 1; }";
        assert_eq!(of(text, Global).unwrap(), "{ setp.eq.u32 p, 0, 0; red.global.add.u32 [$1], 1;  }");
        assert_eq!(of(text, Shared).unwrap(), "{ setp.ne.u32 p, 0, 0;  red.shared.add.u32 [$1], 1; }");
        let changed = "isspacep.global p, $1; not.pred p, p; @p st.u32 [$1], 1;";
        assert!(of(changed, Global).unwrap().ends_with("@p st.global.u32 [$1], 1;"));
    }

    #[test]
    fn a_pointer_that_may_be_null_is_still_tested() {
        assert_eq!(of("isspacep.shared p, $1; selp.u32 $0, 1, 0, p;", Shared), None);
        assert_eq!(of("isspacep.shared p, $1; @p ld.u32 $0, [$1];", Shared), None);
        assert_eq!(of("isspacep.shared p, $1; @!p bra end; ld.u32 $0, [$1]; end:", Shared), None);
    }
}
