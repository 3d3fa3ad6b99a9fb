//! The names and the public fields of globals, comdats, named metadata and the module itself.

use hashbrown::{HashMap, HashSet};
use ir_core::limits::MAX_ADDRESS_SPACE;
use ir_core::{AttrList, CallingConv, Global, GlobalId, GlobalKind, Intrinsic, LlvmVersion, Module, Place};

use crate::verify::display::{display_list, display_metadata, escape_name};
use crate::verify::versions::require_version;
use crate::verify::{CheckResult, VerifyResult, locate_error};

/// Checks the address space of `global`. This runs first, because other rules create the pointer types of globals.
pub(in crate::verify) fn check_address_space(id: GlobalId, global: &Global) -> VerifyResult {
    match global.address_space {
        ..=MAX_ADDRESS_SPACE => Ok(()),
        actual => Err(locate_error(Place::Global(id))(error_message!(
            "address space is {actual}, expected at most {MAX_ADDRESS_SPACE}"
        ))),
    }
}

pub(in crate::verify) fn check_convention_number(conv: CallingConv) -> CheckResult {
    ensure!(conv.0 <= CallingConv::MAX.0, "calling convention is {}, expected at most {}", conv.0, CallingConv::MAX.0);
    Ok(())
}

/// Checks that the global `id` sets only the fields of its kind, and is consistent with the module's tables.
pub(in crate::verify) fn check_global(module: &Module, id: GlobalId) -> CheckResult {
    let (global, name) = (module.global(id), module.global(id).name());
    ensure!(!name.contains(&0), "name contains a NUL byte");
    ensure!(
        name.is_empty() || module.find_global(name) == Some(id),
        "name is not in the symbol table: rename a global with Module::rename_global"
    );
    let is_resolved = match global.intrinsic() {
        Some(_) => global.is_function(),
        None => !global.is_function() || Intrinsic::from_function_name_in(name, module.llvm_version()).is_none(),
    };
    ensure!(is_resolved, "kind was changed to or from a function, which is not valid for the name of an intrinsic");
    match &global.kind {
        GlobalKind::Function(header) => {
            ensure!(global.thread_local.is_none(), "is thread_local, which is not valid on a function");
            ensure!(
                global.is_declaration() == module.body(id).is_none(),
                "header and body disagree on whether it is a declaration: the header was copied from another function"
            );
            if header.preferred_align.is_some() {
                require_version(module, LlvmVersion::V23, "prefalign")?;
            }
            check_convention_number(header.conv)?;
        }
        GlobalKind::Variable(_) => {
            ensure!(
                module.attr_sets(global.attributes).len() <= 1,
                "has result or parameter attributes, which are not valid on a variable"
            );
        }
        GlobalKind::Alias(_) | GlobalKind::IFunc(_) => {
            let fields = [
                ("a section", !global.section.is_empty()),
                ("a comdat", global.comdat.is_some()),
                ("an alignment", global.align.is_some()),
                ("attributes", global.attributes != AttrList::EMPTY),
            ];
            if let Some((field, _)) = fields.into_iter().find(|&(_, is_set)| is_set) {
                bail!("has {field}, which is not valid on an alias or ifunc");
            }
        }
    }
    for attachment in &global.attachments {
        ensure!(
            !module.md_kind_name(attachment.kind).is_empty(),
            "attachment {} has an empty kind name",
            display_metadata(module, attachment.node)
        );
    }
    Ok(())
}

/// Checks the comdats that are in use.
pub(in crate::verify) fn check_comdat_names(module: &Module) -> VerifyResult {
    let mut by_name = HashMap::with_capacity(module.comdats().len());
    for (id, global) in module.globals() {
        let Some(comdat) = global.comdat else { continue };
        let name: &[u8] = &module.comdat(comdat).name;
        let mut check = || -> CheckResult {
            ensure!(!name.contains(&0), "comdat name ${} contains a NUL byte", escape_name(name));
            ensure!(
                !name.is_empty() || !global.name().is_empty(),
                "both the global and its comdat are unnamed, expected a name for one of them"
            );
            ensure!(*by_name.entry(name).or_insert(comdat) == comdat, "two comdats are named ${}", escape_name(name));
            Ok(())
        };
        check().map_err(locate_error(Place::Global(id)))?;
    }
    Ok(())
}

pub(in crate::verify) fn check_module_fields(module: &Module) -> CheckResult {
    let layout = module.layout();
    require_version(module, layout.first_version(), format_args!("the data layout \"{}\"", layout.as_str()))?;
    if !module.inline_asm_properties.is_empty() {
        require_version(module, LlvmVersion::V23, "module asm with properties")?;
        let offsets = module.inline_asm_properties.iter().map(|&(offset, _)| offset);
        ensure!(
            offsets.chain([module.inline_asm.len()]).is_sorted(),
            "inline_asm_properties has the offsets ({}), expected non-decreasing offsets up to {}",
            display_list(module.inline_asm_properties.iter().map(|entry| entry.0)),
            module.inline_asm.len()
        );
    }
    let mut names = HashSet::new();
    for named in &module.named_metadata {
        ensure!(!named.name.is_empty(), "named metadata with {} operands has an empty name", named.nodes.len());
        ensure!(names.insert(&named.name), "two lists of named metadata are named !{}", escape_name(&named.name));
    }
    Ok(())
}
