//! Expands loads, stores and read-modify-writes to compare-exchange, or to load-linked and store-conditional.

use ir_core::{
    Access, Atomic, AtomicKind, Builder, CmpXchgResult, Exclusives, InstFlags, IntPredicate, Op, RmwOp, Type, Value,
};

use super::Expander;
use super::part_word::Update;
use super::steps::inherit_metadata;

impl Expander<'_> {
    pub(super) fn emit_cas_loop(&mut self, atomic: &Atomic, op: RmwOp) -> Value {
        let (target, min_bits, strict) = (self.target, self.target.min_cas_bits(), self.strict);
        let initial_load = self.get_initial_load_access(atomic);
        self.build(atomic, |builder| {
            let update = Update::new(builder, atomic, op, min_bits, strict);
            let word = update.layout.word;
            let initial_load = Access { align: word.access.align, ..initial_load };
            let exchange = |builder: &mut Builder<'_>, old, new| {
                let as_is = word.ty.is_ptr();
                let [new, old] = [new, old].map(|value| if as_is { value } else { builder.cast_to_integer(value) });
                let pair = builder.cmpxchg(word.access, [word.pointer, old, new]);
                inherit_metadata(builder, target, atomic.inst, pair);
                let CmpXchgResult { loaded_value, success } = builder.unpack_cmpxchg(pair.into());
                CmpXchgResult {
                    loaded_value: if as_is { loaded_value } else { builder.cast_from_integer(loaded_value, word.ty) },
                    success,
                }
            };
            let old = builder.emit_compare_exchange_loop(
                &word,
                initial_load,
                |builder, old| update.apply(builder, old),
                exchange,
            );
            update.layout.extract(builder, old)
        })
    }

    /// Emits a load-linked/store-conditional loop for `atomic`. Without `op` it is a load, which stores the loaded
    /// value back.
    pub(super) fn emit_ll_sc_loop(&mut self, atomic: &Atomic, op: Option<RmwOp>, exclusives: &dyn Exclusives) -> Value {
        let (min_bits, strict, ordering) = (self.target.min_cas_bits(), self.strict, atomic.access.ordering);
        self.build(atomic, |builder| {
            let update = op.map(|op| Update::new(builder, atomic, op, min_bits, strict));
            let word = update.as_ref().map_or(*atomic, |update| update.layout.word);
            let end = builder.split_at(atomic.inst, "atomicrmw.end");
            let head = builder.block();
            let start = builder.insert_block_after(head, "atomicrmw.start");
            builder.jump(start);

            builder.switch_to(start);
            let old = exclusives.load_linked(builder, word.ty, word.pointer, ordering);
            let new = update.as_ref().map_or(old, |update| update.apply(builder, old));
            let status = exclusives.store_conditional(builder, new, word.pointer, ordering);
            let failed = builder.icmp(IntPredicate::Ne, status, builder.module.zero(Type::I32));
            builder.named(failed, "tryagain");
            let branch = builder.branch(failed, start, end);
            builder.mark_unprofiled(branch);

            builder.position = builder.start_of(end);
            update.map_or(old, |update| update.layout.extract(builder, old))
        })
    }

    pub(super) fn load_linked(&mut self, atomic: &Atomic, exclusives: &dyn Exclusives) -> Value {
        self.build(atomic, |builder| {
            let value = exclusives.load_linked(builder, atomic.ty, atomic.pointer, atomic.access.ordering);
            exclusives.unlink(builder);
            value
        })
    }

    pub(super) fn load_by_cas(&mut self, atomic: &Atomic) -> Value {
        self.build(atomic, |builder| {
            let zero = builder.module.zero(atomic.ty);
            let pair = builder.cmpxchg(atomic.access, [atomic.pointer, zero, zero]);
            let value = builder.extract_value(pair.into(), 0);
            builder.named(value, "loaded")
        })
    }

    pub(super) fn store_by_swap(&mut self, atomic: &Atomic) -> Atomic {
        let access = atomic.access.at_least_monotonic();
        let (op, operands) = (Op::AtomicRmw(RmwOp::Xchg, access), [atomic.pointer, atomic.value]);
        let inst = self.build(atomic, |builder| builder.create_inst(op, InstFlags::empty(), atomic.ty, &operands));
        self.editor.erase_unused(atomic.inst);
        Atomic { inst, kind: AtomicKind::Rmw(RmwOp::Xchg), access, ..*atomic }
    }
}
