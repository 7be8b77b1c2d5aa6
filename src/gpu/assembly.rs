//! What a piece of inline assembly can do with addresses, and the parts of reading it that the vendors share.

use super::features::Memory;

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
    /// It uses memory, a carry flag or a clock, none of which is among its operands.
    pub has_hidden_operands: bool,
    /// It accesses shared memory by an offset into that space.
    pub accesses_shared: bool,
    /// It makes a constant address of a generic one.
    pub casts_to_constant: bool,
    pub(super) inputs: Vec<Input>,
}

/// The words of assembly text: mnemonics with their modifiers, registers and symbols.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !(c.is_alphanumeric() || "_.$".contains(c))).filter(|word| !word.is_empty())
}

impl Assembly {
    pub fn input(&self, index: usize) -> Input {
        self.inputs.get(index).copied().unwrap_or(Input::Kept)
    }
}

/// What becomes of each argument. Assembly that `is_pure` has no effect but its results. `is_address` knows the numbers
/// of the operands that are only accessed through.
pub(super) fn inputs(constraints: &str, is_pure: bool, is_address: impl Fn(usize) -> bool) -> Vec<Input> {
    let operands = constraints.split(',').filter(|rule| !rule.starts_with(['~', '!']) && !rule.is_empty());
    let input = |(number, rule): (usize, &str)| match rule {
        _ if rule.contains('*') => Some(Input::Kept),
        _ if rule.starts_with('=') => None,
        _ if is_pure && !constraints.contains('*') => Some(Input::Operand),
        // A number ties it to a result.
        _ if is_address(number) && !rule.starts_with(|c: char| c.is_ascii_digit()) => Some(Input::Address),
        _ => Some(Input::Kept),
    };
    operands.enumerate().filter_map(input).collect()
}

/// Stands for `${:uid}`, which differs in each copy.
pub(super) const UNIQUE: &str = "__unique__";

/// The text with a word for each place such as `${0:r}`, whose braces and colon are not the assembler's.
pub(super) fn with_plain_operands(text: &str) -> String {
    let mut parts = text.split("${");
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |plain, part| match part.split_once('}') {
        Some((":uid", rest)) => plain + UNIQUE + rest,
        Some((_, rest)) => plain + "$0" + rest,
        None => plain + part,
    })
}

/// The labels that are the same in each copy, with their places. `::` is part of a PTX modifier.
pub(super) fn labels(text: &str) -> impl Iterator<Item = (usize, &str)> {
    text.match_indices(':').filter_map(|(at, _)| {
        let (before, after) = (&text[..at], &text[at + 1..]);
        let statement = before.rsplit(['\n', ';', '{', '}', ':', '/']).next()?.trim();
        let is_one_word = words(statement).next() == Some(statement);
        (is_one_word && !after.starts_with(':') && !statement.contains(UNIQUE)).then_some((at, statement))
    })
}
