//! The stack objects of an inlined body: copies of `byval` arguments, and static and dynamic allocas.

use ir_core::{
    Align, AttrKind, AttrSlot, Attribute, Editor, EntityRef, Function, InsertPoint, Inst, Intrinsic, Md, Type, Value,
};
use ir_transform_utils::{InstCloner, ValueMapper};
use smallvec::SmallVec;

use super::summary::get_static_alloca_size;

/// What must be released where the inlined body returns.
pub(super) struct InlinedFrame {
    /// The allocas that were given a `llvm.lifetime.start`.
    live_allocas: SmallVec<Inst, 4>,
    /// The result of `llvm.stacksave`.
    saved_stack: Option<Inst>,
}

impl InlinedFrame {
    /// Maps the arguments of `callee` to those of `call`, and inserts the code that precedes the body.
    pub(super) fn new(
        editor: &mut Editor<'_>,
        mapper: &mut ValueMapper<'_>,
        call: Inst,
        callee: &Function,
        has_dynamic_alloca: bool,
    ) -> InlinedFrame {
        let (module, mut frame) = (editor.module, InlinedFrame { live_allocas: SmallVec::new(), saved_stack: None });
        for parameter in callee.args() {
            let (view, slot) = (editor.call(call).expect("the site is a call"), AttrSlot::Param(parameter.index()));
            let mut value: Value = view.args[parameter.index()];
            if let Some(Attribute::Type(_, ty)) = view.attribute(module, slot, AttrKind::ByVal) {
                let declared = module.attributes_at(module.global(callee.id()).attributes, slot).align();
                value = frame.copy_argument(editor, call, value, ty, declared.unwrap_or_default());
            }
            mapper.insert(parameter, value);
        }
        if has_dynamic_alloca {
            let pointer = Type::ptr(module.layout().alloca_address_space());
            frame.saved_stack = Some(editor.builder_before(call).call_intrinsic(Intrinsic::STACKSAVE, &[pointer], &[]));
        }
        frame
    }

    fn copy_argument(&mut self, editor: &mut Editor<'_>, call: Inst, source: Value, ty: Type, align: Align) -> Value {
        let (module, entry) = (editor.module, get_entry_start(editor));
        let copy: Inst = editor.builder(entry).alloca(ty, align.max(module.preferred_align(ty)));
        self.start_lifetime(editor, copy, InsertPoint::Before(call));
        let (pointer, size_type) = (editor.ty(copy), module.index_type(editor.ty(copy)));
        let args: [Value; 4] =
            [copy.into(), source, module.const_int(size_type, module.alloc_size(ty) as i64), Value::FALSE];
        editor.builder_before(call).call_intrinsic(Intrinsic::MEMCPY, &[pointer, pointer, size_type], &args);
        copy.into()
    }

    /// Clones `alloca` into the caller's entry block. Without lifetime markers of its own, it lives from `position`.
    pub(super) fn clone_static_alloca(
        &mut self,
        editor: &mut Editor<'_>,
        cloner: &mut InstCloner<'_, '_>,
        alloca: Inst,
        position: InsertPoint,
    ) -> Inst {
        let (callee, entry) = (cloner.source.expect("the callee is another function"), get_entry_start(editor));
        let clone: Inst = cloner.insert_clone(editor, alloca, callee.operands(alloca), entry);
        editor.set_location(clone, Md::NULL);
        let is_marker = |user: Inst| {
            let intrinsic: Option<Intrinsic> = callee.call(user).and_then(|call| call.intrinsic(editor.module));
            matches!(intrinsic, Some(Intrinsic::LIFETIME_START | Intrinsic::LIFETIME_END))
        };
        let is_swift_error: bool = matches!(callee.op(alloca), ir_core::Op::Alloca(alloca) if alloca.swifterror);
        if !is_swift_error && !callee.users(alloca).any(is_marker) {
            self.start_lifetime(editor, clone, position);
        }
        clone
    }

    fn start_lifetime(&mut self, editor: &mut Editor<'_>, alloca: Inst, position: InsertPoint) {
        let pointer: Type = editor.ty(alloca);
        editor.builder(position).call_intrinsic(Intrinsic::LIFETIME_START, &[pointer], &[alloca.into()]);
        self.live_allocas.push(alloca);
    }

    /// Inserts the code that follows the body before `call`.
    pub(super) fn release(&self, editor: &mut Editor<'_>, call: Inst) {
        let ends = self.live_allocas.iter().map(|&alloca| (Intrinsic::LIFETIME_END, alloca));
        for (intrinsic, pointer) in ends.chain(self.saved_stack.map(|saved| (Intrinsic::STACKRESTORE, saved))) {
            let ty: Type = editor.ty(pointer);
            editor.builder_before(call).call_intrinsic(intrinsic, &[ty], &[pointer.into()]);
        }
    }
}

/// Moves the static allocas after `call` to the start of the entry block, which is about to be split there.
pub(super) fn hoist_static_allocas(editor: &mut Editor<'_>, call: Inst) {
    let following = std::iter::successors(editor.next_inst(call), |&inst| editor.next_inst(inst));
    let allocas: Vec<Inst> =
        following.filter(|&inst| get_static_alloca_size(editor.module, editor, inst).is_some()).collect();
    for alloca in allocas {
        let position: InsertPoint = get_entry_start(editor);
        editor.move_inst(alloca, position);
    }
}

fn get_entry_start(editor: &Editor<'_>) -> InsertPoint {
    editor.start_of(editor.entry().expect("a body has an entry block"))
}
