//! `spacefold tune`, against a `ptxas` that makes one rewrite costly.

use std::fs;
use std::process::Command;

use crate::support::*;

/// The store of `indirect`, once it names its space.
const NARROWED: &str = r"st\.global\.[bu]16";

fn run(scratch: &Scratch, arguments: &[&str]) -> Command {
    scratch.spacefold(&[arguments, &["--ptxas=./ptxas", "two.cu", "--"], CUDA].concat())
}

fn decisions(scratch: &Scratch) -> String {
    fs::read_to_string(scratch.path("spacefold.toml")).unwrap()
}

#[test]
fn only_the_kernel_that_loses_is_held_back() {
    let scratch = Scratch::new();
    scratch.write_ptxas(NARROWED);
    let (_, stderr) = run(&scratch, &["report", "--no-worse"]).exits(1);
    assert!(stderr.contains("indirect is worse than stock: widest launch 1024 -> 896"), "{stderr}");

    let said = run(&scratch, &["tune"]).succeeds();
    assert!(said.starts_with("two.cu (sm_80): 3 kernels; 0 pushed further, 1 held back, 0 left as stock\n"), "{said}");
    let text = decisions(&scratch);
    assert!(
        text.contains("symbol = \"indirect\"") && text.contains("hold = [\"spaces\"]") && !text.contains("gains"),
        "{text}"
    );
    let report = json(&run(&scratch, &["report", "--json", "--no-worse", "--decisions=spacefold.toml"]).succeeds());
    let verdicts = report["units"][0]["kernels"].as_array().unwrap().iter().map(|kernel| &kernel["verdict"]);
    assert!(verdicts.eq(["same", "same", "better"]), "{report:#}");

    assert_eq!(report["units"][0]["remaining"][0]["cause"], "HeldBack", "{report:#}");

    // The build agrees, from another directory and with debug information.
    let mut clang = scratch.command("clang");
    clang.current_dir("/").args(CUDA).args(scratch.flags(&["--decisions=spacefold.toml"]));
    assert_eq!(
        generic_accesses(
            &clang.args(["-g", "--offload-device-only", "-S", "-o-"]).arg(scratch.path("two.cu")).succeeds()
        ),
        1
    );
}

#[test]
fn what_has_not_changed_is_skipped_and_what_has_is_stale() {
    let scratch = Scratch::new();
    scratch.write_ptxas(NARROWED);
    run(&scratch, &["tune"]).succeeds();
    let (first, written) =
        (decisions(&scratch), || scratch.path("spacefold.toml").metadata().unwrap().modified().unwrap());
    let time = written();
    assert!(run(&scratch, &["tune"]).succeeds().starts_with("two.cu (sm_80): unchanged\n"));
    assert!(run(&scratch, &["tune", "--force"]).succeeds().contains("1 held back"));
    assert_eq!((decisions(&scratch), written()), (first.clone(), time));
    assert!(run(&scratch, &["tune", "--options=max-clones=1"]).succeeds().contains("1 held back"));

    let source = fs::read_to_string(scratch.path("two.cu")).unwrap();
    scratch.write("two.cu", source.replacen("[at] = 1", "[at] = 2", 1));
    let (stdout, _) = run(&scratch, &["report", "--no-worse", "--decisions=spacefold.toml"]).exits(1);
    assert!(stdout.contains("the decision for indirect is ignored") && stdout.contains("[StaleDecision]"), "{stdout}");
    run(&scratch, &["tune"]).succeeds();
    run(&scratch, &["report", "--no-worse", "--decisions=spacefold.toml"]).succeeds();
    assert_eq!(decisions(&scratch).matches("[[unit.kernel]]").count(), 1);
}

#[test]
fn other_files_and_processors_keep_their_decisions() {
    let scratch = Scratch::new();
    scratch.write_ptxas(NARROWED);
    run(&scratch, &["tune"]).succeeds();
    scratch.spacefold(&[&["tune", "two.cu", "gather.cu", "--"], HIP].concat()).succeeds();
    let text = decisions(&scratch);
    assert!(text.matches("[[unit]]").count() == 3 && text.contains("\"indirect\""), "{text}");
    fs::remove_file(scratch.path("gather.cu")).unwrap();
    run(&scratch, &["tune"]).succeeds();
    assert_eq!(decisions(&scratch).matches("[[unit]]").count(), 2);
}

#[test]
fn a_kernel_that_no_variant_mends_is_left_as_stock() {
    let scratch = Scratch::new();
    // To this ptxas, every build with the plugin is costly until the kernel is left alone.
    scratch.write_ptxas(NARROWED);
    let script = fs::read_to_string(scratch.path("ptxas")).unwrap();
    let stubborn = r#"grep -qrs --include=trial.toml 'stock = true' "$TMPDIR" || ! [ -e "${ptx%.s}.yaml" ] || sed -i 's/st\.[bu]16/st.global.b16/' "$ptx"; awk"#;
    scratch.write_script("ptxas", &script.replacen("awk", stubborn, 1));
    assert!(run(&scratch, &["tune"]).succeeds().contains("0 held back, 1 left as stock"));
    scratch.write_ptxas(NARROWED);
    run(&scratch, &["report", "--no-worse", "--decisions=spacefold.toml"]).succeeds();
}

#[test]
fn a_failure_loses_no_decision() {
    let scratch = Scratch::new();
    scratch.write_ptxas(NARROWED);
    for (text, expected) in
        [("format = 1\n<<<<<<< HEAD", "line 2"), ("format = 9", "has format 9"), ("", "missing field `format`")]
    {
        scratch.write("spacefold.toml", text);
        for arguments in [
            &["tune", "two.cu"][..],
            &["flags", "--decisions=spacefold.toml"],
            &["report", "two.cu", "--decisions=spacefold.toml"],
        ] {
            let (_, stderr) = scratch.spacefold(arguments).exits(2);
            assert!(stderr.contains("spacefold.toml") && stderr.contains(expected), "{stderr}");
        }
        assert_eq!(decisions(&scratch), text);
    }
    let (_, stderr) = scratch.spacefold(&["tune", "two.cu", "--output=absent/file.toml"]).exits(2);
    assert!(stderr.contains("cannot write absent/file.toml"), "{stderr}");

    fs::remove_file(scratch.path("spacefold.toml")).unwrap();
    run(&scratch, &["tune"]).succeeds();
    let tuned = decisions(&scratch);
    let (_, stderr) = scratch.spacefold(&[&["tune", "--no-ptxas", "two.cu", "--"], CUDA].concat()).exits(2);
    assert!(stderr.contains("tuning needs the registers") && decisions(&scratch) == tuned, "{stderr}");
}

#[test]
fn a_record_that_costs_registers_is_named_and_held_back() {
    let scratch = Scratch::new();
    scratch.write(
        "two.cu",
        r#"struct alignas(16) Cell { float x, y, z; int kind; };
           extern "C" __attribute__((global)) void tagged(const Cell *cells, float *out, float *other) {
             Cell cell = cells[__nvvm_read_ptx_sreg_tid_x()];
             if (cell.kind > 0) *out = cell.x * cell.y;
             else if (cell.kind < -3) other[1] = __builtin_sqrtf(cell.z);
           }"#,
    );
    let remaining = || json(&run(&scratch, &["report", "--json"]).succeeds())["units"][0]["remaining"].clone();
    scratch.write_ptxas("nothing");
    assert_eq!(remaining(), serde_json::json!([]));

    scratch.write_ptxas(r"ld\.global\.v4");
    let entry = &remaining()[0];
    assert!(
        entry["cause"] == "WholeRecord" && entry["location"]["line"] == 3 && entry["advice"].is_string(),
        "{entry}"
    );
    run(&scratch, &["tune"]).succeeds();
    assert!(decisions(&scratch).contains("hold = [\"loads\"]"));
    run(&scratch, &["report", "--no-worse", "--decisions=spacefold.toml"]).succeeds();
}
