//! Recognises funnel shifts, rotations and byte swaps in an `or` of shifted values.

use ir_analysis::{Fold, FoldCx, Query};
use ir_core::BinaryOp::*;
use ir_core::{CastOp, Intrinsic, Op, Value};

use super::patterns::{BinaryInst, Patterns};

/// The maximum number of instructions that are visited to recognise a byte swap.
const MAX_BYTE_SWAP_STEPS: u32 = 48;

/// (a << n) | (b >> (W - n)) -> fshl(a, b, n)
pub(super) fn fold_funnel_shift(cx: &mut FoldCx<'_>, or: &BinaryInst) -> Option<Fold> {
    let (q, bits) = (cx.query(), u64::from(or.bits));
    let ([high, left_amount], [low, right_amount]) =
        or.get_operand_orders().into_iter().find_map(|[a, b]| Some((q.binary(Shl, a)?, q.binary(LShr, b)?)))?;
    (q.has_one_use(or.left) && q.has_one_use(or.right)).then_some(())?;
    let strip_mask = |amount: Value| {
        q.match_with_int(And, amount)
            .filter(|(_, mask)| bits.is_power_of_two() && mask.to_u64() == Some(bits - 1))
            .map(|found| found.0)
    };
    // With masked amounts both shifts may be by zero, which only a rotation allows.
    let is_complement = |amount: Value, other: Value| match (q.uint(amount), strip_mask(other)) {
        (Some(amount), _) => amount < bits && q.uint(other) == Some(bits - amount),
        (None, Some(negated)) => q.binary(Sub, negated).is_some_and(|[width, n]| {
            high == low
                && q.uint(width).is_some_and(|width| width % bits == 0)
                && (n == amount || Some(n) == strip_mask(amount))
        }),
        (None, None) => q.binary(Sub, other).is_some_and(|[width, n]| n == amount && q.uint(width) == Some(bits)),
    };
    let (intrinsic, amount) = match is_complement(left_amount, right_amount) {
        true => (Intrinsic::FSHL, left_amount),
        false => is_complement(right_amount, left_amount).then_some((Intrinsic::FSHR, right_amount))?,
    };
    Fold::replace("FunnelShift", cx.intrinsic(intrinsic, &[or.ty], &[high, low, amount]))
}

/// For each byte of a value, the index of the source byte that it holds, or `None` if it is zero.
type ByteSources = [Option<u8>; 8];

/// Traces the bytes of an expression to those of a single source value.
struct ByteTracer<'a> {
    q: Query<'a>,
    source: Option<Value>,
    remaining_steps: u32,
}

impl ByteTracer<'_> {
    fn trace(&mut self, value: Value) -> Option<ByteSources> {
        let q = self.q;
        let length: usize = q.ty(value).int_bits().filter(|bits| bits % 8 == 0 && *bits <= 64)? as usize / 8;
        self.remaining_steps = self.remaining_steps.checked_sub(1)?;
        let to_bytes = |amount: Value| {
            q.uint(amount)
                .filter(|&amount| amount % 8 == 0 && amount < 8 * length as u64)
                .map(|amount| amount as usize / 8)
        };
        let mut bytes: ByteSources = match q.function.defining_op(value) {
            Some((Op::Binary(Or), &[a, b])) => merge_bytes(self.trace(a)?, self.trace(b)?)?,
            Some((Op::Binary(Shl), &[x, amount])) if let Some(count) = to_bytes(amount) => {
                shift_left(self.trace(x)?, count)
            }
            Some((Op::Binary(LShr), &[x, amount])) if let Some(count) = to_bytes(amount) => {
                shift_right(self.trace(x)?, count)
            }
            Some((Op::Binary(And), &[x, mask])) if let Some(mask) = q.uint(mask).map(u64::to_le_bytes) => {
                mask.iter().all(|byte| matches!(byte, 0 | 0xff)).then_some(())?;
                let bytes: ByteSources = self.trace(x)?;
                std::array::from_fn(|index| bytes[index].filter(|_| mask[index] != 0))
            }
            Some((Op::Cast(CastOp::ZExt), &[x])) => self.trace(x)?,
            _ if let Some(&[high, low, amount]) = q.match_intrinsic(Intrinsic::FSHL, value) => {
                let count: usize = to_bytes(amount)?;
                merge_bytes(shift_left(self.trace(high)?, count), shift_right(self.trace(low)?, length - count))?
            }
            _ => {
                (*self.source.get_or_insert(value) == value).then(|| std::array::from_fn(|index| Some(index as u8)))?
            }
        };
        bytes[length..].fill(None);
        Some(bytes)
    }
}

fn shift_left(bytes: ByteSources, count: usize) -> ByteSources {
    std::array::from_fn(|index| bytes[index.checked_sub(count)?])
}

fn shift_right(bytes: ByteSources, count: usize) -> ByteSources {
    std::array::from_fn(|index| *bytes.get(index + count)?)
}

fn merge_bytes(a: ByteSources, b: ByteSources) -> Option<ByteSources> {
    let are_disjoint: bool = a.iter().zip(&b).all(|(a, b)| a.is_none() || b.is_none());
    are_disjoint.then(|| std::array::from_fn(|index| a[index].or(b[index])))
}

/// Replaces `or` by `bswap`, if it reverses the bytes of one value.
pub(super) fn fold_byte_swap(cx: &mut FoldCx<'_>, or: &BinaryInst) -> Option<Fold> {
    let (q, length) = (cx.query(), or.bits as usize / 8);
    let has_nested_or: bool = q.binary(Or, or.left).or_else(|| q.binary(Or, or.right)).is_some();
    (matches!(or.bits, 32 | 64) && has_nested_or).then_some(())?;
    let mut tracer = ByteTracer { q, source: None, remaining_steps: MAX_BYTE_SWAP_STEPS };
    let bytes: ByteSources = tracer.trace(or.inst.into())?;
    let source: Value = tracer.source.filter(|&source| q.ty(source) == or.ty)?;
    (0..length).all(|index| bytes[index] == Some((length - 1 - index) as u8)).then_some(())?;
    Fold::replace("ByteSwap", cx.intrinsic(Intrinsic::BSWAP, &[or.ty], &[source]))
}
