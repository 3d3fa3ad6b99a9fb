//! Downgrades the attributes that LLVM 22 lacks or defines with stronger semantics.

use ir_core::{
    AttrKind, AttrList, AttrSet, AttrSlot, Attribute, Attributes, CallSite, DenormalFpEnv, DenormalMode, Editor, Inst,
    LlvmVersion, MemoryEffects, MemoryLocation, Module, Op, Triple,
};
use smallvec::SmallVec;

use crate::attributes::{UNIFORM_WORK_GROUP_SIZE, map_function_lists};

/// The properties, other than the attribute list itself, that determine which attributes are kept.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct AttributeContext {
    /// No memory is freed while the parameters are live.
    is_callee_nofree: bool,
    /// No memory is freed while the result is live.
    is_caller_nofree: bool,
    is_intrinsic: bool,
    is_aarch64: bool,
}

/// Caches the converted attribute list of calls, by original list and [`AttributeContext`].
#[derive(Default)]
pub(super) struct CallAttributeCache {
    lists: Vec<[Option<AttrList>; 8]>,
    is_aarch64: Option<bool>,
}

/// Converts the attributes of the call `inst`, whose operation is `op`.
#[inline]
pub(super) fn downgrade_call(editor: &mut Editor<'_>, inst: Inst, op: Op, cache: &mut CallAttributeCache) {
    let Some(site) = op.call_site().filter(|site| site.attributes != AttrList::EMPTY) else { return };
    let module = editor.module;
    let callee = editor.operand(inst, 0).as_global().map(|id| module.global(id));
    let context = AttributeContext {
        is_callee_nofree: callee.is_some_and(|callee| is_nofree(module, callee.attributes)),
        is_caller_nofree: editor.function_attributes().has(AttrKind::NoFree),
        is_intrinsic: callee.is_some_and(|callee| callee.intrinsic().is_some()),
        is_aarch64: *cache.is_aarch64.get_or_insert_with(|| is_aarch64(module)),
    };
    let variant = usize::from(context.is_callee_nofree)
        | usize::from(context.is_caller_nofree) << 1
        | usize::from(context.is_intrinsic) << 2;
    cache.lists.resize(cache.lists.len().max(site.attributes.index() + 1), [None; 8]);
    let cached = &mut cache.lists[site.attributes.index()][variant];
    let attributes = *cached.get_or_insert_with(|| downgrade_list(module, site.attributes, context));
    if attributes != site.attributes {
        editor.set_op(inst, op.with_call_site(CallSite { attributes, ..site }));
    }
}

/// Converts the attributes of all functions, and returns the warnings for the user.
pub(super) fn downgrade_functions(module: &mut Module) -> Vec<String> {
    let has_noipa = |list| module.attributes_at(list, AttrSlot::Function).has(AttrKind::NoIpa);
    let mut names =
        module.globals().filter(|(_, global)| has_noipa(global.attributes)).map(|(_, global)| global.name());
    let warning = names.next().map(|name| {
        let others = match names.count() {
            0 => String::new(),
            count => format!(" and {count} more"),
        };
        format!(
            "dropped 'noipa' from '@{}'{others}: LLVM 22 lacks it, and -llvm-version=23 keeps it",
            name.escape_ascii()
        )
    });
    let context = AttributeContext { is_aarch64: is_aarch64(module), ..AttributeContext::default() };
    map_function_lists(module, |module, list| downgrade_list(module, list, context));
    // A variable can have the attributes of a function.
    let variables =
        module.globals().filter(|(_, global)| !global.is_function() && global.attributes != AttrList::EMPTY);
    for (id, list) in
        variables.map(|(id, global)| (id, downgrade_list(module, global.attributes, context))).collect::<Vec<_>>()
    {
        module.global_mut(id).attributes = list;
    }
    warning.into_iter().collect()
}

fn is_aarch64(module: &Module) -> bool {
    Triple::new(&module.triple).arch.is_aarch64()
}

fn is_nofree(module: &Module, list: AttrList) -> bool {
    module.attributes_at(list, AttrSlot::Function).has(AttrKind::NoFree)
}

fn downgrade_list(module: &Module, list: AttrList, context: AttributeContext) -> AttrList {
    let is_callee_nofree = context.is_callee_nofree || is_nofree(module, list);
    let downgrade_set = |(index, &set): (usize, &AttrSet)| {
        let attributes: Attributes<'_> = module.attributes(set);
        if index == AttrSlot::Function.index() {
            // Many lists may share one long set.
            return module.memoize((set, context), || downgrade_function_set(module, attributes, context));
        }
        // In LLVM 22, memory remains dereferenceable for as long as the pointer is live.
        let is_never_freed = match index == AttrSlot::Result.index() {
            true => context.is_caller_nofree,
            false => {
                is_callee_nofree
                    || attributes.has(AttrKind::NoAlias)
                        && (attributes.has(AttrKind::NoFree) || attributes.has(AttrKind::ReadOnly))
            }
        };
        let is_kept = |attribute: &Attribute| match attribute.kind() {
            Some(AttrKind::Dereferenceable | AttrKind::DereferenceableOrNull) => is_never_freed,
            _ => attribute.first_version() <= LlvmVersion::V22,
        };
        match attributes.all.iter().all(is_kept) {
            true => set,
            false => {
                module.attr_set(&attributes.all.iter().copied().filter(is_kept).collect::<SmallVec<Attribute, 16>>())
            }
        }
    };
    module.attr_list(&module.attr_sets(list).iter().enumerate().map(downgrade_set).collect::<SmallVec<AttrSet, 16>>())
}

fn downgrade_function_set(module: &Module, attributes: Attributes<'_>, context: AttributeContext) -> AttrSet {
    let create_string = |key: &str, value: &str| Attribute::String(module.string(key), module.string(value));
    let mut converted: Vec<Attribute> = Vec::with_capacity(attributes.all.len() + 1);
    for &attribute in attributes.all {
        match attribute {
            // In LLVM 22, it also excludes volatile accesses.
            Attribute::Flag(AttrKind::NoSync) if !context.is_intrinsic => {}
            // LLVM 23 ignores these keys, and LLVM 22 rejects a value that is not a mode.
            Attribute::String(key, value)
                if DenormalFpEnv::STRING_KEYS.iter().any(|name| name.as_bytes() == module.bytes(key))
                    && DenormalMode::parse_string(module.bytes(value)).is_none() => {}
            Attribute::Flag(AttrKind::NoOutline) => converted.push(create_string("nooutline", "")),
            Attribute::Int(AttrKind::DenormalFpEnv, bits) => {
                let DenormalFpEnv { default, float } = DenormalFpEnv::from_bits(bits);
                let format_mode =
                    |mode: DenormalMode| [mode.output, mode.input].map(|kind| kind.string_keyword()).join(",");
                let [default_key, float_key] = DenormalFpEnv::STRING_KEYS;
                converted.push(create_string(default_key, &format_mode(default)));
                converted.extend((float != default).then(|| create_string(float_key, &format_mode(float))));
            }
            // The intrinsics of SME access `inaccessiblemem` in LLVM 22.
            Attribute::Int(AttrKind::Memory, bits) if context.is_aarch64 => {
                let add_access = |effects: MemoryEffects, location| {
                    effects.with_access_added(location, MemoryLocation::Inaccessible)
                };
                let effects = MemoryLocation::TARGET.into_iter().fold(MemoryEffects::from_bits(bits), add_access);
                converted.push(Attribute::Int(AttrKind::Memory, effects.bits()));
            }
            Attribute::String(key, value) => {
                match (str::from_utf8(module.bytes(key)).unwrap_or_default(), module.bytes(value)) {
                    (UNIFORM_WORK_GROUP_SIZE, b"") => converted.push(create_string(UNIFORM_WORK_GROUP_SIZE, "true")),
                    (key, _)
                        if DenormalFpEnv::STRING_KEYS.contains(&key) && attributes.has(AttrKind::DenormalFpEnv) => {}
                    // LLVM 23 ignores these, and LLVM 22 rejects any other value.
                    ("no-infs-fp-math" | "no-nans-fp-math", value) if !matches!(value, b"" | b"true" | b"false") => {}
                    _ => converted.push(attribute),
                }
            }
            _ => converted.extend((attribute.first_version() <= LlvmVersion::V22).then_some(attribute)),
        }
    }
    module.attr_set(&converted)
}
