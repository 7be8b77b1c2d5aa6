//! `spacefold-copies` against InstCombine, at replacing a stack copy by its source.

use std::collections::BTreeSet;

use crate::{AMDGPU, assert_listed, instructions, opt, read};

/// The files under `Transforms/InstCombine`, with the target that their own commands name.
const FILES: [(&str, &[&str]); 4] = [
    ("ptr-replace-alloca.ll", &[]),
    ("memcpy-from-global.ll", &[]),
    ("AMDGPU/ptr-replace-alloca.ll", &[AMDGPU]),
    ("AMDGPU/memcpy-from-constant.ll", &[AMDGPU]),
];

/// InstCombine removes an alloca, and we do not.
const MISSED: &[&str] = &[
    "AMDGPU/memcpy-from-constant.ll: memcpy_constant_arg_ptr_to_alloca_addrspacecast_to_flat",
    "AMDGPU/ptr-replace-alloca.ll: select_addr4_addr5",
    "AMDGPU/ptr-replace-alloca.ll: select_addr4_addr5_swapped",
    "memcpy-from-global.ll: test3_addrspacecast",
    "memcpy-from-global.ll: test3_nocapture",
];

/// We remove an alloca, and InstCombine does not. Many of its tests show a copy that must stay, so read a function
/// before you list it.
const ONLY_OURS: &[&str] = &[
    "AMDGPU/memcpy-from-constant.ll: memcpy_constant_intrinsic_ptr_to_alloca",
    "ptr-replace-alloca.ll: call_readonly_keep_alloca2",
    "ptr-replace-alloca.ll: call_readonly_remove_alloca",
    "ptr-replace-alloca.ll: phi_loop_different_addrspace",
];

#[test]
#[ignore = "needs LLVM's tests"]
fn removes_the_allocas_that_instcombine_removes() {
    let (mut matched, mut missed, mut only_ours) = (0, BTreeSet::new(), BTreeSet::new());
    for (file, target) in FILES {
        let module = read("Transforms/InstCombine", file);
        let allocas = |passes| instructions("alloca", &opt(passes, target, &module));
        let (theirs, ours) = (allocas("instcombine"), allocas("spacefold-copies"));
        for (function, before) in allocas("verify") {
            match (theirs[&function] < before, ours[&function] < before) {
                (true, true) => matched += 1,
                (true, false) => _ = missed.insert(format!("{file}: {function}")),
                (false, true) => _ = only_ours.insert(format!("{file}: {function}")),
                (false, false) => {}
            }
        }
    }
    println!("matched in {matched} of {} functions", matched + missed.len());
    assert_listed("missed", &missed, MISSED);
    assert_listed("removed only by us", &only_ours, ONLY_OURS);
}
