//! Folds of `llvm.x86.` intrinsics. The stem of a name determines the family, and the types determine the widths.

mod arithmetic;
mod bits;
mod fields;
mod floats;
mod masks;
mod permutes;
mod shifts;

use arithmetic::Product;
use floats::UpperLanes;
use ir_analysis::{ALL_LANES, Candidate, Fold, FoldCx, Lanes, Query, TargetCombine};
use ir_core::{BinaryOp, Call, Intrinsic, Value};

use permutes::PermuteKind;
use shifts::ShiftCount;

use crate::X86;

/// The width of the blocks within which many wide operations work independently.
const BLOCK_BITS: u32 = 128;

#[derive(Clone, Copy)]
enum Family {
    Shift(BinaryOp, ShiftCount),
    InsertLane,
    Permute(PermuteKind),
    Blend,
    MaskedLoad,
    MaskedStore,
    ByteStore,
    SignBits,
    Pack {
        signed: bool,
    },
    Multiply(Product),
    TernaryLogic,
    CarrylessMultiply,
    Rounded(BinaryOp),
    AddSubtract,
    /// An operation on lane 0, with its opcode if it is masked arithmetic.
    Scalar(UpperLanes, Option<BinaryOp>),
    /// An operation that computes a scalar from lane 0 of its operands.
    ScalarTest,
    Convert {
        truncates: bool,
        signed: bool,
    },
    ExtractBits,
    ClearHighBits,
    GatherBits,
    ScatterBits,
    AddCarry,
    ExtractField,
    InsertField,
}

fn parse_float_op(stem: &str) -> Option<BinaryOp> {
    let ops = [("add", BinaryOp::FAdd), ("sub", BinaryOp::FSub), ("mul", BinaryOp::FMul), ("div", BinaryOp::FDiv)];
    ops.into_iter().find(|op| op.0 == stem).map(|op| op.1)
}

fn classify_intrinsic(query: Query<'_>, intrinsic: Intrinsic, args: &[Value]) -> Option<Family> {
    use BinaryOp::{AShr, LShr, Shl};
    use Family::*;
    let mut parts = intrinsic.name().strip_prefix("x86.")?.splitn(3, '.');
    let [extension, stem, rest] = [(); 3].map(|()| parts.next().unwrap_or(""));
    let is_mmx = |&argument: &Value| query.get_all_lanes(argument) == Some(1);
    match extension {
        "addcarry" => return Some(AddCarry),
        "pclmulqdq" => return Some(CarrylessMultiply),
        _ if args.iter().any(is_mmx) => return None,
        "sse" | "sse2" | "sse3" | "ssse3" | "sse41" | "sse4a" | "avx" | "avx2" | "avx512" | "bmi" | "tbm" | "xop" => {}
        _ => return None,
    }
    Some(match (stem, rest) {
        ("pslli", _) => Shift(Shl, ShiftCount::Scalar),
        ("psrli", _) => Shift(LShr, ShiftCount::Scalar),
        ("psrai", _) => Shift(AShr, ShiftCount::Scalar),
        ("psll", _) => Shift(Shl, ShiftCount::LowHalf),
        ("psrl", _) => Shift(LShr, ShiftCount::LowHalf),
        ("psra", _) => Shift(AShr, ShiftCount::LowHalf),
        ("psllv", _) => Shift(Shl, ShiftCount::PerLane),
        ("psrlv", _) => Shift(LShr, ShiftCount::PerLane),
        ("psrav", _) => Shift(AShr, ShiftCount::PerLane),
        ("insertps", _) => InsertLane,
        ("pshuf", _) => Permute(PermuteKind::Bytes),
        ("vpermilvar", _) => Permute(PermuteKind::InBlock),
        ("permd" | "permps" | "permvar", _) => Permute(PermuteKind::CrossBlock),
        ("vpermi2var", _) => Permute(PermuteKind::TwoTables),
        ("pblendvb" | "blendvps" | "blendvpd" | "blendv", _) => Blend,
        ("maskload", _) => MaskedLoad,
        ("maskstore", _) => MaskedStore,
        ("maskmov", "dqu") => ByteStore,
        ("movmsk" | "pmovmskb", _) => SignBits,
        ("packsswb" | "packssdw", _) => Pack { signed: true },
        ("packuswb" | "packusdw", _) => Pack { signed: false },
        ("pmulh", _) => Multiply(Product::HighSigned),
        ("pmulhu", _) => Multiply(Product::HighUnsigned),
        ("pmul", _) if rest.starts_with("hr.sw") => Multiply(Product::HighRounded),
        ("pmadd", "wd") | ("pmaddw", _) => Multiply(Product::PairsWrapping),
        ("pmadd" | "pmaddubs", _) => Multiply(Product::PairsSaturating),
        ("pternlog", _) => TernaryLogic,
        ("add" | "sub" | "mul" | "div", "ps.512" | "pd.512") => Rounded(parse_float_op(stem)?),
        ("addsub", _) => AddSubtract,
        ("rcp" | "rsqrt" | "min" | "max" | "cmp", "ss" | "sd") => Scalar(UpperLanes::First, None),
        ("round", "ss" | "sd") => Scalar(UpperLanes::FirstExceptLane0, None),
        ("vfrcz", "ss" | "sd") => Scalar(UpperLanes::Zero, None),
        ("mask", "cmp.ss" | "cmp.sd") | ("vcomi", _) => ScalarTest,
        ("mask", _) => match rest.split_once('.')? {
            ("min" | "max", "ss.round" | "sd.round") => Scalar(UpperLanes::First, None),
            (op, "ss.round" | "sd.round") => Scalar(UpperLanes::First, Some(parse_float_op(op)?)),
            _ => return None,
        },
        ("bextr" | "bextri", _) => ExtractBits,
        ("bzhi", _) => ClearHighBits,
        ("pext", _) => GatherBits,
        ("pdep", _) => ScatterBits,
        ("extrq" | "extrqi", _) => ExtractField,
        ("insertq" | "insertqi", _) => InsertField,
        (_, "ss" | "sd") if stem.starts_with("comi") || stem.starts_with("ucomi") => ScalarTest,
        _ => {
            let (source, target) = stem.trim_start_matches('v').strip_prefix("cvt")?.split_once('2')?;
            let is_scalar = matches!(source, "ss" | "sd" | "tss" | "tsd");
            let is_integer = matches!(target, "si" | "si32" | "si64" | "usi" | "usi32" | "usi64");
            (is_scalar && is_integer)
                .then(|| Convert { truncates: source.len() == 3, signed: target.starts_with('s') })?
        }
    })
}

impl TargetCombine for X86 {
    fn fold_call(&self, cx: &mut FoldCx<'_>, call: &Candidate) -> Option<Fold> {
        match classify_intrinsic(cx.query(), call.intrinsic?, &call.args)? {
            Family::Shift(op, count) => shifts::fold(cx, call, op, count),
            Family::InsertLane => permutes::fold_insert(cx, call),
            Family::Permute(kind) => permutes::fold(cx, call, kind),
            Family::Blend => masks::fold_blend(cx, call),
            Family::MaskedLoad => masks::fold_load(cx, call),
            Family::MaskedStore => masks::fold_store(cx, call),
            Family::ByteStore => {
                masks::is_all_disabled(cx.query(), call.args[1]).then(|| Fold::erase("X86MaskedStore"))?
            }
            Family::SignBits => masks::fold_signs(cx, call),
            Family::Pack { signed } => arithmetic::fold_pack(cx, call, signed),
            Family::Multiply(product) => arithmetic::fold_multiply(cx, call, product),
            Family::TernaryLogic => arithmetic::fold_logic(cx, call),
            Family::Rounded(op) => floats::fold_rounded(cx, call, op),
            Family::AddSubtract => floats::fold_add_subtract(cx, call),
            Family::Scalar(upper, op) => floats::fold_scalar(cx, call, upper, op),
            Family::Convert { truncates, signed } => floats::fold_convert(cx, call, truncates, signed),
            Family::ExtractBits => bits::fold_extract(cx, call),
            Family::ClearHighBits => bits::fold_clear_high(cx, call),
            Family::GatherBits => bits::fold_pext_pdep(cx, call, false),
            Family::ScatterBits => bits::fold_pext_pdep(cx, call, true),
            Family::AddCarry => bits::fold_add_carry(cx, call),
            Family::ExtractField | Family::InsertField if cx.demanded_lanes() & 1 == 0 => {
                Fold::replace("X86UpperLanes", cx.module.undef(call.ty))
            }
            Family::ExtractField => fields::fold_extract(cx, call),
            Family::InsertField => fields::fold_insert(cx, call),
            Family::CarrylessMultiply | Family::ScalarTest => None,
        }
    }

    fn get_demanded_lanes(&self, query: Query<'_>, call: &Call<'_>, index: usize, result: Lanes) -> Lanes {
        let Some(family) =
            call.intrinsic(query.module).and_then(|intrinsic| classify_intrinsic(query, intrinsic, call.args))
        else {
            return ALL_LANES;
        };
        let (len, bits) = query.get_lane_shape(call.args[index]);
        match (family, index) {
            (Family::Shift(_, ShiftCount::LowHalf), 1) => (1 << (64 / bits)) - 1,
            (
                Family::Shift(..) | Family::Blend | Family::TernaryLogic | Family::AddSubtract | Family::Rounded(_),
                _,
            ) => result,
            (Family::Permute(_), 1) => result,
            (Family::Pack { .. }, _) => arithmetic::get_demanded_pack_lanes(len, bits, index, result),
            (Family::Multiply(product), _) => product.get_demanded_lanes(result),
            (Family::CarrylessMultiply, _) => {
                let high = query.uint(call.args[2]).map(|choice| choice >> (4 * index) & 1);
                high.map_or(ALL_LANES, |high| 0x5555_5555_5555_5555 << high)
            }
            (Family::Scalar(UpperLanes::First, _), 0) => result,
            (Family::Scalar(UpperLanes::FirstExceptLane0, _), 0) => result & !1,
            (Family::Scalar(..), _) => result & 1,
            (Family::ExtractField, 1) => 0b11,
            (Family::InsertField, 1) if call.args.len() == 2 => ALL_LANES,
            (Family::ScalarTest | Family::Convert { .. } | Family::ExtractField | Family::InsertField, _) => 1,
            _ => ALL_LANES,
        }
    }
}
