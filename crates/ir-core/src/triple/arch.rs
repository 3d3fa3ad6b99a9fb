//! The architecture component of a triple.

keyword_enum! {
    /// An architecture, with its canonical name.
    pub enum Arch {
        Unknown = "unknown", Arm = "arm", ArmEb = "armeb", Thumb = "thumb", ThumbEb = "thumbeb",
        AArch64 = "aarch64", AArch64Be = "aarch64_be", AArch64_32 = "aarch64_32", X86 = "i386", X86_64 = "x86_64",
        Ppc = "powerpc", PpcLe = "powerpcle", Ppc64 = "powerpc64", Ppc64Le = "powerpc64le",
        AmdGcn = "amdgcn", R600 = "r600", XCore = "xcore", Arc = "arc", Avr = "avr", BpfEl = "bpfel", BpfEb = "bpfeb",
        Csky = "csky", Dxil = "dxil", Hexagon = "hexagon", LoongArch32 = "loongarch32", LoongArch64 = "loongarch64",
        M68k = "m68k", Mips = "mips", MipsEl = "mipsel", Mips64 = "mips64", Mips64El = "mips64el", Msp430 = "msp430",
        RiscV32 = "riscv32", RiscV64 = "riscv64", RiscV32Be = "riscv32be", RiscV64Be = "riscv64be",
        Sparc = "sparc", SparcV9 = "sparcv9", SparcEl = "sparcel", SystemZ = "s390x", Tce = "tce", TceLe = "tcele",
        TceLe64 = "tcele64",
        Xtensa = "xtensa", Nvptx = "nvptx", Nvptx64 = "nvptx64", AmdIl = "amdil", AmdIl64 = "amdil64",
        Hsail = "hsail", Hsail64 = "hsail64", Spir = "spir", Spir64 = "spir64",
        SpirV = "spirv", SpirV32 = "spirv32", SpirV64 = "spirv64", Kalimba = "kalimba", Shave = "shave",
        Lanai = "lanai", Wasm32 = "wasm32", Wasm64 = "wasm64",
        RenderScript32 = "renderscript32", RenderScript64 = "renderscript64", Ve = "ve",
    }
}

impl Arch {
    /// Returns whether `self` is 32-bit or 64-bit x86.
    pub fn is_x86(self) -> bool {
        matches!(self, Arch::X86 | Arch::X86_64)
    }

    /// Returns whether `self` is 32-bit ARM, in either instruction set.
    pub fn is_arm_or_thumb(self) -> bool {
        matches!(self, Arch::Arm | Arch::ArmEb) || self.is_thumb()
    }

    /// Returns whether `self` is 32-bit ARM in the Thumb instruction set.
    pub fn is_thumb(self) -> bool {
        matches!(self, Arch::Thumb | Arch::ThumbEb)
    }

    /// Returns whether `self` is AArch64, with pointers of either size.
    pub fn is_aarch64(self) -> bool {
        matches!(self, Arch::AArch64 | Arch::AArch64Be | Arch::AArch64_32)
    }

    /// Returns whether `self` is 32-bit or 64-bit PowerPC.
    pub fn is_ppc(self) -> bool {
        matches!(self, Arch::Ppc | Arch::PpcLe | Arch::Ppc64 | Arch::Ppc64Le)
    }

    /// Returns whether `self` is `amdgcn` or `r600`.
    pub fn is_amdgpu(self) -> bool {
        matches!(self, Arch::AmdGcn | Arch::R600)
    }

    /// Returns whether `self` is 32-bit or 64-bit NVPTX.
    pub fn is_nvptx(self) -> bool {
        matches!(self, Arch::Nvptx | Arch::Nvptx64)
    }

    /// Returns whether the most significant byte comes first in memory.
    pub fn is_big_endian(self) -> bool {
        use Arch::*;
        matches!(self, ArmEb | ThumbEb | AArch64Be | Ppc | Ppc64 | BpfEb | M68k | Mips | Mips64 | Lanai)
            || matches!(self, RiscV32Be | RiscV64Be | Sparc | SparcV9 | SystemZ | Tce)
    }

    /// Returns whether pointers have 64 bits by default.
    pub fn is_64_bit(self) -> bool {
        use Arch::*;
        matches!(self, AArch64 | AArch64Be | X86_64 | Ppc64 | Ppc64Le | AmdGcn | BpfEl | BpfEb | LoongArch64 | Ve)
            || matches!(self, Mips64 | Mips64El | RiscV64 | RiscV64Be | SparcV9 | SystemZ | Nvptx64 | AmdIl64)
            || matches!(self, Hsail64 | Spir64 | SpirV | SpirV64 | Wasm64 | RenderScript64 | TceLe64)
    }
}

keyword_enum! {
    /// A version or variant of an architecture. The keyword of an ARM version is the suffix after `arm` or `thumb`.
    pub enum SubArch {
        None = "none", Arm64e = "arm64e", Arm64Ec = "arm64ec", MipsR6 = "r6", PpcSpe = "spe",
        ArmV4t = "v4t", ArmV5 = "v5t", ArmV5te = "v5te", ArmV6 = "v6", ArmV6k = "v6k", ArmV6t2 = "v6t2",
        ArmV6m = "v6m", ArmV7 = "v7a", ArmV7ve = "v7ve", ArmV7r = "v7r", ArmV7m = "v7m", ArmV7em = "v7em",
        ArmV7s = "v7s", ArmV7k = "v7k", ArmV8 = "v8a", ArmV8_1a = "v8.1a", ArmV8_2a = "v8.2a", ArmV8_3a = "v8.3a",
        ArmV8_4a = "v8.4a", ArmV8_5a = "v8.5a", ArmV8_6a = "v8.6a", ArmV8_7a = "v8.7a", ArmV8_8a = "v8.8a",
        ArmV8_9a = "v8.9a", ArmV8r = "v8r", ArmV8mBase = "v8m.base", ArmV8mMain = "v8m.main",
        ArmV8_1mMain = "v8.1m.main", ArmV9 = "v9a", ArmV9_1a = "v9.1a", ArmV9_2a = "v9.2a", ArmV9_3a = "v9.3a",
        ArmV9_4a = "v9.4a", ArmV9_5a = "v9.5a", ArmV9_6a = "v9.6a", ArmV9_7a = "v9.7a",
    }
}

impl SubArch {
    /// Returns the major and minor number of a version of 32-bit ARM.
    pub fn arm_version(self) -> Option<(u8, u8)> {
        match *self.keyword().as_bytes() {
            [b'v', major, b'.', minor, ..] => Some((major - b'0', minor - b'0')),
            [b'v', major, ..] => Some((major - b'0', 0)),
            _ => None,
        }
    }

    /// Returns whether `self` is one of ARM's microcontroller profiles.
    pub fn is_arm_m_profile(self) -> bool {
        use SubArch::*;
        matches!(self, ArmV6m | ArmV7m | ArmV7em | ArmV8mBase | ArmV8mMain | ArmV8_1mMain)
    }
}

/// Returns the suffix after `amdgpu` in the architecture `name`, if it is a valid subarchitecture or empty.
pub(super) fn find_amdgpu_version(name: &str) -> Option<&str> {
    const VERSIONS: &str = "6 6.00 6.01 6.02 7 7.00 7.01 7.02 7.03 7.04 7.05 8 8.01 8.02 8.03 8.05 8.10 9 9.00 9.02 \
        9.04 9.06 9.08 9.09 9.0a 9.0c 9.4 9.42 9.50 10.1 10.10 10.11 10.12 10.13 10.3 10.30 10.31 10.32 10.33 10.34 \
        10.35 10.36 11 11.00 11.01 11.02 11.03 11.50 11.51 11.52 11.53 11.54 11.7 11.70 11.71 11.72 12 12.00 12.01 \
        12.5 12.50 12.51 13 13.10";
    name.strip_prefix("amdgpu").filter(|&version| version.is_empty() || VERSIONS.split(' ').any(|any| any == version))
}

pub(super) fn parse_arch(name: &str) -> (Arch, SubArch) {
    let versioned = |prefix: &str| name.strip_prefix(prefix).is_some_and(|minor| minor.parse::<u8>().is_ok());
    let arch = match name {
        "arm64e" | "arm64e.x1" => return (Arch::AArch64, SubArch::Arm64e),
        "arm64ec" => return (Arch::AArch64, SubArch::Arm64Ec),
        "powerpcspe" => return (Arch::Ppc, SubArch::PpcSpe),
        "xscale" => return (Arch::Arm, SubArch::ArmV5te),
        "xscaleeb" => return (Arch::ArmEb, SubArch::ArmV5te),
        "mipsisa32r6" | "mipsr6" => return (Arch::Mips, SubArch::MipsR6),
        "mipsisa32r6el" | "mipsr6el" => return (Arch::MipsEl, SubArch::MipsR6),
        "mipsisa64r6" | "mips64r6" | "mipsn32r6" => return (Arch::Mips64, SubArch::MipsR6),
        "mipsisa64r6el" | "mips64r6el" | "mipsn32r6el" => return (Arch::Mips64El, SubArch::MipsR6),
        "i486" | "i586" | "i686" | "i786" | "i886" | "i986" => Arch::X86,
        "amd64" | "x86_64h" | "x86_64_lfi" => Arch::X86_64,
        _ if find_amdgpu_version(name).is_some() => Arch::AmdGcn,
        "ppc" | "ppc32" => Arch::Ppc,
        "ppcle" | "ppc32le" => Arch::PpcLe,
        "ppu" | "ppc64" => Arch::Ppc64,
        "ppc64le" => Arch::Ppc64Le,
        "arm64" | "aarch64_lfi" => Arch::AArch64,
        "arm64_32" => Arch::AArch64_32,
        "mipseb" | "mipsallegrex" => Arch::Mips,
        "mipsallegrexel" => Arch::MipsEl,
        "mips64eb" | "mipsn32" => Arch::Mips64,
        "mipsn32el" => Arch::Mips64El,
        "systemz" => Arch::SystemZ,
        "sparc64" => Arch::SparcV9,
        "bpf" | "bpf_le" => Arch::BpfEl,
        "bpf_be" => Arch::BpfEb,
        _ if versioned("spirv1.") => Arch::SpirV,
        _ if versioned("spirv32v1.") => Arch::SpirV32,
        _ if versioned("spirv64v1.") => Arch::SpirV64,
        _ if versioned("dxilv1.") => Arch::Dxil,
        _ if name.starts_with("kalimba") => Arch::Kalimba,
        _ => match Arch::from_keyword(name.as_bytes()) {
            Some(arch) => arch,
            None => return parse_arm(name).unwrap_or((Arch::Unknown, SubArch::None)),
        },
    };
    (arch, SubArch::None)
}

/// Parses `name` as `arm` or `thumb` followed by a version, with an optional `eb` before or after the version.
fn parse_arm(name: &str) -> Option<(Arch, SubArch)> {
    let rest = name.strip_prefix("arm").or(name.strip_prefix("thumb"))?;
    let version = rest.strip_prefix("eb").or(rest.strip_suffix("eb")).unwrap_or(rest);
    if !matches!(version.as_bytes(), [b'v', b'0'..=b'9', ..]) || version.contains("eb") {
        return None;
    }
    let sub_arch = match version {
        "v5" => SubArch::ArmV5,
        "v5e" | "v5tej" => SubArch::ArmV5te,
        "v6j" => SubArch::ArmV6,
        "v6hl" | "v6kz" | "v6z" | "v6zk" => SubArch::ArmV6k,
        "v6sm" => SubArch::ArmV6m,
        "v7" | "v7hl" | "v7l" => SubArch::ArmV7,
        "v8" | "v8l" => SubArch::ArmV8,
        "v9" => SubArch::ArmV9,
        _ => SubArch::from_keyword(version.as_bytes()).unwrap_or(SubArch::None),
    };
    let is_thumb = name.starts_with("thumb") || sub_arch == SubArch::ArmV6m;
    if is_thumb && (version.starts_with("v2") || version.starts_with("v3")) {
        return None;
    }
    let arch = match (is_thumb, version.len() < rest.len()) {
        (false, false) => Arch::Arm,
        (false, true) => Arch::ArmEb,
        (true, false) => Arch::Thumb,
        (true, true) => Arch::ThumbEb,
    };
    Some((arch, sub_arch))
}
