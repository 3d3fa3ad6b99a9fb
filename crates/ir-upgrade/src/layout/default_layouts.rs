//! The default data layout of each triple.

use ir_core::{Arch, Environment, ObjectFormat, Os, SubArch, Triple, Vendor};

use super::{MIXED_POINTERS, is_msvc};

const GPU_VECTORS: &str = "i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024";

/// Returns the default data layout of `triple`, or an empty string if its architecture has none.
pub(super) fn compute_layout(triple: &Triple) -> String {
    use Arch::*;
    let is_always_little_endian =
        triple.arch.is_aarch64() && matches!(triple.object_format, ObjectFormat::MachO | ObjectFormat::Coff);
    let order = if triple.arch.is_big_endian() && !is_always_little_endian { "E" } else { "e" };
    let pointer_32 = include_if(!triple.arch.is_64_bit(), "-p:32:32");
    let mangling = get_mangling(triple);
    let rest = match triple.arch {
        Arm | ArmEb | Thumb | ThumbEb => &[mangling, "-p:32:32-Fi8", get_arm_layout(triple)].concat(),
        AArch64 | AArch64Be | AArch64_32 => &compute_aarch64_layout(triple),
        X86 | X86_64 => &compute_x86_layout(triple),
        Ppc | PpcLe | Ppc64 | Ppc64Le => &compute_ppc_layout(triple),
        Mips | MipsEl => "-m:m-p:32:32-i8:8:32-i16:16:32-i64:64-n32-S64",
        Mips64 | Mips64El => {
            let pointer_32 = include_if(triple.environment.keyword().ends_with("abin32"), "-p:32:32");
            &["-m:e", pointer_32, "-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128"].concat()
        }
        AmdGcn => &format!(
            "-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48\
             -p9:192:256:256:32-{GPU_VECTORS}-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"
        ),
        R600 => &format!("-m:e-p:32:32-{GPU_VECTORS}-v2048:2048-n32:64-S32-A5-G1"),
        Spir | Spir64 | SpirV | SpirV32 | SpirV64 => &compute_spir_layout(triple),
        RiscV32 | RiscV32Be | RiscV64 | RiscV64Be | LoongArch32 | LoongArch64 | BpfEl | BpfEb => {
            let is_macho = triple.object_format == ObjectFormat::MachO && triple.arch.keyword().starts_with("riscv");
            match (is_macho, triple.arch.is_64_bit()) {
                (true, _) => "-m:o-p:32:32-i64:64-n32-S128",
                (false, true) => "-m:e-p:64:64-i64:64-i128:128-n32:64-S128",
                (false, false) => "-m:e-p:32:32-i64:64-n32-S128",
            }
        }
        Wasm32 | Wasm64 => {
            let pointer = if triple.arch == Wasm32 { pointer_32 } else { "-p:64:64" };
            let fp128 = include_if(triple.os == Os::Emscripten, "-f128:64");
            &["-m:e", pointer, "-p10:8:8-p20:8:8-i64:64-i128:128", fp128, "-n32:64-S128-ni:1:10:20"].concat()
        }
        SystemZ => {
            let pointer = include_if(triple.os == Os::Zos, "-p1:32:32");
            &[mangling, pointer, "-i1:8:16-i8:8:16-i64:64-f128:64-v128:64-a:8:16-n32:64"].concat()
        }
        Sparc | SparcEl => "-m:e-p:32:32-i64:64-i128:128-f128:64-n32-S64",
        SparcV9 => "-m:e-i64:64-i128:128-n32:64-S128",
        Nvptx => "-p:32:32-p6:32:32-p7:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64",
        Nvptx64 => "-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64",
        XCore => "-m:e-p:32:32-i1:8:32-i8:8:32-i16:16:32-i64:32-f64:32-a:0:32-n32",
        Xtensa => "-m:e-p:32:32-i8:8:32-i16:16:32-i64:64-n32",
        Arc => "-m:e-p:32:32-i1:8:32-i8:8:32-i16:16:32-i32:32:32-f32:32:32-i64:32-f64:32-a:0:32-n32",
        Avr => "-P1-p:16:8-i8:8-i16:8-i32:8-i64:8-f32:8-f64:8-n8:16-a:8",
        Csky => "-m:e-S32-p:32:32-i32:32:32-i64:32:32-f32:32:32-f64:32:32-v64:32:32-v128:32:32-a:0:32-Fi32-n32",
        Dxil => {
            "-m:e-p:32:32-i1:32-i8:8-i16:16-i32:32-i64:64-f16:16-f32:32-f64:64-n8:16:32:64-v48:16:16-v96:32:32\
             -v192:64:64"
        }
        Hexagon => {
            "-m:e-p:32:32:32-a:0-n16:32-i64:64:64-i32:32:32-i16:16:16-i1:8:8-f32:32:32-f64:64:64-v32:32:32-v64:64:64\
             -v512:512:512-v1024:1024:1024-v2048:2048:2048"
        }
        Lanai => "-m:e-p:32:32-i64:64-a:0:32-n32-S64",
        M68k => "-m:e-p:32:16:32-i8:8:8-i16:16:16-i32:16:32-n8:16:32-a:0:16-S16",
        Msp430 => "-m:e-p:16:16-i32:16-i64:16-f32:16-f64:16-a:8-n8:16-S16",
        Ve => {
            "-m:e-i64:64-n32:64-S128-v64:64:64-v128:64:64-v256:64:64-v512:64:64-v1024:64:64-v2048:64:64-v4096:64:64\
             -v8192:64:64-v16384:64:64"
        }
        Tce | TceLe => return ["e", &compute_x86_layout(triple)].concat(),
        Unknown | TceLe64 | AmdIl | AmdIl64 | Hsail | Hsail64 | Kalimba | Shave | RenderScript32 | RenderScript64 => {
            return String::new();
        }
    };
    [order, rest].concat()
}

fn include_if(condition: bool, part: &str) -> &str {
    if condition { part } else { "" }
}

fn get_mangling(triple: &Triple) -> &'static str {
    match triple.object_format {
        ObjectFormat::Goff => "-m:l",
        ObjectFormat::MachO => "-m:o",
        ObjectFormat::XCoff => "-m:a",
        ObjectFormat::Coff if matches!(triple.os, Os::Windows | Os::Uefi) && triple.arch == Arch::X86 => "-m:x",
        ObjectFormat::Coff if matches!(triple.os, Os::Windows | Os::Uefi) => "-m:w",
        _ => "-m:e",
    }
}

/// Returns the part of the layout that depends on the procedure call standard.
fn get_arm_layout(triple: &Triple) -> &'static str {
    const AAPCS: &str = "-i64:64-v128:64:128-a:0:32-n32-S64";
    const APCS: &str = "-f64:32:64-v64:32:64-v128:32:128-a:0:32-n32-S32";
    let environment = triple.environment;
    if triple.object_format == ObjectFormat::MachO {
        match triple.sub_arch {
            _ if environment == Environment::Eabi || matches!(triple.os, Os::Unknown | Os::Firmware) => AAPCS,
            SubArch::ArmV7k => "-i64:64-a:0:32-n32-S128",
            sub_arch if sub_arch.is_arm_m_profile() => AAPCS,
            _ => APCS,
        }
    } else {
        let is_eabi = environment.keyword().contains("eabi")
            || matches!(environment, Environment::Android | Environment::OpenHos);
        if triple.os == Os::NetBsd && !is_eabi { APCS } else { AAPCS }
    }
}

fn compute_aarch64_layout(triple: &Triple) -> String {
    let (mangling, has_32_bit_pointers, middle) = match triple.object_format {
        ObjectFormat::MachO => ("-m:o", triple.arch == Arch::AArch64_32, ""),
        ObjectFormat::Coff => ("-m:w", false, "-p:64:64-i32:32"),
        _ => ("-m:e", triple.environment == Environment::GnuIlp32, "-i8:8:32-i16:16:32"),
    };
    [mangling, include_if(has_32_bit_pointers, "-p:32:32"), MIXED_POINTERS, middle, "-i64:64-i128:128-n32:64-S128-Fn32"]
        .concat()
}

fn compute_x86_layout(triple: &Triple) -> String {
    let is_64_bit = triple.arch == Arch::X86_64;
    let rest = match triple.os {
        Os::ElfIamcu if is_64_bit => "-i64:64-i128:128-f128:32-n8:16:32:64-a:0:32-S32",
        _ if is_64_bit => "-i64:64-i128:128-f80:128-n8:16:32:64-S128",
        Os::ElfIamcu => "-i64:32-f64:32-f128:32-n8:16:32-a:0:32-S32",
        Os::Windows if is_msvc(triple) => "-i64:64-i128:128-f80:128-n8:16:32-a:0:32-S32",
        Os::Windows => "-i64:64-i128:128-f80:32-n8:16:32-a:0:32-S32",
        os if os.is_darwin() => "-i128:128-f64:32:64-f80:128-n8:16:32-S128",
        _ => "-i128:128-f64:32:64-f80:32-n8:16:32-S128",
    };
    [get_mangling(triple), include_if(!is_64_bit || triple.environment.is_x32(), "-p:32:32"), MIXED_POINTERS, rest]
        .concat()
}

fn compute_ppc_layout(triple: &Triple) -> String {
    let (is_64_bit, is_aix) = (triple.arch.is_64_bit(), triple.os == Os::Aix);
    let is_elf_v2 = match triple.os {
        Os::FreeBsd => !(1..13).contains(&triple.os_version()[0]),
        os => os == Os::OpenBsd || os == Os::LiteOs || triple.environment.is_musl(),
    };
    let function_pointers = match (is_aix || triple.arch == Arch::Ppc64 && !is_elf_v2, is_64_bit) {
        (true, true) => "-Fi64",
        (true, false) => "-Fi32",
        (false, _) => "-Fn32",
    };
    [
        get_mangling(triple),
        include_if(!is_64_bit || triple.os == Os::Lv2, "-p:32:32"),
        function_pointers,
        if is_64_bit { "-i64:64-i128:128-n32:64" } else { "-i64:64-n32" },
        include_if(is_aix, "-f64:32:64"),
        include_if(is_64_bit && (is_aix || triple.os == Os::Linux), "-S128-v256:256:256-v512:512:512"),
    ]
    .concat()
}

fn compute_spir_layout(triple: &Triple) -> String {
    let rest = match (triple.arch, triple.vendor, triple.os) {
        (Arch::SpirV32, ..) => "n8:16:32:64-G1",
        (Arch::SpirV, ..) => "n8:16:32:64-G10",
        (_, Vendor::Amd, Os::AmdHsa) => "n32:64-S32-G1-P4-A0",
        (_, Vendor::Intel, _) => "n8:16:32:64-G1-P9-A0",
        _ => "n8:16:32:64-G1",
    };
    format!("{}-{GPU_VECTORS}-{rest}", include_if(triple.arch == Arch::SpirV32, "-p:32:32"))
}
