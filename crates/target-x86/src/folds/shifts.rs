//! Folds of packed shifts. Unlike IR shifts, they are defined for counts of at least the lane width.

use ir_analysis::{Candidate, Fold, FoldCx, KnownBits, Query};
use ir_core::{ApInt, BinaryOp, Value};

/// The location of the shift count.
#[derive(Clone, Copy)]
pub(super) enum ShiftCount {
    /// In an `i32`.
    Scalar,
    /// In the low 64 bits of a vector.
    LowHalf,
    /// In each lane of a vector.
    PerLane,
}

pub(super) fn fold(cx: &mut FoldCx<'_>, call: &Candidate, op: BinaryOp, kind: ShiftCount) -> Option<Fold> {
    let (query, module, value, count) = (cx.query(), cx.module, call.args[0], call.args[1]);
    let (len, width) = query.get_lane_shape(value);
    let known = match kind {
        ShiftCount::Scalar => query.get_scalar_bits(count).map_or_else(|| query.known_bits(count), known_bits_from_u64),
        ShiftCount::LowHalf => compute_low_half_bits(query, count, width),
        ShiftCount::PerLane if count.is_constant() => return fold_constant_counts(cx, call, op, width),
        ShiftCount::PerLane => {
            (0..len).map(|lane| query.compute_lane_known_bits(count, lane)).reduce(|a, b| a.intersect_with(&b))?
        }
    };
    let counts = if known.is_at_least(width.into()) {
        if op != BinaryOp::AShr {
            return Fold::replace("X86Shift", module.zero(call.ty));
        }
        module.const_int(call.ty, i64::from(width) - 1)
    } else if !known.is_below(width.into()) {
        return None;
    } else if let Some(constant) = known.constant() {
        module.const_int(call.ty, constant.low_u64() as i64)
    } else if let ShiftCount::PerLane = kind {
        count
    } else {
        let mut vector = count;
        if let ShiftCount::Scalar = kind {
            let lane = cx.resize(count, module.scalar_type(call.ty), false);
            vector = cx.insert_element(module.poison(call.ty), lane, 0);
        }
        cx.create_shuffle_of_lanes((0..len).map(|_| Some((vector, 0))))?
    };
    Fold::replace("X86Shift", cx.binary(op, value, counts))
}

fn known_bits_from_u64(number: u64) -> KnownBits {
    KnownBits::from_constant(ApInt::new(64, number))
}

/// Computes the known bits of the low 64 bits of `vector`, whose lanes have `width` bits.
fn compute_low_half_bits(query: Query<'_>, vector: Value, width: u32) -> KnownBits {
    (0..64 / width).fold(KnownBits::unknown(64), |all, lane| {
        let number = query.lane(vector, lane.into()).and_then(|lane| query.get_scalar_bits(lane));
        let known = number.map_or_else(|| query.compute_lane_known_bits(vector, lane), known_bits_from_u64);
        all.union_with(&known.map(|bits| bits.zext(width).zext(64).shl(lane * width)))
    })
}

fn fold_constant_counts(cx: &mut FoldCx<'_>, call: &Candidate, op: BinaryOp, width: u32) -> Option<Fold> {
    let (query, module, width) = (cx.query(), cx.module, u64::from(width));
    let lanes = query.constant_lanes(call.args[1])?;
    let mut defined = lanes.iter().filter_map(|&lane| module.as_u64(lane));
    if op != BinaryOp::AShr && defined.clone().any(|count| count >= width) {
        return defined.all(|count| count >= width).then(|| Fold::replace("X86Shift", module.zero(call.ty)))?;
    }
    let counts = query
        .create_constant_vector(call.ty, lanes.iter().map(|&lane| module.as_u64(lane).unwrap_or(0).min(width - 1)));
    Fold::replace("X86Shift", cx.binary(op, call.args[0], counts))
}
