//! Folds of image intrinsics: removal of operands that have no effect, and narrowing of addresses to 16 bits.
//!
//! A name lists the optional operands. Their order is: data, mask, offset (`o`), bias (`b`), comparison value (`c`),
//! gradients (`d`, `cd`), coordinates, then level (`l`, `mip`) or clamp (`cl`); the resource comes next.

use std::ops::Range;

use ir_analysis::{Candidate, Fold, FoldCx};
use ir_core::{CastOp, Intrinsic, Type, Value};
use smallvec::SmallVec;

use super::floats::as_half;
use super::get_gpu_generation;

type Operands = SmallVec<Value, 20>;

/// The operand indices of an image intrinsic.
struct OperandLayout {
    offset: Option<usize>,
    bias: Option<usize>,
    gradients: Range<usize>,
    /// The coordinates, including the level or the clamp.
    coordinates: Range<usize>,
}

impl OperandLayout {
    fn parse(cx: &FoldCx<'_>, call: &Candidate, parts: &[&str]) -> Option<OperandLayout> {
        let mut next = match parts {
            ["atomic", "cmpswap", ..] | ["store", ..] => 2,
            ["atomic" | "load" | "msaa" | "sample" | "gather4" | "getlod" | "getresinfo", ..] => 1,
            _ => return None,
        };
        let mut take = |names: &[&str], count: usize| {
            let start = next;
            next += if names.iter().any(|name| parts.contains(name)) { count } else { 0 };
            start..next
        };
        let axes = if parts.contains(&"3d") {
            3
        } else if parts.iter().any(|part| part.starts_with("1d")) {
            1
        } else {
            2
        };
        let (offset, bias) = (take(&["o"], 1).next(), take(&["b"], 1).next());
        take(&["c"], 1);
        let gradients = take(&["d", "cd"], 2 * axes);
        let resource = next + call.args.get(next..)?.iter().position(|&operand| cx.ty(operand).is_vector())?;
        (resource > next).then_some(OperandLayout { offset, bias, gradients, coordinates: next..resource })
    }
}

pub(super) fn fold(cx: &mut FoldCx<'_>, call: &Candidate, name: &str) -> Option<Fold> {
    let parts: SmallVec<&str, 8> = name.split('.').collect();
    let layout = OperandLayout::parse(cx, call, &parts)?;
    drop_operand(cx, call, &parts, &layout).or_else(|| narrow_address(cx, call, &layout))
}

/// Replaces `call` by a call of `intrinsic` with `args`, overloaded for their types. `rule` is the remark name.
fn replace_call(
    cx: &mut FoldCx<'_>,
    call: &Candidate,
    rule: &'static str,
    intrinsic: Intrinsic,
    args: &[Value],
) -> Option<Fold> {
    let params: SmallVec<Type, 20> = args.iter().map(|&operand| cx.ty(operand)).collect();
    let overloads = intrinsic.overloads_of(cx.module, cx.module.function_type(call.ty, &params))?;
    let callee = cx.declare_intrinsic(intrinsic, &overloads);
    let (new, attachments) = (cx.call_in_place(callee, args), cx.attachments(call.inst).to_vec());
    cx.set_attachments(new, &attachments);
    if call.ty == Type::VOID { Fold::erase(rule) } else { Fold::replace(rule, new) }
}

fn drop_operand(cx: &mut FoldCx<'_>, call: &Candidate, parts: &[&str], layout: &OperandLayout) -> Option<Fold> {
    let (module, last) = (cx.module, layout.coordinates.end - 1);
    let is_zero = |&index: &usize| {
        module.is_zero(call.args[index]) || module.as_apfloat(call.args[index]).is_some_and(|x| x.is_zero())
    };
    let is_negative = module.as_apfloat(call.args[last]).is_some_and(|level| level.is_negative() && !level.is_nan());
    let choices = [
        ("l", Some("lz"), (is_negative || is_zero(&last)).then_some(last)),
        ("mip", None, Some(last).filter(is_zero)),
        ("b", None, layout.bias.filter(is_zero)),
        ("o", None, layout.offset.filter(is_zero)),
    ];
    let (old, new, index) =
        choices.into_iter().find_map(|(old, new, index)| parts.contains(&old).then_some((old, new, index?)))?;
    let kept = parts.iter().filter_map(|&part| if part == old { new } else { Some(part) });
    let name = kept.fold("amdgcn.image".to_owned(), |name, part| name + "." + part);
    let mut args = Operands::from(&call.args[..]);
    args.remove(index);
    replace_call(cx, call, "AmdgpuImageOperand", Intrinsic::find(name.as_bytes())?, &args)
}

/// Narrows operands to 16 bits. gfx9 requires the entire address to be narrow, and gfx10 also allows only the
/// gradients.
fn narrow_address(cx: &mut FoldCx<'_>, call: &Candidate, layout: &OperandLayout) -> Option<Fold> {
    let narrow_operand = |value: Value| match cx.ty(value) {
        Type::FLOAT => as_half(cx, value),
        Type::I32 => {
            let constant = || cx.query().uint(value).filter(|&number| number <= u16::MAX.into());
            let source = cx.query().cast(CastOp::ZExt, value).filter(|&source| cx.ty(source) == Type::I16);
            source.or_else(|| Some(cx.module.const_int(Type::I16, constant()? as i64)))
        }
        _ => None,
    };
    let narrow_operands = |indices: &mut dyn Iterator<Item = usize>| {
        let mut args = Operands::from(&call.args[..]);
        for index in indices {
            args[index] = narrow_operand(args[index])?;
        }
        Some(args)
    };
    let generation = Some(get_gpu_generation(cx)).filter(|&generation| generation >= 9)?;
    let args =
        narrow_operands(&mut (layout.gradients.start..layout.coordinates.end).chain(layout.bias)).or_else(|| {
            (generation >= 10 && !layout.gradients.is_empty())
                .then(|| narrow_operands(&mut layout.gradients.clone()))?
        })?;
    replace_call(cx, call, "AmdgpuImageNarrow", call.intrinsic?, &args)
}
