//! The per-thread state of the reader. The sibling modules implement the grammar as methods of [`Parser`].

use std::borrow::Cow;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicBool, Ordering};

use hashbrown::HashMap;
use ir_core::limits::MAX_NESTING;
use ir_core::{
    AttrSet, Attribute, Block, BlockAddressId, BundleShape, ComdatId, EntityRef, Function, GlobalId, LlvmVersion, Md,
    MdKind, Module, NodeBatch, Op, Place, Str, Type, TypeError, Value,
};

use super::cursor::{Cursor, Name, ParseError, ParseResult};
use super::local_table::LocalTable;
use super::memo::{self, Memo};

/// The module-level symbol tables. Each stage looks up only what earlier stages have defined.
#[derive(Default)]
pub(super) struct Symbols<'a> {
    pub types: HashMap<Name<'a>, Type>,
    pub comdats: HashMap<Cow<'a, [u8]>, ComdatId>,
    pub attribute_groups: HashMap<u32, AttrSet>,
    /// Named globals are in the module's symbol table.
    pub numbered_globals: HashMap<u32, GlobalId>,
    pub has_all_globals: bool,
    /// Whether some thread has parsed syntax that requires LLVM 23 and that the module does not record, or records
    /// only in an instruction.
    pub has_llvm_23_syntax: AtomicBool,
}

/// An entity whose source offset a second parse must find.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum LocateTarget {
    /// The last definition of an entity.
    Definition(Place),
    /// A reference to a node.
    Reference(Md),
}

/// A block reference in a `blockaddress`, which can be resolved only after all bodies are parsed.
pub(super) struct BlockReference<'a> {
    pub offset: usize,
    pub function: GlobalId,
    pub block: Name<'a>,
    pub label: BlockAddressId,
}

/// The results of a worker thread, which are merged into the module after the stage.
#[derive(Default)]
pub(super) struct WorkerOutput<'a> {
    /// The highest referenced metadata number plus one.
    pub node_references_end: u32,
    pub named_metadata: Vec<(Cow<'a, [u8]>, Vec<Md>)>,
    /// The custom metadata kinds, in order of first use.
    pub md_kinds: Vec<MdKind>,
    pub block_references: Vec<BlockReference<'a>>,
    /// Each call of an undeclared intrinsic, with its offset.
    pub implicit_calls: Vec<(GlobalId, usize)>,
    /// The offset of the [`LocateTarget`], if it was found.
    pub located_offset: Option<usize>,
}

pub(super) struct Parser<'a, 'm> {
    pub cursor: Cursor<'a>,
    pub module: &'m Module,
    pub symbols: &'m Symbols<'a>,
    pub locate_target: Option<LocateTarget>,
    pub output: WorkerOutput<'a>,
    pub nodes: NodeBatch,
    /// Maps metadata numbers that are too high for the input size to dense ones. Only a serial parse has this map.
    pub sparse_node_numbers: Option<HashMap<u32, u32>>,
    /// Whether the input is large enough for memoization to be profitable.
    pub is_memoizing: bool,
    pub type_memo: Memo<'a, Type>,
    pub attribute_memo: Memo<'a, AttrSet>,
    pub expression_memo: Memo<'a, Md>,
    /// The current function and its local names.
    pub function: Function,
    pub locals: LocalTable<'a>,
    /// The current block, and the offset of the current instruction's opcode.
    pub block: Block,
    pub opcode_offset: usize,
    /// Scratch stacks for list elements. The method that pushes a list also pops it.
    pub values: Vec<Value>,
    pub types: Vec<Type>,
    pub attributes: Vec<Attribute>,
    pub md_operands: Vec<Md>,
    /// The operand bundles of the most recently parsed call.
    pub bundles: Vec<BundleShape>,
    pub depth: u32,
}

impl<'a> Deref for Parser<'a, '_> {
    type Target = Cursor<'a>;
    #[inline(always)]
    fn deref(&self) -> &Cursor<'a> {
        &self.cursor
    }
}

impl DerefMut for Parser<'_, '_> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.cursor
    }
}

impl<'a, 'm> Parser<'a, 'm> {
    pub fn new(text: &'a [u8], module: &'m Module, symbols: &'m Symbols<'a>) -> Parser<'a, 'm> {
        Parser {
            cursor: Cursor::new(text, 0),
            module,
            symbols,
            locate_target: None,
            output: WorkerOutput::default(),
            nodes: NodeBatch::default(),
            sparse_node_numbers: None,
            is_memoizing: false,
            type_memo: Memo::default(),
            attribute_memo: Memo::default(),
            expression_memo: Memo::default(),
            block: Block::new(0),
            opcode_offset: 0,
            function: Function::new(GlobalId::new(0), &[]),
            locals: LocalTable::default(),
            values: Vec::new(),
            types: Vec::new(),
            attributes: Vec::new(),
            md_operands: Vec::new(),
            bundles: Vec::new(),
            depth: 0,
        }
    }

    /// Runs `parse` at the offset `start`. If `end` is given, it must consume the input exactly up to there.
    pub fn parse<T>(
        &mut self,
        start: usize,
        end: Option<usize>,
        parse: impl FnOnce(&mut Self) -> ParseResult<T>,
    ) -> Result<T, ParseError> {
        self.seek(start);
        self.depth = 0;
        let parsed = parse(self).and_then(|parsed| match end {
            Some(end) if self.offset() != end => self.fail_expected_entity(),
            _ => Ok(parsed),
        });
        parsed.map_err(|_| {
            self.locals.end_function();
            self.bundles.clear();
            self.take_error()
        })
    }

    /// Records that the input has syntax whose first release is `version`.
    #[inline(always)]
    pub fn record_syntax_version(&self, version: LlvmVersion) {
        // The load keeps the cache line shared between threads.
        if version >= LlvmVersion::V23 && !self.symbols.has_llvm_23_syntax.load(Ordering::Relaxed) {
            self.symbols.has_llvm_23_syntax.store(true, Ordering::Relaxed);
        }
    }

    pub fn fail_expected_entity<T>(&mut self) -> ParseResult<T> {
        self.fail_expected("a definition or declaration")
    }

    /// Returns the result of `parse`, memoized in the cache that `memo` selects. `len` predicts how many bytes `parse`
    /// consumes, and the result is cached only if that is correct. The result must depend on those bytes alone.
    #[inline(always)]
    pub fn parse_memoized<T: Copy>(
        &mut self,
        memo: fn(&mut Self) -> &mut Memo<'a, T>,
        len: Option<usize>,
        parse: impl FnOnce(&mut Self) -> ParseResult<T>,
    ) -> ParseResult<T> {
        let Some(source_text) = len.and_then(|len| self.rest().get(..len)).filter(|_| self.is_memoizing) else {
            return parse(self);
        };
        let slot = memo::get_slot(source_text);
        if let Some(value) = memo(self).get(slot, source_text) {
            self.advance(source_text.len());
            return Ok(value);
        }
        let mut predicted_end = Cursor::new(self.text, self.offset());
        predicted_end.advance(source_text.len());
        let value = parse(self)?;
        if predicted_end.offset() == self.offset() {
            memo(self).insert(slot, source_text, value);
        }
        Ok(value)
    }

    /// Runs `parse` for a recursive construct, and enforces the nesting limit.
    #[inline]
    pub fn parse_nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> ParseResult<T>) -> ParseResult<T> {
        if self.depth >= MAX_NESTING {
            return self.fail(format!("nesting is deeper than the limit of {MAX_NESTING}"));
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    /// Parses a possibly empty, comma-separated list between `open` and `close`, calling `item` for each element.
    #[inline(always)]
    pub fn parse_list(
        &mut self,
        [open, close]: &[u8; 2],
        mut item: impl FnMut(&mut Self) -> ParseResult<()>,
    ) -> ParseResult<()> {
        self.expect(*open)?;
        if self.peek() != *close {
            loop {
                item(self)?;
                if !self.eat(b',') {
                    break;
                }
            }
        }
        if self.eat(*close) { Ok(()) } else { self.fail_unclosed(*close) }
    }

    #[cold]
    pub fn fail_unclosed(&mut self, close: u8) -> ParseResult<()> {
        self.fail_expected(&format!("',' or '{}'", char::from(close)))
    }

    #[inline(always)]
    pub fn parse_parenthesized<T>(&mut self, inner: impl FnOnce(&mut Self) -> ParseResult<T>) -> ParseResult<T> {
        self.expect(b'(')?;
        let parsed = inner(self)?;
        self.expect(b')')?;
        Ok(parsed)
    }

    /// Consumes a comma, unless a metadata attachment follows it. Returns whether it did.
    #[inline(always)]
    pub fn eat_operand_comma(&mut self) -> bool {
        if self.peek() != b',' || self.starts_with(", !") {
            return false;
        }
        let comma = self.offset();
        let has_operand = self.eat(b',') && self.peek() != b'!';
        if !has_operand {
            self.seek(comma);
        }
        has_operand
    }

    #[inline(never)]
    pub fn parse_interned_string(&mut self) -> ParseResult<Str> {
        Ok(self.module.string(self.cursor.parse_string()?))
    }

    #[inline(always)]
    /// Records `offset` as the result of the search if `candidate` is the locate target.
    pub fn record_locate_match(&mut self, candidate: LocateTarget, offset: usize) {
        if self.locate_target.is_some() && self.is_locate_target(candidate) {
            self.output.located_offset = Some(offset);
        }
    }

    #[cold]
    fn is_locate_target(&self, candidate: LocateTarget) -> bool {
        self.locate_target == Some(candidate)
    }

    /// Formats `ty` in quotes, for error messages.
    #[cold]
    pub fn format_type(&self, ty: Type) -> String {
        format!("'{}'", super::cursor::escape_for_message(crate::type_to_string(self.module, ty).as_bytes()))
    }

    /// Reports at `offset` the typing `error` of `op`, whose operands have `operand_types`.
    #[cold]
    pub fn fail_type_error<T>(
        &mut self,
        offset: usize,
        error: TypeError,
        op: Op,
        explicit_type: Type,
        operand_types: &[Type],
    ) -> ParseResult<T> {
        let types = &mut operand_types.iter().copied();
        let message = ir_core::format_type_error(error, op, explicit_type, types, &|ty| self.format_type(ty));
        self.fail_at(offset, message)
    }

    /// Reports at `offset` that `construct` cannot have the type `ty`.
    #[cold]
    pub fn fail_invalid_type<T>(&mut self, offset: usize, construct: &str, ty: Type) -> ParseResult<T> {
        let message = format!("{construct} cannot have the type {}", self.format_type(ty));
        self.fail_at(offset, message)
    }

    /// Reports an error at `offset` unless the type `actual` equals `expected`. `describe` names the value in the
    /// message.
    #[inline(always)]
    pub fn expect_type(
        &mut self,
        offset: usize,
        actual: Type,
        expected: Type,
        describe: impl FnOnce() -> String,
    ) -> ParseResult<()> {
        if actual == expected { Ok(()) } else { self.fail_type_mismatch(offset, actual, expected, describe()) }
    }

    #[cold]
    fn fail_type_mismatch(&mut self, offset: usize, actual: Type, expected: Type, subject: String) -> ParseResult<()> {
        let message =
            format!("{subject} has type {}, expected {}", self.format_type(actual), self.format_type(expected));
        self.fail_at(offset, message)
    }
}
