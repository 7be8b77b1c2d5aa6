//! PTX that is written by hand. `test/cli/count.rs` has what needs a back end.

use super::{Counts, Gap, Gpu, InLoops, Logs, count, read};

const PTX: &str = r#"
.func (.param .b32 func_retval0) leaf
(
    .param .b64 leaf_param_0
)
;
.global .align 8 .u64 table[2] = {0, by_table};
.func (.param .b32 func_retval0) leaf(
    .param .b64 leaf_param_0
)
{
    .local .align 4 .b8 __local_depot0[16];
    ld.param.b64 %rd1, [leaf_param_0];
    ld.v2.b32 {%r1, %r2}, [%rd1]; // st.b32 in a comment {
    { .reg .pred p; @p atom.add.u32 %r1, [%rd1], 1; ld.shared::cta.b32 %r1, [%rd1];
}
    call.uni (retval0), leaf, (param0);
}
.func by_table()
{
    .local .align 4 .b8 __local_depot1[4];
    st.volatile.b32 [%rd1], %r1;
}
.visible .func unreached()
{
    ld.b32 %r1, [%rd1];
}
    .file 1 "odd {name = .entry x.cu"
.visible .entry kernel()
.maxntid 64, 1, 1
{
    .local .align 4 .b8 __local_depot3[100];
    ld.global.nc.b64 %rd1, [table+8];
    call.uni (retval0),
    leaf,
    (param0);
}
"#;

#[test]
fn a_kernel_is_charged_with_what_it_reaches() {
    let kernels = read(Gpu::Nvptx, &[PTX.to_owned()], None).unwrap();
    assert_eq!(kernels.len(), 1);
    let kernel = &kernels["kernel"];
    assert_eq!((kernel.cost.generic_accesses, kernel.cost.stack_bytes), (3, 116));
    assert!(kernel.reaches.contains(&("leaf".to_owned(), 2)));
    assert!(kernel.reaches.iter().all(|function| function.0 != "unreached"));
    assert_eq!(kernel.gaps, [Gap::Recursion("leaf".to_owned())]);
}

#[test]
fn only_what_a_loop_holds_or_calls_is_in_loops() {
    let text = ".func inner()\n{\nst.b32 [%rd1], 1;\n}\n.func outer()\n{\nld.local.b32 %r1, [%rd1];\n}
                .entry kernel()
                {
                    bra.uni $L__BB0_2;
                $L__BB0_1:
                    st.b32 [%rd1], 1;
                    ret;
                $L__BB0_2:
                    ld.global.b32 %r1, [%rd1];
                    st.local.b32 [%rd1], 1;
                    call.uni inner, ();
                    @%p1 bra $L__BB0_2;
                    call.uni outer, ();
                    bra.uni $L__BB0_1;
                }";
    let cost = read(Gpu::Nvptx, &[text.to_owned()], None).unwrap()["kernel"].cost;
    assert_eq!(cost.in_loops, InLoops { generic_in_loops: 1, stack_in_loops: 1, loads_in_loops: 1 });
    assert_eq!(cost.generic_accesses, 2);
}

#[test]
fn a_link_finds_exported_callees_and_keeps_private_ones_apart() {
    let caller = ".extern .func far()\n;\n.extern .func gone()\n;\n.extern .func vprintf()\n;\n.func own()\n{\n}
                  .entry kernel()\n{\ncall far, ();\ncall own, ();\ncall gone, ();\ncall vprintf, ();\n}";
    let callee =
        ".func own()\n{\nst.b32 [%rd1], 1;\n}\n.func gone()\n{\n}\n.visible .func far()\n{\nld.b32 %r1, [%rd1];\n}";
    let kernel = &read(Gpu::Nvptx, &[caller.to_owned(), callee.to_owned()], None).unwrap()["kernel"];
    assert_eq!((kernel.cost.generic_accesses, &kernel.gaps[..]), (1, &[Gap::Elsewhere("gone".to_owned())][..]));
}

#[test]
fn each_kernel_gets_its_own_figures_from_ptxas() {
    let log = "ptxas info    : Compiling entry function 'second' for 'sm_86'
ptxas info    : Function properties for second
    8 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads
ptxas info    : Used 12 registers, used 0 barriers
ptxas info    : Compiling entry function 'first' for 'sm_86'
ptxas info    : Function properties for first
    64 bytes stack frame, 4 bytes spill stores, 4 bytes spill loads
ptxas info    : Used 65 registers, used 1 barriers, 96 bytes cumulative stack size
ptxas info    : Function properties for helper
    32 bytes stack frame, 16 bytes spill stores, 16 bytes spill loads";
    let logs = Logs { arch: "sm_86", ptxas: vec![log.to_owned()], is_relocatable: false, nvlink: None };
    let text = ".entry first()\n{\n}\n.entry second()\n.maxntid 32, 4, 1\n{\n}";
    let kernels = read(Gpu::Nvptx, &[text.to_owned()], Some(&logs)).unwrap();
    let costs = kernels.values().map(|kernel| kernel.cost);
    let figures = costs.map(|it| [Some(it.stack_bytes), it.registers, it.spill_bytes, it.occupancy, it.widest_launch]);
    assert_eq!(Vec::from_iter(figures), [[96, 65, 20, 28, 896].map(Some), [8, 12, 0, 48, 128].map(Some)]);
    assert!(read(Gpu::Nvptx, &[".entry third()\n{\n}".to_owned()], Some(&logs)).is_err());
}

/// The counts of a function with this body.
fn counts(body: &str) -> Counts {
    count(&format!(".target sm_90\n.func f()\n{{\n{body}\n}}")).unwrap().symbols["f"]
}

#[test]
fn each_kernel_reaches_its_own_symbols() {
    let text = format!(".target sm_90{PTX}.visible .entry second()\n{{\nld.global.b64 %rd1, [table];\n}}");
    let module = count(&text).unwrap();
    assert!(module.kernels["second"].reaches.iter().map(|function| &function.0).eq(["second", "table", "by_table"]));
    assert_eq!(module.kernels["second"].cost.generic_accesses, 1);
    assert_eq!((module.symbols["unreached"].generic_accesses, module.stack_bytes), (1, 120));
}

#[test]
fn an_access_with_no_state_space_is_generic() {
    for statement in [
        "ld.v4.f32 {%f1, %f2, %f3, %f4}, [%rd1];",
        "ldu.b32 %r1, [%rd1];",
        "mbarrier.init.b64 [%rd1], %r1; mbarrier.init.shared.b64 [%r1], %r1; mbarrier.pending_count.b64 %r1, %rd1;",
        "@%p1 red.add.u32 [%rd1], 1;",
        "{ .reg .b32 old; atom.sys.add.u32 old, [%rd1], 1; }",
        "wmma.load.a.sync.aligned.row.m16n16k16.f16 {%r1, %r2}, [%rd1];",
        "/* ld.b32 %r1, [%rd1]; } //\n ld.b32 %r1, [%rd1]; */ st.b32 [%rd1], %r1; // /*",
    ] {
        assert_eq!(counts(statement).generic_accesses, 1, "{statement}");
    }
}

#[test]
fn other_accesses_count_by_their_space() {
    let body = "ld.global.nc.L2::128B.f32 %f1, [%rd1];
                st.shared::cta.b32 [%r1], %r2;
                ld.volatile.shared.b32 %r1, [%r1];
                atom.relaxed.gpu.global.add.u32 %r1, [%rd1], 1;
                ld.const.b32 %r1, [%rd1];
                st.local.b32 [%rd1], %r1;
                st.param.b32 [param0], %r1;
                cvta.const.u64 %rd1, %rd1;
                wmma.mma.sync.aligned.row.row.m16n16k16.f16.f16 {%r1}, {%r1}, {%r1}, {%r1};
                bar.red.popc.u32 %r1, 0, %p1;";
    let expected = Counts {
        stack_accesses: 1,
        reads: 3,
        writes: 2,
        read_only_loads: 1,
        constant_accesses: 1,
        constant_casts: 1,
        ..Counts::default()
    };
    assert_eq!(counts(body), expected);
}

#[test]
fn only_a_shared_address_in_an_initialiser_is_a_static_cast() {
    let text = ".target sm_90
                .shared .align 4 .b8 tile[64];
                .global .u32 word;
                .global .u64 table[2] = {generic(tile)+4, generic(word)};";
    assert_eq!(count(text).unwrap().symbols["table"].static_casts, 1);
}
