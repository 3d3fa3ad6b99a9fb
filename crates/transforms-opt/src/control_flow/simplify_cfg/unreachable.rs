//! Finds the instructions that execution cannot pass, and removes the code and the edges that lead only to them.

use ir_analysis::Query;
use ir_core::{AttrKind, AttrSlot, Block, Function, Inst, Intrinsic, Op, TailCallKind, Value};
use smallvec::SmallVec;

use crate::control_flow::simplifier::{Simplifier, get_jump_target};

/// Whether `block` starts with `unreachable`.
pub(super) fn is_unreachable_block(function: &Function, block: Block) -> bool {
    function.first_inst(block).is_some_and(|inst| matches!(function.op(inst), Op::Unreachable))
}

fn is_invalid_address(query: Query<'_>, address: Value) -> bool {
    let module = query.module;
    address.is_constant()
        && address.as_global().is_none()
        && (module.is_undef_or_poison(address) || module.is_zero(address) && !query.is_null_valid(query.ty(address)))
}

/// `inst` if it is undefined behaviour, or the next instruction if `inst` does not return.
fn find_unreachable_start(query: Query<'_>, inst: Inst) -> Option<Inst> {
    let (function, module) = (query.function, query.module);
    match function.op(inst) {
        Op::Store(access) => (!access.volatile && is_invalid_address(query, function.operand(inst, 1))).then_some(inst),
        Op::Call(site) if site.tail != Some(TailCallKind::MustTail) => {
            let call = function.call(inst)?;
            let is_false = |value: Value| value == Value::FALSE || module.is_undef_or_poison(value);
            if is_invalid_address(query, call.callee)
                || call.intrinsic(module) == Some(Intrinsic::ASSUME) && is_false(call.args[0])
            {
                return Some(inst);
            }
            let next = function.next_inst(inst).filter(|&next| !matches!(function.op(next), Op::Unreachable))?;
            (call.has_attribute(module, AttrSlot::Function, AttrKind::NoReturn)
                && call.intrinsic(module) != Some(Intrinsic::EXPERIMENTAL_DEOPTIMIZE))
            .then_some(next)
        }
        _ => None,
    }
}

impl Simplifier<'_, '_> {
    /// Ends each block at its first instruction that cannot execute.
    pub(super) fn truncate_unreachable_code(&mut self) {
        let mut next: Option<Block> = self.editor.entry();
        while let Some(block) = next {
            next = self.editor.next_block(block);
            let start: Option<Inst> =
                self.editor.insts(block).find_map(|inst| find_unreachable_start(self.query(), inst));
            if let Some(start) = start {
                self.truncate_block(start);
                self.report.count("blocks truncated");
            }
        }
    }

    /// Erases the instructions that always reach `terminator`, an `unreachable`, and then the branches to `block`.
    pub(super) fn propagate_unreachable(&mut self, block: Block, terminator: Inst) -> bool {
        let mut is_changed: bool = false;
        while let Some(inst) = self.editor.previous_inst(terminator)
            && !self.editor.op(inst).is_exception_pad()
            && self.query().is_guaranteed_to_transfer_execution(inst)
        {
            self.erase_inst(inst);
            is_changed = true;
        }
        if is_unreachable_block(self.editor, block) {
            let mut sources: SmallVec<Block, 4> =
                self.editor.predecessors(block).filter(|&from| get_jump_target(self.editor, from).is_some()).collect();
            sources.sort_unstable_by_key(|entity| entity.as_u32());
            if is_changed {
                let mut predecessors: SmallVec<Block, 4> = self.editor.predecessors(block).collect();
                predecessors.sort_unstable_by_key(|entity| entity.as_u32());
                predecessors.into_iter().for_each(|from| self.queue_block(from));
            }
            for from in sources {
                self.truncate_block(self.editor.last_inst(from).expect("a predecessor has a terminator"));
                is_changed = true;
            }
        }
        is_changed
    }

    /// Removes the edge of `branch` that leads to `unreachable`.
    pub(super) fn remove_unreachable_edge(&mut self, branch: Inst, condition: Value, targets: [Block; 2]) -> bool {
        let Some(index) = targets.iter().position(|&to| is_unreachable_block(self.editor, to)) else { return false };
        // An assumption keeps its operands alive, so only a bound or a null test of a value with other uses is kept.
        if let Some((predicate, left, right)) = self.query().icmp(condition)
            && (!predicate.is_equality() || self.editor.ty(left).is_ptr() && self.editor.module.is_zero(right))
            && !left.is_constant()
            && self.editor.only_use(left).is_none()
        {
            let assumed: Value = if index == 0 { self.invert_condition(condition, branch) } else { condition };
            self.editor.builder_before(branch).call_intrinsic(Intrinsic::ASSUME, &[], &[assumed]);
        }
        self.set_jump(branch, targets[1 - index]);
        self.report.count("edges to unreachable removed");
        true
    }
}
