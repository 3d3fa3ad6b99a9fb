//! Metadata. A node is a flat record of 32-bit words: a header, its operands, then its scalar fields.
//!
//! Nodes have two origins. A reader numbers its nodes itself, so that forward references are possible, and loads them
//! in batches. All other code interns one node at a time, from any thread.

pub mod di;
mod dwarf;
mod dwarf_names;
mod expression;
mod kinds;
mod node;
mod position;
mod schema;
mod unique;

use std::sync::OnceLock;

use bytemuck::{Pod, Zeroable};
pub use di::NodeKind;
pub use dwarf::DwarfSet;
pub use expression::DwarfOperation;
use hashbrown::HashTable;
pub use kinds::{Attachment, MdKind};
pub use node::{Node, NodeBuf};
pub use position::SourcePosition;
pub use schema::{Field, FieldType, Schema};
pub use unique::{LoadedNodes, NodeBatch};

use crate::intern::{Arena, Internable, Interner, hash_of, widen_hash};
use crate::{Module, Str, Value};

/// A reference to metadata: nothing, a node, a string or a constant.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Md(u32);

// SAFETY: `Md` is a transparent `u32`, and every bit pattern is a value of it.
unsafe impl Zeroable for Md {}
// SAFETY: as above.
unsafe impl Pod for Md {}

const TAG_BITS: u32 = 2;
/// The payload is one more than the reader's number, which leaves zero for null.
const LOADED: u32 = 0;
const CREATED: u32 = 1;
const STRING: u32 = 2;
/// The lowest payload bit distinguishes an inline small integer from an index into the table of other constants.
const CONSTANT: u32 = 3;

impl Md {
    /// `null`
    pub const NULL: Md = Md(0);
    /// The bound on the numbers that [`Md::loaded`] takes.
    #[doc(hidden)]
    pub const MAX_LOADED: u32 = (1 << (32 - TAG_BITS)) - 1;

    const fn tagged(tag: u32, payload: u32) -> Md {
        Md(payload << TAG_BITS | tag)
    }

    const fn tag(self) -> u32 {
        self.0 & ((1 << TAG_BITS) - 1)
    }

    const fn payload(self) -> u32 {
        self.0 >> TAG_BITS
    }

    /// Returns the node that a [`NodeBatch`] defines, or will define, with `number`.
    #[inline]
    #[doc(hidden)]
    pub const fn loaded(number: u32) -> Md {
        Md::tagged(LOADED, number + 1)
    }

    /// Returns the argument of the [`Md::loaded`] call that created this reference.
    #[inline]
    #[doc(hidden)]
    pub const fn loaded_number(self) -> Option<u32> {
        if self.tag() == LOADED { self.payload().checked_sub(1) } else { None }
    }

    /// Returns whether it is `null`.
    pub const fn is_null(self) -> bool {
        self.0 == 0
    }

    /// Returns this reference, unless it is `null`.
    #[inline]
    pub const fn non_null(self) -> Option<Md> {
        if self.is_null() { None } else { Some(self) }
    }

    /// Returns whether it is a node.
    #[inline]
    pub const fn is_node(self) -> bool {
        self.tag() <= CREATED && !self.is_null()
    }

    /// Returns whether it is a constant.
    pub const fn is_constant(self) -> bool {
        self.tag() == CONSTANT
    }

    /// Returns the referenced string, if this is one.
    #[inline]
    pub const fn as_string(self) -> Option<Str> {
        if self.tag() == STRING { Some(Str(self.payload())) } else { None }
    }
}

impl From<Str> for Md {
    #[inline]
    fn from(string: Str) -> Md {
        Md::tagged(STRING, string.0)
    }
}

/// A named list of nodes, such as `!llvm.module.flags`.
#[derive(Clone, Debug)]
pub struct NamedMetadata {
    /// The name, without the `!`.
    pub name: Box<[u8]>,
    /// The nodes.
    pub nodes: Vec<Md>,
}

#[derive(Clone, Default)]
pub(crate) struct MetadataStore {
    /// The words of each batch that the reader's threads have produced.
    segments: Vec<Vec<u32>>,
    /// How many of the `segments` come from a reader. Each later one is from [`Module::replace_node`].
    reader_segment_count: usize,
    /// For each loaded number, its segment and its offset there.
    loaded: Vec<(u32, u32)>,
    /// A node is empty from [`Module::reserve_node`] until [`Module::define_node`].
    created: Interner<OnceLock<Box<[u32]>>>,
    /// The uniqued nodes as of the last [`Module::unique_nodes`], with their hashes. Later ones are in `created`.
    uniqued: HashTable<(u32, Md)>,
    constants: Interner<Value>,
}

impl Internable for OnceLock<Box<[u32]>> {
    type Item<'arena> = Self;

    fn clone_in_arena(item: &Self, _: &Arena<'_>) -> Self {
        item.clone()
    }
}

impl Internable for Value {
    type Item<'arena> = Self;

    fn clone_in_arena(item: &Self, _: &Arena<'_>) -> Self {
        *item
    }
}

fn copy_words(node: Node<'_>) -> OnceLock<Box<[u32]>> {
    OnceLock::from(Box::from(node.words()))
}

/// Marks a number that no batch has defined.
const UNDEFINED: (u32, u32) = (u32::MAX, 0);

impl MetadataStore {
    #[inline]
    fn node(&self, md: Md) -> Option<Node<'_>> {
        if md.tag() == CREATED {
            return Some(Node::at(self.created.get(md.payload()).get()?));
        }
        let &(segment, offset) = self.loaded.get(md.loaded_number()? as usize)?;
        Some(Node::at(&self.segments.get(segment as usize)?[offset as usize..]))
    }

    fn words_mut(&mut self, md: Md) -> &mut [u32] {
        let len = self.node(md).unwrap_or_else(|| panic!("{md:?} is not a defined node")).words().len();
        match md.loaded_number().map(|number| self.loaded[number as usize]) {
            Some((segment, offset)) => &mut self.segments[segment as usize][offset as usize..][..len],
            None => self.created.items_mut()[md.payload() as usize].get_mut().expect("a defined node must have words"),
        }
    }
}

impl Module {
    /// Returns the node that `md` refers to, if any.
    #[inline]
    pub fn node(&self, md: Md) -> Option<Node<'_>> {
        self.metadata.node(md)
    }

    /// Returns the node that `md` refers to, if it has `kind`.
    #[inline]
    pub fn node_of(&self, kind: NodeKind, md: Md) -> Option<Node<'_>> {
        self.node(md).filter(|node| node.kind() == kind)
    }

    /// Returns whether a reader has loaded the node `md`, and [`Module::replace_node`] has not changed it since.
    #[inline]
    #[doc(hidden)]
    pub fn is_node_from_reader(&self, md: Md) -> bool {
        let location = md.loaded_number().and_then(|number| self.metadata.loaded.get(number as usize));
        location.is_some_and(|&(segment, _)| (segment as usize) < self.metadata.reader_segment_count)
    }

    /// Returns the operands of `md`; empty if it is not a node.
    #[inline]
    pub fn md_operands(&self, md: Md) -> &[Md] {
        self.node(md).map_or(&[], Node::operands)
    }

    /// Interns `node`. A distinct node is always created anew.
    pub fn make_node(&self, node: &NodeBuf) -> Md {
        let (store, node) = (&self.metadata, node.as_node());
        if node.is_distinct() {
            return Md::tagged(CREATED, store.created.push(copy_words(node)));
        }
        let hash = unique::key_hash(node);
        let is_match =
            |&(other, md): &(u32, Md)| other == hash && store.node(md).is_some_and(|n| store.has_same_key(n, node));
        store.uniqued.find(widen_hash(hash), is_match).map(|entry| entry.1).unwrap_or_else(|| {
            let is_equal = |entry: &OnceLock<Box<[u32]>>| entry.get().is_some_and(|words| **words == *node.words());
            Md::tagged(CREATED, store.created.intern(hash, is_equal, |_| copy_words(node)))
        })
    }

    /// Returns a node that can be an operand at once, and that [`Module::define_node`] must define later. The two
    /// build cycles from any thread.
    pub fn reserve_node(&self) -> Md {
        Md::tagged(CREATED, self.metadata.created.push(OnceLock::new()))
    }

    /// Defines `reserved` as `node`. If `node` is uniqued, it is merged with equal nodes only by
    /// [`Module::unique_nodes`].
    ///
    /// # Panics
    /// Unless `reserved` is from [`Module::reserve_node`] and is not yet defined.
    pub fn define_node(&self, reserved: Md, node: &NodeBuf) {
        let is_defined = reserved.tag() == CREATED
            && self.metadata.created.get(reserved.payload()).set(node.as_node().words().into()).is_ok();
        assert!(is_defined, "{reserved:?} is not a reserved, undefined node");
    }

    /// Interns the tuple `!{...}` of `operands`.
    pub fn md_tuple(&self, operands: &[Md]) -> Md {
        self.make_node(&NodeBuf::tuple(operands))
    }

    /// Interns the string `!"..."` of `bytes`.
    pub fn md_string(&self, bytes: impl AsRef<[u8]>) -> Md {
        self.string(bytes).into()
    }

    /// Wraps the constant or global `value` as metadata.
    #[inline]
    pub fn md_constant(&self, value: Value) -> Md {
        if value.as_small_int().is_some() && value.to_bits() >> (31 - TAG_BITS) == 0 {
            return Md::tagged(CONSTANT, value.to_bits() << 1);
        }
        Md::tagged(
            CONSTANT,
            self.metadata.constants.intern(hash_of(&value), |&other| other == value, |_| value) << 1 | 1,
        )
    }

    /// Returns the constant or global that `md` wraps.
    #[inline]
    pub fn md_as_constant(&self, md: Md) -> Option<Value> {
        md.is_constant().then(|| match (md.payload() & 1, md.payload() >> 1) {
            (0, bits) => Value::from_bits(bits),
            (_, index) => *self.metadata.constants.get(index),
        })
    }

    /// Returns every value that [`Module::md_constant`] has wrapped, including unused ones. Small integers may be
    /// omitted.
    pub fn metadata_constants(&self) -> impl Iterator<Item = Value> {
        (0..self.metadata.constants.len() as u32).map(|index| *self.metadata.constants.get(index))
    }

    /// Returns the unsigned value of `md`, if it is an integer constant.
    pub fn md_as_u64(&self, md: Md) -> Option<u64> {
        self.as_u64(self.md_as_constant(md)?)
    }

    /// Returns the bytes of `md`, if it is a string.
    pub fn md_as_bytes(&self, md: Md) -> Option<&[u8]> {
        md.as_string().map(|string| self.bytes(string))
    }

    /// Returns an exclusive upper bound on [`Module::node_index`].
    pub fn node_count(&self) -> usize {
        self.metadata.loaded.len() + self.metadata.created.len()
    }

    /// Returns a dense index of the node `md`, for side tables. It is stable once the reader has finished.
    #[inline]
    pub fn node_index(&self, md: Md) -> Option<usize> {
        if md.tag() == CREATED {
            Some(self.metadata.loaded.len() + md.payload() as usize)
        } else {
            md.loaded_number().map(|number| number as usize)
        }
    }

    /// Returns the inverse of [`Module::node_index`]. [`Module::node`] is `None` for a number that the reader skipped.
    #[inline]
    pub fn node_at(&self, index: usize) -> Md {
        match index.checked_sub(self.metadata.loaded.len()) {
            Some(created) => Md::tagged(CREATED, created as u32),
            None => Md::loaded(index as u32),
        }
    }

    /// Returns all nodes, including unreachable ones, in an order that may differ between runs.
    pub fn nodes(&self) -> impl Iterator<Item = (Md, Node<'_>)> {
        (0..self.node_count()).map(|index| self.node_at(index)).filter_map(|md| Some((md, self.node(md)?)))
    }

    /// Replaces the content of `md` with `node`, for all its users. After changing nodes that are or become uniqued,
    /// call [`Module::unique_nodes`] once.
    pub fn replace_node(&mut self, md: Md, node: &NodeBuf) {
        let (store, words) = (&mut self.metadata, node.as_node().words());
        match md.loaded_number() {
            Some(number) => {
                store.loaded[number as usize] = (store.segments.len() as u32, 0);
                store.segments.push(words.into());
            }
            None if md.is_node() => store.created.items_mut()[md.payload() as usize] = copy_words(node.as_node()),
            None => {}
        }
    }

    /// Applies `map` to the operands of every node, and returns whether any has changed.
    pub(crate) fn map_node_operands(&mut self, mut map: impl FnMut(&Module, Md) -> Md) -> bool {
        let (mut changed, mut operands) = (false, Vec::new());
        for index in 0..self.node_count() {
            let md = self.node_at(index);
            operands.clear();
            operands.extend(self.md_operands(md).iter().map(|&operand| map(self, operand)));
            if operands != self.md_operands(md) {
                self.metadata.words_mut(md)[1..][..operands.len()].copy_from_slice(bytemuck::cast_slice(&operands));
                changed = true;
            }
        }
        changed
    }
}
