//! Compares `ApInt` with native arithmetic, for both its inline and its heap representation.

use preisel_ir_core::ApInt;
use proptest::prelude::*;

fn operand_strategy() -> impl Strategy<Value = u128> {
    prop_oneof![
        any::<u128>(),
        (any::<u128>(), 0..128u32).prop_map(|(bits, shift)| bits >> shift),
        Just(u128::MAX),
        0..3u128
    ]
}

#[test]
fn arithmetic_wraps_at_every_width() {
    super::check(4000, (1..=128u32, operand_strategy(), operand_strategy(), 0..130u32), |(bits, a, b, shift)| {
        let truncate = |value: u128| value & (u128::MAX >> (128 - bits));
        let signed = |value: u128| ((value << (128 - bits)) as i128) >> (128 - bits);
        let (a, b) = (truncate(a), truncate(b));
        let (x, y) = (ApInt::from_u128(bits, a), ApInt::from_u128(bits, b));
        let assert_bits_eq = |actual: ApInt, expected: u128| assert_eq!(actual, ApInt::from_u128(bits, expected));
        assert_bits_eq(&x + &y, a.wrapping_add(b));
        assert_bits_eq(&x - &y, a.wrapping_sub(b));
        assert_bits_eq(&x * &y, a.wrapping_mul(b));
        assert_bits_eq(&x ^ &!&y, a ^ !b);
        assert_bits_eq(-&x, a.wrapping_neg());
        assert_bits_eq(x.shl(shift), a.unbounded_shl(shift));
        assert_bits_eq(x.lshr(shift), a.unbounded_shr(shift));
        assert_bits_eq(x.ashr(shift), signed(a).unbounded_shr(shift) as u128);
        assert_bits_eq(x.reverse_bits(), a.reverse_bits() >> (128 - bits));
        assert_eq!(x.udiv_rem(&y).is_none(), b == 0);
        if let (Some(unsigned), Some(signed_result)) = (x.udiv_rem(&y), x.sdiv_rem(&y)) {
            assert_bits_eq(unsigned.0, a / b);
            assert_bits_eq(unsigned.1, a % b);
            assert_bits_eq(signed_result.0, signed(a).wrapping_div(signed(b)) as u128);
            assert_bits_eq(signed_result.1, signed(a).wrapping_rem(signed(b)) as u128);
        }
        assert_eq!((x.ucmp(&y), x.scmp(&y)), (a.cmp(&b), signed(a).cmp(&signed(b))));
        assert_eq!((x.zext(128).low_u128(), x.sext(128).low_u128()), (a, signed(a) as u128));
        assert_eq!((x.to_u64(), x.to_i64()), (a.try_into().ok(), signed(a).try_into().ok()));
        assert_eq!((x.to_decimal(false), x.to_decimal(true)), (a.to_string(), signed(a).to_string()));
        assert_eq!((x.count_ones(), x.trailing_zeros()), (a.count_ones(), a.trailing_zeros().min(bits)));
        assert_bits_eq(ApInt::parse(a.to_string().as_bytes(), 10).unwrap().zext(bits), a);
    });
}
