//! Folds of PHIs.

use ir_analysis::{Fold, FoldCx};
use ir_core::{Block, InsertPoint, Inst, InstFlags, Md, Op, Type, Value};
use smallvec::SmallVec;

use super::patterns::{Patterns, is_division};

/// A PHI with more entries is not folded.
pub(super) const MAX_PHI_ENTRIES: usize = 32;
/// The maximum number of instructions in a dead cycle, and of PHIs that are searched for their only input.
const MAX_CYCLE_LENGTH: usize = 8;
/// An aggregate PHI with more users is not split.
const MAX_EXTRACTS: usize = 8;

type Entries = SmallVec<(Value, Block), 8>;

/// Returns whether `from` is reachable and precedes `to` in reverse postorder.
pub(super) fn is_forward_edge(cx: &FoldCx<'_>, from: Block, to: Block) -> bool {
    let cfg = cx.analyses().cfg(cx);
    cfg.reverse_postorder_number(from).zip(cfg.reverse_postorder_number(to)).is_some_and(|(from, to)| from < to)
}

pub(super) fn fold_phi(cx: &mut FoldCx<'_>, phi: Inst) -> Option<Fold> {
    if is_in_dead_cycle(cx, phi) {
        return Fold::replace("DeadCycle", cx.module.poison(cx.ty(phi)));
    }
    (4..=2 * MAX_PHI_ENTRIES).contains(&cx.operands(phi).len()).then_some(())?;
    fold_single_input(cx, phi)
        .or_else(|| split_aggregate(cx, phi))
        .or_else(|| fold_same_operation(cx, phi))
        .or_else(|| fold_exception_members(cx, phi))
        .or_else(|| fold_to_condition(cx, phi))
}

/// Returns whether a chain of single uses without side effects leads from `phi` back to it.
fn is_in_dead_cycle(cx: &FoldCx<'_>, phi: Inst) -> bool {
    let find_next = |&inst: &Inst| {
        cx.only_use(inst).map(|only| only.user).filter(|&user| match cx.op(user) {
            Op::Binary(op) => !is_division(op),
            op => matches!(op, Op::Phi | Op::Gep(_) | Op::Cast(_) | Op::Select | Op::InsertValue),
        })
    };
    std::iter::successors(find_next(&phi), find_next).take(MAX_CYCLE_LENGTH).any(|inst| inst == phi)
}

/// Replaces `phi` by the only value, apart from `undef` and `poison`, that reaches it directly or through other PHIs.
fn fold_single_input(cx: &mut FoldCx<'_>, phi: Inst) -> Option<Fold> {
    let (q, module) = (cx.query(), cx.module);
    let mut web: SmallVec<Inst, MAX_CYCLE_LENGTH> = SmallVec::from([phi]);
    let (mut input, mut has_undef, mut index): (Option<Value>, bool, usize) = (None, false, 0);
    while let Some(&member) = web.get(index) {
        (cx.operands(member).len() <= 2 * MAX_PHI_ENTRIES).then_some(())?;
        for (value, _) in cx.incoming(member) {
            match value.as_inst().filter(|&inst| cx.op(inst) == Op::Phi) {
                Some(inst) if web.contains(&inst) => {}
                Some(inst) => (web.len() < MAX_CYCLE_LENGTH).then(|| web.push(inst))?,
                None if value.is_constant() && module.is_undef_or_poison(value) => {
                    has_undef |= !module.is_poison(value)
                }
                None => (*input.get_or_insert(value) == value).then_some(())?,
            }
        }
        index += 1;
    }
    let input: Value = input?;
    // In a cycle, another PHI may hold the value that an instruction had in an earlier iteration.
    let dominates_web: bool = web.iter().all(|&member| {
        let block: Block = cx.block_of(member);
        input.as_inst().is_none_or(|inst| cx.block_of(inst) != block)
            && cx.first_non_phi(block).is_some_and(|first| q.is_available_at(input, first))
    });
    (dominates_web && (!has_undef || q.is_well_defined(input, &[]))).then(|| Fold::replace("SingleInput", input))?
}

/// Replaces each `extractvalue` of `phi` by a PHI of that member, if there is no other user.
fn split_aggregate(cx: &mut FoldCx<'_>, phi: Inst) -> Option<Fold> {
    cx.ty(phi).is_aggregate().then_some(())?;
    let mut extracts: SmallVec<Inst, MAX_EXTRACTS> = cx.users(phi).take(MAX_EXTRACTS + 1).collect();
    (extracts.len() <= MAX_EXTRACTS && extracts.iter().all(|&user| cx.op(user) == Op::ExtractValue)).then_some(())?;
    extracts.sort_unstable_by_key(|extract| extract.as_u32());
    let entries: Entries = cx.incoming(phi).collect();
    let is_assembled =
        |value: Value| value.is_constant() || matches!(cx.defining_op(value), Some((Op::InsertValue, _)));
    let can_extract = |&(value, block): &(Value, Block)| {
        cx.terminator(block).is_some_and(|end| value != end.into() && !cx.op(end).is_exception_pad())
    };
    (entries.iter().any(|entry| is_assembled(entry.0)) && entries.iter().all(can_extract)).then_some(())?;
    for extract in extracts {
        let (ty, mut operands): (Type, SmallVec<Value, 4>) = (cx.ty(extract), cx.operands(extract).into());
        let mut members: Entries = SmallVec::new();
        // Replacing an earlier `extractvalue` may have changed the entries.
        for (aggregate, block) in cx.incoming(phi).collect::<Entries>() {
            operands[0] = aggregate;
            cx.position = InsertPoint::Before(cx.terminator(block)?);
            let of_same_edge: Option<Value> = members.iter().find(|entry| entry.1 == block).map(|entry| entry.0);
            let member: Value = of_same_edge
                .unwrap_or_else(|| cx.fold_or_create_inst(Op::ExtractValue, InstFlags::empty(), ty, &operands));
            members.push((member, block));
        }
        cx.position = InsertPoint::Before(phi);
        let member_phi: Value = cx.phi(ty, &members).into();
        cx.take_name(member_phi, extract);
        cx.replace_and_requeue_users(extract, member_phi);
    }
    Fold::erase("SplitAggregate")
}

/// phi(a.i, b.i) -> phi(a, b).i for the results of `landingpad`s, so that a `resume` needs no `insertvalue`
fn fold_exception_members(cx: &mut FoldCx<'_>, phi: Inst) -> Option<Fold> {
    let (Op::ExtractValue, &[first, index]) = cx.defining_op(cx.operand(phi, 0))? else { return None };
    let (block, ty) = (cx.block_of(phi), cx.ty(first));
    let find_aggregate = |(member, predecessor): (Value, Block)| match cx.defining_op(member)? {
        (Op::ExtractValue, &[aggregate, other_index]) if other_index == index && cx.ty(aggregate) == ty => {
            let is_exception: bool = matches!(cx.defining_op(aggregate)?.0, Op::LandingPad { .. } | Op::Phi);
            let is_only_user: bool = cx.users(member).all(|user| user == phi);
            (is_exception && is_only_user && is_forward_edge(cx, predecessor, block))
                .then_some((aggregate, predecessor))
        }
        _ => None,
    };
    let entries: Entries = cx.incoming(phi).map(find_aggregate).collect::<Option<_>>()?;
    let position: Inst = cx.first_non_phi(block).filter(|&inst| !cx.op(inst).is_exception_pad())?;
    let is_equal = |&other: &Inst| cx.ty(other) == ty && cx.incoming(other).all(|entry| entries.contains(&entry));
    let existing: Option<Inst> = cx.phis(block).take(MAX_PHI_ENTRIES).find(is_equal);
    let operands: [Value; 2] = [existing.unwrap_or_else(|| cx.phi(ty, &entries)).into(), index];
    cx.position = InsertPoint::BeforeDebugRecords(position);
    Fold::replace("CommonOperation", cx.fold_or_create_inst(Op::ExtractValue, InstFlags::empty(), ty, &operands))
}

/// phi(f(a, x), f(b, x)) -> f(phi(a, b), x)
fn fold_same_operation(cx: &mut FoldCx<'_>, phi: Inst) -> Option<Fold> {
    let (q, block, ty) = (cx.query(), cx.block_of(phi), cx.ty(phi));
    let first: Inst = cx.operand(phi, 0).as_inst()?;
    let op: Op = cx.op(first);
    matches!(op, Op::Cast(_) | Op::Binary(_) | Op::ICmp(_) | Op::InsertValue).then_some(())?;
    let mut operands: SmallVec<Value, 4> = cx.operands(first).into();
    let (mut flags, mut location, mut is_varying) = (cx.flags(first), cx.location(first), [false; 2]);
    for (value, _) in cx.incoming(phi) {
        let inst: Inst = value.as_inst().filter(|&inst| cx.op(inst) == op && q.has_one_use(value))?;
        let others: &[Value] = cx.operands(inst);
        (others.get(2..) == operands.get(2..) && q.ty(others[0]) == q.ty(operands[0])).then_some(())?;
        for (index, (&other, &operand)) in others.iter().zip(&operands).take(2).enumerate() {
            is_varying[index] |= other != operand;
            // A constant operand is cheaper than a variable one, and other folds need it.
            (other == operand || op == Op::InsertValue || !other.is_constant() && !operand.is_constant())
                .then_some(())?;
        }
        flags &= cx.flags(inst);
        location = if cx.location(inst) == location { location } else { Md::NULL };
    }
    let position: Inst = cx.first_non_phi(block).filter(|&inst| !cx.op(inst).is_exception_pad())?;
    let is_profitable: bool = match op {
        Op::Cast(_) => q.ty(operands[0]).is_int() && q.is_profitable_type_change(ty, q.ty(operands[0])),
        _ => op == Op::InsertValue || is_varying != [true, true],
    };
    (is_profitable && cx.incoming(phi).all(|(_, predecessor)| is_forward_edge(cx, predecessor, block))).then_some(())?;
    for index in (0..2).filter(|&index| is_varying[index]) {
        let entries: Entries =
            cx.incoming(phi).filter_map(|(value, from)| Some((cx.operand(value.as_inst()?, index), from))).collect();
        let operand_type: Type = cx.ty(operands[index]);
        operands[index] = cx.phi(operand_type, &entries).into();
    }
    (cx.position, cx.location) = (InsertPoint::BeforeDebugRecords(position), location);
    Fold::replace("CommonOperation", cx.fold_or_create_inst(op, flags, ty, &operands))
}

/// Replaces a PHI of constants by the condition of the dominating `br` or `switch`, if it equals that on every edge.
fn fold_to_condition(cx: &mut FoldCx<'_>, phi: Inst) -> Option<Fold> {
    let (block, ty) = (cx.block_of(phi), cx.ty(phi));
    (ty.is_int() && cx.incoming(phi).all(|(value, _)| cx.module.as_int(value).is_some())).then_some(())?;
    let (cfg, dominators) = (cx.analyses().cfg(cx), cx.analyses().dominators(cx));
    let dominator: Block = dominators.immediate_dominator(block)?;
    let terminator: Inst = cx.terminator(dominator)?;
    let (op, operands) = (cx.op(terminator), cx.operands(terminator));
    let condition: Value = *operands.first()?;
    (matches!(op, Op::Br | Op::Switch)
        && (3..=2 * MAX_PHI_ENTRIES).contains(&operands.len())
        && cx.ty(condition) == ty)
        .then_some(())?;
    let find_successor = |value: Value, is_inverted: bool| match op {
        Op::Br => operands[if (value == Value::TRUE) != is_inverted { 1 } else { 2 }].as_block(),
        _ => operands[2..].as_chunks::<2>().0.iter().find(|case| case[0] == value && !is_inverted)?[1].as_block(),
    };
    let is_inverted: bool = [false, true].into_iter().find(|&is_inverted| {
        cx.incoming(phi).all(|(value, predecessor)| {
            find_successor(value, is_inverted).is_some_and(|successor| {
                let is_unique_edge: bool = operands.iter().filter(|&&operand| operand == successor.into()).count() == 1;
                is_unique_edge
                    && match predecessor == dominator {
                        true => successor == block,
                        false => {
                            successor != block && dominators.edge_dominates(&cfg, dominator, successor, predecessor)
                        }
                    }
            })
        })
    })?;
    if !is_inverted {
        return Fold::replace("PhiIsCondition", condition);
    }
    cx.position =
        InsertPoint::BeforeDebugRecords(cx.first_non_phi(block).filter(|&inst| !cx.op(inst).is_exception_pad())?);
    Fold::replace("PhiIsCondition", cx.not(condition))
}
