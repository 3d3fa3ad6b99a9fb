//! Threads edges over a block whose successor is known on them.
//!
//! The edges with one target get one copy of the block, which ends in a branch to that target. Each value of the
//! block then has two definitions, and the SSA updater rewrites its other uses.

use ir_core::{
    AttrKind, AttrSlot, Block, CastOp, InsertPoint, Inst, Intrinsic, MdKind, MetadataOperand, Op, RemarkKind, Type,
    Use, Value,
};
use smallvec::SmallVec;

use super::Simplifier;
use crate::control_flow::debug_values::{copy_records, iter_record_operands};
use crate::control_flow::implication::{
    EdgeTarget, Precision, find_edge_target, get_single_predecessor, may_depend_on_edge,
};

/// The most instructions of a duplicated block, including PHIs and those without a cost.
const MAX_BLOCK_LENGTH: usize = 48;
/// The most edges into a block that is threaded.
const MAX_PREDECESSORS: usize = 128;
/// The cost of a call that is no intrinsic, in instructions.
const CALL_COST: usize = 4;
/// The part of the threading budget that one copy uses.
const BUDGET_PER_COPY: usize = 32;
/// How many instructions of a successor keep their debug values of a duplicated instruction.
const MAX_DEBUG_SCAN_LENGTH: usize = 64;

/// Each distinct predecessor of a block, with the successor that the block takes after it.
pub(in crate::control_flow) type EdgeTargets = SmallVec<(Block, EdgeTarget), 4>;

/// Each instruction of a block, with its value in the copy.
type ValueMap = SmallVec<(Inst, Value), 16>;

fn map_value(map: &ValueMap, value: Value) -> Value {
    map.iter().find(|&&(inst, _)| value == inst.into()).map_or(value, |&(_, copy)| copy)
}

impl Simplifier<'_, '_> {
    /// Folds `terminator`, a conditional `br` or a `switch`, or threads edges over its block if duplicating that
    /// costs at most `max_cost`.
    pub(in crate::control_flow) fn thread_block(
        &mut self,
        terminator: Inst,
        precision: Precision<'_>,
        max_cost: usize,
    ) -> bool {
        let targets: EdgeTargets = self.find_edge_targets(terminator, precision, max_cost);
        self.thread_edges(terminator, &targets, max_cost)
    }

    /// The successors that `terminator` takes for each predecessor; empty if none is known or none can be threaded.
    pub(in crate::control_flow) fn find_edge_targets(
        &self,
        terminator: Inst,
        precision: Precision<'_>,
        max_cost: usize,
    ) -> EdgeTargets {
        let block: Block = self.editor.block_of(terminator);
        if !may_depend_on_edge(self.editor, terminator) {
            return EdgeTargets::new();
        }
        let mut predecessors: SmallVec<Block, 8> = self.editor.predecessors(block).take(MAX_PREDECESSORS + 1).collect();
        if predecessors.len() > MAX_PREDECESSORS || predecessors.len() > 1 && !self.can_duplicate(terminator, max_cost)
        {
            return EdgeTargets::new();
        }
        predecessors.sort_unstable_by_key(|entity| entity.as_u32());
        predecessors.dedup();
        let evaluate = |from: Block| (from, find_edge_target(self.query(), precision, from, terminator));
        let targets: EdgeTargets = predecessors.into_iter().map(evaluate).collect();
        if targets.iter().any(|(_, target)| matches!(target, EdgeTarget::Known(_))) {
            targets
        } else {
            EdgeTargets::new()
        }
    }

    /// Applies `targets`, which [`Self::find_edge_targets`] returned for `terminator`. Other blocks may have been
    /// threaded since.
    pub(in crate::control_flow) fn thread_edges(
        &mut self,
        terminator: Inst,
        targets: &EdgeTargets,
        max_cost: usize,
    ) -> bool {
        let block: Block = self.editor.block_of(terminator);
        let mut successors: SmallVec<Block, 4> = SmallVec::new();
        for &(_, target) in targets {
            if let EdgeTarget::Known(successor) = target
                && !successors.contains(&successor)
                && self.editor.successors(block).any(|current| current == successor)
            {
                successors.push(successor);
            }
        }
        let mut is_changed: bool = false;
        for successor in successors {
            let takes_successor = |from: Block| {
                let entry = targets
                    .binary_search_by_key(&from.as_u32(), |(from, _)| from.as_u32())
                    .map(|index| targets[index].1);
                entry == Ok(EdgeTarget::Known(successor)) || entry == Ok(EdgeTarget::Undefined)
            };
            let mut edges: SmallVec<Block, 8> = self.editor.predecessors(block).collect();
            if !edges.is_empty() && edges.iter().all(|&from| takes_successor(from)) {
                self.set_jump(terminator, successor);
                self.report.count("implied branches folded");
                return true;
            }
            edges.retain(|from| takes_successor(*from) && self.can_redirect(*from, block));
            edges.sort_unstable_by_key(|entity| entity.as_u32());
            if !edges.is_empty()
                && successor != block
                && self.threading_budget >= BUDGET_PER_COPY
                && self.can_duplicate(terminator, max_cost)
                && !self.get_costs().has_branch_divergence
            {
                self.duplicate_block(terminator, &edges, successor);
                is_changed = true;
            }
        }
        is_changed
    }

    fn can_redirect(&self, from: Block, block: Block) -> bool {
        let editor = &*self.editor;
        let is_local = |value: Value| value.as_inst().is_some_and(|inst| editor.block_of(inst) == block);
        from != block
            && editor.last_inst(from).is_some_and(|inst| matches!(editor.op(inst), Op::Br | Op::Switch | Op::Invoke(_)))
            && !editor.phis(block).any(|phi| editor.incoming_from(phi, from).is_none_or(is_local))
    }

    /// Whether the block of `terminator` may be duplicated at a cost of at most `max_cost`.
    pub(in crate::control_flow) fn can_duplicate(&self, terminator: Inst, max_cost: usize) -> bool {
        let block: Block = self.editor.block_of(terminator);
        let mut total_cost: usize = 0;
        !self.is_loop_header(block)
            && self.editor.insts(block).enumerate().all(|(index, inst)| {
                inst == terminator
                    || self.get_duplication_cost(inst, terminator).is_some_and(|cost| {
                        total_cost += cost;
                        total_cost <= max_cost && index < MAX_BLOCK_LENGTH
                    })
            })
    }

    fn get_duplication_cost(&self, inst: Inst, terminator: Inst) -> Option<usize> {
        let (editor, module) = (&*self.editor, self.editor.module);
        match editor.op(inst) {
            op if op.is_exception_pad() || editor.result_type(inst) == Type::TOKEN => None,
            Op::Alloca(_) => None,
            Op::Phi | Op::ExtractValue | Op::InsertValue | Op::Freeze | Op::Cast(CastOp::Bitcast) => Some(0),
            Op::Call(_) => {
                let call = editor.call(inst)?;
                let has = |kind: AttrKind| call.has_attribute(module, AttrSlot::Function, kind);
                let mut wrapped = call.args.iter().filter_map(|arg| arg.as_wrapped());
                if has(AttrKind::Convergent)
                    || has(AttrKind::NoDuplicate)
                    || self.query().may_return_twice(&call)
                    || wrapped.any(|operand| !matches!(editor.get_metadata_operand(operand), MetadataOperand::Md(_)))
                {
                    return None;
                }
                Some(match call.intrinsic(module) {
                    Some(Intrinsic::LIFETIME_START | Intrinsic::LIFETIME_END | Intrinsic::ASSUME) => 0,
                    Some(Intrinsic::EXPERIMENTAL_NOALIAS_SCOPE_DECL) => 0,
                    Some(_) => 2,
                    None => CALL_COST,
                })
            }
            _ if editor.operand(terminator, 0) == inst.into() && editor.only_use(inst).is_some() => Some(0),
            _ => Some(1),
        }
    }

    /// Redirects `edges`, the sorted sources of edges into the block of `terminator`, to a copy that continues at
    /// `successor`.
    fn duplicate_block(&mut self, terminator: Inst, edges: &[Block], successor: Block) {
        let block: Block = self.editor.block_of(terminator);
        let name: Vec<u8> = match self.editor.name(block) {
            [] => Vec::new(),
            name => [name, b".thread"].concat(),
        };
        let copy: Block = self.editor.insert_block_after(edges[edges.len() - 1], name);
        let mut map = ValueMap::new();
        for inst in self.editor.insts(block).collect::<SmallVec<Inst, 16>>() {
            copy_records(self.editor, inst, copy, |value| map_value(&map, value));
            if inst != terminator {
                let value: Value = self.copy_inst(inst, copy, edges, &map);
                self.queue_value(value);
                map.push((inst, value));
            }
        }
        let branch: Inst = self.editor.builder_at_end(copy).jump(successor);
        self.editor.copy_attachments(terminator, branch, &[MdKind::DBG, MdKind::LOOP]);
        for phi in self.editor.phis(successor).collect::<SmallVec<Inst, 8>>() {
            let input: Value = self.editor.incoming_from(phi, block).expect("a PHI has an entry for each predecessor");
            self.editor.add_incoming(phi, map_value(&map, input), copy);
        }
        for group in edges.chunk_by(|a, b| a == b) {
            self.redirect_edges(group[0], block, copy);
        }
        // A PHI that loses its last entry would be replaced by poison, but `thread_edges` leaves one edge.
        edges.chunk_by(|a, b| a == b).for_each(|group| self.set_edge_count(group[0], block, 0));
        self.threading_budget -= BUDGET_PER_COPY;
        map.iter().for_each(|&(inst, value)| self.rewrite_uses(inst, value, copy));
        if self.editor.has_records() {
            self.rewrite_debug_uses(&map, block, copy, successor);
        }
        self.is_changed = true;
        self.queue_block(copy);
        self.queue_block(successor);
        self.report.count("edges threaded");
        self.report.remark(RemarkKind::Passed, "Threaded", self.editor, terminator, || {
            format!("threaded {} of the edges into this branch to the successor that they take", edges.len())
        });
    }

    fn copy_inst(&mut self, inst: Inst, copy: Block, edges: &[Block], map: &ValueMap) -> Value {
        let (op, flags, ty) = (self.editor.op(inst), self.editor.flags(inst), self.editor.result_type(inst));
        if op == Op::Phi {
            let entries = edges.iter().filter_map(|&from| Some([self.editor.incoming_from(inst, from)?, from.into()]));
            let operands: SmallVec<Value, 8> = entries.flatten().collect();
            if operands.iter().step_by(2).all(|&input| input == operands[0]) {
                return operands[0];
            }
            let start: InsertPoint = self.editor.start_of(copy);
            return self.editor.insert(start, op, flags, ty, &operands).into();
        }
        let operands: SmallVec<Value, 8> =
            self.editor.operands(inst).iter().map(|&value| map_value(map, value)).collect();
        let new: Inst = self.editor.insert_copy(InsertPoint::End(copy), inst);
        operands.into_iter().enumerate().for_each(|(index, value)| self.editor.set_operand(new, index, value));
        new.into()
    }

    /// Rewrites the uses of `inst` outside its block, now that it has the second definition `value` in `copy`.
    fn rewrite_uses(&mut self, inst: Inst, value: Value, copy: Block) {
        let (editor, block) = (&*self.editor, self.editor.block_of(inst));
        let is_external = |&Use { user, index }: &Use| match editor.op(user) {
            Op::Phi => editor.operand(user, index + 1) != block.into(),
            _ => editor.block_of(user) != block,
        };
        let mut uses: SmallVec<Use, 8> = editor.uses(inst).filter(is_external).collect();
        if uses.is_empty() {
            return;
        }
        uses.sort_unstable_by_key(|used| (used.user.as_u32(), used.index));
        let updater = &mut self.scratch.updater;
        updater.reset(editor.result_type(inst), None);
        updater.add_definition(block, inst.into());
        updater.add_definition(copy, value);
        for &used in &uses {
            updater.rewrite_use(self.editor, used);
        }
        self.threading_budget = self.threading_budget.saturating_sub(updater.visited_block_count());
        self.scratch.insts.extend(uses.iter().map(|used| used.user).chain(updater.inserted_phis().iter().copied()));
    }

    /// Debug records must not create PHIs. They keep a value of `block` where that is known to dominate them, use a
    /// PHI that `successor` already has, and otherwise become unknown.
    fn rewrite_debug_uses(&mut self, map: &ValueMap, block: Block, copy: Block, successor: Block) {
        if !map.iter().any(|&(inst, _)| self.editor.is_used_by_metadata(inst)) {
            return;
        }
        let editor = &*self.editor;
        let collect_operands =
            |block: Block| iter_record_operands(editor, block, MAX_DEBUG_SCAN_LENGTH).map(|operand| operand.as_u32());
        let dominated = editor.successors(block).filter(|&to| get_single_predecessor(editor, to).is_some());
        let mut kept: Vec<u32> = dominated.chain([block]).flat_map(collect_operands).collect();
        let mut merged: Vec<u32> = collect_operands(successor).collect();
        kept.sort_unstable();
        merged.sort_unstable();
        for &(inst, value) in map {
            if self.editor.is_used_by_metadata(inst) {
                let is_merge = |&phi: &Inst| {
                    self.editor.incoming(phi).all(|entry| entry == (inst.into(), block) || entry == (value, copy))
                };
                let unknown: Value = self.editor.module.poison(self.editor.result_type(inst));
                let phi: Value = self.editor.phis(successor).find(is_merge).map_or(unknown, Value::from);
                self.editor.replace_metadata_uses(inst, |operand| match kept.binary_search(&operand.as_u32()) {
                    Ok(_) => inst.into(),
                    Err(_) if merged.binary_search(&operand.as_u32()).is_ok() => phi,
                    Err(_) => unknown,
                });
            }
        }
    }
}
