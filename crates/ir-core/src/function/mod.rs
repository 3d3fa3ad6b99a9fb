//! The body of a function: its tables and their accessors.
//!
//! The fields are private to this module and its children, so every change goes through the methods in `edit`, which
//! maintain use lists, PHIs, names and debug records.

mod calls;
mod cfg_version;
mod compact;
mod debug;
mod dwarf_program;
mod edit;
mod editor;
mod funclets;
mod header;
mod journal;
mod name_table;
mod names;
mod order;
mod record_table;
mod salvage;
mod side_table;
mod undo;
mod uses;

use std::ops::Range;
use std::sync::OnceLock;

pub use calls::{BundleShape, Call};
pub use cfg_version::CfgVersion;
use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, PrimaryMap};
pub use debug::MetadataOperand;
pub use edit::InsertPoint;
pub use editor::Editor;
pub use funclets::Funclet;
use hashbrown::HashMap;
pub use journal::Mark;
pub use record_table::{Assignment, DebugRecord, RecordKind};
use side_table::SideTable;
pub use uses::Use;

use crate::{
    Arg, Attachment, Block, DeferredModuleEdit, GlobalId, Inst, InstFlags, Md, MdKind, MetadataAsValue, Module, Op,
    Type, Value, ValueKind,
};

/// The blocks and instructions of a defined function. Its signature and attributes are in its
/// [`Global`](crate::Global).
// The fields that every traversal reads come first, so that they share few cache lines.
#[derive(Clone)]
#[repr(C)]
pub struct Function {
    id: GlobalId,
    may_have_atomics: bool,
    is_renumbered: bool,
    first_block: PackedOption<Block>,
    last_block: PackedOption<Block>,
    insts: PrimaryMap<Inst, InstData>,
    inst_nodes: Vec<InstNode>,
    operands: Vec<Value>,
    blocks: PrimaryMap<Block, BlockData>,
    arg_types: Vec<Type>,
    names: name_table::Names,
    locations: SideTable<Inst, Md>,
    attachment_spans: SideTable<Inst, Span>,
    /// A span of this pool never changes, so instructions can share it.
    attachment_pool: Vec<Attachment>,
    wrapped: PrimaryMap<MetadataAsValue, debug::MetadataOperandData>,
    records: record_table::Records,
    bundles: HashMap<Inst, Box<[BundleShape]>>,
    labels: HashMap<BlockAddressId, Block>,
    /// Set only for text input with `uselistorder` directives.
    predecessor_orders: Option<Box<HashMap<Block, Vec<Block>>>>,
    use_lists: OnceLock<Box<uses::UseLists>>,
    journal: Option<Vec<undo::Undo>>,
    cfg_counter: cfg_version::CfgCounter,
    deferred_edits: Vec<DeferredModuleEdit>,
    pub(crate) pending_header: header::PendingHeader,
}

#[derive(Clone, Copy)]
struct InstData {
    op: Op,
    ty: Type,
    operands: Span,
    flags: InstFlags,
    /// Whether the operand span has capacity up to the next power of two.
    is_padded: bool,
}

const _: () = assert!(size_of::<InstData>() == 32 && size_of::<InstNode>() == 16 && size_of::<Value>() == 4);

#[derive(Clone, Copy, Default)]
struct InstNode {
    block: PackedOption<Block>,
    previous: PackedOption<Inst>,
    next: PackedOption<Inst>,
    /// Increases along a block, with gaps.
    sequence_number: u32,
}

#[derive(Clone, Copy, Default)]
struct BlockData {
    is_in_layout: bool,
    has_address_taken: bool,
    previous: PackedOption<Block>,
    next: PackedOption<Block>,
    first: PackedOption<Inst>,
    last: PackedOption<Inst>,
}

#[derive(Clone, Copy, Default)]
struct Span {
    start: u32,
    len: u32,
}

impl Span {
    #[inline(always)]
    fn append<T: Copy>(pool: &mut Vec<T>, items: &[T]) -> Span {
        let start = pool.len() as u32;
        pool.extend_from_slice(items);
        Span { start, len: items.len() as u32 }
    }

    #[inline]
    fn range(self) -> Range<usize> {
        self.start as usize..self.start as usize + self.len as usize
    }
}

/// The id by which a `blockaddress` refers to a block of one function. It is stable across edits, and can be used
/// before the body is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BlockAddressId(pub u32);

#[cold]
#[inline(never)]
fn panic_erased(inst: Inst) -> ! {
    panic!("{inst} is erased, so it is in no block")
}

impl Function {
    /// Creates an empty body for the function `id`, with the parameter types `params`.
    pub fn new(id: GlobalId, params: &[Type]) -> Function {
        Function {
            id,
            arg_types: params.to_vec(),
            insts: PrimaryMap::new(),
            inst_nodes: Vec::new(),
            operands: Vec::new(),
            blocks: PrimaryMap::new(),
            may_have_atomics: false,
            is_renumbered: false,
            first_block: None.into(),
            last_block: None.into(),
            names: name_table::Names::default(),
            locations: SideTable::default(),
            attachment_spans: SideTable::default(),
            attachment_pool: Vec::new(),
            wrapped: PrimaryMap::new(),
            records: record_table::Records::default(),
            bundles: HashMap::new(),
            labels: HashMap::new(),
            predecessor_orders: None,
            use_lists: OnceLock::new(),
            journal: None,
            cfg_counter: Default::default(),
            deferred_edits: Vec::new(),
            pending_header: Default::default(),
        }
    }

    /// Like [`Function::new`], but keeps the allocations. A reader builds each body in one reused function, and stores
    /// a clone, whose tables have no excess capacity.
    #[doc(hidden)]
    pub fn reset(&mut self, id: GlobalId, params: &[Type]) {
        self.id = id;
        params.clone_into(&mut self.arg_types);
        self.insts.clear();
        self.inst_nodes.clear();
        self.operands.clear();
        self.blocks.clear();
        (self.first_block, self.last_block, self.may_have_atomics, self.is_renumbered) = Default::default();
        self.names.clear();
        self.locations.clear();
        self.attachment_spans.clear();
        self.attachment_pool.clear();
        self.wrapped.clear();
        self.records.clear();
        (self.bundles, self.labels, self.predecessor_orders, self.use_lists, self.journal) = Default::default();
        (self.cfg_counter, self.pending_header) = Default::default();
        self.deferred_edits.clear();
    }

    /// Returns the id of the function that owns this body.
    pub fn id(&self) -> GlobalId {
        self.id
    }

    /// Returns the arguments.
    pub fn args(&self) -> impl ExactSizeIterator<Item = Arg> + use<> {
        (0..self.arg_types.len()).map(Arg::new)
    }

    /// Returns the argument at `index`.
    pub fn arg(&self, index: usize) -> Value {
        Arg::new(index).into()
    }

    /// Returns an exclusive upper bound on instruction indices. It includes erased instructions.
    pub fn inst_id_bound(&self) -> usize {
        self.insts.len()
    }

    /// Returns an exclusive upper bound on block indices. It includes erased blocks.
    pub fn block_id_bound(&self) -> usize {
        self.blocks.len()
    }

    /// Removes and returns the module edits that this body has requested, in order.
    pub fn take_deferred_edits(&mut self) -> Vec<DeferredModuleEdit> {
        std::mem::take(&mut self.deferred_edits)
    }

    /// Returns whether an atomic `load`, `store`, `cmpxchg` or `atomicrmw` was ever in the function.
    pub fn may_have_atomics(&self) -> bool {
        self.may_have_atomics
    }

    /// Returns the first block; `None` only while the body is being built.
    pub fn entry(&self) -> Option<Block> {
        self.first_block.expand()
    }

    /// Returns the last block.
    pub fn last_block(&self) -> Option<Block> {
        self.last_block.expand()
    }

    /// Returns the blocks, in layout order.
    #[inline]
    pub fn blocks(&self) -> impl Iterator<Item = Block> + Clone {
        std::iter::successors(self.entry(), |&block| self.next_block(block))
    }

    /// Returns the block after `block` in the layout.
    #[inline]
    pub fn next_block(&self, block: Block) -> Option<Block> {
        self.blocks[block].next.expand()
    }

    /// Returns the block before `block` in the layout.
    pub fn previous_block(&self, block: Block) -> Option<Block> {
        self.blocks[block].previous.expand()
    }

    /// Returns whether `block` is in the layout.
    pub fn is_in_layout(&self, block: Block) -> bool {
        self.blocks[block].is_in_layout
    }

    /// Returns the instructions of a block, first to last.
    #[inline]
    pub fn insts(&self, block: Block) -> impl Iterator<Item = Inst> + Clone {
        std::iter::successors(self.first_inst(block), |&inst| self.next_inst(inst))
    }

    /// Returns all instructions, in layout order.
    pub fn all_insts(&self) -> impl Iterator<Item = Inst> + Clone {
        self.blocks().flat_map(|block| self.insts(block))
    }

    /// Returns the live instructions whose index is at least `first`, in creation order. With 0, this is the fastest
    /// scan of a function; with an earlier [`Function::inst_id_bound`], it returns the instructions added since then.
    #[inline]
    pub fn insts_since(&self, first: usize) -> impl DoubleEndedIterator<Item = Inst> {
        (first..self.insts.len()).map(Inst::new).filter(|&inst| !self.is_erased(inst))
    }

    /// Returns the first instruction of a block.
    #[inline]
    pub fn first_inst(&self, block: Block) -> Option<Inst> {
        self.blocks[block].first.expand()
    }

    /// Returns the last instruction of a block.
    #[inline]
    pub fn last_inst(&self, block: Block) -> Option<Inst> {
        self.blocks[block].last.expand()
    }

    /// Returns the last instruction of a block, if it is a terminator.
    #[inline]
    pub fn terminator(&self, block: Block) -> Option<Inst> {
        self.last_inst(block).filter(|&inst| self.op(inst).is_terminator())
    }

    /// Returns the PHIs at the start of `block`.
    pub fn phis(&self, block: Block) -> impl Iterator<Item = Inst> + Clone {
        self.insts(block).take_while(|&inst| matches!(self.op(inst), Op::Phi))
    }

    /// Returns the first instruction of a block that is not a PHI.
    pub fn first_non_phi(&self, block: Block) -> Option<Inst> {
        self.insts(block).find(|&inst| !matches!(self.op(inst), Op::Phi))
    }

    /// Returns the instruction after `inst` in its block.
    #[inline]
    pub fn next_inst(&self, inst: Inst) -> Option<Inst> {
        self.inst_nodes[inst.index()].next.expand()
    }

    /// Returns the instruction before `inst` in its block.
    #[inline]
    pub fn previous_inst(&self, inst: Inst) -> Option<Inst> {
        self.inst_nodes[inst.index()].previous.expand()
    }

    /// Returns the block that contains `inst`.
    ///
    /// # Panics
    /// If `inst` is erased.
    #[inline]
    pub fn block_of(&self, inst: Inst) -> Block {
        self.inst_nodes[inst.index()].block.expand().unwrap_or_else(|| panic_erased(inst))
    }

    /// Returns whether `inst` was erased.
    #[inline]
    pub fn is_erased(&self, inst: Inst) -> bool {
        self.inst_nodes[inst.index()].block.is_none()
    }

    /// Returns whether `a` comes before `b`, which is in the same block. It takes constant time.
    #[inline]
    pub fn comes_before(&self, a: Inst, b: Inst) -> bool {
        self.inst_nodes[a.index()].sequence_number < self.inst_nodes[b.index()].sequence_number
    }

    /// Returns a key that sorts the instructions of one block in order. Inserting an instruction may change it.
    #[inline]
    pub fn sequence_number(&self, inst: Inst) -> u32 {
        self.inst_nodes[inst.index()].sequence_number
    }

    /// Returns whether `a`, which may be any handle, is an instruction before `b` in its block.
    #[inline(always)]
    pub fn precedes_in_block(&self, a: Inst, b: Inst) -> bool {
        let second_node = &self.inst_nodes[b.index()];
        self.inst_nodes.get(a.index()).is_some_and(|first_node| {
            first_node.block == second_node.block && first_node.sequence_number < second_node.sequence_number
        })
    }

    /// Returns the operation of `inst`.
    #[inline]
    pub fn op(&self, inst: Inst) -> Op {
        self.insts[inst].op
    }

    /// Returns the flags of `inst`.
    #[inline]
    pub fn flags(&self, inst: Inst) -> InstFlags {
        self.insts[inst].flags
    }

    /// Returns the type of the result of `inst`; `void` if it has none.
    #[inline]
    pub fn result_type(&self, inst: Inst) -> Type {
        self.insts[inst].ty
    }

    /// Returns the operands of `inst`, in the order that its [`Op`] documents.
    #[inline]
    pub fn operands(&self, inst: Inst) -> &[Value] {
        &self.operands[self.insts[inst].operands.range()]
    }

    /// Returns the operand of `inst` at `index`.
    #[inline]
    pub fn operand(&self, inst: Inst, index: usize) -> Value {
        self.operands(inst)[index]
    }

    /// Returns the operation and the operands of the instruction that defines `value`, for matching patterns.
    #[inline]
    pub fn defining_op(&self, value: Value) -> Option<(Op, &[Value])> {
        value.as_inst().map(|inst| (self.op(inst), self.operands(inst)))
    }

    /// Returns the type of `value`, which belongs to this function or to `module`.
    #[inline(always)]
    pub fn type_of(&self, module: &Module, value: Value) -> Type {
        value.as_inst().map_or_else(|| self.type_of_other(module, value), |inst| self.insts[inst].ty)
    }

    fn type_of_other(&self, module: &Module, value: Value) -> Type {
        match value.kind() {
            ValueKind::Arg(arg) => self.arg_types[arg.index()],
            ValueKind::Block(_) => Type::LABEL,
            ValueKind::MetadataAsValue(_) => Type::METADATA,
            _ => module.type_of(value),
        }
    }

    /// Returns the address operand of `inst`, if it is a `load`, `store`, `cmpxchg` or `atomicrmw`.
    pub fn address(&self, inst: Inst) -> Option<Value> {
        let op = self.op(inst);
        op.access().map(|_| self.operand(inst, matches!(op, Op::Store(_)).into()))
    }

    /// Returns the incoming values of `phi`, each with its predecessor.
    pub fn incoming(&self, phi: Inst) -> impl DoubleEndedIterator<Item = (Value, Block)> + Clone {
        self.operands(phi).as_chunks().0.iter().filter_map(|&[value, block]| Some((value, block.as_block()?)))
    }

    /// Returns the incoming value of `phi` for `predecessor`.
    pub fn incoming_from(&self, phi: Inst, predecessor: Block) -> Option<Value> {
        self.incoming(phi).find(|&(_, block)| block == predecessor).map(|(value, _)| value)
    }

    /// Returns the successors of `block` in LLVM's order, once for each edge.
    #[inline]
    pub fn successors(&self, block: Block) -> impl DoubleEndedIterator<Item = Block> + Clone {
        self.iter_targets(self.last_inst(block))
    }

    /// Returns the index from which every block operand of `terminator` is a successor.
    #[inline]
    fn get_first_target_index(&self, terminator: Inst) -> usize {
        match self.op(terminator).call_target_count() {
            0 => 0,
            targets => self.operands(terminator).len().saturating_sub(targets),
        }
    }

    /// Returns a key that increases with the time at which the operands of `inst` were set. `; preds =` lists the
    /// newest terminator first.
    #[doc(hidden)]
    pub fn use_order(&self, inst: Inst) -> u32 {
        self.insts[inst].operands.start
    }

    /// Returns the explicit order of the `; preds =` comment of `block`. It applies only while the predecessors are
    /// unchanged.
    #[inline]
    #[doc(hidden)]
    pub fn predecessor_order(&self, block: Block) -> Option<&[Block]> {
        self.predecessor_orders.as_ref()?.get(&block).map(Vec::as_slice)
    }

    /// Sets the `order` that [`Function::predecessor_order`] returns for `block`.
    #[doc(hidden)]
    pub fn set_predecessor_order(&mut self, block: Block, order: Vec<Block>) {
        self.predecessor_orders.get_or_insert_default().insert(block, order);
    }

    /// Returns the `!dbg` of `inst`; null if it has none.
    #[inline]
    pub fn location(&self, inst: Inst) -> Md {
        self.locations[inst]
    }

    /// Returns whether an instruction may have a `!dbg`.
    #[doc(hidden)]
    pub fn has_locations(&self) -> bool {
        self.locations.values().any(|location| !location.is_null())
    }

    /// Returns all attachments of the function except `!dbg`, unordered and including stale ones.
    #[doc(hidden)]
    pub fn attachment_pool(&self) -> &[Attachment] {
        &self.attachment_pool
    }

    /// Returns the attachments of `inst` other than `!dbg`, in no particular order.
    #[inline]
    pub fn attachments(&self, inst: Inst) -> &[Attachment] {
        &self.attachment_pool[self.attachment_spans[inst].range()]
    }

    /// Returns the attachment of `inst` with `kind`, which may be `!dbg`.
    pub fn attachment(&self, inst: Inst, kind: MdKind) -> Option<Md> {
        if kind == MdKind::DBG {
            return self.location(inst).non_null();
        }
        self.attachments(inst).iter().find(|attachment| attachment.kind == kind).map(|attachment| attachment.node)
    }

    /// Returns the block that a `blockaddress` with `label` refers to.
    pub fn get_addressed_block(&self, label: BlockAddressId) -> Option<Block> {
        self.labels.get(&label).copied()
    }

    /// Returns whether a `blockaddress` may refer to `block`.
    pub fn has_address_taken(&self, block: Block) -> bool {
        self.blocks[block].has_address_taken
    }

    /// Returns the blocks whose address is taken, in an order that may differ from run to run.
    pub fn block_addresses(&self) -> impl Iterator<Item = (BlockAddressId, Block)> {
        self.labels.iter().map(|(&label, &block)| (label, block))
    }

    /// Returns the operands of all instructions and debug records, unordered and including stale ones. It serves as a
    /// fast, conservative test of whether the function uses a constant.
    pub fn operand_pool(&self) -> &[Value] {
        &self.operands
    }
}
