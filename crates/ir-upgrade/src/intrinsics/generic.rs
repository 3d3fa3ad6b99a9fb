//! Upgrades legacy target-independent intrinsics.

use ir_core::limits::MAX_NESTING;
use ir_core::{Align, AttrKind, AttrSlot, Attribute, CastOp, Constant, Function, Global, Intrinsic, Op, Type, Value};

use super::legacy_call::{LegacyCall, VOID_RESULT};
use super::{LegacyDeclaration, Plan};

/// Plans the upgrade of `old`, whose name is `{family}.{rest}`.
pub(super) fn find_plan(old: LegacyDeclaration<'_>, family: &str, rest: &str) -> Option<Plan> {
    let member = rest.split('.').next().unwrap_or_default();
    let find_current =
        || Intrinsic::from_function_name_in(["llvm.", old.name].concat().as_bytes(), old.module.llvm_version());
    match (family, member, old.params) {
        ("ctlz" | "cttz", _, [_]) => old.append_params(find_current()?, &[Type::I1]),
        ("coro", "end", [_, _]) if rest == "end" => old.retype_if_changed(Intrinsic::CORO_END, upgrade_coro_end),
        ("experimental", "vector", _) => plan_experimental_vector(old, rest.strip_prefix("vector.")?),
        ("experimental", "stepvector", _) => Some(Plan::Rename(Intrinsic::STEPVECTOR)),
        ("flt", _, _) if rest == "rounds" => Some(Plan::Rename(Intrinsic::GET_ROUNDING)),
        ("invariant", _, _) if rest.starts_with("group.barrier") => {
            Some(Plan::Rename(Intrinsic::LAUNDER_INVARIANT_GROUP))
        }
        ("lifetime", "start" | "end", &[size, _]) => Some(Plan::SizedMarker(find_current()?, size)),
        ("masked", "load" | "gather", &[pointer, _, mask, passthrough]) => {
            old.retype(find_current()?, old.result, &[pointer, mask, passthrough], upgrade_masked_access)
        }
        ("masked", "store" | "scatter", &[value, pointer, _, mask]) => {
            old.retype(find_current()?, old.result, &[value, pointer, mask], upgrade_masked_access)
        }
        ("memcpy" | "memmove" | "memset", _, &[to, from, len, _, volatile]) => {
            old.retype(find_current()?, old.result, &[to, from, len, volatile], upgrade_memory_intrinsic)
        }
        ("objectsize", _, [_, _]) => old.append_params(Intrinsic::OBJECTSIZE, &[Type::I1; 2]),
        ("objectsize", _, [_, _, _]) => old.append_params(Intrinsic::OBJECTSIZE, &[Type::I1]),
        ("ptr" | "var", "annotation", &[_, string, _, _]) => old.append_params(find_current()?, &[string]),
        ("stackprotectorcheck", "", _) => Some(Plan::Expand(|_| VOID_RESULT)),
        ("vector", "splice", _) if find_current().is_none() => Some(Plan::Expand(upgrade_splice)),
        _ => None,
    }
}

fn plan_experimental_vector(old: LegacyDeclaration<'_>, name: &str) -> Option<Plan> {
    let words: Vec<&str> = name.split('.').collect();
    let new_name = match words[..] {
        ["extract", "last", ..] => return None,
        ["splice", _, ..] => return Some(Plan::Expand(upgrade_splice)),
        [name @ ("extract" | "insert" | "reverse" | "interleave2" | "deinterleave2"), _, ..] => name.to_owned(),
        ["partial", "reduce", "add", ..] => "partial.reduce.add".to_owned(),
        ["reduce", "fadd" | "fmul", ..] => return None,
        ["reduce", "v2", operation @ ("fadd" | "fmul"), _, ..] | ["reduce", operation, _, ..] => {
            format!("reduce.{operation}")
        }
        _ => return None,
    };
    let intrinsic = Intrinsic::find(format!("vector.{new_name}").as_bytes())?;
    Some(plan_literal_result(old, intrinsic).unwrap_or(Plan::Rename(intrinsic)))
}

/// Plans the upgrade of a `global` that returns a named struct where its intrinsic now returns a literal struct.
pub(super) fn plan_named_struct_result(old: LegacyDeclaration<'_>, global: &Global) -> Option<Plan> {
    let intrinsic = global.intrinsic().filter(|_| old.result.is_struct())?;
    intrinsic.overloads_of(old.module, global.value_type).is_none().then(|| plan_literal_result(old, intrinsic))?
}

fn plan_literal_result(old: LegacyDeclaration<'_>, intrinsic: Intrinsic) -> Option<Plan> {
    let result = old.module.struct_type(old.module.as_struct(old.result)?.fields);
    intrinsic
        .overloads_of(old.module, old.module.function_type(result, old.params))
        .filter(|_| result != old.result)?;
    old.retype(intrinsic, result, old.params, |call| {
        let new = call.call_replacement(&call.args.clone())?;
        call.set_attributes(new, call.site.attributes)?;
        call.keeps_name = false;
        Some((0..call.module.element_count(call.result)? as u32).fold(
            call.module.poison(call.result),
            |aggregate, index| {
                let field = call.extract_value(new, index);
                call.insert_value(aggregate, field, index)
            },
        ))
    })
}

/// Drops the size argument of a lifetime marker. A marker whose pointer is not an `alloca` is removed.
pub(super) fn upgrade_lifetime_marker(call: &mut LegacyCall<'_>) -> Option<Value> {
    let mut pointer = call.arg(1)?;
    // The bound keeps many markers on one long chain of casts from taking quadratic time.
    for _ in 0..MAX_NESTING {
        match call.defining_op(pointer) {
            Some((Op::Alloca(_), _)) => {
                return call.call(call.find_replacement_by_name()?, Type::VOID, &[pointer]);
            }
            Some((Op::Cast(CastOp::Bitcast | CastOp::AddrSpaceCast), &[source])) => pointer = source,
            Some((Op::Gep(_), &[base, ref indices @ ..]))
                if indices.iter().all(|&index| call.module.is_zero(index)) =>
            {
                pointer = base;
            }
            Some((Op::Call(_) | Op::Invoke(_), _)) if let Some(argument) = find_returned_argument(call, pointer) => {
                pointer = argument;
            }
            _ => return VOID_RESULT,
        }
    }
    None
}

fn find_returned_argument(old: &LegacyCall<'_>, result: Value) -> Option<Value> {
    let call = Function::call(old, result.as_inst()?)?;
    let is_returned = |index| call.has_attribute(old.module, AttrSlot::Param(index), AttrKind::Returned);
    call.args.iter().zip(0..).find(|&(_, index)| is_returned(index)).map(|(&argument, _)| argument)
}

/// Adds the token argument of `llvm.coro.end`. Its legacy result must be unused.
fn upgrade_coro_end(call: &mut LegacyCall<'_>) -> Option<Value> {
    let [handle, unwinds] = call.get_args()?;
    call.call_replacement(&[handle, unwinds, call.module.zero(Type::TOKEN)])?;
    (!call.is_used(call.inst)).then(|| call.module.poison(call.result))
}

/// Moves the alignment argument of a masked access to an `align` attribute on its pointer.
fn upgrade_masked_access(call: &mut LegacyCall<'_>) -> Option<Value> {
    let is_store = call.result == Type::VOID;
    let (pointer, module) = (usize::from(is_store), call.module);
    let data = if is_store { call.ty(call.arg(0)?) } else { call.result };
    let align = match call.get_immediate(pointer + 1)? {
        0 if call.ty(call.arg(pointer)?).is_vector() => module.abi_align(module.scalar_type(data)),
        bytes => Align::new(bytes)?,
    };
    let mut args = call.args.clone();
    args.remove(pointer + 1);
    let new = call.call_replacement(&args)?;
    call.set_attributes(
        new,
        module.with_attribute(Default::default(), AttrSlot::Param(pointer), Attribute::align(align)),
    );
    call.copy_call_properties(new)
}

/// Moves the alignment argument of `memcpy`, `memmove` or `memset` to `align` attributes on its pointers.
fn upgrade_memory_intrinsic(call: &mut LegacyCall<'_>) -> Option<Value> {
    let ([to, from, len, _, volatile], module) = (call.get_args()?, call.module);
    let old = call.site.attributes;
    let mut attributes = module.with_attr_set(old, AttrSlot::Param(3), module.attr_set_at(old, AttrSlot::Param(4)));
    attributes = module.with_attr_set(attributes, AttrSlot::Param(4), Default::default());
    let align = match call.get_immediate(3)? {
        0 => None,
        bytes => Some(Align::new(bytes)?),
    };
    for slot in (0..if call.ty(from).is_ptr() { 2 } else { 1 }).map(AttrSlot::Param) {
        attributes = module.without_attributes(attributes, slot, |old| old.kind() == Some(AttrKind::Align));
        attributes = align.map_or(attributes, |align| module.with_attribute(attributes, slot, Attribute::align(align)));
    }
    let new = call.call_replacement(&[to, from, len, volatile])?;
    call.set_attributes(new, attributes)
}

/// Selects `llvm.vector.splice.left` or `right` by the sign of the offset.
fn upgrade_splice(call: &mut LegacyCall<'_>) -> Option<Value> {
    let [first, second, offset] = call.get_args()?;
    let Constant::Int(offset) = call.module.constant(offset)? else { return None };
    let direction = if offset.is_negative() { Intrinsic::VECTOR_SPLICE_RIGHT } else { Intrinsic::VECTOR_SPLICE_LEFT };
    call.call_with_same_type(direction, &[first, second, call.module.const_apint(offset.abs())])
}
