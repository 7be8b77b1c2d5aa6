//! Reads PTX as LLVM and nvcc write it.

use std::collections::HashSet;

use super::{Counts, Kernel, Parsed, Symbol};

pub(super) fn parse(text: &str) -> Parsed<'_> {
    let mut parsed = Parsed::default();
    // The function whose header came last, and whether it is a kernel. It is a definition if a brace follows.
    let mut header = None;
    let mut body = Symbol::default();
    let mut depth = 0;
    // The shared variables, and each variable that an initialiser casts, after the initialiser's name.
    let (mut shared, mut casts) = (HashSet::new(), Vec::new());
    for line in code_lines(text) {
        if line.starts_with('.') && line.contains(".shared ") {
            shared.insert(declared_name(line));
        }
        if depth == 0 {
            if let Some(function) = function_header(line) {
                header = Some(function);
            } else if let Some((declaration, value)) = line.split_once('=') {
                let name = declared_name(declaration);
                parsed.symbols.insert(name, Symbol { mentions: words(value).collect(), ..Symbol::default() });
                let cast = value.split("generic(").skip(1).filter_map(|operand| words(operand).next());
                casts.extend(cast.map(|variable| (name, variable)));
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
                    parsed.kernels.insert(name.to_owned(), Kernel::default());
                }
            }
        }
    }
    for (holder, variable) in casts {
        parsed.symbols[holder].counts.static_casts += u64::from(shared.contains(variable));
    }
    parsed
}

/// The lines without their comments. A block comment divides its line.
fn code_lines(text: &str) -> Vec<&str> {
    let (mut pieces, mut in_comment) = (Vec::new(), false);
    // A file's name may hold anything.
    for mut rest in text.lines().filter(|line| !line.trim_start().starts_with(".file")) {
        loop {
            if in_comment {
                let Some((_, after)) = rest.split_once("*/") else { break };
                (rest, in_comment) = (after, false);
            }
            let code = rest.split_once("//").map_or(rest, |(code, _)| code);
            let block = code.find("/*");
            pieces.push(code[..block.unwrap_or(code.len())].trim());
            let Some(start) = block else { break };
            (rest, in_comment) = (&rest[start + 2..], true);
        }
    }
    pieces
}

/// Reads `.shared .align 4 .b8 NAME[16]`.
fn declared_name(declaration: &str) -> &str {
    declaration.split('[').next().and_then(|start| words(start).last()).unwrap_or_default()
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
        count_instruction(opcode, &mut function.counts);
        // Before LLVM 21 a callee stands on a line of its own, where an opcode would.
        function.mentions.extend(words(opcode).filter(|_| !opcode.contains('.')).chain(tokens.flat_map(words)));
    }
}

fn count_instruction(opcode: &str, counts: &mut Counts) {
    counts.constant_casts += u64::from(opcode.starts_with("cvta.const"));
    let mut parts = opcode.split(['.', ':']);
    let is_load = match (parts.next(), parts.clone().next()) {
        (Some("ld" | "ldu"), Some(_)) | (Some("wmma"), Some("load")) => true,
        (Some("st" | "atom" | "red"), Some(_)) | (Some("wmma"), Some("store")) => false,
        _ => return,
    };
    counts.read_only_loads += u64::from(parts.clone().any(|part| part == "nc"));
    match parts.find(|part| matches!(*part, "global" | "shared" | "local" | "const" | "param")) {
        Some("param") => {}
        Some("local") => counts.stack_accesses += 1,
        space => {
            counts.generic_accesses += u64::from(space.is_none());
            counts.constant_accesses += u64::from(space == Some("const"));
            counts.reads += u64::from(is_load);
            counts.writes += u64::from(!is_load);
        }
    }
}

/// Identifiers, without registers and numbers.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| !c.is_alphanumeric() && !"_$%".contains(c));
    words.filter(|word| word.starts_with(|c: char| c != '%' && !c.is_ascii_digit()))
}
