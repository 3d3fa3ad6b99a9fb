//! Character classes, with scalar and SIMD tests.

use wide::u8x16;

/// Letters, digits and `_`.
pub(super) const WORD: u8 = 1;
/// [`WORD`] characters, `-`, `$` and `.`.
pub(super) const NAME: u8 = 2;
/// Whitespace, or the start of a comment.
pub(super) const TRIVIA: u8 = 4;
/// The start of a type suffix: `*`, `(`, or the `a` of `addrspace`.
pub(super) const TYPE_SUFFIX: u8 = 8;

static CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0;
    while byte < 256 {
        classes[byte] = match byte as u8 {
            b'a' => WORD | NAME | TYPE_SUFFIX,
            b'b'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' => WORD | NAME,
            b'-' | b'$' | b'.' => NAME,
            b' ' | b'\t' | b'\n' | b'\r' | b';' | b'/' => TRIVIA,
            b'*' | b'(' => TYPE_SUFFIX,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

/// Returns whether `byte` is in one of `classes`.
#[inline(always)]
pub(super) fn is_in_class(classes: u8, byte: u8) -> bool {
    CLASSES[usize::from(byte)] & classes != 0
}

#[inline(always)]
pub(super) fn match_byte(bytes: u8x16, byte: u8) -> u8x16 {
    bytes.simd_eq(u8x16::splat(byte))
}

#[inline(always)]
fn match_range(bytes: u8x16, first: u8, last: u8) -> u8x16 {
    let offsets = bytes - u8x16::splat(first);
    offsets.min(u8x16::splat(last - first)).simd_eq(offsets)
}

/// Returns a mask of the `bytes` that are in [`WORD`].
#[inline(always)]
pub(super) fn match_word_bytes(bytes: u8x16) -> u8x16 {
    match_range(bytes | u8x16::splat(0x20), b'a', b'z') | match_range(bytes, b'0', b'9') | match_byte(bytes, b'_')
}

/// Returns a mask of the `bytes` that are in [`NAME`].
#[inline(always)]
pub(super) fn match_name_bytes(bytes: u8x16) -> u8x16 {
    match_word_bytes(bytes) | match_range(bytes, b'-', b'.') | match_byte(bytes, b'$')
}

#[inline(always)]
pub(super) fn match_hex_digits(bytes: u8x16) -> u8x16 {
    match_range(bytes | u8x16::splat(0x20), b'a', b'f') | match_range(bytes, b'0', b'9')
}

/// Parses the one to seven digits at the start of the little-endian `bytes`. Returns their value and their count.
#[inline(always)]
pub(super) fn parse_short_number(bytes: u64) -> Option<(u32, usize)> {
    let digits = bytes ^ 0x3030_3030_3030_3030;
    let non_digits = (digits.wrapping_add(0x7676_7676_7676_7676) | digits) & 0x8080_8080_8080_8080;
    let len = non_digits.trailing_zeros() / 8;
    (1..8).contains(&len).then(|| {
        // SWAR: combine adjacent digits into groups of two, four, then eight.
        let pairs = ((digits << (64 - 8 * len)).wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
        let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
        ((fours.wrapping_mul(10_000 << 32 | 1) >> 32) as u32, len as usize)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn masks_agree_with_the_table() {
        for byte in 0..=255 {
            assert_eq!(match_word_bytes(u8x16::splat(byte)).to_bitmask() != 0, is_in_class(WORD, byte));
            assert_eq!(match_name_bytes(u8x16::splat(byte)).to_bitmask() != 0, is_in_class(NAME, byte));
        }
    }

    #[test]
    fn a_short_number_ends_at_any_other_byte() {
        let read = |text: &[u8]| parse_short_number(u64::from_le_bytes(*text.first_chunk().unwrap()));
        for (number, end) in (0..10_000_000u32).step_by(997).chain(0..1000).zip((0..=255u8).cycle()) {
            let digits = number.to_string();
            if !end.is_ascii_digit() {
                assert_eq!(read(&[digits.as_bytes(), &[end], b"999999"].concat()), Some((number, digits.len())));
            }
        }
        assert_eq!((read(b"12345678"), read(b"x1234567")), (None, None));
    }
}
