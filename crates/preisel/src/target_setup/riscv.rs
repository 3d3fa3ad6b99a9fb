//! The module flags from which `llc` derives the ELF header of a RISC-V object file.
//!
//! Without them, each function is compiled for its features, but the header declares the soft-float ABI.

use ir_core::{Arch, Md, Module, NamedMetadata, Subtarget, Triple, Type};

const FLAG_LIST: &str = "llvm.module.flags";
const ABI_FLAG: &str = "target-abi";
const ISA_FLAG: &str = "riscv-isa";
/// How the IR linker merges two values of a flag.
const BEHAVIOR_ERROR: i64 = 1;
const BEHAVIOR_APPEND_UNIQUE: i64 = 6;

/// The widest floating-point type that is passed in registers.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum FloatAbi {
    Soft,
    Single,
    Double,
}

fn is_riscv(triple: &Triple) -> bool {
    matches!(triple.arch, Arch::RiscV32 | Arch::RiscV64 | Arch::RiscV32Be | Arch::RiscV64Be)
}

/// Returns the extensions that the list `features` enables, sorted by name. Tuning features are left out.
fn collect_extensions(features: &str) -> Vec<&str> {
    let mut extensions = std::collections::BTreeSet::new();
    for (sign, name) in features.split(',').filter_map(|feature| feature.split_at_checked(1)) {
        let name = name.strip_prefix("experimental-").unwrap_or(name);
        if sign == "-" {
            extensions.remove(name);
        } else if name.len() == 1 || name.starts_with(['z', 's', 'x']) && !name.contains('-') {
            extensions.insert(name);
        }
    }
    extensions.into_iter().collect()
}

/// Returns the widest ABI that the list `features` supports, starting from a CPU that supports `initial`.
fn compute_float_abi(initial: FloatAbi, features: &str) -> FloatAbi {
    // The prefixes of the other features that imply `d`, and of those that imply `f`.
    const IMPLY_DOUBLE: &[&str] = &["+zcd", "+zve64d", "+rva", "+rvb", "+xsfmm64a64f", "+xsfvfexpa64e", "+xtheadvdot"];
    const IMPLY_SINGLE: &[&str] = &[
        "+zcf",
        "+zfa",
        "+zfh",
        "+zfbf",
        "+zve32f",
        "+zve64f",
        "+zvf",
        "+xandesbfh",
        "+xandesvbfh",
        "+xandesvpackfph",
        "+xsfmm32a8f",
        "+xsfmm32a16f",
        "+xsfmm32a32f",
        "+xsfvf",
        "+xsmtvdot",
    ];
    features.split(',').fold(initial, |abi, feature| {
        let feature = feature.replace("experimental-", "");
        let has_prefix = |prefixes: &[&str]| prefixes.iter().any(|prefix| feature.starts_with(prefix));
        match &*feature {
            "-f" | "-zicsr" => FloatAbi::Soft,
            "-d" => abi.min(FloatAbi::Single),
            name if matches!(name, "+d" | "+q" | "+v") || has_prefix(IMPLY_DOUBLE) => FloatAbi::Double,
            name if name == "+f" || has_prefix(IMPLY_SINGLE) => abi.max(FloatAbi::Single),
            _ => abi,
        }
    })
}

/// Whether `subtarget` has only 16 registers, and its ABI. `None` if that depends on the CPU, which has no table here.
fn infer_abi(subtarget: &Subtarget) -> Option<(bool, FloatAbi)> {
    let abi = compute_float_abi(FloatAbi::Soft, &subtarget.features);
    let is_generic = subtarget.cpu.is_empty() || subtarget.cpu.starts_with("generic");
    let is_known = is_generic || abi == compute_float_abi(FloatAbi::Double, &subtarget.features);
    is_known.then(|| (collect_extensions(&subtarget.features).contains(&"e"), abi))
}

/// Checks that `features` provides the argument registers of the ABI of `module`.
pub(super) fn check_abi(module: &Module, triple: &Triple, features: &str) -> Result<(), String> {
    let name = module.flag(ABI_FLAG).and_then(|name| module.md_as_bytes(name)).filter(|_| is_riscv(triple));
    let required = match name {
        Some([.., b'd']) => FloatAbi::Double,
        Some([.., b'f']) => FloatAbi::Single,
        _ => FloatAbi::Soft,
    };
    if compute_float_abi(FloatAbi::Double, features) >= required {
        return Ok(());
    }
    Err(format!("the floating-point ABI ('{}' and the features '{features}')", name.unwrap_or_default().escape_ascii()))
}

/// Sets the ABI flag, unless `module` has one, and the ISA flag for `profile`. The functions must already have its
/// features.
pub(super) fn write_flags(module: &mut Module, profile: &Subtarget) {
    if !is_riscv(&profile.triple) {
        return;
    }
    let is_64_bit = profile.triple.arch.is_64_bit();
    let (definitions, base) = (super::collect_definitions(module), Subtarget::new(profile.triple.clone()));
    let abis: Option<Vec<_>> = definitions.into_iter().map(|id| infer_abi(&base.of_global(module, id))).collect();
    // Every function must support the ABI.
    let abi = abis.and_then(|abis| abis.into_iter().min_by_key(|&(_, abi)| abi).or_else(|| infer_abi(profile)));
    if let Some(abi) = abi.filter(|_| module.flag(ABI_FLAG).is_none()) {
        let suffix = match abi {
            (true, _) => "e",
            (_, FloatAbi::Soft) => "",
            (_, FloatAbi::Single) => "f",
            (_, FloatAbi::Double) => "d",
        };
        let name = module.md_string([if is_64_bit { "lp64" } else { "ilp32" }, suffix].concat());
        set_flag(module, BEHAVIOR_ERROR, ABI_FLAG, name);
    }

    let extensions = collect_extensions(&profile.features);
    if extensions.is_empty() {
        return;
    }
    let mut isa = format!("rv{}{}", if is_64_bit { 64 } else { 32 }, if extensions.contains(&"e") { 'e' } else { 'i' });
    isa.extend(["m", "a", "f", "d", "q", "c", "b", "v", "h"].into_iter().filter(|name| extensions.contains(name)));
    isa.extend(extensions.iter().filter(|name| name.len() > 1).flat_map(|name| ["_", name]));
    let mut isas = module.flag(ISA_FLAG).map_or_else(Vec::new, |list| module.md_operands(list).to_vec());
    let isa = module.md_string(isa);
    if !isas.contains(&isa) {
        isas.push(isa);
        let list = module.md_tuple(&isas);
        set_flag(module, BEHAVIOR_APPEND_UNIQUE, ISA_FLAG, list);
    }
}

/// Adds the module flag `key`, or replaces it.
fn set_flag(module: &mut Module, behavior: i64, key: &str, value: Md) {
    let key = module.md_string(key);
    let flag = module.md_tuple(&[module.md_constant(module.const_int(Type::I32, behavior)), key, value]);
    let mut flags = module.named_nodes(FLAG_LIST).to_vec();
    match flags.iter_mut().find(|old| module.md_operands(**old).get(1) == Some(&key)) {
        Some(old) => *old = flag,
        None => flags.push(flag),
    }
    match module.named_metadata.iter_mut().find(|list| *list.name == *FLAG_LIST.as_bytes()) {
        Some(list) => list.nodes = flags,
        None => module.named_metadata.push(NamedMetadata { name: FLAG_LIST.as_bytes().into(), nodes: flags }),
    }
}
