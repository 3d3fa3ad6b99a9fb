//! Collects the types, constants, attributes and metadata that globals and their bodies refer to, in LLVM's traversal
//! order.
//!
//! Worker threads scan the instructions and drop the references that they have already visited. The few remaining
//! references are passed to the caller in order.

use std::convert::Infallible;

use ir_core::{
    Attachment, AttrList, Function, GlobalId, Inst, Md, MetadataAsValue, MetadataOperand, Module, Op, Threads, Type,
    Value,
};
use smallvec::SmallVec;

#[derive(Clone, Copy)]
pub(super) enum Reference {
    Type(Type),
    Constant(Value),
    Attributes(AttrList),
    /// A node that LLVM searches for types.
    Node(Md),
    /// A node that LLVM does not search for types.
    DebugNode(Md),
}

const INSTS_PER_CHUNK: usize = 4096;

pub(super) fn for_each_reference(
    module: &Module,
    globals: &[GlobalId],
    threads: Threads,
    mut visit: impl FnMut(Reference),
) {
    let mut insts = 0;
    let is_full = |&id: &GlobalId| {
        insts += 1 + module.body(id).map_or(0, Function::inst_id_bound);
        (insts >= INSTS_PER_CHUNK).then(|| insts = 0).is_some()
    };
    let chunks: Vec<&[GlobalId]> = globals.split_inclusive(is_full).collect();
    let collect = |visited: &mut VisitedSet, index: usize, references: &mut Vec<Reference>| {
        let mut collector = ReferenceCollector { module, visited, references };
        chunks[index].iter().for_each(|&id| collector.visit_global(id));
    };
    let Ok(()) = threads.for_work(chunks.len(), 3).stream(
        chunks.len(),
        || VisitedSet::new(module),
        collect,
        |references| {
            references.iter().for_each(|&reference| visit(reference));
            Ok::<(), Infallible>(())
        },
    );
}

/// Calls `visit` with each of `attachments`, in printing order.
#[inline(always)]
pub(super) fn for_each_attachment(module: &Module, attachments: &[Attachment], visit: impl FnMut(&Attachment)) {
    #[inline(never)]
    fn sort_attachments(module: &Module, attachments: &[Attachment]) -> SmallVec<Attachment, 8> {
        let mut sorted = SmallVec::<Attachment, 8>::from(attachments);
        sorted.sort_by_key(|attachment| module.md_kind_order(attachment.kind));
        sorted
    }
    let number = |attachment: &Attachment| attachment.kind.fixed_number().unwrap_or(usize::MAX);
    let copy = (!attachments.is_sorted_by(|a, b| number(a) < number(b))).then(|| sort_attachments(module, attachments));
    copy.as_deref().unwrap_or(attachments).iter().for_each(visit);
}

/// The visited flags of types, constants and attribute lists, by index.
pub(super) struct VisitedSet {
    pub types: Vec<bool>,
    pub constants: Vec<bool>,
    pub attribute_lists: Vec<bool>,
}

impl VisitedSet {
    pub fn new(module: &Module) -> VisitedSet {
        VisitedSet {
            types: vec![false; module.derived_type_count()],
            constants: vec![false; module.interned_constant_count()],
            attribute_lists: vec![false; module.attr_list_count()],
        }
    }
}

#[inline(always)]
pub(super) fn is_first_visit(visited: &mut [bool], index: Option<usize>) -> bool {
    index.and_then(|index| visited.get_mut(index)).is_some_and(|visited| !std::mem::replace(visited, true))
}

struct ReferenceCollector<'a> {
    module: &'a Module,
    visited: &'a mut VisitedSet,
    references: &'a mut Vec<Reference>,
}

impl ReferenceCollector<'_> {
    fn visit_global(&mut self, id: GlobalId) {
        let global = self.module.global(id);
        self.visit_type(global.value_type);
        self.visit_attributes(global.attributes);
        global.operands().for_each(|operand| self.visit_constant(operand));
        for_each_attachment(self.module, &global.attachments, |attachment| self.visit_debug_node(attachment.node));
        self.module.body(id).into_iter().for_each(|body| self.visit_body(body));
    }

    fn visit_body(&mut self, body: &Function) {
        let (has_records, mut last_location) = (body.has_records(), Md::NULL);
        // In most functions, no operand can introduce a new type.
        let has_new_operands = body.operand_pool().iter().fold(false, |found, operand| {
            let is_new = |index: usize| !self.visited.constants[index];
            found | operand.as_wrapped().is_some() || operand.interned_index().is_some_and(is_new)
        });
        for block in body.blocks() {
            for inst in body.insts(block) {
                let has_records = has_records && body.records(inst).next().is_some();
                if has_records {
                    self.visit_record_nodes(body, inst);
                }
                self.visit_type(body.result_type(inst));
                if has_new_operands {
                    self.visit_operands(body, inst);
                }
                match body.op(inst) {
                    Op::Gep(ty) => self.visit_type(ty),
                    Op::Alloca(alloca) => self.visit_type(alloca.ty),
                    Op::Call(site) | Op::Invoke(site) | Op::CallBr(site, _) => self.visit_attributes(site.attributes),
                    _ => {}
                }
                if std::mem::replace(&mut last_location, body.location(inst)) != last_location {
                    self.visit_debug_node(last_location);
                }
                let attachments = body.attachments(inst);
                if !attachments.is_empty() {
                    for_each_attachment(self.module, attachments, |attachment| {
                        self.references.push(Reference::Node(attachment.node))
                    });
                }
                if has_records {
                    self.visit_record_values(body, inst);
                }
            }
        }
    }

    /// Visits the operands of `inst`. As in LLVM's operand order, the callee is last.
    #[inline]
    fn visit_operands(&mut self, body: &Function, inst: Inst) {
        let operands = body.operands(inst);
        let (callee, rest) = operands.split_at(usize::from(body.op(inst).call_site().is_some()).min(operands.len()));
        for &operand in rest {
            match operand.as_wrapped() {
                Some(wrapped) => self.visit_metadata_operand(body, wrapped),
                None => self.visit_constant(operand),
            }
        }
        callee.iter().for_each(|&callee| self.visit_constant(callee));
    }

    fn visit_record_nodes(&mut self, body: &Function, inst: Inst) {
        let node =
            |wrapped| if let MetadataOperand::Md(md) = body.get_metadata_operand(wrapped) { md } else { Md::NULL };
        for record in body.records(inst) {
            self.visit_debug_node(record.value.map_or(Md::NULL, node));
            self.visit_debug_node(record.variable);
            self.visit_debug_node(record.expression);
            if let Some(assign) = record.assign {
                [assign.id, node(assign.address), assign.expression]
                    .into_iter()
                    .for_each(|md| self.visit_debug_node(md));
            }
            self.visit_debug_node(record.location);
        }
    }

    fn visit_record_values(&mut self, body: &Function, inst: Inst) {
        for record in body.records(inst) {
            let address = record.assign.map(|assign| assign.address);
            record.value.into_iter().chain(address).for_each(|wrapped| self.visit_metadata_operand(body, wrapped));
        }
    }

    fn visit_metadata_operand(&mut self, body: &Function, wrapped: MetadataAsValue) {
        match body.get_metadata_operand(wrapped) {
            MetadataOperand::Md(md) => self.references.push(Reference::Node(md)),
            MetadataOperand::Value(value) => self.visit_constant(value),
            MetadataOperand::ArgList(values) => values.iter().for_each(|&value| self.visit_constant(value)),
        }
    }

    #[inline(always)]
    fn visit_debug_node(&mut self, md: Md) {
        if md.is_node() {
            self.references.push(Reference::DebugNode(md));
        }
    }

    #[inline(always)]
    fn visit_type(&mut self, ty: Type) {
        if is_first_visit(&mut self.visited.types, ty.derived_index()) {
            self.references.push(Reference::Type(ty));
        }
    }

    #[inline(always)]
    fn visit_constant(&mut self, value: Value) {
        if is_first_visit(&mut self.visited.constants, value.interned_index()) {
            self.references.push(Reference::Constant(value));
        }
    }

    #[inline(always)]
    fn visit_attributes(&mut self, list: AttrList) {
        if is_first_visit(&mut self.visited.attribute_lists, Some(list.index())) {
            self.references.push(Reference::Attributes(list));
        }
    }
}
