//! The atomics of `amdgcn`.

use ir_core::{
    Atomic, AtomicKind, AttrSlot, Builder, CastOp, Decision, DenormalKind, DenormalMode, Editor, Inst, MdKind, Op,
    RmwOp, Strategy, Subtarget, TargetLowering, Type,
};

use crate::address_spaces::{BUFFER_FAT_POINTER, FLAT, GLOBAL, LDS, PRIVATE, is_global};
use crate::dispatch::dispatch;
use crate::features::resolve_features;
use crate::processors::*;

const NO_REMOTE_MEMORY: &str = "amdgpu.no.remote.memory";
const NO_FINE_GRAINED_MEMORY: &str = "amdgpu.no.fine.grained.memory";
pub(crate) const INHERITED_METADATA_KINDS: &[&str] = &[NO_REMOTE_MEMORY, NO_FINE_GRAINED_MEMORY];

pub(crate) const NATIVE: Decision = Strategy::Keep.because("the GPU has an instruction for it");
pub(crate) const NOT_NATIVE: Decision = Strategy::Cas.because("the GPU has no instruction for it");
const MAY_BE_REMOTE: Decision = Strategy::Cas.because(
    "the instruction may fail on fine-grained or remote memory (see !amdgpu.no.fine.grained.memory and \
     !amdgpu.no.remote.memory)",
);

fn has_metadata(function: &Editor<'_>, atomic: &Atomic, kind: &str) -> bool {
    function
        .attachments(atomic.inst)
        .iter()
        .any(|attached| function.module.md_kind_name(attached.kind) == kind.as_bytes())
}

fn has_system_scope(function: &Editor<'_>, atomic: &Atomic) -> bool {
    matches!(function.module.bytes(atomic.access.scope), b"" | b"one-as")
}

/// Returns whether `atomic` is a 64-bit flat update whose address may be private, in which case the hardware drops it.
fn may_be_dropped(function: &Editor<'_>, atomic: &Atomic) -> bool {
    let module = function.module;
    let excluded =
        function.attachment(atomic.inst, MdKind::NOALIAS_ADDRSPACE).map_or(&[][..], |node| module.md_operands(node));
    let contains_private = |&[low, high]: &[_; 2]| {
        let [low, high] = [low, high].map(|bound| module.md_as_u64(bound).unwrap_or(0));
        u64::from(PRIVATE).wrapping_sub(low) < high.wrapping_sub(low)
    };
    let updates = matches!(atomic.kind, AtomicKind::Rmw(_) | AtomicKind::CmpXchg { .. });
    updates && atomic.address_space == FLAT && atomic.bits == 64 && !excluded.as_chunks().0.iter().any(contains_private)
}

/// Returns whether `atomic` is a `sub`, `or` or `xor` of zero. It is then equivalent to an `add`, which all memory
/// supports.
fn could_be_add(function: &Editor<'_>, atomic: &Atomic) -> bool {
    matches!(atomic.kind, AtomicKind::Rmw(RmwOp::Sub | RmwOp::Or | RmwOp::Xor)) && function.module.is_zero(atomic.value)
}

fn may_flush_denormals(function: &Editor<'_>, atomic: &Atomic) -> bool {
    let module = function.module;
    let attributes = module.attr_set_at(function.global().attributes, AttrSlot::Function);
    let environment = module.get_denormal_env(attributes, module.llvm_version());
    environment.is_some_and(|environment| environment.float == DenormalMode::uniform(DenormalKind::PreserveSign))
        || has_metadata(function, atomic, "amdgpu.ignore.denormal.mode")
        || function.string_attribute("amdgpu-unsafe-fp-atomics") == Some(b"true")
}

#[derive(Clone, Copy, PartialEq)]
enum Float {
    F32,
    F64,
    TwoF16,
    TwoBf16,
    Other,
}

impl Float {
    fn of(function: &Editor<'_>, atomic: &Atomic) -> Float {
        match (atomic.ty, function.module.scalar_type(atomic.ty), atomic.bits) {
            (Type::FLOAT, ..) => Float::F32,
            (Type::DOUBLE, ..) => Float::F64,
            (_, Type::HALF, 32) => Float::TwoF16,
            (_, Type::BFLOAT, 32) => Float::TwoBf16,
            _ => Float::Other,
        }
    }
}

pub(crate) struct Lowering {
    features: u64,
}

impl Lowering {
    pub(crate) fn new(subtarget: &Subtarget) -> Lowering {
        Lowering { features: resolve_features(subtarget) }
    }

    fn has(&self, any: u64) -> bool {
        self.features & any != 0
    }

    /// Returns whether all memory supports `atomic`, regardless of its metadata.
    fn is_supported_on_all_memory(&self, function: &Editor<'_>, atomic: &Atomic) -> bool {
        self.has(EMULATED_SYSTEM_SCOPE_ATOMICS)
            || self.has(AGENT_SCOPE_FINE_GRAINED_REMOTE_MEMORY_ATOMICS) && !has_system_scope(function, atomic)
    }

    fn decide_integer(&self, function: &Editor<'_>, atomic: &Atomic, op: RmwOp) -> Decision {
        let space = atomic.address_space;
        let is_safe = || {
            !(matches!(space, FLAT | BUFFER_FAT_POINTER) || is_global(space) && space != 6)
                || self.is_supported_on_all_memory(function, atomic)
                || has_metadata(function, atomic, NO_REMOTE_MEMORY)
                || has_metadata(function, atomic, NO_FINE_GRAINED_MEMORY)
        };
        match op {
            RmwOp::Nand => NOT_NATIVE,
            _ if atomic.ty.is_vector() && op != RmwOp::Xchg => NOT_NATIVE,
            // A release fence before it synchronizes through the write.
            _ if atomic.is_idempotent(function.module) && !atomic.access.ordering.releases() => {
                Strategy::Cas.because("the code generator would replace it with a load, and lose its write")
            }
            RmwOp::USubCond if atomic.bits != 32 || !self.has(GFX12_INSTS) => NOT_NATIVE,
            RmwOp::USubSat if atomic.bits != 32 || !self.has(GFX10_3_INSTS) => NOT_NATIVE,
            // PCIe supports these two operations.
            _ if matches!(op, RmwOp::Xchg | RmwOp::Add) || is_safe() => {
                if atomic.bits >= 32 {
                    NATIVE
                } else {
                    NOT_NATIVE
                }
            }
            _ if could_be_add(function, atomic) => Strategy::Custom.because("adding zero does the same on all memory"),
            _ => MAY_BE_REMOTE,
        }
    }

    /// Returns the features of which any one provides an instruction for `op` on `float` in the address space `space`.
    fn get_float_features(op: RmwOp, space: u32, float: Float, is_used: bool) -> u64 {
        use Float::*;
        use RmwOp::{FAdd, FMax, FMin};
        let is_memory = space == BUFFER_FAT_POINTER || is_global(space);
        match (op, space, float) {
            (FAdd, LDS, F32) => GFX8_INSTS,
            (FAdd, LDS, F64) => GFX90A_INSTS | GFX1250_INSTS,
            (FAdd, LDS, TwoF16 | TwoBf16) => ATOMIC_DS_PK_ADD_16_INSTS,
            (FAdd, _, F64) => FLAT_BUFFER_GLOBAL_FADD_F64_INST,
            (FAdd, FLAT, F32) => FLAT_ATOMIC_FADD_F32_INST,
            (FAdd, FLAT, TwoF16 | TwoBf16) => ATOMIC_FLAT_PK_ADD_16_INSTS,
            (FAdd, _, F32) if is_used => ATOMIC_FADD_RTN_INSTS,
            (FAdd, _, F32) => ATOMIC_FADD_NO_RTN_INSTS,
            (FAdd, _, TwoF16) if is_memory && is_used => ATOMIC_BUFFER_GLOBAL_PK_ADD_F16_INSTS,
            (FAdd, _, TwoF16) if is_memory => {
                ATOMIC_BUFFER_GLOBAL_PK_ADD_F16_INSTS | ATOMIC_BUFFER_GLOBAL_PK_ADD_F16_NO_RTN_INSTS
            }
            (FAdd, BUFFER_FAT_POINTER, TwoBf16) => ATOMIC_BUFFER_PK_ADD_BF16_INST,
            (FAdd, _, TwoBf16) if is_memory => ATOMIC_GLOBAL_PK_ADD_BF16_INST,
            (FMin | FMax, FLAT, F32) => ATOMIC_FMIN_FMAX_FLAT_F32,
            (FMin | FMax, FLAT, F64) => ATOMIC_FMIN_FMAX_FLAT_F64,
            (FMin | FMax, _, F32) if is_memory => ATOMIC_FMIN_FMAX_GLOBAL_F32,
            (FMin | FMax, _, F64) if is_memory => ATOMIC_FMIN_FMAX_GLOBAL_F64,
            _ => 0,
        }
    }

    fn decide_float(&self, function: &Editor<'_>, atomic: &Atomic, op: RmwOp) -> Decision {
        let (space, float, is_used) =
            (atomic.address_space, Float::of(function, atomic), function.is_used(atomic.inst));
        let has_instruction = |space| self.has(Lowering::get_float_features(op, space, float, is_used));
        if space == LDS {
            let is_min_or_max = matches!(op, RmwOp::FMin | RmwOp::FMax) && matches!(float, Float::F32 | Float::F64);
            return if is_min_or_max || has_instruction(LDS) { NATIVE } else { NOT_NATIVE };
        }
        let is_f32_add = op == RmwOp::FAdd && float == Float::F32;
        let needs_dispatch = !has_instruction(space);
        let is_safe = self.is_supported_on_all_memory(function, atomic)
            || has_metadata(function, atomic, NO_FINE_GRAINED_MEMORY)
            || self.has(AGENT_SCOPE_FINE_GRAINED_REMOTE_MEMORY_ATOMICS)
                && has_metadata(function, atomic, NO_REMOTE_MEMORY);
        if needs_dispatch && !(is_f32_add && space == FLAT && has_instruction(GLOBAL) && has_instruction(LDS)) {
            NOT_NATIVE
        } else if !is_safe {
            MAY_BE_REMOTE
        } else if is_f32_add
            && !self.has(MEMORY_ATOMIC_FADD_F32_DENORMAL_SUPPORT)
            && !may_flush_denormals(function, atomic)
        {
            Strategy::Cas.because("the instruction flushes denormals (see !amdgpu.ignore.denormal.mode)")
        } else if needs_dispatch {
            Strategy::Custom.because("the GPU has the instruction for each address space, but not for flat addresses")
        } else {
            NATIVE
        }
    }

    /// Returns whether the dispatch of `atomic` has a branch for LDS, and a global pointer in its last branch.
    fn dispatches_fully(&self, atomic: &Atomic) -> bool {
        atomic.kind == AtomicKind::Rmw(RmwOp::FAdd)
            && (atomic.ty == Type::FLOAT && self.has(ATOMIC_FADD_RTN_INSTS | ATOMIC_FADD_NO_RTN_INSTS)
                || atomic.ty == Type::DOUBLE && self.has(FLAT_BUFFER_GLOBAL_FADD_F64_INST))
    }

    fn decide_by_operation(&self, function: &Editor<'_>, atomic: &Atomic) -> Decision {
        match atomic.kind {
            AtomicKind::Rmw(op) if op.is_float() => self.decide_float(function, atomic, op),
            AtomicKind::Rmw(op) => self.decide_integer(function, atomic, op),
            _ => NATIVE,
        }
    }

    /// Returns `inst`, which was modified in place, if it still requires a loop.
    fn filter_unexpanded(&self, function: &Editor<'_>, inst: Inst) -> Option<Inst> {
        let atomic = Atomic::of(function, inst)?;
        let is_part_word = matches!(atomic.kind, AtomicKind::CmpXchg { .. }) && atomic.bits < self.min_cas_bits();
        (is_part_word || self.decide_by_operation(function, &atomic).strategy == Strategy::Cas).then_some(inst)
    }
}

impl TargetLowering for Lowering {
    fn max_atomic_bits(&self) -> u64 {
        64
    }

    fn min_cas_bits(&self) -> u64 {
        32
    }

    fn library_prefix(&self) -> Option<&str> {
        None
    }

    fn should_cast_to_integer(&self, _: &Atomic) -> bool {
        false
    }

    fn has_atomic_initial_load(&self) -> bool {
        false
    }

    fn get_inherited_metadata_kinds(&self) -> &[&str] {
        INHERITED_METADATA_KINDS
    }

    fn decide(&self, function: &Editor<'_>, atomic: &Atomic) -> Decision {
        match atomic.address_space {
            PRIVATE if self.has(GLOBALLY_ADDRESSABLE_SCRATCH) => {
                Strategy::Custom.because("other threads can reach private memory through a flat address")
            }
            PRIVATE => Strategy::Plain.because("no other thread can reach private memory"),
            _ if may_be_dropped(function, atomic) => {
                Strategy::Custom.because("the flat address may be private (see !noalias.addrspace)")
            }
            _ => self.decide_by_operation(function, atomic),
        }
    }

    fn expand(&self, builder: &mut Builder<'_>, atomic: &Atomic) -> Option<Inst> {
        if atomic.address_space == PRIVATE {
            let flat = builder.cast(CastOp::AddrSpaceCast, atomic.pointer, Type::ptr(FLAT));
            builder.set_operand(atomic.inst, usize::from(atomic.kind == AtomicKind::Store), flat);
            return self.filter_unexpanded(builder, atomic.inst);
        }
        let mut atomic = *atomic;
        if could_be_add(builder, &atomic) {
            atomic.kind = AtomicKind::Rmw(RmwOp::Add);
            builder.set_op(atomic.inst, Op::AtomicRmw(RmwOp::Add, atomic.access));
            if atomic.address_space != FLAT {
                return self.filter_unexpanded(builder, atomic.inst);
            }
        }
        dispatch(builder, &atomic, self.dispatches_fully(&atomic));
        None
    }
}
