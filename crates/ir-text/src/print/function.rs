//! Prints function bodies: local names, blocks and debug records.

use std::iter::successors;

use ir_core::{Block, DebugRecord, EntityRef, Function, Inst, Type, Value};

use super::Writer;
use super::out::Out;
use super::text_cache::TextCache;

/// The local names and CFG edges of the current function, computed before it is printed.
#[derive(Default)]
pub(super) struct Locals {
    /// The operand text of the instructions, arguments and blocks, in that order: up to seven bytes, then the length.
    short_names: Vec<[u8; 8]>,
    /// The operand texts that exceed seven bytes. Their length in `short_names` is zero.
    long_names: TextCache,
    /// `%0`, `%1` and so on, in the encoding of `short_names`.
    numbers: Vec<[u8; 8]>,
    first_arg: usize,
    first_block: usize,
    /// The head of each block's linked list of incoming edges, newest first. A link is an index in `edges` plus one.
    first_edge: Vec<u32>,
    edges: Vec<(Block, u32)>,
    /// The blocks, sorted by the use order of their terminators.
    sources: Vec<(u32, Block)>,
}

/// Calls `visit` with each value of `body` that is printed with a name or a number, in order.
#[inline(always)]
fn for_each_local(body: &Function, mut visit: impl FnMut(Value)) {
    for arg in body.args() {
        visit(arg.into());
    }
    for block in body.blocks() {
        visit(block.into());
        for inst in body.insts(block) {
            if body.result_type(inst) != Type::VOID {
                visit(inst.into());
            }
        }
    }
}

/// Returns the slot number of each unnamed block of `body`, indexed by block.
pub(super) fn compute_block_numbers(body: &Function) -> Vec<u32> {
    let (mut numbers, mut next) = (vec![0; body.block_id_bound()], 0);
    for_each_local(body, |value| {
        value.as_block().into_iter().for_each(|block| numbers[block.index()] = next);
        next += u32::from(body.name(value).is_empty());
    });
    numbers
}

impl Locals {
    #[inline(always)]
    fn index(&self, value: Value) -> usize {
        if let Some(inst) = value.as_inst() {
            inst.index()
        } else if let Some(block) = value.as_block() {
            self.first_block + block.index()
        } else {
            value.as_arg().map_or(usize::MAX, |arg| self.first_arg + arg.index())
        }
    }

    /// Appends the `%name` of `value` to `out`. Returns false if `value` is not local to the function.
    #[inline(always)]
    pub fn try_print(&self, value: Value, out: &mut Vec<u8>) -> bool {
        let index = self.index(value);
        match self.short_names.get(index) {
            Some(formatted @ [.., len @ 1..=7]) => {
                out.put_prefix(formatted, usize::from(*len));
                true
            }
            Some(_) => self.long_names.try_print(index, out),
            None => false,
        }
    }

    fn format_names(&mut self, body: &Function) {
        self.first_arg = body.inst_id_bound();
        self.first_block = self.first_arg + body.args().len();
        let count = self.first_block + body.block_id_bound();
        self.extend_numbers(count);
        self.short_names.clear();
        self.short_names.resize(count, [0; 8]);
        let (mut next, has_names) = (0, body.has_names());
        self.long_names.reset(if has_names || count > self.numbers.len() { count } else { 0 });
        for_each_local(
            body,
            #[inline(always)]
            |value| {
                let (index, name) = (self.index(value), if has_names { body.name(value) } else { &[] });
                match self.numbers.get(next) {
                    Some(&number) if name.is_empty() => self.short_names[index] = number,
                    _ => self.format_long_name(index, name, next),
                }
                next += usize::from(name.is_empty());
            },
        );
        self.long_names.pad();
    }

    #[inline(never)]
    fn format_long_name(&mut self, index: usize, name: &[u8], number: usize) {
        self.long_names.define(index, |text| {
            text.put("%");
            if name.is_empty() { text.print_number(number as u64) } else { text.print_name(name) }
        });
    }

    fn extend_numbers(&mut self, count: usize) {
        let mut text = Vec::new();
        for number in self.numbers.len()..count.min(1_000_000) {
            text.clear();
            text.put("%");
            text.print_number(number as u64);
            let len = text.len() as u8;
            text.put([0; 8]);
            text[7] = len;
            self.numbers.extend(text.first_chunk());
        }
    }

    /// Reorders the incoming edges of `block` to `order`, if that is a permutation of its predecessors.
    #[cold]
    fn reorder_edges(&mut self, block: Block, order: &[Block]) {
        let first = self.first_edge[block.index()].checked_sub(1);
        let positions: Vec<u32> =
            successors(first, |&position| self.edges[position as usize].1.checked_sub(1)).collect();
        let mut actual: Vec<usize> =
            positions.iter().map(|&position| self.edges[position as usize].0.index()).collect();
        let mut requested: Vec<usize> = order.iter().map(|source| source.index()).collect();
        actual.sort_unstable();
        requested.sort_unstable();
        if actual == requested {
            positions.iter().zip(order).for_each(|(&position, &source)| self.edges[position as usize].0 = source);
        }
    }

    fn compute_edges(&mut self, body: &Function) {
        self.sources.clear();
        self.sources.extend(body.blocks().filter_map(|block| Some((body.use_order(body.last_inst(block)?), block))));
        self.sources.sort_unstable_by_key(|source| source.0);
        self.edges.clear();
        self.first_edge.clear();
        self.first_edge.resize(body.block_id_bound(), 0);
        for &(_, source) in &self.sources {
            for target in body.successors(source) {
                let next = std::mem::replace(&mut self.first_edge[target.index()], self.edges.len() as u32 + 1);
                self.edges.push((source, next));
            }
        }
    }
}

impl<'a> Writer<'a> {
    /// Sets the function whose local values are printed to `body`.
    pub fn set_function(&mut self, body: Option<&'a Function>) {
        self.body = body;
        match body {
            Some(body) => self.locals.format_names(body),
            None => self.locals.short_names.clear(),
        }
    }

    /// Prints the blocks of `body` in braces, preceded by a space.
    pub fn print_blocks(&mut self, body: &Function) {
        self.locals.compute_edges(body);
        let has_records = body.has_records();
        self.put(" {");
        for block in body.blocks() {
            self.print_block_header(body, block);
            for inst in body.insts(block) {
                if has_records {
                    body.records(inst).for_each(|record| self.print_debug_record(record));
                }
                self.print_statement(body, inst);
                self.put("\n");
            }
        }
        self.put("}");
    }

    pub fn print_label(&mut self, block: Block) {
        let start = self.out.len();
        self.print_value(block.into());
        self.out.remove(start);
    }

    fn print_block_header(&mut self, body: &Function, block: Block) {
        const COMMENT_COLUMN: usize = 50;
        let (is_entry, start) = (body.entry() == Some(block), self.out.len());
        if !is_entry || !body.name(block).is_empty() {
            self.print_value(block.into());
            // Overwrite the `%` with the newline.
            self.out[start] = b'\n';
            self.put(":");
        }
        if !is_entry {
            let column = self.out.len() - start - 1;
            self.put_prefix(&[b' '; COMMENT_COLUMN], COMMENT_COLUMN.saturating_sub(column).max(1));
            if let Some(order) = body.predecessor_order(block) {
                self.locals.reorder_edges(block, order);
            }
            let mut link = self.locals.first_edge[block.index()];
            if link == 0 {
                self.put("; No predecessors!")
            } else {
                self.put("; preds = ")
            }
            while let Some(position) = link.checked_sub(1) {
                let source;
                (source, link) = self.locals.edges[position as usize];
                self.print_value(source.into());
                self.put_if(link != 0, ", ");
            }
        }
        self.put("\n");
    }

    /// Prints `inst` with its result name and its attachments.
    #[inline]
    pub fn print_statement(&mut self, body: &Function, inst: Inst) {
        self.put("  ");
        if self.locals.try_print(inst.into(), &mut self.out) {
            self.put(" = ");
        }
        self.print_instruction(body, inst);
        if let Some(location) = body.location(inst).non_null() {
            self.put(", !dbg ");
            self.print_metadata(location);
        }
        self.print_attachments(", ", body.attachments(inst));
        self.print_relocation_comment(body, inst);
    }

    fn print_debug_record(&mut self, record: &DebugRecord) {
        self.put("    #");
        self.put(record.kind.keyword());
        self.put("(");
        if let Some(value) = record.value {
            self.print_metadata_operand(value);
            self.put(", ");
        }
        self.print_metadata(record.variable);
        self.put(", ");
        if record.value.is_some() {
            self.print_metadata(record.expression);
            self.put(", ");
        }
        if let Some(assign) = record.assign {
            self.print_metadata(assign.id);
            self.put(", ");
            self.print_metadata_operand(assign.address);
            self.put(", ");
            self.print_metadata(assign.expression);
            self.put(", ");
        }
        self.print_metadata(record.location);
        self.put(")\n");
    }
}
