//! Folding of casts of constants.

use super::ConstantFolder;
use crate::CastOp::{self, *};
use crate::{ApFloat, ApInt, FloatKind, Op, Round, Type, Value};

impl ConstantFolder<'_> {
    pub(super) fn fold_cast(self, op: CastOp, value: Value, to: Type) -> Option<Value> {
        let module = self.0;
        let from = module.type_of(value);
        if from == to {
            return Some(value);
        } else if let Some(undef_or_poison) = self.get_undef_or_poison_like(value, to) {
            let is_bounded = !module.is_poison(value) && matches!(op, ZExt | SExt | UiToFp | SiToFp);
            return Some(if is_bounded { module.zero(to) } else { undef_or_poison });
        } else if module.is_zero(value) && to != Type::X86_AMX && op != AddrSpaceCast {
            return Some(module.zero(to));
        } else if let Some(inner) = self.as_expr(value)
            && let (Op::Cast(first), &[source]) = (inner.op, inner.operands)
            && let Some(combined) = combine_cast_pair(first, op, [module.type_of(source), from, to])
            // A bitcast through a byte type can connect types that no single cast does.
            && (combined != Bitcast || module.can_cast(combined, module.type_of(source), to))
        {
            return self.fold_or_create_expr(Op::Cast(combined), to, &[source]);
        } else if from.is_vector() && module.with_scalar(from, module.scalar_type(to)) == to {
            return self.fold_lanewise(Op::Cast(op), to, &[value]);
        }
        let (int, float) = (module.as_int(value), module.as_apfloat(value));
        Some(match op {
            Trunc | ZExt => module.const_apint(int?.zext(to.int_bits()?)),
            SExt => module.const_apint(int?.sext(to.int_bits()?)),
            UiToFp | SiToFp => module.const_apfloat(ApFloat::from_int(to.float_kind()?, &int?, op == SiToFp).0),
            FpTrunc | FpExt => module.const_apfloat(float?.convert(to.float_kind()?, Round::NearestTiesToEven).0),
            FpToUi | FpToSi => float?
                .to_int(to.int_bits()?, op == FpToSi, Round::TowardZero)
                .map_or_else(|| module.poison(to), |int| module.const_apint(int)),
            Bitcast => return self.fold_bitcast(value, from, to),
            PtrToInt | PtrToAddr | IntToPtr | AddrSpaceCast => return None,
        })
    }

    /// Does not fold a bitcast that depends on the byte order, which includes the two halves of a `ppc_fp128`.
    fn fold_bitcast(self, value: Value, from: Type, to: Type) -> Option<Value> {
        let module = self.0;
        let lane = module.splat_value(value)?;
        let float_bits = || module.as_apfloat(lane).map(|float| ApInt::from_u128(float.kind.bits(), float.bits));
        let bits = module.as_int(lane).or_else(float_bits).or_else(|| module.as_byte(lane))?;
        let target = module.scalar_type(to);
        if bits.is_all_ones() {
            let ones = ApInt::all_ones(module.scalar_bits(target)?);
            Some(module.splat(to, module.number_from_bytes(target, &ones.to_le_bytes())))
        } else if from.is_vector() {
            None
        } else if to.is_vector() {
            self.fold_or_create_expr(Op::Cast(Bitcast), to, &[module.splat(module.vector_type(from, 1), value)])
        } else {
            let can_fold = (from.is_float() != to.is_float() || from.is_byte() != to.is_byte())
                && module.scalar_bits(to).is_some()
                && ![from, to].contains(&Type::float(FloatKind::PpcFp128));
            can_fold.then(|| module.number_from_bytes(to, &bits.to_le_bytes()))
        }
    }
}

/// Returns the single cast that is equivalent to `first` followed by `second` for any pointer size.
fn combine_cast_pair(first: CastOp, second: CastOp, [from, middle, to]: [Type; 3]) -> Option<CastOp> {
    match (first, second) {
        (Bitcast, Bitcast) => Some(Bitcast),
        _ if from.is_vector() != middle.is_vector() || middle.is_vector() != to.is_vector() => None,
        (Trunc | PtrToInt, Trunc) => Some(first),
        (AddrSpaceCast, AddrSpaceCast) => Some(if from == to { Bitcast } else { AddrSpaceCast }),
        _ => None,
    }
}
