//! The main job outside the checkout: from the tarball, and from a git URL.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::support::*;

/// A HIP library of two files, whose generic accesses only the device link can remove.
const PROJECT: &str = r#"
add_library(app SHARED ../caller.hip ../callee.hip)
set_source_files_properties(../caller.hip ../callee.hip PROPERTIES LANGUAGE CXX)
set(device --offload-arch=gfx942 -fgpu-rdc -nogpulib -O3)
target_compile_options(app PRIVATE -xhip -nogpuinc "SHELL:-include ../../launch.h" ${device})
target_link_options(app PRIVATE --hip-link -no-hip-rt ${device})
target_link_libraries(app PRIVATE spacefold::plugin)

add_library(single OBJECT ../gather.cu)
set_source_files_properties(../gather.cu PROPERTIES LANGUAGE CXX)
target_compile_options(single PRIVATE -xhip -nogpuinc -nogpulib --offload-arch=gfx942 -O3 --offload-device-only -S)
target_link_libraries(single PRIVATE spacefold::plugin)
"#;

/// Configures the project, which gets Spacefold by the CMake code `get`.
fn configure(scratch: &Scratch, get: &str, definitions: &[String]) {
    let start = "cmake_minimum_required(VERSION 3.21)\nproject(app CXX)";
    scratch.write("app/CMakeLists.txt", format!("{start}\n{get}\n{PROJECT}"));
    let mut cmake = scratch.command("cmake");
    cmake.args(["-S", "app", "-B", "app/build", "-DCMAKE_CXX_COMPILER=clang++", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"]);
    cmake.args(definitions).succeeds();
}

fn build(scratch: &Scratch) -> Command {
    let mut cmake = scratch.command("cmake");
    cmake.args(["--build", "app/build"]);
    cmake
}

/// Checks what the build made, and measures the project with the command in `prefix`.
fn assert_optimised(scratch: &Scratch, prefix: &Path) {
    let object = scratch.command("find").args(["app/build/CMakeFiles", "-name", "gather.cu.o"]).succeeds();
    let assembly = fs::read_to_string(scratch.path(object.trim())).unwrap();
    assert!(assembly.contains("ds_read") && generic_accesses(&assembly) == 0, "{assembly}");

    // The GPU's code is an ELF file inside the host's.
    let library = fs::read(scratch.path("app/build/libapp.so")).unwrap();
    let start = library.windows(4).rposition(|bytes| bytes == b"\x7fELF").unwrap();
    scratch.write("device.so", &library[start..]);
    let linked = scratch.command("llvm-objdump").args(["-d", "device.so"]).succeeds();
    assert!(linked.contains("global_store") && generic_accesses(&linked) == 0, "{linked}");

    let mut spacefold = scratch.command(prefix.join("bin/spacefold"));
    let report = json(&spacefold.args(["report", "--json", "-p", "app/build", "gather.cu"]).succeeds());
    assert_no_generic_access_is_left(&report["units"][0]);
}

/// Unpacks a tarball of what cargo has just built, and moves it to `prefix`.
fn unpack(scratch: &Scratch) {
    fs::create_dir(scratch.path("built")).unwrap();
    scratch.command("strip").args(["--strip-debug", "-o", "built/spacefold"]).arg(command()).succeeds();
    scratch.command("strip").args(["--strip-debug", "-o", "built/libspacefold.so"]).arg(plugin()).succeeds();
    let tarball =
        scratch.command(checkout().join("scripts/package")).args(["--built", "built", "--out", "dist"]).succeeds();
    let name = format!("spacefold-{}-llvm{}-{}-linux", env!("CARGO_PKG_VERSION"), *LLVM, std::env::consts::ARCH);
    assert_eq!(tarball, format!("dist/{name}.tar.gz\n"));
    scratch.command("tar").args(["-xf", tarball.trim()]).succeeds();
    fs::rename(scratch.path(name), scratch.path("prefix")).unwrap();
    fs::remove_dir_all(scratch.path("built")).unwrap();
}

#[test]
fn from_the_tarball() {
    let scratch = Scratch::new();
    unpack(&scratch);
    let prefix = scratch.path("prefix");
    let library = prefix.join(format!("lib/libspacefold-{}.so", *LLVM));
    assert!(prefix.join("share/spacefold/LICENSE").exists());

    // A link in another directory still finds the plugin.
    std::os::unix::fs::symlink(prefix.join("bin/spacefold"), scratch.path("link")).unwrap();
    let flags = scratch.command(scratch.path("link")).args(["flags", "--compile"]).succeeds();
    assert_eq!(shlex::split(&flags).unwrap()[0], format!("-fpass-plugin={}", library.display()));
    scratch
        .command(scratch.path("link"))
        .args(["report", "prefix/share/spacefold/blur.cu"])
        .arg("--max-generic=0")
        .succeeds();

    configure(&scratch, "find_package(spacefold 0.1 REQUIRED)", &[format!("-DCMAKE_PREFIX_PATH={}", prefix.display())]);
    build(&scratch).succeeds();
    assert_optimised(&scratch, &prefix);

    // With a plugin for another LLVM only, GPU code must not build.
    fs::rename(&library, prefix.join("lib/libspacefold-7.so")).unwrap();
    scratch.command("cmake").arg("app/build").succeeds();
    let (_, stderr) = build(&scratch).exits(2);
    assert!(stderr.contains("This compiler cannot load spacefold::plugin"), "{stderr}");
}

#[test]
fn objects_follow_the_options_the_decisions_and_the_plugin_under_ccache() {
    let scratch = Scratch::new();
    unpack(&scratch);
    let prefix = format!("-DCMAKE_PREFIX_PATH={}", scratch.path("prefix").display());
    let ccache = format!("-DCMAKE_CXX_COMPILER_LAUNCHER=env;CCACHE_DIR={};ccache", scratch.path("cache").display());
    configure(&scratch, "find_package(spacefold REQUIRED)", &[prefix, ccache]);
    let set = |definition: &str| drop(scratch.command("cmake").args([definition, "app/build"]).succeeds());
    let rebuilt = || {
        build(&scratch).args(["--target", "single"]).succeeds();
        let object = scratch.command("find").args(["app/build/CMakeFiles", "-name", "gather.cu.o"]).succeeds();
        generic_accesses(&fs::read_to_string(scratch.path(object.trim())).unwrap())
    };
    assert_eq!(rebuilt(), 0);
    set("-DSPACEFOLD_OPTIONS=max-clones=2;no-auto");
    let stock = rebuilt();
    assert!(stock > 0);

    scratch.write("app/spacefold.toml", "format = 1");
    set("-DSPACEFOLD_OPTIONS=");
    set("-DSPACEFOLD_DECISIONS=spacefold.toml");
    assert_eq!(rebuilt(), 0);
    scratch.write("app/spacefold.toml", scratch.stock_decision(HIP, "gather.cu", "_Z6gatherPKPii"));
    assert_eq!(rebuilt(), stock);

    build(&scratch).succeeds();
    // A cached object would hide that this is no plugin.
    fs::write(scratch.path(format!("prefix/lib/libspacefold-{}.so", *LLVM)), "replaced").unwrap();
    let (_, stderr) = build(&scratch).args(["--target", "app"]).exits(2);
    assert!(stderr.contains("unable to load plugin"), "{stderr}");
}

#[test]
fn from_a_git_url() {
    let scratch = Scratch::new();
    // The repository holds the working tree, so that changes are tested before they are committed.
    let git = |arguments: &[&str]| {
        let mut git = scratch.command("git");
        git.args(["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]);
        git.arg("--git-dir=spacefold.git").arg("--work-tree").arg(checkout()).args(arguments).succeeds()
    };
    scratch.command("git").args(["init", "--bare", "--initial-branch=main", "spacefold.git"]).succeeds();
    git(&["add", "--all", ":/"]);
    git(&["commit", "--message=Snapshot"]);

    // To save minutes, only Spacefold itself is compiled, unoptimised. Its dependencies are borrowed from this build.
    let built = command().parent().unwrap().to_owned();
    let directory = built.file_name().unwrap().to_str().unwrap();
    let profile = if directory == "debug" { "dev" } else { directory };
    let unoptimised =
        ["spacefold", "spacefold-cli"].map(|name| format!("profile.{profile}.package.{name}.opt-level = 0\n"));
    scratch.write(".cargo/config.toml", unoptimised.concat());
    let get = "include(FetchContent)
               FetchContent_Declare(spacefold GIT_REPOSITORY ${URL} GIT_TAG main)
               FetchContent_MakeAvailable(spacefold)";
    let url = format!("-DURL=file://{}", scratch.path("spacefold.git").display());
    configure(&scratch, get, &[url, format!("-DSPACEFOLD_PROFILE={profile}")]);
    let fetched = scratch.path("app/build/_deps/spacefold-build");
    let target = fetched.join("cargo").join(directory);
    fs::create_dir_all(&target).unwrap();
    let mut borrow = scratch.command("find");
    borrow.current_dir(&built).args([".fingerprint", "build", "deps", "-mindepth", "1", "-maxdepth", "1"]);
    borrow.args(["!", "-name", "*spacefold*", "!", "-name", "*.o", "-exec", "cp", "-a", "--parents", "-t"]);
    borrow.arg(&target).args(["{}", "+"]).succeeds();

    build(&scratch).succeeds();
    assert_optimised(&scratch, &fetched.join("prefix"));
}

#[test]
fn install_refuses_bad_arguments_before_it_builds() {
    let scratch = Scratch::new();
    for (arguments, expected) in [
        (&["--llvm", "7"][..], "--llvm takes one of"),
        (&["--prefix"], "--prefix needs a value"),
        (&["--prefix=gather.cu/below"], "cannot write to"),
        (&["--prefix=prefix", "--built=."], "there is no spacefold in ."),
        (&["--fast"], "unknown argument '--fast'"),
    ] {
        let (_, stderr) = scratch.command(checkout().join("scripts/install")).args(arguments).exits(2);
        assert!(stderr.contains(expected), "{stderr}");
    }
}
