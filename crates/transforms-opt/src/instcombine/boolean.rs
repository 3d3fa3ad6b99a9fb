//! Folds of conjunctions and disjunctions of comparisons.
//!
//! A disjunction is folded as the negated conjunction of the negated comparisons. In the `select` form, the second
//! operand may be `poison` where the first decides the result, so a fold only uses values that the first also uses.

use std::cmp::Ordering;

use ir_analysis::{Fold, FoldCx, Query};
use ir_core::BinaryOp::*;
use ir_core::IntPredicate::{self, *};
use ir_core::{ApInt, Value};

use super::emit::{Emit, NO_FLAGS};
use super::patterns::{Patterns, make_unsigned};
use super::range::WrappedRange;

type Comparison = (IntPredicate, Value, Value);

/// Two comparisons that must both hold. The result is inverted for a disjunction.
struct Conjunction {
    is_and: bool,
    is_select: bool,
    /// Whether the fold makes both comparisons dead.
    has_single_uses: bool,
    first: Comparison,
    second: Comparison,
}

impl Conjunction {
    fn orient(&self, predicate: IntPredicate) -> IntPredicate {
        if self.is_and { predicate } else { predicate.inverse() }
    }
}

/// Folds `operands[0] && operands[1]` if `is_and`, or else `||`. `is_select` tells the `select` form from the bitwise one.
pub(super) fn fold_comparison_pair(
    cx: &mut FoldCx<'_>,
    is_and: bool,
    is_select: bool,
    operands: [Value; 2],
) -> Option<Fold> {
    let q = cx.query();
    let [first, second] = [q.icmp(operands[0])?, q.icmp(operands[1])?]
        .map(|(predicate, left, right)| (if is_and { predicate } else { predicate.inverse() }, left, right));
    let has_single_uses: bool = operands.iter().all(|&operand| q.has_one_use(operand));
    let conjunction = Conjunction { is_and, is_select, has_single_uses, first, second };
    fold_ranges(cx, &conjunction)
        .or_else(|| fold_same_operands(cx, &conjunction))
        .or_else(|| fold_masked_tests(cx, &conjunction))
        .or_else(|| fold_signed_bounds_check(cx, &conjunction))
}

/// Returns the value that `comparison` tests, without a constant offset, and the range that satisfies it.
fn match_range_test(
    q: Query<'_>,
    (predicate, left, right): Comparison,
    strips_offset: bool,
) -> Option<(Value, WrappedRange)> {
    let range = WrappedRange::from_comparison(predicate, &q.int(right)?);
    Some(match q.match_with_int(Add, left).filter(|_| strips_offset) {
        Some((x, offset)) => (x, range.subtract(&offset)),
        None => (left, range),
    })
}

/// x in R1 && x in R2 -> x in (R1 intersected with R2)
fn fold_ranges(cx: &mut FoldCx<'_>, conjunction: &Conjunction) -> Option<Fold> {
    let (q, strips_offset) = (cx.query(), conjunction.first.1 != conjunction.second.1);
    let (x, first) = match_range_test(q, conjunction.first, strips_offset)?;
    let (_, second) = match_range_test(q, conjunction.second, strips_offset).filter(|found| found.0 == x)?;
    let both = first.intersect_with(second).filter(|both| conjunction.has_single_uses || !both.needs_offset())?;
    Fold::replace("MergedRanges", if conjunction.is_and { both } else { both.complement() }.emit_test(cx, x))
}

/// Creates the comparison of `left` and `right` that has the `results` for less, equal and greater.
pub(super) fn emit_comparison(
    cx: &mut FoldCx<'_>,
    results: [bool; 3],
    signed: bool,
    left: Value,
    right: Value,
) -> Value {
    let predicate: IntPredicate = match results {
        [true, false, false] => Slt,
        [true, true, false] => Sle,
        [false, false, true] => Sgt,
        [false, true, true] => Sge,
        [false, true, false] => Eq,
        [true, false, true] => Ne,
        [result, ..] => return cx.create_bool(cx.module.with_scalar(cx.ty(left), ir_core::Type::I1), result),
    };
    cx.icmp(if signed { predicate } else { make_unsigned(predicate) }, left, right)
}

/// a P1 b && a P2 b -> a P b
fn fold_same_operands(cx: &mut FoldCx<'_>, conjunction: &Conjunction) -> Option<Fold> {
    let (first, a, b) = conjunction.first;
    let second: IntPredicate = match conjunction.second {
        (predicate, left, right) if (left, right) == (a, b) => predicate,
        (predicate, left, right) if (left, right) == (b, a) => predicate.swapped(),
        _ => return None,
    };
    (first.is_equality() || second.is_equality() || first.is_signed() == second.is_signed()).then_some(())?;
    let results: [bool; 3] = [Ordering::Less, Ordering::Equal, Ordering::Greater]
        .map(|order| (first.holds(order) && second.holds(order)) == conjunction.is_and);
    Fold::replace("MergedPredicates", emit_comparison(cx, results, first.is_signed() || second.is_signed(), a, b))
}

/// Matches `(x & mask) == expected`, and returns `x`, `mask` and `expected`.
fn match_masked_test(q: Query<'_>, (predicate, left, right): Comparison) -> Option<(Value, ApInt, ApInt)> {
    let (x, mask) = q.match_with_int(And, left)?;
    let constant: ApInt = q.int(right).filter(|constant| (constant & &!&mask).is_zero())?;
    let expected: ApInt = match predicate {
        Eq => constant,
        Ne if mask.is_power_of_two() => &constant ^ &mask,
        _ => return None,
    };
    Some((x, mask, expected))
}

/// (x & M1) == C1 && (x & M2) == C2 -> (x & (M1 | M2)) == (C1 | C2)
fn fold_masked_tests(cx: &mut FoldCx<'_>, conjunction: &Conjunction) -> Option<Fold> {
    let q = cx.query();
    let (x, first_mask, first) = match_masked_test(q, conjunction.first)?;
    let (_, second_mask, second) = match_masked_test(q, conjunction.second).filter(|found| found.0 == x)?;
    let are_consistent: bool = (&(&first ^ &second) & &(&first_mask & &second_mask)).is_zero();
    (are_consistent && conjunction.has_single_uses).then_some(())?;
    let masked: Value = cx.emit_binary_int(And, NO_FLAGS, x, &first_mask | &second_mask);
    Fold::replace("MergedMasks", cx.emit_icmp_int(conjunction.orient(Eq), masked, &first | &second))
}

/// x >= 0 && x < n -> x <u n, if n >= 0
fn fold_signed_bounds_check(cx: &mut FoldCx<'_>, conjunction: &Conjunction) -> Option<Fold> {
    let q = cx.query();
    let orders = [
        (conjunction.first, conjunction.second, conjunction.is_select),
        (conjunction.second, conjunction.first, false),
    ];
    let (predicate, x, limit) = orders.into_iter().find_map(|((lower, x, zero), (upper, a, b), may_be_poison)| {
        (lower == Sgt && q.is_int(zero, -1) || lower == Sge && q.is_zero(zero)).then_some(())?;
        let (upper, limit) = if a == x { (upper, b) } else { (b == x).then(|| (upper.swapped(), a))? };
        let is_valid: bool = matches!(upper, Slt | Sle)
            && (!may_be_poison || q.is_well_defined(limit, &[]))
            && q.known_bits(limit).is_non_negative();
        is_valid.then_some((make_unsigned(upper), x, limit))
    })?;
    Fold::replace("UnsignedBoundsCheck", cx.icmp(conjunction.orient(predicate), x, limit))
}
