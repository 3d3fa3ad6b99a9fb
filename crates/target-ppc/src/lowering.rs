//! Atomic lowering for PowerPC. No access orders other accesses, so every ordering is implemented with fences.

use ir_core::{
    Arch, Atomic, AtomicKind, BinaryOp, Builder, CastOp, Decision, Editor, Exclusives, Intrinsic, LlvmVersion,
    Ordering, Processors, RmwOp, Strategy, Subtarget, TargetLowering, Type, Value,
};

use crate::processors::*;

const SYNC: Intrinsic = Intrinsic::named("ppc.sync");
const LWSYNC: Intrinsic = Intrinsic::named("ppc.lwsync");
const CFENCE: Intrinsic = Intrinsic::named("ppc.cfence");
const QUADWORD_CMPXCHG: Intrinsic = Intrinsic::named("ppc.cmpxchg.i128");

/// The load-reserved and store-conditional intrinsics for 1, 2, 4 and 8 bytes.
const EXCLUSIVES: [[Intrinsic; 2]; 4] = [
    [Intrinsic::named("ppc.lbarx"), Intrinsic::named("ppc.stbcx")],
    [Intrinsic::named("ppc.lharx"), Intrinsic::named("ppc.sthcx")],
    [Intrinsic::named("ppc.lwarx"), Intrinsic::named("ppc.stwcx")],
    [Intrinsic::named("ppc.ldarx"), Intrinsic::named("ppc.stdcx")],
];

const QUADWORD_RMWS: [(RmwOp, Intrinsic); 7] = [
    (RmwOp::Xchg, Intrinsic::named("ppc.atomicrmw.xchg.i128")),
    (RmwOp::Add, Intrinsic::named("ppc.atomicrmw.add.i128")),
    (RmwOp::Sub, Intrinsic::named("ppc.atomicrmw.sub.i128")),
    (RmwOp::And, Intrinsic::named("ppc.atomicrmw.and.i128")),
    (RmwOp::Or, Intrinsic::named("ppc.atomicrmw.or.i128")),
    (RmwOp::Xor, Intrinsic::named("ppc.atomicrmw.xor.i128")),
    (RmwOp::Nand, Intrinsic::named("ppc.atomicrmw.nand.i128")),
];

fn get_quadword_intrinsic(kind: AtomicKind) -> Option<Intrinsic> {
    match kind {
        AtomicKind::CmpXchg { .. } => Some(QUADWORD_CMPXCHG),
        _ => QUADWORD_RMWS.iter().find(|&&(op, _)| kind == AtomicKind::Rmw(op)).map(|&(_, intrinsic)| intrinsic),
    }
}

/// The CPUs and features that select a core of the e500 family, on which a barrier clears the reservation.
const E500_FAMILY: Processors = Processors { cpus: &[(1, "e500 e500mc e5500")], features: &[(1, 0, "e500 efpu2 spe")] };

pub(crate) struct Lowering {
    features: u64,
    is_64_bit: bool,
    may_run_on_e500: bool,
}

impl Lowering {
    pub(crate) fn new(subtarget: &Subtarget) -> Lowering {
        let cpu = match subtarget.cpu.as_str() {
            "" | "generic" if subtarget.triple.arch == Arch::Ppc64Le => "ppc64le",
            cpu => cpu,
        };
        let features = PROCESSORS.apply(PROCESSORS.cpu(cpu).unwrap_or(0), &subtarget.features);
        let is_64_bit = subtarget.triple.arch.is_64_bit();
        let is_generic_32_bit = !is_64_bit && matches!(cpu, "" | "generic" | "ppc" | "ppc32");
        Lowering { features, is_64_bit, may_run_on_e500: is_generic_32_bit || E500_FAMILY.resolve(subtarget, cpu) != 0 }
    }
}

impl TargetLowering for Lowering {
    fn max_atomic_bits(&self) -> u64 {
        match self.is_64_bit {
            true if self.features & QUADWORD_ATOMICS != 0 => 128,
            true => 64,
            false => 32,
        }
    }

    fn min_cas_bits(&self) -> u64 {
        if self.features & PARTWORD_ATOMICS != 0 { 8 } else { 32 }
    }

    fn get_first_version_of_vector_load(&self, element_type: Type) -> Option<LlvmVersion> {
        ir_core::get_first_version_of_float_vector_load(element_type)
    }

    fn decide(&self, _: &Editor<'_>, atomic: &Atomic) -> Decision {
        use AtomicKind::*;
        use RmwOp::*;
        let is_quadword = atomic.bits == 128;
        match atomic.kind {
            Load | Store => Strategy::Keep.because("an aligned access is atomic"),
            kind if is_quadword && get_quadword_intrinsic(kind).is_some() => {
                Strategy::Intrinsic.because("a quadword needs a pair of registers")
            }
            Rmw(op) if is_quadword || op.is_float() || matches!(op, UIncWrap | UDecWrap | USubCond | USubSat) => {
                Strategy::Cas.because("the code generator has no loop for it")
            }
            Rmw(_) => Strategy::Keep.because("the code generator has a loop for it"),
            CmpXchg { .. } => Strategy::LlSc.because("PowerPC has only load-reserved and store-conditional for it"),
        }
    }

    fn should_insert_fences(&self, _: &Atomic) -> bool {
        true
    }

    fn emit_leading_fence(&self, builder: &mut Builder<'_>, _: &Atomic, ordering: Ordering) {
        if ordering.releases() {
            builder.call_intrinsic(if ordering == Ordering::SeqCst { SYNC } else { LWSYNC }, &[], &[]);
        }
    }

    fn requires_fence_before_load_linked(&self, cmpxchg: &Atomic) -> bool {
        let AtomicKind::CmpXchg { failure, weak, .. } = cmpxchg.kind else { return false };
        // A failed comparison is a load, and only a `sync` before a `seq_cst` load orders earlier stores. On e500, a
        // strong `cmpxchg` reserves again after its barrier, but a weak one would always fail.
        failure == Ordering::SeqCst || weak && self.may_run_on_e500
    }

    fn emit_trailing_fence(&self, builder: &mut Builder<'_>, atomic: &Atomic, ordering: Ordering) {
        match atomic.kind {
            _ if !ordering.acquires() => {}
            AtomicKind::Store => {}
            // A branch that depends on the loaded value, then `isync`, is cheaper than `lwsync`.
            AtomicKind::Load => _ = builder.call_intrinsic(CFENCE, &[atomic.ty], &[atomic.value]),
            _ => _ = builder.call_intrinsic(LWSYNC, &[], &[]),
        }
    }

    fn exclusives(&self) -> Option<&dyn Exclusives> {
        Some(self)
    }

    fn call_intrinsic(&self, builder: &mut Builder<'_>, atomic: &Atomic) -> Option<Value> {
        let mut args = vec![cast_to_default_address_space(builder, atomic.pointer)];
        if let AtomicKind::CmpXchg { expected, .. } = atomic.kind {
            args.extend(builder.split_halves(expected, Type::I64));
        }
        args.extend(builder.split_halves(atomic.value, Type::I64));
        // An `atomicrmw` already has its fences, and has been relaxed to monotonic.
        self.emit_leading_fence(builder, atomic, atomic.merged_ordering());
        let pair = builder.call_intrinsic(get_quadword_intrinsic(atomic.kind)?, &[], &args);
        self.emit_trailing_fence(builder, atomic, atomic.merged_ordering());
        let halves = [0, 1].map(|index| builder.extract_value(pair.into(), index));
        Some(builder.join_halves(halves, Type::I128))
    }
}

/// Casts `pointer` to address space 0, which the intrinsics require. The target has no other address space.
fn cast_to_default_address_space(builder: &mut Builder<'_>, pointer: Value) -> Value {
    builder.cast(CastOp::AddrSpaceCast, pointer, Type::PTR)
}

fn get_exclusive_intrinsics(builder: &Builder<'_>, ty: Type) -> [Intrinsic; 2] {
    EXCLUSIVES[builder.module.store_size(ty).ilog2() as usize]
}

impl Exclusives for Lowering {
    fn load_linked(&self, builder: &mut Builder<'_>, ty: Type, pointer: Value, _: Ordering) -> Value {
        let pointer = cast_to_default_address_space(builder, pointer);
        let loaded = builder.call_intrinsic(get_exclusive_intrinsics(builder, ty)[0], &[], &[pointer]);
        builder.cast(CastOp::Trunc, loaded.into(), ty)
    }

    fn store_conditional(&self, builder: &mut Builder<'_>, value: Value, pointer: Value, _: Ordering) -> Value {
        let (pointer, ty) = (cast_to_default_address_space(builder, pointer), builder.ty(value));
        let value = if ty == Type::I64 { value } else { builder.cast(CastOp::ZExt, value, Type::I32) };
        let stored = builder.call_intrinsic(get_exclusive_intrinsics(builder, ty)[1], &[], &[pointer, value]);
        builder.binary_imm(BinaryOp::Xor, stored.into(), 1)
    }
}
