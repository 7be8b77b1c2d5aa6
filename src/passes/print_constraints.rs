//! `print<spacefold-constraints>`: prints the points-to analysis's constraints to standard error.

use std::io::{self, BufWriter, Write};

use crate::analysis::points_to::Generated;
use crate::gpu;
use crate::host::Context;

pub fn run(context: &Context) {
    // With standard error closed there is nobody to tell.
    _ = print(&Generated::of(context, gpu::of(context.module)), &mut BufWriter::new(io::stderr().lock()));
}

fn print(Generated { system, origins, .. }: &Generated, out: &mut impl Write) -> io::Result<()> {
    system.shared.iter().enumerate().try_for_each(|(index, shared)| writeln!(out, "shared {index}: {shared:?}"))?;
    system.tables.iter().enumerate().try_for_each(|(index, table)| writeln!(out, "table {index}: {table:?}"))?;
    for (index, (body, origins)) in system.bodies.iter().zip(origins).enumerate() {
        write!(out, "body {index}: @{}\n{body}", origins.function.name().escape_debug())?;
    }
    out.flush()
}
