//! `load-pre`: eliminates redundant loads, and moves a partially redundant load to the one edge where its value is
//! unavailable.

mod cleanup;
mod coerce;
mod hoist;
mod paths;
mod phis;
mod reasons;

use hashbrown::{HashMap, HashSet};
use ir_analysis::{AvailableValue, Flow, FunctionAnalyses, LoadQuery, MemDepResult, MemoryDependence, Query};
use ir_core::{
    AttrKind, Editor, InsertPoint, Inst, Op, OptionKind, PassOption, PassOptions, RemarkKind, Report, Value,
};
use ir_transform_utils::{Optimization, OptimizationContext, SsaUpdater, impl_function_pass};
use reasons::{MissedReason, describe_inst};

/// Real code reaches a fixed point in one or two iterations. The bound keeps the time linear for any input.
const MAX_ITERATIONS: usize = 16;
/// Longer searches take a large share of the optimiser's time, and rarely find a value.
const SHORT_BLOCK_LIMIT: u32 = 32;

const fn create_limit_option(name: &'static str, summary: &'static str, default: u32) -> PassOption {
    PassOption { name, summary, kind: OptionKind::Number { default, min: 0, max: u32::MAX } }
}

const SCAN_LIMIT: PassOption =
    create_limit_option("memdep-block-scan-limit", "instructions scanned in a block, for each load", 100);
const BLOCK_LIMIT: PassOption = create_limit_option("memdep-block-number-limit", "blocks scanned for each load", 200);
const RESULT_LIMIT: PassOption =
    create_limit_option("gvn-max-num-deps", "values and clobbers gathered for each load", 100);
const REBUILD_ADDS: PassOption = PassOption {
    name: "gvn-add-phi-translation",
    summary: "rebuild an add in the address of a moved load",
    kind: OptionKind::Switch { default: false },
};

/// The pass `load-pre`.
#[derive(Clone, Debug)]
pub struct LoadPre {
    scan_limit: u32,
    block_limit: u32,
    result_limit: u32,
    rebuilds_adds: bool,
    iteration_limit: usize,
}

impl LoadPre {
    /// The options that [`LoadPre::new`] reads.
    pub const OPTIONS: &[PassOption] = &[SCAN_LIMIT, BLOCK_LIMIT, RESULT_LIMIT, REBUILD_ADDS];

    /// Creates the pass with `options`.
    pub fn new(options: &PassOptions) -> LoadPre {
        LoadPre {
            scan_limit: options.number(&SCAN_LIMIT),
            block_limit: options.number(&BLOCK_LIMIT),
            result_limit: options.number(&RESULT_LIMIT),
            rebuilds_adds: options.switch(&REBUILD_ADDS),
            iteration_limit: MAX_ITERATIONS,
        }
    }

    /// Creates the pass for use within `gvn`: it makes one iteration, and by default searches fewer blocks.
    pub fn with_short_searches(options: &PassOptions) -> LoadPre {
        let block_limit: u32 = options.get_explicit(&BLOCK_LIMIT).unwrap_or(SHORT_BLOCK_LIMIT);
        LoadPre { block_limit, iteration_limit: 1, ..LoadPre::new(options) }
    }
}

impl Default for LoadPre {
    fn default() -> LoadPre {
        LoadPre::new(&PassOptions::default())
    }
}

/// The tables that a worker reuses for `load-pre`.
#[derive(Default)]
pub struct LoadPreTables {
    paths: paths::NonLocalDependencies,
    ssa_updater: SsaUpdater,
}

impl_function_pass!(LoadPre);

impl Optimization for LoadPre {
    const NAME: &'static str = "load-pre";
    type Scratch = LoadPreTables;

    fn optimize(&self, editor: &mut Editor<'_>, context: OptimizationContext<'_, LoadPreTables>) -> bool {
        if !editor.insts_since(0).any(|inst| matches!(editor.op(inst), Op::Load(_))) {
            return false;
        }
        let (attributes, OptimizationContext { report, analyses, scratch, .. }) =
            (editor.function_attributes(), context);
        let LoadPreTables { paths, ssa_updater } = scratch;
        let mut run = LoadPreContext {
            settings: self,
            analyses,
            flow: Flow::from_analyses(editor, analyses),
            memory: MemoryDependence::new(editor, self.scan_limit),
            editor,
            report,
            paths,
            ssa_updater,
            root_phi: None,
            is_block_local_only: attributes.has(AttrKind::SanitizeAddress)
                || attributes.has(AttrKind::SanitizeHwAddress),
            load_worklist: Vec::new(),
            cleanup_worklist: Vec::new(),
            pinned_loads: HashSet::new(),
            loop_loads: Vec::new(),
            missed_loads: HashMap::new(),
            changes: 0,
            has_replaced_phi: false,
        };
        run.run_to_fixed_point();
        run.emit_missed_remarks();
        run.changes > 0
    }
}

/// The state of the pass for one function.
struct LoadPreContext<'r, 'a> {
    settings: &'r LoadPre,
    editor: &'r mut Editor<'a>,
    report: &'r mut Report,
    analyses: &'r FunctionAnalyses,
    flow: Flow,
    memory: MemoryDependence,
    paths: &'r mut paths::NonLocalDependencies,
    ssa_updater: &'r mut SsaUpdater,
    /// The new PHI that replaces the current load. It takes the name of the load after the remarks have used that.
    root_phi: Option<Inst>,
    /// Whether only block-local dependencies are used, because a sanitizer must check the accesses of each block.
    is_block_local_only: bool,
    /// A stack of the loads to visit. An inserted load is visited next, so it can move again in the same iteration.
    load_worklist: Vec<Inst>,
    /// The instructions that may simplify, or be dead, after a replacement.
    cleanup_worklist: Vec<Inst>,
    /// The loads that were inserted in a loop. Moving them again could cycle through the loop without terminating.
    pinned_loads: HashSet<Inst>,
    /// Loads that were not eliminated and whose dependency search crossed a back edge, each paired with the value
    /// of `changes` at that time. A load is retried if `changes` has increased.
    loop_loads: Vec<(Inst, usize)>,
    /// The reason for each load that was not eliminated, if missed remarks are enabled.
    missed_loads: HashMap<Inst, MissedReason>,
    changes: usize,
    has_replaced_phi: bool,
}

impl LoadPreContext<'_, '_> {
    /// Visits the loads until nothing changes.
    ///
    /// Loads are visited in reverse postorder. So another iteration is needed only if a PHI was replaced, or if a
    /// retried load of `loop_loads` is eliminated.
    fn run_to_fixed_point(&mut self) {
        for _ in 0..self.settings.iteration_limit {
            self.missed_loads.clear();
            let insts = self.flow.reverse_postorder().iter().flat_map(|&block| self.editor.insts(block));
            self.load_worklist.extend(insts.filter(|&inst| matches!(self.editor.op(inst), Op::Load(_))));
            self.drain_load_worklist();
            if !std::mem::take(&mut self.has_replaced_phi) {
                let changes = self.changes;
                self.load_worklist.extend(
                    self.loop_loads
                        .drain(..)
                        .filter(|&(_, earlier_changes)| earlier_changes < changes)
                        .map(|(load, _)| load),
                );
                self.memory.clear_cache();
                self.drain_load_worklist();
                if self.changes == changes {
                    return;
                }
            }
            if self.flow.has_split_edges() {
                self.flow = Flow::from_analyses(self.editor, self.analyses);
            }
            self.loop_loads.clear();
            self.memory.clear_cache();
            self.memory.aliases.invalidate_captures();
        }
    }

    fn drain_load_worklist(&mut self) {
        self.load_worklist.reverse();
        while let Some(load) = self.load_worklist.pop() {
            if !self.editor.is_erased(load)
                && let Some(query) = LoadQuery::of(self.editor, load)
                && let Err(missed_reason) = self.visit_load(load, query)
            {
                if self.paths.has_crossed_back_edge {
                    self.loop_loads.push((load, self.changes));
                }
                if self.report.is_remark_enabled(RemarkKind::Missed) {
                    self.missed_loads.insert(load, missed_reason);
                }
            }
            self.paths.has_crossed_back_edge = false;
        }
    }

    fn visit_load(&mut self, load: Inst, query: LoadQuery) -> Result<(), MissedReason> {
        if !self.editor.is_used(load) {
            self.cleanup_worklist.push(load);
            self.drain_cleanup_worklist();
            return Ok(());
        }
        if let Some(constant) = Query::of(self.editor).fold_constant_load(query.ty, query.location.address) {
            self.emit_passed_remark(load, "LoadFolded", "loads folded", |_| "it reads constant memory".to_owned());
            self.replace_load(load, constant);
            return Ok(());
        }
        let local = self.memory.find_dependence_before(self.editor, &self.flow, &query, load);
        let in_group = || self.memory.find_in_invariant_group(self.editor, &self.flow, &query, load);
        let (value, has_moved) = match (local, in_group()) {
            (MemDepResult::Def(source), _) | (_, Some(source)) => {
                self.forward_value(load, source);
                return Ok(());
            }
            (MemDepResult::Clobber(inst), _) => return Err(MissedReason::Clobber(inst)),
            (MemDepResult::Unknown, _) => return Err(MissedReason::Limit),
            (MemDepResult::NonLocal { .. }, _) if self.is_block_local_only => return Err(MissedReason::Sanitized),
            (MemDepResult::NonLocal { scopes_end }, _) => self.process_non_local_load(load, &query, !scopes_end)?,
        };
        if has_moved {
            self.emit_passed_remark(load, "LoadPre", "loads partly redundant", |_| {
                "it was partially redundant, and is now loaded only where its value was unavailable".to_owned()
            });
        } else {
            self.emit_passed_remark(load, "LoadElim", "loads redundant across blocks", |_| {
                "its value is available on every path".to_owned()
            });
        }
        if let Some(phi) = self.root_phi.take() {
            self.editor.take_name(phi.into(), load);
        }
        self.replace_load(load, value);
        Ok(())
    }

    fn forward_value(&mut self, load: Inst, source: AvailableValue) {
        let format_reason =
            |editor: &Editor<'_>| format!("its value is forwarded from {}", describe_inst(editor, source.inst()));
        self.emit_passed_remark(load, "LoadElim", "loads forwarded", format_reason);
        let value = coerce::materialize(self.editor, load, source, InsertPoint::Before(load));
        self.replace_load(load, value);
    }

    fn emit_passed_remark(
        &mut self,
        load: Inst,
        name: &'static str,
        counter: &'static str,
        format_reason: impl FnOnce(&Editor<'_>) -> String,
    ) {
        let editor = &*self.editor;
        self.report.count(counter);
        self.report.remark(RemarkKind::Passed, name, editor, load, || {
            format!("removed {}: {}", describe_inst(editor, load), format_reason(editor))
        });
    }

    fn replace_load(&mut self, inst: Inst, value: Value) {
        self.replace_inst(inst, value);
        self.drain_cleanup_worklist();
    }

    fn emit_missed_remarks(&mut self) {
        let editor = &*self.editor;
        let loads = editor.all_insts().take_while(|_| !self.missed_loads.is_empty());
        for (load, missed_reason) in loads.filter_map(|load| Some((load, *self.missed_loads.get(&load)?))) {
            let message = || format!("kept {}: {}", describe_inst(editor, load), missed_reason.format_message(editor));
            self.report.remark(RemarkKind::Missed, missed_reason.name(), editor, load, message);
        }
    }
}
