//! The printer of the text format.
//!
//! One traversal assigns all module-level slot numbers. After that, the chunks of the output are independent, so they
//! are formatted in parallel and written in order.

mod attributes;
mod chunks;
mod constants;
mod floats;
mod function;
mod globals;
mod instructions;
mod metadata;
mod node_order;
mod out;
mod references;
mod slot_tracker;
mod text_cache;
mod type_order;
mod types;

use std::io;

use ir_core::{Block, Function, GlobalId, Inst, Module, Threads, Type, Value};
use slot_tracker::SlotTracker;
use text_cache::TextCache;

/// Prints `module` to `output`. The module need not pass the verifier.
pub fn print(module: &Module, threads: Threads, output: &mut dyn io::Write) -> io::Result<()> {
    let slot_tracker = tracing::debug_span!("number").in_scope(|| SlotTracker::new(module, threads));
    let chunks = chunks::plan_chunks(module, &slot_tracker);
    threads.for_work(chunks.len(), 2).stream(
        chunks.len(),
        || Writer::new(module, &slot_tracker),
        |writer, index, buffer| writer.append_to(buffer, |writer| writer.print_chunks(&chunks[index])),
        |bytes| output.write_all(bytes),
    )
}

/// Formats `ty` in the text format. An unnamed identified struct is formatted as `%?`.
pub fn type_to_string(module: &Module, ty: Type) -> String {
    let slot_tracker = SlotTracker::default();
    let mut writer = Writer::new(module, &slot_tracker);
    writer.print_type_uncached(ty);
    String::from_utf8_lossy(&writer.out).into_owned()
}

/// Prints parts of a module, with the slot numbers that they have in the whole module.
pub struct Printer<'m> {
    module: &'m Module,
    slot_tracker: SlotTracker,
}

impl<'m> Printer<'m> {
    /// Creates a printer, which traverses all of `module` once to assign slot numbers.
    pub fn new(module: &'m Module) -> Printer<'m> {
        Printer { module, slot_tracker: SlotTracker::new(module, Threads::ONE) }
    }

    /// Creates a printer for the function `id` and its values.
    pub fn for_function(&self, id: GlobalId) -> FunctionPrinter<'_> {
        let mut writer = Writer::new(self.module, &self.slot_tracker);
        writer.set_function(self.module.body(id));
        FunctionPrinter { writer, id }
    }
}

/// Prints one function, or parts of it. Each method appends to `text`.
pub struct FunctionPrinter<'a> {
    writer: Writer<'a>,
    id: GlobalId,
}

impl FunctionPrinter<'_> {
    /// Prints the definition or declaration, including its trailing newline.
    pub fn print_function(&mut self, text: &mut Vec<u8>) {
        self.writer.append_to(text, |writer| writer.print_function(self.id));
    }

    /// Prints `inst`, indented, without its debug records and without a newline.
    pub fn print_instruction(&mut self, inst: Inst, text: &mut Vec<u8>) {
        self.writer
            .append_to(text, |writer| writer.body.into_iter().for_each(|body| writer.print_statement(body, inst)));
    }

    /// Prints `value` as an operand, such as `%x`.
    pub fn print_operand(&mut self, value: impl Into<Value>, text: &mut Vec<u8>) {
        self.writer.append_to(text, |writer| writer.print_value(value.into()));
    }

    /// Prints `value` with its type, such as `i32 %x`.
    pub fn print_typed_operand(&mut self, value: impl Into<Value>, text: &mut Vec<u8>) {
        self.writer.append_to(text, |writer| writer.print_typed_value(value.into()));
    }

    /// Prints the name or number of `block`, without the `%`.
    pub fn print_label(&mut self, block: Block, text: &mut Vec<u8>) {
        self.writer.append_to(text, |writer| writer.print_label(block));
    }
}

/// The per-thread state of the printer. The sibling modules implement the grammar as its methods.
struct Writer<'a> {
    out: Vec<u8>,
    module: &'a Module,
    slot_tracker: &'a SlotTracker,
    /// The function that is being printed.
    body: Option<&'a Function>,
    locals: function::Locals,
    types: TextCache,
    attribute_sets: TextCache,
    attribute_comments: TextCache,
    constants: TextCache,
    md_kinds: TextCache,
    flag_sets: TextCache,
    /// The slot numbers of the unnamed blocks of each function that a `blockaddress` refers to.
    block_numbers: hashbrown::HashMap<GlobalId, Vec<u32>>,
}

impl<'a> Writer<'a> {
    fn new(module: &'a Module, slot_tracker: &'a SlotTracker) -> Writer<'a> {
        Writer {
            out: Vec::new(),
            module,
            slot_tracker,
            body: None,
            locals: function::Locals::default(),
            types: TextCache::default(),
            attribute_sets: TextCache::default(),
            attribute_comments: TextCache::default(),
            constants: TextCache::default(),
            md_kinds: TextCache::default(),
            flag_sets: TextCache::default(),
            block_numbers: hashbrown::HashMap::new(),
        }
    }

    fn append_to(&mut self, text: &mut Vec<u8>, write: impl FnOnce(&mut Self)) {
        std::mem::swap(&mut self.out, text);
        write(self);
        std::mem::swap(&mut self.out, text);
    }

    /// Calls `write` for each of `items`, and prints `separator` between them.
    #[inline(always)]
    fn print_separated<T>(
        &mut self,
        separator: &str,
        items: impl IntoIterator<Item = T>,
        mut write: impl FnMut(&mut Self, T),
    ) {
        for (index, item) in items.into_iter().enumerate() {
            if index > 0 {
                self.out.extend_from_slice(separator.as_bytes());
            }
            write(self, item);
        }
    }

    /// Prints the entry `index` of the cache that `cache` selects. On a miss, `format` prints it and the text is
    /// cached.
    #[inline(always)]
    fn print_cached(
        &mut self,
        cache: fn(&mut Self) -> (&mut TextCache, &mut Vec<u8>),
        index: usize,
        format: impl FnOnce(&mut Self),
    ) {
        let (text_cache, out) = cache(self);
        if !text_cache.try_print(index, out) {
            let start = out.len();
            format(self);
            let (text_cache, out) = cache(self);
            text_cache.insert(index, &out[start..]);
        }
    }
}
