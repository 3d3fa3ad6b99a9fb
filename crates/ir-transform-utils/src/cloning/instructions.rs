//! Clones single instructions, with their names, metadata, bundles and debug records.

use ir_core::{
    Assignment, Attachment, BundleShape, DebugRecord, Function, InsertPoint, Inst, Intrinsic, MetadataAsValue,
    MetadataOperand, Value,
};
use smallvec::SmallVec;

use crate::ValueMapper;

/// The steps of cloning an instruction, for a caller that simplifies or rewrites it in between.
pub struct InstCloner<'a, 'm> {
    /// Maps the operands. The caller inserts the mapping of each result.
    pub mapper: &'a mut ValueMapper<'m>,
    /// The function of the originals; `None` if that is the destination.
    pub source: Option<&'a Function>,
}

impl InstCloner<'_, '_> {
    /// Gives `clone` the name of `original`, with a suffix if that is taken.
    #[inline]
    pub fn copy_name(&self, destination: &mut Function, original: Value, clone: Value) {
        let name: &[u8] = self.source.unwrap_or(destination).name(original);
        if !name.is_empty() {
            destination.set_name(clone, SmallVec::<u8, 64>::from(name));
        }
    }

    /// The operands for a clone of `inst`.
    pub fn map_operands(&mut self, destination: &mut Function, inst: Inst) -> SmallVec<Value, 16> {
        let mut operands: SmallVec<Value, 16> = self.source.unwrap_or(destination).operands(inst).into();
        for operand in &mut operands {
            *operand = match operand.as_wrapped() {
                Some(wrapped) => {
                    let call = self.source.unwrap_or(destination).call(inst);
                    let intrinsic: Option<Intrinsic> = call.and_then(|call| call.intrinsic(self.mapper.source()));
                    let is_scope_list: bool = intrinsic == Some(Intrinsic::EXPERIMENTAL_NOALIAS_SCOPE_DECL);
                    self.clone_metadata_operand(destination, wrapped, is_scope_list).into()
                }
                None => self.mapper.map_value(*operand),
            };
        }
        operands
    }

    /// Inserts a clone of `inst` with `operands` at `position`.
    pub fn insert_clone(
        &mut self,
        destination: &mut Function,
        inst: Inst,
        operands: &[Value],
        position: InsertPoint,
    ) -> Inst {
        let source: &Function = self.source.unwrap_or(destination);
        let (op, ty) = (self.mapper.map_op(source.op(inst)), self.mapper.map_type(source.result_type(inst)));
        let (flags, location) = (source.flags(inst), self.mapper.map_location(source.location(inst)));
        let attachments: SmallVec<Attachment, 8> =
            source.attachments(inst).iter().map(|&attachment| self.mapper.map_attachment(attachment)).collect();
        let map_bundle = |&bundle: &BundleShape| BundleShape { tag: self.mapper.map_string(bundle.tag), ..bundle };
        let bundles: SmallVec<BundleShape, 2> =
            source.call(inst).map_or_default(|call| call.bundle_shapes.iter().map(map_bundle).collect());

        let clone: Inst = destination.insert(position, op, flags, ty, operands);
        self.copy_name(destination, inst.into(), clone.into());
        destination.set_location(clone, location);
        if !attachments.is_empty() {
            destination.set_attachments(clone, &attachments);
        }
        if !bundles.is_empty() {
            destination.set_bundles(clone, &bundles);
        }
        clone
    }

    /// Inserts clones of the debug records of `inst` at `position`, which is not before other records.
    pub fn clone_records(&mut self, destination: &mut Function, inst: Inst, position: InsertPoint) {
        let source: &Function = self.source.unwrap_or(destination);
        if !source.has_records() {
            return;
        }
        for record in source.records(inst).copied().collect::<SmallVec<DebugRecord, 4>>() {
            let clone = DebugRecord {
                kind: record.kind,
                value: record.value.map(|value| self.clone_metadata_operand(destination, value, false)),
                variable: self.mapper.map_metadata(record.variable),
                expression: self.mapper.map_metadata(record.expression),
                assign: record.assign.map(|assign| Assignment {
                    id: self.mapper.map_metadata(assign.id),
                    address: self.clone_metadata_operand(destination, assign.address, false),
                    expression: self.mapper.map_metadata(assign.expression),
                }),
                location: self.mapper.map_location(record.location),
            };
            match position {
                InsertPoint::End(block) => destination.append_record(block, clone),
                InsertPoint::Before(next) | InsertPoint::BeforeDebugRecords(next) => {
                    destination.add_record(next, clone)
                }
            }
        }
    }

    fn clone_metadata_operand(
        &mut self,
        destination: &mut Function,
        operand: MetadataAsValue,
        is_scope_list: bool,
    ) -> MetadataAsValue {
        let values: SmallVec<Value, 4>;
        let content = match self.source.unwrap_or(destination).get_metadata_operand(operand) {
            MetadataOperand::Md(md) => MetadataOperand::Md(self.mapper.map_metadata_operand(md, is_scope_list)),
            MetadataOperand::Value(value) => MetadataOperand::Value(self.map_debug_value(value)),
            MetadataOperand::ArgList(originals) => {
                values = originals.iter().map(|&value| self.map_debug_value(value)).collect();
                MetadataOperand::ArgList(&values)
            }
        };
        destination.create_metadata_operand(content)
    }

    /// Metadata may use an instruction that does not dominate it, and that is not cloned into another function.
    fn map_debug_value(&mut self, value: Value) -> Value {
        match self.source.zip(value.as_inst()) {
            Some((source, inst)) if self.mapper.get_local(inst).is_none() => {
                let poison: Value = self.mapper.source().poison(source.result_type(inst));
                self.mapper.map_value(poison)
            }
            _ => self.mapper.map_value(value),
        }
    }
}
