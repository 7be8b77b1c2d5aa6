//! How many warps a kernel's registers allow, and how many registers it may have.

/// One kernel's view of its processor's vector registers. All counts are of 32-bit registers for one thread.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct RegisterFile {
    /// What the warps of one scheduler share.
    pub total: u64,
    /// A thread gets so many at a time.
    pub granule: u64,
    pub most_warps: u64,
    /// Past this the back end spills. Launch bounds lower it.
    pub limit: u64,
    /// The most with which the kernel can still start its widest block, unless the back end sees to that.
    pub widest_launch: Option<u64>,
}

impl RegisterFile {
    /// The warps of one scheduler.
    pub fn warps(&self, registers: u64) -> u64 {
        self.most_warps.min(self.total / registers.clamp(1, self.limit).next_multiple_of(self.granule))
    }

    /// The most registers with which so many warps run.
    pub fn most_for(&self, warps: u64) -> u64 {
        self.limit.min(self.total / warps.max(1) / self.granule * self.granule).max(self.granule)
    }

    /// The same, with the limit that so many warps on each scheduler set.
    pub(super) fn holding(self, warps: u64) -> Self {
        Self { limit: self.most_for(warps), ..self }
    }
}

/// How a vendor's back end turns live values into registers: `base + live * percent / 100`. `scripts/bench model`
/// fits these and measures their error.
#[derive(Clone, Copy)]
pub struct Calibration {
    pub base: u64,
    pub percent: u64,
    /// Values that all lanes agree on have registers of another kind.
    pub keeps_uniform_values_apart: bool,
}

/// The numbers in an attribute such as `"1,1024"`.
pub(super) fn numbers(text: Option<String>) -> Vec<u64> {
    text.unwrap_or_default().split(',').filter_map(|number| number.trim().parse::<u32>().ok()).map(u64::from).collect()
}
