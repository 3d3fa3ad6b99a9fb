//! Folds the comparisons of an induction variable that its start and the exit tests decide.
//!
//! A bound holds by induction: the guard of the loop proves it for the start, and the exit test for each back edge.

use ir_analysis::Query;
use ir_core::{Editor, Inst, InstFlags, IntPredicate, RemarkKind, Value};
use smallvec::SmallVec;

use super::Simplifier;
use crate::loops::induction::{
    ExitTest, InductionVariable, get_inclusive_predicate, get_strict_predicate, is_known_on_entry,
};

/// The maximum number of comparisons of one value that are examined.
const MAX_COMPARISONS: usize = 16;

/// States that `value predicate limit` holds in every iteration, for an invariant `limit`.
#[derive(Clone, Copy)]
struct Bound {
    value: Inst,
    predicate: IntPredicate,
    limit: Value,
}

impl Simplifier<'_> {
    pub(super) fn fold_comparisons(&mut self, editor: &mut Editor<'_>) -> bool {
        let tests = ExitTest::find_all(editor, &self.current, &self.analyses.dominators(editor));
        let mut is_changed: bool = false;
        let mut results: SmallVec<(Inst, bool), 4> = SmallVec::new();
        for variable in InductionVariable::find_all(editor, &self.current) {
            let mut bounds: SmallVec<Bound, 8> = SmallVec::new();
            for test in tests.iter().filter(|test| test.variable.phi == variable.phi) {
                let flags: InstFlags =
                    self.add_exit_bounds(editor, test, &mut bounds) | editor.flags(variable.increment);
                if flags != editor.flags(variable.increment) {
                    editor.set_flags(variable.increment, flags);
                    self.report.count("wrap flags inferred");
                    is_changed = true;
                }
            }
            self.add_start_bounds(editor, &variable, &mut bounds);
            for value in [variable.phi, variable.increment] {
                let comparisons = editor.users(value).filter_map(|user| self.match_comparison(editor, user, value));
                for (user, predicate, limit) in comparisons.take(MAX_COMPARISONS) {
                    let holds = |predicate| self.is_implied(editor, &bounds, Bound { value, predicate, limit });
                    if holds(predicate) {
                        results.push((user, true));
                    } else if holds(predicate.inverse()) {
                        results.push((user, false));
                    }
                }
            }
        }
        for &(comparison, result) in &results {
            let message = || format!("the comparison of the induction variable is always {result}");
            self.report.remark(RemarkKind::Passed, "FoldedComparison", editor, comparison, message);
            self.report.count("comparisons folded");
            editor.replace_and_erase(comparison, if result { Value::TRUE } else { Value::FALSE });
        }
        is_changed || !results.is_empty()
    }

    /// Matches `user` against a comparison in the loop of `value`, on the left, with an invariant limit.
    pub(super) fn match_comparison(
        &self,
        editor: &Editor<'_>,
        user: Inst,
        value: Inst,
    ) -> Option<(Inst, IntPredicate, Value)> {
        let (predicate, left, right) = Query::of(editor).icmp(user.into())?;
        let (predicate, limit) = if left == value.into() { (predicate, right) } else { (predicate.swapped(), left) };
        (self.current.contains(editor.block_of(user)) && self.current.is_invariant(editor, limit))
            .then_some((user, predicate, limit))
    }

    fn is_known(&self, editor: &Editor<'_>, predicate: IntPredicate, left: Value, right: Value) -> bool {
        is_known_on_entry(editor, self.analyses, &self.current, (predicate, left, right))
    }

    /// Adds the bounds that `test` implies, and returns the wrap flags that they prove for the increment.
    fn add_exit_bounds(&self, editor: &Editor<'_>, test: &ExitTest, bounds: &mut SmallVec<Bound, 8>) -> InstFlags {
        let ExitTest { variable: InductionVariable { phi, increment, start, .. }, step, bound: limit, .. } = *test;
        let mut flags: InstFlags = InstFlags::empty();
        if step.unsigned_abs() != 1 || test.predicate != IntPredicate::Ne && !test.is_strict_unit_step() {
            if test.is_incremented
                && !test.predicate.is_equality()
                && self.is_known(editor, test.predicate, start, limit)
            {
                bounds.push(Bound { value: phi, predicate: test.predicate, limit });
            }
            return flags;
        }
        for (is_signed, flag) in [(false, InstFlags::NUW), (true, InstFlags::NSW)] {
            let strict: IntPredicate = get_strict_predicate(step > 0, is_signed);
            let inclusive: IntPredicate = get_inclusive_predicate(strict);
            let predicate: IntPredicate = if test.is_incremented { strict } else { inclusive };
            if ![IntPredicate::Ne, strict].contains(&test.predicate) || !self.is_known(editor, predicate, start, limit)
            {
                continue;
            }
            bounds.push(Bound { value: phi, predicate, limit });
            bounds.push(Bound { value: phi, predicate: inclusive.swapped(), limit: start });
            if test.is_incremented {
                bounds.push(Bound { value: increment, predicate: inclusive, limit });
                if editor.ty(phi).is_int() && (is_signed || step > 0) {
                    flags |= flag;
                }
            }
        }
        flags
    }

    /// Adds the bounds that the wrap flags imply, and the unsigned bounds of a value that is never negative.
    fn add_start_bounds(&self, editor: &Editor<'_>, variable: &InductionVariable, bounds: &mut SmallVec<Bound, 8>) {
        use IntPredicate::{Sge, Sgt, Sle, Slt, Ule, Ult};
        for is_signed in [false, true].into_iter().filter(|&is_signed| variable.is_monotonic(editor, is_signed)) {
            let strict: IntPredicate = get_strict_predicate(variable.constant_step < Some(0), is_signed);
            bounds.push(Bound {
                value: variable.phi,
                predicate: get_inclusive_predicate(strict),
                limit: variable.start,
            });
            bounds.push(Bound { value: variable.increment, predicate: strict, limit: variable.start });
        }
        for value in [variable.phi, variable.increment].into_iter().filter(|&value| editor.ty(value).is_int()) {
            let zero: Value = editor.module.zero(editor.ty(value));
            let is_non_negative = |bound: &Bound| {
                bound.value == value
                    && matches!(bound.predicate, Sge | Sgt)
                    && self.is_known(editor, Sge, bound.limit, zero)
            };
            if !bounds.iter().any(is_non_negative) {
                continue;
            }
            for index in 0..bounds.len() {
                let bound: Bound = bounds[index];
                if bound.value == value && matches!(bound.predicate, Slt | Sle) {
                    bounds.push(Bound { predicate: if bound.predicate == Slt { Ult } else { Ule }, ..bound });
                }
            }
        }
    }

    /// Whether `expected` follows from one of `bounds` by transitivity.
    fn is_implied(&self, editor: &Editor<'_>, bounds: &[Bound], expected: Bound) -> bool {
        bounds.iter().filter(|known| known.value == expected.value).any(|known| {
            let inclusive: IntPredicate = get_inclusive_predicate(known.predicate);
            let strict: IntPredicate = inclusive.inverse().swapped();
            let needs_strict: bool = expected.predicate != inclusive && known.predicate != strict;
            [strict, inclusive, IntPredicate::Ne].contains(&expected.predicate)
                && self.is_known(editor, if needs_strict { strict } else { inclusive }, known.limit, expected.limit)
        })
    }
}
