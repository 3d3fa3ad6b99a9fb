//! Folds of calls through a trampoline whose target is known.

use ir_analysis::{Candidate, Fold, FoldCx, Query};
use ir_core::{AttrKind, AttrSet, AttrSlot, CallSite, FunctionType, Inst, Intrinsic, Op, TypeKind, Value};

use super::markers::iter_preceding_insts;
use super::signature::rebuild_call;

/// The maximum number of users of a trampoline that is analysed.
const MAX_USERS: usize = 256;

/// Replaces a call of `adjust.trampoline(t)` by a direct call that passes the static chain as the `nest` parameter.
pub(super) fn fold(cx: &mut FoldCx<'_>, call: &Candidate) -> Option<Fold> {
    let (q, module) = (cx.query(), cx.module);
    let memory = q.match_intrinsic_operand(Intrinsic::ADJUST_TRAMPOLINE, call.callee)?;
    let init = find_only_init(q, memory).or_else(|| find_preceding_init(q, call.callee.as_inst()?, memory))?;
    let &[_, target, chain] = q.match_intrinsic(Intrinsic::INIT_TRAMPOLINE, init.into())? else { return None };
    let callee = Some(module.global(target.as_global()?)).filter(|callee| callee.is_function())?;
    let find_nest_index = |list| {
        module
            .attr_sets(list)
            .iter()
            .skip(AttrSlot::Param(0).index())
            .position(|&set| module.attributes(set).has(AttrKind::Nest))
    };
    if find_nest_index(call.site.attributes).is_some() || cx.ty(target) != cx.ty(call.callee) {
        return None;
    }
    let Some(position) = find_nest_index(callee.attributes) else {
        cx.set_operand(call.inst, 0, target);
        return Fold::changed("Trampoline");
    };
    let (old, nest_slot) = (module.as_function(call.site.ty)?, AttrSlot::Param(position));
    // An `sret` or `inalloca` argument has a fixed position, and `allocsize` refers to arguments by index.
    let has_fixed_position =
        |&set: &AttrSet| [AttrKind::SRet, AttrKind::InAlloca].into_iter().any(|kind| module.attributes(set).has(kind));
    let mut sets = module.attr_sets(call.site.attributes).to_vec();
    sets.resize(sets.len().max(nest_slot.index()), AttrSet::EMPTY);
    let prevents_insertion =
        sets[nest_slot.index().max(AttrSlot::Param(1).index()).min(sets.len())..].iter().any(has_fixed_position)
            || module.attributes(sets[0]).has(AttrKind::AllocSize);
    let is_chain_valid =
        module.as_function(callee.value_type)?.params[position] == cx.ty(chain) && position <= old.params.len();
    if prevents_insertion || !is_chain_valid || !q.is_available_at(chain, call.inst) {
        return None;
    }
    let (mut params, mut args) = (old.params.to_vec(), call.args.clone());
    params.insert(position, cx.ty(chain));
    args.insert(position, chain);
    let nest = module
        .without_attributes(callee.attributes, nest_slot, |attribute| attribute.kind() == Some(AttrKind::Returned));
    sets.insert(nest_slot.index(), module.attr_set_at(nest, nest_slot));
    let ty = module.make_type(TypeKind::Function(FunctionType { params: &params, ..old }));
    let site = CallSite { ty, attributes: module.attr_list(&sets), ..call.site };
    Fold::replace("Trampoline", rebuild_call(cx, call, site, target, &args)?)
}

/// Finds the only `init.trampoline` of the `alloca` `memory`, if its other users are all `adjust.trampoline`.
fn find_only_init(q: Query<'_>, memory: Value) -> Option<Inst> {
    if !matches!(q.function.defining_op(memory)?, (Op::Alloca(_), _))
        || q.function.uses(memory).nth(MAX_USERS).is_some()
    {
        return None;
    }
    let mut others = q
        .function
        .uses(memory)
        .filter(|used| q.match_intrinsic(Intrinsic::ADJUST_TRAMPOLINE, used.user.into()).is_none());
    let init = others.next().filter(|used| used.index == 1 && others.next().is_none())?.user;
    q.match_intrinsic(Intrinsic::INIT_TRAMPOLINE, init.into()).map(|_| init)
}

/// Finds the `init.trampoline` of `memory`, if it is the last instruction that writes memory before `adjust`.
fn find_preceding_init(q: Query<'_>, adjust: Inst, memory: Value) -> Option<Inst> {
    let writer = iter_preceding_insts(q, adjust).find(|&inst| q.may_write_memory(inst))?;
    (q.match_intrinsic_operand(Intrinsic::INIT_TRAMPOLINE, writer.into()) == Some(memory)).then_some(writer)
}
