//! Demanded lanes and demanded bits.

use ir_core::{ApInt, AttrKind, AttrSlot, BinaryOp, Call, CastOp, Inst, Op, Use, Value};

use super::Query;
use crate::TargetCombine;

/// A set of lanes, with bit `i` for lane `i`. For a scalable vector or one of more than 64 lanes, the set is always
/// full.
pub type Lanes = u64;

/// Every lane of any vector.
pub const ALL_LANES: Lanes = Lanes::MAX;

/// A value with more uses is treated as fully demanded.
const MAX_USES: usize = 8;

impl Query<'_> {
    /// Returns the set of all lanes of `vector`, if it is short enough for [`Lanes`].
    pub fn get_all_lanes(self, vector: Value) -> Option<Lanes> {
        let ty = self.ty(vector);
        self.module.element_count(ty).filter(|&len| ty.is_vector() && len <= 64).map(|len| ALL_LANES >> (64 - len))
    }

    /// Computes the demanded lanes of the result of `inst`. The other lanes may be replaced by `poison`.
    pub fn demanded_lanes(self, inst: Inst, target: Option<&dyn TargetCombine>) -> Lanes {
        let (Some(all), Some(q)) = (self.get_all_lanes(inst.into()), self.deeper()) else { return ALL_LANES };
        let mut demanded = 0;
        for (count, used) in self.function.uses(inst).enumerate() {
            // Only the first use is followed recursively, which bounds the work.
            let q = if count == 0 { q } else { Query { depth: super::MAX_DEPTH, ..q } };
            demanded |= if count < MAX_USES { q.compute_demanded_lanes_of_use(used, target) & all } else { all };
            if demanded == all {
                break;
            }
        }
        demanded
    }

    /// Computes the lanes of the operand `used` that its user demands.
    pub fn compute_demanded_lanes_of_use(self, used: Use, target: Option<&dyn TargetCombine>) -> Lanes {
        let (function, user) = (self.function, used.user);
        let (operands, result) = (function.operands(user), || self.demanded_lanes(user, target));
        let Some(len) = self.get_all_lanes(operands[used.index]).map(Lanes::count_ones) else { return ALL_LANES };
        let lane = |index: Value| self.uint(index).filter(|&index| index < 64).map(|index| 1u64 << index);
        match function.op(user) {
            Op::ExtractElement => lane(operands[1]).unwrap_or(ALL_LANES),
            Op::InsertElement => result() & !lane(operands[2]).unwrap_or(0),
            Op::ShuffleVector => match self.shuffle_mask(operands[2]).filter(|mask| mask.len() <= 64) {
                Some(mask) => {
                    let result = result();
                    let selected = mask
                        .iter()
                        .enumerate()
                        .filter_map(|(lane_index, source)| source.filter(|_| result >> lane_index & 1 == 1));
                    selected
                        .filter(|source| (source / len) as usize == used.index)
                        .fold(0, |lanes, source| lanes | 1 << (source % len))
                }
                None => ALL_LANES,
            },
            Op::Binary(BinaryOp::UDiv | BinaryOp::SDiv | BinaryOp::URem | BinaryOp::SRem) => ALL_LANES,
            Op::Binary(_) | Op::FNeg | Op::ICmp(_) | Op::FCmp(_) | Op::Select => result(),
            Op::Cast(_) if self.get_all_lanes(user.into()).map(Lanes::count_ones) == Some(len) => result(),
            Op::Call(_) => match (function.call(user), target, used.index.checked_sub(1)) {
                (Some(call), Some(target), Some(index))
                    if index < call.args.len() && self.tolerates_poison(&call, index) =>
                {
                    target.get_demanded_lanes(self, &call, index, result())
                }
                _ => ALL_LANES,
            },
            _ => ALL_LANES,
        }
    }

    fn tolerates_poison(self, call: &Call<'_>, index: usize) -> bool {
        call.intrinsic(self.module).is_some()
            && ![AttrSlot::Param(index), AttrSlot::Result]
                .into_iter()
                .any(|slot| call.has_attribute(self.module, slot, AttrKind::NoUndef))
            // `returned` constrains every lane of the result, also those that no user reads.
            && !(0..call.args.len()).any(|other| call.has_attribute(self.module, AttrSlot::Param(other), AttrKind::Returned))
    }

    /// Computes the demanded bits of the integer result of `inst`. The other bits may have any value but `poison`.
    pub fn demanded_bits(self, inst: Inst) -> ApInt {
        let bits = self.width(inst.into());
        let demanded_by = |(count, used): (usize, Use)| {
            let (user, q) = (used.user, self.deeper().filter(|_| count < MAX_USES)?);
            let result = || if count == 0 { q.demanded_bits(user) } else { ApInt::all_ones(self.width(user.into())) };
            // A flag makes the user `poison` for some values of the bits that it otherwise ignores.
            let op = self.function.flags(user).is_empty().then(|| self.function.op(user))?;
            let constant = || self.int(self.function.operand(user, 1 - used.index));
            let amount = || constant().filter(|_| used.index == 0)?.to_u64().map(|amount| amount as u32);
            Some(match op {
                Op::Cast(CastOp::Trunc | CastOp::ZExt) => result().zext(bits),
                Op::Binary(BinaryOp::And) => {
                    // Only a constant mask counts: two variable operands could each make the other's bits undemanded.
                    let mask = Some(self.function.operand(user, 1 - used.index)).filter(|mask| mask.is_constant());
                    &result() & &mask.map_or(ApInt::all_ones(bits), |mask| self.known_bits(mask).max())
                }
                Op::Binary(BinaryOp::Or) => &result() & &!&constant().unwrap_or(ApInt::zero(bits)),
                Op::Binary(BinaryOp::Xor) => result(),
                Op::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul) => {
                    ApInt::low_bits(bits, result().active_bits())
                }
                Op::Binary(BinaryOp::Shl) => result().lshr(amount()?),
                Op::Binary(BinaryOp::LShr) => result().shl(amount()?),
                _ => return None,
            })
        };
        let mut uses = self.function.uses(inst).enumerate();
        uses.try_fold(ApInt::zero(bits), |all, used| Some(&all | &demanded_by(used)?)).unwrap_or(ApInt::all_ones(bits))
    }

    /// Returns a simpler existing value or a constant that equals the integer `value` in the `demanded` bits.
    pub fn simplify_demanded_bits(self, value: Value, demanded: &ApInt) -> Option<Value> {
        let known = self.known_bits(value);
        if value.is_constant() {
            return None;
        } else if (&!&(&known.zeros | &known.ones) & demanded).is_zero() {
            return Some(self.module.splat(self.ty(value), self.module.const_apint(&known.ones & demanded)));
        }
        let (Op::Binary(op), _) = self.function.defining_op(value)? else { return None };
        let [kept, _] = self.match_commutative(op, value).find(|&[_, other]| {
            let (other, carry_mask) =
                (self.known_bits(other), ApInt::low_bits(demanded.bits(), demanded.active_bits()));
            match op {
                BinaryOp::And => (&!&other.ones & demanded).is_zero(),
                BinaryOp::Or | BinaryOp::Xor => (&other.max() & demanded).is_zero(),
                BinaryOp::Add | BinaryOp::Sub => (&other.max() & &carry_mask).is_zero(),
                _ => false,
            }
        })?;
        Some(self.deeper().and_then(|q| q.simplify_demanded_bits(kept, demanded)).unwrap_or(kept))
    }
}
