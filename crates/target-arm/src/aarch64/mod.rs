//! The atomics of AArch64.

mod processors;

use ir_core::{
    Access, Atomic, AtomicKind, Builder, Decision, Editor, Environment, Exclusives, Intrinsic, Ordering, Os, RmwOp,
    Strategy, SubArch, Subtarget, TargetLowering, Type,
};
pub(crate) use processors::PROCESSORS;
use processors::*;

use crate::exclusives::{Instructions, VECTOR_SPILLS, get_ordering_variants};

static INSTRUCTIONS: Instructions = Instructions {
    register: Type::I64,
    load: get_ordering_variants("aarch64.ldxr", "aarch64.ldaxr"),
    load_pair: get_ordering_variants("aarch64.ldxp", "aarch64.ldaxp"),
    store: get_ordering_variants("aarch64.stxr", "aarch64.stlxr"),
    store_pair: get_ordering_variants("aarch64.stxp", "aarch64.stlxp"),
    clear: Some(Intrinsic::named("aarch64.clrex")),
    high_first: false,
};

const SPILLS: &str = "at level 0 a spill between the exclusive load and store could make the loop infinite";

/// Returns whether the feature `name` changes the ABI or the allocatable registers, or restricts the generated code.
pub(crate) fn is_mode_feature(name: &str) -> bool {
    matches!(name, "all" | "execute-only") || name.starts_with("reserve-") || name.starts_with("call-saved-")
}

pub(crate) struct Lowering {
    features: u64,
    is_optimised: bool,
    is_msvc: bool,
    is_arm64ec: bool,
}

impl Lowering {
    pub(crate) fn new(subtarget: &Subtarget) -> Lowering {
        let triple = &subtarget.triple;
        Lowering {
            features: PROCESSORS
                .resolve(subtarget, if triple.sub_arch == SubArch::Arm64e { "apple-a12" } else { "generic" }),
            is_optimised: subtarget.level > 0,
            is_msvc: triple.os == Os::Windows && matches!(triple.environment, Environment::Msvc | Environment::Unknown),
            is_arm64ec: triple.sub_arch == SubArch::Arm64Ec,
        }
    }

    fn has(&self, any: u64) -> bool {
        self.features & any != 0
    }

    /// Returns whether the 128-bit load or store `atomic` has an instruction with exactly its ordering.
    fn has_ordered_pair(&self, atomic: &Atomic) -> bool {
        self.has(LSE2) && self.has(RCPC3) && matches!(atomic.access.ordering, Ordering::Acquire | Ordering::Release)
    }

    /// Returns whether `swpp` is cheaper than barriers for the 128-bit store `atomic`.
    fn prefers_swap(&self, atomic: &Atomic) -> bool {
        self.has(LSE128) && atomic.kind == AtomicKind::Store && atomic.access.ordering.releases()
    }

    /// Selects the kind of loop for the subtarget.
    fn select_loop(&self) -> Decision {
        if self.has(LSE) {
            Strategy::Cas.because("LSE has no instruction for it, but has cas")
        } else if self.is_optimised {
            Strategy::LlSc.because("without LSE there are only exclusive loads and stores")
        } else {
            Strategy::Cas.because(SPILLS)
        }
    }

    fn decide_rmw(&self, function: &Editor<'_>, atomic: &Atomic, op: RmwOp) -> Decision {
        use RmwOp::*;
        let is_pair = atomic.bits == 128;
        let element_type = function.module.scalar_type(atomic.ty);
        let is_quad = element_type == Type::FP128;
        let is_register_type = self.has(FP_ARMV8) && atomic.bits >= 64 && element_type.int_bits() >= Some(8);
        match op {
            Xchg | And | Or if is_pair && self.has(LSE128) => {
                Strategy::Keep.because("LSE128 has an instruction for it")
            }
            FAdd | FMax | FMin | FMaximum | FMinimum if self.has(LSFE) && atomic.ty.is_float() && !is_pair => {
                Strategy::Keep.because("LSFE has an instruction for it")
            }
            Xchg | Add | Sub | And | Or | Xor | Max | Min | UMax | UMin if !is_pair && self.has(LSE) => {
                Strategy::Keep.because("LSE has an instruction for it")
            }
            Xchg | Add | Sub | And | Or | Xor if !is_pair && self.has(OUTLINE_ATOMICS) => {
                Strategy::Keep.because("the code generator calls an outlined helper")
            }
            _ if op.is_float() && (is_quad || !self.has(FP_ARMV8)) => {
                Strategy::Cas.because("the arithmetic becomes a call, which would drop a reservation")
            }
            _ if atomic.is_integer_vector_arithmetic() && !is_register_type => Strategy::Cas.because(VECTOR_SPILLS),
            _ => self.select_loop(),
        }
    }
}

impl TargetLowering for Lowering {
    fn max_atomic_bits(&self) -> u64 {
        128
    }

    fn library_prefix(&self) -> Option<&str> {
        Some(if self.is_arm64ec { "#" } else { "" })
    }

    fn has_atomic_initial_load(&self) -> bool {
        false
    }

    fn decide(&self, function: &Editor<'_>, atomic: &Atomic) -> Decision {
        use AtomicKind::*;
        match atomic.kind {
            Load | Store if atomic.bits < 128 => Strategy::Keep.because("an ordinary access of that size is atomic"),
            Load | Store if self.has_ordered_pair(atomic) => Strategy::Keep.because("RCPC3 has an instruction for it"),
            Store if self.prefers_swap(atomic) => Strategy::Swap.because("LSE128's swpp needs no barrier"),
            Load | Store if self.has(LSE2) => Strategy::Keep.because("with LSE2 an aligned pair is atomic"),
            Store => Strategy::Swap.because("without LSE2 a pair is not stored atomically"),
            // An exclusive load of a pair is atomic only if the following exclusive store succeeds.
            Load => self.select_loop(),
            Rmw(op) => self.decide_rmw(function, atomic, op),
            CmpXchg { .. } if self.has(LSE | OUTLINE_ATOMICS) || atomic.bits == 128 => {
                Strategy::Keep.because("the code generator has an instruction, a helper or a built-in loop for it")
            }
            CmpXchg { .. } if self.is_optimised => self.select_loop(),
            CmpXchg { .. } => Strategy::Keep.because(SPILLS),
        }
    }

    fn should_insert_fences(&self, atomic: &Atomic) -> bool {
        let is_pair = matches!(atomic.kind, AtomicKind::Load | AtomicKind::Store) && atomic.bits == 128;
        is_pair && self.has(LSE2) && !self.has_ordered_pair(atomic) && !self.prefers_swap(atomic)
    }

    fn emit_leading_fence(&self, builder: &mut Builder<'_>, atomic: &Atomic, ordering: Ordering) {
        if ordering.releases() && atomic.kind == AtomicKind::Store {
            builder.fence(ordering);
        } else if ordering == Ordering::SeqCst {
            // `ldp` may be reordered before an earlier `stlr`. An `ldar` of the same address may not, and orders it.
            builder.load(Type::I64, atomic.pointer, Access { ordering, ..Access::plain(atomic.access.align) });
        }
    }

    fn emit_trailing_fence(&self, builder: &mut Builder<'_>, _: &Atomic, ordering: Ordering) {
        if ordering.acquires() {
            builder.fence(ordering);
        }
    }

    // Microsoft's library loads without a leading barrier, so a sequentially consistent write must end with one.
    fn needs_full_fence_after(&self, atomic: &Atomic) -> bool {
        let ends_in_a_store = match atomic.kind {
            AtomicKind::Load => false,
            AtomicKind::Store => true,
            _ => !self.has(LSE),
        };
        self.is_msvc && ends_in_a_store && atomic.access.ordering == Ordering::SeqCst
    }

    fn exclusives(&self) -> Option<&dyn Exclusives> {
        Some(&INSTRUCTIONS)
    }
}
