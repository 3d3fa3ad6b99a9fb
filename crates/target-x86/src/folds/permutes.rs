//! Folds of `insertps`, and of permutes with a constant control vector.

use ir_analysis::{Candidate, Fold, FoldCx};

use super::BLOCK_BITS;

/// The lanes that the indices of a control vector select from.
#[derive(Clone, Copy)]
pub(super) enum PermuteKind {
    /// The bytes of the same block. An index with the top bit set selects zero.
    Bytes,
    /// The lanes of the same block.
    InBlock,
    /// All lanes of the first operand.
    CrossBlock,
    /// All lanes of the first and the third operand.
    TwoTables,
}

pub(super) fn fold(cx: &mut FoldCx<'_>, call: &Candidate, table: PermuteKind) -> Option<Fold> {
    let (data, zero, demanded) = (call.args[0], cx.module.zero(call.ty), cx.demanded_lanes());
    let (len, width) = cx.query().get_lane_shape(data);
    let (control, block) = (cx.query().get_constant_lane_bits(call.args[1], demanded)?, BLOCK_BITS / width);
    let select_lane = |lane: u32, index: u32| match table {
        PermuteKind::Bytes if index & 0x80 != 0 => (zero, lane),
        PermuteKind::InBlock if width == 64 => (data, lane - lane % block + (index >> 1) % block),
        PermuteKind::Bytes | PermuteKind::InBlock => (data, lane - lane % block + index % block),
        PermuteKind::TwoTables if index & len != 0 => (call.args[2], index % len),
        PermuteKind::CrossBlock | PermuteKind::TwoTables => (data, index % len),
    };
    let selections =
        (0..len).map(|lane| (demanded >> lane & 1 == 1).then(|| select_lane(lane, control[lane as usize] as u32)));
    Fold::replace("X86Permute", cx.create_shuffle_of_lanes(selections)?)
}

pub(super) fn fold_insert(cx: &mut FoldCx<'_>, call: &Candidate) -> Option<Fold> {
    let (control, zero) = (cx.query().get_scalar_bits(call.args[2])? as u32, cx.module.zero(call.ty));
    let select_lane = |lane: u32| match lane {
        _ if control >> lane & 1 == 1 => (zero, lane),
        _ if lane == control >> 4 & 3 => (call.args[1], control >> 6 & 3),
        _ => (call.args[0], lane),
    };
    Fold::replace("X86InsertLane", cx.create_shuffle_of_lanes((0..4).map(|lane| Some(select_lane(lane))))?)
}
