//! Folds of three-way comparisons: expressions whose value depends only on the order of two integers.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use ir_analysis::{Fold, FoldCx, Query};
use ir_core::{ApInt, BinaryOp, CastOp, Inst, IntPredicate, Intrinsic, Op, Type, Value};

use super::boolean::emit_comparison;
use super::patterns::{compare_ints, resize_int};

/// The depth of an expression that is evaluated.
const MAX_DEPTH: u32 = 4;

/// The operands that all comparisons in an expression share, as far as they are known.
#[derive(Default)]
struct ComparedPair {
    operands: Option<[Value; 2]>,
    signed: Option<bool>,
}

impl ComparedPair {
    /// Returns the orders of `a` and `b` for each order of the pair, or `None` if they are another pair.
    fn get_orders(&mut self, a: Value, b: Value, signed: Option<bool>) -> Option<[Ordering; 3]> {
        if let Some(signed) = signed {
            (*self.signed.get_or_insert(signed) == signed).then_some(())?;
        }
        match *self.operands.get_or_insert([a, b]) {
            operands if operands == [a, b] => Some([Less, Equal, Greater]),
            operands => (operands == [b, a]).then_some([Greater, Equal, Less]),
        }
    }

    /// Evaluates `value` for the cases that the first operand is less than, equal to and greater than the second.
    fn evaluate(&mut self, q: Query<'_>, value: Value, depth: u32) -> Option<[ApInt; 3]> {
        let Some((op, operands)) = q.function.defining_op(value) else {
            return q.int(value).map(|constant| [constant.clone(), constant.clone(), constant]);
        };
        let depth: u32 = depth.checked_sub(1)?;
        Some(match (op, operands) {
            (Op::ICmp(predicate), &[a, b]) => {
                let signed: Option<bool> = (!predicate.is_equality()).then(|| predicate.is_signed());
                self.get_orders(a, b, signed)?.map(|order| ApInt::new(1, predicate.holds(order).into()))
            }
            (Op::Cast(op @ (CastOp::ZExt | CastOp::SExt)), &[x]) => {
                self.evaluate(q, x, depth)?.map(|narrow| resize_int(&narrow, q.width(value), op == CastOp::SExt))
            }
            (Op::Binary(BinaryOp::Sub), &[a, b]) => {
                let (a, b) = (self.evaluate(q, a, depth)?, self.evaluate(q, b, depth)?);
                std::array::from_fn(|index| &a[index] - &b[index])
            }
            (Op::Select, &[condition, a, b]) => {
                let (a, b) = (self.evaluate(q, a, depth)?, self.evaluate(q, b, depth)?);
                let condition: [ApInt; 3] = self.evaluate(q, condition, depth)?;
                std::array::from_fn(|index| if condition[index].is_one() { &a[index] } else { &b[index] }.clone())
            }
            _ => match q.match_intrinsic_call(value)? {
                (intrinsic @ (Intrinsic::UCMP | Intrinsic::SCMP), &[a, b]) => {
                    let orders: [Ordering; 3] = self.get_orders(a, b, Some(intrinsic == Intrinsic::SCMP))?;
                    orders.map(|order| ApInt::from_i64(q.width(value), order as i64))
                }
                _ => return None,
            },
        })
    }
}

/// Returns the three results of the scalar `value`, the compared operands, and whether they are compared as signed.
fn evaluate_three_way(q: Query<'_>, value: Value) -> Option<([ApInt; 3], [Value; 2], bool)> {
    let mut pair = ComparedPair::default();
    let results: [ApInt; 3] = q.ty(value).is_int().then(|| pair.evaluate(q, value, MAX_DEPTH))??;
    Some((results, pair.operands?, pair.signed.unwrap_or(false)))
}

/// Replaces `inst` by `ucmp` or `scmp`, if its results are -1, 0 and 1.
pub(super) fn fold_to_intrinsic(cx: &mut FoldCx<'_>, inst: Inst) -> Option<Fold> {
    let (results, [a, b], signed) = evaluate_three_way(cx.query(), inst.into())?;
    let args: [Value; 2] = match results.map(|result| result.to_i64()) {
        [Some(-1), Some(0), Some(1)] => [a, b],
        [Some(1), Some(0), Some(-1)] => [b, a],
        _ => return None,
    };
    let overloads: [Type; 2] = [cx.ty(inst), Some(cx.ty(a)).filter(|ty| ty.is_int())?];
    Fold::replace(
        "ThreeWayComparison",
        cx.intrinsic(if signed { Intrinsic::SCMP } else { Intrinsic::UCMP }, &overloads, &args),
    )
}

/// cmp(a, b) P C -> a P' b
pub(super) fn fold_comparison(
    cx: &mut FoldCx<'_>,
    predicate: IntPredicate,
    value: Value,
    constant: &ApInt,
) -> Option<Fold> {
    let (results, [a, b], signed) = evaluate_three_way(cx.query(), value)?;
    let results: [bool; 3] = results.map(|result| compare_ints(predicate, &result, constant));
    Fold::replace("ComparedOperands", emit_comparison(cx, results, signed, a, b))
}
