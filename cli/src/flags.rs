//! `spacefold flags`: what to add to a clang command line.

use std::borrow::Cow;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use xxhash_rust::xxh3::xxh3_64;

use crate::assembly::Gpu;
use crate::toolchain::{self, Plugin, Toolchain};
use crate::tune::File;

/// In this version `clang-linker-wrapper` optimises by itself, and takes no flags for the device's linker.
const OPTIMISES_IN_WRAPPER: u32 = 19;

#[derive(clap::Args)]
pub struct Arguments {
    /// Only the flags for compiling
    #[arg(long, conflicts_with = "link")]
    compile: bool,
    /// Only the flags for linking, which matter with -fgpu-rdc, -foffload-lto and OpenMP
    #[arg(long)]
    link: bool,
    /// For OpenMP offload, whose accesses are narrowed in the device link
    #[arg(long)]
    openmp: bool,
    /// The file that `spacefold tune` wrote
    #[arg(long, value_name = "FILE")]
    decisions: Option<PathBuf>,
    #[command(flatten)]
    toolchain: toolchain::Arguments,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    let decisions = arguments.decisions.as_deref().map(File::open).transpose()?;
    let toolchain = Toolchain::find(&arguments.toolchain)?;
    let plugin = toolchain.plugin_for(&toolchain.clang()?)?;
    // The environment's are spelt out, so that ccache sees them.
    let options = toolchain.options("");
    let mut flags = Vec::from_iter(arguments.openmp.then(|| "-foffload-lto".to_owned()));
    if !arguments.link {
        flags.extend(compile_flags(&plugin, &options, decisions.as_ref()));
    }
    if !arguments.compile {
        flags.extend(link_flags(&plugin, &options, arguments.openmp));
    }
    let words = flags.iter().map(|flag| shell_word(flag)).collect::<Result<Vec<_>>>()?;
    crate::print(&format!("{}\n", words.join(" ")))?;
    Ok(ExitCode::SUCCESS)
}

pub fn compile_flags(plugin: &Plugin, options: &str, decisions: Option<&File>) -> Vec<String> {
    // ccache looks at the file that -fplugin names, and before 22 clang knows our options only through it.
    let mut flags = vec![plugin.clang_flag(), format!("-fplugin={}", plugin.path.display())];
    // HIP would hand a plain -mllvm to a linker that has not loaded the plugin.
    let for_llvm = |option: String| ["-Xclang", "-mllvm", "-Xclang", &option].map(String::from);
    if !options.is_empty() {
        flags.extend(for_llvm(format!("-spacefold-options={options}")));
    }
    if let Some(File { path, decisions }) = decisions {
        let digest = xxh3_64(decisions.to_text().as_bytes());
        flags.extend(for_llvm(format!("-spacefold-decisions-file={}", path.display())));
        // Make sees a change by the first of these, and ccache by the second, which nothing else reads.
        flags.extend(["-Xclang".to_owned(), format!("-fdepfile-entry={}", path.display())]);
        flags.push(format!("-fplugin-arg-spacefold-{digest:016x}"));
    }
    flags
}

fn link_flags(plugin: &Plugin, options: &str, is_openmp: bool) -> Vec<String> {
    // A command with no device link must not warn about these, as the build may have -Werror.
    let mut flags = vec!["--start-no-unused-arguments".to_owned()];
    let to = |gpu: Gpu, flag: &str| [format!("-Xoffload-linker-{}", gpu.triple()), flag.to_owned()];
    let [for_amdgpu, for_nvptx] = [Gpu::Amdgpu, Gpu::Nvptx].map(|gpu| plugin.linker_flags(gpu, options));
    if plugin.llvm == OPTIMISES_IN_WRAPPER && is_openmp {
        flags.extend(
            for_nvptx.iter().flat_map(|it| ["-Xlinker".to_owned(), it.replacen("--plugin-opt", "--offload-opt", 1)]),
        );
    } else {
        flags.extend(for_amdgpu.iter().flat_map(|flag| to(Gpu::Amdgpu, flag)));
        // HIP's default driver gives lld the flags of every target, and lld ignores what follows --plugin. Under the
        // other driver, that is the third word.
        let hidden =
            |flag| [to(Gpu::Amdgpu, "--plugin"), to(Gpu::Nvptx, flag), to(Gpu::Amdgpu, "--plugin=none")].concat();
        flags.extend(
            for_nvptx.iter().map(String::as_str).filter(|_| plugin.llvm > OPTIMISES_IN_WRAPPER).flat_map(hidden),
        );
    }
    flags.push("--end-no-unused-arguments".to_owned());
    flags
}

/// `$(spacefold flags)` would keep quotes as they are, so only a word that needs them gets them.
fn shell_word(word: &str) -> Result<Cow<'_, str>> {
    let plain = word.chars().all(|c| !c.is_ascii() || c.is_ascii_alphanumeric() || "-_=+,./:@".contains(c));
    Ok(if plain { word.into() } else { shlex::try_quote(word)? })
}
