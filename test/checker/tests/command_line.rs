//! The checker as a user runs it, with stock passes standing in for the plugin's.

use std::process::Command;

/// Hides the kernels from the host. Its text names the plugin, so stock LLVM is not blamed.
const WRONG: &str = "internalize<preserve-gv=spacefold>";

fn checker(arguments: &[&str]) -> (bool, String) {
    let output = Command::new(env!("CARGO_BIN_EXE_spacefold-checker")).args(arguments).output().unwrap();
    (output.status.success(), String::from_utf8([output.stderr, output.stdout].concat()).unwrap())
}

#[test]
fn a_good_run_ends_with_its_counts() {
    let (success, output) = checker(&["--no-plugin", "--seeds", "18", "--passes", "sroa,early-cse", "--codegen"]);
    assert!(success && output.ends_with("0 skipped, 0 wrong in stock LLVM\n18 passed, 0 failed\n"), "{output}");
}

#[test]
fn a_crash_names_its_seed_and_the_run_goes_on() {
    let pipeline = format!("{WRONG},trigger-crash-module");
    let (success, output) =
        checker(&["--no-plugin", "--start", "5", "--seeds", "2", "--jobs", "1", "--pipeline", &pipeline]);
    assert!(output.contains(&format!("seed 6: FAILED after {pipeline}: crash")), "{output}");
    assert!(!success && output.ends_with("0 passed, 2 failed\n"), "{output}");
}

#[test]
fn stock_faults_are_counted_apart_and_never_pass() {
    for pipeline in ["internalize", "trigger-crash-module"] {
        let (success, output) = checker(&["--no-plugin", "--seeds", "2", "--passes", pipeline]);
        assert!(!success && output.ends_with("2 wrong in stock LLVM\n0 passed, 0 failed\n"), "{output}");
    }
}

#[test]
fn seeds_take_turns_among_pipelines_and_run_every_part() {
    let pipelines = format!("sroa|sroa then stock {WRONG}");
    let (_, output) = checker(&["--no-plugin", "--seeds", "6", "--jobs", "1", "--pipeline", &pipelines]);
    let failed: Vec<_> = output.lines().filter_map(|line| line.split_once(": FAILED after sroa then")).collect();
    assert_eq!(failed.iter().map(|line| line.0).collect::<Vec<_>>(), ["seed 2", "seed 3"], "{output}");
    assert!(output.contains(" 2  launch ABI changed\n") && output.ends_with("4 passed, 2 failed\n"), "{output}");
}

#[test]
fn a_failure_is_shrunk() {
    let directory = tempfile::tempdir().unwrap();
    let (success, output) =
        checker(&["reduce", "2", "--no-plugin", "--pipeline", WRONG, "--out", directory.path().to_str().unwrap()]);
    assert!(success, "{output}");
    let [whole, reduced] =
        ["seed-2.ll", "seed-2.reduced.ll"].map(|name| std::fs::read_to_string(directory.path().join(name)).unwrap());
    assert!(reduced.contains("@kernel0") && reduced.lines().count() < whole.lines().count() / 2, "{reduced}");
}

#[test]
fn emitted_programs_can_be_checked() {
    let directory = tempfile::tempdir().unwrap();
    let out = directory.path().to_str().unwrap();
    assert!(checker(&["emit", "--out", out, "--start", "3"]).0);
    let (module, job) = (format!("{out}/nvptx-3.ll"), format!("{out}/nvptx-3.json"));
    assert_eq!(checker(&["check", &module, "--job", &job, "--no-plugin"]), (true, "passed\n".into()));
}

#[test]
fn bad_arguments_are_named() {
    for (arguments, named) in [
        (&["--no-plugin", "--passes", "no-such-pass"][..], "no-such-pass"),
        (&["--plugin", "no-such-plugin.so"], "no-such-plugin.so"),
        (&["--source", "--plugin", "no-such-plugin.so"], "no-such-plugin.so"),
        (&["--source", "--no-plugin", "--passes", "sroa"], "--passes"),
        (&["corpus", "no-such-corpus", "--no-plugin"], "no-such-corpus"),
    ] {
        let (success, output) = checker(arguments);
        assert!(!success && output.contains(named), "{output}");
    }
    assert_eq!(checker(&["corpus"]), (true, "skipped: no corpus directory was given\n".into()));
}
