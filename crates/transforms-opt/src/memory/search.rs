//! Bounded backward searches for the instructions that access a location.
//!
//! Alias queries require that the address of the location is not recomputed between the two accesses. That holds
//! between an instruction that the address dominates and one that this instruction dominates.

use std::sync::Arc;

use ir_analysis::{AliasAnalysis, AliasResult, DominatorTree, Flow, FunctionAnalyses, Location, LocationSize, Query};
use ir_core::{Block, Editor, Inst, MemoryLocation, ModRef, Op, Value};
use smallvec::SmallVec;

use super::intrinsics::is_lifetime_marker;

/// The most instructions and edges that one search visits.
pub(super) const MAX_SEARCH_STEPS: usize = 384;

/// Whether a call in the function may return twice. Such a return follows no edge of the control-flow graph.
pub(super) fn has_returns_twice_call(editor: &Editor<'_>) -> bool {
    editor.all_insts().filter_map(|inst| editor.call(inst)).any(|call| Query::of(editor).may_return_twice(&call))
}

/// `inst`, if there is one, and the instructions before it in its block, backwards.
fn iterate_backwards(editor: &Editor<'_>, inst: Option<Inst>) -> impl Iterator<Item = Inst> {
    std::iter::successors(inst, |&inst| editor.previous_inst(inst))
}

/// What a backward search does after it visits an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum SearchStep {
    Continue,
    /// The current path ends successfully.
    EndPath,
    Fail,
}

/// The analyses of a function whose control-flow graph does not change.
pub(super) struct MemorySearch {
    pub(super) flow: Flow,
    pub(super) dominators: Arc<DominatorTree>,
    pub(super) alias: AliasAnalysis,
}

impl MemorySearch {
    pub(super) fn new(editor: &Editor<'_>, analyses: &FunctionAnalyses) -> MemorySearch {
        let (flow, dominators) = (Flow::from_analyses(editor, analyses), analyses.dominators(editor));
        MemorySearch { flow, dominators, alias: AliasAnalysis::new(editor) }
    }

    /// Whether `inst` may let another thread access `location` in a way that alias analysis does not report. For a call
    /// that may read and write any escaped memory, it already does.
    pub(super) fn may_synchronize(&mut self, editor: &Editor<'_>, inst: Inst, location: &Location) -> bool {
        let query: Query<'_> = Query::of(editor);
        query.may_free_memory(inst)
            && editor
                .call(inst)
                .is_none_or(|call| query.call_effects(&call).at(MemoryLocation::Other) != ModRef::ReadWrite)
            && !self.alias.is_unescaped_local(editor, &self.flow, location)
    }

    /// Whether `location` may have other contents after `inst` than before.
    pub(super) fn may_modify(&mut self, editor: &Editor<'_>, inst: Inst, location: &Location) -> bool {
        if is_lifetime_marker(editor, inst) {
            let object = Location::new(editor.operand(inst, 1), LocationSize::Anywhere);
            return self.alias.alias(editor, &self.flow, &object, location) != AliasResult::No;
        }
        Query::of(editor).may_write_memory(inst)
            && (self.alias.may_write(editor, &self.flow, inst, location)
                || self.may_synchronize(editor, inst, location))
    }

    pub(super) fn may_access(&mut self, editor: &Editor<'_>, inst: Inst, location: &Location) -> bool {
        self.may_modify(editor, inst, location) || self.alias.may_read(editor, &self.flow, inst, location)
    }

    /// The offset of `inner` in `outer`, if `outer` contains all its bytes.
    pub(super) fn find_contained_offset(
        &mut self,
        editor: &Editor<'_>,
        outer: &Location,
        inner: &Location,
    ) -> Option<u64> {
        let (LocationSize::Bytes(outer_size), LocationSize::Bytes(inner_size)) = (outer.size, inner.size) else {
            return None;
        };
        let AliasResult::At(offset) = self.alias.alias(editor, &self.flow, outer, inner) else { return None };
        u64::try_from(offset).ok().filter(|&offset| offset.checked_add(inner_size).is_some_and(|end| end <= outer_size))
    }

    /// Calls `visit` for the instructions on all paths that lead to `end`, backwards. Returns whether each path ended,
    /// or reached the entry, within the bound.
    fn search_paths(
        &mut self,
        editor: &Editor<'_>,
        end: Inst,

        mut visit: impl FnMut(&mut MemorySearch, Inst) -> SearchStep,
    ) -> bool {
        let mut remaining_steps: usize = MAX_SEARCH_STEPS;
        let (mut blocks, mut next): (SmallVec<Block, 16>, usize) = (SmallVec::new(), 0);
        let (mut block, mut last): (Block, Option<Inst>) = (editor.block_of(end), editor.previous_inst(end));
        loop {
            let mut step = SearchStep::Continue;
            for inst in iterate_backwards(editor, last) {
                remaining_steps = remaining_steps.saturating_sub(1);
                step = if remaining_steps == 0 { SearchStep::Fail } else { visit(self, inst) };
                if step != SearchStep::Continue {
                    break;
                }
            }
            let predecessors: &[Block] = match step {
                SearchStep::Continue => self.flow.predecessors(block),
                SearchStep::EndPath => &[],
                SearchStep::Fail => return false,
            };
            let Some(remainder) = remaining_steps.checked_sub(predecessors.len()) else { return false };
            remaining_steps = remainder;
            for &predecessor in predecessors {
                if self.dominators.is_reachable(predecessor) && !blocks.contains(&predecessor) {
                    blocks.push(predecessor);
                }
            }
            let Some(&next_block) = blocks.get(next) else { return true };
            (block, last, next) = (next_block, editor.last_inst(next_block), next + 1);
        }
    }

    /// Whether `predicate` holds for each instruction that may execute between `start` and `end`, which it dominates.
    pub(super) fn holds_between(
        &mut self,
        editor: &Editor<'_>,
        start: Inst,
        end: Inst,
        mut predicate: impl FnMut(&mut MemorySearch, Inst) -> bool,
    ) -> bool {
        self.search_paths(editor, end, |search, inst| match inst == start {
            true => SearchStep::EndPath,
            false if predicate(search, inst) => SearchStep::Continue,
            false => SearchStep::Fail,
        })
    }

    /// Whether `location` has the same contents just before `end` as just after `start`, which dominates it.
    pub(super) fn is_unmodified_between(
        &mut self,
        editor: &Editor<'_>,
        start: Inst,
        end: Inst,
        location: &Location,
    ) -> bool {
        self.holds_between(editor, start, end, |search, inst| !search.may_modify(editor, inst, location))
    }

    /// The last instruction that may modify `location` before `inst`, if it is the same one on every path.
    pub(super) fn find_last_write(&mut self, editor: &Editor<'_>, inst: Inst, location: &Location) -> Option<Inst> {
        let mut last_write: Option<Inst> = None;
        let is_complete: bool = self.search_paths(editor, inst, |search, other| {
            if !search.may_modify(editor, other, location) {
                SearchStep::Continue
            } else if *last_write.get_or_insert(other) == other && search.strictly_dominates(editor, other, inst) {
                SearchStep::EndPath
            } else {
                SearchStep::Fail
            }
        });
        last_write.filter(|_| is_complete)
    }

    pub(super) fn strictly_dominates(&self, editor: &Editor<'_>, first: Inst, second: Inst) -> bool {
        match (editor.block_of(first), editor.block_of(second)) {
            (block, other) if block == other => first != second && editor.comes_before(first, second),
            (block, other) => self.dominators.dominates(block, other),
        }
    }

    /// Whether `location` is at a constant offset of an `alloca`, and nothing has written it before `inst`.
    pub(super) fn is_uninitialized(&mut self, editor: &Editor<'_>, inst: Inst, location: &Location) -> bool {
        let base: Value = Query::of(editor).strip_offsets(location.address).0;
        let Some((Op::Alloca(_), _)) = editor.defining_op(base) else { return false };
        self.search_paths(editor, inst, |search, other| {
            if base == other.into() || is_lifetime_marker(editor, other) && editor.operand(other, 1) == base {
                SearchStep::EndPath
            } else if search.may_modify(editor, other, location) {
                SearchStep::Fail
            } else {
                SearchStep::Continue
            }
        })
    }
}
