//! Bitcode as a tree of blocks and records, for tests and fuzzers that need malformed files.

use crate::bits::{
    AbbreviationSet, BLOCK_INFO, BitstreamReader, BitstreamWriter, BlockSpan, BlockWriter, Encoding, Entry,
    ParseResult, Tail,
};
use crate::format::codes::{block, metadata, module};
use crate::format::{SIGNATURE, TOP_LEVEL_WIDTH};

/// Valid files have a depth of three.
const MAX_DEPTH: usize = 8;

/// A block or a record.
#[derive(Clone, Debug)]
pub enum Item {
    /// The block ID and the contents.
    Block(u32, Vec<Item>),
    /// The record code, the fields and the blob, which is empty if there is none.
    Record(u32, Vec<u64>, Vec<u8>),
}

/// Reads the top-level blocks of `bytes`, without position-dependent data: abbreviations, offsets and indices. Returns
/// `None` if the container is malformed or has a wrapper.
pub fn read_blocks(bytes: &[u8]) -> Option<Vec<Item>> {
    let stream = BitstreamReader::new(Some(bytes).filter(|bytes| bytes.starts_with(&SIGNATURE))?, 0);
    let blocks = stream
        .top_level_blocks()
        .filter(|top_block| !matches!(top_block, Ok(BlockSpan { id: block::SYMBOL_TABLE, .. })));
    blocks.map(|top_block| read_block(&stream, top_block?, 0)).collect::<ParseResult<_>>().ok()
}

fn read_block(stream: &BitstreamReader<'_>, span: BlockSpan, depth: usize) -> ParseResult<Item> {
    let mut items = Vec::new();
    stream.for_each_entry(span, |entry| {
        match entry {
            Entry::Block(inner) => match (span.id, inner.id) {
                (_, BLOCK_INFO) => stream.read_block_info(inner)?,
                (block::MODULE, block::NAMES) => {}
                _ if depth == MAX_DEPTH => return Err(inner.unexpected_error()),
                _ => items.push(read_block(stream, inner, depth + 1)?),
            },
            Entry::Record(record) => match (span.id, record.code, record.fields.take_rest()) {
                (block::MODULE, module::NAMES_OFFSET, _)
                | (block::METADATA, metadata::INDEX | metadata::INDEX_OFFSET, _) => {}
                (_, code @ ..256, fields) => items.push(Item::Record(code, fields.to_vec(), record.blob.to_vec())),
                _ => return Err(record.unknown_code_error("a record")),
            },
        }
        Ok(())
    })?;
    Ok(Item::Block(span.id, items))
}

/// Writes a file with the top-level `blocks`. Only the first blob of each block is kept.
pub fn write_blocks(blocks: &[Item]) -> Vec<u8> {
    let mut bits = BitstreamWriter::default();
    bits.write_bytes(&SIGNATURE);
    for top_block in blocks {
        if let Item::Block(id, items) = top_block {
            let set = create_abbreviations(*id, items);
            bits.write_block(TOP_LEVEL_WIDTH, &set, |out| {
                out.define_abbreviations(&set);
                write_items(out, items);
            });
        }
    }
    bits.into_segments().concat()
}

fn find_blob_record(items: &[Item]) -> Option<usize> {
    items.iter().position(|item| matches!(item, Item::Record(.., blob) if !blob.is_empty()))
}

/// Creates the abbreviation that the first blob in `items` needs, for the block `id`.
fn create_abbreviations(id: u32, items: &[Item]) -> AbbreviationSet {
    match find_blob_record(items).map(|index| &items[index]) {
        Some(Item::Record(code, fields, _)) => {
            AbbreviationSet::new(id).with(*code, &vec![Encoding::Vbr(6); fields.len()], Tail::Blob)
        }
        _ => AbbreviationSet::new(id),
    }
}

fn write_items(out: &mut BlockWriter<'_>, items: &[Item]) {
    let blob_index = find_blob_record(items);
    for (index, item) in items.iter().enumerate() {
        match item {
            Item::Block(id, inner) => out.write_block(&create_abbreviations(*id, inner), |out| write_items(out, inner)),
            Item::Record(code, fields, blob) if Some(index) == blob_index => {
                out.write_record_with_blob(*code, fields, blob.len(), |bits| bits.write_bytes(blob));
            }
            Item::Record(code, fields, _) => out.write_record(*code, fields),
        }
    }
}
