//! The enumerations of DWARF and of LLVM's debug info.

use super::dwarf_names as names;
use crate::{KeywordTable, LlvmVersion};

macro_rules! dwarf_sets {
    ($($set:ident $names:ident $max:literal $description:literal;)*) => {
        /// An enumeration of named constants.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum DwarfSet { $(#[doc = concat!("A ", $description, ".")] $set),* }

        impl DwarfSet {
            /// Returns the names and numbers, sorted by number.
            pub const fn entries(self) -> &'static [(&'static str, u32)] {
                match self { $(DwarfSet::$set => names::$names),* }
            }

            /// Returns the maximum number that may be written instead of a name.
            pub const fn max(self) -> u32 {
                match self { $(DwarfSet::$set => $max),* }
            }

            /// Returns the description of a member, for error messages.
            pub const fn description(self) -> &'static str {
                match self { $(DwarfSet::$set => $description),* }
            }

            /// Returns the value of the constant called `name`.
            #[inline]
            pub fn number(self, name: &[u8]) -> Option<u32> {
                match self {$(
                    DwarfSet::$set => {
                        static TABLE: KeywordTable<u32, { (names::$names.len() * 3).next_power_of_two() }> =
                            KeywordTable::new(names::$names);
                        TABLE.get(name)
                    }
                )*}
            }
        }
    };
}

dwarf_sets! {
    Tag TAG 0xffff "DWARF tag";
    Encoding ENCODING 0xff "DWARF type encoding";
    Language LANGUAGE 0xffff "DWARF language";
    LanguageName LANGUAGE_NAME 0xffff "DWARF language name";
    Dialect DIALECT 2 "language dialect";
    Convention CONVENTION 0xff "DWARF calling convention";
    Virtuality VIRTUALITY 2 "DWARF virtuality";
    EnumKind ENUM_KIND 1 "kind of enumeration";
    Operation OPERATION 0xffff "DWARF operation";
    MacroType MACRO_TYPE 0xff "DWARF macro type";
    EmissionKind EMISSION_KIND 3 "kind of emission";
    NameTableKind NAME_TABLE_KIND 3 "kind of name table";
    ChecksumKind CHECKSUM_KIND 3 "kind of checksum";
    FixedPointKind FIXED_POINT_KIND 2 "kind of fixed-point type";
    DiFlag DI_FLAG 0xffff_ffff "debug-info flag";
    SpFlag SP_FLAG 0xffff_ffff "subprogram flag";
}

impl DwarfSet {
    /// Returns the name of the constant with the value `number`.
    #[inline]
    pub fn name(self, number: u64) -> Option<&'static str> {
        let entries = self.entries();
        entries.binary_search_by_key(&number, |entry| entry.1.into()).ok().map(|index| entries[index].0)
    }

    /// Returns the first release that has a name for `number`. Older ones read and print the number.
    #[inline]
    pub fn get_first_version(self, number: u64) -> LlvmVersion {
        const HIP: u64 = DwarfSet::LanguageName.named("DW_LNAME_HIP");
        if self == DwarfSet::LanguageName && number == HIP { LlvmVersion::V23 } else { LlvmVersion::V22 }
    }

    /// Returns the number of `name`, for use in constants: `const MEMBER: u64 = DwarfSet::Tag.named("DW_TAG_member");`
    ///
    /// # Panics
    /// If `name` is not in the set.
    pub const fn named(self, name: &str) -> u64 {
        let mut index = 0;
        while !self.entries()[index].0.eq_ignore_ascii_case(name) {
            index += 1;
        }
        self.entries()[index].1 as u64
    }
}
