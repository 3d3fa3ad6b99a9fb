//! Parses metadata: references, tuples, definitions and attachments.

use ir_core::limits::MAX_NODE_OPERANDS;
use ir_core::{Attachment, DwarfSet, Md, MdKind, NodeBuf, NodeKind, Place, Type, Value};
use smallvec::SmallVec;

use super::cursor::ParseResult;
use super::parser::{LocateTarget, Parser};

impl Parser<'_, '_> {
    /// Parses metadata definitions up to the offset `end`.
    pub fn parse_metadata_definitions(&mut self, end: usize) -> ParseResult<()> {
        while self.offset() < end {
            match (self.peek(), self.peek_second()) {
                (b'!', b'0'..=b'9') => self.parse_numbered_definition()?,
                (b'!', _) => self.parse_named_definition()?,
                (b'^', _) => self.skip_summary_entry()?,
                _ => return self.fail_expected_entity(),
            }
        }
        Ok(())
    }

    #[inline]
    fn parse_numbered_definition(&mut self) -> ParseResult<()> {
        let (start, number) = (self.offset(), self.parse_node_number()?);
        self.expect(b'=')?;
        let is_distinct = self.eat_word("distinct");
        let mut node = NodeBuf::new(NodeKind::Tuple);
        self.parse_node_content(is_distinct, &mut node)?;
        self.nodes.push(number, &node);
        self.record_locate_match(LocateTarget::Definition(Place::Node(Md::loaded(number))), start);
        Ok(())
    }

    fn parse_named_definition(&mut self) -> ParseResult<()> {
        let (name, mut nodes) = (self.parse_metadata_name()?, Vec::new());
        self.expect(b'=')?;
        self.expect(b'!')?;
        self.parse_list(b"{}", |parser| {
            let is_valid_operand = parser.peek_second().is_ascii_digit() || parser.is_at("!DIExpression");
            if is_valid_operand {
                parser.parse_node().map(|node| nodes.push(node))
            } else {
                parser.fail_expected("'!' and a number")
            }
        })?;
        self.output.named_metadata.push((name, nodes));
        Ok(())
    }

    /// Skips an LTO summary entry. It describes the module before any transformation, so it is dropped, as in `opt`.
    fn skip_summary_entry(&mut self) -> ParseResult<()> {
        self.parse_number_after_sigil()?;
        self.expect(b'=')?;
        let is_tag = |word: &[u8]| {
            matches!(word, b"module" | b"gv" | b"typeid" | b"typeidCompatibleVTable" | b"flags" | b"blockcount")
                .then_some(())
        };
        self.expect_keyword("the tag of a summary entry", is_tag)?;
        self.expect(b':')?;
        if !self.eat(b'(') {
            return self.parse_unsigned(u64::MAX).map(drop);
        }
        let mut depth = 1;
        while depth > 0 {
            match self.peek() {
                b'"' => drop(self.parse_string()?),
                byte @ (b'(' | b')') => {
                    depth += if byte == b'(' { 1 } else { -1 };
                    self.advance(1);
                }
                _ => match self.scan_while(0, |byte| byte.is_ascii_alphanumeric() || b"_^:,[]-".contains(&byte)) {
                    0 => return self.fail_expected("the rest of the summary entry"),
                    len => self.advance(len),
                },
            }
        }
        Ok(())
    }

    /// Parses `!N`, and returns the number under which the node is loaded.
    #[inline(always)]
    fn parse_node_number(&mut self) -> ParseResult<u32> {
        let number = self.parse_number_after_sigil()?;
        // Tables are sized by the highest number, so bound it by the number of nodes that the input can define.
        let dense_bound = (self.text.len() / 4) as u32 + 4096;
        if number < dense_bound { Ok(number) } else { self.map_sparse_node_number(number, dense_bound) }
    }

    #[cold]
    fn map_sparse_node_number(&mut self, number: u32, dense_bound: u32) -> ParseResult<u32> {
        let Some(sparse_numbers) = &mut self.sparse_node_numbers else {
            return self.fail("a sparse metadata number requires a serial parse");
        };
        let next = dense_bound + sparse_numbers.len() as u32;
        Ok(*sparse_numbers.entry(number).or_insert(next))
    }

    /// Parses a node reference or an inline node.
    #[inline(never)]
    pub fn parse_node(&mut self) -> ParseResult<Md> {
        if self.peek() != b'!' || !self.peek_second().is_ascii_digit() {
            return self.parse_inline_node();
        }
        let (start, number) = (self.offset(), self.parse_node_number()?);
        self.output.node_references_end = self.output.node_references_end.max(number + 1);
        self.record_locate_match(LocateTarget::Reference(Md::loaded(number)), start);
        Ok(Md::loaded(number))
    }

    #[inline(never)]
    fn parse_inline_node(&mut self) -> ParseResult<Md> {
        let len = self.starts_with("!DIExpression(").then(|| self.find_nearby(*b"))")).flatten();
        self.parse_memoized(
            |parser| &mut parser.expression_memo,
            len.map(|distance| distance + 1),
            |parser| {
                let mut node = NodeBuf::new(NodeKind::Tuple);
                parser.parse_nested(|parser| parser.parse_node_content(false, &mut node))?;
                Ok(parser.module.make_node(&node))
            },
        )
    }

    /// Parses `!{...}` or `!DIKind(...)` into `node`, which must be an empty tuple.
    #[inline]
    fn parse_node_content(&mut self, is_distinct: bool, node: &mut NodeBuf) -> ParseResult<()> {
        let (start, word) = (self.offset(), self.peek_word_at(1));
        match NodeKind::from_keyword(word) {
            _ if self.peek() != b'!' => return self.fail_expected("metadata"),
            Some(kind) => {
                self.advance(1 + word.len());
                if kind == NodeKind::Expression {
                    *node = self.parse_expression_elements()?;
                } else {
                    *node = NodeBuf::new(kind);
                    self.parse_fields(start, is_distinct, node)?;
                }
            }
            None if word == b"DIArgList" => return self.fail("a DIArgList can only be an operand within a function"),
            None if word.is_empty() => {
                self.advance(1);
                self.parse_operand_list(node)?;
            }
            None => return self.fail_expected("a kind of metadata node"),
        }
        node.set_distinct(is_distinct);
        Ok(())
    }

    /// Parses `{...}`, and appends its elements to the operands of `node`.
    pub fn parse_operand_list(&mut self, node: &mut NodeBuf) -> ParseResult<()> {
        let (start, base) = (self.offset(), self.md_operands.len());
        self.parse_list(b"{}", |parser| parser.parse_metadata_or_null().map(|md| parser.md_operands.push(md)))?;
        if self.md_operands.len() - base >= MAX_NODE_OPERANDS {
            let count = self.md_operands.len() - base;
            return self.fail_with(start, move || {
                format!("a node has {count} operands, expected fewer than {MAX_NODE_OPERANDS}")
            });
        }
        node.push_operands(&self.md_operands[base..]);
        self.md_operands.truncate(base);
        Ok(())
    }

    fn parse_expression_elements(&mut self) -> ParseResult<NodeBuf> {
        let (start, mut elements) = (self.offset(), SmallVec::<u64, 12>::new());
        self.parse_list(b"()", |parser| {
            let named = |word: &[u8]| DwarfSet::Operation.number(word).or_else(|| DwarfSet::Encoding.number(word));
            elements.push(match parser.peek() {
                b'D' => parser.expect_keyword("a DWARF operation or encoding", named)?.into(),
                _ => parser.parse_unsigned(u64::MAX)?,
            });
            Ok(())
        })?;
        let count = elements.len();
        self.require_with(start, count < MAX_NODE_OPERANDS, move || {
            format!("a DIExpression has {count} elements, expected fewer than {MAX_NODE_OPERANDS}")
        })?;
        Ok(NodeBuf::expression(&elements))
    }

    #[inline(always)]
    pub fn parse_metadata_or_null(&mut self) -> ParseResult<Md> {
        if self.peek() == b'n' && self.eat_word("null") { Ok(Md::NULL) } else { self.parse_metadata() }
    }

    /// Parses a node, a string or a typed constant.
    #[inline(always)]
    pub fn parse_metadata(&mut self) -> ParseResult<Md> {
        if self.peek() == b'!' && self.peek_second() != b'"' { self.parse_node() } else { self.parse_metadata_leaf() }
    }

    fn parse_metadata_leaf(&mut self) -> ParseResult<Md> {
        if self.eat(b'!') {
            return self.parse_interned_string().map(Md::from);
        }
        self.parse_metadata_value(Self::parse_constant).map(|value| self.module.md_constant(value))
    }

    #[inline]
    pub fn parse_metadata_value(
        &mut self,
        value: impl FnOnce(&mut Self, Type) -> ParseResult<Value>,
    ) -> ParseResult<Value> {
        let (start, ty) = (self.offset(), self.parse_type()?);
        self.require(
            start,
            ty != Type::METADATA,
            "a metadata operand of a node cannot be prefixed with the type 'metadata'",
        )?;
        value(self, ty)
    }

    /// Parses `!kind !node`.
    #[inline(always)]
    pub fn parse_attachment(&mut self) -> ParseResult<Attachment> {
        let kind = if self.eat_up_to_last("!dbg !") {
            MdKind::DBG
        } else if self.eat_up_to_last("!tbaa !") {
            MdKind::TBAA
        } else {
            self.parse_attachment_kind()?
        };
        Ok(Attachment { kind, node: self.parse_node()? })
    }

    fn parse_attachment_kind(&mut self) -> ParseResult<MdKind> {
        let kind = self.module.md_kind(self.cursor.parse_metadata_name()?);
        if kind.fixed_number().is_none() && self.output.md_kinds.last() != Some(&kind) {
            self.output.md_kinds.push(kind);
        }
        Ok(kind)
    }

    pub fn parse_global_attachments(&mut self, attachments: &mut Vec<Attachment>) -> ParseResult<()> {
        while self.peek() == b'!' {
            attachments.push(self.parse_attachment()?);
        }
        Ok(())
    }
}
