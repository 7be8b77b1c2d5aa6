//! Our maps and sets, whose keys are mostly the addresses of LLVM's values, and their hash.
//!
//! Passes visit values in about the order in which LLVM allocated them. A hash that scatters addresses would miss the
//! cache at each step once a table outgrows it. This one scatters only regions of memory, and gives neighbours within
//! a region neighbouring buckets.

use std::hash::{BuildHasherDefault, Hash, Hasher};

use rustc_hash::FxHasher;

/// A hash map for look-up only. Iterating over one would make the output depend on addresses.
pub type Map<K, V> = std::collections::HashMap<K, V, Nearby>;
/// A hash set for look-up only, like [`Map`].
pub type Set<T> = std::collections::HashSet<T, Nearby>;
/// A map that iterates in the order of insertion.
pub type OrderedMap<K, V> = indexmap::IndexMap<K, V, Nearby>;
/// A set that iterates in the order of insertion.
pub type OrderedSet<T> = indexmap::IndexSet<T, Nearby>;

/// The seeds and all that `next` leads to from them, breadth first. It goes on from an item only when the next is
/// asked for, so a caller can set a limit or stop early.
pub fn reach<T: Copy + Eq + Hash, I: IntoIterator<Item = T>>(
    seeds: impl IntoIterator<Item = T>,
    mut next: impl FnMut(T) -> I,
) -> impl Iterator<Item = T> {
    let (mut found, mut last) = (OrderedSet::from_iter(seeds), None);
    (0..).map_while(move |index| {
        found.extend(last.into_iter().flat_map(&mut next));
        last = found.get_index(index).copied();
        last
    })
}

type Nearby = BuildHasherDefault<NearbyHasher>;

const REGION_BYTES: u64 = 8192;
/// About the size of the smallest value. A larger step would crowd a region's buckets.
const STEP_BYTES: u64 = 32;
/// Counts steps in the low bits, which choose the bucket, and scatters them in the high bits, which tell keys apart.
const PER_STEP: u64 = 0x9e37 << 48 | 1;

#[derive(Default)]
pub struct NearbyHasher {
    scattered: FxHasher,
    steps: u64,
}

impl Hasher for NearbyHasher {
    /// Pointers come this way, as do indices. No index needs more than 32 bits, and a lower address is only scattered.
    fn write_usize(&mut self, word: usize) {
        let word = word as u64;
        if word <= u32::MAX.into() {
            return self.scattered.write_u64(word);
        }
        self.scattered.write_u64(word / REGION_BYTES);
        let steps = word % REGION_BYTES / STEP_BYTES;
        self.steps = self.steps.wrapping_mul(REGION_BYTES / STEP_BYTES + 1).wrapping_add(steps);
    }

    fn write_u32(&mut self, number: u32) {
        self.scattered.write_u32(number);
    }

    fn write_u64(&mut self, number: u64) {
        self.scattered.write_u64(number);
    }

    fn write(&mut self, bytes: &[u8]) {
        self.scattered.write(bytes);
    }

    fn finish(&self) -> u64 {
        self.scattered.finish().wrapping_add(self.steps.wrapping_mul(PER_STEP))
    }
}

#[cfg(test)]
mod tests {
    use std::hash::BuildHasher;

    use super::*;

    const HEAP: usize = 0x5555_5555_0000;

    /// The most of the keys that start in one group of 16 buckets, in a table that they half fill.
    fn fullest_group<K: Hash>(keys: impl Iterator<Item = K>) -> usize {
        let hashes: Vec<u64> = keys.map(|key| Nearby::default().hash_one(key)).collect();
        let buckets = 2 * hashes.len().next_power_of_two();
        let mut groups = vec![0; buckets / 16];
        hashes.iter().for_each(|&hash| groups[hash as usize % buckets / 16] += 1);
        groups.into_iter().max().unwrap()
    }

    #[test]
    fn neighbours_get_neighbouring_buckets_and_different_tags() {
        let [first, second] = [HEAP, HEAP + 128].map(|address| Nearby::default().hash_one(address));
        assert_eq!(second.wrapping_sub(first) as u32, 4);
        assert_ne!(first >> 57, second >> 57);
    }

    #[test]
    fn no_pattern_of_keys_crowds_a_table() {
        let addresses = |stride: usize| (0..1 << 16).map(move |index| HEAP + index * stride);
        for stride in [32, 48, 128, 4096, 8192, 1 << 20] {
            assert!(fullest_group(addresses(stride)) <= 80, "addresses {stride} apart");
            assert!(fullest_group(addresses(stride).map(|it| (it, it + stride))) <= 80, "pairs {stride} apart");
        }
        assert!(fullest_group(0..1_usize << 16) <= 80);
        assert!(fullest_group((0..1_usize << 16).map(|operand| (HEAP, operand))) <= 80);
    }
}
