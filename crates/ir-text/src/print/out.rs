//! Appends keywords, numbers, names and strings to a buffer, without `core::fmt`.

pub(super) trait Out {
    fn buffer(&mut self) -> &mut Vec<u8>;

    #[inline(always)]
    fn put(&mut self, text: impl AsRef<[u8]>) {
        append(self.buffer(), text.as_ref(), text.as_ref().len());
    }

    #[inline(always)]
    fn put_if(&mut self, condition: bool, text: &str) {
        if condition {
            self.put(text);
        }
    }

    /// Prints `keyword` and a space.
    #[inline(always)]
    fn print_word(&mut self, keyword: &str) {
        self.put(keyword);
        self.put(" ");
    }

    /// Appends the first `len` of `bytes`. A fixed-size copy compiles to a few moves, and a variable-size copy to a
    /// call.
    #[inline(always)]
    fn put_prefix<const N: usize>(&mut self, bytes: &[u8; N], len: usize) {
        append(self.buffer(), bytes, len);
    }

    #[inline(always)]
    fn print_number(&mut self, number: impl Into<u64>) {
        let number = number.into();
        if number >= 100_000_000 {
            return self.print_long_number(number);
        }
        // SWAR: split into groups of four, two, then one digit within one word, with the first digit in the lowest
        // byte.
        let halves = (number / 10_000) | ((number % 10_000) << 32);
        let hundreds = ((halves * 10_486) >> 20) & 0x7f_0000_007f;
        let quarters = hundreds | ((halves - hundreds * 100) << 16);
        let tens = ((quarters * 103) >> 10) & 0x000f_000f_000f_000f;
        let digits = tens | ((quarters - tens * 10) << 8);
        let zeros = (digits | 1 << 56).trailing_zeros() / 8;
        self.put_prefix(&((digits | 0x3030_3030_3030_3030) >> (8 * zeros)).to_le_bytes(), 8 - zeros as usize);
    }

    #[inline(never)]
    fn print_long_number(&mut self, number: u64) {
        self.put(number.format_into(&mut core::fmt::NumBuffer::new()));
    }

    #[inline(always)]
    fn print_signed(&mut self, number: i64) {
        self.put_prefix(b"-", usize::from(number < 0));
        self.print_number(number.unsigned_abs());
    }

    /// Prints the lowest `digits` hexadecimal digits of `bits`.
    fn print_hex(&mut self, bits: u64, digits: u32) {
        self.buffer().extend((0..digits).rev().map(|digit| HEX[(bits >> (4 * digit)) as usize & 15]));
    }

    /// Prints `bytes` as a quoted, escaped string.
    fn print_string(&mut self, bytes: &[u8]) {
        self.put("\"");
        if are_all_bytes(bytes, is_printable) {
            self.put(bytes);
        } else {
            for &byte in bytes {
                let (formatted, len) = &ESCAPES[usize::from(byte)];
                self.put_prefix(formatted, usize::from(*len));
            }
        }
        self.put("\"");
    }

    /// Prints `bytes` quoted and, as in LLVM, unescaped, unless the result would not parse back.
    fn print_raw_string(&mut self, bytes: &[u8]) {
        if bytes.contains(&b'"') || bytes.contains(&b'\\') {
            return self.print_string(bytes);
        }
        self.put("\"");
        self.put(bytes);
        self.put("\"");
    }

    /// Prints the non-empty `name` without a sigil, quoted if necessary.
    #[inline]
    fn print_name(&mut self, name: &[u8]) {
        if are_all_bytes(name, is_identifier_byte) && !name[0].is_ascii_digit() {
            self.put(name)
        } else {
            self.print_string(name)
        }
    }

    /// Prints `!` and the escaped `name`.
    fn print_metadata_name(&mut self, name: &[u8]) {
        self.put("!");
        for (index, &byte) in name.iter().enumerate() {
            if (is_identifier_byte(byte) || byte == b'$') && (index > 0 || !byte.is_ascii_digit()) {
                self.put([byte]);
            } else {
                self.put("\\");
                self.print_hex(byte.into(), 2);
            }
        }
    }
}

/// Copies all of `bytes` to `buffer`, and keeps the first `kept_len`. `extend_from_slice` is not inlined into large
/// functions, where each literal then costs a call: a third more instructions for debug info.
#[inline(always)]
fn append(buffer: &mut Vec<u8>, bytes: &[u8], kept_len: usize) {
    #[cold]
    #[inline(never)]
    fn grow(buffer: &mut Vec<u8>, additional: usize) {
        buffer.reserve(additional);
    }
    if buffer.capacity() - buffer.len() < bytes.len() {
        grow(buffer, bytes.len());
    }
    let len = buffer.len();
    // SAFETY: the buffer has capacity for `bytes`, which cannot alias the mutably borrowed buffer, and the new length
    // covers only bytes that were written.
    unsafe {
        buffer.as_mut_ptr().add(len).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
        buffer.set_len(len + kept_len.min(bytes.len()));
    }
}

impl Out for Vec<u8> {
    #[inline(always)]
    fn buffer(&mut self) -> &mut Vec<u8> {
        self
    }
}

impl Out for super::Writer<'_> {
    #[inline(always)]
    fn buffer(&mut self) -> &mut Vec<u8> {
        &mut self.out
    }
}

const HEX: &[u8; 16] = b"0123456789ABCDEF";

static ESCAPES: [([u8; 4], u8); 256] = {
    let mut escapes = [([0; 4], 0); 256];
    let mut byte = 0;
    while byte < 256 {
        escapes[byte] = match byte as u8 {
            plain if is_printable(plain) => ([plain, 0, 0, 0], 1),
            b'\\' => ([b'\\', b'\\', 0, 0], 2),
            _ => ([b'\\', HEX[byte >> 4], HEX[byte & 15], 0], 3),
        };
        byte += 1;
    }
    escapes
};

#[inline(always)]
const fn is_printable(byte: u8) -> bool {
    (byte.wrapping_sub(b' ') < 95) & (byte != b'"') & (byte != b'\\')
}

#[inline(always)]
fn is_identifier_byte(byte: u8) -> bool {
    let is_letter = (byte | 0x20).wrapping_sub(b'a') < 26;
    is_letter | ((byte.wrapping_sub(b'-') < 13) & (byte != b'/')) | (byte == b'_')
}

/// Returns whether all `bytes` satisfy `predicate`, which must be branch-free so that 16 bytes are tested at a time.
/// Overlapping loads avoid a remainder loop.
#[inline(always)]
fn are_all_bytes(bytes: &[u8], predicate: impl Fn(u8) -> bool) -> bool {
    let test = |chunk: &[u8; 16]| chunk.iter().fold(true, |all, &byte| all & predicate(byte));
    if let Some(last) = bytes.last_chunk() {
        for chunk in bytes.as_chunks().0 {
            if !test(chunk) {
                return false;
            }
        }
        return test(last);
    }
    let ends = if let (Some(first), Some(last)) = (bytes.first_chunk(), bytes.last_chunk()) {
        u128::from(u64::from_le_bytes(*first)) << 64 | u128::from(u64::from_le_bytes(*last))
    } else if let (Some(first), Some(last)) = (bytes.first_chunk(), bytes.last_chunk()) {
        let packed = u128::from(u32::from_le_bytes(*first)) << 32 | u128::from(u32::from_le_bytes(*last));
        packed << 64 | packed
    } else {
        return bytes.iter().all(|&byte| predicate(byte));
    };
    test(&ends.to_le_bytes())
}

#[cfg(test)]
mod tests {
    use super::Out;

    #[test]
    fn numbers_match_core_fmt() {
        let around_powers = (0..20).flat_map(|exponent| [10u64.pow(exponent) - 1, 10u64.pow(exponent)]);
        for number in (0..200_000_000).step_by(9_973).chain(0..20_000).chain(around_powers).chain([u64::MAX]) {
            let mut text = Vec::new();
            text.print_number(number);
            text.print_signed(number as i64 | i64::MIN);
            assert_eq!(text, format!("{number}{}", number as i64 | i64::MIN).as_bytes());
        }
    }

    #[test]
    fn names_with_a_non_identifier_byte_are_quoted() {
        for (len, byte) in (1..40).flat_map(|len| (0..=255u8).map(move |byte| (len, byte))) {
            for position in 0..len {
                let (mut name, mut text) = (vec![b'a'; len], Vec::new());
                name[position] = byte;
                text.print_name(&name);
                let is_unquoted =
                    byte.is_ascii_alphabetic() || b"-._".contains(&byte) || byte.is_ascii_digit() && position > 0;
                assert_eq!(text == name, is_unquoted, "{name:?}");
            }
        }
    }
}
