//! Why an object stays on the stack.

use crate::cost::TooDear;
use crate::host::Context;
use crate::ir::Inst;

#[derive(Clone, Copy, Debug)]
pub enum Reason {
    /// Its address escapes or is looked at, or an access is volatile, atomic or of unknown size.
    NeedsAnAddress,
    TooLarge,
    /// An index has too many values, and no loop that may be unrolled settles it.
    Indexed,
    /// A callee uses it, and may not be inlined.
    Passed,
    /// A read would become scalar or read-only that must not.
    Exposes,
    /// An address is held as a number that cannot be hidden, or [a fold](super::folds) could go wrong.
    ShowsTooMuch,
    /// LLVM's passes did not split it after all.
    NotSplit,
    Budget,
    Registers(TooDear),
}

impl Reason {
    /// Only what the pass might have done is reported. `spacefold report` explains the other objects.
    pub fn report(self, context: &Context, at: Inst, bytes: u64) {
        let (name, why) = match self {
            Self::NeedsAnAddress | Self::TooLarge | Self::Indexed | Self::Passed => return,
            Self::Exposes => ("StaysOnStack", "a read of memory that may change could then be stale".to_owned()),
            Self::ShowsTooMuch => ("StaysOnStack", "LLVM could then misuse what it learns of an address".to_owned()),
            Self::NotSplit => ("StaysOnStack", "LLVM cannot split the object".to_owned()),
            Self::Budget => ("StaysOnStack", "max-growth leaves no room to unroll or inline".to_owned()),
            Self::Registers(price) => ("StaysOnStack", price.to_string()),
        };
        context.missed(name, at, || format!("{bytes} bytes stay on the stack: {why}"));
    }
}
