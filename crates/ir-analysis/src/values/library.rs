//! The C library: the functions that are recognised by name, their prototypes, and their availability on each triple.

use ir_core::{
    Arch, AttrList, CAbi, Call, Environment, FunctionType, KeywordTable, Module, Os, Triple, Type, TypeKind,
};
use smallvec::SmallVec;

use super::Query;

/// The targets on which a function is available.
#[derive(Clone, Copy)]
enum Availability {
    /// Every target with a C library.
    Iso,
    /// Like `Iso`, and also a GPU whose library has only heap functions.
    Heap,
    /// Like `Iso`, except PlayStation.
    Common,
    /// Like `Common`, except Windows.
    Posix,
    /// Like `Common`, except Microsoft's library.
    NotMsvc,
    /// Like `Common`, except FreeBSD.
    NotFreeBsd,
    /// The targets that have `memrchr`.
    Gnu,
    /// The targets that have `bcmp`.
    Bcmp,
    /// The targets that have `ffsl`.
    LongFfs,
    FreeBsd,
    /// The targets that have integer-only variants of `printf`.
    IntegerPrintf,
}

macro_rules! functions {
    ($($variant:ident $name:literal $prototype:literal $availability:ident;)*) => {
        /// A function of the C library.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum LibFunc { $(#[doc = concat!("`", $name, "`")] $variant),* }

        const LIB_FUNC_TABLE: &[(&str, &str, Availability)] = &[$(($name, $prototype, Availability::$availability)),*];
        static BY_NAME: KeywordTable<LibFunc, 512> = KeywordTable::new(&[$(($name, LibFunc::$variant)),*]);
    };
}

// A prototype has a letter for the result, then one for each parameter: `v`oid, `p`ointer, `i`nt, `l`ong, `L` for
// `long long`, `z` for `size_t`, `f` for the floating-point type of the name's suffix, and `.` for further arguments.
functions! {
    Strlen "strlen" "zp" Iso;
    Strnlen "strnlen" "zpz" Common;
    Wcslen "wcslen" "zp" Iso;
    Strchr "strchr" "ppi" Iso;
    Strrchr "strrchr" "ppi" Iso;
    Memchr "memchr" "ppiz" Iso;
    Memrchr "memrchr" "ppiz" Gnu;
    Strstr "strstr" "ppp" Iso;
    Strpbrk "strpbrk" "ppp" Iso;
    Strspn "strspn" "zpp" Iso;
    Strcspn "strcspn" "zpp" Iso;
    Strcmp "strcmp" "ipp" Iso;
    Strncmp "strncmp" "ippz" Iso;
    Memcmp "memcmp" "ippz" Iso;
    Bcmp "bcmp" "ippz" Bcmp;
    Strcpy "strcpy" "ppp" Iso;
    Stpcpy "stpcpy" "ppp" Posix;
    Strncpy "strncpy" "pppz" Iso;
    Stpncpy "stpncpy" "pppz" Posix;
    Strlcpy "strlcpy" "zppz" Common;
    Strcat "strcat" "ppp" Iso;
    Strncat "strncat" "pppz" Iso;
    Strlcat "strlcat" "zppz" Common;
    Memcpy "memcpy" "pppz" Iso;
    Mempcpy "mempcpy" "pppz" Common;
    Memccpy "memccpy" "pppiz" NotMsvc;
    Memmove "memmove" "pppz" Iso;
    Memset "memset" "ppiz" Iso;
    Bcopy "bcopy" "vppz" Posix;
    Strdup "strdup" "pp" Iso;
    Strndup "strndup" "ppz" Common;
    Malloc "malloc" "pz" Heap;
    StrlenChk "__strlen_chk" "zpz" NotFreeBsd;
    StrcpyChk "__strcpy_chk" "pppz" Common;
    StpcpyChk "__stpcpy_chk" "pppz" Common;
    StrncpyChk "__strncpy_chk" "pppzz" Common;
    StpncpyChk "__stpncpy_chk" "pppzz" Common;
    StrlcpyChk "__strlcpy_chk" "zppzz" Common;
    StrcatChk "__strcat_chk" "pppz" Common;
    StrncatChk "__strncat_chk" "pppzz" Common;
    StrlcatChk "__strlcat_chk" "zppzz" Common;
    MemcpyChk "__memcpy_chk" "pppzz" Common;
    MempcpyChk "__mempcpy_chk" "pppzz" Common;
    MemccpyChk "__memccpy_chk" "pppizz" NotFreeBsd;
    MemmoveChk "__memmove_chk" "pppzz" Common;
    MemsetChk "__memset_chk" "ppizz" Common;
    SprintfChk "__sprintf_chk" "ipizp." Common;
    SnprintfChk "__snprintf_chk" "ipzizp." Common;
    VsprintfChk "__vsprintf_chk" "ipizpp" Common;
    VsnprintfChk "__vsnprintf_chk" "ipzizpp" Common;
    Printf "printf" "ip." Iso;
    Fprintf "fprintf" "ipp." Iso;
    Sprintf "sprintf" "ipp." Iso;
    Snprintf "snprintf" "ipzp." Iso;
    Vsprintf "vsprintf" "ippp" Iso;
    Vsnprintf "vsnprintf" "ipzpp" Iso;
    Iprintf "iprintf" "ip." IntegerPrintf;
    Fiprintf "fiprintf" "ipp." IntegerPrintf;
    Siprintf "siprintf" "ipp." IntegerPrintf;
    Puts "puts" "ip" Iso;
    Putchar "putchar" "ii" Iso;
    Fputs "fputs" "ipp" Iso;
    Fputc "fputc" "iip" Iso;
    Fwrite "fwrite" "zpzzp" Iso;
    Atoi "atoi" "ip" Iso;
    Atol "atol" "lp" Iso;
    Atoll "atoll" "Lp" Iso;
    Strtol "strtol" "lppi" Iso;
    Strtoll "strtoll" "Lppi" Iso;
    Strtoul "strtoul" "lppi" Iso;
    Strtoull "strtoull" "Lppi" Iso;
    Abs "abs" "ii" Iso;
    Labs "labs" "ll" Iso;
    Llabs "llabs" "LL" Iso;
    Ffs "ffs" "ii" Posix;
    Ffsl "ffsl" "il" LongFfs;
    Ffsll "ffsll" "iL" LongFfs;
    Fls "fls" "ii" FreeBsd;
    Flsl "flsl" "il" FreeBsd;
    Flsll "flsll" "iL" FreeBsd;
    Isdigit "isdigit" "ii" Iso;
    Isascii "isascii" "ii" Common;
    Toascii "toascii" "ii" Common;
    Fabs "fabs" "ff" Iso;
    Floor "floor" "ff" Iso;
    Ceil "ceil" "ff" Iso;
    Trunc "trunc" "ff" Iso;
    Round "round" "ff" Iso;
    Roundeven "roundeven" "ff" NotFreeBsd;
    Rint "rint" "ff" Iso;
    Nearbyint "nearbyint" "ff" Iso;
    Copysign "copysign" "fff" Iso;
    Fmin "fmin" "fff" Iso;
    Fmax "fmax" "fff" Iso;
    Fmod "fmod" "fff" Iso;
    Ldexp "ldexp" "ffi" Iso;
    Sqrt "sqrt" "ff" Iso;
    Pow "pow" "fff" Iso;
    Exp "exp" "ff" Iso;
    Exp2 "exp2" "ff" Iso;
    Log "log" "ff" Iso;
    Log2 "log2" "ff" Iso;
    Log10 "log10" "ff" Iso;
    Sin "sin" "ff" Iso;
    Cos "cos" "ff" Iso;
    Tan "tan" "ff" Iso;
    Asin "asin" "ff" Iso;
    Acos "acos" "ff" Iso;
    Atan "atan" "ff" Iso;
    Atan2 "atan2" "fff" Iso;
    Sinh "sinh" "ff" Iso;
    Cosh "cosh" "ff" Iso;
    Tanh "tanh" "ff" Iso;
}

/// The floating-point variant of a math function. Any other function has only [`Precision::Plain`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    /// No suffix: `double`.
    Plain,
    /// The suffix `f`: `float`.
    Float,
    /// The suffix `l`, with the IR type of `long double`.
    Long(Type),
}

impl LibFunc {
    /// Returns the name of the variant for `precision`.
    pub fn name(self, precision: Precision) -> String {
        let suffix = match precision {
            Precision::Plain => "",
            Precision::Float => "f",
            Precision::Long(_) => "l",
        };
        [LIB_FUNC_TABLE[self as usize].0, suffix].concat()
    }

    /// Returns whether the function has a variant for each [`Precision`].
    pub fn is_math(self) -> bool {
        self.prototype()[0] == b'f'
    }

    fn prototype(self) -> &'static [u8] {
        LIB_FUNC_TABLE[self as usize].1.as_bytes()
    }

    /// Finds the function called `name` whose result type is `result`.
    fn from_name(name: &[u8], result: Type) -> Option<(LibFunc, Precision)> {
        let (stem, precision) = match name {
            _ if !result.is_float() => (name, Precision::Plain),
            _ if result == Type::DOUBLE && BY_NAME.get(name).is_some() => (name, Precision::Plain),
            [stem @ .., b'f'] => (stem, Precision::Float),
            [stem @ .., b'l'] if result.primitive_bits() >= Some(64) => (stem, Precision::Long(result)),
            _ => return None,
        };
        Some((BY_NAME.get(stem)?, precision))
    }
}

const UNIX2003_SUFFIX: &str = "$UNIX2003";

/// The C library of one triple.
#[derive(Clone, Copy, Debug)]
pub struct TargetLibraryInfo {
    arch: Arch,
    os: Os,
    environment: Environment,
    /// Microsoft's library before C99.
    is_old_msvc: bool,
    /// 32-bit x86 macOS, where the conforming `fputs` and `fwrite` have symbols with [`UNIX2003_SUFFIX`].
    has_unix2003_symbols: bool,
    /// The C ABI of the target.
    pub abi: CAbi,
    /// `int`
    pub int: Type,
    /// `size_t`
    pub size: Type,
}

impl TargetLibraryInfo {
    /// Returns the library of the triple of `module`. A module without a triple has the common functions.
    pub fn of(module: &Module) -> TargetLibraryInfo {
        let triple = Triple::new(&module.triple);
        let Triple { arch, os, environment, .. } = triple;
        let abi = CAbi::new(&triple);
        TargetLibraryInfo {
            arch,
            os,
            environment,
            is_old_msvc: environment == Environment::Msvc && (1..19).contains(&triple.environment_version()[0]),
            has_unix2003_symbols: arch == Arch::X86 && triple.macos_version() >= Some([10, 7, 0]),
            abi,
            int: abi.int,
            size: module.index_type(Type::PTR),
        }
    }

    /// Returns the library function that has `name` and `signature`.
    pub fn find_function(&self, name: &[u8], signature: FunctionType<'_>) -> Option<(LibFunc, Precision)> {
        LibFunc::from_name(name, signature.result).filter(|&(function, precision)| {
            self.has(function, precision) && self.matches_prototype(function, precision, signature)
        })
    }

    /// Returns whether the library has `function` in `precision`.
    pub fn has(&self, function: LibFunc, precision: Precision) -> bool {
        let TargetLibraryInfo { arch, os, environment, .. } = *self;
        let availability = LIB_FUNC_TABLE[function as usize].2;
        if arch.is_amdgpu() || arch == Arch::Dxil || arch.is_nvptx() {
            return arch.is_nvptx() && matches!(availability, Availability::Heap);
        }
        let is_common = !matches!(os, Os::Ps4 | Os::Ps5);
        let is_windows = os == Os::Windows && environment != Environment::Cygnus;
        let is_msvc = is_windows && environment != Environment::Gnu;
        if is_windows && (function, precision) == (LibFunc::Ldexp, Precision::Float)
            || is_msvc && function.is_math() && !self.is_available_in_msvc(function, precision)
        {
            return false;
        }
        match availability {
            Availability::Iso | Availability::Heap => true,
            Availability::Common => is_common,
            Availability::Posix => is_common && !is_windows,
            Availability::NotMsvc => is_common && !is_msvc,
            Availability::NotFreeBsd => is_common && os != Os::FreeBsd,
            Availability::Gnu => is_common && !is_windows && !os.is_darwin() && os != Os::Aix,
            Availability::Bcmp if os == Os::Linux => environment.is_gnu() || environment.is_musl(),
            Availability::Bcmp => matches!(os, Os::FreeBsd | Os::Solaris),
            Availability::LongFfs => matches!(os, Os::Linux | Os::FreeBsd) || os.is_darwin(),
            Availability::FreeBsd => os == Os::FreeBsd,
            Availability::IntegerPrintf => arch == Arch::XCore || os == Os::Emscripten,
        }
    }

    /// Returns whether Microsoft's library exports `function` in `precision`. Its headers define many math functions
    /// inline instead.
    fn is_available_in_msvc(&self, function: LibFunc, precision: Precision) -> bool {
        use LibFunc::*;
        let is_c99 =
            matches!(function, Trunc | Round | Roundeven | Rint | Nearbyint | Copysign | Fmin | Fmax | Exp2 | Log2);
        match precision {
            Precision::Long(_) => false,
            _ if is_c99 => !self.is_old_msvc,
            Precision::Float => self.arch.is_aarch64() || self.arch == Arch::X86_64 && function != Fabs,
            Precision::Plain => true,
        }
    }

    /// Returns the name under which a new call must refer to `function`.
    pub fn get_symbol_name(&self, function: LibFunc, precision: Precision) -> String {
        let has_suffix = self.has_unix2003_symbols && matches!(function, LibFunc::Fputs | LibFunc::Fwrite);
        function.name(precision) + if has_suffix { UNIX2003_SUFFIX } else { "" }
    }

    /// Returns the C name of the function `symbol`, which may be an assembler label as in the system's headers.
    pub fn get_c_name<'a>(&self, symbol: &'a [u8]) -> &'a [u8] {
        if !self.has_unix2003_symbols {
            return symbol;
        }
        match symbol.strip_prefix(b"\x01_").unwrap_or(symbol).strip_suffix(UNIX2003_SUFFIX.as_bytes()) {
            Some(name @ (b"fputs" | b"fwrite")) => name,
            _ => symbol,
        }
    }

    /// Returns the type that the prototype code `letter` denotes. The caller passes `long`, which differs between
    /// systems.
    fn get_prototype_type(&self, letter: u8, precision: Precision, pointer: Type, long: Type) -> Type {
        match (letter, precision) {
            (b'v', _) => Type::VOID,
            (b'p', _) => pointer,
            (b'i', _) => self.int,
            (b'l', _) => long,
            (b'L', _) => Type::I64,
            (b'z', _) => self.size,
            (_, Precision::Plain) => Type::DOUBLE,
            (_, Precision::Float) => Type::FLOAT,
            (_, Precision::Long(ty)) => ty,
        }
    }

    /// Returns the type of `function` in `precision`, with pointers of the type `pointer`. `function` must not take a
    /// `long`.
    pub fn function_type(&self, module: &Module, function: LibFunc, precision: Precision, pointer: Type) -> Type {
        let (letters, variadic) = split_prototype(function);
        let types: SmallVec<Type, 8> =
            letters.iter().map(|&letter| self.get_prototype_type(letter, precision, pointer, self.size)).collect();
        module.make_type(TypeKind::Function(FunctionType { result: types[0], params: &types[1..], variadic }))
    }

    /// Returns the extension attributes of the parameters of `function`, whose type is `ty`.
    pub fn get_argument_extensions(&self, module: &Module, function: LibFunc, ty: Type) -> AttrList {
        self.abi.add_argument_extensions(module, AttrList::EMPTY, ty, |index| function.prototype()[1 + index] != b'z')
    }

    /// Returns whether `signature` matches the prototype of `function`. Its pointers may be in any single address
    /// space.
    fn matches_prototype(&self, function: LibFunc, precision: Precision, signature: FunctionType<'_>) -> bool {
        let (letters, variadic) = split_prototype(function);
        let pairs = letters.iter().zip(std::iter::once(&signature.result).chain(signature.params));
        let first = |expected_letter| pairs.clone().find(|(letter, _)| **letter == expected_letter).map(|(_, &ty)| ty);
        let pointer = first(b'p').filter(|ty| ty.is_ptr()).unwrap_or(Type::PTR);
        let long = first(b'l').filter(|&ty| ty == Type::I64).unwrap_or(Type::I32);
        variadic == signature.variadic
            && letters.len() == 1 + signature.params.len()
            && pairs.clone().all(|(&letter, &ty)| ty == self.get_prototype_type(letter, precision, pointer, long))
    }
}

/// Returns whether `module` and the function `attributes` allow treating a function called `name` as a builtin.
pub fn is_builtin_allowed(module: &Module, attributes: ir_core::Attributes<'_>, name: &[u8]) -> bool {
    let forbids = |attribute: &ir_core::Attribute| match *attribute {
        ir_core::Attribute::String(key, _) => module
            .bytes(key)
            .strip_prefix(b"no-builtin")
            .is_some_and(|rest| rest == b"s" || rest.strip_prefix(b"-") == Some(name)),
        _ => false,
    };
    !attributes.all.iter().any(forbids) && !module.disabled_builtins.iter().any(|disabled| disabled.as_bytes() == name)
}

fn split_prototype(function: LibFunc) -> (&'static [u8], bool) {
    let letters = function.prototype();
    letters.strip_suffix(b".").map_or((letters, false), |fixed| (fixed, true))
}

impl Query<'_> {
    /// Returns the C library of the module's triple.
    pub fn library(self) -> TargetLibraryInfo {
        let of_module = || TargetLibraryInfo::of(self.module);
        self.context.map_or_else(of_module, |(facts, _)| facts.get_library_info(self.function, of_module))
    }

    /// Returns the library function that `call` is guaranteed to call.
    pub fn library_function(self, call: &Call<'_>) -> Option<(LibFunc, Precision)> {
        let (name, result) = (call.direct_callee(self.module)?.name(), self.ty(call.inst));
        // The triple is parsed only if the name may be a library function.
        let c_name = if name.ends_with(UNIX2003_SUFFIX.as_bytes()) { self.library().get_c_name(name) } else { name };
        let (function, precision) = LibFunc::from_name(c_name, result)?;
        let library = self.library();
        let is_match = library.has(function, precision)
            && library.matches_prototype(function, precision, self.module.as_function(call.site.ty)?);
        (is_match && self.may_be_builtin(call) && (c_name == name || self.allows_builtin(c_name)))
            .then_some((function, precision))
    }
}
