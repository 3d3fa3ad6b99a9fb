//! `lower-expect`: turns `llvm.expect` into the weights of the branches that depend on it.

use ir_analysis::Query;
use ir_core::{ApInt, Editor, Inst, Intrinsic, Md, MdKind, Op, Type, Value};
use ir_transform_utils::{Optimization, OptimizationContext, impl_function_pass};
use smallvec::SmallVec;

/// The weight of the expected successor; each other has weight 1.
const LIKELY_WEIGHT: u32 = 2000;
/// How many operations on constants may be between the call and a branch.
const MAX_DEPTH: u32 = 4;

/// The pass `lower-expect`.
pub(super) struct LowerExpect;

impl_function_pass!(LowerExpect);

impl Optimization for LowerExpect {
    const NAME: &'static str = "lower-expect";
    type Scratch = ();

    fn optimize(&self, editor: &mut Editor<'_>, context: OptimizationContext<'_, ()>) -> bool {
        let is_expectation = |&inst: &Inst| {
            let intrinsic: Option<Intrinsic> = Query::of(editor).match_intrinsic_call(inst.into()).map(|found| found.0);
            matches!(intrinsic, Some(Intrinsic::EXPECT | Intrinsic::EXPECT_WITH_PROBABILITY))
                && !editor.op(inst).is_terminator()
        };
        let calls: Vec<Inst> = editor.insts_since(0).filter(is_expectation).collect();
        for &call in &calls {
            let (value, expected) = (editor.operand(call, 1), editor.operand(call, 2));
            let probability = editor.call(call).and_then(|call| editor.module.as_float(*call.args.get(2)?));
            if expected.is_constant() {
                annotate_users(editor, call, expected, probability.map(|bits| f64::from_bits(bits as u64)), MAX_DEPTH);
            }
            editor.replace_and_erase(call, value);
            context.report.count("expectations lowered");
        }
        !calls.is_empty()
    }
}

/// Adds weights to the branches on `inst`, whose value is `expected` with `probability`.
fn annotate_users(editor: &mut Editor<'_>, inst: Inst, expected: Value, probability: Option<f64>, depth: u32) {
    for used in editor.uses(inst).collect::<SmallVec<_, 4>>() {
        let (user, operands) = (used.user, editor.operands(used.user));
        match editor.op(user) {
            Op::Br | Op::Select if used.index == 0 && editor.ty(inst) == Type::I1 => {
                set_weights(editor, user, 2, usize::from(expected != Value::TRUE), probability);
            }
            Op::Switch if used.index == 0 => {
                let case: Option<usize> = operands[2..].iter().step_by(2).position(|&case| case == expected);
                set_weights(editor, user, operands.len() / 2, case.map_or(0, |case| case + 1), probability);
            }
            op @ (Op::ICmp(_) | Op::Cast(_) | Op::Binary(_)) if depth > 0 => {
                let mut operands: SmallVec<Value, 2> = operands.into();
                operands[used.index] = expected;
                let folded = operands
                    .iter()
                    .all(|operand| operand.is_constant())
                    .then(|| Query::of(editor).fold_constants(op, editor.flags(user), editor.ty(user), &operands));
                if let Some(expected) = folded.flatten() {
                    annotate_users(editor, user, expected, probability, depth - 1);
                }
            }
            _ => {}
        }
    }
}

fn set_weights(editor: &mut Editor<'_>, inst: Inst, count: usize, likely_index: usize, probability: Option<f64>) {
    if count < 2 {
        return;
    }
    let scale = |probability: f64| (probability.clamp(0.0, 1.0) * f64::from(i32::MAX - 1)) as u32 + 1;
    let (likely, unlikely) = probability.map_or((LIKELY_WEIGHT, 1), |probability| {
        (scale(probability), scale((1.0 - probability) / (count - 1) as f64))
    });
    let module = editor.module;
    let create_weight = |index: usize| {
        module.md_constant(
            module.const_apint(ApInt::new(32, if index == likely_index { likely } else { unlikely }.into())),
        )
    };
    let header = ["branch_weights", "expected"].map(|text| module.md_string(text));
    let operands: Vec<Md> = header.into_iter().chain((0..count).map(create_weight)).collect();
    editor.set_attachment(inst, MdKind::PROF, module.md_tuple(&operands));
}
