//! Small kernels whose results, or whose mistakes, are known without the simulator.

use spacefold_checker::Target::{self, Amdgpu, Nvptx};
use spacefold_checker::job::{Data, Job, Launch, Region};
use spacefold_checker::llvm::Context;
use spacefold_checker::sim::{self, Stop};

/// Runs `body`, which leaves an `i64` in `%r`, in one thread. `%out` is a buffer of 16 bytes.
fn run(target: Target, body: &str) -> Result<u64, Stop> {
    let (triple, convention) = match target {
        Nvptx => ("nvptx64-nvidia-cuda", "ptx_kernel"),
        Amdgpu => ("amdgcn-amd-amdhsa", "amdgpu_kernel"),
    };
    let text = format!(
        "target datalayout = \"{}\"\ntarget triple = \"{triple}\"
         @tile = addrspace(3) global [4 x i64] poison, align 8
         @table = addrspace(4) constant [2 x i64] [i64 11, i64 12]
         declare i64 @elsewhere()
         define {convention} void @k(ptr %out) {{\n{body}\nstore i64 %r, ptr %out\nret void\n}}",
        target.data_layout()
    );
    let job = Job {
        buffers: vec![Region { name: "out".into(), data: Data::plain([0; 16]), compare: true }],
        launches: vec![Launch {
            kernel: "k".into(),
            grid: [1; 3],
            block: [1; 3],
            shared_bytes: 0,
            arguments: vec![Data::address_of("out")],
        }],
        ..Job::default()
    };
    let outcome = sim::run(&Context::default().parse(text.as_bytes()).unwrap(), &job, 0)?;
    let bytes = &outcome.memory[0].1[..8];
    bytes
        .iter()
        .rev()
        .try_fold(0, |high, byte| byte.map(|byte| high << 8 | u64::from(byte)))
        .ok_or(Stop::Fault("poison result".into()))
}

#[track_caller]
fn assert_fault(target: Target, body: &str, kind: &str) {
    let result = run(target, body);
    assert!(matches!(&result, Err(Stop::Fault(reason)) if reason.starts_with(kind)), "{body} gave {result:?}");
}

#[test]
fn amdgpu_null_is_all_ones_and_zero_is_an_address() {
    let narrow_null = "%p = addrspacecast ptr null to ptr addrspace(3)\n%r = ptrtoint ptr addrspace(3) %p to i64";
    assert_eq!(run(Amdgpu, narrow_null), Ok(0xffff_ffff));
    assert_eq!(run(Amdgpu, "%r = ptrtoint ptr addrspace(3) @tile to i64"), Ok(0));
    assert_ne!(run(Amdgpu, "%r = ptrtoint ptr addrspacecast (ptr addrspace(3) @tile to ptr) to i64").unwrap(), 0);
}

#[test]
fn a_cast_reaches_the_same_bytes() {
    let body = "store i64 9, ptr addrspace(3) @tile\n%r = load i64, ptr addrspacecast (ptr addrspace(3) @tile to ptr)";
    assert_eq!([run(Nvptx, body), run(Amdgpu, body)], [Ok(9), Ok(9)]);
}

#[test]
fn bad_accesses_are_reported() {
    for target in [Nvptx, Amdgpu] {
        assert_fault(target, "%p = getelementptr i8, ptr %out, i64 16\n%r = load i64, ptr %p", "out of bounds");
        assert_fault(target, "%p = getelementptr i8, ptr %out, i64 4\n%r = load i64, ptr %p, align 8", "misaligned");
        assert_fault(
            target,
            "%r = load i64, ptr inttoptr (i64 ptrtoint (ptr addrspace(3) @tile to i64) to ptr)",
            "out of bounds",
        );
        assert_fault(
            target,
            "%r = atomicrmw add ptr addrspacecast (ptr addrspace(4) @table to ptr), i64 1 monotonic",
            "write to read-only",
        );
        assert_fault(
            target,
            "%p = addrspacecast ptr %out to ptr addrspace(3)\n%r = load i64, ptr addrspace(3) %p",
            "use of poison",
        );
    }
}

#[test]
fn arithmetic_follows_the_language_reference() {
    let cases = [
        ("%r = sdiv i64 -7, 2", -3i64 as u64),
        ("%r = ashr i64 -8, 1", -4i64 as u64),
        ("%n = add i8 200, 100\n%r = sext i8 %n to i64", 44),
        ("%r = call i64 @llvm.fshl.i64(i64 1, i64 -1, i64 4)", 31),
        ("%r = bitcast <2 x i32> <i32 1, i32 2> to i64", 0x2_0000_0001),
        ("%n = bitcast <4 x i1> <i1 1, i1 0, i1 1, i1 1> to i4\n%r = zext i4 %n to i64", 13),
        ("%f = fmul float 1.5, -3.0\n%r = fptosi float %f to i64", -4i64 as u64),
        ("%r = select i1 true, i64 5, i64 poison", 5),
    ];
    for (body, expected) in cases {
        assert_eq!(run(Nvptx, body), Ok(expected), "{body}");
    }
    for body in
        ["%r = add nuw i64 -1, 1", "%r = shl i64 1, 64", "%r = or disjoint i64 3, 1", "%r = zext nneg i8 -1 to i64"]
    {
        assert_fault(Nvptx, body, "poison result");
    }
    assert_fault(Nvptx, "%r = udiv i64 1, 0", "division by zero");
}

#[test]
fn inline_atomics_use_their_own_space_and_signedness() {
    let atom = |name: &str| {
        format!(
            "store i64 -1, ptr addrspace(3) @tile
             %old = call i64 asm sideeffect \"{name} $0, [$1], $2;\", \"=l,l,l\"(ptr addrspace(3) @tile, i64 4)
             %r = load i64, ptr addrspace(3) @tile"
        )
    };
    assert_eq!(run(Nvptx, &atom("atom.cta.shared.max.s64")), Ok(4));
    assert_eq!(run(Nvptx, &atom("atom.sys.shared.max.u64")), Ok(u64::MAX));
    assert_fault(Nvptx, &atom("atom.sys.add.u64"), "out of bounds");
    assert_fault(Nvptx, &atom("atom.sys.shared.add.u32"), "no such operation");
}

#[test]
fn what_is_not_modelled_is_never_a_result() {
    for body in [
        "%r = call i64 @elsewhere()",
        "%r = call i64 asm \"mov.u64 $0, %clock64;\", \"=l\"()",
        "%w = add i256 1, 1\n%r = trunc i256 %w to i64",
    ] {
        assert!(matches!(run(Nvptx, body), Err(Stop::Unsupported(_))), "{body}");
    }
}

#[test]
fn an_endless_loop_is_reported() {
    assert_fault(Nvptx, "br label %spin\nspin:\nbr label %spin\nnever:\n%r = add i64 0, 0", "no end");
}

#[test]
fn an_annotated_pointer_is_the_same_pointer() {
    let body = "store i64 9, ptr addrspace(3) @tile
        %p = call ptr addrspace(3) @llvm.ptr.annotation.p3.p0(ptr addrspace(3) @tile, ptr null, ptr null, i32 0, ptr null)
        %r = load i64, ptr addrspace(3) %p";
    assert_eq!([run(Nvptx, body), run(Amdgpu, body)], [Ok(9), Ok(9)]);
}

#[test]
fn masked_accesses_touch_only_their_lanes() {
    let body = |mask: &str| {
        format!(
            "%p = getelementptr i8, ptr %out, i64 12
             call void @llvm.masked.store.v2i32.p0(<2 x i32> <i32 7, i32 8>, ptr align 4 %p, <2 x i1> <i1 1, i1 0>)
             %v = call <2 x i32> @llvm.masked.load.v2i32.p0(ptr align 4 %p, <2 x i1> {mask}, <2 x i32> <i32 1, i32 2>)
             %r = bitcast <2 x i32> %v to i64"
        )
    };
    assert_eq!(run(Nvptx, &body("<i1 1, i1 0>")), Ok(2 << 32 | 7));
    assert_fault(Nvptx, &body("<i1 1, i1 1>"), "out of bounds");
}
