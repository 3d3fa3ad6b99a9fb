//! Atomic lowering for x86.

use ir_core::{
    Access, Arch, Atomic, AtomicKind, Attachment, AttrKind, Builder, Decision, Editor, Inst, InstFlags, MdKind, Op,
    Ordering, RmwOp, Strategy, Subtarget, TargetLowering, Type,
};

use crate::processors::*;
use crate::rmw_flags::{BitTest, FlagTest};

pub(crate) struct Lowering {
    features: u64,
    /// The width of a register.
    native_bits: u64,
}

impl Lowering {
    pub(crate) fn new(subtarget: &Subtarget) -> Lowering {
        let native_bits = if subtarget.triple.arch == Arch::X86_64 { 64 } else { 32 };
        Lowering { features: PROCESSORS.resolve(subtarget, "generic"), native_bits }
    }

    fn has(&self, features: u64) -> bool {
        self.features & features != 0
    }

    /// Returns whether `function` can load and store twice the native width atomically through a floating-point or
    /// vector register.
    fn has_double_width_access(&self, function: &Editor<'_>) -> bool {
        self.has(if self.native_bits == 64 { AVX } else { X87 | SSE })
            && !self.has(SOFT_FLOAT)
            && !function.function_attributes().has(AttrKind::NoImplicitFloat)
            && function.string_attribute("use-soft-float") != Some(b"true")
    }
}

impl TargetLowering for Lowering {
    fn max_atomic_bits(&self) -> u64 {
        match self.native_bits {
            64 if self.has(CX16) => 128,
            _ if self.has(CX8) => 64,
            _ => 32,
        }
    }

    fn has_atomic_initial_load(&self) -> bool {
        false
    }

    fn decide(&self, function: &Editor<'_>, atomic: &Atomic) -> Decision {
        use AtomicKind::*;
        use RmwOp::*;
        const ONLY_CMPXCHG: &str = "only cmpxchg is wider than a register";
        let is_wide = atomic.bits > self.native_bits;
        match atomic.kind {
            Load | Store if is_wide && self.has_double_width_access(function) => {
                Strategy::Keep.because("a floating-point or vector register accesses it atomically")
            }
            Load | Rmw(_) if is_wide => Strategy::Cas.because(ONLY_CMPXCHG),
            Store if is_wide => Strategy::Swap.because(ONLY_CMPXCHG),
            Rmw(_) if FlagTest::find(function, atomic).is_some() => Strategy::Custom
                .because("the flags of the locked instruction provide the result of its only comparison"),
            Load | Store | CmpXchg { .. } | Rmw(Xchg | Add | Sub) => {
                Strategy::Keep.because("x86 has an instruction for it")
            }
            Rmw(And | Or | Xor) if !function.is_used(atomic.inst) => Strategy::Keep.because("its result is unused"),
            Rmw(Xor)
                if function.module.as_int(atomic.value) == Some(ir_core::ApInt::signed_min(atomic.bits as u32)) =>
            {
                Strategy::Keep.because("adding the sign bit flips it too")
            }
            Rmw(_) if BitTest::find(function, atomic).is_some() => {
                Strategy::Custom.because("it changes and tests one bit, as bts, btr and btc do")
            }
            Rmw(And | Or | Xor) => Strategy::Cas.because("the locked instruction does not return the old value"),
            Rmw(_) => Strategy::Cas.because("x86 has no instruction for it"),
        }
    }

    fn lower_idempotent_rmw_to_load(&self, builder: &mut Builder<'_>, atomic: &Atomic) -> Option<Inst> {
        // The code generator lowers an unused `or 0` to a sequence that is cheaper than a fence.
        let is_bare_fence = atomic.kind == AtomicKind::Rmw(RmwOp::Or) && !builder.is_used(atomic.inst);
        if atomic.bits > self.native_bits || is_bare_fence {
            return None;
        }
        inherit_sections(builder, atomic);
        // Even a monotonic read-modify-write orders earlier stores before its load.
        builder.create_inst(Op::Fence(Ordering::SeqCst, atomic.access.scope), InstFlags::empty(), Type::VOID, &[]);
        let access = Access { ordering: atomic.access.ordering.to_load_ordering(), ..atomic.access };
        Some(builder.load(atomic.ty, atomic.pointer, access))
    }

    fn expand(&self, builder: &mut Builder<'_>, atomic: &Atomic) -> Option<Inst> {
        inherit_sections(builder, atomic);
        match FlagTest::find(builder, atomic) {
            Some(test) => test.expand(builder, atomic),
            None => BitTest::find(builder, atomic)?.expand(builder, atomic),
        }
        None
    }
}

fn inherit_sections(builder: &mut Builder<'_>, atomic: &Atomic) {
    let sections = builder.attachment(atomic.inst, MdKind::PCSECTIONS);
    builder.attachments.extend(sections.map(|node| Attachment { kind: MdKind::PCSECTIONS, node }));
}
