//! A backend that is configured by a few settings, for an architecture without a dedicated backend.

use ir_core::{
    Arch, Atomic, AtomicKind, Builder, Decision, Editor, InstFlags, Op, Ordering, RmwOp, Strategy, Subtarget, Target,
    TargetLowering, Triple, Type,
};

/// The atomics of a [`GenericTarget`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GenericAtomics {
    /// The widest lock-free access in bits, or 0 for none. Anything wider becomes a library call.
    pub max_bits: u64,
    /// The minimum width of `cmpxchg` and `atomicrmw` in bits. A narrower value is accessed through a word of this
    /// size.
    pub min_cas_bits: u64,
    /// The `atomicrmw` operations that the code generator selects. The others become compare-exchange loops.
    pub native_rmw: Vec<RmwOp>,
    /// Whether every access becomes monotonic, with `fence` instructions for its ordering.
    pub fences: bool,
}

/// The backend `generic`.
#[derive(Clone, Debug)]
pub struct GenericTarget {
    arch: Arch,
    atomics: GenericAtomics,
}

impl GenericTarget {
    /// Creates the backend for the triples of `arch`. The error names the invalid setting of `atomics`.
    pub fn new(arch: Arch, atomics: GenericAtomics) -> Result<GenericTarget, String> {
        let is_size = |bits: u64| bits.is_power_of_two() && (8..=128).contains(&bits);
        if atomics.max_bits != 0 && !is_size(atomics.max_bits) {
            Err(format!(
                "max-bits, the widest lock-free size, must be 0, 8, 16, 32, 64 or 128 bits, found {}",
                atomics.max_bits
            ))
        } else if !is_size(atomics.min_cas_bits) {
            Err(format!(
                "min-cas-bits, the narrowest compare-exchange, must be 8, 16, 32, 64 or 128 bits, found {}",
                atomics.min_cas_bits
            ))
        } else if atomics.max_bits != 0 && atomics.min_cas_bits > atomics.max_bits {
            Err(format!("min-cas-bits ({}) exceeds max-bits ({})", atomics.min_cas_bits, atomics.max_bits))
        } else {
            Ok(GenericTarget { arch, atomics })
        }
    }
}

impl Target for GenericTarget {
    fn name(&self) -> &str {
        "generic"
    }

    fn accepts(&self, triple: &Triple) -> bool {
        triple.arch == self.arch
    }

    fn lowering(&self, _: &Subtarget) -> Box<dyn TargetLowering> {
        Box::new(self.atomics.clone())
    }
}

fn emit_fence(builder: &mut Builder<'_>, atomic: &Atomic, ordering: Ordering) {
    builder.create_inst(Op::Fence(ordering, atomic.access.scope), InstFlags::empty(), Type::VOID, &[]);
}

impl TargetLowering for GenericAtomics {
    fn max_atomic_bits(&self) -> u64 {
        self.max_bits
    }

    fn min_cas_bits(&self) -> u64 {
        self.min_cas_bits
    }

    fn decide(&self, _: &Editor<'_>, atomic: &Atomic) -> Decision {
        match atomic.kind {
            AtomicKind::Rmw(_) if atomic.bits < self.min_cas_bits => {
                Strategy::Cas.because("it is narrower than the profile's narrowest compare-exchange")
            }
            AtomicKind::Rmw(op) if !self.native_rmw.contains(&op) => {
                Strategy::Cas.because("the profile does not list the operation as native")
            }
            _ => Strategy::Keep.because("the profile declares it as native"),
        }
    }

    fn should_insert_fences(&self, _: &Atomic) -> bool {
        self.fences
    }

    // A `seq_cst` access has a full fence on both sides, so it is compatible with leading-fence and trailing-fence
    // code.
    fn emit_leading_fence(&self, builder: &mut Builder<'_>, atomic: &Atomic, ordering: Ordering) {
        match ordering {
            Ordering::SeqCst => emit_fence(builder, atomic, ordering),
            _ if ordering.releases() => emit_fence(builder, atomic, Ordering::Release),
            _ => {}
        }
    }

    fn emit_trailing_fence(&self, builder: &mut Builder<'_>, atomic: &Atomic, ordering: Ordering) {
        match ordering {
            Ordering::SeqCst => emit_fence(builder, atomic, ordering),
            _ if ordering.acquires() => emit_fence(builder, atomic, Ordering::Acquire),
            _ => {}
        }
    }
}
