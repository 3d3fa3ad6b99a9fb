//! What a query says of random chains of instructions, against evaluating them on every input of four bits.

use ir_core::{
    ApInt, BinaryOp, CastOp, Editor, FunctionHeader, Global, GlobalKind, InsertPoint, InstFlags, IntPredicate,
    Intrinsic, Module, Op, Type, Value,
};
use preisel_ir_analysis::Query;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const BITS: u32 = 4;
const NIBBLE: Type = Type::int(BITS);

const UNARY: [Intrinsic; 2] = [Intrinsic::CTPOP, Intrinsic::BITREVERSE];
const FLAGGED: [Intrinsic; 3] = [Intrinsic::CTLZ, Intrinsic::CTTZ, Intrinsic::ABS];
const BINARY: [Intrinsic; 8] = [
    Intrinsic::UMIN,
    Intrinsic::UMAX,
    Intrinsic::SMIN,
    Intrinsic::SMAX,
    Intrinsic::UADD_SAT,
    Intrinsic::SADD_SAT,
    Intrinsic::USUB_SAT,
    Intrinsic::SSUB_SAT,
];

/// Adds an instruction for each step: its kind, a variant of that, and three operands, each a constant or a value.
fn build(editor: &mut Editor<'_>, steps: &[[u8; 5]]) {
    let (module, block) = (editor.module, editor.append_block(""));
    let mut values = vec![editor.arg(0), editor.arg(1)];
    let mut builder = editor.builder(InsertPoint::End(block));
    builder.folder = |_, _, _, _, _| None;
    for &[kind, variant, ref operands @ ..] in steps {
        let [x, y, z] = operands.map(|choice| match usize::from(choice) {
            constant @ ..80 => module.const_int(NIBBLE, constant as i64),
            age => values[values.len() - 1 - age % values.len().min(3)],
        });
        let variant = usize::from(variant);
        values.push(match kind % 10 {
            0..4 => builder.binary(BinaryOp::ALL[variant % 13], x, y),
            4 => builder.call_intrinsic(UNARY[variant % 2], &[NIBBLE], &[x]).into(),
            5 => builder.call_intrinsic(FLAGGED[variant % 3], &[NIBBLE], &[x, (variant < 128).into()]).into(),
            6 => builder.call_intrinsic(BINARY[variant % 8], &[NIBBLE], &[x, y]).into(),
            7 => builder.call_intrinsic([Intrinsic::FSHL, Intrinsic::FSHR][variant % 2], &[NIBBLE], &[x, y, z]).into(),
            8 => {
                let narrow = builder.cast(CastOp::Trunc, x, Type::int(1 + variant as u32 % 3));
                builder.resize(narrow, NIBBLE, variant < 128)
            }
            _ => {
                let condition = builder.icmp(IntPredicate::ALL[variant % 10], x, y);
                builder.select(condition, x, z)
            }
        });
    }
}

/// The constant that each instruction gives.
fn evaluate(q: Query<'_>, arguments: [Value; 2]) -> impl Fn(Value) -> Value {
    let look_up = move |results: &[Value], value: Value| match (value.as_inst(), value.as_arg()) {
        (Some(inst), _) => results[inst.as_u32() as usize],
        (_, Some(arg)) => arguments[arg.as_u32() as usize],
        _ => value,
    };
    let mut results = Vec::new();
    for inst in q.function.all_insts() {
        let operands: Vec<Value> = q.function.operands(inst).iter().map(|&value| look_up(&results, value)).collect();
        let result = match (q.function.op(inst), q.match_intrinsic_call(inst.into())) {
            (Op::Call(_), Some((intrinsic, _))) => q.fold_intrinsic(intrinsic, NIBBLE, &operands[1..]),
            // The readers' folding lets an identity win over `poison`, which a run would not.
            (Op::Binary(_), _) if operands.iter().any(|&operand| q.module.is_poison(operand)) => {
                Some(q.module.poison(NIBBLE))
            }
            (op, _) => q.fold_constants(op, InstFlags::empty(), q.ty(inst), &operands),
        };
        results.push(result.expect("constants fold"));
    }
    move |value| look_up(&results, value)
}

fn check(q: Query<'_>) {
    let answers = q.function.all_insts().map(|inst| {
        let (value, stand_in) = (Value::from(inst), q.simplify(inst).or_else(|| q.simplify_by_bits(inst)));
        (
            value,
            q.known_bits(value),
            q.bounds(value),
            q.is_non_zero(value),
            [false, true].map(|or_zero| q.is_power_of_two(value, or_zero)),
            stand_in,
        )
    });
    let answers: Vec<_> = answers.collect();
    for input in 0..1 << (2 * BITS) {
        let result_of = evaluate(q, [input, input >> BITS].map(|bits| q.module.const_apint(ApInt::new(BITS, bits))));
        for (value, known, bounds, non_zero, [power, power_or_zero], stand_in) in &answers {
            let Some(int) = q.module.as_int(result_of(*value)) else { continue };
            assert!(
                (&known.zeros & &int).is_zero() && &known.ones & &int == known.ones,
                "{value:?} is {int:?}: {known:?}"
            );
            assert!(
                bounds.umin.ucmp(&int).is_le() && int.ucmp(&bounds.umax).is_le(),
                "{value:?} is {int:?}: {bounds:?}"
            );
            assert!(
                bounds.smin.scmp(&int).is_le() && int.scmp(&bounds.smax).is_le(),
                "{value:?} is {int:?}: {bounds:?}"
            );
            assert!(
                !(*non_zero && int.is_zero())
                    && (!power || int.is_power_of_two())
                    && (!power_or_zero || int.count_ones() < 2)
            );
            assert!(
                stand_in.is_none_or(|other| result_of(other) == result_of(*value)),
                "{value:?} is not {stand_in:?}"
            );
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn answers_hold_for_every_input(steps in prop::collection::vec(any::<[u8; 5]>(), 1..8)) {
        let mut module = Module::new("");
        let ty = module.function_type(Type::VOID, &[NIBBLE, NIBBLE]);
        let id = module.add_global(Global::new("f", ty, GlobalKind::Function(FunctionHeader::default())));
        module.edit(id, |editor| {
            build(editor, &steps);
            check(Query::of(editor));
        });
    }
}
