//! A salvaged debug record computes the value of the erased instructions, whatever the upper bits of the registers.

use std::fmt::Write;

use fastrand::Rng;
use ir_core::{DwarfSet, Editor, MetadataOperand, Module, Report, Value};
use preisel_transforms_generic::{Dce, Simplify};

use crate::load_pre::apply;
use crate::{parse, print};

const DEBUG_INFO: &str = "
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1)
!1 = !DIFile(filename: \"test.c\", directory: \".\")
!2 = !{i32 2, !\"Debug Info Version\", i32 3}
!3 = distinct !DISubprogram(name: \"f\", spFlags: DISPFlagDefinition, unit: !0)
!4 = !DILocalVariable(name: \"v\", scope: !3)
!5 = !DILocation(line: 1, scope: !3)
";
const BINARY_OPS: [&str; 13] =
    ["add", "sub", "mul", "and", "or", "xor", "shl", "lshr", "ashr", "sdiv", "srem", "udiv", "urem"];
const PREDICATES: [&str; 10] = ["eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"];

fn create_module(parameters: &str, body: &str) -> Module {
    parse(&format!("define void @f({parameters}) !dbg !3 {{\n{body}ret void\n}}\n{DEBUG_INFO}"))
}

fn format_record(ty: &str, value: &str) -> String {
    format!("#dbg_value({ty} {value}, !4, !DIExpression(), !5)\n")
}

/// Returns a body that computes a value from `%x` and `%y` for one debug record, and the width of that value.
fn generate_body(rng: &mut Rng, bits: u32) -> (String, u32) {
    let (mut body, mut last) = (String::new(), "%x".to_owned());
    let choose_operand = |rng: &mut Rng| if rng.bool() { "%y".to_owned() } else { rng.i8(-9..9).to_string() };
    for index in 0..rng.usize(1..3) {
        let (op, other) = (rng.choice(BINARY_OPS).unwrap(), choose_operand(rng));
        let [left, right] = if rng.bool() { [&last, &other] } else { [&other, &last] };
        writeln!(body, "%v{index} = {op} i{bits} {left}, {right}").unwrap();
        last = format!("%v{index}");
    }
    let (definition, ty, result_bits) = match rng.u8(..3) {
        0 => (
            format!("icmp {} i{bits} {last}, {}", rng.choice(PREDICATES).unwrap(), choose_operand(rng)),
            "i1".into(),
            1,
        ),
        1 => (
            format!("getelementptr [3 x i16], ptr null, i{bits} {last}, i{bits} {}", choose_operand(rng)),
            "ptr".into(),
            64,
        ),
        _ => (format!("add i{bits} {last}, 0"), format!("i{bits}"), bits),
    };
    (format!("{body}%result = {definition}\n{}", format_record(&ty, "%result")), result_bits)
}

/// Evaluates the first record of the function as a debugger does; `None` if its location is `poison`.
fn evaluate_record(editor: &Editor<'_>, registers: [u64; 2]) -> Option<u64> {
    let (module, record) = (editor.module, editor.all_insts().flat_map(|inst| editor.records(inst)).next()?);
    let read = |value: Value| {
        let register = (0..2).find(|&index| editor.arg(index) == value).map(|index| registers[index]);
        register.or_else(|| module.as_u64(value)).or_else(|| module.is_zero(value).then_some(0))
    };
    let (mut stack, values) = match editor.get_metadata_operand(record.value?) {
        MetadataOperand::Value(value) => (vec![read(value)?], &[][..]),
        MetadataOperand::ArgList(values) => (Vec::new(), values),
        MetadataOperand::Md(_) => return None,
    };
    for operation in module.node(record.expression)?.operations() {
        let name = DwarfSet::Operation.name(operation.code).unwrap().strip_prefix("DW_OP_").unwrap();
        let result = match (name, operation.arguments()) {
            ("stack_value", _) => continue,
            ("LLVM_arg", &[index]) => read(values[index as usize])?,
            ("constu" | "consts", &[constant]) => constant,
            ("plus_uconst", &[addend]) => stack.pop().unwrap().wrapping_add(addend),
            ("over", _) => stack[stack.len() - 2],
            _ => {
                let (right, left) = (stack.pop().unwrap(), stack.pop().unwrap());
                evaluate_binary(name, left as i64, right as i64) as u64
            }
        };
        stack.push(result);
    }
    assert_eq!(stack.len(), 1);
    stack.pop()
}

fn evaluate_binary(name: &str, left: i64, right: i64) -> i64 {
    match name {
        "plus" => left.wrapping_add(right),
        "minus" => left.wrapping_sub(right),
        "mul" => left.wrapping_mul(right),
        "div" => left.checked_div(right).unwrap_or(0),
        "mod" => left.checked_rem(right).unwrap_or(0),
        "and" => left & right,
        "or" => left | right,
        "xor" => left ^ right,
        "shl" => left.unbounded_shl(right.try_into().unwrap_or(64)),
        "shr" => (left as u64).unbounded_shr(right.try_into().unwrap_or(64)) as i64,
        "shra" => left.unbounded_shr(right.try_into().unwrap_or(64)),
        "eq" => (left == right).into(),
        "ne" => (left != right).into(),
        "lt" => (left < right).into(),
        "le" => (left <= right).into(),
        "gt" => (left > right).into(),
        "ge" => (left >= right).into(),
        _ => panic!("unexpected operation DW_OP_{name}"),
    }
}

/// Returns the value of `%result` for constant inputs, by constant folding; `None` if an instruction is `poison`.
fn compute_expected(body: &str, bits: u32, result_bits: u32, inputs: [i64; 2]) -> Option<u64> {
    let body = body.replace("%x", &inputs[0].to_string()).replace("%y", &inputs[1].to_string());
    let (code, record) = body.split_once("#dbg_value(").unwrap();
    let cast = if record.starts_with("ptr") { "ptrtoint ptr".to_owned() } else { format!("bitcast i{result_bits}") };
    let ty = format!("i{result_bits}");
    let names = ["%v0", "%v1"].into_iter().filter(|name| code.contains(name));
    let uses: String = names.map(|name| format!("store volatile i{bits} {name}, ptr null\n")).collect();
    let mut module =
        parse(&format!("define {ty} @f() {{\n{code}{uses}%bits = {cast} %result to {ty}\nret {ty} %bits\n}}"));
    apply(&mut module, &Simplify, &mut Report::default());
    if print(&module).contains("poison") {
        return None;
    }
    module.edit(module.find_global("f").unwrap(), |editor| {
        editor.module.as_u64(editor.operand(editor.all_insts().last()?, 0))
    })
}

#[test]
fn salvaged_records_compute_the_erased_value() {
    let mut checked_count = 0;
    for seed in 0..1500 {
        let mut rng = Rng::with_seed(seed);
        let bits = rng.choice([5, 8, 32, 64]).unwrap();
        let (body, result_bits) = generate_body(&mut rng, bits);
        let mut module = create_module(&format!("i{bits} %x, i{bits} %y"), &body);
        apply(&mut module, &Dce, &mut Report::default());
        let inputs = [(); 2].map(|()| if rng.bool() { rng.i64(-8..8) } else { rng.i64(..) >> (64 - bits) });
        let registers = inputs.map(|input| input as u64 ^ rng.u64(..).unbounded_shl(bits));
        let actual = module.edit(module.find_global("f").unwrap(), |editor| evaluate_record(editor, registers));
        assert!(actual.is_some() || bits == 64 && (body.contains("udiv") || body.contains("urem")), "seed {seed}");
        if let Some((actual, expected)) = actual.zip(compute_expected(&body, bits, result_bits, inputs)) {
            let mask = u64::MAX >> (64 - result_bits);
            assert_eq!(actual & mask, expected, "seed {seed}, inputs {inputs:?}\n{body}\n{}", print(&module));
            checked_count += 1;
        }
    }
    assert!(checked_count > 800, "only {checked_count} cases are defined");
}

#[test]
fn salvaged_expressions_are_bounded() {
    for operation in ["mul i64 OLD, 3", "add i64 OLD, OLD", "add i64 OLD, 1"] {
        let mut body = format!("%v0 = add i64 %x, 1\n{}", format_record("i64", "%v0"));
        for index in 1..300 {
            let value = format!("%v{index}");
            let definition = operation.replace("OLD", &format!("%v{}", index - 1));
            write!(body, "{value} = {definition}\n{}", format_record("i64", &value)).unwrap();
        }
        let mut module = create_module("i64 %x", &body);
        apply(&mut module, &Dce, &mut Report::default());
        let text = print(&module);
        let records: Vec<&str> = text.lines().filter(|line| line.contains("#dbg_value")).collect();
        assert!(!records[2].contains("poison") && records[299].contains("poison"), "{operation}");
        assert!(records.iter().all(|record| record.len() < 2500), "{operation}");
    }
}

#[test]
fn rolling_back_restores_a_salvaged_record() {
    let mut module = create_module("i64 %x, i64 %y", &format!("%v = add i64 %x, %y\n{}", format_record("i64", "%v")));
    let (original, function) = (print(&module), module.find_global("f").unwrap());
    module.edit(function, |editor| {
        let (mark, sum) = (editor.mark(), editor.all_insts().next().unwrap());
        editor.erase(sum);
        assert_eq!(evaluate_record(editor, [2, 3]), Some(5));
        editor.roll_back(mark);
    });
    assert_eq!(print(&module), original);
}
