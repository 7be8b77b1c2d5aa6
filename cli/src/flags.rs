//! `spacefold flags`: what to add to a clang command line.

use std::borrow::Cow;
use std::process::ExitCode;

use anyhow::Result;

use crate::toolchain::{self, Plugin, Toolchain};

/// The first clang that loads `-fpass-plugin` before it reads `-mllvm`.
const LOADS_EARLY: u32 = 22;

#[derive(clap::Args)]
pub struct Arguments {
    /// Only the flags for compiling
    #[arg(long, conflicts_with = "link")]
    compile: bool,
    /// Only the flags for linking, which matter with -fgpu-rdc
    #[arg(long)]
    link: bool,
    #[command(flatten)]
    toolchain: toolchain::Arguments,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    let toolchain = Toolchain::find(&arguments.toolchain)?;
    let plugin = toolchain.plugin_for(&toolchain.clang()?)?;
    let options = arguments.toolchain.options.as_deref();
    let mut flags = Vec::new();
    if !arguments.link {
        flags.extend(compile_flags(&plugin, options));
    }
    if !arguments.compile {
        flags.extend(link_flags(&plugin, options));
    }
    let words = flags.iter().map(|flag| shell_word(flag)).collect::<Result<Vec<_>>>()?;
    crate::print(&format!("{}\n", words.join(" ")))?;
    Ok(ExitCode::SUCCESS)
}

fn compile_flags(plugin: &Plugin, options: Option<&str>) -> Vec<String> {
    let mut flags = vec![plugin.clang_flag()];
    if let Some(options) = options {
        if plugin.llvm < LOADS_EARLY {
            flags.push(format!("-fplugin={}", plugin.path.display()));
        }
        // HIP would hand a plain -mllvm to a linker that has not loaded the plugin.
        flags.extend(["-Xclang", "-mllvm", "-Xclang", &format!("-spacefold-options={options}")].map(String::from));
    }
    flags
}

fn link_flags(plugin: &Plugin, options: Option<&str>) -> Vec<String> {
    let path = plugin.path.display();
    let mut for_lld = vec![format!("--load-pass-plugin={path}")];
    if let Some(options) = options {
        // lld reads -mllvm before it loads pass plugins, so the option is unknown until -load has run.
        for_lld.extend([format!("-mllvm=-load={path}"), format!("-mllvm=-spacefold-options={options}")]);
    }
    // A command with no device link must not warn about these, as the build may have -Werror.
    let mut flags = vec!["--start-no-unused-arguments".to_owned()];
    flags.extend(for_lld.into_iter().flat_map(|flag| ["-Xoffload-linker-amdgcn-amd-amdhsa".to_owned(), flag]));
    flags.push("--end-no-unused-arguments".to_owned());
    flags
}

/// `$(spacefold flags)` would keep quotes as they are, so only a word that needs them gets them.
fn shell_word(word: &str) -> Result<Cow<'_, str>> {
    let plain = word.chars().all(|c| !c.is_ascii() || c.is_ascii_alphanumeric() || "-_=+,./:@".contains(c));
    Ok(if plain { word.into() } else { shlex::try_quote(word)? })
}
