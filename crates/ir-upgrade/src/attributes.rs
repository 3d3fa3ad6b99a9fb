//! Upgrades the attribute spellings of older bitcode, and provides helpers to rewrite attribute lists.

use hashbrown::HashMap;
use ir_core::{
    AttrKind, AttrList, AttrSlot, Attribute, CallSite, Editor, EntityRef, GlobalId, Inst, MemoryEffects, Module, Op,
    Threads,
};

pub(crate) const UNIFORM_WORK_GROUP_SIZE: &str = "uniform-work-group-size";
const NO_FRAME_POINTER_ELIM: &str = "no-frame-pointer-elim";
const NO_FRAME_POINTER_ELIM_NON_LEAF: &str = "no-frame-pointer-elim-non-leaf";
const NULL_POINTER_IS_VALID: &str = "null-pointer-is-valid";
const IMPLICIT_SECTION_NAME: &str = "implicit-section-name";
const UNSAFE_ATOMICS: &str = "amdgpu-unsafe-fp-atomics";
/// The metadata kinds that replace [`UNSAFE_ATOMICS`] on each floating-point `atomicrmw`.
const UNSAFE_ATOMIC_METADATA: [&str; 3] =
    ["amdgpu.no.fine.grained.host.memory", "amdgpu.no.remote.memory.access", "amdgpu.ignore.denormal.mode"];

pub(crate) fn upgrade(module: &mut Module, threads: Threads) {
    let keys = [
        NO_FRAME_POINTER_ELIM,
        NO_FRAME_POINTER_ELIM_NON_LEAF,
        NULL_POINTER_IS_VALID,
        IMPLICIT_SECTION_NAME,
        UNSAFE_ATOMICS,
    ];
    if !has_any_key(module, &keys) && !module.has_attribute_anywhere(|attribute| attribute == AttrKind::StrictFp.into())
    {
        return;
    }
    let results = module.edit_all(threads, |(), editor| upgrade_body(editor));
    if results.iter().any(|&(_, has_added_metadata)| has_added_metadata) {
        UNSAFE_ATOMIC_METADATA.iter().for_each(|name| module.declare_md_kind(module.md_kind(name)));
    }
    let functions = module.globals().filter(|(_, global)| global.is_function());
    for id in functions.map(|(id, _)| id).collect::<Vec<GlobalId>>() {
        let mut list = upgrade_spellings(module, module.global(id).attributes);
        if let Some(section) = take_string_attribute(module, &mut list, IMPLICIT_SECTION_NAME) {
            module.global_mut(id).section = module.string(section);
        }
        if !module.global(id).is_declaration() {
            take_string_attribute(module, &mut list, UNSAFE_ATOMICS);
        }
        module.global_mut(id).attributes = list;
    }
}

/// Whether any attribute set has a string attribute with one of these `keys`.
pub(crate) fn has_any_key(module: &Module, keys: &[&str]) -> bool {
    module.has_attribute_anywhere(|attribute| {
        matches!(attribute, Attribute::String(key, _) if keys.iter().any(|name| name.as_bytes() == module.bytes(key)))
    })
}

/// Replaces the attribute list of every function with the result of `map`. Intrinsics are skipped: the intrinsic table
/// defines their attributes.
pub(crate) fn map_function_lists(module: &mut Module, map: impl Fn(&Module, AttrList) -> AttrList) {
    let mut mapped: HashMap<AttrList, AttrList> = HashMap::new();
    let functions = module.globals().filter(|(_, global)| global.is_function() && global.intrinsic().is_none());
    for id in functions.map(|(id, _)| id).collect::<Vec<GlobalId>>() {
        let list = module.global(id).attributes;
        module.global_mut(id).attributes = *mapped.entry(list).or_insert_with(|| map(module, list));
    }
}

/// Like [`map_function_lists`], for the attributes of calls too.
pub(crate) fn map_all_lists(module: &mut Module, threads: Threads, map: impl Fn(&Module, AttrList) -> AttrList + Sync) {
    map_function_lists(module, &map);
    module.edit_all(threads, |mapped: &mut HashMap<AttrList, AttrList>, editor| {
        for inst in (0..editor.inst_id_bound()).map(Inst::new) {
            let Some(site) = editor.op(inst).call_site().filter(|_| !editor.is_erased(inst)) else { continue };
            let attributes = *mapped.entry(site.attributes).or_insert_with(|| map(editor.module, site.attributes));
            let op = editor.op(inst).with_call_site(CallSite { attributes, ..site });
            editor.set_op(inst, op);
        }
    });
}

/// Applies `map` to the `memory` attribute of every function and call that has one.
pub(crate) fn map_memory_effects(
    module: &mut Module,
    threads: Threads,
    map: impl Fn(MemoryEffects) -> MemoryEffects + Sync,
) {
    let is_changed = |attribute| matches!(attribute, Attribute::Int(AttrKind::Memory, bits) if map(MemoryEffects::from_bits(bits)).bits() != bits);
    if module.has_attribute_anywhere(is_changed) {
        map_all_lists(module, threads, |module, list| {
            match module.attributes_at(list, AttrSlot::Function).int(AttrKind::Memory) {
                Some(bits) => module.with_attribute(
                    list,
                    AttrSlot::Function,
                    Attribute::Int(AttrKind::Memory, map(MemoryEffects::from_bits(bits)).bits()),
                ),
                None => list,
            }
        });
    }
}

/// Removes the function-level string attribute `key` from `list`, and returns its value.
pub(crate) fn take_string_attribute<'a>(module: &'a Module, list: &mut AttrList, key: &str) -> Option<&'a [u8]> {
    let value = module.string_attribute(module.attr_set_at(*list, AttrSlot::Function), key)?;
    *list =
        module.without_attribute(*list, AttrSlot::Function, Attribute::String(module.string(key), ir_core::Str::EMPTY));
    Some(value)
}

fn upgrade_spellings(module: &Module, mut list: AttrList) -> AttrList {
    let frame_pointer = match (
        take_string_attribute(module, &mut list, NO_FRAME_POINTER_ELIM),
        take_string_attribute(module, &mut list, NO_FRAME_POINTER_ELIM_NON_LEAF),
    ) {
        (Some(b"true"), _) => Some("all"),
        (_, Some(_)) => Some("non-leaf"),
        (other, None) => other.and(Some("none")),
    };
    let frame_pointer =
        frame_pointer.map(|kind| Attribute::String(module.string("frame-pointer"), module.string(kind)));
    let null = (take_string_attribute(module, &mut list, NULL_POINTER_IS_VALID) == Some(b"true"))
        .then_some(AttrKind::NullPointerIsValid.into());
    frame_pointer.into_iter().chain(null).fold(list, |list, new| module.with_attribute(list, AttrSlot::Function, new))
}

/// Upgrades the calls and atomics of a function. Returns whether it attached [`UNSAFE_ATOMIC_METADATA`].
fn upgrade_body(editor: &mut Editor<'_>) -> bool {
    let module = editor.module;
    let is_strict = editor.function_attributes().has(AttrKind::StrictFp);
    let (has_unsafe_atomics, mut has_added_metadata) =
        (editor.string_attribute(UNSAFE_ATOMICS) == Some(b"true"), false);
    for inst in editor.insts_since(0).collect::<Vec<Inst>>() {
        if let Some(call) = editor.call(inst) {
            let mut attributes = upgrade_spellings(module, call.site.attributes);
            // Outside a `strictfp` function, the attribute only marked the call as `nobuiltin`.
            let is_constrained =
                call.intrinsic(module).is_some_and(|i| i.name().starts_with("experimental.constrained."));
            if !is_strict && !is_constrained && call.has_attribute(module, AttrSlot::Function, AttrKind::StrictFp) {
                attributes = module.without_attribute(attributes, AttrSlot::Function, AttrKind::StrictFp);
                attributes = module.with_attribute(attributes, AttrSlot::Function, AttrKind::NoBuiltin);
            }
            let op = editor.op(inst).with_call_site(CallSite { attributes, ..call.site });
            editor.set_op(inst, op);
        } else if has_unsafe_atomics && matches!(editor.op(inst), Op::AtomicRmw(operation, _) if operation.is_float()) {
            UNSAFE_ATOMIC_METADATA
                .iter()
                .for_each(|name| editor.set_attachment(inst, module.md_kind(name), module.md_tuple(&[])));
            has_added_metadata = true;
        }
    }
    has_added_metadata
}
