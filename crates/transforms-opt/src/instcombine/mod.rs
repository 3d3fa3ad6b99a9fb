//! `instcombine`: the folds of `call-combine` and those of all other instructions, on one worklist.
//!
//! Each module is a family of folds. A fold removes an instruction or moves it towards a canonical form, and no fold
//! undoes another, so the worklist drains. No fold adds or removes an edge of the control-flow graph.

mod address;
mod aggregates;
mod arithmetic;
mod boolean;
mod casts;
mod compare;
mod compare_constant;
mod control;
mod demanded_bits;
mod distribute;
mod emit;
mod flags;
mod float;
mod idioms;
mod logic;
mod memory;
mod patterns;
mod phi;
mod range;
mod scopes;
mod select;
mod shifts;
mod three_way;

use std::sync::Arc;

use ir_analysis::{Fold, FoldCx, TargetCombine};
use ir_core::BinaryOp::{self, *};
use ir_core::{Editor, Inst, InstFlags, Op, Pass};
use ir_transform_utils::{Optimization, OptimizationContext, impl_function_pass};
use patterns::BinaryInst;
use transforms_generic::{CombineTables, combine_instructions};

use crate::OptPassInfo;

pub(crate) const PASSES: &[OptPassInfo] = &[OptPassInfo {
    name: "instcombine",
    summary: "fold instructions into fewer or canonical ones",
    options: &[],
    create: |settings| {
        let target = settings.backend.as_ref().and_then(|backend| backend.folds.clone());
        Pass::Function(Box::new(InstCombine { target }))
    },
}];

/// Arithmetic on wider integers is not folded, because multiplying and dividing their constants is not linear.
const MAX_INTEGER_BITS: u32 = 1024;

/// The pass `instcombine`.
struct InstCombine {
    target: Option<Arc<dyn TargetCombine>>,
}

impl_function_pass!(InstCombine);

impl Optimization for InstCombine {
    const NAME: &'static str = "instcombine";
    type Scratch = CombineTables;

    fn optimize(&self, editor: &mut Editor<'_>, context: OptimizationContext<'_, CombineTables>) -> bool {
        let driver_context = OptimizationContext { report: &mut *context.report, ..context };
        let is_folded: bool = combine_instructions(editor, driver_context, self.target.as_deref(), fold_instruction);
        let is_inverted: bool = control::invert_negated_branches(editor, context.report);
        scopes::erase_unused_scope_declarations(editor, context.report) || is_inverted || is_folded
    }
}

/// Dispatches `inst` to the folds of its opcode.
fn fold_instruction(cx: &mut FoldCx<'_>, inst: Inst) -> Option<Fold> {
    // A new instruction often computes another value than `inst`, so each fold states its flags.
    cx.fast_math = InstFlags::empty();
    let fold: Option<Fold> = match cx.op(inst) {
        Op::Load(access) => return memory::fold_load(cx, inst, access),
        Op::Store(access) => return memory::fold_store(cx, inst, access),
        Op::Phi => return phi::fold_phi(cx, inst),
        Op::Switch => return control::fold_switch(cx, inst),
        Op::Gep(source) => address::fold_gep(cx, inst, source),
        Op::ICmp(_) if cx.query().width(cx.operand(inst, 0)) > MAX_INTEGER_BITS => None,
        Op::ICmp(predicate) => compare::fold_icmp(cx, inst, predicate),
        Op::FCmp(predicate) => float::fold_fcmp(cx, inst, predicate),
        Op::Binary(op) => fold_binary(cx, inst, op),
        Op::Cast(op) => casts::fold_cast(cx, inst, op).or_else(|| distribute::fold_into_operand(cx, inst)),
        Op::Select => select::fold_select(cx, inst),
        Op::Freeze => control::fold_freeze(cx, inst),
        Op::ExtractValue => aggregates::fold_extract_value(cx, inst),
        Op::InsertValue => aggregates::fold_insert_value(cx, inst),
        Op::ExtractElement => aggregates::fold_extract_element(cx, inst),
        Op::InsertElement => aggregates::fold_insert_element(cx, inst),
        Op::ShuffleVector => aggregates::fold_shuffle(cx, inst),
        _ => return None,
    };
    fold.or_else(|| control::sink_into_successor(cx, inst))
}

fn fold_binary(cx: &mut FoldCx<'_>, inst: Inst, op: BinaryOp) -> Option<Fold> {
    let (q, left, right) = (cx.query(), cx.operand(inst, 0), cx.operand(inst, 1));
    if op.is_commutative() && left.is_constant() && !right.is_constant() {
        cx.set_operand(inst, 0, right);
        cx.set_operand(inst, 1, left);
        return Fold::changed("ConstantSecond");
    } else if op.is_float() {
        return float::fold_binary(cx, inst, op);
    }
    let bits: u32 = Some(q.width(left)).filter(|&bits| bits <= MAX_INTEGER_BITS)?;
    let binary =
        BinaryInst { inst, op, flags: cx.flags(inst), ty: cx.ty(inst), bits, left, right, constant: q.int(right) };
    let fold: Option<Fold> = match op {
        Add | Sub if bits == 1 => Fold::replace("BitArithmetic", cx.binary(Xor, left, right)),
        Mul if bits == 1 => Fold::replace("BitArithmetic", cx.binary(And, left, right)),
        Add => arithmetic::fold_add(cx, &binary),
        Sub => arithmetic::fold_sub(cx, &binary),
        Mul => arithmetic::fold_mul(cx, &binary),
        UDiv | URem => arithmetic::fold_unsigned_division(cx, &binary),
        SDiv | SRem => arithmetic::fold_signed_division(cx, &binary),
        Shl | LShr | AShr => shifts::fold_shift(cx, &binary),
        And | Or if bits == 1 => boolean::fold_comparison_pair(cx, op == And, false, [left, right])
            .or_else(|| logic::fold_bitwise(cx, &binary)),
        Or => idioms::fold_byte_swap(cx, &binary)
            .or_else(|| idioms::fold_funnel_shift(cx, &binary))
            .or_else(|| logic::fold_bitwise(cx, &binary)),
        _ => logic::fold_bitwise(cx, &binary),
    };
    let discards_bits: bool = binary.constant.is_some() && matches!(op, And | Or | Shl | LShr | AShr);
    fold.or_else(|| distribute::fold_into_operand(cx, inst))
        .or_else(|| discards_bits.then(|| demanded_bits::fold_operand(cx, inst))?)
        .or_else(|| flags::infer_binary_flags(cx, &binary))
}
