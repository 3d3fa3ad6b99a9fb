//! Target triples.

mod arch;
mod system;

use std::fmt;

pub use arch::{Arch, SubArch};
use arch::{find_amdgpu_version, parse_arch};
pub use system::{Environment, ObjectFormat, Os, Vendor};

use crate::LlvmVersion;

/// A parsed `ARCH-VENDOR-OS-ENVIRONMENT`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Triple {
    text: String,
    /// The architecture.
    pub arch: Arch,
    /// The version or variant of the architecture.
    pub sub_arch: SubArch,
    /// The vendor.
    pub vendor: Vendor,
    /// The operating system.
    pub os: Os,
    /// The environment or ABI.
    pub environment: Environment,
    /// The object file format: the explicit one, or else the default for the architecture and operating system.
    pub object_format: ObjectFormat,
}

impl Triple {
    /// Parses the components of `text` by position, as LLVM parses a module's triple: `x86_64-linux` has an unknown
    /// vendor and no operating system. Apply [`Triple::normalize`] to user input first.
    pub fn new(text: &str) -> Triple {
        let [arch_name, vendor, os, environment_name] = split_components(text);
        let (arch, sub_arch) = parse_arch(arch_name);
        let vendor = Vendor::parse(vendor);
        let os = Some(Os::parse(os)).filter(|&os| os != Os::Firmware || vendor == Vendor::Apple).unwrap_or(Os::Unknown);
        let environment = match arch_name {
            _ if text.contains('-') => Environment::parse(environment_name),
            _ if arch_name.starts_with("mipsn32") => Environment::GnuAbiN32,
            _ if arch_name.starts_with("mips64") || arch_name.starts_with("mipsisa64") => Environment::GnuAbi64,
            "mips" | "mipsel" | "mipsr6" | "mipsr6el" => Environment::Gnu,
            _ if arch_name.starts_with("mipsisa32") => Environment::Gnu,
            _ => Environment::Unknown,
        };
        let object_format =
            ObjectFormat::parse(environment_name).unwrap_or_else(|| ObjectFormat::get_default(arch, os));
        Triple { text: text.to_owned(), arch, sub_arch, vendor, os, environment, object_format }
    }

    /// Moves each recognised component of `text` to its position, and fills the gaps with `unknown`, as `opt -mtriple`
    /// does.
    pub fn normalize(text: &str) -> String {
        let mut parts = reorder_components(text.split('-').collect());
        let part = |index: usize| parts.get(index).copied().unwrap_or_default();
        let (vendor, os, environment) = (Vendor::parse(part(1)), part(2), part(3));
        let format = ObjectFormat::parse(environment).or(ObjectFormat::parse(part(4)));
        let canonical_environment = match environment.strip_prefix("androideabi") {
            Some(version) => Some(format!("android{version}")),
            None if vendor == Vendor::Suse && Environment::parse(environment) == Environment::GnuEabi => {
                Some(Environment::GnuEabiHf.keyword().to_owned())
            }
            None => None,
        };
        let windows_environment = match Environment::parse(environment) {
            _ if os.starts_with("mingw") => Some("gnu"),
            _ if os.starts_with("cygwin") || os.starts_with("msys") => Some("cygnus"),
            _ if Os::parse(os) != Os::Windows => None,
            Environment::Unknown => Some(format.filter(|&f| f != ObjectFormat::Coff).map_or("msvc", |f| f.keyword())),
            _ => Some(canonical_environment.as_deref().unwrap_or(environment)),
        };
        if let Some(environment) = windows_environment {
            parts.resize(4, "");
            (parts[2], parts[3]) = ("windows", environment);
            let format = format.filter(|&format| format != ObjectFormat::Coff).map(ObjectFormat::keyword);
            parts.extend(format.filter(|&format| format != environment));
        } else if let Some(canonical_environment) = &canonical_environment {
            parts[3] = canonical_environment;
        }
        parts.iter().map(|part| if part.is_empty() { "unknown" } else { part }).collect::<Vec<_>>().join("-")
    }

    /// Returns the text that the triple was parsed from.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Returns the architecture component as written, such as `thumbv7em`.
    pub fn arch_name(&self) -> &str {
        split_components(&self.text)[0]
    }

    /// Returns the CPU that the subarchitecture of an `amdgpu` triple selects, such as `gfx942` for `amdgpu9.42`.
    pub fn get_implied_cpu(&self) -> Option<String> {
        let version: &str = find_amdgpu_version(self.arch_name())?;
        Some(match (version, version.split_once('.')) {
            ("", _) => return None,
            ("6" | "7", _) => format!("gfx{version}00"),
            ("8", _) => "gfx801".to_owned(),
            (_, Some((major, minor))) if minor.len() == 2 => format!("gfx{major}{minor}"),
            _ => format!("gfx{}-generic", version.replace('.', "-")),
        })
    }

    /// Returns the first release that generates code for the triple. An older one does not know the architecture, or
    /// chooses another object format.
    pub fn get_first_version(&self) -> LlvmVersion {
        let is_new = self.os == Os::Firmware
            || matches!(self.arch_name(), "arm64e.x1" | "x86_64_lfi" | "tcele64")
            || find_amdgpu_version(self.arch_name()).is_some();
        if is_new { LlvmVersion::V23 } else { LlvmVersion::V22 }
    }

    /// Returns the major, minor and patch number after the name of the operating system; zero where there is none.
    pub fn os_version(&self) -> [u32; 3] {
        let name = split_components(&self.text)[2];
        parse_version(Os::split(name).map_or(name, |(_, rest)| rest))
    }

    /// Returns the version after the name of the environment, such as Android's API level.
    pub fn environment_version(&self) -> [u32; 3] {
        parse_version(Environment::split(split_components(&self.text)[3]).map_or("", |(_, rest)| rest))
    }

    /// Returns the macOS version that a `darwin` or `macosx` triple denotes.
    pub fn macos_version(&self) -> Option<[u32; 3]> {
        match (self.os, self.os_version()) {
            (Os::Darwin | Os::MacOs, [0, ..]) => Some([10, 4, 0]),
            (Os::Darwin, [major @ 4..=19, ..]) => Some([10, major - 4, 0]),
            (Os::Darwin, [major @ 20..=24, ..]) => Some([major - 9, 0, 0]),
            (Os::Darwin, [major @ (25..), ..]) => Some([major.saturating_add(1), 0, 0]),
            (Os::MacOs, version @ [(10..), ..]) => Some(version),
            _ => None,
        }
    }
}

impl Default for Triple {
    fn default() -> Triple {
        Triple::new("")
    }
}

impl fmt::Display for Triple {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

fn split_components(text: &str) -> [&str; 4] {
    let mut parts = text.splitn(4, '-');
    std::array::from_fn(|_| parts.next().unwrap_or_default())
}

fn parse_version(text: &str) -> [u32; 3] {
    let mut numbers = text.split(['.', '-']).map_while(|number| number.parse().ok()).fuse();
    std::array::from_fn(|_| numbers.next().unwrap_or(0))
}

fn is_valid_at(position: usize, part: &str) -> bool {
    match position {
        0 => parse_arch(part).0 != Arch::Unknown,
        1 => Vendor::parse(part) != Vendor::Unknown,
        2 => Os::parse(part) != Os::Unknown || ["cygwin", "msys", "mingw"].iter().any(|name| part.starts_with(name)),
        _ => Environment::parse(part) != Environment::Unknown || ObjectFormat::parse(part).is_some(),
    }
}

/// Moves `parts` to their canonical positions. A component that is valid at its position is unchanged. Each other
/// position takes the first component that is valid for it, which shifts the unresolved components to the right.
fn reorder_components(mut parts: Vec<&str>) -> Vec<&str> {
    let mut is_resolved: [bool; 4] = std::array::from_fn(|position| {
        parts.get(position).is_some_and(|part| match position {
            2 => Os::parse(part) != Os::Unknown,
            3 => Environment::parse(part) != Environment::Unknown,
            _ => is_valid_at(position, part),
        })
    });
    for position in 0..4 {
        let is_free = move |index: &usize| is_resolved.get(*index) != Some(&true);
        let found = (0..parts.len()).filter(is_free).find(|&index| is_valid_at(position, parts[index]));
        let Some(mut index) = found.filter(|_| !is_resolved[position]) else { continue };
        if position < index {
            let moved = std::mem::take(&mut parts[index]);
            shift_right(&mut parts, (position..).filter(is_free), moved);
        }
        while index < position {
            shift_right(&mut parts, (index..).filter(is_free), "");
            index = (index + 1..).find(is_free).unwrap_or(position);
        }
        is_resolved[position] = true;
    }
    // In `arm-none-eabi`, `none` is the operating system.
    if let [_, vendor @ "none", os @ "", _, ..] = &mut parts[..]
        && is_resolved == [true, false, false, true]
    {
        std::mem::swap(vendor, os);
    }
    parts
}

/// Inserts `part` at the first of `slots`, and shifts the previous contents along `slots` up to an empty component.
fn shift_right<'a>(parts: &mut Vec<&'a str>, slots: impl Iterator<Item = usize>, mut part: &'a str) {
    for slot in slots {
        if slot >= parts.len() {
            return parts.push(part);
        }
        part = std::mem::replace(&mut parts[slot], part);
        if part.is_empty() {
            return;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn normalize_reorders_and_completes_components() {
        for (input, expected) in [
            ("x86_64-linux", "x86_64-unknown-linux"),
            ("armv7-linux-gnueabihf", "armv7-unknown-linux-gnueabihf"),
            ("thumbv7m-none-eabi", "thumbv7m-unknown-none-eabi"),
            ("amdgcn--amdhsa", "amdgcn-unknown-amdhsa"),
            ("i686-w64-mingw32", "i686-w64-windows-gnu"),
            ("i686-win32", "i686-unknown-windows-msvc"),
            ("armv7-linux-androideabi21", "armv7-unknown-linux-android21"),
            ("armv7-suse-windows-gnueabi", "armv7-suse-windows-gnueabihf"),
            ("linux-x86_64", "x86_64-unknown-linux"),
            ("xcore", "xcore"),
        ] {
            assert_eq!(Triple::normalize(input), expected);
        }
    }

    #[test]
    fn parses_each_part() {
        let triple = Triple::new("thumbv7k-apple-watchos9.1-simulator");
        assert_eq!((triple.arch, triple.sub_arch, triple.vendor), (Arch::Thumb, SubArch::ArmV7k, Vendor::Apple));
        assert_eq!((triple.os, triple.os_version()), (Os::WatchOs, [9, 1, 0]));
        assert_eq!((triple.environment, triple.object_format), (Environment::Simulator, ObjectFormat::MachO));
        assert_eq!(Triple::new("armv6m").arch, Arch::Thumb);
        assert_eq!(Triple::new("armv8.2a").sub_arch.arm_version(), Some((8, 2)));
        assert_eq!(Triple::new("x86_64-linux").os, Os::Unknown);
        assert_eq!(Triple::new("x86_64-apple-darwin13").macos_version(), Some([10, 9, 0]));
    }
}
