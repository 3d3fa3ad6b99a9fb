//! Folds of `br`, `switch` and `freeze`, and the sinking of instructions into the block of their user.

use ir_analysis::{Fold, FoldCx, Query};
use ir_core::BinaryOp::{Add, Sub, Xor};
use ir_core::{ApInt, Block, Editor, InsertPoint, Inst, Op, Report, Use, Value};
use ir_transform_utils::erase_dead_recursively;

use super::emit::{NO_FLAGS, swap_branch_weights};
use super::patterns::{Patterns, never_creates_poison, truncate_losslessly};

/// br !c, a, b -> br c, b, a, in the whole function. Reordering successors invalidates the cached analyses, so this is
/// no fold. Returns whether the function changed.
pub(super) fn invert_negated_branches(editor: &mut Editor<'_>, report: &mut Report) -> bool {
    let mut negations: Vec<Inst> = Vec::new();
    let mut next_block: Option<Block> = editor.entry();
    while let Some(block) = next_block {
        next_block = editor.next_block(block);
        if let Some(branch) = editor.terminator(block).filter(|&inst| editor.op(inst) == Op::Br)
            && let &[condition, if_true, if_false] = editor.operands(branch)
            && let Some(negation) = condition.as_inst()
            && let Some(inverse) = Query::of(editor).match_not(condition)
        {
            for (index, operand) in [inverse, if_false, if_true].into_iter().enumerate() {
                editor.set_operand(branch, index, operand);
            }
            swap_branch_weights(editor, branch);
            report.count("branches inverted");
            negations.push(negation);
        }
    }
    let is_changed: bool = !negations.is_empty();
    erase_dead_recursively(editor, &mut negations);
    is_changed
}

/// switch f(x) -> switch x, if `f` is injective and every case has a preimage
pub(super) fn fold_switch(cx: &mut FoldCx<'_>, switch: Inst) -> Option<Fold> {
    let (q, condition) = (cx.query(), cx.operand(switch, 0));
    let map_cases = |find_preimage: &dyn Fn(&ApInt) -> Option<ApInt>| -> Option<Vec<ApInt>> {
        cx.operands(switch)[2..].iter().step_by(2).map(|&case| find_preimage(&q.int(case)?)).collect()
    };
    let (x, cases): (Value, Vec<ApInt>) = if let Some((x, offset)) = q.match_with_int(Add, condition) {
        (x, map_cases(&|case| Some(case - &offset))?)
    } else if let Some((x, mask)) = q.match_with_int(Xor, condition) {
        (x, map_cases(&|case| Some(case ^ &mask))?)
    } else if let Some([minuend, x]) = q.binary(Sub, condition) {
        let minuend: ApInt = q.int(minuend)?;
        (x, map_cases(&|case| Some(&minuend - case))?)
    } else {
        let (x, signed) = q.match_extension(condition)?;
        (x, map_cases(&|case| truncate_losslessly(case, q.width(x), signed))?)
    };
    cx.replace_operand(switch, 0, x);
    for (index, case) in cases.into_iter().enumerate() {
        let case: Value = cx.module.const_apint(case);
        cx.set_operand(switch, 2 + 2 * index, case);
    }
    Fold::changed("SwitchOnOperand")
}

pub(super) fn fold_freeze(cx: &mut FoldCx<'_>, freeze: Inst) -> Option<Fold> {
    let (q, ty, source) = (cx.query(), cx.ty(freeze), cx.operand(freeze, 0));
    if q.is_well_defined(source, &[]) {
        return Fold::replace("WellDefined", source);
    } else if q.module.is_undef_or_poison(source) && (super::casts::is_numeric(q, ty) || ty.is_ptr()) {
        return Fold::replace("FrozenUndef", q.module.zero(ty));
    }
    // freeze(f(x, C)) -> f(freeze(x), C), which exposes `f` to the users
    let (op, &[x, constant]) = cx.defining_op(source)? else { return None };
    (never_creates_poison(op) && q.has_one_use(source) && constant.is_constant() && q.is_well_defined(constant, &[]))
        .then_some(())?;
    let frozen: Value = cx.freeze(x);
    Fold::replace("FrozenOperand", cx.fold_or_create_inst(op, NO_FLAGS, ty, &[frozen, constant]))
}

/// Moves `inst`, which neither accesses memory nor has side effects, into the block of its only user, if that block
/// ends in `unreachable`, or its only predecessor is the block of `inst` and has another successor.
pub(super) fn sink_into_successor(cx: &mut FoldCx<'_>, inst: Inst) -> Option<Fold> {
    let Use { user, index } = cx.only_use(inst)?;
    let (block, destination) = (cx.block_of(inst), cx.block_of(user));
    (block != destination && cx.op(user) != Op::Phi).then_some(())?;
    let is_conditional: bool =
        cx.terminator(block).is_some_and(|end| matches!(cx.op(end), Op::Br | Op::Switch) && cx.operands(end).len() > 2);
    let is_cold: bool = cx.terminator(destination).is_some_and(|end| cx.op(end) == Op::Unreachable);
    (is_cold || is_conditional && cx.predecessors(destination).eq([block])).then_some(())?;
    // Erasing the original salvages the debug records that the copy does not dominate.
    let position = InsertPoint::BeforeDebugRecords(
        cx.first_non_phi(destination).filter(|&first| !cx.op(first).is_exception_pad())?,
    );
    let copy: Inst = cx.insert_copy(position, inst);
    cx.take_name(copy.into(), inst);
    cx.set_operand(user, index, copy);
    Fold::erase("Sunk")
}
