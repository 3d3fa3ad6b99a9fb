//! Analysis of the possible classes and the sign of floating-point values.

use ir_core::{AttrKind, BinaryOp, CastOp, FpClasses, InstFlags, Intrinsic, Op, Value};

use super::Query;

const NEGATIVE: FpClasses = FpClasses::from_bits_truncate(0x3c);
const POSITIVE: FpClasses = FpClasses::from_bits_truncate(0x3c0);

/// Negates `classes`. The eight signed classes are ordered from negative to positive infinity, so negation reverses
/// them.
fn negate_classes(classes: FpClasses) -> FpClasses {
    let mirrored = u16::from(((classes.bits() >> 2) as u8).reverse_bits()) << 2;
    classes & FpClasses::NAN | FpClasses::from_bits_truncate(mirrored)
}

fn clear_sign(classes: FpClasses) -> FpClasses {
    (classes | negate_classes(classes)) - NEGATIVE
}

/// Returns every class that has the same sign as one of `classes`. NaNs are a group of their own.
fn widen_to_sign(classes: FpClasses) -> FpClasses {
    [NEGATIVE, POSITIVE, FpClasses::NAN].into_iter().filter(|&group| classes.intersects(group)).collect()
}

impl Query<'_> {
    /// Computes the possible classes of the floating-point `value`.
    pub fn float_classes(self, value: Value) -> FpClasses {
        if let Some(float) = self.float(value) {
            return float.class();
        }
        let mut classes =
            self.deeper().and_then(|q| q.compute_classes_from_definition(value)).unwrap_or(FpClasses::ALL);
        let flags = self.flags(value);
        if flags.contains(InstFlags::NSZ) && classes.intersects(FpClasses::ZERO) {
            classes |= FpClasses::ZERO;
        }
        for (flag, excluded) in [(InstFlags::NNAN, FpClasses::NAN), (InstFlags::NINF, FpClasses::INF)] {
            classes -= if flags.contains(flag) { excluded } else { FpClasses::empty() };
        }
        classes - FpClasses::from_bits_truncate(self.int_attribute_of(value, AttrKind::NoFpClass).unwrap_or(0) as u16)
    }

    /// Computes whether the sign bit of `value` is set, if that is known. It includes the sign of a NaN.
    pub fn compute_float_sign(self, value: Value) -> Option<bool> {
        if let Some(float) = self.float(value) {
            return Some(float.is_negative());
        }
        let exact = self.deeper().filter(|_| !self.flags(value).contains(InstFlags::NSZ)).and_then(|q| {
            match (self.function.defining_op(value)?, self.match_intrinsic_call(value)) {
                (_, Some((Intrinsic::FABS, _))) => Some(false),
                (_, Some((Intrinsic::COPYSIGN, &[_, sign]))) => q.compute_float_sign(sign),
                ((Op::FNeg, &[x]), _) => q.compute_float_sign(x).map(|negative| !negative),
                ((Op::Select, &[_, a, b]), _) => {
                    q.compute_float_sign(a).filter(|&sign| q.compute_float_sign(b) == Some(sign))
                }
                _ => None,
            }
        });
        exact.or_else(|| {
            let classes = self.float_classes(value);
            (POSITIVE.contains(classes) || NEGATIVE.contains(classes)).then(|| !POSITIVE.contains(classes))
        })
    }

    fn compute_classes_from_definition(self, value: Value) -> Option<FpClasses> {
        let Some((op, operands)) = self.function.defining_op(value) else {
            let lanes = self.constant_lanes(value)?.into_iter().filter(|&lane| !self.module.is_poison(lane));
            return Some(lanes.map(|lane| self.float_classes(lane)).collect());
        };
        let operand_classes = |index: usize| self.float_classes(operands[index]);
        let not_negative = FpClasses::ALL - NEGATIVE;
        Some(match op {
            Op::FNeg => negate_classes(operand_classes(0)),
            Op::Select => operand_classes(1) | operand_classes(2),
            Op::Phi => self.phi_entries(value.as_inst()?)?.map(|(q, value)| q.float_classes(value)).collect(),
            Op::Cast(CastOp::UiToFp | CastOp::SiToFp) => {
                let max_exponent = self.module.scalar_type(self.ty(value)).float_kind()?.exponent_range().1;
                let overflows = i64::from(self.width(operands[0])) > max_exponent.into();
                let all = FpClasses::NORMAL
                    | FpClasses::POS_ZERO
                    | if overflows { FpClasses::INF } else { FpClasses::empty() };
                if op == Op::Cast(CastOp::UiToFp) { all - NEGATIVE } else { all }
            }
            // Flushing a subnormal number may lose its sign.
            Op::Cast(CastOp::FpExt) => {
                (widen_to_sign(operand_classes(0)) - (FpClasses::INF - operand_classes(0))) | FpClasses::POS_ZERO
            }
            Op::Cast(CastOp::FpTrunc) => widen_to_sign(operand_classes(0)) | FpClasses::POS_ZERO,
            Op::Binary(BinaryOp::FMul) if operands[0] == operands[1] => {
                POSITIVE | widen_to_sign(operand_classes(0) & FpClasses::NAN)
            }
            Op::Binary(BinaryOp::FAdd | BinaryOp::FMul | BinaryOp::FDiv)
                if not_negative.contains(operand_classes(0) | operand_classes(1)) =>
            {
                not_negative
            }
            _ => return self.compute_intrinsic_classes(value),
        })
    }

    fn compute_intrinsic_classes(self, value: Value) -> Option<FpClasses> {
        let (intrinsic, args) = self.match_intrinsic_call(value)?;
        let operand_classes = |index: usize| self.float_classes(args[index]);
        let not_negative = FpClasses::ALL - NEGATIVE;
        Some(match intrinsic {
            Intrinsic::FABS => clear_sign(operand_classes(0)),
            Intrinsic::COPYSIGN => match (clear_sign(operand_classes(0)), self.compute_float_sign(args[1])) {
                (positive, Some(false)) => positive,
                (positive, Some(true)) => negate_classes(positive),
                (positive, None) => positive | negate_classes(positive),
            },
            Intrinsic::SQRT => match operand_classes(0) {
                input if POSITIVE.contains(input) => POSITIVE - (FpClasses::POS_INF - input),
                input if not_negative.contains(input) => not_negative,
                _ => not_negative | FpClasses::NEG_ZERO,
            },
            Intrinsic::EXP | Intrinsic::EXP2 | Intrinsic::EXP10 => {
                POSITIVE | widen_to_sign(operand_classes(0) & FpClasses::NAN)
            }
            Intrinsic::SIN | Intrinsic::COS => FpClasses::ALL - FpClasses::INF,
            Intrinsic::FMA | Intrinsic::FMULADD if args[0] == args[1] && not_negative.contains(operand_classes(2)) => {
                not_negative
            }
            Intrinsic::MINNUM | Intrinsic::MAXNUM | Intrinsic::MINIMUM | Intrinsic::MAXIMUM => {
                let either = operand_classes(0) | operand_classes(1);
                let zeros =
                    if either.intersects(FpClasses::SUBNORMAL) { widen_to_sign(either) | POSITIVE } else { either };
                either | widen_to_sign(either & FpClasses::NAN) | zeros & FpClasses::ZERO
            }
            Intrinsic::FLOOR
            | Intrinsic::CEIL
            | Intrinsic::TRUNC
            | Intrinsic::ROUND
            | Intrinsic::ROUNDEVEN
            | Intrinsic::RINT
            | Intrinsic::NEARBYINT => {
                let input = operand_classes(0);
                (widen_to_sign(input) | FpClasses::POS_ZERO) - FpClasses::SUBNORMAL - (FpClasses::INF - input)
            }
            _ => return None,
        })
    }

    /// Returns whether the function has the IEEE 754 denormal mode, and so does not flush subnormal numbers.
    pub fn has_ieee_denormal_mode(self) -> bool {
        let set =
            self.module.attr_set_at(self.module.global(self.function.id()).attributes, ir_core::AttrSlot::Function);
        let is_ieee = |&version| self.module.get_denormal_env(set, version) == Some(ir_core::DenormalFpEnv::IEEE);
        ir_core::LlvmVersion::ALL.iter().all(is_ieee)
    }
}
