//! `spacefold report -p`.

use std::fs;

use serde_json::{Value, json};

use crate::support::*;

fn entry(file: &str, arguments: &[&[&str]]) -> Value {
    json!({"directory": "build", "file": file, "arguments": ([arguments, &[&["-c", file]]].concat().concat())})
}

#[test]
fn every_gpu_compile_is_measured_and_the_build_is_left_alone() {
    let scratch = Scratch::new();
    let with_plugin = scratch.flags(&[]);
    let with_plugin: Vec<_> = with_plugin.iter().map(String::as_str).collect();
    let outputs = ["-o", "a.o", "-MD", "-MF", "a.d", "-save-temps", "-ftime-trace", "-fsave-optimization-record"];
    let cuda = entry("../gather.cu", &[&["ccache", "clang++"], CUDA, &with_plugin, &outputs]);
    let command = format!("clang {} -DTEXT=\"a b\" -c ../gather.cl", OPENCL.join(" "));
    let database = json!([
        cuda,
        cuda,
        entry("../host.cpp", &[&["absent-c++"]]),
        entry("../gather.cu", &[&["clang++"], HIP, &["-fgpu-rdc", "-g", "-gsplit-dwarf"]]),
        {"directory": scratch.path("build"), "file": "../gather.cl", "command": command},
    ]);
    fs::create_dir(scratch.path("build")).unwrap();
    // As Windows PowerShell writes it.
    let text = format!("\u{feff}{database:#}").replace('\n', "\r\n");
    scratch.write("compile_commands.json", text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());

    let report = scratch.report(&["-p", "."]);
    let units = report["units"].as_array().unwrap();
    let named: Vec<_> = units.iter().map(|unit| [&unit["file"], &unit["arch"]]).collect();
    assert_eq!(json!(named), json!([["gather.cu", "sm_80"], ["gather.cu", "gfx942"], ["gather.cl", "gfx942"]]));
    units.iter().for_each(assert_no_generic_access_is_left);
    assert_eq!(fs::read_dir(scratch.path("build")).unwrap().count(), 0);

    assert_eq!(scratch.report(&["-p", "compile_commands.json", "gather.cl"])["units"], json!([units[2]]));
}

#[test]
fn the_build_s_own_options_count() {
    let scratch = Scratch::new();
    let off = scratch.flags(&["--options", "no-auto"]);
    let off: Vec<_> = off.iter().map(String::as_str).collect();
    scratch.write("compile_commands.json", json!([entry("../gather.cu", &[&["clang"], HIP, &off])]).to_string());
    fs::create_dir(scratch.path("build")).unwrap();
    let kernel = &scratch.report(&["-p", "."])["units"][0]["kernels"][0];
    assert!(kernel["before"].is_object() && kernel["before"] == kernel["after"], "{kernel}");
    assert_no_generic_access_is_left(&scratch.report(&["-p", ".", "--options", "auto"])["units"][0]);
}

#[test]
fn one_broken_file_does_not_hide_the_others() {
    let scratch = Scratch::new();
    scratch.write("build/broken.cu", "not C++");
    let database = json!([entry("broken.cu", &[&["clang"], CUDA]), entry("../gather.cu", &[&["clang"], CUDA])]);
    scratch.write("compile_commands.json", database.to_string());
    let (stdout, stderr) = scratch.spacefold(&["report", "--json", "-p", "."]).exits(2);
    let report = json(&stdout);
    assert_eq!(report["units"][0]["file"], "gather.cu");
    assert_eq!(report["errors"][0]["file"], "build/broken.cu");
    assert!(stderr.starts_with("spacefold: error: build/broken.cu: "), "{stderr}");
}
