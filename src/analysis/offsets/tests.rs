//! The domain's laws, and each operation against plain sets of numbers.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{FAR, Offsets};

const LIMIT: usize = 4;

/// Offsets that are few enough to list.
fn small() -> impl Strategy<Value = Offsets> {
    prop_oneof![
        proptest::collection::vec(-40..40i64, 0..8).prop_map(|values| Offsets::from_values(values, LIMIT)),
        // A range with no more than `LIMIT` values equals a set in meaning but not in form.
        (-40..40i64, 1..9i64, LIMIT as i64..12).prop_map(|(first, stride, steps)| Offsets::strided(
            first,
            first + stride * steps,
            stride.unsigned_abs()
        )),
    ]
}

fn extreme() -> impl Strategy<Value = i64> {
    prop_oneof![any::<i64>(), i64::MIN..i64::MIN + 9, i64::MAX - 9..=i64::MAX, FAR - 9..FAR + 9, -9..9i64]
}

fn any_offsets() -> impl Strategy<Value = Offsets> {
    prop_oneof![
        6 => small(),
        2 => proptest::collection::vec(extreme(), 1..8).prop_map(|values| Offsets::from_values(values, LIMIT)),
        1 => Just(Offsets::Unknown),
    ]
}

fn listed(offsets: &Offsets) -> BTreeSet<i64> {
    offsets.values(1 << 12).expect("few offsets").into_iter().collect()
}

fn joined(first: &Offsets, second: &Offsets) -> Offsets {
    let mut result = first.clone();
    result.join(second, LIMIT);
    result
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(4),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn join_is_a_semilattice(a in any_offsets(), b in any_offsets(), c in any_offsets()) {
        prop_assert_eq!(joined(&a, &a), a.clone());
        prop_assert_eq!(joined(&a, &b), joined(&b, &a));
        prop_assert_eq!(joined(&joined(&a, &b), &c), joined(&a, &joined(&b, &c)));
    }

    #[test]
    fn unassigned_and_unknown_are_opposite_ends(a in any_offsets()) {
        prop_assert_eq!(joined(&a, &Offsets::Unassigned), a.clone());
        prop_assert_eq!(joined(&a, &Offsets::Unknown), Offsets::Unknown);
        prop_assert!(!a.may_overlap(8, &Offsets::Unassigned, 8));
        prop_assert_eq!(a.may_overlap(1, &Offsets::Unknown, 1), a != Offsets::Unassigned);
    }

    #[test]
    fn merges_hold_both_sides_and_report_change(a in small(), b in small()) {
        for merge in [Offsets::join, Offsets::widen] {
            let mut merged = a.clone();
            prop_assert_eq!(merge(&mut merged, &b, LIMIT), merged != a);
            prop_assert!(listed(&a).union(&listed(&b)).all(|&value| merged.contains(value)));
        }
    }

    #[test]
    fn widening_ends_a_loop_and_holds_each_round(start in small(), step in any_offsets(), factor in -3..4i64) {
        let (mut cursor, mut changes) = (start.clone(), 0);
        while cursor.widen(&cursor.times(factor).plus(&step, LIMIT), LIMIT) {
            changes += 1;
            // A set grows `LIMIT` times, each end jumps once, and the stride can be halved 64 times.
            prop_assert!(changes <= LIMIT + 68);
        }
        prop_assert_eq!(joined(&cursor, &start), cursor.clone());
        prop_assert_eq!(joined(&cursor, &cursor.times(factor).plus(&step, LIMIT)), cursor);
    }

    #[test]
    fn sums_and_products_hold_each_result(a in small(), b in small(), factor in -5..6i64) {
        let sum = a.plus(&b, LIMIT);
        prop_assert!(listed(&a).iter().all(|x| listed(&b).iter().all(|y| sum.contains(x + y))));
        prop_assert_eq!(listed(&a.times(factor)), listed(&a).iter().map(|x| x * factor).collect::<BTreeSet<_>>());
    }

    #[test]
    fn overflow_gives_unknown(xs in proptest::collection::vec(extreme(), 1..8), y in extreme()) {
        let a = Offsets::from_values(xs.iter().copied(), LIMIT);
        let holds = |result: Offsets, exact: Option<i64>| exact.map_or(result == Offsets::Unknown, |it| result.contains(it));
        for x in xs {
            prop_assert!(holds(a.shifted(y), x.checked_add(y)));
            prop_assert!(holds(a.times(y), x.checked_mul(y)));
            prop_assert!(holds(a.clone().wrapped(32), i32::try_from(x).ok().map(i64::from)));
        }
    }

    #[test]
    fn within_keeps_just_those_between(a in small(), low in -50..50i64, high in -50..50i64) {
        let between: BTreeSet<_> = listed(&a).into_iter().filter(|value| (low..=high).contains(value)).collect();
        prop_assert_eq!(listed(&a.within(low, high)), between);
    }

    #[test]
    fn multiples_are_exact(a in small(), unit in 1..9i64) {
        prop_assert_eq!(a.are_multiples_of(unit.unsigned_abs()), listed(&a).iter().all(|value| value % unit == 0));
    }

    #[test]
    fn overlap_agrees_with_trying_each_byte(a in small(), size in 0..10u64, b in small(), other_size in 0..10u64) {
        let bytes = |offsets: &Offsets, size: u64| -> BTreeSet<i64> {
            listed(offsets).into_iter().flat_map(|start| (start..).take(size as usize)).collect()
        };
        let (really, claimed) = (!bytes(&a, size).is_disjoint(&bytes(&b, other_size)), a.may_overlap(size, &b, other_size));
        prop_assert_eq!(claimed, b.may_overlap(other_size, &a, size));
        // Only two ranges may be said to overlap when they do not.
        let may_err = matches!((&a, &b), (Offsets::Range(_), Offsets::Range(_)));
        prop_assert!(claimed == really || (claimed && may_err));
    }

    #[test]
    fn overlap_holds_at_the_extremes(xs in proptest::collection::vec(extreme(), 1..8), other in any_offsets(), size in 1..=u64::MAX) {
        let a = Offsets::from_values(xs.iter().copied(), LIMIT);
        prop_assert!(a.may_overlap(size, &joined(&other, &Offsets::exactly(xs[0])), 1));
    }
}
