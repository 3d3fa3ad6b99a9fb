//! A cache of text that is formatted once and then copied.

use super::out::Out;

/// Maps dense indices to text.
#[derive(Default)]
pub(super) struct TextCache {
    text: Vec<u8>,
    /// The offset and the length of each entry in `text`. An absent entry has length zero.
    spans: Vec<[u32; 2]>,
}

const FIXED_COPY_BYTES: usize = 32;

impl TextCache {
    /// Clears the cache, and allocates `count` empty entries.
    pub fn reset(&mut self, count: usize) {
        self.text.clear();
        self.spans.clear();
        self.spans.resize(count, [0; 2]);
    }

    /// Appends the entry `index` to `out`. Returns false if it is absent.
    #[inline(always)]
    pub fn try_print(&self, index: usize, out: &mut Vec<u8>) -> bool {
        let Some(&[start, len @ (1..)]) = self.spans.get(index) else { return false };
        let (text, len) = (&self.text[start as usize..], len as usize);
        match text.first_chunk::<FIXED_COPY_BYTES>() {
            Some(chunk) if len <= FIXED_COPY_BYTES => out.put_prefix(chunk, len),
            _ => out.put(&text[..len]),
        }
        true
    }

    /// Sets the already allocated entry `index` to the text that `format` appends.
    #[inline(always)]
    pub fn define(&mut self, index: usize, format: impl FnOnce(&mut Vec<u8>)) {
        let start = self.text.len();
        format(&mut self.text);
        self.spans[index] = [start as u32, (self.text.len() - start) as u32];
    }

    /// Appends padding, so that the last entries can also use the fixed-size copy.
    pub fn pad(&mut self) {
        self.text.put([0; FIXED_COPY_BYTES]);
    }

    /// Sets the entry `index` to `text`, unless the text or the cache is too large.
    pub fn insert(&mut self, index: usize, text: &[u8]) {
        if text.len() <= 4096 && self.text.len() < 1 << 30 {
            if self.spans.len() <= index {
                self.spans.resize(index + 1, [0; 2]);
            }
            self.define(index, |buffer| buffer.put(text));
        }
    }
}
