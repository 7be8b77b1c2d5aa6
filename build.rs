//! Finds LLVM, reads its capabilities from its headers, and builds the C++ shim against them.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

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
const SHIM: [&str; 5] = ["analyses", "diagnostics", "ir", "libstdcxx", "passes"];

const C_INTERFACE: [(&str, &str); 2] = [("libLLVMCore.a", "Core.cpp.o"), ("libLLVMTarget.a", "Target.cpp.o")];

/// LLVM names a pass by its type, and the shim has that many.
const MOST_PASSES: &str = "48";

/// Each `cfg` name, with the header under `llvm/` and the text in it that show the capability. A version number would
/// not do, as vendors' builds take theirs from the next release.
const CAPABILITIES: [(&str, &str, &str); 7] = [
    ("has_codegen_callback", "Plugins/PassPlugin.h", "PreCodeGenCallback"),
    ("names_the_link_phase", "Passes/PassBuilder.h", "OptimizationLevel, ThinOrFullLTOPhase)>"),
    ("has_cluster_space", "Support/NVPTXAddrSpace.h", "ADDRESS_SPACE_SHARED_CLUSTER"),
    ("upgrades_kernel_annotations", "IR/AutoUpgrade.h", "UpgradeNVVMAnnotations"),
    // No header shows these three changes to the back ends, so they are tied to one that LLVM 22 made later.
    ("leaves_parameters_in_place", "Plugins/PassPlugin.h", "PreCodeGenCallback"),
    ("moves_from_constant_memory", "Plugins/PassPlugin.h", "PreCodeGenCallback"),
    ("optimises_odd_atomics", "Plugins/PassPlugin.h", "PreCodeGenCallback"),
];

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

    let capabilities = declare_capabilities(&headers);
    check_mirrored_enums()?;

    let mut shim = cc::Build::new();
    shim.define("SPACEFOLD_MOST_PASSES", MOST_PASSES);
    shim.define("SPACEFOLD_INFO_WORDS", if capabilities.contains(&"has_codegen_callback") { "5" } else { "4" });
    println!("cargo::rustc-env=SPACEFOLD_MOST_PASSES={MOST_PASSES}");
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
    shim.objects(c_interface()?);
    shim.files(SHIM.map(|name| format!("plugin/{name}.cpp"))).compile("spacefold_shim");

    // Another LLVM lacks some of the shim's functions. Bound late, they let the plugin load and name both versions.
    println!("cargo::rustc-link-arg-cdylib=-Wl,-z,lazy");

    // Unit tests have no host to lend them LLVM.
    println!("cargo::rustc-link-search=native={}", llvm_config("--libdir")?);
    Ok(())
}

/// LLVM's C interface, as objects. A statically linked host has only the part that it calls itself, so the plugin
/// carries its own. Where LLVM has no static libraries, every host of it is linked to libLLVM.
fn c_interface() -> Result<Vec<PathBuf>> {
    let (libraries, out) = (PathBuf::from(llvm_config("--libdir")?), PathBuf::from(env::var("OUT_DIR")?));
    let mut objects = Vec::new();
    // Conda's hosts are linked to libLLVM too. Its objects are compiled with `-fno-plt`, so their calls are bound at once,
    // and another LLVM could not load the plugin to be told that it is the wrong one.
    if libraries.with_file_name("conda-meta").exists() {
        return Ok(objects);
    }
    for (library, member) in C_INTERFACE.into_iter().filter(|(library, _)| libraries.join(library).exists()) {
        let mut extract = cc::Build::new().get_archiver();
        let status = extract.current_dir(&out).arg("x").arg(libraries.join(library)).arg(member).status()?;
        ensure!(status.success(), "cannot take {member} from {library}");
        // An LLVM that was built with LTO has bitcode there, which the linker may not read.
        objects.extend(fs::read(out.join(member))?.starts_with(b"\x7fELF").then(|| out.join(member)));
    }
    Ok(objects)
}

fn declare_capabilities(headers: &Path) -> Vec<&'static str> {
    let mut found = Vec::new();
    for (name, header, witness) in CAPABILITIES {
        println!("cargo::rustc-check-cfg=cfg({name})");
        let text = fs::read_to_string(headers.join("llvm").join(header)).unwrap_or_default();
        if text.split_whitespace().collect::<Vec<_>>().join(" ").contains(witness) {
            println!("cargo::rustc-cfg={name}");
            found.push(name);
        }
    }
    found
}

/// Writes constant assertions that the twin of each enum in `plugin/shim.h` has the same variants and numbers.
fn check_mirrored_enums() -> Result<()> {
    let mut checks = String::new();
    for line in fs::read_to_string("plugin/shim.h")?.lines().filter_map(|line| line.strip_prefix("enum class ")) {
        let (name, variants) = line.split_once(" : uint8_t { ").context("an enum in shim.h must fit one line")?;
        let variants: Vec<_> = variants.trim_end_matches(" };").split(", ").map(|it| format!("{name}::{it}")).collect();
        checks += &format!("const _: fn({name}) = |({})| ();\n", variants.join(" | "));
        for (number, variant) in variants.iter().enumerate() {
            checks += &format!("const _: () = assert!({variant} as u8 == {number});\n");
        }
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("mirrored.rs"), checks)?)
}

fn llvm_config(query: &str) -> Result<String> {
    let tool = env::var_os("LLVM_CONFIG").unwrap_or_else(|| format!("llvm-config-{LLVM_MAJOR}").into());
    let output = Command::new(&tool).arg(query).output().with_context(|| format!("cannot run {}", tool.display()))?;
    ensure!(output.status.success(), "{} {query} failed", tool.display());
    Ok(String::from_utf8(output.stdout)?.trim().to_owned())
}
