use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::state::{Fault, LeakKind};
use super::targets::Rules;
use crate::analysis::offsets::Offsets;
use crate::analysis::points_to::constraints::Constraint::{self, *};
use crate::analysis::points_to::constraints::{Body, Entry, Node, Shape, Source, Span, System};
use crate::analysis::points_to::spaces::SpaceSet;
use crate::options::Options;

const NODES: u32 = 6;
const WORD: Span = Span { offset: 0, size: 8, alignment: 8, words: true };

/// The spaces of each node of a kernel whose node 0 is its parameter, and its fault. Every GEP adds a word.
fn solve(constraints: impl IntoIterator<Item = Constraint>, options: Options) -> (Vec<SpaceSet>, Option<Fault>) {
    let mut body = Body { entry: Entry::Launch, parameters: vec![Node(0)], ..Body::default() };
    (0..NODES).for_each(|_| _ = body.add_node(Shape::Pointer));
    constraints.into_iter().chain([Return]).for_each(|constraint| body.add(constraint));
    let rules = Rules { features: crate::gpu::named("nvptx64").features(), word: 8, options, notes_coarse: false };
    let system = System { bodies: vec![body], ..System::default() };
    let (solver, roots) = super::solve(&system, rules, &|_, _| Offsets::exactly(8), None).unwrap();
    (solver.contexts[roots[0].0 as usize].nodes.iter().map(|it| it.spaces & SpaceSet::SPACES).collect(), roots[0].1)
}

/// A constraint by its number, from one node to another.
fn constraint((kind, from, to): (u8, u32, u32)) -> Constraint {
    let (from, to) = (Node(from), Node(to));
    match kind {
        0 => Seed { to, source: Source::Object(SpaceSet::LOCAL, 8) },
        1 => Seed { to, source: Source::Object(SpaceSet::SHARED, 8) },
        2 => Copy { to, from },
        3 => Gep { to, from, inbounds: true, bits: 64 },
        4 => Store { from: Some(from), address: to, span: WORD },
        _ => Load { to, address: from, span: WORD },
    }
}

#[test]
fn fields_are_told_apart() {
    let steps = [(0, 0, 1), (1, 0, 2), (3, 1, 3), (4, 0, 1), (4, 2, 3), (5, 1, 4), (5, 3, 5)];
    let (spaces, fault) = solve(steps.map(constraint), Options::default());
    assert_eq!((spaces[4], spaces[5], fault), (SpaceSet::GLOBAL, SpaceSet::SHARED, None));
}

#[test]
fn only_a_leak_lets_unknown_memory_hold_any_space() {
    assert_eq!(solve([(1, 0, 1), (5, 0, 2)].map(constraint), Options::default()).0[2], SpaceSet::GLOBAL);
    let (spaces, fault) = solve([(1, 0, 1), (5, 0, 2), (4, 1, 0)].map(constraint), Options::default());
    assert!(spaces[2].contains(SpaceSet::ANY_SPACE));
    assert!(matches!(fault, Some(Fault::Leak(_, LeakKind::Stored, _, 2))));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    /// Runs the constraints as a program, twice over. An address is a space, an object and an offset.
    #[test]
    fn the_solution_covers_a_run(steps in prop::collection::vec((0..7_u8, 0..NODES, 0..NODES), 0..24), limit in 1..9_usize) {
        let options = Options { max_offsets: limit, max_targets: limit, ..Options::default() };
        let (spaces, _) = solve(steps.iter().copied().map(constraint), options);
        let (from_host, mut memory) = ((SpaceSet::GLOBAL, usize::MAX, 0), std::collections::HashMap::new());
        let mut values = [None; NODES as usize];
        values[0] = Some(from_host);
        for (position, &(kind, from, to)) in steps.iter().enumerate().cycle().take(2 * steps.len()) {
            let (from, to) = (values[from as usize], to as usize);
            match kind {
                0 | 1 => values[to] = Some((if kind == 0 { SpaceSet::LOCAL } else { SpaceSet::SHARED }, position, 0)),
                2 | 3 => values[to] = from.map(|(space, object, at)| (space, object, at + u64::from(kind - 2))),
                4 => memory.extend(values[to].zip(from)),
                _ => values[to] = from.and_then(|it| memory.get(&it).copied().or((it.0 == from_host.0).then_some(from_host))),
            }
            prop_assert!(values[to].is_none_or(|it| spaces[to].intersects(it.0 | SpaceSet::ANY_SPACE)), "{spaces:?}");
        }
    }
}
