//! Sequential access to the fields of a record, and the reader's error type.

use ir_core::ReadError;

/// An error in the input: its byte offset, if known, and its message. `BitstreamReader::for_each_entry` sets the
/// offset.
#[derive(Debug)]
pub(crate) struct BitcodeError(Box<(Option<usize>, String)>);

pub(crate) type ParseResult<T> = Result<T, BitcodeError>;

impl BitcodeError {
    /// Sets the byte offset of the error to `offset`, unless it is already set.
    #[cold]
    pub fn with_offset(mut self, offset: usize) -> BitcodeError {
        self.0.0.get_or_insert(offset);
        self
    }

    /// Creates an error with the result of `format`. It is out of line, to keep formatting code off the hot path.
    #[cold]
    #[inline(never)]
    pub fn from_fn(format: impl FnOnce() -> String) -> BitcodeError {
        format().into()
    }

    /// Names the record in a missing-field error, because [`Fields`] does not know which record it belongs to.
    #[cold]
    pub(super) fn with_record(mut self, block_id: u32, code: u32, field_count: usize) -> BitcodeError {
        if self.0.1 == TOO_FEW_FIELDS {
            self.0.1 = format!("a record with code {code} in block {block_id} has too few fields: {field_count}");
        }
        self
    }
}

impl From<String> for BitcodeError {
    #[cold]
    fn from(message: String) -> BitcodeError {
        BitcodeError(Box::new((None, message)))
    }
}

impl From<&str> for BitcodeError {
    #[cold]
    #[inline(never)]
    fn from(message: &str) -> BitcodeError {
        message.to_owned().into()
    }
}

impl From<BitcodeError> for ReadError {
    fn from(error: BitcodeError) -> ReadError {
        let (offset, message) = *error.0;
        ReadError { offset: offset.unwrap_or(0), message }
    }
}

/// Creates a [`BitcodeError`] from a format string and named arguments. The values are moved, not borrowed, so that
/// the caller can keep them in registers.
macro_rules! format_error {
    ($message:literal $(, $name:ident = $value:expr)* $(,)?) => {{
        $(let $name = $value;)*
        $crate::bits::BitcodeError::from_fn(move || format!($message))
    }};
}

/// Evaluates to `Ok(())` if `condition` is true, and otherwise to the error that [`format_error`] creates.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        if $condition { Ok(()) } else { Err($crate::bits::format_error!($($message)+)) }
    };
}

pub(crate) use {format_error, require};

const TOO_FEW_FIELDS: &str = "a record has too few fields";

/// The fields of a record that have not been consumed.
#[derive(Clone, Copy)]
pub(crate) struct Fields<'a>(pub &'a [u64]);

impl<'a> Fields<'a> {
    #[inline]
    pub fn len(&self) -> usize {
        self.0.len()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Consumes an optional trailing field.
    #[inline]
    pub fn take_optional(&mut self) -> Option<u64> {
        self.0.split_off_first().copied()
    }

    /// Consumes an optional trailing field that defaults to zero.
    #[inline]
    pub fn take_or_zero(&mut self) -> u64 {
        self.take_optional().unwrap_or(0)
    }

    #[inline]
    pub fn take(&mut self) -> ParseResult<u64> {
        Ok(self.take_optional().ok_or(TOO_FEW_FIELDS)?)
    }

    #[inline]
    pub fn take_u32(&mut self) -> ParseResult<u32> {
        let value = self.take()?;
        u32::try_from(value).map_err(|_| format_error!("the field value {value} exceeds 32 bits"))
    }

    /// Consumes a boolean field. Any nonzero value is true.
    #[inline]
    pub fn take_flag(&mut self) -> ParseResult<bool> {
        self.take().map(|number| number != 0)
    }

    /// Consumes an optional trailing boolean field that defaults to false.
    #[inline]
    pub fn take_flag_or_false(&mut self) -> bool {
        self.take_or_zero() != 0
    }

    /// Consumes the next `count` fields.
    pub fn take_slice(&mut self, count: u64) -> ParseResult<Fields<'a>> {
        Ok(Fields(usize::try_from(count).ok().and_then(|count| self.0.split_off(..count)).ok_or(TOO_FEW_FIELDS)?))
    }

    /// Consumes a count field, then that many fields.
    pub fn take_counted(&mut self) -> ParseResult<Fields<'a>> {
        let count = self.take()?;
        self.take_slice(count)
    }

    /// Consumes all remaining fields.
    #[inline]
    pub fn take_rest(&mut self) -> &'a [u64] {
        std::mem::take(&mut self.0)
    }

    /// Consumes all remaining fields, each truncated to a byte.
    pub fn take_text(&mut self) -> Vec<u8> {
        self.take_rest().iter().map(|&byte| byte as u8).collect()
    }
}
