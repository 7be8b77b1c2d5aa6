//! Builds the C++ shim and the tap for clang, and links the shared LLVM that the plugin will find its symbols in.

use std::process::Command;

fn llvm_config(query: &str) -> String {
    let program = std::env::var("LLVM_CONFIG").unwrap_or_else(|_| "llvm-config-22".into());
    let output = Command::new(&program)
        .arg(query)
        .output()
        .unwrap_or_else(|error| panic!("cannot run {program} (set LLVM_CONFIG): {error}"));
    assert!(output.status.success(), "{program} {query} failed");
    String::from_utf8_lossy(&output.stdout).trim().to_owned()
}

fn main() {
    println!("cargo::rerun-if-changed=shim");
    println!("cargo::rerun-if-env-changed=LLVM_CONFIG");
    let mut cpp = cc::Build::new();
    cpp.cpp(true)
        .std("c++17")
        .opt_level(0)
        .debug(false)
        .flag("-fno-exceptions")
        .flag("-fno-rtti")
        .flag("-isystem")
        .flag(llvm_config("--includedir"));
    let tap = format!("{}/libtap.so", std::env::var("OUT_DIR").expect("cargo sets it"));
    let status = cpp.get_compiler().to_command().args(["-shared", "shim/tap.cpp", "-o", &tap]).status();
    assert!(status.is_ok_and(|status| status.success()), "cannot build shim/tap.cpp");
    println!("cargo::rustc-env=TAP_PLUGIN={tap}");
    cpp.file("shim/pipeline.cpp").compile("pipeline");
    let libraries = llvm_config("--libdir");
    println!("cargo::rustc-link-search=native={libraries}");
    println!("cargo::rustc-link-lib=dylib=LLVM-22");
    println!("cargo::rustc-link-arg=-Wl,-rpath,{libraries}");
    println!("cargo::rustc-env=LLVM_BIN={}", llvm_config("--bindir"));
}
