//! Infers the ranges of instructions from the facts in scope, and facts from the instructions that execute.

use ir_analysis::Query;
use ir_core::{BinaryOp, CastOp, Inst, InstFlags, IntPredicate, Intrinsic, Op, Type, Value};

use super::PropagationContext;
use super::facts::{NON_NULL, get_tracked_bits};
use super::prover::Prover;
use super::range::Range;
use super::transfer::{
    compute_binary_range, compute_range, get_declared_range, get_range_bits, get_wrap_flag, match_overflow_call,
};

/// Through how many definitions a range is recomputed with the facts of the current scope.
const MAX_RECOMPUTE_DEPTH: u32 = 2;
/// The most `getelementptr`s between an accessed address and a pointer that the access proves non-null.
const MAX_GEP_DEPTH: usize = 3;

impl PropagationContext<'_, '_> {
    /// Assumes what must hold for `inst` to execute without undefined behaviour.
    pub(super) fn assume_side_conditions(&mut self, inst: Inst) {
        let (query, op) = (Query::of(self.editor), self.editor.op(inst));
        if op.access().is_some_and(|access| !access.volatile) && !self.is_null_valid {
            // An access of an aggregate or a target type may have no bytes.
            let ty: Type = query.ty(if let Op::Store(_) = op { self.editor.operand(inst, 0) } else { inst.into() });
            if ty.is_aggregate() || ty.is_target() {
                return;
            }
            let address: Option<Value> = self.editor.address(inst).filter(|&address| query.ty(address) == Type::ptr(0));
            let pointers = std::iter::successors(address, |&pointer| match_inbounds_base(query, pointer));
            pointers.take(1 + MAX_GEP_DEPTH).for_each(|pointer| self.facts.assume_range(query, pointer, NON_NULL));
        } else if let Some(call) =
            self.editor.call(inst).filter(|call| call.intrinsic(query.module) == Some(Intrinsic::ASSUME))
        {
            self.facts.assume_condition(query, call.args[0], true);
            for (tag, operands) in call.bundles() {
                if let (b"nonnull", &[pointer]) = (query.module.bytes(tag), operands)
                    && query.ty(pointer).is_ptr()
                {
                    self.facts.assume_range(query, pointer, NON_NULL);
                }
            }
            if query.would_be_trivially_dead(inst) {
                self.dead_candidates.push(inst);
                self.is_changed = true;
            }
        }
    }

    /// Computes the range of `inst`, which is not a PHI, at its definition.
    pub(super) fn compute_defined_range(&self, inst: Inst) -> Option<Range> {
        let (query, ty) = (Query::of(self.editor), self.editor.ty(inst));
        let Some(bits) = get_range_bits(ty) else {
            let has_overflow_bit: bool = ty.is_struct()
                && match_overflow_call(query, inst.into()).is_some_and(|(_, _, [left, _])| query.ty(left).is_int());
            return if has_overflow_bit {
                Some(Range::full(1))
            } else {
                get_tracked_bits(query.module, ty).map(Range::full)
            };
        };
        let computed: Option<Range> = self.recompute_range(inst, bits, 0);
        Some(match (self.editor.op(inst), self.editor.operands(inst)) {
            (Op::Load(_) | Op::Call(_) | Op::Invoke(_), _) => {
                get_declared_range(query, inst.into(), bits).refine_with(computed)
            }
            (Op::Binary(BinaryOp::Sub), &[left, right])
                if !right.is_constant() && Prover::new(query, self.facts).prove(IntPredicate::Ne, left, right) =>
            {
                Range::full(bits).refine_with(computed).refine_with(Range::from_interval(bits, false, (1, i128::MAX)))
            }
            _ => computed.unwrap_or(Range::full(bits)),
        })
    }

    /// Computes the range of the integer `inst` from the current ranges of its operands, recomputed to `depth`.
    fn recompute_range(&self, inst: Inst, bits: u32, depth: u32) -> Option<Range> {
        let query = Query::of(self.editor);
        let get_range = |operand: Value| self.refine_range(operand, depth);
        match (self.editor.op(inst), self.editor.operands(inst)) {
            (Op::Freeze, &[operand]) => get_range(operand).filter(|_| self.facts.is_non_poison(operand)),
            (Op::ExtractValue, &[call, index]) => {
                let (op, is_signed, [left, right]) = match_overflow_call(query, call)?;
                let (left, right, bit) = (get_range(left)?, get_range(right)?, self.facts.get_variable_range(call)?);
                if query.is_zero(index) {
                    compute_binary_range(
                        op,
                        if bit.umax == 0 { get_wrap_flag(is_signed) } else { InstFlags::empty() },
                        left,
                        right,
                    )
                } else {
                    Some(
                        left.compute_overflow(op, is_signed, right)
                            .map_or(bit, |result| Range::constant(1, result.into())),
                    )
                }
            }
            (Op::Cast(CastOp::PtrToInt), &[pointer]) => {
                let is_nonzero: bool = bits >= query.width(pointer) && self.facts.get_variable_range(pointer)?.umin > 0;
                is_nonzero.then(|| Range::from_interval(bits, false, (1, i128::MAX)))?
            }
            _ => compute_range(query, inst, bits, get_range),
        }
    }

    /// Returns the range of `value`, narrowed by facts that were learnt about its operands after its definition.
    fn refine_range(&self, value: Value, depth: u32) -> Option<Range> {
        let range: Range = self.facts.get_range(self.editor.module, value)?;
        let inst: Option<Inst> = value.as_inst().filter(|&inst| depth > 0 && self.editor.ty(inst).is_int());
        Some(range.refine_with(inst.and_then(|inst| self.recompute_range(inst, range.bits, depth - 1))))
    }

    /// Computes the narrowest range of `value`, an operand of a comparison, a `switch` or a PHI.
    pub(super) fn compute_operand_range(&self, value: Value) -> Option<Range> {
        let (query, range) = (Query::of(self.editor), self.refine_range(value, MAX_RECOMPUTE_DEPTH)?);
        if range.umin > 0 || range.umax == 0 || !query.ty(value).is_ptr() {
            return Some(range);
        }
        let bases = std::iter::successors(Some(value), |&pointer| match_inbounds_base(query, pointer));
        let is_tested = |base: Value| self.facts.get_variable_range(base).is_some_and(|range| range.umin > 0);
        let is_non_null: bool =
            !self.is_null_valid && query.ty(value) == Type::ptr(0) && bases.take(1 + MAX_GEP_DEPTH).any(is_tested)
                || query.is_non_null(value);
        Some(range.refine_with(is_non_null.then_some(NON_NULL)))
    }
}

/// Matches `pointer` against an `inbounds` `getelementptr` instruction, and returns its base.
fn match_inbounds_base(query: Query<'_>, pointer: Value) -> Option<Value> {
    let (Op::Gep(_), &[base, ..]) = query.function.defining_op(pointer)? else { return None };
    query.flags(pointer).contains(InstFlags::INBOUNDS).then_some(base)
}
