//! Replaces instructions by cheaper ones, and adds flags, where the facts about their operands allow it.

use ir_analysis::{Query, classify_int_min_max, get_checked_operation};
use ir_core::{BinaryOp, CastOp, Inst, InstFlags, IntPredicate, Intrinsic, Op, Type, Use, Value};
use smallvec::SmallVec;

use super::PropagationContext;
use super::prover::Prover;
use super::range::Range;
use super::transfer::{WRAP_FLAGS, convert_signedness, get_wrap_flag, match_overflow_call};

impl PropagationContext<'_, '_> {
    fn get_range(&self, value: Value) -> Option<Range> {
        self.facts.get_range(self.editor.module, value)
    }

    fn prove(&self, predicate: IntPredicate, left: Value, right: Value) -> bool {
        Prover::new(Query::of(self.editor), self.facts).prove(predicate, left, right)
    }

    /// Rewrites `inst` in place, or returns a value that replaces it.
    pub(super) fn rewrite_inst(&mut self, inst: Inst) -> Option<Value> {
        match (self.editor.op(inst), self.editor.operands(inst)) {
            (Op::Binary(op), &[left, right]) => self.rewrite_binary(inst, op, left, right),
            (Op::ICmp(predicate), &[left, right]) => self.rewrite_comparison(inst, predicate, left, right),
            (Op::Cast(op), &[source]) => {
                self.rewrite_cast(inst, op, self.get_range(source)?);
                None
            }
            (Op::Call(_), _) => self.rewrite_intrinsic(inst),
            _ => None,
        }
    }

    fn add_flags(&mut self, inst: Inst, flags: InstFlags) {
        let previous: InstFlags = self.editor.flags(inst);
        if !previous.contains(flags) {
            self.editor.set_flags(inst, previous | flags);
            self.record_change("flags added");
        }
    }

    fn convert_to_unsigned(&mut self, inst: Inst, op: Op) {
        self.editor.set_op(inst, op);
        self.record_change("signed operations made unsigned");
    }

    /// Returns whether `left op right` cannot overflow. `op` is `add`, `sub`, `mul` or `shl`.
    fn never_overflows(&self, op: BinaryOp, is_signed: bool, left: Value, right: Value) -> bool {
        let Some((left_range, right_range)) = self.get_range(left).zip(self.get_range(right)) else { return false };
        left_range.compute_overflow(op, is_signed, right_range) == Some(false)
            || op == BinaryOp::Sub && !is_signed && self.prove(IntPredicate::Ule, right, left)
    }

    /// Returns the flags among `candidates` that hold for `left op right`.
    fn infer_wrap_flags(&self, op: BinaryOp, left: Value, right: Value, candidates: InstFlags) -> InstFlags {
        let flags = WRAP_FLAGS.into_iter().filter(|&(_, flag)| candidates.contains(flag));
        flags.filter(|&(is_signed, _)| self.never_overflows(op, is_signed, left, right)).map(|(_, flag)| flag).collect()
    }

    fn rewrite_binary(&mut self, inst: Inst, op: BinaryOp, left: Value, right: Value) -> Option<Value> {
        use BinaryOp::*;
        let (left_range, right_range) = (self.get_range(left)?, self.get_range(right)?);
        match op {
            Add | Sub | Mul | Shl => {
                let flags: InstFlags = self.infer_wrap_flags(op, left, right, !self.editor.flags(inst));
                self.add_flags(inst, flags);
            }
            And => {
                let possible_bits: u64 = u64::MAX.checked_shr(left_range.umax.leading_zeros()).unwrap_or(0);
                return (possible_bits & !right_range.as_constant()? as u64 == 0).then_some(left);
            }
            AShr if left_range.is_nonnegative() => self.convert_to_unsigned(inst, Op::Binary(LShr)),
            SDiv | SRem if left_range.is_nonnegative() && right_range.is_nonnegative() => {
                let unsigned_op: BinaryOp = if op == SDiv { UDiv } else { URem };
                self.convert_to_unsigned(inst, Op::Binary(unsigned_op));
                return self.rewrite_binary(inst, unsigned_op, left, right);
            }
            UDiv | URem if self.prove(IntPredicate::Ult, left, right) => {
                return Some(if op == URem { left } else { self.editor.module.zero(self.editor.ty(inst)) });
            }
            UDiv | URem if left_range.bits > 32 && left_range.umax.max(right_range.umax) <= u32::MAX.into() => {
                let (flags, ty) = (self.editor.flags(inst), self.editor.ty(inst));
                let mut builder = self.editor.builder_before(inst);
                let [left, right] = [left, right].map(|operand| builder.cast(CastOp::Trunc, operand, Type::I32));
                let result: Value = builder.binary_with(op, flags, left, right);
                return Some(builder.cast(CastOp::ZExt, result, ty));
            }
            _ => {}
        }
        None
    }

    fn rewrite_cast(&mut self, inst: Inst, op: CastOp, source: Range) {
        match op {
            CastOp::SExt | CastOp::SiToFp if source.is_nonnegative() => {
                self.convert_to_unsigned(
                    inst,
                    Op::Cast(if op == CastOp::SExt { CastOp::ZExt } else { CastOp::UiToFp }),
                );
                self.add_flags(inst, InstFlags::NNEG);
            }
            CastOp::ZExt | CastOp::UiToFp if source.is_nonnegative() => self.add_flags(inst, InstFlags::NNEG),
            CastOp::Trunc => {
                let Some(limits) = self.editor.ty(inst).int_bits().map(Range::full) else { return };
                if source.umax <= limits.umax {
                    self.add_flags(inst, InstFlags::NUW);
                }
                if source.smin >= limits.smin && source.smax <= limits.smax {
                    self.add_flags(inst, InstFlags::NSW);
                }
            }
            _ => {}
        }
    }

    fn rewrite_comparison(&mut self, inst: Inst, predicate: IntPredicate, left: Value, right: Value) -> Option<Value> {
        let (left_range, right_range) = (self.compute_operand_range(left)?, self.compute_operand_range(right)?);
        let has_same_sign: bool = self.editor.flags(inst).contains(InstFlags::SAME_SIGN) && !predicate.is_equality();
        let mut prover = Prover::for_folding(Query::of(self.editor), self.facts);
        let mut evaluate = |predicate: IntPredicate| {
            left_range.compare(predicate, right_range).or_else(|| prover.evaluate(predicate, left, right))
        };
        let result: Option<bool> = evaluate(predicate)
            .or_else(|| has_same_sign.then(|| evaluate(convert_signedness(predicate, !predicate.is_signed())))?);
        if result.is_none()
            && predicate.is_signed()
            && left_range.is_nonnegative()
            && right_range.is_nonnegative()
            && self.editor.ty(left).is_int()
        {
            self.convert_to_unsigned(inst, Op::ICmp(convert_signedness(predicate, false)));
            self.add_flags(inst, InstFlags::SAME_SIGN);
        }
        result.map(Value::from)
    }

    fn rewrite_intrinsic(&mut self, inst: Inst) -> Option<Value> {
        let query = Query::of(self.editor);
        let (intrinsic, &[left, right]) = query.match_intrinsic_call(inst.into())? else { return None };
        let left_range: Range = self.get_range(left).filter(|_| query.would_be_trivially_dead(inst))?;
        if let Some((predicate, _)) = classify_int_min_max(intrinsic) {
            let mut choices = [(left, right), (right, left)].into_iter();
            return choices.find(|&(chosen, other)| self.prove(predicate, chosen, other)).map(|(chosen, _)| chosen);
        } else if intrinsic == Intrinsic::ABS && left_range.is_nonnegative() {
            return Some(left);
        } else if intrinsic == Intrinsic::ABS && left_range.smax <= 0 {
            let (zero, flags) = (
                query.module.zero(query.ty(left)),
                if right == Value::TRUE { InstFlags::NSW } else { InstFlags::empty() },
            );
            return Some(self.editor.builder_before(inst).binary_with(BinaryOp::Sub, flags, zero, left));
        }
        let (op, is_signed) = get_checked_operation(intrinsic).filter(|&(op, _)| op != BinaryOp::Shl)?;
        let flags: InstFlags = self.infer_wrap_flags(op, left, right, InstFlags::NUW | InstFlags::NSW);
        if !flags.contains(get_wrap_flag(is_signed)) {
            return None;
        }
        let has_overflow_bit: bool = match_overflow_call(query, inst.into()).is_some();
        let result: Value = self.editor.builder_before(inst).binary_with(op, flags, left, right);
        Some(if has_overflow_bit { self.replace_overflow_fields(inst, result) } else { result })
    }

    /// Forwards `result` and `false` to the `extractvalue` users of `call`, and returns a struct of both.
    fn replace_overflow_fields(&mut self, call: Inst, result: Value) -> Value {
        for Use { user, .. } in self.editor.uses(call).collect::<SmallVec<Use, 4>>() {
            if self.editor.op(user) == Op::ExtractValue {
                let is_result: bool = self.editor.module.is_zero(self.editor.operand(user, 1));
                self.editor.replace_all_uses_with(user, if is_result { result } else { Value::FALSE });
                self.dead_candidates.push(user);
            }
        }
        let poison: Value = self.editor.module.poison(self.editor.ty(call));
        let mut builder = self.editor.builder_before(call);
        let with_bit: Value = builder.insert_value(poison, Value::FALSE, 1);
        builder.insert_value(with_bit, result, 0)
    }
}
