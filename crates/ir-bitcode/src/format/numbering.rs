//! The bitcode encoding of each variant of the IR's enums.

use ir_core::{
    AttrKind, CastOp, CodeModel, ComdatKind, DllStorage, Linkage, Ordering, RmwOp, TlsModel, UnnamedAddr, Visibility,
};

use crate::bits::{BitcodeError, ParseResult};

pub(crate) trait Numbered: Sized {
    fn number(self) -> u64;

    fn from_number(number: u64) -> ParseResult<Self>;
}

/// Zero encodes `None`.
impl<T: Numbered> Numbered for Option<T> {
    fn number(self) -> u64 {
        self.map_or(0, T::number)
    }

    fn from_number(number: u64) -> ParseResult<Self> {
        (number != 0).then(|| T::from_number(number)).transpose()
    }
}

#[cold]
fn unknown_value_error(description: &str, number: u64) -> BitcodeError {
    format!("unknown or obsolete {description} {number}").into()
}

macro_rules! numberings {
    ($($enum:ident $description:literal { $($variant:ident $number:literal)* })*) => {$(
        impl Numbered for $enum {
            #[inline]
            fn number(self) -> u64 {
                match self { $($enum::$variant => $number),* }
            }

            #[inline]
            fn from_number(number: u64) -> ParseResult<Self> {
                match number { $($number => Ok($enum::$variant),)* _ => Err(unknown_value_error($description, number)) }
            }
        }
    )*};
}

numberings! {
    Linkage "linkage" {
        External 0 Appending 2 Internal 3 ExternWeak 7 Common 8 Private 9 AvailableExternally 12 Weak 16 WeakOdr 17
        LinkOnce 18 LinkOnceOdr 19
    }
    Visibility "visibility" { Default 0 Hidden 1 Protected 2 }
    DllStorage "DLL storage class" { Import 1 Export 2 }
    TlsModel "thread-local model" { GeneralDynamic 1 LocalDynamic 2 InitialExec 3 LocalExec 4 }
    UnnamedAddr "unnamed_addr kind" { Global 1 Local 2 }
    CodeModel "code model" { Tiny 1 Small 2 Kernel 3 Medium 4 Large 5 }
    ComdatKind "comdat selection kind" { Any 1 ExactMatch 2 Largest 3 NoDeduplicate 4 SameSize 5 }
    Ordering "memory ordering" { NotAtomic 0 Unordered 1 Monotonic 2 Acquire 3 Release 4 AcqRel 5 SeqCst 6 }
    CastOp "cast" {
        Trunc 0 ZExt 1 SExt 2 FpToUi 3 FpToSi 4 UiToFp 5 SiToFp 6 FpTrunc 7 FpExt 8 PtrToInt 9 IntToPtr 10 Bitcast 11
        AddrSpaceCast 12 PtrToAddr 13
    }
    RmwOp "atomicrmw operation" {
        Xchg 0 Add 1 Sub 2 And 3 Nand 4 Or 5 Xor 6 Max 7 Min 8 UMax 9 UMin 10 FAdd 11 FSub 12 FMax 13 FMin 14
        UIncWrap 15 UDecWrap 16 USubCond 17 USubSat 18 FMaximum 19 FMinimum 20 FMaximumNum 21 FMinimumNum 22
    }
    AttrKind "attribute" {
        Align 1 AlwaysInline 2 ByVal 3 InlineHint 4 InReg 5 MinSize 6 Naked 7 Nest 8 NoAlias 9 NoBuiltin 10 NoDuplicate 12
        NoImplicitFloat 13 NoInline 14 NonLazyBind 15 NoRedZone 16 NoReturn 17 NoUnwind 18 OptSize 19 ReadNone 20
        ReadOnly 21 Returned 22 ReturnsTwice 23 SignExt 24 AlignStack 25 StackProtect 26 StackProtectReq 27
        StackProtectStrong 28 SRet 29 SanitizeAddress 30 SanitizeThread 31 SanitizeMemory 32 UwTable 33 ZeroExt 34
        Builtin 35 Cold 36 OptNone 37 InAlloca 38 NonNull 39 JumpTable 40 Dereferenceable 41 DereferenceableOrNull 42
        Convergent 43 SafeStack 44 SwiftSelf 46 SwiftError 47 NoRecurse 48 AllocSize 51 WriteOnly 52 Speculatable 53
        StrictFp 54 SanitizeHwAddress 55 NoCfCheck 56 OptForFuzzing 57 ShadowCallStack 58 SpeculativeLoadHardening 59
        ImmArg 60 WillReturn 61 NoFree 62 NoSync 63 SanitizeMemTag 64 Preallocated 65 NoMerge 66 NullPointerIsValid 67
        NoUndef 68 ByRef 69 MustProgress 70 NoCallback 71 Hot 72 NoProfile 73 VScaleRange 74 SwiftAsync 75
        NoSanitizeCoverage 76 ElementType 77 DisableSanitizerInstrumentation 78 NoSanitizeBounds 79 AllocAlign 80
        AllocPtr 81 AllocKind 82 PresplitCoroutine 83 FnRetThunkExtern 84 SkipProfile 85 Memory 86 NoFpClass 87
        OptDebug 88 Writable 89 CoroDestroyOnlyWhenComplete 90 DeadOnUnwind 91 Range 92 SanitizeNumericalStability 93
        Initializes 94 HybridPatchable 95 SanitizeRealtime 96 SanitizeRealtimeBlocking 97 CoroElideSafe 98 NoExt 99
        NoDivergenceSource 100 SanitizeType 101 Captures 102 DeadOnReturn 103 SanitizeAllocToken 104
        NoCreateUndefOrPoison 105 DenormalFpEnv 106 NoOutline 107 Flatten 108 NoIpa 109
    }
}
