//! A walk of the dominator tree for passes with scoped facts, and the conditions that start such a scope.

use ir_analysis::{Cfg, DominatorTree, Query};
use ir_core::{Block, EntityRef, Function, Inst, Op, Value};
use smallvec::SmallVec;

/// The most operands of `and`, `or` and `not` that are visited in one condition.
const MAX_CONDITION_TERMS: usize = 16;

/// A preorder of the dominator tree in which a block follows all its predecessors, except those of retreating edges.
/// Each open scope has a `Mark`, the state that the pass restores when it leaves the scope.
#[derive(Default)]
pub(super) struct DominatorWalk<Mark> {
    order: Vec<Block>,
    /// For each block, the index in `order` of its next child.
    child_indices: Vec<u32>,
    /// The index in `order` at which each open scope ends.
    scopes: Vec<(usize, Mark)>,
    next_index: usize,
}

impl<Mark> DominatorWalk<Mark> {
    /// Starts a walk of the reachable blocks of `cfg`.
    pub(super) fn start(&mut self, cfg: &Cfg, dominators: &DominatorTree) {
        self.order.clear();
        self.order.extend_from_slice(cfg.reverse_postorder());
        self.child_indices.resize(cfg.block_count(), 0);
        for &block in cfg.reverse_postorder() {
            let index: u32 = dominators.immediate_dominator(block).map_or(0, |parent| {
                let index: u32 = self.child_indices[parent.index()];
                self.child_indices[parent.index()] += dominators.dominated(block).len() as u32;
                index
            });
            self.order[index as usize] = block;
            self.child_indices[block.index()] = index + 1;
        }
        self.scopes.clear();
        self.next_index = 0;
    }

    /// Closes the scopes that do not contain the next block, and returns the mark of the outermost one.
    pub(super) fn close_scopes(&mut self) -> Option<Mark> {
        let next_index: usize = self.next_index;
        std::iter::from_fn(|| self.scopes.pop_if(|(end, _)| *end <= next_index)).last().map(|(_, mark)| mark)
    }

    /// Returns the next block, and opens its scope with `mark`.
    pub(super) fn enter_next_block(&mut self, mark: Mark) -> Option<Block> {
        let block: Block = *self.order.get(self.next_index)?;
        self.scopes.push((self.child_indices[block.index()] as usize, mark));
        self.next_index += 1;
        Some(block)
    }
}

/// Finds the source of the only edge into `block` that is not a back edge. That edge dominates `block`.
pub(super) fn find_dominating_edge(cfg: &Cfg, dominators: &DominatorTree, block: Block) -> Option<Block> {
    let mut sources = cfg.predecessors(block).iter().copied().filter(|&source| !dominators.dominates(block, source));
    sources.next().filter(|_| sources.next().is_none())
}

/// Returns the condition of `terminator` and its value on the edge to `target`, if it is a `br` with two targets.
pub(super) fn get_branch_condition(function: &Function, terminator: Inst, target: Block) -> Option<(Value, bool)> {
    match (function.op(terminator), function.operands(terminator)) {
        (Op::Br, &[condition, if_true, if_false]) if if_true != if_false => Some((condition, if_true == target.into())),
        _ => None,
    }
}

/// Returns `condition` with the value `is_true`, and the operands of `and`, `or` and `not` whose value that implies.
pub(super) fn decompose_condition(query: Query<'_>, condition: Value, is_true: bool) -> SmallVec<(Value, bool), 4> {
    let mut terms: SmallVec<(Value, bool), 4> = SmallVec::new();
    terms.push((condition, is_true));
    let mut index: usize = 0;
    while let Some(&(term, is_true)) = terms.get(index).filter(|_| terms.len() < MAX_CONDITION_TERMS) {
        index += 1;
        if !matches!(query.function.defining_op(term), Some((Op::Binary(_) | Op::Select, _))) {
            continue;
        } else if let Some(operands) = query.logical(is_true, term) {
            terms.extend(operands.map(|operand| (operand, is_true)));
        } else if let Some(operand) = query.match_not(term) {
            terms.push((operand, !is_true));
        }
    }
    terms
}

/// Returns a dense index for the instruction or argument `value`. `argument_count` is that of its function.
#[inline]
pub(super) fn get_value_index(value: Value, argument_count: usize) -> Option<usize> {
    value.as_inst().map(|inst| argument_count + inst.index()).or_else(|| value.as_arg().map(|arg| arg.index()))
}
