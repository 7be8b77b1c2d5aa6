//! Verdicts, `--no-worse`, and limits on what cannot be counted.

use serde_json::json;

use crate::support::*;

#[test]
fn a_kernel_that_loses_comes_first_and_fails_the_gate() {
    let scratch = Scratch::new();
    scratch.write_ptxas(r"st\.global\.[bu]64");
    let report = |more: &[&str]| scratch.spacefold(&[&["report", "two.cu", "--ptxas=./ptxas"], more].concat());
    let text = report(&[]).succeeds();
    let rows: Vec<_> = text.lines().skip_while(|line| !line.contains("verdict")).take(4).collect();
    let ends = rows.iter().map(|row| [row.split_whitespace().next().unwrap(), row.rsplit(' ').next().unwrap()]);
    assert!(ends.eq([["verdict", "kernel"], ["mixed", "gains"], ["better", "indirect"], ["same", "direct"]]), "{text}");
    assert!(rows[1].contains("32 -> 28    1024 -> 896   60 -> 72"), "{text}");

    let gated = json(&report(&["--json", "--no-worse"]).exits(1).0);
    assert_eq!(gated["summary"], json!({"kernels": 3, "worse": 0, "mixed": 1, "better": 1, "same": 1, "losing": 1}));
    let excess = json!({"file": "two.cu", "arch": "sm_90", "kernel": "gains", "limit": "--no-worse",
                        "figure": "occupancy", "allowed": 32, "found": 28});
    assert_eq!(gated["over_limit"][0], excess);
}

#[test]
fn no_worse_does_not_pass_without_registers() {
    let scratch = Scratch::new();
    let (_, stderr) = scratch.spacefold(&["report", "two.cu", "--no-ptxas", "--no-worse"]).exits(2);
    assert!(stderr.contains("--no-worse needs the registers"), "{stderr}");
    scratch.spacefold(&["report", "two.cu", "--arch=gfx942", "--no-worse"]).succeeds();
}

#[test]
fn a_limit_names_what_it_cannot_count() {
    let scratch = Scratch::new();
    let kernel = "__global__ void k(int *p, int (*f)(int))";
    for (code, expected) in [
        (
            format!(
                "__device__ __attribute__((noinline)) int up(int n) {{ return n < 2 ? n : up(n - 1) ^ up(n - 2) * 3; }} {kernel} {{ *p = up(*p); }}"
            ),
            "up(int) is recursive",
        ),
        (
            format!("{kernel} {{ volatile int *a = (int *)__builtin_alloca(*p); *a = 1; *p = a[p[1]]; }}"),
            "known only at run time",
        ),
        (format!("__device__ int far(int); {kernel} {{ *p = far(*p); }}"), "it calls far(int), which no file"),
        (format!("{kernel} {{ *p = f(*p); }}"), "it calls through a pointer"),
    ] {
        scratch.write("gap.cu", code);
        for arch in ["--arch=sm_90", "--arch=gfx942"] {
            let (_, stderr) =
                scratch.spacefold(&["report", "gap.cu", "--no-ptxas", arch, "--max-stack=99999"]).exits(2);
            assert!(
                stderr.contains("--max-stack cannot be checked for k(") && stderr.contains(expected),
                "{arch}: {stderr}"
            );
        }
    }
}

#[test]
fn accesses_in_loops_are_told_from_the_others() {
    let scratch = Scratch::new();
    scratch.write(
        "loop.cu",
        "__global__ void k(int **rows, int n) {
           *rows[0] = 1;
           _Pragma(\"nounroll\") for (int at = 1; at < n; ++at) *rows[at] = at;
         }",
    );
    for arch in ["--arch=sm_90", "--arch=gfx942"] {
        let unit = &scratch.report(&["loop.cu", arch])["units"][0];
        assert_eq!((change(unit, "generic_accesses"), change(unit, "generic_in_loops")), ((2, 0), (1, 0)), "{arch}");
    }
}

#[test]
fn each_stack_object_and_access_that_stays_has_its_own_cause() {
    let scratch = Scratch::new();
    scratch.write(
        "stays.cu",
        r#"__global__ void scratch(int *p) { int h[256] = {}; for (int i = 0; i < *p; i++) h[p[i]]++; *p = h[p[1]]; }
           __global__ void talk(int *p) { printf("%d\n", *p); }
           __global__ void rolled(int *p) { int x[256]; _Pragma("nounroll") for (int i = 0; i < 256; i++) x[i] = p[i] * 3; _Pragma("nounroll") for (int i = 0; i < 256; i++) p[i] += x[255 - i]; }
           __global__ void assembly(int **t, int n) { __shared__ int s; *t = &s; asm volatile("red.add.u32 [%0], 1;" :: "l"(t[n])); }"#,
    );
    let unit = &scratch.report(&["stays.cu"])["units"][0];
    let remaining = unit["remaining"].as_array().unwrap();
    let has = |line: u32, causes: &[&str]| {
        let here: Vec<_> = remaining.iter().filter(|entry| entry["location"]["line"] == line).collect();
        here.iter().all(|entry| entry["advice"].is_string())
            && here.iter().any(|it| causes.iter().any(|cause| it["cause"] == *cause))
    };
    assert!(has(1, &["RunTimeIndex"]) && has(2, &["PrintfBuffer"]) && has(3, &["LoopNotUnrolled"]), "{unit:#}");
    assert!(has(4, &["InlineAssembly"]), "{unit:#}");
    assert!(
        !["stack copy", "StackEscapes", "\"Escapes", "Unexplained"].iter().any(|it| unit.to_string().contains(it)),
        "{unit:#}"
    );
}
