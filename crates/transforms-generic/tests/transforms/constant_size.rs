//! A chain of instructions on a constant folds into constants of bounded depth and size.

use std::fmt::Write;

use ir_core::{BinaryOp, FunctionPass, InsertPoint, Report, Threads, Type};
use preisel_transforms_generic::{CallCombine, Simplify};

use crate::load_pre::apply;
use crate::{parse, print};

const CHAIN_LENGTH: usize = 600;
const ADDRESS: &str = "ptrtoint (ptr @g to i64)";

/// Checks a function that starts with `first` as `%v0`, and repeats `step`, in which `OLD` is the previous value and
/// `NEW` the next.
fn check_chain(first: &str, step: &str) {
    let mut text = format!("@g = global i8 0\ndeclare void @use(...)\ndefine void @f() {{\n%v0 = {first}\n");
    for index in 0..CHAIN_LENGTH {
        writeln!(text, "{}", step.replace("OLD", &format!("%v{index}")).replace("NEW", &format!("%v{}", index + 1)))
            .unwrap();
    }
    check_output_size(&(text + "ret void\n}\n"));
}

fn check_output_size(text: &str) {
    for pass in [&Simplify as &dyn FunctionPass, &CallCombine::default()] {
        let mut module = parse(text);
        apply(&mut module, pass, &mut Report::default());
        let output_size = print(&module).len();
        assert!(output_size < 2 * text.len() + 100_000, "{} printed {output_size} bytes", pass.name());
    }
}

#[test]
fn pointer_increments_are_bounded() {
    check_chain("getelementptr i8, ptr @g, i64 1", "NEW = getelementptr i8, ptr OLD, i64 1\nstore i8 1, ptr NEW");
    let step = format!("NEW = getelementptr i8, ptr OLD, i64 {ADDRESS}\nstore i8 1, ptr NEW");
    check_chain("getelementptr i8, ptr @g, i64 1", &step);
}

#[test]
fn arithmetic_is_bounded() {
    for step in ["NEW = add i64 OLD, OLD".to_owned(), format!("NEW = sub i64 {ADDRESS}, OLD")] {
        check_chain("ptrtoint ptr @g to i64", &format!("{step}\ncall void (...) @use(i64 NEW)"));
    }
}

#[test]
fn vector_arithmetic_is_bounded() {
    check_chain(
        &format!("insertelement <4 x i64> splat (i64 1), i64 {ADDRESS}, i32 0"),
        "NEW.sum = call i64 @llvm.vector.reduce.add(<4 x i64> OLD)
         NEW.lane = insertelement <4 x i64> poison, i64 NEW.sum, i32 0
         NEW = shufflevector <4 x i64> NEW.lane, <4 x i64> poison, <4 x i32> zeroinitializer
         call void (...) @use(<4 x i64> NEW)",
    );
}

#[test]
fn nested_aggregates_are_bounded() {
    const DEPTH: usize = 20;
    let (mut types, mut body) =
        ("%t0 = type { i8 }\n".to_owned(), "%v0 = insertvalue %t0 poison, i8 1, 0\n".to_owned());
    for inner in 0..DEPTH {
        let outer = inner + 1;
        writeln!(types, "%t{outer} = type {{ %t{inner}, %t{inner} }}").unwrap();
        writeln!(body, "%h{outer} = insertvalue %t{outer} poison, %t{inner} %v{inner}, 0").unwrap();
        writeln!(body, "%v{outer} = insertvalue %t{outer} %h{outer}, %t{inner} %v{inner}, 1").unwrap();
    }
    check_output_size(&format!("{types}define %t{DEPTH} @f() {{\n{body}ret %t{DEPTH} %v{DEPTH}\n}}\n"));
}

#[test]
fn builder_creates_instructions_past_the_limit() {
    let mut module = parse("@g = global i8 0\ndefine i64 @f() {\nret i64 0\n}\n");
    let global = module.find_global("g").unwrap();
    module.edit(module.find_global("f").unwrap(), |editor| {
        let ret = editor.all_insts().next().unwrap();
        let mut builder = editor.builder(InsertPoint::Before(ret));
        let address = builder.reinterpret(global.into(), Type::I64);
        assert!(builder.binary(BinaryOp::Add, address, address).is_constant());
        let sum = (0..CHAIN_LENGTH).fold(address, |sum, _| builder.binary(BinaryOp::Add, sum, sum));
        assert!(!sum.is_constant());
        builder.set_operand(ret, 0, sum);
    });
    ir_analysis::verify(&module, Threads::ONE).unwrap();
    assert!(print(&module).len() < 100_000);
}
