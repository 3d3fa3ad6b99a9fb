//! Reads the bitstream.
//!
//! Each field is extracted from one unaligned 64-bit load. Bits past the end of the input read as zero, so the position
//! is bounds-checked once per record rather than once per field.

use std::sync::OnceLock;

use super::*;

/// Literal fields occupy no bits, so without this limit a small input could expand to huge records.
const MAX_LITERAL_FIELDS: usize = 128;
/// Exceeds every block ID that the reader uses. Abbreviations for other IDs are discarded.
const BLOCK_ID_BOUND: usize = 32;
const MAX_BLOCK_INFOS: usize = 16;

#[cold]
fn array_overrun_error(len: u64, remaining_bits: usize) -> BitcodeError {
    format!("an array of {len} elements exceeds the remaining {remaining_bits} bits of its block").into()
}

#[derive(Clone, Copy)]
struct Cursor<'a> {
    bytes: &'a [u8],
    bit_offset: usize,
}

impl Cursor<'_> {
    /// Returns at least the next 57 bits, without advancing.
    #[inline(always)]
    fn peek(&self) -> u64 {
        let start = self.bit_offset / 8;
        let word = match self.bytes.get(start..start + 8).and_then(|bytes| bytes.first_chunk()) {
            Some(&word) => word,
            None => load_padded_word(self.bytes, start),
        };
        u64::from_le_bytes(word) >> (self.bit_offset % 8)
    }

    #[inline(always)]
    fn read_fixed(&mut self, width: u8) -> u64 {
        let value = self.peek() & ((1 << width) - 1);
        self.bit_offset += usize::from(width);
        value
    }

    /// Reads a VBR6 value, the most common encoding. Its length is unpredictable, so it is decoded without a branch.
    #[inline(always)]
    fn read_vbr6(&mut self) -> ParseResult<u64> {
        let word = self.peek();
        let ends = !word & VBR6_CONTINUATIONS;
        if ends == 0 {
            return self.read_vbr(6);
        }
        self.bit_offset += ends.trailing_zeros() as usize + 1;
        let groups_of_5 = word & (ends ^ (ends - 1));
        let groups_of_10 = groups_of_5 & 0x01f0_1f01_f01f | groups_of_5 >> 1 & 0x3e03_e03e_03e0;
        let groups_of_20 = groups_of_10 & 0x0003_ff00_03ff | groups_of_10 >> 2 & 0x0ffc_000f_fc00;
        Ok(groups_of_20 & 0xf_ffff | groups_of_20 >> 4 & 0xff_fff0_0000)
    }

    #[inline(always)]
    fn read_vbr(&mut self, width: u8) -> ParseResult<u64> {
        let (continuation_bit, mut value, mut shift) = (1 << (width - 1), 0, 0);
        while shift < 64 {
            let chunk = self.read_fixed(width);
            value |= (chunk & (continuation_bit - 1)) << shift;
            if chunk & continuation_bit == 0 {
                return Ok(value);
            }
            shift += width - 1;
        }
        Err(format_error!("a VBR{width} value is longer than 64 bits"))
    }

    #[inline(always)]
    fn read_scalar(&mut self, encoding: Encoding) -> ParseResult<u64> {
        match encoding {
            Encoding::Literal(value) => Ok(value),
            Encoding::Fixed(width) => Ok(self.read_fixed(width)),
            Encoding::Vbr(6) => self.read_vbr6(),
            Encoding::Vbr(width) => self.read_vbr(width),
            Encoding::Char6 => Ok(CHAR6_ALPHABET[self.read_fixed(6) as usize].into()),
        }
    }

    /// Reads a length, then appends that many values of `encoding` to `fields`. `end` is the end of the block in bits.
    #[inline(always)]
    fn read_array(&mut self, encoding: Encoding, end: usize, fields: &mut Vec<u64>) -> ParseResult<()> {
        let len = self.read_vbr6()?;
        if len > end.saturating_sub(self.bit_offset) as u64 {
            return Err(array_overrun_error(len, end.saturating_sub(self.bit_offset)));
        }
        match encoding {
            Encoding::Vbr(6) => {
                for _ in 0..len {
                    fields.push(self.read_vbr6()?);
                }
            }
            Encoding::Fixed(width) => fields.extend((0..len).map(|_| self.read_fixed(width))),
            Encoding::Char6 => fields.extend((0..len).map(|_| u64::from(CHAR6_ALPHABET[self.read_fixed(6) as usize]))),
            _ => {
                for _ in 0..len {
                    fields.push(self.read_scalar(encoding)?);
                }
            }
        }
        Ok(())
    }

    /// Like [`Cursor::read_array`], for elements of `width` bits, which `byte` maps to the characters of `text`.
    #[inline(always)]
    fn read_text(&mut self, width: u8, end: usize, text: &mut Vec<u8>, byte: impl Fn(u64) -> u8) -> ParseResult<()> {
        let (len, width) = (self.read_vbr6()?, usize::from(width));
        if len > (end.saturating_sub(self.bit_offset) / width) as u64 {
            return Err(array_overrun_error(len, end.saturating_sub(self.bit_offset)));
        }
        let (mut lookahead, len) = (*self, len as usize);
        text.resize(len.next_multiple_of(7), 0);
        for chunk in text.as_chunks_mut::<7>().0 {
            let word = lookahead.peek();
            *chunk = std::array::from_fn(|index| byte(word >> (index * width) & ((1 << width) - 1)));
            lookahead.bit_offset += 7 * width;
        }
        text.truncate(len);
        self.bit_offset += len * width;
        Ok(())
    }

    fn align(&mut self) {
        self.bit_offset = self.bit_offset.next_multiple_of(32);
    }

    /// Reads the header of a block and skips its contents, which must not extend past the bit offset `end`.
    fn skip_block(&mut self, end: usize) -> ParseResult<BlockSpan> {
        let (id, width) = (self.read_vbr(8)?, self.read_vbr(4)?);
        require!(id <= u32::MAX.into(), "the block ID {id} exceeds 32 bits")?;
        require!((2..=32).contains(&width), "block {id} has an abbreviation ID width of {width}, expected 2 to 32")?;
        self.align();
        let (len, start) = (self.read_fixed(32) * 32, self.bit_offset);
        require!(
            start <= end && len <= (end - start) as u64,
            "block {id} is truncated: expected {len} bits, found {available}",
            available = end.saturating_sub(start)
        )?;
        self.bit_offset += len as usize;
        Ok(BlockSpan { id: id as u32, width: width as u8, text_codes: 0, start, end: self.bit_offset })
    }

    /// Reads the definition of an abbreviation, which must not extend past the bit offset `end`.
    fn read_abbreviation(&mut self, end: usize) -> ParseResult<Abbreviation> {
        let count = self.read_vbr(5)?;
        // Each operand takes at least four bits.
        let max_count = end.saturating_sub(self.bit_offset) as u64 / 4;
        require!((1..=max_count).contains(&count), "an abbreviation has {count} operands, expected 1 to {max_count}")?;
        let (mut fields, mut is_array, mut is_blob, mut is_valid) = (Vec::new(), false, false, true);
        for remaining in (0..count).rev() {
            if self.read_fixed(1) == 1 {
                fields.push(Encoding::Literal(self.read_vbr(8)?));
                continue;
            }
            match self.read_fixed(3) {
                kind @ (FIXED | VBR) => match (kind, self.read_vbr(5)?) {
                    (_, 0) => fields.push(Encoding::Literal(0)),
                    (FIXED, width @ 1..=32) => fields.push(Encoding::Fixed(width as u8)),
                    (VBR, width @ 2..=32) => fields.push(Encoding::Vbr(width as u8)),
                    (VBR, 1) => is_valid = false,
                    (_, width) => {
                        return Err(format_error!("an abbreviation operand has {width} bits, expected at most 32"));
                    }
                },
                CHAR6 => fields.push(Encoding::Char6),
                ARRAY if remaining == 1 => is_array = true,
                BLOB if remaining == 0 && !is_array => is_blob = true,
                ARRAY | BLOB => is_valid = false,
                kind => return Err(format_error!("an abbreviation operand has the unknown encoding {kind}")),
            }
        }
        let tail = match fields.pop_if(|_| is_array) {
            Some(Encoding::Literal(_)) => Tail::Invalid,
            Some(element) => Tail::Array(element),
            None if is_blob => Tail::Blob,
            None => Tail::None,
        };
        let literal_count = fields.iter().filter(|field| matches!(field, Encoding::Literal(_))).count();
        if !is_valid || fields.is_empty() || literal_count > MAX_LITERAL_FIELDS {
            return Ok(Abbreviation { code: Encoding::Literal(0), fields: Vec::new(), tail: Tail::Invalid });
        }
        Ok(Abbreviation { code: fields.remove(0), fields, tail })
    }
}

#[cold]
fn load_padded_word(bytes: &[u8], start: usize) -> [u8; 8] {
    std::array::from_fn(|index| bytes.get(start + index).copied().unwrap_or(0))
}

/// Decodes the first `count` VBR6 values in `bytes`.
pub(crate) fn read_vbr6_list(bytes: &[u8], count: u64) -> ParseResult<impl Iterator<Item = ParseResult<u64>>> {
    require!(count <= bytes.len() as u64 * 8 / 6, "{count} VBR6 values exceed their {len} bytes", len = bytes.len())?;
    let mut cursor = Cursor { bytes, bit_offset: 0 };
    Ok((0..count).map(move |_| cursor.read_vbr6()))
}

/// The ID of a block and the bit range of its contents.
#[derive(Clone, Copy)]
pub(crate) struct BlockSpan {
    pub id: u32,
    width: u8,
    /// A bit mask of the record codes whose trailing array is a string.
    text_codes: u32,
    start: usize,
    end: usize,
}

impl BlockSpan {
    /// Marks the records with `codes`, all below 32, as ending in a string, for [`Record::take_text`].
    pub fn with_text(self, codes: &[u32]) -> BlockSpan {
        BlockSpan { text_codes: codes.iter().fold(0, |mask, code| mask | 1 << code), ..self }
    }

    pub fn bit_count(self) -> usize {
        self.end - self.start
    }

    pub fn unexpected_error(self) -> BitcodeError {
        format!("unexpected block with ID {}", self.id).into()
    }
}

pub(crate) struct Record<'r> {
    pub code: u32,
    pub fields: Fields<'r>,
    pub blob: &'r [u8],
}

impl<'r> Record<'r> {
    /// Consumes the remaining fields and the blob as a string. `scratch` is unused if [`BlockSpan::with_text`] has
    /// already decoded the whole string into the blob.
    #[inline]
    pub fn take_text<'t>(&mut self, scratch: &'t mut Vec<u8>) -> &'t [u8]
    where
        'r: 't,
    {
        if self.fields.is_empty() {
            return self.blob;
        }
        scratch.clear();
        scratch.extend(self.fields.take_rest().iter().map(|&byte| byte as u8).chain(self.blob.iter().copied()));
        scratch
    }

    #[cold]
    pub fn unknown_code_error(&self, construct: &str) -> BitcodeError {
        format!("unknown or obsolete record code {} for {construct}", self.code).into()
    }
}

pub(crate) enum Entry<'e, 'r> {
    Record(&'e mut Record<'r>),
    Block(BlockSpan),
}

/// A reader of a whole bitstream. Multiple threads can read its blocks concurrently.
pub(crate) struct BitstreamReader<'a> {
    bytes: &'a [u8],
    /// The offset of `bytes` in the input.
    base_offset: usize,
    /// In input order. Each applies to the blocks between it and the next.
    block_infos: [OnceLock<Box<BlockInfo>>; MAX_BLOCK_INFOS],
}

struct BlockInfo {
    /// The bit offset of the block.
    start: usize,
    /// The abbreviations that blocks inherit, indexed by block ID.
    inherited: [Vec<Abbreviation>; BLOCK_ID_BOUND],
}

impl<'a> BitstreamReader<'a> {
    pub fn new(bytes: &'a [u8], base_offset: usize) -> BitstreamReader<'a> {
        BitstreamReader { bytes, base_offset, block_infos: Default::default() }
    }

    pub fn len(&self) -> usize {
        self.bytes.len()
    }

    /// Returns the byte offset of `block` in the input.
    pub fn offset(&self, block: BlockSpan) -> usize {
        self.base_offset + block.start / 8
    }

    /// Returns the byte range of the input from the start of `first` to the end of `last`.
    pub fn extent(&self, first: BlockSpan, last: BlockSpan) -> std::ops::Range<usize> {
        self.offset(first)..self.base_offset + last.end / 8
    }

    /// Iterates over the top-level blocks, which follow the four-byte signature.
    pub fn top_level_blocks(&self) -> impl Iterator<Item = ParseResult<BlockSpan>> {
        let mut cursor = Cursor { bytes: self.bytes, bit_offset: 32 };
        std::iter::from_fn(move || {
            let offset = cursor.bit_offset / 8;
            // Archives and linkers append a few arbitrary bytes, or any number of zeros.
            self.bytes.get(offset..).filter(|rest| rest.len() > 8 && rest.iter().any(|&byte| byte != 0))?;
            let id = cursor.read_fixed(2);
            let is_block = require!(id == ENTER_BLOCK, "expected a top-level block, found abbreviation ID {id}");
            Some(
                is_block
                    .and_then(|()| cursor.skip_block(self.bytes.len() * 8))
                    .map_err(|f| f.with_offset(self.base_offset + offset)),
            )
        })
    }

    /// Registers the abbreviations of `block`, a [`BLOCK_INFO`] block.
    pub fn read_block_info(&self, block: BlockSpan) -> ParseResult<()> {
        let mut inherited: [Vec<Abbreviation>; BLOCK_ID_BOUND] = Default::default();
        let (mut reader, mut fields, mut target) = (self.open_block(block), Vec::new(), None);
        loop {
            let item = reader.read_item(&mut fields)?;
            if !reader.local_abbreviations.is_empty() {
                let target = target.ok_or("an abbreviation in a BLOCKINFO block precedes its SETBID record")?;
                inherited.get_mut(target).unwrap_or(&mut Vec::new()).append(&mut reader.local_abbreviations);
            }
            match item {
                Item::Record(SET_BLOCK_ID, _) => target = Some(Fields(&fields).take_u32()? as usize),
                Item::End => {
                    let unused = self.block_infos.iter().find(|slot| slot.get().is_none());
                    let unused = unused.ok_or_else(|| {
                        format!("there are more BLOCKINFO blocks than the limit of {MAX_BLOCK_INFOS}")
                    })?;
                    unused.get_or_init(|| Box::new(BlockInfo { start: block.start, inherited }));
                    return Ok(());
                }
                // The other records contain names for dump tools.
                _ => {}
            }
        }
    }

    fn open_block(&self, block: BlockSpan) -> BlockReader<'_, 'a> {
        let info = self.block_infos.iter().map_while(OnceLock::get).take_while(|info| info.start < block.start).last();
        let inherited = info.and_then(|info| info.inherited.get(block.id as usize)).map_or(&[][..], Vec::as_slice);
        BlockReader {
            cursor: Cursor { bytes: self.bytes, bit_offset: block.start },
            block,
            inherited,
            local_abbreviations: Vec::new(),
            text: Vec::new(),
        }
    }

    /// Calls `visit` with each record and nested block of `block`. `visit` must consume all fields of a record.
    #[inline]
    pub fn for_each_entry(
        &self,
        block: BlockSpan,
        mut visit: impl FnMut(Entry<'_, '_>) -> ParseResult<()>,
    ) -> ParseResult<()> {
        let (mut reader, mut fields) = (self.open_block(block), Vec::with_capacity(64));
        loop {
            let start = reader.cursor.bit_offset;
            let result = match reader.read_item(&mut fields) {
                Ok(Item::Record(code, blob)) => {
                    let blob = if blob.is_empty() { &reader.text } else { blob };
                    let mut record = Record { code, fields: Fields(&fields), blob };
                    visit(Entry::Record(&mut record))
                        .map_err(|error| error.with_record(block.id, code, fields.len()))
                        .and_then(|()| {
                            require!(
                                record.fields.is_empty(),
                                "a record with code {code} in block {id} has {count} fields, expected {expected}",
                                id = block.id,
                                count = fields.len(),
                                expected = fields.len() - record.fields.len()
                            )
                        })
                }
                Ok(Item::Block(inner)) => visit(Entry::Block(inner)),
                Ok(Item::Abbreviation) => Ok(()),
                Ok(Item::End) => return Ok(()),
                Err(error) => Err(error),
            };
            result.map_err(|error| error.with_offset(self.base_offset + start / 8))?;
        }
    }

    /// Like [`BitstreamReader::for_each_entry`], but a nested block is an error.
    #[inline]
    pub fn for_each_record(
        &self,
        block: BlockSpan,
        mut visit: impl FnMut(&mut Record<'_>) -> ParseResult<()>,
    ) -> ParseResult<()> {
        self.for_each_entry(block, |entry| match entry {
            Entry::Record(record) => visit(record),
            Entry::Block(inner) => Err(inner.unexpected_error()),
        })
    }

    /// Returns the blob of the first record of `block`.
    pub fn read_first_blob(&self, block: BlockSpan) -> ParseResult<&'a [u8]> {
        let mut reader = self.open_block(block);
        loop {
            match reader.read_item(&mut Vec::new()).map_err(|error| error.with_offset(self.offset(block)))? {
                Item::Abbreviation => {}
                Item::Record(_, blob) => return Ok(blob),
                Item::Block(_) | Item::End => return Ok(&[]),
            }
        }
    }
}

enum Item<'a> {
    Record(u32, &'a [u8]),
    Block(BlockSpan),
    Abbreviation,
    End,
}

struct BlockReader<'s, 'a> {
    cursor: Cursor<'a>,
    block: BlockSpan,
    inherited: &'s [Abbreviation],
    local_abbreviations: Vec<Abbreviation>,
    text: Vec<u8>,
}

impl<'a> BlockReader<'_, 'a> {
    fn read_item(&mut self, fields: &mut Vec<u64>) -> ParseResult<Item<'a>> {
        // A local copy of the cursor can be kept in registers.
        let (mut cursor, end) = (self.cursor, self.block.end);
        fields.clear();
        self.text.clear();
        let (code, blob) = match cursor.read_fixed(self.block.width) {
            UNABBREVIATED => {
                let code = cursor.read_vbr6()?;
                cursor.read_array(Encoding::Vbr(6), end, fields)?;
                (code, &[][..])
            }
            id @ ..UNABBREVIATED => {
                self.cursor = cursor;
                return self.read_control_item(id);
            }
            id => {
                let index = (id - FIRST_ABBREVIATION) as usize;
                let abbreviation =
                    self.inherited.get(index).or_else(|| self.local_abbreviations.get(index - self.inherited.len()));
                let abbreviation =
                    abbreviation.ok_or_else(|| format_error!("the abbreviation ID {id} is not defined"))?;
                let code = cursor.read_scalar(abbreviation.code)?;
                for &encoding in &abbreviation.fields {
                    fields.push(cursor.read_scalar(encoding)?);
                }
                let (mut blob, text) = (&[][..], &mut self.text);
                let is_text = code < 32 && self.block.text_codes >> code & 1 == 1;
                match abbreviation.tail {
                    Tail::None => {}
                    Tail::Invalid => return Err(format_error!("a record uses the malformed abbreviation {id}")),
                    Tail::Array(Encoding::Fixed(8)) if is_text => cursor.read_text(8, end, text, |n| n as u8)?,
                    Tail::Array(Encoding::Fixed(7)) if is_text => cursor.read_text(7, end, text, |n| n as u8)?,
                    Tail::Array(Encoding::Char6) if is_text => {
                        cursor.read_text(6, end, text, |n| CHAR6_ALPHABET[n as usize])?
                    }
                    Tail::Array(element) => cursor.read_array(element, end, fields)?,
                    Tail::Blob => {
                        let len = cursor.read_vbr6()?;
                        cursor.align();
                        let rest = cursor.bytes.get(cursor.bit_offset / 8..);
                        blob = rest
                            .and_then(|rest| rest.get(..usize::try_from(len).ok()?))
                            .ok_or_else(|| format_error!("a blob of {len} bytes extends past the end of the input"))?;
                        cursor.bit_offset += blob.len() * 8;
                        cursor.align();
                    }
                }
                (code, blob)
            }
        };
        require!(cursor.bit_offset <= end, "a record with code {code} extends past the end of its block at bit {end}")?;
        self.cursor.bit_offset = cursor.bit_offset;
        Ok(Item::Record(u32::try_from(code).unwrap_or(u32::MAX), blob))
    }

    #[inline(never)]
    fn read_control_item(&mut self, id: u64) -> ParseResult<Item<'a>> {
        match id {
            END_BLOCK => {
                self.cursor.align();
                let (BlockSpan { id, end, .. }, actual) = (self.block, self.cursor.bit_offset);
                require!(actual == end, "block {id} ends at bit {actual}, but its header specifies bit {end}")?;
                Ok(Item::End)
            }
            ENTER_BLOCK => self.cursor.skip_block(self.block.end).map(Item::Block),
            _ => {
                self.local_abbreviations.push(self.cursor.read_abbreviation(self.block.end)?);
                require!(
                    self.cursor.bit_offset <= self.block.end,
                    "an abbreviation extends past the end of block {id}",
                    id = self.block.id
                )?;
                Ok(Item::Abbreviation)
            }
        }
    }
}
