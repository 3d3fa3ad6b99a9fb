//! Checks that a widened load is within the bounds of every object of known size that it may read.

use hashbrown::HashMap;
use ir_analysis::Query;
use ir_core::{Align, CastOp, Intrinsic, Linkage, Op, Value};

/// The maximum number of pointers that one search visits.
const MAX_VISITS: usize = 256;

/// Returns whether the aligned `word` at `offset` from `base` may overlap the start or the end of an object of known
/// size.
pub(super) fn may_exceed_object(query: Query<'_>, base: Value, offset: i64, word: Align) -> bool {
    // Each pointer has the offset of the word from it, or `None` if that varies.
    let (mut worklist, mut visited) = (vec![(base, Some(offset))], HashMap::<Value, Option<i64>>::new());
    while let Some((pointer, mut offset)) = worklist.pop() {
        match visited.get(&pointer) {
            Some(&previous_offset) if previous_offset == offset || previous_offset.is_none() => continue,
            Some(_) => offset = None,
            None => {}
        }
        visited.insert(pointer, offset);
        if visited.len() + worklist.len() > MAX_VISITS {
            return true;
        }
        let same_address = query.strip_alias_or_bitcast(pointer).or_else(|| query.returned_argument(pointer));
        let intrinsic_call = pointer.as_inst().and_then(|inst| query.function.call(inst));
        let intrinsic_call =
            intrinsic_call.and_then(|call| call.intrinsic(query.module).zip(call.args.first().copied()));
        match (query.operation(pointer), same_address, intrinsic_call) {
            (Some((Op::Gep(_), &[source, ..])), ..) => {
                let step = query.constant_gep(pointer);
                worklist.push((source, offset.zip(step).and_then(|(offset, (_, step))| offset.checked_add(step))));
            }
            (Some((Op::Cast(CastOp::AddrSpaceCast) | Op::Freeze, &[source])), ..)
            | (_, Some(source), _)
            | (.., Some((Intrinsic::LAUNDER_INVARIANT_GROUP | Intrinsic::STRIP_INVARIANT_GROUP, source))) => {
                worklist.push((source, offset));
            }
            (.., Some((Intrinsic::PTRMASK, source))) => worklist.push((source, None)),
            (Some((Op::Select, &[_, left, right])), ..) => worklist.extend([(left, offset), (right, offset)]),
            (Some((Op::Phi, operands)), ..) => {
                worklist.extend(operands.iter().step_by(2).take(MAX_VISITS + 1).map(|&input| (input, offset)));
            }
            _ => {
                let is_inside = |size: u64| match offset {
                    Some(offset) => u64::try_from(offset).is_ok_and(|offset| offset + word.bytes() <= size),
                    None => {
                        let alignment = query.known_alignment(pointer).max(get_emitted_alignment(query, pointer));
                        size.is_multiple_of(word.bytes()) && alignment >= word
                    }
                };
                if find_exact_size(query, pointer).is_some_and(|size| !is_inside(size)) {
                    return true;
                }
            }
        }
    }
    false
}

/// Returns the size of `object` in bytes. That of a variable is known even if its initial value is not.
fn find_exact_size(query: Query<'_>, object: Value) -> Option<u64> {
    let Some(id) = object.as_global() else { return query.object_size(object, true).filter(|_| !object.is_constant()) };
    let global = query.module.global(id);
    global.as_variable()?.initializer.filter(|_| global.linkage != Linkage::Appending && !query.is_interposable(id))?;
    query.module.fixed_alloc_size(global.value_type)
}

/// Returns the alignment that the code generator assigns to `pointer`, if it is a strong definition of a variable
/// without an explicit alignment.
pub(super) fn get_emitted_alignment(query: Query<'_>, pointer: Value) -> Align {
    let (module, Some(id)) = (query.module, pointer.as_global()) else { return Align::ONE };
    let global = module.global(id);
    let is_strong =
        matches!(global.linkage, Linkage::External | Linkage::Internal | Linkage::Private | Linkage::Appending);
    if global.as_variable().is_none() || global.is_declaration() || global.align.is_some() || !is_strong {
        return Align::ONE;
    }
    let least = if module.store_size(global.value_type) > 16 { Align::at_least(16) } else { Align::ONE };
    module.preferred_align(global.value_type).max(least)
}
