//! Attributes, in interned sets and lists.

mod denormal;
mod edits;
mod kinds;
mod packed;

pub use denormal::{DenormalFpEnv, DenormalKind, DenormalMode};
pub use kinds::{AttrKind, AttrPayload};
pub use packed::{AllocKind, CaptureParts, Captures, FpClasses, MemoryEffects, MemoryLocation, ModRef};
use smallvec::SmallVec;

use crate::intern::{Arena, Internable, Interner, hash_of};
use crate::{Align, LlvmVersion, Module, Str, Type, Value};

/// One attribute.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Attribute {
    /// A bare keyword.
    Flag(AttrKind),
    /// A keyword with a type.
    Type(AttrKind, Type),
    /// A keyword with an integer payload, encoded as in bitcode.
    ///
    /// Alignments and `dereferenceable` are in bytes. `memory` is [`MemoryEffects`], `captures` is [`Captures`],
    /// `nofpclass` is [`FpClasses`], `allockind` is [`AllocKind`] and `denormal_fpenv` is [`DenormalFpEnv`].
    /// `dead_on_return` is in bytes, or `u64::MAX` for the whole object. `uwtable` is 1 for `sync` and 2 for `async`.
    /// `allocsize` and `vscale_range` have their first argument in the high 32 bits. An absent second argument of
    /// `allocsize` is `u32::MAX`, and a `vscale_range` maximum of 0 means unbounded.
    Int(AttrKind, u64),
    /// `range`: the lower and the upper bound as integer constants.
    Range(Value, Value),
    /// `initializes`: a constant array of `i64` with the lower and upper bound of each range.
    Initializes(Value),
    /// `"key"="value"`; the value may be empty.
    String(Str, Str),
}

impl Attribute {
    /// Returns the kind, or `None` for a string attribute.
    #[inline]
    pub fn kind(self) -> Option<AttrKind> {
        match self {
            Attribute::Flag(kind) | Attribute::Type(kind, _) | Attribute::Int(kind, _) => Some(kind),
            Attribute::Range(..) => Some(AttrKind::Range),
            Attribute::Initializes(_) => Some(AttrKind::Initializes),
            Attribute::String(..) => None,
        }
    }

    /// `dead_on_return` without a byte count.
    pub const DEAD_ON_RETURN: Attribute = Attribute::Int(AttrKind::DeadOnReturn, u64::MAX);

    /// Returns the first release that has this attribute.
    #[inline]
    pub fn first_version(self) -> LlvmVersion {
        match self {
            Attribute::Flag(AttrKind::Flatten | AttrKind::NoIpa | AttrKind::NoOutline)
            | Attribute::Int(AttrKind::DenormalFpEnv, _) => LlvmVersion::V23,
            Attribute::Int(AttrKind::DeadOnReturn, _) if self != Attribute::DEAD_ON_RETURN => LlvmVersion::V23,
            _ => LlvmVersion::V22,
        }
    }

    /// Returns the `align` attribute with the value `align`.
    pub fn align(align: Align) -> Attribute {
        Attribute::Int(AttrKind::Align, align.bytes())
    }
}

impl From<AttrKind> for Attribute {
    fn from(kind: AttrKind) -> Attribute {
        if kind == AttrKind::DeadOnReturn { Attribute::DEAD_ON_RETURN } else { Attribute::Flag(kind) }
    }
}

/// The attributes of one function, result or parameter.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct AttrSet(u32);

/// The attribute sets of a function or call, its result and its parameters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct AttrList(u32);

impl AttrSet {
    /// The empty set.
    pub const EMPTY: AttrSet = AttrSet(0);

    /// Returns a dense index below [`Module::attr_set_count`], for side tables.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl AttrList {
    /// The list whose sets are all empty.
    pub const EMPTY: AttrList = AttrList(0);

    /// Returns a dense index below [`Module::attr_list_count`], for side tables.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Selects one set of an [`AttrList`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AttrSlot {
    /// The function or call itself.
    Function,
    /// The return value.
    Result,
    /// The parameter with this zero-based index.
    Param(usize),
}

impl AttrSlot {
    /// Returns the index of this slot in [`Module::attr_sets`].
    #[inline]
    pub fn index(self) -> usize {
        match self {
            AttrSlot::Function => 0,
            AttrSlot::Result => 1,
            AttrSlot::Param(index) => 2 + index,
        }
    }
}

/// The contents of an [`AttrSet`].
#[derive(Clone, Copy, Debug)]
pub struct Attributes<'a> {
    /// The attributes in printing order: those with a kind, then the string attributes sorted by key.
    pub all: &'a [Attribute],
    kinds: u128,
}

impl<'a> Attributes<'a> {
    /// Returns the attributes that are not string attributes. Their number is bounded.
    #[inline]
    pub fn keywords(self) -> &'a [Attribute] {
        &self.all[..self.kinds.count_ones() as usize]
    }

    /// Returns whether the set contains an attribute of `kind`.
    #[inline]
    pub fn has(self, kind: AttrKind) -> bool {
        self.kinds >> kind as u32 & 1 == 1
    }

    /// Returns a mask with bit `kind as u32` set for each [`AttrKind`] in the set.
    #[inline]
    pub fn kind_mask(self) -> u128 {
        self.kinds
    }

    /// Returns the attribute of `kind`.
    #[inline]
    pub fn get(self, kind: AttrKind) -> Option<Attribute> {
        self.has(kind).then(|| self.all[(self.kinds & ((1 << kind as u32) - 1)).count_ones() as usize])
    }

    /// Returns the payload of the [`Attribute::Int`] of `kind`.
    pub fn int(self, kind: AttrKind) -> Option<u64> {
        if let Attribute::Int(_, value) = self.get(kind)? { Some(value) } else { None }
    }

    /// Returns the payload of the [`Attribute::Type`] of `kind`.
    pub fn ty(self, kind: AttrKind) -> Option<Type> {
        if let Attribute::Type(_, ty) = self.get(kind)? { Some(ty) } else { None }
    }

    /// Returns the value of `align`.
    pub fn align(self) -> Option<Align> {
        self.int(AttrKind::Align).and_then(Align::new)
    }

    /// Returns the value of `memory`, or [`MemoryEffects::ANY`] if it is absent.
    pub fn memory(self) -> MemoryEffects {
        self.int(AttrKind::Memory).map_or(MemoryEffects::ANY, MemoryEffects::from_bits)
    }

    /// Returns the value of `captures`, or [`Captures::ALL`] if it is absent.
    pub fn captures(self) -> Captures {
        self.int(AttrKind::Captures).map_or(Captures::ALL, Captures::from_bits)
    }
}

/// Converts `kinds` to a mask like [`Attributes::kind_mask`].
pub const fn attribute_mask(kinds: &[AttrKind]) -> u128 {
    match kinds {
        [] => 0,
        [first, rest @ ..] => 1 << *first as u32 | attribute_mask(rest),
    }
}

impl Internable for Attributes<'_> {
    type Item<'arena> = Attributes<'arena>;

    fn clone_in_arena<'arena>(item: &Attributes<'_>, arena: &Arena<'arena>) -> Attributes<'arena> {
        Attributes { all: arena.alloc_slice(item.all), kinds: item.kinds }
    }
}

#[derive(Clone)]
pub(crate) struct AttributeTables {
    sets: Interner<Attributes<'static>>,
    lists: Interner<[AttrSet]>,
}

impl Default for AttributeTables {
    fn default() -> Self {
        let sets = Interner::default();
        sets.push(Attributes { all: &[], kinds: 0 });
        AttributeTables { sets, lists: Interner::with_empty_slice() }
    }
}

impl Module {
    /// Interns the set of `attributes`. A later attribute overrides an earlier one with the same kind or key.
    pub fn attr_set(&self, attributes: &[Attribute]) -> AttrSet {
        if attributes.is_empty() {
            return AttrSet::EMPTY;
        }
        let key = |attribute: &Attribute| match *attribute {
            Attribute::String(key, _) => (u8::MAX, Some(self.bytes(key))),
            other => (other.kind().map_or(u8::MAX, |kind| kind as u8), None),
        };
        if !attributes.is_sorted_by(|a, b| key(a) < key(b)) {
            let mut sorted: SmallVec<Attribute, 16> = attributes.iter().rev().copied().collect();
            sorted.sort_by_key(key);
            sorted.dedup_by_key(|attribute| key(attribute));
            return self.attr_set(&sorted);
        }
        let is_match = |set: &Attributes<'_>| set.all == attributes;
        AttrSet(self.attribute_tables.sets.intern(hash_of(attributes), is_match, |arena| {
            let kinds = attributes.iter().filter_map(|a| a.kind()).fold(0, |mask, kind| mask | 1 << kind as u32);
            Attributes { all: arena.alloc_slice(attributes), kinds }
        }))
    }

    /// Returns the contents of `set`.
    #[inline]
    pub fn attributes(&self, set: AttrSet) -> Attributes<'_> {
        self.attribute_tables.sets.with_item(set.0, |attributes| *attributes)
    }

    /// Interns the list of `sets`, which are in the order of [`AttrSlot::index`].
    #[inline]
    pub fn attr_list(&self, sets: &[AttrSet]) -> AttrList {
        match sets.iter().rposition(|&set| set != AttrSet::EMPTY) {
            Some(last) => AttrList(self.attribute_tables.lists.intern_slice(&sets[..=last])),
            None => AttrList::EMPTY,
        }
    }

    /// Returns the sets of `list` in the order of [`AttrSlot::index`], without trailing empty sets.
    #[inline]
    pub fn attr_sets(&self, list: AttrList) -> &[AttrSet] {
        self.attribute_tables.lists.get_slice(list.0)
    }

    /// Returns the set of `list` at `slot`.
    #[inline]
    pub fn attr_set_at(&self, list: AttrList, slot: AttrSlot) -> AttrSet {
        self.attr_sets(list).get(slot.index()).copied().unwrap_or_default()
    }

    /// Returns the attributes of `list` at `slot`.
    #[inline]
    pub fn attributes_at(&self, list: AttrList, slot: AttrSlot) -> Attributes<'_> {
        self.attributes(self.attr_set_at(list, slot))
    }

    /// Returns the value of the string attribute `key` in `set`.
    pub fn string_attribute(&self, set: AttrSet, key: &str) -> Option<&[u8]> {
        let all = self.attributes(set).all;
        let index = all.partition_point(|attribute| match *attribute {
            Attribute::String(found, _) => self.bytes(found) < key.as_bytes(),
            _ => true,
        });
        match *all.get(index)? {
            Attribute::String(found, value) if self.bytes(found) == key.as_bytes() => Some(self.bytes(value)),
            _ => None,
        }
    }

    /// Returns `list` with the set at `slot` replaced by `set`.
    pub fn with_attr_set(&self, list: AttrList, slot: AttrSlot, set: AttrSet) -> AttrList {
        let mut sets: SmallVec<AttrSet, 16> = self.attr_sets(list).into();
        sets.resize(sets.len().max(slot.index() + 1), AttrSet::EMPTY);
        sets[slot.index()] = set;
        self.attr_list(&sets)
    }

    /// Returns `list` without the attributes at `slot` for which `remove` returns true.
    pub fn without_attributes(&self, list: AttrList, slot: AttrSlot, remove: impl Fn(Attribute) -> bool) -> AttrList {
        let kept: SmallVec<Attribute, 16> =
            self.attributes_at(list, slot).all.iter().copied().filter(|&attribute| !remove(attribute)).collect();
        self.with_attr_set(list, slot, self.attr_set(&kept))
    }

    /// Returns whether any interned set, used or not, has an attribute that satisfies `predicate`.
    pub fn has_attribute_anywhere(&self, predicate: impl Fn(Attribute) -> bool) -> bool {
        (0..self.attr_set_count())
            .any(|set| self.attributes(AttrSet(set as u32)).all.iter().any(|&found| predicate(found)))
    }

    /// Returns the attributes that are invalid on a value of type `ty`, as a mask like [`Attributes::kind_mask`].
    pub fn get_incompatible_attributes(&self, ty: Type) -> u128 {
        use {AttrKind::*, attribute_mask as mask};
        const POINTER_ONLY: u128 =
            mask(&[NoAlias, NonNull, ReadNone, ReadOnly, Dereferenceable, DereferenceableOrNull])
                | mask(&[Writable, DeadOnUnwind, DeadOnReturn, Initializes, Captures, Nest, SwiftError, AllocPtr])
                | mask(&[Preallocated, InAlloca, ByVal, SRet, ByRef, ElementType]);
        let scalar = self.scalar_type(ty);
        let rules = [
            (ty.is_ptr(), POINTER_ONLY),
            (ty.is_int(), const { mask(&[AllocAlign]) }),
            (ty.is_int() || ty.is_byte(), const { mask(&[SignExt, ZeroExt]) }),
            (scalar.is_ptr(), const { mask(&[Align]) }),
            (scalar.is_int(), const { mask(&[Range]) }),
            (self.supports_fast_math(ty), const { mask(&[NoFpClass]) }),
            (ty != Type::VOID, const { mask(&[NoUndef]) }),
        ];
        rules.iter().filter(|(is_valid, _)| !is_valid).fold(0, |all, (_, kinds)| all | kinds)
    }

    /// Returns the number of interned sets.
    #[doc(hidden)]
    pub fn attr_set_count(&self) -> usize {
        self.attribute_tables.sets.len()
    }

    /// Returns the number of interned lists.
    #[doc(hidden)]
    pub fn attr_list_count(&self) -> usize {
        self.attribute_tables.lists.len()
    }
}
