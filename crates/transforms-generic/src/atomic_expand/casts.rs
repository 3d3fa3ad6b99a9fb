//! Casts an access of a floating-point, pointer, byte or vector type to an integer access.

use ir_core::{Atomic, AtomicKind, CmpXchgResult, InstFlags, RmwOp, Strategy, Type};

use super::Expander;
use super::remarks::Outcome;
use super::steps::inherit_metadata;

impl Expander<'_> {
    pub(super) fn needs_cast(&self, atomic: &Atomic) -> bool {
        match atomic.kind {
            _ if atomic.ty.is_int() => false,
            AtomicKind::CmpXchg { .. } => true,
            AtomicKind::Rmw(op) if !op.is_bitwise() => false,
            _ => self.target.should_cast_to_integer(atomic) || self.expansion_needs_integer(atomic),
        }
    }

    /// Returns whether `atomic`, a load, a store or a bitwise `atomicrmw`, would remain or become an instruction that
    /// does not support its type.
    fn expansion_needs_integer(&self, atomic: &Atomic) -> bool {
        let element_type = self.editor.module.scalar_type(atomic.ty);
        match self.decide(atomic).strategy {
            Strategy::Plain => false,
            Strategy::Keep if self.is_selectable_vector_load(atomic) => false,
            Strategy::Keep | Strategy::Intrinsic | Strategy::Custom => atomic.ty.is_vector(),
            _ if atomic.ty.is_vector() && element_type.is_ptr() => true,
            Strategy::Cas => atomic.kind == AtomicKind::Load && !atomic.ty.is_ptr(),
            Strategy::Swap if element_type.is_byte() => true,
            Strategy::Swap if atomic.ty.is_vector() => {
                let exchange = Atomic { kind: AtomicKind::Rmw(RmwOp::Xchg), ..*atomic };
                !matches!(self.decide(&exchange).strategy, Strategy::Cas | Strategy::LlSc)
            }
            _ => false,
        }
    }

    fn is_selectable_vector_load(&self, atomic: &Atomic) -> bool {
        let module = self.editor.module;
        let first_version = self.target.get_first_version_of_vector_load(module.scalar_type(atomic.ty));
        atomic.kind == AtomicKind::Load
            && module.element_count(atomic.ty).is_some_and(|count| count > 1)
            && first_version.is_some_and(|version| version <= module.llvm_version())
    }

    pub(super) fn cast_to_integer(&mut self, atomic: &Atomic) -> Atomic {
        let (target, op, pointer) = (self.target, self.editor.op(atomic.inst), atomic.pointer);
        let (new, result) = self.build(atomic, |builder| match atomic.kind {
            AtomicKind::Load => {
                let new = builder.load(Type::int(atomic.bits as u32), pointer, atomic.access);
                (new, Some(builder.cast_from_integer(new.into(), atomic.ty)))
            }
            AtomicKind::Store => {
                let value = builder.cast_to_integer(atomic.value);
                (builder.store(value, pointer, atomic.access), None)
            }
            AtomicKind::Rmw(_) => {
                let value = builder.cast_to_integer(atomic.value);
                let new = builder.create_inst(op, InstFlags::empty(), Type::VOID, &[pointer, value]);
                inherit_metadata(builder, target, atomic.inst, new);
                (new, Some(builder.cast_from_integer(new.into(), atomic.ty)))
            }
            AtomicKind::CmpXchg { expected, .. } => {
                let [expected, value] = [expected, atomic.value].map(|value| builder.cast_to_integer(value));
                let new = builder.create_inst(op, InstFlags::empty(), Type::VOID, &[pointer, expected, value]);
                let [loaded_value, success] = [0, 1].map(|index| builder.extract_value(new.into(), index));
                let loaded_value = builder.cast_from_integer(loaded_value, atomic.ty);
                (new, Some(builder.pack_cmpxchg(CmpXchgResult { loaded_value, success })))
            }
        });
        match result {
            Some(result) => self.editor.replace_and_erase(atomic.inst, result),
            None => self.editor.erase_unused(atomic.inst),
        }
        self.report_outcome(atomic, Outcome::CastToInteger, "the target's atomics require an integer type");
        self.get_atomic(new)
    }
}
