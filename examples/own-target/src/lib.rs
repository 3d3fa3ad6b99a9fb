//! A backend for Hexagon, with atomics from load-linked and store-conditional, and one fold.

use preisel::Backend;
use preisel::analysis::{Candidate, Fold, FoldCx, TargetCombine};
use preisel::ir::{
    Arch, Atomic, AtomicKind, BinaryOp, Builder, Decision, Editor, Exclusives, IntPredicate, Intrinsic, Ordering,
    Strategy, Subtarget, Target, TargetLowering, Triple, Type, Value,
};

const ADD: Intrinsic = Intrinsic::named("hexagon.A2.add");
const LOAD_WORD: Intrinsic = Intrinsic::named("hexagon.L2.loadw.locked");
const LOAD_DOUBLE: Intrinsic = Intrinsic::named("hexagon.L4.loadd.locked");
const STORE_WORD: Intrinsic = Intrinsic::named("hexagon.S2.storew.locked");
const STORE_DOUBLE: Intrinsic = Intrinsic::named("hexagon.S4.stored.locked");

/// What a user adds to a `Registry`.
pub fn backend() -> Backend {
    Backend::new(Hexagon).with_folds(Hexagon)
}

struct Hexagon;

impl Target for Hexagon {
    fn name(&self) -> &str {
        "hexagon"
    }

    fn accepts(&self, triple: &Triple) -> bool {
        triple.arch == Arch::Hexagon
    }

    fn lowering(&self, _: &Subtarget) -> Box<dyn TargetLowering> {
        Box::new(Hexagon)
    }
}

impl TargetLowering for Hexagon {
    fn max_atomic_bits(&self) -> u64 {
        64
    }

    fn min_cas_bits(&self) -> u64 {
        32
    }

    fn decide(&self, _: &Editor<'_>, atomic: &Atomic) -> Decision {
        match atomic.kind {
            AtomicKind::Load | AtomicKind::Store => Strategy::Keep.because("aligned accesses are atomic"),
            _ => Strategy::LlSc.because("Hexagon has only locked loads and stores"),
        }
    }

    fn exclusives(&self) -> Option<&dyn Exclusives> {
        Some(self)
    }
}

impl Exclusives for Hexagon {
    fn load_linked(&self, b: &mut Builder<'_>, ty: Type, pointer: Value, _: Ordering) -> Value {
        let intrinsic = if b.module.size_in_bits(ty) == 64 { LOAD_DOUBLE } else { LOAD_WORD };
        let bits = b.call_intrinsic(intrinsic, &[], &[pointer]);
        b.reinterpret(bits.into(), ty)
    }

    fn store_conditional(&self, b: &mut Builder<'_>, value: Value, pointer: Value, _: Ordering) -> Value {
        let is_double = b.module.size_in_bits(b.ty(value)) == 64;
        let (intrinsic, ty) = if is_double { (STORE_DOUBLE, Type::I64) } else { (STORE_WORD, Type::I32) };
        let bits = b.reinterpret(value, ty);
        let stored = b.call_intrinsic(intrinsic, &[], &[pointer, bits]);
        // The instruction gives zero for failure, and preisel wants zero for success.
        let failed = b.icmp(IntPredicate::Eq, stored.into(), b.module.zero(Type::I32));
        b.resize(failed, Type::I32, false)
    }
}

impl TargetCombine for Hexagon {
    fn fold_call(&self, cx: &mut FoldCx<'_>, call: &Candidate) -> Option<Fold> {
        match (call.intrinsic?, &call.args[..]) {
            (ADD, &[left, right]) => Fold::replace("HexagonAdd", cx.binary(BinaryOp::Add, left, right)),
            _ => None,
        }
    }
}
