//! Finds the plugin and a clang that can load it.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, anyhow, bail, ensure};
use object::{Object, ObjectSection, ReadCache};

use crate::assembly::Gpu;
use crate::process;
use crate::unit::driver;

/// What `plugin/passes.cpp` leaves in the library's `.comment` section, before LLVM's version.
const STAMP: &str = "Spacefold for LLVM ";

#[derive(clap::Args)]
#[command(next_help_heading = "Toolchain")]
#[group(skip)]
pub struct Arguments {
    /// The compiler [default: the clang of the plugin's LLVM; for a project, each file's own]
    #[arg(long, value_name = "PATH", env = "SPACEFOLD_CLANG")]
    clang: Option<PathBuf>,
    /// The plugin [default: the one installed with this command]
    #[arg(long, value_name = "PATH", env = "SPACEFOLD_PLUGIN")]
    plugin: Option<PathBuf>,
    /// Options for the plugin, such as closed-world,max-clones=4
    #[arg(long, value_name = "LIST")]
    options: Option<String>,
}

#[derive(Clone)]
pub struct Plugin {
    pub path: PathBuf,
    /// The major version of the LLVM that it was built for.
    pub llvm: u32,
}

pub struct Toolchain {
    /// The compiler that the user named.
    pub chosen_clang: Option<PathBuf>,
    /// The newest first, and at least one.
    plugins: Vec<Plugin>,
    options: String,
    /// The answers of [`Self::plugin_for`], as a project names the same compiler for every file.
    checked: Mutex<BTreeMap<PathBuf, Result<Plugin, String>>>,
    /// The answers of [`Self::banner`].
    banners: Mutex<BTreeMap<PathBuf, String>>,
}

impl Toolchain {
    pub fn find(arguments: &Arguments) -> Result<Self> {
        let paths = match &arguments.plugin {
            Some(path) => vec![std::path::absolute(path)?],
            None => installed_plugins()?,
        };
        let mut plugins = paths.into_iter().map(Plugin::open).collect::<Result<Vec<_>>>()?;
        plugins.sort_by_key(|plugin| Reverse(plugin.llvm));
        let chosen_clang = arguments.clang.as_deref().map(program).transpose()?;
        Ok(Self {
            chosen_clang,
            plugins,
            options: arguments.options.clone().unwrap_or_default(),
            checked: Mutex::default(),
            banners: Mutex::default(),
        })
    }

    /// The compiler for input that names none.
    pub fn clang(&self) -> Result<PathBuf> {
        let matching = |plugin: &Plugin| {
            let names = [format!("clang-{}", plugin.llvm), format!("/usr/lib/llvm-{}/bin/clang", plugin.llvm)];
            names.iter().find_map(|name| which::which(name).ok())
        };
        let found = self.chosen_clang.clone().or_else(|| self.plugins.iter().find_map(matching));
        found
            .or_else(|| which::which("clang").ok())
            .with_context(|| format!("cannot find clang-{}; install it, or name it with --clang", self.plugins[0].llvm))
    }

    /// The plugin that was built for this compiler's LLVM, once the compiler has shown that it runs it.
    pub fn plugin_for(&self, clang: &Path) -> Result<Plugin> {
        let mut checked = self.checked.lock().unwrap_or_else(PoisonError::into_inner);
        let check = || self.check(clang).map_err(|error| format!("{error:#}"));
        checked.entry(clang.to_owned()).or_insert_with(check).clone().map_err(|message| anyhow!(message))
    }

    /// What a program prints for `--version`, which is nothing if that fails.
    pub fn banner(&self, program: &Path) -> String {
        let mut banners = self.banners.lock().unwrap_or_else(PoisonError::into_inner);
        let ask = || process::run(Command::new(program).arg("--version")).map(|it| it.stdout).unwrap_or_default();
        banners.entry(program.to_owned()).or_insert_with(ask).clone()
    }

    fn check(&self, clang: &Path) -> Result<Plugin> {
        let banner = self.banner(clang);
        let wanted = self.plugins[0].llvm;
        let llvm = major_after(&banner, "clang version ").with_context(|| {
            format!("{} is not clang, and only clang {wanted} can load the plugin", clang.display())
        })?;
        let Some(plugin) = self.plugins.iter().find(|plugin| plugin.llvm == llvm) else {
            let remedy = match llvm {
                19..=22 => format!("or install the plugin for LLVM {llvm} (scripts/install --llvm {llvm})"),
                _ => "as Spacefold supports LLVM 19 to 22".to_owned(),
            };
            bail!(
                "{} is LLVM {llvm}, but {} was built for LLVM {wanted}; use clang {wanted}, {remedy}",
                clang.display(),
                self.plugins[0].path.display(),
            );
        };
        // An empty file shows both a clang that exports no symbols to plugins and a misspelt option.
        let mut probe = Command::new(driver::front_end(clang));
        probe.args(["-cc1", "-O1", "-emit-llvm-only", "-x", "c", "-"]).arg(plugin.clang_flag());
        if let Err(error) = process::run(probe.env("SPACEFOLD_OPTIONS", self.options(""))) {
            // Each of the plugin's stages repeats a complaint about an option.
            let said = error.to_string();
            match said.lines().find_map(|line| line.split_once("SPACEFOLD_OPTIONS: ")) {
                Some((_, complaint)) => bail!("{complaint}"),
                None => return Err(error.context("the plugin does not load")),
            }
        }
        Ok(plugin.clone())
    }

    /// The plugin's options: the environment's, then a build's own, then this command's. The last one wins.
    pub fn options(&self, of_build: &str) -> String {
        let environment = std::env::var_os("SPACEFOLD_OPTIONS").unwrap_or_default();
        let all = format!("{},{of_build},{}", environment.display(), self.options);
        let words = all.split(|c: char| ",;".contains(c) || c.is_whitespace());
        words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(",")
    }
}

impl Plugin {
    fn open(path: PathBuf) -> Result<Self> {
        let file = File::open(&path).with_context(|| format!("cannot open the plugin {}", path.display()))?;
        let llvm =
            stamp(&ReadCache::new(file)).with_context(|| format!("{} is not a Spacefold plugin", path.display()))?;
        Ok(Self { path, llvm })
    }

    pub fn clang_flag(&self) -> String {
        format!("-fpass-plugin={}", self.path.display())
    }

    /// What makes a target's linker load the plugin, with these options.
    pub fn linker_flags(&self, gpu: Gpu, options: &str) -> Vec<String> {
        let path = self.path.display();
        let (load, with_options) = match gpu {
            // lld reads -mllvm before it loads pass plugins, so the option is unknown until -load has run.
            Gpu::Amdgpu => (
                format!("--load-pass-plugin={path}"),
                vec![format!("-mllvm=-load={path}"), format!("-mllvm=-spacefold-options={options}")],
            ),
            // This linker has no -load, so the plugin also reads its options from one of LLVM's.
            Gpu::Nvptx => (
                format!("--plugin-opt=-load-pass-plugin={path}"),
                vec![format!("--plugin-opt=-print-changed-diff-path=spacefold-options={options}")],
            ),
        };
        [load].into_iter().chain(with_options.into_iter().filter(|_| !options.is_empty())).collect()
    }
}

fn stamp(file: &ReadCache<File>) -> Option<u32> {
    let comment = object::File::parse(file).ok()?.section_by_name(".comment")?.data().ok()?;
    major_after(&String::from_utf8_lossy(comment), STAMP)
}

fn major_after(text: &str, label: &str) -> Option<u32> {
    text.split_once(label)?.1.split('.').next()?.parse().ok()
}

/// The library beside this program in cargo's output, or else those in `../lib` of an installation.
fn installed_plugins() -> Result<Vec<PathBuf>> {
    let program = std::env::current_exe().context("cannot tell where this program is")?;
    let built = program.with_file_name("libspacefold.so");
    if built.exists() {
        return Ok(vec![built]);
    }
    let lib = program.ancestors().nth(2).unwrap_or(Path::new("/")).join("lib");
    let is_plugin = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        name.starts_with("libspacefold-") && name.ends_with(".so")
    };
    let entries = fs::read_dir(&lib).into_iter().flatten().flatten();
    let mut found: Vec<_> = entries.map(|entry| entry.path()).filter(is_plugin).collect();
    found.sort();
    ensure!(
        !found.is_empty(),
        "there is no plugin in {}; run scripts/install, or name it with --plugin",
        lib.display()
    );
    Ok(found)
}

/// The absolute path of a program that the user named by path or by name.
pub fn program(name: &Path) -> Result<PathBuf> {
    which::which(name).ok().with_context(|| format!("cannot find the program {}", name.display()))
}

/// A tool such as `opt` from the same installation as clang.
pub fn llvm_tool(clang: &Path, name: &str, llvm: u32) -> Result<PathBuf> {
    let beside = clang.canonicalize()?.with_file_name(name);
    which::which(beside).or_else(|_| which::which(format!("{name}-{llvm}"))).ok().with_context(|| {
        let package = match name {
            "ld.lld" => "lld",
            "clang-nvlink-wrapper" => "clang-tools",
            _ => "llvm",
        };
        format!("cannot find {name} beside {}; on Debian it is in the package {package}-{llvm}", clang.display())
    })
}
