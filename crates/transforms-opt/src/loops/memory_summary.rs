//! The memory accesses of a loop, and alias queries that hold across its iterations.
//!
//! The alias analysis compares two accesses of one iteration. Its answer holds for all iterations if one location is
//! the same in each, and has no alias scope that the loop declares.

use ir_analysis::{AaMetadata, AliasAnalysis, Flow, FunctionAnalyses, Location, Query};
use ir_core::{Editor, Inst, Intrinsic, Md, Op, Ordering};

use super::canonical_form::CanonicalLoop;
use super::cloning::find_declared_scope;

/// The maximum number of alias queries for one loop. Beyond it, all accesses may alias.
const MAX_ALIAS_QUERIES: usize = 4096;
/// In a loop that declares more alias scopes, all scopes are ignored.
const MAX_DECLARED_SCOPES: usize = 64;

/// The alias analysis of a function whose control-flow graph does not change.
pub(super) struct AliasContext {
    pub(super) analysis: AliasAnalysis,
    pub(super) flow: Flow,
}

impl AliasContext {
    pub(super) fn new(editor: &Editor<'_>, analyses: &FunctionAnalyses) -> AliasContext {
        AliasContext { analysis: AliasAnalysis::new(editor), flow: Flow::from_analyses(editor, analyses) }
    }

    /// Drops the cached results, after accesses were added or moved.
    pub(super) fn invalidate(&mut self) {
        self.analysis.invalidate_pointers();
        self.analysis.invalidate_captures();
    }
}

/// The effects of the instructions of a loop and of its inner loops.
#[derive(Default)]
pub(super) struct MemorySummary {
    /// The instructions that may write memory. Some may since have been erased.
    pub(super) writers: Vec<Inst>,
    /// The instructions that may only read memory. Some may since have been erased or hoisted.
    pub(super) readers: Vec<Inst>,
    /// Whether there is a fence, or an atomic access that is stronger than `unordered`.
    pub(super) has_ordering: bool,
    /// Whether an instruction may unwind, trap or not return.
    pub(super) has_implicit_exit: bool,
    declared_scopes: Vec<Md>,
    query_count: usize,
}

impl MemorySummary {
    pub(super) fn new(editor: &Editor<'_>, current: &CanonicalLoop<'_>) -> MemorySummary {
        let (query, mut summary) = (Query::of(editor), MemorySummary::default());
        for inst in current.iter_insts(editor) {
            if is_optimizer_hint(editor, inst) {
                summary.declared_scopes.extend(find_declared_scope(editor, inst));
                continue;
            }
            summary.has_ordering |= is_ordered(editor.op(inst));
            summary.has_implicit_exit |= !query.is_guaranteed_to_transfer_execution(inst);
            if query.may_write_memory(inst) {
                summary.writers.push(inst);
            } else if query.may_read_memory(inst) || editor.call(inst).is_some() {
                // A call without effects still reads its `byval` arguments.
                summary.readers.push(inst);
            }
        }
        summary
    }

    /// Whether `tags` name an alias scope that holds only within one iteration.
    pub(super) fn has_iteration_scope(&self, editor: &Editor<'_>, tags: AaMetadata) -> bool {
        let lists = [tags.scopes, tags.noalias].into_iter().filter(|list| !list.is_null());
        !self.declared_scopes.is_empty()
            && lists
                .flat_map(|list| editor.module.md_operands(list))
                .any(|scope| self.declared_scopes.len() > MAX_DECLARED_SCOPES || self.declared_scopes.contains(scope))
    }

    /// Whether an instruction for which `is_ignored` is false, or another thread, may write `location` in the loop.
    pub(super) fn may_write(
        &mut self,
        editor: &Editor<'_>,
        aliases: &mut AliasContext,
        location: Location,
        is_ignored: impl Fn(Inst) -> bool,
    ) -> bool {
        let location: Location = self.remove_iteration_scopes(editor, location);
        self.has_ordering
            || self.writers.iter().filter(|&&inst| !editor.is_erased(inst)).any(|&inst| {
                self.query_count += 1;
                self.query_count > MAX_ALIAS_QUERIES
                    || !is_ignored(inst) && aliases.analysis.may_write(editor, &aliases.flow, inst, &location)
            })
    }

    /// Whether an instruction for which `is_ignored` is false, or another thread, may read `location` in the loop.
    pub(super) fn may_read(
        &mut self,
        editor: &Editor<'_>,
        aliases: &mut AliasContext,
        location: Location,
        is_ignored: impl Fn(Inst) -> bool,
    ) -> bool {
        let location: Location = self.remove_iteration_scopes(editor, location);
        self.has_ordering
            || self.writers.iter().chain(&self.readers).filter(|&&inst| !editor.is_erased(inst)).any(|&inst| {
                self.query_count += 1;
                self.query_count > MAX_ALIAS_QUERIES
                    || !is_ignored(inst) && aliases.analysis.may_read(editor, &aliases.flow, inst, &location)
            })
    }

    fn remove_iteration_scopes(&self, editor: &Editor<'_>, mut location: Location) -> Location {
        if self.has_iteration_scope(editor, location.tags) {
            location.tags = location.tags.without_scopes();
        }
        location
    }
}

/// Whether `inst` is an assumption or a scope declaration. Those claim to write memory only to keep their position.
pub(super) fn is_optimizer_hint(editor: &Editor<'_>, inst: Inst) -> bool {
    let intrinsic: Option<Intrinsic> = editor.call(inst).and_then(|call| call.intrinsic(editor.module));
    matches!(intrinsic, Some(Intrinsic::ASSUME | Intrinsic::EXPERIMENTAL_NOALIAS_SCOPE_DECL))
}

fn is_ordered(op: Op) -> bool {
    matches!(op, Op::Fence(..))
        || op.access().is_some_and(|access| !matches!(access.ordering, Ordering::NotAtomic | Ordering::Unordered))
}
