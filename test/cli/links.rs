//! Relocatable code is measured as it is linked.

use serde_json::json;

use crate::support::*;

#[test]
fn named_files_are_linked_as_bitcode() {
    let scratch = Scratch::new();
    for flags in [[HIP, &["-fgpu-rdc"]].concat(), [CUDA, &["-fgpu-rdc", "-foffload-lto"]].concat()] {
        let files = ["callee.hip", "caller.hip"];
        let report =
            scratch.report(&[&files[..], &["--link=caller.hip:callee.hip", "--max-generic=0", "--"], &flags].concat());
        let unit = &report["units"][1];
        assert_eq!((&unit["linked_with"], &report["units"][0]["kernels"]), (&json!(["callee.hip"]), &json!([])));
        assert_no_generic_access_is_left(unit);

        let alone = [&["report", "--no-ptxas", "--max-generic=0"], &files[..], &["--"], &flags].concat();
        assert!(scratch.spacefold(&alone).exits(2).1.contains("it calls bump(int* const*, int), which no file"));
    }
}

#[test]
fn cmake_says_which_files_are_linked() {
    let scratch = Scratch::new();
    scratch.write("other.hip", "__attribute__((device)) void bump(int *const *, int) {}");
    scratch.write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.21)
         project(app CXX)
         add_compile_options(-xhip -nogpuinc -nogpulib --offload-arch=gfx942 -fgpu-rdc -O3)
         set_source_files_properties(caller.hip callee.hip other.hip PROPERTIES LANGUAGE CXX)
         add_library(helpers STATIC callee.hip)
         add_library(unrelated SHARED other.hip)
         add_executable(app caller.hip)
         target_link_libraries(app helpers)",
    );
    scratch.write("build/.cmake/api/v1/query/codemodel-v2", "");
    scratch
        .command("cmake")
        .args(["-Bbuild", "-DCMAKE_CXX_COMPILER=clang++", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"])
        .succeeds();
    let units = &scratch.report(&["-p", "build", "caller.hip"])["units"];
    assert_eq!((units.as_array().unwrap().len(), &units[0]["linked_with"]), (1, &json!(["callee.hip"])));
    assert_no_generic_access_is_left(&units[0]);
}

#[test]
#[ignore = "needs a CUDA toolkit"]
fn with_a_toolkit_nvlink_tells_a_callee_s_registers_and_stack() {
    let scratch = Scratch::new();
    scratch.write(
        "callee.hip",
        r#"__attribute__((device)) void bump(int *const *rows, int at) {
             volatile int frame[64], *row = *rows;
             int held[80];
             frame[at] = at;
             _Pragma("unroll") for (int i = 0; i < 80; ++i) held[i] = row[i];
             _Pragma("unroll") for (int i = 0; i < 80; ++i) row[i] = held[79 - i];
           }"#,
    );
    let ptxas = format!("--ptxas={}/bin/ptxas", toolkit().display());
    let arguments =
        [&["report", "--json", &ptxas, "caller.hip", "callee.hip", "--link=.", "--", "-fgpu-rdc"], CUDA].concat();
    let unit = &json(&scratch.spacefold(&arguments).succeeds())["units"][0];
    assert!(change(unit, "registers").1 > 80 && change(unit, "stack_bytes").1 >= 256, "{unit:#}");
}

#[test]
fn openmp_is_measured_in_its_link() {
    let scratch = Scratch::new();
    scratch.write("offload.c", "void set(int **rows) {\n#pragma omp target is_device_ptr(rows)\n**rows = 1;\n}");
    for arch in ["--arch=sm_80", "--arch=gfx942"] {
        let text =
            scratch.spacefold(&["report", "--no-ptxas", "offload.c", arch, "--", "-fopenmp", "-nogpulib"]).succeeds();
        let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
        // With no runtime, the kernel's calls into it are named, once.
        assert!(text.matches("not all of").count() == 1 && text.contains("--json lists 2 more"), "{text}");
        assert!(text.contains("1 kernel: 0 worse") && !text.contains("BeforeLink"), "{text}");
    }
}
