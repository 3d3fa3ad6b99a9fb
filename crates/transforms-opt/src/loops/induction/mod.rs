//! Affine induction variables, the exit tests on them, and the trip counts that follow.
//!
//! A wrap flag only makes an overflowing increment poison. So it bounds the number of iterations only where the loop
//! branches on the variable in every iteration.

mod entry_conditions;
mod trip_count;

pub(super) use entry_conditions::is_known_on_entry;
use ir_analysis::{DominatorTree, Query};
use ir_core::{BinaryOp, Block, Editor, Inst, InstFlags, IntPredicate, Op, Type, Value};
use smallvec::SmallVec;
pub(super) use trip_count::BackEdgeCount;

use super::canonical_form::{CanonicalLoop, get_terminator};

/// How many PHIs of a header are examined.
const MAX_HEADER_PHIS: usize = 32;
/// How many dominators of a latch are searched for exit tests.
const MAX_EXITING_BLOCKS: usize = 16;

/// A PHI of the header that is `start + step * iteration`: an integer of at most 64 bits, or a pointer.
#[derive(Clone, Copy)]
pub(super) struct InductionVariable {
    pub(super) phi: Inst,
    /// The `add` or `getelementptr` that computes the value for the next iteration.
    pub(super) increment: Inst,
    pub(super) start: Value,
    /// An invariant integer. For a pointer it is a constant number of bytes.
    pub(super) step: Value,
    /// The value of `step`, if it is constant. It is not zero.
    pub(super) constant_step: Option<i64>,
}

impl InductionVariable {
    /// The variable whose PHI or increment is `value`.
    pub(super) fn find(editor: &Editor<'_>, current: &CanonicalLoop<'_>, value: Value) -> Option<InductionVariable> {
        let inst: Inst = value.as_inst()?;
        match editor.op(inst) {
            Op::Phi => InductionVariable::match_phi(editor, current, inst),
            Op::Binary(BinaryOp::Add) | Op::Gep(_) => {
                let operands = editor.operands(inst).iter().filter_map(|operand| operand.as_inst());
                let mut variables = operands.filter_map(|phi| InductionVariable::match_phi(editor, current, phi));
                variables.find(|variable| variable.increment == inst)
            }
            _ => None,
        }
    }

    /// The variables of the loop, in the order of their PHIs.
    pub(super) fn find_all(editor: &Editor<'_>, current: &CanonicalLoop<'_>) -> SmallVec<InductionVariable, 4> {
        let phis = editor.phis(current.header).take(MAX_HEADER_PHIS);
        phis.filter_map(|phi| InductionVariable::match_phi(editor, current, phi)).collect()
    }

    fn match_phi(editor: &Editor<'_>, current: &CanonicalLoop<'_>, phi: Inst) -> Option<InductionVariable> {
        if editor.op(phi) != Op::Phi || editor.block_of(phi) != current.header {
            return None;
        }
        let (module, query, ty) = (editor.module, Query::of(editor), editor.ty(phi));
        let [start, next] = current.get_phi_inputs(editor, phi);
        let step: Value = if let Some(space) = ty.address_space() {
            let (layout, (base, offset)) = (module.layout(), query.constant_gep(next)?);
            let is_plain: bool =
                !layout.is_non_integral(space) && layout.index_bits(space) == layout.pointer_bits(space);
            (base == phi.into() && is_plain).then(|| module.const_int(module.index_type(ty), offset))?
        } else {
            query.match_commutative(BinaryOp::Add, next).find(|operands| operands[0] == phi.into())?[1]
        };
        let constant_step: Option<i64> = module.as_i64(step);
        let is_affine: bool = matches!(editor.ty(step).int_bits(), Some(2..=64))
            && constant_step != Some(0)
            && current.is_invariant(editor, step);
        is_affine.then_some(InductionVariable { phi, increment: next.as_inst()?, start, step, constant_step })
    }

    /// Whether the flags of the increment make the variable strictly monotonic as a signed or an unsigned number.
    pub(super) fn is_monotonic(&self, editor: &Editor<'_>, is_signed: bool) -> bool {
        let flags: InstFlags = editor.flags(self.increment);
        self.constant_step.is_some_and(|step| match is_signed {
            true => flags.contains(InstFlags::NSW),
            false => flags.contains(InstFlags::NUSW) || step > 0 && flags.contains(InstFlags::NUW),
        })
    }

    /// The integer type of the step.
    pub(super) fn get_step_type(&self, editor: &Editor<'_>) -> Type {
        editor.ty(self.step)
    }
}

/// A branch that stays in the loop exactly if `variable predicate bound`, for an invariant `bound`.
#[derive(Clone, Copy)]
pub(super) struct ExitTest {
    pub(super) block: Block,
    pub(super) exit: Block,
    pub(super) variable: InductionVariable,
    /// The constant step of `variable`.
    pub(super) step: i64,
    /// Whether the increment is compared, and not the PHI.
    pub(super) is_incremented: bool,
    pub(super) predicate: IntPredicate,
    pub(super) bound: Value,
}

impl ExitTest {
    /// The tests that execute in every iteration that reaches the latch, the last one first.
    pub(super) fn find_all(
        editor: &Editor<'_>,
        current: &CanonicalLoop<'_>,
        dominators: &DominatorTree,
    ) -> SmallVec<ExitTest, 2> {
        let blocks = std::iter::successors(Some(current.latch), |&block| dominators.immediate_dominator(block));
        let blocks = blocks.take_while(|&block| current.contains(block)).take(MAX_EXITING_BLOCKS);
        blocks.filter_map(|block| ExitTest::match_branch(editor, current, block)).collect()
    }

    fn match_branch(editor: &Editor<'_>, current: &CanonicalLoop<'_>, block: Block) -> Option<ExitTest> {
        let branch: Inst = get_terminator(editor, block);
        let (Op::Br, &[condition, if_true, if_false]) = (editor.op(branch), editor.operands(branch)) else {
            return None;
        };
        let (mut predicate, mut tested, mut bound) = Query::of(editor).icmp(condition)?;
        let (mut successor, mut exit) = (if_true.as_block()?, if_false.as_block()?);
        if current.contains(exit) {
            (predicate, successor, exit) = (predicate.inverse(), exit, successor);
        }
        if current.is_invariant(editor, tested) {
            (predicate, tested, bound) = (predicate.swapped(), bound, tested);
        }
        if !current.contains(successor) || current.contains(exit) || !current.is_invariant(editor, bound) {
            return None;
        }
        let variable: InductionVariable = InductionVariable::find(editor, current, tested)?;
        let (step, is_incremented) = (variable.constant_step?, tested != variable.phi.into());
        Some(ExitTest { block, exit, variable, step, is_incremented, predicate, bound })
    }

    /// Whether the test is `variable < bound` with the step 1, or `variable > bound` with the step -1.
    pub(super) fn is_strict_unit_step(&self) -> bool {
        self.step.unsigned_abs() == 1
            && self.predicate == get_strict_predicate(self.step > 0, self.predicate.is_signed())
    }

    /// Whether the test fails after a finite number of iterations, or the behaviour is undefined.
    pub(super) fn is_finite(&self, editor: &Editor<'_>) -> bool {
        self.is_strict_unit_step()
            || self.predicate == IntPredicate::Ne && self.step % 2 != 0
            || [false, true].into_iter().any(|is_signed| self.variable.is_monotonic(editor, is_signed))
    }
}

/// The predicate `<` if `is_less`, or else `>`.
pub(super) fn get_strict_predicate(is_less: bool, is_signed: bool) -> IntPredicate {
    let less: IntPredicate = if is_signed { IntPredicate::Slt } else { IntPredicate::Ult };
    if is_less { less } else { less.swapped() }
}

/// The predicate `<=` for `<`, and `>=` for `>`. Any other is unchanged.
pub(super) fn get_inclusive_predicate(predicate: IntPredicate) -> IntPredicate {
    use IntPredicate::{Sgt, Slt, Ugt, Ult};
    if matches!(predicate, Ult | Ugt | Slt | Sgt) { predicate.inverse().swapped() } else { predicate }
}
