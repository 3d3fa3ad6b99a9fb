//! A mutable function together with its module.

use std::ops::{Deref, DerefMut};

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::record_table::DebugRecordOwner;
use super::{Function, InsertPoint};
use crate::{
    Align, AttrList, AttrSlot, Attributes, Block, Builder, ConstantWalker, DeferredModuleEdit, EntityRef, Global,
    GlobalId, Inst, Md, MdKind, Module, NodeBuf, Type, Value,
};

/// Edits one function. It has all the methods of [`Function`].
///
/// The module is shared with other threads, and is unchanged during a stage. A change to it is recorded as a
/// [`DeferredModuleEdit`], which is applied when the body is stored in the module again.
pub struct Editor<'a> {
    /// The module. Its function bodies are detached during a stage.
    pub module: &'a Module,
    function: &'a mut Function,
}

impl Deref for Editor<'_> {
    type Target = Function;
    #[inline]
    fn deref(&self) -> &Function {
        self.function
    }
}

impl DerefMut for Editor<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Function {
        self.function
    }
}

impl<'a> Editor<'a> {
    /// Creates an editor of `function`, which belongs to `module`.
    pub fn new(module: &'a Module, function: &'a mut Function) -> Editor<'a> {
        Editor { module, function }
    }

    /// Reborrows the editor for a shorter lifetime.
    pub fn reborrow(&mut self) -> Editor<'_> {
        Editor { module: self.module, function: self.function }
    }

    /// Returns the function's name, type and attributes.
    pub fn global(&self) -> &'a Global {
        self.module.global(self.function.id())
    }

    /// Returns the attributes in the function slot.
    pub fn function_attributes(&self) -> Attributes<'a> {
        self.module.attributes_at(self.get_attributes(self.module), AttrSlot::Function)
    }

    /// Returns the value of the function's string attribute `key`.
    pub fn string_attribute(&self, key: &str) -> Option<&'a [u8]> {
        self.module.string_attribute(self.module.attr_set_at(self.get_attributes(self.module), AttrSlot::Function), key)
    }

    /// Returns the type of `value`.
    #[inline]
    pub fn ty(&self, value: impl Into<Value>) -> Type {
        self.function.type_of(self.module, value.into())
    }

    /// Returns a builder that inserts at `position`, with no debug location.
    pub fn builder(&mut self, position: InsertPoint) -> Builder<'_> {
        Builder::new(self.reborrow(), position, Md::NULL)
    }

    /// Returns a builder that appends to `block`, with no debug location.
    pub fn builder_at_end(&mut self, block: Block) -> Builder<'_> {
        self.builder(InsertPoint::End(block))
    }

    /// Returns a builder that inserts just before `inst`, with its debug location.
    pub fn builder_before(&mut self, inst: Inst) -> Builder<'_> {
        let location = self.location(inst);
        Builder::new(self.reborrow(), InsertPoint::Before(inst), location)
    }

    /// Erases `inst`. Its debug records are salvaged where possible, and its remaining uses are replaced with `poison`.
    pub fn erase(&mut self, inst: Inst) {
        let ty = self.result_type(inst);
        if ty != Type::VOID && (self.is_used(inst) || self.is_used_by_metadata(inst)) {
            self.salvage_debug_records(inst);
            self.function.replace_all_uses_with(inst, self.module.poison(ty));
        }
        self.erase_unused(inst);
    }

    /// Returns whether an instruction uses `value`. A constant or global also counts inside another constant, and
    /// finding it scans the function.
    #[inline]
    pub fn is_used(&self, value: impl Into<Value>) -> bool {
        let value: Value = value.into();
        if value.is_constant() { self.is_constant_used(value) } else { self.function.is_used(value) }
    }

    #[cold]
    fn is_constant_used(&self, constant: Value) -> bool {
        let mut walker = ConstantWalker::default();
        self.insts_since(0).flat_map(|inst| self.operands(inst)).any(|&operand| {
            let mut is_found = false;
            walker.visit_new(self.module, operand, |part| is_found |= part == constant);
            is_found
        })
    }

    /// Like [`Function::replace_all_uses_with`]. If `old` and `new` are both constants or globals, `old` is replaced
    /// inside other constants too.
    #[inline]
    pub fn replace_all_uses_with(&mut self, old: impl Into<Value>, new: impl Into<Value>) {
        let (old, new): (Value, Value) = (old.into(), new.into());
        if old.is_constant() && new.is_constant() {
            let (module, mut replacements) = (self.module, HashMap::from([(old, new)]));
            self.function.rewrite_operands(|operand| module.replace_in_constant(operand, &mut replacements));
        } else {
            self.function.replace_all_uses_with(old, new);
        }
    }

    /// Replaces all uses of `inst` with `value`, and erases `inst`.
    pub fn replace_and_erase(&mut self, inst: Inst, value: Value) {
        self.replace_all_uses_with(inst, value);
        self.erase(inst);
    }

    /// Adds a location with line 0 to each call that lacks a required one, because both the caller and the callee have
    /// debug info. Any pass that resolves an indirect call can produce such a call.
    pub(crate) fn add_missing_call_locations(&mut self) {
        let module = self.module;
        let Some(subprogram) = self.global().attachment(MdKind::DBG) else { return };
        for inst in (0..self.inst_id_bound()).map(Inst::new) {
            if self.location(inst).is_null()
                && !self.is_erased(inst)
                && let Some(callee) = self.call(inst).and_then(|call| call.direct_callee(module))
                && callee.attachment(MdKind::DBG).is_some()
                && !callee.is_declaration()
                && !module.is_interposable(callee)
            {
                let line_zero = module.make_node(&NodeBuf::location(0, 0, subprogram));
                self.set_location(inst, line_zero);
            }
        }
    }

    /// Erases `block`, which must have no predecessors, with its instructions and its entries in the PHIs of its
    /// successors.
    pub fn erase_block(&mut self, block: Block) {
        for phi in self.successors(block).flat_map(|successor| self.phis(successor)).collect::<SmallVec<Inst, 8>>() {
            self.retain_incoming(phi, |_, from| from != block);
        }
        while let Some(inst) = self.last_inst(block) {
            self.erase(inst);
        }
        self.erase_records_of(DebugRecordOwner::End(block));
        self.set_name(block, "");
        self.unlink_block(block);
    }

    /// Returns the global called `name`, or declares a function with `ty` and `attributes` if there is none. An
    /// existing global may have any type, and need not be a function.
    pub fn declare_function(&mut self, name: impl AsRef<[u8]>, ty: Type, attributes: AttrList) -> GlobalId {
        self.module.find_global(name.as_ref()).unwrap_or_else(|| {
            let id = self.module.reserve_declaration(name.as_ref(), ty, attributes);
            self.function.deferred_edits.push(DeferredModuleEdit::Declare(id));
            id
        })
    }

    /// Adds `global` to the module. Its name gets a suffix if it is already in use.
    pub fn add_global(&mut self, global: Global) -> GlobalId {
        let id = self.module.reserve_global(global);
        self.function.deferred_edits.push(DeferredModuleEdit::Add(id));
        id
    }

    /// Requests that the alignment of `global` be raised to at least `align`.
    pub fn raise_alignment(&mut self, global: GlobalId, align: Align) {
        self.function.deferred_edits.push(DeferredModuleEdit::Align(global, align));
    }
}
