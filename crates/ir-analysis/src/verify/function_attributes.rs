//! The attributes of a function or call as a whole.

use ir_core::{AllocKind, AttrKind, AttrSet, AttrSlot, Attribute, Attributes, DenormalMode, FunctionType, Module};

use super::attribute_masks::check_exclusive;
use super::display::{display_global, display_type, escape_name};
use super::versions::is_llvm_23_or_later;
use super::{CheckResult, VerifierCache};
use ir_core::attribute_mask as mask;

/// Checks `set`, the function attributes of a function or call with this `signature`.
pub(super) fn check_function_attributes(
    module: &Module,
    set: AttrSet,
    signature: FunctionType<'_>,
    cache: &mut VerifierCache,
) -> CheckResult {
    let attributes = module.attributes(set);
    if let Some(packed) = attributes.int(AttrKind::AllocSize) {
        let count = Some(packed & 0xffff_ffff).filter(|&index| index != u32::MAX.into());
        for index in [packed >> 32].into_iter().chain(count) {
            let Some(&ty) = signature.params.get(index as usize) else {
                bail!("allocsize has the parameter index {index}, expected less than {}", signature.params.len());
            };
            ensure!(
                ty.is_int(),
                "allocsize parameter at index {index} has type {}, expected an integer",
                display_type(module, ty)
            );
        }
    }
    let check_string = |key: &[u8], value: &[u8]| {
        check_string_value(module, key, value, signature)?;
        check_related_attributes(module, set, key, value, signature)
    };
    if cache.function_sets.contains(&set) {
        // Only these attributes depend on the signature.
        for key in ["alloc-variant-zeroed", "modular-format", "vector-function-abi-variant"] {
            module.string_attribute(set, key).map_or(Ok(()), |value| check_string(key.as_bytes(), value))?;
        }
        return Ok(());
    }
    check_keywords(attributes)?;
    for &attribute in attributes.all {
        if let Attribute::String(key, value) = attribute {
            check_string(module.bytes(key), module.bytes(value))?;
        }
    }
    cache.function_sets.insert(set);
    Ok(())
}

fn check_keywords(attributes: Attributes<'_>) -> CheckResult {
    use AttrKind::*;
    const EXCLUSIVE: &[u128] = &[
        mask(&[NoInline, AlwaysInline]),
        mask(&[OptNone, OptDebug, OptSize]),
        mask(&[OptNone, OptDebug, MinSize]),
        mask(&[SanitizeRealtime, SanitizeRealtimeBlocking]),
    ];
    for kind in attributes.all.iter().filter_map(|attribute| attribute.kind()) {
        ensure!(kind.is_valid_on_function(), "{} is not a function attribute", kind.keyword());
    }
    check_exclusive(attributes, EXCLUSIVE)?;
    ensure!(!attributes.has(OptNone) || attributes.has(NoInline), "optnone requires noinline");
    if let Some(packed) = attributes.int(VScaleRange) {
        let (minimum, maximum) = (packed >> 32, packed & 0xffff_ffff);
        ensure!(minimum.is_power_of_two(), "vscale_range minimum is {minimum}, expected a power of two");
        ensure!(
            maximum == 0 || maximum.is_power_of_two(),
            "vscale_range maximum is {maximum}, expected a power of two or 0"
        );
        ensure!(maximum == 0 || minimum <= maximum, "vscale_range minimum {minimum} exceeds the maximum {maximum}");
    }
    attributes.int(AllocKind).map_or(Ok(()), check_alloc_kind)
}

fn check_alloc_kind(bits: u64) -> CheckResult {
    let kind = AllocKind::from_bits_truncate(bits as u8);
    let action = kind & (AllocKind::ALLOC | AllocKind::REALLOC | AllocKind::FREE);
    ensure!(
        action.bits().is_power_of_two(),
        "allockind has {} of alloc, realloc and free, expected exactly 1",
        action.bits().count_ones()
    );
    ensure!(
        action != AllocKind::FREE || kind == action,
        "allockind combines free with uninitialized, zeroed or aligned, expected free alone"
    );
    ensure!(
        !kind.contains(AllocKind::ZEROED | AllocKind::UNINITIALIZED),
        "allockind has both zeroed and uninitialized, expected at most one"
    );
    Ok(())
}

fn parse_unsigned(text: &[u8]) -> Option<u32> {
    str::from_utf8(text).ok().filter(|text| !text.starts_with('+'))?.parse().ok()
}

/// Checks the `value` of the string attribute `key` on a function with this `signature`.
fn check_string_value(module: &Module, key: &[u8], value: &[u8], signature: FunctionType<'_>) -> CheckResult {
    let (is_valid, expected) = match key {
        b"frame-pointer" => (
            matches!(value, b"all" | b"non-leaf" | b"non-leaf-no-reserve" | b"none" | b"reserved"),
            "all, non-leaf, non-leaf-no-reserve, none or reserved",
        ),
        b"patchable-function-prefix" | b"patchable-function-entry" | b"warn-stack-size" => {
            (parse_unsigned(value).is_some(), "an unsigned 32-bit integer")
        }
        b"patchable-function-entry-section" | b"alloc-variant-zeroed" => (!value.is_empty(), "a nonempty name"),
        b"sign-return-address" => (matches!(value, b"none" | b"all" | b"non-leaf"), "none, all or non-leaf"),
        b"sign-return-address-key" => (matches!(value, b"a_key" | b"b_key"), "a_key or b_key"),
        b"branch-target-enforcement" | b"branch-protection-pauth-lr" | b"guarded-control-stack" => {
            (matches!(value, b"" | b"true" | b"false"), "true or false")
        }
        b"denormal-fp-math" | b"denormal-fp-math-f32" => {
            (is_llvm_23_or_later(module) || DenormalMode::parse_string(value).is_some(), "one or two denormal modes")
        }
        b"target-features" => {
            let mut features = value.split(|&byte| byte == b',');
            (
                value.is_empty() || features.all(|feature| matches!(feature, [b'+' | b'-', ..])),
                "comma-separated features that each start with + or -",
            )
        }
        b"vector-function-abi-variant" => {
            let (count, expected) = (count_vector_variant_params(value), signature.params.len());
            ensure!(
                count == Some(expected),
                "attribute \"{}\" is \"{}\", expected a _ZGV name with a parameter count of {expected}",
                escape_name(key),
                escape_name(value)
            );
            return Ok(());
        }
        b"modular-format" => return check_modular_format(module, value, signature),
        _ => return Ok(()),
    };
    ensure!(is_valid, "attribute \"{}\" is \"{}\", expected {expected}", escape_name(key), escape_name(value));
    Ok(())
}

/// Checks the `value` of `"modular-format"` on a function with this `signature`.
fn check_modular_format(module: &Module, value: &[u8], signature: FunctionType<'_>) -> CheckResult {
    let mut fields = value.split(|&byte| byte == b',');
    let [_, Some(format), Some(first), Some(function), Some(name)] = [(); 5].map(|()| fields.next()) else {
        bail!("attribute \"modular-format\" is \"{}\", expected at least 5 comma-separated fields", escape_name(value));
    };
    let last = signature.params.len() + usize::from(signature.variadic);
    let is_index =
        |text, minimum| parse_unsigned(text).is_some_and(|index| (minimum..=last).contains(&(index as usize)));
    ensure!(
        is_index(first, 0),
        "attribute \"modular-format\" has the first argument index \"{}\", expected 0 to {last}",
        escape_name(first)
    );
    if is_llvm_23_or_later(module) {
        ensure!(
            is_index(format, 1),
            "attribute \"modular-format\" has the format string index \"{}\", expected 1 to {last}",
            escape_name(format)
        );
        ensure!(
            !function.is_empty() && !name.is_empty(),
            "attribute \"modular-format\" is \"{}\", expected nonempty names in fields 4 and 5",
            escape_name(value)
        );
    }
    Ok(())
}

/// Returns the number of parameters in `name`, which is mangled by the vector function ABI.
fn count_vector_variant_params(name: &[u8]) -> Option<usize> {
    let rest = name.strip_prefix(b"_ZGV")?;
    let [b'M' | b'N', rest @ ..] = rest.strip_prefix(b"_LLVM_").or(rest.get(1..))? else { return None };
    let params = &rest[..rest.iter().position(|&byte| byte == b'_')?];
    Some(params.iter().filter(|letter| b"vulRLU".contains(letter)).count()).filter(|&count| count > 0)
}

/// Checks the attributes in `set` that the string attribute `key` with this `value` requires or excludes.
fn check_related_attributes(
    module: &Module,
    set: AttrSet,
    key: &[u8],
    value: &[u8],
    signature: FunctionType<'_>,
) -> CheckResult {
    const EXCLUSIVE: [&[&str]; 3] = [
        &["aarch64_pstate_sm_enabled", "aarch64_pstate_sm_compatible"],
        &[
            "aarch64_new_za",
            "aarch64_in_za",
            "aarch64_out_za",
            "aarch64_inout_za",
            "aarch64_preserves_za",
            "aarch64_za_state_agnostic",
        ],
        &[
            "aarch64_new_zt0",
            "aarch64_in_zt0",
            "aarch64_out_zt0",
            "aarch64_inout_zt0",
            "aarch64_preserves_zt0",
            "aarch64_za_state_agnostic",
        ],
    ];
    let get_value = |key| module.string_attribute(set, key);
    for group in EXCLUSIVE.iter().filter(|_| key.starts_with(b"aarch64_")) {
        let mut present = group.iter().filter(|key| get_value(key).is_some());
        if let Some((first, second)) = present.next().zip(present.next()) {
            bail!("attributes \"{first}\" and \"{second}\" are mutually exclusive");
        }
    }
    let has_scope = key != b"sign-return-address-key" || get_value("sign-return-address").is_some();
    ensure!(has_scope, "attribute \"sign-return-address-key\" requires \"sign-return-address\"");
    if key == b"alloc-variant-zeroed"
        && let Some(variant) = module.find_global(value).map(|id| module.global(id)).filter(|found| found.is_function())
    {
        let variant_attributes = module.attr_set_at(variant.attributes, AttrSlot::Function);
        let family = module.string_attribute(variant_attributes, "alloc-family");
        let kind = module.attributes(variant_attributes).int(AttrKind::AllocKind).unwrap_or(0);
        if let Some(expected) = get_value("alloc-family") {
            ensure!(
                family == Some(expected),
                "\"alloc-variant-zeroed\" function {} has the \"alloc-family\" \"{}\", expected \"{}\"",
                display_global(module, variant),
                escape_name(family.unwrap_or_default()),
                escape_name(expected)
            );
        }
        ensure!(
            AllocKind::from_bits_truncate(kind as u8).contains(AllocKind::ZEROED),
            "\"alloc-variant-zeroed\" function {} lacks zeroed in its allockind",
            display_global(module, variant)
        );
        ensure!(
            module.as_function(variant.value_type) == Some(signature),
            "\"alloc-variant-zeroed\" function {} has type {}, expected {}",
            display_global(module, variant),
            display_type(module, variant.value_type),
            display_type(module, module.make_type(ir_core::TypeKind::Function(signature)))
        );
    }
    Ok(())
}
