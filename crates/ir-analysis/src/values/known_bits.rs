//! Partially known integers, and arithmetic on them.

use std::ops::Not;

use ir_core::{ApInt, BinaryOp, InstFlags};

/// The bits of an integer that are known to be clear, and those known to be set.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KnownBits {
    /// The bits that are clear.
    pub zeros: ApInt,
    /// The bits that are set.
    pub ones: ApInt,
}

impl KnownBits {
    /// Returns a value of width `bits` with no known bit.
    pub fn unknown(bits: u32) -> KnownBits {
        KnownBits { zeros: ApInt::zero(bits), ones: ApInt::zero(bits) }
    }

    /// Returns the known bits of the constant `value`.
    pub fn from_constant(value: ApInt) -> KnownBits {
        KnownBits { zeros: !&value, ones: value }
    }

    /// Returns the bits that are common to all unsigned numbers from `low` to `high`.
    pub fn between(low: &ApInt, high: &ApInt) -> KnownBits {
        let common_prefix = ApInt::high_bits(low.bits(), (low ^ high).leading_zeros());
        KnownBits { zeros: &!low & &common_prefix, ones: low & &common_prefix }
    }

    /// Returns a value of width `bits` whose `trailing` low bits and `leading` high bits are known to be zero.
    pub fn with_zeros(bits: u32, trailing: u32, leading: u32) -> KnownBits {
        KnownBits {
            zeros: &ApInt::low_bits(bits, trailing) | &ApInt::high_bits(bits, leading),
            ones: ApInt::zero(bits),
        }
    }

    /// Returns the bit width.
    pub fn bits(&self) -> u32 {
        self.ones.bits()
    }

    /// Returns whether no bit is known.
    pub fn is_unknown(&self) -> bool {
        self.zeros.is_zero() && self.ones.is_zero()
    }

    /// Returns the value, if every bit is known.
    pub fn constant(&self) -> Option<ApInt> {
        (&self.zeros ^ &self.ones).is_all_ones().then(|| self.ones.clone())
    }

    /// Returns the unsigned minimum.
    pub fn min(&self) -> ApInt {
        self.ones.clone()
    }

    /// Returns the unsigned maximum.
    pub fn max(&self) -> ApInt {
        !&self.zeros
    }

    /// Returns whether the sign bit is known to be set.
    pub fn is_negative(&self) -> bool {
        self.ones.is_negative()
    }

    /// Returns whether the sign bit is known to be clear.
    pub fn is_non_negative(&self) -> bool {
        self.zeros.is_negative()
    }

    /// Returns whether the unsigned value is known to be less than `limit`.
    pub fn is_below(&self, limit: u64) -> bool {
        self.max().to_u64().is_some_and(|max| max < limit)
    }

    /// Returns whether the unsigned value is known to be at least `limit`.
    pub fn is_at_least(&self, limit: u64) -> bool {
        self.ones.to_u64().is_none_or(|min| min >= limit)
    }

    /// Returns whether a bit is known to be both clear and set, as for a value that is always `poison`.
    pub fn has_conflict(&self) -> bool {
        !(&self.zeros & &self.ones).is_zero()
    }

    /// Returns the bits that are known in both `self` and `other`, for a value that may be either.
    pub fn intersect_with(&self, other: &KnownBits) -> KnownBits {
        KnownBits { zeros: &self.zeros & &other.zeros, ones: &self.ones & &other.ones }
    }

    /// Returns the bits that are known in `self` or `other`, for a value that both describe.
    pub fn union_with(&self, other: &KnownBits) -> KnownBits {
        KnownBits { zeros: &self.zeros | &other.zeros, ones: &self.ones | &other.ones }
    }

    /// Applies `permute`, an operation that only moves bits, to both masks.
    pub fn map(&self, permute: impl Fn(&ApInt) -> ApInt) -> KnownBits {
        KnownBits { zeros: permute(&self.zeros), ones: permute(&self.ones) }
    }

    /// Zero-extends or truncates to `bits`.
    pub fn zext(&self, bits: u32) -> KnownBits {
        KnownBits { zeros: !&self.max().zext(bits), ones: self.ones.zext(bits) }
    }

    /// Sign-extends or truncates to `bits`.
    pub fn sext(&self, bits: u32) -> KnownBits {
        self.map(|mask| mask.sext(bits))
    }

    /// Returns `self` with the sign bit known to equal `negative`.
    pub fn with_sign(&self, negative: bool) -> KnownBits {
        let sign = KnownBits::with_zeros(self.bits(), 0, 1);
        self.union_with(&if negative { !&sign } else { sign })
    }

    /// Computes the known bits of `a op b` with `flags`, assuming that the result is not `poison`.
    pub fn binary(op: BinaryOp, flags: InstFlags, a: &KnownBits, b: &KnownBits) -> KnownBits {
        use BinaryOp::*;
        let bits = a.bits();
        let (a_leading, b_leading) = (a.max().leading_zeros(), b.max().leading_zeros());
        let same_sign =
            |b: &KnownBits| a.is_negative() && b.is_negative() || a.is_non_negative() && b.is_non_negative();
        let keeps_sign = flags.contains(InstFlags::NSW);
        match op {
            And => KnownBits { zeros: &a.zeros | &b.zeros, ones: &a.ones & &b.ones },
            Or => KnownBits { zeros: &a.zeros & &b.zeros, ones: &a.ones | &b.ones },
            Xor => KnownBits {
                zeros: &(&a.zeros & &b.zeros) | &(&a.ones & &b.ones),
                ones: &(&a.zeros & &b.ones) | &(&a.ones & &b.zeros),
            },
            Add if keeps_sign && same_sign(b) => a.add_with_carry(b, false).with_sign(a.is_negative()),
            Add => a.add_with_carry(b, false),
            Sub if keeps_sign && same_sign(&!b) => a.add_with_carry(&!b, true).with_sign(a.is_negative()),
            Sub if flags.contains(InstFlags::NUW) => {
                a.add_with_carry(&!b, true).union_with(&KnownBits::with_zeros(bits, 0, a_leading))
            }
            Sub => a.add_with_carry(&!b, true),
            Mul if keeps_sign && same_sign(b) => a.multiply(b).with_sign(false),
            Mul => a.multiply(b),
            Shl if keeps_sign && same_sign(a) => a.shift(op, b).with_sign(a.is_negative()),
            Shl | LShr | AShr => a.shift(op, b),
            UDiv => KnownBits::with_zeros(bits, 0, a_leading + b.ones.active_bits().saturating_sub(1)),
            URem => match b.constant().filter(ApInt::is_power_of_two) {
                Some(power) => {
                    KnownBits::binary(And, flags, a, &KnownBits::from_constant(&power - &ApInt::new(bits, 1)))
                }
                None => KnownBits::with_zeros(bits, 0, a_leading.max(b_leading)),
            },
            SDiv if b.is_non_negative() => KnownBits::with_zeros(bits, 0, a_leading),
            SRem => KnownBits::with_zeros(bits, 0, a_leading),
            _ => KnownBits::unknown(bits),
        }
    }

    /// Computes `self + other + carry`. A bit is known if both inputs are known and its carry is the same in the
    /// minimum and the maximum sum.
    fn add_with_carry(&self, other: &KnownBits, carry: bool) -> KnownBits {
        let carry = ApInt::new(self.bits(), carry.into());
        let (least, greatest) = (&(&self.ones + &other.ones) + &carry, &(&self.max() + &other.max()) + &carry);
        let inputs = &(&self.zeros | &self.ones) & &(&other.zeros | &other.ones);
        let known = &inputs & &!&(&least ^ &greatest);
        KnownBits { zeros: &!&least & &known, ones: &least & &known }
    }

    fn multiply(&self, other: &KnownBits) -> KnownBits {
        let bits = self.bits();
        // The trailing zeros of each factor, and the known bits just above them.
        let [(a_zeros, a_known_above), (b_zeros, b_known_above)] = [self, other].map(|factor| {
            let zeros = factor.max().trailing_zeros();
            (zeros, (!&(&factor.zeros | &factor.ones)).trailing_zeros() - zeros)
        });
        let (low, product) =
            (ApInt::low_bits(bits, a_zeros + b_zeros + a_known_above.min(b_known_above)), &self.ones * &other.ones);
        let greatest = (&self.max().zext(2 * bits) * &other.max().zext(2 * bits)).active_bits();
        let high = ApInt::high_bits(bits, bits.saturating_sub(greatest));
        KnownBits { zeros: &(&!&product & &low) | &high, ones: &product & &low }
    }

    fn shift(&self, op: BinaryOp, amount: &KnownBits) -> KnownBits {
        /// The maximum number of shift amounts that are enumerated. A very wide shift by an unknown amount would be
        /// slow.
        const MAX_AMOUNTS: u64 = 256;
        let bits = self.bits();
        let shift_by = |amount: u32| match op {
            BinaryOp::Shl => KnownBits { zeros: !&self.max().shl(amount), ones: self.ones.shl(amount) },
            BinaryOp::LShr => KnownBits { zeros: !&self.max().lshr(amount), ones: self.ones.lshr(amount) },
            _ => self.map(|mask| mask.ashr(amount)),
        };
        let [least, greatest] = [amount.min(), amount.max()].map(|bound| bound.to_u64().unwrap_or(u64::MAX));
        let amounts = least..=greatest.min(u64::from(bits) - 1);
        if amounts.end().saturating_sub(least) > MAX_AMOUNTS {
            return KnownBits::unknown(bits);
        }
        // For an unknown value, the minimum amount alone determines the known bits.
        let amounts = amounts.take(if self.is_unknown() { 1 } else { usize::MAX });
        let possible = amounts.filter(|&n| n & amount.zeros.low_u64() == 0 && !n & amount.ones.low_u64() == 0);
        possible
            .map(|n| shift_by(n as u32))
            .reduce(|a, b| a.intersect_with(&b))
            .unwrap_or_else(|| KnownBits::unknown(bits))
    }
}

impl Not for &KnownBits {
    type Output = KnownBits;
    fn not(self) -> KnownBits {
        KnownBits { zeros: self.ones.clone(), ones: self.zeros.clone() }
    }
}
