//! A traversal of everything that a module references, which is everything that the writers visit.
//!
//! The tables of a module also have unused entries, which may be malformed. So a check first scans a table, and runs
//! this slower traversal only if it finds a malformed entry. The traversal does not require a valid module.

use ir_core::{
    AttrList, Attribute, Constant, Function, Inst, Md, MetadataAsValue, MetadataOperand, Module, Op, Place, Type, Value,
};

use super::bit_set::BitSet;
use super::{CheckResult, VerifyResult, locate_error};

#[derive(Clone, Copy)]
pub(super) enum Reference {
    Type(Type),
    Value(Value),
    Metadata(Md),
    Attributes(AttrList),
}

/// Calls `check` once on each derived type, interned constant, node and attribute list in use, and on each other
/// reference wherever it occurs. An error is located at the first global or instruction that reaches it.
pub(super) fn check_all(module: &Module, check: impl FnMut(Reference) -> CheckResult) -> VerifyResult {
    let mut visitor = ReferenceVisitor { module, check, visited: Default::default(), worklist: Vec::new() };
    for (id, global) in module.globals() {
        visitor.worklist.extend(global.attachments.iter().map(|attachment| Reference::Metadata(attachment.node)));
        visitor.worklist.extend(global.operands().map(Reference::Value));
        visitor.worklist.extend([Reference::Attributes(global.attributes), Reference::Type(global.value_type)]);
        visitor.drain_pending().map_err(locate_error(Place::Global(id)))?;
        let Some(function) = module.body(id) else { continue };
        for inst in function.all_insts() {
            visitor.push_instruction(function, inst);
            visitor.drain_pending().map_err(locate_error(Place::Inst(id, inst)))?;
        }
    }
    for &node in module.named_metadata.iter().flat_map(|named| &named.nodes) {
        visitor.worklist.push(Reference::Metadata(node));
        visitor.drain_pending().map_err(locate_error(Place::Node(node)))?;
    }
    Ok(())
}

struct ReferenceVisitor<'a, F> {
    module: &'a Module,
    check: F,
    /// One set for each kind of [`Reference`].
    visited: [BitSet; 4],
    worklist: Vec<Reference>,
}

impl<F: FnMut(Reference) -> CheckResult> ReferenceVisitor<'_, F> {
    fn push_instruction(&mut self, function: &Function, inst: Inst) {
        self.worklist
            .extend([Reference::Type(function.result_type(inst)), Reference::Metadata(function.location(inst))]);
        self.worklist.extend(function.attachments(inst).iter().map(|attachment| Reference::Metadata(attachment.node)));
        self.push_operation(function.op(inst));
        for &operand in function.operands(inst) {
            match operand.as_wrapped() {
                Some(wrapped) => self.push_wrapped(function, wrapped),
                None => self.worklist.push(Reference::Value(operand)),
            }
        }
        for record in function.records(inst) {
            self.worklist.extend([record.variable, record.expression, record.location].map(Reference::Metadata));
            record.value.into_iter().for_each(|wrapped| self.push_wrapped(function, wrapped));
            if let Some(assign) = record.assign {
                self.worklist.extend([assign.id, assign.expression].map(Reference::Metadata));
                self.push_wrapped(function, assign.address);
            }
        }
    }

    fn push_operation(&mut self, op: Op) {
        match op {
            Op::Gep(source) => self.worklist.push(Reference::Type(source)),
            Op::Alloca(alloca) => self.worklist.push(Reference::Type(alloca.ty)),
            Op::Call(site) | Op::Invoke(site) | Op::CallBr(site, _) => {
                self.worklist.extend([Reference::Type(site.ty), Reference::Attributes(site.attributes)]);
            }
            _ => {}
        }
    }

    fn push_wrapped(&mut self, function: &Function, wrapped: MetadataAsValue) {
        match function.get_metadata_operand(wrapped) {
            MetadataOperand::Md(md) => self.worklist.push(Reference::Metadata(md)),
            MetadataOperand::Value(value) => self.worklist.push(Reference::Value(value)),
            MetadataOperand::ArgList(values) => self.worklist.extend(values.iter().copied().map(Reference::Value)),
        }
    }

    fn drain_pending(&mut self) -> CheckResult {
        while let Some(reference) = self.worklist.pop() {
            let (table, index) = match reference {
                Reference::Type(ty) => (0, ty.derived_index()),
                Reference::Value(value) => (1, value.interned_index()),
                Reference::Metadata(md) => (2, self.module.node(md).and(self.module.node_index(md))),
                Reference::Attributes(list) => (3, Some(list.index())),
            };
            if index.is_none_or(|index| self.visited[table].insert(index)) {
                (self.check)(reference)?;
                self.push_children(reference);
            }
        }
        Ok(())
    }

    fn push_children(&mut self, reference: Reference) {
        let module = self.module;
        match reference {
            Reference::Type(ty) => self.worklist.extend(module.contained_types(ty).map(Reference::Type)),
            Reference::Value(value) => {
                let Some(constant) = value.interned_index().and(module.constant(value)) else { return };
                self.worklist.push(Reference::Type(module.type_of(value)));
                self.worklist.extend(constant.operands().iter().copied().map(Reference::Value));
                match constant {
                    Constant::Expr(expression) => self.push_operation(expression.op),
                    Constant::InlineAsm(asm) => self.worklist.push(Reference::Type(asm.ty)),
                    _ => {}
                }
            }
            Reference::Metadata(md) => {
                self.worklist.extend(module.md_as_constant(md).map(Reference::Value));
                self.worklist.extend(module.md_operands(md).iter().copied().map(Reference::Metadata));
            }
            Reference::Attributes(list) => {
                for attribute in module.attr_sets(list).iter().flat_map(|&set| module.attributes(set).keywords()) {
                    if let Attribute::Type(_, ty) = *attribute {
                        self.worklist.push(Reference::Type(ty));
                    }
                }
            }
        }
    }
}
