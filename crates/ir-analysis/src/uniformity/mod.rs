//! Determines which values are equal in all threads of a GPU wave that compute them together.
//!
//! Every value is initially uniform. Divergence propagates from the target's sources to their users, to the PHIs at
//! which threads reconverge after a divergent branch, and to the uses outside a cycle that threads exit in different
//! iterations.

mod joins;

use cranelift_entity::SecondaryMap;
use hashbrown::{HashMap, HashSet};
use ir_core::{Arg, Block, EntityRef, Function, Inst, Module, Subtarget, Value, ValueKind};

use crate::{Cfg, Cycle, CycleInfo, DominatorTree, Query};

/// An instruction is visited once for each enclosing cycle with a divergent exit, so deep nesting would take quadratic
/// time. These limit the visits in a function, with an allowance for each instruction and operand.
const BASE_VISITS: usize = 1 << 20;
const VISITS_PER_ITEM: usize = 16;

/// The sources of divergence of one target.
pub trait TargetUniformity: Send + Sync {
    /// Adds the sources of the function of `query` to `sources`. `subtarget` is that of the module, without the
    /// function's attributes.
    fn find_sources(&self, query: Query<'_>, subtarget: &Subtarget, sources: &mut Sources);
}

/// A target's classification of the values of a function. Any other instruction is divergent if an operand is, and any
/// other argument is uniform.
#[derive(Clone, Debug, Default)]
#[doc(alias = "isSourceOfDivergence")]
pub struct Sources {
    divergent: Vec<Value>,
    overrides: HashMap<Inst, Option<Value>>,
}

impl Sources {
    /// Marks the argument or instruction `value` as divergent, regardless of its operands.
    pub fn mark_divergent(&mut self, value: impl Into<Value>) {
        self.divergent.push(value.into());
    }

    /// Marks `inst` as uniform, regardless of its operands and of control flow.
    pub fn mark_always_uniform(&mut self, inst: Inst) {
        self.overrides.insert(inst, None);
    }

    /// Marks `inst` as divergent only if `operand` is.
    pub fn set_divergence_operand(&mut self, inst: Inst, operand: Value) {
        self.overrides.insert(inst, Some(operand));
    }
}

/// A use, outside a cycle that threads leave in different iterations, of a value from inside it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TemporalUse {
    /// The value.
    pub value: Inst,
    /// Its user.
    pub user: Inst,
    /// The cycle.
    pub cycle: Cycle,
}

/// The divergent values of a function as it was analysed.
#[derive(Clone, Default)]
#[doc(alias = "UniformityInfo")]
pub struct Uniformity {
    insts: Vec<bool>,
    args: Vec<bool>,
    cycles: CycleInfo,
    assumed_divergent: Vec<Cycle>,
    divergent_exits: Vec<Cycle>,
    temporal_uses: Vec<TemporalUse>,
}

impl Uniformity {
    /// Analyses `function`, which must be valid, starting from `sources`.
    pub fn new(module: &Module, function: &Function, sources: &Sources) -> Uniformity {
        let (insts, args) = (vec![false; function.inst_id_bound()], vec![false; function.args().len()]);
        let mut result = Uniformity { insts, args, ..Uniformity::default() };
        let mut propagator = DivergencePropagator {
            module,
            function,
            sources,
            result: &mut result,
            values: Vec::new(),
            branches: Vec::new(),
        };
        sources.divergent.iter().for_each(|&source| propagator.mark(source));
        propagator.propagate_to_users();
        if propagator.branches.is_empty() {
        } else if let Some((cycles, cfg)) = CycleInfo::with_walk(function) {
            ControlPropagator::new(propagator, &cfg, &cycles).run();
            result.cycles = cycles;
        } else {
            // This is conservative for any cycle structure.
            function.all_insts().for_each(|inst| propagator.propagate_divergence(inst, None));
            propagator.propagate_to_users();
        }
        result
    }

    /// Returns whether `value` may differ between threads. For an instruction without a result, returns whether its
    /// effect may differ. An instruction that was added after the analysis counts as divergent.
    pub fn is_divergent(&self, value: impl Into<Value>) -> bool {
        match value.into().kind() {
            ValueKind::Inst(inst) => self.insts.get(inst.index()) != Some(&false),
            ValueKind::Arg(arg) => self.args[arg.index()],
            _ => false,
        }
    }

    /// Returns whether anything is divergent.
    pub fn has_divergence(&self) -> bool {
        self.insts.contains(&true) || self.args.contains(&true)
    }

    /// Returns the divergent arguments, in order.
    pub fn divergent_args(&self) -> impl Iterator<Item = Arg> + Clone {
        (0..self.args.len()).filter(|&index| self.args[index]).map(Arg::new)
    }

    /// Returns the cycles that the other results refer to. It is empty unless a branch is divergent.
    pub fn cycles(&self) -> &CycleInfo {
        &self.cycles
    }

    /// Returns the irreducible cycles in which threads may never reconverge, so that all their values are divergent.
    pub fn cycles_assumed_divergent(&self) -> &[Cycle] {
        &self.assumed_divergent
    }

    /// Returns the cycles that threads may leave in different iterations.
    pub fn cycles_with_divergent_exit(&self) -> &[Cycle] {
        &self.divergent_exits
    }

    /// Returns the uses outside cycles with a divergent exit. Such a use differs between threads even if its value is
    /// uniform.
    pub fn temporal_uses(&self) -> &[TemporalUse] {
        &self.temporal_uses
    }
}

/// Propagates divergence along data dependences.
struct DivergencePropagator<'a> {
    module: &'a Module,
    function: &'a Function,
    sources: &'a Sources,
    result: &'a mut Uniformity,
    /// Divergent values whose users are still to be marked.
    values: Vec<Value>,
    /// Divergent terminators whose joins are still to be found.
    branches: Vec<Block>,
}

impl DivergencePropagator<'_> {
    fn mark(&mut self, value: Value) {
        let flag = match value.kind() {
            ValueKind::Inst(inst) => &mut self.result.insts[inst.index()],
            ValueKind::Arg(arg) => &mut self.result.args[arg.index()],
            _ => return,
        };
        if !std::mem::replace(flag, true) {
            self.values.push(value);
            let block = value
                .as_inst()
                .filter(|&inst| self.function.op(inst).is_terminator())
                .map(|inst| self.function.block_of(inst));
            self.branches.extend(block.filter(|&block| self.function.successors(block).nth(1).is_some()));
        }
    }

    /// Marks `inst` as divergent because of `operand` or, for `None`, because of control flow.
    fn propagate_divergence(&mut self, inst: Inst, operand: Option<Value>) {
        if self.sources.overrides.get(&inst).is_none_or(|&follows| follows.is_some() && follows == operand) {
            self.mark(inst.into());
        }
    }

    fn propagate_to_users(&mut self) {
        let function = self.function;
        while let Some(value) = self.values.pop() {
            function.users(value).for_each(|user| self.propagate_divergence(user, Some(value)));
        }
    }

    /// Marks the PHIs of `block` whose incoming values differ.
    fn mark_join_phis(&mut self, block: Block) {
        let (module, function) = (self.module, self.function);
        for phi in function.phis(block) {
            let mut inputs = function
                .incoming(phi)
                .map(|(value, _)| value)
                .filter(|&value| value != phi.into() && !module.is_undef_or_poison(value));
            if inputs.next().is_some_and(|first| inputs.any(|other| other != first)) {
                self.propagate_divergence(phi, None);
            }
        }
    }
}

/// Propagates divergence along control dependences.
struct ControlPropagator<'a> {
    propagator: DivergencePropagator<'a>,
    cfg: &'a Cfg,
    cycles: &'a CycleInfo,
    dominators: Option<DominatorTree>,
    is_joined: SecondaryMap<Block, bool>,
    is_assumed: SecondaryMap<Block, bool>,
    exited_cycles: HashSet<Cycle>,
    /// The number of visited instructions and uses in cycles with a divergent exit.
    visits: usize,
}

impl<'a> ControlPropagator<'a> {
    fn new(propagator: DivergencePropagator<'a>, cfg: &'a Cfg, cycles: &'a CycleInfo) -> ControlPropagator<'a> {
        let (is_joined, is_assumed) = Default::default();
        ControlPropagator {
            propagator,
            cfg,
            cycles,
            dominators: None,
            is_joined,
            is_assumed,
            exited_cycles: HashSet::new(),
            visits: 0,
        }
    }

    fn run(mut self) {
        let (cycles, mut search) = (self.cycles, joins::Search::new(self.cfg, self.cycles));
        let function = self.propagator.function;
        let max_visits = BASE_VISITS + VISITS_PER_ITEM * (function.inst_id_bound() + function.operand_pool().len());
        while let Some(branch) = self.propagator.branches.pop() {
            if !self.cfg.is_reachable(branch) {
                continue;
            }
            let Some(found) = search.run(branch) else { return self.assume_all_branches_divergent() };
            let mut unconverged = Vec::new();
            for &join in &found.joins {
                match self.find_unconverged_cycle(branch, join) {
                    Some(cycle) => unconverged.push(cycle),
                    None => self.join(join),
                }
            }
            unconverged.sort_by_key(|&cycle| std::cmp::Reverse(cycles.depth(cycle)));
            unconverged.into_iter().for_each(|cycle| self.assume_divergent(cycle));
            found.joined_exits.iter().for_each(|&exit| self.join(exit));
            for &exit in &found.exits {
                let depth = cycles.innermost(exit).map_or(0, |cycle| cycles.depth(cycle));
                let outermost = cycles.iter_enclosing(branch).take_while(|&cycle| cycles.depth(cycle) > depth).last();
                outermost.or(cycles.innermost(branch)).into_iter().for_each(|cycle| self.mark_divergent_exit(cycle));
                if self.visits > max_visits {
                    return self.assume_all_branches_divergent();
                }
            }
            self.propagator.propagate_to_users();
        }
    }

    /// Computes the conservative result for the case that every branch is divergent.
    fn assume_all_branches_divergent(&mut self) {
        self.cfg.preorder().iter().for_each(|&block| self.join(block));
        for cycle in self.cycles.all().rev().filter(|&cycle| !self.cycles.is_reducible(cycle)) {
            self.assume_divergent(cycle);
        }
        let function = self.propagator.function;
        for &block in self.cfg.preorder() {
            let Some(cycle) = self.cycles.innermost(block) else { continue };
            self.propagator.result.divergent_exits.extend(self.exited_cycles.insert(cycle).then_some(cycle));
            function.insts(block).for_each(|value| self.mark_temporal_uses(cycle, value));
        }
        self.propagator.propagate_to_users();
    }

    fn join(&mut self, block: Block) {
        if !std::mem::replace(&mut self.is_joined[block], true) {
            self.propagator.mark_join_phis(block);
        }
    }

    /// Finds the irreducible cycle that threads which diverge at `branch` and reach `join` may execute without
    /// reconverging.
    fn find_unconverged_cycle(&mut self, branch: Block, join: Block) -> Option<Cycle> {
        let cycles = self.cycles;
        let shared = cycles.iter_enclosing(join).find(|&cycle| cycles.contains(cycle, branch));
        if let Some(shared) = shared.filter(|&cycle| !cycles.is_reducible(cycle)) {
            let dominators = &*self.dominators.get_or_insert_with(|| DominatorTree::new(self.cfg));
            let is_free = |&cycle: &Cycle| !dominators.strictly_dominates(cycles.header(cycle), join);
            if !dominators.strictly_dominates(branch, join) && is_free(&shared) {
                return std::iter::successors(Some(shared), |&cycle| cycles.parent(cycle).filter(is_free)).last();
            }
        }
        cycles
            .iter_enclosing(join)
            .take_while(|&cycle| Some(cycle) != shared)
            .last()
            .filter(|&cycle| !cycles.is_reducible(cycle))
    }

    fn assume_divergent(&mut self, cycle: Cycle) {
        if self.is_assumed[self.cycles.header(cycle)] {
            return;
        }
        self.propagator.result.assumed_divergent.push(cycle);
        let function = self.propagator.function;
        for &block in self.cycles.blocks(cycle) {
            if !std::mem::replace(&mut self.is_assumed[block], true) {
                let body = function.insts(block).filter(|&inst| !function.op(inst).is_terminator());
                body.for_each(|inst| self.propagator.propagate_divergence(inst, None));
            }
        }
    }

    fn mark_divergent_exit(&mut self, cycle: Cycle) {
        if self.exited_cycles.insert(cycle) {
            self.propagator.result.divergent_exits.push(cycle);
            let function = self.propagator.function;
            let values = self.cycles.blocks(cycle).iter().flat_map(|&block| function.insts(block));
            values.for_each(|value| self.mark_temporal_uses(cycle, value));
        }
    }

    fn mark_temporal_uses(&mut self, cycle: Cycle, value: Inst) {
        let (function, cycles) = (self.propagator.function, self.cycles);
        self.visits += 1;
        for user in function.users(value) {
            self.visits += 1;
            if !cycles.contains(cycle, function.block_of(user)) {
                self.propagator.propagate_divergence(user, Some(value.into()));
                self.propagator.result.temporal_uses.push(TemporalUse { value, user, cycle });
            }
        }
    }
}
