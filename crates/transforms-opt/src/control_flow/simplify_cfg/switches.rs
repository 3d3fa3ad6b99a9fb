//! Removes redundant cases of a `switch`, and replaces a small one by a comparison or by `select`s.

use ir_core::{ApInt, BinaryOp, Block, Editor, Inst, IntPredicate, Op, Value};
use smallvec::SmallVec;

use super::unreachable::is_unreachable_block;
use crate::control_flow::branch_weights::get_weights;
use crate::control_flow::debug_values::invalidate_records;
use crate::control_flow::implication::{EdgeTarget, find_value_target, get_single_predecessor};
use crate::control_flow::loop_ids::transfer_loop_id;
use crate::control_flow::simplifier::{Simplifier, get_jump_target};

/// The most cases of a `switch` that becomes `select`s.
const MAX_SELECTED_CASES: usize = 2;

/// One case of a [`Switch`].
#[derive(Clone, Copy)]
pub(super) struct Case {
    pub(super) value: Value,
    pub(super) target: Block,
    pub(super) weight: u128,
}

/// The operands and the weights of a `switch`, or of an equivalent branch.
pub(super) struct Switch {
    pub(super) condition: Value,
    pub(super) default: Block,
    pub(super) default_weight: u128,
    pub(super) cases: SmallVec<Case, 4>,
    /// If false, every weight is 1.
    pub(super) has_weights: bool,
}

impl Switch {
    /// Reads `terminator`, which is a `switch`.
    pub(super) fn read(editor: &Editor<'_>, terminator: Inst) -> Switch {
        let weights = get_weights(editor, terminator);
        let mut pairs =
            editor.operands(terminator).as_chunks().0.iter().enumerate().map(|(index, &[value, target])| Case {
                value,
                target: target.as_block().expect("the target of a switch is a block"),
                weight: weights.as_ref().map_or(1, |weights| weights[index]),
            });
        let Case { value: condition, target: default, weight: default_weight } =
            pairs.next().expect("a switch has a default");
        Switch { condition, default, default_weight, cases: pairs.collect(), has_weights: weights.is_some() }
    }
}

/// The block that the edge from `head` to `target` reaches through at most one empty block, and its predecessor there.
pub(super) fn find_join_edge(editor: &Editor<'_>, head: Block, target: Block) -> (Block, Block) {
    let is_empty: bool = editor.first_inst(target) == editor.last_inst(target);
    get_jump_target(editor, target).filter(|_| is_empty).map_or((target, head), |join| (join, target))
}

/// The first of `values` in a sequence that increases by one and may wrap, if they form one.
fn find_range_start(mut values: SmallVec<ApInt, 8>) -> Option<ApInt> {
    values.sort_unstable_by(ApInt::ucmp);
    let one = ApInt::new(values.first()?.bits(), 1);
    let mut starts =
        (0..values.len()).filter(|&index| &values[(index + values.len() - 1) % values.len()] + &one != values[index]);
    starts.next().filter(|_| starts.next().is_none()).map(|index| values[index].clone())
}

impl Simplifier<'_, '_> {
    /// Changes `terminator`, a `br` or `switch`, to `switch`.
    pub(super) fn write_switch(&mut self, terminator: Inst, switch: &Switch) {
        let cases = switch.cases.iter().flat_map(|case| [case.value, case.target.into()]);
        let operands: Vec<Value> = [switch.condition, switch.default.into()].into_iter().chain(cases).collect();
        let weights = [switch.default_weight].into_iter().chain(switch.cases.iter().map(|case| case.weight));
        let weights: Option<Vec<u128>> = switch.has_weights.then(|| weights.collect());
        self.set_terminator(terminator, Op::Switch, &operands, weights.as_deref());
    }

    pub(super) fn simplify_switch(&mut self, terminator: Inst) -> bool {
        let mut switch = Switch::read(self.editor, terminator);
        self.remove_redundant_cases(terminator, &mut switch)
            || self.fold_switch_of_select(terminator, &switch)
            || self.merge_comparison_successor(terminator)
            || self.convert_switch_to_branch(terminator, &switch)
            || self.convert_switch_to_selects(terminator, &switch).is_some()
    }

    fn remove_redundant_cases(&mut self, terminator: Inst, switch: &mut Switch) -> bool {
        let (default, case_count) = (switch.default, switch.cases.len());
        switch.default_weight +=
            switch.cases.iter().filter(|case| case.target == default).map(|case| case.weight).sum::<u128>();
        switch.cases.retain(|case| case.target != default && !is_unreachable_block(self.editor, case.target));
        let is_changed: bool = switch.cases.len() < case_count;
        if is_changed {
            self.write_switch(terminator, switch);
            self.report.count("switches with cases removed");
        }
        is_changed
    }

    fn fold_switch_of_select(&mut self, terminator: Inst, switch: &Switch) -> bool {
        let Some([condition, if_true, if_false]) = self.query().select(switch.condition) else { return false };
        let targets = [if_true, if_false].map(|arm| find_value_target(self.query(), terminator, arm));
        let [EdgeTarget::Known(a), EdgeTarget::Known(b)] = targets else { return false };
        if a == b {
            self.set_jump(terminator, a);
        } else {
            self.set_terminator(terminator, Op::Br, &[condition, a.into(), b.into()], None);
        }
        true
    }

    /// Replaces a `switch` with two reachable targets by a branch, if the values of one target are contiguous.
    fn convert_switch_to_branch(&mut self, terminator: Inst, switch: &Switch) -> bool {
        let (module, Some(first)) = (self.editor.module, switch.cases.first().map(|case| case.target)) else {
            return false;
        };
        let width: u32 = self.query().width(switch.condition);
        let is_exhaustive: bool =
            is_unreachable_block(self.editor, switch.default) || 1usize.checked_shl(width) == Some(switch.cases.len());
        let mut others = switch.cases.iter().map(|case| case.target).filter(|&target| target != first);
        let second: Block = match others.next() {
            None if is_exhaustive => {
                self.set_jump(terminator, first);
                return true;
            }
            None => switch.default,
            Some(second) if is_exhaustive && others.all(|target| target == second) => second,
            Some(_) => return false,
        };
        let iter_cases = |target: Block| switch.cases.iter().filter(move |case| case.target == target);
        let mut candidates: [[Block; 2]; 2] = [[first, second], [second, first]];
        candidates.sort_by_key(|&[target, _]| iter_cases(target).count());
        for [inside, outside] in candidates {
            let values: SmallVec<ApInt, 8> = iter_cases(inside).filter_map(|case| module.as_int(case.value)).collect();
            let count: usize = values.len();
            let Some(start) = find_range_start(values) else { continue };
            let mut builder = self.editor.builder_before(terminator);
            let condition: Value = if count == 1 {
                builder.icmp(IntPredicate::Eq, switch.condition, module.const_apint(start))
            } else {
                let offset: Value =
                    builder.binary(BinaryOp::Add, switch.condition, module.const_apint(&ApInt::zero(width) - &start));
                builder.icmp(IntPredicate::Ult, offset, module.const_apint(ApInt::new(width, count as u64)))
            };
            self.queue_value(condition);
            self.editor
                .defining_op(condition)
                .map(|(_, operands)| operands[0])
                .into_iter()
                .for_each(|offset| self.queue_value(offset));
            let mut weights: [u128; 2] =
                [inside, outside].map(|target| iter_cases(target).map(|case| case.weight).sum());
            weights[1] += if is_exhaustive { 0 } else { switch.default_weight };
            self.set_terminator(
                terminator,
                Op::Br,
                &[condition, inside.into(), outside.into()],
                switch.has_weights.then_some(&weights),
            );
            self.report.count("switches converted to branches");
            return true;
        }
        false
    }

    /// Replaces a small `switch` that only chooses the input of one PHI by `select`s.
    fn convert_switch_to_selects(&mut self, terminator: Inst, switch: &Switch) -> Option<()> {
        let (editor, head) = (&*self.editor, self.editor.block_of(terminator));
        let (cases, default): (&[Case], Block) = match switch.cases.split_last()? {
            (last, rest) if is_unreachable_block(editor, switch.default) => (rest, last.target),
            _ => (&switch.cases, switch.default),
        };
        let (join, default_source) = find_join_edge(editor, head, default);
        if switch.cases.len() > MAX_SELECTED_CASES || switch.has_weights {
            return None;
        }
        let is_only_phi =
            |&phi: &Inst| editor.phis(join).nth(1).is_none() && Self::is_selectable(editor.result_type(phi));
        let phi: Inst = editor.phis(join).next().filter(is_only_phi)?;
        let get_result = |case: &Case| {
            let (target, source) = find_join_edge(editor, head, case.target);
            Some((case.value, editor.incoming_from(phi, source).filter(|_| target == join)?))
        };
        let results: SmallVec<(Value, Value), 2> = cases.iter().map(get_result).collect::<Option<_>>()?;
        let mut result: Value = editor.incoming_from(phi, default_source)?;
        for (value, case_result) in results.into_iter().rev() {
            let condition: Value =
                self.editor.builder_before(terminator).icmp(IntPredicate::Eq, switch.condition, value);
            result = self.create_select(terminator, [condition, case_result, result]);
            self.queue_value(condition);
        }
        self.bypass_case_blocks(terminator, switch, join);
        self.set_phi_input(phi, head, result);
        self.set_jump(terminator, join);
        self.report.count("switches converted to selects");
        Some(())
    }

    /// Keeps the debug values and the loop ID of the empty blocks between `terminator` and `join`, before the caller
    /// removes the edges to them.
    pub(super) fn bypass_case_blocks(&mut self, terminator: Inst, switch: &Switch, join: Block) {
        for target in switch.cases.iter().map(|case| case.target).chain([switch.default]) {
            if let Some(jump) =
                self.editor.first_inst(target).filter(|_| get_jump_target(self.editor, target) == Some(join))
                && self.editor.op(jump) == Op::Br
                && target != join
            {
                transfer_loop_id(self.editor, jump, terminator);
                if get_single_predecessor(self.editor, target).is_some() {
                    invalidate_records(self.editor, target, &[join]);
                }
            }
        }
    }
}
