//! `lower-constant-intrinsics`: gives `llvm.is.constant` and `llvm.objectsize` their results, once inlining is done.

use ir_analysis::Query;
use ir_core::{Editor, Inst, Intrinsic, Value};
use ir_transform_utils::{Optimization, OptimizationContext, impl_function_pass};

/// The pass `lower-constant-intrinsics`.
pub(super) struct LowerConstantIntrinsics;

impl_function_pass!(LowerConstantIntrinsics);

impl Optimization for LowerConstantIntrinsics {
    const NAME: &'static str = "lower-constant-intrinsics";
    type Scratch = ();

    fn optimize(&self, editor: &mut Editor<'_>, context: OptimizationContext<'_, ()>) -> bool {
        let is_candidate = |&inst: &Inst| {
            let intrinsic: Option<Intrinsic> = Query::of(editor).match_intrinsic_call(inst.into()).map(|found| found.0);
            matches!(intrinsic, Some(Intrinsic::IS_CONSTANT | Intrinsic::OBJECTSIZE))
                && !editor.op(inst).is_terminator()
        };
        let calls: Vec<Inst> = editor.insts_since(0).filter(is_candidate).collect();
        for &call in &calls {
            let query = Query::of(editor);
            let value: Value = query.simplify(call).unwrap_or_else(|| match query.match_intrinsic_call(call.into()) {
                Some((Intrinsic::OBJECTSIZE, args)) => {
                    query.module.const_int(query.ty(call), if args[1] == Value::TRUE { 0 } else { -1 })
                }
                _ => Value::FALSE,
            });
            editor.replace_and_erase(call, value);
            context.report.count("calls lowered");
        }
        !calls.is_empty()
    }
}
