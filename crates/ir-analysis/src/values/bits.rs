//! Known-bits analysis of integers, and the predicates that are derived from it.

use ir_core::BinaryOp::*;
use ir_core::{ApInt, CastOp, InstFlags, IntPredicate, Intrinsic, Op, Type, Value};

use super::{IntRange, KnownBits, MAX_ANALYSED_BITS, Query};
use crate::constant::swap_bytes;

/// Returns the bits that are known in all `alternatives`. Stops iterating as soon as there are none.
fn intersect_all(mut alternatives: impl Iterator<Item = KnownBits>) -> Option<KnownBits> {
    let if_informative = |known: KnownBits| (!known.is_unknown()).then_some(known);
    let first = if_informative(alternatives.next()?)?;
    alternatives.try_fold(first, |all, next| if_informative(all.intersect_with(&next)))
}

impl Query<'_> {
    /// Computes the known bits of `value`, an integer or the address of a pointer.
    pub fn known_bits(self, value: Value) -> KnownBits {
        let bits = self.width(value);
        if let Some(int) = self.int(value) {
            return KnownBits::from_constant(int);
        } else if self.ty(value).is_ptr() {
            return KnownBits::with_zeros(bits, self.known_alignment(value).log2(), 0);
        } else if !self.module.scalar_type(self.ty(value)).is_int() {
            return KnownBits::unknown(bits);
        }
        let mut known = self
            .deeper()
            .filter(|_| bits <= MAX_ANALYSED_BITS)
            .and_then(|q| q.compute_bits_from_definition(value))
            .unwrap_or(KnownBits::unknown(bits));
        if let Some(declared) = self.get_declared_range(value) {
            known = known.union_with(&declared.known_bits());
        }
        self.for_each_condition(value, |condition, holds| {
            if let Some(implied) = self.compute_bits_from_condition(value, condition, holds) {
                known = known.union_with(&implied);
            }
        });
        if known.has_conflict() { KnownBits::unknown(bits) } else { known }
    }

    /// Computes the known bits of lane `index` of `vector`.
    pub fn compute_lane_known_bits(self, vector: Value, index: u32) -> KnownBits {
        if let Some(lane) = self.lane(vector, index.into()) {
            return self.known_bits(lane);
        }
        let all = self.known_bits(vector);
        let from_definition = self.deeper().and_then(|q| match self.function.defining_op(vector)? {
            (Op::Binary(op), &[a, b]) => {
                let (a, b) = (q.compute_lane_known_bits(a, index), q.compute_lane_known_bits(b, index));
                Some(KnownBits::binary(op, self.flags(vector), &a, &b))
            }
            (Op::ShuffleVector, &[first, second, mask]) => {
                let source = self.module.as_u64(self.module.const_element(mask, index.into())?)? as u32;
                let len = self.module.as_vector(self.ty(first))?.len;
                Some(q.compute_lane_known_bits(if source < len { first } else { second }, source % len))
            }
            (Op::InsertElement, &[rest, _, lane_index]) if self.uint(lane_index)? != index.into() => {
                Some(q.compute_lane_known_bits(rest, index))
            }
            (Op::Cast(CastOp::Bitcast), &[source]) => q.compute_bitcast_lane_bits(source, index, all.bits()),
            _ => None,
        });
        from_definition
            .map(|from_definition| from_definition.union_with(&all))
            .filter(|known| !known.has_conflict())
            .unwrap_or(all)
    }

    /// Computes the known bits of lane `index`, of width `bits`, in a bitcast of the integer vector `source`.
    fn compute_bitcast_lane_bits(self, source: Value, index: u32, bits: u32) -> Option<KnownBits> {
        const MAX_PARTS: u32 = 8;
        let from = self.module.as_vector(self.ty(source)).filter(|vector| !vector.scalable)?.element.int_bits()?;
        if self.module.layout().is_big_endian() {
            None
        } else if from.is_multiple_of(bits) {
            let source_lane = self.compute_lane_known_bits(source, index / (from / bits));
            Some(source_lane.map(|mask| mask.lshr(index % (from / bits) * bits).zext(bits)))
        } else {
            let parts = Some(bits / from).filter(|&parts| parts <= MAX_PARTS && bits.is_multiple_of(from))?;
            let part = |part: u32| {
                Some(
                    self.compute_lane_known_bits(source, index.checked_mul(parts)?.checked_add(part)?)
                        .map(|mask| mask.zext(bits).shl(part * from)),
                )
            };
            (0..parts).try_fold(KnownBits::unknown(bits), |all, number| Some(all.union_with(&part(number)?)))
        }
    }

    fn compute_common_bits(self, values: impl IntoIterator<Item = Value>) -> Option<KnownBits> {
        intersect_all(
            values.into_iter().filter(|&value| !self.module.is_poison(value)).map(|value| self.known_bits(value)),
        )
    }

    fn compute_bits_from_definition(self, value: Value) -> Option<KnownBits> {
        let bits = self.width(value);
        let Some((op, operands)) = self.operation(value) else {
            return self.compute_common_bits(self.constant_lanes(value)?);
        };
        let known = |index: usize| self.known_bits(operands[index]);
        match op {
            Op::Binary(op) => {
                // Skip the left operand if it cannot matter: hash functions are long chains of such operations.
                let (right, flags) = (known(1), self.flags(value));
                let is_left_irrelevant =
                    right.is_unknown() && (op == Xor || op == Add || op == Sub && !flags.contains(InstFlags::NUW));
                (!is_left_irrelevant).then(|| KnownBits::binary(op, flags, &known(0), &right))
            }
            Op::Cast(CastOp::ZExt) if self.flags(value).contains(InstFlags::NNEG) => {
                Some(known(0).with_sign(false).zext(bits))
            }
            Op::Cast(CastOp::ZExt | CastOp::Trunc | CastOp::PtrToInt | CastOp::PtrToAddr) => Some(known(0).zext(bits)),
            Op::Cast(CastOp::SExt) => Some(known(0).sext(bits)),
            Op::Cast(CastOp::Bitcast) => self.compute_bitcast_bits(operands[0], bits),
            Op::ICmp(predicate) => {
                let holds = self.evaluate_icmp(predicate, operands[0], operands[1])?;
                Some(KnownBits::from_constant(ApInt::new(1, holds.into())))
            }
            Op::Select => self.compute_common_bits([operands[1], operands[2]]),
            Op::Phi => intersect_all(self.phi_entries(value.as_inst()?)?.map(|(q, value)| q.known_bits(value))),
            Op::ExtractElement => Some(match self.uint(operands[1]).and_then(|index| u32::try_from(index).ok()) {
                Some(index) => self.compute_lane_known_bits(operands[0], index),
                None => known(0),
            }),
            Op::InsertElement => self.compute_common_bits([operands[0], operands[1]]),
            Op::ShuffleVector => match self.find_splat_value(value) {
                Some(lane) => Some(self.known_bits(lane)),
                None => self.compute_common_bits([operands[0], operands[1]]),
            },
            Op::Call(_) => self.compute_intrinsic_bits(value),
            _ => None,
        }
    }

    /// Computes the known bits of a bitcast of `source` from those common to all its lanes, regardless of the byte
    /// order.
    fn compute_bitcast_bits(self, source: Value, bits: u32) -> Option<KnownBits> {
        let known = self.module.scalar_type(self.ty(source)).is_int().then(|| self.known_bits(source))?;
        let from = Some(known.bits()).filter(|&from| from <= MAX_ANALYSED_BITS)?;
        if from.is_multiple_of(bits) {
            (0..from / bits)
                .map(|part| known.map(|mask| mask.lshr(part * bits).zext(bits)))
                .reduce(|a, b| a.intersect_with(&b))
        } else {
            let repeat =
                |mask: &ApInt| (0..bits / from).fold(ApInt::zero(bits), |all, _| &all.shl(from) | &mask.zext(bits));
            bits.is_multiple_of(from).then(|| known.map(repeat))
        }
    }

    fn compute_intrinsic_bits(self, value: Value) -> Option<KnownBits> {
        let (intrinsic, args) = self.match_intrinsic_call(value)?;
        let (bits, known) = (self.width(value), |index: usize| self.known_bits(args[index]));
        Some(match intrinsic {
            Intrinsic::BSWAP => known(0).map(swap_bytes),
            Intrinsic::BITREVERSE => known(0).map(ApInt::reverse_bits),
            Intrinsic::FSHL | Intrinsic::FSHR => {
                let amount = (self.uint(args[2])? % u64::from(bits)) as u32;
                let left = if intrinsic == Intrinsic::FSHL { amount } else { bits - amount };
                let high = known(0);
                let low = if args[0] == args[1] { high.clone() } else { known(1) };
                high.map(|mask| mask.shl(left)).union_with(&low.map(|mask| mask.lshr(bits - left)))
            }
            Intrinsic::UMIN | Intrinsic::UMAX | Intrinsic::SMIN | Intrinsic::SMAX => {
                let both = [known(0), known(1)];
                let bounds = self.compute_intrinsic_range(value, |index| IntRange::from(&both[index]))?;
                both[0].intersect_with(&both[1]).union_with(&bounds.known_bits())
            }
            _ => self.compute_intrinsic_range(value, |index| IntRange::from(&known(index)))?.known_bits(),
        })
    }

    fn compute_bits_from_condition(self, value: Value, condition: Value, holds: bool) -> Option<KnownBits> {
        if condition == value {
            return Some(KnownBits::from_constant(ApInt::new(1, holds.into())));
        }
        let (predicate, left, right) = self.comparison(condition, holds)?;
        let constant = self.int(right)?;
        if left == value {
            return Some(IntRange::satisfying(predicate, &constant)?.known_bits());
        }
        let (Op::Binary(op), &[_, _]) = self.function.defining_op(left)? else { return None };
        let other = self.match_binary_with_int(op, left).filter(|found| found.0 == value)?.1;
        let (result, amount) = (KnownBits::from_constant(constant.clone()), other.to_u64().unwrap_or(u64::MAX));
        match (predicate, op) {
            (IntPredicate::Ne, And) if constant.is_zero() && other.is_power_of_two() => {
                Some(KnownBits { zeros: constant, ones: other })
            }
            (IntPredicate::Eq, And) => Some(result.map(|mask| mask & &other)),
            (IntPredicate::Eq, Or) => Some(result.map(|mask| mask & &!&other)),
            (IntPredicate::Eq, Xor) => Some(KnownBits::from_constant(&constant ^ &other)),
            (IntPredicate::Eq, Shl) => Some(result.map(|mask| mask.lshr(amount as u32))),
            (IntPredicate::Eq, LShr | AShr) => Some(result.map(|mask| mask.shl(amount as u32))),
            _ => None,
        }
    }

    /// Returns whether the integer or pointer `value` is known to be nonzero.
    pub fn is_non_zero(self, value: Value) -> bool {
        if !self.module.scalar_type(self.ty(value)).is_int() {
            return self.is_non_null(value);
        } else if let Some(lanes) = self.constant_lanes(value) {
            return lanes
                .iter()
                .all(|&lane| self.module.is_poison(lane) || self.int(lane).is_some_and(|n| !n.is_zero()));
        }
        self.is_structurally_non_zero(value) || !self.bounds(value).umin.is_zero()
    }

    /// Returns whether the integer `value` is known to be nonzero from conditions or its definition, without using its
    /// range.
    pub(super) fn is_structurally_non_zero(self, value: Value) -> bool {
        // Each level recomputes ranges, so it counts twice against the depth limit.
        self.is_tested_non_zero(value)
            || self.deeper().and_then(Query::deeper).is_some_and(|q| q.is_defined_non_zero(value) == Some(true))
    }

    fn is_defined_non_zero(self, value: Value) -> Option<bool> {
        let (op, operands) = self.function.defining_op(value)?;
        let (flags, non_zero) = (self.flags(value), |index: usize| self.is_non_zero(operands[index]));
        let never_wraps = flags.intersects(InstFlags::NUW | InstFlags::NSW);
        Some(match op {
            Op::Binary(Or) => non_zero(0) || non_zero(1),
            Op::Binary(Add) => flags.contains(InstFlags::NUW) && (non_zero(0) || non_zero(1)),
            Op::Binary(Sub) => self.is_zero(operands[0]) && non_zero(1),
            Op::Binary(Mul) => never_wraps && non_zero(0) && non_zero(1),
            Op::Binary(Shl) => never_wraps && non_zero(0) || self.known_bits(operands[0]).ones.bit(0),
            Op::Binary(LShr | AShr | UDiv | SDiv) => flags.contains(InstFlags::EXACT) && non_zero(0),
            Op::Cast(CastOp::ZExt | CastOp::SExt) => non_zero(0),
            Op::Cast(CastOp::Trunc) => never_wraps && non_zero(0),
            Op::Cast(CastOp::PtrToInt) => self.width(value) >= self.width(operands[0]) && non_zero(0),
            Op::Select => non_zero(1) && non_zero(2),
            Op::Phi => self.phi_entries(value.as_inst()?)?.all(|(q, value)| q.is_non_zero(value)),
            _ => match self.match_intrinsic_call(value)? {
                (Intrinsic::ABS | Intrinsic::BSWAP | Intrinsic::BITREVERSE | Intrinsic::CTPOP, &[x, ..]) => {
                    self.is_non_zero(x)
                }
                (Intrinsic::FSHL | Intrinsic::FSHR, &[x, y, _]) => x == y && self.is_non_zero(x),
                (Intrinsic::UMAX | Intrinsic::UADD_SAT, &[x, y]) => self.is_non_zero(x) || self.is_non_zero(y),
                (intrinsic, _) => intrinsic == Intrinsic::VSCALE,
            },
        })
    }

    /// Returns whether the integer `value` is known to have exactly one bit set, or at most one if `or_zero`.
    pub fn is_power_of_two(self, value: Value, or_zero: bool) -> bool {
        if let Some(int) = self.int(value) {
            return int.is_power_of_two() || or_zero && int.is_zero();
        }
        let Some((q, (op, operands))) = self.deeper().zip(self.function.defining_op(value)) else { return false };
        let power = |index: usize| q.is_power_of_two(operands[index], or_zero);
        let is_lossless = or_zero || self.flags(value).intersects(InstFlags::NUW | InstFlags::NSW | InstFlags::EXACT);
        match op {
            Op::Binary(Shl) => self.is_int(operands[0], 1) || is_lossless && power(0),
            Op::Binary(LShr) => power(0) && (is_lossless || self.int(operands[0]).is_some_and(|n| n.is_negative())),
            Op::Binary(Mul) => is_lossless && power(0) && power(1),
            Op::Binary(And) => {
                let lowest =
                    self.match_commutative(And, value).find(|&[x, negated]| self.match_neg(negated) == Some(x));
                lowest.is_some_and(|[x, _]| or_zero || q.is_non_zero(x)) || or_zero && (power(0) || power(1))
            }
            Op::Cast(CastOp::ZExt) => power(0),
            Op::Cast(CastOp::Trunc) => or_zero && power(0),
            Op::Select => power(1) && power(2),
            _ => or_zero && self.module.scalar_type(self.ty(value)) == Type::I1,
        }
    }

    /// Returns whether the integers `a` and `b` are known to have no set bit in common.
    pub fn have_no_common_bits(self, a: Value, b: Value) -> bool {
        (&self.known_bits(a).zeros | &self.known_bits(b).zeros).is_all_ones()
    }
}
