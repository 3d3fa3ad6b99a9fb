//! The intrinsics of every target.
//!
//! The table is a text file with one line per intrinsic, sorted by name, and an [`Intrinsic`] is the byte range of its
//! name in that file. So the table needs no initialization, and a name can be looked up at compile time.
//! `cargo xtask generate` writes the table.

use std::cmp::Ordering;
use std::fmt;

use crate::LlvmVersion;

macro_rules! constants {
    ($($constant:ident $name:literal)*) => {
        impl Intrinsic {
            $(#[doc = concat!("`llvm.", $name, "`")] pub const $constant: Intrinsic = Intrinsic::named($name);)*
        }
    };
}

mod attributes;
mod declare;
mod generic;
mod signature;
mod suffixes;

pub use attributes::ArgumentName;
pub use signature::Overloads;
pub(crate) use suffixes::SuffixCache;

/// Each line has a name without `llvm.`, and a column for each of [`LlvmVersion::ALL`]; the last column also holds for
/// all later releases. A column is `!` if the release lacks the intrinsic. Otherwise it is `*` if the intrinsic is
/// overloaded and else `-`, then the hexadecimal offsets in [`DETAILS`] of its signature and of its attributes.
static TEXT: &str = include_str!("table.txt");
static TABLE: &[u8] = TEXT.as_bytes();
static DETAILS: &str = include_str!("details.txt");

/// The number of low bits of an [`Intrinsic`] that hold the length of its name. The others hold its offset.
const LENGTH_BITS: u32 = 8;

/// An intrinsic, without its overloaded types. Its constants can be used as patterns.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Intrinsic(u32);

impl Intrinsic {
    /// Returns the intrinsic `llvm.{name}`, for use in constants: `const DMB: Intrinsic = Intrinsic::named("arm.dmb");`
    ///
    /// # Panics
    /// If there is no such intrinsic. In a constant, that is a compile-time error.
    pub const fn named(name: &str) -> Intrinsic {
        Intrinsic::find(name.as_bytes()).expect("the name must be in the intrinsic table")
    }

    /// Finds the intrinsic called `name` in any LLVM version. `name` has neither `llvm.` nor type suffixes.
    pub const fn find(name: &[u8]) -> Option<Intrinsic> {
        let (mut low, mut high) = (0, TABLE.len());
        while low < high {
            let mut line = low.midpoint(high);
            while line > low && TABLE[line - 1] != b'\n' {
                line -= 1;
            }
            match compare_with_line(name, line) {
                Ordering::Equal => return Some(Intrinsic((line << LENGTH_BITS | name.len()) as u32)),
                Ordering::Less => high = line,
                Ordering::Greater => {
                    low = line + 1;
                    while TABLE[low - 1] != b'\n' {
                        low += 1;
                    }
                }
            }
        }
        None
    }

    /// Like [`Intrinsic::from_function_name_in`], for the default LLVM version.
    pub fn from_function_name(name: &[u8]) -> Option<Intrinsic> {
        Intrinsic::from_function_name_in(name, LlvmVersion::default())
    }

    /// Returns the intrinsic that a function called `name` declares in LLVM `version`. The type suffixes are not
    /// checked.
    pub fn from_function_name_in(name: &[u8], version: LlvmVersion) -> Option<Intrinsic> {
        let full_name = name.strip_prefix(b"llvm.")?;
        let mut name = full_name;
        loop {
            if let Some(intrinsic) = Intrinsic::find(name).filter(|intrinsic| intrinsic.exists_in(version)) {
                return (name.len() == full_name.len() || intrinsic.is_overloaded_in(version)).then_some(intrinsic);
            }
            name = &name[..name.iter().rposition(|&byte| byte == b'.')?];
        }
    }

    /// Returns every intrinsic of every release, sorted by name.
    pub fn all() -> impl Iterator<Item = Intrinsic> {
        TEXT.lines().filter_map(|line| Intrinsic::find(line.split_once(' ')?.0.as_bytes()))
    }

    /// Returns the name, with neither `llvm.` nor type suffixes.
    #[inline]
    pub fn name(self) -> &'static str {
        &TEXT[(self.0 >> LENGTH_BITS) as usize..self.name_end()]
    }

    /// Returns whether the release `version` has the intrinsic.
    pub fn exists_in(self, version: LlvmVersion) -> bool {
        self.get_column(version) != "!"
    }

    /// Returns whether the signature is the same in the versions `first` and `second`, or both lack the intrinsic.
    pub fn has_same_signature(self, first: LlvmVersion, second: LlvmVersion) -> bool {
        self.get_column(first).split(',').next() == self.get_column(second).split(',').next()
    }

    /// Returns whether a declaration's name has type suffixes in the release `version`.
    pub fn is_overloaded_in(self, version: LlvmVersion) -> bool {
        self.get_column(version).starts_with('*')
    }

    #[inline]
    fn name_end(self) -> usize {
        ((self.0 >> LENGTH_BITS) + (self.0 & ((1 << LENGTH_BITS) - 1))) as usize
    }

    fn get_column(self, version: LlvmVersion) -> &'static str {
        let columns: &str =
            TEXT[self.name_end() + 1..].split_once('\n').expect("every table line must end with a newline").0;
        let count: usize = 1 + (version.number() - LlvmVersion::ALL[0].number()) as usize;
        columns.split(' ').take(count).last().expect("every table line must have a version column")
    }

    /// Returns the signature and the attributes in the release `version`; `None` if that lacks the intrinsic.
    fn get_details(self, version: LlvmVersion) -> Option<[&'static str; 2]> {
        let (signature, attributes) = self.get_column(version)[1..].split_once(',')?;
        Some([signature, attributes].map(|digits| {
            let offset = usize::from_str_radix(digits, 16).expect("every table offset must be hexadecimal");
            DETAILS[offset..].split_once('\n').expect("every table line must end with a newline").0
        }))
    }
}

const fn compare_with_line(name: &[u8], line: usize) -> Ordering {
    let mut index = 0;
    while index < name.len() && name[index] == TABLE[line + index] && name[index] != b' ' {
        index += 1;
    }
    match (index == name.len(), TABLE[line + index]) {
        (true, b' ') => Ordering::Equal,
        (true, _) => Ordering::Less,
        (false, other) if other != b' ' && name[index] < other => Ordering::Less,
        (false, _) => Ordering::Greater,
    }
}

impl fmt::Debug for Intrinsic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "llvm.{}", self.name())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{AttrKind, AttrSlot, Module, Type};

    #[test]
    fn finds_the_longest_name() {
        assert_eq!(Intrinsic::from_function_name(b"llvm.memcpy.inline.p0.p0.i64"), Some(Intrinsic::MEMCPY_INLINE));
        assert_eq!(Intrinsic::from_function_name(b"llvm.memcpy.p0.p0.i64"), Some(Intrinsic::MEMCPY));
        assert_eq!(Intrinsic::from_function_name(b"llvm.trap.i32"), None);
        assert_eq!(Intrinsic::all().count(), TEXT.lines().count());
    }

    #[test]
    fn overloads_round_trip_through_the_function_type() {
        let module = Module::default();
        let (data, pointers) = (module.vector_type(Type::FLOAT, 4), module.vector_type(Type::ptr(1), 4));
        let gather = Intrinsic::MASKED_GATHER;
        let ty = gather.function_type(&module, &[data, pointers]).unwrap();
        assert_eq!(ty, module.function_type(data, &[pointers, module.vector_type(Type::I1, 4), data]));
        assert_eq!(gather.overloads_of(&module, ty).unwrap()[..], [data, pointers]);
        assert_eq!(gather.mangled_name(&module, &[data, pointers]), b"llvm.masked.gather.v4f32.v4p1");
        assert_eq!(gather.function_type(&module, &[data, module.vector_type(Type::PTR, 2)]), None);
        assert_eq!(Intrinsic::CTPOP.overloads_of(&module, module.function_type(Type::I32, &[Type::I64])), None);
        assert_eq!(Intrinsic::CTPOP.function_type(&module, &[Type::FLOAT]), None);
    }

    #[test]
    fn every_table_line_parses() {
        let mut module = Module::default();
        for (&version, expected_count) in LlvmVersion::ALL.iter().zip([16_123, 16_423]) {
            module.set_llvm_version(version);
            let existing: Vec<_> = Intrinsic::all().filter(|intrinsic| intrinsic.exists_in(version)).collect();
            assert_eq!(existing.len(), expected_count);
            for intrinsic in existing.into_iter().filter(|intrinsic| !intrinsic.is_overloaded_in(version)) {
                let ty = intrinsic.function_type(&module, &[]).unwrap_or_else(|| panic!("{intrinsic:?}"));
                assert_eq!(intrinsic.overloads_of(&module, ty), Some(Overloads::new()));
                intrinsic.attributes(&module, ty);
            }
        }
        let ty = Intrinsic::CTLZ.function_type(&module, &[Type::I8]).unwrap();
        assert!(
            module.attributes_at(Intrinsic::CTLZ.attributes(&module, ty), AttrSlot::Param(1)).has(AttrKind::ImmArg)
        );
    }
}
