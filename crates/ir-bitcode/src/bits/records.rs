//! Writes blocks and records.
//!
//! Callers pass only the code and the fields of a record. The abbreviations for that code are tried in order, and the
//! write position is rolled back if one cannot encode the fields, so callers need not know their ranges.

use super::writer::MAX_NUMBER_BYTES;
use super::*;

/// The abbreviations of one block ID.
pub(crate) struct AbbreviationSet {
    pub(super) block: u32,
    abbreviations: Vec<Abbreviation>,
    /// For each code, the indices of its abbreviations, in the order in which they are tried.
    by_code: Vec<smallvec::SmallVec<u8, 8>>,
    width: u32,
}

impl AbbreviationSet {
    pub fn new(block: u32) -> AbbreviationSet {
        AbbreviationSet { block, abbreviations: Vec::new(), by_code: Vec::new(), width: 2 }
    }

    /// Adds an abbreviation for `code` with the encodings `fields` and `tail`. It is tried after the earlier ones.
    pub fn with(mut self, code: u32, fields: &[Encoding], tail: Tail) -> AbbreviationSet {
        self.by_code.resize_with(self.by_code.len().max(code as usize + 1), Default::default);
        self.by_code[code as usize].push(self.abbreviations.len() as u8);
        self.width = (FIRST_ABBREVIATION + self.abbreviations.len() as u64).ilog2() + 1;
        self.abbreviations.push(Abbreviation { code: Encoding::Literal(code.into()), fields: fields.to_vec(), tail });
        self
    }

    /// Returns the width of an abbreviation ID in bits.
    pub fn width(&self) -> u32 {
        self.width
    }
}

/// Writes the contents of one block.
pub(crate) struct BlockWriter<'a> {
    bits: &'a mut BitstreamWriter,
    set: &'a AbbreviationSet,
}

impl<'a> BlockWriter<'a> {
    pub fn new(bits: &'a mut BitstreamWriter, set: &'a AbbreviationSet) -> BlockWriter<'a> {
        BlockWriter { bits, set }
    }

    /// Writes a nested block whose abbreviations, `set`, are defined in the `BLOCKINFO` block.
    #[inline]
    pub fn write_inheriting_block(&mut self, set: &AbbreviationSet, write_contents: impl FnOnce(&mut BlockWriter<'_>)) {
        self.bits.write_block(self.set.width(), set, write_contents);
    }

    /// Writes a nested block that starts with the definitions of the abbreviations in `set`.
    pub fn write_block(&mut self, set: &AbbreviationSet, write_contents: impl FnOnce(&mut BlockWriter<'_>)) {
        self.write_inheriting_block(set, |inner| {
            inner.define_abbreviations(set);
            write_contents(inner);
        });
    }

    /// Writes the `BLOCKINFO` block, which defines the abbreviations in `sets`.
    pub fn write_block_info(&mut self, sets: &[&AbbreviationSet]) {
        self.write_block(&AbbreviationSet::new(BLOCK_INFO), |info| {
            for set in sets {
                info.write_record(SET_BLOCK_ID, &[u64::from(set.block)]);
                info.define_abbreviations(set);
            }
        });
    }

    pub fn define_abbreviations(&mut self, set: &AbbreviationSet) {
        for abbreviation in &set.abbreviations {
            let (tail, element) = match abbreviation.tail {
                Tail::None | Tail::Invalid => (None, None),
                Tail::Array(element) => (Some(ARRAY), Some(element)),
                Tail::Blob => (Some(BLOB), None),
            };
            self.bits.write_fixed(DEFINE_ABBREVIATION, self.set.width());
            self.bits.write_vbr((1 + abbreviation.fields.len() + tail.iter().len() + element.iter().len()) as u64, 5);
            self.write_encoding(abbreviation.code);
            abbreviation.fields.iter().for_each(|&encoding| self.write_encoding(encoding));
            tail.into_iter().for_each(|kind| self.bits.write_fixed(kind << 1, 4));
            element.into_iter().for_each(|element| self.write_encoding(element));
        }
    }

    fn write_encoding(&mut self, encoding: Encoding) {
        match encoding {
            Encoding::Literal(value) => {
                self.bits.write_fixed(1, 1);
                self.bits.write_vbr(value, 8);
            }
            Encoding::Fixed(width) | Encoding::Vbr(width) => {
                self.bits.write_fixed(if encoding == Encoding::Fixed(width) { FIXED } else { VBR } << 1, 4);
                self.bits.write_vbr(width.into(), 5);
            }
            Encoding::Char6 => self.bits.write_fixed(CHAR6 << 1, 4),
        }
    }

    #[inline]
    pub fn write_record(&mut self, code: u32, fields: &[u64]) {
        self.write_record_with_text(code, fields, &[]);
    }

    /// Writes a record of `fields` followed by the bytes of `text`. Only abbreviations with at most `fields.len()`
    /// scalar fields are tried.
    pub fn write_record_with_text(&mut self, code: u32, fields: &[u64], text: &[u8]) {
        // Measuring the field width of a long record avoids reserving too much. An encoding at most doubles the width.
        let used_bits = || fields.iter().fold(u64::from(u16::MAX), |used_bits, field| used_bits | field);
        let bytes_per_field = if fields.len() > 1024 { used_bits().ilog2() as usize / 4 + 1 } else { MAX_NUMBER_BYTES };
        self.bits.reserve(3 * MAX_NUMBER_BYTES + fields.len() * bytes_per_field + 2 * text.len());
        let (buffer, set) = (&mut self.bits.buffer[..], self.set);
        for &index in set.by_code.get(code as usize).map_or(&[][..], |indices| indices) {
            let (abbreviation, mut position) = (&set.abbreviations[usize::from(index)], self.bits.position);
            let Some((head, rest)) = fields.split_at_checked(abbreviation.fields.len()) else { continue };
            let element = if let Tail::Array(element) = abbreviation.tail { Some(element) } else { None };
            if element.is_none() && rest.len() + text.len() > 0 {
                continue;
            }
            position.write_fixed(buffer, FIRST_ABBREVIATION + u64::from(index), set.width);
            let is_encoded =
                abbreviation.fields.iter().zip(head).all(|(&encoding, &n)| position.write_scalar(buffer, encoding, n))
                    && element.is_none_or(|element| {
                        position.write_vbr6(buffer, (rest.len() + text.len()) as u64);
                        rest.iter().all(|&value| position.write_scalar(buffer, element, value))
                            && (text.is_empty() || position.write_text(buffer, element, text))
                    });
            if is_encoded {
                self.bits.position = position;
                return;
            }
        }
        let mut position = self.bits.position;
        position.write_fixed(buffer, UNABBREVIATED, set.width);
        position.write_vbr6(buffer, code.into());
        position.write_vbr6(buffer, (fields.len() + text.len()) as u64);
        fields.iter().for_each(|&value| position.write_vbr6(buffer, value));
        text.iter().for_each(|&byte| position.write_vbr6(buffer, byte.into()));
        self.bits.position = position;
    }

    /// Writes a record of `fields` and a blob of `len` bytes, which `write_contents` emits. The only abbreviation for
    /// `code` must encode each field as VBR6.
    pub fn write_record_with_blob(
        &mut self,
        code: u32,
        fields: &[u64],
        len: usize,
        write_contents: impl FnOnce(&mut BitstreamWriter),
    ) {
        self.bits.write_fixed(FIRST_ABBREVIATION + u64::from(self.set.by_code[code as usize][0]), self.set.width);
        fields.iter().chain([&(len as u64)]).for_each(|&value| self.bits.write_vbr(value, 6));
        self.bits.align();

        write_contents(self.bits);
        self.bits.align();
    }

    /// Appends `records`, which were encoded separately with the same abbreviations.
    pub fn append(&mut self, records: BitstreamWriter) {
        self.bits.append(records);
    }
}
