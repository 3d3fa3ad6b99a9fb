//! The memory effects and other side effects of instructions.

use ir_core::{
    AllocKind, AttrKind, AttrSlot, Call, Constant, Inst, Intrinsic, MemoryEffects, MetadataOperand, ModRef, Op,
    Ordering, TailCallKind, Value,
};

use super::Query;

impl Query<'_> {
    /// Returns the memory effects of `call`, from its attributes, its callee's attributes and its operand bundles.
    pub fn call_effects(self, call: &Call<'_>) -> MemoryEffects {
        let module = self.module;
        let mut effects = module.attributes_at(call.site.attributes, AttrSlot::Function).memory();
        if let Some(callee) = call.direct_callee(module) {
            let callee_effects = module.attributes_at(callee.attributes, AttrSlot::Function).memory();
            effects = effects & (callee_effects | self.get_bundle_effects(call));
        }
        // A second return observes the effects of the rest of the function.
        if effects != MemoryEffects::ANY && self.may_return_twice(call) { MemoryEffects::ANY } else { effects }
    }

    /// Returns the memory effects of the operand bundles of `call`, which apply regardless of the callee's attributes.
    #[inline]
    pub fn get_bundle_effects(self, call: &Call<'_>) -> MemoryEffects {
        let effects_of_bundle = |(tag, _)| match self.module.bytes(tag) {
            _ if call.intrinsic(self.module) == Some(Intrinsic::ASSUME) => MemoryEffects::NONE,
            b"ptrauth" | b"kcfi" | b"convergencectrl" | b"deactivation-symbol" => MemoryEffects::NONE,
            b"deopt" | b"funclet" => MemoryEffects::for_all_locations(ModRef::Read),
            _ => MemoryEffects::ANY,
        };
        call.bundles().map(effects_of_bundle).fold(MemoryEffects::NONE, |all, bundle_effects| all | bundle_effects)
    }

    /// Returns whether `call` has the attribute `kind` at `slot`. A bundle that may write memory overrides the callee's
    /// attribute.
    fn has_effect_attribute(self, call: &Call<'_>, slot: AttrSlot, kind: AttrKind) -> bool {
        self.module.attributes_at(call.site.attributes, slot).has(kind)
            || call.has_attribute(self.module, slot, kind) && !self.get_bundle_effects(call).writes()
    }

    /// Returns whether the parameter attributes of `call` exclude a write through its argument `index`.
    pub fn is_read_only_argument(self, call: &Call<'_>, index: usize) -> bool {
        let has = |kind| self.has_effect_attribute(call, AttrSlot::Param(index), kind);
        index < call.args.len() && (has(AttrKind::ReadOnly) || has(AttrKind::ReadNone) || has(AttrKind::ByVal))
    }

    /// Returns whether `call` may return a second time, like `setjmp`.
    pub fn may_return_twice(self, call: &Call<'_>) -> bool {
        call.has_attribute(self.module, AttrSlot::Function, AttrKind::ReturnsTwice)
            || call.intrinsic(self.module) == Some(Intrinsic::EH_SJLJ_SETJMP)
    }

    /// Returns whether `inst` is a volatile access, or a call of a memory intrinsic with its volatile flag set.
    pub fn is_volatile(self, inst: Inst) -> bool {
        use Intrinsic as I;
        let Some(call) = self.function.call(inst) else {
            return self.function.op(inst).access().is_some_and(|access| access.volatile);
        };
        let flag_index = match call.intrinsic(self.module) {
            Some(I::MEMCPY | I::MEMCPY_INLINE | I::MEMMOVE | I::MEMSET | I::MEMSET_INLINE) => 3,
            Some(I::EXPERIMENTAL_MEMSET_PATTERN | I::MATRIX_COLUMN_MAJOR_STORE) => 3,
            Some(I::MATRIX_COLUMN_MAJOR_LOAD) => 2,
            _ => return false,
        };
        call.args.get(flag_index) != Some(&Value::FALSE)
    }

    /// Returns whether `inst` may deallocate memory, or synchronize with a thread that does.
    pub fn may_free_memory(self, inst: Inst) -> bool {
        use Intrinsic as I;
        let synchronizes = |ordering: Ordering| ordering.acquires() || ordering.releases();
        let Some(call) = self.function.call(inst) else {
            return match self.function.op(inst) {
                // The personality routine runs destructors and frees the exception object.
                Op::Fence(..) | Op::CatchPad | Op::CatchRet => true,
                Op::CmpXchg { failure, .. } if synchronizes(failure) => true,
                op => op.access().is_some_and(|access| access.volatile || synchronizes(access.ordering)),
            };
        };
        let has = |kind| self.has_effect_attribute(&call, AttrSlot::Function, kind);
        let is_nosync = match call.intrinsic(self.module) {
            Some(I::STACKRESTORE) => return true,
            _ if self.is_volatile(inst) || self.may_return_twice(&call) => return true,
            // These lack `nosync` only because they can be volatile.
            Some(I::MEMCPY | I::MEMCPY_INLINE | I::MEMMOVE | I::MEMSET | I::MEMSET_INLINE) => true,
            _ => has(AttrKind::NoSync),
        };
        if self.call_effects(&call).writes() {
            !(is_nosync && has(AttrKind::NoFree))
        } else {
            // Deallocation and ordered atomics count as writes. A convergent call can synchronize without memory.
            !is_nosync && call.has_attribute(self.module, AttrSlot::Function, AttrKind::Convergent)
        }
    }

    /// Returns whether `inst` may write memory. A volatile or ordered load counts.
    pub fn may_write_memory(self, inst: Inst) -> bool {
        match self.function.op(inst) {
            Op::Load(access) => !access.is_unordered(),
            Op::Store(_) | Op::Fence(..) | Op::CmpXchg { .. } | Op::AtomicRmw(..) | Op::VaArg => true,
            Op::CatchPad | Op::CatchRet => true,
            _ => self.function.call(inst).is_some_and(|call| self.call_effects(&call).writes()),
        }
    }

    /// Returns whether `inst` may read memory. A volatile or ordered store counts.
    pub fn may_read_memory(self, inst: Inst) -> bool {
        match self.function.op(inst) {
            Op::Store(access) => !access.is_unordered(),
            Op::Load(_) | Op::Fence(..) | Op::CmpXchg { .. } | Op::AtomicRmw(..) | Op::VaArg => true,
            Op::CatchPad | Op::CatchRet => true,
            _ => self.function.call(inst).is_some_and(|call| self.call_effects(&call).reads()),
        }
    }

    /// Returns whether `inst` always transfers execution to its successor: it does not unwind, loop forever or exit. A
    /// volatile access may trap.
    pub fn is_guaranteed_to_transfer_execution(self, inst: Inst) -> bool {
        match self.function.op(inst) {
            Op::Load(access) | Op::Store(access) | Op::CmpXchg { access, .. } | Op::AtomicRmw(_, access) => {
                !access.volatile
            }
            Op::Ret | Op::Unreachable | Op::Resume | Op::CatchPad | Op::CleanupRet | Op::CatchSwitch { .. } => false,
            _ => self.function.call(inst).is_none_or(|call| {
                let has = |kind| call.has_attribute(self.module, AttrSlot::Function, kind);
                has(AttrKind::NoUnwind) && has(AttrKind::WillReturn) && !self.is_volatile(inst)
            }),
        }
    }

    /// Returns whether `inst` may write memory or may not transfer execution to its successor.
    pub fn has_side_effects(self, inst: Inst) -> bool {
        self.may_write_memory(inst) || !self.is_guaranteed_to_transfer_execution(inst)
    }

    /// Returns whether `inst` could be erased if it had no uses.
    pub fn would_be_trivially_dead(self, inst: Inst) -> bool {
        let op = self.function.op(inst);
        let Some(call) = self.function.call(inst).filter(|_| !op.is_terminator()) else {
            return !op.is_terminator() && !op.is_exception_pad() && !self.has_side_effects(inst);
        };
        let is_side_effect_asm =
            matches!(self.module.constant(call.callee), Some(Constant::InlineAsm(asm)) if asm.side_effects);
        match call.intrinsic(self.module) {
            _ if call.site.tail == Some(TailCallKind::MustTail) || is_side_effect_asm => false,
            Some(Intrinsic::STACKSAVE | Intrinsic::LAUNDER_INVARIANT_GROUP) => true,
            Some(Intrinsic::ALLOW_RUNTIME_CHECK | Intrinsic::ALLOW_UBSAN_CHECK) => true,
            Some(Intrinsic::ASSUME) => call.args[0] == Value::TRUE && call.bundle_shapes.is_empty(),
            Some(Intrinsic::EXPERIMENTAL_GUARD) => call.args[0] == Value::TRUE,
            Some(Intrinsic::LIFETIME_START | Intrinsic::LIFETIME_END) => self.module.is_undef_or_poison(call.args[0]),
            Some(Intrinsic::DBG_VALUE | Intrinsic::DBG_DECLARE | Intrinsic::DBG_ASSIGN | Intrinsic::DBG_LABEL) => false,
            Some(_) => !self.has_side_effects(inst) || self.ignores_float_exceptions(&call),
            None => {
                let allocates = || {
                    self.allocation(inst).is_some_and(|allocation| {
                        allocation.kind.contains(AllocKind::ALLOC)
                            && self.check_allocation(inst, &allocation) != super::AllocationValidity::Invalid
                    })
                };
                !self.has_side_effects(inst) || self.ty(inst).is_ptr() && allocates()
            }
        }
    }

    /// Returns whether `call` is a constrained floating-point operation whose exceptions need not be preserved.
    fn ignores_float_exceptions(self, call: &Call<'_>) -> bool {
        let behaviour = call
            .args
            .last()
            .and_then(|last| last.as_wrapped())
            .map(|wrapped| self.function.get_metadata_operand(wrapped));
        matches!(behaviour, Some(MetadataOperand::Md(md)) if matches!(self.module.md_as_bytes(md), Some(b"fpexcept.ignore" | b"fpexcept.maytrap")))
            && call
                .intrinsic(self.module)
                .is_some_and(|intrinsic| intrinsic.name().starts_with("experimental.constrained."))
    }

    /// Returns whether `inst` is unused and can be erased.
    pub fn is_trivially_dead(self, inst: Inst) -> bool {
        self.would_be_trivially_dead(inst) && (self.ty(inst) == ir_core::Type::VOID || !self.function.is_used(inst))
    }
}
