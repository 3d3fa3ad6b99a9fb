//! Hoists the identical instructions with which both successors of a branch start. They execute on every path, so
//! they may have side effects.

use ir_core::{
    Attachment, AttrKind, AttrSlot, Block, InsertPoint, Inst, Intrinsic, Md, MdKind, NodeBuf, Op, TailCallKind, Type,
};
use smallvec::SmallVec;

use crate::control_flow::implication::get_single_predecessor;
use crate::control_flow::simplifier::Simplifier;

/// The most instructions that one visit of a branch hoists.
const MAX_HOISTED_INSTS: usize = 32;

impl Simplifier<'_, '_> {
    pub(super) fn hoist_common_insts(&mut self, branch: Inst, targets: [Block; 2]) -> bool {
        let mut hoisted_count: usize = 0;
        while hoisted_count < MAX_HOISTED_INSTS
            && let [Some(kept), Some(other)] = targets.map(|to| self.editor.first_inst(to))
            && self.can_merge_insts(kept, other)
            && targets
                .iter()
                .all(|&to| get_single_predecessor(self.editor, to).is_some() && to != self.editor.block_of(branch))
        {
            let editor = &mut *self.editor;
            let flags = editor.flags(kept) & editor.flags(other);
            editor.set_flags(kept, flags);
            let mut attachments: SmallVec<Attachment, 4> = editor.attachments(kept).into();
            attachments.retain(|attachment| editor.attachments(other).contains(attachment));
            editor.set_attachments(kept, &attachments);
            if editor.location(kept) != editor.location(other) {
                // A call that can be inlined must have a location.
                let scope: Option<Md> = editor.call(kept).and_then(|_| editor.global().attachment(MdKind::DBG));
                let location: Md =
                    scope.map_or(Md::NULL, |scope| editor.module.make_node(&NodeBuf::location(0, 0, scope)));
                editor.set_location(kept, location);
            }
            editor.move_inst(kept, InsertPoint::Before(branch));
            self.replace_inst(other, kept.into());
            self.report.count("instructions hoisted");
            hoisted_count += 1;
        }
        if hoisted_count > 0 {
            targets.into_iter().for_each(|to| self.queue_block(to));
        }
        hoisted_count > 0
    }

    fn can_merge_insts(&self, first: Inst, second: Inst) -> bool {
        let (editor, module, op) = (&*self.editor, self.editor.module, self.editor.op(first));
        let is_movable_call = |inst: Inst| {
            editor.call(inst).is_none_or(|call| {
                let has = |kind: AttrKind| call.has_attribute(module, AttrSlot::Function, kind);
                call.bundle_shapes.is_empty()
                    && call.site.tail != Some(TailCallKind::MustTail)
                    && call.intrinsic(module) != Some(Intrinsic::EXPERIMENTAL_DEOPTIMIZE)
                    && !call.is_inline_asm(module)
                    && !(has(AttrKind::NoMerge) || has(AttrKind::Convergent) || has(AttrKind::NoReturn))
                    && !self.query().may_return_twice(&call)
            })
        };
        editor.operands(first) == editor.operands(second)
            && first != second
            && (op, editor.result_type(first)) == (editor.op(second), editor.result_type(second))
            && !(op.is_terminator() || op.is_exception_pad() || matches!(op, Op::Phi | Op::Alloca(_)))
            && editor.result_type(first) != Type::TOKEN
            && (!matches!(op, Op::AtomicRmw(..)) || editor.flags(first) == editor.flags(second))
            && is_movable_call(first)
            && is_movable_call(second)
    }
}
