//! The bitstream container. A block contains records and nested blocks; a record is a code and a list of integer
//! fields.

mod fields;
mod reader;
mod records;
mod writer;

pub(crate) use fields::{BitcodeError, Fields, ParseResult, format_error, require};
pub(crate) use reader::{BitstreamReader, BlockSpan, Entry, Record, read_vbr6_list};
pub(crate) use records::{AbbreviationSet, BlockWriter};
pub(crate) use writer::BitstreamWriter;

const END_BLOCK: u64 = 0;
const ENTER_BLOCK: u64 = 1;
const DEFINE_ABBREVIATION: u64 = 2;
const UNABBREVIATED: u64 = 3;
const FIRST_ABBREVIATION: u64 = 4;

/// The ID of the `BLOCKINFO` block, which defines abbreviations for other blocks.
pub(crate) const BLOCK_INFO: u32 = 0;
const SET_BLOCK_ID: u32 = 1;

const FIXED: u64 = 1;
const VBR: u64 = 2;
const ARRAY: u64 = 3;
const CHAR6: u64 = 4;
const BLOB: u64 = 5;

const CHAR6_ALPHABET: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";

/// The continuation bits of eight consecutive VBR6 chunks.
const VBR6_CONTINUATIONS: u64 = 0x8208_2082_0820;

/// The encoding of one scalar field in an abbreviation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Encoding {
    /// A constant that occupies no bits in the record.
    Literal(u64),
    /// A fixed width of 1 to 32 bits.
    Fixed(u8),
    /// Variable-width chunks of 2 to 32 bits, in which the highest bit is the continuation bit.
    Vbr(u8),
    /// A 6-bit index into [`CHAR6_ALPHABET`].
    Char6,
}

/// The variable-length operand that follows the scalar fields of an abbreviated record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tail {
    None,
    Array(Encoding),
    Blob,
    /// The definition is malformed, which is an error only if a record uses it.
    Invalid,
}

/// A compact encoding for records.
#[derive(Clone, Debug)]
pub(crate) struct Abbreviation {
    code: Encoding,
    fields: Vec<Encoding>,
    tail: Tail,
}

/// Moves the sign of `value` into the lowest bit, so that small magnitudes have short VBR encodings.
#[inline]
pub(crate) fn encode_signed(value: i64) -> u64 {
    value.unsigned_abs() << 1 | u64::from(value < 0)
}

/// The inverse of [`encode_signed`].
#[inline]
pub(crate) fn decode_signed(encoded: u64) -> i64 {
    match encoded {
        1 => i64::MIN,
        _ if encoded & 1 == 1 => -((encoded >> 1) as i64),
        _ => (encoded >> 1) as i64,
    }
}
