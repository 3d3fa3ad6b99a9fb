//! The passes that each optimisation level runs.

use ir_core::OptLevel;

/// When a function pass runs on a function.
#[derive(Clone, Copy)]
enum Condition {
    Always,
    /// If the function has changed since the previous run of this pass in its sequence began.
    ChangedFrom(&'static str),
}

use Condition::{Always, ChangedFrom};

/// A pass, its condition, and whether `-O1` runs it too.
type Row = (&'static str, Condition, bool);

const O1: bool = true;
const O2: bool = false;

/// Removes what is never used.
const PROLOGUE: &[Row] = &[("reject-coroutines", Always, O1), ("globaldce", Always, O1), ("inferattrs", Always, O1)];

/// Runs on each function after its callees. It has only the passes that an accurate inlining cost needs.
const BOTTOM_UP: &[Row] = &[
    ("lower-expect", Always, O1),
    ("sroa", Always, O1),
    ("simplifycfg", Always, O1),
    ("always-inline", Always, O1),
    ("inline", Always, O1),
    ("sroa", ChangedFrom("always-inline"), O1),
    ("early-cse", Always, O1),
    ("simplifycfg", ChangedFrom("always-inline"), O1),
    ("function-attrs", Always, O1),
];

/// Has the expensive passes, so that they run once on each instruction, and never on a callee that is then removed.
const EPILOGUE: &[Row] = &[
    ("elim-avail-extern", Always, O1),
    ("globaldce", Always, O1),
    ("ipsccp", Always, O1),
    ("globalopt", Always, O1),
    ("deadargelim", Always, O1),
    ("instcombine", Always, O1),
    ("memcpyopt", Always, O1),
    ("sroa", Always, O1),
    ("jump-threading", Always, O2),
    ("loop-rotate", Always, O1),
    ("licm", Always, O1),
    ("simple-loop-unswitch", Always, O2),
    ("loop-idiom", Always, O2),
    ("indvars", Always, O2),
    ("loop-deletion", Always, O2),
    ("loop-unroll", Always, O2),
    ("sroa", ChangedFrom("loop-unroll"), O2),
    ("gvn", Always, O2),
    ("lower-constant-intrinsics", Always, O1),
    ("correlated-propagation", Always, O2),
    ("instcombine", ChangedFrom("memcpyopt"), O1),
    ("dse", Always, O2),
    ("adce", Always, O1),
    ("simplifycfg<switch-to-lookup>", Always, O1),
    ("tailcallelim", Always, O1),
    ("globaldce", Always, O1),
];

const UNOPTIMIZED: [&[Row]; 3] = [
    &[("reject-coroutines", Always, O1)],
    &[("always-inline", Always, O1)],
    &[("globaldce<always-inline>", Always, O1)],
];

/// One pass of a pipeline.
#[derive(Clone, Copy, Debug)]
pub struct PipelineStep {
    /// The name of the pass.
    pub name: &'static str,
    /// Whether it is part of the bottom-up sequence.
    pub is_bottom_up: bool,
    /// See [`ScheduledPass::change_window`](ir_transform_utils::ScheduledPass::change_window).
    pub change_window: Option<usize>,
}

/// The passes of `level`, in order.
pub fn create_pipeline(level: OptLevel) -> Vec<PipelineStep> {
    let phases: [&[Row]; 3] = if level == OptLevel::O0 { UNOPTIMIZED } else { [PROLOGUE, BOTTOM_UP, EPILOGUE] };
    let mut steps: Vec<PipelineStep> = Vec::new();
    for (phase_index, rows) in phases.into_iter().enumerate() {
        let first: usize = steps.len();
        let is_included = |&&(name, _, is_cheap): &&Row| {
            (is_cheap || level != OptLevel::O1) && !(level.is_for_size() && name == "loop-unroll")
        };
        for &(name, condition, _) in rows.iter().filter(is_included) {
            let change_window: Option<usize> = match condition {
                Always => None,
                ChangedFrom(other) => steps[first..].iter().rev().position(|step| step.name == other).map(|n| n + 1),
            };
            steps.push(PipelineStep { name, is_bottom_up: phase_index == 1, change_window });
        }
    }
    steps
}
