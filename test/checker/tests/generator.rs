//! The generator's promises: its programs are valid, race-free, repeatable and fully modelled.

use regex_lite::Regex;
use spacefold_checker::Target::{Amdgpu, Nvptx};
use spacefold_checker::abi;
use spacefold_checker::generate::{Platform, program};
use spacefold_checker::judge::Reference;
use spacefold_checker::llvm::{Compiler, Context};

#[test]
fn results_depend_on_neither_schedule_nor_garbage() {
    for seed in 0..500 {
        for target in [Nvptx, Amdgpu] {
            let (program, context) = (program(target, seed, Platform::Simulator), Context::default());
            let module = context.parse(program.ir.as_bytes()).unwrap();
            let reference = Reference::new(&context, &module, &program.job).unwrap();
            assert_eq!(reference.compare(&module, seed + 1), Ok(()), "seed {seed} on {target}");
            let defined = reference.outcome().memory.iter().all(|(_, bytes)| !bytes.contains(&None));
            assert!(defined, "seed {seed} on {target} leaves poison");
        }
    }
}

#[test]
fn a_seed_always_gives_the_same_program() {
    let [first, again, other] = [7, 7, 8].map(|seed| program(Nvptx, seed, Platform::Simulator));
    assert_eq!((&first.ir, &first.job), (&again.ir, &again.job));
    assert_ne!(first.ir, other.ir);
}

/// The program's first kernel with no body: stock back ends crash on some bodies, and no layout depends on one.
fn empty_kernel(ir: &str) -> String {
    let is_kept = |line: &&str| ["target", "%", "attributes", "!"].iter().any(|start| line.starts_with(start));
    let signature = ir.lines().find(|line| line.starts_with("define") && line.contains("@kernel0(")).unwrap();
    ir.lines().filter(is_kept).chain([signature, "ret void", "}"]).collect::<Vec<_>>().join("\n")
}

/// The layout that the judge compares is the one that the back ends really use.
#[test]
fn parameter_layouts_match_the_back_ends() {
    let ptx = Regex::new(r"\.param (?:\.align (\d+) )?\.[a-z](\d+) .*kernel0_param_\d+(?:\[(\d+)\])?,?\n").unwrap();
    let metadata =
        Regex::new(r"\.offset: +(\d+)\s+(?:\.pointee_align.*\s+)?\.size: +(\d+)\s+\.value_kind: +[^h ]").unwrap();
    let compiler = Compiler::new(None).unwrap();
    for seed in 0..40 {
        for target in [Nvptx, Amdgpu] {
            let (program, context) = (program(target, seed, Platform::Hardware), Context::default());
            assert!(program.job.library.is_none());
            let module = context.parse(program.ir.as_bytes()).unwrap();
            let ours: Vec<_> =
                abi::kernels(target, &module)["kernel0"].iter().map(|slot| (slot.offset, slot.size)).collect();
            let assembly = compiler.compile(context.parse(empty_kernel(&program.ir).as_bytes()).unwrap()).unwrap();
            let number = |found: &regex_lite::Captures, group| {
                found.get(group).map(|text| text.as_str().parse::<u64>().unwrap())
            };
            let mut end = 0u64;
            let place = |found: regex_lite::Captures| {
                let size = number(&found, 2).unwrap() / 8 * number(&found, 3).unwrap_or(1);
                let offset = end.next_multiple_of(number(&found, 1).unwrap_or(size));
                end = offset + size;
                (offset, size)
            };
            let theirs: Vec<_> = match target {
                Nvptx => ptx.captures_iter(&assembly).map(place).collect(),
                Amdgpu => {
                    let first_kernel = assembly.split(".name:           kernel0").next().unwrap();
                    metadata
                        .captures_iter(first_kernel)
                        .map(|found| (number(&found, 1).unwrap(), number(&found, 2).unwrap()))
                        .collect()
                }
            };
            assert_eq!(ours, theirs, "seed {seed} on {target}");
        }
    }
}
