//! The constant that a load gives whatever ran before it, because all writes to its bytes agree.

use super::bytes::{Answer, Bytes, MOST_PLACES};
use super::known::Known;
use super::overlaps::Overlaps;
use crate::Map;
use crate::analysis::{Access, Initial, Offsets, Size};
use crate::ir::{Module, Type};

pub struct Uniform<'a> {
    module: Module,
    known: &'a Known,
    writes: Overlaps<'a>,
    answers: Map<(&'a Offsets, Type), Answer>,
}

impl<'a> Uniform<'a> {
    pub fn of(module: Module, known: &'a Known) -> Self {
        let writes = Overlaps::of(known.accesses.writes(), known.accesses.list.len());
        Self { module, known, writes, answers: Map::default() }
    }

    pub fn ran_out(&self) -> bool {
        self.writes.ran_out()
    }

    pub fn answer(&mut self, load: &'a Access) -> Answer {
        let key = (&load.offsets, load.inst.ty());
        let answer = self.answers.get(&key).copied().or_else(|| self.agreed(load)).unwrap_or(Answer::Varies);
        self.answers.insert(key, answer);
        answer
    }

    fn agreed(&self, load: &Access) -> Option<Answer> {
        let (layout, object, ty) = (self.module.layout(), &self.known.object, load.inst.ty());
        let Size::Exactly(size) = load.size else { return None };
        let starts = object.in_bounds(&load.offsets, size, layout);
        // A load that is surely out of bounds is the user's to find.
        if starts == Offsets::Unassigned {
            return None;
        }
        let mut answer = Answer::Undefined;
        let mut agrees = |bytes: Option<Bytes>, offsets: &Offsets, written: Size| {
            let distances = starts.plus(&offsets.times(-1), MOST_PLACES);
            answer.meet(
                bytes.and_then(|bytes| self.read(bytes, written, ty, size, &distances)).unwrap_or(Answer::Varies),
            );
            answer != Answer::Varies
        };
        let initial = match object.initial {
            Initial::Undefined => Bytes::Undefined,
            Initial::Zero => Bytes::Fill(0),
            Initial::Constant(value) => Bytes::of_value(value),
            Initial::Unknown => return None,
        };
        let all_agree = self
            .writes
            .all(&starts, size, |write| agrees(Bytes::of(write.content, layout), &write.offsets, write.size))
            && agrees(Some(initial), &Offsets::exactly(0), object.size(layout).map_or(Size::Unknown, Size::Exactly));
        all_agree.then_some(answer)
    }

    /// What a load gives that starts at one of `distances` from a write, wherever the two overlap.
    fn read(&self, bytes: Bytes, written: Size, ty: Type, size: u64, distances: &Offsets) -> Option<Answer> {
        // Equal bytes may cover any part of the load. Anything else must cover all of it or none.
        if matches!(bytes, Bytes::Undefined | Bytes::Fill(_)) {
            return Some(bytes.read(self.module, ty, 0));
        }
        let (Bytes::Constant(..), Size::Exactly(written)) = (bytes, written) else { return None };
        let (written, size) = (i64::try_from(written).ok()?, i64::try_from(size).ok()?);
        let mut answer = Answer::Undefined;
        for distance in distances.within(1 - size, written - 1).values(MOST_PLACES)? {
            (0..=written - size).contains(&distance).then(|| answer.meet(bytes.read(self.module, ty, distance)))?;
            if answer == Answer::Varies {
                break;
            }
        }
        Some(answer)
    }
}
