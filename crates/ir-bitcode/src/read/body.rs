//! Reads function blocks: the logic common to all instructions, debug records, names and attachments.

use std::hash::BuildHasher;

use hashbrown::HashMap;
use ir_core::{
    Assignment, Attachment, Block, BlockAddressId, BundleShape, DebugRecord, EntityRef, Function, GlobalId,
    InsertPoint, Inst, Md, MdKind, MetadataOperand, Module, NodeBatch, Op, RecordKind, Type, Value,
};
use smallvec::SmallVec;

use super::auto_upgrade::IncompatibleAttributeFilter;
use super::constants::ValueTable;
use super::metadata::MetadataTable;
use super::types::{create_type_error, format_type};
use super::{Tables, check_name, get_entry};
use crate::bits::{BitstreamReader, BlockSpan, Entry, Fields, ParseResult, Record, require};
use crate::clear_and_shrink;
use crate::format::codes::{block, function as code, metadata, name};

/// The module-level tables that function bodies refer to.
#[derive(Clone, Copy)]
pub(super) struct ModuleContext<'a> {
    pub stream: &'a BitstreamReader<'a>,
    pub module: &'a Module,
    pub tables: &'a Tables,
    pub values: &'a ValueTable<'a>,
    pub metadata: &'a MetadataTable<'a>,
}

/// The result of reading a batch of function blocks.
pub(super) struct BodyBatch {
    pub bodies: Vec<(Box<Function>, Vec<Attachment>)>,
    pub nodes: Vec<NodeBatch>,
    pub block_addresses: Vec<(GlobalId, BlockAddressId)>,
    /// The instructions that have a `!prof`.
    pub profiled: Vec<(GlobalId, Inst)>,
}

/// The blocks inserted on CFG edges for the instructions that constant expressions in PHIs expand to.
#[derive(Default)]
pub(super) struct EdgeBlocks {
    /// The source, the target and the inserted block of each edge, in creation order.
    pub split_edges: Vec<[Block; 3]>,
    pub blocks_by_edge: HashMap<[Block; 2], Block>,
    /// LLVM names the next edge block before it knows whether it is needed, which affects the suffixes of later names.
    pub scratch_block: Option<Block>,
}

/// Reads function bodies sequentially, reusing its tables.
pub(super) struct BodyReader<'a> {
    stream: &'a BitstreamReader<'a>,
    pub module: &'a Module,
    pub tables: &'a Tables,
    pub values: ValueTable<'a>,
    pub metadata: MetadataTable<'a>,
    pub function: Function,
    pub arg_count: usize,
    /// The size of the current function block in bits.
    pub bit_count: usize,
    /// The number of basic blocks that the input declares. Blocks created for constant expressions follow them.
    pub block_count: usize,
    /// The index of the basic block that receives the next instruction.
    pub current_block: usize,
    /// The operands of the current instruction.
    pub operands: Vec<Value>,
    /// The value ID and the type of each forward reference.
    pub forward_refs: Vec<(u64, Type)>,
    pub edges: EdgeBlocks,
    pub attribute_filter: IncompatibleAttributeFilter,
    profiled: Vec<(GlobalId, Inst)>,
    pub bundles: Vec<BundleShape>,
    pub bundle_operands: Vec<Value>,
    /// The instructions in record order, without those expanded from constant expressions.
    insts: Vec<Inst>,
    last_location: Md,
    attachments: Vec<Attachment>,
    name_buffer: Vec<u8>,
    name_hashes: HashMap<u64, ()>,
    /// Whether the function may have a name whose hash is not in `name_hashes`.
    pub has_untracked_names: bool,
}

impl<'a> BodyReader<'a> {
    pub fn new(shared: ModuleContext<'a>) -> BodyReader<'a> {
        BodyReader {
            stream: shared.stream,
            module: shared.module,
            tables: shared.tables,
            values: shared.values.for_functions(),
            metadata: shared.metadata.for_functions(),
            function: Function::new(GlobalId::new(0), &[]),
            arg_count: 0,
            bit_count: 0,
            block_count: 0,
            current_block: 0,
            operands: Vec::new(),
            forward_refs: Vec::new(),
            edges: EdgeBlocks::default(),
            attribute_filter: IncompatibleAttributeFilter::default(),
            profiled: Vec::new(),
            bundles: Vec::new(),
            bundle_operands: Vec::new(),
            insts: Vec::new(),
            last_location: Md::NULL,
            attachments: Vec::new(),
            name_buffer: Vec::new(),
            name_hashes: HashMap::new(),
            has_untracked_names: false,
        }
    }

    pub fn read_batch(&mut self, batch: &[(GlobalId, BlockSpan)]) -> ParseResult<BodyBatch> {
        let mut bodies = Vec::with_capacity(batch.len());
        for &(id, span) in batch {
            self.read_body(id, span).map_err(|error| error.with_offset(self.stream.offset(span)))?;
            bodies.push((Box::new(self.function.clone()), self.attachments.clone()));
        }
        let block_addresses = std::mem::take(&mut self.values.block_addresses);
        Ok(BodyBatch {
            bodies,
            nodes: self.metadata.take_nodes(),
            block_addresses,
            profiled: std::mem::take(&mut self.profiled),
        })
    }

    fn reset(&mut self, id: GlobalId) {
        let signature = self.module.as_function(self.module.global(id).value_type);
        self.function.reset(id, signature.map_or(&[], |signature| signature.params));
        self.values.clear();
        self.values.values.local.extend(self.function.args().map(Value::from));
        self.metadata.clear();
        (self.arg_count, self.block_count, self.current_block) = (self.function.args().len(), 0, 0);
        (self.last_location, self.has_untracked_names, self.edges) = (Md::NULL, false, EdgeBlocks::default());
        self.forward_refs.clear();
        self.bundles.clear();
        self.bundle_operands.clear();
        self.insts.clear();
        self.attachments.clear();
        clear_and_shrink(&mut self.name_hashes);
    }

    fn read_body(&mut self, id: GlobalId, span: BlockSpan) -> ParseResult<()> {
        self.reset(id);
        self.bit_count = span.bit_count();
        let (stream, module, tables) = (self.stream, self.module, self.tables);
        stream.for_each_entry(span, |entry| match entry {
            Entry::Record(record) => self.read_record(record),
            Entry::Block(inner) => match inner.id {
                block::CONSTANTS => self.values.read_block(stream, inner, module, tables),
                block::METADATA => self.metadata.read_block(stream, inner, module, tables, &self.values, None),
                block::NAMES => stream
                    .for_each_record(inner.with_text(&[name::VALUE, name::BLOCK]), |record| self.read_name(record)),
                block::ATTACHMENTS => stream.for_each_record(inner, |record| self.read_attachments(record)),
                block::USE_LISTS => Ok(()),
                _ => Err(inner.unexpected_error()),
            },
        })?;
        require!(self.block_count > 0, "a function body declares no basic blocks")?;
        require!(
            self.current_block == self.block_count,
            "a function body has {actual} basic blocks, but declares {expected}",
            actual = self.current_block,
            expected = self.block_count
        )?;
        require!(self.bundles.is_empty(), "a function body ends with an operand bundle, expected a call")?;
        self.resolve_forward_refs()?;
        self.insert_edge_blocks();
        Ok(())
    }

    #[inline]
    fn read_record(&mut self, record: &mut Record<'_>) -> ParseResult<()> {
        let fields = &mut record.fields;
        match record.code {
            code::LOCATION | code::DEBUG_LOC_AGAIN => {
                if record.code == code::LOCATION {
                    self.last_location = self.metadata.read_location(fields)?;
                }
                self.function.set_location(self.last_inst()?, self.last_location);
            }
            code::DEBUG_VALUE..=code::DEBUG_DECLARE_VALUE => self.read_debug_record(record.code, fields)?,
            code::BLOCK_COUNT => {
                // Each block needs a terminator record of at least two bits.
                let count = fields.take()?;
                require!(self.block_count == 0, "a function body declares its block count twice")?;
                require!(
                    count <= self.bit_count as u64 / 2,
                    "a function body of {bit_count} bits cannot have {count} basic blocks",
                    bit_count = self.bit_count
                )?;
                self.block_count = count as usize;
                for _ in 0..count {
                    let block = self.function.create_block();
                    self.function.move_block_after(block, self.function.last_block());
                }
            }
            code::BUNDLE => self.read_bundle(fields)?,
            // Only a lazy reader needs this record.
            code::BLOCK_ADDRESS_USERS => _ = fields.take_rest(),
            _ => self.read_instruction(record)?,
        }
        Ok(())
    }

    #[inline]
    fn last_inst(&self) -> ParseResult<Inst> {
        Ok(*self.insts.last().ok_or("a debug location or debug record precedes the first instruction")?)
    }

    /// Adds `op`, `explicit_type` and the types of the current operands to the typing `error`.
    #[cold]
    pub fn create_type_error(
        &self,
        error: ir_core::TypeError,
        op: Op,
        explicit_type: Type,
    ) -> crate::bits::BitcodeError {
        let types = &mut self.operands.iter().map(|&value| self.type_of(value));
        create_type_error(self.module, error, op, explicit_type, types)
    }

    #[inline]
    fn read_instruction(&mut self, record: &mut Record<'_>) -> ParseResult<()> {
        require!(
            self.current_block < self.block_count,
            "an instruction follows the last of {count} basic blocks",
            count = self.block_count
        )?;
        self.operands.clear();
        let (op, flags, explicit_type) = self.read_operation(record)?;
        let ty = self
            .module
            .result_type(&op, explicit_type, &self.operands, |value| self.type_of(value))
            .map_err(|error| self.create_type_error(error, op, explicit_type))?;
        if !flags.is_empty() && matches!(op, Op::Phi | Op::Select | Op::Call(_)) {
            require!(
                self.module.supports_fast_math(ty),
                "fast-math flags require a floating-point result, found {ty}",
                ty = format_type(self.module, ty)
            )?;
        }
        let inst =
            self.function.insert(InsertPoint::End(Block::new(self.current_block)), op, flags, ty, &self.operands);
        self.insts.push(inst);
        if !self.bundles.is_empty() {
            require!(
                op.call_site().is_some(),
                "an operand bundle precedes '{opcode}', expected a call",
                opcode = op.keyword()
            )?;
            self.function.set_bundles(inst, &self.bundles);
            self.bundles.clear();
        }
        if ty != Type::VOID {
            self.values.values.local.push(inst.into());
        }
        self.current_block += usize::from(op.is_terminator());
        Ok(())
    }

    /// Reads the debug record with `code`. In bitcode it follows the instruction that it precedes in the IR.
    fn read_debug_record(&mut self, code: u32, fields: &mut Fields<'_>) -> ParseResult<()> {
        let kind = match code {
            code::DEBUG_DECLARE => RecordKind::Declare,
            code::DEBUG_ASSIGN => RecordKind::Assign,
            code::DEBUG_LABEL => RecordKind::Label,
            code::DEBUG_DECLARE_VALUE => RecordKind::DeclareValue,
            _ => RecordKind::Value,
        };
        let (location, variable) = (self.metadata.get_node(fields.take()?)?, self.metadata.get_node(fields.take()?)?);
        let mut record = DebugRecord { kind, value: None, variable, expression: Md::NULL, assign: None, location };
        if kind != RecordKind::Label {
            record.expression = self.metadata.get_node(fields.take()?)?;
            record.value = Some(if code == code::DEBUG_VALUE_SIMPLE {
                let value = self.values.get(self.absolute_id(fields.take()?))?;
                self.function
                    .create_metadata_operand(MetadataOperand::Value(self.values.get_metadata_value(self.module, value)))
            } else {
                self.get_metadata_operand(fields.take()?)?
            });
        }
        if kind == RecordKind::Assign {
            let (id, expression) = (self.metadata.get_node(fields.take()?)?, self.metadata.get_node(fields.take()?)?);
            record.assign = Some(Assignment { id, expression, address: self.get_metadata_operand(fields.take()?)? });
        }
        self.function.add_record(self.last_inst()?, record);
        Ok(())
    }

    fn read_name(&mut self, record: &mut Record<'_>) -> ParseResult<()> {
        let fields = &mut record.fields;
        let value = match record.code {
            name::VALUE => {
                let id = fields.take()?;
                let value = self.values.get(id)?;
                require!(
                    value.as_inst().is_some() || value.as_arg().is_some(),
                    "value {id} has a local name, but is neither an argument nor an instruction"
                )?;
                value
            }
            name::BLOCK => self.read_block_operand(fields)?,
            _ => return Err(record.unknown_code_error("a name")),
        };
        let name = record.take_text(&mut self.name_buffer);
        check_name(name)?;
        // A new hash proves that the name is unique, so the function needs no symbol table.
        let is_new = self.name_hashes.insert(self.name_hashes.hasher().hash_one(name), ()).is_none();
        self.has_untracked_names |= !is_new || name.len() > Function::MAX_NAME_LEN;
        if self.has_untracked_names {
            self.function.set_name(value, name);
        } else {
            self.function.set_unique_name(value, name);
        }
        Ok(())
    }

    /// Reads an attachment record. An odd field count means that the first field is an instruction index; otherwise the
    /// attachments belong to the function.
    fn read_attachments(&mut self, record: &mut Record<'_>) -> ParseResult<()> {
        if record.code != metadata::ATTACHMENT {
            return Err(record.unknown_code_error("an attachment"));
        }
        let fields = &mut record.fields;
        let index = if fields.len() % 2 == 1 { fields.take_optional() } else { None };
        let mut attachments = SmallVec::<Attachment, 8>::new();
        while !fields.is_empty() {
            attachments.push(self.metadata.read_attachment(self.tables, fields)?);
        }
        let Some(index) = index else {
            self.attachments.extend(attachments);
            return Ok(());
        };
        let inst = get_entry(&self.insts, index, "instruction")?;
        require!(self.function.attachments(inst).is_empty(), "instruction {index} has two attachment records")?;
        require!(
            !Attachment::drop_overridden(&mut attachments),
            "instruction {index} has two attachments of the same kind"
        )?;
        if let Some(position) = attachments.iter().position(|attachment| attachment.kind == MdKind::DBG) {
            self.function.set_location(inst, attachments.remove(position).node);
        }
        if attachments.iter().any(|attachment| attachment.kind == MdKind::PROF) {
            self.profiled.push((self.function.id(), inst));
        }
        self.function.set_attachments(inst, &attachments);
        Ok(())
    }
}
