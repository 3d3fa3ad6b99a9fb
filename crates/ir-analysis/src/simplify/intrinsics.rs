//! Simplification of generic intrinsics to an argument or a constant.

use ir_core::{ApFloat, ApInt, BinaryOp, CastOp, FpClasses, InstFlags, IntPredicate, Intrinsic, Op, Type, Value};

use crate::{IntRange, Query, classify_float_min_max, get_checked_operation, get_rounding_mode};

/// Returns the predicate under which the integer minimum or maximum `intrinsic` selects its first argument, and the
/// opposite intrinsic.
pub fn classify_int_min_max(intrinsic: Intrinsic) -> Option<(IntPredicate, Intrinsic)> {
    Some(match intrinsic {
        Intrinsic::UMIN => (IntPredicate::Ule, Intrinsic::UMAX),
        Intrinsic::UMAX => (IntPredicate::Uge, Intrinsic::UMIN),
        Intrinsic::SMIN => (IntPredicate::Sle, Intrinsic::SMAX),
        Intrinsic::SMAX => (IntPredicate::Sge, Intrinsic::SMIN),
        _ => return None,
    })
}

/// Returns whether the first two arguments of `intrinsic` can be swapped.
pub fn is_commutative(intrinsic: Intrinsic) -> bool {
    classify_int_min_max(intrinsic).is_some()
        || classify_float_min_max(intrinsic).is_some()
        || get_checked_operation(intrinsic).is_some_and(|(op, _)| op.is_commutative())
        || matches!(intrinsic, Intrinsic::FMA | Intrinsic::FMULADD | Intrinsic::SMUL_FIX | Intrinsic::UMUL_FIX)
        || matches!(intrinsic, Intrinsic::SMUL_FIX_SAT | Intrinsic::UMUL_FIX_SAT)
}

impl Query<'_> {
    /// Like [`Query::simplify`], for a call of the generic `intrinsic` with `args` in the default floating-point
    /// environment.
    pub fn simplify_intrinsic(self, intrinsic: Intrinsic, flags: InstFlags, ty: Type, args: &[Value]) -> Option<Value> {
        let module = self.module;
        // A minimum or maximum with `undef` simplifies to the other argument. Constant folding would use zero instead.
        let ignores_argument =
            classify_float_min_max(intrinsic).is_some() && args.iter().any(|&arg| module.is_undef_or_poison(arg));
        self.fold_intrinsic(intrinsic, ty, args).filter(|_| !ignores_argument).or_else(|| match (intrinsic, args) {
            (_, &[a, b]) if is_commutative(intrinsic) => self
                .simplify_commutative(intrinsic, flags, ty, a, b)
                .or_else(|| self.simplify_commutative(intrinsic, flags, ty, b, a)),
            (Intrinsic::BSWAP | Intrinsic::BITREVERSE | Intrinsic::VECTOR_REVERSE, &[x]) => {
                let is_symmetric = if intrinsic == Intrinsic::VECTOR_REVERSE {
                    self.find_splat_value(x).is_some()
                } else {
                    self.width(x) == 1
                };
                self.match_intrinsic_operand(intrinsic, x).or(is_symmetric.then_some(x))
            }
            (Intrinsic::CTPOP, &[x]) if self.width(x) == 1 => Some(x),
            (Intrinsic::CTPOP, &[x]) if self.is_power_of_two(x, false) => Some(module.const_int(ty, 1)),
            (Intrinsic::CTTZ, &[x, _]) => {
                self.binary(BinaryOp::Shl, x).filter(|&[one, _]| self.is_int(one, 1)).map(|[_, n]| n)
            }
            (Intrinsic::CTLZ, &[x, _]) => self
                .binary(BinaryOp::LShr, x)
                .filter(|&[top, _]| self.int(top).is_some_and(|top| top.is_negative()))
                .map(|[_, n]| n),
            (Intrinsic::ABS, &[x, _]) => self.match_intrinsic(intrinsic, x).map(|_| x),
            (Intrinsic::FSHL | Intrinsic::FSHR, &[high, low, amount]) => {
                self.simplify_funnel_shift(intrinsic, high, low, amount)
            }
            (Intrinsic::SCMP | Intrinsic::UCMP, &[a, b]) => {
                let [less, greater] = if intrinsic == Intrinsic::SCMP {
                    [IntPredicate::Slt, IntPredicate::Sgt]
                } else {
                    [IntPredicate::Ult, IntPredicate::Ugt]
                };
                let mut results = [(IntPredicate::Eq, 0), (less, -1), (greater, 1)].into_iter();
                results
                    .find(|result| self.evaluate_icmp(result.0, a, b) == Some(true))
                    .map(|result| module.const_int(ty, result.1))
            }
            (Intrinsic::IS_CONSTANT, &[x]) => (self.int(x).is_some()
                || self.float(x).is_some()
                || module.is_zero(x)
                || self.constant_lanes(x).is_some())
            .then_some(Value::TRUE),
            (Intrinsic::EXPECT | Intrinsic::EXPECT_WITH_PROBABILITY, &[x, ..]) => module.as_int(x).map(|_| x),
            (Intrinsic::PTRMASK, &[pointer, mask]) => {
                let clears_nothing = || {
                    (&self.known_bits(pointer).zeros.zext(self.width(mask)) | &self.known_bits(mask).ones).is_all_ones()
                };
                (module.is_zero(pointer) || clears_nothing()).then_some(pointer)
            }
            (Intrinsic::LAUNDER_INVARIANT_GROUP | Intrinsic::STRIP_INVARIANT_GROUP, &[pointer]) => {
                (module.is_undef_or_poison(pointer) || module.is_zero(pointer) && !self.is_null_valid(ty))
                    .then_some(pointer)
            }
            (
                Intrinsic::MASKED_LOAD | Intrinsic::MASKED_GATHER | Intrinsic::MASKED_EXPANDLOAD,
                &[_, mask, passthrough],
            ) => self.is_uniform_mask(mask, false).then_some(passthrough),
            (Intrinsic::OBJECTSIZE, &[pointer, _, null_is_unknown, _]) => {
                let size = self.object_size(pointer, null_is_unknown == Value::TRUE)?;
                let bits = ty.int_bits()?;
                (u64::BITS - size.leading_zeros() <= bits).then(|| module.const_apint(ApInt::new(bits, size)))
            }
            (_, &[a, b]) if get_checked_operation(intrinsic).is_some() => self.simplify_checked(intrinsic, ty, a, b),
            (_, &[x, ..]) if module.scalar_type(self.ty(x)).is_float() => {
                self.simplify_float_call(intrinsic, flags, ty, args)
            }
            _ => None,
        })
    }

    /// Returns whether every lane of `mask` is `expected`, `undef` or `poison`.
    pub fn is_uniform_mask(self, mask: Value, expected: bool) -> bool {
        let is_match = |lane: Value| lane == expected.into() || self.module.is_undef_or_poison(lane);
        self.module.splat_value(mask).is_some_and(is_match)
            || self.constant_lanes(mask).is_some_and(|lanes| lanes.into_iter().all(is_match))
    }

    /// Simplifies the commutative `intrinsic` for the argument order `x`, `y`.
    fn simplify_commutative(
        self,
        intrinsic: Intrinsic,
        flags: InstFlags,
        ty: Type,
        x: Value,
        y: Value,
    ) -> Option<Value> {
        let contains = |outer: Intrinsic| self.match_intrinsic(outer, x).is_some_and(|inner| inner.contains(&y));
        if let Some((predicate, opposite)) = classify_int_min_max(intrinsic) {
            return if x == y || self.module.is_undef_or_poison(y) || contains(intrinsic) {
                Some(x)
            } else if contains(opposite) {
                Some(y)
            } else {
                let [x_range, y_range] = y.is_constant().then(|| [x, y].map(|value| self.bounds(value)))?;
                let is_selected = |a: &IntRange, b| a.compare(predicate, b) == Some(true);
                is_selected(&x_range, &y_range).then_some(x).or(is_selected(&y_range, &x_range).then_some(y))
            };
        }
        let Some((greater, propagates_nan)) = classify_float_min_max(intrinsic) else {
            return self.simplify_checked(intrinsic, ty, x, y);
        };
        if x == y || self.module.is_undef_or_poison(y) || contains(intrinsic) {
            return Some(x);
        }
        let constant = self.float(y)?;
        let to_constant = |number: ApFloat| self.module.const_float(ty, number.bits);
        let never_nan = flags.contains(InstFlags::NNAN);
        let is_limit = constant.is_infinite()
            || flags.contains(InstFlags::NINF) && constant.abs() == ApFloat::largest(constant.kind);
        match (constant.is_nan(), constant.is_negative() != greater) {
            (true, _) if propagates_nan => Some(to_constant(constant.quieted())),
            (true, _) => (!constant.is_signaling()).then_some(x),
            (_, true) => (is_limit && (!propagates_nan || never_nan)).then(|| to_constant(constant)),
            (_, false) => (is_limit && (propagates_nan || never_nan)).then_some(x),
        }
    }

    fn simplify_checked(self, intrinsic: Intrinsic, ty: Type, x: Value, y: Value) -> Option<Value> {
        let (module, (op, signed)) = (self.module, get_checked_operation(intrinsic)?);
        let is_undef = module.is_undef_or_poison(x) || module.is_undef_or_poison(y);
        let is_zero = match op {
            BinaryOp::Sub => {
                x == y || is_undef || !signed && !ty.is_struct() && (self.is_zero(x) || self.is_int(y, -1))
            }
            BinaryOp::Mul => self.is_zero(y) || is_undef,
            _ => op == BinaryOp::Shl && self.is_zero(x),
        };
        if is_zero {
            Some(module.zero(ty))
        } else if ty.is_struct() {
            None
        } else if op == BinaryOp::Add && !signed && (self.is_int(y, -1) || is_undef) {
            Some(module.const_int(ty, -1))
        } else {
            (self.is_zero(y) || module.is_undef_or_poison(y)).then_some(x)
        }
    }

    fn simplify_funnel_shift(self, intrinsic: Intrinsic, high: Value, low: Value, amount: Value) -> Option<Value> {
        let (module, bits) = (self.module, self.width(high));
        let is_multiple_of_width = module.is_undef_or_poison(amount)
            || self
                .int(amount)
                .and_then(|amount| amount.udiv_rem(&ApInt::new(bits, bits.into())))
                .is_some_and(|(_, remainder)| remainder.is_zero())
            || bits.is_power_of_two() && self.known_bits(amount).max().trailing_zeros() >= bits.ilog2();
        if is_multiple_of_width {
            return Some(if intrinsic == Intrinsic::FSHL { high } else { low });
        }
        let is_all = |value: Value, fill: i64| self.is_int(value, fill) || module.is_undef_or_poison(value);
        [0, -1]
            .into_iter()
            .find(|&fill| is_all(high, fill) && is_all(low, fill))
            .map(|fill| module.const_int(self.ty(high), fill))
    }

    fn simplify_float_call(self, intrinsic: Intrinsic, flags: InstFlags, ty: Type, args: &[Value]) -> Option<Value> {
        let (module, x) = (self.module, args[0]);
        let cancel_inverse =
            |inner| self.match_intrinsic_operand(inner, x).filter(|_| flags.contains(InstFlags::REASSOC));
        match (intrinsic, args) {
            (Intrinsic::FABS, _) => {
                (self.compute_float_sign(x) == Some(false) || self.match_intrinsic(intrinsic, x).is_some()).then_some(x)
            }
            (Intrinsic::COPYSIGN, &[_, sign]) => {
                let is_negation = |a: Value, b: Value| self.function.defining_op(a) == Some((Op::FNeg, &[b]));
                (x == sign || is_negation(x, sign) || is_negation(sign, x)).then_some(sign)
            }
            (Intrinsic::CANONICALIZE | Intrinsic::ARITHMETIC_FENCE, _) => self.match_intrinsic(intrinsic, x).map(|_| x),
            (Intrinsic::POWI, &[_, n]) if self.is_zero(n) || self.is_float(x, 1.0) => Some(module.const_f64(ty, 1.0)),
            (Intrinsic::POWI, &[_, n]) => self.is_int(n, 1).then_some(x),
            (Intrinsic::LDEXP, &[_, n]) => {
                (self.is_zero(n) || self.float(x).is_some_and(|x| x.is_zero() || x.is_infinite())).then_some(x)
            }
            (Intrinsic::IS_FPCLASS, &[_, mask]) => {
                let (tested, possible) =
                    (FpClasses::from_bits_truncate(self.uint(mask)? as u16), self.float_classes(x));
                (tested.contains(possible) || !tested.intersects(possible))
                    .then(|| module.splat(ty, tested.contains(possible).into()))
            }
            (Intrinsic::EXP, _) => cancel_inverse(Intrinsic::LOG),
            (Intrinsic::EXP2, _) => cancel_inverse(Intrinsic::LOG2),
            (Intrinsic::EXP10, _) => cancel_inverse(Intrinsic::LOG10),
            (Intrinsic::LOG, _) => cancel_inverse(Intrinsic::EXP),
            (Intrinsic::LOG2, _) => cancel_inverse(Intrinsic::EXP2),
            (Intrinsic::LOG10, _) => cancel_inverse(Intrinsic::EXP10),
            _ => {
                get_rounding_mode(intrinsic)?;
                let is_integral =
                    self.match_intrinsic_call(x).is_some_and(|inner| get_rounding_mode(inner.0).is_some())
                        || matches!(self.function.defining_op(x), Some((Op::Cast(CastOp::SiToFp | CastOp::UiToFp), _)));
                is_integral.then_some(x)
            }
        }
    }
}
