//! The canonical form of a constant, and the place in a global that it points to.

use crate::Map;
use crate::gpu::Target;
use crate::host::Context;
use crate::ir::{Global, Layout, Linkage, Opcode, Space, TypeKind, Value};

/// A constant pointer that is a global plus a number of bytes.
#[derive(Clone, Copy)]
pub struct Place {
    pub global: Global,
    pub offset: i64,
    /// It points into the global or just past it, by the global's size or by the promise of `inbounds`.
    pub inside: bool,
    /// The space that the expression first casts it to, if it holds a cast.
    pub first_cast: Option<Space>,
}

#[derive(Clone, Copy)]
struct Known {
    form: Value,
    place: Option<Place>,
}

/// The answers so far. Constants share their parts, and each part is visited once.
pub struct Canonical<'a> {
    context: &'a Context<'a>,
    layout: Layout,
    known: Map<Value, Known>,
    /// Answers which casts can be lowered. A module with no function has nothing to ask.
    target: Option<Target>,
}

/// The lanes of a constant vector of fixed length, or a scalar itself.
pub fn lanes(constant: Value) -> Option<Vec<Value>> {
    match constant.ty().kind() {
        TypeKind::Vector(_, None) => None,
        TypeKind::Vector(_, Some(lanes)) => (0..lanes).map(|lane| constant.constant_member(lane)).collect(),
        _ => Some(vec![constant]),
    }
}

impl<'a> Canonical<'a> {
    pub fn new(context: &'a Context<'a>) -> Self {
        Self { context, layout: context.module.layout(), known: Map::default(), target: None }
    }

    /// The canonical form of an operand, unless it is that already.
    pub fn of(&mut self, value: Value) -> Option<Value> {
        value.has_parts().then(|| self.visit(value).form).filter(|&form| form != value)
    }

    pub fn place(&mut self, pointer: Value) -> Option<Place> {
        self.visit(pointer).place
    }

    /// The bytes that a variable is declared to have, and zero for any other global.
    pub fn size(&self, global: Global) -> i64 {
        let size = global.as_variable().and_then(|variable| self.layout.alloc_size(variable.value_type()));
        size.and_then(|size| size.try_into().ok()).unwrap_or(0)
    }

    fn visit(&mut self, root: Value) -> Known {
        if let Some(known) = self.look_up(root) {
            return known;
        }
        let mut work = vec![root];
        while let Some(&value) = work.last() {
            if self.known.contains_key(&value) {
                work.pop();
                continue;
            }
            let waiting = work.len();
            work.extend(value.operands().filter(|&part| self.look_up(part).is_none()));
            if work.len() == waiting {
                let known = self.combine(value);
                self.known.insert(value, known);
            }
        }
        self.known[&root]
    }

    fn look_up(&self, value: Value) -> Option<Known> {
        if value.has_parts() {
            return self.known.get(&value).copied();
        }
        // A function has no bytes to point into, and an undefined weak symbol is null.
        let global = value
            .as_global()
            .filter(|global| global.as_function().is_none() && global.linkage() != Linkage::ExternalWeak);
        let place = global.map(|global| Place { global, offset: 0, inside: true, first_cast: None });
        Some(Known { form: value, place })
    }

    /// The answer for a constant whose parts are known.
    fn combine(&mut self, value: Value) -> Known {
        let parts: Vec<Known> = value.operands().filter_map(|part| self.look_up(part)).collect();
        let forms: Vec<Value> = parts.iter().map(|part| part.form).collect();
        let place = match value.operator() {
            _ if value.ty().is_vector() => None,
            Some(Opcode::AddrSpaceCast) => {
                let source = parts[0].place.filter(|place| place.inside);
                source.map(|place| Place { first_cast: place.first_cast.or(value.space()), ..place })
            }
            Some(Opcode::GetElementPtr) => parts[0].place.and_then(|base| self.step(base, value, 0)),
            _ => None,
        };
        let hoisted = match value.operator() {
            Some(Opcode::GetElementPtr) if value.ty().is_vector() => self.hoist_lanes(value, forms[0]),
            Some(Opcode::GetElementPtr) => place.zip(value.space()).and_then(|(place, space)| self.hoist(place, space)),
            _ => None,
        };
        Known { form: hoisted.unwrap_or_else(|| self.rebuild(value, &forms)), place }
    }

    /// Where one lane of a GEP leads from `base`.
    fn step(&self, base: Place, gep: Value, lane: u32) -> Option<Place> {
        let terms = self.layout.gep_terms(gep)?;
        let mut offset = base.offset.checked_add(terms.constant)?;
        for (index, scale) in terms.scaled {
            offset = offset.checked_add(index.constant_member(lane)?.as_int()?.checked_mul(scale)?)?;
        }
        let bits = self.layout.index_bits(gep.space()?).min(self.layout.index_bits(base.global.space()?));
        let fits = offset >= 0 && offset >> (bits.min(64) - 1) == 0;
        let inside = fits && (offset <= self.size(base.global) || (base.inside && gep.is_inbounds()));
        Some(Place { offset, inside, ..base })
    }

    /// `place` in `space`, with the cast outermost.
    fn hoist(&mut self, place: Place, space: Space) -> Option<Value> {
        let home = place.global.space()?;
        if !place.inside || (place.first_cast? != space && !self.can_cast(home, space)) {
            return None;
        }
        let bytes = self.context.module.int_type(self.layout.index_bits(home).min(64)).int(place.offset);
        Some(place.global.constant_inbounds_offset(bytes).constant_in_space(space))
    }

    fn hoist_lanes(&mut self, gep: Value, base: Value) -> Option<Value> {
        let TypeKind::Vector(_, Some(lanes)) = gep.ty().kind() else { return None };
        let mut hoisted = Vec::new();
        for lane in 0..lanes {
            let base = if base.ty().is_vector() { base.constant_member(lane)? } else { base };
            // This nests one level only: `base` is scalar, and canonical.
            let place = self.place(base)?;
            hoisted.push(self.hoist(self.step(place, gep, lane)?, gep.space()?)?);
        }
        Some(gep.ty().aggregate(&hoisted))
    }

    /// `value` over the canonical forms of its parts.
    fn rebuild(&mut self, value: Value, forms: &[Value]) -> Value {
        if value.operands().eq(forms.iter().copied()) {
            return value;
        }
        if value.is_constant_aggregate() {
            return value.ty().aggregate(forms);
        }
        // LLVM merges a cast of a cast, which can give one that the target cannot lower.
        if value.is(Opcode::AddrSpaceCast) {
            let inner = lanes(forms[0]).unwrap_or_else(|| vec![forms[0]]);
            let mut merged = inner.into_iter().filter(|lane| lane.is(Opcode::AddrSpaceCast));
            let pair = |cast: Value| cast.operand(0).space().zip(value.space());
            if !merged.all(|cast| pair(cast).is_some_and(|(from, to)| self.can_cast(from, to))) {
                return value;
            }
        }
        value.with_operands(forms, value.ty())
    }

    fn can_cast(&mut self, from: Space, to: Space) -> bool {
        if from != to && self.target.is_none() {
            self.target = self.context.module.definitions().next().map(|function| Target::of(self.context, function));
        }
        from == to || self.target.is_some_and(|target| target.can_cast(from, to))
    }
}
