//! What compiles with a generic address still compiles after the plugin: every operation, on every type, in every
//! space, through the real back ends.
//!
//! One processor stands for each group that a back end treats differently. `every_processor` tries all, or those
//! that `PROCESSORS` lists. With `PTXAS` set to NVIDIA's assembler, that must accept the PTX too.

mod catalogue;
mod processor;
mod program;

use catalogue::Operation;
use processor::{Outcome, Processor};
use program::{Route, Space};
use test_support::{LLVM, generic_accesses};

const ALL_ROUTES: &[Route] = &[Route::Call, Route::Memory, Route::Copy, Route::Direct];

/// Those of `operations` that the back end compiles on a generic pointer.
fn compiling<'a>(processor: Processor, operations: &[&'a Operation]) -> Vec<&'a Operation> {
    let (mut left, mut found) = (operations, Vec::new());
    while !left.is_empty() {
        // Most failures name their function, so each operation is in one of its own.
        let Err(complaint) = processor.generate_code(&program::generic(&left.chunks(1).collect::<Vec<_>>())) else {
            found.extend(left);
            break;
        };
        assert!(!complaint.contains("^\n"), "the catalogue is not valid IR: {complaint}");
        let named = (0..left.len()).find(|index| complaint.contains(&format!("part_{index}_")));
        let Some(failed) = named.or((left.len() == 1).then_some(0)) else {
            found.extend(left.chunks(left.len().div_ceil(2)).flat_map(|half| compiling(processor, half)));
            break;
        };
        found.extend(&left[..failed]);
        left = &left[failed + 1..];
    }
    // A failure in an early pass hides those that a later pass would find in earlier functions.
    let is_settled = found.len() == operations.len() || compile_together(processor, &found);
    if is_settled { found } else { compiling(processor, &found) }
}

fn compile_together(processor: Processor, operations: &[&Operation]) -> bool {
    operations.is_empty() || processor.generate_code(&program::generic(&[operations])).is_ok()
}

/// What the plugin is held to.
fn baseline(processor: Processor, catalogue: &[Operation]) -> Vec<&Operation> {
    // Few processors have atomics of 128 bits, and the simplest one tells.
    let simplest = catalogue.iter().find(|operation| operation.is_wide_atomic()).unwrap();
    let has_wide_atomics = compile_together(processor, &[simplest]);
    let wanted: Vec<_> = catalogue.iter().filter(|operation| has_wide_atomics || !operation.is_wide_atomic()).collect();
    let sift = |part: &[_]| if compile_together(processor, part) { part.to_vec() } else { compiling(processor, part) };
    let found: Vec<_> = wanted.chunks(64).flat_map(sift).collect();
    assert!(found.len() > catalogue.len() / 2, "{} compiles only {} operations", processor.0, found.len());
    found
}

fn compile(processor: Processor, module: &str, route: Route, with_plugin: bool) -> Outcome {
    let passes = match route {
        Route::Direct if with_plugin => "spacefold",
        Route::Direct => "verify",
        _ => "default<O2>",
    };
    let mut module = processor.optimise(module, passes, with_plugin)?;
    if route == Route::Again {
        module = processor.optimise(&module, passes, false)?;
    }
    processor.generate_code(&module)
}

/// A program for these spaces. A second space hides a single one from LLVM's interprocedural passes.
fn program(processor: Processor, operations: &[&Operation], spaces: &[Space], route: Route) -> String {
    let partner = if spaces == [Space::Global] { Space::Shared } else { Space::Global };
    let spaces =
        if matches!(route, Route::Call | Route::Again) && spaces.len() == 1 { &[spaces[0], partner] } else { spaces };
    program::hidden(processor, operations, spaces, route)
}

/// A line for each operation and space that does not compile with the plugin.
fn failures(processor: Processor, operations: &[&Operation], spaces: &[Space], route: Route) -> Vec<String> {
    let module = program(processor, operations, spaces, route);
    let Err(complaint) = compile(processor, &module, route, true) else { return Vec::new() };
    let of_parts: Vec<_> = if spaces.len() > 1 {
        spaces.iter().flat_map(|&space| failures(processor, operations, &[space], route)).collect()
    } else if operations.len() > 1 {
        // One culprit in each small part says enough, and finding all would take minutes.
        let halves = operations.chunks(operations.len().div_ceil(2));
        let found = halves.flat_map(|half| failures(processor, half, spaces, route));
        found.take(if operations.len() <= 32 { 1 } else { usize::MAX }).collect()
    } else {
        Vec::new()
    };
    if !of_parts.is_empty() {
        return of_parts;
    }
    let texts: Vec<_> = operations.iter().take(3).map(|operation| operation.text.replace('\n', "; ")).collect();
    let stock = if compile(processor, &module, route, false).is_ok() { "" } else { " (as without the plugin)" };
    let complaint = complaint.lines().next().unwrap_or_default();
    vec![format!("{} {spaces:?} by {route:?}: {}{stock}: {complaint}", processor.0, texts.join(" | "))]
}

fn check(processor: Processor, routes: &[Route]) -> Vec<String> {
    let catalogue = catalogue::operations(processor);
    let baseline = baseline(processor, &catalogue);
    let by_route = |&route: &Route| {
        let operations: Vec<_> = baseline.iter().copied().filter(|it| route != Route::Copy || !it.writes()).collect();
        let mut spaces = Space::all(processor);
        spaces.retain(|&space| route != Route::Copy || space != Space::Stack);
        failures(processor, &operations, &spaces, route)
    };
    // Other back ends infer spaces themselves, and then fail with no help from the plugin.
    let hides = |&&route: &&Route| route != Route::Direct || (!processor.is_nvidia() && *LLVM >= 22);
    routes.iter().filter(hides).flat_map(by_route).collect()
}

fn assert_none(failures: &[String]) {
    assert!(failures.is_empty(), "these compile only with a generic address:\n{}", failures.join("\n"));
}

macro_rules! processors {
    ($($(#[$attribute:meta])* $name:ident: $routes:expr,)*) => {$(
        #[test]
        $(#[$attribute])*
        fn $name() {
            let processor = Processor(stringify!($name));
            assert!(processor.all_of_its_target().contains(&processor), "LLVM does not list the processor");
            assert_none(&check(processor, $routes));
        }
    )*};
}

processors! {
    sm_52: &[Route::Call],
    sm_60: &[Route::Call],
    sm_70: &[Route::Call],
    sm_90: ALL_ROUTES,
    #[cfg_attr(feature = "llvm19", ignore = "needs LLVM 20")]
    sm_120: &[Route::Call],
    gfx803: &[Route::Call],
    gfx900: &[Route::Call],
    gfx90a: &[Route::Call],
    gfx942: ALL_ROUTES,
    gfx1030: &[Route::Call],
    gfx1100: &[Route::Call],
    gfx1200: &[Route::Call],
    #[cfg_attr(any(feature = "llvm19", feature = "llvm20"), ignore = "needs LLVM 21")]
    gfx1250: &[Route::Again],
}

#[test]
#[ignore = "takes a quarter of an hour"]
fn every_processor() {
    let is_in_range = |processor: &Processor| {
        !["sm_2", "sm_3", "sm_50", "gfx6", "gfx7"].iter().any(|start| processor.0.starts_with(start))
    };
    let processors: Vec<_> = match std::env::var("PROCESSORS") {
        Ok(names) => names.leak().split(',').map(Processor).collect(),
        Err(_) => ["sm_90", "gfx942"]
            .into_iter()
            .flat_map(|name| Processor(name).all_of_its_target())
            .filter(is_in_range)
            .collect(),
    };
    assert_none(&processors.into_iter().flat_map(|processor| check(processor, ALL_ROUTES)).collect::<Vec<_>>());
}

#[test]
fn a_second_run_of_the_optimiser_is_harmless() {
    assert_none(&["sm_90", "gfx1100"].map(|name| check(Processor(name), &[Route::Again])).concat());
}

/// The other tests would pass for nothing if the plugin did not find the spaces, and would test LLVM if that did.
#[test]
fn only_the_plugin_sees_the_spaces() {
    let load = Operation { ty: "i16".to_owned(), text: "%r = load i16, PTR %p".to_owned() };
    for processor in [Processor("sm_90"), Processor("gfx942")] {
        for route in [Route::Call, Route::Memory] {
            let spaces = [Space::Global, Space::Shared, Space::Constant, Space::Stack];
            let module = program(processor, &[&load], &spaces, route);
            let generic_loads =
                |with_plugin| generic_accesses(&compile(processor, &module, route, with_plugin).unwrap());
            let (stock, ours) = (generic_loads(false), generic_loads(true));
            let hidden = if route == Route::Call { 1 } else { spaces.len() as u64 };
            assert_eq!((stock, ours), (hidden, 0), "{} by {route:?}", processor.0);
        }
    }
}
