//! Removes the unwind edges that are never taken or that only resume unwinding. Funclet pads are not changed.

use ir_core::{AttrKind, AttrSlot, Block, CallSite, Function, Inst, Intrinsic, Op, Value};
use ir_transform_utils::convert_invoke_to_call;
use smallvec::SmallVec;

use super::unreachable::is_unreachable_block;
use crate::control_flow::simplifier::{Simplifier, get_jump_target};

/// The most blocks from an empty landing pad to its `resume`.
const MAX_CLEANUP_BLOCKS: usize = 6;
/// The most instructions in each of those blocks.
const MAX_CLEANUP_LENGTH: usize = 32;

/// The value that `value` has at the end of `path`, with the PHIs of the path replaced by their inputs.
fn resolve_on_path(function: &Function, path: &[Block], value: Value) -> Value {
    path.array_windows().rev().fold(value, |value, &[from, to]| {
        let phi = value.as_inst().filter(|&inst| function.op(inst) == Op::Phi && function.block_of(inst) == to);
        phi.and_then(|phi| function.incoming_from(phi, from)).unwrap_or(value)
    })
}

impl Simplifier<'_, '_> {
    pub(super) fn simplify_invoke(&mut self, invoke: Inst) -> bool {
        let (module, block) = (self.editor.module, self.editor.block_of(invoke));
        let Some(call) = self.editor.call(invoke) else { return false };
        let [Some(normal), Some(unwind)] = [0, 1].map(|index| call.targets[index].as_block()) else { return false };
        let has = |kind: AttrKind| call.has_attribute(module, AttrSlot::Function, kind);
        let pad = self.editor.first_non_phi(unwind).filter(|&pad| matches!(self.editor.op(pad), Op::LandingPad { .. }));
        let Some(after_pad) = pad.and_then(|pad| self.editor.next_inst(pad)) else { return false };
        if has(AttrKind::NoUnwind) {
            self.remove_unwind_edge(invoke);
        } else if self.editor.op(after_pad) == Op::Unreachable {
            let site: CallSite = call.site;
            let attributes = module.with_attribute(site.attributes, AttrSlot::Function, AttrKind::NoUnwind);
            self.editor.set_op(invoke, Op::Invoke(CallSite { attributes, ..site }));
            self.remove_unwind_edge(invoke);
        } else if has(AttrKind::NoReturn) && !is_unreachable_block(self.editor, normal) {
            let end: Block = self.editor.insert_block_after(block, "");
            self.editor.builder_at_end(end).unreachable();
            let normal_index: usize = self.editor.operands(invoke).len() - 2;
            self.editor.set_operand(invoke, normal_index, end);
            self.set_edge_count(block, normal, 0);
        } else {
            return false;
        }
        true
    }

    fn remove_unwind_edge(&mut self, invoke: Inst) {
        let block: Block = self.editor.block_of(invoke);
        let unwind: Block = self.editor.successors(block).next_back().expect("an invoke has an unwind target");
        let call: Inst = convert_invoke_to_call(self.editor, invoke);
        self.set_edge_count(block, unwind, 0);
        self.queue_with_predecessors(block);
        if self
            .editor
            .call(call)
            .is_some_and(|call| call.has_attribute(self.editor.module, AttrSlot::Function, AttrKind::NoReturn))
        {
            self.truncate_block(self.editor.next_inst(call).expect("a branch follows the call"));
        }
        self.report.count("invokes converted to calls");
    }

    /// Converts the invokes that unwind to `block` to calls, if it is a cleanup without an effect.
    pub(super) fn remove_empty_cleanup(&mut self, block: Block) -> bool {
        let Some(pad) = self.editor.first_non_phi(block) else { return false };
        if !matches!(self.editor.op(pad), Op::LandingPad { cleanup: true })
            || !self.editor.operands(pad).is_empty()
            || !self.is_empty_cleanup(block, pad)
        {
            return false;
        }
        let mut invokes: SmallVec<Inst, 8> =
            self.editor.predecessors(block).filter_map(|from| self.editor.last_inst(from)).collect();
        invokes.sort_unstable_by_key(|entity| entity.as_u32());
        invokes.iter().for_each(|&invoke| self.remove_unwind_edge(invoke));
        !invokes.is_empty()
    }

    fn is_empty_cleanup(&self, block: Block, pad: Inst) -> bool {
        let (editor, query) = (&*self.editor, self.query());
        let has_no_effect = |(index, inst): (usize, Inst)| {
            index < MAX_CLEANUP_LENGTH
                && (matches!(editor.op(inst), Op::Br | Op::Resume)
                    || !query.has_side_effects(inst)
                    || query.match_intrinsic(Intrinsic::LIFETIME_END, inst.into()).is_some())
        };
        let mut path: SmallVec<Block, MAX_CLEANUP_BLOCKS> = SmallVec::new();
        for block in
            std::iter::successors(Some(block), |&block| get_jump_target(editor, block)).take(MAX_CLEANUP_BLOCKS)
        {
            if !editor.insts(block).enumerate().all(has_no_effect) {
                return false;
            }
            path.push(block);
        }
        let Some(resume) = editor.last_inst(path[path.len() - 1]).filter(|&inst| editor.op(inst) == Op::Resume) else {
            return false;
        };
        let resolve = |value: Value| resolve_on_path(editor, &path, value);
        // Front ends take the exception apart and rebuild it, from the first member to the last.
        let mut exception: Value = resolve(editor.operand(resume, 0));
        let member_count: u64 = editor.module.element_count(editor.result_type(pad)).unwrap_or(0);
        if exception == pad.into() || editor.ty(exception) != editor.result_type(pad) || member_count == 0 {
            return exception == pad.into();
        }
        (0..member_count).rev().all(|expected_index| {
            let Some((Op::InsertValue, &[rest, member, index])) = editor.defining_op(exception) else { return false };
            exception = resolve(rest);
            editor.module.as_u64(index) == Some(expected_index)
                && matches!(editor.defining_op(resolve(member)),
                    Some((Op::ExtractValue, &[source, source_index])) if resolve(source) == pad.into() && source_index == index)
        })
    }
}
