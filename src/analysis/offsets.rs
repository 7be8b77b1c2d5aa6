//! The one domain of byte offsets, shared by every analysis that asks where in an object a pointer is.
//!
//! `Unassigned < Set < Range < Unknown`. "No offset seen yet" and "any offset" are opposite ends, and different
//! variants. Every operation over-approximates, and overflow gives `Unknown`.

use std::fmt;

use smallvec::{SmallVec, smallvec};

#[derive(Clone, PartialEq, Eq, Hash, Debug, Default)]
pub enum Offsets {
    /// No value has reached here yet.
    #[default]
    Unassigned,
    /// One of these, in rising order. Never empty.
    Set(SmallVec<[i64; 2]>),
    Range(Strided),
    Unknown,
}

/// `first`, `first + stride`, and so on up to `last`. The stride is zero only if the two are equal.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Strided {
    pub first: i64,
    pub last: i64,
    pub stride: u64,
}

/// No object is larger than this, so an in-bounds offset lies within this distance of any other.
pub const FAR: i64 = 1 << 48;

/// Changing an address within this many low bits is taken not to move it to another space.
pub const WINDOW_ALIGNMENT_BITS: u32 = 16;

fn gcd(mut a: u64, mut b: u64) -> u64 {
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a
}

impl Strided {
    fn hull(self, other: Self) -> Self {
        let stride = gcd(gcd(self.stride, other.stride), self.first.abs_diff(other.first));
        Self { first: self.first.min(other.first), last: self.last.max(other.last), stride }
    }

    fn count(self) -> u64 {
        self.last.abs_diff(self.first).checked_div(self.stride).unwrap_or(0).saturating_add(1)
    }

    /// The values between `low` and `high` that are in step with this range, whether or not it reaches them.
    fn in_step(self, low: i128, high: i128) -> Option<Self> {
        let (anchor, stride) = (i128::from(self.first), i128::from(self.stride.max(1)));
        let (first, last) = (low + (anchor - low).rem_euclid(stride), high - (high - anchor).rem_euclid(stride));
        let stride = if first == last { 0 } else { self.stride.max(1) };
        (first <= last).then_some(Self { first: first.try_into().ok()?, last: last.try_into().ok()?, stride })
    }

    fn within(self, low: i128, high: i128) -> Option<Self> {
        self.in_step(low.max(self.first.into()), high.min(self.last.into()))
    }
}

impl Offsets {
    pub fn exactly(offset: i64) -> Self {
        Self::Set(smallvec![offset])
    }

    /// Every `stride`th value from `first` up to at most `last`.
    pub fn strided(first: i64, last: i64, stride: u64) -> Self {
        Strided { first, last, stride }.in_step(first.into(), last.into()).map_or(Self::Unassigned, Self::from_range)
    }

    fn from_range(range: Strided) -> Self {
        if range.first == range.last { Self::exactly(range.first) } else { Self::Range(range) }
    }

    /// A set of the values if there are at most `limit`, or else their range.
    pub fn from_values(values: impl IntoIterator<Item = i64>, limit: usize) -> Self {
        let mut values: SmallVec<[i64; 2]> = values.into_iter().collect();
        values.sort_unstable();
        values.dedup();
        match values.len() {
            0 => Self::Unassigned,
            count if count <= limit.max(1) => Self::Set(values),
            _ => Self::Set(values).hull().map_or(Self::Unknown, Self::Range),
        }
    }

    /// The offset, if there is just one.
    pub fn single(&self) -> Option<i64> {
        if let Self::Set(values) = self
            && let [only] = values[..]
        {
            Some(only)
        } else {
            None
        }
    }

    /// The smallest range that holds all the offsets. `Unassigned` and `Unknown` have none.
    pub fn hull(&self) -> Option<Strided> {
        match self {
            Self::Set(values) => {
                values.iter().map(|&at| Strided { first: at, last: at, stride: 0 }).reduce(Strided::hull)
            }
            Self::Range(range) => Some(*range),
            Self::Unassigned | Self::Unknown => None,
        }
    }

    /// All the offsets, if they are known and at most `limit`.
    pub fn values(&self, limit: usize) -> Option<SmallVec<[i64; 2]>> {
        match self {
            Self::Unassigned => Some(SmallVec::new()),
            Self::Set(values) => (values.len() <= limit).then(|| values.clone()),
            Self::Range(range) => (range.count() <= limit as u64).then(|| {
                (0..range.count()).map(|step| range.first.wrapping_add_unsigned(step * range.stride)).collect()
            }),
            Self::Unknown => None,
        }
    }

    pub fn contains(&self, offset: i64) -> bool {
        self.any_between(offset.into(), offset.into())
    }

    fn any_between(&self, low: i128, high: i128) -> bool {
        match self {
            Self::Unassigned => false,
            Self::Set(values) => values.iter().any(|&value| (low..=high).contains(&value.into())),
            Self::Range(range) => range.within(low, high).is_some(),
            Self::Unknown => true,
        }
    }

    /// Whether every offset is a multiple of `unit`.
    pub fn are_multiples_of(&self, unit: u64) -> bool {
        let in_step = |hull: Strided| gcd(hull.first.unsigned_abs(), hull.stride).is_multiple_of(unit);
        *self == Self::Unassigned || self.hull().is_some_and(in_step)
    }

    /// Adds the offsets of `other`, and says whether that changed anything. A set holds at most `limit` values.
    pub fn join(&mut self, other: &Self, limit: usize) -> bool {
        let joined = match (&*self, other) {
            _ if self == other => return false,
            (_, Self::Unassigned) | (Self::Unknown, _) => return false,
            (Self::Unassigned, _) => other.clone(),
            (Self::Set(ours), Self::Set(theirs)) => Self::from_values(ours.iter().chain(theirs).copied(), limit),
            _ => self.hull().zip(other.hull()).map_or(Self::Unknown, |(ours, theirs)| Self::Range(ours.hull(theirs))),
        };
        let changed = *self != joined;
        *self = joined;
        changed
    }

    /// Whether `limit` makes the join of two sets take in an offset that neither has.
    pub fn join_is_coarse(&self, other: &Self, limit: usize) -> bool {
        let (Self::Set(ours), Self::Set(theirs)) = (self, other) else { return false };
        let count = ours.len() + theirs.iter().filter(|offset| !ours.contains(offset)).count();
        count > limit && Self::from_values(ours.iter().chain(theirs).copied(), limit).values(count).is_none()
    }

    /// Like [`Self::join`], for a fixed point: an end of a range that moves jumps to [`FAR`], and past that the result
    /// is unknown. So a value changes only a bounded number of times.
    pub fn widen(&mut self, other: &Self, limit: usize) -> bool {
        let Self::Range(old) = *self else { return self.join(other, limit) };
        let changed = self.join(other, limit);
        if changed && let Self::Range(new) = *self {
            let low = if new.first < old.first { -FAR } else { new.first };
            let high = if new.last > old.last { FAR } else { new.last };
            let fits = -FAR <= new.first && new.last <= FAR;
            *self = new.in_step(low.into(), high.into()).filter(|_| fits).map_or(Self::Unknown, Self::Range);
        }
        changed
    }

    /// Every sum of one of these offsets and one of `other`.
    pub fn plus(&self, other: &Self, limit: usize) -> Self {
        let sums = || match (self, other) {
            (Self::Unassigned, _) | (_, Self::Unassigned) => Some(Self::Unassigned),
            (Self::Set(ours), Self::Set(theirs)) => {
                let sums = ours.iter().flat_map(|a| theirs.iter().map(|b| a.checked_add(*b)));
                Some(Self::from_values(sums.collect::<Option<SmallVec<[i64; 2]>>>()?, limit))
            }
            _ => {
                let (a, b) = (self.hull()?, other.hull()?);
                let (first, last) = (a.first.checked_add(b.first)?, a.last.checked_add(b.last)?);
                Some(Self::Range(Strided { first, last, stride: gcd(a.stride, b.stride) }))
            }
        };
        sums().unwrap_or(Self::Unknown)
    }

    /// Every offset, plus `bytes`.
    pub fn shifted(&self, bytes: i64) -> Self {
        self.plus(&Self::exactly(bytes), usize::MAX)
    }

    /// Every offset, times `factor`.
    pub fn times(&self, factor: i64) -> Self {
        let products = || match self {
            Self::Unassigned => Some(Self::Unassigned),
            _ if factor == 0 => Some(Self::exactly(0)),
            Self::Set(values) => {
                let products = values.iter().map(|value| value.checked_mul(factor)).collect::<Option<Vec<_>>>()?;
                Some(Self::from_values(products, usize::MAX))
            }
            Self::Range(range) => {
                let (a, b) = (range.first.checked_mul(factor)?, range.last.checked_mul(factor)?);
                let stride = range.stride.checked_mul(factor.unsigned_abs())?;
                Some(Self::Range(Strided { first: a.min(b), last: a.max(b), stride }))
            }
            Self::Unknown => None,
        };
        products().unwrap_or(Self::Unknown)
    }

    /// The offsets from `low` to `high`, for a caller that knows the others cannot occur.
    pub fn within(&self, low: i64, high: i64) -> Self {
        match self {
            Self::Unassigned => Self::Unassigned,
            Self::Set(values) => {
                Self::from_values(values.iter().copied().filter(|at| (low..=high).contains(at)), usize::MAX)
            }
            Self::Range(range) => range.within(low.into(), high.into()).map_or(Self::Unassigned, Self::from_range),
            Self::Unknown => Self::strided(low, high, 1),
        }
    }

    /// These offsets as arithmetic in `bits` leaves them: unknown if any would wrap.
    pub fn wrapped(self, bits: u32) -> Self {
        let fits = |value: i64| bits >= 64 || (value >> (bits - 1)) == (value >> 63);
        if self.hull().is_some_and(|hull| !fits(hull.first) || !fits(hull.last)) { Self::Unknown } else { self }
    }

    /// Whether `size` bytes at one of these offsets may share a byte with `other_size` bytes at one of `other`.
    pub fn may_overlap(&self, size: u64, other: &Self, other_size: u64) -> bool {
        if size == 0 || other_size == 0 {
            return false;
        }
        // They overlap if `ours - theirs` lies from `below` to `above`.
        let (below, above) = (1 - i128::from(size), i128::from(other_size) - 1);
        match (self, other) {
            (Self::Unassigned, _) | (_, Self::Unassigned) => false,
            (Self::Unknown, _) | (_, Self::Unknown) => true,
            (_, Self::Set(theirs)) => {
                theirs.iter().any(|&at| self.any_between(below + i128::from(at), above + i128::from(at)))
            }
            (Self::Set(_), _) => other.may_overlap(other_size, self, size),
            (Self::Range(_), Self::Range(_)) => self.plus(&other.times(-1), 1).any_between(below, above),
        }
    }
}

impl fmt::Display for Offsets {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unassigned => out.write_str("unassigned"),
            Self::Set(values) => {
                write!(out, "{{{}}}", values.iter().map(i64::to_string).collect::<Vec<_>>().join(", "))
            }
            Self::Range(Strided { first, last, stride }) => write!(out, "{first}..{last} by {stride}"),
            Self::Unknown => out.write_str("unknown"),
        }
    }
}

#[cfg(test)]
mod tests;
