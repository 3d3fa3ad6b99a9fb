//! Upgrades, downgrades and infers data layouts.

mod default_layouts;

use ir_core::{Arch, Environment, Module, Os, Triple};

use crate::Origin;

/// The address spaces of Microsoft's `__ptr32` and `__ptr64`.
const MIXED_POINTERS: &str = "-p270:32:32-p271:32:32-p272:64:64";

/// Returns the data layout of a module for `triple` whose input has the layout `specified`.
///
/// If `origin` is bitcode, the specifications that the target has gained since are added; a text layout is unchanged.
/// An empty result is replaced with the default layout of `triple`, if it has one.
pub fn data_layout(specified: Option<&str>, triple: &str, origin: Origin) -> String {
    let mut layout = specified.unwrap_or_default().to_owned();
    if origin == Origin::Bitcode || layout.is_empty() {
        let triple = Triple::new(triple);
        if origin == Origin::Bitcode {
            upgrade_layout(&mut layout, &triple);
        }
        if layout.is_empty() {
            return default_layouts::compute_layout(&triple);
        }
    }
    layout
}

/// Adds the stack alignment that LLVM 23 specifies for SystemZ.
pub(crate) fn upgrade_to_23(module: &mut Module) {
    let layout: &str = module.layout().as_str();
    if Triple::new(&module.triple).arch == Arch::SystemZ && layout.starts_with('E') && !layout.contains("-S") {
        set_layout_text(module, &["E-S64", &layout[1..]].concat());
    }
}

/// Removes what LLVM 22 cannot parse or does not expect, none of which changes the layout of a type: the pointer flag
/// `z`, and the stack alignment of SystemZ.
pub(crate) fn downgrade_to_22(module: &mut Module) {
    let is_system_z = Triple::new(&module.triple).arch == Arch::SystemZ;
    let remove_flag = |part: &str| match part.strip_prefix('p') {
        Some(rest) => {
            let (flags, rest) = rest.split_at(rest.find(|c: char| !c.is_ascii_lowercase()).unwrap_or(rest.len()));
            ["p", &flags.replace('z', ""), rest].concat()
        }
        None => part.to_owned(),
    };
    let parts = module.layout().as_str().split('-').filter(|&part| !is_system_z || part != "S64");
    set_layout_text(module, &parts.map(remove_flag).collect::<Vec<String>>().join("-"));
}

fn set_layout_text(module: &mut Module, text: &str) {
    if text != module.layout().as_str() {
        module.set_layout(
            text.parse().unwrap_or_else(|error| panic!("the converted data layout '{text}' is invalid: {error:?}")),
        );
    }
}

fn upgrade_layout(layout: &mut String, triple: &Triple) {
    use Arch::*;
    match triple.arch {
        Spir | Spir64 | SpirV32 | SpirV64 => append_if_missing(layout, "G", "G1"),
        LoongArch64 | RiscV64 | RiscV64Be => *layout = layout.replacen("-n64-", "-n32:64-", 1),
        AmdGcn | R600 => update_amdgpu(layout, triple.arch),
        _ if layout.is_empty() => {}
        AArch64 | AArch64Be | AArch64_32 => {
            append_if_missing(layout, "Fn32", "Fn32");
            add_mixed_pointers(layout);
        }
        X86 | X86_64 => update_x86(layout, triple),
        Mips64 | Mips64El if layout.contains("m:m") => {}
        Sparc | SparcV9 | SparcEl | Mips64 | Mips64El | Ppc64 | Ppc64Le | Wasm32 | Wasm64
            if !layout.contains("-i128:128") =>
        {
            let mut parts: Vec<&str> = layout.split('-').collect();
            if let Some(index) = parts.iter().skip(1).position(|part| part.starts_with("i64:64")) {
                parts.insert(index + 2, "i128:128");
                *layout = parts.join("-");
            }
        }
        _ => {}
    }
    if triple.arch.is_ppc() && triple.os == Os::Aix && !layout.is_empty() && !layout.contains("f64:32:64") {
        layout.insert_str(layout.find("-S128").unwrap_or(layout.len()), "-f64:32:64");
    }
}

fn append_if_missing(layout: &mut String, key: &str, part: &str) {
    if !layout.split('-').any(|present| present.starts_with(key)) {
        layout.extend([if layout.is_empty() { "" } else { "-" }, part]);
    }
}

fn update_amdgpu(layout: &mut String, arch: Arch) {
    if arch == Arch::AmdGcn {
        if layout.ends_with("ni:7") {
            layout.push_str(":8");
        }
        if layout.ends_with("ni:7:8") {
            layout.push_str(":9");
        }
    }
    append_if_missing(layout, "G", "G1");
    if arch == Arch::AmdGcn {
        *layout = layout.replacen("-p8:128:128-", "-p8:128:128:128:48-", 1);
        for part in ["ni:7:8:9", "p7:160:256:256:32", "p8:128:128:128:48", "p9:192:256:256:32"] {
            append_if_missing(layout, &part[..2], part);
        }
    }
    if !layout.contains("m:e") {
        layout.insert_str(0, "m:e-");
    }
}

/// Inserts [`MIXED_POINTERS`] after the byte order, the mangling and any 32-bit pointer specification.
fn add_mixed_pointers(layout: &mut String) {
    if let [b'e' | b'E', b'-', b'm', b':', b'a'..=b'z', rest @ ..] = layout.as_bytes()
        && rest.starts_with(b"-")
        && !layout.contains(MIXED_POINTERS)
    {
        let pointer = if rest.starts_with(b"-p:32:32-") { "-p:32:32" } else { "" };
        layout.insert_str("e-m:e".len() + pointer.len(), MIXED_POINTERS);
    }
}

fn update_x86(layout: &mut String, triple: &Triple) {
    add_mixed_pointers(layout);
    let mut parts: Vec<&str> = layout.split('-').collect();
    let precedes_i128 = |part: &&str| part.starts_with(['m', 'p', 'i']);
    let index = 1 + parts[1..].iter().copied().take_while(precedes_i128).count();
    let is_in_order = parts[0] == "e" && !parts[index..].iter().any(precedes_i128);
    if triple.os != Os::ElfIamcu && is_in_order && !layout.contains("-i128:128") {
        parts.insert(index, "i128:128");
        *layout = parts.join("-");
    }
    if triple.arch == Arch::X86 && is_msvc(triple) {
        *layout = layout.replacen("-f80:32-", "-f80:128-", 1);
    }
}

fn is_msvc(triple: &Triple) -> bool {
    triple.os == Os::Windows && matches!(triple.environment, Environment::Unknown | Environment::Msvc)
}

#[cfg(test)]
mod tests {
    use super::*;

    const X86_64: &str = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128";

    #[test]
    fn only_bitcode_layouts_are_upgraded() {
        let old = "e-m:e-i64:64-f80:128-n8:16:32:64-S128";
        assert_eq!(data_layout(Some(old), "x86_64-unknown-linux-gnu", Origin::Bitcode), X86_64);
        assert_eq!(data_layout(Some(old), "x86_64-unknown-linux-gnu", Origin::Text), old);
    }

    #[test]
    fn inserted_specification_keeps_existing_ones_intact() {
        for (old, new) in [("E-i64:64-n32", "E-i64:64-i128:128-n32"), ("E-i64:64:64", "E-i64:64:64-i128:128")] {
            assert_eq!(data_layout(Some(old), "ppc64-linux", Origin::Bitcode), new);
        }
    }

    #[test]
    fn missing_layout_is_inferred_from_the_triple() {
        assert_eq!(data_layout(None, "x86_64-unknown-linux-gnu", Origin::Text), X86_64);
        assert_eq!(data_layout(Some(""), "x86_64-unknown-linux-gnu", Origin::Bitcode), X86_64);
        assert_eq!(data_layout(None, "", Origin::Text), "");
    }
}
