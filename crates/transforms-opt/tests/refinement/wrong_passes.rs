//! The harness refutes passes that are deliberately wrong, and accepts their correct forms.

use ir_core::{BinaryOp, Editor, FunctionPass, InstFlags, Op, Pass, PassError, Report};
use refinement::generate::{Family, generate_module};
use refinement::parse_module;

use crate::harness::{Source, Statistics};

/// Rewrites `sub x, C` to `add x, -C`. For the minimum `C`, `nsw` does not hold for the result.
struct SubToAdd {
    kept_flags: InstFlags,
}

impl FunctionPass for SubToAdd {
    fn name(&self) -> &str {
        "sub-to-add"
    }

    fn run(&self, editor: &mut Editor<'_>, _: &mut Report) -> Result<bool, PassError> {
        for inst in Vec::from_iter(editor.all_insts().filter(|&inst| editor.op(inst) == Op::Binary(BinaryOp::Sub))) {
            let Some(constant) = editor.module.as_int(editor.operand(inst, 1)) else { continue };
            let (negated, flags) = (editor.module.const_apint(-&constant), editor.flags(inst) & self.kept_flags);
            editor.set_op(inst, Op::Binary(BinaryOp::Add));
            editor.set_operand(inst, 1, negated);
            editor.set_flags(inst, flags);
        }
        Ok(true)
    }
}

fn check_sub_to_add(text: &str, origin: String, kept_flags: InstFlags) -> Result<(), String> {
    let source = Source::new(parse_module(text), origin, vec!["f".to_owned()]);
    source.check_pass(&Pass::Function(Box::new(SubToAdd { kept_flags })), &mut Statistics::default()).map(|_| ())
}

#[test]
fn a_pass_that_keeps_nsw_is_refuted_with_both_functions() {
    let text = "define i3 @f(i3 %a) {\n  %r = sub nsw i3 %a, -4\n  ret i3 %r\n}";
    assert_eq!(check_sub_to_add(text, "seed 7".to_owned(), InstFlags::empty()), Ok(()));
    let message = check_sub_to_add(text, "seed 7".to_owned(), InstFlags::NSW).unwrap_err();
    for expected in
        ["seed 7, pass sub-to-add: @f is not refined", "Integer(4)", "sub nsw i3 %a, -4", "add nsw i3 %a, -4"]
    {
        assert!(message.contains(expected), "expected `{expected}` in\n{message}");
    }
}

#[test]
fn generated_functions_expose_a_pass_that_keeps_nsw() {
    let is_refuted = |seed: u64| {
        let text = generate_module(Family::StraightLine, seed);
        text.contains("sub nsw") && check_sub_to_add(&text, format!("seed {seed}"), InstFlags::NSW).is_err()
    };
    assert!((0..2000).any(is_refuted));
}

#[test]
fn most_inputs_of_generated_functions_are_defined() {
    for family in Family::ALL {
        let count_inputs = |seed| {
            let source =
                Source::new(parse_module(&generate_module(family, seed)), format!("seed {seed}"), vec!["f".to_owned()]);
            source.specifications[0].count_defined_inputs() as f64 / source.specifications[0].count_inputs() as f64
        };
        let defined_fraction = (0..30).map(count_inputs).sum::<f64>() / 30.0;
        assert!(defined_fraction > 0.4, "{family:?}: {defined_fraction}");
    }
}
