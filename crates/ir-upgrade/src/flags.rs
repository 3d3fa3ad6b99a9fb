//! Upgrades the module flags whose name, value or merge behavior has changed.

use ir_core::{Md, Module, NamedMetadata, Type};

const MODULE_FLAGS: &str = "llvm.module.flags";

/// The flag that makes the code generator sign the pointers in `llvm.global_ctors` and `llvm.global_dtors`.
pub(crate) const PTRAUTH_INIT_FINI: &str = "ptrauth-init-fini";

/// Whether an `entry` of `!cfi.functions` has the GUID that LLVM 23 adds as operand 2.
pub(crate) fn has_cfi_guid(module: &Module, entry: Md) -> bool {
    module.md_operands(entry).get(2).is_some_and(|operand| operand.is_constant())
}

/// Replaces each node of the named metadata `name` by what `map` returns for it.
pub(crate) fn map_named_nodes(module: &mut Module, name: &str, map: impl Fn(&Module, Md) -> Md) {
    let nodes: Vec<Md> = module.named_nodes(name).iter().map(|&node| map(module, node)).collect();
    if let Some(named) = module.named_metadata.iter_mut().find(|named| *named.name == *name.as_bytes()) {
        named.nodes = nodes;
    }
}

/// How the IR linker merges two values of the same flag.
#[derive(Clone, Copy)]
pub(crate) enum MergeBehavior {
    Error = 1,
    Override = 4,
    Max = 7,
    Min = 8,
}

pub(crate) fn create_int_metadata(module: &Module, ty: Type, value: u64) -> Md {
    module.md_constant(module.const_int(ty, value as i64))
}

fn create_flag(module: &Module, behavior: MergeBehavior, key: &str, value: Md) -> Md {
    module.md_tuple(&[create_int_metadata(module, Type::I32, behavior as u64), module.md_string(key), value])
}

fn flags_mut(module: &mut Module) -> &mut Vec<Md> {
    let named_metadata = &mut module.named_metadata;
    let index = named_metadata.iter().position(|named| *named.name == *MODULE_FLAGS.as_bytes()).unwrap_or_else(|| {
        named_metadata.push(NamedMetadata { name: MODULE_FLAGS.as_bytes().into(), nodes: Vec::new() });
        named_metadata.len() - 1
    });
    &mut named_metadata[index].nodes
}

/// Replaces the module flag `key`, or appends it.
pub(crate) fn set_flag(module: &mut Module, behavior: MergeBehavior, key: &str, value: Md) {
    let (new, key) = (create_flag(module, behavior, key, value), module.md_string(key));
    match module.named_nodes(MODULE_FLAGS).iter().position(|&flag| module.md_operands(flag).get(1) == Some(&key)) {
        Some(index) => flags_mut(module)[index] = new,
        None => flags_mut(module).push(new),
    }
}

pub(crate) fn upgrade(module: &mut Module) {
    let garbage_collection = module.flag("Objective-C Garbage Collection").and_then(|value| module.md_as_u64(value));
    for index in 0..module.named_nodes(MODULE_FLAGS).len() {
        if let Some(new) = upgrade_flag(module, module.named_nodes(MODULE_FLAGS)[index]) {
            flags_mut(module)[index] = new;
        }
    }
    const CLASS_PROPERTIES: &str = "Objective-C Class Properties";
    if module.flag("Objective-C Image Info Version").is_some() && module.flag(CLASS_PROPERTIES).is_none() {
        set_flag(module, MergeBehavior::Override, CLASS_PROPERTIES, create_int_metadata(module, Type::I32, 0));
    }
    // Swift kept its versions in the upper bytes of this flag.
    if let Some(packed) = garbage_collection.filter(|&packed| packed as u32 > 0xff) {
        for (key, ty, shift) in [
            ("Swift ABI Version", Type::I32, 8),
            ("Swift Major Version", Type::I8, 24),
            ("Swift Minor Version", Type::I8, 16),
        ] {
            set_flag(module, MergeBehavior::Error, key, create_int_metadata(module, ty, packed >> shift & 0xff));
        }
    }
}

fn upgrade_flag(module: &Module, old: Md) -> Option<Md> {
    let &[behavior, name, value] = module.md_operands(old) else { return None };
    let key = str::from_utf8(module.md_as_bytes(name)?).ok()?;
    let has_behavior = |expected: MergeBehavior| module.md_as_u64(behavior) == Some(expected as u64);
    Some(match key {
        "PIC Level" if has_behavior(MergeBehavior::Error) || has_behavior(MergeBehavior::Max) => {
            create_flag(module, MergeBehavior::Min, key, value)
        }
        "PIE Level" if has_behavior(MergeBehavior::Error) => create_flag(module, MergeBehavior::Max, key, value),
        _ if has_behavior(MergeBehavior::Error)
            && (key == "branch-target-enforcement" || key.starts_with("sign-return-address")) =>
        {
            create_flag(module, MergeBehavior::Min, key, value)
        }
        "Objective-C Image Info Section" => {
            let section: Vec<u8> = module.md_as_bytes(value)?.iter().copied().filter(|&byte| byte != b' ').collect();
            module.md_tuple(&[behavior, name, module.md_string(section)])
        }
        "Objective-C Garbage Collection" if module.type_of(module.md_as_constant(value)?) != Type::I8 => create_flag(
            module,
            MergeBehavior::Error,
            key,
            create_int_metadata(module, Type::I8, module.md_as_u64(value)?),
        ),
        "amdgpu_code_object_version" => {
            module.md_tuple(&[behavior, module.md_string("amdhsa_code_object_version"), value])
        }
        _ => return None,
    })
}

/// Copies the legacy module flag `Linker Options` to `!llvm.linker.options`.
pub(crate) fn copy_linker_options(module: &mut Module) {
    const NAME: &[u8] = b"llvm.linker.options";
    if let Some(options) =
        module.flag("Linker Options").filter(|_| module.named_metadata.iter().all(|named| *named.name != *NAME))
    {
        let nodes = module.md_operands(options).to_vec();
        module.named_metadata.push(NamedMetadata { name: NAME.into(), nodes });
    }
}
