//! Ranges of integers of up to 64 bits. Unlike with [`IntRange`], their arithmetic does not allocate.

use ir_analysis::IntRange;
use ir_core::{BinaryOp, IntPredicate};

/// A nonempty set of integers: those within both a signed and an unsigned interval. Each bound is a member.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(alias = "ConstantRange")]
pub(super) struct Range {
    pub(super) bits: u32,
    pub(super) umin: u64,
    pub(super) umax: u64,
    pub(super) smin: i64,
    pub(super) smax: i64,
}

/// The inclusive bounds of a mathematical interval.
pub(super) type Interval = (i128, i128);

/// Returns the least and the greatest integer of width `bits`.
pub(super) fn get_limits(bits: u32, is_signed: bool) -> Interval {
    if is_signed { (-(1 << (bits - 1)), (1 << (bits - 1)) - 1) } else { (0, (1 << bits) - 1) }
}

impl Range {
    pub(super) fn full(bits: u32) -> Range {
        let umax: u64 = u64::MAX >> (64 - bits);
        Range { bits, umin: 0, umax, smin: !(umax >> 1) as i64, smax: (umax >> 1) as i64 }
    }

    /// Returns the range of `value` alone, truncated to `bits`.
    pub(super) fn constant(bits: u32, value: i64) -> Range {
        let shifted: i64 = value << (64 - bits);
        let (unsigned, signed) = (shifted as u64 >> (64 - bits), shifted >> (64 - bits));
        Range { bits, umin: unsigned, umax: unsigned, smin: signed, smax: signed }
    }

    /// Converts `range`; `None` if it is empty or wider than 64 bits.
    pub(super) fn from_int_range(range: &IntRange) -> Option<Range> {
        let bits: u32 = Some(range.umin.bits()).filter(|&bits| bits <= 64)?;
        let (smin, smax) = (range.smin.to_i64()?, range.smax.to_i64()?);
        Range { bits, umin: range.umin.low_u64(), umax: range.umax.low_u64(), smin, smax }.tighten_bounds()
    }

    /// Returns the integers of width `bits` whose signed or unsigned value is in `interval`, if there are any.
    pub(super) fn from_interval(bits: u32, is_signed: bool, interval: Interval) -> Option<Range> {
        let (least, greatest) = get_limits(bits, is_signed);
        let (low, high) = (interval.0.max(least), interval.1.min(greatest));
        (low <= high).then(|| Range::from_wrapping_interval(bits, (low, high)))
    }

    /// Returns a range that contains each member of the nonempty `interval`, truncated to `bits`.
    pub(super) fn from_wrapping_interval(bits: u32, (low, high): Interval) -> Range {
        let mut range: Range = Range::full(bits);
        // `i128::MAX` is a saturated product.
        if high == i128::MAX || high.saturating_sub(low) >= range.umax.into() {
            return range;
        }
        let (first, last) = (Range::constant(bits, low as i64), Range::constant(bits, high as i64));
        if first.umin <= last.umin {
            (range.umin, range.umax) = (first.umin, last.umin);
        }
        if first.smin <= last.smin {
            (range.smin, range.smax) = (first.smin, last.smin);
        }
        range
    }

    /// Returns the bounds of the nonnegative members and of the negative members, as unsigned numbers.
    fn split_by_sign(self) -> [Option<(u64, u64)>; 2] {
        let mask: u64 = u64::MAX >> (64 - self.bits);
        let nonnegative = (self.umin.max(self.smin.max(0) as u64), self.umax.min(self.smax as u64));
        let negative = (self.umin.max(self.smin as u64 & mask), self.umax.min(self.smax.min(-1) as u64 & mask));
        [(self.smax >= 0, nonnegative), (self.smin < 0, negative)]
            .map(|(has_sign, (low, high))| (has_sign && low <= high).then_some((low, high)))
    }

    /// Moves each bound to the nearest member; `None` if there is no member.
    fn tighten_bounds(self) -> Option<Range> {
        let [nonnegative, negative] = self.split_by_sign();
        let (first, last) = (nonnegative.or(negative)?, negative.or(nonnegative)?);
        let to_signed = |value: u64| Range::constant(self.bits, value as i64).smin;
        Some(Range { bits: self.bits, umin: first.0, umax: last.1, smin: to_signed(last.0), smax: to_signed(first.1) })
    }

    pub(super) fn get_bounds(self, is_signed: bool) -> Interval {
        if is_signed { (self.smin.into(), self.smax.into()) } else { (self.umin.into(), self.umax.into()) }
    }

    /// Returns the signed value of the only member.
    pub(super) fn as_constant(self) -> Option<i64> {
        (self.umin == self.umax).then_some(self.smin)
    }

    pub(super) fn is_nonnegative(self) -> bool {
        self.smin >= 0
    }

    pub(super) fn count_members(self) -> u128 {
        self.split_by_sign().into_iter().flatten().map(|(low, high)| u128::from(high - low) + 1).sum()
    }

    pub(super) fn intersect_with(self, other: Range) -> Option<Range> {
        let (umin, umax) = (self.umin.max(other.umin), self.umax.min(other.umax));
        let (smin, smax) = (self.smin.max(other.smin), self.smax.min(other.smax));
        Range { bits: self.bits, umin, umax, smin, smax }.tighten_bounds()
    }

    /// Intersects with `other`, unless the result is empty, in which case the value is poison or unreachable.
    pub(super) fn refine_with(self, other: Option<Range>) -> Range {
        other.and_then(|other| self.intersect_with(other)).unwrap_or(self)
    }

    pub(super) fn union_with(self, other: Range) -> Range {
        let (umin, umax) = (self.umin.min(other.umin), self.umax.max(other.umax));
        Range { bits: self.bits, umin, umax, smin: self.smin.min(other.smin), smax: self.smax.max(other.smax) }
    }

    /// Moves each bound in which `self` differs from its subset `previous` to its limit.
    pub(super) fn widen_from(self, previous: Range) -> Range {
        let full: Range = Range::full(self.bits);
        let widened = Range {
            bits: self.bits,
            umin: if self.umin == previous.umin { self.umin } else { full.umin },
            umax: if self.umax == previous.umax { self.umax } else { full.umax },
            smin: if self.smin == previous.smin { self.smin } else { full.smin },
            smax: if self.smax == previous.smax { self.smax } else { full.smax },
        };
        widened.tighten_bounds().unwrap_or(full)
    }

    /// Restricts `self` to the values `x` for which `x predicate y` can hold with a `y` in `other`.
    pub(super) fn constrain(self, predicate: IntPredicate, other: Range) -> Option<Range> {
        use IntPredicate::*;
        let (low, high) = other.get_bounds(predicate.is_signed());
        let interval: Interval = match predicate {
            Eq => return self.intersect_with(other),
            Ne if low != high => return Some(self),
            Ne => {
                return self
                    .intersect_with(Range::from_wrapping_interval(self.bits, (low + 1, low - 1 + (1 << self.bits))));
            }
            Ult | Slt => (i128::MIN, high - 1),
            Ule | Sle => (i128::MIN, high),
            Ugt | Sgt => (low + 1, i128::MAX),
            Uge | Sge => (low, i128::MAX),
        };
        self.intersect_with(Range::from_interval(self.bits, predicate.is_signed(), interval)?)
    }

    /// Returns the result of `self predicate other`, if it is the same for all members.
    pub(super) fn compare(self, predicate: IntPredicate, other: Range) -> Option<bool> {
        if predicate.is_equality() && self.intersect_with(other).is_none() {
            return Some(predicate == IntPredicate::Ne);
        }
        let [(low, high), (other_low, other_high)] = [self, other].map(|range| range.get_bounds(predicate.is_signed()));
        let (least, greatest) = (low.cmp(&other_high), high.cmp(&other_low));
        let is_decided: bool = if predicate.is_equality() {
            least == greatest
        } else {
            predicate.holds(least) == predicate.holds(greatest)
        };
        is_decided.then(|| predicate.holds(least))
    }

    /// Computes the bounds of the mathematical result of `op`, which is `add`, `sub`, `mul` or `shl`.
    pub(super) fn compute_exact_bounds(self, op: BinaryOp, is_signed: bool, other: Range) -> Interval {
        let ((low, high), (mut other_low, mut other_high)) = (self.get_bounds(is_signed), other.get_bounds(is_signed));
        match op {
            BinaryOp::Add => return (low + other_low, high + other_high),
            BinaryOp::Sub => return (low - other_high, high - other_low),
            // A greater shift amount yields poison.
            BinaryOp::Shl => [other_low, other_high] = other.get_shift_amounts().map(|amount| 1 << amount),
            _ => {}
        }
        let products: [i128; 4] = [(low, other_low), (low, other_high), (high, other_low), (high, other_high)]
            .map(|(a, b)| a.saturating_mul(b));
        products.into_iter().fold((i128::MAX, i128::MIN), |(low, high), product| (low.min(product), high.max(product)))
    }

    /// Returns whether `self op other` overflows, if that is the same for all members.
    pub(super) fn compute_overflow(self, op: BinaryOp, is_signed: bool, other: Range) -> Option<bool> {
        let ((low, high), (least, greatest)) =
            (self.compute_exact_bounds(op, is_signed, other), get_limits(self.bits, is_signed));
        let always_overflows: bool = high < least || low > greatest;
        (always_overflows || low >= least && high <= greatest).then_some(always_overflows)
    }

    /// Returns the least and the greatest shift amount, limited to those that do not yield poison.
    pub(super) fn get_shift_amounts(self) -> [u32; 2] {
        [self.umin, self.umax].map(|amount| amount.min((self.bits - 1).into()) as u32)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BITS: u32 = 3;

    fn list_members(range: Range) -> Vec<i64> {
        let is_member = |point: Range| {
            (range.umin..=range.umax).contains(&point.umin) && (range.smin..=range.smax).contains(&point.smin)
        };
        (-4..4).filter(|&value| is_member(Range::constant(BITS, value))).collect()
    }

    fn list_ranges() -> Vec<Range> {
        let intervals = || (0..8).flat_map(|low| (low..low + 8).map(move |high| (low, high)));
        let wrapping = || intervals().map(|interval| Range::from_wrapping_interval(BITS, interval));
        let mut ranges: Vec<Range> =
            wrapping().flat_map(|a| wrapping().filter_map(move |b| a.intersect_with(b))).collect();
        ranges.sort_by_key(|range| (range.umin, range.umax, range.smin, range.smax));
        ranges.dedup();
        ranges
    }

    #[test]
    fn bounds_are_members() {
        for range in list_ranges() {
            assert_eq!(range.tighten_bounds(), Some(range));
            assert_eq!(range.count_members(), list_members(range).len() as u128, "{range:?}");
        }
    }

    #[test]
    fn comparisons_agree_with_all_members() {
        use IntPredicate::*;
        let ranges: Vec<Range> = list_ranges();
        for (&left, &right) in ranges.iter().flat_map(|left| ranges.iter().map(move |right| (left, right))) {
            for predicate in [Eq, Ne, Ult, Uge, Sle, Sgt] {
                let allowed: Vec<i64> = left.constrain(predicate, right).map_or_default(list_members);
                let result: Option<bool> = left.compare(predicate, right);
                let get_key = |value: i64| if predicate.is_signed() { value } else { value & 7 };
                for a in list_members(left) {
                    for b in list_members(right) {
                        let expected: bool = predicate.holds(get_key(a).cmp(&get_key(b)));
                        assert_ne!(result, Some(!expected), "{left:?} {predicate:?} {right:?}");
                        assert!(!expected || allowed.contains(&a), "{left:?} {predicate:?} {right:?}");
                    }
                }
            }
        }
    }

    #[test]
    fn product_beyond_i128_has_full_range() {
        let factor: Range = Range::from_wrapping_interval(64, (-3, -2));
        let bounds: Interval = factor.compute_exact_bounds(BinaryOp::Mul, false, factor);
        assert_eq!(Range::from_wrapping_interval(64, bounds), Range::full(64));
    }
}
