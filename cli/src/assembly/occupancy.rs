//! How many threads a kernel's registers leave room for.

/// An SM has four parts, each with so many registers. A thread gets them in eights.
const PART_REGISTERS: u64 = 16384;
const WARP: u64 = 32;
const MOST_THREADS: u64 = 1024;

/// The warps that fit an SM's registers.
fn warps(registers: u64) -> u64 {
    4 * (PART_REGISTERS / (WARP * registers.max(1).next_multiple_of(8)))
}

/// Warps on an SM. The block's size and its dynamic shared memory are chosen at launch, and may allow fewer.
pub(super) fn of_nvptx(arch: &str, registers: u64) -> u64 {
    let most = match arch.trim_matches(|c: char| !c.is_ascii_digit()) {
        "75" => 32,
        "86" | "87" | "88" | "89" | "101" | "110" | "120" | "121" => 48,
        _ => 64,
    };
    warps(registers).min(most)
}

pub(super) fn widest_launch(registers: u64, bound: Option<u64>) -> u64 {
    (warps(registers) * WARP).min(bound.unwrap_or(MOST_THREADS))
}

/// Waves on a SIMD, from the back end's comment. That is a number, or where it came before the callees' registers
/// were known, `occupancy(most waves, granule, registers, generation, waves by LDS, ...)`.
pub(super) fn of_amdgpu(stated: &str, vector: u64, scalar: u64) -> Option<u64> {
    const GFX10: u64 = 9;
    let Some(operands) = stated.strip_prefix("occupancy(") else { return stated.trim().parse().ok() };
    let numbers = operands.split(", ").take(5).map(|number| number.parse().ok()).collect::<Option<Vec<u64>>>()?;
    let [most, granule, registers, generation, by_lds] = numbers[..] else { return None };
    let steps = [80, 88, 100].into_iter().filter(|&step| scalar > step).count() as u64;
    let by_scalar = if generation < GFX10 { 10 - steps } else { most };
    let by_vector = registers / vector.max(1).checked_next_multiple_of(granule)?;
    Some(most.min(by_lds).min(by_scalar).min(by_vector.max(1)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn registers_limit_warps_and_blocks() {
        assert_eq!([32, 33, 64, 65, 255].map(|registers| of_nvptx("sm_90a", registers)), [64, 48, 32, 28, 8]);
        assert_eq!([64, 65].map(|registers| widest_launch(registers, None)), [1024, 896]);
    }

    #[test]
    fn an_unresolved_occupancy_is_worked_out() {
        let stated = "occupancy(8, 8, 512, 8, 8, max(k.numbered_sgpr, 1, 0), max(k.num_vgpr, 1, 0))";
        assert_eq!([(42, 40), (129, 40), (42, 102)].map(|it| of_amdgpu(stated, it.0, it.1)), [8, 3, 7].map(Some));
    }
}
