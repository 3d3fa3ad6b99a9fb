//! `call-combine`, and `simplify` and `dce`, which run only its first steps.
//!
//! [`driver`] owns the worklist. Each other module is a family of folds: small functions that inspect one instruction
//! and return a [`Fold`] or `None`.

mod allocations;
mod assumptions;
mod bit_counts;
mod bit_moves;
mod call_site;
mod copies;
mod driver;
mod float;
mod integer;
mod library;
mod markers;
mod masked;
mod memory;
mod signature;
mod trampoline;
mod users;

use std::sync::Arc;

pub use driver::{CombineTables, InstructionFolds};
use driver::{Driver, Scope};
use ir_analysis::{
    Candidate, Fold, FoldCx, TargetCombine, classify_float_min_max, classify_int_min_max, get_checked_operation,
    get_rounding_mode,
};
use ir_core::{AttrSlot, Editor, Intrinsic, Op, TailCallKind, Type, Use};
use ir_transform_utils::{Optimization, OptimizationContext, impl_function_pass};

/// Folds calls, intrinsics and library calls, in addition to the work of [`Simplify`]. It never changes the
/// control-flow graph.
#[derive(Clone, Default)]
pub struct CallCombine {
    target: Option<Arc<dyn TargetCombine>>,
}

impl CallCombine {
    /// Creates the pass, with the folds of `target` if there is one.
    pub fn new(target: Option<Arc<dyn TargetCombine>>) -> CallCombine {
        CallCombine { target }
    }
}

impl Optimization for CallCombine {
    const NAME: &'static str = "call-combine";
    type Scratch = CombineTables;

    fn optimize(&self, editor: &mut Editor<'_>, context: OptimizationContext<'_, CombineTables>) -> bool {
        Driver::run(editor, context, Scope::Calls, self.target.as_deref(), None)
    }
}

/// Replaces instructions by constants and by existing values, and erases dead ones. It creates no instruction.
#[derive(Clone, Copy, Debug, Default)]
pub struct Simplify;

impl Optimization for Simplify {
    const NAME: &'static str = "simplify";
    type Scratch = CombineTables;

    fn optimize(&self, editor: &mut Editor<'_>, context: OptimizationContext<'_, CombineTables>) -> bool {
        Driver::run(editor, context, Scope::Simplification, None, None)
    }
}

/// Erases the instructions that are unused and have no side effects.
#[derive(Clone, Copy, Debug, Default)]
pub struct Dce;

impl Optimization for Dce {
    const NAME: &'static str = "dce";
    type Scratch = CombineTables;

    fn optimize(&self, editor: &mut Editor<'_>, context: OptimizationContext<'_, CombineTables>) -> bool {
        Driver::run(editor, context, Scope::DeadCode, None, None)
    }
}

impl_function_pass!(CallCombine, Simplify, Dce);

/// Runs the folds of [`CallCombine`] and `instruction_folds` on one worklist, in a single iteration over the function.
/// Returns whether the function changed.
pub fn combine_instructions(
    editor: &mut Editor<'_>,
    context: OptimizationContext<'_, CombineTables>,
    target: Option<&dyn TargetCombine>,
    instruction_folds: InstructionFolds,
) -> bool {
    Driver::run(editor, context, Scope::Calls, target, Some(instruction_folds))
}

/// Tries the folds that apply to `call`, which is a `call`, `invoke` or `callbr`.
fn fold_call(cx: &mut FoldCx<'_>, call: &Candidate, target: Option<&dyn TargetCombine>) -> Option<Fold> {
    // Nothing may come between a `musttail` call and its `ret`, and `callbr` has targets that a fold would lose.
    if call.site.tail == Some(TailCallKind::MustTail) || matches!(cx.op(call.inst), Op::CallBr(..)) {
        return None;
    }
    let is_reserved = call.callee.as_global().is_some_and(|id| cx.module.global(id).name().starts_with(b"llvm."));
    if !is_reserved {
        return cx
            .try_fold(|cx| call_site::fold_undefined_callee(cx, call))
            .or_else(|| cx.try_fold(|cx| signature::fold(cx, call)))
            .or_else(|| cx.try_fold(|cx| trampoline::fold(cx, call)))
            .or_else(|| cx.try_fold(|cx| allocations::fold(cx, call)))
            .or_else(|| cx.try_fold(|cx| library::fold(cx, call)))
            .or_else(|| call_site::fold_returned_argument(cx, call));
    }
    let view = cx.call(call.inst).filter(|view| view.targets.is_empty() && view.direct_callee(cx.module).is_some())?;
    // An operand bundle may have any semantics, so only `funclet` bundles and those of `llvm.assume` are accepted.
    let has_plain_bundles = view.bundles().all(|(tag, _)| cx.module.bytes(tag) == b"funclet");
    let is_known = has_plain_bundles || call.intrinsic == Some(Intrinsic::ASSUME);
    let generic =
        call.intrinsic.filter(|_| is_known).and_then(|intrinsic| cx.try_fold(|cx| fold_intrinsic(cx, call, intrinsic)));
    generic.or_else(|| {
        let target = target?;
        cx.try_fold(|cx| target.fold_call(cx, call)).or_else(|| simplify_undemanded_lanes(cx, call, target))
    })
}

fn fold_intrinsic(cx: &mut FoldCx<'_>, call: &Candidate, intrinsic: Intrinsic) -> Option<Fold> {
    match intrinsic {
        _ if memory::classify_memory_intrinsic(intrinsic).is_some() => memory::fold(cx, call, intrinsic),
        Intrinsic::LIFETIME_START => None,
        Intrinsic::LIFETIME_END | Intrinsic::VA_END => markers::fold_empty_range(cx, call, intrinsic),
        Intrinsic::STACKRESTORE => markers::fold_stack_restore(cx, call),
        Intrinsic::EXPERIMENTAL_GC_RELOCATE => markers::fold_gc_relocate(cx, call),
        Intrinsic::ASSUME => assumptions::fold(cx, call),
        Intrinsic::MASKED_LOAD => masked::fold_load(cx, call),
        Intrinsic::MASKED_STORE => masked::fold_store(cx, call),
        Intrinsic::MASKED_GATHER => masked::fold_gather(cx, call),
        Intrinsic::MASKED_SCATTER => masked::fold_scatter(cx, call),
        _ if cx.is_strict_fp() && call.args.iter().any(|&arg| cx.module.scalar_type(cx.ty(arg)).is_float()) => None,
        _ => fold_constant_to_second(cx, call, intrinsic)
            .or_else(|| cx.try_fold(|cx| fold_arithmetic(cx, call, intrinsic)))
            .or_else(|| fold_select_of_constants(cx, call, intrinsic)),
    }
}

fn fold_arithmetic(cx: &mut FoldCx<'_>, call: &Candidate, intrinsic: Intrinsic) -> Option<Fold> {
    match intrinsic {
        Intrinsic::BSWAP | Intrinsic::BITREVERSE => bit_moves::fold_reversal(cx, call, intrinsic),
        Intrinsic::FSHL | Intrinsic::FSHR => bit_moves::fold_funnel_shift(cx, call, intrinsic),
        Intrinsic::CTLZ | Intrinsic::CTTZ => bit_counts::fold_ctlz_cttz(cx, call, intrinsic),
        Intrinsic::CTPOP => bit_counts::fold_ctpop(cx, call),
        Intrinsic::ABS => integer::fold_abs(cx, call),
        Intrinsic::FABS => float::fold_fabs(cx, call),
        Intrinsic::COPYSIGN => float::fold_copysign(cx, call),
        Intrinsic::FMA | Intrinsic::FMULADD => float::fold_fma(cx, call),
        Intrinsic::POWI => float::fold_powi(cx, call),
        Intrinsic::COS | Intrinsic::COSH => float::fold_even_function(cx, call),
        Intrinsic::POW | Intrinsic::EXP2 => library::fold_intrinsic(cx, call),
        Intrinsic::SQRT => float::fold_sqrt(cx, call),
        _ if get_checked_operation(intrinsic).is_some() && call.ty.is_struct() => {
            integer::fold_with_overflow(cx, call, intrinsic)
        }
        _ if get_checked_operation(intrinsic).is_some() => integer::fold_saturating(cx, call, intrinsic),
        _ if classify_int_min_max(intrinsic).is_some() => integer::fold_min_max(cx, call, intrinsic),
        _ if classify_float_min_max(intrinsic).is_some() => float::fold_min_max(cx, call, intrinsic),
        _ if get_rounding_mode(intrinsic).is_some() => float::fold_extended_arguments(cx, call, intrinsic),
        _ => None,
    }
}

/// m(C, x) -> m(x, C); the parameter attributes are swapped too.
fn fold_constant_to_second(cx: &mut FoldCx<'_>, call: &Candidate, intrinsic: Intrinsic) -> Option<Fold> {
    let (module, &[first, second]) = (cx.module, call.args.first_chunk()?);
    if !first.is_constant() || second.is_constant() || !ir_analysis::is_commutative(intrinsic) {
        return None;
    }
    cx.set_operand(call.inst, 1, second);
    cx.set_operand(call.inst, 2, first);
    cx.edit_attributes(call.inst, |list| {
        let [a, b] = [0, 1].map(|index| module.attr_set_at(list, AttrSlot::Param(index)));
        module.with_attr_set(module.with_attr_set(list, AttrSlot::Param(0), b), AttrSlot::Param(1), a)
    });
    Fold::changed("ConstantSecond")
}

/// f(select c, C1, C2) -> select c, f(C1), f(C2)
fn fold_select_of_constants(cx: &mut FoldCx<'_>, call: &Candidate, intrinsic: Intrinsic) -> Option<Fold> {
    let (q, position) = (cx.query(), call.args.iter().position(|arg| !arg.is_constant())?);
    let [condition, arms @ ..] = q.select(call.args[position])?;
    let is_lanewise = cx.ty(condition) == Type::I1
        || intrinsic != Intrinsic::VECTOR_REVERSE && cx.ty(condition) == cx.module.with_scalar(call.ty, Type::I1);
    let [if_true, if_false] = arms.map(|arm| {
        let mut args = call.args.clone();
        args[position] = arm;
        q.fold_intrinsic(intrinsic, call.ty, &args).filter(|_| is_lanewise)
    });
    Fold::replace("SelectOfConstants", cx.select(condition, if_true?, if_false?))
}

/// Simplifies the vector arguments of a target's intrinsic for their demanded lanes.
fn simplify_undemanded_lanes(cx: &mut FoldCx<'_>, call: &Candidate, target: &dyn TargetCombine) -> Option<Fold> {
    let (index, simpler) = call.args.iter().enumerate().find_map(|(index, &arg)| {
        let q = Some(cx.query()).filter(|q| q.ty(arg).is_vector())?;
        // Most intrinsics demand all lanes regardless of their users, which then need not be inspected.
        (target.get_demanded_lanes(q, &cx.call(call.inst)?, index, 0) != ir_analysis::ALL_LANES).then_some(())?;
        let lanes = q.compute_demanded_lanes_of_use(Use { user: call.inst, index: index + 1 }, Some(target));
        Some((index, cx.simplify_for_lanes(arg, lanes)?))
    })?;
    cx.set_argument(index, simpler);
    Fold::changed("UnreadLanes")
}
