//! Infers what a call of the function may do: unwind, free, recurse, not return, and access memory.

use ir_analysis::{FunctionAnalyses, Query};
use ir_core::{
    AttrKind, AttrSlot, Attribute, Block, Call, Inst, Intrinsic, MemoryEffects, MemoryLocation, ModRef, Op, Value,
};
use smallvec::SmallVec;

pub(super) fn infer_function_attributes(query: Query<'_>, analyses: &FunctionAnalyses) -> SmallVec<Attribute, 8> {
    use AttrKind::*;
    let (module, function) = (query.module, query.function);
    let (mut may_unwind, mut may_free, mut may_recurse, mut may_diverge, mut has_return) = Default::default();
    let (mut memory, mut recursive_memory) = (MemoryEffects::NONE, MemoryEffects::NONE);
    for inst in function.insts_since(0) {
        let op: Op = function.op(inst);
        let call: Option<Call<'_>> = function.call(inst);
        if let Some(call) = call.filter(|call| is_self_call(query, call)) {
            (may_recurse, may_diverge) = (true, true);
            recursive_memory = recursive_memory | get_argument_effects(query, &call, ModRef::ReadWrite);
            continue;
        }
        has_return |= op == Op::Ret;
        may_unwind = may_unwind || may_unwind_to_caller(query, inst);
        may_free = may_free || query.may_free_memory(inst);
        may_diverge = may_diverge || query.is_volatile(inst) || op == Op::CatchPad;
        if memory != MemoryEffects::ANY {
            memory = memory | get_memory_effects(query, inst);
        }
        if let Some(call) = call {
            let has = |kind: AttrKind| call.has_attribute(module, AttrSlot::Function, kind);
            may_diverge = may_diverge || !has(WillReturn) || query.may_return_twice(&call);
            let is_external: bool = call.direct_callee(module).is_some_and(|callee| callee.is_declaration());
            may_recurse = may_recurse || !(if is_external { has(NoCallback) } else { has(NoRecurse) });
        }
    }
    // The arguments of a recursive call are accessed as the function's own are.
    memory = memory | recursive_memory & MemoryEffects::for_all_locations(memory.at(MemoryLocation::Arg));
    let must_return: bool = query.function_attributes().has(MustProgress) && !memory.writes();
    let will_return: bool = has_return && (must_return || !may_diverge && !has_cycle(query, analyses));
    let flags = [
        (!may_unwind, NoUnwind),
        (!may_free, NoFree),
        (!may_free, NoSync),
        (!may_recurse, NoRecurse),
        (will_return, WillReturn),
        (!has_return, NoReturn),
    ];
    let flags = flags.into_iter().filter(|&(holds, _)| holds).map(|(_, kind)| Attribute::from(kind));
    flags.chain([Attribute::Int(Memory, memory.bits())]).collect()
}

pub(super) fn is_self_call(query: Query<'_>, call: &Call<'_>) -> bool {
    call.callee == query.function.id().into()
        && call.direct_callee(query.module).is_some()
        && call.bundle_shapes.is_empty()
}

fn has_cycle(query: Query<'_>, analyses: &FunctionAnalyses) -> bool {
    let cfg = analyses.cfg(query.function);
    let has_back_edge = |&block: &Block| {
        let number: Option<usize> = cfg.reverse_postorder_number(block);
        cfg.successors(block).iter().any(|&target| cfg.reverse_postorder_number(target) <= number)
    };
    cfg.reverse_postorder().iter().any(has_back_edge)
}

fn may_unwind_to_caller(query: Query<'_>, inst: Inst) -> bool {
    let (module, function) = (query.module, query.function);
    let Some(call) = function.call(inst) else {
        return match function.op(inst) {
            Op::Resume | Op::CatchSwitch { has_unwind: false } => true,
            Op::CleanupRet => function.operands(inst).len() == 1,
            _ => false,
        };
    };
    // The search for a handler passes through this frame unless its pad catches everything.
    let catches_all = |pad: Inst| {
        let is_catch_all = |&clause: &Value| match module.element_count(query.ty(clause)) {
            Some(filter_length) => filter_length == 0,
            None => module.is_zero(clause),
        };
        matches!(function.op(pad), Op::LandingPad { .. }) && function.operands(pad).iter().any(is_catch_all)
    };
    let unwind_target = call.targets.last().filter(|_| matches!(function.op(inst), Op::Invoke(_)));
    !call.has_attribute(module, AttrSlot::Function, AttrKind::NoUnwind)
        && !unwind_target.and_then(|target| function.first_non_phi(target.as_block()?)).is_some_and(catches_all)
}

/// The effects of `inst` that a caller of the function can observe.
fn get_memory_effects(query: Query<'_>, inst: Inst) -> MemoryEffects {
    let function = query.function;
    match function.op(inst) {
        Op::Load(access) if access.is_unordered() => {
            get_pointer_effects(query, function.operand(inst, 0), ModRef::Read)
        }
        Op::Store(access) if access.is_unordered() => {
            get_pointer_effects(query, function.operand(inst, 1), ModRef::Write)
        }
        _ if let Some(call) = function.call(inst) => match call.intrinsic(query.module) {
            Some(Intrinsic::ASSUME | Intrinsic::EXPERIMENTAL_NOALIAS_SCOPE_DECL) => MemoryEffects::NONE,
            _ if query.is_volatile(inst) => MemoryEffects::ANY,
            _ => {
                let effects: MemoryEffects = query.call_effects(&call);
                // The callee may reach the memory of an argument through a captured pointer.
                effects.with(MemoryLocation::Arg, effects.at(MemoryLocation::Other))
                    | get_argument_effects(query, &call, effects.at(MemoryLocation::Arg))
            }
        },
        // An ordering makes the writes of other threads to any memory visible.
        _ if query.may_read_memory(inst) || query.may_write_memory(inst) => MemoryEffects::ANY,
        _ => MemoryEffects::NONE,
    }
}

/// The effects of `call` on its pointer operands, if its callee has `access` to them.
fn get_argument_effects(query: Query<'_>, call: &Call<'_>, access: ModRef) -> MemoryEffects {
    let operands = call.args.iter().chain(call.bundle_operands).enumerate();
    let pointers = operands.filter(|&(_, &operand)| query.module.scalar_type(query.ty(operand)).is_ptr());
    pointers.fold(MemoryEffects::NONE, |effects, (index, &pointer)| {
        let is_copied: bool = call.has_attribute(query.module, AttrSlot::Param(index), AttrKind::ByVal);
        let is_read_only: bool = is_copied || access.reads() && query.is_read_only_argument(call, index);
        effects | get_pointer_effects(query, pointer, if is_read_only { ModRef::Read } else { access })
    })
}

fn get_pointer_effects(query: Query<'_>, pointer: Value, access: ModRef) -> MemoryEffects {
    let object: Value = query.underlying_object(pointer);
    let variable = object.as_global().and_then(|id| query.module.global(id).as_variable());
    let locations: &[MemoryLocation] = match query.function.defining_op(object) {
        Some((Op::Alloca(_), _)) => &[],
        _ if object.as_arg().is_some() => &[MemoryLocation::Arg],
        _ if variable.is_some_and(|variable| variable.is_constant) && access == ModRef::Read => &[],
        _ if variable.is_some() => &[MemoryLocation::Other, MemoryLocation::Errno],
        _ => &[MemoryLocation::Arg, MemoryLocation::Other, MemoryLocation::Errno],
    };
    locations.iter().fold(MemoryEffects::NONE, |effects, &location| effects.with(location, access))
}
