//! Turns stores into memory intrinsics: a run of constant stores into a `memset`, and an aggregate into a copy.

use ir_analysis::{LibFunc, Location, LocationSize, Precision, Query, TargetLibraryInfo};
use ir_core::{Block, Editor, Inst, Intrinsic, MdKind, Op, Report, Type, Value};
use ir_transform_utils::erase_and_queue_operands;
use smallvec::SmallVec;

use super::Rewrite;
use crate::memory::intrinsics::{AlignedPointer, MemoryIntrinsic, Source, create_memory_intrinsic};
use crate::memory::search::MemorySearch;

/// The fewest bytes for which an intrinsic replaces loads and stores.
const MIN_INTRINSIC_SIZE: u64 = 16;
/// The fewest stores that become a `memset`, unless they extend an existing one.
const MIN_MERGED_STORES: usize = 3;

/// Whether an intrinsic that may be lowered to a call of the C function `name` can be introduced.
pub(super) fn may_call(editor: &Editor<'_>, name: &str) -> bool {
    editor.global().name() != name.as_bytes()
        && Query::of(editor).allows_builtin(name.as_bytes())
        && TargetLibraryInfo::of(editor.module).has(LibFunc::Memcpy, Precision::Plain)
}

fn is_simple_access(editor: &Editor<'_>, inst: Inst) -> bool {
    editor.op(inst).access().is_some_and(|access| !access.volatile && !access.is_atomic())
        && editor.attachment(inst, MdKind::NONTEMPORAL).is_none()
}

fn get_aligned_address(editor: &Editor<'_>, inst: Inst) -> Option<AlignedPointer> {
    Some(AlignedPointer { pointer: editor.address(inst)?, align: editor.op(inst).access()?.align })
}

/// The load of an aggregate whose only use is the store `inst`.
pub(super) fn find_copied_load(editor: &Editor<'_>, inst: Inst) -> Option<Inst> {
    let (Op::Store(_), &[value, _]) = (editor.op(inst), editor.operands(inst)) else { return None };
    value.as_inst().filter(|&load| {
        editor.result_type(load).is_aggregate()
            && matches!(editor.op(load), Op::Load(_))
            && editor.only_use(load).is_some()
            && is_simple_access(editor, load)
            && is_simple_access(editor, inst)
    })
}

/// Replaces `store`, if it stores a loaded aggregate, by a copy.
pub(super) fn convert_aggregate_copy(
    editor: &mut Editor<'_>,
    search: &mut MemorySearch,
    store: Inst,
) -> Option<Rewrite> {
    let (module, load) = (editor.module, find_copied_load(editor, store)?);
    let size: u64 = module.fixed_store_size(editor.result_type(load)).filter(|&size| size > MIN_INTRINSIC_SIZE)?;
    let (source, destination) = (get_aligned_address(editor, load)?, get_aligned_address(editor, store)?);
    let location = Location::new(source.pointer, LocationSize::Bytes(size));
    let (intrinsic, name): (Intrinsic, &str) = match search.may_modify(editor, store, &location) {
        true => (Intrinsic::MEMMOVE, "memmove"),
        false => (Intrinsic::MEMCPY, "memcpy"),
    };
    if !may_call(editor, name) || !search.is_unmodified_between(editor, load, store, &location) {
        return None;
    }
    let length: Value = module.const_int(Type::I64, size as i64);
    let copy: Inst = create_memory_intrinsic(
        &mut editor.builder_before(store),
        intrinsic,
        destination,
        Source::Memory(source),
        length,
    );
    Some(Rewrite { description: "aggregate stores converted", replacement: Some(copy) })
}

/// A store or a `memset` that writes one constant byte repeatedly.
#[derive(Clone, Copy)]
struct Fill {
    inst: Inst,
    address: AlignedPointer,
    base: Value,
    byte: u8,
    start: i64,
    end: i64,
}

impl Fill {
    fn from_inst(editor: &Editor<'_>, inst: Inst) -> Option<Fill> {
        let module = editor.module;
        let (address, byte, size): (AlignedPointer, u8, u64) = if let Op::Store(_) = editor.op(inst) {
            let value: Value =
                Some(editor.operand(inst, 0)).filter(|value| value.is_constant() && is_simple_access(editor, inst))?;
            (
                get_aligned_address(editor, inst)?,
                get_repeated_byte(editor, value)?,
                module.fixed_store_size(editor.ty(value))?,
            )
        } else {
            let call = MemoryIntrinsic::from_inst(editor, inst).filter(|call| call.intrinsic == Intrinsic::MEMSET)?;
            let Source::Byte(byte) = call.source else { return None };
            (call.destination, module.as_u64(byte)? as u8, call.size?)
        };
        let (base, start): (Value, i64) = Query::of(editor).strip_offsets(address.pointer);
        Some(Fill { inst, address, base, byte, start, end: start.checked_add_unsigned(size)? })
    }
}

/// The byte of which the scalar or vector constant `value` consists.
fn get_repeated_byte(editor: &Editor<'_>, value: Value) -> Option<u8> {
    let (module, lane) = (editor.module, editor.module.scalar_type(editor.ty(value)));
    let is_plain_pointer: bool = lane == Type::PTR && !module.layout().has_nonzero_null();
    if !(lane.is_float() || is_plain_pointer || lane.int_bits().is_some_and(|bits| bits.is_multiple_of(8))) {
        return None;
    }
    if module.is_zero(value) {
        return Some(0);
    }
    let bytes = module.as_int(value)?.to_le_bytes();
    bytes.iter().all(|&byte| byte == bytes[0]).then_some(bytes[0])
}

/// Merges adjacent fills that no other memory access or side effect separates. Returns whether it changed any.
pub(super) fn merge_constant_stores(
    editor: &mut Editor<'_>,
    report: &mut Report,
    dead_candidates: &mut Vec<Inst>,
) -> bool {
    let mut run: SmallVec<Fill, 8> = SmallVec::new();
    let mut is_changed: bool = false;
    let mut next_block: Option<Block> = editor.entry();
    while let Some(block) = next_block {
        let mut next_inst: Option<Inst> = editor.first_inst(block);
        while let Some(inst) = next_inst {
            next_inst = editor.next_inst(inst);
            let (query, fill) = (Query::of(editor), Fill::from_inst(editor, inst));
            let is_run_ended: bool = run.first().is_some_and(|first| match fill {
                Some(fill) => (fill.base, fill.byte) != (first.base, first.byte),
                None => next_inst.is_none() || query.has_side_effects(inst) || query.may_read_memory(inst),
            });
            if is_run_ended {
                if run.len() > 1 && merge_run(editor, &mut run, inst, dead_candidates) {
                    report.count("runs of stores merged");
                    is_changed = true;
                }
                run.clear();
            }
            run.extend(fill);
        }
        next_block = editor.next_block(block);
    }
    is_changed
}

/// Replaces each large contiguous range of `run` by a `memset` just before `position`.
fn merge_run(editor: &mut Editor<'_>, run: &mut [Fill], position: Inst, dead_candidates: &mut Vec<Inst>) -> bool {
    run.sort_by_key(|fill| fill.start);
    let (mut rest, mut is_changed): (&[Fill], bool) = (run, false);
    while let Some(&first) = rest.first() {
        let (mut end, mut count): (i64, usize) = (first.end, 1);
        while let Some(next) = rest.get(count).filter(|next| next.start <= end) {
            (end, count) = (end.max(next.end), count + 1);
        }
        let (group, size): (&[Fill], u64) = (&rest[..count], end.abs_diff(first.start));
        rest = &rest[count..];
        let has_memset: bool = group.iter().any(|fill| matches!(editor.op(fill.inst), Op::Call(_)));
        if count < if has_memset { 2 } else { MIN_MERGED_STORES }
            || size < MIN_INTRINSIC_SIZE
            || !may_call(editor, "memset")
        {
            continue;
        }
        let (module, location) = (editor.module, editor.location(first.inst));
        let byte = Source::Byte(module.const_int(Type::I8, (first.byte as i8).into()));
        let mut builder = editor.builder_before(position);
        builder.location = location;
        create_memory_intrinsic(
            &mut builder,
            Intrinsic::MEMSET,
            first.address,
            byte,
            module.const_int(Type::I64, size as i64),
        );
        group.iter().for_each(|fill| erase_and_queue_operands(editor, fill.inst, dead_candidates));
        is_changed = true;
    }
    is_changed
}
