//! Read-modify-writes whose old value is only tested, so that the flags of one locked instruction provide the result.

use ir_core::{
    Atomic, AtomicKind, BinaryOp, Builder, CastOp, Editor, Inst, IntPredicate, Intrinsic, Op, RmwOp, Type, Value,
};

/// Returns the operation of `atomic`, if the intrinsics support it. They take no vector, and their pointer in address
/// space 0 would lose a `gs`, `fs` or `ss` segment.
fn get_supported_operation(atomic: &Atomic) -> Option<RmwOp> {
    match atomic.kind {
        AtomicKind::Rmw(op) if atomic.ty.is_int() && !(256..=258).contains(&atomic.address_space) => Some(op),
        _ => None,
    }
}

/// Finds the only user of `inst`. Returns it, its other operand, and whether `inst` is its first operand.
fn find_only_binary_user(function: &Editor<'_>, inst: Inst) -> Option<(Inst, Value, bool)> {
    let used = function.only_use(inst)?;
    let &[left, right] = function.operands(used.user) else { return None };
    Some((used.user, if used.index == 0 { right } else { left }, used.index == 0))
}

fn is_int(function: &Editor<'_>, value: Value, expected_value: i64) -> bool {
    function.module.as_i64(value) == Some(expected_value)
}

/// A comparison of the new value with zero.
pub(crate) struct FlagTest {
    intrinsic: Intrinsic,
    /// The instruction that computes the new value, if there is one.
    new_value: Option<Inst>,
    comparison: Inst,
    condition_code: i64,
}

impl FlagTest {
    pub(crate) fn find(function: &Editor<'_>, atomic: &Atomic) -> Option<FlagTest> {
        use IntPredicate::*;
        let (op, intrinsic) = match get_supported_operation(atomic)? {
            RmwOp::Add => (BinaryOp::Add, const { Intrinsic::named("x86.atomic.add.cc") }),
            RmwOp::Sub => (BinaryOp::Sub, const { Intrinsic::named("x86.atomic.sub.cc") }),
            RmwOp::And => (BinaryOp::And, const { Intrinsic::named("x86.atomic.and.cc") }),
            RmwOp::Or => (BinaryOp::Or, const { Intrinsic::named("x86.atomic.or.cc") }),
            RmwOp::Xor => (BinaryOp::Xor, const { Intrinsic::named("x86.atomic.xor.cc") }),
            _ => return None,
        };
        let (user, other, is_first) = find_only_binary_user(function, atomic.inst)?;
        let yields_zero = match op {
            BinaryOp::Add => matches!(function.defining_op(other),
                Some((Op::Binary(BinaryOp::Sub), &[zero, value])) if is_int(function, zero, 0) && value == atomic.value),
            _ => matches!(op, BinaryOp::Sub | BinaryOp::Xor) && other == atomic.value,
        };
        let (new_value, comparison, predicate) = match function.op(user) {
            Op::ICmp(predicate @ (Eq | Ne)) if yields_zero => (None, user, predicate),
            Op::Binary(found) if found == op && other == atomic.value && (is_first || op.is_commutative()) => {
                let (comparison, bound, true) = find_only_binary_user(function, user)? else { return None };
                let Op::ICmp(predicate) = function.op(comparison) else { return None };
                let is_match = match predicate {
                    Eq | Ne => matches!(op, BinaryOp::And | BinaryOp::Or) && is_int(function, bound, 0),
                    Slt => is_int(function, bound, 0),
                    Sgt => is_int(function, bound, -1),
                    _ => false,
                };
                is_match.then_some((Some(user), comparison, predicate))?
            }
            _ => return None,
        };
        let condition_code = match predicate {
            Eq => 4,
            Ne => 5,
            Slt => 8,
            _ => 9,
        };
        Some(FlagTest { intrinsic, new_value, comparison, condition_code })
    }

    pub(crate) fn expand(self, builder: &mut Builder<'_>, atomic: &Atomic) {
        let pointer = builder.cast(CastOp::AddrSpaceCast, atomic.pointer, Type::PTR);
        let args = [pointer, atomic.value, builder.module.const_int(Type::I32, self.condition_code)];
        let flag = builder.call_intrinsic(self.intrinsic, &[atomic.ty], &args);
        let holds = builder.cast(CastOp::Trunc, flag.into(), Type::I1);
        builder.replace_and_erase(self.comparison, holds);
        self.new_value.into_iter().chain([atomic.inst]).for_each(|inst| builder.erase(inst));
    }
}

/// An update of one bit, whose old value is only used masked to that bit.
pub(crate) struct BitTest {
    /// The intrinsics for a constant and for a variable bit index.
    intrinsics: [Intrinsic; 2],
    mask: Inst,
    bit: Bit,
}

#[derive(Clone, Copy, PartialEq)]
enum Bit {
    Constant(u32),
    /// The shift amount `n` of `1 << n`.
    Shifted(Value),
}

/// Matches `value` against a mask with one bit set, or one bit clear if `inverted`.
fn match_single_bit(function: &Editor<'_>, value: Value, inverted: bool) -> Option<Bit> {
    if let Some(constant) = function.module.as_int(value) {
        let bit = if inverted { !&constant } else { constant };
        return bit.is_power_of_two().then(|| Bit::Constant(bit.trailing_zeros()));
    }
    let other_operand_of = |expected_value, operands: &[Value]| {
        (0..2).find(|&i| is_int(function, operands[i], expected_value)).map(|i| operands[1 - i])
    };
    let shift = match function.defining_op(value)? {
        _ if !inverted => value,
        (Op::Binary(BinaryOp::Xor), operands) => other_operand_of(-1, operands)?,
        (Op::Binary(BinaryOp::Sub), &[ones, shift]) if is_int(function, ones, -1) => shift,
        _ => return None,
    };
    let (Op::Binary(BinaryOp::Shl), &[one, amount]) = function.defining_op(shift)? else { return None };
    let unmasked = match function.defining_op(amount) {
        Some((Op::Binary(BinaryOp::And), operands)) => {
            other_operand_of(i64::from(function.ty(value).int_bits()?) - 1, operands)
        }
        _ => None,
    };
    is_int(function, one, 1).then_some(Bit::Shifted(unmasked.unwrap_or(amount)))
}

impl BitTest {
    pub(crate) fn find(function: &Editor<'_>, atomic: &Atomic) -> Option<BitTest> {
        let op = get_supported_operation(atomic).filter(|_| atomic.bits > 8)?;
        let intrinsics = match op {
            RmwOp::Or => const { [Intrinsic::named("x86.atomic.bts"), Intrinsic::named("x86.atomic.bts.rm")] },
            RmwOp::Xor => const { [Intrinsic::named("x86.atomic.btc"), Intrinsic::named("x86.atomic.btc.rm")] },
            RmwOp::And => const { [Intrinsic::named("x86.atomic.btr"), Intrinsic::named("x86.atomic.btr.rm")] },
            _ => return None,
        };
        let (mask, tested, _) = find_only_binary_user(function, atomic.inst)?;
        let bit = match_single_bit(function, atomic.value, op == RmwOp::And)?;
        let is_match = function.op(mask) == Op::Binary(BinaryOp::And)
            && function.block_of(mask) == function.block_of(atomic.inst)
            && match_single_bit(function, tested, false) == Some(bit);
        is_match.then_some(BitTest { intrinsics, mask, bit })
    }

    pub(crate) fn expand(self, builder: &mut Builder<'_>, atomic: &Atomic) {
        let pointer = builder.cast(CastOp::AddrSpaceCast, atomic.pointer, Type::PTR);
        let result = match self.bit {
            Bit::Constant(index) => {
                let index = builder.module.const_int(Type::I8, index.into());
                builder.call_intrinsic(self.intrinsics[0], &[atomic.ty], &[pointer, index]).into()
            }
            Bit::Shifted(amount) => {
                // With a memory operand, an index beyond the width would address the neighbouring words.
                let index = builder.binary_imm(BinaryOp::And, amount, atomic.bits as i64 - 1);
                let flag = builder.call_intrinsic(self.intrinsics[1], &[atomic.ty], &[pointer, index]);
                let bit = builder.cast(CastOp::ZExt, flag.into(), atomic.ty);
                let tests_for_zero = |user| {
                    matches!(builder.op(user), Op::ICmp(predicate) if predicate.is_equality())
                        && builder.operands(user).iter().any(|&operand| builder.module.is_zero(operand))
                };
                if builder.users(self.mask).all(tests_for_zero) {
                    bit
                } else {
                    builder.binary(BinaryOp::Shl, bit, index)
                }
            }
        };
        builder.replace_and_erase(self.mask, result);
        builder.erase(atomic.inst);
    }
}
