//! Removes dead and forwarding blocks, merges blocks, and folds constant branches and redundant PHIs.

use ir_core::{AttrKind, Block, Inst, Intrinsic, Op, Use, Value};
use ir_transform_utils::merge_into_predecessor;
use smallvec::SmallVec;

use super::{Simplifier, get_jump_target, is_conditional};
use crate::control_flow::debug_values::invalidate_records;
use crate::control_flow::implication::{EdgeTarget, find_value_target, get_single_predecessor};
use crate::control_flow::loop_ids::{have_conflicting_loop_ids, transfer_loop_id};

/// How many earlier PHIs of its block a PHI is compared with.
const MAX_COMPARED_PHIS: usize = 32;
/// The most entries of two PHIs that are compared regardless of their order.
const MAX_UNORDERED_ENTRIES: usize = 4;
/// The most entries of the PHIs into which a forwarding block is folded.
const MAX_FORWARDED_ENTRIES: usize = 256;
/// The most edges into a forwarding block that is removed.
const MAX_FORWARDED_EDGES: usize = 256;
/// The most PHI entries that removing one forwarding block may add.
const MAX_ADDED_ENTRIES: usize = 512;

impl Simplifier<'_, '_> {
    /// Applies the first shared transformation that is possible for `block`, and returns whether there was one.
    pub(super) fn simplify_block(&mut self, block: Block, terminator: Inst) -> bool {
        if self.remove_dead_block(block) || self.simplify_phis(block) {
            return true;
        }
        match get_jump_target(self.editor, block) {
            Some(target) if target == block => false,
            Some(target) => self.merge_successor(target) || self.remove_forwarding_block(block, terminator, target),
            None => is_conditional(self.editor, terminator) && self.fold_constant_terminator(block, terminator),
        }
    }

    fn is_dead_block(&self, block: Block) -> bool {
        self.editor.predecessors(block).next().is_none()
            && Some(block) != self.editor.entry()
            && !self.editor.has_address_taken(block)
            && self.editor.is_in_layout(block)
    }

    /// Erases `root` if no edge enters it, and the blocks that this leaves without an edge.
    pub(in crate::control_flow) fn remove_dead_block(&mut self, root: Block) -> bool {
        if !self.is_dead_block(root) {
            return false;
        }
        let mut stack: SmallVec<Block, 8> = SmallVec::from([root]);
        while let Some(block) = stack.pop() {
            if !self.is_dead_block(block) {
                continue;
            }
            let mut successors: SmallVec<Block, 4> = self.editor.successors(block).collect();
            successors.sort_unstable_by_key(|entity| entity.as_u32());
            successors.dedup();
            while let Some(inst) = self.editor.last_inst(block) {
                self.editor.clear_records(inst);
                self.erase_inst(inst);
            }
            successors.iter().for_each(|&successor| self.set_edge_count(block, successor, 0));
            self.editor.erase_block(block);
            self.report.count("dead blocks removed");
            stack.extend(successors);
        }
        true
    }

    fn simplify_phis(&mut self, block: Block) -> bool {
        let (mut next, mut is_changed) = (self.editor.first_inst(block), false);
        while let Some(phi) = next.filter(|&inst| matches!(self.editor.op(inst), Op::Phi)) {
            next = self.editor.next_inst(phi);
            if !self.editor.is_used(phi) {
                self.erase_inst(phi);
            } else if let Some(value) = self.query().simplify(phi).or_else(|| self.find_duplicate_phi(phi)) {
                self.replace_inst(phi, value);
            } else {
                continue;
            }
            is_changed = true;
        }
        is_changed
    }

    fn find_duplicate_phi(&self, phi: Inst) -> Option<Value> {
        let editor = &*self.editor;
        let is_small: bool = editor.operands(phi).len() <= 2 * MAX_UNORDERED_ENTRIES;
        let is_duplicate = |&other: &Inst| {
            (editor.result_type(other), editor.flags(other)) == (editor.result_type(phi), editor.flags(phi))
                && if is_small {
                    editor.incoming(phi).all(|(value, from)| editor.incoming_from(other, from) == Some(value))
                } else {
                    editor.operands(other) == editor.operands(phi)
                }
        };
        let earlier = std::iter::successors(editor.previous_inst(phi), |&inst| editor.previous_inst(inst));
        earlier.take(MAX_COMPARED_PHIS).find(is_duplicate).map(Value::from)
    }

    fn fold_constant_terminator(&mut self, block: Block, terminator: Inst) -> bool {
        let find_only_target = || {
            let mut successors = self.editor.successors(block);
            successors.next().filter(|&first| successors.all(|other| other == first))
        };
        let target: Option<Block> =
            match find_value_target(self.query(), terminator, self.editor.operand(terminator, 0)) {
                EdgeTarget::Known(target) => Some(target),
                EdgeTarget::Undefined => find_only_target().or_else(|| self.editor.successors(block).next_back()),
                EdgeTarget::Unknown => find_only_target(),
            };
        let Some(target) = target else { return false };
        self.set_jump(terminator, target);
        self.report.count("constant branches folded");
        true
    }

    /// Appends `successor`, the target of an unconditional branch, to its predecessor if it has no other.
    fn merge_successor(&mut self, successor: Block) -> bool {
        // This intrinsic must be the first convergent operation of its block.
        let is_loop_token = |inst: Inst| {
            self.editor.call(inst).and_then(|call| call.intrinsic(self.editor.module))
                == Some(Intrinsic::EXPERIMENTAL_CONVERGENCE_LOOP)
        };
        if get_single_predecessor(self.editor, successor).is_none()
            || self.editor.has_address_taken(successor)
            || self.editor.function_attributes().has(AttrKind::Convergent)
                && self.editor.insts(successor).any(is_loop_token)
        {
            return false;
        }
        let has_simplified_phis: bool = self.simplify_phis(successor);
        let Some(block) = merge_into_predecessor(self.editor, successor) else { return has_simplified_phis };
        if self.editor.successors(block).nth(2).is_none() {
            self.editor
                .successors(block)
                .collect::<SmallVec<Block, 2>>()
                .into_iter()
                .for_each(|to| self.queue_block(to));
        }
        self.report.count("blocks merged");
        true
    }

    /// Redirects the edges into `block`, which has only PHIs and `branch`, to its `target`.
    fn remove_forwarding_block(&mut self, block: Block, branch: Inst, target: Block) -> bool {
        let editor = &*self.editor;
        if editor.previous_inst(branch).is_some_and(|inst| !matches!(editor.op(inst), Op::Phi))
            || Some(block) == editor.entry()
            || editor.has_address_taken(block)
        {
            return false;
        }
        let mut predecessors: SmallVec<Block, 8> = editor.predecessors(block).take(MAX_FORWARDED_EDGES + 1).collect();
        predecessors.sort_unstable_by_key(|entity| entity.as_u32());
        let phis: SmallVec<Inst, 8> = editor.phis(target).collect();

        let is_loop_structure: bool = self.is_loop_header(block) || self.is_loop_header(target) && !phis.is_empty();
        let can_redirect = |&from: &Block| {
            editor.last_inst(from).is_some_and(|inst| {
                matches!(editor.op(inst), Op::Br | Op::Switch | Op::Invoke(_))
                    && !have_conflicting_loop_ids(editor, branch, inst)
            })
        };
        let is_forwarded_use = |Use { user, index }: Use| {
            matches!(editor.op(user), Op::Phi)
                && editor.block_of(user) == target
                && editor.operand(user, index + 1) == block.into()
        };
        if predecessors.len() > 1 && is_loop_structure
            || predecessors.len() > MAX_FORWARDED_EDGES
            || phis.len() * predecessors.len().saturating_sub(1) > MAX_ADDED_ENTRIES
            || phis.first().is_some_and(|&phi| editor.operands(phi).len() > 2 * MAX_FORWARDED_ENTRIES)
            || !predecessors.iter().all(can_redirect)
            || !editor.phis(block).all(|phi| editor.uses(phi).all(is_forwarded_use))
        {
            return false;
        }

        // The value of each PHI of `target` for each edge into `block`.
        let mut inputs: SmallVec<Value, 16> = SmallVec::new();
        for &phi in &phis {
            let Some(value) = editor.incoming_from(phi, block) else { return false };
            let inner: Option<Inst> = value.as_inst().filter(|&inst| editor.block_of(inst) == block);
            for &from in &predecessors {
                let input: Value = inner.and_then(|inner| editor.incoming_from(inner, from)).unwrap_or(value);
                if editor.incoming_from(phi, from).is_some_and(|existing| existing != input) {
                    return false;
                }
                inputs.push(input);
            }
        }
        for (&phi, inputs) in phis.iter().zip(inputs.chunks(predecessors.len().max(1))) {
            inputs.iter().zip(&predecessors).for_each(|(&input, &from)| self.editor.add_incoming(phi, input, from));
        }
        invalidate_records(self.editor, block, &[target]);
        predecessors.dedup();
        for from in predecessors {
            let terminator: Inst = self.redirect_edges(from, block, target);
            transfer_loop_id(self.editor, branch, terminator);
        }
        self.get_state(target).is_loop_header |= self.is_loop_header(block);
        self.report.count("forwarding blocks removed");
        self.remove_dead_block(block)
    }

    /// Makes the edges from `from` to `old` lead to `new`, without updating PHIs. Returns the terminator of `from`.
    pub(super) fn redirect_edges(&mut self, from: Block, old: Block, new: Block) -> Inst {
        let terminator: Inst = self.editor.last_inst(from).expect("a predecessor has a terminator");
        let edges: SmallVec<Use, 4> = self.editor.uses(old).filter(|used| used.user == terminator).collect();
        edges.into_iter().for_each(|edge| self.editor.set_operand(terminator, edge.index, new));
        self.queue_block(from);
        terminator
    }
}
