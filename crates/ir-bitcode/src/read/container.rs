//! Reads the top-level structure around the module block: the wrapper, the identification block and the string table.

use std::cell::Cell;
use std::ops::RangeInclusive;

use ir_core::LlvmVersion;

use super::check_expansion;
use crate::bits::{BLOCK_INFO, BitcodeError, BitstreamReader, BlockSpan, Fields, ParseResult, format_error, require};
use crate::format::codes::{block, identification};
use crate::format::{SIGNATURE, WRAPPER_SIGNATURE};

const RELEASES: RangeInclusive<u32> = 14..=LlvmVersion::LATEST.number();

pub(super) struct Container<'a> {
    pub stream: BitstreamReader<'a>,
    pub module: BlockSpan,
    string_table: Option<&'a [u8]>,
    /// The total length of the strings read from the string table. They may overlap.
    string_bytes: Cell<usize>,
}

impl<'a> Container<'a> {
    /// Locates the top-level blocks in `bytes`. Sets `producer` as soon as it is known, so that an error can name it.
    pub fn open(bytes: &'a [u8], producer: &mut Option<Vec<u8>>) -> ParseResult<Container<'a>> {
        let stream = strip_wrapper(bytes)?;
        let (mut module, mut string_table) = (None, None);
        for top_block in stream.top_level_blocks() {
            let top_block = top_block?;
            let at_block = |error: BitcodeError| error.with_offset(stream.offset(top_block));
            match top_block.id {
                block::IDENTIFICATION | block::MODULE if module.is_some() => {
                    return Err(at_block("the file contains more than one module".into()));
                }
                block::IDENTIFICATION => read_identification(&stream, top_block, producer)?,
                block::MODULE => module = Some(top_block),
                BLOCK_INFO if module.is_none() => stream.read_block_info(top_block).map_err(at_block)?,
                block::STRING_TABLE => string_table = string_table.or(Some(stream.read_first_blob(top_block)?)),
                // An index of the module's symbols, which a linker can rebuild.
                block::SYMBOL_TABLE => {}
                _ => return Err(at_block(top_block.unexpected_error())),
            }
        }
        let module =
            module.ok_or_else(|| BitcodeError::from("the file has no module block").with_offset(bytes.len()))?;
        Ok(Container { stream, module, string_table, string_bytes: Cell::new(0) })
    }

    /// Reads an offset and a length from `fields`, and returns that range of the string table.
    pub fn read_string(&self, fields: &mut Fields<'_>) -> ParseResult<&'a [u8]> {
        let (offset, len) = (fields.take_u32()? as usize, fields.take_u32()? as usize);
        let table: &[u8] = self.string_table.or((len == 0).then_some(&[])).ok_or("the file has no string table")?;
        let string = table.get(offset..).and_then(|rest| rest.get(..len)).ok_or_else(|| {
            format_error!(
                "a name of {len} bytes at offset {offset} exceeds the string table of {size} bytes",
                size = table.len()
            )
        })?;
        self.string_bytes.update(|bytes| bytes + len);
        check_expansion(self.string_bytes.get(), self.stream.len(), "name bytes").map(|()| string)
    }
}

fn strip_wrapper(bytes: &[u8]) -> ParseResult<BitstreamReader<'_>> {
    let (mut inner, mut base_offset) = (bytes, 0);
    if bytes.starts_with(&WRAPPER_SIGNATURE) {
        let truncated = || {
            format_error!("the file has {len} bytes, fewer than its wrapper header requires", len = bytes.len())
                .with_offset(bytes.len())
        };
        let &[_, _, offset, size, _, ..] = bytes.as_chunks().0 else { return Err(truncated()) };
        base_offset = u32::from_le_bytes(offset) as usize;
        inner = bytes
            .get(base_offset..)
            .and_then(|rest| rest.get(..u32::from_le_bytes(size) as usize))
            .ok_or_else(truncated)?;
    }
    require!(
        inner.starts_with(&SIGNATURE),
        "expected the bitcode signature 'BC\\xc0\\xde', found '{found}'",
        found = inner[..inner.len().min(4)].escape_ascii()
    )
    .map_err(|error| error.with_offset(base_offset))?;
    Ok(BitstreamReader::new(inner, base_offset))
}

/// Reads the identification block into `producer`. Only LLVM's release number is checked: other producers use their own
/// versioning, so only their records can be rejected.
fn read_identification(
    stream: &BitstreamReader<'_>,
    block: BlockSpan,
    producer: &mut Option<Vec<u8>>,
) -> ParseResult<()> {
    stream.for_each_record(block, |record| match record.code {
        identification::PRODUCER => {
            let name = producer.insert(record.fields.take_text());
            let release = parse_release(name);
            let (first, last) = RELEASES.into_inner();
            let is_supported = release.is_none_or(|release| RELEASES.contains(&release));
            require!(is_supported, "only LLVM {first} to {last} are supported")
        }
        identification::EPOCH => {
            let epoch = record.fields.take()?;
            require!(epoch == 0, "the bitcode epoch is {epoch}, expected 0")
        }
        _ => Err(record.unknown_code_error("the identification block")),
    })
}

/// Returns the major version in `producer`, if the producer is LLVM.
pub(super) fn parse_release(producer: &[u8]) -> Option<u32> {
    let digits: &[u8] = producer.strip_prefix(b"LLVM")?.split(|byte| !byte.is_ascii_digit()).next()?;
    str::from_utf8(digits).ok()?.parse().ok()
}
