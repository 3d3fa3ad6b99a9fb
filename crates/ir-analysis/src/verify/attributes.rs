//! The attributes of results and parameters, on functions and on calls.

use ir_core::{
    AttrKind, AttrList, AttrSet, AttrSlot, Attribute, Attributes, FunctionType, Global, LlvmVersion, MemoryLocation,
    Module, Type,
};

use ir_core::attribute_mask as mask;

use super::attribute_masks::{check_exclusive, get_first_keyword};
use super::display::{display_constant, display_type, escape_name};
use super::structure::attributes::check_payload;
use super::values::are_target_types_allowed;
use super::versions::{is_llvm_23_or_later, require_version};
use super::{CheckResult, VerifierCache, function_attributes};

/// The kind of function that an attribute list describes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum CalleeKind {
    Ordinary,
    /// Any function named `llvm.*`, known or not.
    Intrinsic,
    Assembly,
}

impl CalleeKind {
    pub(super) fn of(global: &Global) -> CalleeKind {
        if global.is_function() && global.name().starts_with(b"llvm.") {
            CalleeKind::Intrinsic
        } else {
            CalleeKind::Ordinary
        }
    }
}

/// Checks the attribute `list` of a function or call with this `signature`.
pub(super) fn check_list(
    module: &Module,
    list: AttrList,
    signature: FunctionType<'_>,
    callee: CalleeKind,
    cache: &mut VerifierCache,
) -> CheckResult {
    module.attr_sets(list).iter().try_for_each(|&set| check_set(module, set, cache))?;
    check_result(module, module.attributes_at(list, AttrSlot::Result), signature.result, cache)
        .map_err(|error| error_message!("result: {error}"))?;
    let mut seen = 0;
    for (index, &ty) in signature.params.iter().enumerate().take(module.attr_sets(list).len()) {
        let param = module.attributes_at(list, AttrSlot::Param(index));
        check_param(module, param, index, ty, signature.result, &mut seen, cache)?;
        let (number, count) = (index + 1, signature.params.len());
        ensure!(
            !param.has(AttrKind::ImmArg) || callee == CalleeKind::Intrinsic,
            "parameter {number} has immarg, which is valid only on an intrinsic"
        );
        let can_be_typed = !param.has(AttrKind::ElementType) || callee != CalleeKind::Ordinary;
        ensure!(
            can_be_typed,
            "parameter {number} has elementtype, which is valid only on a call of an intrinsic or of inline assembly"
        );
        ensure!(!param.has(AttrKind::SRet) || index < 2, "sret is on parameter {number}, expected parameter 1 or 2");
        ensure!(
            !param.has(AttrKind::InAlloca) || number == count,
            "inalloca is on parameter {number}, expected the last parameter, {count}"
        );
    }
    let function_set = module.attr_set_at(list, AttrSlot::Function);
    let can_write = module.attributes(function_set).memory().at(MemoryLocation::Arg).writes();
    ensure!(
        can_write || seen & mask(&[AttrKind::Writable]) == 0,
        "a parameter is writable, but the memory attribute does not allow writes to argmem"
    );
    function_attributes::check_function_attributes(module, function_set, signature, cache)
}

/// Checks the `attributes` of a result of type `ty`.
fn check_result(module: &Module, attributes: Attributes<'_>, ty: Type, cache: &mut VerifierCache) -> CheckResult {
    for kind in attributes.keywords().iter().filter_map(|attribute| attribute.kind()) {
        ensure!(kind.is_valid_on_result(), "{} is not a result attribute", kind.keyword());
    }
    if attributes.has(AttrKind::ElementType) {
        require_version(module, LlvmVersion::V23, "elementtype on a result")?;
    }
    check_value_attributes(module, attributes, ty, cache)
}

/// Checks `param`, the attributes of the parameter or variadic argument at `index`, which has type `ty`. `result` is
/// the return type, and `seen` accumulates the attribute kinds of the preceding parameters.
pub(super) fn check_param(
    module: &Module,
    param: Attributes<'_>,
    index: usize,
    ty: Type,
    result: Type,
    seen: &mut u128,
    cache: &mut VerifierCache,
) -> CheckResult {
    use AttrKind::*;
    const ONLY_ONCE: u128 = mask(&[Nest, Returned, SRet, SwiftSelf, SwiftAsync, SwiftError]);
    for kind in param.keywords().iter().filter_map(|attribute| attribute.kind()) {
        ensure!(
            kind.is_valid_on_param(),
            "parameter {} has {}, which is not a parameter attribute",
            index + 1,
            kind.keyword()
        );
    }
    check_value_attributes(module, param, ty, cache)
        .map_err(|error| error_message!("parameter {}: {error}", index + 1))?;
    let repeated = *seen & param.kind_mask() & ONLY_ONCE;
    ensure!(
        repeated == 0,
        "parameter {} repeats {}, expected it on at most one parameter",
        index + 1,
        get_first_keyword(repeated)
    );
    *seen |= param.kind_mask();
    if param.has(Returned) && ty != result {
        let is_amx_pair =
            |tile, vector: Type| tile == Type::X86_AMX && vector.is_vector() && module.size_in_bits(vector) == 8192;
        let same_vectors = ty.is_vector() && result.is_vector() && {
            let get_size_in_bits = |ty| if module.scalar_type(ty).is_ptr() { 0 } else { module.size_in_bits(ty) };
            get_size_in_bits(ty) == get_size_in_bits(result) && ty.is_scalable_vector() == result.is_scalable_vector()
        };
        let is_valid = same_vectors || is_amx_pair(ty, result) || is_amx_pair(result, ty);
        ensure!(
            is_valid,
            "returned parameter {} has type {}, expected the return type {}",
            index + 1,
            display_type(module, ty),
            display_type(module, result)
        );
    }
    Ok(())
}

/// Checks that `attributes` are compatible with each other and with the type `ty`.
fn check_value_attributes(
    module: &Module,
    attributes: Attributes<'_>,
    ty: Type,
    cache: &mut VerifierCache,
) -> CheckResult {
    use AttrKind::*;
    const EXCLUSIVE: &[u128] = &[
        mask(&[ByVal, InAlloca, Preallocated, Nest, ByRef, SRet]),
        mask(&[ByVal, InAlloca, Preallocated, Nest, ByRef, InReg]),
        mask(&[InAlloca, ReadOnly]),
        mask(&[SRet, Returned]),
        mask(&[ZeroExt, SignExt]),
        mask(&[ReadNone, ReadOnly, WriteOnly]),
        mask(&[ReadNone, ReadOnly, Writable]),
    ];
    if attributes.all.is_empty() {
        return Ok(());
    }
    check_exclusive(attributes, EXCLUSIVE)?;
    let count_without_range = attributes.all.len() - usize::from(attributes.has(Range));
    ensure!(
        !attributes.has(ImmArg) || count_without_range == 1,
        "immarg is combined with {} other attributes, expected none besides range",
        count_without_range - 1
    );
    let incompatible = attributes.kind_mask() & module.get_incompatible_attributes(ty);
    ensure!(
        incompatible == 0,
        "{} is not valid for type {}",
        get_first_keyword(incompatible),
        display_type(module, ty)
    );
    for &attribute in attributes.keywords() {
        match attribute {
            Attribute::Type(kind @ (ByVal | ByRef | InAlloca | Preallocated), pointee) => {
                ensure!(
                    module.is_sized(pointee),
                    "{} has the unsized type {}, expected a sized type",
                    kind.keyword(),
                    display_type(module, pointee)
                );
                let size = module.alloc_size(pointee);
                ensure!(
                    size < 1 << 32,
                    "{} type {} has {size} bytes, expected less than 2^32",
                    kind.keyword(),
                    display_type(module, pointee)
                );
                let can_copy = kind != ByVal
                    || are_target_types_allowed(module, pointee, |info| info.can_be_local, &mut cache.stack_types);
                ensure!(
                    can_copy,
                    "byval type {} contains a target extension type that is not valid on the stack",
                    display_type(module, pointee)
                );
            }
            Attribute::Range(low, high) => {
                let is_valid = [low, high].iter().all(|&bound| module.type_of(bound) == module.scalar_type(ty));
                ensure!(
                    is_valid,
                    "range has the bounds {} and {}, expected type {}",
                    display_constant(module, low),
                    display_constant(module, high),
                    display_type(module, module.scalar_type(ty))
                );
            }
            _ => {}
        }
    }
    Ok(())
}

/// Checks the rules for `set` that apply in every slot of a function or call.
fn check_set(module: &Module, set: AttrSet, cache: &mut VerifierCache) -> CheckResult {
    if cache.attribute_sets.contains(set.index()) {
        return Ok(());
    }
    check_payloads(module, set, cache)?;
    for &attribute in module.attributes(set).all {
        if let Attribute::String(key, value) = attribute {
            let (key, value) = (module.bytes(key), module.bytes(value));
            let is_retired = is_llvm_23_or_later(module) && matches!(key, b"no-infs-fp-math" | b"no-nans-fp-math");
            let is_valid = !is_boolean_attribute(key) || is_retired || matches!(value, b"" | b"true" | b"false");
            ensure!(
                is_valid,
                "attribute \"{}\" is \"{}\", expected \"true\" or \"false\"",
                escape_name(key),
                escape_name(value)
            );
        }
    }
    cache.attribute_sets.insert(set.index());
    Ok(())
}

fn check_payloads(module: &Module, set: AttrSet, cache: &mut VerifierCache) -> CheckResult {
    for &attribute in module.attributes(set).all {
        check_payload(module, attribute)?;
        if let Attribute::String(key, value) = attribute
            && [key, value].iter().any(|&text| module.bytes(text).contains(&0))
        {
            cache
                .record_text_only(format_args!("the NUL byte in the attribute \"{}\"", escape_name(module.bytes(key))));
        }
    }
    if module.attributes(set).has(AttrKind::HybridPatchable) {
        // LLVM writes it, but its reader lacks the kind.
        cache.record_text_only(format_args!("hybrid_patchable in a form that LLVM reads"));
    }
    Ok(())
}

/// Checks the attribute `set` of a global variable. LLVM accepts any function attribute there, and ignores it.
pub(super) fn check_variable_attributes(module: &Module, set: AttrSet, cache: &mut VerifierCache) -> CheckResult {
    if set != AttrSet::EMPTY && !cache.variable_sets.contains(set.index()) {
        for kind in module.attributes(set).keywords().iter().filter_map(|attribute| attribute.kind()) {
            ensure!(
                kind.is_valid_on_function() || kind == AttrKind::Align,
                "{} is not valid on a variable, expected a function attribute",
                kind.keyword()
            );
        }
        // The printer puts it in an attribute group, where LLVM parses a 32-bit value.
        let align = module.attributes(set).int(AttrKind::Align).unwrap_or(0);
        ensure!(align <= u32::MAX.into(), "attribute align is {align}, expected less than 2^32");
        check_payloads(module, set, cache)?;
        cache.variable_sets.insert(set.index());
    }
    Ok(())
}

/// Whether LLVM reads the string attribute `key` as a Boolean.
pub(super) fn is_boolean_attribute(key: &[u8]) -> bool {
    matches!(key, b"less-precise-fpmad" | b"no-infs-fp-math" | b"no-nans-fp-math" | b"no-signed-zeros-fp-math")
        || matches!(key, b"no-jump-tables" | b"no-inline-line-tables" | b"profile-sample-accurate")
        || matches!(key, b"use-sample-profile" | b"loader-replaceable" | b"marked_for_windows_hot_patching")
        || key == b"allow_direct_access_in_hot_patch_function"
}
