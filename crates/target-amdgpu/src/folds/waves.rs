//! Folds of cross-lane intrinsics.

use ir_analysis::{Candidate, Fold, FoldCx};
use ir_core::{AttrSet, AttrSlot, CastOp, FloatPredicate, IntPredicate, Intrinsic, Op, Type, Value};

use super::get_gpu_generation;

const BALLOT: Intrinsic = Intrinsic::named("amdgcn.ballot");
const FCMP: Intrinsic = Intrinsic::named("amdgcn.fcmp");
const ICMP: Intrinsic = Intrinsic::named("amdgcn.icmp");
const READFIRSTLANE: Intrinsic = Intrinsic::named("amdgcn.readfirstlane");
const READLANE: Intrinsic = Intrinsic::named("amdgcn.readlane");

/// The predicate code of `eq` in `amdgcn.icmp`. The codes of `amdgcn.fcmp` start at zero.
const FIRST_INT_PREDICATE: u64 = 32;

/// Folds a broadcast of a uniform value. A broadcast in another block does not count, because it may differ between
/// threads that exited a loop in different iterations.
pub(super) fn fold_broadcast(cx: &mut FoldCx<'_>, call: &Candidate) -> Option<Fold> {
    let value = call.args[0];
    let is_broadcast = matches!(cx.query().match_intrinsic_call(value), Some((READFIRSTLANE | READLANE, _)))
        && value.as_inst().is_some_and(|inst| cx.block_of(inst) == cx.block_of(call.inst));
    let may_be_thread_local = cx.module.constant_depth(value) > 0
        || value.as_global().is_some_and(|id| cx.module.global(id).thread_local.is_some());
    (is_broadcast || value.is_constant() && !may_be_thread_local).then(|| Fold::replace("AmdgpuUniform", value))?
}

pub(super) fn fold_ballot(cx: &mut FoldCx<'_>, call: &Candidate) -> Option<Fold> {
    if cx.query().get_scalar_bits(call.args[0]) == Some(0) {
        return Fold::replace("AmdgpuBallot", cx.module.zero(call.ty));
    }
    find_wave_size(cx).filter(|&size| size == 32 && call.ty == Type::I64)?;
    let narrow = cx.intrinsic(BALLOT, &[Type::I32], &call.args);
    Fold::replace("AmdgpuBallot", cx.cast(CastOp::ZExt, narrow, call.ty))
}

pub(super) fn fold_vote(call: &Candidate) -> Option<Fold> {
    call.args[0].is_constant().then(|| Fold::replace("AmdgpuVote", call.args[0]))?
}

pub(super) fn fold_kill(call: &Candidate) -> Option<Fold> {
    (call.args[0] == Value::TRUE).then(|| Fold::erase("AmdgpuKill"))?
}

/// Finds the number of threads in a wave, if the features or the GPU determine it.
fn find_wave_size(cx: &FoldCx<'_>) -> Option<i64> {
    let features = cx.string_attribute("target-features").unwrap_or_default().split(|&byte| byte == b',');
    let mut sizes = features.filter(|feature| feature.get(1..).is_some_and(|name| name.starts_with(b"wavefrontsize")));
    match (sizes.next(), sizes.next(), get_gpu_generation(cx)) {
        (Some(b"+wavefrontsize32"), None | Some(b"-wavefrontsize64"), _) | (None, _, 10..) => Some(32),
        (Some(b"+wavefrontsize64"), None | Some(b"-wavefrontsize32"), _) | (None, _, 6..10) => Some(64),
        _ => None,
    }
}

pub(super) fn fold_wave_size(cx: &mut FoldCx<'_>, call: &Candidate) -> Option<Fold> {
    #[derive(PartialEq, Eq, Hash)]
    struct WaveSizeKey(AttrSet);
    let key = WaveSizeKey(cx.module.attr_set_at(cx.global().attributes, AttrSlot::Function));
    Fold::replace("AmdgpuWaveSize", cx.module.const_int(call.ty, cx.module.memoize(key, || find_wave_size(cx))?))
}

/// Folds `mbcnt.hi`, which adds a count of the lanes from 32 up.
pub(super) fn fold_mbcnt_hi(cx: &mut FoldCx<'_>, call: &Candidate) -> Option<Fold> {
    (find_wave_size(cx)? == 32).then(|| Fold::replace("AmdgpuWaveSize", call.args[1]))?
}

/// Folds `icmp` and `fcmp`, which return a bit for each active thread in which the comparison holds.
pub(super) fn fold_compare(cx: &mut FoldCx<'_>, call: &Candidate) -> Option<Fold> {
    let (query, &[left, right, code]) = (cx.query(), &call.args[..]) else { return None };
    let op = match (call.intrinsic? == ICMP, query.uint(code)?) {
        (true, code) => Op::ICmp(*IntPredicate::ALL.get(code.checked_sub(FIRST_INT_PREDICATE)? as usize)?),
        (false, code) => Op::FCmp(*FloatPredicate::ALL.get(code as usize)?),
    };
    if left.is_constant() && right.is_constant() {
        let holds =
            query.fold_constants(op, Default::default(), Type::I1, &[left, right]).filter(|_| !cx.is_strict_fp())?;
        return Fold::replace("AmdgpuCompare", cx.intrinsic(BALLOT, &[call.ty], &[holds]));
    }
    // A test of an extended comparison for true or false is that comparison, or its inverse.
    let (extended, tested) = if left.is_constant() { (right, left) } else { (left, right) };
    let (Op::ICmp(test @ (IntPredicate::Eq | IntPredicate::Ne)), (Op::Cast(extend), &[condition])) =
        (op, query.operation(extended)?)
    else {
        return None;
    };
    let true_value = match extend {
        CastOp::ZExt => 1,
        CastOp::SExt => -1,
        _ => return None,
    };
    let is_true = query.is_int(tested, true_value);
    let inverts = (is_true || query.is_zero(tested)).then_some(is_true == (test == IntPredicate::Ne))?;
    let (intrinsic, code, signed, operands) = match query.operation(condition)? {
        (Op::ICmp(predicate), &[a, b]) => (
            ICMP,
            FIRST_INT_PREDICATE + if inverts { predicate.inverse() } else { predicate } as u64,
            predicate.is_signed(),
            [a, b],
        ),
        (Op::FCmp(predicate), &[a, b]) => (FCMP, predicate as u64 ^ if inverts { 15 } else { 0 }, false, [a, b]),
        _ => return None,
    };
    let ty = match query.ty(operands[0]) {
        ty @ (Type::HALF | Type::FLOAT | Type::DOUBLE) => ty,
        ty => Type::int(ty.int_bits().filter(|bits| (2..=64).contains(bits))?.next_power_of_two().max(16)),
    };
    let [a, b] = operands.map(|operand| cx.resize(operand, ty, signed));
    let code = cx.module.const_int(Type::I32, code as i64);
    Fold::replace("AmdgpuCompare", cx.intrinsic(intrinsic, &[call.ty, ty], &[a, b, code]))
}
