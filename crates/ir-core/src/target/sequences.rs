//! The instruction sequences for atomic expansion that `atomic-expand` and the backends share.

use crate::{
    Access, Atomic, AtomicKind, BinaryOp, Block, Builder, CastOp, Inst, InstFlags, IntPredicate, Intrinsic, MdKind,
    MetadataOperand, Op, Ordering, RmwOp, Type, Value,
};

/// The result of a compare-exchange.
#[derive(Clone, Copy, Debug)]
pub struct CmpXchgResult {
    /// The value that was in memory.
    pub loaded_value: Value,
    /// An `i1` that is true if the value was replaced.
    pub success: Value,
}

impl Access {
    /// Returns the access of the load that precedes a compare-exchange loop for `self`: `monotonic` in the same scope
    /// if `is_atomic`, and otherwise not atomic. Alignment and volatility are unchanged.
    pub fn to_initial_load(self, is_atomic: bool) -> Access {
        match is_atomic {
            true => Access { ordering: Ordering::Monotonic, ..self },
            false => Access { volatile: self.volatile, ..Access::plain(self.align) },
        }
    }
}

impl Builder<'_> {
    /// Splits the block before `inst`, and moves the insertion point to the end of the first part. Returns the second
    /// part, which is called `name`.
    pub fn split_at(&mut self, inst: Inst, name: &str) -> Block {
        let head = self.block_of(inst);
        self.switch_to(head);
        self.split_block(inst, name)
    }

    /// Emits a loop before the atomic `at` that replaces the value at its address by the result of `update`, and
    /// returns the old value. Afterwards the insertion point is before `at` again, in a new block.
    ///
    /// `exchange` takes the expected and the new value, and emits the target's compare-exchange. It must compare bits:
    /// a loop with a floating-point comparison never exits on a NaN.
    ///
    /// The load before the loop is `monotonic`, so the loop has no data race.
    pub fn compare_exchange_loop(
        &mut self,
        at: &Atomic,
        update: impl FnOnce(&mut Self, Value) -> Value,
        exchange: impl FnOnce(&mut Self, Value, Value) -> CmpXchgResult,
    ) -> Value {
        self.emit_compare_exchange_loop(at, at.access.to_initial_load(true), update, exchange)
    }

    /// Like [`Builder::compare_exchange_loop`], with `first_load` as the access of the load before the loop.
    pub fn emit_compare_exchange_loop(
        &mut self,
        at: &Atomic,
        first_load: Access,
        update: impl FnOnce(&mut Self, Value) -> Value,
        exchange: impl FnOnce(&mut Self, Value, Value) -> CmpXchgResult,
    ) -> Value {
        let end = self.split_at(at.inst, "atomicrmw.end");
        let head = self.block();
        let start = self.insert_block_after(head, "atomicrmw.start");
        let initial_value = self.load(at.ty, at.pointer, first_load);
        self.jump(start);

        self.switch_to(start);
        let phi = self.phi(at.ty, &[(initial_value.into(), head)]);
        let old = self.named(phi, "loaded");
        let new = update(self, old);
        let CmpXchgResult { loaded_value, success } = exchange(self, old, new);
        let latch = self.block();
        self.add_incoming(phi, loaded_value, latch);
        let branch = self.branch(success, end, start);
        self.mark_unprofiled(branch);
        self.position = self.start_of(end);
        loaded_value
    }

    /// Marks the weights of the new `branch` as unknown, if the function has profile data.
    pub fn mark_unprofiled(&mut self, branch: Inst) {
        let module = self.module;
        let entry_count = self.global().attachment(MdKind::PROF).and_then(|node| module.md_operands(node).get(1));
        if entry_count.and_then(|&count| module.md_as_u64(count)).is_some_and(|count| count != 0 && count != u64::MAX) {
            let node = module.md_tuple(&[module.md_string("unknown"), module.md_string("atomic-expand")]);
            self.set_attachment(branch, MdKind::PROF, node);
        }
    }

    /// Emits the value that the `atomicrmw` `op` with the operand `value` stores when memory holds `old`. If `strict`,
    /// floating-point operations use constrained intrinsics.
    pub fn emit_rmw_result(&mut self, op: RmwOp, old: Value, value: Value, strict: bool) -> Value {
        use IntPredicate::*;
        let ty = self.ty(old);
        let emit_min_max = |builder: &mut Self, keep_old| {
            let keep_old = builder.icmp(keep_old, old, value);
            builder.select(keep_old, old, value)
        };
        let call = |builder: &mut Self, intrinsic| builder.call_intrinsic(intrinsic, &[ty], &[old, value]).into();
        let constrained = |builder: &mut Self, intrinsic, modes: &[&str]| {
            let mut args = vec![old, value];
            for mode in modes {
                let mode = MetadataOperand::Md(builder.module.md_string(mode));
                args.push(builder.create_metadata_operand(mode).into());
            }
            builder.call_intrinsic(intrinsic, &[ty], &args).into()
        };
        const ROUNDED: &[&str] = &["round.dynamic", "fpexcept.strict"];
        let new = match op {
            RmwOp::Xchg => value,
            RmwOp::Add => self.binary(BinaryOp::Add, old, value),
            RmwOp::Sub => self.binary(BinaryOp::Sub, old, value),
            RmwOp::And => self.binary(BinaryOp::And, old, value),
            RmwOp::Or => self.binary(BinaryOp::Or, old, value),
            RmwOp::Xor => self.binary(BinaryOp::Xor, old, value),
            RmwOp::Nand => {
                let conjunction = self.binary(BinaryOp::And, old, value);
                self.not(conjunction)
            }
            RmwOp::Max => emit_min_max(self, Sgt),
            RmwOp::Min => emit_min_max(self, Sle),
            RmwOp::UMax => emit_min_max(self, Ugt),
            RmwOp::UMin => emit_min_max(self, Ule),
            RmwOp::FAdd if strict => constrained(self, Intrinsic::EXPERIMENTAL_CONSTRAINED_FADD, ROUNDED),
            RmwOp::FSub if strict => constrained(self, Intrinsic::EXPERIMENTAL_CONSTRAINED_FSUB, ROUNDED),
            RmwOp::FMax if strict => constrained(self, Intrinsic::EXPERIMENTAL_CONSTRAINED_MAXNUM, &ROUNDED[1..]),
            RmwOp::FMin if strict => constrained(self, Intrinsic::EXPERIMENTAL_CONSTRAINED_MINNUM, &ROUNDED[1..]),
            RmwOp::FAdd => self.binary(BinaryOp::FAdd, old, value),
            RmwOp::FSub => self.binary(BinaryOp::FSub, old, value),
            RmwOp::FMax => return call(self, Intrinsic::MAXNUM),
            RmwOp::FMin => return call(self, Intrinsic::MINNUM),
            RmwOp::FMaximum => return call(self, Intrinsic::MAXIMUM),
            RmwOp::FMinimum => return call(self, Intrinsic::MINIMUM),
            RmwOp::FMaximumNum => return call(self, Intrinsic::MAXIMUMNUM),
            RmwOp::FMinimumNum => return call(self, Intrinsic::MINIMUMNUM),
            RmwOp::UIncWrap => {
                let next = self.binary_imm(BinaryOp::Add, old, 1);
                let wraps = self.icmp(Uge, old, value);
                self.select(wraps, self.module.zero(ty), next)
            }
            RmwOp::UDecWrap => {
                let previous = self.binary_imm(BinaryOp::Sub, old, 1);
                let is_zero = self.icmp(Eq, old, self.module.zero(ty));
                let is_above = self.icmp(Ugt, old, value);
                let wraps = self.binary(BinaryOp::Or, is_zero, is_above);
                self.select(wraps, value, previous)
            }
            RmwOp::USubCond => {
                let can_subtract = self.icmp(Uge, old, value);
                let difference = self.binary(BinaryOp::Sub, old, value);
                self.select(can_subtract, difference, old)
            }
            RmwOp::USubSat => call(self, Intrinsic::USUB_SAT),
        };
        if new == old || new == value { new } else { self.named(new, "new") }
    }

    /// Emits the `atomicrmw` or `cmpxchg` `atomic` as a non-atomic load and store, and returns its result. `strict`
    /// selects constrained floating-point intrinsics.
    pub fn emit_non_atomic(&mut self, atomic: &Atomic, strict: bool) -> Value {
        let access = Access { volatile: atomic.access.volatile, ..Access::plain(atomic.access.align) };
        let old = self.load(atomic.ty, atomic.pointer, access).into();
        let (new, success) = match atomic.kind {
            AtomicKind::CmpXchg { expected, .. } => {
                let success = self.icmp(IntPredicate::Eq, old, expected);
                (self.select(success, atomic.value, old), Some(success))
            }
            AtomicKind::Rmw(op) => (self.emit_rmw_result(op, old, atomic.value, strict), None),
            AtomicKind::Load | AtomicKind::Store => (atomic.value, None),
        };
        self.store(new, atomic.pointer, access);
        success.map_or(old, |success| self.pack_cmpxchg(CmpXchgResult { loaded_value: old, success }))
    }

    /// Creates a strong `cmpxchg pointer, expected, new` with the ordering of `access`.
    pub fn cmpxchg(&mut self, access: Access, [pointer, expected, new]: [Value; 3]) -> Inst {
        let access = access.at_least_monotonic();
        let op = Op::CmpXchg { access, failure: access.ordering.to_load_ordering(), weak: false };
        self.create_inst(op, InstFlags::empty(), Type::VOID, &[pointer, expected, new])
    }

    /// Extracts the two fields of `pair`, the result of a `cmpxchg`.
    pub fn unpack_cmpxchg(&mut self, pair: Value) -> CmpXchgResult {
        let [success, loaded_value] = [(1, "success"), (0, "newloaded")].map(|(index, name)| {
            let field = self.extract_value(pair, index);
            self.named(field, name)
        });
        CmpXchgResult { loaded_value, success }
    }

    /// Packs a [`CmpXchgResult`] into the struct that a `cmpxchg` returns.
    pub fn pack_cmpxchg(&mut self, CmpXchgResult { loaded_value, success }: CmpXchgResult) -> Value {
        let empty = self.module.poison(self.module.struct_type(&[self.ty(loaded_value), Type::I1]));
        let with_value = self.insert_value(empty, loaded_value, 0);
        self.insert_value(with_value, success, 1)
    }

    /// Creates a `fence` with `ordering` in the system scope.
    pub fn fence(&mut self, ordering: Ordering) -> Inst {
        self.create_inst(Op::Fence(ordering, crate::Str::EMPTY), InstFlags::empty(), Type::VOID, &[])
    }

    /// Splits the integer `value` into its low and high half, each of type `half`.
    pub fn split_halves(&mut self, value: Value, half: Type) -> [Value; 2] {
        let low = self.cast(CastOp::Trunc, value, half);
        let shifted = self.binary_imm(BinaryOp::LShr, value, half.int_bits().unwrap_or(0).into());
        [low, self.cast(CastOp::Trunc, shifted, half)]
    }

    /// Joins `halves`, the low and the high half, into an integer of type `ty`.
    pub fn join_halves(&mut self, halves: [Value; 2], ty: Type) -> Value {
        let [low, high] = halves.map(|half| self.cast(CastOp::ZExt, half, ty));
        let shifted = self.binary_imm(BinaryOp::Shl, high, (ty.int_bits().unwrap_or(0) / 2).into());
        self.binary(BinaryOp::Or, low, shifted)
    }
}
