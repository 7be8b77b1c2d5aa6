//! Proves what a stack object holds: the bytes of one source or of one table, but for a few changed fields.

use std::cmp::Ordering;
use std::ops::Range;
use std::rc::Rc;

use super::fill::{Bytes, Fill, Origin, Write};
use super::restrict::RestrictCheck;
use super::table;
use crate::analysis::{Access, AccessAnalysis, Accesses, Offsets};
use crate::gpu::{Intrinsic, Memory, Target};
use crate::host::Context;
use crate::ir::{Block, Inst, Space, Value, aligned_at};
use crate::passes::copies::fields::Fields;
use crate::passes::copies::reason::{Kept, Reason, kept, require};
use crate::passes::copies::serialised;
use crate::passes::copies::source::{Poison, Source, SourceKind, Sources};
use crate::{OrderedMap, Set};

/// The most gaps between writes that are checked against every read.
const MOST_GAPS: usize = 64;

pub enum Image {
    /// The object's first byte is byte `start` of the source.
    Of { source: Source, start: i64 },
    /// The initialiser of a table.
    Table(Value),
}

/// A stack object whose contents are known.
pub struct Copy {
    pub object: Inst,
    pub size: u64,
    pub accesses: Rc<Accesses>,
    pub image: Image,
    /// The writes that make the image.
    pub writes: Vec<Write>,
    pub fields: Fields,
    /// Whether the image has as many readable bytes as the object. If not, it has those that are read.
    pub is_whole: bool,
    /// The alignment of the image's first byte.
    pub alignment: u64,
    /// The last of the writes, if only they show that the source is there and has that alignment.
    pub shown_by: Option<Inst>,
    pub space: Space,
}

impl Copy {
    pub fn source(&self) -> Option<&Source> {
        if let Image::Of { source, .. } = &self.image { Some(source) } else { None }
    }
}

pub struct Prover<'a, 'b> {
    pub context: &'a Context<'a>,
    pub target: &'a Target,
    pub reachable: &'a Set<Block>,
    pub restrict: &'a RestrictCheck,
    pub sources: &'a mut Sources,
    pub poison: &'a mut Poison,
    pub analysis: &'a mut AccessAnalysis<'b>,
}

/// One object, before an image is chosen for it.
struct Facts<'a> {
    object: Inst,
    size: u64,
    accesses: &'a Rc<Accesses>,
    reads: Vec<&'a Access>,
}

impl Prover<'_, '_> {
    pub fn prove(&mut self, object: Inst) -> Result<Copy, Kept> {
        let size = self.target.layout.alloca_size(object).filter(|size| (1..1 << 30).contains(size));
        let Some(size) = size else {
            return kept(object, Reason::UnknownUse);
        };
        let accesses = self.analysis.of(object.value());
        if let Some(escape) = accesses.escape {
            return kept(escape.user, Reason::Escapes(escape.reason));
        }
        let (mut reads, mut writes) = (Vec::new(), Vec::new());
        for access in accesses.list.iter().filter(|access| self.reachable.contains(&access.site.block())) {
            require(access.is_plain(), access.inst, Reason::Volatile)?;
            if access.operation.writes {
                writes.push(self.write(object, size, access)?);
            } else {
                reads.push(access);
            }
        }
        let facts = Facts { object, size, accesses: &accesses, reads };

        let origin = self.main_origin(&writes);
        let is_copied = |write: &Write| write.origin.is_some() && write.origin == origin.as_ref().map(|main| main.0);
        let (copied, not_copied): (Vec<_>, Vec<_>) = writes.iter().partition(|write| is_copied(write));
        let (literal, not_literal): (Vec<_>, Vec<_>) = writes.iter().partition(|write| self.is_literal(write));
        let prefers_table = origin.is_none() || not_literal.len() < not_copied.len();
        let as_table = |prover: &Self| prover.as_table(&facts, literal, &not_literal);
        let as_source = |prover: &mut Self| match origin {
            Some((origin, source)) => prover.as_source(&facts, (origin.start, source), copied, &not_copied),
            None => kept(object, Reason::Written),
        };
        if prefers_table {
            as_table(self).or_else(|first| as_source(self).map_err(|_| first))
        } else {
            as_source(self).or_else(|first| as_table(self).map_err(|_| first))
        }
    }

    fn write(&self, object: Inst, size: u64, access: &Access) -> Result<Write, Kept> {
        let fill = Fill::of(access.inst, self.target).filter(|_| access.is_direct() && access.sure);
        let Some(fill) = fill else { return kept(access.inst, Reason::Written) };
        let Some(place) = access.offsets.single() else {
            return Ok(Write { fill, place: None, origin: fill.origin_by_index(object, self.target) });
        };
        let is_inside = u64::try_from(place).is_ok_and(|place| place.saturating_add(fill.size.unwrap_or(0)) <= size);
        require(is_inside, access.inst, Reason::Written)?;
        Ok(Write { fill, place: Some(place as u64), origin: fill.origin_at(place, self.target) })
    }

    /// The unchanging memory that gives the most bytes.
    fn main_origin(&mut self, writes: &[Write]) -> Option<(Origin, Source)> {
        let mut bytes: OrderedMap<Origin, u64> = OrderedMap::default();
        for write in writes {
            if let Some(origin) = write.origin {
                *bytes.entry(origin).or_default() +=
                    write.range().map_or(u32::MAX.into(), |range| range.end - range.start);
            }
        }
        bytes.sort_by(|_, a, _, b| b.cmp(a));
        bytes.keys().find_map(|&origin| Some((origin, self.sources.at(origin.base, self.analysis)?)))
    }

    fn is_literal(&self, write: &Write) -> bool {
        write.range().is_some()
            && match write.fill.bytes {
                Bytes::Literal(_) | Bytes::Repeated(_) => true,
                Bytes::Read(..) => table::initializer_read_by(&write.fill, self.target).is_some(),
                Bytes::Unknown => false,
            }
    }

    fn as_source(
        &mut self,
        facts: &Facts,
        from: (i64, Source),
        writes: Vec<Write>,
        rest: &[Write],
    ) -> Result<Copy, Kept> {
        let (&Facts { object, size, .. }, (start, source)) = (facts, from);
        let fields = self.fields(facts, &writes, rest)?;
        let is_held = source.holds(start..start + size as i64);
        if let Some(indexed) = writes.iter().find(|write| write.place.is_none()) {
            // Both offsets are then below 2^31, so they agree in all bits.
            let is_small = source.is_whole_object && !source.holds(0..1 << 30);
            require(is_held && is_small, indexed.fill.inst, Reason::SourceTooSmall)?;
        }

        let last = self.last_write(facts, &writes);
        let early = last.err();
        let ranges = merged(writes.iter().filter_map(Write::range));
        let unwritten = early.or_else(|| read_outside(&ranges, facts));
        if let Some(read) = unwritten {
            require(source.is_free_of_poison(self.target, self.poison), read, Reason::ReadsUnwritten)?;
        }
        if let Some(padded) = writes.iter().find(|write| write.fill.skips_padding(self.target.layout)) {
            require(!source.may_be_given_poison(self.poison), padded.fill.inst, Reason::ReadsUnwritten)?;
        }
        if source.kind == SourceKind::CallerOwned && self.target.gpu.exists() && !source.is_on_stack(self.target) {
            // The link may inline a helper after a synchronisation.
            require(self.target.is_in_kernel() || !self.context.options.before_link, object, Reason::SourceMayChange)?;
            self.restrict.check(&writes, &facts.reads, self.target)?;
        }
        let is_in_bank = matches!(source.kind, SourceKind::Parameter | SourceKind::Aggregate)
            || self.target.memory(source.space) == Some(Memory::Constant);
        if is_in_bank && self.target.features.serialises_constant_reads {
            serialised::check(size, writes[0].fill.inst.block(), &facts.reads)?;
        }
        // The first and the last byte have been read from one object, which so has all between them.
        let is_spanned =
            ranges.first().zip(ranges.last()).is_some_and(|(low, high)| low.start == 0 && high.end == size);
        let is_whole = is_held || (early.is_none() && is_spanned);
        if !is_whole {
            require(unwritten.is_none() && fields.is_empty(), unwritten.unwrap_or(object), Reason::SourceTooSmall)?;
        }

        let claim = |write: &Write| match write.fill.bytes {
            Bytes::Read(_, offset, alignment) => Some(aligned_at(alignment, write.place? as i64 - offset)),
            _ => None,
        };
        let shown = writes.iter().filter(|_| early.is_none()).filter_map(claim).max().unwrap_or(1);
        let known = aligned_at(source.alignment, start);
        let shown_by = last.ok().filter(|_| !is_held || shown > known);
        let (alignment, space) = (known.max(shown), source.space);
        let (accesses, image) = (Rc::clone(facts.accesses), Image::Of { source, start });
        Ok(Copy { object, size, accesses, image, writes, fields, is_whole, alignment, shown_by, space })
    }

    fn as_table(&self, facts: &Facts, mut writes: Vec<Write>, changes: &[Write]) -> Result<Copy, Kept> {
        let Facts { object, size, .. } = *facts;
        require(!writes.is_empty(), changes.first().map_or(object, |change| change.fill.inst), Reason::Written)?;
        let fields = self.fields(facts, &writes, changes)?;
        let last = self.last_write(facts, &writes);
        if last.is_ok() {
            writes.sort_by(|a, b| match (a.fill.inst, b.fill.inst) {
                (a, b) if a == b => Ordering::Equal,
                (a, b) if self.target.analyses.dominates(a, b) => Ordering::Less,
                _ => Ordering::Greater,
            });
        }
        let placed: Vec<_> = writes.iter().filter_map(|write| Some((write.place?, write.fill))).collect();
        let Some((contents, overwrites)) = table::contents(size, &placed, self.context.module, self.target) else {
            return kept(writes[0].fill.inst, Reason::Written);
        };
        // If a byte is given two values, all reads must see the last of the writes.
        if let (Err(early), true) = (last, overwrites) {
            return kept(early, Reason::Written);
        }
        let (accesses, image) = (Rc::clone(facts.accesses), Image::Table(contents));
        let (alignment, space) = (object.alignment(), table::space(self.target));
        Ok(Copy { object, size, accesses, image, writes, fields, is_whole: true, alignment, shown_by: None, space })
    }

    fn fields(&self, facts: &Facts, image: &[Write], changes: &[Write]) -> Result<Fields, Kept> {
        let changes = Vec::from_iter(changes.iter().map(|change| (change.fill.inst, change.range())));
        let fields = Fields::plan(self.context, (facts.size, facts.object.alignment()), &changes, &facts.reads)?;
        let is_placed = image.iter().all(|write| write.range().is_some());
        changes.first().filter(|_| !is_placed).map_or(Ok(fields), |first| kept(first.0, Reason::Written))
    }

    /// The last of `writes`, or else an instruction that spoils this order: the start of the object's life, then all of
    /// `writes` one after another, then any read.
    ///
    /// If `a` dominates `b` and `b` dominates `c`, every path from `a` to `c` passes `b`. So the order holds in loops.
    fn last_write(&self, facts: &Facts, writes: &[Write]) -> Result<Inst, Inst> {
        let dominates = |first, second| self.target.analyses.dominates(first, second);
        let (mut first, mut last) = (writes[0].fill.inst, writes[0].fill.inst);
        for inst in writes[1..].iter().map(|write| write.fill.inst) {
            if dominates(last, inst) {
                last = inst;
            } else if !dominates(inst, last) {
                return Err(inst);
            } else if dominates(inst, first) {
                first = inst;
            }
        }
        let starts_late =
            |marker: &Inst| Intrinsic::of(*marker) == Some(Intrinsic::LifetimeStart) && !dominates(*marker, first);
        let early = facts.reads.iter().map(|read| read.site).find(|&site| !dominates(last, site));
        early.or_else(|| facts.accesses.markers.iter().copied().find(starts_late)).map_or(Ok(last), Err)
    }
}

/// The union of the ranges, in rising order.
fn merged(ranges: impl Iterator<Item = Range<u64>>) -> Vec<Range<u64>> {
    let mut ranges: Vec<_> = ranges.filter(|range| !range.is_empty()).collect();
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|next, last| {
        let touches = next.start <= last.end;
        if touches {
            last.end = last.end.max(next.end);
        }
        touches
    });
    ranges
}

/// A read that may see a byte which is in none of the ranges.
fn read_outside(ranges: &[Range<u64>], facts: &Facts) -> Option<Inst> {
    let starts = std::iter::once(0).chain(ranges.iter().map(|range| range.end));
    let ends = ranges.iter().map(|range| range.start).chain([facts.size]);
    let gaps: Vec<_> = starts.zip(ends).filter(|(start, end)| start < end).collect();
    let sees_gap = |read: &&&Access| {
        gaps.len() > MOST_GAPS
            || gaps.iter().any(|&(start, end)| read.overlaps(&Offsets::exactly(start as i64), end - start))
    };
    facts.reads.iter().find(sees_gap).map(|read| read.site)
}
