//! Reads inline GCN assembly.

use crate::gpu::assembly::{Assembly, UNIQUE, inputs, labels, with_plain_operands, words};
use crate::ir::InlineAsm;

/// How the instructions begin that go to other code.
const JUMPS: &[&str] = &["s_swappc", "s_setpc", "s_call", "s_swap_pc", "s_set_pc", "s_add_pc"];
/// Directives that can spell any instruction.
const RAW_CODE: &[&str] = &[
    ".2byte", ".4byte", ".8byte", ".ascii", ".byte", ".fill", ".incbin", ".include", ".int", ".long", ".quad", ".short",
];
/// Parts of the names of the registers that generic addresses are made from.
const BASES: &[&str] = &["shared_", "private_", "flat_scratch", "mem_bases"];

pub fn read(asm: &InlineAsm) -> Assembly {
    // A constraint can name a register too.
    let lowered = format!("{} {}", asm.text, asm.constraints).to_ascii_lowercase();
    let names = || words(&lowered).map(|word| word.split('.').next().unwrap_or_default());
    // A hardware register that is given by number may be the one with the apertures.
    let reads_a_base = names().any(|name| BASES.iter().any(|base| name.contains(base)))
        || lowered.matches("s_getreg").count() > lowered.matches("hwreg(hw_reg_").count();
    // No mark tells an access from other instructions, so only empty text is sure to make none.
    let touches_memory = !asm.text.trim().is_empty();
    Assembly {
        calls: words(&lowered).any(|word| RAW_CODE.contains(&word) || JUMPS.iter().any(|jump| word.starts_with(jump))),
        makes: Vec::from_iter(reads_a_base.then_some(None)),
        defines_a_name: defines_a_name(&with_plain_operands(&asm.text)),
        has_hidden_operands: words(&lowered).any(names_state),
        accesses_shared: touches_memory && words(&lowered).any(names_shared_memory),
        inputs: inputs(&asm.constraints, !touches_memory && !asm.has_side_effects, |_| false),
        ..Assembly::default()
    }
}

fn names_state(word: &str) -> bool {
    const PARTS: [&str; 7] = ["load", "store", "atomic", "sample", "memtime", "memrealtime", "getreg"];
    names_shared_memory(word) || word.split('_').any(|part| PARTS.contains(&part))
}

fn names_shared_memory(word: &str) -> bool {
    match word.strip_prefix("ds_") {
        // These three only exchange registers between lanes.
        Some(rest) => !["permute", "bpermute", "swizzle"].iter().any(|name| rest.starts_with(name)),
        None => word.split('_').any(|part| part == "lds"),
    }
}

/// A label that is a number may be defined any number of times. Any directive may define something.
fn defines_a_name(text: &str) -> bool {
    labels(text).any(|(_, label)| !label.bytes().all(|byte| byte.is_ascii_digit()))
        || text.lines().any(|line| line.trim_start().starts_with('.') && !line.contains(UNIQUE))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::assembly::Input;

    fn of(text: &str, constraints: &str, has_side_effects: bool) -> Assembly {
        read(&InlineAsm { text: text.into(), constraints: constraints.into(), has_side_effects })
    }

    #[test]
    fn a_name_that_a_copy_would_define_again() {
        let defines = |text| of(text, "", true).defines_a_name;
        assert!(defines("s_nop 0\nspin:\n s_cbranch_scc1 spin") && defines("spin_${0:c}: s_cbranch_scc1 spin_${0:c}"));
        assert!(defines("/* wait */ spin: s_cbranch_scc1 spin") && defines(".macro twice\n.endm"));
        assert!(!defines("1:\n s_cbranch_scc1 1b\n.Lspin${:uid}:") && !defines("ds_read_b64 v[0:1], $1 offset:8"));
    }

    #[test]
    fn any_instruction_may_keep_an_operand_and_some_reach_shared_memory() {
        assert_eq!(of("flat_store_dword $0, v[1:2]", "v", false).inputs, [Input::Kept]);
        let texts = ["ds_add_u32 $0, $1", "buffer_load_dword $0, $1, 0 offen lds", "ds_bpermute_b32 $0, $1, $2"];
        assert_eq!(texts.map(|text| of(text, "", true).accesses_shared), [true, true, false]);
    }

    #[test]
    fn every_way_to_other_code_is_a_call() {
        let jumps = ["s_swappc_b64", "s_setpc_b64", "s_call_b64", "s_swap_pc_i64", "s_set_pc_i64", "s_add_pc_i64"];
        let numbers = [".byte 1", ".2byte 1", ".short 1", ".4byte 1", ".int 1", ".long 1", ".8byte 1", ".quad 1"];
        let others = [".fill 1, 4, 1", ".ascii \"code\"", ".incbin \"code\"", ".include \"code\""];
        assert!(jumps.into_iter().chain(numbers).chain(others).all(|text| of(text, "", true).calls));
        assert!(!of("s_getpc_b64 $0", "=s", true).calls);
    }

    #[test]
    fn every_base_of_a_window_makes_an_address() {
        for base in ["src_private_base", "src_shared_base", "flat_scratch", "hwreg(HW_REG_SH_MEM_BASES)"] {
            assert_eq!(of(&format!("s_mov_b64 $0, {base}"), "=s", false).makes, [None], "{base}");
        }
    }
}
