//! Finds LLVM and builds the C++ shim against its headers.

use std::env;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};

const LLVM_MAJOR: u32 = if cfg!(feature = "llvm19") {
    19
} else if cfg!(feature = "llvm20") {
    20
} else if cfg!(feature = "llvm21") {
    21
} else {
    22
};
const SHIM: [&str; 5] = ["analyses", "diagnostics", "ir", "passes", "walk"];

fn main() {
    println!("cargo::rerun-if-changed=plugin");
    println!("cargo::rerun-if-env-changed=LLVM_CONFIG");
    if let Err(cause) = build() {
        println!("cargo::error={cause:#}");
        println!(
            "cargo::error=Spacefold needs LLVM {LLVM_MAJOR} with its headers. On Debian: \
             apt-get install llvm-{LLVM_MAJOR}-dev llvm-{LLVM_MAJOR}-tools clang-{LLVM_MAJOR} lld-{LLVM_MAJOR}. \
             Elsewhere, set LLVM_CONFIG to the path of its llvm-config."
        );
    }
}

fn build() -> Result<()> {
    let version = llvm_config("--version")?;
    ensure!(version.split('.').next() == Some(&LLVM_MAJOR.to_string()), "llvm-config belongs to LLVM {version}");
    let headers = PathBuf::from(llvm_config("--includedir")?);
    ensure!(
        headers.join("llvm/Passes/PassBuilder.h").exists(),
        "LLVM's headers are missing from {}",
        headers.display()
    );

    let mut shim = cc::Build::new();
    shim.cpp(true).debug(false).flag("-isystem").flag(&headers);
    if env::var("PROFILE")? == "release" {
        shim.define("NDEBUG", None);
    }
    // The flags carry LLVM's ABI choices: RTTI, exceptions and the C++ library.
    let flags = llvm_config("--cxxflags")?;
    for flag in flags.split_whitespace() {
        if ["-D", "-f", "-std"].iter().any(|kind| flag.starts_with(kind)) {
            shim.flag(flag);
        }
    }
    // Without RTTI the library also loads where LLVM was built without it, as rustc's is.
    shim.flag("-fno-rtti");
    shim.files(SHIM.map(|name| format!("plugin/{name}.cpp"))).compile("spacefold_shim");

    // Another LLVM lacks some of the shim's functions. Bound late, they let the plugin load and name both versions.
    println!("cargo::rustc-link-arg-cdylib=-Wl,-z,lazy");
    println!("cargo::rustc-env=SPACEFOLD_LLVM_MAJOR={LLVM_MAJOR}");

    // For the tests only: they run LLVM's tools, and unit tests have no host to lend them LLVM.
    println!("cargo::rustc-env=SPACEFOLD_LLVM_BIN={}", llvm_config("--bindir")?);
    println!("cargo::rustc-link-search=native={}", llvm_config("--libdir")?);
    Ok(())
}

fn llvm_config(query: &str) -> Result<String> {
    let tool = env::var_os("LLVM_CONFIG").unwrap_or_else(|| format!("llvm-config-{LLVM_MAJOR}").into());
    let output = Command::new(&tool).arg(query).output().with_context(|| format!("cannot run {}", tool.display()))?;
    ensure!(output.status.success(), "{} {query} failed", tool.display());
    Ok(String::from_utf8(output.stdout)?.trim().to_owned())
}
