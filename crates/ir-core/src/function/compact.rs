//! Reclaims the storage of erased instructions, blocks, operands and debug records.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::{Assignment, DebugRecord, Function, InsertPoint, MetadataOperand};
use crate::{Arg, Block, Inst, MetadataAsValue, Value, ValueKind};

/// The new index of each instruction and block of `source`; `None` for an erased one.
struct Renumbering<'a> {
    source: &'a Function,
    insts: Vec<Option<Inst>>,
    blocks: Vec<Option<Block>>,
}

impl Function {
    /// Returns whether [`Function::compact`] has changed the indices that the reader assigned.
    pub fn is_renumbered(&self) -> bool {
        self.is_renumbered
    }

    /// Renumbers the instructions and blocks in layout order, and frees the storage of erased ones. This invalidates
    /// every [`Inst`], [`Block`] and [`MetadataAsValue`] of the function. The IR is unchanged, except for the order
    /// of use lists.
    ///
    /// # Panics
    /// If a mark is open, or if an operand is an erased instruction or a block outside the layout.
    pub fn compact(&mut self) {
        assert!(self.journal.is_none(), "cannot compact {:?} while a mark is open", self.id);
        let mut compacted: Function = Renumbering::new(self).copy_function();
        (compacted.deferred_edits, compacted.pending_header) = (self.take_deferred_edits(), self.pending_header);
        *self = compacted;
    }
}

impl Function {
    /// Removes the arguments whose index `is_kept` rejects, and renumbers the others. A removed argument must have no
    /// uses, not even by metadata. The caller changes the function's type.
    pub fn retain_args(&mut self, is_kept: impl Fn(usize) -> bool) {
        let kept: Vec<Arg> = self.args().filter(|arg| is_kept(arg.index())).collect();
        let mut new_args: Vec<Value> = vec![Value::FALSE; self.arg_types.len()];
        for (index, &arg) in kept.iter().enumerate() {
            new_args[arg.index()] = self.arg(index);
            self.move_name(arg.into(), self.arg(index));
        }
        self.args().skip(kept.len()).for_each(|arg| self.write_name(arg.into(), Default::default()));
        self.arg_types = kept.iter().map(|arg| self.arg_types[arg.index()]).collect();
        self.map_operands(|operand| operand.as_arg().map_or(operand, |arg| new_args[arg.index()]));
    }
}

impl<'a> Renumbering<'a> {
    fn new(source: &'a Function) -> Renumbering<'a> {
        let (mut insts, mut blocks) = (vec![None; source.inst_id_bound()], vec![None; source.block_id_bound()]);
        source.all_insts().enumerate().for_each(|(index, inst)| insts[inst.index()] = Some(Inst::new(index)));
        source.blocks().enumerate().for_each(|(index, block)| blocks[block.index()] = Some(Block::new(index)));
        Renumbering { source, insts, blocks }
    }

    fn copy_function(&self) -> Function {
        let (source, mut copy) = (self.source, Function::new(self.source.id, &self.source.arg_types));
        let inst_count: usize = self.insts.iter().flatten().count();
        copy.insts.reserve_exact(inst_count);
        copy.inst_nodes.reserve_exact(inst_count);
        (copy.is_renumbered, copy.names.last_suffix) = (true, source.names.last_suffix);
        source.args().for_each(|arg| copy.set_unique_name(arg.into(), source.name(arg)));
        for block in source.blocks() {
            let new_block: Block = copy.append_block("");
            copy.set_unique_name(new_block.into(), source.name(block));
            source.insts(block).for_each(|inst| self.copy_inst(inst, &mut copy, new_block));
        }
        for (label, block) in source.block_addresses() {
            self.blocks[block.index()].into_iter().for_each(|block| copy.bind_block_address(label, block));
        }
        copy
    }

    fn copy_inst(&self, inst: Inst, copy: &mut Function, block: Block) {
        let source: &Function = self.source;
        for &record in source.records(inst) {
            let value = record.value.map(|value| self.copy_metadata_operand(value, copy));
            let assign = record
                .assign
                .map(|assign| Assignment { address: self.copy_metadata_operand(assign.address, copy), ..assign });
            copy.append_record(block, DebugRecord { value, assign, ..record });
        }
        let operands: SmallVec<Value, 16> =
            source.operands(inst).iter().map(|&operand| self.map_value(operand, copy)).collect();
        let (op, flags, ty) = (source.op(inst), source.flags(inst), source.result_type(inst));
        let new: Inst = copy.insert(InsertPoint::End(block), op, flags, ty, &operands);
        copy.set_unique_name(new.into(), source.name(inst));
        copy.set_location(new, source.location(inst));
        copy.set_attachments(new, source.attachments(inst));
        if !source.bundles.is_empty() {
            copy.write_bundles(new, source.bundles.get(&inst).cloned());
        }
    }

    #[inline]
    fn map_value(&self, value: Value, copy: &mut Function) -> Value {
        let mapped: Option<Value> = match value.kind() {
            ValueKind::Inst(inst) => self.insts[inst.index()].map(Value::from),
            ValueKind::Block(block) => self.blocks[block.index()].map(Value::from),
            ValueKind::MetadataAsValue(operand) => Some(self.copy_metadata_operand(operand, copy).into()),
            ValueKind::Arg(_) | ValueKind::Global(_) | ValueKind::Constant => Some(value),
        };
        mapped.unwrap_or_else(|| panic!("{:?} uses the erased value {value:?}", self.source.id))
    }

    fn copy_metadata_operand(&self, operand: MetadataAsValue, copy: &mut Function) -> MetadataAsValue {
        let values: SmallVec<Value, 4>;
        let content = match self.source.get_metadata_operand(operand) {
            MetadataOperand::Md(md) => MetadataOperand::Md(md),
            MetadataOperand::Value(value) => MetadataOperand::Value(self.map_value(value, copy)),
            MetadataOperand::ArgList(old_values) => {
                values = old_values.iter().map(|&value| self.map_value(value, copy)).collect();
                MetadataOperand::ArgList(&values)
            }
        };
        copy.create_metadata_operand(content)
    }
}
