//! Shows that the checker can fail: each test makes one mistake that a pass could make, as an edit
//! of the generated text, and the generator and simulator together must expose it.

use regex_lite::Regex;
use spacefold_checker::Target::{self, Amdgpu, Nvptx};
use spacefold_checker::generate::{Platform, program};
use spacefold_checker::judge::Reference;
use spacefold_checker::llvm::Context;
use spacefold_checker::sim::Stop;

const SEEDS: u64 = 3000;

/// Passes once a rewritten program verifies, and is reported with `expected`.
fn assert_caught(target: Target, expected: &str, rewrite: impl Fn(&str) -> String) {
    let mut last = None;
    for seed in 0..SEEDS {
        let program = program(target, seed, Platform::Simulator);
        let (wrong, context) = (rewrite(&program.ir), Context::default());
        if wrong == program.ir {
            continue;
        }
        let reference = Reference::new(&context, &context.parse(program.ir.as_bytes()).unwrap(), &program.job).unwrap();
        match context.parse(wrong.as_bytes()).map(|wrong| reference.compare(&wrong, 1)) {
            Ok(Err(Stop::Fault(reason))) if reason.contains(expected) => return,
            other => last = Some(other),
        }
    }
    panic!("no program on {target} was reported with \"{expected}\"; the last gave {last:?}");
}

fn replacing(pattern: &str, replacement: &str) -> impl Fn(&str) -> String + use<> {
    let (pattern, replacement) = (Regex::new(pattern).unwrap(), replacement.to_owned());
    move |ir| pattern.replace_all(ir, replacement.as_str()).into_owned()
}

fn with_attribute(name: &str) -> impl Fn(&str) -> String {
    move |ir| ir.replace("attributes #0 = {", &format!("attributes #0 = {{ \"amdgpu-no-{name}\""))
}

const OUTSIDE: &str = "a cast to a space that the address is not in";

#[test]
fn wrong_space() {
    for (target, space) in [(Nvptx, 1), (Nvptx, 3), (Nvptx, 4), (Nvptx, 5), (Amdgpu, 1), (Amdgpu, 3), (Amdgpu, 5)] {
        let load = format!(
            "$1.n = addrspacecast ptr $2 to ptr addrspace({space})\n$1 = load i32, ptr addrspace({space}) $1.n"
        );
        assert_caught(target, OUTSIDE, replacing(r"(%v\d+) = load i32, ptr (%v\d+)", &load));
    }
}

#[test]
fn missed_escapes() {
    let trust_loads = replacing(
        r"(%v\d+) = load ptr, (ptr [^,]+), align 8\n",
        "$1.l = load ptr, $2\n$1.g = addrspacecast ptr $1.l to ptr addrspace(1)\n$1 = addrspacecast ptr addrspace(1) $1.g to ptr\n",
    );
    let escapes = [
        "store ptr",
        "store double",
        "store <8 x i8>",
        "fptoui double",
        "@llvm.bswap.i64",
        "inttoptr (i64 -1",
        "load i64, ptr addrspace(3)",
        "store <1 x ptr>",
        "store { ptr }",
        "atomicrmw xchg ptr",
        "cmpxchg",
        "i64 8, i1 false",
        "~{memory}",
        "call void @put",
        "call void @move",
        "ptr %cell, ptr %p",
    ];
    let only_with = |text: &'static str| {
        let trust_loads = &trust_loads;
        move |ir: &str| if ir.contains(text) { trust_loads(ir) } else { ir.to_owned() }
    };
    for escape in escapes {
        assert_caught(Nvptx, OUTSIDE, only_with(escape));
        assert_caught(Amdgpu, OUTSIDE, only_with(escape));
    }
    for escape in [
        "cvta.shared",
        "exch.gen.i.cta.i64",
        "@addresses",
        "@handover",
        "@allocate",
        "atom.exch.b64",
        "mapa",
        "@keep_result",
    ] {
        assert_caught(Nvptx, OUTSIDE, only_with(escape));
    }
    assert_caught(Amdgpu, OUTSIDE, only_with("ptr addrspace(3) %arg"));
}

#[test]
fn null_as_zero() {
    let narrowed = "$1.n = addrspacecast ptr $2 to ptr addrspace(3)\n$1 = icmp ne ptr addrspace(3) $1.n, null";
    let rewrite = replacing(r"(%v\d+) = icmp ne ptr (%v\d+), null", narrowed);
    assert_caught(Amdgpu, "out of bounds: no object is at 0x0 ", rewrite);
}

#[test]
fn forward_across_a_barrier() {
    let store = Regex::new(r"store i32 10, ptr (%v\d+),").unwrap();
    for target in [Nvptx, Amdgpu] {
        assert_caught(target, "wrong result", |ir| match store.captures(ir) {
            Some(found) if ir.contains("barrier") => {
                ir.replace(&format!("load i32, ptr {}, align 4", &found[1]), "add i32 10, 0")
            }
            _ => ir.to_owned(),
        });
    }
}

#[test]
fn dropped_barrier() {
    assert_caught(Nvptx, "wrong result", replacing(r"call void @llvm.nvvm.barrier.cta.*", ""));
}

#[test]
fn atomic_split_in_two() {
    let split = "$1 = load i32, ptr $2\n$1.s = add i32 $1, %x\nstore i32 $1.s, ptr $2";
    assert_caught(Amdgpu, "wrong result", replacing(r"(%v\d+) = atomicrmw add ptr (%\w+), i32 %x.*", split));
}

#[test]
fn dropped_hidden_arguments() {
    for name in ["hostcall-ptr", "heap-ptr", "multigrid-sync-arg", "default-queue", "completion-action", "queue-ptr"] {
        assert_caught(Amdgpu, "dropped hidden argument", with_attribute(name));
    }
}

#[test]
fn stale_attributes() {
    for name in ["flat-scratch-init", "implicitarg-ptr", "queue-ptr"] {
        assert_caught(Amdgpu, "stale attribute", with_attribute(name));
    }
}

#[test]
fn invented_inbounds() {
    for target in [Nvptx, Amdgpu] {
        assert_caught(
            target,
            "inbounds that is out of bounds",
            replacing("= getelementptr i8,", "= getelementptr inbounds i8,"),
        );
    }
}

#[test]
fn nonnull_kept_on_a_shared_pointer() {
    let call =
        "$1.k = call ptr addrspace(3) @keep(ptr addrspace(3) nonnull $2)\n$1 = addrspacecast ptr addrspace(3) $1.k";
    let rewrite = replacing(r"(%v\d+) = addrspacecast ptr addrspace\(3\) (@\w+)", call);
    let keep = "define ptr addrspace(3) @keep(ptr addrspace(3) %p) { ret ptr addrspace(3) %p }";
    assert_caught(Amdgpu, "a nonnull pointer that is 0", |ir| rewrite(ir) + keep);
}

#[test]
fn out_of_bounds_pointer_cast_back() {
    let narrowed = "$1.n = addrspacecast ptr $2 to ptr addrspace(3)\n$1.o = getelementptr i8, ptr addrspace(3) $1.n, i32 -64\n\
                    $1 = addrspacecast ptr addrspace(3) $1.o to ptr";
    assert_caught(Amdgpu, "out of bounds", replacing(r"(%v\d+) = getelementptr i8, ptr (%v\d+), i64 -64", narrowed));
}

#[test]
fn written_parameter_left_in_place() {
    let rewrite = replacing(r"(align \d+) (%arg\d+)([,)])", "$1 \"nvvm.grid_constant\" $2$3");
    assert_caught(Nvptx, "write to read-only memory", |ir| {
        ir.lines()
            .map(|line| if line.contains("ptx_kernel") { rewrite(line) } else { line.to_owned() } + "\n")
            .collect()
    });
}

#[test]
fn copied_parameter_read_as_parameter_memory() {
    let narrowed = "$1.n = addrspacecast ptr $2 to ptr addrspace(101)\n$1 = load i32, ptr addrspace(101) $1.n";
    let rewrite = replacing(r"(%v\d+) = load i32, ptr (%arg\d+)", narrowed);
    assert_caught(Nvptx, OUTSIDE, |ir| if ir.contains("byval([8") { rewrite(ir) } else { ir.to_owned() });
}

#[test]
fn changed_copy_replaced_by_its_source() {
    let copy =
        Regex::new(r"call void @llvm.memcpy.p0.p0.i64\(ptr align 4 (%\w+), ptr align 4 (%\w+), i64 32.*").unwrap();
    let rewrite = |ir: &str| {
        let Some(found) = copy.captures(ir) else { return ir.to_owned() };
        let (before, after) = ir.split_once(&found[0]).unwrap();
        before.to_owned() + &after.replace(&format!("ptr {},", &found[1]), &format!("ptr {},", &found[2]))
    };
    assert_caught(Nvptx, "wrong result", rewrite);
    assert_caught(Amdgpu, "write to read-only memory", rewrite);
    assert_caught(Nvptx, "misaligned", rewrite);
}

#[test]
fn byval_copy_dropped() {
    assert_caught(Nvptx, "wrong result", replacing(r"byval\(\[4 x i32\]\) ", ""));
}

#[test]
fn parameter_padding_changed() {
    for target in [Nvptx, Amdgpu] {
        assert_caught(
            target,
            "launch ABI changed",
            replacing(r"(byval|byref)(\(\[8 x i32\]\)) align 4", "$1$2 align 16"),
        );
    }
}

#[test]
fn replaceable_function_trusted() {
    assert_caught(Nvptx, "wrong result", replacing("define weak ptr @replaced", "define internal ptr @replaced"));
}

#[test]
fn dynamic_shared_arrays_kept_apart() {
    assert_caught(
        Amdgpu,
        "wrong result",
        replacing("@same_pool = .*", "@same_pool = addrspace(3) global [1024 x i8] poison, align 16"),
    );
}

const SCOPED_ADD: &str = r"(%v\d+) = call i32 @llvm.nvvm.atomic.add.gen.i.(\w+).i32.p0\(ptr (%\w+), i32 %x\)";

#[test]
fn scoped_atomic_retyped() {
    let retyped = "$1.n = addrspacecast ptr $3 to ptr addrspace(3)\n\
                   $1 = call i32 @llvm.nvvm.atomic.add.gen.i.$2.i32.p3(ptr addrspace(3) $1.n, i32 %x)";
    assert_caught(Nvptx, "out of bounds", replacing(SCOPED_ADD, retyped));
}

#[test]
fn system_scope_weakened() {
    assert_caught(Nvptx, "weakened atomic", replacing(SCOPED_ADD, "$1 = atomicrmw add ptr $3, i32 %x monotonic"));
    let inline =
        "$1 = call i32 asm sideeffect \"atom.gpu.add.u32 $$0, [$$1], $$2;\", \"=r,l,r,~{memory}\"(ptr $3, i32 %x)";
    assert_caught(Nvptx, "weakened atomic", replacing(SCOPED_ADD, inline));
}

#[test]
fn inline_atomic_in_the_wrong_space() {
    let inline = "$1 = call i32 asm sideeffect \"atom.$2.global.add.u32 $$0, [$$1], $$2;\", \"=r,l,r,~{memory}\"(ptr $3, i32 %x)";
    assert_caught(Nvptx, "wrong space", replacing(SCOPED_ADD, inline));
}

#[test]
fn operations_that_a_space_lacks() {
    let atomic = "$1.n = addrspacecast ptr $2 to ptr addrspace(5)\n$1 = cmpxchg ptr addrspace(5) $1.n";
    assert_caught(Nvptx, "atomic access to space 5", replacing(r"(%v\d+) = cmpxchg ptr (%\w+)", atomic));
    let store = "$2.c = addrspacecast ptr $2 to ptr addrspace(4)\nstore i8 $1, ptr addrspace(4) $2.c";
    assert_caught(Nvptx, "a write to space 4", replacing(r"store i8 (\d+), ptr (%\w+)", store));
    let cast = "$1.p = addrspacecast ptr addrspace(4) $2 to ptr addrspace(5)\n$1 = addrspacecast ptr addrspace(5) $1.p";
    assert_caught(
        Amdgpu,
        "a cast from space 4 to space 5",
        replacing(r"(%v\d+) = addrspacecast ptr addrspace\(4\) (%\w+)", cast),
    );
}

#[test]
fn volatile_dropped() {
    assert_caught(Amdgpu, "volatile accesses changed", replacing("load volatile", "load"));
}

#[test]
fn written_memory_called_invariant() {
    assert_caught(Amdgpu, "stale read", replacing(r"(load i32, ptr %v\d+, align 4)\n", "$1, !invariant.load !{}\n"));
}

#[test]
fn lifetime_ended_early() {
    assert_caught(Nvptx, "write to a dead object", replacing("lifetime.start", "lifetime.end"));
}

#[test]
fn memmove_between_spaces() {
    let narrowed = "%narrow$1 = addrspacecast ptr %v$1 to ptr addrspace(5)\n\
                    call void @llvm.memmove.p5.p0.i32(ptr addrspace(5) %narrow$1,";
    assert_caught(
        Nvptx,
        "long memmove",
        replacing(r"call void @llvm.memmove.p0.p0.i32\(ptr align 4 %v(\d+),", narrowed),
    );
}

#[test]
fn store_merged_past_a_read() {
    let arm = r"((?:then|else)\d+:\n(?:  %.*\n)*)(  store i32 .*\n)((?:.*getelementptr.*\n)?.*load i32, .*align 1\n)";
    assert_caught(Nvptx, "wrong result", replacing(arm, "$1$3$2"));
}

#[test]
fn both_arms_of_a_choice_loaded() {
    let arm = r"i32 0, i32 4096\n  (%v\d+) = .*";
    assert_caught(Nvptx, "out of bounds", replacing(arm, "$0\n$1.early = load i32, ptr $1"));
}

#[test]
fn live_array_shared_with_a_callee() {
    let call = r"(  store i32 %x, .*\n)(  %v\d+ = call i32 @helper\d+\(ptr (%stack\d+), i32 %x\))";
    assert_caught(Nvptx, "wrong result", replacing(call, "${1}call void @llvm.lifetime.start.p0(ptr $3)\n$2"));
}

#[test]
fn pointer_in_a_union_taken_to_be_to_the_stack() {
    let narrowed = "$1$2.l = $3\n$2.s = addrspacecast ptr $2.l to ptr addrspace(5)\n\
                    $2 = addrspacecast ptr addrspace(5) $2.s to ptr";
    assert_caught(Amdgpu, OUTSIDE, replacing(r"(store float .*\n)  (%v\d+) = (load ptr, .*)", narrowed));
}

#[test]
fn field_stored_after_a_read_of_it() {
    let field = r"(  store <\d x i32> %v.*\n)((?:.*(?:getelementptr|lshr|and) .*\n)*.*load i32, .*align 4\n)";
    assert_caught(Amdgpu, "wrong result", replacing(field, "$2$1"));
}

#[test]
fn distance_taken_to_stay_in_its_space() {
    let choice = r"(%v\d+) = select i1 (%v\d+), ptr (%v\d+), ptr (%v\d+)\n((?:.*\n){6,9}?)";
    let step = r"  (%v\d+) = getelementptr i8, ptr %v\d+, i64 (%v\d+)\n";
    let split = "$1 = select i1 $2, ptr $3, ptr $4\n$5$6.a = getelementptr i8, ptr $3, i64 $7\n\
                 $6.s = addrspacecast ptr $4 to ptr addrspace(3)\n\
                 $6.t = getelementptr i8, ptr addrspace(3) $6.s, i64 $7\n\
                 $6.b = addrspacecast ptr addrspace(3) $6.t to ptr\n$6 = select i1 $2, ptr $6.a, ptr $6.b\n";
    assert_caught(Nvptx, "out of bounds", replacing(&format!("{choice}{step}"), split));
}
