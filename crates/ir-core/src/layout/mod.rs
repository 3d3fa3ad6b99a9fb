//! The data layout, and the sizes and alignments that it determines.

mod parse;
mod sizes;

use std::collections::BTreeMap;

pub use sizes::{StructLayout, TargetTypeInfo};

use crate::{Align, LlvmVersion};

/// A parsed `target datalayout`. The sizes of types are computed by methods of [`Module`](crate::Module).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DataLayout {
    text: String,
    big_endian: bool,
    stack_align: Option<Align>,
    program_space: u32,
    globals_space: u32,
    alloca_space: u32,
    aggregate: Alignments,
    /// `ints`, `floats` and `vectors` are sorted by width.
    ints: Vec<(u32, Alignments)>,
    floats: Vec<(u32, Alignments)>,
    vectors: Vec<(u32, Alignments)>,
    /// The specification of address space 0.
    default_pointer: PointerSpec,
    other_pointers: BTreeMap<u32, PointerSpec>,
    spaces_by_name: BTreeMap<Vec<u8>, u32>,
    native_ints: Vec<u32>,
    /// `ve`
    has_element_aligned_vectors: bool,
    /// The pointer flag `po`.
    has_nonzero_null: bool,
    first_version: LlvmVersion,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Alignments {
    abi: Align,
    preferred: Align,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct PointerSpec {
    space: u32,
    name: String,
    bits: u32,
    index_bits: u32,
    align: Alignments,
    non_integral: bool,
}

impl Default for DataLayout {
    fn default() -> DataLayout {
        let bytes = |abi, preferred| Alignments { abi: Align::at_least(abi), preferred: Align::at_least(preferred) };
        let natural = |bits: u32| (bits, bytes(u64::from(bits / 8), u64::from(bits / 8)));
        let pointer = PointerSpec {
            space: 0,
            name: String::new(),
            bits: 64,
            index_bits: 64,
            align: bytes(8, 8),
            non_integral: false,
        };
        DataLayout {
            text: String::new(),
            big_endian: false,
            stack_align: None,
            program_space: 0,
            globals_space: 0,
            alloca_space: 0,
            aggregate: bytes(1, 8),
            ints: vec![natural(8), natural(16), natural(32), (64, bytes(4, 8))],
            floats: vec![natural(16), natural(32), natural(64), natural(128)],
            vectors: Vec::new(),
            default_pointer: pointer,
            other_pointers: BTreeMap::new(),
            spaces_by_name: BTreeMap::new(),
            native_ints: Vec::new(),
            has_element_aligned_vectors: false,
            has_nonzero_null: false,
            first_version: LlvmVersion::V22,
        }
    }
}

impl DataLayout {
    /// Returns the string that this layout was parsed from.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Returns the first release that can parse the string.
    pub fn first_version(&self) -> LlvmVersion {
        self.first_version
    }

    /// Returns whether a vector has the alignment of its element type: `ve`.
    pub fn has_element_aligned_vectors(&self) -> bool {
        self.has_element_aligned_vectors
    }

    /// Returns whether the null pointer of some address space has all bits set: the pointer flag `po`.
    pub fn has_nonzero_null(&self) -> bool {
        self.has_nonzero_null
    }

    /// Returns whether the most significant byte comes first in memory.
    pub fn is_big_endian(&self) -> bool {
        self.big_endian
    }

    /// Returns the natural alignment of the stack, if it is specified.
    pub fn stack_align(&self) -> Option<Align> {
        self.stack_align
    }

    /// Returns the address space of functions.
    pub fn program_address_space(&self) -> u32 {
        self.program_space
    }

    /// Returns the address space of new global variables.
    pub fn globals_address_space(&self) -> u32 {
        self.globals_space
    }

    /// Returns the address space of the stack.
    pub fn alloca_address_space(&self) -> u32 {
        self.alloca_space
    }

    /// Returns the widths of the target's native integers.
    pub fn native_int_widths(&self) -> &[u32] {
        &self.native_ints
    }

    /// Returns the address space called `name`.
    pub fn address_space_named(&self, name: &[u8]) -> Option<u32> {
        match name {
            b"A" => Some(self.alloca_space),
            b"G" => Some(self.globals_space),
            b"P" => Some(self.program_space),
            b"" => None,
            _ => self.spaces_by_name.get(name).copied(),
        }
    }

    #[inline]
    fn get_pointer_spec(&self, space: u32) -> &PointerSpec {
        if space == 0 {
            &self.default_pointer
        } else {
            self.other_pointers.get(&space).unwrap_or(&self.default_pointer)
        }
    }

    /// Returns the width of a pointer in the address space `space`.
    pub fn pointer_bits(&self, space: u32) -> u32 {
        self.get_pointer_spec(space).bits
    }

    /// Returns the width of an offset in the address space `space`.
    pub fn index_bits(&self, space: u32) -> u32 {
        self.get_pointer_spec(space).index_bits
    }

    /// Returns whether a pointer in the address space `space` has an unstable representation or external state.
    pub fn is_non_integral(&self, space: u32) -> bool {
        self.get_pointer_spec(space).non_integral
    }
}
