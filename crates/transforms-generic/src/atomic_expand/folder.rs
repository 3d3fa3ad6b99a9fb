//! The simplifications of the pass's builder: identities that result from a constant operand or a known offset.
//!
//! They are a fixed subset of `simplify`, because the output must match LLVM's.

use ir_analysis::{IntRange, Query};
use ir_core::{BinaryOp, Builder, CastOp, Editor, InstFlags, IntPredicate, Intrinsic, Op, RmwOp, Type, Value};

/// Like [`Builder::emit_rmw_result`], but folds a floating-point minimum or maximum that the constant `value`
/// determines.
pub(super) fn rmw_result(builder: &mut Builder<'_>, op: RmwOp, old: Value, value: Value, strict: bool) -> Value {
    let intrinsic = match op {
        RmwOp::FMax if !strict => Some(Intrinsic::MAXNUM),
        RmwOp::FMin if !strict => Some(Intrinsic::MINNUM),
        RmwOp::FMaximum => Some(Intrinsic::MAXIMUM),
        RmwOp::FMinimum => Some(Intrinsic::MINIMUM),
        _ => None,
    };
    let query = Query::of(builder);
    // LLVM 22 keeps `maxnum(x, inf)`, for the sake of a signalling NaN in `x`.
    let is_kept = matches!(op, RmwOp::FMax | RmwOp::FMin) && query.float(value).is_some_and(|value| !value.is_nan());
    intrinsic
        .filter(|_| value.is_constant() && !is_kept)
        .and_then(|intrinsic| query.simplify_intrinsic(intrinsic, InstFlags::empty(), query.ty(old), &[old, value]))
        .unwrap_or_else(|| builder.emit_rmw_result(op, old, value, strict))
}

/// Implements [`Folder`](ir_core::Folder).
pub(super) fn simplify(editor: &Editor<'_>, op: Op, flags: InstFlags, ty: Type, operands: &[Value]) -> Option<Value> {
    let (module, query) = (editor.module, Query::of(editor));
    Builder::FOLD_CONSTANTS(editor, op, flags, ty, operands).or_else(|| match (op, operands) {
        (Op::Binary(_) | Op::ICmp(_), &[left, right]) if module.is_poison(left) || module.is_poison(right) => {
            Some(module.poison(ty))
        }
        (Op::Binary(op), &[left, right]) if op.is_float() => float_binary(query, op, left, right),
        (Op::Binary(op), &[left, right]) => {
            binary(query, op, left, right).or_else(|| op.is_commutative().then(|| binary(query, op, right, left))?)
        }
        (Op::ICmp(predicate), &[_, right]) if !query.ty(right).is_vector() => compare(query, predicate, right),
        (Op::Select, &[condition, if_true, if_false]) => select(query, condition, if_true, if_false),
        (Op::Cast(_), _) => query.simplify_operation(op, flags, ty, operands),
        _ => None,
    })
}

fn binary(query: Query<'_>, op: BinaryOp, left: Value, right: Value) -> Option<Value> {
    use BinaryOp::*;
    let (module, ty) = (query.module, query.ty(left));
    match op {
        Add | Sub | Xor if module.is_undef_or_poison(right) => return Some(right),
        And if module.is_undef_or_poison(right) => return Some(module.zero(ty)),
        Or if module.is_undef_or_poison(right) => return Some(module.const_int(ty, -1)),
        Shl | LShr if module.is_zero(left) => return Some(left),
        Shl | LShr if module.is_undef_or_poison(left) => return Some(module.zero(ty)),
        // The offset in the word, when the known alignment of the address exceeds that of the atomic.
        Shl | LShr if !right.is_constant() && query.known_bits(right).constant().is_some_and(|by| by.is_zero()) => {
            return Some(left);
        }
        Or if ty == Type::I1 && !right.is_constant() => {
            let ((IntPredicate::Eq, x, zero), right_comparison) = (query.icmp(left)?, query.icmp(right)?) else {
                return None;
            };
            return (module.is_zero(zero) && right_comparison == (IntPredicate::Ugt, x, zero)).then_some(Value::TRUE);
        }
        _ => {}
    }
    let constant = module.as_int(right)?;
    match op {
        Add | Sub | Or | Xor | Shl | LShr if constant.is_zero() => Some(left),
        And if constant.is_all_ones() => Some(left),
        And if constant.is_zero() => Some(right),
        Or if constant.is_all_ones() => Some(right),
        // The low bits of a global's address.
        And if left.is_constant() => {
            let (base, offset) = query.strip_offsets(query.cast(CastOp::PtrToInt, left)?);
            let is_known = constant.active_bits() <= query.known_alignment(base).log2();
            is_known.then(|| module.const_int(ty, offset & constant.low_u64() as i64))
        }
        _ => None,
    }
}

fn float_binary(query: Query<'_>, op: BinaryOp, left: Value, right: Value) -> Option<Value> {
    let constant = query.float(right)?;
    if constant.is_nan() {
        return Some(query.module.splat(query.ty(left), query.module.const_apfloat(constant.quieted())));
    }
    (constant.is_zero() && constant.is_negative() == (op == BinaryOp::FAdd)).then_some(left)
}

fn compare(query: Query<'_>, predicate: IntPredicate, right: Value) -> Option<Value> {
    if query.module.is_undef_or_poison(right) {
        let if_equal = predicate.holds(std::cmp::Ordering::Equal).into();
        return Some(if predicate.is_equality() { query.module.undef(Type::I1) } else { if_equal });
    }
    let constant = query.module.as_int(right)?;
    IntRange::full(constant.bits()).compare(predicate, &IntRange::inclusive(&constant, &constant)).map(Value::from)
}

fn select(query: Query<'_>, condition: Value, if_true: Value, if_false: Value) -> Option<Value> {
    let module = query.module;
    match condition {
        Value::TRUE => Some(if_true),
        Value::FALSE => Some(if_false),
        _ if module.is_poison(condition) => Some(module.poison(query.ty(if_true))),
        _ if module.is_undef_or_poison(condition) => Some(if if_false.is_constant() { if_false } else { if_true }),
        _ if if_true == if_false => Some(if_true),
        // A maximum with the least value, which the other operand can only equal or exceed.
        _ => {
            let (predicate, left, right) = query.icmp(condition)?;
            let least = module.as_int(right).filter(|_| [left, right] == [if_true, if_false])?;
            let is_least = predicate == IntPredicate::Ugt && least.is_zero()
                || predicate == IntPredicate::Sgt && least == ir_core::ApInt::signed_min(least.bits());
            is_least.then_some(if_true)
        }
    }
}
