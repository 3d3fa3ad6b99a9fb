//! Hoists an invariant instruction to the preheader, if it executes in the first iteration or is safe to speculate.

use ir_analysis::{AaMetadata, Location, LocationSize, Query};
use ir_core::{
    AttrKind, AttrSlot, Call, Editor, InsertPoint, Inst, Md, MdKind, MemoryEffects, MemoryLocation, ModRef, NodeBuf,
    Op, RemarkKind, Type, Value,
};
use ir_transform_utils::{drop_ub_implying_annotations, is_safe_to_speculate};

use super::CodeMotion;

/// In a loop with more blocks, such as an interpreter, only blocks that run in every iteration are searched. The others
/// are cold, and a value from them would occupy a register throughout the loop.
const MAX_BLOCKS_FOR_CONDITIONAL_HOISTING: usize = 100;

impl CodeMotion<'_> {
    /// Returns whether an instruction was hoisted.
    pub(super) fn hoist_invariants(&mut self, editor: &mut Editor<'_>) -> bool {
        self.first_conditional = self.find_first_conditional(editor);
        let is_huge: bool = self.blocks.len() > MAX_BLOCKS_FOR_CONDITIONAL_HOISTING;
        let mut is_changed: bool = false;
        for index in 0..self.blocks.len() {
            let block = self.blocks[index];
            if !self.current.contains_directly(block)
                || is_huge && !self.dominators.dominates(block, self.current.latch)
            {
                continue;
            }
            let mut next: Option<Inst> = editor.first_non_phi(block);
            while let Some(inst) = next {
                next = editor.next_inst(inst);
                is_changed |= self.current.has_invariant_operands(editor, inst) && self.try_hoist(editor, inst);
            }
        }
        is_changed
    }

    fn try_hoist(&mut self, editor: &mut Editor<'_>, inst: Inst) -> bool {
        let (query, entry_branch) = (Query::of(editor), self.current.get_entry_branch(editor));
        if !is_movable(editor, inst) {
            return false;
        }
        let is_speculated: bool = !self.is_guaranteed_to_execute(editor, inst);
        if !self.reads_invariant_memory(editor, inst)
            || is_speculated && !is_safe_to_speculate(query.at(self.analyses, entry_branch), inst, entry_branch)
        {
            return false;
        }
        let keyword: &str = editor.op(inst).keyword();
        self.report
            .remark(RemarkKind::Passed, "Hoisted", editor, inst, || format!("hoisted {keyword} out of the loop"));
        self.report.count("instructions hoisted");
        if is_speculated {
            drop_ub_implying_annotations(editor, inst);
        } else if self.summary.has_iteration_scope(editor, AaMetadata::of(editor, inst)) {
            editor.set_attachment(inst, MdKind::ALIAS_SCOPE, Md::NULL);
            editor.set_attachment(inst, MdKind::NOALIAS, Md::NULL);
        }
        editor.move_inst(inst, InsertPoint::Before(entry_branch));
        if editor.call(inst).is_some() {
            // The call may capture a pointer, and now does so earlier.
            self.aliases.invalidate();
        }
        drop_location(editor, inst);
        true
    }

    fn reads_invariant_memory(&mut self, editor: &Editor<'_>, inst: Inst) -> bool {
        if let Some(location) = Location::of(editor, inst) {
            return editor.attachment(inst, MdKind::INVARIANT_LOAD).is_some()
                || !self.summary.may_write(editor, self.aliases, location, |_| false);
        }
        let Some(call) = editor.call(inst) else { return true };
        let effects: MemoryEffects = Query::of(editor).call_effects(&call);
        if !effects.reads() || self.summary.writers.is_empty() {
            return true;
        }
        let is_unchanged = |&argument: &Value| match editor.ty(argument) {
            ty if ty.is_ptr() => {
                !self
                    .summary
                    .may_write(editor, self.aliases, Location::new(argument, LocationSize::Anywhere), |_| false)
            }
            ty => !editor.module.scalar_type(ty).is_ptr(),
        };
        effects == MemoryEffects::NONE.with(MemoryLocation::Arg, ModRef::Read) && call.args.iter().all(is_unchanged)
    }
}

/// Whether `inst` has no side effects, and its result depends only on its operands and on memory.
pub(super) fn is_movable(editor: &Editor<'_>, inst: Inst) -> bool {
    let op: Op = editor.op(inst);
    !matches!(op, Op::Phi | Op::Alloca(_))
        && !op.is_terminator()
        && !op.is_exception_pad()
        && !matches!(editor.ty(inst), Type::VOID | Type::TOKEN)
        && !Query::of(editor).has_side_effects(inst)
        && editor.call(inst).is_none_or(|call| is_movable_call(editor, &call))
}

fn is_movable_call(editor: &Editor<'_>, call: &Call<'_>) -> bool {
    let has = |slot: AttrSlot, kind: AttrKind| call.has_attribute(editor.module, slot, kind);
    call.bundle_shapes.is_empty()
        && !call.is_inline_asm(editor.module)
        && !has(AttrSlot::Function, AttrKind::Convergent)
        && !has(AttrSlot::Function, AttrKind::StrictFp)
        && !has(AttrSlot::Result, AttrKind::NoAlias)
        && !(0..call.args.len()).any(|index| has(AttrSlot::Param(index), AttrKind::ByVal))
}

/// Removes the source line of `inst`. A call keeps its scope, which inlining requires.
pub(super) fn drop_location(editor: &mut Editor<'_>, inst: Inst) {
    let module = editor.module;
    let location: Md = match module.node(editor.location(inst)).filter(|_| editor.call(inst).is_some()) {
        Some(node) if node.get_named("inlinedAt").is_null() => {
            module.make_node(&NodeBuf::location(0, 0, node.get_named("scope")))
        }
        Some(_) => editor.location(inst),
        None => Md::NULL,
    };
    editor.set_location(inst, location);
}
