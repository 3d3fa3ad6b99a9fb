//! Parses literals: integers of up to 64 bits, strings and names.

use std::borrow::Cow;

use super::{Cursor, ParseResult, escape_for_message};
use crate::read::classes::{self, NAME, is_in_class, match_byte};

/// The identifier after `%`, `@` or `$`, or before the colon of a label.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(in crate::read) enum Name<'a> {
    Number(u32),
    Text(Cow<'a, [u8]>),
}

impl Name<'_> {
    /// Formats the name in quotes, prefixed with `sigil`, for error messages.
    pub fn format_with_sigil(&self, sigil: char) -> String {
        match self {
            Name::Number(number) => format!("'{sigil}{number}'"),
            Name::Text(text) => format!("'{sigil}{}'", escape_for_message(text)),
        }
    }
}

impl<'a> Cursor<'a> {
    /// Scans decimal digits at the relative offset `from`. Returns their value, unless it overflows, and their relative
    /// end offset.
    #[inline(always)]
    pub fn scan_digits(&self, from: usize) -> (Option<u64>, usize) {
        match classes::parse_short_number(if from == 0 { self.head } else { self.load_u64(self.offset + from) }) {
            Some((value, len)) => (Some(value.into()), from + len),
            None => self.scan_long_digits(from),
        }
    }

    fn scan_long_digits(&self, from: usize) -> (Option<u64>, usize) {
        let end = self.scan_while(from, |byte| byte.is_ascii_digit());
        let push = |value: u64, digit: &u8| value.checked_mul(10)?.checked_add((digit - b'0').into());
        let digits = self.rest().get(from..end).filter(|digits| !digits.is_empty());
        (digits.and_then(|digits| digits.iter().try_fold(0, push)), end)
    }

    pub fn parse_span<T: std::str::FromStr>(&self, from: usize, end: usize) -> Option<T> {
        str::from_utf8(self.rest().get(from..end)?).ok()?.parse().ok()
    }

    /// Parses an unsigned integer of at most `max`.
    #[inline(always)]
    pub fn parse_unsigned(&mut self, max: u64) -> ParseResult<u64> {
        match self.scan_digits(0) {
            (Some(value), end) if value <= max => {
                self.advance(end);
                Ok(value)
            }
            _ => self.parse_hex_unsigned(max),
        }
    }

    #[cold]
    fn parse_hex_unsigned(&mut self, max: u64) -> ParseResult<u64> {
        let hex = |word: &[u8]| u64::from_str_radix(str::from_utf8(word.strip_prefix(b"u0x")?).ok()?, 16).ok();
        let value = self.eat_keyword(|word| hex(word).filter(|&value| value <= max));
        value.map_or_else(|| self.fail_expected(&format!("a number from 0 to {max}")), Ok)
    }

    pub fn parse_u32(&mut self) -> ParseResult<u32> {
        Ok(self.parse_unsigned(u32::MAX.into())? as u32)
    }

    /// Parses a signed integer from `min` to `max`.
    pub fn parse_signed(&mut self, min: i64, max: i64) -> ParseResult<i64> {
        let is_negative = self.peek() == b'-';
        let (magnitude, end) = self.scan_digits(is_negative.into());
        let value = magnitude.map(|magnitude| if is_negative { -i128::from(magnitude) } else { magnitude.into() });
        match value.filter(|value| (min.into()..=max.into()).contains(value)) {
            Some(value) => {
                self.advance(end);
                Ok(value as i64)
            }
            None => self.fail_expected(&format!("a number from {min} to {max}")),
        }
    }

    /// Parses a quoted string, and decodes its escapes.
    #[inline]
    pub fn parse_string(&mut self) -> ParseResult<Cow<'a, [u8]>> {
        let [b'"', rest @ ..] = self.rest() else { return self.fail_expected("a string") };
        let len = self.scan_while_simd(1, |bytes| !(match_byte(bytes, b'"') | match_byte(bytes, b'\\'))) - 1;
        if rest.get(len) == Some(&b'"') {
            self.advance(len + 2);
            return Ok(Cow::Borrowed(&rest[..len]));
        }
        let Some(len) = memchr::memchr(b'"', rest) else { return self.fail("unterminated string") };
        self.advance(len + 2);
        Ok(Cow::Owned(unescape(&rest[..len])))
    }

    /// Parses the sigil at the cursor and the name after it.
    #[inline(always)]
    pub fn parse_name(&mut self) -> ParseResult<Name<'a>> {
        if self.peek_second().is_ascii_digit() {
            return self.parse_number_after_sigil().map(Name::Number);
        }
        let bare = self.peek_bare_name_at(1);
        if bare.is_empty() {
            self.seek(self.offset + 1);
            return self.parse_quoted_name().map(Name::Text);
        }
        self.advance(1 + bare.len());
        Ok(Name::Text(Cow::Borrowed(bare)))
    }

    #[inline(always)]
    pub fn parse_number_after_sigil(&mut self) -> ParseResult<u32> {
        match self.scan_digits(1) {
            (Some(number @ ..0xffff_ffff), end) => {
                self.advance(end);
                Ok(number as u32)
            }
            _ => self.fail_expected("a number below 4294967295"),
        }
    }

    pub fn parse_quoted_name(&mut self) -> ParseResult<Cow<'a, [u8]>> {
        let start = self.offset;
        if self.peek() != b'"' {
            return self.fail_expected("a name");
        }
        let name = self.parse_string()?;
        if memchr::memchr(0, &name).is_some() {
            self.fail_at(start, "a name cannot contain a NUL byte")
        } else {
            Ok(name)
        }
    }

    /// Parses `$` and a name.
    pub fn parse_comdat_name(&mut self) -> ParseResult<Cow<'a, [u8]>> {
        let start = self.offset;
        match if self.peek() == b'$' { Some(self.parse_name()?) } else { None } {
            Some(Name::Text(name)) => Ok(name),
            _ => self.fail_at(start, "expected '$' and the name of a comdat"),
        }
    }

    /// Parses `!` and a name.
    #[inline]
    pub fn parse_metadata_name(&mut self) -> ParseResult<Cow<'a, [u8]>> {
        let mut name = self.peek_bare_name_at(1);
        let has_escapes = self.peek_at(1 + name.len()) == b'\\';
        if has_escapes {
            name = &self.rest()[1..self.scan_while(1, |byte| is_in_class(NAME, byte) || byte == b'\\')];
        }
        if self.peek() != b'!' || name.first().is_none_or(u8::is_ascii_digit) {
            return self.fail_expected("'!' and a name");
        }
        self.advance(1 + name.len());
        Ok(if has_escapes { Cow::Owned(unescape(name)) } else { Cow::Borrowed(name) })
    }
}

/// Decodes `\\` and `\XX` in `text`. Any other backslash is literal.
fn unescape(mut text: &[u8]) -> Vec<u8> {
    let mut decoded = Vec::with_capacity(text.len());
    let hex = |digit: u8| char::from(digit).to_digit(16);
    while let Some(plain) = text.iter().position(|&byte| byte == b'\\') {
        decoded.extend_from_slice(&text[..plain]);
        let (byte, len) = match text[plain + 1..] {
            [b'\\', ..] => (b'\\', 2),
            [high, low, ..] => hex(high).zip(hex(low)).map_or((b'\\', 1), |(high, low)| ((high << 4 | low) as u8, 3)),
            _ => (b'\\', 1),
        };
        decoded.push(byte);
        text = &text[plain + len..];
    }
    decoded.extend_from_slice(text);
    decoded
}
