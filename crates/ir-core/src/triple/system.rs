//! The vendor, operating system, environment and object format components of a triple.

use super::Arch;

keyword_enum! {
    /// The vendor in a triple.
    pub enum Vendor {
        Unknown = "unknown", Apple = "apple", Pc = "pc", Scei = "scei", Freescale = "fsl", Ibm = "ibm",
        Imagination = "img", Mips = "mti", Nvidia = "nvidia", Csr = "csr", Amd = "amd", Mesa = "mesa", Suse = "suse",
        OpenEmbedded = "oe", Intel = "intel", Meta = "meta",
    }
}

impl Vendor {
    pub(super) fn parse(name: &str) -> Vendor {
        if name == "sie" { Vendor::Scei } else { Vendor::from_keyword(name.as_bytes()).unwrap_or(Vendor::Unknown) }
    }
}

/// Finds the longest of `names` that is a prefix of `text`. Returns its value and the rest of `text`.
fn find_longest_prefix<T>(text: &str, names: impl Iterator<Item = (&'static str, T)>) -> Option<(T, &str)> {
    names.filter_map(|(name, value)| Some((value, text.strip_prefix(name)?))).min_by_key(|(_, rest)| rest.len())
}

keyword_enum! {
    /// The operating system in a triple.
    pub enum Os {
        Unknown = "unknown", Linux = "linux", Windows = "windows", Darwin = "darwin", MacOs = "macosx", Ios = "ios",
        TvOs = "tvos", WatchOs = "watchos", BridgeOs = "bridgeos", DriverKit = "driverkit", XrOs = "xros",
        DragonFly = "dragonfly", FreeBsd = "freebsd", KFreeBsd = "kfreebsd", NetBsd = "netbsd", OpenBsd = "openbsd",
        Fuchsia = "fuchsia", Lv2 = "lv2", Managarm = "managarm", Solaris = "solaris", Uefi = "uefi", Zos = "zos",
        Haiku = "haiku", Rtems = "rtems", Aix = "aix", Cuda = "cuda", Nvcl = "nvcl", AmdHsa = "amdhsa",
        AmdPal = "amdpal", Mesa3d = "mesa3d", Ps4 = "ps4", Ps5 = "ps5", ElfIamcu = "elfiamcu", Hermit = "hermit",
        Hurd = "hurd", Wasi = "wasi", WasiP1 = "wasip1", WasiP2 = "wasip2", WasiP3 = "wasip3",
        Emscripten = "emscripten", ShaderModel = "shadermodel", LiteOs = "liteos", Serenity = "serenity",
        Vulkan = "vulkan", CheriotRtos = "cheriotrtos", ChipStar = "chipstar", Firmware = "firmware", Qurt = "qurt",
        H2 = "h2",
    }
}

impl Os {
    pub(super) fn split(text: &str) -> Option<(Os, &str)> {
        let aliases = [("macos", Os::MacOs), ("win32", Os::Windows), ("visionos", Os::XrOs)];
        find_longest_prefix(text, Os::ALL.iter().map(|&os| (os.keyword(), os)).chain(aliases))
    }

    pub(super) fn parse(text: &str) -> Os {
        Os::split(text).map_or(Os::Unknown, |(os, _)| os)
    }

    /// Returns whether `self` is an Apple operating system.
    pub fn is_darwin(self) -> bool {
        matches!(
            self,
            Os::Darwin | Os::MacOs | Os::Ios | Os::TvOs | Os::WatchOs | Os::BridgeOs | Os::DriverKit | Os::XrOs
        )
    }
}

keyword_enum! {
    /// The environment in a triple: a C library, an ABI or a kind of shader.
    pub enum Environment {
        Unknown = "unknown", Gnu = "gnu", GnuT64 = "gnut64", GnuAbiN32 = "gnuabin32", GnuAbi64 = "gnuabi64",
        GnuEabi = "gnueabi", GnuEabiT64 = "gnueabit64", GnuEabiHf = "gnueabihf", GnuEabiHfT64 = "gnueabihft64",
        GnuF32 = "gnuf32", GnuF64 = "gnuf64", GnuSf = "gnusf", GnuX32 = "gnux32", GnuIlp32 = "gnu_ilp32",
        Code16 = "code16", Eabi = "eabi", EabiHf = "eabihf", Android = "android", Musl = "musl",
        MuslAbiN32 = "muslabin32", MuslAbi64 = "muslabi64", MuslEabi = "musleabi", MuslEabiHf = "musleabihf",
        MuslF32 = "muslf32", MuslSf = "muslsf", MuslX32 = "muslx32", MuslWali = "muslwali", Llvm = "llvm",
        Msvc = "msvc", Itanium = "itanium", Cygnus = "cygnus", CoreClr = "coreclr", Simulator = "simulator",
        MacAbi = "macabi", Pixel = "pixel", Vertex = "vertex", Geometry = "geometry", Hull = "hull",
        Domain = "domain", Compute = "compute", Library = "library", RayGeneration = "raygeneration",
        Intersection = "intersection", AnyHit = "anyhit", ClosestHit = "closesthit", Miss = "miss",
        Callable = "callable", Mesh = "mesh", Amplification = "amplification", RootSignature = "rootsignature",
        OpenCl = "opencl", OpenHos = "ohos", Mlibc = "mlibc", PAuthTest = "pauthtest", Mtia = "mtia",
    }
}

impl Environment {
    pub(super) fn split(text: &str) -> Option<(Environment, &str)> {
        find_longest_prefix(text, Environment::ALL.iter().map(|&environment| (environment.keyword(), environment)))
    }

    pub(super) fn parse(text: &str) -> Environment {
        Environment::split(text).map_or(Environment::Unknown, |(environment, _)| environment)
    }

    /// Returns whether the C library is glibc.
    pub fn is_gnu(self) -> bool {
        self.keyword().starts_with("gnu") && self != Environment::GnuIlp32
    }

    /// Returns whether the C library is musl.
    pub fn is_musl(self) -> bool {
        self.keyword().starts_with("musl") || self == Environment::OpenHos
    }

    /// Returns whether `self` is the x32 ABI: x86-64 with 32-bit pointers.
    pub fn is_x32(self) -> bool {
        matches!(self, Environment::GnuX32 | Environment::MuslX32)
    }
}

keyword_enum! {
    /// An object file format.
    pub enum ObjectFormat {
        XCoff = "xcoff", Coff = "coff", Elf = "elf", Goff = "goff", MachO = "macho", Wasm = "wasm", SpirV = "spirv",
        DxContainer = "dxcontainer",
    }
}

impl ObjectFormat {
    pub(super) fn parse(text: &str) -> Option<ObjectFormat> {
        let is_parseable = |format: &ObjectFormat| *format != ObjectFormat::DxContainer;
        ObjectFormat::ALL.iter().copied().filter(is_parseable).find(|format| text.ends_with(format.keyword()))
    }

    pub(super) fn get_default(arch: Arch, os: Os) -> ObjectFormat {
        use Arch::*;
        match arch {
            Unknown | AArch64 | AArch64_32 | Arm | Thumb | X86 | X86_64 => match os {
                Os::Windows | Os::Uefi => ObjectFormat::Coff,
                _ if os.is_darwin() || os == Os::Firmware => ObjectFormat::MachO,
                _ => ObjectFormat::Elf,
            },
            MipsEl if os == Os::Windows => ObjectFormat::Coff,
            Ppc | Ppc64 if os == Os::Aix => ObjectFormat::XCoff,
            Ppc | Ppc64 if os.is_darwin() => ObjectFormat::MachO,
            SystemZ if os == Os::Zos => ObjectFormat::Goff,
            Wasm32 | Wasm64 => ObjectFormat::Wasm,
            SpirV | SpirV32 | SpirV64 => ObjectFormat::SpirV,
            Dxil => ObjectFormat::DxContainer,
            _ => ObjectFormat::Elf,
        }
    }
}
