//! Reads metadata blocks, and maintains the metadata table.
//!
//! The metadata IDs of each function continue from the module's, so they are not unique. A node therefore gets a
//! module-wide number when its ID is first seen. Threads reserve ranges of these numbers from one atomic counter.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering};

use hashbrown::HashMap;
use ir_core::di::location;
use ir_core::limits::MAX_NODE_OPERANDS;
use ir_core::{Attachment, GlobalId, Md, Module, NamedMetadata, Node, NodeBatch, NodeBuf, NodeKind, Type};

use super::constants::ValueTable;
use super::types::require_type;
use super::{ScopedTable, Tables};
use crate::bits::{BitstreamReader, BlockSpan, Fields, ParseResult, Record, format_error, read_vbr6_list, require};
use crate::clear_and_shrink;
use crate::format::codes::metadata as code;
use crate::format::nodes::{EXPRESSION_VERSION, Layout};

const NUMBERS_PER_RESERVATION: u32 = 256;
/// Bounds the size of a batch, because each reallocation of a growing one would leave its old buffer resident.
const NODES_PER_BATCH: usize = 1024;

/// The entity that a metadata ID refers to.
#[derive(Clone, Copy)]
pub(super) enum Slot {
    /// Null until the ID is defined or referenced.
    Md(Md),
    /// A function-local value, as an index into [`MetadataTable::local_values`].
    Local(u32),
    /// An index into [`MetadataTable::arg_lists`].
    ArgList(u32),
}

/// The fields of a `DILocation`, as a hash key.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Location {
    /// The line, the column, the atom rank and the `isImplicitCode` flag.
    packed_fields: u64,
    group: u64,
    scope: Md,
    inlined_at: Md,
}

impl Location {
    #[inline]
    fn new(line: u64, column: u64, is_implicit: u64, rank: u64, group: u64, [scope, inlined_at]: [Md; 2]) -> Location {
        Location { packed_fields: line | column << 32 | rank << 48 | is_implicit << 56, group, scope, inlined_at }
    }

    fn from_node(node: Node<'_>) -> Location {
        use location::*;
        let (line, column, is_implicit) = (node.int(LINE), node.int(COLUMN), node.int(IS_IMPLICIT_CODE));
        let operands = [node.get(SCOPE), node.get(INLINED_AT)];
        Location::new(line, column, is_implicit, node.int(ATOM_RANK), node.int(ATOM_GROUP), operands)
    }
}

/// The records that only the module-level metadata block contains.
#[derive(Default)]
pub(super) struct ModuleMetadata {
    pub named: Vec<NamedMetadata>,
    pub attachments: Vec<(GlobalId, Attachment)>,
    next_name: Option<Vec<u8>>,
}

pub(super) struct MetadataTable<'a> {
    slots: ScopedTable<'a, Slot>,
    /// The number of defined local slots. The others are forward references.
    defined_count: usize,
    /// An upper bound on the number of local slots after the current block.
    slot_limit: usize,
    /// The value ID and the type of each function-local value.
    pub local_values: Vec<(u64, Type)>,
    /// The metadata IDs in each `DIArgList`.
    pub arg_lists: Vec<smallvec::SmallVec<u64, 3>>,
    /// Uniques locations: an instruction encodes its location inline, and the same location may also have an ID.
    locations: HashMap<Location, Md>,
    module_locations: Option<&'a HashMap<Location, Md>>,
    nodes: NodeBatch,
    full_batches: Vec<NodeBatch>,
    reserved_numbers: Range<u32>,
    next_number: &'a AtomicU32,
    operands: Vec<Md>,
}

impl<'a> MetadataTable<'a> {
    pub fn new(next_number: &'a AtomicU32) -> MetadataTable<'a> {
        MetadataTable {
            slots: ScopedTable::with_shared(&[]),
            defined_count: 0,
            slot_limit: 0,
            local_values: Vec::new(),
            arg_lists: Vec::new(),
            locations: HashMap::new(),
            module_locations: None,
            nodes: NodeBatch::default(),
            full_batches: Vec::new(),
            reserved_numbers: 0..0,
            next_number,
            operands: Vec::new(),
        }
    }

    /// Creates a function-level table on top of this module-level table.
    pub fn for_functions(&self) -> MetadataTable<'_> {
        let (slots, module_locations) = (ScopedTable::with_shared(&self.slots.local), Some(&self.locations));
        MetadataTable { slots, module_locations, ..MetadataTable::new(self.next_number) }
    }

    /// Removes the entries of the previous function.
    pub fn clear(&mut self) {
        self.defined_count = 0;
        self.slots.local.clear();
        self.local_values.clear();
        self.arg_lists.clear();
        clear_and_shrink(&mut self.locations);
    }

    pub fn take_nodes(&mut self) -> Vec<NodeBatch> {
        self.full_batches.push(self.nodes.take());
        std::mem::take(&mut self.full_batches)
    }

    #[inline]
    fn allocate_node(&mut self) -> ParseResult<Md> {
        if self.reserved_numbers.is_empty() {
            let first = self.next_number.fetch_add(NUMBERS_PER_RESERVATION, Ordering::Relaxed);
            require!(
                first < Md::MAX_LOADED / 2,
                "the module has more metadata nodes than the limit of {limit}",
                limit = Md::MAX_LOADED / 2
            )?;
            self.reserved_numbers = first..first + NUMBERS_PER_RESERVATION;
        }
        self.reserved_numbers.start += 1;
        Ok(Md::loaded(self.reserved_numbers.start - 1))
    }

    /// Returns the slot of `id`, for uses outside a metadata block.
    #[inline]
    pub fn get_slot(&self, id: u64) -> ParseResult<Slot> {
        Ok(*self.slots.get(id).ok_or_else(|| format_error!("metadata {id} is not defined"))?)
    }

    #[inline]
    pub fn get_node(&self, id: u64) -> ParseResult<Md> {
        match self.get_slot(id)? {
            Slot::Md(md) if md.is_node() => Ok(md),
            _ => Err(format_error!("metadata {id} is not a node")),
        }
    }

    /// Resolves the node operand `id`. Writers emit strings and constants first, so a forward reference must be a node.
    #[inline]
    pub fn get_operand(&mut self, id: u64) -> ParseResult<Md> {
        match self.slots.get(id) {
            Some(&Slot::Md(md)) if !md.is_null() => Ok(md),
            None | Some(Slot::Md(_)) => self.create_forward_ref(id),
            Some(_) => Err(format_error!("metadata {id} is function-local, and cannot be an operand of a node")),
        }
    }

    fn create_forward_ref(&mut self, id: u64) -> ParseResult<Md> {
        let index = id.wrapping_sub(self.slots.shared.len() as u64);
        require!(index < self.slot_limit as u64, "metadata {id} is not defined")?;
        let (index, md) = (index as usize, self.allocate_node()?);
        self.slots.local.resize(self.slots.local.len().max(index + 1), Slot::Md(Md::NULL));
        self.slots.local[index] = Slot::Md(md);
        Ok(md)
    }

    /// Like [`MetadataTable::get_operand`], where `number` is the ID plus one, or zero for null.
    #[inline]
    pub fn get_operand_or_null(&mut self, number: u64) -> ParseResult<Md> {
        if number == 0 { Ok(Md::NULL) } else { self.get_operand(number - 1) }
    }

    /// Reads all remaining `fields` as nullable node operands.
    pub fn read_operands(&mut self, fields: &mut Fields<'_>) -> ParseResult<&[Md]> {
        require!(
            fields.len() < MAX_NODE_OPERANDS,
            "a node has {count} operands, expected fewer than {MAX_NODE_OPERANDS}",
            count = fields.len()
        )?;
        self.operands.clear();
        for &number in fields.take_rest() {
            let operand = self.get_operand_or_null(number)?;
            self.operands.push(operand);
        }
        Ok(&self.operands)
    }

    fn define(&mut self, slot: Slot) -> ParseResult<()> {
        match self.slots.local.get_mut(self.defined_count) {
            None => self.slots.local.push(slot),
            Some(unused @ Slot::Md(Md::NULL)) => *unused = slot,
            Some(_) => {
                return Err(format_error!(
                    "metadata {id} has a forward reference, but is not a node",
                    id = self.slots.shared.len() + self.defined_count
                ));
            }
        }
        self.defined_count += 1;
        Ok(())
    }

    #[inline]
    fn define_node(&mut self, node: &NodeBuf) -> ParseResult<()> {
        let md = self.get_operand((self.slots.shared.len() + self.defined_count) as u64)?;
        self.defined_count += 1;
        if self.defined_count.is_multiple_of(NODES_PER_BATCH) {
            self.full_batches.push(self.nodes.take());
        }
        self.nodes.push(md.loaded_number().ok_or("the ID of a metadata node is already in use")?, node);
        if node.as_node().kind() == NodeKind::Location && !node.as_node().is_distinct() {
            self.locations.insert(Location::from_node(node.as_node()), md);
        }
        Ok(())
    }

    /// Reads the debug location record of an instruction, and returns its uniqued node.
    #[inline]
    pub fn read_location(&mut self, fields: &mut Fields<'_>) -> ParseResult<Md> {
        use location::*;
        let (line, column) = (fields.take()?, fields.take()?);
        let scope = self.get_node(fields.take()?.wrapping_sub(1))?;
        let inlined_at = fields.take()?.checked_sub(1).map_or(Ok(Md::NULL), |id| self.get_node(id))?;
        let (is_implicit, group, rank) = (fields.take_or_zero(), fields.take_or_zero(), fields.take_or_zero());
        require!(
            line >> 32 | column >> 16 | is_implicit >> 1 | rank >> 8 == 0,
            "a debug location is out of range: line {line}, column {column}, implicit {is_implicit}, rank {rank}"
        )?;
        let key = Location::new(line, column, is_implicit, rank, group, [scope, inlined_at]);
        if let Some(&existing) = self.locations.get(&key).or_else(|| self.module_locations?.get(&key)) {
            return Ok(existing);
        }
        let (mut node, md) = (NodeBuf::location(line as u32, column as u16, scope), self.allocate_node()?);
        node.set(INLINED_AT, inlined_at).set_int(IS_IMPLICIT_CODE, is_implicit);
        node.set_int(ATOM_GROUP, group).set_int(ATOM_RANK, rank);
        self.nodes.push(self.reserved_numbers.start - 1, &node);
        self.locations.insert(key, md);
        Ok(md)
    }

    /// Reads a metadata kind ID and a node ID.
    #[inline]
    pub fn read_attachment(&self, tables: &Tables, fields: &mut Fields<'_>) -> ParseResult<Attachment> {
        let id = fields.take()?;
        let kind = *tables.md_kinds.get(&id).ok_or_else(|| format_error!("the metadata kind {id} is not defined"))?;
        Ok(Attachment { kind, node: self.get_node(fields.take()?)? })
    }

    /// Reads `block`, which is module-level if `roots` is `Some` and function-level otherwise.
    pub fn read_block(
        &mut self,
        stream: &BitstreamReader<'_>,
        block: BlockSpan,
        module: &Module,
        tables: &Tables,
        values: &ValueTable<'_>,
        mut roots: Option<&mut ModuleMetadata>,
    ) -> ParseResult<()> {
        // A record starts with at least two bits.
        self.slot_limit = self.defined_count + block.bit_count() / 2;
        stream.for_each_record(block, |record| {
            let fields = &mut record.fields;
            if let Some(layout) = Layout::from_code(record.code) {
                let mut node = NodeBuf::new(layout.kind);
                self.read_columns(module, layout, fields, &mut node)?;
                return self.define_node(&node);
            }
            match (record.code, &mut roots) {
                (code::TUPLE | code::DISTINCT_TUPLE, _) => {
                    let mut node = NodeBuf::tuple(self.read_operands(fields)?);
                    self.define_node(node.set_distinct(record.code == code::DISTINCT_TUPLE))
                }
                (code::EXPRESSION, _) => {
                    let flags = fields.take()?;
                    require!(
                        flags & !1 == EXPRESSION_VERSION,
                        "a DIExpression has the version flags {flags:#x}, expected {EXPRESSION_VERSION:#x}"
                    )?;
                    require!(
                        fields.len() <= MAX_NODE_OPERANDS,
                        "a DIExpression has {count} elements, expected at most {MAX_NODE_OPERANDS}",
                        count = fields.len()
                    )?;
                    self.define_node(NodeBuf::expression(fields.take_rest()).set_distinct(flags & 1 == 1))
                }
                (code::STRINGS, _) => self.read_strings(module, fields, record.blob),
                (code::VALUE, roots) => {
                    let (ty, id) = (tables.read_type(fields)?, fields.take()?);
                    let existing = values.get(id).ok().map(|entry| values.get_metadata_value(module, entry));
                    if roots.is_none() && !existing.is_some_and(|value| value.is_constant()) {
                        self.local_values.push((id, ty));
                        return self.define(Slot::Local(self.local_values.len() as u32 - 1));
                    }
                    let value = existing.ok_or_else(|| format_error!("value {id} is not defined"))?;
                    require_type(module, "a constant in metadata", module.type_of(value), ty)?;
                    self.define(Slot::Md(module.md_constant(value)))
                }
                (code::ARG_LIST, None) => {
                    self.arg_lists.push(fields.take_rest().into());
                    self.define(Slot::ArgList(self.arg_lists.len() as u32 - 1))
                }
                (_, Some(roots)) => self.read_root(tables, values, record, roots),
                (_, None) => Err(record.unknown_code_error("metadata")),
            }
        })?;
        require!(
            self.defined_count == self.slots.local.len(),
            "metadata {id} is not defined",
            id = self.slots.shared.len() + self.slots.local.len() - 1
        )
        .map_err(|error| error.with_offset(stream.offset(block)))
    }

    fn read_strings(&mut self, module: &Module, fields: &mut Fields<'_>, blob: &[u8]) -> ParseResult<()> {
        let truncated = || format_error!("the metadata strings exceed their blob of {len} bytes", len = blob.len());
        let (count, offset) = (fields.take()?, fields.take_u32()? as usize);
        let (lengths, mut text) = blob.split_at_checked(offset).ok_or_else(truncated)?;
        for len in read_vbr6_list(lengths, count)? {
            let string = usize::try_from(len?).ok().and_then(|len| text.split_off(..len)).ok_or_else(truncated)?;
            self.define(Slot::Md(module.md_string(string)))?;
        }
        Ok(())
    }

    fn read_root(
        &mut self,
        tables: &Tables,
        values: &ValueTable<'_>,
        record: &mut Record<'_>,
        roots: &mut ModuleMetadata,
    ) -> ParseResult<()> {
        let fields = &mut record.fields;
        match record.code {
            code::NAME => roots.next_name = Some(fields.take_text()),
            code::NAMED => {
                let name =
                    roots.next_name.take().filter(|name| !name.is_empty()).ok_or("named metadata has no name")?;
                let nodes = fields.take_rest().iter().map(|&id| self.get_node(id)).collect::<ParseResult<_>>()?;
                roots.named.push(NamedMetadata { name: name.into(), nodes });
            }
            code::GLOBAL_ATTACHMENT => {
                let global = values.get_global(fields.take()?)?;
                while !fields.is_empty() {
                    roots.attachments.push((global, self.read_attachment(tables, fields)?));
                }
            }
            // The offsets of the nodes, which only a lazy reader needs.
            code::INDEX_OFFSET | code::INDEX => _ = fields.take_rest(),
            _ => return Err(record.unknown_code_error("metadata")),
        }
        Ok(())
    }
}
