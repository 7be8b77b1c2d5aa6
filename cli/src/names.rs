//! Symbols and other text of the user's, made fit to read.

/// Template arguments that are longer than this keep only their ends.
const LONG_ARGUMENTS: usize = 48;
const LONG_NAME: usize = 120;

/// A C++ or Rust symbol as its author wrote it. Any other name stays as it is.
pub fn demangle(symbol: &str) -> String {
    // A copy of a function has a suffix after a dot, which NVPTX spells "_$_".
    let base = spacefold_decisions::lasting_name(symbol).split('.').next().unwrap_or(symbol);
    let base = base.split("_$_").next().unwrap_or(base);
    // nvcc puts this before a static kernel in relocatable code.
    let base = base.strip_prefix("__nv_static_").and_then(|rest| Some(&rest[rest.find("__Z")? + 1..])).unwrap_or(base);
    if let Ok(name) = rustc_demangle::try_demangle(symbol) {
        return format!("{name:#}");
    }
    // Without the prefix, "f" would be read as the type float.
    let name = base.starts_with("_Z").then(|| cpp_demangle::Symbol::new(base).ok()?.demangle().ok()).flatten();
    name.unwrap_or_else(|| symbol.to_owned())
}

/// A name for a line of text. JSON has the whole of it.
pub fn short(name: &str) -> String {
    keep_ends(&without_long_arguments(name), LONG_NAME)
}

/// The same for a sentence that holds names.
pub fn short_sentence(text: &str) -> String {
    keep_ends(&without_long_arguments(text), 2 * LONG_NAME - 20)
}

fn without_long_arguments(text: &str) -> String {
    let (mut short, mut depth, mut start) = (String::new(), 0, 0);
    for (at, c) in text.char_indices() {
        if c == '<' {
            if depth == 0 {
                short.push_str(&text[start..at]);
                start = at;
            }
            depth += 1;
        } else if c == '>' && depth > 0 {
            depth -= 1;
            if depth == 0 {
                short.push_str(&keep_ends(&text[start..at], LONG_ARGUMENTS));
                start = at;
            }
        }
    }
    short + &text[start..]
}

fn keep_ends(text: &str, most: usize) -> String {
    let length = text.chars().count();
    if length <= most {
        return text.to_owned();
    }
    let end = (most - 3) / 2;
    text.chars().take(end).chain("...".chars()).chain(text.chars().skip(length - end)).collect()
}

/// With nothing that a terminal would obey.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() && !"\n\t".contains(c) { shown.extend(c.escape_unicode()) } else { shown.push(c) }
    }
    shown
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_name_keeps_what_tells_it_apart() {
        let name = format!("void gemm<First, {}Last>(int*)", "Tile<64, 64>, ".repeat(40));
        assert_eq!(short(&name), "void gemm<First, Tile<64, 64>, ...4>, Tile<64, 64>, Last>(int*)");
        assert_eq!(short("operator<(a, b)"), "operator<(a, b)");
    }
}
