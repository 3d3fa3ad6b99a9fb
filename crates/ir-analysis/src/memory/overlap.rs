//! Accesses that overlap for every value of their indices, although their distance is not constant.
//!
//! Such an overlap overrides alias metadata, so that type punning through a visible object works. A false positive
//! only costs precision.

use ir_core::{Editor, Op, Value};

use super::LocationSize;
use super::objects::Object;
use super::offsets::{OffsetRange, Pointer};
use crate::Query;

/// How many nested PHIs and selects are followed, and the most operands that each may have.
const MAX_MERGE_DEPTH: u32 = 2;
const MAX_MERGE_OPERANDS: usize = 8;

/// Returns whether accesses of `sizes` through `pointers`, which may point into `objects`, share a byte in every
/// execution.
pub(super) fn must_overlap(
    editor: &Editor<'_>,
    pointers: [&Pointer; 2],
    objects: [&[Object]; 2],
    sizes: [LocationSize; 2],
    vscale: u64,
) -> bool {
    if !objects[0].iter().any(|first| objects[1].iter().any(|second| first.value == second.value)) {
        return false;
    }
    let [first_size, second_size] = sizes.map(|size| i128::from(size.bytes_at(vscale).flatten().unwrap_or(0)));
    let overlaps = |distance: OffsetRange| distance.min > -second_size && distance.max < first_size;
    if pointers[0].base == pointers[1].base {
        let mut distance = pointers[1].clone();
        distance.add(pointers[0], -1, |_| false);
        if overlaps(distance.compute_offset_range(editor, vscale)) {
            return true;
        }
    }
    let ([object], [_]) = (objects[0], objects[1]) else { return false };
    let object_size = Query::of(editor).object_size(object.value, true);
    let [first, second] = [(pointers[0], first_size), (pointers[1], second_size)].map(|(pointer, size)| {
        let range = compute_range_in_object(editor, pointer, object.value, vscale, MAX_MERGE_DEPTH);
        let range = range.unwrap_or(OffsetRange::FULL);
        object_size.map_or(range, |object_size| OffsetRange {
            min: range.min.max(0),
            max: range.max.min(i128::from(object_size) - size),
        })
    });
    overlaps(OffsetRange { min: second.min.saturating_sub(first.max), max: second.max.saturating_sub(first.min) })
}

/// Returns the offsets that `pointer` may have from `object`.
fn compute_range_in_object(
    editor: &Editor<'_>,
    pointer: &Pointer,
    object: Value,
    vscale: u64,
    depth: u32,
) -> Option<OffsetRange> {
    let range = pointer.compute_offset_range(editor, vscale);
    let arms = match editor.defining_op(pointer.base) {
        _ if pointer.base == object => return Some(range),
        Some((_, operands)) if depth == 0 || operands.len() > MAX_MERGE_OPERANDS => return None,
        Some((Op::Phi, operands)) => operands.iter().step_by(2),
        Some((Op::Select, operands)) => operands[1..].iter().step_by(1),
        _ => return None,
    };
    let mut arm_ranges =
        arms.map(|&arm| compute_range_in_object(editor, &Pointer::new(editor, arm, true), object, vscale, depth - 1));
    let first = arm_ranges.next()??;
    Some(range.add(arm_ranges.try_fold(first, |union, arm| Some(union.union_with(arm?)))?))
}
