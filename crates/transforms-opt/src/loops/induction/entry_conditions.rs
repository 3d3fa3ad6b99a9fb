//! Proves comparisons of invariant values from the branches that guard a loop.

use ir_analysis::{FunctionAnalyses, Query};
use ir_core::{BinaryOp, Block, Editor, IntPredicate, Intrinsic, Op, Value};

use super::get_inclusive_predicate;
use crate::loops::canonical_form::{CanonicalLoop, get_terminator};

/// How many dominators of the preheader are searched for a guard.
const MAX_GUARD_BLOCKS: usize = 12;
/// How many levels of `and` and `or` in a guard are searched.
const MAX_CONDITION_DEPTH: u32 = 2;

/// A predicate with its left and right operand.
type Comparison = (IntPredicate, Value, Value);

/// Whether `comparison` holds at the end of the preheader, unless an operand is poison.
pub(in crate::loops) fn is_known_on_entry(
    editor: &Editor<'_>,
    analyses: &FunctionAnalyses,
    current: &CanonicalLoop<'_>,
    comparison: Comparison,
) -> bool {
    let query: Query<'_> = Query::of(editor).at(analyses, current.get_entry_branch(editor));
    let (predicate, left, right) = comparison;
    if let Some(result) = query.evaluate_icmp(predicate, left, right) {
        return result;
    }
    let (cfg, dominators) = (analyses.cfg(editor), analyses.dominators(editor));
    let is_guarded = |block: Block| {
        let &[source] = cfg.predecessors(block) else { return false };
        let branch = get_terminator(editor, source);
        matches!((editor.op(branch), editor.operands(branch)), (Op::Br, &[condition, if_true, _])
            if condition_implies(query, condition, if_true == block.into(), comparison, MAX_CONDITION_DEPTH))
    };
    let blocks = std::iter::successors(Some(current.preheader), |&block| dominators.immediate_dominator(block));
    holds_by_definition(query, comparison) || blocks.take(MAX_GUARD_BLOCKS).any(is_guarded)
}

/// Matches `min(x, y) <= x`, and `x - 1 < x` for a nonzero `x`.
fn holds_by_definition(query: Query<'_>, (predicate, left, right): Comparison) -> bool {
    let is_minimum = |intrinsic| query.match_intrinsic(intrinsic, left).is_some_and(|args| args.contains(&right));
    let is_decrement = || {
        query.binary(BinaryOp::Add, left).is_some_and(|[value, step]| value == right && query.is_int(step, -1))
            && query.is_non_zero(right)
    };
    match predicate {
        IntPredicate::Ule => is_minimum(Intrinsic::UMIN) || is_decrement(),
        IntPredicate::Sle => is_minimum(Intrinsic::SMIN),
        IntPredicate::Ult => is_decrement(),
        _ => false,
    }
}

/// Whether `expected` holds if `condition` has the value `is_true`.
fn condition_implies(query: Query<'_>, condition: Value, is_true: bool, expected: Comparison, depth: u32) -> bool {
    if let Some((predicate, left, right)) = query.icmp(condition) {
        let predicate: IntPredicate = if is_true { predicate } else { predicate.inverse() };
        return [(predicate, left, right), (predicate.swapped(), right, left)].into_iter().any(|known| {
            (known.1, known.2) == (expected.1, expected.2)
                && (known.0 == expected.0 || get_inclusive_predicate(known.0) == expected.0)
        });
    }
    let parts: Option<[Value; 2]> = query.logical(is_true, condition).filter(|_| depth > 0);
    parts.into_iter().flatten().any(|part| condition_implies(query, part, is_true, expected, depth - 1))
}
