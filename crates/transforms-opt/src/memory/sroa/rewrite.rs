//! Rewrites the accesses of an `alloca` into accesses of its partitions, and promotes those.
//!
//! A promoted partition has no `alloca`: its loads and stores are only listed, and their addresses are ignored.

use ir_analysis::{FunctionAnalyses, Query};
use ir_core::{Access, Align, Builder, Editor, Inst, Intrinsic, Md, MdKind, Op, Type, Value};
use ir_transform_utils::{DeclaredVariable, SsaUpdater, find_declared_variables};
use smallvec::SmallVec;

use super::AllocaQueue;
use super::aggregates::create_alloca;
use super::bytes::{concatenate_parts, convert_value, extract_bytes, get_part_type, insert_bytes, splat_byte};
use super::partitions::{Partition, Partitions};
use super::slices::{AllocaUses, ByteRange, Slice, SliceKind};
use super::types::find_subtype;
use crate::memory::intrinsics::{AlignedPointer, MemoryIntrinsic, PART_ATTACHMENTS, Source, get_intrinsic};
use crate::memory::mem2reg::{PromotedSlot, promote_accesses};

pub(super) struct Rewriter<'a> {
    pub(super) alloca: Inst,
    pub(super) uses: &'a AllocaUses,
    pub(super) partitions: &'a Partitions,
    pub(super) queue: &'a mut AllocaQueue,
    pub(super) dead_candidates: &'a mut Vec<Inst>,
    /// The loads and stores of the promoted partitions, each with the index of its partition.
    pub(super) accesses: &'a mut Vec<(u32, Inst)>,
}

/// The bytes of one slice that are in one partition.
#[derive(Clone, Copy)]
struct Part<'a> {
    partition: &'a Partition,
    partition_index: u32,
    /// The new `alloca`, if the partition stays in memory.
    memory: Option<AlignedPointer>,
    offset_in_partition: u64,
    offset_in_slice: u64,
    size: u64,
}

impl Rewriter<'_> {
    /// Replaces the `alloca` and all its users.
    pub(super) fn rewrite_alloca(
        mut self,
        editor: &mut Editor<'_>,
        analyses: &FunctionAnalyses,
        updater: &mut SsaUpdater,
    ) {
        let (uses, partitions) = (self.uses, self.partitions);
        let variables = find_declared_variables(editor, self.alloca);
        let memory: SmallVec<Option<AlignedPointer>, 8> = (partitions.list.iter())
            .map(|partition| partition.is_in_memory().then(|| self.create_memory(editor, partition.range, &variables)))
            .collect();
        self.erase_dead_accesses(editor);
        self.accesses.clear();
        for slice in uses.slices.iter() {
            if editor.is_erased(slice.inst) {
                continue;
            }
            let parts = partitions.find_overlapping(slice.range).map(|index| {
                let partition: &Partition = &partitions.list[index];
                let range: ByteRange = partition.range.intersect(slice.range);
                Part {
                    partition,
                    partition_index: index as u32,
                    memory: memory[index],
                    offset_in_partition: range.start - partition.range.start,
                    offset_in_slice: range.start - slice.range.start,
                    size: range.len(),
                }
            });
            self.rewrite_slice(editor, slice, parts);
        }
        self.promote_partitions(editor, analyses, updater, &variables);
        uses.lifetime_markers.iter().for_each(|&marker| editor.erase(marker));
        uses.addresses[1..].iter().rev().for_each(|&(address, _)| editor.erase(address));
        editor.erase_declares(self.alloca);
        editor.erase(self.alloca);
    }

    /// Creates the `alloca` of the partition `range`, with its lifetime markers and debug records.
    fn create_memory(
        &mut self,
        editor: &mut Editor<'_>,
        range: ByteRange,
        variables: &[DeclaredVariable],
    ) -> AlignedPointer {
        let (module, Op::Alloca(original)) = (editor.module, editor.op(self.alloca)) else {
            unreachable!("{} is not an alloca", self.alloca)
        };
        let align: Align = original.align.at_offset(range.start);
        let alloca: Inst = create_alloca(editor, self.alloca, find_subtype(module, original.ty, range), align);
        if !editor.name(self.alloca).is_empty() {
            let name: Vec<u8> = [editor.name(self.alloca), format!(".at{}", range.start).as_bytes()].concat();
            editor.set_name(alloca, name);
        }
        for &marker in &self.uses.lifetime_markers {
            let position = editor.after(marker);
            let copy: Inst = editor.insert_copy(position, marker);
            editor.set_operand(copy, 1, alloca);
            if let Op::Call(site) = editor.op(copy) {
                editor.set_op(copy, Op::Call(ir_core::CallSite::new(site.ty)));
            }
        }
        for fragment in variables.iter().filter_map(|variable| variable.get_fragment(module, range.start, range.len()))
        {
            fragment.insert_declare_record(editor, alloca, self.alloca);
        }
        self.queue.push(alloca);
        AlignedPointer { pointer: alloca.into(), align }
    }

    fn erase_dead_accesses(&mut self, editor: &mut Editor<'_>) {
        for &access in &self.uses.dead_accesses {
            if editor.is_erased(access) {
                continue;
            }
            if let Op::Load(_) = editor.op(access) {
                let undef: Value = editor.module.undef(editor.result_type(access));
                editor.replace_all_uses_with(access, undef);
            }
            self.erase_access(editor, access);
        }
    }

    fn erase_access(&mut self, editor: &mut Editor<'_>, access: Inst) {
        if let Some(copy) = MemoryIntrinsic::from_inst(editor, access) {
            for address in [Some(copy.destination), copy.get_source_pointer()].into_iter().flatten() {
                self.queue.push_underlying(editor, address.pointer);
            }
        }
        ir_transform_utils::erase_and_queue_operands(editor, access, self.dead_candidates);
    }

    fn rewrite_slice<'p>(
        &mut self,
        editor: &mut Editor<'_>,
        slice: &Slice,
        parts: impl Iterator<Item = Part<'p>> + Clone,
    ) {
        let module = editor.module;
        if let Some(ty) = slice.get_type()
            && let Some(part) = parts.clone().next()
            && part.partition.range == slice.range
            && part.partition.ty == Some(ty)
        {
            return self.accesses.push((part.partition_index, slice.inst));
        }
        let mut builder = editor.builder_before(slice.inst);
        match slice.kind {
            SliceKind::Load(ty) => {
                let mut values: SmallVec<(u64, Value), 4> = SmallVec::new();
                for part in parts.filter(|part| part.partition.is_written()) {
                    let part_type: Type = get_part_type(module, ty, part.offset_in_slice, part.size);
                    values.push((part.offset_in_slice, self.read_part(&mut builder, part, part_type)));
                }
                let value: Value = concatenate_parts(&mut builder, &values, ty);
                builder.replace_all_uses_with(slice.inst, value);
                self.dead_candidates.extend(value.as_inst());
            }
            SliceKind::Store(ty) => {
                let stored: Value = builder.operand(slice.inst, 0);
                for part in parts {
                    let part_type: Type = get_part_type(module, ty, part.offset_in_slice, part.size);
                    let value: Value = extract_bytes(&mut builder, stored, part.offset_in_slice, part_type);
                    self.write_part(&mut builder, part, value);
                }
            }
            SliceKind::Memset | SliceKind::CopyIn | SliceKind::CopyOut => {
                let call = MemoryIntrinsic::from_inst(&builder, slice.inst).expect("the slice is a memory intrinsic");
                for part in parts {
                    if slice.kind == SliceKind::CopyOut {
                        self.copy_from_part(&mut builder, &call, part);
                    } else {
                        self.copy_to_part(&mut builder, &call, part);
                    }
                }
            }
        }
        self.erase_access(editor, slice.inst);
    }

    /// Rewrites the part of `call` whose destination is `part`.
    fn copy_to_part(&mut self, builder: &mut Builder<'_>, call: &MemoryIntrinsic, part: Part<'_>) {
        if let Some(memory) = part.memory {
            let destination: AlignedPointer = memory.add_offset(builder, part.offset_in_partition);
            let source: Source = call.source.add_offset(builder, part.offset_in_slice);
            let copy: Inst = call.create_similar(builder, destination, source, part.size);
            return builder.copy_attachments(call.inst, copy, &PART_ATTACHMENTS);
        }
        let Some(partition_type) = part.partition.ty else { return };
        let ty: Type = get_part_type(builder.module, partition_type, part.offset_in_partition, part.size);
        let value: Value = match call.source {
            Source::Byte(byte) => splat_byte(builder, byte, ty),
            Source::Memory(source) => {
                let constant = Query::of(builder).fold_constant_load_at(ty, source.pointer, part.offset_in_slice);
                constant.unwrap_or_else(|| {
                    let address: AlignedPointer = source.add_offset(builder, part.offset_in_slice);
                    let load: Inst = builder.load(ty, address.pointer, Access::plain(address.align));
                    copy_alias_metadata(builder, call.inst, load, part);
                    load.into()
                })
            }
        };
        self.write_part(builder, part, value);
    }

    /// Rewrites the part of `call` whose source is `part`.
    fn copy_from_part(&mut self, builder: &mut Builder<'_>, call: &MemoryIntrinsic, part: Part<'_>) {
        if !part.partition.is_written() {
            return;
        }
        let destination: AlignedPointer = call.destination.add_offset(builder, part.offset_in_slice);
        if let Some(memory) = part.memory {
            let source = Source::Memory(memory.add_offset(builder, part.offset_in_partition));
            let copy: Inst = call.create_similar(builder, destination, source, part.size);
            builder.copy_attachments(call.inst, copy, &PART_ATTACHMENTS);
        } else if let Some(partition_type) = part.partition.ty {
            let ty: Type = get_part_type(builder.module, partition_type, part.offset_in_partition, part.size);
            let value: Value = self.read_part(builder, part, ty);
            let store: Inst = builder.store(value, destination.pointer, Access::plain(destination.align));
            copy_alias_metadata(builder, call.inst, store, part);
        }
    }

    /// Reads `part`, whose partition is written somewhere, as a value of `ty`.
    fn read_part(&mut self, builder: &mut Builder<'_>, part: Part<'_>, ty: Type) -> Value {
        if let Some(memory) = part.memory {
            let address: AlignedPointer = memory.add_offset(builder, part.offset_in_partition);
            return builder.load(ty, address.pointer, Access::plain(address.align)).into();
        }
        let whole: Value = self.load_partition(builder, part);
        extract_bytes(builder, whole, part.offset_in_partition, ty)
    }

    fn load_partition(&mut self, builder: &mut Builder<'_>, part: Part<'_>) -> Value {
        let ty: Type = part.partition.ty.expect("a live partition without memory is promoted");
        let load: Inst = builder.load(ty, builder.module.poison(Type::PTR), Access::plain(Align::ONE));
        self.accesses.push((part.partition_index, load));
        load.into()
    }

    fn write_part(&mut self, builder: &mut Builder<'_>, part: Part<'_>, value: Value) {
        self.dead_candidates.extend(value.as_inst());
        if let Some(memory) = part.memory {
            let address: AlignedPointer = memory.add_offset(builder, part.offset_in_partition);
            builder.store(value, address.pointer, Access::plain(address.align));
        } else if let Some(ty) = part.partition.ty {
            let whole: Value = if part.size == part.partition.range.len() {
                convert_value(builder, value, ty)
            } else {
                let old: Value = self.load_partition(builder, part);
                insert_bytes(builder, old, part.offset_in_partition, value)
            };
            let store: Inst = builder.store(whole, builder.module.poison(Type::PTR), Access::plain(Align::ONE));
            self.accesses.push((part.partition_index, store));
        }
    }

    fn promote_partitions(
        &mut self,
        editor: &mut Editor<'_>,
        analyses: &FunctionAnalyses,
        updater: &mut SsaUpdater,
        variables: &[DeclaredVariable],
    ) {
        let mut accesses: SmallVec<Inst, 32> = (self.uses.lifetime_markers.iter().copied())
            .filter(|&marker| get_intrinsic(editor, marker) == Some(Intrinsic::LIFETIME_START))
            .collect();
        let lifetime_starts: SmallVec<Inst, 32> = accesses.clone();
        self.accesses.sort_unstable_by_key(|&(partition_index, _)| partition_index);
        for group in self.accesses.chunk_by(|first, second| first.0 == second.0) {
            let Partition { range, ty: Some(ty), .. } = self.partitions.list[group[0].0 as usize] else {
                unreachable!("partition {} has accesses but no type", group[0].0)
            };
            accesses.clear();
            accesses.extend(lifetime_starts.iter().copied().chain(group.iter().map(|&(_, access)| access)));
            let stores = accesses.iter().filter(|&&access| matches!(editor.op(access), Op::Store(_)));
            self.dead_candidates.extend(stores.filter_map(|&store| editor.operand(store, 0).as_inst()));
            let fragments: SmallVec<DeclaredVariable, 1> = (variables.iter())
                .filter_map(|variable| variable.get_fragment(editor.module, range.start, range.len()))
                .collect();
            let slot = PromotedSlot { alloca: self.alloca, ty, variables: &fragments };
            promote_accesses(editor, analyses, updater, slot, &mut accesses);
        }
    }
}

/// Gives `access` the alias metadata of `copy` that applies to `part`, including its field's tag in `!tbaa.struct`.
fn copy_alias_metadata(editor: &mut Editor<'_>, copy: Inst, access: Inst, part: Part<'_>) {
    let module = editor.module;
    editor.copy_attachments(copy, access, &PART_ATTACHMENTS);
    let Some(fields) = editor.attachment(copy, MdKind::TBAA_STRUCT).and_then(|fields| module.node(fields)) else {
        return;
    };
    let is_same_range = |&&[offset, size, _]: &&[Md; 3]| {
        module.md_as_u64(offset) == Some(part.offset_in_slice) && module.md_as_u64(size) == Some(part.size)
    };
    let mut matches = fields.operands().as_chunks().0.iter().filter(is_same_range);
    if let (Some(&[_, _, tag]), None) = (matches.next(), matches.next())
        && ir_analysis::is_tbaa_tag(module, tag)
    {
        editor.set_attachment(access, MdKind::TBAA, tag);
    }
}
