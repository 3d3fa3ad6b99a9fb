//! Opcodes, their immediate data and their flags.

use bitflags::bitflags;

use crate::{Align, AttrList, CallingConv, Str, Type};

/// An operation with its immediate data. Each variant lists its operands; blocks are operands too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// `[]` or `[value]`
    Ret,
    /// `[target]` or `[condition, if_true, if_false]`
    Br,
    /// `[value, default, (case, target)...]`
    Switch,
    /// `[address, target...]`
    IndirectBr,
    /// `[callee, argument..., bundle operand..., normal, unwind]`
    Invoke(CallSite),
    /// `[callee, argument..., bundle operand..., default, indirect...]`, with the number of indirect targets.
    CallBr(CallSite, u16),
    /// `[exception]`
    Resume,
    /// `[]`
    Unreachable,
    /// `[pad]` or `[pad, unwind]`
    CleanupRet,
    /// `[pad, target]`
    CatchRet,
    /// `[parent, unwind?, handler...]`
    CatchSwitch {
        /// Whether there is an unwind target; without one it unwinds to the caller.
        has_unwind: bool,
    },
    /// `[value]`
    FNeg,
    /// `[left, right]`
    Binary(BinaryOp),
    /// `[value]`; the destination type is the result type.
    Cast(CastOp),
    /// `[left, right]`
    ICmp(IntPredicate),
    /// `[left, right]`
    FCmp(FloatPredicate),
    /// `[count]`; the result type determines the address space.
    Alloca(Alloca),
    /// `[pointer]`
    Load(Access),
    /// `[value, pointer]`
    Store(Access),
    /// `[]`, with the ordering and the synchronisation scope.
    Fence(Ordering, Str),
    /// `[pointer, expected, new]`
    CmpXchg {
        /// The access, with the ordering on success.
        access: Access,
        /// The ordering on failure.
        failure: Ordering,
        /// Whether it may fail spuriously.
        weak: bool,
    },
    /// `[pointer, value]`
    AtomicRmw(RmwOp, Access),
    /// `[base, index...]`, with the source element type.
    Gep(Type),
    /// `[(value, predecessor)...]`
    Phi,
    /// `[condition, if_true, if_false]`
    Select,
    /// `[value]`
    Freeze,
    /// `[callee, argument..., bundle operand...]`
    Call(CallSite),
    /// `[list]`
    VaArg,
    /// `[vector, index]`
    ExtractElement,
    /// `[vector, lane, index]`
    InsertElement,
    /// `[first, second, mask]`; the mask is a constant vector of `i32`, with `poison` for an unspecified lane.
    ShuffleVector,
    /// `[aggregate, index...]`; the indices are `i32` constants, read as unsigned.
    ExtractValue,
    /// `[aggregate, element, index...]`; the indices are `i32` constants, read as unsigned.
    InsertValue,
    /// `[clause...]`; a clause of array type is a filter, any other a catch.
    LandingPad {
        /// Whether it is entered for every exception.
        cleanup: bool,
    },
    /// `[catchswitch, argument...]`
    CatchPad,
    /// `[parent, argument...]`
    CleanupPad,
}

/// The data that `call`, `invoke` and `callbr` have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CallSite {
    /// The function type of the call, which need not be the callee's.
    pub ty: Type,
    /// The call-site attributes.
    pub attributes: AttrList,
    /// The calling convention.
    pub conv: CallingConv,
    /// The tail-call marker; only a `call` has one.
    pub tail: Option<TailCallKind>,
}

impl CallSite {
    /// Creates a call site with the function type `ty`, the C calling convention and no attributes.
    pub fn new(ty: Type) -> CallSite {
        CallSite { ty, attributes: AttrList::EMPTY, conv: CallingConv::C, tail: None }
    }
}

/// A stack allocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Alloca {
    /// The type of one element.
    pub ty: Type,
    /// The alignment.
    pub align: Align,
    /// `inalloca`
    pub inalloca: bool,
    /// `swifterror`
    pub swifterror: bool,
}

/// The alignment, volatility and atomicity of a memory access.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(alias = "MachineMemOperand")]
pub struct Access {
    /// The alignment of the address.
    pub align: Align,
    /// `volatile`
    pub volatile: bool,
    /// The ordering.
    pub ordering: Ordering,
    /// The synchronisation scope. [`Str::EMPTY`] is the system scope.
    pub scope: Str,
}

impl Access {
    /// Returns an access with the alignment `align` that is neither atomic nor volatile.
    pub fn plain(align: Align) -> Access {
        Access { align, volatile: false, ordering: Ordering::NotAtomic, scope: Str::EMPTY }
    }

    /// Returns an atomic access with `align` and `ordering` in the system scope.
    pub fn atomic(align: Align, ordering: Ordering) -> Access {
        Access { ordering, ..Access::plain(align) }
    }

    /// Returns `self` with `unordered` raised to `monotonic`, as a read-modify-write instruction requires.
    pub fn at_least_monotonic(self) -> Access {
        if self.ordering == Ordering::Unordered { Access { ordering: Ordering::Monotonic, ..self } } else { self }
    }

    /// Returns whether the access is atomic.
    pub fn is_atomic(self) -> bool {
        self.ordering != Ordering::NotAtomic
    }

    /// Returns whether `self` is neither volatile nor stronger than `unordered`.
    pub fn is_unordered(self) -> bool {
        !self.volatile && matches!(self.ordering, Ordering::NotAtomic | Ordering::Unordered)
    }
}

keyword_enum! {
    /// A memory ordering.
    pub enum Ordering {
        NotAtomic = "not atomic", Unordered = "unordered", Monotonic = "monotonic",
        Acquire = "acquire", Release = "release", AcqRel = "acq_rel", SeqCst = "seq_cst",
    }
}

impl Ordering {
    /// Returns whether `self` is `acquire`, `acq_rel` or `seq_cst`.
    pub fn acquires(self) -> bool {
        matches!(self, Ordering::Acquire | Ordering::AcqRel | Ordering::SeqCst)
    }

    /// Returns whether `self` is `release`, `acq_rel` or `seq_cst`.
    pub fn releases(self) -> bool {
        matches!(self, Ordering::Release | Ordering::AcqRel | Ordering::SeqCst)
    }
}

keyword_enum! {
    /// A tail-call marker.
    pub enum TailCallKind { Tail = "tail", MustTail = "musttail", NoTail = "notail" }
}

keyword_enum! {
    /// An operation on two values of one type.
    pub enum BinaryOp {
        Add = "add", Sub = "sub", Mul = "mul", UDiv = "udiv", SDiv = "sdiv", URem = "urem", SRem = "srem",
        Shl = "shl", LShr = "lshr", AShr = "ashr", And = "and", Or = "or", Xor = "xor",
        FAdd = "fadd", FSub = "fsub", FMul = "fmul", FDiv = "fdiv", FRem = "frem",
    }
}

impl BinaryOp {
    /// Returns whether `self` is a floating-point operation.
    pub fn is_float(self) -> bool {
        self as u8 >= BinaryOp::FAdd as u8
    }

    /// Returns whether the operands can be swapped.
    pub fn is_commutative(self) -> bool {
        use BinaryOp::*;
        matches!(self, Add | Mul | And | Or | Xor | FAdd | FMul)
    }
}

keyword_enum! {
    /// A conversion.
    pub enum CastOp {
        Trunc = "trunc", ZExt = "zext", SExt = "sext", FpToUi = "fptoui", FpToSi = "fptosi", UiToFp = "uitofp",
        SiToFp = "sitofp", FpTrunc = "fptrunc", FpExt = "fpext", PtrToInt = "ptrtoint", IntToPtr = "inttoptr",
        Bitcast = "bitcast", AddrSpaceCast = "addrspacecast", PtrToAddr = "ptrtoaddr",
    }
}

keyword_enum! {
    /// A comparison of integers or pointers.
    pub enum IntPredicate {
        Eq = "eq", Ne = "ne", Ugt = "ugt", Uge = "uge", Ult = "ult", Ule = "ule",
        Sgt = "sgt", Sge = "sge", Slt = "slt", Sle = "sle",
    }
}

impl IntPredicate {
    /// Returns the predicate with the opposite result.
    pub fn inverse(self) -> IntPredicate {
        use IntPredicate::*;
        [Ne, Eq, Ule, Ult, Uge, Ugt, Sle, Slt, Sge, Sgt][self as usize]
    }

    /// Returns the predicate with the same result for swapped operands.
    pub fn swapped(self) -> IntPredicate {
        use IntPredicate::*;
        [Eq, Ne, Ult, Ule, Ugt, Uge, Slt, Sle, Sgt, Sge][self as usize]
    }

    /// Returns whether `self` is `eq` or `ne`.
    pub fn is_equality(self) -> bool {
        matches!(self, IntPredicate::Eq | IntPredicate::Ne)
    }

    /// Returns whether `self` reads its operands as signed.
    pub fn is_signed(self) -> bool {
        self as u8 >= IntPredicate::Sgt as u8
    }

    /// Evaluates the predicate for operands that compare as `order` in the predicate's signedness.
    pub fn holds(self, order: std::cmp::Ordering) -> bool {
        use IntPredicate::*;
        match self {
            Eq => order.is_eq(),
            Ne => order.is_ne(),
            Ugt | Sgt => order.is_gt(),
            Uge | Sge => order.is_ge(),
            Ult | Slt => order.is_lt(),
            Ule | Sle => order.is_le(),
        }
    }
}

keyword_enum! {
    /// A floating-point comparison. Bits 0 to 3 of the discriminant mean equal, greater, less and unordered.
    pub enum FloatPredicate {
        False = "false", Oeq = "oeq", Ogt = "ogt", Oge = "oge", Olt = "olt", Ole = "ole", One = "one", Ord = "ord",
        Uno = "uno", Ueq = "ueq", Ugt = "ugt", Uge = "uge", Ult = "ult", Ule = "ule", Une = "une", True = "true",
    }
}

keyword_enum! {
    /// The operation of an `atomicrmw`.
    pub enum RmwOp {
        Xchg = "xchg", Add = "add", Sub = "sub", And = "and", Nand = "nand", Or = "or", Xor = "xor",
        Max = "max", Min = "min", UMax = "umax", UMin = "umin",
        FAdd = "fadd", FSub = "fsub", FMax = "fmax", FMin = "fmin", FMaximum = "fmaximum", FMinimum = "fminimum",
        FMaximumNum = "fmaximumnum", FMinimumNum = "fminimumnum",
        UIncWrap = "uinc_wrap", UDecWrap = "udec_wrap", USubCond = "usub_cond", USubSat = "usub_sat",
    }
}

impl RmwOp {
    /// Returns whether `self` is floating-point arithmetic.
    pub fn is_float(self) -> bool {
        (RmwOp::FAdd as u8..=RmwOp::FMinimumNum as u8).contains(&(self as u8))
    }
}

bitflags! {
    /// The flags of an instruction or constant expression.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct InstFlags: u16 {
        /// `inbounds`, which implies [`InstFlags::NUSW`].
        const INBOUNDS = 1;
        /// `nusw`
        const NUSW = 1 << 1;
        /// `nuw`
        const NUW = 1 << 2;
        /// `nsw`
        const NSW = 1 << 3;
        /// `exact`
        const EXACT = 1 << 4;
        /// `disjoint`
        const DISJOINT = 1 << 5;
        /// `nneg`
        const NNEG = 1 << 6;
        /// `samesign`
        const SAME_SIGN = 1 << 7;
        /// `reassoc`
        const REASSOC = 1 << 8;
        /// `nnan`
        const NNAN = 1 << 9;
        /// `ninf`
        const NINF = 1 << 10;
        /// `nsz`
        const NSZ = 1 << 11;
        /// `arcp`
        const ARCP = 1 << 12;
        /// `contract`
        const CONTRACT = 1 << 13;
        /// `afn`
        const AFN = 1 << 14;
        /// `elementwise`: an `atomicrmw` of a vector is atomic for each element, not as a whole. Requires LLVM 23.
        const ELEMENTWISE = 1 << 15;
        /// `fast`: all the fast-math flags.
        const FAST = 0x7f << 8;
        /// The flags of `getelementptr inbounds`.
        const GEP_INBOUNDS = 0b11;
    }
}

impl InstFlags {
    /// The keywords in printing order. A flag that includes others precedes them and is printed instead of them.
    pub const KEYWORDS: &[(&str, InstFlags)] = &[
        ("inbounds", InstFlags::GEP_INBOUNDS),
        ("nusw", InstFlags::NUSW),
        ("nuw", InstFlags::NUW),
        ("nsw", InstFlags::NSW),
        ("exact", InstFlags::EXACT),
        ("disjoint", InstFlags::DISJOINT),
        ("samesign", InstFlags::SAME_SIGN),
        ("fast", InstFlags::FAST),
        ("reassoc", InstFlags::REASSOC),
        ("nnan", InstFlags::NNAN),
        ("ninf", InstFlags::NINF),
        ("nsz", InstFlags::NSZ),
        ("arcp", InstFlags::ARCP),
        ("contract", InstFlags::CONTRACT),
        ("afn", InstFlags::AFN),
        ("nneg", InstFlags::NNEG),
    ];
}

impl Op {
    /// Returns the opcode's keyword in the text format.
    pub fn keyword(&self) -> &'static str {
        match self {
            Op::Ret => "ret",
            Op::Br => "br",
            Op::Switch => "switch",
            Op::IndirectBr => "indirectbr",
            Op::Invoke(_) => "invoke",
            Op::CallBr(..) => "callbr",
            Op::Resume => "resume",
            Op::Unreachable => "unreachable",
            Op::CleanupRet => "cleanupret",
            Op::CatchRet => "catchret",
            Op::CatchSwitch { .. } => "catchswitch",
            Op::FNeg => "fneg",
            Op::Binary(op) => op.keyword(),
            Op::Cast(op) => op.keyword(),
            Op::ICmp(_) => "icmp",
            Op::FCmp(_) => "fcmp",
            Op::Alloca(_) => "alloca",
            Op::Load(_) => "load",
            Op::Store(_) => "store",
            Op::Fence(..) => "fence",
            Op::CmpXchg { .. } => "cmpxchg",
            Op::AtomicRmw(..) => "atomicrmw",
            Op::Gep(_) => "getelementptr",
            Op::Phi => "phi",
            Op::Select => "select",
            Op::Freeze => "freeze",
            Op::Call(_) => "call",
            Op::VaArg => "va_arg",
            Op::ExtractElement => "extractelement",
            Op::InsertElement => "insertelement",
            Op::ShuffleVector => "shufflevector",
            Op::ExtractValue => "extractvalue",
            Op::InsertValue => "insertvalue",
            Op::LandingPad { .. } => "landingpad",
            Op::CatchPad => "catchpad",
            Op::CleanupPad => "cleanuppad",
        }
    }

    /// Returns whether `self` is a terminator.
    #[inline]
    pub fn is_terminator(&self) -> bool {
        use Op::*;
        matches!(self, Ret | Br | Switch | IndirectBr | Invoke(_) | CallBr(..) | Resume | Unreachable)
            || matches!(self, CleanupRet | CatchRet | CatchSwitch { .. })
    }

    /// Returns whether `self` is an exception-handling pad.
    #[inline]
    pub fn is_exception_pad(&self) -> bool {
        matches!(self, Op::LandingPad { .. } | Op::CatchPad | Op::CleanupPad | Op::CatchSwitch { .. })
    }

    /// Returns the call site of a `call`, `invoke` or `callbr`.
    #[inline]
    pub fn call_site(&self) -> Option<CallSite> {
        if let Op::Call(site) | Op::Invoke(site) | Op::CallBr(site, _) = *self { Some(site) } else { None }
    }

    /// Returns `self` with its call site replaced by `new`. Any operation but a call is unchanged.
    pub fn with_call_site(mut self, new: CallSite) -> Op {
        if let Op::Call(site) | Op::Invoke(site) | Op::CallBr(site, _) = &mut self {
            *site = new;
        }
        self
    }

    /// Returns the access of a `load`, `store`, `cmpxchg` or `atomicrmw`.
    #[inline]
    pub fn access(&self) -> Option<Access> {
        use Op::*;
        if let Load(access) | Store(access) | CmpXchg { access, .. } | AtomicRmw(_, access) = *self {
            Some(access)
        } else {
            None
        }
    }

    /// Returns `self` with its access replaced by `new`. An operation without an access is unchanged.
    pub fn with_access(mut self, new: Access) -> Op {
        use Op::*;
        if let Load(access) | Store(access) | CmpXchg { access, .. } | AtomicRmw(_, access) = &mut self {
            *access = new;
        }
        self
    }

    /// Returns [`Op::possible_flags`] and the flags that require LLVM 23.
    #[inline]
    pub fn possible_flags_in_any_version(&self) -> InstFlags {
        match self {
            Op::Cast(CastOp::UiToFp | CastOp::SiToFp) => self.possible_flags() | InstFlags::FAST,
            Op::AtomicRmw(..) => InstFlags::ELEMENTWISE,
            _ => self.possible_flags(),
        }
    }

    /// Returns the flags that are valid for the operation in every LLVM version. Those of `phi`, `select` and `call`
    /// also require a floating-point result.
    #[inline]
    pub fn possible_flags(&self) -> InstFlags {
        use BinaryOp::*;
        match self {
            Op::Binary(Add | Sub | Mul | Shl) | Op::Cast(CastOp::Trunc) => InstFlags::NUW | InstFlags::NSW,
            Op::Binary(UDiv | SDiv | LShr | AShr) => InstFlags::EXACT,
            Op::Binary(Or) => InstFlags::DISJOINT,
            Op::Cast(CastOp::ZExt | CastOp::UiToFp) => InstFlags::NNEG,
            Op::ICmp(_) => InstFlags::SAME_SIGN,
            Op::Gep(_) => InstFlags::GEP_INBOUNDS | InstFlags::NUW,
            Op::Binary(FAdd | FSub | FMul | FDiv | FRem) | Op::Cast(CastOp::FpTrunc | CastOp::FpExt) => InstFlags::FAST,
            Op::FNeg | Op::FCmp(_) | Op::Phi | Op::Select | Op::Call(_) => InstFlags::FAST,
            _ => InstFlags::empty(),
        }
    }
}
