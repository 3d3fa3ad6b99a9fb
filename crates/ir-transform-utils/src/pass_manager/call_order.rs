//! The order of a bottom-up sequence, and which finished functions a pass may read.
//!
//! The functions are ordered by the components of the call graph, callees first. A function starts when the earlier
//! ones that it references are finished. So the members of a large component also run in parallel where they can.

use std::cell::RefCell;
use std::sync::OnceLock;

use cranelift_entity::SecondaryMap;
use hashbrown::HashSet;
use ir_analysis::ReferenceGraph;
use ir_core::{Callee, CalleeProvider, Function, GlobalId, Module, Threads};

/// The defined functions in bottom-up order. A function's index in it is its rank.
#[derive(Default)]
pub(super) struct CallOrder {
    ranks: SecondaryMap<GlobalId, Option<u32>>,
    /// For each rank, the lower ranks that the function references.
    pub(super) dependencies: Vec<Vec<u32>>,
    /// For each rank, the length of its longest chain of dependencies.
    pub(super) levels: Vec<u32>,
    use_counts: Vec<usize>,
}

impl CallOrder {
    pub(super) fn new(module: &Module, threads: Threads) -> CallOrder {
        let graph = ReferenceGraph::new(module, threads);
        let mut order = CallOrder::default();
        for (rank, function) in (0..).zip(graph.compute_bottom_up_components().into_iter().flatten()) {
            let mut dependencies: Vec<u32> =
                graph.references(function).iter().filter_map(|reference| order.ranks[reference.target]).collect();
            dependencies.sort_unstable();
            dependencies.dedup();
            let level = dependencies.iter().map(|&dependency| order.levels[dependency as usize] + 1).max();
            order.levels.push(level.unwrap_or(0));
            order.dependencies.push(dependencies);
            order.use_counts.push(graph.uses(function).len());
            order.ranks[function] = Some(rank);
        }
        order
    }

    pub(super) fn get_rank(&self, function: GlobalId) -> usize {
        self.ranks[function].unwrap_or_else(|| panic!("{function} had no body when the sequence started")) as usize
    }
}

/// What a bottom-up sequence keeps for each function, from its first pass to the end.
pub(super) struct CalleeAccess {
    /// The ranks that are certain to be finished. Once the function itself is, only those that it still references.
    readable_ranks: HashSet<u32>,
}

impl CalleeAccess {
    pub(super) fn new(dependencies: &[u32]) -> CalleeAccess {
        CalleeAccess { readable_ranks: dependencies.iter().copied().collect() }
    }

    /// Calls `run` with the provider of this function's callees.
    pub(super) fn with_provider<R>(
        &mut self,
        module: &Module,
        order: &CallOrder,
        finished: &[FinishedSlot<'_>],
        run: impl FnOnce(&dyn CalleeProvider) -> R,
    ) -> R {
        run(&Provider { module, order, finished, readable_ranks: RefCell::new(&mut self.readable_ranks) })
    }

    /// Keeps only the ranks that `body` references. Passing on all of them would take quadratic time in a call chain.
    pub(super) fn finish(&mut self, order: &CallOrder, body: &Function) {
        let operands = body.insts_since(0).flat_map(|inst| body.operands(inst));
        let referenced = operands.filter_map(|operand| order.ranks[operand.as_global()?]);
        self.readable_ranks = referenced.filter(|rank| self.readable_ranks.contains(rank)).collect();
    }
}

/// Set when the function of one rank is finished.
pub(super) type FinishedSlot<'a> = OnceLock<(&'a Function, &'a CalleeAccess)>;

struct Provider<'a, 'f> {
    module: &'a Module,
    order: &'a CallOrder,
    finished: &'a [FinishedSlot<'f>],
    readable_ranks: RefCell<&'a mut HashSet<u32>>,
}

impl CalleeProvider for Provider<'_, '_> {
    fn get_callee(&self, id: GlobalId) -> Option<Callee<'_>> {
        let mut readable_ranks = self.readable_ranks.borrow_mut();
        let rank: u32 = self.order.ranks[id].filter(|rank| readable_ranks.contains(rank))?;
        let &(body, access) = self.finished[rank as usize].get()?;
        readable_ranks.extend(&access.readable_ranks);
        Some(Callee {
            body,
            attributes: body.get_attributes(self.module),
            use_count: self.order.use_counts[rank as usize],
        })
    }
}
