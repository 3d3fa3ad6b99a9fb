//! Expands `cmpxchg` to load-linked and store-conditional.

use ir_core::{
    Atomic, AtomicKind, AttrKind, Block, Builder, CmpXchgResult, Exclusives, IntPredicate, MdKind, Op, Ordering, Type,
    Value,
};
use smallvec::SmallVec;

use super::Expander;
use super::part_word::PartwordMask;

/// Emits a branch on `condition` whose weights favour `likely` over `unlikely`.
fn branch_likely(builder: &mut Builder<'_>, condition: Value, likely: Block, unlikely: Block) {
    let module = builder.module;
    let weight = |weight| module.md_constant(module.const_int(Type::I32, weight));
    let weights = module.md_tuple(&[module.md_string("branch_weights"), weight((1 << 20) - 1), weight(1)]);
    let branch = builder.branch(condition, likely, unlikely);
    builder.set_attachment(branch, MdKind::PROF, weights);
}

impl Expander<'_> {
    pub(super) fn expand_exclusive_cmpxchg(&mut self, atomic: &Atomic, exclusives: &dyn Exclusives) {
        let AtomicKind::CmpXchg { expected, failure: on_failure, weak } = atomic.kind else { return };
        let (target, on_success) = (self.target, atomic.access.ordering);
        let fenced = target.should_insert_fences(atomic);
        let ordering = if fenced { Ordering::Monotonic } else { atomic.merged_ordering() };
        // The leading barrier is delayed until the comparison has succeeded. A retry must skip it, which requires a
        // second copy of the load, so with `minsize` the barrier precedes the loop.
        let min_size = self.editor.function_attributes().has(AttrKind::MinSize);
        let is_early_fence_required = fenced && target.requires_fence_before_load_linked(atomic);
        let barrier_first = is_early_fence_required || min_size && !weak;
        let reloads = fenced && !weak && on_success.releases() && !barrier_first;
        // A required barrier also orders the load of a comparison that fails.
        let leading_ordering = if is_early_fence_required { atomic.merged_ordering() } else { on_success };

        self.build(atomic, |builder| {
            let end = builder.split_at(atomic.inst, "cmpxchg.end");
            let head = builder.block();
            let [failure, no_store, success, reload, try_store, fenced_store, start] = [
                "cmpxchg.failure",
                "cmpxchg.nostore",
                "cmpxchg.success",
                "cmpxchg.releasedload",
                "cmpxchg.trystore",
                "cmpxchg.fencedstore",
                "cmpxchg.start",
            ]
            .map(|name| builder.insert_block_after(head, name));
            if fenced && barrier_first {
                target.emit_leading_fence(builder, atomic, leading_ordering);
            }
            let layout = PartwordMask::new(builder, atomic, target.min_cas_bits());
            let Atomic { pointer, ty, .. } = layout.word;
            builder.jump(start);

            let load_and_compare = |builder: &mut Builder<'_>, block, if_equal| {
                builder.switch_to(block);
                let word = exclusives.load_linked(builder, ty, pointer, ordering);
                let value = layout.extract(builder, word);
                let is_expected = builder.icmp(IntPredicate::Eq, value, expected);
                builder.named(is_expected, "should_store");
                branch_likely(builder, is_expected, if_equal, no_store);
                word
            };
            let merge = |builder: &mut Builder<'_>, block, name, incoming: &[(Value, Block)]| {
                builder.switch_to(block);
                let phi = builder.phi(ty, incoming);
                builder.named(phi, name);
                phi
            };
            let first = load_and_compare(builder, start, fenced_store);

            builder.switch_to(fenced_store);
            if fenced && !barrier_first {
                target.emit_leading_fence(builder, atomic, on_success);
            }
            builder.jump(try_store);

            let store_input = merge(builder, try_store, "loaded.trystore", &[(first, fenced_store)]);
            let new = layout.insert(builder, store_input.into(), atomic.value);
            let status = exclusives.store_conditional(builder, new, pointer, ordering);
            let stored = builder.icmp(IntPredicate::Eq, status, builder.module.zero(Type::I32));
            builder.named(stored, "success");
            let retry = if reloads { reload } else { start };
            branch_likely(builder, stored, success, if weak { failure } else { retry });

            let mut unexpected = SmallVec::<_, 2>::from([(first, start)]);
            if reloads {
                let again = load_and_compare(builder, reload, try_store);
                builder.add_incoming(store_input, again, reload);
                unexpected.push((again, reload));
            } else {
                builder.switch_to(reload);
                builder.unreachable();
            }

            builder.switch_to(success);
            if fenced {
                target.emit_trailing_fence(builder, atomic, on_success);
            } else if target.needs_full_fence_after(atomic) {
                builder.fence(Ordering::SeqCst);
            }
            builder.jump(end);

            let mismatched = merge(builder, no_store, "loaded.nostore", &unexpected);
            exclusives.unlink(builder);
            builder.jump(failure);

            let failures = [(mismatched.into(), no_store), (store_input.into(), try_store)];
            let failed = merge(builder, failure, "loaded.failure", &failures[..1 + usize::from(weak)]);
            if fenced {
                target.emit_trailing_fence(builder, atomic, on_failure);
            }
            builder.jump(end);

            builder.position = builder.start_of(end);
            let word = builder.phi(ty, &[(store_input.into(), success), (failed.into(), failure)]);
            let flag = builder.phi(Type::I1, &[(Value::TRUE, success), (Value::FALSE, failure)]);
            let (word, success) = (builder.named(word, "loaded.exit"), builder.named(flag, "success"));
            let loaded_value = layout.extract(builder, word);
            replace_fields(builder, atomic, CmpXchgResult { loaded_value, success });
        });
    }
}

/// Replaces the `cmpxchg` `atomic` with `result`. The struct is built only for users that need more than one field.
fn replace_fields(builder: &mut Builder<'_>, atomic: &Atomic, result: CmpXchgResult) {
    let is_field = |user: &ir_core::Inst| builder.op(*user) == Op::ExtractValue;
    for field in builder.users(atomic.inst).filter(is_field).collect::<SmallVec<_, 4>>() {
        let is_value = builder.module.is_zero(builder.operand(field, 1));
        builder.replace_and_erase(field, if is_value { result.loaded_value } else { result.success });
    }
    if builder.is_used(atomic.inst) {
        let pair = builder.pack_cmpxchg(result);
        builder.replace_all_uses_with(atomic.inst, pair);
    }
    builder.erase(atomic.inst);
}
