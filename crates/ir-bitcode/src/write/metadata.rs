//! Writes the module-level metadata block. It contains every node; function-level blocks contain only values.

use ir_core::di::{compile_unit, enumerator};
use ir_core::{ApInt, Attachment, Field, Md, Node, NodeKind, Threads};

use super::abbreviations::{BYTES, get_fixed_encoding};
use super::value_enumerator::ValueEnumerator;
use crate::bits::{AbbreviationSet, BitstreamWriter, BlockWriter, Encoding, Tail};
use crate::format::codes::{block, metadata as code};
use crate::format::encode_wide;
use crate::format::nodes::{Column, EXPRESSION_VERSION, LANGUAGE_IS_NAME, Layout, POINTER_AUTHENTICATION};

const NODES_PER_BATCH: usize = 4096;
/// The approximate number of nodes that are sampled to choose the abbreviations.
const SAMPLE_COUNT: usize = 1024;
/// The number of records at which an abbreviation saves about the size of its definition.
const MIN_SAMPLES: usize = 3;

pub(super) fn write_metadata(out: &mut BlockWriter<'_>, ids: &ValueEnumerator<'_>, threads: Threads) {
    let (module, metadata) = (ids.module, &ids.metadata);
    if metadata.len() == 0 && module.named_metadata.is_empty() {
        return;
    }
    let _span = tracing::debug_span!("metadata").entered();
    let (set, mut fields) = (create_abbreviations(ids), Vec::new());
    out.write_block(&set, |out| {
        write_strings(out, ids);
        for value in metadata.constants.keys.iter().filter_map(|&md| module.md_as_constant(md)) {
            out.write_record(code::VALUE, &[ids.type_id(module.type_of(value)), ids.module_value_id(value)]);
        }
        let batches: Vec<_> =
            metadata.distinct.chunks(NODES_PER_BATCH).chain(metadata.uniqued.chunks(NODES_PER_BATCH)).collect();
        let write_batch = |(bits, fields): &mut (BitstreamWriter, Vec<u64>), batch: &[Md]| {
            let mut out = BlockWriter::new(bits, &set);
            batch.iter().for_each(|&md| out.write_record(encode_node(ids, md, fields), fields));
            bits.take()
        };
        threads.map(batches.into_iter(), Default::default, write_batch).into_iter().for_each(|batch| out.append(batch));
        for named in &module.named_metadata {
            out.write_record_with_text(code::NAME, &[], &named.name);
            out.write_record(code::NAMED, &named.nodes.iter().map(|&md| metadata.id(md)).collect::<Vec<_>>());
        }
        for (id, global) in module.globals() {
            if !global.attachments.is_empty() && module.body(id).is_none() {
                fields.clear();
                fields.push(ids.global_id(id));
                encode_attachments(ids, &global.attachments, &mut fields);
                out.write_record(code::GLOBAL_ATTACHMENT, &fields);
            }
        }
    });
}

/// Appends the kind ID and the node ID of each of `attachments` to `fields`, sorted by kind ID.
#[inline]
pub(super) fn encode_attachments(ids: &ValueEnumerator<'_>, attachments: &[Attachment], fields: &mut Vec<u64>) {
    let start = fields.len();
    fields.extend(
        attachments.iter().flat_map(|attachment| [ids.md_kinds.id(attachment.kind), ids.metadata.id(attachment.node)]),
    );
    fields[start..].as_chunks_mut().0.sort_by_key(|&[kind, _]| kind);
}

fn write_strings(out: &mut BlockWriter<'_>, ids: &ValueEnumerator<'_>) {
    let strings = ids.metadata.strings.iter().map(|&string| ids.module.bytes(string));
    if strings.len() == 0 {
        return;
    }
    let (mut lengths, mut text_len) = (BitstreamWriter::default(), 0);
    for string in strings.clone() {
        lengths.write_vbr(string.len() as u64, 6);
        text_len += string.len();
    }
    lengths.align();

    out.write_record_with_blob(
        code::STRINGS,
        &[strings.len() as u64, lengths.len() as u64],
        lengths.len() + text_len,
        |blob| {
            blob.append(lengths);
            strings.for_each(|string| blob.write_bytes(string));
        },
    );
}

/// Sets `fields` to the record of the node `md`, and returns the record code.
#[inline]
fn encode_node(ids: &ValueEnumerator<'_>, md: Md, fields: &mut Vec<u64>) -> u32 {
    let node = ids.module.node(md).expect("every enumerated node must be in the module");
    let distinct = u64::from(node.is_distinct());
    fields.clear();
    if let Some(layout) = Layout::from_kind(node.kind()) {
        let flag = layout.flag_field.map_or(0, |field| node.int(field) << 1);
        fields.push(distinct | flag | layout.version | layout.size_flag);
        layout
            .get_columns(ids.module.llvm_version())
            .iter()
            .for_each(|column| encode_column(ids, node, column, fields));
        layout.code
    } else if node.kind() == NodeKind::Expression {
        fields.push(distinct | EXPRESSION_VERSION);
        fields.extend(node.expression());
        code::EXPRESSION
    } else {
        fields.extend(node.operands().iter().map(|&operand| ids.metadata.id_or_null(operand)));
        if node.is_distinct() { code::DISTINCT_TUPLE } else { code::TUPLE }
    }
}

#[inline(always)]
fn encode_column(ids: &ValueEnumerator<'_>, node: Node<'_>, column: &Column, fields: &mut Vec<u64>) {
    let reference = |field: Field| ids.metadata.id_or_null(node.get(field));
    let integer = |field: Field| {
        let value = ids.module.md_as_constant(node.get(field)).and_then(|value| ids.module.as_int(value));
        value.unwrap_or(ApInt::zero(1))
    };
    fields.push(match *column {
        Column::Reference(field) | Column::Text(field) | Column::Size(field) => reference(field),
        Column::Number(field) => node.int(field),
        Column::Id(field) => ids.metadata.id(node.get(field)),
        Column::Signed(field) => i64::from(node.int(field) as i32) as u64,
        Column::PlusOne(field) => node.int(field).wrapping_add(1),
        Column::Optional(field, absent) => Some(node.int(field)).filter(|&n| n != Field::ABSENT).unwrap_or(absent),
        Column::Zero => 0,
        Column::Language => match node.int(compile_unit::SOURCE_LANGUAGE_NAME) {
            0 => node.int(compile_unit::LANGUAGE),
            name => name | LANGUAGE_IS_NAME,
        },
        Column::PointerAuthentication => {
            POINTER_AUTHENTICATION.iter().fold(0, |bits, &(field, shift)| bits | node.int(field) << shift)
        }
        Column::Wide(field) => {
            let (bits, words) = (integer(field).bits(), encode_wide(&integer(field)));
            fields.push((words.len() as u64) << 32 | u64::from(bits));
            return fields.extend(words);
        }
        Column::Enumerator => {
            let value = integer(enumerator::VALUE);
            fields.extend([value.bits().into(), reference(enumerator::NAME)]);
            return fields.extend(encode_wide(&value));
        }
        Column::Operands => return fields.extend(node.operands()[1..].iter().map(|&md| ids.metadata.id_or_null(md))),
    });
}

/// Derives the abbreviations from a sample of the nodes, because compilers differ in the fields that they use.
fn create_abbreviations(ids: &ValueEnumerator<'_>) -> AbbreviationSet {
    let (metadata, number) = (&ids.metadata, Encoding::Vbr(6));
    let mut set = AbbreviationSet::new(block::METADATA)
        .with(code::STRINGS, &[number, number], Tail::Blob)
        .with(code::VALUE, &[get_fixed_encoding(ids.types.len()), get_fixed_encoding(ids.value_count())], Tail::None)
        .with(code::TUPLE, &[], Tail::Array(get_fixed_encoding(metadata.len())))
        .with(code::NAME, &[], BYTES);
    // An odd step avoids aliasing with patterns that repeat every two or four nodes.
    let step = ((metadata.distinct.len() + metadata.uniqued.len()) / SAMPLE_COUNT) | 1;
    let sample = |&md: &Md| {
        let mut fields = Vec::new();
        (encode_node(ids, md, &mut fields), fields)
    };
    let mut samples: Vec<_> = metadata.distinct.iter().chain(&metadata.uniqued).step_by(step).map(sample).collect();
    samples.retain(|sample| Layout::from_code(sample.0).is_some());
    samples.sort_by_key(|sample| sample.0);
    for group in samples.chunk_by(|a, b| a.0 == b.0).filter(|group| group.len() * step >= MIN_SAMPLES) {
        let (code, ref first) = group[0];
        let column = |index| group.iter().filter_map(move |sample| sample.1.get(index).copied());
        let encodings: Vec<_> = (0..first.len().min(32)).map(|index| choose_encoding(column(index))).collect();
        set = set.with(code, &encodings, Tail::None);
    }
    set
}

fn choose_encoding(values: impl Iterator<Item = u64> + Clone) -> Encoding {
    let (min, max) = (values.clone().min().unwrap_or(0), values.clone().max().unwrap_or(0));
    let width = |value: u64| value.max(1).ilog2() as usize + 1;
    let variable_cost: usize = values.clone().map(|value| width(value).div_ceil(5) * 6).sum();
    // One extra bit allows for larger values outside the sample.
    let fixed_width = width(max) + 1;
    if min == max {
        Encoding::Literal(min)
    } else if fixed_width <= 32 && fixed_width * values.count() <= variable_cost {
        Encoding::Fixed(fixed_width as u8)
    } else {
        Encoding::Vbr(6)
    }
}
