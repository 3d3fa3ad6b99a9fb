//! The encoding of a metadata node, with its accessors and its builder.

use smallvec::SmallVec;

use super::{Field, FieldType, Md, NodeKind, di};
use crate::{LlvmVersion, Str};

/// A node's header holds the kind, this flag, and in the higher bits the number of operands or expression elements.
pub(super) const DISTINCT: u32 = 1 << 7;
const COUNT_SHIFT: u32 = 8;

/// A view of a metadata node. Its fields are named in [`di`].
#[derive(Clone, Copy, Debug)]
pub struct Node<'a> {
    /// Starts at the header, and may extend past the end of the node.
    words: &'a [u32],
}

impl<'a> Node<'a> {
    #[inline]
    pub(super) fn at(words: &'a [u32]) -> Node<'a> {
        Node { words }
    }

    #[inline]
    fn count(self) -> usize {
        (self.words[0] >> COUNT_SHIFT) as usize
    }

    #[inline]
    pub(super) fn words(self) -> &'a [u32] {
        match self.kind() {
            NodeKind::Expression => &self.words[..1 + 2 * self.count()],
            kind => &self.words[..1 + self.count() + kind.schema().scalar_words],
        }
    }

    /// Returns the kind of the node.
    #[inline]
    pub fn kind(self) -> NodeKind {
        NodeKind::ALL[(self.words[0] & (DISTINCT - 1)) as usize]
    }

    /// Returns whether the node is `distinct` rather than uniqued.
    #[inline]
    pub fn is_distinct(self) -> bool {
        self.words[0] & DISTINCT != 0
    }

    /// Returns the operands, in LLVM's order.
    #[inline]
    pub fn operands(self) -> &'a [Md] {
        let is_expression = self.words[0] & (DISTINCT - 1) == NodeKind::Expression as u32;
        bytemuck::cast_slice(&self.words[1..][..if is_expression { 0 } else { self.count() }])
    }

    /// Returns the elements of a `DIExpression`. Any other node has none.
    pub fn expression(self) -> impl ExactSizeIterator<Item = u64> + Clone + use<'a> {
        let words = if self.kind() == NodeKind::Expression { &self.words()[1..] } else { &[] };
        words.as_chunks().0.iter().map(|&[low, high]| u64::from(high) << 32 | u64::from(low))
    }

    /// Returns the operand `field`, which must belong to this kind of node.
    #[inline]
    pub fn get(self, field: Field) -> Md {
        debug_assert!(field.ty.is_operand());
        Md(self.words[1 + usize::from(field.slot)])
    }

    /// Returns the scalar `field`, zero-extended. It must belong to this kind of node.
    #[inline]
    pub fn int(self, field: Field) -> u64 {
        debug_assert!(!field.ty.is_operand());
        let word = 1 + self.count() + usize::from(field.slot / 32);
        match field.bits {
            64 => u64::from(self.words[word + 1]) << 32 | u64::from(self.words[word]),
            bits => u64::from(self.words[word] >> (field.slot % 32) & u32::MAX >> (32 - bits)),
        }
    }

    /// Returns the operand field called `name`, or null if this kind of node has none.
    pub fn get_named(self, name: &str) -> Md {
        let field = self.kind().schema().fields.iter().find(|field| field.name == name && field.ty.is_operand());
        field.map_or(Md::NULL, |&field| self.get(field))
    }

    /// Returns the fields that are set and that the release `version` lacks.
    pub fn get_fields_newer_than(self, version: LlvmVersion) -> impl Iterator<Item = Field> + use<'a> {
        let schema = self.kind().schema();
        let candidates: &[Field] = if schema.last_field_version > version { schema.fields } else { &[] };
        candidates.iter().copied().filter(move |&field| {
            field.first_version > version
                && if field.ty.is_operand() { !self.get(field).is_null() } else { self.int(field) != field.default }
        })
    }

    /// Returns a mutable copy of the node.
    pub fn to_buf(self) -> NodeBuf {
        NodeBuf { words: SmallVec::from(self.words()) }
    }
}

/// A node under construction.
#[derive(Clone, Debug)]
#[doc(alias = "TempMDNode")]
pub struct NodeBuf {
    words: SmallVec<u32, 28>,
}

impl NodeBuf {
    /// Creates a uniqued node of `kind` with null operands and default scalar fields.
    #[inline]
    pub fn new(kind: NodeKind) -> NodeBuf {
        let schema = kind.schema();
        NodeBuf { words: SmallVec::inline_with_length(schema.default_words, 1 + schema.operands + schema.scalar_words) }
    }

    pub(super) const fn header(kind: NodeKind, count: usize) -> u32 {
        assert!(count <= crate::limits::MAX_NODE_OPERANDS, "the operand count of a node exceeds MAX_NODE_OPERANDS");
        kind as u32 | (count as u32) << COUNT_SHIFT
    }

    /// Creates the tuple `!{operands...}`.
    ///
    /// # Panics
    /// If there are more than [`MAX_NODE_OPERANDS`](crate::limits::MAX_NODE_OPERANDS) operands. So does
    /// [`NodeBuf::push_operands`].
    pub fn tuple(operands: &[Md]) -> NodeBuf {
        let mut node = NodeBuf::new(NodeKind::Tuple);
        node.push_operands(operands);
        node
    }

    /// Creates `!DIExpression(elements...)`.
    pub fn expression(elements: &[u64]) -> NodeBuf {
        let mut words = SmallVec::from([NodeBuf::header(NodeKind::Expression, elements.len())]);
        words.extend(elements.iter().flat_map(|&element| [element as u32, (element >> 32) as u32]));
        NodeBuf { words }
    }

    /// Creates a `DILocation` with `line`, `column` and `scope`.
    pub fn location(line: u32, column: u16, scope: Md) -> NodeBuf {
        let mut node = NodeBuf::new(NodeKind::Location);
        node.set_int(di::location::LINE, line.into()).set_int(di::location::COLUMN, column.into());
        node.set(di::location::SCOPE, scope);
        node
    }

    /// Appends `operands` to a tuple or a `GenericDINode`.
    pub fn push_operands(&mut self, operands: &[Md]) {
        let (kind, count) = (self.as_node().kind(), self.as_node().count());
        self.words[0] = NodeBuf::header(kind, count + operands.len()) | self.words[0] & DISTINCT;
        self.words.insert_from_slice_copy(1 + count, bytemuck::cast_slice(operands));
    }

    /// Returns a view of the current contents.
    #[inline]
    pub fn as_node(&self) -> Node<'_> {
        Node::at(&self.words)
    }

    /// Sets whether the node is `distinct` or uniqued.
    #[inline]
    pub fn set_distinct(&mut self, distinct: bool) -> &mut NodeBuf {
        self.words[0] = self.words[0] & !DISTINCT | if distinct { DISTINCT } else { 0 };
        self
    }

    /// Returns the operands as a mutable slice.
    pub fn operands_mut(&mut self) -> &mut [Md] {
        let count = self.as_node().operands().len();
        bytemuck::cast_slice_mut(&mut self.words[1..][..count])
    }

    /// Sets the operand `field` to `md`. An empty [`FieldType::String`] becomes null.
    #[inline]
    pub fn set(&mut self, field: Field, md: Md) -> &mut NodeBuf {
        debug_assert!(field.ty.is_operand());
        let is_empty_string = matches!(field.ty, FieldType::String) && md == Str::EMPTY.into();
        self.words[1 + usize::from(field.slot)] = if is_empty_string { Md::NULL.0 } else { md.0 };
        self
    }

    /// Sets the scalar `field` to `value`, truncated to the field's width.
    #[inline(always)]
    pub fn set_int(&mut self, field: Field, value: u64) -> &mut NodeBuf {
        debug_assert!(!field.ty.is_operand());
        let first_scalar = 1 + self.as_node().count();
        field.store(&mut self.words, first_scalar, value);
        self
    }
}
