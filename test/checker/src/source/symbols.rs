//! What the assembler and the linker would refuse in code that the back end accepts.

use crate::llvm::Module;
use anyhow::{Result, bail};

const SHARED: u32 = 3;

/// The names that a link leaves visible: all that are exported and not hidden, as in `ld.lld` and
/// `clang-nvlink-wrapper`.
pub fn visible(module: &Module) -> Vec<String> {
    let defined = module.functions().chain(module.variables()).filter(|symbol| !symbol.is_declaration());
    defined.filter(|symbol| symbol.is_exported() && !symbol.is_hidden()).map(|symbol| symbol.name()).collect()
}

/// Requires that a whole program uses only what it or the runtime defines.
pub fn check_defined(module: &Module) -> Result<()> {
    for symbol in module.functions().chain(module.variables()) {
        let name = symbol.name();
        let is_dynamic_shared = symbol.ty().space() == Some(SHARED);
        let is_provided = name.starts_with("llvm.") || matches!(&*name, "malloc" | "free") || is_dynamic_shared;
        if symbol.is_declaration() && symbol.is_used() && !is_provided {
            bail!("undefined symbol: {name}");
        }
    }
    Ok(())
}

/// Applies two rules of `ptxas`: no initialiser holds a shared address, and no function declares a register twice.
pub fn check_ptx(ptx: &str) -> Result<()> {
    fn names(text: &str) -> impl Iterator<Item = &str> {
        text.split(|c: char| !c.is_ascii_alphanumeric() && !"_$".contains(c))
    }
    let directives = || ptx.lines().map(str::trim).filter(|line| line.starts_with('.'));
    let shared = directives().filter(|line| line.split(' ').any(|word| word == ".shared"));
    let shared: Vec<_> = shared.filter_map(|line| names(line.rsplit(' ').next()?).next()).collect();
    for (_, initialiser) in directives().filter_map(|line| line.split_once(" = ")) {
        if let Some(name) = names(initialiser).find(|name| shared.contains(name)) {
            bail!("shared address in an initialiser: {name}");
        }
    }
    for function in ptx.split("\n}") {
        let mut declared: Vec<_> =
            function.lines().filter_map(|line| line.trim().strip_prefix(".reg .pred ")).collect();
        declared.sort_unstable();
        if let Some(pair) = declared.windows(2).find(|pair| pair[0] == pair[1]) {
            bail!("register declared twice: {}", pair[0].trim_end_matches(';'));
        }
    }
    Ok(())
}
