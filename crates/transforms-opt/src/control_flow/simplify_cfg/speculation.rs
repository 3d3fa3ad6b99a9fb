//! Removes a branch by executing the few cheap instructions of its successors unconditionally.
//!
//! The results of speculated instructions may be poison, so they are combined only by `select`.

use ir_core::{
    BinaryOp, Block, CastOp, InsertPoint, Inst, InstFlags, Intrinsic, Md, MdKind, Op, RemarkKind, Type, Value,
};
use ir_transform_utils::{drop_ub_implying_annotations, is_safe_to_speculate};
use smallvec::SmallVec;

use crate::control_flow::branch_weights::{find_predictable_edge, get_weight_pair};
use crate::control_flow::debug_values::invalidate_records;
use crate::control_flow::implication::get_single_predecessor;
use crate::control_flow::loop_ids::{have_conflicting_loop_ids, transfer_loop_id};
use crate::control_flow::simplifier::{Simplifier, get_jump_target, match_branch};

/// The most instructions of a speculated block, including those without a cost.
const MAX_SPECULATED_INSTS: usize = 8;
/// The limits on the cost of speculated instructions and on the number of `select`s, if the join block disappears.
const TWO_ENTRY_LIMITS: (usize, usize) = (4, 3);
/// The same limits if the join block has other predecessors.
const SHARED_JOIN_LIMITS: (usize, usize) = (1, 2);
/// The cost of a second condition that is evaluated with the first, including its comparison.
const MAX_CONDITION_COST: usize = 2;
/// The most entries of the PHIs that are searched for the inputs of a `select`.
const MAX_JOIN_ENTRIES: usize = 256;

impl Simplifier<'_, '_> {
    /// The cost of executing all of `block` but its terminator before `branch`, its only predecessor's terminator.
    fn get_speculation_cost(&self, block: Block, branch: Inst) -> Option<usize> {
        let editor = &*self.editor;
        if editor.has_address_taken(block)
            || block == editor.block_of(branch)
            || editor.insts(block).nth(MAX_SPECULATED_INSTS + 1).is_some()
        {
            return None;
        }
        get_single_predecessor(editor, block)?;
        let insts = editor.insts(block).filter(|&inst| !editor.op(inst).is_terminator());
        let cost: usize = insts.clone().map(|inst| self.get_inst_cost(inst)).sum::<Option<usize>>()?;
        insts.clone().all(|inst| is_safe_to_speculate(self.query(), inst, branch)).then_some(cost)
    }

    fn get_inst_cost(&self, inst: Inst) -> Option<usize> {
        use BinaryOp::{FDiv, FRem, SDiv, SRem, UDiv, URem};
        let (editor, operands) = (&*self.editor, self.editor.operands(inst));
        match editor.op(inst) {
            Op::Binary(FDiv | FRem | SDiv | SRem | UDiv | URem) => None,
            Op::Cast(CastOp::Bitcast | CastOp::Trunc | CastOp::PtrToInt | CastOp::IntToPtr) => Some(0),
            Op::Freeze | Op::ExtractValue => Some(0),
            Op::Gep(_) => Some(operands[1..].iter().any(|index| !index.is_constant()).into()),
            Op::Load(_) => {
                // What the block's own instructions state about the address holds only under the branch's condition.
                let is_local = |value: Value| {
                    value.as_inst().is_some_and(|source| editor.block_of(source) == editor.block_of(inst))
                };
                let base: Value = match editor.defining_op(operands[0]) {
                    Some((Op::Gep(_), [base, indices @ ..])) if indices.iter().all(|index| index.is_constant()) => {
                        *base
                    }
                    _ => operands[0],
                };
                (!is_local(base)).then_some(1)
            }
            Op::Call(_) => {
                use Intrinsic as I;
                match self.query().match_intrinsic_call(inst.into())?.0 {
                    I::SMIN | I::SMAX | I::UMIN | I::UMAX | I::ABS | I::FABS | I::BSWAP | I::FSHL | I::FSHR => Some(1),
                    I::UADD_SAT | I::USUB_SAT | I::CTLZ | I::CTTZ | I::FMULADD | I::COPYSIGN => Some(2),
                    _ => None,
                }
            }
            Op::Binary(_) | Op::Cast(_) | Op::ICmp(_) | Op::FCmp(_) | Op::FNeg | Op::Select | Op::InsertValue => {
                Some(1)
            }
            Op::ExtractElement | Op::InsertElement | Op::ShuffleVector => Some(1),
            _ => None,
        }
    }

    /// Moves all of `block` but its terminator before `branch`.
    fn speculate_block(&mut self, block: Block, branch: Inst) {
        while let Some(inst) = self.editor.first_inst(block).filter(|&inst| !self.editor.op(inst).is_terminator()) {
            drop_ub_implying_annotations(self.editor, inst);
            self.editor.set_location(inst, Md::NULL);
            self.editor.move_inst(inst, InsertPoint::Before(branch));
        }
    }

    /// The negation of `condition`, an operand of `branch` that the caller replaces.
    pub(super) fn invert_condition(&mut self, condition: Value, branch: Inst) -> Value {
        if let Some(inst) = condition.as_inst()
            && let Op::ICmp(predicate) = self.editor.op(inst)
            && self.editor.only_use(inst).is_some()
        {
            // A new instruction leaves the debug records of the old one correct.
            let inverse: Inst = self.editor.insert_copy(InsertPoint::Before(branch), inst);
            self.editor.set_op(inverse, Op::ICmp(predicate.inverse()));
            return inverse.into();
        }
        self.query().match_not(condition).unwrap_or_else(|| self.editor.builder_before(branch).not(condition))
    }

    /// Creates `select condition, if_true, if_false` before `terminator`, unless it simplifies.
    pub(super) fn create_select(&mut self, terminator: Inst, operands: [Value; 3]) -> Value {
        let simplified =
            self.query().simplify_operation(Op::Select, InstFlags::empty(), self.editor.ty(operands[1]), &operands);
        simplified
            .unwrap_or_else(|| self.editor.builder_before(terminator).select(operands[0], operands[1], operands[2]))
    }

    /// Whether a `select` of type `ty` is cheap. One of aggregates would also hide their members from threading.
    pub(super) fn is_selectable(ty: Type) -> bool {
        ty.is_int() || ty.is_ptr() || ty.is_float() || ty.is_vector()
    }

    /// Replaces the diamond or triangle that starts at `branch` by `select`s.
    pub(super) fn convert_branch_to_selects(&mut self, branch: Inst, condition: Value, targets: [Block; 2]) -> bool {
        let (editor, head) = (&*self.editor, self.editor.block_of(branch));
        // The blocks from which each edge of `branch` enters `join`.
        let (join, sources): (Block, [Block; 2]) = match targets.map(|to| get_jump_target(editor, to)) {
            [Some(a), Some(b)] if a == b => (a, targets),
            [Some(a), _] if a == targets[1] => (a, [targets[0], head]),
            [_, Some(b)] if b == targets[0] => (b, [head, targets[1]]),
            _ => return false,
        };
        let sides = sources.into_iter().filter(|&source| source != head);
        let Some(cost) = sides.clone().map(|side| self.get_speculation_cost(side, branch)).sum::<Option<usize>>()
        else {
            return false;
        };
        let (max_cost, max_select_count) =
            if editor.predecessors(join).nth(2).is_none() { TWO_ENTRY_LIMITS } else { SHARED_JOIN_LIMITS };
        if cost > max_cost || targets.contains(&head) || find_predictable_edge(editor, branch).is_some() {
            return false;
        }
        let mut inputs: SmallVec<(Inst, Value, Value), 8> = SmallVec::new();
        let mut select_count: usize = 0;
        for phi in editor.phis(join) {
            if editor.operands(phi).len() > 2 * MAX_JOIN_ENTRIES {
                return false;
            }
            let [Some(a), Some(b)] = sources.map(|source| editor.incoming_from(phi, source)) else { return false };
            if a != b && !editor.module.is_poison(a) && !editor.module.is_poison(b) {
                select_count += 1;
                if select_count > max_select_count || !Self::is_selectable(editor.result_type(phi)) {
                    return false;
                }
            }
            inputs.push((phi, a, b));
        }
        self.report.remark(RemarkKind::Passed, "Speculated", editor, branch, || {
            format!("replaced the branch by {select_count} select instructions")
        });
        for side in sides.clone() {
            invalidate_records(self.editor, side, &[join]);
            self.speculate_block(side, branch);
            let jump: Inst = self.editor.last_inst(side).expect("a block has a terminator");
            transfer_loop_id(self.editor, jump, branch);
        }
        for (phi, if_true, if_false) in inputs {
            let first_new_index: usize = self.editor.inst_id_bound();
            let value: Value = self.create_select(branch, [condition, if_true, if_false]);
            if let Some(select) = value.as_inst().filter(|_| self.editor.inst_id_bound() > first_new_index) {
                self.editor.copy_attachments(branch, select, &[MdKind::PROF, MdKind::UNPREDICTABLE]);
            }
            self.set_phi_input(phi, head, value);
        }
        self.set_jump(branch, join);
        sides.for_each(|side| _ = self.remove_dead_block(side));
        self.report.count("branches converted to selects");
        true
    }

    /// Combines `branch` with the branch of a successor that shares its other target.
    pub(super) fn fold_into_common_target(&mut self, branch: Inst, condition: Value, targets: [Block; 2]) -> bool {
        (0..2).any(|index| self.fold_successor_branch(branch, condition, targets, index).is_some())
    }

    /// `common_index` is the index in `targets` of the shared target.
    fn fold_successor_branch(
        &mut self,
        branch: Inst,
        condition: Value,
        targets: [Block; 2],
        common_index: usize,
    ) -> Option<()> {
        let (editor, head) = (&*self.editor, self.editor.block_of(branch));
        let (common, inner) = (targets[common_index], targets[1 - common_index]);
        let inner_branch: Inst = editor.last_inst(inner)?;
        let (inner_condition, inner_targets) = match_branch(editor, inner_branch)?;
        let inner_index: usize = inner_targets.iter().position(|&to| to == common)?;
        let other: Block = inner_targets[1 - inner_index];

        if other == common
            || other == inner
            || self.get_speculation_cost(inner, branch)? > MAX_CONDITION_COST
            || !self.have_equal_inputs(common, head, inner)
            || find_predictable_edge(editor, branch) == Some(common_index)
            || have_conflicting_loop_ids(editor, branch, inner_branch)
        {
            return None;
        }
        let weights: Option<[u128; 2]> = get_weight_pair(editor, branch, inner_branch).map(|(outer, inner)| {
            let mut weights: [u128; 2] = [0, 1].map(|index| outer[1 - common_index] * inner[index]);
            weights[inner_index] += outer[common_index] * (inner[0] + inner[1]);
            weights
        });
        invalidate_records(self.editor, inner, &inner_targets);
        let condition: Value =
            if common_index == inner_index { condition } else { self.invert_condition(condition, branch) };
        self.speculate_block(inner, branch);
        let arms: [Value; 2] =
            if inner_index == 0 { [Value::TRUE, inner_condition] } else { [inner_condition, Value::FALSE] };
        let combined: Value = self.create_select(branch, [condition, arms[0], arms[1]]);
        self.copy_phi_entries(other, inner, head);
        transfer_loop_id(self.editor, inner_branch, branch);
        let operands: [Value; 3] = [combined, inner_targets[0].into(), inner_targets[1].into()];
        self.set_terminator(branch, Op::Br, &operands, weights.as_ref().map(|weights| &weights[..]));
        self.remove_dead_block(inner);
        self.report.count("branches combined");
        Some(())
    }
}
