//! Parses function bodies: blocks, the syntax common to all instructions, and debug records.

use std::borrow::Cow;

use ir_core::{
    Assignment, Attachment, Block, DebugRecord, Function, GlobalId, InsertPoint, Inst, Md, MdKind, MetadataAsValue,
    MetadataOperand, Op, Place, RecordKind, Type, Value,
};
use smallvec::SmallVec;

use super::classes::{NAME, is_in_class};
use super::cursor::{Name, ParseResult};
use super::instructions::ParsedInstruction;
use super::parser::{LocateTarget, Parser};

pub(super) struct Body {
    pub function: Box<Function>,
    pub block_numbers: Vec<(u32, Block)>,
}

impl<'a> Parser<'a, '_> {
    /// Parses the body of the function `id`, which ends near the offset `end`. `arg_names` contains the offset of each
    /// argument's optional name.
    pub fn parse_body(&mut self, id: GlobalId, arg_names: &[usize], end: usize) -> ParseResult<Body> {
        let signature = self.module.as_function(self.module.global(id).value_type);
        let params = signature.map_or(&[][..], |signature| signature.params);
        let start = self.offset();
        self.function.reset(id, params);
        self.locals.begin_function(params.len(), end.saturating_sub(start) + 4 * params.len());
        for (index, (&offset, &ty)) in arg_names.iter().zip(params).enumerate() {
            self.seek(offset);
            let name = if self.peek() == b'%' { Some(self.parse_name()?) } else { None };
            self.define_local(offset, name, self.function.arg(index), ty)?;
        }
        self.seek(start);
        self.expect(b'{')?;
        if self.peek() == b'}' {
            return self.fail("a function body requires at least one basic block");
        }
        while self.peek() != b'}' && !self.is_at_use_list_order() {
            self.parse_block()?;
        }
        self.resolve_forward_refs()?;
        while self.is_at_use_list_order() {
            self.parse_use_list_order()?;
        }
        self.expect(b'}')?;
        self.function.drop_use_lists();
        let body = Body { function: Box::new(self.function.clone()), block_numbers: self.locals.block_numbers.clone() };
        self.locals.end_function();
        Ok(body)
    }

    fn is_at_use_list_order(&self) -> bool {
        self.is_at("uselistorder") && !self.is_at_label()
    }

    pub fn is_at_label(&self) -> bool {
        self.peek_at(self.peek_token().len()) == b':'
    }

    fn parse_label(&mut self) -> ParseResult<Option<Name<'a>>> {
        if let (Some(number @ ..0xffff_ffff), end) = self.scan_digits(0)
            && self.peek_at(end) == b':'
        {
            self.advance(end + 1);
            return Ok(Some(Name::Number(number as u32)));
        }
        let token =
            Some(self.peek_bare_name_at(0)).filter(|bare| !bare.is_empty()).unwrap_or_else(|| self.peek_token());
        if self.peek_at(token.len()) != b':' {
            return Ok(None);
        }
        let name = match self.peek() {
            b'"' => Name::Text(self.parse_quoted_name()?),
            first if is_in_class(NAME, first) && !token.iter().all(u8::is_ascii_digit) => {
                self.cursor.seek(self.offset() + token.len());
                Name::Text(Cow::Borrowed(token))
            }
            _ => return self.fail_expected("a label"),
        };
        self.advance(1);
        Ok(Some(name))
    }

    fn parse_block(&mut self) -> ParseResult<()> {
        let (start, label) = (self.offset(), self.parse_label()?);
        self.block = self.define_block(start, label)?;
        loop {
            while self.peek() == b'#' {
                self.parse_debug_record().map(|record| self.function.append_record(self.block, record))?;
            }
            let inst = self.parse_statement()?;
            if self.function.op(inst).is_terminator() {
                return Ok(());
            }
        }
    }

    /// Parses an instruction with its result name and its attachments.
    #[inline(always)]
    fn parse_statement(&mut self) -> ParseResult<Inst> {
        let (start, is_named, mut name) = (self.offset(), self.peek() == b'%', None);
        if is_named && !self.eat_next_number() {
            name = Some(self.parse_name()?);
            self.expect(b'=')?;
        }
        self.values.clear();
        self.opcode_offset = self.offset();
        let inst = self.parse_instruction()?;
        match self.function.result_type(inst) {
            Type::VOID => self.require(start, !is_named, "an instruction without a result cannot have a name")?,
            ty => self.define_local(start, name, inst.into(), ty)?,
        }
        if self.eat_up_to_last(", !dbg !") {
            self.parse_node().map(|location| self.function.set_location(inst, location))?;
        }
        if self.peek() == b',' {
            self.parse_instruction_attachments(inst)?;
        }
        self.record_locate_match(LocateTarget::Definition(Place::Inst(self.function.id(), inst)), start);
        Ok(inst)
    }

    /// Type-checks `parsed` with `operands`, and appends it. Inlining eliminates the typing rules of other operations.
    #[inline(always)]
    pub fn emit_inst<const N: usize>(
        &mut self,
        parsed: ParsedInstruction,
        operands: [(Value, Type); N],
    ) -> ParseResult<Inst> {
        let type_of =
            |value| operands.iter().find(|operand| operand.0 == value).map_or(Type::VOID, |operand| operand.1);
        let values: [Value; N] = std::array::from_fn(|index| operands[index].0);
        let ty = match self.module.result_type(&parsed.op, parsed.explicit_type, &values, type_of) {
            Ok(ty) => ty,
            Err(error) => {
                let types: [Type; N] = operands.map(|(_, ty)| ty);
                return self.fail_type_error(self.opcode_offset, error, parsed.op, parsed.explicit_type, &types);
            }
        };
        Ok(self.function.insert(InsertPoint::End(self.block), parsed.op, parsed.flags, ty, &values))
    }

    /// Reports the typing `error` of `op`, whose operands are in [`Parser::values`].
    #[cold]
    fn fail_stack_type_error(&mut self, error: ir_core::TypeError, op: Op, explicit_type: Type) -> ParseResult<Inst> {
        let types: Vec<Type> = self.values.iter().map(|&value| self.type_of(value)).collect();
        self.fail_type_error(self.opcode_offset, error, op, explicit_type, &types)
    }

    /// Like [`Parser::emit_inst`], with the operands in [`Parser::values`].
    #[inline(always)]
    pub fn emit_inst_from_stack(&mut self, parsed: ParsedInstruction) -> ParseResult<Inst> {
        let typed =
            self.module.result_type(&parsed.op, parsed.explicit_type, &self.values, |value| self.type_of(value));
        let ty = match typed {
            Ok(ty) => ty,
            Err(error) => return self.fail_stack_type_error(error, parsed.op, parsed.explicit_type),
        };
        if !parsed.flags.is_empty()
            && matches!(parsed.op, Op::Phi | Op::Select | Op::Call(_))
            && !self.module.supports_fast_math(ty)
        {
            return self.fail_invalid_type(self.opcode_offset, "an instruction with fast-math flags", ty);
        }
        let inst = self.function.insert(InsertPoint::End(self.block), parsed.op, parsed.flags, ty, &self.values);
        if parsed.op.call_site().is_some() && !self.bundles.is_empty() {
            self.function.set_bundles(inst, &std::mem::take(&mut self.bundles));
        }
        Ok(inst)
    }

    #[inline(never)]
    fn parse_instruction_attachments(&mut self, inst: Inst) -> ParseResult<()> {
        let mut others = SmallVec::<Attachment, 8>::new();
        while self.eat(b',') {
            let attachment = self.parse_attachment()?;
            if attachment.kind == MdKind::DBG {
                self.function.set_location(inst, attachment.node);
            } else {
                others.push(attachment);
            }
        }
        if !others.is_empty() {
            Attachment::drop_overridden(&mut others);
            self.function.set_attachments(inst, &others);
        }
        Ok(())
    }

    /// Parses the operand that follows the type `metadata` in a function.
    pub fn parse_metadata_operand(&mut self) -> ParseResult<MetadataAsValue> {
        if self.peek() != b'!' {
            let value = self.parse_metadata_value(Self::parse_value)?;
            return Ok(self.function.create_metadata_operand(MetadataOperand::Value(value)));
        }
        if !self.eat_word("!DIArgList") {
            let md = self.parse_metadata()?;
            return Ok(self.function.create_metadata_operand(MetadataOperand::Md(md)));
        }
        let mut values = SmallVec::<Value, 4>::new();
        self.parse_list(b"()", |parser| {
            parser.parse_metadata_value(Self::parse_value).map(|value| values.push(value))
        })?;
        Ok(self.function.create_metadata_operand(MetadataOperand::ArgList(&values)))
    }

    fn parse_debug_record(&mut self) -> ParseResult<DebugRecord> {
        let word = self.peek_word_at(1);
        let Some(kind) = RecordKind::from_keyword(word) else { return self.fail_expected("a debug record") };
        self.advance(1 + word.len());
        self.expect(b'(')?;
        let node = |parser: &mut Self| parser.parse_node().and_then(|node| parser.expect(b',').and(Ok(node)));
        let wrapped =
            |parser: &mut Self| parser.parse_metadata_operand().and_then(|value| parser.expect(b',').and(Ok(value)));
        let (value, variable, expression) = match kind {
            RecordKind::Label => (None, node(self)?, Md::NULL),
            _ => (Some(wrapped(self)?), node(self)?, node(self)?),
        };
        let assign = match kind {
            RecordKind::Assign => {
                Some(Assignment { id: node(self)?, address: wrapped(self)?, expression: node(self)? })
            }
            _ => None,
        };
        let location = self.parse_node()?;
        self.expect(b')')?;
        Ok(DebugRecord { kind, value, variable, expression, assign, location })
    }

    /// Parses `uselistorder` or `uselistorder_bb`. Use-list order has no semantics, so it is kept only where it affects
    /// the printed text: for the predecessors of a block.
    pub fn parse_use_list_order(&mut self) -> ParseResult<()> {
        let value = if self.eat_word("uselistorder_bb") {
            if let Some(reference) = self.parse_block_reference()? {
                self.require(
                    reference.offset,
                    matches!(reference.block, Name::Text(_)),
                    "'uselistorder_bb' requires a named block",
                )?;
                self.output.block_references.push(reference);
            }
            None
        } else {
            self.expect_word("uselistorder")?;
            Some(self.parse_typed_value()?)
        };
        self.expect(b',')?;
        let (start, mut order) = (self.offset(), Vec::new());
        self.parse_list(b"{}", |parser| parser.parse_u32().map(|index| order.push(index as usize)))?;
        self.require(start, !order.is_sorted(), "the use-list order is the identity permutation")?;
        let mut uses = order.len();
        if let Some(block) = value.and_then(Value::as_block) {
            let mut edges: Vec<_> = order.iter().zip(self.function.predecessors(block)).collect();
            edges.sort_unstable_by_key(|edge| edge.0);
            self.function.set_predecessor_order(block, edges.iter().map(|edge| edge.1).collect());
            // A `blockaddress` may be one more use.
            let edges = self.function.predecessors(block).count();
            uses = uses.clamp(edges, edges + 1);
        } else if let Some(value) = value.filter(|value| !value.is_constant()) {
            uses = self.function.uses(value).count();
        }
        order.sort_unstable();
        let message =
            move || format!("the use-list order must be a permutation of the {uses} use indices, counting from 0");
        self.require_with(start, order.iter().copied().eq(0..uses), message)
    }
}
