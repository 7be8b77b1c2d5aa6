//! `--source`: its programs are valid, every way to build is judged, and faults are laid at the right door.

use spacefold_checker::Target::{self, Amdgpu, Nvptx};
use spacefold_checker::job::{Data, Job, Launch, Region};
use spacefold_checker::judge::Verdict;
use spacefold_checker::llvm::{Compiler, Plugins};
use spacefold_checker::source::generate::Program;
use spacefold_checker::source::{Build, Case, Judge, Level, Way, symbols};
use std::collections::HashSet;
use std::path::Path;
use std::process::Command;

fn checker(arguments: &[&str]) -> (bool, String) {
    let output = Command::new(env!("CARGO_BIN_EXE_spacefold-checker")).args(arguments).output().unwrap();
    (output.status.success(), String::from_utf8([output.stderr, output.stdout].concat()).unwrap())
}

fn stock_judge(folder: &Path) -> Judge {
    Judge::new(Compiler::new(None).unwrap(), None, folder, 60, |_| {}).unwrap()
}

/// Judges a kernel of one thread with stock LLVM. Its two `restrict` parameters `a` and `b` get the same buffer.
fn judge_kernel(target: Target, definitions: &str, body: &str, leaves_objects: bool) -> Verdict {
    let processor = if target == Nvptx { "sm_90" } else { "gfx942" };
    let build = Build { target, processor, level: Level::O2, way: Way::Alone };
    let kernel = "extern \"C\" __attribute__((global)) void k(int *__restrict__ a, int *__restrict__ b)";
    let job = Job {
        buffers: vec![Region { name: "out".into(), data: Data::plain([0; 16]), compare: true }],
        launches: vec![Launch {
            kernel: "k".into(),
            grid: [1; 3],
            block: [1; 3],
            shared_bytes: 0,
            arguments: vec![Data::address_of("out"); 2],
        }],
        ..Job::default()
    };
    let files = vec![("first.cu", format!("{definitions}\n{kernel} {{ {body} }}"))];
    let folder = tempfile::tempdir().unwrap();
    stock_judge(folder.path()).case(&Case { build, program: Program { files, job, leaves_objects } }).unwrap()
}

#[track_caller]
fn assert_wrong(verdict: &Verdict, kind: &str) {
    assert!(matches!(verdict, Verdict::Stock(reason) if reason.contains(kind)), "{verdict}");
}

#[test]
fn a_seed_always_gives_the_same_case() {
    let [first, again, other] = [6, 6, 8].map(|seed| Case::new(seed, None));
    assert_eq!(
        (first.build, &first.program.files, &first.program.job),
        (again.build, &again.program.files, &again.program.job)
    );
    assert_ne!(first.program.files, other.program.files);
}

#[test]
fn stock_llvm_passes_in_every_way_and_at_every_level() {
    let (_, output) = checker(&["--source", "--no-plugin", "--seeds", "60"]);
    assert!(output.contains("0 skipped") && output.ends_with(" 0 failed\n"), "{output}");
    let passed = (0..60).filter(|seed| !output.contains(&format!("seed {seed}:")));
    let builds = passed.map(|seed| Case::new(seed, None).build);
    let (ways, levels): (HashSet<_>, HashSet<_>) =
        builds.map(|build| ((build.target, build.way), (build.target, build.level))).unzip();
    assert_eq!((ways.len(), levels.len()), (5 + 6, 2 * 4), "{ways:?}");
}

#[test]
fn the_reference_is_the_unoptimised_program() {
    for target in [Nvptx, Amdgpu] {
        assert_eq!(judge_kernel(target, "", "a[0] = 1; b[1] = 2; a[2] = a[0];", false), Verdict::Passed);
        assert_wrong(&judge_kernel(target, "", "a[0] = 1; b[0] = 2; a[2] = a[0];", false), "wrong result");
    }
}

#[test]
fn a_pointer_before_its_array_wraps_once_the_back_end_narrows_it() {
    let table = "__attribute__((constant)) int table[4] = {1, 2, 3, 4};";
    let walk = "_Pragma(\"nounroll\") for (int *p = table + a[1] + 3; p >= table; --p) a[0] += *p;";
    assert!(matches!(judge_kernel(Amdgpu, table, walk, false), Verdict::Invalid(_)));
    assert_eq!(judge_kernel(Amdgpu, table, walk, true), Verdict::Passed);
    assert_wrong(&judge_kernel(Nvptx, table, walk, true), "out of bounds");
}

#[test]
fn code_that_would_not_assemble_or_link_is_caught() {
    let missing = "__attribute__((device)) int missing();";
    assert_wrong(&judge_kernel(Nvptx, missing, "if (a[1]) a[0] = missing();", false), "undefined symbol");
    let twice = |text| format!("asm volatile(\"{text}\"); a[0] = 1; asm volatile(\"{text}\");");
    assert_wrong(&judge_kernel(Nvptx, "", &twice(".reg .pred odd;"), false), "register declared twice");
    assert_wrong(&judge_kernel(Amdgpu, "", &twice("spin:"), false), "no machine code");
}

#[test]
fn only_shared_addresses_are_refused_in_an_initialiser() {
    let ptx = |name| {
        format!(".shared .align 4 .b8 tile[64];\n.global .u32 tile2;\n.global .u64 table[1] = {{generic({name})+4}};")
    };
    assert!(symbols::check_ptx(&ptx("tile2")).is_ok());
    assert_eq!(symbols::check_ptx(&ptx("tile")).unwrap_err().to_string(), "shared address in an initialiser: tile");
}

#[test]
fn a_wrong_plugin_is_blamed_and_its_failure_can_be_reproduced() {
    let folder = tempfile::tempdir().unwrap();
    let [plugin, out] = ["wrong.so", "out"].map(|name| folder.path().join(name).to_str().unwrap().to_owned());
    let mut compile = Command::new(concat!(env!("LLVM_BIN"), "/clang++"));
    compile.args(["-shared", "-fPIC", "-fno-rtti", "-isystem", concat!(env!("LLVM_BIN"), "/../include")]);
    assert!(compile.args(["tests/wrong_plugin.cpp", "-o", &plugin]).status().unwrap().success());

    let seed = (0..).find(|&seed| Case::new(seed, None).build.way == Way::Separate).unwrap().to_string();
    let (success, output) = checker(&["--source", "--start", &seed, "--seeds", "1", "--plugin", &plugin]);
    assert!(!success && output.ends_with("0 wrong in stock LLVM\n0 passed, 1 failed\n"), "{output}");
    assert!(output.contains(&format!("scripts/fuzz sources {seed} ")), "{output}");
    let (success, again) = checker(&["sources", &seed, "--out", &out, "--plugin", &plugin]);
    assert!(!success && again.lines().last() == output.lines().next(), "{again}");
    let has_stores = |name| std::fs::read_to_string(Path::new(&out).join(name)).unwrap().contains("  store i32");
    assert_eq!(["reference.ll", "lowered-stock.ll", "lowered.ll"].map(has_stores), [true, true, false]);
}

#[test]
fn the_written_commands_build_the_program() {
    for (way, result) in [(Way::Alone, "first.s"), (Way::Lto(Plugins::Stock), "optimised.s")] {
        for target in [Nvptx, Amdgpu] {
            let case = (0..).map(|seed| Case::new(seed, Some(target))).find(|case| case.build.way == way).unwrap();
            let folder = tempfile::tempdir().unwrap();
            stock_judge(folder.path()).explain(&case).unwrap();
            assert!(Command::new("sh").arg(folder.path().join("build.sh")).status().unwrap().success());
            assert!(std::fs::read_to_string(folder.path().join(result)).unwrap().contains("kernel1"));
        }
    }
}
