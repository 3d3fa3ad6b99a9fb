//! Floating-point numbers of every format, computed in software so that no result depends on the host.

use std::cmp::Ordering;
use std::ops::Neg;

use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::ppc::DoubleDouble;
use rustc_apfloat::{Category, Float, FloatConvert, StatusAnd};
pub use rustc_apfloat::{Round, Status as FloatStatus};

use crate::{ApInt, BinaryOp, FloatKind, FloatPredicate, FpClasses, Module, Type, Value};

/// A floating-point number. `==` compares bits; [`ApFloat::compare`] compares values.
///
/// All operands of an operation must have the same format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ApFloat {
    /// The format.
    pub kind: FloatKind,
    /// The encoding, as in [`Constant::Float`](crate::Constant::Float).
    pub bits: u128,
}

/// Evaluates `$body` with `$F` bound to the `rustc_apfloat` type of the format `$kind`.
macro_rules! with_float_type {
    ($kind:expr, $F:ident => $body:expr) => {
        with_float_type!($kind, $F => $body, with_float_type!(@ $F = DoubleDouble, $body))
    };
    ($kind:expr, $F:ident => $body:expr, $double_double:expr) => {
        match $kind {
            FloatKind::Half => with_float_type!(@ $F = Half, $body),
            FloatKind::BFloat => with_float_type!(@ $F = BFloat, $body),
            FloatKind::Float => with_float_type!(@ $F = Single, $body),
            FloatKind::Double => with_float_type!(@ $F = Double, $body),
            FloatKind::X86Fp80 => with_float_type!(@ $F = X87DoubleExtended, $body),
            FloatKind::Fp128 => with_float_type!(@ $F = Quad, $body),
            FloatKind::PpcFp128 => $double_double,
        }
    };
    (@ $F:ident = $format:ty, $body:expr) => {{
        type $F = $format;
        $body
    }};
}

const NEAREST: Round = Round::NearestTiesToEven;

impl FloatKind {
    /// Returns the mask of the bit that marks a NaN as quiet. The payload is in the lower bits.
    pub fn quiet_bit(self) -> u128 {
        ApFloat::nan(self).bits ^ ApFloat::infinity(self).bits
    }

    /// Returns the mask of the sign bit. For `ppc_fp128`, it is the sign of the high double.
    pub const fn sign_bit(self) -> u128 {
        1 << (if matches!(self, FloatKind::PpcFp128) { 64 } else { self.bits() } - 1)
    }

    /// Returns the minimum and maximum exponent of a normal number.
    pub fn exponent_range(self) -> (i32, i32) {
        with_float_type!(self, F => (F::MIN_EXP, F::MAX_EXP))
    }
}

impl ApFloat {
    fn from_result<F: Float>(kind: FloatKind, result: StatusAnd<F>) -> (ApFloat, FloatStatus) {
        (ApFloat { kind, bits: result.value.to_bits() }, result.status)
    }

    /// Converts `value` to the format `kind`, rounding to nearest.
    pub fn from_f64(kind: FloatKind, value: f64) -> ApFloat {
        if kind == FloatKind::Float && !value.is_nan() {
            return ApFloat { kind, bits: (value as f32).to_bits().into() };
        }
        ApFloat { kind: FloatKind::Double, bits: value.to_bits().into() }.convert(kind, NEAREST).0
    }

    /// Parses a decimal or C99 hexadecimal `literal` into the format `kind`, rounding to nearest. The time is quadratic
    /// in the number of digits.
    pub fn parse(kind: FloatKind, literal: &str) -> Option<(ApFloat, FloatStatus)> {
        with_float_type!(kind, F => Some(ApFloat::from_result(kind, F::from_str_r(literal, NEAREST).ok()?)))
    }

    /// Formats a finite number in LLVM's scientific notation with six significant digits, such as `1.500000e+00`. LLVM
    /// truncates some digits before it rounds, so the result is not always correctly rounded.
    #[doc(hidden)]
    pub fn format_six_digits(self) -> String {
        with_float_type!(self.kind, F => format!("{:#1$.6}", F::from_bits(self.bits), 0))
    }

    /// Returns the nearest `f64`.
    pub fn to_f64(self) -> f64 {
        f64::from_bits(self.convert(FloatKind::Double, NEAREST).0.bits as u64)
    }

    /// Returns the positive quiet NaN of the format `kind`, without a payload.
    pub fn nan(kind: FloatKind) -> ApFloat {
        ApFloat { kind, bits: with_float_type!(kind, F => F::NAN.to_bits()) }
    }

    /// Returns the positive infinity of the format `kind`.
    pub fn infinity(kind: FloatKind) -> ApFloat {
        ApFloat { kind, bits: with_float_type!(kind, F => F::INFINITY.to_bits()) }
    }

    /// Returns the largest finite number of the format `kind`.
    pub fn largest(kind: FloatKind) -> ApFloat {
        ApFloat { kind, bits: with_float_type!(kind, F => F::largest().to_bits()) }
    }

    /// Converts the integer `value`, which may be `signed`, to the format `kind`, rounding to nearest.
    pub fn from_int(kind: FloatKind, value: &ApInt, signed: bool) -> (ApFloat, FloatStatus) {
        let magnitude = if signed { value.abs() } else { value.clone() };
        // The bits below the top 128 are reduced to a sticky bit.
        let excess = magnitude.active_bits().saturating_sub(128);
        let top = magnitude.lshr(excess).low_u128() | u128::from(magnitude.trailing_zeros() < excess);
        let (mut number, mut status) = with_float_type!(kind, F => ApFloat::from_result(kind, F::from_u128(top)));
        if excess > 0 {
            number = number.scale(excess as i32);
            status.set(FloatStatus::OVERFLOW | FloatStatus::INEXACT, status != FloatStatus::OK || number.is_infinite());
        }
        (if signed && value.is_negative() { -number } else { number }, status)
    }

    /// Converts to an integer of width `bits` with the rounding mode `round`. Returns `None` for a NaN, an infinity or
    /// a result that is out of range.
    pub fn to_int(self, bits: u32, signed: bool, round: Round) -> Option<ApInt> {
        let integral = Some(self).filter(|number| number.is_finite())?.round_to_integral(round);
        let excess = if integral.is_zero() { 0 } else { (integral.exponent() - 126).max(0) };
        let top = with_float_type!(self.kind, F => F::from_bits(integral.abs().scale(-excess).bits).to_u128(128).value);
        let magnitude = ApInt::from_u128(130 + excess as u32, top).shl(excess as u32);
        let value = if integral.is_negative() { -&magnitude } else { magnitude };
        let required_bits = if signed { value.signed_bits() } else { value.active_bits() };
        (required_bits <= bits && (signed || !value.is_negative())).then(|| value.sext(bits))
    }

    /// Converts to the format `kind` with the rounding mode `round`. A signalling NaN becomes quiet.
    pub fn convert(self, kind: FloatKind, round: Round) -> (ApFloat, FloatStatus) {
        if kind == self.kind {
            return (self, FloatStatus::OK);
        }
        with_float_type!(
            self.kind,
            From => with_float_type!(
                kind,
                To => ApFloat::from_result::<To>(kind, From::from_bits(self.bits).convert_r(round, &mut false)),
                self.to_double_double()
            ),
            self.sum_double_double_parts().convert(kind, round)
        )
    }

    fn to_double_double(self) -> (ApFloat, FloatStatus) {
        let (high, status) = self.convert(FloatKind::Double, NEAREST);
        let quad = |number: ApFloat| number.convert(FloatKind::Fp128, NEAREST).0;
        let (low, status) = if status.contains(FloatStatus::INEXACT) && high.is_finite() {
            quad(self).arithmetic(BinaryOp::FSub, quad(high)).0.convert(FloatKind::Double, NEAREST)
        } else {
            (ApFloat { bits: 0, ..high }, status)
        };
        (ApFloat { kind: FloatKind::PpcFp128, bits: high.bits | low.bits << 64 }, status)
    }

    fn sum_double_double_parts(self) -> ApFloat {
        let half =
            |bits: u64| ApFloat { kind: FloatKind::Double, bits: bits.into() }.convert(FloatKind::Fp128, NEAREST).0;
        let (high, low) = (half(self.bits as u64), half((self.bits >> 64) as u64));
        if high.is_finite() && !high.is_zero() { high.arithmetic(BinaryOp::FAdd, low).0 } else { high }
    }

    /// Computes `self op other` for `fadd`, `fsub`, `fmul`, `fdiv` or `frem`, rounding to nearest.
    ///
    /// # Panics
    /// If `op` is an integer operation.
    pub fn arithmetic(self, op: BinaryOp, other: ApFloat) -> (ApFloat, FloatStatus) {
        self.arithmetic_rounded(op, other, NEAREST)
    }

    /// Like [`ApFloat::arithmetic`], with the rounding mode `round`.
    pub fn arithmetic_rounded(self, op: BinaryOp, other: ApFloat, round: Round) -> (ApFloat, FloatStatus) {
        with_float_type!(self.kind, F => {
            let (a, b) = (F::from_bits(self.bits), F::from_bits(other.bits));
            ApFloat::from_result(self.kind, match op {
                BinaryOp::FAdd => a.add_r(b, round),
                BinaryOp::FSub => a.sub_r(b, round),
                BinaryOp::FMul => a.mul_r(b, round),
                BinaryOp::FDiv => a.div_r(b, round),
                BinaryOp::FRem => a.c_fmod(b),
                _ => panic!("expected a floating-point operation, found {op:?}"),
            })
        })
    }

    /// Computes `self * factor + addend` with a single rounding.
    pub fn mul_add(self, factor: ApFloat, addend: ApFloat) -> (ApFloat, FloatStatus) {
        with_float_type!(self.kind, F => {
            let [a, b, c] = [self, factor, addend].map(|number| F::from_bits(number.bits));
            ApFloat::from_result(self.kind, a.mul_add(b, c))
        })
    }

    /// Rounds to an integral value with the rounding mode `round`.
    pub fn round_to_integral(self, round: Round) -> ApFloat {
        with_float_type!(self.kind, F => {
            ApFloat::from_result(self.kind, F::from_bits(self.bits).round_to_integral(round)).0
        })
    }

    /// Computes `self * 2^exponent`.
    pub fn scale(self, exponent: i32) -> ApFloat {
        ApFloat { bits: with_float_type!(self.kind, F => F::from_bits(self.bits).scalbn(exponent).to_bits()), ..self }
    }

    /// Returns the unbiased exponent, like C's `ilogb`. `self` must be finite and nonzero.
    pub fn exponent(self) -> i32 {
        with_float_type!(self.kind, F => F::from_bits(self.bits).ilogb())
    }

    /// Splits `self` into a fraction in `[0.5, 1)` and an exponent. A zero, an infinity or a NaN returns itself and 0.
    pub fn frexp(self) -> (ApFloat, i32) {
        if !self.is_finite() || self.is_zero() {
            return (self.quieted(), 0);
        }
        let exponent = self.exponent() + 1;
        (self.scale(-exponent), exponent)
    }

    /// Returns `self`, with the quiet bit set if it is a NaN.
    pub fn quieted(self) -> ApFloat {
        if self.is_signaling() { ApFloat { bits: self.bits | ApFloat::nan(self.kind).bits, ..self } } else { self }
    }

    /// Returns the absolute value.
    pub fn abs(self) -> ApFloat {
        self.with_sign(false)
    }

    /// Returns `self` with the sign bit set to `negative`.
    pub fn with_sign(self, negative: bool) -> ApFloat {
        if self.is_negative() == negative { self } else { -self }
    }

    /// Compares the values of `self` and `other`. Returns `None` if either is a NaN. The two zeros are equal.
    pub fn compare(self, other: ApFloat) -> Option<Ordering> {
        with_float_type!(self.kind, F => F::from_bits(self.bits).partial_cmp(&F::from_bits(other.bits)))
    }

    /// Returns the floating-point class of `self`.
    pub fn class(self) -> FpClasses {
        let (category, signaling, denormal) = with_float_type!(self.kind, F => {
            let number = F::from_bits(self.bits);
            (number.category(), number.is_nan() && number.is_signaling(), number.is_denormal())
        });
        let [positive, negative] = match category {
            Category::NaN if signaling => return FpClasses::SNAN,
            Category::NaN => return FpClasses::QNAN,
            Category::Infinity => [FpClasses::POS_INF, FpClasses::NEG_INF],
            Category::Zero => [FpClasses::POS_ZERO, FpClasses::NEG_ZERO],
            Category::Normal if denormal => [FpClasses::POS_SUBNORMAL, FpClasses::NEG_SUBNORMAL],
            Category::Normal => [FpClasses::POS_NORMAL, FpClasses::NEG_NORMAL],
        };
        if self.is_negative() { negative } else { positive }
    }

    /// Returns whether the sign bit is set. That includes zeros and NaNs.
    pub fn is_negative(self) -> bool {
        self.bits & self.kind.sign_bit() != 0
    }

    /// Returns whether `self` is a NaN.
    pub fn is_nan(self) -> bool {
        FpClasses::NAN.contains(self.class())
    }

    /// Returns whether `self` is a signalling NaN.
    pub fn is_signaling(self) -> bool {
        self.class() == FpClasses::SNAN
    }

    /// Returns whether `self` is an infinity.
    pub fn is_infinite(self) -> bool {
        FpClasses::INF.contains(self.class())
    }

    /// Returns whether `self` is neither an infinity nor a NaN.
    pub fn is_finite(self) -> bool {
        !(FpClasses::INF | FpClasses::NAN).contains(self.class())
    }

    /// Returns whether `self` is a zero of either sign.
    pub fn is_zero(self) -> bool {
        FpClasses::ZERO.contains(self.class())
    }

    /// Returns whether `self` is subnormal.
    pub fn is_denormal(self) -> bool {
        FpClasses::SUBNORMAL.contains(self.class())
    }

    /// Returns whether `self` is finite and has no fractional part.
    pub fn is_integer(self) -> bool {
        self.is_finite() && self.round_to_integral(Round::TowardZero).compare(self) == Some(Ordering::Equal)
    }

    /// Returns whether `self` is bitwise equal to `value` converted to its format.
    pub fn is_exactly(self, value: f64) -> bool {
        self == ApFloat::from_f64(self.kind, value)
    }
}

impl Neg for ApFloat {
    type Output = ApFloat;
    fn neg(self) -> ApFloat {
        let signs = if self.kind == FloatKind::PpcFp128 { 1 << 127 | 1 << 63 } else { 1 << (self.kind.bits() - 1) };
        ApFloat { bits: self.bits ^ signs, ..self }
    }
}

impl FloatPredicate {
    /// Evaluates the predicate for operands that compare as `order`. `None` means unordered.
    pub fn holds(self, order: Option<Ordering>) -> bool {
        let bit = match order {
            Some(Ordering::Equal) => 1,
            Some(Ordering::Greater) => 2,
            Some(Ordering::Less) => 4,
            None => 8,
        };
        self as u8 & bit != 0
    }
}

impl Module {
    /// Returns the number that `value` holds, if it is a scalar floating-point constant.
    pub fn as_apfloat(&self, value: Value) -> Option<ApFloat> {
        Some(ApFloat { bits: self.as_float(value)?, kind: self.type_of(value).float_kind()? })
    }

    /// Returns the scalar floating-point constant `value`.
    pub fn const_apfloat(&self, value: ApFloat) -> Value {
        self.const_float(Type::float(value.kind), value.bits)
    }

    /// Returns the constant `value` rounded to the floating-point type `ty`, as a splat if `ty` is a vector.
    ///
    /// # Panics
    /// Unless `ty` is a floating-point type or a vector of one.
    pub fn const_f64(&self, ty: Type, value: f64) -> Value {
        let kind = self.scalar_type(ty).float_kind();
        let kind =
            kind.unwrap_or_else(|| panic!("const_f64 requires a floating-point type, found {:?}", self.type_kind(ty)));
        self.const_float(ty, ApFloat::from_f64(kind, value).bits)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn double(value: f64) -> ApFloat {
        ApFloat::from_f64(FloatKind::Double, value)
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn double_arithmetic_matches_the_hardware(a: f64, b: f64, n: i128) {
            prop_assert_eq!(double(a).arithmetic(BinaryOp::FMul, double(b)).0, double(a * b));
            prop_assert_eq!(double(a).convert(FloatKind::Float, NEAREST).0.bits, u128::from((a as f32).to_bits()));
            prop_assert_eq!(ApFloat::from_int(FloatKind::Double, &ApInt::from_u128(128, n as u128), true).0, double(n as f64));
            let is_in_range = a.trunc() >= -2f64.powi(63) && a < 2f64.powi(63);
            prop_assert_eq!(double(a).to_int(64, true, Round::TowardZero).and_then(|n| n.to_i64()), is_in_range.then_some(a as i64));
        }

        #[test]
        fn doubles_round_trip_through_wide_formats_and_integers(a: f64) {
            for kind in [FloatKind::X86Fp80, FloatKind::Fp128, FloatKind::PpcFp128] {
                prop_assert_eq!(ApFloat::from_f64(kind, a).to_f64().to_bits(), a.to_bits());
            }
            let integral = double(a).to_int(1100, true, Round::TowardZero).unwrap();
            prop_assert_eq!(ApFloat::from_int(FloatKind::Double, &integral, true).0.to_f64(), a.trunc());
        }
    }
}
