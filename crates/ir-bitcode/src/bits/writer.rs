//! Writes fixed-width and variable-width integers to a bitstream.

use super::*;

/// The maximum encoded size of one field: 64 bits in VBR2 chunks.
pub(super) const MAX_NUMBER_BYTES: usize = 16;
const SEGMENT_BYTES: usize = 32 << 10;

/// The end of the written bits in a segment.
#[derive(Clone, Copy, Default)]
pub(super) struct WritePosition {
    whole_bytes: usize,
    /// The bits of the last, incomplete byte.
    pending_bits: u64,
    pending_len: u32,
}

impl WritePosition {
    /// Writes `value` in `width` bits, at most 56. It always stores a whole word, to avoid a branch.
    #[inline(always)]
    pub(super) fn write_fixed(&mut self, buffer: &mut [u8], value: u64, width: u32) {
        let (word, len) = (self.pending_bits | value << self.pending_len, self.pending_len + width);
        buffer[self.whole_bytes..self.whole_bytes + 8].copy_from_slice(&word.to_le_bytes());
        *self = WritePosition {
            whole_bytes: self.whole_bytes + len as usize / 8,
            pending_bits: word >> (len & 56),
            pending_len: len % 8,
        };
    }

    #[inline(always)]
    fn write_vbr(&mut self, buffer: &mut [u8], mut value: u64, width: u32) {
        let continuation_bit = 1 << (width - 1);
        while value >= continuation_bit {
            self.write_fixed(buffer, value & (continuation_bit - 1) | continuation_bit, width);
            value >>= width - 1;
        }
        self.write_fixed(buffer, value, width);
    }

    #[inline(always)]
    pub(super) fn write_vbr6(&mut self, buffer: &mut [u8], value: u64) {
        if value >> 40 != 0 {
            return self.write_vbr(buffer, value, 6);
        }
        let groups_of_20 = value & 0xf_ffff | value << 4 & 0x0fff_ff00_0000;
        let groups_of_10 = groups_of_20 & 0x0003_ff00_03ff | groups_of_20 << 2 & 0x3ff0_003f_f000;
        let groups_of_5 = groups_of_10 & 0x01f0_1f01_f01f | groups_of_10 << 1 & 0x7c07_c07c_07c0;
        let last_chunk_shift = (value | 1).ilog2() / 5 * 6;
        self.write_fixed(
            buffer,
            groups_of_5 | VBR6_CONTINUATIONS & ((1 << last_chunk_shift) - 1),
            last_chunk_shift + 6,
        );
    }

    /// Writes `value` with `encoding`. Returns false if the encoding cannot represent it.
    #[inline(always)]
    pub(super) fn write_scalar(&mut self, buffer: &mut [u8], encoding: Encoding, value: u64) -> bool {
        match encoding {
            Encoding::Literal(literal) => return value == literal,
            Encoding::Fixed(width) if value >> width == 0 => self.write_fixed(buffer, value, width.into()),
            Encoding::Fixed(_) => return false,
            Encoding::Vbr(6) => self.write_vbr6(buffer, value),
            Encoding::Vbr(width) => self.write_vbr(buffer, value, width.into()),
            Encoding::Char6 => match CHAR6_INDICES.get(value as usize) {
                Some(&index @ ..64) => self.write_fixed(buffer, index.into(), 6),
                _ => return false,
            },
        }
        true
    }

    /// Like [`WritePosition::write_scalar`], for each byte of `text`.
    #[inline]
    pub(super) fn write_text(&mut self, buffer: &mut [u8], encoding: Encoding, text: &[u8]) -> bool {
        match encoding {
            Encoding::Fixed(8) => self.write_packed(buffer, 8, text, |byte| byte),
            Encoding::Fixed(7) => self.write_packed(buffer, 7, text, |byte| byte),
            Encoding::Char6 => self.write_packed(buffer, 6, text, |byte| CHAR6_INDICES[usize::from(byte)]),
            _ => text.iter().all(|&byte| self.write_scalar(buffer, encoding, byte.into())),
        }
    }

    #[inline(always)]
    fn write_packed(&mut self, buffer: &mut [u8], width: u32, text: &[u8], number: impl Fn(u8) -> u8) -> bool {
        let mut write = |chunk: &[u8]| {
            let numbers = chunk.iter().rev().map(|&byte| u64::from(number(byte)));
            let (word, used_bits) = numbers.fold((0, 0), |(word, used_bits), n| (word << width | n, used_bits | n));
            self.write_fixed(buffer, word, width * chunk.len() as u32);
            used_bits >> width == 0
        };
        let (chunks, rest) = text.as_chunks::<7>();
        chunks.iter().all(|chunk| write(chunk)) && write(rest)
    }
}

/// The inverse of [`CHAR6_ALPHABET`]. Characters outside the alphabet map to 64.
static CHAR6_INDICES: [u8; 256] = {
    let (mut indices, mut index) = ([64; 256], 0);
    while index < 64 {
        indices[CHAR6_ALPHABET[index] as usize] = index as u8;
        index += 1;
    }
    indices
};

/// An append-only bit buffer. It is stored in segments, so growth copies nothing and leaves little unused capacity.
#[derive(Default)]
pub(crate) struct BitstreamWriter {
    full_segments: Vec<Vec<u8>>,
    full_len: usize,
    /// The last segment. Its length exceeds the number of bytes written to it.
    pub(super) buffer: Vec<u8>,
    pub(super) position: WritePosition,
}

impl BitstreamWriter {
    /// Ensures that the last segment has capacity for `bytes` more bytes.
    #[inline]
    pub(super) fn reserve(&mut self, bytes: usize) {
        if self.buffer.len() < self.position.whole_bytes + bytes + 8 {
            self.start_segment(bytes + 8);
        }
    }

    #[cold]
    fn start_segment(&mut self, bytes: usize) {
        self.end_segment();
        self.buffer = vec![0; SEGMENT_BYTES.max(bytes)];
    }

    fn end_segment(&mut self) {
        let (mut segment, len) = (std::mem::take(&mut self.buffer), std::mem::take(&mut self.position.whole_bytes));
        if len > 0 {
            segment.truncate(len);
            self.full_len += len;
            self.full_segments.push(segment);
        }
    }

    pub fn write_fixed(&mut self, value: u64, width: u32) {
        self.reserve(MAX_NUMBER_BYTES);
        self.position.write_fixed(&mut self.buffer, value, width);
    }

    pub fn write_vbr(&mut self, value: u64, width: u32) {
        self.reserve(MAX_NUMBER_BYTES);
        self.position.write_vbr(&mut self.buffer, value, width);
    }

    /// Returns the number of complete bytes.
    pub fn len(&self) -> usize {
        self.full_len + self.position.whole_bytes
    }

    /// Pads to a multiple of 32 bits.
    pub fn align(&mut self) {
        self.write_fixed(0, (self.len() as u32 % 4 * 8 + self.position.pending_len).wrapping_neg() % 32);
    }

    /// Appends `bytes`. The write position must be byte-aligned.
    #[inline]
    pub fn write_bytes(&mut self, bytes: &[u8]) {
        debug_assert_eq!(self.position.pending_len, 0);
        self.reserve(bytes.len());
        self.buffer[self.position.whole_bytes..][..bytes.len()].copy_from_slice(bytes);
        self.position.whole_bytes += bytes.len();
    }

    pub fn append(&mut self, other: BitstreamWriter) {
        let last = other.position;
        for segment in other.into_segments() {
            if self.position.pending_len == 0 {
                self.end_segment();
                self.full_len += segment.len();
                self.full_segments.push(segment);
            } else {
                segment.chunks(7 << 8).for_each(|bytes| self.write_shifted_bytes(bytes));
            }
        }
        if last.pending_len > 0 {
            self.write_fixed(last.pending_bits, last.pending_len);
        }
    }

    fn write_shifted_bytes(&mut self, bytes: &[u8]) {
        self.reserve(bytes.len());
        let mut position = self.position;
        position.write_packed(&mut self.buffer, 8, bytes, |byte| byte);
        self.position = position;
    }

    /// Returns the segments of complete bytes, in order.
    pub fn into_segments(mut self) -> Vec<Vec<u8>> {
        self.end_segment();
        self.full_segments
    }

    /// Moves the written bits to a new writer without excess capacity. `self` keeps its last segment for reuse.
    pub fn take(&mut self) -> BitstreamWriter {
        let (full, full_len) = (std::mem::take(&mut self.full_segments), std::mem::take(&mut self.full_len));
        BitstreamWriter {
            full_segments: full,
            full_len,
            buffer: self.buffer[..self.position.whole_bytes].to_vec(),
            position: std::mem::take(&mut self.position),
        }
    }

    /// Writes a block with the abbreviations `set`, inside a block whose abbreviation IDs have `outer_width` bits.
    #[inline]
    pub fn write_block(
        &mut self,
        outer_width: u32,
        set: &AbbreviationSet,
        write_contents: impl FnOnce(&mut BlockWriter<'_>),
    ) {
        let header = self.begin_block(outer_width, set);
        write_contents(&mut BlockWriter::new(self, set));
        self.end_block(set, header);
    }

    fn begin_block(&mut self, outer_width: u32, set: &AbbreviationSet) -> BlockLengthSlot {
        self.write_fixed(ENTER_BLOCK, outer_width);
        self.write_vbr(set.block.into(), 8);
        self.write_vbr(set.width().into(), 4);
        self.align();
        self.write_fixed(0, 32);
        BlockLengthSlot { segment: self.full_segments.len(), end: self.position.whole_bytes, len_before: self.len() }
    }

    fn end_block(&mut self, set: &AbbreviationSet, header: BlockLengthSlot) {
        self.write_fixed(END_BLOCK, set.width());
        self.align();
        let words = ((self.len() - header.len_before) / 4) as u32;
        let segment = self.full_segments.get_mut(header.segment).unwrap_or(&mut self.buffer);
        segment[header.end - 4..header.end].copy_from_slice(&words.to_le_bytes());
    }
}

/// The position of a block's length field, which is backpatched when the block ends.
struct BlockLengthSlot {
    segment: usize,
    end: usize,
    len_before: usize,
}
