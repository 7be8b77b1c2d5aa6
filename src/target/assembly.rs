//! What a piece of inline assembly can do with addresses, read from its text.

use super::{Gpu, Memory};
use crate::ir::InlineAsm;

/// How the GCN instructions begin that go to other code.
const JUMPS: &[&str] = &["s_swappc", "s_setpc", "s_call", "s_swap_pc", "s_set_pc", "s_add_pc"];
/// Directives that can spell any GCN instruction.
const RAW_CODE: &[&str] = &[
    ".2byte", ".4byte", ".8byte", ".ascii", ".byte", ".fill", ".incbin", ".include", ".int", ".long", ".quad", ".short",
];
/// Parts of the names of the GCN registers that generic addresses are made from.
const BASES: &[&str] = &["shared_", "private_", "flat_scratch", "mem_bases"];

/// What becomes of one argument.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Input {
    /// Only the results are computed from it.
    Operand,
    /// Memory is accessed through it, and it is used for nothing else.
    Address,
    /// It may be stored, or left in a register for other assembly.
    Kept,
}

#[derive(Debug, Default)]
pub struct Assembly {
    /// It may run other code.
    pub calls: bool,
    /// The memories that it makes generic addresses in. `None` is any.
    pub makes: Vec<Option<Memory>>,
    /// It defines a label, a register or another name, which a second copy of it would define again.
    pub defines_a_name: bool,
    /// It names a parameter of its function, whose name is part of the parameter's.
    pub names_a_parameter: bool,
    /// It accesses shared memory by an offset into that space.
    pub accesses_shared: bool,
    inputs: Vec<Input>,
}

/// The words of assembly text: mnemonics with their modifiers, registers and symbols.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !(c.is_alphanumeric() || "_.$".contains(c))).filter(|word| !word.is_empty())
}

impl Assembly {
    pub fn read(asm: &InlineAsm, gpu: Gpu) -> Self {
        let mut assembly = Self::default();
        let text = if gpu == Gpu::Nvptx { without_comments(&asm.text) } else { asm.text.clone() };
        // A PTX instruction names memory only in brackets. GCN has no such mark, so only empty text is sure not to.
        let touches_memory = match gpu {
            Gpu::Nvptx => text.contains('['),
            Gpu::Amdgpu => !text.trim().is_empty(),
        };
        // A constraint can name a register too.
        let lowered = format!("{text} {}", asm.constraints).to_ascii_lowercase();
        words(&lowered).for_each(|word| assembly.note(word, gpu));
        let reads_a_base = match gpu {
            Gpu::Nvptx => text.contains("%SP"),
            // A hardware register that is given by number may be the one with the apertures.
            Gpu::Amdgpu => lowered.matches("s_getreg").count() > lowered.matches("hwreg(hw_reg_").count(),
        };
        assembly.makes.extend(reads_a_base.then_some(None));
        let plain = with_plain_operands(&text);
        assembly.defines_a_name =
            if gpu == Gpu::Nvptx { ptx_defines_a_name(&plain) } else { gcn_defines_a_name(&plain) };
        assembly.names_a_parameter = gpu == Gpu::Nvptx && words(&text).any(|word| word.contains("_param_"));
        assembly.accesses_shared = touches_memory && words(&lowered).any(|word| names_shared_memory(word, gpu));

        // A `.sync` instruction hands its operands to other threads, which may be running other assembly.
        let is_pure = !touches_memory && !asm.has_side_effects && !text.contains(".sync");
        // After a string, a bracket may be in a comment.
        let brackets_are_addresses = gpu == Gpu::Nvptx && !text.contains('"');
        let (inside, outside) = operand_places(&text);
        let operands = asm.constraints.split(',').filter(|rule| !rule.starts_with(['~', '!']) && !rule.is_empty());
        for (number, rule) in operands.enumerate() {
            let is_tied = rule.starts_with(|c: char| c.is_ascii_digit());
            let only_in_brackets = brackets_are_addresses && inside.contains(&number) && !outside.contains(&number);
            assembly.inputs.extend(match rule {
                _ if rule.contains('*') => Some(Input::Kept),
                _ if rule.starts_with('=') => None,
                _ if is_pure && !asm.constraints.contains('*') => Some(Input::Operand),
                _ if only_in_brackets && !is_tied => Some(Input::Address),
                _ => Some(Input::Kept),
            });
        }
        assembly
    }

    fn note(&mut self, word: &str, gpu: Gpu) {
        let mut parts = word.split('.');
        match (gpu, parts.next().unwrap_or_default()) {
            (Gpu::Nvptx, "call") => self.calls = true,
            (Gpu::Nvptx, "cvta") => match parts.next() {
                Some("to" | "global") => {}
                Some("const") => self.makes.push(Some(Memory::Constant)),
                Some("shared") => self.makes.push(Some(Memory::Shared)),
                Some("local" | "param") => self.makes.push(None),
                _ => self.makes.extend([None, Some(Memory::Constant)]),
            },
            // The initialiser of a variable that the text declares.
            (Gpu::Nvptx, "generic") => self.makes.push(Some(Memory::Constant)),
            (Gpu::Nvptx, "mapa") => self.makes.push(Some(Memory::Cluster)),
            (Gpu::Amdgpu, _) if RAW_CODE.contains(&word) => self.calls = true,
            (Gpu::Amdgpu, name) if JUMPS.iter().any(|jump| name.starts_with(jump)) => self.calls = true,
            (Gpu::Amdgpu, name) if BASES.iter().any(|base| name.contains(base)) => self.makes.push(None),
            _ => {}
        }
    }

    pub fn input(&self, index: usize) -> Input {
        self.inputs.get(index).copied().unwrap_or(Input::Kept)
    }
}

fn names_shared_memory(word: &str, gpu: Gpu) -> bool {
    match gpu {
        Gpu::Nvptx => word.split('.').skip(1).any(|part| part == "shared"),
        // These three only exchange registers between lanes.
        Gpu::Amdgpu => match word.strip_prefix("ds_") {
            Some(rest) => !["permute", "bpermute", "swizzle"].iter().any(|name| rest.starts_with(name)),
            None => word.split('_').any(|part| part == "lds"),
        },
    }
}

/// Stands for `${:uid}`, which differs in each copy.
const UNIQUE: &str = "__unique__";

/// The text with a word for each place such as `${0:r}`, whose braces and colon are not the assembler's.
fn with_plain_operands(text: &str) -> String {
    let mut parts = text.split("${");
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |plain, part| match part.split_once('}') {
        Some((":uid", rest)) => plain + UNIQUE + rest,
        Some((_, rest)) => plain + "$0" + rest,
        None => plain + part,
    })
}

/// The labels that are the same in each copy, with their places. `::` is part of a PTX modifier.
fn labels(text: &str) -> impl Iterator<Item = (usize, &str)> {
    text.match_indices(':').filter_map(|(at, _)| {
        let (before, after) = (&text[..at], &text[at + 1..]);
        let statement = before.rsplit(['\n', ';', '{', '}', ':', '/']).next()?.trim();
        let is_one_word = words(statement).next() == Some(statement);
        (is_one_word && !after.starts_with(':') && !statement.contains(UNIQUE)).then_some((at, statement))
    })
}

/// Braces give registers and labels a scope of their own, but each copy of a variable would be other memory.
fn ptx_defines_a_name(text: &str) -> bool {
    let is_unscoped = |at: usize| text[..at].matches('{').count() <= text[..at].matches('}').count();
    let declares_memory = |word: &str| [".shared", ".global", ".const", ".func"].contains(&word);
    let mut statements = text.split([';', '{', '}']).filter(|statement| statement.trim_start().starts_with('.'));
    let registers = [".reg", ".local", ".param"].into_iter().flat_map(|directive| text.match_indices(directive));
    let starts_statement = |&(at, _): &(usize, &str)| !text[..at].ends_with(|c: char| c.is_alphanumeric());
    statements.any(|statement| words(statement).any(declares_memory))
        || registers.filter(starts_statement).chain(labels(text)).any(|(at, _)| is_unscoped(at))
}

/// A label that is a number may be defined any number of times. Any directive may define something.
fn gcn_defines_a_name(text: &str) -> bool {
    labels(text).any(|(_, label)| !label.bytes().all(|byte| byte.is_ascii_digit()))
        || text.lines().any(|line| line.trim_start().starts_with('.') && !line.contains(UNIQUE))
}

/// PTX with a space for each comment. A string can hold what looks like one, so all from the first quote on is kept.
fn without_comments(mut text: &str) -> String {
    let mut code = String::new();
    while let Some(at) = text.find(['/', '"']).filter(|&at| text[at..].starts_with('/')) {
        code += &text[..at];
        code.push(' ');
        let rest = &text[at + 1..];
        text = match rest.as_bytes().first() {
            Some(b'/') => rest.find(['\n', '\r']).map_or("", |end| &rest[end..]),
            Some(b'*') => rest[1..].split_once("*/").map_or("", |parts| parts.1),
            _ => rest,
        };
    }
    code + text
}

/// The operand numbers that the text names inside brackets, and those that it names outside.
fn operand_places(text: &str) -> (Vec<usize>, Vec<usize>) {
    let (mut inside, mut outside, mut in_brackets) = (Vec::new(), Vec::new(), false);
    for (at, c) in text.char_indices() {
        match c {
            '[' | ']' => in_brackets = c == '[',
            '$' => {
                let digits = text[at + 1..].trim_start_matches('{').split(|c: char| !c.is_ascii_digit()).next();
                let places = if in_brackets { &mut inside } else { &mut outside };
                places.extend(digits.and_then(|digits| digits.parse::<usize>().ok()));
            }
            _ => {}
        }
    }
    (inside, outside)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(gpu: Gpu, text: &str, constraints: &str, has_side_effects: bool) -> Assembly {
        Assembly::read(&InlineAsm { text: text.into(), constraints: constraints.into(), has_side_effects }, gpu)
    }

    #[test]
    fn a_stored_operand_is_kept_and_an_address_is_not() {
        let store = read(Gpu::Nvptx, "st.u64 [$0+8], ${1};", "l,l,~{memory}", true);
        assert_eq!(store.inputs, [Input::Address, Input::Kept]);
        assert_eq!(read(Gpu::Nvptx, "st.u64 [$0], $0;", "l", true).inputs, [Input::Kept]);
        assert_eq!(read(Gpu::Nvptx, "ld.u64 $0, [$1];", "=l,0", false).inputs, [Input::Kept]);
        assert_eq!(read(Gpu::Amdgpu, "flat_store_dword $0, v[1:2]", "v", false).inputs, [Input::Kept]);
    }

    #[test]
    fn a_name_that_a_copy_would_define_again() {
        for (gpu, text, defines) in [
            (Gpu::Nvptx, ".reg .pred odd;", true),
            (Gpu::Nvptx, "{ .reg .pred p; } .reg.b32 kept;", true),
            (Gpu::Nvptx, "{ .shared .b32 counter; }", true),
            (Gpu::Nvptx, "again: bra again;", true),
            (Gpu::Nvptx, "mov.u32 ${0:r}, 1;\n  done :\n", true),
            (Gpu::Nvptx, "{ .reg .pred p;\nagain: @p bra again; }", false),
            (Gpu::Nvptx, "again${:uid}: bra again${:uid};", false),
            (Gpu::Nvptx, "ld.shared::cta.u32 ${0:r}, [$1]; ld.local.u32 $0, [$1]; // note: .reg", false),
            (Gpu::Amdgpu, "s_nop 0\nspin:\n s_cbranch_scc1 spin", true),
            (Gpu::Nvptx, "{ .reg .pred p; } done:", true),
            (Gpu::Amdgpu, "spin_${0:c}: s_cbranch_scc1 spin_${0:c}", true),
            (Gpu::Amdgpu, "/* wait */ spin: s_cbranch_scc1 spin", true),
            (Gpu::Amdgpu, ".macro twice\n.endm", true),
            (Gpu::Amdgpu, "1:\n s_cbranch_scc1 1b\n.Lspin${:uid}:", false),
            (Gpu::Amdgpu, "ds_read_b64 v[0:1], $1 offset:8", false),
        ] {
            assert_eq!(read(gpu, text, "", true).defines_a_name, defines, "{text}");
        }
    }

    #[test]
    fn shared_memory_is_reached_by_offset() {
        for (gpu, text, accesses) in [
            (Gpu::Nvptx, "red.shared::cta.add.u32 [$0], 1;", true),
            (Gpu::Nvptx, "cvta.to.shared.u64 $0, $1;", false),
            (Gpu::Nvptx, "ld.global.u32 $0, [$1];", false),
            (Gpu::Amdgpu, "ds_add_u32 $0, $1", true),
            (Gpu::Amdgpu, "buffer_load_dword $0, $1, 0 offen lds", true),
            (Gpu::Amdgpu, "ds_bpermute_b32 $0, $1, $2", false),
        ] {
            assert_eq!(read(gpu, text, "", true).accesses_shared, accesses, "{text}");
        }
    }

    #[test]
    fn comments_are_not_code() {
        assert_eq!(without_comments("a // [\nb /*/ [ */ c / d"), "a  \nb   c   d");
        assert_eq!(without_comments(".pragma \"//\"; call f;"), ".pragma \"//\"; call f;");
    }

    #[test]
    fn every_way_to_other_code_is_a_call() {
        let jumps = [
            "s_swappc_b64 s[30:31], s[4:5]",
            "s_setpc_b64 s[4:5]",
            "s_call_b64 s[30:31], f",
            "s_swap_pc_i64 s[30:31], s[4:5]",
            "s_set_pc_i64 s[4:5]",
            "s_add_pc_i64 s[4:5]",
        ];
        let numbers = [".byte 1", ".2byte 1", ".short 1", ".4byte 1", ".int 1", ".long 1", ".8byte 1", ".quad 1"];
        let others = [".fill 1, 4, 1", ".ascii \"code\"", ".incbin \"code\"", ".include \"code\""];
        for text in jumps.into_iter().chain(numbers).chain(others) {
            assert!(read(Gpu::Amdgpu, text, "", true).calls, "{text}");
        }
        assert!(!read(Gpu::Amdgpu, "s_getpc_b64 $0", "=s", true).calls);
    }

    #[test]
    fn every_base_of_a_window_makes_an_address() {
        for text in [
            "s_mov_b64 $0, src_private_base",
            "s_mov_b64 $0, flat_scratch",
            "s_getreg_b32 $0, hwreg(HW_REG_SH_MEM_BASES)",
        ] {
            assert_eq!(read(Gpu::Amdgpu, text, "=s", false).makes, [None], "{text}");
        }
        assert_eq!(read(Gpu::Nvptx, "cvta .local.u64 $0, $1;", "=l,l", false).makes, [None, Some(Memory::Constant)]);
    }

    #[test]
    fn only_casts_to_generic_make_addresses() {
        let to_shared =
            read(Gpu::Nvptx, "{ .reg .u64 t; cvta.to.shared.u64 t, $1; cvt.u32.u64 $0, t; }", "=r,l", false);
        assert_eq!((to_shared.makes, to_shared.inputs), (vec![], vec![Input::Operand]));
        assert_eq!(read(Gpu::Nvptx, "cvta.shared::cta.u64 $0, $1;", "=l,l", false).makes, [Some(Memory::Shared)]);
        assert_eq!(read(Gpu::Amdgpu, "s_mov_b64 $0, src_shared_base", "=s", false).makes, [None]);
        assert!(read(Gpu::Nvptx, "@p call.uni f;", "", true).calls);
    }
}
