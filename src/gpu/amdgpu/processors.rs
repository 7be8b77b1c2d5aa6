//! AMD's processors.

use crate::gpu::features::Subtarget;
use crate::gpu::occupancy::RegisterFile;

/// `gfx942` is version 9.4, with the stepping 2.
fn version(cpu: &str) -> Option<(u32, u32)> {
    let name = cpu.strip_prefix("gfx")?;
    let (major, minor) = match name.strip_suffix("-generic") {
        Some(family) => family.split_once('-').unwrap_or((family, "0")),
        None => name.get(..name.len().checked_sub(1)?)?.split_at_checked(name.len().checked_sub(2)?)?,
    };
    Some((major.parse().ok()?, minor.parse().ok()?))
}

/// Whether vector and matrix instructions take their registers from one file.
pub fn has_one_register_file(cpu: &str) -> bool {
    cpu == "gfx90a" || matches!(version(cpu), Some((9, 4..)))
}

/// The registers of a SIMD, and the lanes of a wave. A processor that is not known gets the fewest.
pub fn register_file(cpu: &str, features: &str) -> (RegisterFile, u64) {
    let version = version(cpu).unwrap_or_default();
    let (total, granule, most_warps) = match version {
        _ if matches!(cpu, "gfx1100" | "gfx1101" | "gfx1151" | "gfx1200" | "gfx1201") => (1536, 24, 16),
        _ if has_one_register_file(cpu) => (512, 8, 8),
        (10, ..=1) => (1024, 8, 20),
        (10..=12, _) => (1024, 16, 16),
        _ => (256, 4, 10),
    };
    let is_doubled = total >= 1024 && features.split(',').any(|feature| feature == "+wavefrontsize64");
    let (share, lanes) = (if is_doubled { 2 } else { 1 }, if total >= 1024 && !is_doubled { 32 } else { 64 });
    let limit = if total == 512 { 512 } else { 256 };
    (RegisterFile { total: total / share, granule: granule / share, most_warps, limit, widest_launch: None }, lanes)
}

/// There is no answer for a processor that is not known here.
pub fn parse(cpu: &str, features: &str) -> Option<Subtarget> {
    let version = version(cpu)?;
    let has = |wanted| features.split(',').any(|feature| feature == wanted);
    let usual = Subtarget {
        stack_is_per_lane: !has("+globally-addressable-scratch"),
        has_aperture_registers: !has("-aperture-regs"),
        trap_finds_its_queue: true,
        has_shared_saturating_subtraction: true,
        ..Subtarget::default()
    };
    match version {
        (6..=8, _) => Some(Subtarget { has_aperture_registers: false, trap_finds_its_queue: false, ..usual }),
        (9, _) | (10, ..=1) | (12, 0) => Some(usual),
        // These have `usub_sat` only for global memory, and the back end expects them to have both.
        (10 | 11, _) => Some(Subtarget { has_shared_saturating_subtraction: false, ..usual }),
        (12, 5) => Some(Subtarget { stack_is_per_lane: false, ..usual }),
        _ => None,
    }
}

#[test]
fn each_family_is_known() {
    for (cpu, features, lacks) in [
        ("gfx803", "", "apertures queue"),
        ("gfx90a", "", ""),
        ("gfx942", "+dpp,-aperture-regs", "apertures"),
        ("gfx10-3-generic", "", "usub_sat"),
        ("gfx12-generic", "", ""),
        ("gfx1201", "+globally-addressable-scratch", "own-stack"),
        ("gfx1251", "", "own-stack"),
        ("gfx1300", "", "apertures queue own-stack usub_sat"),
        ("gfx", "", "apertures queue own-stack usub_sat"),
    ] {
        let it = parse(cpu, features).unwrap_or_default();
        assert_eq!(it.has_aperture_registers, !lacks.contains("apertures"), "{cpu}");
        assert_eq!(it.trap_finds_its_queue, !lacks.contains("queue"), "{cpu}");
        assert_eq!(it.stack_is_per_lane, !lacks.contains("own-stack"), "{cpu}");
        assert_eq!(it.has_shared_saturating_subtraction, !lacks.contains("usub_sat"), "{cpu}");
    }
}
