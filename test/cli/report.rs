//! `spacefold report` on single files.

use std::fs;

use serde_json::json;

use crate::support::*;

#[test]
fn the_example_loses_its_generic_accesses() {
    let scratch = Scratch::new();
    fs::copy(checkout().join("examples/blur.cu"), scratch.path("-blür $1.cu")).unwrap();
    let unit = &scratch.report(&["./-blür $1.cu"])["units"][0];
    assert_eq!((&unit["file"], &unit["arch"]), (&json!("./-blür $1.cu"), &json!("sm_90")));
    assert_eq!(unit["kernels"][0]["name"], "blur(Signal const*, Filter)");
    assert_eq!(unit["kernels"][0]["symbol"], "_Z4blurPK6Signal6Filter");
    assert_no_generic_access_is_left(unit);
    assert_eq!(change(unit, "stack_bytes").0, 132);
    assert_eq!(unit["remaining"], json!([]));

    let text = scratch.spacefold(&["report", "--no-ptxas", "./-blür $1.cu"]).succeeds();
    assert!(
        text.contains("  verdict  stack bytes  generic in loops  stack in loops  generic accesses  kernel\n"),
        "{text}"
    );
    assert!(text.contains("\n1 kernel: 0 worse, 0 mixed, 1 better, 0 the same\n"), "{text}");
    assert!(text.contains("  blur(Signal const*, Filter)\n"), "{text}");
}

#[test]
fn the_counts_are_those_of_clang_s_own_output() {
    let scratch = Scratch::new();
    for language in [CUDA, HIP] {
        let stock = scratch
            .command("clang")
            .args(language)
            .args(["--offload-device-only", "-S", "-o-", "gather.cu"])
            .succeeds();
        let report = scratch.report(&[&["gather.cu", "--"], language].concat());
        assert_eq!(change(&report["units"][0], "generic_accesses"), (generic_accesses(&stock), 0));
    }
}

#[test]
fn each_language_and_processor_is_a_unit() {
    let scratch = Scratch::new();
    fs::copy(scratch.path("gather.cu"), scratch.path("gather.hip")).unwrap();
    let report = scratch.report(&["gather.cl", "gather.hip", "--arch", "gfx1100", "--", "--offload-arch=gfx90a"]);
    let units = report["units"].as_array().unwrap();
    let named: Vec<_> = units.iter().map(|unit| [&unit["file"], &unit["arch"]]).collect();
    assert_eq!(json!(named), json!([["gather.cl", "gfx1100"], ["gather.hip", "gfx1100"], ["gather.hip", "gfx90a"]]));
    for unit in units {
        assert_no_generic_access_is_left(unit);
        assert!(change(unit, "registers").1 > 0);
    }
}

#[test]
fn a_cu_file_is_hip_for_an_amd_gpu() {
    let scratch = Scratch::new();
    for arguments in [["gather.cu", "--arch", "gfx1100"], ["gather.cu", "--", "--offload-arch=gfx1100"]] {
        let unit = &scratch.report(&arguments)["units"][0];
        assert_eq!(unit["arch"], "gfx1100");
        assert_no_generic_access_is_left(unit);
    }
}

#[test]
fn a_copy_that_stays_has_its_size_and_advice() {
    let scratch = Scratch::new();
    scratch.write(
        "copy.cu",
        "struct Table { int cells[64]; };
         __constant__ Table original;
         __global__ void edit(int *at) {
           Table copy = original;
           copy.cells[at[0]] = 1;
           at[2] = copy.cells[at[1]];
         }",
    );
    let entry = &scratch.report(&["copy.cu"])["units"][0]["remaining"][0];
    assert_eq!((&entry["cause"], &entry["location"]["line"]), (&json!("KeptCopy"), &json!(5)), "{entry:#}");
    assert!(entry["message"].to_string().contains("256 bytes") && entry["advice"].is_string(), "{entry:#}");
}

#[test]
fn ir_is_read_as_text_and_as_bitcode() {
    let scratch = Scratch::new();
    for (language, arch, form, file) in [(CUDA, "sm_80", "-S", "unit.ll"), (HIP, "gfx942", "-c", "unit.bc")] {
        let emit = ["--offload-device-only", "--no-gpu-bundle-output", "-emit-llvm", "-Xclang", "-disable-llvm-passes"];
        scratch.command("clang").args(language).args(emit).args([form, "gather.cu", "-o", file]).succeeds();
        let unit = &scratch.report(&[file])["units"][0];
        assert_eq!(unit["arch"], arch);
        assert_no_generic_access_is_left(unit);
    }
}

#[test]
fn hidden_arguments_are_counted() {
    let scratch = Scratch::new();
    scratch.write(
        "hidden.ll",
        r#"define amdgpu_kernel void @"odd name"(ptr addrspace(1) %out) {
             %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
             store ptr addrspace(4) %hidden, ptr addrspace(1) %out
             ret void
           }
           define amdgpu_kernel void @f() { ret void }"#,
    );
    let kernels = &scratch.report(&["hidden.ll", "--arch", "gfx942"])["units"][0]["kernels"];
    assert_eq!((&kernels[0]["name"], &kernels[1]["name"]), (&json!("odd name"), &json!("f")));
    assert!(kernels[0]["after"]["hidden_arguments"].as_u64().unwrap() >= 13);
    assert_eq!(kernels[1]["after"]["hidden_arguments"], 0);
}

#[test]
fn what_remains_has_a_line_a_cause_and_advice() {
    let scratch = Scratch::new();
    let unit = &scratch.report(&["mixed.cu"])["units"][0];
    let remaining = unit["remaining"].as_array().unwrap();
    let mixed = remaining.iter().find(|entry| entry["cause"] == "MixedSpaces").unwrap_or_else(|| panic!("{unit:#}"));
    assert_eq!((&mixed["location"]["file"], &mixed["location"]["line"]), (&json!("mixed.cu"), &json!(9)));
    assert_eq!(mixed["function"], "either(int*, int)");

    let text = scratch.spacefold(&["report", "mixed.cu"]).succeeds();
    assert!(text.contains("What remains:\n    mixed.cu:9:"), "{text}");
    assert!(text.contains("[MixedSpaces] Keep each pointer to one kind of memory."), "{text}");
}

#[test]
fn many_kernels_with_nothing_to_show_share_a_line() {
    let scratch = Scratch::new();
    let empty: String = (0..30).map(|number| format!("__global__ void empty{number}() {{}}\n")).collect();
    scratch.write("many.cu", format!("#include \"gather.cu\"\n{empty}"));
    let text = scratch.spacefold(&["report", "many.cu"]).succeeds();
    assert!(
        text.contains("gather(int* const*, int)\n  30 of 31 kernels: unchanged") && !text.contains("empty"),
        "{text}"
    );
    assert_eq!(scratch.report(&["many.cu"])["units"][0]["kernels"].as_array().unwrap().len(), 31);
}

#[test]
fn limits_fail_on_the_kernels_that_are_over_them() {
    let scratch = Scratch::new();
    let report =
        |limits: &[&str]| scratch.spacefold(&[&["report", "--json", "--no-ptxas", "mixed.cu"], limits].concat());
    report(&["--max-generic=1", "--max-stack=128"]).succeeds();
    let (stdout, stderr) = report(&["--max-generic=0", "--max-stack=127"]).exits(1);
    assert_eq!(
        stderr,
        "spacefold: mixed.cu (sm_90): either(int*, int) has 1, over --max-generic 0\n\
         spacefold: mixed.cu (sm_90): scatter(int*) has 128, over --max-stack 127\n"
    );
    assert_eq!(json(&stdout)["over_limit"][1]["found"], 128);
}

#[test]
fn options_and_the_lack_of_optimisation_show() {
    let scratch = Scratch::new();
    let unit = &scratch.report(&["gather.cu", "--options", "no-auto"])["units"][0];
    assert_eq!(unit["kernels"][0]["before"], unit["kernels"][0]["after"]);
    let unit = &scratch.report(&["gather.cu", "--", "-O0"])["units"][0];
    assert!(unit["notes"].to_string().contains("without optimisation"), "{unit}");
}

#[test]
fn a_file_that_only_the_plugin_can_compile_has_no_figures_before() {
    let scratch = Scratch::new();
    scratch.write(
        "table.hip",
        "__global__ void pick(float *out, int which) {
           __shared__ float a[32], b[32];
           float *buffers[] = {a, b};
           buffers[which][threadIdx.x] = *out;
           __syncthreads();
           *out = a[1] + b[2];
         }",
    );
    let unit = &scratch.report(&["table.hip"])["units"][0];
    assert!(unit["kernels"][0]["before"].is_null() && unit["kernels"][0]["after"].is_object(), "{unit:#}");
    assert!(unit["notes"].to_string().contains("compiles only with the plugin"), "{unit:#}");
}

#[test]
fn ptxas_tells_registers_and_its_failure_loses_nothing_else() {
    let scratch = Scratch::new();
    let log = "Compiling entry function '_Z6gatherPKPii' for 'sm_90'\n 24 bytes stack frame\nUsed 17 registers";
    scratch.write_script("works", &format!("echo \"{log}\" >&2"));
    scratch.write_script("fails", "echo 'Unsupported .version' >&2; exit 1");
    let report = |ptxas| json(&scratch.spacefold(&["report", "--json", "gather.cu", "--ptxas", ptxas]).succeeds());
    let unit = &report("./works")["units"][0];
    assert_eq!((change(unit, "registers"), change(unit, "stack_bytes")), ((17, 17), (24, 24)));
    let unit = &report("./fails")["units"][0];
    assert!(unit["notes"].to_string().contains("Unsupported .version"));
    assert_no_generic_access_is_left(unit);
}
