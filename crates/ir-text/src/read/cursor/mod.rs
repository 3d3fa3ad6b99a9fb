//! The scanner. There is no token stream: the parser tests for the tokens that it expects, and between calls the cursor
//! is always at the first byte of a token.

mod errors;
mod literals;

pub(super) use errors::{ParseError, ParseResult, escape_for_message};
pub(super) use literals::Name;
use wide::u8x16;

use super::classes::{self, NAME, TRIVIA, WORD, is_in_class, match_byte};

pub(super) struct Cursor<'a> {
    pub text: &'a [u8],
    offset: usize,
    /// The eight bytes at the cursor, cached so that most tests need no load from `text`.
    head: u64,
    pub parse_error: Option<ParseError>,
}

/// Loads the 16 bytes of `text` at `offset`, zero-padded past the end.
#[inline(always)]
fn load_window(text: &[u8], offset: usize) -> [u8; 16] {
    #[cold]
    fn load_padded_window(text: &[u8], offset: usize) -> [u8; 16] {
        std::array::from_fn(|index| text.get(offset + index).copied().unwrap_or(0))
    }
    // Offsets are below 2^32, and the truncation eliminates an overflow check.
    let offset = offset as u32 as usize;
    text.get(offset..offset + 16)
        .and_then(<[u8]>::first_chunk)
        .map_or_else(|| load_padded_window(text, offset), |bytes| *bytes)
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a [u8], offset: usize) -> Cursor<'a> {
        let mut cursor = Cursor { text, offset, head: 0, parse_error: None };
        cursor.seek(offset);
        cursor
    }

    #[inline(always)]
    pub fn offset(&self) -> usize {
        self.offset
    }

    #[inline(always)]
    pub fn seek(&mut self, offset: usize) {
        (self.offset, self.head) = (offset, self.load_u64(offset));
    }

    #[inline(always)]
    fn load_u64(&self, offset: usize) -> u64 {
        u128::from_le_bytes(load_window(self.text, offset)) as u64
    }

    /// Returns the next eight bytes as a little-endian integer.
    #[inline(always)]
    pub fn head(&self) -> u64 {
        self.head
    }

    /// Returns the byte at the relative offset `distance`, or zero past the end.
    #[inline(always)]
    pub fn peek_at(&self, distance: usize) -> u8 {
        self.text.get(self.offset + distance).copied().unwrap_or(0)
    }

    #[inline(always)]
    pub fn peek_second(&self) -> u8 {
        (self.head >> 8) as u8
    }

    /// Returns whether the remaining input starts with `text`. It is fastest if `text` is a literal.
    #[inline(always)]
    pub fn starts_with(&self, text: &str) -> bool {
        let (first, rest) = text.as_bytes().split_at(text.len().min(8));
        let (mut bytes, mut mask) = ([0; 8], [0; 8]);
        bytes[..first.len()].copy_from_slice(first);
        mask[..first.len()].fill(0xff);
        self.head & u64::from_le_bytes(mask) == u64::from_le_bytes(bytes)
            && (rest.is_empty() || self.rest().starts_with(text.as_bytes()))
    }

    /// Consumes all but the last byte of `text` if the input matches it exactly. The last byte must start a token.
    #[inline(always)]
    pub fn eat_up_to_last(&mut self, text: &str) -> bool {
        let found = self.starts_with(text);
        if found {
            self.seek(self.offset + text.len() - 1);
        }
        found
    }

    #[inline(always)]
    pub fn peek(&self) -> u8 {
        self.head as u8
    }

    #[inline(always)]
    pub fn rest(&self) -> &'a [u8] {
        self.text.get(self.offset..).unwrap_or_default()
    }

    pub fn is_at_end(&self) -> bool {
        self.offset >= self.text.len()
    }

    /// Skips `len` bytes, which must end a token, and the trivia after them.
    #[inline(always)]
    pub fn advance(&mut self, len: usize) {
        let end = (self.offset + len) as u32 as usize;
        match self.text.get(end..end + 9) {
            Some([b' ', next @ ..]) | Some([next @ .., _]) if !is_in_class(TRIVIA, next[0]) => {
                self.offset = end + usize::from(self.text[end] == b' ');
                self.head = next.first_chunk().map_or(0, |&bytes| u64::from_le_bytes(bytes));
            }
            _ => self.skip_trivia(end),
        }
    }

    /// Moves to the first token at or after `offset`.
    #[inline(never)]
    pub fn skip_trivia(&mut self, offset: usize) {
        match self.text.get(offset..).and_then(<[u8]>::first_chunk::<11>) {
            Some([b'\n', b' ', b' ', next @ ..]) if !is_in_class(TRIVIA, next[0]) => {
                (self.offset, self.head) = (offset + 3, u64::from_le_bytes(*next))
            }
            Some([b'\n', next @ .., _, _]) if !is_in_class(TRIVIA, next[0]) => {
                (self.offset, self.head) = (offset + 1, u64::from_le_bytes(*next))
            }
            _ => self.skip_trivia_slow(offset),
        }
    }

    #[inline(never)]
    fn skip_trivia_slow(&mut self, mut offset: usize) {
        loop {
            let bytes = u8x16::from_array(load_window(self.text, offset));
            let spaces = match_byte(bytes, b' ') | match_byte(bytes, b'\n');
            offset += spaces.to_bitmask().trailing_ones() as usize;
            self.seek(offset);
            if !is_in_class(TRIVIA, self.peek()) {
                return;
            }
            offset += match self.peek() {
                b';' => self.scan_while_simd(0, |bytes| !(match_byte(bytes, b'\n') | match_byte(bytes, b'\r'))),
                b'/' => match self.scan_block_comment() {
                    Some(len) => len,
                    None => return,
                },
                _ => 1,
            };
        }
    }

    #[cold]
    fn scan_block_comment(&self) -> Option<usize> {
        memchr::memmem::find(self.rest().strip_prefix(b"/*")?, b"*/").map(|len| len + 4)
    }

    /// Like [`Cursor::scan_while`], but `predicate` tests 16 bytes at a time.
    #[inline(always)]
    pub fn scan_while_simd(&self, mut len: usize, predicate: impl Fn(u8x16) -> u8x16) -> usize {
        loop {
            let match_count = predicate(u8x16::from_array(load_window(self.text, self.offset + len)))
                .to_bitmask()
                .trailing_ones() as usize;
            len += match_count;
            if match_count < 16 {
                return len;
            } else if self.offset + len >= self.text.len() {
                return self.rest().len();
            }
        }
    }

    /// Returns the relative offset of the next `first` or `second` byte, if it is within 128 bytes.
    #[inline(always)]
    pub fn find_nearby(&self, [first, second]: [u8; 2]) -> Option<usize> {
        (0..8).find_map(|step| {
            let bytes = u8x16::from_array(load_window(self.text, self.offset + 16 * step));
            let found = (match_byte(bytes, first) | match_byte(bytes, second)).to_bitmask();
            (found != 0).then(|| 16 * step + found.trailing_zeros() as usize)
        })
    }

    /// Returns the relative offset of the first byte at or after `from` that does not satisfy `predicate`.
    #[inline(always)]
    pub fn scan_while(&self, from: usize, predicate: impl Fn(u8) -> bool) -> usize {
        let rest = self.text.get(self.offset + from..).unwrap_or_default();
        from + rest.iter().position(|&byte| !predicate(byte)).unwrap_or(rest.len())
    }

    /// Returns the letters, digits and underscores at the cursor.
    #[inline(always)]
    pub fn peek_word(&self) -> &'a [u8] {
        self.peek_word_at(0)
    }

    #[inline(always)]
    pub fn peek_word_at(&self, from: usize) -> &'a [u8] {
        self.rest().get(from..self.scan_while_simd(from, classes::match_word_bytes)).unwrap_or_default()
    }

    /// Like [`Cursor::peek_word_at`], but also accepts `-`, `$` and `.`.
    #[inline(always)]
    pub fn peek_bare_name_at(&self, from: usize) -> &'a [u8] {
        self.rest().get(from..self.scan_while_simd(from, classes::match_name_bytes)).unwrap_or_default()
    }

    #[inline(always)]
    pub fn eat(&mut self, punctuation: u8) -> bool {
        let found = self.peek() == punctuation;
        if found {
            self.advance(1);
        }
        found
    }

    #[inline(always)]
    pub fn expect(&mut self, punctuation: u8) -> ParseResult<()> {
        if self.eat(punctuation) { Ok(()) } else { self.fail_expected_token(&[punctuation]) }
    }

    #[inline(always)]
    pub fn is_at(&self, keyword: &str) -> bool {
        let next =
            || if keyword.len() < 8 { (self.head >> (8 * keyword.len())) as u8 } else { self.peek_at(keyword.len()) };
        self.starts_with(keyword) && !is_in_class(WORD, next())
    }

    #[inline(always)]
    pub fn eat_word(&mut self, keyword: &str) -> bool {
        let found = self.is_at(keyword);
        if found {
            self.advance(keyword.len());
        }
        found
    }

    #[inline(always)]
    pub fn expect_word(&mut self, keyword: &str) -> ParseResult<()> {
        if self.eat_word(keyword) { Ok(()) } else { self.fail_expected_token(keyword.as_bytes()) }
    }

    pub fn eat_ellipsis(&mut self) -> bool {
        let found = self.starts_with("...");
        if found {
            self.advance(3);
        }
        found
    }

    pub fn is_at_struct_body(&mut self) -> bool {
        let start = self.offset;
        self.eat(b'<');
        let found = self.peek() == b'{';
        self.seek(start);
        found
    }

    /// Consumes the next word if `lookup` returns a value for it.
    #[inline(always)]
    pub fn eat_keyword<T>(&mut self, lookup: impl FnOnce(&[u8]) -> Option<T>) -> Option<T> {
        let word = self.peek_word();
        lookup(word).inspect(|_| self.advance(word.len()))
    }

    #[inline(always)]
    pub fn expect_keyword<T>(&mut self, description: &str, lookup: impl FnOnce(&[u8]) -> Option<T>) -> ParseResult<T> {
        self.eat_keyword(lookup).map_or_else(|| self.fail_expected(description), Ok)
    }

    /// Returns the next token, delimited by character classes alone.
    pub fn peek_token(&self) -> &'a [u8] {
        let (rest, sigil) = (self.rest(), usize::from(matches!(self.peek(), b'%' | b'@' | b'$' | b'!' | b'^' | b'#')));
        let len = match self.peek_at(sigil) {
            b'"' => memchr::memchr(b'"', &rest[sigil + 1..]).map_or(rest.len(), |len| sigil + len + 2),
            // An unterminated comment.
            b'/' if sigil == 0 && self.peek_at(1) == b'*' => rest.len(),
            _ => self.scan_while(sigil, |byte| is_in_class(NAME, byte) || byte == b'\\').max(1),
        };
        &rest[..len.min(rest.len())]
    }

    pub fn skip_token(&mut self) {
        self.advance(self.peek_token().len());
    }
}
