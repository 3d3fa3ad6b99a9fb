//! Folds of `and`, `or` and `xor`.

use ir_analysis::{Fold, FoldCx, KnownBits, Query, classify_int_min_max};
use ir_core::BinaryOp::{self, *};
use ir_core::{ApInt, CastOp, FloatPredicate, InstFlags, Op, Value};

use super::emit::{Emit, NO_FLAGS};
use super::patterns::{BinaryInst, Patterns};

/// The depth to which a `not` is pushed into an expression.
const MAX_INVERSION_DEPTH: u32 = 3;

pub(super) fn fold_bitwise(cx: &mut FoldCx<'_>, logic: &BinaryInst) -> Option<Fold> {
    match &logic.constant {
        Some(constant) if logic.op == Xor && constant.is_all_ones() && is_free_to_invert(cx.query(), logic.left) => {
            Fold::replace("Inverted", emit_inverse(cx, logic.left))
        }
        Some(constant) => fold_with_constant(cx, logic, constant),
        None => fold_related_operands(cx, logic).or_else(|| fold_same_operation(cx, logic)),
    }
}

fn evaluate_bitwise(op: BinaryOp, left: &ApInt, right: &ApInt) -> ApInt {
    match op {
        And => left & right,
        Or => left | right,
        _ => left ^ right,
    }
}

fn fold_with_constant(cx: &mut FoldCx<'_>, logic: &BinaryInst, constant: &ApInt) -> Option<Fold> {
    let (q, op) = (cx.query(), logic.op);
    if let Some((x, inner)) = q.match_with_int(op, logic.left) {
        let flags: InstFlags = logic.flags & q.flags(logic.left);
        return Fold::replace(
            "MergedConstants",
            cx.emit_binary_int(op, flags, x, evaluate_bitwise(op, &inner, constant)),
        );
    } else if op == Xor {
        return None;
    }
    let known: KnownBits = q.known_bits(logic.left);
    let result: KnownBits = KnownBits::binary(op, NO_FLAGS, &known, &KnownBits::from_constant(constant.clone()));
    if let Some(result) = result.constant() {
        return Fold::replace("KnownBits", cx.create_int(logic.ty, result));
    }
    let is_identity: bool = if op == And { constant | &known.zeros } else { &!constant | &known.ones }.is_all_ones();
    if is_identity {
        return Fold::replace("KnownBits", logic.left);
    }
    if let Some(x) = q.cast(CastOp::ZExt, logic.left).filter(|_| op == And && q.has_one_use(logic.left))
        && q.is_profitable_type_change(logic.ty, q.ty(x))
        && q.cast(CastOp::Trunc, x).is_none()
    {
        let mask: ApInt = constant.zext(q.width(x));
        let narrow: Value = cx.emit_binary_int(And, NO_FLAGS, x, mask);
        return Fold::replace("NarrowLogic", cx.resize(narrow, logic.ty, false));
    }
    (op == Or && logic.flags.is_empty() && (constant & &known.max()).is_zero()).then_some(())?;
    cx.set_flags(logic.inst, InstFlags::DISJOINT);
    Fold::changed("InferredFlags")
}

/// Folds `a op b`, where both operands are computed from the same values.
fn fold_related_operands(cx: &mut FoldCx<'_>, logic: &BinaryInst) -> Option<Fold> {
    let (q, op) = (cx.query(), logic.op);
    for [a, b] in logic.get_operand_orders() {
        let Some((Op::Binary(inner @ (And | Or | Xor)), &[x, y])) = q.function.defining_op(a) else { continue };
        // (~b | y) & b -> y & b, and (~b & y) | b -> y | b
        if matches!((inner, op), (Or, And) | (And, Or))
            && let Some([_, other]) = [[x, y], [y, x]].into_iter().find(|&[not, _]| q.match_not(not) == Some(b))
        {
            return Fold::replace("Absorbed", cx.binary(op, other, b));
        }
        let Some((Op::Binary(other), operands)) = q.function.defining_op(b) else { continue };
        let merged: BinaryOp = match (inner, op, other) {
            _ if operands != [x, y] && operands != [y, x] => continue,
            (And, Or | Xor, Xor) => Or,
            (And, Xor, Or) => Xor,
            (Or, Xor, Xor) => And,
            _ => continue,
        };
        return Fold::replace("MergedLogic", cx.binary(merged, x, y));
    }
    None
}

/// f(a) op f(b) -> f(a op b), where `f` is an extension, a `not`, a mask or a shift
fn fold_same_operation(cx: &mut FoldCx<'_>, logic: &BinaryInst) -> Option<Fold> {
    let (q, &BinaryInst { op, left, right, .. }) = (cx.query(), logic);
    let ((inner, left_operands), (other, right_operands)) =
        (q.function.defining_op(left)?, q.function.defining_op(right)?);
    (inner == other && q.has_one_use(left) && q.has_one_use(right)).then_some(())?;
    if let Some(((a, signed), (b, _))) = q.match_extension(left).zip(q.match_extension(right)) {
        (q.ty(a) == q.ty(b)).then_some(())?;
        let narrow: Value = cx.binary(op, a, b);
        return Fold::replace("NarrowLogic", cx.resize(narrow, logic.ty, signed));
    } else if let Some((a, b)) = q.match_not(left).zip(q.match_not(right)) {
        if op == Xor {
            return Fold::replace("NotsCancel", cx.binary(Xor, a, b));
        }
        let dual: Value = cx.binary(if op == And { Or } else { And }, a, b);
        return Fold::replace("DeMorgan", cx.not(dual));
    }
    let (Op::Binary(inner), &[a, x], &[b, y]) = (inner, left_operands, right_operands) else { return None };
    let is_distributive: bool = matches!((inner, op), (And, Or | Xor) | (Or, And));
    let (common, varying): (Value, [Value; 2]) = match () {
        _ if x == y && (is_distributive || matches!(inner, Shl | LShr | AShr)) => (x, [a, b]),
        _ if a == b && is_distributive => (a, [x, y]),
        _ => return None,
    };
    let merged: Value = cx.binary(op, varying[0], varying[1]);
    Fold::replace("CommonOperand", cx.binary(inner, merged, common))
}

/// Returns whether [`emit_inverse`] computes `~value` without an additional instruction, if it replaces the only use.
pub(super) fn is_free_to_invert(q: Query<'_>, value: Value) -> bool {
    is_invertible_within(q, value, MAX_INVERSION_DEPTH)
}

fn is_invertible_within(q: Query<'_>, value: Value, depth: u32) -> bool {
    if q.int(value).is_some() || q.match_not(value).is_some() {
        return true;
    }
    let Some((op, operands)) = q.function.defining_op(value).filter(|_| depth > 0 && q.has_one_use(value)) else {
        return false;
    };
    let are_invertible = |values: &[Value]| values.iter().all(|&value| is_invertible_within(q, value, depth - 1));
    match op {
        Op::ICmp(_) | Op::FCmp(_) => true,
        Op::Binary(Add) => q.int(operands[1]).is_some(),
        Op::Binary(Sub) => q.int(operands[0]).is_some(),
        Op::Binary(And | Or) => q.width(value) == 1 && are_invertible(operands),
        Op::Select => match q.logical(true, value).or_else(|| q.logical(false, value)) {
            Some(parts) => are_invertible(&parts),
            None => are_invertible(&operands[1..]),
        },
        _ => q
            .match_intrinsic_call(value)
            .is_some_and(|(intrinsic, args)| classify_int_min_max(intrinsic).is_some() && are_invertible(args)),
    }
}

/// Creates `~value`, where `value` satisfies [`is_free_to_invert`].
pub(super) fn emit_inverse(cx: &mut FoldCx<'_>, value: Value) -> Value {
    let (q, ty) = (cx.query(), cx.ty(value));
    if let Some(operand) = q.match_not(value) {
        return operand;
    }
    let flags: InstFlags = q.flags(value);
    if let Some((is_and, parts)) =
        [true, false].into_iter().find_map(|is_and| Some((is_and, q.logical(is_and, value)?)))
    {
        let is_select: bool = q.select(value).is_some();
        let ([a, b], absorbing) = (parts.map(|part| emit_inverse(cx, part)), cx.create_bool(ty, is_and));
        return match is_select {
            true => cx.emit_select_like(value, true, if is_and { [a, absorbing, b] } else { [a, b, absorbing] }),
            false => cx.binary(if is_and { Or } else { And }, a, b),
        };
    } else if let Some((intrinsic, &[a, b])) = q.match_intrinsic_call(value)
        && let Some((_, opposite)) = classify_int_min_max(intrinsic)
    {
        let args: [Value; 2] = [a, b].map(|arg| emit_inverse(cx, arg));
        return cx.intrinsic(opposite, &[ty], &args);
    }
    match q.function.defining_op(value) {
        Some((Op::ICmp(predicate), &[a, b])) => {
            cx.fold_or_create_inst(Op::ICmp(predicate.inverse()), flags, ty, &[a, b])
        }
        Some((Op::FCmp(predicate), &[a, b])) => {
            let inverse: FloatPredicate = FloatPredicate::ALL[predicate as usize ^ FloatPredicate::True as usize];
            cx.fold_or_create_inst(Op::FCmp(inverse), flags, ty, &[a, b])
        }
        Some((Op::Binary(Add), &[x, constant])) => {
            let inverted: Value = cx.not(constant);
            cx.binary(Sub, inverted, x)
        }
        Some((Op::Binary(Sub), &[constant, x])) => {
            let inverted: Value = cx.not(constant);
            cx.binary(Add, x, inverted)
        }
        Some((Op::Select, &[condition, a, b])) => {
            let [a, b] = [a, b].map(|arm| emit_inverse(cx, arm));
            cx.emit_select_like(value, false, [condition, a, b])
        }
        _ => cx.not(value),
    }
}
