//! Queries on values and types that several rules share.

use hashbrown::HashSet;
use ir_core::limits::MAX_NESTING;
use ir_core::{
    ApInt, CastOp, Constant, Function, Global, GlobalKind, InstFlags, Md, Module, Op, TargetTypeInfo, Type, TypeKind,
    Value,
};

/// Returns `value` without enclosing pointer casts and `getelementptr`s whose indices are all zero.
pub(super) fn strip_casts(module: &Module, function: Option<&Function>, value: Value) -> Value {
    strip_pointer(module, function, value, |_, indices| indices.iter().all(|&index| module.is_zero(index)))
}

/// Like [`strip_casts`], but through every `getelementptr inbounds`.
pub(super) fn strip_offsets(module: &Module, function: &Function, value: Value) -> Value {
    strip_pointer(module, Some(function), value, |flags, _| flags.contains(InstFlags::INBOUNDS))
}

/// Strips pointer casts from `value`, and each `getelementptr` whose flags and indices satisfy `can_strip_gep`.
fn strip_pointer(
    module: &Module,
    function: Option<&Function>,
    value: Value,
    can_strip_gep: impl Fn(InstFlags, &[Value]) -> bool,
) -> Value {
    let get_base = |&value: &Value| {
        let (op, flags, operands) = match (value.as_inst().zip(function), module.constant(value)) {
            (Some((inst, function)), _) => (function.op(inst), function.flags(inst), function.operands(inst)),
            (_, Some(Constant::Expr(expr))) => (expr.op, expr.flags, expr.operands),
            _ => return None,
        };
        let (&first, rest) = operands.split_first()?;
        match op {
            Op::Cast(CastOp::Bitcast | CastOp::AddrSpaceCast) => Some(first),
            Op::Gep(_) if can_strip_gep(flags, rest) => Some(first),
            _ => None,
        }
    };
    // Unreachable code may contain a cycle.
    let limit = MAX_NESTING as usize + function.map_or(0, Function::inst_id_bound);
    std::iter::successors(Some(value), get_base).take(limit).last().unwrap_or(value)
}

/// Returns the constant `value` without enclosing casts, and with aliases resolved.
pub(super) fn strip_aliases(module: &Module, value: Value) -> Value {
    let get_aliasee = |value: &Value| match as_global(module, *value)?.kind {
        GlobalKind::Alias(aliasee) => Some(strip_casts(module, None, aliasee)),
        _ => None,
    };
    let chain = std::iter::successors(Some(strip_casts(module, None, value)), get_aliasee);
    chain.take(module.global_count() + 1).last().unwrap_or(value)
}

pub(super) fn as_global(module: &Module, value: Value) -> Option<&Global> {
    value.as_global().map(|id| module.global(id))
}

/// Whether `global` is an intrinsic, or one of the arrays that the code generator consumes.
pub(super) fn is_reserved(global: &Global) -> bool {
    global.name().strip_prefix(b"llvm.").is_some_and(|name| match global.kind {
        GlobalKind::Function(_) => true,
        GlobalKind::Variable(_) => matches!(name, b"used" | b"compiler.used" | b"global_ctors" | b"global_dtors"),
        _ => false,
    })
}

pub(super) fn is_function(module: &Module, value: Value) -> bool {
    as_global(module, value).is_some_and(Global::is_function)
}

pub(super) fn md_as_int(module: &Module, md: Md) -> Option<ApInt> {
    module.as_int(module.md_as_constant(md)?)
}

pub(super) fn is_md_int(module: &Module, md: Md) -> bool {
    md_as_int(module, md).is_some()
}

pub(super) fn is_md_string(md: Md) -> bool {
    md.as_string().is_some()
}

#[inline]
pub(super) fn is_opaque_struct(module: &Module, ty: Type) -> bool {
    ty.is_named_struct() && module.as_struct(ty).is_none()
}

#[inline]
pub(super) fn is_token_like(module: &Module, ty: Type) -> bool {
    let has_token_property =
        || matches!(module.type_kind(ty), TypeKind::Target(t) if module.target_type_info(t).is_token_like);
    ty == Type::TOKEN || ty.is_target() && has_token_property()
}

/// Whether every target extension type in `ty` satisfies `is_allowed`. `known` caches the aggregates that do.
pub(super) fn are_target_types_allowed(
    module: &Module,
    ty: Type,
    is_allowed: fn(TargetTypeInfo) -> bool,
    known: &mut HashSet<Type>,
) -> bool {
    if !ty.is_aggregate() {
        return !ty.is_target()
            || matches!(module.type_kind(ty), TypeKind::Target(t) if is_allowed(module.target_type_info(t)));
    }
    let is_valid = known.contains(&ty)
        || module.contained_types(ty).all(|element| are_target_types_allowed(module, element, is_allowed, known));
    if is_valid {
        known.insert(ty);
    }
    is_valid
}

/// Returns the element count of the vector type `ty` and whether it is scalable; `None` for any other type.
pub(super) fn get_vector_shape(module: &Module, ty: Type) -> Option<(u32, bool)> {
    module.as_vector(ty).map(|vector| (vector.len, vector.scalable))
}
