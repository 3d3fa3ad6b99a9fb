//! The folds of NEON and AES intrinsics, for ARM and AArch64.

use ir_analysis::{ALL_LANES, Candidate, Fold, FoldCx, TargetCombine};
use ir_core::{Access, Align, AttrSlot, Attribute, BinaryOp, CastOp, Type};

use crate::Arm;

impl TargetCombine for Arm {
    fn fold_call(&self, cx: &mut FoldCx<'_>, call: &Candidate) -> Option<Fold> {
        let (unit, stem) = call.intrinsic?.name().rsplit_once('.')?;
        match (unit, stem) {
            ("arm.neon", "vld1") => fold_load(cx, call),
            ("arm.neon", "vld2" | "vld3" | "vld4" | "vld2lane" | "vld3lane" | "vld4lane")
            | ("arm.neon", "vst1" | "vst2" | "vst3" | "vst4" | "vst2lane" | "vst3lane" | "vst4lane") => {
                raise_alignment_operand(cx, call)
            }
            ("arm.neon", "vld1x2" | "vld1x3" | "vld1x4" | "vst1x2" | "vst1x3" | "vst1x4") => {
                raise_alignment_attribute(cx, call)
            }
            ("arm.neon", "vmulls") | ("aarch64.neon", "smull") => fold_multiply(cx, call, CastOp::SExt),
            ("arm.neon", "vmullu") | ("aarch64.neon", "umull") => fold_multiply(cx, call, CastOp::ZExt),
            ("arm.neon", "vtbl1" | "vtbl2" | "vtbl3" | "vtbl4")
            | ("aarch64.neon", "tbl1" | "tbl2" | "tbl3" | "tbl4") => fold_lookup(cx, call, false),
            ("arm.neon", "vtbx1" | "vtbx2" | "vtbx3" | "vtbx4")
            | ("aarch64.neon", "tbx1" | "tbx2" | "tbx3" | "tbx4") => fold_lookup(cx, call, true),
            ("arm.neon" | "aarch64.crypto", "aese" | "aesd") => fold_round_key(cx, call),
            _ => None,
        }
    }
}

fn fold_load(cx: &mut FoldCx<'_>, call: &Candidate) -> Option<Fold> {
    let known = cx.query().known_alignment(call.args[0]).bytes();
    let align = Align::new(cx.query().uint(call.args[1])?.max(known))?;
    Fold::replace("NeonLoad", cx.load(call.ty, call.args[0], Access::plain(align)))
}

/// Raises the alignment operand, the last one, to the known alignment of the pointer. Zero means natural alignment.
fn raise_alignment_operand(cx: &mut FoldCx<'_>, call: &Candidate) -> Option<Fold> {
    let (last, known) = (call.args.len() - 1, cx.query().known_alignment(call.args[0]).bytes().min(1 << 30));
    cx.query().uint(call.args[last]).filter(|declared| (1..known).contains(declared))?;
    cx.set_argument(last, cx.module.const_int(Type::I32, known as i64));
    Fold::changed("NeonAlignment")
}

fn raise_alignment_attribute(cx: &mut FoldCx<'_>, call: &Candidate) -> Option<Fold> {
    let declared = cx.module.attributes_at(call.site.attributes, AttrSlot::Param(0)).align().unwrap_or_default();
    let known = Some(cx.query().known_alignment(call.args[0])).filter(|&known| known > declared)?;
    cx.add_attribute(call.inst, AttrSlot::Param(0), Attribute::align(known));
    Fold::changed("NeonAlignment")
}

fn fold_multiply(cx: &mut FoldCx<'_>, call: &Candidate, extend: CastOp) -> Option<Fold> {
    let query = cx.query();
    let constants = [0, 1].map(|operand| {
        let lanes = query.get_constant_lane_bits(call.args[operand], ALL_LANES)?;
        Some(query.create_constant_vector(query.ty(call.args[operand]), lanes))
    });
    let is_trivial = |constant: &_| query.is_zero(*constant) || query.is_int(*constant, 1);
    if constants.contains(&None) && !constants.iter().flatten().any(is_trivial) {
        return None;
    }
    let [a, b] = [0, 1].map(|operand| cx.cast(extend, constants[operand].unwrap_or(call.args[operand]), call.ty));
    Fold::replace("NeonMultiply", cx.binary(BinaryOp::Mul, a, b))
}

/// Folds a table lookup. An out-of-range index selects zero, or the same lane of the first operand if `is_extension`.
fn fold_lookup(cx: &mut FoldCx<'_>, call: &Candidate, is_extension: bool) -> Option<Fold> {
    let (&indices, tables) = call.args[is_extension.into()..].split_last()?;
    let (query, table_type) = (cx.query(), cx.ty(tables[0]));
    let (indices, len) =
        (query.get_constant_lane_bits(indices, ALL_LANES)?, u64::from(query.get_lane_shape(tables[0]).0));
    if [call.ty, table_type].iter().any(|&ty| cx.module.scalar_type(ty) != Type::I8) {
        return None;
    }
    let zero = cx.module.zero(table_type);
    let selections = (0..).zip(indices).map(|(lane, index)| match tables.get((index / len) as usize) {
        Some(&table) => Some((table, (index % len) as u32)),
        None => Some(if is_extension { (call.args[0], lane) } else { (zero, 0) }),
    });
    Fold::replace("NeonLookup", cx.create_shuffle_of_lanes(selections)?)
}

/// Folds an `xor` operand into `aese` or `aesd`, which begins with an `xor` of its operands.
fn fold_round_key(cx: &mut FoldCx<'_>, call: &Candidate) -> Option<Fold> {
    let zero = [0, 1].into_iter().find(|&operand| cx.query().is_zero(call.args[operand]))?;
    let [data, key] = cx.query().binary(BinaryOp::Xor, call.args[1 - zero])?;
    cx.set_argument(0, data);
    cx.set_argument(1, key);
    Fold::changed("AesRoundKey")
}
