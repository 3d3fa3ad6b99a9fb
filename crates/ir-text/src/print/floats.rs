//! Prints floating-point literals. LLVM prints six decimal digits if they parse back to the same value: LLVM 22 for a
//! `float` or `double`, parsed as a double, and LLVM 23 for every type, parsed in that type.

use ir_core::{ApFloat, FloatKind, LlvmVersion};

use super::out::Out;

/// Prints `number` as the release `version` does.
pub(super) fn print_float(out: &mut Vec<u8>, number: ApFloat, version: LlvmVersion) {
    let ApFloat { kind, bits } = number;
    let (low, high) = (bits as u64, (bits >> 64) as u64);
    if version >= LlvmVersion::V23 {
        let is_printed = match kind {
            FloatKind::Float => print_decimal(out, f32::from_bits(bits as u32).into(), kind),
            FloatKind::Double => print_decimal(out, f64::from_bits(low), kind),
            _ => print_decimal_in_software(out, number),
        };
        if !is_printed && !print_special_value(out, number) {
            out.put("f0x");
            out.print_hex(high, kind.bits().saturating_sub(64) / 4);
            out.print_hex(low, kind.bits().min(64) / 4);
        }
        return;
    }
    let (prefix, parts) = match kind {
        FloatKind::Float | FloatKind::Double => {
            let bits = if kind == FloatKind::Float { widen_to_double(bits as u32) } else { low };
            if print_decimal(out, f64::from_bits(bits), FloatKind::Double) {
                return;
            }
            ("0x", [(bits, bits.bit_width().div_ceil(4)), (0, 0)])
        }
        FloatKind::Half => ("0xH", [(low, 4), (0, 0)]),
        FloatKind::BFloat => ("0xR", [(low, 4), (0, 0)]),
        FloatKind::X86Fp80 => ("0xK", [(high, 4), (low, 16)]),
        FloatKind::Fp128 => ("0xL", [(low, 16), (high, 16)]),
        FloatKind::PpcFp128 => ("0xM", [(low, 16), (high, 16)]),
    };
    out.put(prefix);
    parts.into_iter().for_each(|(bits, digits)| out.print_hex(bits, digits));
}

/// Converts the `float` `bits` to a `double`. A cast would quiet a signalling NaN.
fn widen_to_double(bits: u32) -> u64 {
    let single = f32::from_bits(bits);
    if single.is_nan() {
        u64::from(bits >> 31) << 63 | 0x7ff << 52 | u64::from(bits & 0x7f_ffff) << 29
    } else {
        f64::from(single).to_bits()
    }
}

/// Prints an infinity or a NaN by name, unless that would lose bits. Returns whether it printed.
fn print_special_value(out: &mut Vec<u8>, ApFloat { kind, bits }: ApFloat) -> bool {
    let (quiet_bit, magnitude) = (kind.quiet_bit(), bits & !kind.sign_bit());
    let (is_quiet, payload) = (magnitude & quiet_bit != 0, magnitude & (quiet_bit - 1));
    if magnitude & !(quiet_bit | payload) != ApFloat::infinity(kind).bits {
        return false;
    }
    out.put(if magnitude == bits { "+" } else { "-" });
    match (is_quiet, payload) {
        (false, 0) => out.put("inf"),
        (true, 0) => out.put("qnan"),
        _ => out.put(format!("{}(0x{payload:X})", if is_quiet { "nan" } else { "snan" })),
    }
    true
}

/// Prints six digits of `value` if they parse back to it in `kind`, which is `float` or `double`. Returns whether it
/// printed.
fn print_decimal(out: &mut Vec<u8>, value: f64, kind: FloatKind) -> bool {
    let (start, magnitude) = (out.len(), value.abs());
    if let Some((digits, exponent)) = compute_exact_digits(magnitude) {
        print_digits(out, value.is_sign_negative(), digits, exponent);
        return true;
    }
    if !value.is_finite() || kind == FloatKind::Double && !may_have_six_digits(magnitude) {
        return false;
    }
    match compute_six_digits(magnitude) {
        Some((digits, exponent)) => print_digits(out, value.is_sign_negative(), digits, exponent),
        None => out.put(ApFloat::from_f64(FloatKind::Double, value).format_six_digits()),
    }
    let round_trips = str::from_utf8(&out[start..]).is_ok_and(|text| match kind {
        FloatKind::Float => text.parse() == Ok(value as f32),
        _ => text.parse() == Ok(value),
    });
    if !round_trips {
        out.truncate(start);
    }
    round_trips
}

/// [`print_decimal`] for any format.
fn print_decimal_in_software(out: &mut Vec<u8>, number: ApFloat) -> bool {
    let round_trips = |text: &String| ApFloat::parse(number.kind, text).is_some_and(|(parsed, _)| parsed == number);
    number.is_finite().then(|| number.format_six_digits()).filter(round_trips).map(|text| out.put(text)).is_some()
}

/// Prints six `digits`, the first of which has the weight `10^exponent`.
fn print_digits(out: &mut Vec<u8>, is_negative: bool, digits: u64, exponent: i32) {
    out.put_if(is_negative, "-");
    out.print_number(digits / 100_000);
    out.print_number(100_000 + digits % 100_000);
    let point = out.len() - 6;
    out[point] = b'.';
    out.put(if exponent < 0 { "0e-" } else { "0e+" });
    out.put_if(exponent.unsigned_abs() < 10, "0");
    out.print_number(exponent.unsigned_abs());
}

/// Returns the six digits and the decimal exponent of `magnitude`, if it is a small multiple of 1/256 with at most six
/// significant digits.
fn compute_exact_digits(magnitude: f64) -> Option<(u64, i32)> {
    let scaled = magnitude * 256.0;
    if magnitude >= 1e9 || scaled as u64 as f64 != scaled {
        return None;
    }
    let hundred_millionths = scaled as u64 * 390_625;
    let Some(log) = hundred_millionths.checked_ilog10() else { return Some((0, 0)) };
    let unit = 10u64.pow(log - 5);
    hundred_millionths.is_multiple_of(unit).then_some((hundred_millionths / unit, log as i32 - 8))
}

/// Computes the digits and the exponent of [`ApFloat::format_six_digits`] for a normal `magnitude` whose exact decimal
/// expansion needs at most 128 bits, as that of most floats does.
fn compute_six_digits(magnitude: f64) -> Option<(u64, i32)> {
    let significand: u64 = magnitude.is_normal().then(|| magnitude.to_bits() & ((1 << 52) - 1) | 1 << 52)?;
    let binary_exponent = (magnitude.to_bits() >> 52) as i32 - 1075 + significand.trailing_zeros() as i32;
    let scale = u128::checked_pow(if binary_exponent < 0 { 5 } else { 2 }, binary_exponent.unsigned_abs())?;
    let exact: u128 = scale.checked_mul((significand >> significand.trailing_zeros()).into())?;
    // LLVM truncates to about 20 bits, with 59/196 for log10(2), and only then rounds.
    let truncated_count: u32 = exact.bit_width().saturating_sub(20) * 59 / 196;
    let kept = (exact / 10u128.pow(truncated_count)) as u64;
    let exponent = binary_exponent.min(0) + (truncated_count + kept.ilog10()) as i32;
    let digits = (kept * 1_000_000 / 10u64.pow(kept.ilog10()) + 5) / 10;
    Some(if digits == 1_000_000 { (100_000, exponent + 1) } else { (digits, exponent) })
}

/// A conservative filter: returns false only if six digits cannot represent `magnitude`.
fn may_have_six_digits(magnitude: f64) -> bool {
    if !(1e-290..1e290).contains(&magnitude) {
        return magnitude.is_finite();
    }
    let binary_exponent = (magnitude.to_bits() >> 52) as i32 - 1023;
    // Scale to between 6 and 8 integer digits.
    let scaled = magnitude * 10f64.powi(6 - (binary_exponent * 1233).div_euclid(4096));
    (scaled - (scaled + 0.5) as u64 as f64).abs() < 1e-4
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn doubles_are_formatted_as_in_llvm() {
        let cases = [
            (0.0, "0.000000e+00", "0.000000e+00"),
            (-0.0, "-0.000000e+00", "-0.000000e+00"),
            (0.003_906_25, "3.906250e-03", "3.906250e-03"),
            (123_456.0, "1.234560e+05", "1.234560e+05"),
            (1_234_567.0, "0x4132D68700000000", "f0x4132D68700000000"),
            (0.3, "3.000000e-01", "3.000000e-01"),
            (0.7, "0x3FE6666666666666", "f0x3FE6666666666666"),
            (1e100, "1.000000e+100", "1.000000e+100"),
            (5e-324, "4.940660e-324", "4.940660e-324"),
            (f64::MIN_POSITIVE, "0x10000000000000", "f0x0010000000000000"),
            (f64::INFINITY, "0x7FF0000000000000", "+inf"),
        ];
        for (value, expected_22, expected_23) in cases {
            for (version, expected) in [(LlvmVersion::V22, expected_22), (LlvmVersion::V23, expected_23)] {
                let mut text = Vec::new();
                print_float(&mut text, ApFloat::from_f64(FloatKind::Double, value), version);
                assert_eq!(String::from_utf8_lossy(&text), expected);
            }
        }
    }

    #[test]
    fn fast_digits_equal_those_computed_in_software() {
        let mut checked_count = 0;
        for value in (0..0x7f80_0000).step_by(40_009).map(|bits| f64::from(f32::from_bits(bits))) {
            let Some((digits, exponent)) = compute_six_digits(value) else { continue };
            let mut text = Vec::new();
            print_digits(&mut text, false, digits, exponent);
            assert_eq!(String::from_utf8_lossy(&text), ApFloat::from_f64(FloatKind::Double, value).format_six_digits());
            checked_count += 1;
        }
        assert!(checked_count > 20_000, "only {checked_count} values took the fast path");
    }
}
