//! `spacefold launch`, beside the real nvcc.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use serde_json::json;

use crate::support::*;

const KERNEL: &str = r#"#include "kernel.h"
static __device__ __noinline__ void set(int *const *rows) { **rows = VALUE; }
__global__ void v1::fill(int *const *rows) { set(rows); }"#;

fn scratch() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("kernel.h", "namespace v1 { __global__ void fill(int *const *rows); }");
    scratch.write("kernel.cu", KERNEL);
    scratch
}

fn launch(scratch: &Scratch, arguments: &[&str]) -> Command {
    let mut command = scratch.spacefold(&["launch"]);
    command.arg(toolkit().join("bin/nvcc")).args(["-arch=sm_80", "-DVALUE=1"]).args(arguments);
    command
}

#[track_caller]
fn assert_clang_takes(command: &mut Command) -> String {
    let (_, stderr) = command.exits(0);
    assert!(!stderr.contains("spacefold:") && !stderr.contains("warning"), "{stderr}");
    stderr
}

fn dump(scratch: &Scratch, arguments: &[&str]) -> String {
    scratch.command(toolkit().join("bin/cuobjdump")).args(arguments).succeeds()
}

#[test]
fn another_program_runs_unchanged() {
    let scratch = Scratch::new();
    let (stdout, stderr) = scratch.spacefold(&["launch", "sh", "-c", "echo \"$0\"; exit 7", "--help $x"]).exits(7);
    assert_eq!(stdout, "--help $x\n");
    assert_eq!(stderr, "spacefold: the command goes to sh unchanged: only nvcc's commands are translated\n");
    assert!(scratch.spacefold(&["launch", "./nvcc"]).exits(2).1.contains("error: cannot run ./nvcc"));
}

#[test]
#[ignore = "needs a CUDA toolkit"]
fn with_a_toolkit_nvcc_s_code_launches_a_kernel_of_clang_s() {
    let scratch = scratch();
    scratch
        .write("main.cu", "#include \"kernel.h\"\n__managed__ int *row;\nint main() { v1::fill<<<1, 1>>>(nullptr); }");
    for relocatable in ["-rdc=false", "-rdc=true"] {
        assert_clang_takes(&mut launch(&scratch, &["-c", "kernel.cu", relocatable]));
        let (_, stderr) = launch(&scratch, &["-c", "main.cu", relocatable]).exits(0);
        assert_eq!(
            stderr,
            "spacefold: main.cu goes to nvcc unchanged: main.cu uses __managed__, which clang ignores\n"
        );
        launch(&scratch, &["kernel.o", "main.o", "-o", "app", relocatable]).succeeds();
        assert!(dump(&scratch, &["-res-usage", "app"]).contains("Function _ZN2v14fillEPKPi:"));
        assert_eq!(generic_accesses(&dump(&scratch, &["-ptx", "kernel.o"])), 0);
    }
}

#[test]
#[ignore = "needs a CUDA toolkit"]
fn with_a_toolkit_floating_point_flags_give_nvcc_s_instructions() {
    let scratch = scratch();
    scratch.write(
        "real.cu",
        "__global__ void k(float *f, double *d) {
           f[0] = f[1] / f[2], f[3] = sqrtf(f[4]), f[5] = f[6] * f[7] + f[8], d[0] = d[1] / d[2], d[3] = sqrt(d[4]);
         #ifdef FAST
           f[9] = sinf(f[10]), f[11] = expf(f[12]), f[13] = powf(f[14], f[15]), f[16] = f[17] + 1 - 1;
         #endif
         }",
    );
    let operations = |object| {
        let ptx = dump(&scratch, &["-ptx", object]);
        let opcodes = ptx.lines().filter_map(|line| line.split_whitespace().next());
        let real = opcodes.filter(|it| it.ends_with(".f32") || it.ends_with(".f64"));
        real.filter(|it| !["ld.", "st.", "mov."].iter().any(|start| it.starts_with(start)))
            .map(String::from)
            .collect::<BTreeSet<_>>()
    };
    for flags in [
        &[][..],
        &["-ftz=true", "-fmad=false"],
        &["-prec-div=false", "-prec-sqrt=false"],
        &["--use_fast_math", "-DFAST"],
        &["-Xcompiler=-ffast-math"],
    ] {
        assert_clang_takes(launch(&scratch, &["-c", "real.cu", "-o", "ours.o"]).args(flags));
        scratch
            .command(toolkit().join("bin/nvcc"))
            .args(["-arch=sm_80", "-c", "real.cu", "-o", "theirs.o"])
            .args(flags)
            .succeeds();
        assert_eq!(operations("ours.o"), operations("theirs.o"), "{flags:?}");
    }
}

#[test]
#[ignore = "needs a CUDA toolkit"]
fn with_a_toolkit_architectures_option_files_and_dependencies_keep_their_meaning() {
    let scratch = scratch();
    let lambda = "template <class F> __global__ void run(F f) { f(); }
                  constexpr int one() { return 1; }
                  void start(int *p) { run<<<1, 1>>>([=] __device__ { *p = one() + atomicCAS(p, 0, 1); }); }
                  #if !defined(__CUDA_ARCH__) && !defined(__PIC__)
                  #error
                  #endif";
    scratch.write("kernel.cu", format!("{KERNEL}\n{lambda}"));
    scratch.write("flags.txt", "-gencode arch=compute_75,code=[sm_75,sm_86] -MMD\r\n-MP -MT \"the rule\"\r\n");
    let flags = "-c kernel.cu -optf flags.txt -MF deps --extended-lambda --expt-relaxed-constexpr -Xcompiler -fPIC,-Wall \
                 -maxrregcount=32 -Xptxas -v -t2 -lineinfo -std=c++17 -O2";
    let log = assert_clang_takes(&mut launch(&scratch, &flags.split_whitespace().collect::<Vec<_>>()));
    assert!(log.contains("for 'sm_86'"), "{log}");
    let images = dump(&scratch, &["-lelf", "-lptx", "kernel.o"]);
    let images: BTreeSet<_> = images.lines().filter_map(|line| Some(line.split_once(".sm_")?.1)).collect();
    assert_eq!(images, ["75.cubin", "80.cubin", "80.ptx", "86.cubin"].into());
    let ptx = dump(&scratch, &["-ptx", "kernel.o"]);
    assert!(ptx.contains("-maxrregcount=32") && ptx.contains(".cas.") && !ptx.contains("fence."), "{ptx}");
    let rule = fs::read_to_string(scratch.path("deps")).unwrap();
    assert!(
        rule.starts_with("the rule : kernel.cu \\\n") && rule.contains("\nkernel.h:\n") && !rule.contains("stdlib.h"),
        "{rule}"
    );
}

#[test]
#[ignore = "needs a CUDA toolkit"]
fn with_a_toolkit_what_clang_cannot_do_goes_to_nvcc_with_one_line() {
    let scratch = scratch();
    scratch.write("picky.cu", "#ifdef __clang__\n#error no clang\n#endif");
    scratch.write("blind.cu", "#ifdef __NVCC__\n__global__ void k() {}\n#endif");
    scratch.write("threads.cu", "void f(int *p) {\n#pragma omp parallel\n*p = 1;\n}");
    for (arguments, why) in [
        (["kernel.cu", "-G"], "-G has no translation"),
        (["kernel.cu", "-Xcompiler=-fsanitize=address"], "-fsanitize=address has no translation"),
        (["picky.cu", "-O2"], "error: no clang"),
        (["blind.cu", "-O2"], "tests for __NVCC__"),
        (["threads.cu", "-Xcompiler=-fopenmp"], "uses OpenMP"),
    ] {
        let (_, stderr) = launch(&scratch, &["-c", "-o", "out.o"]).args(arguments).exits(0);
        assert!(stderr.lines().count() == 1 && stderr.contains(why), "{stderr}");
        fs::remove_file(scratch.path("out.o")).unwrap();
    }
    scratch.write("broken.cu", "not C++");
    assert!(!launch(&scratch, &["-c", "broken.cu"]).output().unwrap().status.success());
    assert!(!scratch.path("broken.o").exists());
}

#[test]
#[ignore = "needs a CUDA toolkit"]
fn with_a_toolkit_an_nvcc_project_is_measured_and_tuned() {
    let scratch = scratch();
    // Only clang's half of this is slow.
    scratch.write(
        "wide.cu",
        "#ifdef __clang__\n#define N 90\n#else\n#define N 1\n#endif
         __global__ void wide(volatile int *p) {
           int a[N];
           _Pragma(\"unroll\") for (int i = 0; i < N; ++i) a[i] = p[i];
           _Pragma(\"unroll\") for (int i = 0; i < N; ++i) p[i] = a[N - 1 - i];
         }",
    );
    scratch.write("picky.cu", "#ifdef __clang__\n#error no clang\n#endif\n__global__ void k() {}");
    let entry = |file| json!({"directory": ".", "file": file, "arguments": [toolkit().join("bin/nvcc"), "-arch=sm_80", "-DVALUE=1", "-c", file]});
    scratch.write("compile_commands.json", json!(["kernel.cu", "picky.cu", "wide.cu"].map(entry)).to_string());
    let units = &json(&scratch.spacefold(&["report", "--json", "--vs-nvcc", "-p", "."]).succeeds())["units"];
    assert_no_generic_access_is_left(&units[0]);
    assert!(units[1]["notes"][0].as_str().unwrap().contains("leaves this file to nvcc"), "{units:#}");
    let wide = &units[2]["kernels"][0];
    assert!(
        wide["nvcc"]["registers"].as_u64() < Some(32) && wide["after"]["registers"].as_u64() > Some(90),
        "{wide:#}"
    );

    assert!(
        scratch.spacefold(&["tune", "-p", "."]).succeeds().contains("wide.cu (sm_80): left to nvcc, which does better")
    );
    let compile = |file| {
        let mut command = scratch.spacefold(&["launch", "--decisions=spacefold.toml"]);
        command.arg(toolkit().join("bin/nvcc")).args(["-arch=sm_80", "-DVALUE=1", "-c", file]).exits(0).1
    };
    assert_eq!(compile("wide.cu"), "spacefold: wide.cu goes to nvcc unchanged: the decisions file says so\n");
    assert_eq!(compile("kernel.cu"), "");
}

#[test]
#[ignore = "needs a CUDA toolkit"]
fn with_a_toolkit_nvcc_is_compared_with_a_clang_build() {
    let scratch = scratch();
    let cuda = format!("--cuda-path={}", toolkit().display());
    let report =
        json(&scratch.spacefold(&["report", "--json", "--vs-nvcc", "kernel.cu", "--", &cuda, "-DVALUE=1"]).succeeds());
    assert!(report["units"][0]["kernels"][0]["nvcc"]["registers"].as_u64() > Some(0), "{report:#}");
}
