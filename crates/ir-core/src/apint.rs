//! Integers of any width, with two's-complement wrapping arithmetic.

use std::cmp::Ordering;
use std::fmt;
use std::num::NonZeroUsize;
use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Neg, Not, Sub};

use awint_ext::{Bits, ExtAwi};
// Its string conversions take subquadratic time.
use dashu_int::UBig;
use smallvec::SmallVec;

/// A fixed-width integer without a signedness. Widths of up to 64 bits do not allocate.
///
/// Both operands of a binary operation must have the same width.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct ApInt(Repr);

#[derive(Clone, PartialEq, Eq, Hash)]
enum Repr {
    /// The bits above the width are zero.
    Small {
        bits: u32,
        value: u64,
    },
    Wide(Box<ExtAwi>),
}

fn to_bit_width(bits: u32) -> NonZeroUsize {
    NonZeroUsize::new(bits as usize).unwrap_or(NonZeroUsize::MIN)
}

impl ApInt {
    /// Returns `value`, truncated or zero-extended to `bits`.
    #[inline]
    pub fn new(bits: u32, value: u64) -> ApInt {
        if bits <= 64 { ApInt::from_small(bits, value) } else { ApInt::from_u128(bits, value.into()) }
    }

    #[inline(always)]
    fn from_small(bits: u32, value: u64) -> ApInt {
        ApInt(Repr::Small { bits, value: value & u64::MAX.unbounded_shr(64 - bits) })
    }

    /// Returns `value`, truncated or sign-extended to `bits`.
    #[inline]
    pub fn from_i64(bits: u32, value: i64) -> ApInt {
        if bits <= 64 { ApInt::new(bits, value as u64) } else { ApInt::new(64, value as u64).sext(bits) }
    }

    /// Returns `value`, truncated or zero-extended to `bits`.
    #[inline(never)]
    pub fn from_u128(bits: u32, value: u128) -> ApInt {
        ApInt::from_le_bytes(bits, &value.to_le_bytes())
    }

    /// Decodes the little-endian `bytes`, truncated or zero-extended to `bits`.
    pub fn from_le_bytes(bits: u32, bytes: &[u8]) -> ApInt {
        if bits <= 64 {
            return ApInt::new(bits, bytes.iter().take(8).rev().fold(0, |value, &byte| value << 8 | u64::from(byte)));
        }
        let mut wide = ExtAwi::zero(to_bit_width(bits));
        wide.u8_slice_(bytes);
        ApInt::from_wide(wide)
    }

    /// Parses `digits` as an unsigned number in `radix`. The result has the minimum width that represents it.
    pub fn parse(digits: &[u8], radix: u8) -> Option<ApInt> {
        let value = UBig::from_str_radix(str::from_utf8(digits).ok()?, radix.into()).ok()?;
        let bytes = value.to_le_bytes();
        let value = ApInt::from_le_bytes(u32::try_from(bytes.len() * 8 + 1).ok()?, &bytes);
        Some(value.zext(value.active_bits().max(1)))
    }

    /// Returns zero with the width `bits`.
    #[inline]
    pub fn zero(bits: u32) -> ApInt {
        ApInt::new(bits, 0)
    }

    /// Returns the integer of width `bits` with all bits set.
    #[inline]
    pub fn all_ones(bits: u32) -> ApInt {
        ApInt::from_i64(bits, -1)
    }

    /// Returns the integer of width `bits` with only the lowest `count` bits set.
    #[inline]
    pub fn low_bits(bits: u32, count: u32) -> ApInt {
        ApInt::all_ones(bits).lshr(bits.saturating_sub(count))
    }

    /// Returns the integer of width `bits` with only the highest `count` bits set.
    #[inline]
    pub fn high_bits(bits: u32, count: u32) -> ApInt {
        ApInt::all_ones(bits).shl(bits.saturating_sub(count))
    }

    /// Returns the minimum signed value of width `bits`.
    #[inline]
    pub fn signed_min(bits: u32) -> ApInt {
        ApInt::high_bits(bits, 1)
    }

    /// Returns the maximum signed value of width `bits`.
    pub fn signed_max(bits: u32) -> ApInt {
        !&ApInt::signed_min(bits)
    }

    fn from_wide(wide: ExtAwi) -> ApInt {
        if wide.bw() <= 64 { ApInt::new(wide.bw() as u32, wide.to_u64()) } else { ApInt(Repr::Wide(Box::new(wide))) }
    }

    fn to_wide(&self) -> ExtAwi {
        match &self.0 {
            Repr::Wide(wide) => (**wide).clone(),
            &Repr::Small { bits, value } => {
                let mut wide = ExtAwi::zero(to_bit_width(bits));
                wide.u64_(value);
                wide
            }
        }
    }

    #[inline]
    fn map(&self, small: impl FnOnce(u64) -> u64, wide: impl FnOnce(&mut Bits)) -> ApInt {
        if let Repr::Small { bits, value } = self.0 {
            return ApInt::from_small(bits, small(value));
        }
        self.map_wide(wide)
    }

    /// Out of line, so that the callers are small enough to inline.
    #[cold]
    #[inline(never)]
    fn map_wide(&self, wide: impl FnOnce(&mut Bits)) -> ApInt {
        let mut result = self.to_wide();
        wide(&mut result);
        ApInt::from_wide(result)
    }

    #[inline]
    fn zip(&self, other: &ApInt, small: fn(u64, u64) -> u64, wide: fn(&mut Bits, &Bits) -> Option<()>) -> ApInt {
        debug_assert_eq!(self.bits(), other.bits());
        self.map(
            |value| small(value, other.low_u64()),
            |bits| wide(bits, &other.to_wide()).expect("both operands must have the same width"),
        )
    }

    /// Returns the bit width.
    #[inline]
    pub fn bits(&self) -> u32 {
        match &self.0 {
            Repr::Small { bits, .. } => *bits,
            Repr::Wide(wide) => wide.bw() as u32,
        }
    }

    /// Returns the lowest 64 bits.
    #[inline]
    pub fn low_u64(&self) -> u64 {
        match &self.0 {
            Repr::Small { value, .. } => *value,
            Repr::Wide(wide) => wide.to_u64(),
        }
    }

    /// Returns the lowest 128 bits.
    pub fn low_u128(&self) -> u128 {
        match &self.0 {
            Repr::Small { value, .. } => u128::from(*value),
            Repr::Wide(wide) => wide.to_u128(),
        }
    }

    /// Returns the unsigned value, or `None` if it is out of range for `u64`.
    #[inline]
    pub fn to_u64(&self) -> Option<u64> {
        (self.active_bits() <= 64).then(|| self.low_u64())
    }

    /// Returns the signed value, or `None` if it is out of range for `i64`.
    #[inline]
    pub fn to_i64(&self) -> Option<i64> {
        self.to_small_i64().or_else(|| (self.signed_bits() <= 64).then(|| self.low_u64() as i64))
    }

    /// Returns the signed value, if the width is at most 64.
    #[inline(always)]
    fn to_small_i64(&self) -> Option<i64> {
        let Repr::Small { bits, value } = self.0 else { return None };
        Some((value.wrapping_shl(64 - bits) as i64).wrapping_shr(64 - bits))
    }

    /// Returns the bytes in little-endian order. The last byte is padded with zeros.
    pub fn to_le_bytes(&self) -> SmallVec<u8, 16> {
        let mut bytes = std::iter::repeat_n(0, self.bits().div_ceil(8) as usize).collect::<SmallVec<u8, _>>();
        match &self.0 {
            Repr::Small { value, .. } => bytes.iter_mut().zip(value.to_le_bytes()).for_each(|(to, from)| *to = from),
            Repr::Wide(wide) => wide.to_u8_slice(&mut bytes),
        }
        bytes
    }

    /// Formats the value in decimal, as `signed` or unsigned.
    pub fn to_decimal(&self, signed: bool) -> String {
        let (sign, magnitude) = if signed && self.is_negative() { ("-", &-self) } else { ("", self) };
        format!("{sign}{}", UBig::from_le_bytes(&magnitude.to_le_bytes()))
    }

    /// Returns whether bit `index` is set.
    pub fn bit(&self, index: u32) -> bool {
        match &self.0 {
            Repr::Small { value, .. } => value.checked_shr(index).unwrap_or(0) & 1 == 1,
            Repr::Wide(wide) => wide.get(index as usize).unwrap_or(false),
        }
    }

    /// Returns whether no bit is set.
    #[inline]
    pub fn is_zero(&self) -> bool {
        self.active_bits() == 0
    }

    /// Returns whether only the lowest bit is set.
    pub fn is_one(&self) -> bool {
        self.active_bits() == 1
    }

    /// Returns whether every bit is set.
    pub fn is_all_ones(&self) -> bool {
        self.count_ones() == self.bits()
    }

    /// Returns whether the sign bit is set.
    #[inline]
    pub fn is_negative(&self) -> bool {
        self.leading_zeros() == 0
    }

    /// Returns whether exactly one bit is set.
    pub fn is_power_of_two(&self) -> bool {
        self.count_ones() == 1
    }

    /// Returns the number of set bits.
    pub fn count_ones(&self) -> u32 {
        match &self.0 {
            Repr::Small { value, .. } => value.count_ones(),
            Repr::Wide(wide) => wide.count_ones() as u32,
        }
    }

    /// Returns the number of clear bits above the highest set bit.
    #[inline]
    pub fn leading_zeros(&self) -> u32 {
        match &self.0 {
            Repr::Small { bits, value } => value.leading_zeros() - (64 - bits),
            Repr::Wide(wide) => wide.lz() as u32,
        }
    }

    /// Returns the number of clear bits below the lowest set bit.
    pub fn trailing_zeros(&self) -> u32 {
        match &self.0 {
            Repr::Small { bits, value } => value.trailing_zeros().min(*bits),
            Repr::Wide(wide) => wide.tz() as u32,
        }
    }

    /// Returns the minimum width that represents the unsigned value, which is 0 for zero.
    #[inline]
    pub fn active_bits(&self) -> u32 {
        self.bits() - self.leading_zeros()
    }

    /// Returns the minimum width that represents the signed value.
    pub fn signed_bits(&self) -> u32 {
        1 + if self.is_negative() { (!self).active_bits() } else { self.active_bits() }
    }

    /// Zero-extends or truncates to `bits`.
    #[inline]
    pub fn zext(&self, bits: u32) -> ApInt {
        if bits <= 64 { ApInt::new(bits, self.low_u64()) } else { ApInt::from_le_bytes(bits, &self.to_le_bytes()) }
    }

    /// Sign-extends or truncates to `bits`.
    #[inline]
    pub fn sext(&self, bits: u32) -> ApInt {
        match self.to_small_i64() {
            Some(value) if bits <= 64 => ApInt::from_small(bits, value as u64),
            _ => self.sext_wide(bits),
        }
    }

    #[cold]
    fn sext_wide(&self, bits: u32) -> ApInt {
        if self.is_negative() { !&(!self).zext(bits) } else { self.zext(bits) }
    }

    /// Shifts left by `amount`. The result is zero if `amount` is at least the width.
    #[inline]
    pub fn shl(&self, amount: u32) -> ApInt {
        self.map(|value| value.unbounded_shl(amount), |bits| bits.shl_(amount as usize).unwrap_or_else(|| bits.zero_()))
    }

    /// Shifts right logically by `amount`. The result is zero if `amount` is at least the width.
    #[inline]
    pub fn lshr(&self, amount: u32) -> ApInt {
        self.map(
            |value| value.unbounded_shr(amount),
            |bits| bits.lshr_(amount as usize).unwrap_or_else(|| bits.zero_()),
        )
    }

    /// Shifts right arithmetically by `amount`.
    pub fn ashr(&self, amount: u32) -> ApInt {
        if self.is_negative() { !&(!self).lshr(amount) } else { self.lshr(amount) }
    }

    /// Returns the absolute value, to be interpreted as unsigned.
    pub fn abs(&self) -> ApInt {
        if self.is_negative() { -self } else { self.clone() }
    }

    /// Reverses the order of the bits.
    pub fn reverse_bits(&self) -> ApInt {
        self.map(|value| value.reverse_bits().unbounded_shr(64 - self.bits()), Bits::rev_)
    }

    /// Returns the unsigned quotient and remainder, or `None` if `divisor` is zero.
    pub fn udiv_rem(&self, divisor: &ApInt) -> Option<(ApInt, ApInt)> {
        if let Repr::Small { bits, value } = self.0 {
            let divisor = divisor.low_u64();
            return Some((ApInt::new(bits, value.checked_div(divisor)?), ApInt::new(bits, value % divisor)));
        }
        let (mut quotient, mut remainder) = (self.to_wide(), self.to_wide());
        Bits::udivide(&mut quotient, &mut remainder, &self.to_wide(), &divisor.to_wide())?;
        Some((ApInt::from_wide(quotient), ApInt::from_wide(remainder)))
    }

    /// Returns the signed quotient, rounded towards zero, and the remainder, or `None` if `divisor` is zero.
    pub fn sdiv_rem(&self, divisor: &ApInt) -> Option<(ApInt, ApInt)> {
        let (quotient, remainder) = self.abs().udiv_rem(&divisor.abs())?;
        let signed = |magnitude: ApInt, negative: bool| if negative { -&magnitude } else { magnitude };
        Some((signed(quotient, self.is_negative() != divisor.is_negative()), signed(remainder, self.is_negative())))
    }

    /// Compares `self` with `other` as unsigned numbers.
    #[inline]
    pub fn ucmp(&self, other: &ApInt) -> Ordering {
        match (&self.0, &other.0) {
            (Repr::Wide(a), Repr::Wide(b)) => a.ugt(b).cmp(&a.ult(b)),
            _ => self.low_u64().cmp(&other.low_u64()),
        }
    }

    /// Compares `self` with `other` as signed numbers.
    #[inline]
    pub fn scmp(&self, other: &ApInt) -> Ordering {
        self.to_small_i64().zip(other.to_small_i64()).map_or_else(|| self.scmp_wide(other), |(a, b)| a.cmp(&b))
    }

    #[cold]
    fn scmp_wide(&self, other: &ApInt) -> Ordering {
        other.is_negative().cmp(&self.is_negative()).then_with(|| self.ucmp(other))
    }
}

fn multiply(product: &mut Bits, factor: &Bits) -> Option<()> {
    let first = ExtAwi::from_bits(product);
    product.zero_();
    product.mul_add_(&first, factor)
}

macro_rules! binary_operators {
    ($($trait:ident $method:ident $small:expr, $wide:expr;)*) => {$(
        impl $trait for &ApInt {
            type Output = ApInt;
            #[inline]
            fn $method(self, other: &ApInt) -> ApInt {
                self.zip(other, $small, $wide)
            }
        }
    )*};
}

binary_operators! {
    Add add u64::wrapping_add, Bits::add_;
    Sub sub u64::wrapping_sub, Bits::sub_;
    Mul mul u64::wrapping_mul, multiply;
    BitAnd bitand u64::bitand, Bits::and_;
    BitOr bitor u64::bitor, Bits::or_;
    BitXor bitxor u64::bitxor, Bits::xor_;
}

impl Not for &ApInt {
    type Output = ApInt;
    #[inline]
    fn not(self) -> ApInt {
        self.map(u64::not, Bits::not_)
    }
}

impl Neg for &ApInt {
    type Output = ApInt;
    fn neg(self) -> ApInt {
        self.map(u64::wrapping_neg, |bits| bits.neg_(true))
    }
}

impl fmt::Debug for ApInt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "i{} {}", self.bits(), self.to_decimal(true))
    }
}
