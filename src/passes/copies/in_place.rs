//! Keeps the back end from copying a kernel parameter whose address is now used for more than reads.

use crate::OrderedMap;
use crate::gpu;
use crate::host::{Change, Context};
use crate::ir::{Argument, Builder, Call, Slot};

/// The parameters, each with whether its address may be compared.
#[derive(Default)]
pub struct InPlace(OrderedMap<Argument, bool>);

impl InPlace {
    pub fn add(&mut self, parameter: Argument, is_compared: bool) {
        *self.0.entry(parameter).or_default() |= is_compared;
    }

    pub fn mark(self, context: &Context) {
        for (parameter, is_compared) in self.0 {
            gpu::of(context.module)
                .features()
                .parameter_in_place
                .iter()
                .for_each(|name| parameter.attributes().add(name));
            // NVPTX's lowering crashes on a comparison unless the address also escapes, which a call that is inlined
            // later no longer makes it do. This escape emits no code.
            if is_compared
                && !parameter.users().any(|it| it.as_call().and_then(Call::intrinsic) == Some("llvm.fake.use"))
            {
                Builder::at_entry(parameter.function()).intrinsic("llvm.fake.use", &[], &[parameter.value()]);
                parameter.function().attributes(Slot::Function).remove("memory");
            }
            context.changed(parameter.function(), Change::Instructions);
        }
    }
}
