//! A report writes and deletes nothing outside its temporary directory, whatever the command asks for.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::json;

use crate::support::*;

fn contents(directory: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut found = BTreeMap::new();
    for path in fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            found.extend(contents(&path));
        }
        found.insert(path.clone(), fs::read(path).unwrap_or_default());
    }
    found
}

/// Runs a report that must measure `gather` and leave the scratch directory, with its home and TMPDIR, as it was.
#[track_caller]
fn assert_leaves_no_trace(scratch: &Scratch, report: &mut Command) {
    scratch.write("mine", "the user's");
    scratch.write("tmp/other", "");
    report.env("TMPDIR", scratch.path("tmp")).env("HOME", scratch.path("")).env_remove("XDG_CACHE_HOME");
    let before = contents(&scratch.path(""));
    let printed = report.succeeds();
    let after = contents(&scratch.path(""));
    let changed: Vec<_> =
        before.keys().chain(after.keys()).filter(|&path| before.get(path) != after.get(path)).collect();
    assert!(changed.is_empty(), "{report:?} changed {changed:?}");
    assert_no_generic_access_is_left(&json(&printed)["units"][0]);
}

fn project(scratch: &Scratch, compiler: &str, flags: &str) -> Command {
    let command = format!("{compiler} {} --offload-device-only {flags} -c gather.cu -o gather.o", HIP.join(" "));
    let database = json!([{"directory": ".", "file": "gather.cu", "command": command}]);
    scratch.write("compile_commands.json", database.to_string());
    scratch.spacefold(&["report", "--json", "--no-ptxas", "-p", "."])
}

const OUTPUT_FLAGS: [&str; 9] = [
    "-MJ mine",
    "-MJmine -gen-cdb-fragment-path fragments",
    "--serialize-diagnostics mine",
    "-MD -MF mine -Xclang -dependency-dot -Xclang mine -Xclang -serialize-diagnostic-file -Xclang mine",
    "-Wp,-MD,mine -Xarch_device -ftime-trace=mine -Xclang -diagnostic-log-file -Xclang mine",
    "-save-temps",
    "-save-stats -fstack-usage -foptimization-record-file=mine -fproc-stat-report=mine -gen-reproducer",
    "-fmodules -Xclang -module-dependency-dir -Xclang modules",
    "-ftime-report -mllvm -info-output-file -mllvm mine -mllvm -print-after=verify -mllvm -ir-dump-directory=dumps",
];

#[test]
fn flags_write_nothing() {
    let scratch = Scratch::new();
    for flags in OUTPUT_FLAGS {
        assert_leaves_no_trace(&scratch, &mut project(&scratch, "clang++", flags));
    }
}

#[test]
fn flags_in_response_and_configuration_files_write_nothing() {
    let scratch = Scratch::new();
    scratch.write("flags.txt", OUTPUT_FLAGS.join("\n"));
    scratch.write("outer.txt", "@flags.txt");
    scratch.write("job.txt", "-dependency-dot mine");
    for flags in ["@outer.txt", "--config=./flags.txt", "-Wp,@job.txt"] {
        assert_leaves_no_trace(&scratch, &mut project(&scratch, "clang++", flags));
    }
}

#[test]
fn saving_temporaries_changes_no_figure() {
    let scratch = Scratch::new();
    scratch.write("temps.txt", "-save-temps");
    let plain = project(&scratch, "clang++", "").succeeds();
    for flags in ["@temps.txt", "--config=./temps.txt", "-no-integrated-cpp"] {
        assert_eq!(project(&scratch, "clang++", flags).succeeds(), plain, "{flags}");
    }
}

#[test]
fn the_environment_writes_nothing() {
    let scratch = Scratch::new();
    let mut report = project(&scratch, "clang++", "");
    for log in ["LOG_DIAGNOSTICS", "PRINT_HEADERS", "PRINT_INTERNAL_STAT", "PRINT_OPTIONS", "PRINT_PROC_STAT"] {
        report.env(format!("CC_{log}"), "1").env(format!("CC_{log}_FILE"), "mine");
    }
    report.env("FORCE_CLANG_DIAGNOSTICS_CRASH", "1").env("CLANG_CRASH_DIAGNOSTICS_DIR", "crashes");
    assert_leaves_no_trace(&scratch, report.env("CCC_OVERRIDE_OPTIONS", "+-MJ +mine"));
}

#[test]
fn flags_for_opt_and_llc_write_nothing() {
    let scratch = Scratch::new();
    scratch
        .command("clang")
        .args(HIP)
        .args(["--offload-device-only", "-emit-llvm", "-c", "gather.cu", "-ogather.bc"])
        .succeeds();
    scratch.write("flags.txt", "-time-passes -info-output-file mine");
    let mut report = scratch.spacefold(&["report", "--json", "gather.bc", "--", "@flags.txt", "-o", "mine"]);
    assert_leaves_no_trace(
        &scratch,
        report.args(["-time-trace", "-time-trace-file=mine", "-pass-remarks-output=mine"]),
    );
}

#[test]
#[ignore = "needs a kernel with Landlock"]
fn a_wrapper_cannot_write_where_the_kernel_can_stop_it() {
    let scratch = Scratch::new();
    scratch.write_script("wrapper", "(echo ran >log; rm mine) 2>/dev/null\nexec clang++ \"$@\"");
    assert_leaves_no_trace(&scratch, &mut project(&scratch, "./wrapper", ""));
}
