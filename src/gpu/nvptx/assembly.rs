//! Reads inline PTX.

use crate::gpu::assembly::{Assembly, inputs, labels, with_plain_operands, words};
use crate::gpu::features::Memory;
use crate::ir::InlineAsm;

pub fn read(asm: &InlineAsm) -> Assembly {
    let (mut assembly, text) = (Assembly::default(), without_comments(&asm.text));
    // An instruction names memory only in brackets.
    let touches_memory = text.contains('[');
    let is_state = |part: &str| {
        ["cc", "addc", "subc", "madc"].contains(&part) || part.starts_with("clock") || part.starts_with("globaltimer")
    };
    assembly.has_hidden_operands = touches_memory || words(&text).flat_map(|word| word.split('.')).any(is_state);
    for word in words(&format!("{text} {}", asm.constraints).to_ascii_lowercase()) {
        let mut parts = word.split('.');
        assembly.accesses_shared |= touches_memory && parts.clone().skip(1).any(|part| part == "shared");
        match (parts.next().unwrap_or_default(), parts.next()) {
            ("call", _) => assembly.calls = true,
            ("cvta", Some("to" | "global")) => {}
            // `generic` is in the initialiser of a variable that the text declares.
            ("cvta", Some("const")) | ("generic", _) => assembly.makes.push(Some(Memory::Constant)),
            ("cvta", Some("shared")) => assembly.makes.push(Some(Memory::Shared)),
            ("cvta", Some("local" | "param")) => assembly.makes.push(None),
            ("cvta", _) => assembly.makes.extend([None, Some(Memory::Constant)]),
            ("mapa", _) => assembly.makes.push(Some(Memory::Cluster)),
            _ => {}
        }
    }
    assembly.makes.extend(text.contains("%SP").then_some(None));
    assembly.defines_a_name = defines_a_name(&with_plain_operands(&text));
    assembly.names_a_parameter = words(&text).any(|word| word.contains("_param_"));
    assembly.casts_to_constant = words(&text).any(|word| word.starts_with("cvta.to.const."));
    // A `.sync` instruction hands its operands to other threads, which may be running other assembly.
    let is_pure = !touches_memory && !asm.has_side_effects && !text.contains(".sync");
    let (inside, outside) = operand_places(&text);
    // After a string, a bracket may be in a comment.
    let is_address = |number| !text.contains('"') && inside.contains(&number) && !outside.contains(&number);
    Assembly { inputs: inputs(&asm.constraints, is_pure, is_address), ..assembly }
}

/// Braces give registers and labels a scope of their own, but each copy of a variable would be other memory.
fn defines_a_name(text: &str) -> bool {
    let is_unscoped = |at: usize| text[..at].matches('{').count() <= text[..at].matches('}').count();
    let declares_memory = |word: &str| [".shared", ".global", ".const", ".func"].contains(&word);
    let mut statements = text.split([';', '{', '}']).filter(|statement| statement.trim_start().starts_with('.'));
    let registers = [".reg", ".local", ".param"].into_iter().flat_map(|directive| text.match_indices(directive));
    let starts_statement = |&(at, _): &(usize, &str)| !text[..at].ends_with(|c: char| c.is_alphanumeric());
    statements.any(|statement| words(statement).any(declares_memory))
        || registers.filter(starts_statement).chain(labels(text)).any(|(at, _)| is_unscoped(at))
}

/// PTX with a space for each comment. A string can hold what looks like one, so all from the first quote on is kept.
pub(super) fn without_comments(mut text: &str) -> String {
    let mut code = String::new();
    while let Some(at) = text.find(['/', '"']).filter(|&at| text[at..].starts_with('/')) {
        code += &text[..at];
        let rest = &text[at + 1..];
        code.push(if rest.starts_with(['/', '*']) { ' ' } else { '/' });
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
    use crate::gpu::assembly::Input;

    fn of(text: &str, constraints: &str, has_side_effects: bool) -> Assembly {
        read(&InlineAsm { text: text.into(), constraints: constraints.into(), has_side_effects })
    }

    #[test]
    fn a_stored_operand_is_kept_and_an_address_is_not() {
        assert_eq!(of("st.u64 [$0+8], ${1};", "l,l,~{memory}", true).inputs, [Input::Address, Input::Kept]);
        assert_eq!(of("st.u64 [$0], $0;", "l", true).inputs, [Input::Kept]);
        assert_eq!(of("ld.u64 $0, [$1];", "=l,0", false).inputs, [Input::Kept]);
    }

    #[test]
    fn a_name_that_a_copy_would_define_again() {
        let defines = |text| of(text, "", true).defines_a_name;
        assert!(defines(".reg .pred odd;") && defines("{ .reg .pred p; } .reg.b32 kept;"));
        assert!(defines("{ .shared .b32 counter; }") && defines("{ .reg .pred p; } done:"));
        assert!(defines("again: bra again;") && defines("mov.u32 ${0:r}, 1;\n  done :\n"));
        assert!(!defines("{ .reg .pred p;\nagain: @p bra again; }") && !defines("again${:uid}: bra again${:uid};"));
        assert!(!defines("ld.shared::cta.u32 ${0:r}, [$1]; ld.local.u32 $0, [$1]; // note: .reg"));
    }

    #[test]
    fn shared_memory_is_reached_by_offset() {
        let texts = ["red.shared::cta.add.u32 [$0], 1;", "cvta.to.shared.u64 $0, $1;", "ld.global.u32 $0, [$1];"];
        assert_eq!(texts.map(|text| of(text, "", true).accesses_shared), [true, false, false]);
    }

    #[test]
    fn comments_are_not_code() {
        assert_eq!(without_comments("a // [\nb /*/ [ */ c / d"), "a  \nb   c / d");
        assert_eq!(without_comments(".pragma \"//\"; call f;"), ".pragma \"//\"; call f;");
    }

    #[test]
    fn only_casts_to_generic_make_addresses() {
        let to_shared = of("{ .reg .u64 t; cvta.to.shared.u64 t, $1; cvt.u32.u64 $0, t; }", "=r,l", false);
        assert_eq!((to_shared.makes, to_shared.inputs), (vec![], vec![Input::Operand]));
        assert_eq!(of("cvta.shared::cta.u64 $0, $1;", "=l,l", false).makes, [Some(Memory::Shared)]);
        assert_eq!(of("cvta .local.u64 $0, $1;", "=l,l", false).makes, [None, Some(Memory::Constant)]);
        assert!(of("@p call.uni f;", "", true).calls);
    }
}
