//! The form of a function pass that uses the worker's analyses and scratch tables.

use ir_analysis::FunctionAnalyses;
use ir_core::{CalleeProvider, Editor, PassContext, Report, Scheduling};

/// A function pass that cannot fail. [`impl_function_pass!`](crate::impl_function_pass)
/// makes it a [`FunctionPass`](ir_core::FunctionPass).
pub trait Optimization: Send + Sync {
    /// The name in `-passes` and in remarks.
    const NAME: &'static str;

    /// [`Scheduling::BottomUp`] for a pass that reads callees.
    const SCHEDULING: Scheduling = Scheduling::Sequence;

    /// Whether the pass also runs on `optnone` functions.
    const IS_REQUIRED: bool = false;

    /// Tables that each worker keeps from one function to the next. The pass clears them itself.
    type Scratch: Default + 'static;

    /// Transforms the function of `editor`, and returns whether it changed.
    fn optimize(&self, editor: &mut Editor<'_>, context: OptimizationContext<'_, Self::Scratch>) -> bool;
}

/// The arguments of [`Optimization::optimize`].
pub struct OptimizationContext<'a, S> {
    /// Receives remarks and statistics.
    pub report: &'a mut Report,
    /// The analyses, which are shared with the other passes of the sequence.
    pub analyses: &'a FunctionAnalyses,
    /// The worker's tables for this pass.
    pub scratch: &'a mut S,
    /// The functions that the pass may read.
    pub callees: &'a dyn CalleeProvider,
}

/// Runs `pass` with the analyses and the scratch tables of `context`, and returns whether the function changed.
pub fn run_optimization<P: Optimization>(
    pass: &P,
    editor: &mut Editor<'_>,
    report: &mut Report,
    context: PassContext<'_>,
) -> bool {
    let (analyses, scratch) = context.state.get_pair::<FunctionAnalyses, P::Scratch>();
    analyses.clear_conditions();
    pass.optimize(editor, OptimizationContext { report, analyses, scratch, callees: context.callees })
}

/// Implements [`FunctionPass`](ir_core::FunctionPass) for each of the given [`Optimization`] types.
#[macro_export]
macro_rules! impl_function_pass {
    ($($pass:ty),+) => {$(
        const _: () = {
            use $crate::ir_core::{Editor, FunctionPass, PassContext, PassError, Report, Scheduling, WorkerState};

            impl FunctionPass for $pass {
                fn name(&self) -> &str {
                    <Self as $crate::Optimization>::NAME
                }

                fn run(&self, editor: &mut Editor<'_>, report: &mut Report) -> Result<bool, PassError> {
                    editor.run_pass(self, report, PassContext::new(&mut WorkerState::default()))
                }

                fn run_with_context(
                    &self,
                    editor: &mut Editor<'_>,
                    report: &mut Report,
                    context: PassContext<'_>,
                ) -> Result<bool, PassError> {
                    Ok($crate::run_optimization(self, editor, report, context))
                }

                fn is_required(&self) -> bool {
                    <Self as $crate::Optimization>::IS_REQUIRED
                }

                fn scheduling(&self) -> Scheduling {
                    <Self as $crate::Optimization>::SCHEDULING
                }
            }
        };
    )+};
}
