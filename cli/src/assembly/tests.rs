//! PTX that is written by hand. `test/cli/count.rs` has what needs a back end.

use super::{Counts, Gpu, count, read};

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
    let assembly = read(Gpu::Nvptx, PTX).unwrap();
    assert_eq!(assembly.kernels.len(), 1);
    let cost = assembly.kernels["kernel"];
    assert_eq!((cost.generic_accesses, cost.stack_bytes), (3, 116));
    assert_eq!(assembly.reached["leaf"].generic_accesses, 2);
    assert!(!assembly.reached.contains_key("unreached"));
}

/// The counts of a function with this body.
fn counts(body: &str) -> Counts {
    count(&format!(".target sm_90\n.func f()\n{{\n{body}\n}}")).unwrap().symbols["f"]
}

#[test]
fn each_kernel_reaches_its_own_symbols() {
    let text = format!(".target sm_90{PTX}.visible .entry second()\n{{\nld.global.b64 %rd1, [table];\n}}");
    let module = count(&text).unwrap();
    assert_eq!(module.kernels["second"].reaches, ["second", "table", "by_table"]);
    assert_eq!(module.kernels["second"].cost.generic_accesses, 1);
    assert_eq!((module.symbols["unreached"].generic_accesses, module.stack_bytes), (1, 120));
}

#[test]
fn an_access_with_no_state_space_is_generic() {
    for statement in [
        "ld.v4.f32 {%f1, %f2, %f3, %f4}, [%rd1];",
        "ldu.b32 %r1, [%rd1];",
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
