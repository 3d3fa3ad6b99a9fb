//! `inline` and `always-inline`: replace calls by the bodies of their callees.
//!
//! Callees are finished before their callers start, so their cost is that of optimised code. The calls of a block are
//! visited last first, so that splitting it moves each instruction once.

mod compatibility;
mod cost;
mod exceptions;
mod expansion;
mod frame;
mod summary;

use compatibility::{Compatibility, check_compatibility, get_function_set, merge_attributes};
use cost::{CALL_COST, CostEstimator, INSTRUCTION_COST, ValueFact};
use expansion::{Expansion, ExpansionTables};
use hashbrown::HashMap;
use ir_analysis::Query;
use ir_core::{
    AttrKind, AttrSet, AttrSlot, Call, Callee, Editor, GlobalId, Inst, MdKind, Op, OptLevel, OptionKind, PassOption,
    RemarkKind, Scheduling, TailCallKind, Value,
};
use ir_transform_utils::{Optimization, OptimizationContext, ValueMapper, impl_function_pass};
use smallvec::SmallVec;
use summary::CalleeSummary;

use super::callee_attributes::CalleeAttributeImporter;
use crate::OptSettings;

pub(crate) const THRESHOLD: PassOption = PassOption {
    name: "inline-threshold",
    summary: "the highest cost of an inlined callee, at 5 for an instruction; the default depends on -O",
    kind: OptionKind::Number { default: 225, min: 0, max: 1 << 30 },
};
const HINT_THRESHOLD: i64 = 325;
const COLD_THRESHOLD: i64 = 45;
const OPTSIZE_THRESHOLD: i64 = 50;
const MINSIZE_THRESHOLD: i64 = 5;
/// Credited to the only call of a local function, which is deleted afterwards.
const LAST_CALL_BONUS: i64 = 15_000;
/// An edge is cold if it has less than one part in this many of the weights of its branch.
const COLD_EDGE_RATIO: u64 = 50;
/// How often a call in an inlined body is inlined in turn.
const MAX_DEPTH: u32 = 8;
/// The most instructions that one run adds to a function, apart from callees that are cheaper than their call.
const MAX_GROWTH: usize = 30_000;
/// The same bound for callees that are cheap or `alwaysinline`, which keeps a call tree from growing exponentially.
const MAX_FORCED_GROWTH: usize = 2_000_000;
/// The most bytes of stack that a callee may add to its caller, and to a caller that calls itself.
const MAX_STACK_BYTES: [u64; 2] = [64 << 10, 1 << 10];

/// The pass `inline`, or `always-inline` if `IS_MANDATORY_ONLY`.
pub(crate) struct Inliner<const IS_MANDATORY_ONLY: bool>(pub(crate) OptSettings);

impl_function_pass!(Inliner<false>, Inliner<true>);

#[derive(Default)]
pub(crate) struct InlinerTables {
    /// A finished body never changes, so these are valid for all callers.
    summaries: HashMap<GlobalId, CalleeSummary>,
    /// For the function attributes of a caller and a callee: how they relate, and those of the caller afterwards.
    attribute_pairs: HashMap<[AttrSet; 2], (Compatibility, AttrSet)>,
    importer: CalleeAttributeImporter,
    estimator: CostEstimator,
    expansion: ExpansionTables,
}

impl<const IS_MANDATORY_ONLY: bool> Optimization for Inliner<IS_MANDATORY_ONLY> {
    const NAME: &'static str = if IS_MANDATORY_ONLY { "always-inline" } else { "inline" };
    const SCHEDULING: Scheduling = Scheduling::BottomUp;
    const IS_REQUIRED: bool = IS_MANDATORY_ONLY;
    type Scratch = InlinerTables;

    fn optimize(&self, editor: &mut Editor<'_>, context: OptimizationContext<'_, InlinerTables>) -> bool {
        let OptimizationContext { report, scratch: tables, callees, analyses } = context;
        let (module, first_new_index) = (editor.module, editor.inst_id_bound());
        let is_candidate = |&inst: &Inst| {
            editor.call(inst).is_some_and(|call| {
                call.direct_callee(module).is_some_and(|callee| !callee.is_declaration())
                    && (!IS_MANDATORY_ONLY || call.has_attribute(module, AttrSlot::Function, AttrKind::AlwaysInline))
            })
        };
        let mut worklist: Vec<(Inst, u32)> = editor.all_insts().filter(is_candidate).map(|inst| (inst, 0)).collect();
        if worklist.is_empty() {
            return false;
        }
        // In unreachable code, the result of a call may be its own argument.
        let cfg = analyses.cfg(editor);
        worklist.retain(|&(inst, _)| cfg.is_reachable(editor.block_of(inst)));
        let is_recursive: bool = worklist.iter().any(|&(inst, _)| editor.operand(inst, 0) == editor.id().into());
        let multiplier: i64 = self.0.get_costs(editor).inline_threshold_multiplier.into();
        let (mut mapper, mut is_changed) = (ValueMapper::new(module), false);
        while let Some((inst, depth)) = worklist.pop() {
            let Some(call) = editor.call(inst).filter(|call| call.direct_callee(module).is_some()) else { continue };
            let Some(callee) = call.callee.as_global().and_then(|id| callees.get_callee(id)) else { continue };
            let id: GlobalId = callee.body.id();
            let summary = *tables.summaries.entry(id).or_insert_with(|| CalleeSummary::new(module, callee.body));
            let sets: [AttrSet; 2] =
                [editor.get_attributes(module), callee.attributes].map(|list| get_function_set(module, list));
            let (compatibility, merged_set) = *tables.attribute_pairs.entry(sets).or_insert_with(|| {
                (
                    check_compatibility(module, &self.0, [editor.id(), id], sets),
                    merge_attributes(module, sets[0], sets[1]),
                )
            });
            let growth: usize = editor.inst_id_bound() - first_new_index + summary.inst_count;
            let site = Site { editor, call, callee, summary, compatibility, depth, growth, is_recursive, multiplier };
            let decision = site.check_legality().and_then(|()| match site.is_mandatory() {
                true => Ok(()),
                false if IS_MANDATORY_ONLY => Err("it is not alwaysinline"),
                false => site.check_cost(&self.0, &mut tables.estimator),
            });
            let name = || module.global(id).name().escape_ascii();
            if let Err(reason) = decision {
                report.remark(RemarkKind::Missed, "NotInlined", editor, inst, || {
                    format!("kept the call of @{}: {reason}", name())
                });
                is_changed |= !IS_MANDATORY_ONLY && tables.importer.import_attributes(editor, inst, callee);
                continue;
            }
            report.remark(RemarkKind::Passed, "Inlined", editor, inst, || format!("inlined @{}", name()));
            report.count("calls inlined");
            if merged_set != sets[0] {
                let list = module.with_attr_set(editor.get_attributes(module), AttrSlot::Function, merged_set);
                editor.set_function_attributes(list);
            }
            if let Some(personality) = callee.body.get_personality(module).filter(|_| !editor.has_personality())
                && (summary.has_landing_pad || summary.has_funclet)
            {
                editor.set_personality(personality);
            }
            Expansion::inline_call(editor, &mut mapper, &mut tables.expansion, inst, callee.body, &summary);
            worklist.extend(tables.expansion.refined_calls.drain(..).map(|call| (call, depth + 1)));
            is_changed = true;
        }
        is_changed
    }
}

/// One call whose callee is readable.
struct Site<'a, 'm> {
    editor: &'a Editor<'m>,
    call: Call<'a>,
    callee: Callee<'a>,
    summary: CalleeSummary,
    compatibility: Compatibility,
    /// The number of inlined bodies that it is in.
    depth: u32,
    /// The number of instructions that this run would have added.
    growth: usize,
    is_recursive: bool,
    multiplier: i64,
}

/// The error is the reason for a remark.
type Decision = Result<(), &'static str>;

impl Site<'_, '_> {
    fn has_attribute(&self, kind: AttrKind) -> bool {
        self.call.has_attribute(self.editor.module, AttrSlot::Function, kind)
    }

    fn is_mandatory(&self) -> bool {
        self.has_attribute(AttrKind::AlwaysInline)
    }

    fn check_legality(&self) -> Decision {
        use AttrKind::*;
        let (editor, module, call, summary) = (self.editor, self.editor.module, &self.call, &self.summary);
        let global = module.global(self.callee.body.id());
        let (Some(callee_header), Some(caller_header)) = (global.as_function(), editor.global().as_function()) else {
            return Err("it is no function");
        };
        summary.obstruction.map_or(Ok(()), Err)?;
        let site_attributes = module.attributes_at(call.site.attributes, AttrSlot::Function);
        let is_forbidden: bool =
            site_attributes.has(NoInline) || !site_attributes.has(AlwaysInline) && self.has_attribute(NoInline);
        (!is_forbidden).ok_or("it is noinline")?;
        let is_special: bool =
            [Naked, PresplitCoroutine, ReturnsTwice, NoIpa].into_iter().any(|kind| self.has_attribute(kind));
        (!is_special && callee_header.prologue.is_none()).ok_or("its attributes exclude inlining")?;
        (!module.is_interposable(global)).ok_or("the linker may replace it")?;
        (call.site.conv == callee_header.conv).ok_or("the call has another calling convention")?;
        (matches!(editor.op(call.inst), Op::Call(_) | Op::Invoke(_)) && call.site.tail != Some(TailCallKind::MustTail))
            .ok_or("the call is a callbr or musttail")?;
        call.bundles().all(|(tag, _)| module.bytes(tag) == b"funclet").ok_or("the call has an operand bundle")?;
        (callee_header.gc.is_empty() || callee_header.gc == caller_header.gc)
            .ok_or("it has another garbage collector")?;
        (self.compatibility != Compatibility::Incompatible).ok_or("only one of the functions is strictfp")?;
        (self.depth < MAX_DEPTH && self.growth <= MAX_FORCED_GROWTH).ok_or("the caller has reached a size limit")?;
        self.check_arguments()?;
        if summary.has_landing_pad || summary.has_funclet {
            let [own, other] = [&**editor, self.callee.body].map(|body| body.get_personality(module));
            (own.is_none() || own == other).ok_or("it has another personality")?;
            let unwind_pad = call.targets.last().and_then(|target| editor.first_non_phi(target.as_block()?));
            let is_landing_pad = |pad: Inst| matches!(editor.op(pad), Op::LandingPad { .. }) && !summary.has_funclet;
            (call.bundle_shapes.is_empty() && unwind_pad.is_none_or(is_landing_pad))
                .ok_or("nesting exception funclets is not supported")?;
        }
        Ok(())
    }

    fn check_arguments(&self) -> Decision {
        let (module, call) = (self.editor.module, &self.call);
        for (index, &argument) in
            call.args.iter().enumerate().filter(|&(_, &argument)| self.editor.ty(argument).is_ptr())
        {
            let [at_site, declared] = [call.site.attributes, self.callee.attributes]
                .map(|list| module.attributes_at(list, AttrSlot::Param(index)));
            let has = |kind: AttrKind| at_site.has(kind) || declared.has(kind);
            (!has(AttrKind::InAlloca) && !has(AttrKind::Preallocated))
                .ok_or("an argument is inalloca or preallocated")?;
            if has(AttrKind::ByVal) {
                let is_on_stack =
                    self.editor.ty(argument).address_space() == Some(module.layout().alloca_address_space());
                let is_consistent =
                    !at_site.has(AttrKind::ByVal) || at_site.ty(AttrKind::ByVal) == declared.ty(AttrKind::ByVal);
                (is_on_stack && is_consistent).ok_or("a byval argument cannot be copied")?;
            }
        }
        Ok(())
    }

    fn check_cost(&self, settings: &OptSettings, estimator: &mut CostEstimator) -> Decision {
        let summary: &CalleeSummary = &self.summary;
        (self.compatibility == Compatibility::Equal
            || self.compatibility == Compatibility::FeatureSubset && !summary.has_vector_call)
            .ok_or("its attributes or target features differ from the caller's")?;
        (!summary.has_dynamic_alloca && summary.static_alloca_bytes <= MAX_STACK_BYTES[usize::from(self.is_recursive)])
            .ok_or("it uses too much stack")?;
        let call_cost: i64 = CALL_COST + INSTRUCTION_COST * (1 + self.call.args.len() as i64);
        let threshold: i64 = call_cost + if self.growth <= MAX_GROWTH { self.compute_threshold(settings) } else { 0 };
        if summary.cost <= threshold {
            return Ok(());
        }
        let facts: SmallVec<ValueFact, 8> =
            (0..).zip(self.call.args).map(|(index, &argument)| self.classify_argument(index, argument)).collect();
        let query = Query::new(self.editor.module, self.callee.body);
        (facts.iter().any(|&fact| fact != ValueFact::Unknown)
            && estimator.estimate_cost(query, &facts, threshold).is_some())
        .ok_or("its cost exceeds the threshold")
    }

    fn classify_argument(&self, index: u32, argument: Value) -> ValueFact {
        let query = Query::of(self.editor);
        if self.call.has_attribute(query.module, AttrSlot::Param(index as usize), AttrKind::ByVal) {
            ValueFact::StackAddress(index)
        } else if argument.is_constant() {
            ValueFact::Constant(argument)
        } else if !query.ty(argument).is_ptr() {
            ValueFact::Unknown
        } else if let Some((Op::Alloca(_), _)) = self.editor.defining_op(query.strip_offsets(argument).0) {
            ValueFact::StackAddress(index)
        } else if query.attribute_of(argument, AttrKind::NonNull).is_some() {
            ValueFact::NonNull
        } else {
            ValueFact::Unknown
        }
    }

    fn compute_threshold(&self, settings: &OptSettings) -> i64 {
        let (module, caller) = (self.editor.module, self.editor.function_attributes());
        let explicit: Option<i64> = settings.options.get_explicit(&THRESHOLD).map(i64::from);
        let mut threshold: i64 = explicit.unwrap_or(match settings.level {
            OptLevel::O3 => 250,
            OptLevel::Os => OPTSIZE_THRESHOLD,
            OptLevel::Oz => MINSIZE_THRESHOLD,
            _ => settings.options.number(&THRESHOLD).into(),
        });
        if explicit.is_none() {
            if caller.has(AttrKind::MinSize) {
                threshold = threshold.min(MINSIZE_THRESHOLD);
            } else if caller.has(AttrKind::OptSize) {
                threshold = threshold.min(OPTSIZE_THRESHOLD);
            }
        }
        if self.has_attribute(AttrKind::InlineHint) && !caller.has(AttrKind::MinSize) && !settings.level.is_for_size() {
            threshold = threshold.max(HINT_THRESHOLD);
        }
        let end: Option<Inst> = match self.call.targets {
            [normal, ..] => normal.as_block().and_then(|block| self.editor.last_inst(block)),
            [] => self.editor.last_inst(self.editor.block_of(self.call.inst)),
        };
        let is_cold: bool = self.has_attribute(AttrKind::Cold) || self.is_in_cold_block();
        if end.is_some_and(|end| self.editor.op(end) == Op::Unreachable) {
            threshold = 0;
        } else if is_cold {
            threshold = threshold.min(COLD_THRESHOLD);
        } else if self.summary.is_single_block {
            threshold += threshold / 2;
        }
        let is_last_call: bool =
            self.depth == 0 && self.callee.use_count == 1 && module.global(self.callee.body.id()).linkage.is_local();
        threshold * self.multiplier + if is_last_call && !is_cold { LAST_CALL_BONUS } else { 0 }
    }

    /// Whether the call is in a landing pad, or in a block that only an unlikely edge enters.
    fn is_in_cold_block(&self) -> bool {
        let (editor, block) = (self.editor, self.editor.block_of(self.call.inst));
        if editor.first_non_phi(block).is_some_and(|first| editor.op(first).is_exception_pad()) {
            return true;
        }
        let mut predecessors = editor.predecessors(block);
        let branch =
            predecessors.next().filter(|_| predecessors.next().is_none()).and_then(|source| editor.terminator(source));
        let get_weights = |branch: Inst| {
            let (Op::Br, &[_, if_true, _]) = (editor.op(branch), editor.operands(branch)) else { return None };
            let &[.., first, second] = editor.module.md_operands(editor.attachment(branch, MdKind::PROF)?) else {
                return None;
            };
            let (first, second) = (editor.module.md_as_u64(first)?, editor.module.md_as_u64(second)?);
            Some(if if_true == block.into() { (first, second) } else { (second, first) })
        };
        branch.and_then(get_weights).is_some_and(|(taken, other)| taken.saturating_mul(COLD_EDGE_RATIO) < other)
    }
}
