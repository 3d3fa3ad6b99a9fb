//! The CPUs that belong to the subarchitecture of a triple such as `amdgpu9.42-amd-amdhsa`.

use ir_core::Triple;

use crate::processors::PROCESSORS;

/// Each `gfx` name that has aliases, with its aliases.
const ALIASES: &[(&str, &[&str])] = &[
    ("gfx600", &["generic", "tahiti"]),
    ("gfx601", &["pitcairn", "verde"]),
    ("gfx602", &["hainan", "oland"]),
    ("gfx700", &["generic-hsa", "kaveri"]),
    ("gfx701", &["hawaii"]),
    ("gfx703", &["kabini", "mullins"]),
    ("gfx704", &["bonaire"]),
    ("gfx801", &["carrizo"]),
    ("gfx802", &["iceland", "tonga"]),
    ("gfx803", &["fiji", "polaris10", "polaris11"]),
    ("gfx805", &["tongapro"]),
    ("gfx810", &["stoney"]),
];

/// Each architecture name that covers several CPUs, with the prefixes of their `gfx` names.
const FAMILIES: &[(&str, &[&str])] = &[
    ("amdgpu6", &["gfx6"]),
    ("amdgpu7", &["gfx7"]),
    ("amdgpu8", &["gfx80"]),
    ("amdgpu9", &["gfx900", "gfx902", "gfx904", "gfx906", "gfx909", "gfx90c"]),
    ("amdgpu9.4", &["gfx94", "gfx95"]),
    ("amdgpu10.1", &["gfx101"]),
    ("amdgpu10.3", &["gfx103"]),
    ("amdgpu11", &["gfx110", "gfx115"]),
    ("amdgpu11.7", &["gfx117"]),
    ("amdgpu12", &["gfx120"]),
    ("amdgpu12.5", &["gfx125"]),
    ("amdgpu13", &["gfx131"]),
];

/// Returns an error message if `cpu` is a known CPU outside the subarchitecture of `triple`.
pub(crate) fn check_cpu(triple: &Triple, cpu: &str) -> Result<(), String> {
    let Some(implied_cpu) = triple.get_implied_cpu().filter(|_| PROCESSORS.cpu(cpu).is_some()) else { return Ok(()) };
    let gfx_name = ALIASES.iter().find(|(_, aliases)| aliases.contains(&cpu)).map_or(cpu, |&(name, _)| name);
    let arch_name = triple.arch_name();
    let is_in_family = FAMILIES
        .iter()
        .any(|&(family, prefixes)| family == arch_name && prefixes.iter().any(|prefix| gfx_name.starts_with(prefix)));
    if gfx_name == implied_cpu || is_in_family {
        return Ok(());
    }
    Err(format!("the CPU '{cpu}' is outside the subarchitecture '{arch_name}', whose default CPU is '{implied_cpu}'"))
}
