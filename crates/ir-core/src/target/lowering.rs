//! The target hooks of `atomic-expand`: a decision for each atomic, and a few primitives.

use crate::{Access, ApInt, Builder, Editor, Inst, LlvmVersion, Module, Op, Ordering, RmwOp, Type, Value};

/// The kind of an atomic access.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AtomicKind {
    /// `load atomic`
    Load,
    /// `store atomic`
    Store,
    /// `atomicrmw`
    Rmw(RmwOp),
    /// `cmpxchg`
    CmpXchg {
        /// The value that memory is compared with.
        expected: Value,
        /// The ordering on failure.
        failure: Ordering,
        /// Whether it may fail spuriously.
        weak: bool,
    },
}

/// A snapshot of the operands and properties of an atomic access.
#[derive(Clone, Copy, Debug)]
pub struct Atomic {
    /// The instruction.
    pub inst: Inst,
    /// The kind of access.
    pub kind: AtomicKind,
    /// Its alignment, ordering (on success), scope and volatility.
    pub access: Access,
    /// The address.
    pub pointer: Value,
    /// The address space of the address.
    pub address_space: u32,
    /// The stored value, the operand of an `atomicrmw`, the new value of a `cmpxchg`, or the result of a load.
    pub value: Value,
    /// The type in memory.
    pub ty: Type,
    /// The size in memory, in bits.
    pub bits: u64,
}

impl Atomic {
    /// Returns the view of `inst`, if it is an atomic access.
    pub fn of(function: &Editor<'_>, inst: Inst) -> Option<Atomic> {
        let op = function.op(inst);
        let access = op.access().filter(|access| access.is_atomic())?;
        let (kind, pointer, value) = match (op, function.operands(inst)) {
            (Op::Load(_), &[pointer]) => (AtomicKind::Load, pointer, inst.into()),
            (Op::Store(_), &[value, pointer]) => (AtomicKind::Store, pointer, value),
            (Op::AtomicRmw(op, _), &[pointer, value]) => (AtomicKind::Rmw(op), pointer, value),
            (Op::CmpXchg { failure, weak, .. }, &[pointer, expected, new]) => {
                (AtomicKind::CmpXchg { expected, failure, weak }, pointer, new)
            }
            _ => return None,
        };
        let (ty, address_space) = (function.ty(value), function.ty(pointer).address_space()?);
        let bits = function.module.store_size(ty).saturating_mul(8);
        Some(Atomic { inst, kind, access, pointer, address_space, value, ty, bits })
    }

    /// Returns whether it loads, stores or exchanges a floating-point value, or exchanges a pointer. Few code
    /// generators select those.
    pub fn is_usually_cast(&self) -> bool {
        match self.kind {
            AtomicKind::Load | AtomicKind::Store => self.ty.is_float(),
            AtomicKind::Rmw(RmwOp::Xchg) => self.ty.is_float() || self.ty.is_ptr(),
            _ => false,
        }
    }

    /// Returns whether it is an `atomicrmw` whose constant operand leaves every value unchanged, such as `add 0`.
    pub fn is_idempotent(&self, module: &Module) -> bool {
        let (AtomicKind::Rmw(op), Some(value)) = (self.kind, module.as_int(self.value)) else { return false };
        match op {
            RmwOp::Add | RmwOp::Sub | RmwOp::Or | RmwOp::Xor | RmwOp::UMax => value.is_zero(),
            RmwOp::And | RmwOp::UMin => value.is_all_ones(),
            RmwOp::Min => value == ApInt::signed_max(value.bits()),
            RmwOp::Max => value == ApInt::signed_min(value.bits()),
            _ => false,
        }
    }

    /// Returns whether it is an integer `atomicrmw` on a vector that differs from the same operation on one wide
    /// integer, such as `add`, whose carry must not reach the next element.
    pub fn is_integer_vector_arithmetic(&self) -> bool {
        self.ty.is_vector() && matches!(self.kind, AtomicKind::Rmw(op) if !op.is_float() && !op.is_bitwise())
    }

    /// Returns the ordering; for a `cmpxchg`, the weakest one that covers both success and failure.
    pub fn merged_ordering(&self) -> Ordering {
        match (self.access.ordering, self.kind) {
            (_, AtomicKind::CmpXchg { failure: Ordering::SeqCst, .. }) => Ordering::SeqCst,
            (Ordering::Monotonic, AtomicKind::CmpXchg { failure: Ordering::Acquire, .. }) => Ordering::Acquire,
            (Ordering::Release, AtomicKind::CmpXchg { failure: Ordering::Acquire, .. }) => Ordering::AcqRel,
            (ordering, _) => ordering,
        }
    }
}

impl RmwOp {
    /// Returns whether each bit of the stored value depends only on the same bit of the old value and of the operand.
    pub fn is_bitwise(self) -> bool {
        matches!(self, RmwOp::Xchg | RmwOp::And | RmwOp::Or | RmwOp::Xor | RmwOp::Nand)
    }
}

impl Ordering {
    /// Returns this ordering without its release semantics, as is valid for a load.
    pub fn to_load_ordering(self) -> Ordering {
        match self {
            Ordering::Release => Ordering::Monotonic,
            Ordering::AcqRel => Ordering::Acquire,
            other => other,
        }
    }
}

/// How an atomic is expanded. The pass reports an error for a strategy that is not valid for the kind of access.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(alias = "AtomicExpansionKind")]
pub enum Strategy {
    /// The code generator selects it.
    Keep,
    /// A load becomes a load-linked without a store-conditional.
    LoadLinked,
    /// A load, `atomicrmw` or `cmpxchg` becomes a loop of load-linked and store-conditional.
    LlSc,
    /// A load becomes one `cmpxchg`; an `atomicrmw` becomes a loop around one.
    Cas,
    /// A store becomes an `atomicrmw xchg`.
    Swap,
    /// The memory is not shared, so non-atomic accesses suffice.
    Plain,
    /// An `atomicrmw` or `cmpxchg` is replaced by the code of [`TargetLowering::call_intrinsic`].
    Intrinsic,
    /// [`TargetLowering::expand`] expands it.
    Custom,
}

impl Strategy {
    /// Pairs this strategy with the `reason` that a remark reports.
    pub const fn because(self, reason: &'static str) -> Decision {
        Decision { strategy: self, reason }
    }
}

/// A strategy, and why it was chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(alias = "shouldExpandAtomicRMWInIR")]
pub struct Decision {
    /// The strategy.
    pub strategy: Strategy,
    /// A clause that completes "because ...".
    pub reason: &'static str,
}

/// Load-linked and store-conditional.
#[doc(alias("emitLoadLinked", "emitStoreConditional"))]
pub trait Exclusives {
    /// Emits a load of type `ty` from `pointer` that reserves the address.
    fn load_linked(&self, builder: &mut Builder<'_>, ty: Type, pointer: Value, ordering: Ordering) -> Value;

    /// Emits a store of `value` to `pointer` that succeeds only if the reservation is intact. The result is an `i32`
    /// that is zero for success.
    fn store_conditional(&self, builder: &mut Builder<'_>, value: Value, pointer: Value, ordering: Ordering) -> Value;

    /// Drops a reservation that no store will consume.
    fn unlink(&self, _builder: &mut Builder<'_>) {}
}

/// [`TargetLowering::get_first_version_of_vector_load`] for a target that, from LLVM 23 on, selects atomic loads of
/// vectors whose `element_type` is `half`, `bfloat` or `float`.
pub fn get_first_version_of_float_vector_load(element_type: Type) -> Option<LlvmVersion> {
    matches!(element_type, Type::HALF | Type::BFLOAT | Type::FLOAT).then_some(LlvmVersion::V23)
}

/// The atomic lowering of one subtarget. Each `builder` is positioned at the insertion point of the new code.
#[doc(alias = "TargetLoweringBase")]
pub trait TargetLowering: Send + Sync {
    /// Returns the widest access that needs no library call, in bits.
    fn max_atomic_bits(&self) -> u64;

    /// Returns the minimum width of a `cmpxchg` or load-linked, in bits. A narrower value is accessed through a word of
    /// this size.
    fn min_cas_bits(&self) -> u64 {
        8
    }

    /// Returns the prefix before `__atomic_` in the names of library functions; `None` if there is no library.
    fn library_prefix(&self) -> Option<&str> {
        Some("")
    }

    /// Returns whether `atomic`, a load, store or exchange of a non-integer type, must first be cast to an integer.
    fn should_cast_to_integer(&self, atomic: &Atomic) -> bool {
        atomic.is_usually_cast()
    }

    /// Returns the first release whose code generator selects a kept load of a vector of two or more `element_type`s.
    /// For an older module, or for `None`, the load is cast to an integer.
    fn get_first_version_of_vector_load(&self, _element_type: Type) -> Option<LlvmVersion> {
        None
    }

    /// Returns the names of the target's metadata kinds that remain valid for another atomic access to the same
    /// address. They are copied to the accesses that replace an atomic.
    fn get_inherited_metadata_kinds(&self) -> &[&str] {
        &[]
    }

    /// Selects the strategy for `atomic`, which is aligned and no wider than [`TargetLowering::max_atomic_bits`].
    ///
    /// For an integer operation on a vector, [`Strategy::Keep`] and [`Strategy::Intrinsic`] apply to the integer of the
    /// same size: the pass casts a bitwise operation to it, and uses [`Strategy::Cas`] for arithmetic.
    fn decide(&self, function: &Editor<'_>, atomic: &Atomic) -> Decision;

    /// Returns whether the load before a compare-exchange loop is `monotonic`, and is expanded like any other atomic
    /// load. Otherwise it is not atomic, and the code generator must tolerate its data race.
    fn has_atomic_initial_load(&self) -> bool {
        true
    }

    /// Returns whether the ordering of `atomic` is expressed by barriers around a monotonic access.
    fn should_insert_fences(&self, _atomic: &Atomic) -> bool {
        false
    }

    /// Emits the barrier, if any, that `ordering` requires before the fenced access `atomic`.
    fn emit_leading_fence(&self, _builder: &mut Builder<'_>, _atomic: &Atomic, _ordering: Ordering) {}

    /// Returns whether the leading barrier of `cmpxchg`, a fenced access with [`Strategy::LlSc`], must precede the
    /// first load-linked. Otherwise it may be delayed until the comparison has succeeded.
    fn requires_fence_before_load_linked(&self, _cmpxchg: &Atomic) -> bool {
        false
    }

    /// Emits the barrier, if any, that `ordering` requires after the fenced access `atomic`.
    fn emit_trailing_fence(&self, _builder: &mut Builder<'_>, _atomic: &Atomic, _ordering: Ordering) {}

    /// Returns whether an access that is not fenced must be followed by `fence seq_cst`.
    fn needs_full_fence_after(&self, _atomic: &Atomic) -> bool {
        false
    }

    /// Returns the load-linked and store-conditional primitives, if the target has them.
    fn exclusives(&self) -> Option<&dyn Exclusives> {
        None
    }

    /// Emits an atomic load that replaces `atomic`, an idempotent `atomicrmw`. Returns `None` to keep `atomic`.
    fn lower_idempotent_rmw_to_load(&self, _builder: &mut Builder<'_>, _atomic: &Atomic) -> Option<Inst> {
        None
    }

    /// Implements [`Strategy::Intrinsic`] for `atomic`, and returns the loaded value.
    fn call_intrinsic(&self, _builder: &mut Builder<'_>, _atomic: &Atomic) -> Option<Value> {
        None
    }

    /// Implements [`Strategy::Custom`] by replacing or modifying `atomic`. The pass then visits the new blocks, the
    /// initial load of a [`Builder::compare_exchange_loop`], and the returned instruction.
    fn expand(&self, _builder: &mut Builder<'_>, _atomic: &Atomic) -> Option<Inst> {
        None
    }
}
