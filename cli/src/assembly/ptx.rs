//! Reads PTX as LLVM writes it.

use super::{Cost, Parsed, Symbol};

pub(super) fn parse(text: &str) -> Parsed<'_> {
    let mut parsed = Parsed::default();
    // The function whose header came last, and whether it is a kernel. It is a definition if a brace follows.
    let mut header = None;
    let mut body = Symbol::default();
    let mut depth = 0;
    for line in text.lines() {
        let line = line.split_once("//").map_or(line, |(code, _)| code).trim();
        if line.starts_with(".file") {
            continue;
        }
        if depth == 0 {
            if let Some(function) = function_header(line) {
                header = Some(function);
            } else if let Some((declaration, value)) = line.split_once('=') {
                let name = declaration.split('[').next().and_then(|start| words(start).last()).unwrap_or_default();
                parsed.symbols.insert(name, Symbol { mentions: words(value).collect(), ..Symbol::default() });
            } else if let Some(alias) = line.strip_prefix(".alias ") {
                let mut names = words(alias);
                let name = names.next().unwrap_or_default();
                parsed.symbols.insert(name, Symbol { mentions: names.collect(), ..Symbol::default() });
            }
            // Before a body, only a pragma ends in a semicolon.
            if line.ends_with(';') && !line.starts_with(".pragma") {
                header = None;
            }
        } else {
            line.split(';').for_each(|statement| read_statement(statement, &mut body));
        }
        let inside = depth > 0;
        depth = (depth + line.matches('{').count()).saturating_sub(line.matches('}').count());
        if inside && depth == 0 {
            let symbol = std::mem::take(&mut body);
            if let Some((name, is_kernel)) = header.take() {
                parsed.symbols.insert(name, symbol);
                if is_kernel {
                    parsed.kernels.insert(name.to_owned(), Cost::default());
                }
            }
        }
    }
    parsed
}

/// Reads `.visible .entry NAME(` or `.func (.param .b32 result) NAME(`.
fn function_header(line: &str) -> Option<(&str, bool)> {
    let keyword = line.split_whitespace().find(|word| [".entry", ".func"].contains(word))?;
    let rest = line.split_once(keyword)?.1.trim_start();
    let rest = if rest.starts_with('(') { rest.split_once(')')?.1 } else { rest };
    Some((words(rest).next()?, keyword == ".entry"))
}

fn read_statement<'a>(statement: &'a str, function: &mut Symbol<'a>) {
    // Inline assembly may put braces, a label and a predicate before the opcode.
    let tokens = statement.split(|c: char| c.is_whitespace() || "{}[".contains(c));
    let mut tokens = tokens.filter(|token| !token.is_empty() && !token.starts_with('@') && !token.ends_with(':'));
    let Some(opcode) = tokens.next() else { return };
    if opcode == ".local" {
        let size = statement.split(['[', ']']).nth(1).and_then(|size| size.parse::<u64>().ok());
        function.frame_bytes += size.unwrap_or(0);
    } else if opcode != ".loc" {
        function.generic_accesses += u64::from(is_generic_access(opcode));
        // Before LLVM 21 a callee stands on a line of its own, where an opcode would.
        function.mentions.extend(words(opcode).filter(|_| !opcode.contains('.')).chain(tokens.flat_map(words)));
    }
}

fn is_generic_access(opcode: &str) -> bool {
    let mut parts = opcode.split(['.', ':']);
    matches!(parts.next(), Some("ld" | "ldu" | "st" | "atom" | "red"))
        && !parts.any(|part| matches!(part, "global" | "shared" | "local" | "const" | "param"))
}

/// Identifiers, without registers and numbers.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| !c.is_alphanumeric() && !"_$%".contains(c));
    words.filter(|word| word.starts_with(|c: char| c != '%' && !c.is_ascii_digit()))
}

#[cfg(test)]
mod tests {
    use crate::assembly::{Gpu, read};

    const PTX: &str = r#"
.func (.param .b32 func_retval0) leaf
(
    .param .b64 leaf_param_0
)
;
.global .align 8 .u64 table[2] = {0, by_table};
.func (.param .b32 func_retval0) leaf(
    .param .b64 leaf_param_0
)
{
    .local .align 4 .b8 __local_depot0[16];
    ld.param.b64 %rd1, [leaf_param_0];
    ld.v2.b32 {%r1, %r2}, [%rd1]; // st.b32 in a comment {
    { .reg .pred p; @p atom.add.u32 %r1, [%rd1], 1; ld.shared::cta.b32 %r1, [%rd1];
}
    call.uni (retval0), leaf, (param0);
}
.func by_table()
{
    .local .align 4 .b8 __local_depot1[4];
    st.volatile.b32 [%rd1], %r1;
}
.visible .func unreached()
{
    ld.b32 %r1, [%rd1];
}
    .file 1 "odd {name = .entry x.cu"
.visible .entry kernel()
.maxntid 64, 1, 1
{
    .local .align 4 .b8 __local_depot3[100];
    ld.global.nc.b64 %rd1, [table+8];
    call.uni (retval0),
    leaf,
    (param0);
}
"#;

    #[test]
    fn a_kernel_is_charged_with_what_it_reaches() {
        let assembly = read(Gpu::Nvptx, PTX).unwrap();
        assert_eq!(assembly.kernels.len(), 1);
        let cost = assembly.kernels["kernel"];
        assert_eq!((cost.generic_accesses, cost.stack_bytes), (3, 116));
        assert_eq!(assembly.reached["leaf"].generic_accesses, 2);
        assert!(!assembly.reached.contains_key("unreached"));
    }
}
