//! The elementary functions, without the host's libm.
//!
//! They are summed as series in `fp128`, which has about 40 guard bits beyond a `double`. A result is returned only if
//! those bits determine the rounding direction, so it is correctly rounded.

use std::cmp::Ordering;
use std::ops::{Add, Div, Mul, Neg, Sub};

use ir_core::{ApFloat, ApInt, BinaryOp, FloatKind, FloatStatus, FpClasses, Intrinsic, Round};

#[derive(Clone, Copy)]
struct Quad(ApFloat);

const fn quad_from_bits(bits: u128) -> Quad {
    Quad(ApFloat { kind: FloatKind::Fp128, bits })
}

const ONE: Quad = quad_from_bits(0x3fff << 112);
const LN_2: Quad = quad_from_bits(0x3ffe_62e4_2fef_a39e_f357_93c7_6730_07e6);
const HALF_PI: Quad = quad_from_bits(0x3fff_921f_b544_42d1_8469_898c_c517_01b8);
/// The difference between π/2 and [`HALF_PI`].
const HALF_PI_LOW: Quad = quad_from_bits(0x3f8c_cd12_9024_e088_a67c_c740_20bb_ea64);
/// A series ends at a term whose exponent is this far below that of the sum.
const SERIES_BITS: i32 = 116;
/// The number of bits of a result that are assumed to be accurate.
const ACCURATE_BITS: i32 = 90;

macro_rules! operators {
    ($($trait:ident $method:ident $op:ident;)*) => {$(
        impl $trait for Quad {
            type Output = Quad;
            fn $method(self, other: Quad) -> Quad {
                Quad(self.0.arithmetic(BinaryOp::$op, other.0).0)
            }
        }
    )*};
}

operators! { Add add FAdd; Sub sub FSub; Mul mul FMul; Div div FDiv; }

impl Neg for Quad {
    type Output = Quad;
    fn neg(self) -> Quad {
        Quad(-self.0)
    }
}

fn quad_from_int(number: i64) -> Quad {
    Quad(ApFloat::from_int(FloatKind::Fp128, &ApInt::from_i64(64, number), true).0)
}

/// Sums the series that starts with `first`. `next` computes each term from the previous term and its own index.
fn sum_series(first: Quad, next: impl Fn(Quad, i64) -> Quad) -> Quad {
    let (mut sum, mut term) = (first, first);
    for term_index in 1.. {
        term = next(term, term_index);
        if term.0.is_zero() || term.0.exponent() < sum.0.exponent() - SERIES_BITS {
            break;
        }
        sum = sum + term;
    }
    sum
}

impl Quad {
    /// Rounds to the nearest integer. Returns `None` if that is out of range for `i32`.
    fn round_to_int(self) -> Option<i64> {
        self.0.to_int(32, true, Round::NearestTiesToEven)?.to_i64()
    }

    fn has_magnitude_below(self, limit: f64) -> bool {
        self.0.abs().compare(ApFloat::from_f64(FloatKind::Fp128, limit)) == Some(Ordering::Less)
    }

    fn sqrt(self) -> Quad {
        if self.0.is_zero() {
            return self;
        }
        let estimate = Quad(ONE.0.scale(self.0.exponent() / 2));
        (0..8).fold(estimate, |root, _| Quad((root + self / root).0.scale(-1)))
    }

    fn exp(self) -> Option<Quad> {
        let exponent = (self / LN_2).round_to_int().filter(|exponent| exponent.abs() < 2000)?;
        let reduced = self - quad_from_int(exponent) * LN_2;
        Some(Quad(sum_series(ONE, |term, n| term * reduced / quad_from_int(n)).0.scale(exponent as i32)))
    }

    /// Computes `x + x^3/3 + x^5/5 + ...`. `square` is `x^2`, or `-x^2` for alternating signs.
    fn sum_odd_series(self, square: Quad) -> Quad {
        sum_series(self, |term, n| term * square * quad_from_int(2 * n - 1) / quad_from_int(2 * n + 1))
    }

    fn ln(self) -> Option<Quad> {
        if self.0.is_negative() || self.0.is_zero() {
            return None;
        }
        // Reduce to a fraction near 1, to avoid cancellation.
        let exponent = (self * quad_from_int(3) / quad_from_int(2)).0.exponent();
        let fraction = Quad(self.0.scale(-exponent));
        let ratio = (fraction - ONE) / (fraction + ONE);
        Some(quad_from_int(exponent.into()) * LN_2 + quad_from_int(2) * ratio.sum_odd_series(ratio * ratio))
    }

    /// Computes the sine of `self + quarters * π/2`.
    fn sin(self, quarters: i64) -> Option<Quad> {
        let turns = (self / HALF_PI).round_to_int()?;
        let reduced = Quad(quad_from_int(-turns).0.mul_add(HALF_PI.0, self.0).0) - quad_from_int(turns) * HALF_PI_LOW;
        let quadrant = (turns + quarters).rem_euclid(4);
        let (first, power) = if quadrant % 2 == 0 { (reduced, 1) } else { (ONE, 0) };
        let sum = sum_series(first, |term, n| {
            -term * reduced * reduced / quad_from_int((2 * n + power - 1) * (2 * n + power))
        });
        Some(if quadrant < 2 { sum } else { -sum })
    }

    fn atan(self) -> Quad {
        let quarter = (0..2).fold(self, |x, _| x / (ONE + (ONE + x * x).sqrt()));
        quad_from_int(4) * quarter.sum_odd_series(-quarter * quarter)
    }

    fn asin(self) -> Option<Quad> {
        let cosine_squared = Some((ONE - self) * (ONE + self)).filter(|square| !square.0.is_negative())?;
        Some(quad_from_int(2) * (self / (ONE + cosine_squared.sqrt())).atan())
    }

    fn sinh(self) -> Option<Quad> {
        if self.has_magnitude_below(1.0) {
            return Some(sum_series(self, |term, n| term * self * self / quad_from_int(2 * n * (2 * n + 1))));
        }
        Some((self.exp()? - (-self).exp()?) / quad_from_int(2))
    }

    fn cosh(self) -> Option<Quad> {
        Some((self.exp()? + (-self).exp()?) / quad_from_int(2))
    }

    fn pow(self, exponent: Quad) -> Option<Quad> {
        if exponent.0.is_zero() {
            return Some(ONE);
        } else if self.0.is_negative() && !exponent.0.is_integer() || self.0.is_zero() && exponent.0.is_negative() {
            return None;
        }
        let is_odd = exponent.0.is_integer() && !exponent.0.scale(-1).is_integer();
        let magnitude = if self.0.is_zero() { self } else { (exponent * Quad(self.0.abs()).ln()?).exp()? };
        Some(Quad(magnitude.0.with_sign(self.0.is_negative() && is_odd)))
    }
}

/// Computes the correctly rounded result of `function` on `args`, which must be finite and no wider than `double`.
/// `function` is `llvm.sqrt`, `exp`, `exp2`, `exp10`, `log`, `log2`, `log10`, `pow`, or a trigonometric or hyperbolic
/// intrinsic. Also returns `None` where the C function may report an error: outside its domain, at a pole, and on
/// overflow or underflow.
pub fn evaluate_math(function: Intrinsic, args: &[ApFloat]) -> Option<ApFloat> {
    let kind = args.first().filter(|first| first.kind.bits() <= 64 && args.iter().all(|arg| arg.is_finite()))?.kind;
    let arg = |index: usize| Some(Quad(args.get(index)?.convert(FloatKind::Fp128, Round::NearestTiesToEven).0));
    let x = arg(0)?;
    let result = match function {
        Intrinsic::SQRT if x.0.is_zero() || !x.0.is_negative() => x.sqrt(),
        Intrinsic::EXP => x.exp()?,
        Intrinsic::EXP2 => (x * LN_2).exp()?,
        Intrinsic::EXP10 => quad_from_int(10).pow(x)?,
        Intrinsic::LOG => x.ln()?,
        Intrinsic::LOG2 => x.ln()? / LN_2,
        Intrinsic::LOG10 => x.ln()? / quad_from_int(10).ln()?,
        Intrinsic::POW => x.pow(arg(1)?)?,
        Intrinsic::SIN | Intrinsic::TAN | Intrinsic::ASIN | Intrinsic::ATAN | Intrinsic::SINH | Intrinsic::TANH
            if x.0.is_zero() =>
        {
            x
        }
        Intrinsic::SIN => x.sin(0)?,
        Intrinsic::COS => x.sin(1)?,
        Intrinsic::TAN => x.sin(0)? / x.sin(1)?,
        Intrinsic::ASIN => x.asin()?,
        Intrinsic::ACOS if x.has_magnitude_below(1.0) || x.0.is_exactly(1.0) => {
            quad_from_int(2) * ((ONE - x) / (ONE + x)).sqrt().atan()
        }
        Intrinsic::ACOS if x.0.is_exactly(-1.0) => quad_from_int(2) * HALF_PI,
        Intrinsic::ATAN => x.atan(),
        Intrinsic::ATAN2 => match arg(1).filter(|abscissa| !abscissa.0.is_zero() && !x.0.is_zero())? {
            abscissa if abscissa.0.is_negative() => {
                (x / abscissa).atan() + Quad((quad_from_int(2) * HALF_PI).0.with_sign(x.0.is_negative()))
            }
            abscissa => (x / abscissa).atan(),
        },
        Intrinsic::SINH => x.sinh()?,
        Intrinsic::COSH => x.cosh()?,
        Intrinsic::TANH => x.sinh()? / x.cosh()?,
        _ => return None,
    };
    if result.0.is_zero() {
        return Some(result.0.convert(kind, Round::NearestTiesToEven).0);
    }
    let error = Quad(result.0.scale(-ACCURATE_BITS));
    let [low, high] = [result - error, result + error].map(|bound| bound.0.convert(kind, Round::NearestTiesToEven));
    (low.0 == high.0 && FpClasses::NORMAL.contains(low.0.class()) && !(low.1 | high.1).contains(FloatStatus::UNDERFLOW))
        .then_some(low.0)
}
