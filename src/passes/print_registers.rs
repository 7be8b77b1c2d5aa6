//! `print<spacefold-registers>`: prints the cost model's view of each kernel to standard error.

use std::io::{self, Write};

use crate::cost::Model;
use crate::gpu;
use crate::host::Context;

pub fn run(context: &Context) {
    let (gpu, mut model) = (gpu::of(context.module), Model::new(context));
    for kernel in context.module.definitions().filter(|&it| gpu.is_kernel(it)) {
        let Some(file) = gpu.register_file(kernel) else { continue };
        let (name, live, registers) = (kernel.name(), model.live(kernel), model.registers(kernel));
        let (limit, warps) = (file.limit, file.warps(registers));
        // With standard error closed there is nobody to tell.
        _ = writeln!(
            io::stderr(),
            "@{}: live {live} registers {registers} limit {limit} warps {warps}",
            name.escape_debug()
        );
    }
}
