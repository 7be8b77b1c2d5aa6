//! Reads PTX as LLVM and nvcc write it.

use std::collections::HashSet;

use super::loops::Flow;
use super::{Counts, Kernel, Parsed, Symbol};

/// What the driver and the device runtime define. Their frames and accesses are not the program's.
const RUNTIME: [&str; 4] = ["vprintf", "malloc", "free", "__assertfail"];
const RUNTIME_STARTS: [&str; 2] = ["cuda", "__cuda"];

/// The body of the function that is being read.
#[derive(Default)]
struct Body<'a> {
    symbol: Symbol<'a>,
    flow: Flow<'a>,
    /// A call may fill several lines.
    in_call: bool,
}

pub(super) fn parse(text: &str) -> Parsed<'_> {
    let mut parsed = Parsed::default();
    // The function whose header came last, and whether it is a kernel. It is a definition if a brace follows.
    let mut header = None;
    let (mut body, mut launch_bound) = (Body::default(), None);
    let mut depth = 0;
    // The shared variables, and each variable that an initialiser casts, after the initialiser's name.
    let (mut shared, mut casts) = (HashSet::new(), Vec::new());
    for line in code_lines(text) {
        if line.starts_with('.') && line.contains(".shared ") {
            shared.insert(declared_name(line));
        }
        if depth == 0 {
            let is_exported = line.starts_with(".visible") || line.starts_with(".weak");
            if let Some((name, is_kernel)) = function_header(line) {
                (header, launch_bound, body.symbol.is_exported) = (Some((name, is_kernel)), None, is_exported);
                let is_runtime = RUNTIME.contains(&name) || RUNTIME_STARTS.iter().any(|start| name.starts_with(start));
                parsed.imports.extend((line.starts_with(".extern") && !is_runtime && !is_kernel).then_some(name));
            } else if let Some(sides) = line.strip_prefix(".maxntid").or(line.strip_prefix(".reqntid")) {
                launch_bound = sides.split(',').map(|side| side.trim().parse::<u64>().ok()).product();
            } else if let Some((declaration, value)) = line.split_once('=') {
                let name = declared_name(declaration);
                parsed
                    .symbols
                    .entry(name)
                    .or_insert(Symbol { is_exported, ..Symbol::default() })
                    .mention(words(value), false);
                let cast = value.split("generic(").skip(1).filter_map(|operand| words(operand).next());
                casts.extend(cast.map(|variable| (name, variable)));
            } else if let Some(alias) = line.strip_prefix(".alias ") {
                let mut names = words(alias);
                let name = names.next().unwrap_or_default();
                parsed
                    .symbols
                    .entry(name)
                    .or_insert(Symbol { is_exported: true, ..Symbol::default() })
                    .mention(names, true);
            }
            // Before a body, only a pragma ends in a semicolon.
            if line.ends_with(';') && !line.starts_with(".pragma") {
                header = None;
            }
        } else {
            body.read_line(line);
        }
        let inside = depth > 0;
        depth = (depth + line.matches('{').count()).saturating_sub(line.matches('}').count());
        if inside && depth == 0 {
            let Body { mut symbol, flow, .. } = std::mem::take(&mut body);
            flow.finish(&mut symbol);
            if let Some((name, is_kernel)) = header.take() {
                parsed.symbols.insert(name, symbol);
                if is_kernel {
                    parsed.kernels.entry(name.to_owned()).or_insert(Kernel::default()).cost.widest_launch =
                        launch_bound;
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

pub(super) fn count_fragment(text: &str) -> Counts {
    let mut body = Body::default();
    code_lines(text).into_iter().for_each(|line| body.read_line(line));
    body.symbol.counts
}

impl<'a> Body<'a> {
    fn read_line(&mut self, line: &'a str) {
        for statement in line.split_inclusive(';') {
            self.read_statement(statement.trim_end_matches(';'));
            self.in_call &= !statement.ends_with(';');
        }
    }

    fn read_statement(&mut self, statement: &'a str) {
        let Self { symbol, flow, in_call } = self;
        // Inline assembly may put braces, a label and a predicate before the opcode.
        let tokens = statement.split(|c: char| c.is_whitespace() || "{}[".contains(c));
        let (mut tokens, mut is_guarded) = (tokens.filter(|token| !token.is_empty()), false);
        let opcode = loop {
            let Some(token) = tokens.next() else { return };
            match token.strip_suffix(':') {
                Some(label) => flow.label(label, symbol),
                None if token.starts_with('@') => is_guarded = true,
                None => break token,
            }
        };
        symbol.has_indirect_call |= statement.contains(".callprototype") || statement.contains(".calltargets");
        match opcode.split('.').find(|part| !part.is_empty()).unwrap_or_default() {
            "loc" => {}
            "local" => {
                let size = statement.split(['[', ']']).nth(1).and_then(|size| size.parse::<u64>().ok());
                symbol.frame_bytes += size.unwrap_or(0);
            }
            "bra" => flow.branch(tokens, is_guarded, symbol),
            "ret" | "exit" => flow.branch(std::iter::empty(), is_guarded, symbol),
            "alloca" => symbol.has_dynamic_stack = true,
            // The list of a `brx` has a label a line.
            _ if opcode.starts_with("$L__BB") => flow.branch(words(opcode), true, symbol),
            name => {
                *in_call |= name == "call";
                symbol.counts.calls += u64::from(name == "call");
                count_instruction(opcode, &mut symbol.counts);
                // Before LLVM 21 a callee stands on a line of its own, where an opcode would.
                symbol.mention(words(opcode).filter(|_| !opcode.contains('.')).chain(tokens.flat_map(words)), *in_call);
            }
        }
    }
}

fn count_instruction(opcode: &str, counts: &mut Counts) {
    counts.constant_casts += u64::from(opcode.starts_with("cvta.const"));
    let mut parts = opcode.split(['.', ':']);
    let is_load = match (parts.next(), parts.clone().next()) {
        (Some("ld" | "ldu"), Some(_)) | (Some("wmma"), Some("load")) => true,
        (Some("ldmatrix" | "mbarrier" | "stmatrix"), Some(kind)) if kind != "pending_count" => {
            counts.generic_accesses += u64::from(!parts.any(|part| part == "shared"));
            return;
        }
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
