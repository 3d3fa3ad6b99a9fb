//! Assigns the IDs of the values, blocks and metadata within one function.

use std::cell::Cell;

use cranelift_entity::SecondaryMap;
use ir_core::{
    Block, DebugRecord, EntityRef, Function, Inst, MetadataAsValue, MetadataOperand, Op, RecordKind, Type, Value,
    ValueKind,
};

use super::constant_form::get_encoded_form;
use super::unique_vector::UniqueVector;
use super::value_enumerator::ValueEnumerator;

const UNNUMBERED: u32 = u32::MAX;

/// The IDs within one function. Value IDs are assigned to arguments, then constants, then instruction results.
#[derive(Default)]
pub(super) struct LocalIds {
    first_arg: u64,
    first_constant: u64,
    pub first_result: u64,
    pub constants: UniqueVector<Value>,
    /// The number of preceding instructions that have a result, indexed by instruction.
    results: Vec<u32>,
    pub blocks: SecondaryMap<Block, u32>,
    /// Function-local metadata IDs are assigned to these values, then to the `DIArgList`s.
    pub md_values: UniqueVector<Value>,
    pub arg_lists: UniqueVector<MetadataAsValue>,
    pub has_attachments: bool,
    /// Whether a `!dbg` must be written as an attachment.
    pub has_attached_locations: bool,
    /// Whether a block or metadata was used as an operand where bitcode can only encode a value.
    pub has_unencodable_operand: Cell<bool>,
}

impl LocalIds {
    /// Assigns the IDs of `body`, and returns its block count.
    pub fn enumerate(&mut self, ids: &ValueEnumerator<'_>, body: &Function) -> usize {
        self.constants.clear();
        self.md_values.clear();
        self.arg_lists.clear();
        self.results.clear();
        self.results.resize(body.inst_id_bound(), UNNUMBERED);
        self.has_attachments = false;
        let (mut block_count, mut result_count) = (0, 0);
        for block in body.blocks() {
            self.blocks[block] = block_count;
            block_count += 1;
            for inst in body.insts(block) {
                self.results[inst.index()] = result_count;
                result_count += u32::from(body.result_type(inst) != Type::VOID);
                self.has_attachments |= !body.attachments(inst).is_empty();
                self.add_operands(ids, body, inst);
            }
        }
        self.constants.sort_by_key(|value| ids.type_id(ids.module.type_of(value)));
        self.first_arg = ids.value_count() as u64;
        self.first_constant = self.first_arg + body.args().len() as u64;
        self.first_result = self.first_constant + self.constants.keys.len() as u64;
        block_count as usize
    }

    #[inline]
    fn add_operands(&mut self, ids: &ValueEnumerator<'_>, body: &Function, inst: Inst) {
        // Bitcode encodes aggregate indices as fields, not as values.
        let operands = match body.op(inst) {
            Op::ExtractValue => &body.operands(inst)[..1],
            Op::InsertValue => &body.operands(inst)[..2],
            _ => body.operands(inst),
        };
        operands.iter().for_each(|&operand| self.add_value(ids, body, operand));
        for record in body.records(inst) {
            let value = self.get_direct_value(body, record).or(record.value.map(Value::from));
            let values = value.into_iter().chain(record.assign.map(|assign| assign.address.into()));
            values.for_each(|value| self.add_value(ids, body, value));
        }
    }

    #[inline]
    fn add_value(&mut self, ids: &ValueEnumerator<'_>, body: &Function, value: Value) {
        match value.kind() {
            ValueKind::Constant => self.add_constant(ids, value),
            ValueKind::MetadataAsValue(wrapped) => self.add_metadata_operand(ids, body, wrapped),
            _ => {}
        }
    }

    fn add_constant(&mut self, ids: &ValueEnumerator<'_>, value: Value) {
        if value.as_global().is_none() && self.constants.add(value) && value.interned_index().is_some() {
            get_encoded_form(ids.module, value).operands().iter().for_each(|&operand| self.add_constant(ids, operand));
        }
    }

    fn add_metadata_operand(&mut self, ids: &ValueEnumerator<'_>, body: &Function, wrapped: MetadataAsValue) {
        let content = body.get_metadata_operand(wrapped);
        let values = match &content {
            MetadataOperand::Md(_) => return,
            MetadataOperand::Value(value) => std::slice::from_ref(value),
            MetadataOperand::ArgList(values) => {
                self.arg_lists.add(wrapped);
                values
            }
        };
        for &value in values {
            self.md_values.add(value);
            self.add_value(ids, body, value);
        }
    }

    /// Returns the value of `record` if it is a `#dbg_value` that can refer to it directly, because it already has an
    /// ID.
    #[inline]
    pub fn get_direct_value(&self, body: &Function, record: &DebugRecord) -> Option<Value> {
        let MetadataOperand::Value(value) = body.get_metadata_operand(record.value?) else { return None };
        let is_numbered = value.as_inst().is_none_or(|inst| self.results[inst.index()] != UNNUMBERED);
        (record.kind == RecordKind::Value && is_numbered).then_some(value)
    }

    #[inline]
    pub fn value_id(&self, ids: &ValueEnumerator<'_>, value: Value) -> u64 {
        match value.kind() {
            ValueKind::Inst(inst) => self.first_result + u64::from(self.results[inst.index()]),
            ValueKind::Arg(arg) => self.first_arg + arg.index() as u64,
            ValueKind::Global(global) => ids.global_id(global),
            ValueKind::Constant => self.first_constant + self.constants.id(value),
            ValueKind::Block(_) | ValueKind::MetadataAsValue(_) => {
                self.has_unencodable_operand.set(true);
                0
            }
        }
    }

    /// Returns the metadata ID of the operand `wrapped`.
    pub fn metadata_operand_id(&self, ids: &ValueEnumerator<'_>, body: &Function, wrapped: MetadataAsValue) -> u64 {
        let first = ids.metadata.len() as u64;
        match body.get_metadata_operand(wrapped) {
            MetadataOperand::Md(md) => ids.metadata.id(md),
            MetadataOperand::Value(value) => first + self.md_values.id(value),
            MetadataOperand::ArgList(_) => first + self.md_values.keys.len() as u64 + self.arg_lists.id(wrapped),
        }
    }
}
