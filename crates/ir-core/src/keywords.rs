//! Keyword lookup through hash tables that are built at compile time.

/// Maps a fixed set of keywords to values. `SLOTS` is a power of two greater than the number of keywords.
#[doc(hidden)]
pub struct KeywordTable<T: 'static, const SLOTS: usize> {
    entries: &'static [(&'static str, T)],
    /// An index into `entries` plus one, or zero for an empty slot.
    slots: [u16; SLOTS],
}

impl<T: Copy, const SLOTS: usize> KeywordTable<T, SLOTS> {
    /// Builds the table from `entries`.
    pub const fn new(entries: &'static [(&'static str, T)]) -> Self {
        assert!(SLOTS.is_power_of_two() && SLOTS > entries.len(), "SLOTS must be a power of two above the entry count");
        let mut slots = [0; SLOTS];
        let mut index = 0;
        while index < entries.len() {
            let mut slot = hash(entries[index].0.as_bytes()) % SLOTS;
            while slots[slot] != 0 {
                slot = (slot + 1) % SLOTS;
            }
            index += 1;
            slots[slot] = index as u16;
        }
        Self { entries, slots }
    }

    /// Returns the value of `word`, if it is a keyword.
    #[inline(always)]
    pub fn get(&self, word: &[u8]) -> Option<T> {
        let mut slot = hash(word) % SLOTS;
        loop {
            let &(keyword, value) = self.entries.get(usize::from(self.slots[slot]).wrapping_sub(1))?;
            if is_same_word(keyword.as_bytes(), word) {
                return Some(value);
            }
            slot = (slot + 1) % SLOTS;
        }
    }
}

/// Loads the first and last bytes of `word`. They cover all of a word of up to 16 bytes.
#[inline(always)]
const fn load_ends(word: &[u8]) -> (u64, u64) {
    if let (Some(first), Some(last)) = (word.first_chunk(), word.last_chunk()) {
        (u64::from_le_bytes(*first), u64::from_le_bytes(*last))
    } else if let (Some(first), Some(last)) = (word.first_chunk(), word.last_chunk()) {
        (u32::from_le_bytes(*first) as u64, u32::from_le_bytes(*last) as u64)
    } else if let (Some(first), Some(last)) = (word.first(), word.last()) {
        (*first as u64 | (word[word.len() / 2] as u64) << 8, *last as u64)
    } else {
        (0, 0)
    }
}

#[inline(always)]
const fn hash(word: &[u8]) -> usize {
    let (first, last) = load_ends(word);
    let mixed = (first ^ last.rotate_left(23)).wrapping_add(word.len() as u64);
    ((mixed ^ mixed >> 32).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 44) as usize
}

#[inline(always)]
fn is_same_word(a: &[u8], b: &[u8]) -> bool {
    a.len() == b.len() && load_ends(a) == load_ends(b) && (a.len() <= 16 || a == b)
}

/// Defines an enum in which each variant has a keyword in the text format.
macro_rules! keyword_enum {
    ($(#[$meta:meta])* pub enum $name:ident { $($(#[$default:meta])? $variant:ident = $keyword:literal),* $(,)? }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(u8)]
        pub enum $name {
            $(#[doc = concat!("`", $keyword, "`")] $(#[$default])? $variant),*
        }

        impl $name {
            /// Every variant, in declaration order.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// Returns the keyword in the text format.
            #[inline]
            pub const fn keyword(self) -> &'static str {
                match self { $(Self::$variant => $keyword),* }
            }

            /// Returns the variant whose keyword is `word`.
            #[inline]
            pub fn from_keyword(word: &[u8]) -> Option<Self> {
                static TABLE: $crate::KeywordTable<$name, { ($name::ALL.len() * 4).next_power_of_two() }> =
                    $crate::KeywordTable::new(&[$(($keyword, $name::$variant)),*]);
                TABLE.get(word)
            }
        }
    };
}
