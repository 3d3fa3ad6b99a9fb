//! The bitcode writer.
//!
//! Module-level IDs are assigned first, in order of first use, so that the output depends on neither handle values nor
//! the thread count. Metadata and bodies are then encoded in parallel. The module block's header contains its length,
//! so the output is buffered until the last body is encoded.

mod abbreviations;
mod attributes;
mod body;
mod constant_form;
mod constants;
mod globals;
mod instructions;
mod local_ids;
mod metadata;
mod metadata_ids;
mod type_table;
mod types;
mod unique_vector;
mod usage;
mod value_enumerator;

use std::io::{self, Write};

use abbreviations::Abbreviations;
use body::BodyWriter;
use ir_core::{Arch, Function, LlvmVersion, Module, ObjectFormat, Str, Threads, Triple};
use value_enumerator::ValueEnumerator;

use crate::bits::{AbbreviationSet, BitstreamWriter, BlockWriter, Encoding, Tail};
use crate::format::codes::{block, identification, metadata as metadata_code, module as code, table};
use crate::format::{MODULE_VERSION, SIGNATURE, TOP_LEVEL_WIDTH, WRAPPER_SIGNATURE};

const INSTS_PER_BATCH: usize = 4096;

/// Writes `module` to `out` as bitcode for the module's LLVM release, with Apple's wrapper if the target requires it.
/// The output does not depend on `threads`.
///
/// If the module has a construct that only text can represent, nothing is written and the error is
/// [`io::ErrorKind::InvalidInput`].
///
/// # Panics
/// May panic if `module` does not pass the verifier.
pub fn write(module: &Module, threads: Threads, out: &mut dyn io::Write) -> io::Result<()> {
    let bodies: Vec<&Function> = module.bodies().collect();
    let work = bodies.iter().map(|body| body.inst_id_bound()).sum::<usize>() + module.node_count();
    let threads = threads.for_work(work, INSTS_PER_BATCH);
    let batches = crate::split_into_batches(&bodies, INSTS_PER_BATCH, |body| body.inst_id_bound() + 8);
    let ids = tracing::debug_span!("number").in_scope(|| ValueEnumerator::new(module, &batches, threads));
    attributes::check_strings(&ids)?;
    let sets = Abbreviations::new(&ids);

    let (mut bits, mut names) = (BitstreamWriter::default(), BitstreamWriter::default());
    bits.write_bytes(&SIGNATURE);
    write_identification(&mut bits, module.llvm_version());
    let mut result = Ok(());
    bits.write_block(TOP_LEVEL_WIDTH, &sets.module, |out| {
        tracing::debug_span!("globals").in_scope(|| write_module_tables(out, &ids, &sets, &mut names, threads));
        // Function blocks are 32-bit aligned, so batches can be concatenated.
        let _span = tracing::debug_span!("bodies").entered();
        let batches = threads.map(batches.into_iter(), || BodyWriter::new(&ids, &sets), BodyWriter::write_batch);
        result = batches.into_iter().try_for_each(|batch| batch.map(|batch| out.append(batch)));
    });
    result?;
    write_string_table(&mut bits, names);

    let wrapper =
        create_wrapper(&Triple::new(&module.triple), u32::try_from(bits.len()).or(Err(io::ErrorKind::FileTooLarge))?);
    if !wrapper.is_empty() {
        bits.write_bytes(&[0; 16][..(wrapper.len() + bits.len()).wrapping_neg() % 16]);
    }
    // Coalesce writes of small segments.
    let mut out = io::BufWriter::with_capacity(bits.len().min(128 << 10), out);
    [wrapper].into_iter().chain(bits.into_segments()).try_for_each(|segment| out.write_all(&segment))?;
    out.flush()
}

fn write_identification(bits: &mut BitstreamWriter, version: LlvmVersion) {
    // Readers parse the release from this string, and show the rest in their diagnostics.
    let producer = format!("LLVM{version}.1-preisel-{}", env!("CARGO_PKG_VERSION"));
    let set = AbbreviationSet::new(block::IDENTIFICATION).with(identification::PRODUCER, &[], abbreviations::BYTES);
    bits.write_block(TOP_LEVEL_WIDTH, &set, |out| {
        out.define_abbreviations(&set);
        out.write_record_with_text(identification::PRODUCER, &[], producer.as_bytes());
        out.write_record(identification::EPOCH, &[0]);
    });
}

/// Writes the part of the module block that precedes the bodies. It ends with a block, so it ends 32-bit aligned.
fn write_module_tables(
    out: &mut BlockWriter<'_>,
    ids: &ValueEnumerator<'_>,
    sets: &Abbreviations,
    names: &mut BitstreamWriter,
    threads: Threads,
) {
    let module = ids.module;
    out.write_record(code::VERSION, &[MODULE_VERSION]);
    out.write_block_info(&[&sets.function, &sets.constants, &sets.names, &sets.attachments]);
    types::write_types(out, ids);
    attributes::write_attributes(out, ids);
    out.define_abbreviations(&sets.module);
    globals::write_globals(out, ids, names);
    constants::write_block(out, ids, sets, &ids.constants.keys, |value| ids.module_value_id(value), &mut Vec::new());
    if !ids.md_kinds.keys.is_empty() {
        let set = AbbreviationSet::new(block::METADATA_KINDS);
        out.write_block(&set.with(metadata_code::KIND, &[Encoding::Vbr(6)], abbreviations::BYTES), |out| {
            for (&kind, id) in ids.md_kinds.keys.iter().zip(0..) {
                out.write_record_with_text(metadata_code::KIND, &[id], module.md_kind_name(kind));
            }
        });
    }
    metadata::write_metadata(out, ids, threads);
    let mut strings = |block: u32, strings: &[Str]| {
        out.write_block(&AbbreviationSet::new(block), |out| {
            strings.iter().for_each(|&string| out.write_record_with_text(table::ENTRY, &[], module.bytes(string)));
        });
    };
    strings(block::BUNDLE_TAGS, &ids.bundle_tags.keys);
    strings(block::SYNC_SCOPES, &ids.sync_scopes.keys);
}

fn write_string_table(bits: &mut BitstreamWriter, names: BitstreamWriter) {
    let set = AbbreviationSet::new(block::STRING_TABLE).with(table::ENTRY, &[], Tail::Blob);
    bits.write_block(TOP_LEVEL_WIDTH, &set, |out| {
        out.define_abbreviations(&set);
        out.write_record_with_blob(table::ENTRY, &[], names.len(), |bits| bits.append(names));
    });
}

/// Returns the wrapper header for `len` bytes of bitcode. It is empty unless `triple` is an Apple target.
fn create_wrapper(triple: &Triple, len: u32) -> Vec<u8> {
    const CPU_64_BIT_FLAG: u32 = 1 << 24;
    if triple.object_format != ObjectFormat::MachO && !triple.os.is_darwin() {
        return Vec::new();
    }
    let cpu = match triple.arch {
        Arch::X86 => 7,
        Arch::X86_64 => 7 | CPU_64_BIT_FLAG,
        Arch::Arm | Arch::Thumb => 12,
        Arch::Ppc => 18,
        Arch::Ppc64 => 18 | CPU_64_BIT_FLAG,
        _ => u32::MAX,
    };
    [u32::from_le_bytes(WRAPPER_SIGNATURE), 0, 20, len, cpu].iter().flat_map(|word| word.to_le_bytes()).collect()
}
