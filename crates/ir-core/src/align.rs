//! Alignments.

/// An alignment in bytes: a power of two up to 2<sup>32</sup>.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Align(u8);

impl Align {
    /// An alignment of one byte.
    pub const ONE: Align = Align(0);
    /// The maximum alignment.
    pub const MAX: Align = Align(32);

    /// Returns an alignment of `bytes`, or `None` unless `bytes` is a power of two up to [`Align::MAX`].
    pub const fn new(bytes: u64) -> Option<Align> {
        if bytes.is_power_of_two() { Align::from_log2(bytes.trailing_zeros()) } else { None }
    }

    /// Returns an alignment of `1 << log2` bytes, or `None` if that exceeds [`Align::MAX`].
    pub const fn from_log2(log2: u32) -> Option<Align> {
        if log2 <= Align::MAX.log2() { Some(Align(log2 as u8)) } else { None }
    }

    /// Returns the smallest alignment of at least `bytes`, clamped to [`Align::MAX`].
    pub fn at_least(bytes: u64) -> Align {
        bytes.checked_next_power_of_two().and_then(Align::new).unwrap_or(Align::MAX)
    }

    /// Returns the alignment in bytes.
    pub const fn bytes(self) -> u64 {
        1 << self.0
    }

    /// Returns the base-2 logarithm of the alignment.
    pub const fn log2(self) -> u32 {
        self.0 as u32
    }

    /// Returns the alignment of an address `offset` bytes from one with this alignment.
    pub fn at_offset(self, offset: u64) -> Align {
        Align(self.0.min(offset.trailing_zeros() as u8))
    }

    /// Rounds `size` up to a multiple of this alignment. Wraps on overflow.
    pub const fn round_up(self, size: u64) -> u64 {
        size.wrapping_add(self.bytes() - 1) & !(self.bytes() - 1)
    }
}
