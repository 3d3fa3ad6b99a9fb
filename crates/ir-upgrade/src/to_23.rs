//! The upgrades from LLVM 22 to 23, apart from those of intrinsics.

use ir_core::di::{compile_unit, subprogram};
use ir_core::{
    AttrKind, AttrList, AttrSlot, Attribute, Constant, DenormalFpEnv, GlobalKind, LlvmVersion, Md, MemoryLocation,
    Module, NodeBuf, NodeKind, PassError, Place, Str, Threads, Triple, Type, Value,
};
use md5::{Digest, Md5};

use crate::attributes::{self, UNIFORM_WORK_GROUP_SIZE, take_string_attribute};
use crate::debug_info::is_untyped_subprogram;
use crate::detect::Input;
use crate::flags::{self, MergeBehavior};
use crate::{layout, local_entities};

/// Upgrades a `module` whose release is already set to LLVM 23.
///
/// `opt` applies several of these steps only to bitcode, which changes the meaning of compiler-generated text or strips
/// its debug info. Here only text without a producer string is exempt, as it may be written for LLVM 23.
pub(crate) fn upgrade(module: &mut Module, input: Input, threads: Threads) -> Result<(), PassError> {
    let is_from_22 = input.is_generated && input.version == LlvmVersion::V22;
    if input.is_generated {
        upgrade_string_attributes(module, threads);
    }
    if is_from_22 && Triple::new(&module.triple).arch.is_aarch64() {
        let add_target_access = |effects: ir_core::MemoryEffects, location| {
            effects.with_access_added(MemoryLocation::Inaccessible, location)
        };
        attributes::map_memory_effects(module, threads, |effects| {
            MemoryLocation::TARGET.into_iter().fold(effects, add_target_access)
        });
    }
    if !input.keeps_layout {
        layout::upgrade_to_23(module);
    }
    local_entities::move_to_subprograms(module, &[compile_unit::GLOBALS, compile_unit::ENUMS]);
    if is_from_22 || input.origin == crate::Origin::Text {
        upgrade_subprogram_types(module, input.is_generated)?;
    }
    flags::map_named_nodes(module, "cfi.functions", add_cfi_guid);
    upgrade_signed_constructors(module);
    Ok(())
}

fn upgrade_string_attributes(module: &mut Module, threads: Threads) {
    let [default, float] = DenormalFpEnv::STRING_KEYS;
    if attributes::has_any_key(module, &[default, float, "nooutline"]) {
        attributes::map_function_lists(module, upgrade_function_attributes);
    }
    if attributes::has_any_key(module, &[UNIFORM_WORK_GROUP_SIZE]) {
        attributes::map_all_lists(module, threads, |module, mut list| {
            let enabled = Attribute::String(module.string(UNIFORM_WORK_GROUP_SIZE), Str::EMPTY);
            match take_string_attribute(module, &mut list, UNIFORM_WORK_GROUP_SIZE) {
                Some(b"" | b"true") => module.with_attribute(list, AttrSlot::Function, enabled),
                _ => list,
            }
        });
    }
}

fn upgrade_function_attributes(module: &Module, mut list: AttrList) -> AttrList {
    if let Some(environment) = module.get_denormal_env(module.attr_set_at(list, AttrSlot::Function), LlvmVersion::V22)
        && DenormalFpEnv::STRING_KEYS.map(|key| take_string_attribute(module, &mut list, key).is_some()).contains(&true)
    {
        list = module.with_attribute(
            list,
            AttrSlot::Function,
            Attribute::Int(AttrKind::DenormalFpEnv, environment.bits()),
        );
    }
    match take_string_attribute(module, &mut list, "nooutline") {
        Some(_) => module.with_attribute(list, AttrSlot::Function, AttrKind::NoOutline),
        None => list,
    }
}

/// Returns a warning if a function still has a denormal mode in the LLVM 22 spelling.
pub(crate) fn warn_of_ignored_denormal_mode(module: &Module) -> Option<String> {
    let is_ignored = |list: AttrList| {
        let set = module.attr_set_at(list, AttrSlot::Function);
        let [old, new] = [LlvmVersion::V22, LlvmVersion::V23].map(|version| module.get_denormal_env(set, version));
        old != Some(DenormalFpEnv::IEEE) && old != new
    };
    attributes::has_any_key(module, &DenormalFpEnv::STRING_KEYS).then_some(())?;
    let (_, function) = module.globals().find(|(_, global)| global.is_function() && is_ignored(global.attributes))?;
    let name = function.name().escape_ascii();
    Some(format!("LLVM 23 ignores \"denormal-fp-math\" in text, as on '@{name}': write 'denormal_fpenv(...)'"))
}

/// Adds an empty type to each untyped subprogram if `adds_type`, and otherwise rejects the first one.
fn upgrade_subprogram_types(module: &mut Module, adds_type: bool) -> Result<(), PassError> {
    let untyped: Vec<Md> = module.nodes().filter(|&(_, node)| is_untyped_subprogram(node)).map(|(md, _)| md).collect();
    let Some(&first) = untyped.first() else { return Ok(()) };
    if !adds_type {
        return Err(PassError::new(Place::Node(first), "a DISubprogram needs the field 'type' in LLVM 23"));
    }
    let empty_type: Md = module.make_node(&NodeBuf::new(NodeKind::SubroutineType));
    for md in untyped {
        let Some(node) = module.node(md) else { continue };
        module.replace_node(md, node.to_buf().set(subprogram::TYPE, empty_type));
    }
    module.unique_nodes();
    Ok(())
}

/// Inserts the GUID, the first 8 bytes of the MD5 digest of the function name, into a `!cfi.functions` `entry`.
fn add_cfi_guid(module: &Module, entry: Md) -> Md {
    let [name, linkage, types @ ..] = module.md_operands(entry) else { return entry };
    let Some(text) = module.md_as_bytes(*name).filter(|_| !flags::has_cfi_guid(module, entry)) else { return entry };
    let digest: [u8; 16] = Md5::digest(text.strip_prefix(b"\x01").unwrap_or(text)).into();
    let guid: Md = flags::create_int_metadata(module, Type::I64, u128::from_le_bytes(digest) as u64);
    module.md_tuple(&[&[*name, *linkage, guid], types].concat())
}

/// Replaces the `ptrauth` constants in the constructor and destructor lists with plain pointers and two module flags.
fn upgrade_signed_constructors(module: &mut Module) {
    let (mut is_address_discriminated, mut replacements) = (None::<bool>, Vec::new());
    for id in ["llvm.global_ctors", "llvm.global_dtors"].into_iter().filter_map(|name| module.find_global(name)) {
        let Some(list) = module.global(id).as_variable().and_then(|variable| variable.initializer) else { continue };
        let Some(Constant::Aggregate(entries)) = module.constant(list) else { continue };
        let unsign_entry = |&entry: &Value| {
            let Some(Constant::Aggregate(&[priority, signed, data])) = module.constant(entry) else { return None };
            let Some(Constant::PtrAuth(&[function, key, discriminator, address, _])) = module.constant(signed) else {
                return None;
            };
            let has_address = !module.is_zero(address);
            // The flags describe only this one signing schema.
            let is_standard = module.is_zero(key) && module.as_u64(discriminator) == Some(0xD9D4);
            (is_standard && *is_address_discriminated.get_or_insert(has_address) == has_address)
                .then(|| module.const_aggregate(module.type_of(entry), &[priority, function, data]))
        };
        let Some(unsigned) = entries.iter().map(unsign_entry).collect::<Option<Vec<Value>>>() else { return };
        replacements.push((id, module.const_aggregate(module.type_of(list), &unsigned)));
    }
    let Some(is_address_discriminated) = is_address_discriminated else { return };
    for (id, list) in replacements {
        if let GlobalKind::Variable(variable) = &mut module.global_mut(id).kind {
            variable.initializer = Some(list);
        }
    }
    for (key, value) in
        [(flags::PTRAUTH_INIT_FINI, true), ("ptrauth-init-fini-address-discrimination", is_address_discriminated)]
    {
        flags::set_flag(module, MergeBehavior::Error, key, flags::create_int_metadata(module, Type::I32, value.into()));
    }
}
