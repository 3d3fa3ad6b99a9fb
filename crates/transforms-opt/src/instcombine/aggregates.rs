//! Folds of `extractvalue` and `insertvalue`, and of the instructions that extract, insert and shuffle vector lanes.

use ir_analysis::{Fold, FoldCx};
use ir_core::{Inst, InstFlags, Op, Type, Value};
use smallvec::SmallVec;

use super::emit::{Emit, NO_FLAGS};
use super::patterns::is_division;

/// The maximum length of a chain of `insertvalue`s that is searched.
const MAX_CHAIN_LENGTH: usize = 8;

pub(super) fn fold_extract_value(cx: &mut FoldCx<'_>, inst: Inst) -> Option<Fold> {
    let (q, ty) = (cx.query(), cx.ty(inst));
    let (&aggregate, indices) = cx.operands(inst).split_first()?;
    let with_indices = |source: Value, indices: &[Value]| -> SmallVec<Value, 4> {
        std::iter::once(source).chain(indices.iter().copied()).collect()
    };
    let operands: SmallVec<Value, 4> = match cx.defining_op(aggregate)? {
        (Op::InsertValue, [rest, member, inserted @ ..]) => match indices.strip_prefix(inserted) {
            Some(remaining) if !remaining.is_empty() => with_indices(*member, remaining),
            None if !inserted.starts_with(indices) => with_indices(*rest, indices),
            _ => return None,
        },
        (Op::Select, &[condition, a, b]) => {
            let simplify =
                |arm: Value| q.simplify_operation(Op::ExtractValue, NO_FLAGS, ty, &with_indices(arm, indices));
            let (if_true, if_false) = (simplify(a)?, simplify(b)?);
            return Fold::replace("IntoSelect", cx.emit_select_like(aggregate, false, [condition, if_true, if_false]));
        }
        _ => return None,
    };
    Fold::replace("BypassedInsert", cx.fold_or_create_inst(Op::ExtractValue, NO_FLAGS, ty, &operands))
}

pub(super) fn fold_insert_value(cx: &mut FoldCx<'_>, inst: Inst) -> Option<Fold> {
    let (q, ty) = (cx.query(), cx.ty(inst));
    let &[rest, member, index] = cx.operands(inst) else { return None };
    if q.module.is_poison(member) {
        return Fold::replace("PoisonMember", rest);
    } else if let Some((Op::InsertValue, &[inner_rest, _, inner_index])) = cx.defining_op(rest)
        && inner_index == index
    {
        cx.replace_operand(inst, 0, inner_rest);
        return Fold::changed("OverwrittenMember");
    }
    // An aggregate whose members are all those of `source` is `source`.
    let (Op::ExtractValue, &[source, _]) = cx.defining_op(member)? else { return None };
    let count: u64 =
        q.module.element_count(ty).filter(|&count| count <= MAX_CHAIN_LENGTH as u64 && q.ty(source) == ty)?;
    let (mut aggregate, mut missing): (Value, u32) = (inst.into(), (1 << count) - 1);
    for _ in 0..count {
        let Some((Op::InsertValue, &[rest, member, index])) = cx.defining_op(aggregate) else { break };
        (cx.defining_op(member)? == (Op::ExtractValue, &[source, index][..])).then_some(())?;
        (aggregate, missing) = (rest, missing & !(1 << q.uint(index)?));
    }
    (missing == 0 || aggregate == source).then(|| Fold::replace("RebuiltAggregate", source))?
}

pub(super) fn fold_extract_element(cx: &mut FoldCx<'_>, inst: Inst) -> Option<Fold> {
    let (q, ty, vector) = (cx.query(), cx.ty(inst), cx.operand(inst, 0));
    let lane_count: u32 = q.get_all_lanes(vector)?.count_ones();
    let lane: u32 = q.uint(cx.operand(inst, 1)).filter(|&lane| lane < lane_count.into())? as u32;
    match cx.defining_op(vector)? {
        (Op::InsertElement, &[rest, _, index]) if q.uint(index)? != lane.into() => {
            Fold::replace("BypassedInsert", cx.extract_element(rest, lane))
        }
        (Op::ShuffleVector, &[first, second, mask]) => {
            let (source_lane, source_count) =
                (q.shuffle_mask(mask)?[lane as usize]?, q.module.as_vector(q.ty(first))?.len);
            let source: Value = if source_lane < source_count { first } else { second };
            Fold::replace("BypassedShuffle", cx.extract_element(source, source_lane % source_count))
        }
        (op @ Op::Binary(binary), &[a, b]) if q.has_one_use(vector) && !is_division(binary) => {
            [a, b].into_iter().any(|operand| q.lane(operand, lane.into()).is_some()).then_some(())?;
            let flags: InstFlags = q.flags(vector);
            let lanes: [Value; 2] = [a, b].map(|operand| cx.extract_element(operand, lane));
            Fold::replace("Scalarized", cx.fold_or_create_inst(op, flags, ty, &lanes))
        }
        _ => None,
    }
}

/// Bypasses the insertion that `inst` overwrites.
pub(super) fn fold_insert_element(cx: &mut FoldCx<'_>, inst: Inst) -> Option<Fold> {
    let (Op::InsertElement, &[rest, _, index]) = cx.defining_op(cx.operand(inst, 0))? else { return None };
    (index == cx.operand(inst, 2) && cx.query().uint(index).is_some()).then(|| cx.replace_operand(inst, 0, rest))?;
    Fold::changed("OverwrittenMember")
}

/// Merges a shuffle that reads only its first operand with the shuffle that defines it, if the inner one is a splat or
/// the result is an identity. An arbitrary new mask may be more expensive than the two.
pub(super) fn fold_shuffle(cx: &mut FoldCx<'_>, inst: Inst) -> Option<Fold> {
    let q = cx.query();
    let (Op::ShuffleVector, &[first, second, inner_mask]) = cx.defining_op(cx.operand(inst, 0))? else { return None };
    let (inner, outer) = (q.shuffle_mask(inner_mask)?, q.shuffle_mask(cx.operand(inst, 2))?);
    let compose = |lane: &Option<u32>| lane.map_or(Some(None), |lane| inner.get(lane as usize).copied());
    let mask: SmallVec<Option<u32>, 16> = outer.iter().map(compose).collect::<Option<_>>()?;
    let source_type: Type = q.ty(first);
    let is_identity: bool =
        source_type == q.ty(inst) && (0..).zip(&mask).all(|(index, lane)| lane.is_none_or(|lane| lane == index));
    (is_identity || mask.iter().flatten().all(|&lane| lane == 0)).then_some(())?;
    Fold::replace("MergedShuffles", cx.shuffle(first, second, mask))
}
