//! Splits the output into chunks, groups them into batches for the worker threads, and prints them.

use std::ops::Range;

use ir_core::{AsmProperties, Constant, GlobalId, LlvmVersion, Module};

use super::Writer;
use super::out::Out;
use super::slot_tracker::SlotTracker;

/// A range of output lines. The first chunk of a section starts with an empty line.
pub(super) enum OutputChunk {
    Preamble,
    Structs(Range<usize>),
    Comdats(Range<usize>),
    /// An index into [`SlotTracker::globals`], and a range of that list.
    Globals(usize, Range<usize>),
    Groups,
    NamedMetadata,
    Nodes(Range<usize>),
}

/// The approximate output size of a batch, small enough to remain in the CPU cache until it is written.
const BATCH_BYTES: usize = 128 << 10;
const LINE_BYTES: usize = 64;

/// Returns all chunks of `module` in order, grouped into batches.
pub(super) fn plan_chunks(module: &Module, slot_tracker: &SlotTracker) -> Vec<Vec<OutputChunk>> {
    let mut plan = ChunkPlan { batches: Vec::new(), current_batch: vec![OutputChunk::Preamble], bytes: 0 };
    plan.add(slot_tracker.structs.len(), |_| 2 * LINE_BYTES, OutputChunk::Structs);
    plan.add(slot_tracker.comdats.len(), |_| LINE_BYTES, OutputChunk::Comdats);
    for (list, ids) in slot_tracker.globals.iter().enumerate() {
        plan.add(ids.len(), |index| estimate_size(module, ids[index]), |range| OutputChunk::Globals(list, range));
    }
    plan.current_batch.extend([OutputChunk::Groups, OutputChunk::NamedMetadata]);
    plan.add(slot_tracker.nodes.nodes.len(), |_| LINE_BYTES, OutputChunk::Nodes);
    plan.batches.push(plan.current_batch);
    plan.batches
}

fn estimate_size(module: &Module, id: GlobalId) -> usize {
    let initializer = module.global(id).as_variable().and_then(|variable| module.constant(variable.initializer?));
    let content = match initializer {
        Some(Constant::Data(bytes)) => 3 * bytes.len(),
        Some(other) => other.operands().len() * LINE_BYTES,
        None => module.body(id).map_or(0, |body| body.inst_id_bound() * LINE_BYTES),
    };
    2 * LINE_BYTES + content
}

struct ChunkPlan {
    batches: Vec<Vec<OutputChunk>>,
    current_batch: Vec<OutputChunk>,
    bytes: usize,
}

impl ChunkPlan {
    fn add(&mut self, count: usize, bytes_of: impl Fn(usize) -> usize, chunk: impl Fn(Range<usize>) -> OutputChunk) {
        let mut start = 0;
        for index in 0..count {
            self.bytes += bytes_of(index);
            if self.bytes >= BATCH_BYTES {
                self.current_batch.push(chunk(start..index + 1));
                self.batches.push(std::mem::take(&mut self.current_batch));
                (start, self.bytes) = (index + 1, 0);
            }
        }
        self.current_batch.extend((start < count).then(|| chunk(start..count)));
    }
}

impl Writer<'_> {
    pub fn print_chunks(&mut self, chunks: &[OutputChunk]) {
        let slot_tracker = self.slot_tracker;
        for chunk in chunks {
            match chunk {
                OutputChunk::Preamble => self.print_preamble(),
                OutputChunk::Structs(range) => {
                    self.print_section(range.clone(), |w, index| w.print_struct_definition(slot_tracker.structs[index]))
                }
                OutputChunk::Comdats(range) => {
                    slot_tracker.comdats[range.clone()].iter().for_each(|&id| self.print_comdat_definition(id))
                }
                OutputChunk::Globals(list, range) => self.print_globals(&slot_tracker.globals[*list], range.clone()),
                OutputChunk::Groups => self.print_section(0..slot_tracker.groups.len(), Self::print_attribute_group),
                OutputChunk::NamedMetadata => {
                    self.print_section(0..self.module.named_metadata.len(), Self::print_named_metadata)
                }
                OutputChunk::Nodes(range) => self.print_section(range.clone(), Self::print_node_definition),
            }
        }
    }

    #[inline]
    fn print_section(&mut self, range: Range<usize>, line: impl Fn(&mut Self, usize)) {
        self.put_if(range.contains(&0), "\n");
        for index in range {
            line(self, index);
            self.put("\n");
        }
    }

    fn print_globals(&mut self, ids: &[GlobalId], range: Range<usize>) {
        if !self.module.global(ids[0]).is_function() {
            return self.print_section(range, |writer, index| writer.print_variable_or_alias(ids[index]));
        }
        for &id in &ids[range] {
            self.put("\n");
            self.set_function(self.module.body(id));
            self.print_function(id);
        }
        self.set_function(None);
    }

    fn print_preamble(&mut self) {
        let module = self.module;
        if !module.identifier.is_empty() && !module.identifier.iter().any(|byte| matches!(byte, b'\n' | b'\r')) {
            self.put("; ModuleID = '");
            self.put(&module.identifier);
            self.put("'\n");
        }
        let mut print_setting = |key: &str, value: &[u8], write: fn(&mut Self, &[u8])| {
            if !value.is_empty() {
                self.put(key);
                write(self, value);
                self.put("\n");
            }
        };
        print_setting("source_filename = ", &module.source_filename, Self::print_string);
        print_setting("target datalayout = ", module.layout().as_str().as_bytes(), Self::print_raw_string);
        print_setting("target triple = ", module.triple.as_bytes(), Self::print_raw_string);
        self.put_if(!module.inline_asm.is_empty(), "\n");
        module.inline_asm_fragments().for_each(|(text, properties)| self.print_module_asm(text, properties));
    }

    fn print_module_asm(&mut self, text: &[u8], properties: AsmProperties) {
        let has_header = self.module.llvm_version() >= LlvmVersion::V23;
        if has_header {
            let has_properties = properties != AsmProperties::default();
            self.put(if has_properties { "module asm(" } else { "module asm" });
            self.print_separated(", ", properties.iter(), |writer, (name, value)| {
                writer.put(name);
                writer.put(": ");
                writer.print_string(writer.module.bytes(value));
            });
            self.put(if has_properties { ")\n" } else { "\n" });
        }
        for line in text.split_inclusive(|&byte| byte == b'\n') {
            self.put(if has_header { "    " } else { "module asm " });
            self.print_string(line.strip_suffix(b"\n").unwrap_or(line));
            self.put("\n");
        }
    }
}
