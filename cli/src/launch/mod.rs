//! `spacefold launch`: a compiler launcher that has clang and the plugin do what nvcc was asked to.
//!
//! Clang takes the places of nvcc's two compilers. nvcc's own `ptxas` and `fatbinary` run between them, with the flags
//! that nvcc would give them. Nothing is written until all has succeeded, so nvcc can always take over.

mod object;

use std::ffi::OsString;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, ensure};

use crate::nvcc::{self, Compile, Dependencies, Request, Translation};
use crate::process::{self, Place};
use crate::toolchain::{self, Toolchain};
use crate::tune::File;
use crate::{flags, sandbox};

#[derive(clap::Args)]
pub struct Arguments {
    /// nvcc and its arguments
    #[arg(value_name = "COMMAND", required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
    /// The file that `spacefold tune` wrote
    #[arg(long, value_name = "FILE")]
    decisions: Option<PathBuf>,
    #[command(flatten)]
    toolchain: toolchain::Arguments,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    let decisions = arguments.decisions.as_deref().map(File::open).transpose()?;
    let (program, words) = (Path::new(&arguments.command[0]), &arguments.command[1..]);
    let mut subject = "the command".to_owned();
    let Err(why) = compile(arguments, decisions.as_ref(), &mut subject) else { return Ok(ExitCode::SUCCESS) };
    let name = program.file_name().unwrap_or_default().display();
    crate::say(&format!("{subject} goes to {name} unchanged: {}", process::first_error(&why)));
    Err(Command::new(program).args(words).exec()).with_context(|| format!("cannot run {}", program.display()))
}

/// `subject` becomes the source file, once that is known.
fn compile(arguments: &Arguments, decisions: Option<&File>, subject: &mut String) -> Result<()> {
    let (program, words) = (Path::new(&arguments.command[0]), &arguments.command[1..]);
    ensure!(nvcc::is_nvcc(program), "only nvcc's commands are translated");
    let scratch = sandbox::temporary_directory()?;
    let compile = Compile::of(program, words, &Place::here(), scratch.path())?;
    let compile = compile.context("it does not compile one CUDA file to an object")?;
    subject.clone_from(&compile.source);
    ensure!(Path::new(&compile.devices[0].ptx).starts_with(scratch.path()), "it keeps nvcc's intermediate files");
    let source = Path::new(&compile.source).canonicalize().context("cannot open it")?;
    ensure!(!decisions.is_some_and(|file| file.leaves_to_nvcc(&source)), "the decisions file says so");

    let toolchain = Toolchain::find(&arguments.toolchain)?;
    let clang = toolchain.clang()?;
    let plugin = toolchain.plugin_for(&clang)?;
    let (translation, request) = (Translation::of(&compile, plugin.llvm)?, Request::of(words)?);
    let with_plugin = flags::compile_flags(&plugin, &toolchain.options(&nvcc::options()), decisions);

    let (mut lists, mut messages) = (Vec::new(), Vec::new());
    let mut clang = |arguments: &[String]| {
        lists.push(scratch.path().join(format!("{}.d", lists.len())));
        let mut clang = Command::new(&clang);
        clang
            .args(arguments)
            .args([if request.without_system { "-MMD" } else { "-MD" }, "-MTobject", "-MF"])
            .args(lists.last());
        clang
    };
    for (device, arguments) in compile.devices.iter().zip(&translation.devices) {
        process::run(clang(arguments).args(&with_plugin).args(["-S", "-o", &device.ptx]))?;
        for ptxas in &device.ptxas {
            messages.extend(ptxas.run(&compile.place)?.stderr);
        }
    }
    let (image, object) = (scratch.path().join("device.fatbin"), scratch.path().join("host.o"));
    let mut fatbinary = compile.fatbinary.clone();
    fatbinary.0.retain(|word| !word.starts_with("--embedded-fatbin=") && !word.starts_with("--create="));
    fatbinary.0.push(format!("--create={}", image.display()));
    fatbinary.run(&compile.place)?;
    let mut host = clang(&translation.host);
    host.args(["-Xclang", "-fcuda-include-gpubinary", "-Xclang"]).arg(image).args(["-c", "-o"]).arg(&object);
    messages.extend(process::run(&mut host)?.stderr);

    let mut dependencies = Dependencies::read(lists.iter().rev())?;
    nvcc::check_sources(&compile, &dependencies)?;
    object::finish(&compile.place, &object, &compile.object)?;
    if let Some(file) = &compile.dependency_file {
        dependencies.add(&plugin.path);
        std::fs::write(file, dependencies.rule(&request, &compile.object))
            .with_context(|| format!("cannot write {file}"))?;
    }
    _ = std::io::stderr().write_all(&messages);
    Ok(())
}
