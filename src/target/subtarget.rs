//! The processor that a function is compiled for, and what depends on it.

use super::Gpu;
use crate::ir::{Function, Slot};

/// What a function's `target-cpu` and `target-features` say. A function that names no processor may be compiled for
/// any, so it gets the cautious answer to every question, as does a processor that is not known here.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct Subtarget(Processor);

#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
enum Processor {
    #[default]
    Unknown,
    /// `sm` is 90 for `sm_90a`, and `ptx` is 78 for PTX 7.8, or 0 if no version is named.
    Nvidia { sm: u32, ptx: u32 },
    /// `generation` is 9 and `minor` 4 for `gfx942`.
    Amd { generation: u32, minor: u32, aperture_registers: bool, globally_addressable_scratch: bool },
}

impl Subtarget {
    /// `gpu` is a [`Gpu`], or an optional one.
    pub fn of(function: Function, gpu: impl Into<Option<Gpu>>) -> Self {
        let text = |name| function.attributes(Slot::Function).text(name).unwrap_or_default();
        gpu.into().map_or_else(Self::default, |gpu| Self::parse(gpu, &text("target-cpu"), &text("target-features")))
    }

    fn parse(gpu: Gpu, cpu: &str, features: &str) -> Self {
        let processor = match gpu {
            Gpu::Nvptx => nvidia(cpu, features),
            Gpu::Amdgpu => amd(cpu, features),
        };
        Self(processor.unwrap_or_default())
    }

    /// Whether AMDGPU code can find shared and private memory in the flat space without the queue pointer.
    pub fn has_aperture_registers(self) -> bool {
        matches!(self.0, Processor::Amd { aperture_registers: true, .. })
    }

    /// Whether an AMDGPU trap finds its queue without the queue pointer, as it does from GFX9 on.
    pub fn trap_finds_its_queue(self) -> bool {
        matches!(self.0, Processor::Amd { generation: 9.., .. })
    }

    /// Whether AMDGPU's back end compiles `atomicrmw usub_sat` on shared memory. GFX10.3 and GFX11 have the instruction
    /// only for global memory, and it expects them to have both.
    pub(super) fn compiles_shared_saturating_subtraction(self) -> bool {
        matches!(
            self.0,
            Processor::Amd { generation: ..=9 | 12, .. } | Processor::Amd { generation: 10, minor: ..=1, .. }
        )
    }

    /// Whether an NVPTX kernel can make a generic pointer to its parameters: `cvta.param` needs sm_70 and PTX 7.7.
    /// Before LLVM 22 the back end cannot be told to leave a parameter in place, and would make a copy of its own.
    pub fn can_take_parameter_address(self) -> bool {
        // No PTX before 7.8 knows sm_89.
        cfg!(feature = "llvm22")
            && matches!(self.0, Processor::Nvidia { sm: 89.., .. } | Processor::Nvidia { sm: 70.., ptx: 77.. })
    }

    /// Whether a generic address on the stack always names the stack of the thread that uses it. From gfx1250 on, it
    /// can name another lane's. On NVPTX it never can.
    pub fn stack_is_per_lane_only(self) -> bool {
        matches!(self.0, Processor::Nvidia { .. } | Processor::Amd { globally_addressable_scratch: false, .. })
    }
}

fn nvidia(cpu: &str, features: &str) -> Option<Processor> {
    let number = |text: &str, prefix| text.strip_prefix(prefix)?.trim_end_matches(['a', 'f']).parse().ok();
    let ptx = features.split(',').filter_map(|feature| number(feature, "+ptx")).max().unwrap_or(0);
    // With no name, it may be the oldest.
    Some(Processor::Nvidia { sm: number(cpu, "sm_").unwrap_or(0), ptx })
}

fn amd(cpu: &str, features: &str) -> Option<Processor> {
    let name = cpu.strip_prefix("gfx")?;
    let (generation, minor) = match name.strip_suffix("-generic") {
        Some(family) => family.split_once('-').unwrap_or((family, "0")),
        // The last two characters are the minor version and the stepping.
        None => name.get(..name.len().checked_sub(1)?)?.split_at_checked(name.len().checked_sub(2)?)?,
    };
    let (generation, minor) = (generation.parse().ok()?, minor.parse().ok()?);
    let globally_addressable_scratch = match (generation, minor) {
        (6..=11, _) | (12, 0) => false,
        (12, 5) => true,
        _ => return None,
    };
    let has = |wanted| features.split(',').any(|feature| feature == wanted);
    Some(Processor::Amd {
        generation,
        minor,
        aperture_registers: generation >= 9 && !has("-aperture-regs"),
        globally_addressable_scratch: globally_addressable_scratch || has("+globally-addressable-scratch"),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amd_processors() {
        for (cpu, features, expected) in [
            ("gfx803", "", [false, false, true]),
            ("gfx90a", "", [true, true, true]),
            ("gfx942", "+dpp,-aperture-regs", [false, true, true]),
            ("gfx10-3-generic", "", [true, true, true]),
            ("gfx12-generic", "", [true, true, true]),
            ("gfx1201", "", [true, true, true]),
            ("gfx1201", "+globally-addressable-scratch", [true, true, false]),
            ("gfx1251", "", [true, true, false]),
            ("gfx12-5-generic", "", [true, true, false]),
            ("gfx1300", "", [false; 3]),
            ("gfx", "", [false; 3]),
            ("", "", [false; 3]),
        ] {
            let it = Subtarget::parse(Gpu::Amdgpu, cpu, features);
            let found = [it.has_aperture_registers(), it.trap_finds_its_queue(), it.stack_is_per_lane_only()];
            assert_eq!(found, expected, "{cpu} {features}");
        }
    }

    #[test]
    fn nvidia_processors() {
        for (cpu, features, takes_address) in [
            ("sm_61", "+ptx80", false),
            ("sm_70", "+ptx76", false),
            ("sm_70", "+sm_70,+ptx77", true),
            ("sm_90a", "", true),
            ("", "+ptx80", false),
        ] {
            let it = Subtarget::parse(Gpu::Nvptx, cpu, features);
            assert_eq!(it.can_take_parameter_address(), takes_address && cfg!(feature = "llvm22"), "{cpu} {features}");
            assert!(it.stack_is_per_lane_only());
        }
    }
}
