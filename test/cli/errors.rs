//! Each mistake gets one message that names it, and status 2.

use crate::support::*;

#[track_caller]
fn assert_refused(scratch: &Scratch, arguments: &[&str], expected: &str) {
    let (stdout, stderr) = scratch.spacefold(arguments).exits(2);
    assert_eq!(stdout, "");
    assert!(stderr.starts_with("spacefold: error: ") && stderr.contains(expected), "{stderr}");
    assert_eq!(stderr.matches("spacefold: error").count(), 1, "{stderr}");
    assert_eq!(stderr.matches(expected).count(), 1, "{stderr}");
}

#[test]
fn bad_files() {
    let scratch = Scratch::new();
    scratch.write("host.c", "int main() {}");
    scratch.write("host.cu", "int main() {}");
    scratch.write("host.ll", "target triple = \"x86_64-pc-linux-gnu\"");
    scratch.write("bare.ll", "define void @f() { ret void }");
    scratch.write("broken.ll", "define void @f( {");
    scratch.write("broken.cu", "__global__ void k() { missing(); }");
    for (file, expected) in [
        ("absent.cu", "absent.cu: cannot open the file"),
        (".", "this is a directory"),
        ("host.c", "host.c: this is not compiled for a GPU"),
        ("host.cu", "there is no kernel to measure"),
        ("host.ll", "this is host code, for x86_64-pc-linux-gnu"),
        ("bare.ll", "the IR names no target"),
        ("broken.ll", "broken.ll:1:"),
        ("broken.cu", "use of undeclared identifier 'missing'"),
    ] {
        assert_refused(&scratch, &["report", file], expected);
    }
    assert_refused(&scratch, &["report", "gather.cu", "--", "--no-such-flag"], "'--no-such-flag'");
    assert_refused(&scratch, &["report", "gather.cu", "--arch=sm_1"], "sm_1");
}

#[test]
fn bad_databases() {
    let scratch = Scratch::new();
    assert_refused(&scratch, &["report", "-p", "."], "CMAKE_EXPORT_COMPILE_COMMANDS");
    for (text, expected) in [
        ("", "is not a compilation database"),
        (r#"[{"directory": "."}]"#, "missing field `file`"),
        (r#"[{"directory": ".", "file": "a.cu", "command": "clang 'a.cu"}]"#, "has no valid command"),
        (r#"[{"directory": ".", "file": "a.c", "command": "absent-cc -c a.c"}]"#, "compiles nothing for"),
        (r#"[{"directory": ".", "file": "a.cu", "command": "./nvcc -c a.cu"}]"#, "cannot find its compiler, ./nvcc"),
        (r#"[{"directory": ".", "file": "a.cu", "command": "absent-cc -c a.cu"}]"#, "cannot find its compiler"),
        (r#"[{"directory": "gone", "file": "a.cu", "command": "clang -c a.cu"}]"#, "does not exist"),
    ] {
        scratch.write("compile_commands.json", text);
        assert_refused(&scratch, &["report", "-p", "."], expected);
    }
}

#[test]
fn bad_toolchains() {
    let scratch = Scratch::new();
    scratch.write_script("old-clang", "echo 'AMD clang version 17.0.0'");
    scratch.write_script("gcc", "echo 'gcc 12.2.0'");
    let mismatch = format!("is LLVM 17, but {} was built for LLVM {}", plugin().display(), *LLVM);
    for command in [&["flags"][..], &["report", "gather.cu", "gather.cl"]] {
        for (flag, expected) in [
            ("--clang=./old-clang", mismatch.as_str()),
            ("--clang=./gcc", "is not clang"),
            ("--clang=./absent", "cannot find the program ./absent"),
            ("--plugin=gather.cu", "is not a Spacefold plugin"),
            ("--options=closed", "unknown option 'closed'; the valid options are"),
        ] {
            assert_refused(&scratch, &[command, &[flag]].concat(), expected);
        }
    }
}
