//! `spacefold count` on what AMDGPU's back end writes.

use crate::support::*;

const CALLS: &str = r#"
target triple = "amdgcn-amd-amdhsa"
@table = addrspace(1) externally_initialized global ptr @by_table
define void @unused(ptr %p) { store i32 1, ptr %p ret void }
define internal void @by_table(ptr %p) { store i32 1, ptr %p ret void }
define hidden void @helper(ptr %p, ptr addrspace(1) %q) noinline {
  %old = atomicrmw add ptr %p, i32 1 monotonic
  store volatile i32 %old, ptr %p
  store i32 %old, ptr addrspace(1) %q
  ret void
}
define amdgpu_kernel void @kernel(ptr addrspace(1) %q) {
  %p = load ptr, ptr addrspace(1) %q
  call void @helper(ptr %p, ptr addrspace(1) %q)
  %f = load ptr, ptr addrspace(1) @table
  call void %f(ptr %p)
  ret void
}
"#;

const STACK_ONLY: &str = r#"
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @kernel(i32 %i) {
  %a = alloca [1000 x i32], addrspace(5)
  %p = getelementptr i32, ptr addrspace(5) %a, i32 %i
  store volatile i32 1, ptr addrspace(5) %p
  ret void
}
"#;

/// The callee overwrites a register that it must save.
const SPILL: &str = r#"
target triple = "amdgcn-amd-amdhsa"
define void @saves() { call void asm sideeffect "", "~{v40}"() ret void }
"#;

fn llc(arguments: &[&str], module: &str) -> String {
    Scratch::new().command("llc").args(["-mcpu=gfx942", "-o=-"]).args(arguments).succeeds_on(module)
}

#[test]
fn a_kernel_is_charged_with_the_flat_accesses_that_it_reaches() {
    let counted = count(&llc(&[], CALLS));
    let generic = ["helper", "by_table", "unused"].map(|name| &counted["symbols"][name]["generic_accesses"]);
    assert_eq!(generic, [2, 1, 1]);
    assert_eq!(counted["symbols"]["helper"]["writes"], 3);
    assert_eq!(counted["kernels"]["kernel"]["generic_accesses"], 3);
}

#[test]
fn resources_agree_with_the_disassembler() {
    let scratch = Scratch::new();
    scratch.command("llc").args(["-mcpu=gfx942", "-filetype=obj", "-o", "object"]).succeeds_on(STACK_ONLY);
    let listing = scratch.command("llvm-objdump").args(["-d", "object"]).succeeds();
    // Padding follows the kernel's end.
    let listing = listing.split_inclusive("s_endpgm").next().unwrap();
    let counted = count(&llc(&[], STACK_ONLY));
    assert_eq!(counted["symbols"]["kernel"]["instructions"], listing.matches("// 0000").count() + 1);
    assert_eq!(counted["symbols"]["kernel"], count(listing)["symbols"]["kernel"]);
    assert_eq!(counted["symbols"]["kernel"]["stack_accesses"], 1);
    assert!((4000..=4016).contains(&counted["stack_bytes"].as_u64().unwrap()));
    assert!(counted["kernels"]["kernel"]["registers"].as_u64().unwrap() > 0);
}

#[test]
fn a_spill_counts_and_its_reload_does_not() {
    let counted = count(&llc(&["-amdgpu-spill-vgpr-to-agpr=false"], SPILL));
    assert_eq!(counted["symbols"]["saves"]["spill_bytes"], 4);
}

#[test]
fn other_text_is_refused() {
    let (_, stderr) = Scratch::new().spacefold(&["count", "gather.cu"]).exits(2);
    assert!(stderr.contains("neither PTX nor AMDGPU assembly"), "{stderr}");
}
