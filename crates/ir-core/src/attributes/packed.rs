//! The integer encodings of `memory`, `captures`, `nofpclass` and `allockind`.

use std::ops::{BitAnd, BitOr};

use bitflags::bitflags;

keyword_enum! {
    /// Whether memory may be read or written.
    pub enum ModRef { None = "none", Read = "read", Write = "write", ReadWrite = "readwrite" }
}

impl ModRef {
    /// Returns whether memory may be read.
    pub fn reads(self) -> bool {
        self as u8 & 1 != 0
    }

    /// Returns whether memory may be written.
    pub fn writes(self) -> bool {
        self as u8 & 2 != 0
    }
}

keyword_enum! {
    /// A class of memory. The text format has no keyword for `other`: it uses the default access.
    pub enum MemoryLocation {
        Arg = "argmem", Inaccessible = "inaccessiblemem", Errno = "errnomem", Other = "other",
        Target0 = "target_mem0", Target1 = "target_mem1",
    }
}

impl MemoryLocation {
    /// The locations that `target_mem` sets.
    pub const TARGET: [MemoryLocation; 2] = [MemoryLocation::Target0, MemoryLocation::Target1];
}

/// The payload of `memory`: a [`ModRef`] for each [`MemoryLocation`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MemoryEffects(u16);

impl MemoryEffects {
    /// No access at all.
    pub const NONE: MemoryEffects = MemoryEffects::for_all_locations(ModRef::None);
    /// Any access.
    pub const ANY: MemoryEffects = MemoryEffects::for_all_locations(ModRef::ReadWrite);

    /// Returns the effects with `access` at every location.
    pub const fn for_all_locations(access: ModRef) -> MemoryEffects {
        MemoryEffects(access as u16 * 0x555)
    }

    /// Decodes `bits`, the integer payload of the attribute.
    pub const fn from_bits(bits: u64) -> MemoryEffects {
        MemoryEffects(bits as u16 & MemoryEffects::ANY.0)
    }

    /// Encodes `self` as the integer payload of the attribute.
    pub const fn bits(self) -> u64 {
        self.0 as u64
    }

    /// Returns the access to `location`.
    pub const fn at(self, location: MemoryLocation) -> ModRef {
        ModRef::ALL[(self.0 >> (2 * location as u16) & 3) as usize]
    }

    /// Returns `self` with the access to `location` replaced by `access`.
    pub const fn with(self, location: MemoryLocation, access: ModRef) -> MemoryEffects {
        let shift = 2 * location as u16;
        MemoryEffects(self.0 & !(3 << shift) | (access as u16) << shift)
    }

    /// Returns `self` with the access to `source` added to the access to `destination`.
    pub const fn with_access_added(self, source: MemoryLocation, destination: MemoryLocation) -> MemoryEffects {
        MemoryEffects(self.0 | MemoryEffects::NONE.with(destination, self.at(source)).0)
    }

    /// Returns whether any memory may be read.
    pub fn reads(self) -> bool {
        self & MemoryEffects::for_all_locations(ModRef::Read) != MemoryEffects::NONE
    }

    /// Returns whether any memory may be written.
    pub fn writes(self) -> bool {
        self & MemoryEffects::for_all_locations(ModRef::Write) != MemoryEffects::NONE
    }
}

impl BitAnd for MemoryEffects {
    type Output = MemoryEffects;
    fn bitand(self, other: MemoryEffects) -> MemoryEffects {
        MemoryEffects(self.0 & other.0)
    }
}

impl BitOr for MemoryEffects {
    type Output = MemoryEffects;
    fn bitor(self, other: MemoryEffects) -> MemoryEffects {
        MemoryEffects(self.0 | other.0)
    }
}

/// The payload of `captures`: the components of a pointer that may be captured.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Captures {
    /// The components that may be captured other than by the return value.
    pub other: CaptureParts,
    /// The components that may be captured by the return value.
    pub result: CaptureParts,
}

impl Captures {
    /// `captures(none)`
    pub const NONE: Captures = Captures::from_bits(0);
    /// The default for a pointer without the attribute.
    pub const ALL: Captures = Captures::from_bits(0xff);

    /// Decodes `bits`, the integer payload of the attribute.
    pub const fn from_bits(bits: u64) -> Captures {
        let bits = bits as u8;
        Captures { other: CaptureParts::from_bits_truncate(bits >> 4), result: CaptureParts::from_bits_truncate(bits) }
    }

    /// Encodes `self` as the integer payload of the attribute.
    pub const fn bits(self) -> u64 {
        (self.other.bits() << 4 | self.result.bits()) as u64
    }
}

/// Defines a set of flags with keywords. A flag that includes others must precede them.
macro_rules! keyword_flags {
    ($(#[$doc:meta])* $name:ident: $int:ty { $($flag:ident $keyword:literal $bits:literal,)* }) => {
        bitflags! {
            $(#[$doc])*
            #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
            pub struct $name: $int {
                $(#[doc = concat!("`", $keyword, "`")] const $flag = $bits;)*
            }
        }

        impl $name {
            /// The keywords in printing order. A flag that includes others precedes them and is printed instead of
            /// them.
            pub const KEYWORDS: &[(&str, $name)] = &[$(($keyword, $name::$flag)),*];
        }
    };
}

keyword_flags! {
    /// The components of a pointer that can be captured.
    CaptureParts: u8 {
        ADDRESS "address" 3, ADDRESS_IS_NULL "address_is_null" 1,
        PROVENANCE "provenance" 12, READ_PROVENANCE "read_provenance" 4,
    }
}

keyword_flags! {
    /// Classes of floating-point values, as in `nofpclass` and `llvm.is.fpclass`.
    FpClasses: u16 {
        ALL "all" 0x3ff, NAN "nan" 3, SNAN "snan" 1, QNAN "qnan" 2,
        INF "inf" 0x204, NEG_INF "ninf" 4, POS_INF "pinf" 0x200,
        ZERO "zero" 0x60, NEG_ZERO "nzero" 0x20, POS_ZERO "pzero" 0x40,
        SUBNORMAL "sub" 0x90, NEG_SUBNORMAL "nsub" 0x10, POS_SUBNORMAL "psub" 0x80,
        NORMAL "norm" 0x108, NEG_NORMAL "nnorm" 8, POS_NORMAL "pnorm" 0x100,
    }
}

keyword_flags! {
    /// The payload of `allockind`.
    AllocKind: u8 {
        ALLOC "alloc" 1, REALLOC "realloc" 2, FREE "free" 4,
        UNINITIALIZED "uninitialized" 8, ZEROED "zeroed" 16, ALIGNED "aligned" 32,
    }
}
