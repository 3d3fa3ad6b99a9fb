//! Parses floating-point literals.

use ir_core::{ApFloat, FloatKind, FloatStatus, LlvmVersion};

use super::classes::match_hex_digits;
use super::cursor::{Cursor, ParseResult};
use super::parser::Parser;

/// The maximum length of a literal that is rounded in software, which takes quadratic time. It suffices for the exact
/// value of every `fp128`.
const MAX_ROUNDED_LENGTH: usize = 20_000;

impl Parser<'_, '_> {
    /// Parses a floating-point literal, and returns its bits in the format `kind`.
    pub fn parse_float(&mut self, kind: FloatKind) -> ParseResult<u128> {
        let start = self.offset();
        let sign_length = usize::from(matches!(self.peek(), b'+' | b'-'));
        let bits = match (self.peek_at(sign_length), self.peek_at(sign_length + 1)) {
            (b'0', b'x') if let Some(length) = self.find_c99_literal_length(sign_length + 2) => {
                self.round_literal(kind, length)?
            }
            (b'0', b'x') if sign_length == 0 => {
                let (literal_kind, bits) = self.parse_hex_float()?;
                match convert_exactly(literal_kind, bits, kind) {
                    Some(bits) => return Ok(bits),
                    None if literal_kind != FloatKind::Double && literal_kind.bits() == kind.bits() => bits,
                    None => {
                        let (literal_kind, kind) = (literal_kind.keyword(), kind.keyword());
                        return self.fail_at(
                            start,
                            format!("the hexadecimal {literal_kind} literal is not exactly representable as a {kind}"),
                        );
                    }
                }
            }
            (b'f', b'0') if sign_length == 0 => self.parse_bit_pattern(kind)?,
            (b'a'..=b'z', _) => self.parse_special_value(kind)?,
            _ => {
                let (value, length) = self.scan_decimal()?;
                // LLVM 22 reads a decimal as a double. Where that is exact in `kind`, LLVM 23 has the same result.
                if let Some(bits) = convert_exactly(FloatKind::Double, value.to_bits().into(), kind) {
                    self.advance(length);
                    return Ok(bits);
                }
                self.round_literal(kind, length)?
            }
        };
        self.record_syntax_version(LlvmVersion::V23);
        Ok(bits)
    }
}

fn convert_exactly(from: FloatKind, bits: u128, to: FloatKind) -> Option<u128> {
    match (from, to) {
        _ if from == to => Some(bits),
        (FloatKind::Double, FloatKind::Float) => narrow_exactly(bits as u64, 8, 23),
        (FloatKind::Double, FloatKind::Half) => narrow_exactly(bits as u64, 5, 10),
        (FloatKind::Double, FloatKind::BFloat) => narrow_exactly(bits as u64, 8, 7),
        _ => None,
    }
}

impl Cursor<'_> {
    /// Returns the end of the exponent at the relative offset `from`, such as `e-5` for the `marker` `e`.
    fn find_exponent_end(&self, from: usize, marker: u8) -> Option<usize> {
        let digits = from + 1 + usize::from(matches!(self.peek_at(from + 1), b'+' | b'-'));
        let is_exponent = self.peek_at(from).to_ascii_lowercase() == marker && self.peek_at(digits).is_ascii_digit();
        is_exponent.then(|| self.scan_while(digits, |byte| byte.is_ascii_digit()))
    }

    /// Returns the length of a literal such as `0x1.8p1`, whose digits start at the relative offset `from`.
    fn find_c99_literal_length(&self, from: usize) -> Option<usize> {
        let point = self.scan_while_simd(from, match_hex_digits);
        (point > from && self.peek_at(point) == b'.')
            .then(|| self.find_exponent_end(self.scan_while_simd(point + 1, match_hex_digits), b'p'))?
    }

    /// Returns the `double` value and the length of the decimal literal at the cursor, without consuming it.
    fn scan_decimal(&mut self) -> ParseResult<(f64, usize)> {
        let digits = |from| self.scan_while(from, |byte| byte.is_ascii_digit());
        let sign_length = usize::from(matches!(self.peek(), b'+' | b'-'));
        let point = digits(sign_length);
        let fraction_end = digits(point + 1);
        let end = self.find_exponent_end(fraction_end, b'e').unwrap_or(fraction_end);
        let value = self.parse_span::<f64>(0, end).filter(|_| self.peek_at(point) == b'.' && point > sign_length);
        value.map_or_else(
            || self.fail_expected("a floating-point number, with a decimal point"),
            |value| Ok((value, end)),
        )
    }

    /// Rounds the next `length` bytes, a decimal or C99 literal, to the format `kind`.
    fn round_literal(&mut self, kind: FloatKind, length: usize) -> ParseResult<u128> {
        if kind == FloatKind::Float
            && let Some(value) = self.parse_span::<f32>(0, length).filter(|value| value.is_normal())
        {
            self.advance(length);
            return Ok(value.to_bits().into());
        }
        if length > MAX_ROUNDED_LENGTH {
            return self.fail(format!(
                "the floating-point literal has {length} characters, expected at most {MAX_ROUNDED_LENGTH}"
            ));
        }
        let rounded = str::from_utf8(&self.rest()[..length]).ok().and_then(|literal| ApFloat::parse(kind, literal));
        let Some((value, status)) = rounded else { return self.fail_expected("a floating-point number") };
        if value.is_infinite() {
            return self.fail(format!("the literal overflows the type {}", kind.keyword()));
        } else if value.is_zero() && status != FloatStatus::OK {
            return self.fail(format!("the literal underflows to zero in the type {}", kind.keyword()));
        }
        self.advance(length);
        Ok(value.bits)
    }

    /// Parses `f0x` and all hexadecimal digits of the format `kind`.
    fn parse_bit_pattern(&mut self, kind: FloatKind) -> ParseResult<u128> {
        let digit_count = kind.bits() as usize / 4;
        let parse =
            |word: &[u8]| word.strip_prefix(b"f0x").filter(|digits| digits.len() == digit_count).and_then(parse_hex);
        let bits = self.eat_keyword(parse);
        bits.map_or_else(
            || self.fail_expected(&format!("'f0x' and the {digit_count} digits of a {}", kind.keyword())),
            Ok,
        )
    }

    /// Parses a sign followed by `inf`, `qnan`, `nan(0xP)` or `snan(0xP)`.
    fn parse_special_value(&mut self, kind: FloatKind) -> ParseResult<u128> {
        let (is_negative, name) = (self.peek() == b'-', self.peek_word_at(1));
        if !matches!(name, b"inf" | b"qnan" | b"nan" | b"snan") {
            return self.fail_expected("a floating-point number");
        }
        self.advance(1 + name.len());
        let mut payload: u128 = 0;
        if matches!(name, b"nan" | b"snan") {
            self.expect(b'(')?;
            let parse = |word: &[u8]| word.strip_prefix(b"0x").and_then(parse_hex);
            payload = self.expect_keyword("'0x' and a payload of up to 32 hexadecimal digits", parse)?;
            self.expect(b')')?;
        }
        let quiet_bit = kind.quiet_bit();
        let (infinity, payload) = (ApFloat::infinity(kind).bits, payload & (quiet_bit - 1));
        let magnitude = match name {
            b"inf" => infinity,
            // A zero payload would encode an infinity.
            b"snan" => infinity | if payload == 0 { quiet_bit >> 1 } else { payload },
            _ => infinity | quiet_bit | payload,
        };
        Ok(magnitude | if is_negative { kind.sign_bit() } else { 0 })
    }

    fn parse_hex_float(&mut self) -> ParseResult<(FloatKind, u128)> {
        let kind = match self.peek_at(2) {
            b'H' => FloatKind::Half,
            b'R' => FloatKind::BFloat,
            b'K' => FloatKind::X86Fp80,
            b'L' => FloatKind::Fp128,
            b'M' => FloatKind::PpcFp128,
            _ => FloatKind::Double,
        };
        let from = if kind == FloatKind::Double { 2 } else { 3 };
        let end = self.scan_while_simd(from, match_hex_digits);
        let digits = &self.rest()[from..end];
        let value = |digits: &[u8]| {
            let (excess, digits) = digits.split_at(digits.len().saturating_sub(16));
            // A letter has bit 6 set, and its value minus 9 in the low four bits.
            let value =
                digits.iter().fold(0u64, |value, &digit| value << 4 | u64::from((digit & 15) + 9 * (digit >> 6)));
            excess.iter().all(|&digit| digit == b'0').then_some(u128::from(value))
        };
        let join = |high: &[u8], low: &[u8]| Some(value(high)? << 64 | value(low)?);
        let bits = match (kind, digits.split_at(digits.len().min(4)), digits.split_at_checked(16)) {
            (FloatKind::X86Fp80, (high, low), _) => join(high, low),
            (FloatKind::Fp128 | FloatKind::PpcFp128, _, Some((low, high))) => join(high, low),
            (FloatKind::Fp128 | FloatKind::PpcFp128, _, None) => join(digits, &[]),
            _ => value(digits).filter(|bits| bits >> kind.bits() == 0),
        };
        let Some(bits) = bits.filter(|_| !digits.is_empty()) else {
            return self.fail_expected(&format!("the hexadecimal digits of a {}", kind.keyword()));
        };
        self.advance(end);
        Ok((kind, bits))
    }
}

fn parse_hex(digits: &[u8]) -> Option<u128> {
    u128::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
}

/// Converts the `double` `bits` to a format with `exponent_bits` and `fraction_bits`, if that is lossless. A cast would
/// quiet a signalling NaN.
fn narrow_exactly(bits: u64, exponent_bits: u32, fraction_bits: u32) -> Option<u128> {
    let (sign, exponent, fraction) = (bits >> 63, (bits >> 52 & 0x7ff) as i32, bits & ((1 << 52) - 1));
    let infinite = (1 << exponent_bits) - 1;
    let (exponent, significand, extra_shift) = match exponent - 1023 + infinite / 2 {
        _ if exponent == 0x7ff => (infinite, fraction, 0),
        _ if exponent == 0 => (0, fraction, 64),
        biased @ ..=0 => (0, fraction | 1 << 52, 1 + biased.unsigned_abs()),
        biased if biased < infinite => (biased, fraction, 0),
        _ => return None,
    };
    let shift = 52 - fraction_bits + extra_shift;
    let kept = significand.unbounded_shr(shift);
    let is_exact = kept.unbounded_shl(shift) == significand;
    is_exact.then_some(((sign << exponent_bits | exponent as u64) << fraction_bits | kept).into())
}

#[cfg(test)]
mod tests {
    use super::narrow_exactly;

    #[test]
    fn narrowing_is_exact_or_rejected() {
        for single in (0..=u32::MAX).step_by(65_521).map(f32::from_bits).filter(|single| !single.is_nan()) {
            let double = f64::from(single).to_bits();
            assert_eq!(narrow_exactly(double, 8, 23), Some(single.to_bits().into()));
            assert_eq!(narrow_exactly(double | 1, 8, 23), None);
        }
        assert_eq!(narrow_exactly(0x7FF4_0000_0000_0000, 5, 10), Some(0x7D00));
        assert_eq!(narrow_exactly(65536f64.to_bits(), 5, 10), None);
    }
}
