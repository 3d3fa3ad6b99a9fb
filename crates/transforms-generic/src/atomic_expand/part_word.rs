//! Accesses a narrow value through the word that contains it.

use ir_core::{
    Access, Align, Atomic, AtomicKind, BinaryOp, Builder, CastOp, CmpXchgResult, InstFlags, IntPredicate, Intrinsic,
    Op, RmwOp, Type, Value,
};

use super::Expander;
use super::folder::rmw_result;
use super::steps::inherit_metadata;

/// The offset and mask of an atomic's value in the narrowest unit that the target can compare and exchange.
pub(super) struct PartwordMask {
    /// The atomic, with the address, type and alignment of the unit.
    pub(super) word: Atomic,
    /// `None` if the value is the whole unit.
    part: Option<Part>,
}

#[derive(Clone, Copy)]
struct Part {
    ty: Type,
    integer: Type,
    shift: Value,
    mask: Value,
    others: Value,
}

impl PartwordMask {
    pub(super) fn new(builder: &mut Builder<'_>, atomic: &Atomic, word_bits: u64) -> PartwordMask {
        if atomic.bits >= word_bits {
            return PartwordMask { word: *atomic, part: None };
        }
        let (module, pointer_type) = (builder.module, builder.ty(atomic.pointer));
        let (word_type, index_type) = (Type::int(word_bits as u32), module.index_type(pointer_type));
        let (align, word_bytes) = (Align::at_least(word_bits / 8), word_bits as i64 / 8);
        let (mut pointer, mut offset) = (atomic.pointer, module.zero(index_type));
        if atomic.access.align < align {
            let args = [pointer, module.const_int(index_type, -word_bytes)];
            let masked = builder.call_intrinsic(Intrinsic::PTRMASK, &[pointer_type, index_type], &args);
            pointer = builder.named(masked, "AlignedAddr");
            let address = builder.cast(CastOp::PtrToInt, atomic.pointer, index_type);
            offset = builder.binary_imm(BinaryOp::And, address, word_bytes - 1);
            builder.named(offset, "PtrLSB");
        }
        if module.layout().is_big_endian() {
            offset = builder.binary_imm(BinaryOp::Xor, offset, word_bytes - atomic.bits as i64 / 8);
        }
        let shift = builder.binary_imm(BinaryOp::Shl, offset, 3);
        let shift = builder.resize(shift, word_type, false);
        let ones = module.const_apint(ir_core::ApInt::low_bits(word_bits as u32, atomic.bits as u32));
        let mask = builder.binary(BinaryOp::Shl, ones, shift);
        let others = builder.not(mask);
        for (value, name) in [(shift, "ShiftAmt"), (mask, "Mask"), (others, "Inv_Mask")] {
            builder.named(value, name);
        }
        let word =
            Atomic { pointer, ty: word_type, bits: word_bits, access: Access { align, ..atomic.access }, ..*atomic };
        PartwordMask {
            word,
            part: Some(Part { ty: atomic.ty, integer: Type::int(atomic.bits as u32), shift, mask, others }),
        }
    }

    /// Emits a word that has `value` at the offset of the part, and zeros elsewhere.
    fn shift_into_word(&self, builder: &mut Builder<'_>, value: Value, flags: InstFlags) -> Value {
        let Some(part) = self.part else { return value };
        let value = builder.cast_to_integer(value);
        let extended = builder.cast(CastOp::ZExt, value, self.word.ty);
        builder.binary_with(BinaryOp::Shl, flags, extended, part.shift)
    }

    /// Extracts the part from `word`.
    pub(super) fn extract(&self, builder: &mut Builder<'_>, word: Value) -> Value {
        let Some(part) = self.part else { return word };
        let shifted = builder.binary(BinaryOp::LShr, word, part.shift);
        let value = builder.cast(CastOp::Trunc, shifted, part.integer);
        builder.cast_from_integer(value, part.ty)
    }

    /// Emits `word` with the part replaced by `value`.
    pub(super) fn insert(&self, builder: &mut Builder<'_>, word: Value, value: Value) -> Value {
        let Some(part) = self.part else { return value };
        let positioned = self.shift_into_word(builder, value, InstFlags::NUW);
        part.merge(builder, word, positioned)
    }
}

impl Part {
    /// Emits `word` with the bits of the part taken from `positioned`, whose other bits are zero.
    fn merge(self, builder: &mut Builder<'_>, word: Value, positioned: Value) -> Value {
        let rest = builder.binary(BinaryOp::And, word, self.others);
        builder.binary(BinaryOp::Or, rest, positioned)
    }
}

/// The step of a read-modify-write loop: from the old word to the new one.
pub(super) struct Update {
    pub(super) layout: PartwordMask,
    op: RmwOp,
    operand: Value,
    /// Whether `operand` is shifted into a word, so that the operation applies to the word without an extraction.
    is_operand_shifted: bool,
    strict: bool,
}

impl Update {
    /// Emits the loop-invariant code for `op` on `atomic`, in a word of `word_bits`.
    pub(super) fn new(builder: &mut Builder<'_>, atomic: &Atomic, op: RmwOp, word_bits: u64, strict: bool) -> Update {
        let layout = PartwordMask::new(builder, atomic, word_bits);
        let is_operand_shifted =
            matches!(op, RmwOp::Xchg | RmwOp::Add | RmwOp::Sub | RmwOp::Nand) && !atomic.is_integer_vector_arithmetic();
        let operand = if is_operand_shifted {
            layout.shift_into_word(builder, atomic.value, InstFlags::empty())
        } else {
            atomic.value
        };
        Update { layout, op, operand, is_operand_shifted, strict }
    }

    pub(super) fn apply(&self, builder: &mut Builder<'_>, word: Value) -> Value {
        match (self.layout.part, self.op) {
            (Some(part), RmwOp::Xchg) => part.merge(builder, word, self.operand),
            // These apply to the whole word, but a carry or a complement also changes the adjacent bits.
            (Some(part), _) if self.is_operand_shifted => {
                let new = rmw_result(builder, self.op, word, self.operand, self.strict);
                let positioned = builder.binary(BinaryOp::And, new, part.mask);
                part.merge(builder, word, positioned)
            }
            _ => {
                let old = self.layout.extract(builder, word);
                let new = rmw_result(builder, self.op, old, self.operand, self.strict);
                self.layout.insert(builder, word, new)
            }
        }
    }
}

impl Expander<'_> {
    /// Widens `atomic`, a narrow `and`, `or` or `xor`, to its word, with an operand that preserves the adjacent bits.
    pub(super) fn widen(&mut self, atomic: &Atomic, op: RmwOp) -> Atomic {
        let (target, word_bits) = (self.target, self.target.min_cas_bits());
        let (wide, result) = self.build(atomic, |builder| {
            let layout = PartwordMask::new(builder, atomic, word_bits);
            let mut operand = layout.shift_into_word(builder, atomic.value, InstFlags::empty());
            if let (RmwOp::And, Some(part)) = (op, layout.part) {
                operand = builder.binary(BinaryOp::Or, operand, part.others);
            }
            let Atomic { access, pointer, ty, .. } = layout.word;
            let wide = builder.create_inst(Op::AtomicRmw(op, access), InstFlags::empty(), ty, &[pointer, operand]);
            inherit_metadata(builder, target, atomic.inst, wide);
            (wide, layout.extract(builder, wide.into()))
        });
        self.editor.replace_and_erase(atomic.inst, result);
        self.get_atomic(wide)
    }

    /// Widens the narrow `cmpxchg` `atomic` to its word. A strong one retries if only the adjacent bits have changed.
    pub(super) fn expand_part_word_cmpxchg(&mut self, atomic: &Atomic) {
        let AtomicKind::CmpXchg { expected, failure, weak } = atomic.kind else { return };
        let (word_bits, initial_load) = (self.target.min_cas_bits(), self.get_initial_load_access(atomic));
        let result = self.build(atomic, |builder| {
            let end = builder.split_at(atomic.inst, "partword.cmpxchg.end");
            let head = builder.block();
            let failed = builder.insert_block_after(head, "partword.cmpxchg.failure");
            let attempt = builder.insert_block_after(head, "partword.cmpxchg.loop");
            let layout = PartwordMask::new(builder, atomic, word_bits);
            let (Atomic { access, pointer, ty, .. }, part) =
                (layout.word, layout.part.expect("a part-word cmpxchg must be narrower than the word"));
            let positioned =
                [atomic.value, expected].map(|value| layout.shift_into_word(builder, value, InstFlags::empty()));
            let initial_word = builder.load(ty, pointer, Access { align: access.align, ..initial_load });
            let first_rest = builder.binary(BinaryOp::And, initial_word.into(), part.others);
            builder.jump(attempt);

            builder.switch_to(attempt);
            let rest = builder.phi(ty, &[(first_rest, head)]);
            let [new, expected] = positioned.map(|value| builder.binary(BinaryOp::Or, rest.into(), value));
            let pair = builder.create_inst(
                Op::CmpXchg { access, failure, weak },
                InstFlags::empty(),
                ty,
                &[pointer, expected, new],
            );
            let [loaded_value, success] = [0, 1].map(|index| builder.extract_value(pair.into(), index));
            if weak {
                builder.jump(end);
            } else {
                builder.branch(success, end, failed);
            }

            builder.switch_to(failed);
            let loaded_rest = builder.binary(BinaryOp::And, loaded_value, part.others);
            let neighbours_changed = builder.icmp(IntPredicate::Ne, rest.into(), loaded_rest);
            builder.branch(neighbours_changed, attempt, end);
            builder.add_incoming(rest, loaded_rest, failed);

            builder.position = builder.start_of(end);
            let loaded_value = layout.extract(builder, loaded_value);
            builder.pack_cmpxchg(CmpXchgResult { loaded_value, success })
        });
        self.editor.replace_and_erase(atomic.inst, result);
    }
}
