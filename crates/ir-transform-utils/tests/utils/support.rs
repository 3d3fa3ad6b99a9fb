//! What the tests share.

use ir_core::{
    Block, Editor, Function, FunctionPass, Inst, Module, Pass, PassContext, PassError, Report, Scheduling, Threads,
};
use refinement::{Specification, Verdict, enumerate_inputs, parse_module, print_module};

#[track_caller]
pub fn assert_valid(module: &Module) {
    ir_analysis::verify(module, Threads::ONE).unwrap_or_else(|error| panic!("{error}\n{}", print_module(module)));
}

#[track_caller]
pub fn parse_valid(text: &str) -> Module {
    let module = parse_module(text);
    assert_valid(&module);
    module
}

/// Edits the function `@f`, and verifies the module.
#[track_caller]
pub fn edit_f<R>(module: &mut Module, edit: impl FnOnce(&mut Editor<'_>) -> R) -> R {
    let result = module.edit(module.find_global("f").unwrap(), edit);
    assert_valid(module);
    result
}

pub fn find_inst(function: &Function, name: &str) -> Inst {
    function.all_insts().find(|&inst| function.name(inst) == name.as_bytes()).unwrap()
}

pub fn find_block(function: &Function, name: &str) -> Block {
    function.blocks().find(|&block| function.name(block) == name.as_bytes()).unwrap()
}

#[track_caller]
pub fn assert_contains(module: &Module, expected: &str) {
    let text = print_module(module);
    assert!(text.contains(expected), "expected `{expected}` in\n{text}");
}

/// Asserts that `@f` has no counterexample to refinement in either direction. Returns whether that is decided.
#[track_caller]
pub fn assert_equivalent(original: &Module, changed: &Module) -> bool {
    [(original, changed), (changed, original)].map(|(source, target)| {
        match Specification::new(source, "f", enumerate_inputs(source, "f", 16)).check(target) {
            Verdict::Refines => true,
            Verdict::Undecided { .. } => false,
            Verdict::Refuted(cause) | Verdict::TargetTimeout(cause) => {
                panic!("{cause}\n{}\n{}", print_module(source), print_module(target))
            }
        }
    }) == [true; 2]
}

pub struct ClosurePass<F> {
    pub name: &'static str,
    pub scheduling: Scheduling,
    pub is_required: bool,
    pub run: F,
}

pub trait PassBody: Fn(&mut Editor<'_>, &mut Report, PassContext<'_>) -> Result<bool, PassError> + Send + Sync {}

impl<F: Fn(&mut Editor<'_>, &mut Report, PassContext<'_>) -> Result<bool, PassError> + Send + Sync> PassBody for F {}

impl<F: PassBody> FunctionPass for ClosurePass<F> {
    fn name(&self) -> &str {
        self.name
    }

    fn run(&self, editor: &mut Editor<'_>, report: &mut Report) -> Result<bool, PassError> {
        self.run_with_context(editor, report, PassContext::new(&mut Default::default()))
    }

    fn run_with_context(
        &self,
        editor: &mut Editor<'_>,
        report: &mut Report,
        context: PassContext<'_>,
    ) -> Result<bool, PassError> {
        (self.run)(editor, report, context)
    }

    fn is_required(&self) -> bool {
        self.is_required
    }

    fn scheduling(&self) -> Scheduling {
        self.scheduling
    }
}

/// A pass that skips `optnone` functions.
pub fn create_pass(
    name: &'static str,
    scheduling: Scheduling,
    run: impl Fn(&mut Editor<'_>, &mut Report, PassContext<'_>) -> Result<bool, PassError> + Send + Sync + 'static,
) -> Pass {
    Pass::Function(Box::new(ClosurePass { name, scheduling, is_required: false, run }))
}
