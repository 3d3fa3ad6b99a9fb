//! Finds the module-level table entries that function bodies use.

use hashbrown::HashSet;
use ir_core::{AttrList, Constant, Function, GlobalId, MdKind, MetadataOperand, Module, Op, Str, Type, Value};

use super::constant_form::{get_encoded_form, get_explicit_type};
use super::type_table::TypeTable;

/// A use of an entity that needs a module-level ID.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Usage {
    Type(Type),
    Attributes(AttrList),
    MdKind(MdKind),
    BundleTag(Str),
    SyncScope(Str),
    /// The second function has a `blockaddress` of the first.
    BlockAddress(GlobalId, GlobalId),
}

/// Reports each usage once per thread. This suffices because a thread scans its batches in the order in which they are
/// merged.
pub(super) struct UsageFinder<'a> {
    module: &'a Module,
    has_block_addresses: bool,
    found: Vec<Usage>,
    types: TypeTable,
    constants: HashSet<Value>,
    attribute_lists: Vec<bool>,
    others: HashSet<Usage>,
}

impl<'a> UsageFinder<'a> {
    pub fn new(module: &'a Module, has_block_addresses: bool) -> UsageFinder<'a> {
        UsageFinder {
            module,
            has_block_addresses,
            found: Vec::new(),
            types: TypeTable::default(),
            constants: HashSet::new(),
            attribute_lists: vec![false; module.attr_list_count()],
            others: HashSet::new(),
        }
    }

    pub fn scan_batch(&mut self, batch: &[&Function]) -> Vec<Usage> {
        batch.iter().for_each(|body| self.scan_function(body));
        std::mem::take(&mut self.found)
    }

    #[inline(always)]
    fn add_type(&mut self, ty: Type) {
        if self.types.get(ty) == 0 {
            self.types.set(ty, 1);
            self.found.push(Usage::Type(ty));
        }
    }

    fn add_usage(&mut self, usage: Usage) {
        if self.others.insert(usage) {
            self.found.push(usage);
        }
    }

    fn scan_function(&mut self, body: &Function) {
        if self.has_block_addresses {
            self.constants = HashSet::new();
        }
        for inst in body.all_insts() {
            self.add_type(body.result_type(inst));
            match body.op(inst) {
                Op::Gep(ty) => self.add_type(ty),
                Op::Alloca(alloca) => self.add_type(alloca.ty),
                Op::Fence(_, scope) => self.add_usage(Usage::SyncScope(scope)),
                Op::Call(site) | Op::Invoke(site) | Op::CallBr(site, _) => {
                    self.add_type(site.ty);
                    if !std::mem::replace(&mut self.attribute_lists[site.attributes.index()], true) {
                        self.found.push(Usage::Attributes(site.attributes));
                    }
                    let shapes = body.call(inst).map_or(&[][..], |call| call.bundle_shapes);
                    shapes.iter().for_each(|shape| self.add_usage(Usage::BundleTag(shape.tag)));
                }
                op => {
                    if let Some(access) = op.access().filter(|access| !access.scope.is_empty()) {
                        self.add_usage(Usage::SyncScope(access.scope));
                    }
                }
            }
            body.operands(inst).iter().for_each(|&operand| self.visit_value(body, operand));
            for attachment in body.attachments(inst) {
                self.add_usage(Usage::MdKind(attachment.kind));
            }
            for record in body.records(inst) {
                let wrapped = record.value.into_iter().chain(record.assign.map(|assign| assign.address));
                wrapped.for_each(|wrapped| self.visit_value(body, wrapped.into()));
            }
        }
    }

    #[inline(always)]
    fn visit_value(&mut self, body: &Function, value: Value) {
        if let Some((ty, _)) = value.as_small_int() {
            self.add_type(ty);
        } else if value.interned_index().is_some() || value.as_wrapped().is_some() {
            self.visit_compound_value(body, value);
        }
    }

    /// Visits `value`, a metadata operand, whose record always includes its type.
    fn visit_metadata_value(&mut self, body: &Function, value: Value) {
        self.add_type(body.type_of(self.module, value));
        self.visit_value(body, value);
    }

    fn visit_compound_value(&mut self, body: &Function, value: Value) {
        match value.as_wrapped().map(|wrapped| body.get_metadata_operand(wrapped)) {
            Some(MetadataOperand::Md(_)) => {}
            Some(MetadataOperand::Value(value)) => self.visit_metadata_value(body, value),
            Some(MetadataOperand::ArgList(values)) => {
                values.iter().for_each(|&value| self.visit_metadata_value(body, value))
            }
            None if !self.constants.insert(value) => {}
            None => {
                let constant = get_encoded_form(self.module, value);
                self.add_type(self.module.type_of(value));
                get_explicit_type(&constant).into_iter().for_each(|ty| self.add_type(ty));
                if let Constant::BlockAddress(function, _) = constant {
                    self.add_usage(Usage::BlockAddress(function, body.id()));
                }
                constant.operands().iter().for_each(|&operand| self.visit_value(body, operand));
            }
        }
    }
}
