//! Signed and unsigned value ranges of integers.

use std::cmp::{max_by, min_by};

use ir_core::{ApInt, AttrKind, Attribute, BinaryOp, CastOp, InstFlags, IntPredicate, Intrinsic, MdKind, Op, Value};

use super::{KnownBits, MAX_ANALYSED_BITS, Query};

/// The maximum number of ranges in a `!range` that is used. Any number of instructions can share one node.
const MAX_DECLARED_RANGES: usize = 64;

/// The minimum and maximum of an integer, both as unsigned and as signed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct IntRange {
    /// The unsigned minimum.
    pub umin: ApInt,
    /// The unsigned maximum.
    pub umax: ApInt,
    /// The signed minimum.
    pub smin: ApInt,
    /// The signed maximum.
    pub smax: ApInt,
}

/// Whether an operation overflows its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OverflowResult {
    /// It never overflows.
    Never,
    /// The exact result is always below the minimum.
    AlwaysLow,
    /// The exact result is always above the maximum.
    AlwaysHigh,
    /// It may or may not overflow.
    Maybe,
}

impl IntRange {
    /// Returns the range of all values of width `bits`.
    pub fn full(bits: u32) -> IntRange {
        IntRange::from(&KnownBits::unknown(bits))
    }

    /// Returns the range from `first` to `last` inclusive, which wraps around if `last` is below `first`.
    pub fn inclusive(first: &ApInt, last: &ApInt) -> IntRange {
        let mut bounds = IntRange::full(first.bits());
        if first.ucmp(last).is_le() {
            (bounds.umin, bounds.umax) = (first.clone(), last.clone());
        }
        if first.scmp(last).is_le() {
            (bounds.smin, bounds.smax) = (first.clone(), last.clone());
        }
        bounds
    }

    /// Returns the values `x` for which `x predicate constant` holds; `None` if there are none.
    pub fn satisfying(predicate: IntPredicate, constant: &ApInt) -> Option<IntRange> {
        use IntPredicate::*;
        let (full, one) = (IntRange::full(constant.bits()), ApInt::new(constant.bits(), 1));
        let (least, greatest) = full.range(predicate.is_signed());
        Some(match predicate {
            Eq => IntRange::inclusive(constant, constant),
            Ne => IntRange::inclusive(&(constant + &one), &(constant - &one)),
            Ule | Sle => IntRange::inclusive(least, constant),
            Uge | Sge => IntRange::inclusive(constant, greatest),
            Ult | Slt => (constant != least).then(|| IntRange::inclusive(least, &(constant - &one)))?,
            Ugt | Sgt => (constant != greatest).then(|| IntRange::inclusive(&(constant + &one), greatest))?,
        })
    }

    /// Returns the minimum and the maximum, as `signed` or unsigned.
    pub fn range(&self, signed: bool) -> (&ApInt, &ApInt) {
        if signed { (&self.smin, &self.smax) } else { (&self.umin, &self.umax) }
    }

    /// Returns the intersection of `self` and `other`.
    pub fn intersect_with(self, other: IntRange) -> IntRange {
        IntRange {
            umin: max_by(self.umin, other.umin, ApInt::ucmp),
            umax: min_by(self.umax, other.umax, ApInt::ucmp),
            smin: max_by(self.smin, other.smin, ApInt::scmp),
            smax: min_by(self.smax, other.smax, ApInt::scmp),
        }
    }

    /// Intersects with `other`, unless the result is empty, in which case the value is `poison` or unreachable.
    fn intersect_if_nonempty(self, other: Option<IntRange>) -> IntRange {
        let intersection = other.map(|other| other.intersect_with(self.clone()));
        intersection
            .filter(|intersection| {
                intersection.umin.ucmp(&intersection.umax).is_le() && intersection.smin.scmp(&intersection.smax).is_le()
            })
            .unwrap_or(self)
    }

    /// Returns the smallest range that contains `self` and `other`.
    pub fn union_with(self, other: IntRange) -> IntRange {
        IntRange {
            umin: min_by(self.umin, other.umin, ApInt::ucmp),
            umax: max_by(self.umax, other.umax, ApInt::ucmp),
            smin: min_by(self.smin, other.smin, ApInt::scmp),
            smax: max_by(self.smax, other.smax, ApInt::scmp),
        }
    }

    /// Returns the bits that are common to all values in the range.
    pub fn known_bits(&self) -> KnownBits {
        KnownBits::between(&self.umin, &self.umax).union_with(&KnownBits::between(&self.smin, &self.smax))
    }

    /// Returns the result of `self predicate other`, if it is the same for all values in the ranges.
    pub fn compare(&self, predicate: IntPredicate, other: &IntRange) -> Option<bool> {
        let extremes = |signed| {
            let ((low, high), (other_low, other_high)) = (self.range(signed), other.range(signed));
            let order = if signed { ApInt::scmp } else { ApInt::ucmp };
            (order(low, other_high), order(high, other_low))
        };
        let (least, greatest) = extremes(predicate.is_signed());
        if predicate.is_equality() {
            let mut interpretations = [(least, greatest), extremes(true)].into_iter();
            return interpretations
                .find(|(least, greatest)| least == greatest)
                .map(|(order, _)| predicate.holds(order));
        }
        Some(predicate.holds(least)).filter(|&holds| holds == predicate.holds(greatest))
    }

    /// Applies `op` to each pair of bounds, which yields the extremes of `add`, `sub` and `mul`.
    fn compute_corners(&self, op: BinaryOp, signed: bool, other: &IntRange) -> [(ApInt, OverflowResult); 4] {
        let ((a, b), (c, d)) = (self.range(signed), other.range(signed));
        [(a, c), (a, d), (b, c), (b, d)].map(|(x, y)| compute_saturating(op, signed, x, y))
    }

    /// Computes whether `self op other` overflows as `signed` or unsigned. `op` is `add`, `sub` or `mul`.
    pub fn overflow(&self, op: BinaryOp, signed: bool, other: &IntRange) -> OverflowResult {
        let [(_, first), rest @ ..] = self.compute_corners(op, signed, other);
        if rest.iter().all(|corner| corner.1 == first) { first } else { OverflowResult::Maybe }
    }

    /// Computes the range of `self op other` if it saturates, or is `poison` on overflow. `op` is `add`, `sub` or
    /// `mul`.
    pub fn saturating(&self, op: BinaryOp, signed: bool, other: &IntRange) -> IntRange {
        let mut corners: [ApInt; 4] = self.compute_corners(op, signed, other).map(|corner| corner.0);
        corners.sort_unstable_by(if signed { ApInt::scmp } else { ApInt::ucmp });
        IntRange::inclusive(&corners[0], &corners[3])
    }
}

/// Computes `x op y` with saturation, and the direction of its overflow. `op` is `add`, `sub` or `mul`.
fn compute_saturating(op: BinaryOp, signed: bool, x: &ApInt, y: &ApInt) -> (ApInt, OverflowResult) {
    let bits: u32 = x.bits();
    let (result, overflows) = match op {
        BinaryOp::Add => {
            let sum: ApInt = x + y;
            let flips_sign: bool = x.is_negative() == y.is_negative() && sum.is_negative() != x.is_negative();
            let overflows: bool = if signed { flips_sign } else { sum.ucmp(x).is_lt() };
            (sum, overflows)
        }
        BinaryOp::Sub => {
            let difference: ApInt = x - y;
            let flips_sign: bool = x.is_negative() != y.is_negative() && difference.is_negative() != x.is_negative();
            (difference, if signed { flips_sign } else { x.ucmp(y).is_lt() })
        }
        _ => {
            let widen = |value: &ApInt| if signed { value.sext(2 * bits) } else { value.zext(2 * bits) };
            let product: ApInt = x * y;
            let width: u32 = if signed { x.signed_bits() + y.signed_bits() } else { x.active_bits() + y.active_bits() };
            // A product needs at most the sum of its factors' widths, and at least three bits fewer.
            let overflows: bool = width > bits && (width > bits + 3 || &widen(x) * &widen(y) != widen(&product));
            (product, overflows)
        }
    };
    let is_low: bool = match op {
        _ if !signed => op == BinaryOp::Sub,
        BinaryOp::Add | BinaryOp::Sub => x.is_negative(),
        _ => x.is_negative() != y.is_negative(),
    };
    match (overflows, is_low) {
        (false, _) => (result, OverflowResult::Never),
        (true, true) => (if signed { ApInt::signed_min(bits) } else { ApInt::zero(bits) }, OverflowResult::AlwaysLow),
        (true, false) => {
            (if signed { ApInt::signed_max(bits) } else { ApInt::all_ones(bits) }, OverflowResult::AlwaysHigh)
        }
    }
}

impl From<&KnownBits> for IntRange {
    fn from(known: &KnownBits) -> IntRange {
        let unknown_sign = &ApInt::signed_min(known.bits()) & &!&(&known.zeros | &known.ones);
        let (umin, umax) = (known.min(), known.max());
        IntRange { smin: &umin | &unknown_sign, smax: &umax ^ &unknown_sign, umin, umax }
    }
}

impl Query<'_> {
    /// Computes the range of the integer `value`.
    pub fn bounds(self, value: Value) -> IntRange {
        self.compute_range_with_bits(value, &self.known_bits(value))
    }

    fn compute_range_with_bits(self, value: Value, known: &KnownBits) -> IntRange {
        let bounds = IntRange::from(known);
        if bounds.umin == bounds.umax || !self.module.scalar_type(self.ty(value)).is_int() {
            return bounds;
        }
        self.refine_range(value, bounds.intersect_if_nonempty(self.compute_range_from_definition(value)))
    }

    /// Computes the range of the operand `value`. The user's known bits are already computed, so the operand's are only
    /// a fallback.
    fn compute_operand_range(self, value: Value) -> IntRange {
        let defined = self.compute_range_from_definition(value);
        self.refine_range(value, defined.unwrap_or_else(|| IntRange::from(&self.known_bits(value))))
    }

    fn refine_range(self, value: Value, bounds: IntRange) -> IntRange {
        let mut bounds = bounds.intersect_if_nonempty(self.get_declared_range(value));
        self.for_each_condition(value, |condition, holds| {
            let comparison = self.comparison(condition, holds).filter(|found| found.1 == value);
            let implied =
                comparison.and_then(|(predicate, _, right)| IntRange::satisfying(predicate, &self.int(right)?));
            bounds = bounds.clone().intersect_if_nonempty(implied);
        });
        bounds
    }

    /// Returns the range that a `range` attribute or `!range` declares for `value`.
    pub fn get_declared_range(self, value: Value) -> Option<IntRange> {
        let module = self.module;
        let half_open = |first: Value, end: Value| {
            let (first, end) = (module.as_int(first)?, module.as_int(end)?);
            (first.bits() == self.width(value))
                .then(|| IntRange::inclusive(&first, &(&end - &ApInt::new(end.bits(), 1))))
        };
        if let Some(Attribute::Range(first, end)) = self.attribute_of(value, AttrKind::Range) {
            return half_open(first, end);
        }
        let pairs = module.md_operands(self.function.attachment(value.as_inst()?, MdKind::RANGE)?).as_chunks().0;
        if pairs.len() > MAX_DECLARED_RANGES {
            return None;
        }
        let ranges =
            pairs.iter().map(|&[first, end]| half_open(module.md_as_constant(first)?, module.md_as_constant(end)?));
        ranges.reduce(|a, b| Some(a?.union_with(b?)))?
    }

    fn compute_range_from_definition(self, value: Value) -> Option<IntRange> {
        let (bits, flags) = (self.width(value), self.flags(value));
        let q = self.deeper()?.deeper().filter(|_| bits <= MAX_ANALYSED_BITS)?;
        let Some((op, operands)) = self.function.defining_op(value) else {
            let lanes = self.constant_lanes(value)?.into_iter().filter(|&lane| !self.module.is_poison(lane));
            return lanes.map(|lane| self.bounds(lane)).reduce(IntRange::union_with);
        };
        let operand_range = |index: usize| q.compute_operand_range(operands[index]);
        match op {
            Op::Cast(CastOp::SExt) => {
                Some(operand_range(0)).map(|x| IntRange::inclusive(&x.smin.sext(bits), &x.smax.sext(bits)))
            }
            Op::Cast(CastOp::ZExt) => {
                Some(operand_range(0)).map(|x| IntRange::inclusive(&x.umin.zext(bits), &x.umax.zext(bits)))
            }
            Op::Binary(op @ (BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul)) => {
                let (b, full) = (operand_range(1), IntRange::full(bits));
                let a = (b != full || !flags.is_empty())
                    .then(|| operand_range(0))
                    .filter(|a| *a != full || !flags.is_empty())?;
                let cannot_wrap = |&(signed, flag): &(bool, InstFlags)| {
                    flags.contains(flag) || a.overflow(op, signed, &b) == OverflowResult::Never
                };
                let interpretations = [(false, InstFlags::NUW), (true, InstFlags::NSW)].into_iter().filter(cannot_wrap);
                interpretations.map(|(signed, _)| a.saturating(op, signed, &b)).reduce(IntRange::intersect_with)
            }
            Op::Binary(BinaryOp::AShr) => {
                let (x, amount) = (operand_range(0), self.uint(operands[1])? as u32);
                Some(IntRange::inclusive(&x.smin.ashr(amount), &x.smax.ashr(amount)))
            }
            Op::Binary(BinaryOp::URem) => IntRange::satisfying(IntPredicate::Ult, &operand_range(1).umax),
            Op::Binary(BinaryOp::SRem) => {
                let greatest = &self.int(operands[1])?.abs() - &ApInt::new(bits, 1);
                Some(IntRange::inclusive(&-&greatest, &greatest))
            }
            Op::Select => Some(operand_range(1).union_with(operand_range(2))),
            _ => self.compute_intrinsic_range(value, |index| operand_range(index + 1)),
        }
    }

    /// Computes the range of the intrinsic call `value`. `operand_range` returns the range of the argument at an index.
    pub(super) fn compute_intrinsic_range(
        self,
        value: Value,
        operand_range: impl Fn(usize) -> IntRange,
    ) -> Option<IntRange> {
        let (intrinsic, args) = self.match_intrinsic_call(value)?;
        let bits = self.width(value);
        let number = |number: u32| ApInt::new(bits, number.into());
        let count = |count: fn(&ApInt) -> u32| {
            let known = self.deeper().unwrap_or(self).known_bits(args[0]);
            let never_zero = args.get(1) == Some(&Value::TRUE) && intrinsic != Intrinsic::CTPOP;
            let [a, b] = [known.min(), known.max()].map(|bound| count(&bound).min(bits - u32::from(never_zero)));
            IntRange::inclusive(&number(a.min(b)), &number(a.max(b)))
        };
        let min_max = |signed: bool, greater: bool| {
            let (a, b, order) = (operand_range(0), operand_range(1), if signed { ApInt::scmp } else { ApInt::ucmp });
            let min_max = |x, y| if order(x, y).is_gt() == greater { x } else { y };
            let ((a_low, a_high), (b_low, b_high)) = (a.range(signed), b.range(signed));
            IntRange::inclusive(min_max(a_low, b_low), min_max(a_high, b_high))
        };
        Some(match intrinsic {
            Intrinsic::CTPOP => count(ApInt::count_ones),
            Intrinsic::CTLZ => count(ApInt::leading_zeros),
            Intrinsic::CTTZ => count(ApInt::trailing_zeros),
            Intrinsic::UMIN => min_max(false, false),
            Intrinsic::UMAX => min_max(false, true),
            Intrinsic::SMIN => min_max(true, false),
            Intrinsic::SMAX => min_max(true, true),
            Intrinsic::UADD_SAT | Intrinsic::SADD_SAT => {
                operand_range(0).saturating(BinaryOp::Add, intrinsic == Intrinsic::SADD_SAT, &operand_range(1))
            }
            Intrinsic::USUB_SAT | Intrinsic::SSUB_SAT => {
                operand_range(0).saturating(BinaryOp::Sub, intrinsic == Intrinsic::SSUB_SAT, &operand_range(1))
            }
            Intrinsic::ABS => {
                let x = operand_range(0);
                let limit = if args[1] == Value::TRUE { ApInt::signed_max(bits) } else { ApInt::signed_min(bits) };
                IntRange::inclusive(
                    &number(0),
                    &min_by(max_by(x.smin.abs(), x.smax.abs(), ApInt::ucmp), limit, ApInt::ucmp),
                )
            }
            Intrinsic::SCMP | Intrinsic::UCMP => IntRange::inclusive(&ApInt::all_ones(bits), &number(1)),
            _ => return None,
        })
    }

    /// Computes whether `a op b` overflows as `signed` or unsigned. `op` is `add`, `sub` or `mul`.
    pub fn overflow(self, op: BinaryOp, signed: bool, a: Value, b: Value) -> OverflowResult {
        if op == BinaryOp::Mul && self.width(a) > MAX_ANALYSED_BITS {
            return OverflowResult::Maybe;
        }
        self.bounds(a).overflow(op, signed, &self.bounds(b))
    }

    /// Returns the result of `icmp predicate left, right`, if it is known.
    pub fn evaluate_icmp(self, predicate: IntPredicate, left: Value, right: Value) -> Option<bool> {
        use IntPredicate::*;
        if left == right {
            return Some(predicate.holds(std::cmp::Ordering::Equal));
        } else if self.is_zero(left) && !self.is_zero(right) {
            return self.evaluate_icmp(predicate.swapped(), right, left);
        }
        let if_non_zero =
            (self.is_zero(right) && matches!(predicate, Eq | Ne | Ugt | Ule)).then_some(matches!(predicate, Ne | Ugt));
        if !self.module.scalar_type(self.ty(left)).is_int() {
            return if_non_zero.filter(|_| self.is_non_null(left));
        }
        let mut from_condition = None;
        self.for_each_condition(left, |condition, holds| match self.comparison(condition, holds) {
            Some(known) if known == (predicate, left, right) => from_condition = Some(true),
            Some(known) if known == (predicate.inverse(), left, right) => from_condition = Some(false),
            _ => {}
        });
        let [a, b] = [left, right].map(|value| self.known_bits(value));
        let are_distinct = predicate.is_equality() && a.union_with(&b).has_conflict();
        from_condition
            .or(are_distinct.then_some(predicate == Ne))
            .or_else(|| {
                self.compute_range_with_bits(left, &a).compare(predicate, &self.compute_range_with_bits(right, &b))
            })
            .or_else(|| if_non_zero.filter(|_| self.is_structurally_non_zero(left)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn saturating_arithmetic_equals_clamped_exact_arithmetic() {
        for (bits, signed) in (1..=7).flat_map(|bits| [(bits, false), (bits, true)]) {
            let (minimum, maximum) =
                if signed { (-1 << (bits - 1), (1 << (bits - 1)) - 1) } else { (0, (1 << bits) - 1) };
            for (x, y) in (minimum..=maximum).flat_map(|x| (minimum..=maximum).map(move |y| (x, y))) {
                for (op, exact) in [(BinaryOp::Add, x + y), (BinaryOp::Sub, x - y), (BinaryOp::Mul, x * y)] {
                    let overflow = match exact {
                        _ if exact < minimum => OverflowResult::AlwaysLow,
                        _ if exact > maximum => OverflowResult::AlwaysHigh,
                        _ => OverflowResult::Never,
                    };
                    let [a, b, clamped] = [x, y, exact.clamp(minimum, maximum)].map(|n| ApInt::from_i64(bits, n));
                    assert_eq!(compute_saturating(op, signed, &a, &b), (clamped, overflow), "i{bits} {x} {op:?} {y}");
                }
            }
        }
    }
}
