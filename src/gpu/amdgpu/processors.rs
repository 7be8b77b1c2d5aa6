//! AMD's processors.

use crate::gpu::features::Subtarget;

/// There is no answer for a processor that is not known here.
pub fn parse(cpu: &str, features: &str) -> Option<Subtarget> {
    let name = cpu.strip_prefix("gfx")?;
    // `gfx942` is version 9.4, with the stepping 2.
    let (major, minor) = match name.strip_suffix("-generic") {
        Some(family) => family.split_once('-').unwrap_or((family, "0")),
        None => name.get(..name.len().checked_sub(1)?)?.split_at_checked(name.len().checked_sub(2)?)?,
    };
    let version: (u32, u32) = (major.parse().ok()?, minor.parse().ok()?);
    let (stack_is_per_lane, has_shared_saturating_subtraction) = match version {
        (6..=9, _) | (10, ..=1) | (12, 0) => (true, true),
        // These have `usub_sat` only for global memory, and the back end expects them to have both.
        (10 | 11, _) => (true, false),
        (12, 5) => (false, true),
        _ => return None,
    };
    let has = |wanted| features.split(',').any(|feature| feature == wanted);
    Some(Subtarget {
        stack_is_per_lane: stack_is_per_lane && !has("+globally-addressable-scratch"),
        has_aperture_registers: version.0 >= 9 && !has("-aperture-regs"),
        trap_finds_its_queue: version.0 >= 9,
        has_shared_saturating_subtraction,
        ..Subtarget::default()
    })
}

#[test]
fn each_family_is_known() {
    for (cpu, features, expected) in [
        ("gfx803", "", [false, false, true, true]),
        ("gfx90a", "", [true; 4]),
        ("gfx942", "+dpp,-aperture-regs", [false, true, true, true]),
        ("gfx10-3-generic", "", [true, true, true, false]),
        ("gfx12-generic", "", [true; 4]),
        ("gfx1201", "+globally-addressable-scratch", [true, true, false, true]),
        ("gfx1251", "", [true, true, false, true]),
        ("gfx1300", "", [false; 4]),
        ("gfx", "", [false; 4]),
    ] {
        let it = parse(cpu, features).unwrap_or_default();
        let queue = [it.has_aperture_registers, it.trap_finds_its_queue];
        assert_eq!([queue, [it.stack_is_per_lane, it.has_shared_saturating_subtraction]].concat(), expected, "{cpu}");
    }
}
