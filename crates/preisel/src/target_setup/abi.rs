//! Decides whether a profile's triple can replace a module's without changing its ABI.
//!
//! An error names the property that differs. The vendor, the CPU generation and versions may differ.

use ir_core::{DataLayout, Environment, Module, ObjectFormat, Os, SubArch, Triple, Type};
use ir_upgrade::Origin;

use crate::profile::is_same_architecture;

/// Returns the triple `requested`, completed with the system, environment and versions that only `module` specifies.
pub(super) fn merge_triples(module: &Module, requested: &str) -> Result<Triple, String> {
    let requested = Triple::new(&Triple::normalize(requested));
    if module.triple.is_empty() {
        return Ok(requested);
    }
    let original = Triple::new(&Triple::normalize(&module.triple));
    let require = |condition: bool, property: &str| if condition { Ok(()) } else { Err(property.to_owned()) };
    let has_same_architecture = is_same_architecture(original.as_str(), requested.as_str())
        && get_abi_variant(&original) == get_abi_variant(&requested);
    require(has_same_architecture, "the architecture")?;
    require(is_compatible(&original, &requested, get_system_name, has_default_system_abi), "the operating system")?;
    require(
        is_compatible(&original, &requested, get_environment_name, has_default_environment_abi),
        "the environment",
    )?;
    require(original.object_format == requested.object_format, "the object format")?;

    let merged = fill_omitted_parts(&requested, &original);
    let has_thread_locals = || module.globals().any(|(_, global)| global.thread_local.is_some());
    let is_same_tls = uses_emulated_tls(&original) == uses_emulated_tls(&merged);
    require(is_same_tls || !has_thread_locals(), "the ABI of thread-local variables")?;
    Ok(merged)
}

/// Returns the sub-architecture of `triple` if it has a distinct ABI.
fn get_abi_variant(triple: &Triple) -> Option<SubArch> {
    use SubArch::*;
    Some(triple.sub_arch).filter(|variant| matches!(variant, Arm64e | Arm64Ec | MipsR6 | PpcSpe | ArmV7k))
}

/// Whether both triples name the same part, or one omits it and the other names one with the default ABI.
fn is_compatible(
    left: &Triple,
    right: &Triple,
    get_name: fn(&Triple) -> Option<&str>,
    has_default_abi: fn(&Triple) -> bool,
) -> bool {
    match (get_name(left), get_name(right)) {
        (Some(_), None) => has_default_abi(left),
        (None, Some(_)) => has_default_abi(right),
        (left_name, right_name) => left_name == right_name,
    }
}

/// Returns the part of `triple` at `index` as written, unless it is omitted.
fn get_part(triple: &Triple, index: usize) -> Option<&str> {
    let is_specified =
        |part: &&str| !matches!(*part, "" | "unknown") && ObjectFormat::from_keyword(part.as_bytes()).is_none();
    triple.as_str().split('-').nth(index).filter(is_specified)
}

/// Returns the canonical name of the operating system, without its version.
fn get_system_name(triple: &Triple) -> Option<&str> {
    match triple.os {
        Os::Unknown => get_part(triple, 2),
        Os::Darwin => Some(Os::MacOs.keyword()),
        Os::Wasi => Some(Os::WasiP1.keyword()),
        os => Some(os.keyword()),
    }
}

/// Returns the canonical name of the environment, without its version.
fn get_environment_name(triple: &Triple) -> Option<&str> {
    match triple.environment {
        Environment::Unknown => get_part(triple, 3),
        Environment::GnuAbi64 | Environment::GnuF64 => Some(Environment::Gnu.keyword()),
        Environment::MuslAbi64 => Some(Environment::Musl.keyword()),
        environment => Some(environment.keyword()),
    }
}

/// Whether arguments are passed as for a triple without an operating system.
fn has_default_system_abi(triple: &Triple) -> bool {
    !triple.os.is_darwin() && !matches!(triple.os, Os::Windows | Os::Uefi | Os::AmdHsa | Os::AmdPal | Os::Mesa3d)
}

/// Whether arguments are passed as for a triple without an environment.
fn has_default_environment_abi(triple: &Triple) -> bool {
    use Environment::*;
    matches!(triple.environment, Unknown | Gnu | GnuAbi64 | GnuF64 | GnuEabi | Eabi | Android | OpenHos | OpenCl)
        || matches!(triple.environment, Musl | MuslAbi64 | MuslEabi | Llvm | Mlibc)
}

fn uses_emulated_tls(triple: &Triple) -> bool {
    match triple.environment {
        Environment::Android => triple.environment_version()[0] < 29,
        Environment::OpenHos | Environment::Cygnus => true,
        _ => matches!(triple.os, Os::OpenBsd | Os::LiteOs),
    }
}

fn fill_omitted_parts(requested: &Triple, original: &Triple) -> Triple {
    let lacks_version =
        |get_version: fn(&Triple) -> [u32; 3]| get_version(requested) == [0; 3] && get_version(original) > [0; 3];
    let mut parts: Vec<&str> = requested.as_str().split('-').collect();
    for (index, is_unversioned) in
        [(2, lacks_version(Triple::os_version)), (3, lacks_version(Triple::environment_version))]
    {
        if let Some(part) = get_part(original, index).filter(|_| is_unversioned || get_part(requested, index).is_none())
        {
            parts.resize(parts.len().max(index + 1), "unknown");
            parts[index] = part;
        }
    }
    // A replaced fourth part may have been the object format.
    let merged = Triple::new(&parts.join("-"));
    if merged.object_format == requested.object_format {
        return merged;
    }
    Triple::new(&format!("{merged}-{}", requested.object_format.keyword()))
}

/// Checks that the data layout of `module` lays out memory as that of `triple` does, which `llc` replaces it with.
pub(super) fn check_layout(module: &Module, triple: &Triple) -> Result<(), String> {
    let (actual, expected) = (module.layout().as_str(), ir_upgrade::data_layout(None, triple.as_str(), Origin::Text));
    if actual.is_empty() || expected.is_empty() || actual == expected {
        return Ok(());
    }
    // Text from an earlier release lacks the entries that the target has gained since.
    let upgraded = ir_upgrade::data_layout(Some(actual), triple.as_str(), Origin::Bitcode);
    let summarize = |layout: &str| layout.parse().ok().map(|layout| summarize_layout(layout, triple));
    if [actual, &upgraded].into_iter().any(|layout| summarize(layout) == summarize(&expected)) {
        return Ok(());
    }
    Err(format!("the data layout ('{actual}' and '{expected}')"))
}

/// Returns the values of `layout` that determine the size and representation of types, without optimisation hints.
fn summarize_layout(layout: DataLayout, triple: &Triple) -> Vec<u64> {
    let mut summary = vec![layout.is_big_endian().into(), layout.alloca_address_space().into()];
    summary.extend((0..=6).map(|space| u64::from(layout.pointer_bits(space))));
    let mut module = Module::new("");
    module.set_layout(layout);
    let integers = [8, 16, 32, 64].map(Type::int);
    let x87_type = triple.arch.is_x86().then_some(Type::float(ir_core::FloatKind::X86Fp80));
    let types = integers.into_iter().chain([Type::PTR, Type::FLOAT, Type::DOUBLE]).chain(x87_type);
    summary.extend(types.map(|ty| module.abi_align(ty).bytes()));
    summary
}
