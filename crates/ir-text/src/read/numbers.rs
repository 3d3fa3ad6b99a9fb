//! Parses integer literals of arbitrary width.

use ir_core::ApInt;

use super::cursor::{Cursor, ParseResult};

/// The number of decimal digits of the widest integer.
const MAX_DIGITS: usize = (ir_core::limits::MAX_INT_BITS as f64 * std::f64::consts::LOG10_2) as usize + 1;

impl Cursor<'_> {
    #[inline(always)]
    pub fn is_at_number(&self) -> bool {
        matches!(self.head().to_le_bytes(), [b'0'..=b'9' | b'-' | b'+', ..] | [b'u' | b's' | b'f', b'0', b'x', ..])
    }

    /// Parses an integer, and truncates or sign-extends it to `bits`.
    #[inline(always)]
    pub fn parse_integer(&mut self, bits: u32) -> ParseResult<ApInt> {
        let is_negative = self.peek() == b'-';
        if let (Some(magnitude), end) = self.scan_digits(is_negative.into())
            && bits <= 64
            && !matches!(self.peek_at(end), b'.' | b'x')
        {
            self.advance(end);
            return Ok(ApInt::new(bits, if is_negative { magnitude.wrapping_neg() } else { magnitude }));
        }
        Ok(self.parse_big_integer()?.sext(bits))
    }

    /// Parses an integer, with a width at which its signed interpretation is exact.
    pub fn parse_big_integer(&mut self) -> ParseResult<ApInt> {
        let first = self.peek();
        let (from, radix) = if matches!(first, b'u' | b's') { (3, 16) } else { (usize::from(first == b'-'), 10) };
        let end = self.scan_while(from, |byte| char::from(byte).is_digit(radix.into()));
        if end == from || matches!(self.peek_at(end), b'.' | b'x') {
            return self.fail_expected("an integer");
        }
        let digits = Some(&self.rest()[from..end]).filter(|digits| digits.len() <= MAX_DIGITS);
        let Some(magnitude) = digits.and_then(|digits| ApInt::parse(digits, radix)) else {
            return self.fail(format!("the integer literal is longer than the limit of {MAX_DIGITS} digits"));
        };
        self.advance(end);
        Ok(match first {
            b's' => magnitude,
            b'-' => -&magnitude.zext(magnitude.bits() + 1),
            _ => magnitude.zext(magnitude.bits() + 1),
        })
    }
}
