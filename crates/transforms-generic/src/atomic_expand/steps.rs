//! The steps of the expansion of each atomic, and the builder that they share.

use ir_core::{
    Access, Atomic, AtomicKind, Attachment, AttrKind, AttrSlot, Builder, CallSite, Decision, Exclusives, Inst, MdKind,
    MemoryEffects, Op, Ordering, PassError, Place, RmwOp, Strategy, TargetLowering, Value,
};
use smallvec::SmallVec;

use super::remarks::Outcome;
use super::{Expander, folder};

impl<'a> Expander<'a> {
    pub(super) fn get_atomic(&self, inst: Inst) -> Atomic {
        Atomic::of(&self.editor, inst).unwrap_or_else(|| panic!("{inst} is not an atomic access"))
    }

    pub(super) fn visit(&mut self, inst: Inst) -> Result<(), PassError> {
        let Some(mut atomic) = Atomic::of(&self.editor, inst) else { return Ok(()) };
        if atomic.access.align.bytes() < atomic.bits / 8 {
            return self.call_library(&atomic, "it is not aligned to its size");
        }
        if atomic.bits > self.target.max_atomic_bits() {
            return self.call_library(&atomic, "the target has no lock-free access of that size");
        }
        if self.needs_cast(&atomic) {
            atomic = self.cast_to_integer(&atomic);
        }
        if self.target.should_insert_fences(&atomic) {
            atomic = self.surround_with_barriers(&atomic);
        } else if self.target.needs_full_fence_after(&atomic) && !self.is_exclusive_cmpxchg(&atomic) {
            let mut builder = self.editor.builder_before(atomic.inst);
            builder.position = builder.after(atomic.inst);
            builder.fence(Ordering::SeqCst);
            self.report_outcome(&atomic, Outcome::FullFence, "the platform's library relies on one");
        }
        // The write of a volatile access must happen.
        if !atomic.access.volatile
            && atomic.is_idempotent(self.editor.module)
            && let Some(load) =
                self.target.lower_idempotent_rmw_to_load(&mut self.editor.builder_before(atomic.inst), &atomic)
        {
            self.editor.replace_and_erase(atomic.inst, load.into());
            self.report_outcome(&atomic, Outcome::Load, "it leaves memory unchanged");
            atomic = self.get_atomic(load);
        }
        let first = self.editor.inst_id_bound();
        self.apply_strategy(&atomic)?;
        if atomic.kind == AtomicKind::Load { Ok(()) } else { self.expand_initial_loads(first) }
    }

    /// Returns the access of the load that precedes a compare-exchange loop for `atomic`.
    pub(super) fn get_initial_load_access(&self, atomic: &Atomic) -> Access {
        atomic.access.to_initial_load(self.target.has_atomic_initial_load())
    }

    /// Expands the atomic loads from the instruction index `first` on. They precede a new loop in the current block,
    /// which is not visited again.
    pub(super) fn expand_initial_loads(&mut self, first: usize) -> Result<(), PassError> {
        let is_atomic_load = |&inst: &Inst| matches!(self.editor.op(inst), Op::Load(access) if access.is_atomic());
        let loads: SmallVec<Inst, 1> = self.editor.insts_since(first).filter(is_atomic_load).collect();
        // These loads are not in the input, so the remark on the loop covers them.
        let was_silent = std::mem::replace(&mut self.is_silent, true);
        let result = loads.into_iter().try_for_each(|load| self.visit(load));
        self.is_silent = was_silent;
        result
    }

    fn is_exclusive_cmpxchg(&self, atomic: &Atomic) -> bool {
        matches!(atomic.kind, AtomicKind::CmpXchg { .. }) && self.decide(atomic).strategy == Strategy::LlSc
    }

    pub(super) fn decide(&self, atomic: &Atomic) -> Decision {
        let decision = self.target.decide(&self.editor, atomic);
        match decision.strategy {
            Strategy::Keep | Strategy::Intrinsic if atomic.is_integer_vector_arithmetic() => {
                Strategy::Cas.because("the target has the operation only for scalars")
            }
            _ => decision,
        }
    }

    fn surround_with_barriers(&mut self, atomic: &Atomic) -> Atomic {
        let (target, ordering) = (self.target, atomic.merged_ordering());
        let access = Access { ordering: Ordering::Monotonic, ..atomic.access };
        let relaxed = match atomic.kind {
            _ if !ordering.acquires() && !ordering.releases() => return *atomic,
            // The expansion of a `cmpxchg` inserts the barriers itself.
            AtomicKind::CmpXchg { .. } if self.decide(atomic).strategy != Strategy::Keep => return *atomic,
            AtomicKind::CmpXchg { weak, .. } => Op::CmpXchg { access, failure: Ordering::Monotonic, weak },
            _ => self.editor.op(atomic.inst).with_access(access),
        };
        self.editor.set_op(atomic.inst, relaxed);
        self.build(atomic, |builder| {
            target.emit_leading_fence(builder, atomic, ordering);
            builder.position = builder.after(atomic.inst);
            target.emit_trailing_fence(builder, atomic, ordering);
        });
        self.report_outcome(atomic, Outcome::Barriers, "the target's instruction does not order other accesses");
        self.get_atomic(atomic.inst)
    }

    pub(super) fn apply_strategy(&mut self, atomic: &Atomic) -> Result<(), PassError> {
        let Decision { strategy, reason } = self.decide(atomic);
        let is_part_word = atomic.bits < self.target.min_cas_bits();
        let outcome = match (strategy, atomic.kind) {
            (Strategy::Keep, AtomicKind::CmpXchg { .. }) if is_part_word => {
                self.report_outcome(atomic, Outcome::PartWordLoop, "the target has no compare-exchange that narrow");
                self.expand_part_word_cmpxchg(atomic);
                return Ok(());
            }
            (Strategy::Keep, _) => Outcome::Kept,
            (Strategy::LlSc | Strategy::Cas, AtomicKind::Rmw(op @ (RmwOp::And | RmwOp::Or | RmwOp::Xor)))
                if is_part_word =>
            {
                self.report_outcome(atomic, Outcome::Widened, reason);
                let wide = self.widen(atomic, op);
                return self.apply_strategy(&wide);
            }
            (Strategy::Swap, AtomicKind::Store) => {
                self.report_outcome(atomic, Outcome::Swap, reason);
                let exchange = self.store_by_swap(atomic);
                return self.apply_strategy(&exchange);
            }
            (Strategy::Custom, _) => {
                self.report_outcome(atomic, Outcome::Custom, reason);
                let again = self.target.expand(&mut self.editor.builder_before(atomic.inst), atomic);
                return again.map_or(Ok(()), |inst| self.apply_strategy(&self.get_atomic(inst)));
            }
            _ => self.replace_by(strategy, atomic).ok_or_else(|| {
                self.error(atomic, format!("the backend does not implement the strategy {strategy:?} for this atomic"))
            })?,
        };
        self.report_outcome(atomic, outcome, reason);
        Ok(())
    }

    /// Replaces `atomic` by `strategy`. Returns `None` if `strategy` is not valid for the access, or if the target
    /// lacks a required hook.
    fn replace_by(&mut self, strategy: Strategy, atomic: &Atomic) -> Option<Outcome> {
        let exclusives: Option<&'a dyn Exclusives> = self.target.exclusives();
        let (result, outcome) = match (strategy, atomic.kind) {
            (Strategy::LoadLinked, AtomicKind::Load) => (self.load_linked(atomic, exclusives?), Outcome::LoadLinked),
            (Strategy::LlSc, AtomicKind::Load) => (self.emit_ll_sc_loop(atomic, None, exclusives?), Outcome::LlScLoop),
            (Strategy::LlSc, AtomicKind::Rmw(op)) => {
                (self.emit_ll_sc_loop(atomic, Some(op), exclusives?), Outcome::LlScLoop)
            }
            (Strategy::LlSc, AtomicKind::CmpXchg { .. }) => {
                self.expand_exclusive_cmpxchg(atomic, exclusives?);
                return Some(Outcome::LlScLoop);
            }
            (Strategy::Cas, AtomicKind::Load) => (self.load_by_cas(atomic), Outcome::Cas),
            (Strategy::Cas, AtomicKind::Rmw(op)) => (self.emit_cas_loop(atomic, op), Outcome::CasLoop),
            (Strategy::Intrinsic, AtomicKind::Rmw(_) | AtomicKind::CmpXchg { .. }) => {
                (self.expand_to_intrinsic(atomic)?, Outcome::Intrinsic)
            }
            (Strategy::Plain, AtomicKind::Load | AtomicKind::Store) => {
                let access = Access { volatile: atomic.access.volatile, ..Access::plain(atomic.access.align) };
                let op = self.editor.op(atomic.inst).with_access(access);
                self.editor.set_op(atomic.inst, op);
                return Some(Outcome::Plain);
            }
            (Strategy::Plain, _) => (self.expand_to_non_atomic(atomic), Outcome::Plain),
            _ => return None,
        };
        self.editor.replace_and_erase(atomic.inst, result);
        Some(outcome)
    }

    fn expand_to_intrinsic(&mut self, atomic: &Atomic) -> Option<Value> {
        let target = self.target;
        self.build(atomic, |builder| {
            let old = target.call_intrinsic(builder, atomic)?;
            let AtomicKind::CmpXchg { expected, .. } = atomic.kind else { return Some(old) };
            let empty = builder.module.poison(builder.result_type(atomic.inst));
            let with_value = builder.insert_value(empty, old, 0);
            let success = builder.icmp(ir_core::IntPredicate::Eq, expected, old);
            Some(builder.insert_value(with_value, success, 1))
        })
    }

    fn expand_to_non_atomic(&mut self, atomic: &Atomic) -> Value {
        let (first, mut plain) = (self.editor.inst_id_bound(), *atomic);
        if let AtomicKind::Rmw(_) = atomic.kind {
            plain.access.align = self.editor.module.abi_align(atomic.ty).min(atomic.access.align);
        }
        let result = self.editor.builder_before(atomic.inst).emit_non_atomic(&plain, self.strict);
        self.mark_calls_strict(first);
        result
    }

    pub(super) fn error(&self, atomic: &Atomic, message: String) -> PassError {
        PassError::new(Place::Inst(self.editor.id(), atomic.inst), message)
    }

    /// Calls `emit` with a simplifying builder that inserts before `atomic`, and copies `!pcsections` and `!mmra` to
    /// the new instructions.
    pub(super) fn build<R>(&mut self, atomic: &Atomic, emit: impl FnOnce(&mut Builder<'_>) -> R) -> R {
        let first = self.editor.inst_id_bound();
        let mut builder = self.editor.builder_before(atomic.inst);
        builder.folder = folder::simplify;
        let sections = builder.attachment(atomic.inst, MdKind::PCSECTIONS);
        builder.attachments.extend(sections.map(|node| Attachment { kind: MdKind::PCSECTIONS, node }));
        let result = emit(&mut builder);
        if let Some(node) = self.editor.attachment(atomic.inst, MdKind::MMRA) {
            for inst in self.editor.insts_since(first).filter(|&inst| self.accesses_memory(inst)).collect::<Vec<_>>() {
                self.editor.set_attachment(inst, MdKind::MMRA, node);
            }
        }
        self.mark_calls_strict(first);
        result
    }

    fn accesses_memory(&self, inst: Inst) -> bool {
        let (module, op) = (self.editor.module, self.editor.op(inst));
        match self.editor.call(inst).and_then(|call| call.direct_callee(module)) {
            Some(callee) => module.attributes_at(callee.attributes, AttrSlot::Function).memory() != MemoryEffects::NONE,
            None => op.access().is_some() || matches!(op, Op::Fence(..)),
        }
    }

    /// In a `strictfp` function, adds that attribute to the calls from the instruction index `first` on.
    fn mark_calls_strict(&mut self, first: usize) {
        if self.strict {
            for inst in self.editor.insts_since(first).collect::<Vec<_>>() {
                if let Op::Call(site) = self.editor.op(inst) {
                    let attributes =
                        self.editor.module.with_attribute(site.attributes, AttrSlot::Function, AttrKind::StrictFp);
                    self.editor.set_op(inst, Op::Call(CallSite { attributes, ..site }));
                }
            }
        }
    }
}

/// Copies to `to` the metadata of `from` that remains valid for another atomic access to the same address.
pub(super) fn inherit_metadata(builder: &mut Builder<'_>, target: &dyn TargetLowering, from: Inst, to: Inst) {
    const GENERIC_KINDS: [MdKind; 6] = [
        MdKind::TBAA,
        MdKind::TBAA_STRUCT,
        MdKind::ALIAS_SCOPE,
        MdKind::NOALIAS,
        MdKind::NOALIAS_ADDRSPACE,
        MdKind::ACCESS_GROUP,
    ];
    if !builder.attachments(from).is_empty() {
        let module = builder.module;
        builder.copy_attachments(from, to, &GENERIC_KINDS);
        for name in target.get_inherited_metadata_kinds() {
            builder.copy_attachments(from, to, &[module.md_kind(name)]);
        }
    }
}
