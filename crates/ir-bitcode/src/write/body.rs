//! Writes function blocks, except for the encoding of instructions.

use std::io;

use ir_core::di::location;
use ir_core::{Attachment, DebugRecord, Function, Md, MdKind, MetadataOperand, RecordKind, Value};

use super::abbreviations::Abbreviations;
use super::constants;
use super::instructions::InstEncoder;
use super::local_ids::LocalIds;
use super::metadata::encode_attachments;
use super::metadata_ids::as_inline_location;
use super::value_enumerator::ValueEnumerator;
use crate::bits::{BitstreamWriter, BlockWriter};
use crate::format::codes::{function as code, metadata, name};

/// Writes function bodies sequentially, reusing its tables.
pub(super) struct BodyWriter<'a> {
    ids: &'a ValueEnumerator<'a>,
    sets: &'a Abbreviations,
    locals: LocalIds,
    fields: Vec<u64>,
    bits: BitstreamWriter,
}

impl<'a> BodyWriter<'a> {
    pub fn new(ids: &'a ValueEnumerator<'a>, sets: &'a Abbreviations) -> BodyWriter<'a> {
        BodyWriter { ids, sets, locals: LocalIds::default(), fields: Vec::new(), bits: BitstreamWriter::default() }
    }

    pub fn write_batch(&mut self, batch: &[&Function]) -> io::Result<BitstreamWriter> {
        let (mut bits, sets) = (std::mem::take(&mut self.bits), self.sets);

        for body in batch {
            bits.write_block(sets.module.width(), &sets.function, |out| self.write_body(out, body));
            if self.locals.has_unencodable_operand.take() {
                let name = self.ids.module.global(body.id()).name().escape_ascii();
                let message = format!("bitcode cannot represent a label or metadata operand in the function '@{name}'");
                return Err(io::Error::new(io::ErrorKind::InvalidInput, message));
            }
        }
        self.bits = bits;
        Ok(self.bits.take())
    }

    fn write_body(&mut self, out: &mut BlockWriter<'_>, body: &Function) {
        let (ids, sets) = (self.ids, self.sets);
        out.write_record(code::BLOCK_COUNT, &[self.locals.enumerate(ids, body) as u64]);
        let locals = &self.locals;
        constants::write_block(out, ids, sets, &locals.constants.keys, |v| locals.value_id(ids, v), &mut self.fields);
        if !locals.md_values.keys.is_empty() || !locals.arg_lists.keys.is_empty() {
            out.write_block(&sets.local_metadata, |out| self.write_metadata(out, body));
        }
        // Block names come first: at the first PHI, LLVM's reader names a scratch block `phi.constexpr`, unless
        // that name is already in use.
        self.write_names(out, body, body.blocks().map(Value::from));
        self.write_insts(out, body);
        if let Some(users) = ids.block_address_users.get(&body.id()) {
            out.write_record(
                code::BLOCK_ADDRESS_USERS,
                &users.iter().map(|&user| ids.global_id(user)).collect::<Vec<_>>(),
            );
        }
        self.write_names(out, body, body.args().map(Value::from).chain(body.all_insts().map(Value::from)));
        if self.locals.has_attachments || !ids.module.global(body.id()).attachments.is_empty() {
            out.write_inheriting_block(&sets.attachments, |out| self.write_attachments(out, body));
        }
    }

    fn write_metadata(&mut self, out: &mut BlockWriter<'_>, body: &Function) {
        let (ids, locals) = (self.ids, &self.locals);
        for &value in &locals.md_values.keys {
            out.write_record(
                metadata::VALUE,
                &[ids.type_id(body.type_of(ids.module, value)), locals.value_id(ids, value)],
            );
        }
        for &list in &locals.arg_lists.keys {
            let MetadataOperand::ArgList(values) = body.get_metadata_operand(list) else { continue };
            self.fields.clear();
            self.fields.extend(values.iter().map(|&value| ids.metadata.len() as u64 + locals.md_values.id(value)));
            out.write_record(metadata::ARG_LIST, &self.fields);
        }
    }

    fn write_insts(&mut self, out: &mut BlockWriter<'_>, body: &Function) {
        let (ids, locals, mut last_location, mut has_attached_locations) = (self.ids, &self.locals, Md::NULL, false);
        let mut encoder = InstEncoder { ids, locals, body, next_id: locals.first_result, fields: &mut self.fields };
        for inst in body.all_insts() {
            encoder.write_instruction(out, inst);
            let location = body.location(inst);
            if location.is_null() {
            } else if location == last_location {
                out.write_record(code::DEBUG_LOC_AGAIN, &[]);
            } else if let Some(node) = as_inline_location(ids.module, location) {
                use location::*;
                let [scope, inlined_at] = [SCOPE, INLINED_AT].map(|field| ids.metadata.id_or_null(node.get(field)));
                let optional_fields = [node.int(IS_IMPLICIT_CODE), node.int(ATOM_GROUP), node.int(ATOM_RANK)];
                let fields = [
                    node.int(LINE),
                    node.int(COLUMN),
                    scope,
                    inlined_at,
                    optional_fields[0],
                    optional_fields[1],
                    optional_fields[2],
                ];
                out.write_record(code::LOCATION, &fields[..if optional_fields == [0; 3] { 4 } else { 7 }]);
                last_location = location;
            } else {
                has_attached_locations = true;
            }
            body.records(inst).for_each(|record| write_debug_record(out, &encoder, record));
        }
        self.locals.has_attachments |= has_attached_locations;
        self.locals.has_attached_locations = has_attached_locations;
    }

    /// Writes a symbol table block for `values`, unless all are unnamed.
    #[inline]
    fn write_names(&self, out: &mut BlockWriter<'_>, body: &Function, values: impl Iterator<Item = Value>) {
        if !body.has_names() {
            return;
        }
        let mut named = values.map(|value| (value, body.name(value))).filter(|named| !named.1.is_empty()).peekable();
        if named.peek().is_some() {
            out.write_inheriting_block(&self.sets.names, |out| {
                named.for_each(|(value, text)| match value.as_block() {
                    Some(block) => out.write_record_with_text(name::BLOCK, &[self.locals.blocks[block].into()], text),
                    None => out.write_record_with_text(name::VALUE, &[self.locals.value_id(self.ids, value)], text),
                });
            });
        }
    }

    fn write_attachments(&mut self, out: &mut BlockWriter<'_>, body: &Function) {
        let (ids, fields) = (self.ids, &mut self.fields);
        let mut write = |index: Option<u64>, location: Option<Md>, attachments: &[Attachment]| {
            if location.is_some() || !attachments.is_empty() {
                fields.clear();
                fields.extend(index);
                encode_attachments(ids, location.map(|node| Attachment { kind: MdKind::DBG, node }).as_slice(), fields);
                encode_attachments(ids, attachments, fields);
                out.write_record(metadata::ATTACHMENT, fields);
            }
        };
        write(None, None, &ids.module.global(body.id()).attachments);
        if self.locals.has_attachments {
            let is_attached =
                |&md: &Md| self.locals.has_attached_locations && as_inline_location(ids.module, md).is_none();
            for (inst, index) in body.all_insts().zip(0..) {
                write(Some(index), body.location(inst).non_null().filter(is_attached), body.attachments(inst));
            }
        }
    }
}

/// Writes the debug record `record`. In bitcode it follows the instruction that it precedes in the IR.
fn write_debug_record(out: &mut BlockWriter<'_>, encoder: &InstEncoder<'_>, record: &DebugRecord) {
    let InstEncoder { ids, locals, body, next_id: next, .. } = *encoder;
    let (md, wrapped) = (|md| ids.metadata.id(md), |wrapped| locals.metadata_operand_id(ids, body, wrapped));
    let (location, variable) = (md(record.location), md(record.variable));
    let Some(value) = record.value else { return out.write_record(code::DEBUG_LABEL, &[location, variable]) };
    let start = |value| [location, variable, md(record.expression), value];
    if let Some(assign) = record.assign {
        let [a, b, c, d] = start(wrapped(value));
        return out.write_record(
            code::DEBUG_ASSIGN,
            &[a, b, c, d, md(assign.id), md(assign.expression), wrapped(assign.address)],
        );
    }
    let plain = locals.get_direct_value(body, record).map(|value| locals.value_id(ids, value)).filter(|&id| id < next);
    match (plain, record.kind) {
        (Some(id), _) => out.write_record(code::DEBUG_VALUE_SIMPLE, &start(next - id)),
        (None, RecordKind::Declare) => out.write_record(code::DEBUG_DECLARE, &start(wrapped(value))),
        (None, RecordKind::DeclareValue) => out.write_record(code::DEBUG_DECLARE_VALUE, &start(wrapped(value))),
        (None, _) => out.write_record(code::DEBUG_VALUE, &start(wrapped(value))),
    }
}
