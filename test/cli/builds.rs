//! The plugin in real builds, with the flags that `spacefold flags` prints.

use std::fs;

use crate::support::*;

/// The assembly of a device compile.
fn compile(scratch: &Scratch, language: &[&str], file: &str, flags: &[String]) -> String {
    let device_only = file.ends_with(".cu").then_some("--offload-device-only");
    scratch
        .command("clang")
        .args(language)
        .args(device_only)
        .args(flags)
        .args(["-Werror", "-S", "-o-", file])
        .succeeds()
}

#[test]
fn clang_compiles_cuda_hip_and_opencl_with_and_without_debug_information() {
    let scratch = Scratch::new();
    let flags = scratch.flags(&[]);
    for (language, file) in [(CUDA, "gather.cu"), (HIP, "gather.cu"), (OPENCL, "gather.cl")] {
        assert!(generic_accesses(&compile(&scratch, language, file, &[])) > 0, "{language:?}");
        assert_eq!(generic_accesses(&compile(&scratch, language, file, &flags)), 0, "{language:?}");

        // Optimised CUDA gets full debug information only on request.
        let full = if language == CUDA { "--cuda-noopt-device-debug" } else { "-gdwarf-5" };
        let debug = [language, &["-g", full, "-fverify-intermediate-code"]].concat();
        let assembly = compile(&scratch, &debug, file, &flags);
        assert_eq!(generic_accesses(&assembly), 0, "{debug:?}");
        assert!(assembly.contains(".debug_info") && assembly.contains("\t.loc\t"), "{debug:?}");
    }
}

#[test]
fn options_reach_the_compiler() {
    let scratch = Scratch::new();
    let off = scratch.flags(&["--options", "max-clones=2,no-auto"]);
    for language in [CUDA, HIP] {
        let stock = generic_accesses(&compile(&scratch, language, "gather.cu", &[]));
        assert_eq!(generic_accesses(&compile(&scratch, language, "gather.cu", &off)), stock);
    }
    // Without -fgpu-rdc, HIP runs lld in each compile.
    let options = scratch.flags(&["--compile", "--options", "closed-world"]);
    scratch.command("clang").args(HIP).args(options).args(["--offload-device-only", "-c", "gather.cu"]).succeeds();
}

#[test]
fn the_device_link_of_relocatable_code_runs_the_plugin() {
    let scratch = Scratch::new();
    let link = |flags: &[String]| {
        let device = ["-fgpu-rdc", "--offload-device-only", "--no-gpu-bundle-output", "-Werror"];
        scratch
            .command("clang")
            .args(HIP)
            .args(device)
            .args(flags)
            .args(["caller.hip", "callee.hip", "-olinked"])
            .succeeds();
        let code = scratch.command("llvm-objdump").args(["-d", "linked"]).succeeds();
        assert!(code.contains("<caller>:"));
        generic_accesses(&code)
    };
    let stock = link(&[]);
    assert!(stock > 0);
    assert_eq!(link(&scratch.flags(&["--compile"])), stock);
    assert_eq!(link(&scratch.flags(&[])), 0);
    assert_eq!(link(&scratch.flags(&["--link", "--options", "closed-world"])), 0);
    assert_eq!(link(&scratch.flags(&["--link", "--options", "no-auto"])), stock);
}

#[test]
fn host_code_is_unchanged_byte_for_byte() {
    let scratch = Scratch::new();
    let flags = scratch.flags(&["--options", "closed-world,int-ptr"]);
    // Clang otherwise derives the unit's id from its flags.
    let host = ["--offload-host-only", "-cuid=fixed", "-include", "launch.h"];
    let plain = ["-xc++", "-O3", "-Wno-ignored-attributes", "-Wno-unknown-attributes", "-g"];
    for language in [[CUDA, &host].concat(), [HIP, &host].concat(), plain.to_vec(), [&plain[..], &["-flto"]].concat()] {
        let object = |flags: &[String]| {
            scratch.command("clang").args(&language).args(flags).args(["-c", "gather.cu", "-ohost.o"]).succeeds();
            fs::read(scratch.path("host.o")).unwrap()
        };
        assert!(object(&[]) == object(&flags), "{language:?}");
    }
}

#[test]
#[ignore = "needs a rustc that is built on the plugin's LLVM"]
fn rustc_loads_the_plugin_for_an_nvptx_kernel() {
    let scratch = Scratch::new();
    let compile = |flags: &[String]| {
        let mut rustc = scratch.command("rustc");
        rustc.env("RUSTC_BOOTSTRAP", "1").args(["--edition=2024", "--crate-type=lib", "-O", "--emit=asm=-"]);
        rustc.args(["--target=nvptx64-nvidia-cuda", "-Ctarget-cpu=sm_80", "follow.rs"]).args(flags).succeeds()
    };
    // The flag's value is split at spaces.
    fs::copy(plugin(), scratch.path("plugin.so")).unwrap();
    assert_eq!(generic_accesses(&compile(&[])), 1);
    let ptx = compile(&["-Zllvm-plugins=./plugin.so".to_owned()]);
    assert!(generic_accesses(&ptx) == 0 && ptx.contains("st.global"), "{ptx}");
}
