//! Parse errors.

use super::Cursor;

/// Signals that parsing failed; the cursor stores the error. It is zero-sized, so that results are returned in
/// registers.
pub(in crate::read) struct ParseFailed;
pub(in crate::read) type ParseResult<T> = Result<T, ParseFailed>;

/// An error in the input. Of several, the minimum by `Ord` is reported.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::read) struct ParseError {
    /// Whether the error is an undefined name. Any other error may have caused it, so those sort first.
    pub is_undefined_name: bool,
    pub offset: usize,
    pub message: String,
}

impl ParseError {
    pub fn new(offset: usize, message: impl Into<String>) -> ParseError {
        ParseError { is_undefined_name: false, offset, message: message.into() }
    }

    pub fn undefined(offset: usize, description: impl std::fmt::Display) -> ParseError {
        ParseError { is_undefined_name: true, offset, message: format!("{description} is not defined") }
    }
}

/// Escapes control characters in `text` and truncates it, for quoting in a one-line message.
pub(in crate::read) fn escape_for_message(text: &[u8]) -> String {
    let prefix = String::from_utf8_lossy(&text[..text.len().min(200)]);
    let escape = |c: char| if c.is_control() { c.escape_default().to_string() } else { c.to_string() };
    prefix.chars().map(escape).chain((text.len() > 200).then(|| "...".to_owned())).collect()
}

impl Cursor<'_> {
    pub fn take_error(&mut self) -> ParseError {
        self.parse_error.take().expect("a failed parse must store its error in the cursor")
    }

    #[cold]
    pub fn raise<T>(&mut self, parse_error: ParseError) -> ParseResult<T> {
        self.parse_error = Some(parse_error);
        Err(ParseFailed)
    }

    #[cold]
    pub fn fail_at<T>(&mut self, offset: usize, message: impl Into<String>) -> ParseResult<T> {
        self.raise(ParseError::new(offset, message))
    }

    #[cold]
    pub fn fail<T>(&mut self, message: impl Into<String>) -> ParseResult<T> {
        self.fail_at(self.offset, message)
    }

    /// Converts the message in `result` to a parse error at `offset`.
    #[inline(always)]
    pub fn check<T>(&mut self, offset: usize, result: Result<T, &'static str>) -> ParseResult<T> {
        result.or_else(|message| self.fail_at(offset, message))
    }

    #[inline(always)]
    pub fn require(&mut self, offset: usize, condition: bool, message: &'static str) -> ParseResult<()> {
        if condition { Ok(()) } else { self.fail_at(offset, message) }
    }

    /// Like [`Cursor::require`], but calls `message` to format the error only if `condition` is false.
    #[inline(always)]
    pub fn require_with(
        &mut self,
        offset: usize,
        condition: bool,
        message: impl FnOnce() -> String,
    ) -> ParseResult<()> {
        if condition { Ok(()) } else { self.fail_with(offset, message) }
    }

    /// Reports the result of `message` at `offset`. It is out of line, to keep formatting code off the hot path.
    #[cold]
    #[inline(never)]
    pub fn fail_with<T>(&mut self, offset: usize, message: impl FnOnce() -> String) -> ParseResult<T> {
        self.fail_at(offset, message())
    }

    #[cold]
    pub(super) fn fail_expected_token<T>(&mut self, token: &[u8]) -> ParseResult<T> {
        self.fail_expected(&format!("'{}'", escape_for_message(token)))
    }

    #[cold]
    pub fn fail_expected<T>(&mut self, description: &str) -> ParseResult<T> {
        let found = match self.rest() {
            [] => "the end of the input".to_owned(),
            [b'/', b'*', ..] => "an unterminated comment".to_owned(),
            [b'"', ..] => "a string".to_owned(),
            rest @ [0x80..=0xff, ..] => {
                match rest.utf8_chunks().next().and_then(|chunk| chunk.valid().chars().next()) {
                    Some(character) => {
                        format!(
                            "the character U+{:04X}, which is valid only in strings and comments",
                            u32::from(character)
                        )
                    }
                    None => format!("the byte 0x{:02X}", rest[0]),
                }
            }
            _ => format!("'{}'", escape_for_message(self.peek_token())),
        };
        self.fail(format!("expected {description}, found {found}"))
    }
}
