//! Upgrades legacy x86 intrinsics that only move lanes to `shufflevector`.

use ir_core::{Type, Value};

use super::{IntrinsicName, emit_splat, get_lane_bits, get_lane_count, masks};
use crate::intrinsics::legacy_call::{LegacyCall, Rule};

pub(super) fn find_rule(name: IntrinsicName<'_>) -> Option<Rule> {
    let has_prefix = |prefix| name.operation.starts_with(prefix);
    Some(match name.operation {
        "pbroadcast" if name.is_masked() => |call| {
            let all = emit_splat(call, call.arg(0)?)?;
            masks::apply_mask(call, all, 1)
        },
        "broadcast" | "vbroadcast" => upgrade_broadcast,
        _ if has_prefix("pbroadcast") => upgrade_broadcast,
        _ if has_prefix("broadcastf") || has_prefix("broadcasti") => |call| {
            let source = call.arg(0)?;
            let count = get_lane_count(call, call.ty(source))?;
            shuffle_first_arg(call, 1, |lane| lane % count)
        },
        "movddup" | "movsldup" => |call| shuffle_first_arg(call, 1, |lane| lane & !1),
        "movshdup" => |call| shuffle_first_arg(call, 1, |lane| lane | 1),
        "perm" => |call| {
            let control = get_control_byte(call, 1)?;
            shuffle_first_arg(call, 2, |lane| lane & !3 | extract_field(control, lane, 2))
        },
        "vpermil" | "pshuf" if name.rest.starts_with(['p', 'd']) => |call| {
            let (control, bits) = (get_control_byte(call, 1)?, 64 / get_lane_bits(call)?);
            shuffle_first_arg(call, 2, |lane| lane & !((1 << bits) - 1) | extract_field(control, lane, bits))
        },
        "pshufl" | "pshufh" => |call| {
            let (control, half) = (get_control_byte(call, 1)?, if call.callee_name.contains("pshufh") { 4 } else { 0 });
            shuffle_first_arg(call, 2, |lane| {
                if lane & 4 == half { lane & !3 | extract_field(control, lane, 2) } else { lane }
            })
        },
        "vextractf128" | "vextracti128" => extract_subvector,
        _ if has_prefix("vextract") && name.is_masked() => extract_subvector,
        "vinsertf128" | "vinserti128" => insert_subvector,
        _ if has_prefix("insert") && name.is_masked() => insert_subvector,
        "pblendw" | "pblendd" | "blend" | "blendps" | "blendpd" => |call| {
            let (control, count) = (get_control_byte(call, 2)?, get_lane_count(call, call.result)?);
            shuffle_two_args(call, 3, |lane| lane + extract_field(control, lane, 1) * count)
        },
        "shuf" if name.rest.starts_with('p') => shuffle_within_blocks,
        "shuf" => shuffle_blocks,
        _ if has_prefix("punpck") || has_prefix("unpck") => interleave,
        "vperm2f128" | "vperm2i128" => select_halves,
        "palignr" | "valign" => upgrade_align,
        "psll" | "psrl" if name.rest.starts_with("dq") => shift_bytes,
        _ => return None,
    })
}

/// Returns the low byte of the immediate argument at `index`, which is all that the instruction encodes.
fn get_control_byte(call: &LegacyCall<'_>, index: usize) -> Option<u32> {
    call.get_immediate(index).map(|control| control as u32 & 0xff)
}

/// Returns the field of width `bits` at `index` in the byte `control`, wrapping around at its end.
fn extract_field(control: u32, index: u32, bits: u32) -> u32 {
    control >> (index * bits % 8) & ((1 << bits) - 1)
}

/// Returns the lane count of a 128-bit block. Most shuffles operate on each block independently.
fn get_block_lane_count(call: &LegacyCall<'_>) -> Option<u32> {
    Some(128 / get_lane_bits(call)?)
}

fn shuffle(call: &mut LegacyCall<'_>, [first, second]: [Value; 2], source: impl Fn(u32) -> u32) -> Option<Value> {
    let count = get_lane_count(call, call.result)?;
    Some(call.shuffle(first, second, (0..count).map(|lane| Some(source(lane)))))
}

/// Shuffles the first argument by `source`, and applies the mask that may follow `unmasked_arg_count` arguments.
fn shuffle_first_arg(
    call: &mut LegacyCall<'_>,
    unmasked_arg_count: usize,
    source: impl Fn(u32) -> u32,
) -> Option<Value> {
    let value = shuffle(call, [call.arg(0)?; 2], source)?;
    masks::apply_mask(call, value, unmasked_arg_count)
}

/// Like [`shuffle_first_arg`], for the first two arguments.
fn shuffle_two_args(
    call: &mut LegacyCall<'_>,
    unmasked_arg_count: usize,
    source: impl Fn(u32) -> u32,
) -> Option<Value> {
    let value = shuffle(call, call.get_args()?, source)?;
    masks::apply_mask(call, value, unmasked_arg_count)
}

/// Shuffles `vector` with `poison`.
pub(super) fn shuffle_with_poison(
    call: &mut LegacyCall<'_>,
    vector: Value,
    source: impl Fn(u32) -> u32,
) -> Option<Value> {
    shuffle(call, [vector, call.module.poison(call.ty(vector))], source)
}

fn upgrade_broadcast(call: &mut LegacyCall<'_>) -> Option<Value> {
    let value = shuffle_with_poison(call, call.arg(0)?, |_| 0)?;
    masks::apply_mask(call, value, 1)
}

fn extract_subvector(call: &mut LegacyCall<'_>) -> Option<Value> {
    let (vector_length, subvector_length) =
        (get_lane_count(call, call.ty(call.arg(0)?))?, get_lane_count(call, call.result)?);
    let first = get_control_byte(call, 1)? * subvector_length % vector_length;
    shuffle_first_arg(call, 2, |lane| first + lane)
}

fn insert_subvector(call: &mut LegacyCall<'_>) -> Option<Value> {
    let [vector, inserted] = call.get_args()?;
    let (vector_length, subvector_length) =
        (get_lane_count(call, call.result)?, get_lane_count(call, call.ty(inserted))?);
    let first = get_control_byte(call, 2)? * subvector_length % vector_length;
    let widened = shuffle_with_poison(call, inserted, |lane| lane.min(subvector_length))?;
    let source =
        |lane| if (first..first + subvector_length).contains(&lane) { vector_length + lane - first } else { lane };
    let value = shuffle(call, [vector, widened], source)?;
    masks::apply_mask(call, value, 3)
}

/// The lower half of each block comes from the first vector, and the upper half from the second.
fn shuffle_within_blocks(call: &mut LegacyCall<'_>) -> Option<Value> {
    let (control, count, block) =
        (get_control_byte(call, 2)?, get_lane_count(call, call.result)?, get_block_lane_count(call)?);
    shuffle_two_args(call, 3, |lane| {
        lane - lane % block + lane % block / (block / 2) * count + extract_field(control, lane, block / 2)
    })
}

/// Like [`shuffle_within_blocks`], with whole blocks as the elements.
fn shuffle_blocks(call: &mut LegacyCall<'_>) -> Option<Value> {
    let (control, count, block) =
        (get_control_byte(call, 2)?, get_lane_count(call, call.result)?, get_block_lane_count(call)?);
    let bits = Some(count / block / 2).filter(|bits| matches!(bits, 1 | 2))?;
    shuffle_two_args(call, 3, |lane| {
        extract_field(control, lane / block, bits) * block + lane % block + lane / (count / 2) * count
    })
}

fn interleave(call: &mut LegacyCall<'_>) -> Option<Value> {
    let (count, block) = (get_lane_count(call, call.result)?, get_block_lane_count(call)?);
    let half = if call.callee_name.contains("unpckh") { block / 2 } else { 0 };
    shuffle_two_args(call, 2, |lane| lane - lane % block + half + lane % block / 2 + lane % 2 * count)
}

fn select_halves(call: &mut LegacyCall<'_>) -> Option<Value> {
    let (vectors, control, count) =
        (call.get_args::<2>()?, get_control_byte(call, 2)?, get_lane_count(call, call.result)?);
    let half = Some(count / 2).filter(|&half| half > 0)?;
    let source =
        |choice: u32| if choice & 8 == 0 { vectors[choice as usize >> 1 & 1] } else { call.module.zero(call.result) };
    let sources = [source(control), source(control >> 4)];
    shuffle(call, sources, |lane| {
        lane / half * count + (extract_field(control, lane / half, 4) & 1) * half + lane % half
    })
}

/// Shifts the concatenation of the first two arguments right: `palignr` each block by bytes, `valign` the vector by
/// lanes.
fn upgrade_align(call: &mut LegacyCall<'_>) -> Option<Value> {
    let ([high, low], count, zero) =
        (call.get_args()?, get_lane_count(call, call.result)?, call.module.zero(call.result));
    let (block, shift) = match IntrinsicName::new(call.callee_name).operation {
        "valign" => (count, get_control_byte(call, 2)? % count),
        _ => (16.min(count), get_control_byte(call, 2)?),
    };
    let (sources, shift) = match shift {
        0..=16 => ([low, high], shift),
        17..32 => ([high, zero], shift - 16),
        _ => return masks::apply_mask(call, zero, 3),
    };
    let value = shuffle(call, sources, |lane| compute_shift_source(lane, shift, block, count))?;
    call.named(value, "palignr");
    masks::apply_mask(call, value, 3)
}

/// Returns the source index of `lane` when each block is shifted right by `shift` and filled from the second vector.
fn compute_shift_source(lane: u32, shift: u32, block: u32, count: u32) -> u32 {
    if lane % block + shift < block { lane + shift } else { lane + shift + count - block }
}

fn shift_bytes(call: &mut LegacyCall<'_>) -> Option<Value> {
    let (name, vector, result) = (IntrinsicName::new(call.callee_name), call.arg(0)?, call.result);
    let count = Some(get_lane_count(call, result)? * get_lane_bits(call)? / 8).filter(|&count| count >= 16)?;
    let shift = if name.rest == "dq" { call.get_immediate(1)? / 8 } else { call.get_immediate(1)? };
    let ty = call.module.vector_type(Type::I8, count);
    let (bytes, zero) = (call.bitcast(vector, ty), call.module.zero(ty));
    call.named(bytes, "cast");
    let ([first, second], shift) = match shift {
        16.. => return Some(call.module.zero(result)),
        _ if name.operation == "psrl" => ([bytes, zero], shift as u32),
        _ => ([zero, bytes], 16 - shift as u32),
    };
    let shifted =
        call.shuffle(first, second, (0..count).map(|lane| Some(compute_shift_source(lane, shift, 16, count))));
    let value = call.bitcast(shifted, result);
    Some(call.named(value, "cast"))
}
