//! Whether the attributes of two functions allow inlining one into the other, and what the caller inherits.

use ir_core::{AttrKind, AttrSet, AttrSlot, Attribute, Attributes, GlobalId, Module, attribute_mask};

use crate::OptSettings;

/// Instrumentation and floating-point semantics that apply to a whole function.
const MUST_MATCH: u128 = {
    use AttrKind::*;
    attribute_mask(&[SanitizeAddress, SanitizeHwAddress, SanitizeMemTag, SanitizeMemory, SanitizeThread, SanitizeType])
        | attribute_mask(&[SanitizeNumericalStability, SanitizeRealtime, SanitizeRealtimeBlocking, SanitizeAllocToken])
        | attribute_mask(&[SafeStack, ShadowCallStack, NoProfile, DisableSanitizerInstrumentation])
        | attribute_mask(&[NoSanitizeBounds, NoSanitizeCoverage])
};

/// The levels of stack protection, weakest first.
const STACK_PROTECTORS: [AttrKind; 3] =
    [AttrKind::StackProtect, AttrKind::StackProtectStrong, AttrKind::StackProtectReq];

/// The string attributes that may differ: they describe only the function's own frame or symbol, or are merged.
const IGNORED_KEYS: &[&str] = &[
    "alloc-family",
    "alloc-variant-zeroed",
    "disable-tail-calls",
    "frame-pointer",
    "guard_nocf",
    "min-legal-vector-width",
    "no-jump-tables",
    "no-trapping-math",
    "patchable-function-entry",
    "probe-stack",
    "stack-protector-buffer-size",
    "stackrealign",
    "target-cpu",
    "target-features",
    "tune-cpu",
    "uniform-work-group-size",
];

/// How the attributes of a callee relate to those of its caller.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Compatibility {
    /// Inlining would change the behaviour.
    Incompatible,
    /// Only `alwaysinline` overrides the difference.
    RequiresAlwaysInline,
    /// The callee is valid for the caller's features, under which a vector argument may be passed differently.
    FeatureSubset,
    Equal,
}

pub(super) fn check_compatibility(
    module: &Module,
    settings: &OptSettings,
    [caller_id, callee_id]: [GlobalId; 2],
    sets: [AttrSet; 2],
) -> Compatibility {
    let [caller, callee] = sets.map(|set| module.attributes(set));
    if caller.has(AttrKind::StrictFp) != callee.has(AttrKind::StrictFp) {
        return Compatibility::Incompatible;
    }
    let is_significant = |attribute: &&Attribute| match **attribute {
        Attribute::String(key, _) => !IGNORED_KEYS.iter().any(|ignored| ignored.as_bytes() == module.bytes(key)),
        attribute => matches!(attribute.kind(), Some(AttrKind::DenormalFpEnv | AttrKind::VScaleRange)),
    };
    if (caller.kind_mask() ^ callee.kind_mask()) & MUST_MATCH != 0
        || callee.has(AttrKind::NullPointerIsValid) && !caller.has(AttrKind::NullPointerIsValid)
        || !caller.all.iter().filter(is_significant).eq(callee.all.iter().filter(is_significant))
    {
        return Compatibility::RequiresAlwaysInline;
    }
    let is_equal = |key: &&str| module.string_attribute(sets[0], key) == module.string_attribute(sets[1], key);
    if ["target-cpu", "target-features"].iter().all(is_equal) {
        return Compatibility::Equal;
    }
    let [caller, callee] = [caller_id, callee_id].map(|id| settings.subtarget.of_global(module, id));
    match &settings.backend {
        Some(backend) if backend.target.is_inline_compatible(&caller, &callee) => Compatibility::FeatureSubset,
        _ => Compatibility::RequiresAlwaysInline,
    }
}

/// The function attributes of a caller with `caller_set` after a callee with `callee_set` is inlined into it.
pub(super) fn merge_attributes(module: &Module, caller_set: AttrSet, callee_set: AttrSet) -> AttrSet {
    use AttrKind::{MustProgress, NoImplicitFloat, NullPointerIsValid, SpeculativeLoadHardening};
    let (caller, callee) = (module.attributes(caller_set), module.attributes(callee_set));
    let get_protection = |attributes: Attributes<'_>| STACK_PROTECTORS.iter().rposition(|&kind| attributes.has(kind));
    // A caller without a protector may be the code that sets up the guard value.
    let protection: Option<usize> = get_protection(caller).map(|level| level.max(get_protection(callee).unwrap_or(0)));
    let get_vector_width = |set: AttrSet| -> Option<u64> {
        str::from_utf8(module.string_attribute(set, "min-legal-vector-width")?).ok()?.parse().ok()
    };
    let is_kept = |&attribute: &Attribute| match attribute {
        Attribute::Flag(MustProgress) => callee.has(MustProgress),
        Attribute::Flag(kind) => !STACK_PROTECTORS.contains(&kind),
        Attribute::String(key, _) => match module.bytes(key) {
            b"min-legal-vector-width" => get_vector_width(callee_set).is_some(),
            key if key.ends_with(b"-fp-math") || key == b"no-trapping-math" => callee.all.contains(&attribute),
            _ => true,
        },
        _ => true,
    };
    let is_inherited = |&attribute: &Attribute| match attribute {
        Attribute::Flag(kind) => matches!(kind, NoImplicitFloat | NullPointerIsValid | SpeculativeLoadHardening),
        Attribute::String(key, value) => match module.bytes(key) {
            b"min-legal-vector-width" => {
                get_vector_width(caller_set).is_some_and(|width| Some(width) < get_vector_width(callee_set))
            }
            b"no-jump-tables" => module.bytes(value) == b"true",
            b"probe-stack" => module.string_attribute(caller_set, "probe-stack").is_none(),
            _ => false,
        },
        _ => false,
    };
    let kept = caller.all.iter().copied().filter(is_kept);
    let inherited = callee.all.iter().copied().filter(is_inherited);
    let protector: Option<Attribute> = protection.map(|level| STACK_PROTECTORS[level].into());
    module.attr_set(&kept.chain(inherited).chain(protector).collect::<Vec<Attribute>>())
}

/// The function attributes in `list`.
pub(super) fn get_function_set(module: &Module, list: ir_core::AttrList) -> AttrSet {
    module.attr_set_at(list, AttrSlot::Function)
}
