//! The types that a module uses. Other rules recurse over types, so this check comes first.

use hashbrown::HashSet;
use ir_core::{Module, Place, Type, TypeKind};

use crate::verify::display::{display_type, escape_name};
use crate::verify::references::{self, Reference};
use crate::verify::versions::require_version;
use crate::verify::{CheckResult, VerifyResult, locate_error};

pub(in crate::verify) fn check_types(module: &Module) -> VerifyResult {
    let mut names = HashSet::new();
    if module.derived_types().all(|ty| check_type(module, ty, &mut names).is_ok())
        && module.check_nesting(module.derived_types()).is_ok()
    {
        return Ok(());
    }
    let (mut names, mut used) = (HashSet::new(), Vec::new());
    references::check_all(module, |reference| match reference {
        Reference::Type(ty) if ty.derived_index().is_some() => {
            used.push(ty);
            check_type(module, ty, &mut names)
        }
        _ => Ok(()),
    })?;
    let Err(error) = module.check_nesting(used) else { return Ok(()) };
    let create_message = || error_message!("{error}, in {}", display_type(module, error.ty()));
    references::check_all(module, |reference| match reference {
        Reference::Type(ty) if ty == error.ty() => Err(create_message()),
        _ => Ok(()),
    })?;
    Err(locate_error(Place::Module)(create_message()))
}

/// Checks the derived type `ty`. `names` collects the names of the structs checked so far.
fn check_type<'a>(module: &'a Module, ty: Type, names: &mut HashSet<&'a [u8]>) -> CheckResult {
    let (kind, name) = (module.type_kind(ty), module.struct_name(ty));
    module.check_type(kind).map_err(|error| error_message!("{error}, in {}", display_type(module, ty)))?;
    if !name.is_empty() {
        ensure!(!name.contains(&0), "struct name {} contains a NUL byte", display_type(module, ty));
        ensure!(names.insert(name), "two structs are named %{}", escape_name(name));
    }
    let version = module.get_first_version(kind);
    match kind {
        TypeKind::Byte(bits) => require_version(module, version, format_args!("the byte type 'b{bits}'")),
        TypeKind::Target(target) => require_version(
            module,
            version,
            format_args!("the target type \"{}\"", escape_name(module.bytes(target.name))),
        ),
        _ => Ok(()),
    }
}
