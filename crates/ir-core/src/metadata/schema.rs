//! The types that [`di`](super::di) uses to describe each kind of node.

use super::{DwarfSet, NodeBuf, NodeKind};
use crate::LlvmVersion;

/// How a field is stored and written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FieldType {
    /// Any metadata.
    Metadata,
    /// A string; an empty one is stored as null.
    String,
    /// A string for which empty and absent differ.
    OptionalString,
    /// Metadata, or an unsigned number that is stored as an `i64` constant. A zero is not printed.
    Size,
    /// Metadata, or a signed number that is stored as an `i64` constant.
    Bound,
    /// Like [`FieldType::Bound`], but a constant is printed with its type.
    TypedBound,
    /// Metadata, or a signed number that is stored as `!DIExpression(DW_OP_consts, n)`.
    ExpressionBound,
    /// An arbitrary-precision number, stored as an integer constant.
    BigInt,
    /// `{...}`: all operands from this field's index onwards.
    OperandList,
    /// `true` or `false`.
    Bool,
    /// An unsigned number of this many bits.
    Uint(u8),
    /// An unsigned number of 32 bits, or [`Field::ABSENT`].
    OptionalUint,
    /// A signed number of 32 bits.
    Int,
    /// A name from this set, or its number. It can be [`Field::ABSENT`] only if that is its default.
    Named(DwarfSet),
    /// Names from this set, joined by `|`.
    Flags(DwarfSet),
}

impl FieldType {
    /// Returns whether the field is an operand of the node rather than a scalar.
    #[inline]
    pub const fn is_operand(self) -> bool {
        use FieldType::*;
        !matches!(self, Bool | Uint(_) | OptionalUint | Int | Named(_) | Flags(_))
    }
}

/// One field of one kind of node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    /// The name in the text format.
    pub name: &'static str,
    /// The representation.
    pub ty: FieldType,
    /// The value of an omitted scalar.
    pub default: u64,
    /// Whether the text format requires the field.
    pub required: bool,
    /// Whether it is printed even when it is null or has its default.
    pub always: bool,
    /// Whether the text format rejects `null`, or an empty string.
    pub non_null: bool,
    /// The first release that has the field.
    pub first_version: LlvmVersion,
    /// The index of an operand, or the bit offset of a scalar.
    pub(super) slot: u16,
    pub(super) bits: u8,
}

impl Field {
    /// The value of an absent optional scalar.
    pub const ABSENT: u64 = u64::MAX;

    pub(super) const fn new(name: &'static str, ty: FieldType, slot: u16) -> Field {
        let default = if matches!(ty, FieldType::OptionalUint) { Field::ABSENT } else { 0 };
        let first_version = LlvmVersion::V22;
        Field { name, ty, default, required: false, always: false, non_null: false, first_version, slot, bits: 0 }
    }

    pub(super) const fn since_23(self) -> Field {
        Field { first_version: LlvmVersion::V23, ..self }
    }

    pub(super) const fn required(self) -> Field {
        Field { required: true, ..self }
    }

    pub(super) const fn always(self) -> Field {
        Field { always: true, ..self }
    }

    /// Returns the minimum value of an untyped bound in the text format.
    #[doc(hidden)]
    pub fn min_bound(self) -> i64 {
        if self.name == "count" { -1 } else { i64::MIN }
    }

    pub(super) const fn non_null(self) -> Field {
        Field { non_null: true, ..self }
    }

    /// Returns the index of an operand field in [`Node::operands`](super::Node::operands).
    pub const fn operand_index(self) -> Option<usize> {
        if self.ty.is_operand() { Some(self.slot as usize) } else { None }
    }

    /// Returns the maximum value of a scalar field.
    #[inline]
    pub const fn max(self) -> u64 {
        match self.ty {
            FieldType::Named(set) => set.max() as u64,
            FieldType::OptionalUint => u32::MAX as u64,
            _ => u64::MAX.unbounded_shr(64 - self.bits as u32),
        }
    }

    #[inline(always)]
    pub(super) const fn store(self, words: &mut [u32], first_scalar: usize, value: u64) {
        let word = first_scalar + self.slot as usize / 32;
        if self.bits == 64 {
            (words[word], words[word + 1]) = (value as u32, (value >> 32) as u32);
        } else {
            let mask = u32::MAX >> (32 - self.bits) << (self.slot % 32);
            words[word] = words[word] & !mask | (value as u32) << (self.slot % 32) & mask;
        }
    }
}

/// Assigns each scalar in `fields` its width and the first bit offset at which it does not straddle a word.
pub(super) const fn pack_scalars<const N: usize>(mut fields: [Field; N]) -> [Field; N] {
    let mut used = [0u16; 16];
    let mut index = 0;
    while index < N {
        let field = &mut fields[index];
        index += 1;
        field.bits = match field.ty {
            _ if field.ty.is_operand() => continue,
            _ if field.default == Field::ABSENT => 64,
            FieldType::Bool => 1,
            FieldType::Uint(bits) => bits,
            FieldType::Named(set) => set.max().ilog2() as u8 + 1,
            _ => 32,
        };
        let mut word = 0;
        while used[word] != 0 && used[word] + field.bits as u16 > 32 {
            word += 1;
        }
        field.slot = word as u16 * 32 + used[word];
        used[word] += field.bits as u16;
        if field.bits == 64 {
            used[word + 1] = 32;
        }
    }
    fields
}

/// The fields of one kind of node.
#[derive(Debug)]
pub struct Schema {
    /// The fields, in printing order.
    pub fields: &'static [Field],
    /// The number of operands, including those that no field uses and excluding an operand list.
    pub operands: usize,
    pub(super) scalar_words: usize,
    /// The maximum [`Field::first_version`].
    pub(super) last_field_version: LlvmVersion,
    /// The encoding of a node whose fields all have their default values.
    pub(super) default_words: [u32; 28],
}

impl Schema {
    pub(super) const fn new(kind: NodeKind, operands: usize, fields: &'static [Field]) -> Schema {
        let mut schema =
            Schema { fields, operands, scalar_words: 0, last_field_version: LlvmVersion::V22, default_words: [0; 28] };
        schema.default_words[0] = NodeBuf::header(kind, operands);
        let mut index = 0;
        while index < fields.len() {
            let field = fields[index];
            if field.first_version.number() > schema.last_field_version.number() {
                schema.last_field_version = field.first_version;
            }
            if !field.ty.is_operand() {
                field.store(&mut schema.default_words, 1 + operands, field.default);
                let end = (field.slot as usize + field.bits as usize).div_ceil(32);
                schema.scalar_words = if end > schema.scalar_words { end } else { schema.scalar_words };
            }
            index += 1;
        }
        schema
    }
}
