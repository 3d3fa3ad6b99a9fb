//! The set of integers that satisfies a comparison with a constant. Every operation is exact, or returns `None`.

use ir_analysis::FoldCx;
use ir_core::IntPredicate::{self, *};
use ir_core::{ApInt, BinaryOp, Type, Value};

use super::emit::{Emit, NO_FLAGS};

/// A contiguous set of integers, which may wrap around.
#[derive(Clone, Debug, PartialEq, Eq)]
#[doc(alias = "ConstantRange")]
pub(super) enum WrappedRange {
    Empty,
    Full,
    /// From the first value up to, but excluding, the second. The two differ.
    HalfOpen(ApInt, ApInt),
}

use WrappedRange::*;

impl WrappedRange {
    /// Returns the values `x` for which `x predicate constant` holds.
    pub(super) fn from_comparison(predicate: IntPredicate, constant: &ApInt) -> WrappedRange {
        let bits: u32 = constant.bits();
        let minimum: ApInt = if predicate.is_signed() { ApInt::signed_min(bits) } else { ApInt::zero(bits) };
        let successor: ApInt = constant + &ApInt::new(bits, 1);
        let (start, end) = match predicate {
            Eq => (constant.clone(), successor),
            Ult | Slt => (minimum, constant.clone()),
            Ugt | Sgt => (successor, minimum),
            _ => return WrappedRange::from_comparison(predicate.inverse(), constant).complement(),
        };
        if start == end { Empty } else { HalfOpen(start, end) }
    }

    pub(super) fn complement(self) -> WrappedRange {
        match self {
            Empty => Full,
            Full => Empty,
            HalfOpen(start, end) => HalfOpen(end, start),
        }
    }

    /// Subtracts `offset` from every member.
    pub(super) fn subtract(self, offset: &ApInt) -> WrappedRange {
        if let HalfOpen(start, end) = &self { HalfOpen(start - offset, end - offset) } else { self }
    }

    /// Returns the intersection, unless it has two parts.
    pub(super) fn intersect_with(self, other: WrappedRange) -> Option<WrappedRange> {
        let (origin, size, start, end) = match (self, other) {
            (Empty, _) | (_, Empty) => return Some(Empty),
            (Full, range) | (range, Full) => return Some(range),
            (HalfOpen(a, b), HalfOpen(c, d)) => (a.clone(), &b - &a, &c - &a, &d - &a),
        };
        // Relative to `origin`, `self` is `0..size`.
        let is_start_inside: bool = start.ucmp(&size).is_lt();
        let clamp = |bound: ApInt| if bound.is_zero() || bound.ucmp(&size).is_gt() { size.clone() } else { bound };
        let is_wrapped: bool = !end.is_zero() && end.ucmp(&start).is_lt();
        match (is_wrapped, is_start_inside) {
            (false, false) => Some(Empty),
            (false, true) => Some(HalfOpen(&origin + &start, &origin + &clamp(end))),
            (true, false) => Some(HalfOpen(origin.clone(), &origin + &clamp(end))),
            (true, true) => None,
        }
    }

    /// Returns the union, unless it has two parts.
    pub(super) fn union_with(self, other: WrappedRange) -> Option<WrappedRange> {
        self.complement().intersect_with(other.complement()).map(WrappedRange::complement)
    }

    /// Returns the canonical comparison with a constant that tests for membership, if there is one.
    pub(super) fn to_comparison(&self) -> Option<(IntPredicate, ApInt)> {
        let HalfOpen(start, end) = self else { return None };
        let (one, signed_min) = (ApInt::new(start.bits(), 1), ApInt::signed_min(start.bits()));
        Some(match () {
            _ if (end - start).is_one() => (Eq, start.clone()),
            _ if (start - end).is_one() => (Ne, end.clone()),
            _ if *start == signed_min => (Slt, end.clone()),
            _ if *end == signed_min => (Sgt, start - &one),
            _ if start.is_zero() => (Ult, end.clone()),
            _ if end.is_zero() => (Ugt, start - &one),
            _ => return None,
        })
    }

    /// Returns whether [`WrappedRange::emit_test`] creates an `add`.
    pub(super) fn needs_offset(&self) -> bool {
        matches!(self, HalfOpen(..)) && self.to_comparison().is_none()
    }

    /// Creates a test that `value` is a member.
    pub(super) fn emit_test(self, cx: &mut FoldCx<'_>, value: Value) -> Value {
        match (self.to_comparison(), self) {
            (Some((predicate, constant)), _) => cx.emit_icmp_int(predicate, value, constant),
            (None, HalfOpen(start, end)) => {
                let offset: Value = cx.emit_binary_int(BinaryOp::Add, NO_FLAGS, value, -&start);
                cx.emit_icmp_int(Ult, offset, &end - &start)
            }
            (None, range) => cx.create_bool(cx.module.with_scalar(cx.ty(value), Type::I1), range == Full),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BITS: u32 = 3;

    fn to_bit_set(range: &WrappedRange) -> u8 {
        let is_member = |value: u64| match range {
            HalfOpen(start, end) => (&ApInt::new(BITS, value) - start).ucmp(&(end - start)).is_lt(),
            _ => *range == Full,
        };
        (0..8).filter(|&value| is_member(value)).map(|value| 1 << value).sum()
    }

    #[test]
    fn intersection_is_exact_for_all_ranges() {
        let bounds = (0..8).flat_map(|start| (0..8).filter(move |&end| end != start).map(move |end| [start, end]));
        let ranges: Vec<WrappedRange> =
            bounds.map(|[a, b]| HalfOpen(ApInt::new(BITS, a), ApInt::new(BITS, b))).chain([Empty, Full]).collect();
        for (a, b) in ranges.iter().flat_map(|a| ranges.iter().map(move |b| (a, b))) {
            let expected = ranges.iter().find(|range| to_bit_set(range) == to_bit_set(a) & to_bit_set(b));
            assert_eq!(a.clone().intersect_with(b.clone()).as_ref(), expected, "{a:?} and {b:?}");
        }
    }
}
