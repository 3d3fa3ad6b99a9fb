//! The kinds of attribute, with their payloads and the slots in which they are valid.

/// The kind of value that follows an attribute's keyword.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AttrPayload {
    /// No payload.
    Flag,
    /// A type.
    Type,
    /// An integer, which may encode several fields.
    Int,
    /// A range of integers.
    Range,
    /// A list of byte ranges.
    RangeList,
}

const FUNCTION: u8 = 1;
const PARAM: u8 = 2;
const RESULT: u8 = 4;

macro_rules! attribute_kinds {
    ($($name:ident $keyword:literal $payload:ident $($slot:ident)*;)*) => {
        keyword_enum! {
            /// The kind of an attribute, named by its keyword. The variants are in printing order.
            pub enum AttrKind { $($name = $keyword),* }
        }

        const PROPERTIES: &[(AttrPayload, u8)] = &[$((AttrPayload::$payload, $($slot)|*)),*];
    };
}

impl AttrKind {
    /// Returns the kind of payload that follows the keyword.
    pub const fn payload(self) -> AttrPayload {
        PROPERTIES[self as usize].0
    }

    /// Returns whether the attribute is valid on a function or a call.
    pub const fn is_valid_on_function(self) -> bool {
        PROPERTIES[self as usize].1 & FUNCTION != 0
    }

    /// Returns whether the attribute is valid on a parameter.
    pub const fn is_valid_on_param(self) -> bool {
        PROPERTIES[self as usize].1 & PARAM != 0
    }

    /// Returns whether the attribute is valid on a return value.
    pub const fn is_valid_on_result(self) -> bool {
        PROPERTIES[self as usize].1 & RESULT != 0
    }
}

attribute_kinds! {
    AllocAlign "allocalign" Flag PARAM;
    AllocPtr "allocptr" Flag PARAM;
    AlwaysInline "alwaysinline" Flag FUNCTION;
    Builtin "builtin" Flag FUNCTION;
    Cold "cold" Flag FUNCTION;
    Convergent "convergent" Flag FUNCTION;
    CoroDestroyOnlyWhenComplete "coro_only_destroy_when_complete" Flag FUNCTION;
    CoroElideSafe "coro_elide_safe" Flag FUNCTION;
    DeadOnUnwind "dead_on_unwind" Flag PARAM;
    DisableSanitizerInstrumentation "disable_sanitizer_instrumentation" Flag FUNCTION;
    Flatten "flatten" Flag FUNCTION;
    FnRetThunkExtern "fn_ret_thunk_extern" Flag FUNCTION;
    Hot "hot" Flag FUNCTION;
    HybridPatchable "hybrid_patchable" Flag FUNCTION;
    ImmArg "immarg" Flag PARAM;
    InReg "inreg" Flag PARAM RESULT;
    InlineHint "inlinehint" Flag FUNCTION;
    JumpTable "jumptable" Flag FUNCTION;
    MinSize "minsize" Flag FUNCTION;
    MustProgress "mustprogress" Flag FUNCTION;
    Naked "naked" Flag FUNCTION;
    Nest "nest" Flag PARAM;
    NoAlias "noalias" Flag PARAM RESULT;
    NoBuiltin "nobuiltin" Flag FUNCTION;
    NoCallback "nocallback" Flag FUNCTION;
    NoCfCheck "nocf_check" Flag FUNCTION;
    NoCreateUndefOrPoison "nocreateundeforpoison" Flag FUNCTION;
    NoDivergenceSource "nodivergencesource" Flag FUNCTION;
    NoDuplicate "noduplicate" Flag FUNCTION;
    NoExt "noext" Flag PARAM RESULT;
    NoFree "nofree" Flag FUNCTION PARAM;
    NoIpa "noipa" Flag FUNCTION;
    NoImplicitFloat "noimplicitfloat" Flag FUNCTION;
    NoInline "noinline" Flag FUNCTION;
    NoMerge "nomerge" Flag FUNCTION;
    NoOutline "nooutline" Flag FUNCTION;
    NoProfile "noprofile" Flag FUNCTION;
    NoRecurse "norecurse" Flag FUNCTION;
    NoRedZone "noredzone" Flag FUNCTION;
    NoReturn "noreturn" Flag FUNCTION;
    NoSanitizeBounds "nosanitize_bounds" Flag FUNCTION;
    NoSanitizeCoverage "nosanitize_coverage" Flag FUNCTION;
    NoSync "nosync" Flag FUNCTION;
    NoUndef "noundef" Flag PARAM RESULT;
    NoUnwind "nounwind" Flag FUNCTION;
    NonLazyBind "nonlazybind" Flag FUNCTION;
    NonNull "nonnull" Flag PARAM RESULT;
    NullPointerIsValid "null_pointer_is_valid" Flag FUNCTION;
    OptForFuzzing "optforfuzzing" Flag FUNCTION;
    OptDebug "optdebug" Flag FUNCTION;
    OptSize "optsize" Flag FUNCTION;
    OptNone "optnone" Flag FUNCTION;
    PresplitCoroutine "presplitcoroutine" Flag FUNCTION;
    ReadNone "readnone" Flag PARAM;
    ReadOnly "readonly" Flag PARAM;
    Returned "returned" Flag PARAM;
    ReturnsTwice "returns_twice" Flag FUNCTION;
    SignExt "signext" Flag PARAM RESULT;
    SafeStack "safestack" Flag FUNCTION;
    SanitizeAddress "sanitize_address" Flag FUNCTION;
    SanitizeAllocToken "sanitize_alloc_token" Flag FUNCTION;
    SanitizeHwAddress "sanitize_hwaddress" Flag FUNCTION;
    SanitizeMemTag "sanitize_memtag" Flag FUNCTION;
    SanitizeMemory "sanitize_memory" Flag FUNCTION;
    SanitizeNumericalStability "sanitize_numerical_stability" Flag FUNCTION;
    SanitizeRealtime "sanitize_realtime" Flag FUNCTION;
    SanitizeRealtimeBlocking "sanitize_realtime_blocking" Flag FUNCTION;
    SanitizeThread "sanitize_thread" Flag FUNCTION;
    SanitizeType "sanitize_type" Flag FUNCTION;
    ShadowCallStack "shadowcallstack" Flag FUNCTION;
    SkipProfile "skipprofile" Flag FUNCTION;
    Speculatable "speculatable" Flag FUNCTION;
    SpeculativeLoadHardening "speculative_load_hardening" Flag FUNCTION;
    StackProtect "ssp" Flag FUNCTION;
    StackProtectReq "sspreq" Flag FUNCTION;
    StackProtectStrong "sspstrong" Flag FUNCTION;
    StrictFp "strictfp" Flag FUNCTION;
    SwiftAsync "swiftasync" Flag PARAM;
    SwiftError "swifterror" Flag PARAM;
    SwiftSelf "swiftself" Flag PARAM;
    WillReturn "willreturn" Flag FUNCTION;
    Writable "writable" Flag PARAM;
    WriteOnly "writeonly" Flag PARAM;
    ZeroExt "zeroext" Flag PARAM RESULT;
    ByRef "byref" Type PARAM;
    ByVal "byval" Type PARAM;
    ElementType "elementtype" Type PARAM RESULT;
    InAlloca "inalloca" Type PARAM;
    Preallocated "preallocated" Type FUNCTION PARAM;
    SRet "sret" Type PARAM;
    Align "align" Int PARAM RESULT;
    AllocKind "allockind" Int FUNCTION;
    AllocSize "allocsize" Int FUNCTION;
    Captures "captures" Int PARAM;
    DeadOnReturn "dead_on_return" Int PARAM;
    DenormalFpEnv "denormal_fpenv" Int FUNCTION;
    Dereferenceable "dereferenceable" Int PARAM RESULT;
    DereferenceableOrNull "dereferenceable_or_null" Int PARAM RESULT;
    Memory "memory" Int FUNCTION;
    NoFpClass "nofpclass" Int PARAM RESULT;
    AlignStack "alignstack" Int FUNCTION PARAM RESULT;
    UwTable "uwtable" Int FUNCTION;
    VScaleRange "vscale_range" Int FUNCTION;
    Range "range" Range PARAM RESULT;
    Initializes "initializes" RangeList PARAM;
}
