//! Folds of direct calls whose function type differs from the callee's.

use ir_analysis::{Candidate, Fold, FoldCx, Query};
use ir_core::AttrKind::{self, *};
use ir_core::{
    AttrSet, AttrSlot, Attribute, CallSite, CastOp, FunctionType, Global, Inst, MdKind, Module, Op, OperandBundles,
    Type, Value,
};
use smallvec::SmallVec;

/// The attributes that determine how an argument is passed, and depend on its type.
const ABI_ATTRIBUTES: [AttrKind; 9] = [SignExt, ZeroExt, ByVal, ByRef, SRet, Nest, SwiftSelf, SwiftAsync, ElementType];
/// The attributes that prevent rewriting the call.
const UNSUPPORTED_ATTRIBUTES: [AttrKind; 3] = [InAlloca, Preallocated, SwiftError];

/// Rebuilds `call` with the callee's function type.
pub(super) fn fold(cx: &mut FoldCx<'_>, call: &Candidate) -> Option<Fold> {
    let (module, id) = (cx.module, call.callee.as_global()?);
    let callee = Some(module.global(id)).filter(|callee| callee.value_type != call.site.ty && callee.is_function())?;
    let signature = module.as_function(callee.value_type)?;
    let callee_attributes = module.attr_set_at(callee.attributes, AttrSlot::Function);
    let is_opaque = callee.is_declaration()
        || cx.query().is_interposable(id)
        || module.attributes(callee_attributes).has(Naked)
        || module.string_attribute(callee_attributes, "thunk").is_some()
        || module.attributes_at(call.site.attributes, AttrSlot::Function).has(AllocSize);
    if is_opaque
        || !is_result_compatible(cx.query(), call, signature.result)
        || !are_arguments_compatible(cx.query(), call, callee, signature)
    {
        return None;
    }
    let old_set = |slot| module.attr_set_at(call.site.attributes, slot);
    let mut sets: SmallVec<AttrSet, 8> = SmallVec::from([old_set(AttrSlot::Function)]);
    sets.push(filter_compatible_attributes(module, old_set(AttrSlot::Result), call.ty, signature.result));
    let mut args: SmallVec<Value, 8> = SmallVec::new();
    let abi = cx.query().library().abi;
    let count = signature.params.len().max(if signature.variadic { call.args.len() } else { 0 });
    for index in 0..count {
        let (old, set) = (call.args.get(index).copied(), old_set(AttrSlot::Param(index)));
        let new = match (old, signature.params.get(index)) {
            (Some(old), Some(&ty)) => cx.reinterpret(old, ty),
            (Some(old), None) if abi.is_promoted(cx.ty(old)) => {
                cx.resize(old, abi.int, module.attributes(set).has(SignExt))
            }
            (Some(old), None) => old,
            (None, ty) => module.zero(*ty?),
        };
        sets.push(filter_compatible_attributes(module, set, old.map_or(Type::VOID, |old| cx.ty(old)), cx.ty(new)));
        args.push(new);
    }
    let site = CallSite { ty: callee.value_type, attributes: module.attr_list(&sets), ..call.site };
    let new = rebuild_call(cx, call, site, call.callee, &args)?;
    if signature.result == call.ty {
        return Fold::replace("CalleeSignature", new);
    } else if call.ty == Type::VOID || !cx.is_used(call.inst) {
        return Fold::erase("CalleeSignature");
    }
    if let Some(normal) = cx.call(new)?.targets.first().and_then(|target| target.as_block()) {
        cx.position = ir_core::InsertPoint::BeforeDebugRecords(cx.first_non_phi(normal)?);
    }
    Fold::replace("CalleeSignature", cx.reinterpret(new.into(), call.ty))
}

/// Creates a `call` or `invoke` of `callee` with `site` and `args`, and the bundles, successors and `!prof` of `call`.
pub(super) fn rebuild_call(
    cx: &mut FoldCx<'_>,
    call: &Candidate,
    mut site: CallSite,
    callee: Value,
    args: &[Value],
) -> Option<Inst> {
    let old = cx.call(call.inst)?;
    // `memory` distinguishes argument memory from other memory, so it holds only for the same pointer arguments.
    let is_pointer = |arg: &&Value| cx.module.scalar_type(cx.ty(**arg)).is_ptr();
    if !old.args.iter().filter(is_pointer).eq(args.iter().filter(is_pointer)) {
        site.attributes =
            cx.module.without_attributes(site.attributes, AttrSlot::Function, |found| found.kind() == Some(Memory));
    }
    let (bundles, targets) = (OperandBundles::from_call(&old), old.targets.to_vec());
    let op = cx.op(call.inst).with_call_site(site);
    let new = cx.create_call(op, callee, args, bundles, &targets);
    cx.copy_attachments(call.inst, new, &[MdKind::PROF]);
    Some(new)
}

/// Returns whether a value of type `from` can be cast to `to` without changing its bits.
fn is_castable(module: &Module, from: Type, to: Type) -> bool {
    let is_address = |pointer: Type, int: Type| {
        pointer.address_space().is_some_and(|space| !module.layout().is_non_integral(space))
            && module.int_ptr_type(pointer) == int
    };
    let is_amx = from == Type::X86_AMX || to == Type::X86_AMX;
    from == to || module.can_cast(CastOp::Bitcast, from, to) && !is_amx || is_address(from, to) || is_address(to, from)
}

/// Returns the attributes of `set` that remain valid when a value is cast from the type `from` to `to`.
fn filter_compatible_attributes(module: &Module, set: AttrSet, from: Type, to: Type) -> AttrSet {
    let is_compatible = |attribute: &Attribute| match attribute.kind() {
        Some(Returned) => false,
        _ if from == to => true,
        Some(SignExt | ZeroExt) => to.is_int(),
        None | Some(NoUndef | InReg) => to != Type::VOID,
        Some(_) => false,
    };
    module.attr_set(&module.attributes(set).all.iter().copied().filter(is_compatible).collect::<Vec<_>>())
}

fn is_result_compatible(q: Query<'_>, call: &Candidate, result: Type) -> bool {
    let (module, function) = (q.module, q.function);
    if result == call.ty || result.is_struct() {
        return result == call.ty;
    }
    let set = module.attr_set_at(call.site.attributes, AttrSlot::Result);
    let normal = function.call(call.inst).and_then(|view| view.targets.first()?.as_block());
    // A cast cannot be inserted on the edge of an `invoke`.
    let is_on_edge = |user: Inst| function.op(user) == Op::Phi && Some(function.block_of(user)) == normal;
    let has_bundles = function
        .call(call.inst)
        .is_some_and(|view| view.bundles().any(|(tag, _)| module.bytes(tag) == b"clang.arc.attachedcall"));
    !has_bundles
        && (!function.is_used(call.inst)
            || is_castable(module, result, call.ty)
                && filter_compatible_attributes(module, set, call.ty, result) == set
                && !function.users(call.inst).any(is_on_edge))
}

fn are_arguments_compatible(q: Query<'_>, call: &Candidate, callee: &Global, signature: FunctionType<'_>) -> bool {
    let module = q.module;
    (0..call.args.len().max(signature.params.len())).all(|index| {
        let [call_site_set, callee_set] =
            [call.site.attributes, callee.attributes].map(|list| module.attributes_at(list, AttrSlot::Param(index)));
        let are_types_compatible =
            match (call.args.get(index).map(|&arg| q.ty(arg)), signature.params.get(index).copied()) {
                (Some(from), Some(to)) => {
                    call_site_set.has(ByVal) == callee_set.has(ByVal)
                        && (from == to
                            || is_castable(module, from, to)
                                && !ABI_ATTRIBUTES.iter().any(|&kind| call_site_set.has(kind)))
                }
                (Some(_), None) => !signature.variadic || !call_site_set.has(SRet),
                (None, to) => !callee_set.has(ByVal) && to.is_some_and(|to| has_zero(module, to)),
            };
        are_types_compatible
            && !UNSUPPORTED_ATTRIBUTES.iter().any(|&kind| call_site_set.has(kind) || callee_set.has(kind))
    })
}

fn has_zero(module: &Module, ty: Type) -> bool {
    let is_plain = |ty: Type| module.scalar_type(ty).primitive_bits().is_some() || module.scalar_type(ty).is_ptr();
    is_plain(ty) || ty.is_aggregate() && module.is_sized(ty) && module.contained_types(ty).all(is_plain)
}
