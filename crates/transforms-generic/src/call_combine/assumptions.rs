//! Folds of `llvm.assume`.

use ir_analysis::{Candidate, Fold, FoldCx};
use ir_core::{IntPredicate, MdKind, Op, Value};
use smallvec::SmallVec;

pub(super) fn fold(cx: &mut FoldCx<'_>, call: &Candidate) -> Option<Fold> {
    let (q, condition) = (cx.query(), call.args[0]);
    if condition == Value::FALSE || cx.module.is_undef_or_poison(condition) {
        return Fold::undefined("Contradiction");
    } else if !cx.call(call.inst)?.bundle_shapes.is_empty() {
        return None;
    } else if q.known_bits(condition).ones.is_one() {
        return Fold::erase("KnownAlready");
    }
    split_condition(cx, call).or_else(|| fold_non_null_load(cx, call))
}

/// assume(a && b) -> assume(a); assume(b), and assume(!(a || b)) -> assume(!a); assume(!b)
fn split_condition(cx: &mut FoldCx<'_>, call: &Candidate) -> Option<Fold> {
    /// The maximum number of subconditions. They can be shared, so splitting without a limit could take exponential
    /// time.
    const MAX_PARTS: usize = 256;
    let q = cx.query();
    let (mut worklist, mut visited, mut parts) =
        (SmallVec::<_, 4>::from([(call.args[0], true)]), Vec::new(), Vec::new());
    while let Some((condition, holds)) = worklist.pop() {
        let (condition, holds) = q.match_not(condition).map_or((condition, holds), |inner| (inner, !holds));
        match q.logical(holds, condition) {
            None if visited.is_empty() => return None,
            _ if visited.len() == MAX_PARTS => return None,
            _ if visited.contains(&(condition, holds)) => continue,
            Some([a, b]) => worklist.extend([(b, holds), (a, holds)]),
            None => parts.push((condition, holds)),
        }
        visited.push((condition, holds));
    }
    for (part, holds) in parts {
        let part = if holds { part } else { cx.not(part) };
        cx.call_in_place(call.callee.as_global()?, &[part]);
    }
    Fold::erase("SplitAssumption")
}

/// assume(load != null) -> `!nonnull` and `!noundef` on the load. With `!nonnull` alone, null would be `poison` rather
/// than undefined behaviour.
fn fold_non_null_load(cx: &mut FoldCx<'_>, call: &Candidate) -> Option<Fold> {
    let q = cx.query();
    let (IntPredicate::Ne, pointer, null) = q.icmp(call.args[0])? else { return None };
    let load = pointer.as_inst().filter(|&inst| matches!(cx.op(inst), Op::Load(_)))?;
    if !cx.allows_nonnull(cx.ty(pointer)) || !q.is_zero(null) || !q.is_guaranteed_to_reach(load, call.inst) {
        return None;
    }
    let empty = cx.module.md_tuple(&[]);
    cx.set_attachment(load, MdKind::NONNULL, empty);
    cx.set_attachment(load, MdKind::NOUNDEF, empty);
    Fold::erase("NonNullLoad")
}
