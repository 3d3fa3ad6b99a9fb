//! Parses all instructions except calls. Those with a variable operand count collect their operands in
//! `Parser::values`.

use ir_core::{
    Access, Align, Alloca, BinaryOp, CastOp, FloatPredicate, Inst, InstFlags, IntPredicate, KeywordTable, Op, Ordering,
    RmwOp, Str, TailCallKind, Type, Value,
};

use super::cursor::ParseResult;
use super::parser::Parser;

pub(super) struct ParsedInstruction {
    pub op: Op,
    pub flags: InstFlags,
    /// The result type, if the operands do not determine it.
    pub explicit_type: Type,
}

impl From<Op> for ParsedInstruction {
    #[inline(always)]
    fn from(op: Op) -> ParsedInstruction {
        ParsedInstruction { op, flags: InstFlags::empty(), explicit_type: Type::VOID }
    }
}

#[derive(Clone, Copy)]
enum Opcode {
    /// An operation whose syntax is its flags and the given number of typed operands.
    Simple(Op, u8),
    Invoke,
    CallBr,
    Ret,
    Switch,
    IndirectBr,
    Fence,
    CmpXchg,
    AtomicRmw,
    VaArg,
    AggregateAccess(Op, u8),
    LandingPad,
    Pad(Op),
    CatchSwitch,
    CatchRet,
    CleanupRet,
}

static OPCODES: KeywordTable<Opcode, 256> = KeywordTable::new(&[
    ("ret", Opcode::Ret),
    ("invoke", Opcode::Invoke),
    ("callbr", Opcode::CallBr),
    ("switch", Opcode::Switch),
    ("indirectbr", Opcode::IndirectBr),
    ("fence", Opcode::Fence),
    ("cmpxchg", Opcode::CmpXchg),
    ("atomicrmw", Opcode::AtomicRmw),
    ("va_arg", Opcode::VaArg),
    ("extractvalue", Opcode::AggregateAccess(Op::ExtractValue, 1)),
    ("insertvalue", Opcode::AggregateAccess(Op::InsertValue, 2)),
    ("landingpad", Opcode::LandingPad),
    ("catchpad", Opcode::Pad(Op::CatchPad)),
    ("cleanuppad", Opcode::Pad(Op::CleanupPad)),
    ("catchswitch", Opcode::CatchSwitch),
    ("catchret", Opcode::CatchRet),
    ("cleanupret", Opcode::CleanupRet),
    ("unreachable", Opcode::Simple(Op::Unreachable, 0)),
    ("resume", Opcode::Simple(Op::Resume, 1)),
    ("fneg", Opcode::Simple(Op::FNeg, 1)),
    ("freeze", Opcode::Simple(Op::Freeze, 1)),
    ("extractelement", Opcode::Simple(Op::ExtractElement, 2)),
    ("insertelement", Opcode::Simple(Op::InsertElement, 3)),
    ("shufflevector", Opcode::Simple(Op::ShuffleVector, 3)),
    ("select", Opcode::Simple(Op::Select, 3)),
]);

pub(super) fn is_opcode(word: &[u8]) -> bool {
    matches!(word, b"icmp" | b"fcmp")
        || OPCODES.get(word).is_some()
        || BinaryOp::from_keyword(word).is_some()
        || CastOp::from_keyword(word).is_some()
}

impl Parser<'_, '_> {
    #[inline(always)]
    pub fn parse_instruction(&mut self) -> ParseResult<Inst> {
        match self.peek() {
            b'l' if self.eat_word("load") => self.parse_load(),
            b's' if self.eat_word("store") => self.parse_store(),
            b'c' if self.eat_word("call") => self.parse_call(None),
            b'b' if self.eat_word("br") => self.parse_branch(),
            b'g' if self.eat_word("getelementptr") => self.parse_gep(),
            b'a' if self.eat_word("alloca") => self.parse_alloca(),
            b'p' if self.eat_word("phi") => self.parse_phi(),
            b'i' if self.eat_word("icmp") => {
                let flags = self.parse_flags(Op::ICmp(IntPredicate::Eq));
                let predicate = self.expect_keyword("a predicate such as 'eq'", IntPredicate::from_keyword)?;
                self.parse_binary_operands(Op::ICmp(predicate), flags)
            }
            _ => self.parse_other_instruction(),
        }
    }

    #[inline(never)]
    fn parse_other_instruction(&mut self) -> ParseResult<Inst> {
        let word = self.peek_word();
        if let Some(op) = BinaryOp::from_keyword(word).map(Op::Binary) {
            self.advance(word.len());
            let flags = self.parse_flags(op);
            self.parse_binary_operands(op, flags)
        } else if let Some(op) = CastOp::from_keyword(word) {
            self.advance(word.len());
            let (flags, value) = (self.parse_cast_flags(Op::Cast(op)), self.parse_operand()?);
            self.expect_word("to")?;
            let explicit_type = self.parse_type()?;
            self.emit_inst(ParsedInstruction { op: Op::Cast(op), flags, explicit_type }, [value])
        } else if let Some(opcode) = OPCODES.get(word) {
            self.advance(word.len());
            self.parse_rare_instruction(opcode).and_then(|parsed| self.emit_inst_from_stack(parsed))
        } else if let Some(tail) = TailCallKind::from_keyword(word) {
            self.advance(word.len());
            self.expect_word("call").and_then(|()| self.parse_call(Some(tail)))
        } else if self.eat_word("fcmp") {
            let flags = self.parse_flags(Op::FCmp(FloatPredicate::Oeq));
            let predicate = self.expect_keyword("a predicate such as 'oeq'", FloatPredicate::from_keyword)?;
            self.parse_binary_operands(Op::FCmp(predicate), flags)
        } else if self.peek() == b'}' || self.is_at_label() {
            self.fail_expected("a terminator to end the block")
        } else {
            self.fail_expected("an instruction")
        }
    }

    fn parse_rare_instruction(&mut self, opcode: Opcode) -> ParseResult<ParsedInstruction> {
        match opcode {
            Opcode::Invoke => self.parse_invoke(),
            Opcode::CallBr => self.parse_call_br(),
            Opcode::Switch => self.parse_switch(),
            Opcode::CmpXchg => self.parse_cmpxchg(),
            Opcode::AtomicRmw => self.parse_atomic_rmw(),
            Opcode::LandingPad => self.parse_landing_pad(),
            Opcode::Simple(op, count) => {
                let flags = if op.possible_flags().is_empty() { InstFlags::empty() } else { self.parse_flags(op) };
                self.push_operands(count)?;
                let mut operands = std::mem::take(&mut self.values);
                self.canonicalize_shuffle_mask(op, &mut operands);
                self.values = operands;
                Ok(ParsedInstruction { flags, ..op.into() })
            }
            Opcode::Ret => {
                let (start, ty) = (self.offset(), self.parse_type_or_void()?);
                if ty != Type::VOID {
                    self.push_value(ty)?;
                }
                let signature = self.module.as_function(self.module.global(self.function.id()).value_type);
                let expected = signature.map_or(Type::VOID, |signature| signature.result);
                self.expect_type(start, ty, expected, || "the returned value".to_owned()).and(Ok(Op::Ret.into()))
            }
            Opcode::IndirectBr => {
                self.push_operand()?;
                self.expect(b',')?;
                self.parse_list(b"[]", Self::push_label).and(Ok(Op::IndirectBr.into()))
            }
            Opcode::Fence => {
                let (scope, start, ordering) = (self.parse_sync_scope()?, self.offset(), self.parse_ordering()?);
                self.require_with(start, ordering.acquires() || ordering.releases(), move || {
                    format!("a fence must have acquire or release semantics, found '{}'", ordering.keyword())
                })?;
                Ok(Op::Fence(ordering, scope).into())
            }
            Opcode::VaArg => {
                self.push_operand()?;
                self.expect(b',')?;
                Ok(ParsedInstruction { explicit_type: self.parse_type()?, ..Op::VaArg.into() })
            }
            Opcode::AggregateAccess(op, count) => {
                self.push_operands(count)?;
                while self.eat_operand_comma() {
                    self.parse_u32().map(|index| self.values.push(self.module.const_int(Type::I32, index.into())))?;
                }
                Ok(op.into())
            }
            Opcode::Pad(op) => {
                self.push_token("within")?;
                self.parse_list(b"[]", |parser| parser.parse_type().and_then(|ty| parser.push_argument(ty)))
                    .and(Ok(op.into()))
            }
            Opcode::CatchSwitch => {
                self.push_token("within")?;
                self.parse_list(b"[]", Self::push_label)?;
                let has_unwind = self.push_unwind_target()?;
                self.values[1..].rotate_right(has_unwind.into());
                Ok(Op::CatchSwitch { has_unwind }.into())
            }
            Opcode::CatchRet => {
                self.push_token("from")?;
                self.expect_word("to")?;
                self.push_label().and(Ok(Op::CatchRet.into()))
            }
            Opcode::CleanupRet => {
                self.push_token("from")?;
                self.push_unwind_target().and(Ok(Op::CleanupRet.into()))
            }
        }
    }

    #[inline(always)]
    fn parse_operand(&mut self) -> ParseResult<(Value, Type)> {
        let ty = self.parse_type()?;
        Ok((self.parse_value(ty)?, ty))
    }

    /// Parses a comma and a typed operand, with a fast path for a local pointer.
    #[inline(always)]
    fn parse_address(&mut self) -> ParseResult<(Value, Type)> {
        if self.eat_up_to_last(", ptr %") {
            return Ok((self.parse_local(Type::PTR)?, Type::PTR));
        }
        self.expect(b',')?;
        self.parse_operand()
    }

    #[inline(always)]
    fn parse_target(&mut self) -> ParseResult<(Value, Type)> {
        if !self.eat_up_to_last("label %") {
            self.expect_word("label")?;
        }
        Ok((self.parse_value(Type::LABEL)?, Type::LABEL))
    }

    #[inline(never)]
    fn parse_branch(&mut self) -> ParseResult<Inst> {
        if self.is_at("label") {
            let target = self.parse_target()?;
            return self.emit_inst(Op::Br.into(), [target]);
        }
        let condition = self.parse_operand()?;
        self.expect(b',')?;
        let if_true = self.parse_target()?;
        self.expect(b',')?;
        let if_false = self.parse_target()?;
        self.emit_inst(Op::Br.into(), [condition, if_true, if_false])
    }

    #[inline(always)]
    pub fn push_value(&mut self, ty: Type) -> ParseResult<()> {
        self.parse_value(ty).map(|value| self.values.push(value))
    }

    /// Parses and pushes a typed operand.
    #[inline]
    pub fn push_operand(&mut self) -> ParseResult<()> {
        self.parse_operand().map(|(value, _)| self.values.push(value))
    }

    #[inline]
    fn push_operands(&mut self, count: u8) -> ParseResult<()> {
        for index in 0..count {
            if index > 0 {
                self.expect(b',')?;
            }
            self.push_operand()?;
        }
        Ok(())
    }

    pub fn push_label(&mut self) -> ParseResult<()> {
        self.parse_target().map(|(block, _)| self.values.push(block))
    }

    fn push_token(&mut self, keyword: &str) -> ParseResult<()> {
        self.expect_word(keyword)?;
        self.push_value(Type::TOKEN)
    }

    /// Parses `unwind label %target` or `unwind to caller`. Returns whether it pushed a target.
    fn push_unwind_target(&mut self) -> ParseResult<bool> {
        self.expect_word("unwind")?;
        if self.eat_word("to") { self.expect_word("caller").and(Ok(false)) } else { self.push_label().and(Ok(true)) }
    }

    #[inline(never)]
    fn parse_binary_operands(&mut self, op: Op, flags: InstFlags) -> ParseResult<Inst> {
        let (left, ty) = self.parse_operand()?;
        self.expect(b',')?;
        let right = self.parse_value(ty)?;
        self.emit_inst(ParsedInstruction { flags, ..op.into() }, [(left, ty), (right, ty)])
    }

    #[inline(never)]
    fn parse_gep(&mut self) -> ParseResult<Inst> {
        let (flags, source) = (self.parse_flags(Op::Gep(Type::VOID)), self.parse_type()?);
        self.parse_address().map(|(base, _)| self.values.push(base))?;
        while self.eat_operand_comma() {
            self.push_operand()?;
        }
        self.emit_inst_from_stack(ParsedInstruction { flags, ..Op::Gep(source).into() })
    }

    #[inline(never)]
    fn parse_phi(&mut self) -> ParseResult<Inst> {
        let (flags, explicit_type) = (self.parse_flags(Op::Phi), self.parse_type()?);
        let mut has_next = self.peek() == b'[';
        while has_next {
            self.expect(b'[')?;
            self.push_value(explicit_type)?;
            self.expect(b',')?;
            self.push_value(Type::LABEL)?;
            self.expect(b']')?;
            has_next = self.eat_operand_comma();
        }
        self.emit_inst_from_stack(ParsedInstruction { op: Op::Phi, flags, explicit_type })
    }

    fn parse_switch(&mut self) -> ParseResult<ParsedInstruction> {
        let case = |parser: &mut Self| {
            parser.push_operand()?;
            parser.expect(b',')?;
            parser.push_label()
        };
        case(self)?;
        self.expect(b'[')?;
        while !self.eat(b']') {
            case(self)?;
        }
        Ok(Op::Switch.into())
    }

    fn parse_landing_pad(&mut self) -> ParseResult<ParsedInstruction> {
        let (explicit_type, cleanup) = (self.parse_type()?, self.eat_word("cleanup"));
        while let Some(is_filter) =
            self.eat_keyword(|word| matches!(word, b"catch" | b"filter").then_some(word == b"filter"))
        {
            let (start, clause) = (self.offset(), self.parse_typed_constant()?);
            let ty = self.module.type_of(clause);
            if ty.is_array() != is_filter {
                return self.fail_invalid_type(start, if is_filter { "a filter clause" } else { "a catch clause" }, ty);
            }
            self.values.push(clause);
        }
        Ok(ParsedInstruction { explicit_type, ..Op::LandingPad { cleanup }.into() })
    }

    #[inline(never)]
    fn parse_alloca(&mut self) -> ParseResult<Inst> {
        let (inalloca, swifterror, ty) = (self.eat_word("inalloca"), self.eat_word("swifterror"), self.parse_type()?);
        let mut has_next = self.eat_operand_comma();
        if has_next && !self.is_at("align") && !self.is_at("addrspace") {
            self.push_operand()?;
            has_next = self.eat_operand_comma();
        } else {
            self.values.push(self.module.const_int(Type::I32, 1));
        }
        let align = if has_next && self.eat_word("align") {
            let align = self.parse_alignment()?;
            has_next = self.eat_operand_comma();
            align
        } else {
            self.module.preferred_align(ty)
        };
        let space = if has_next {
            self.parse_address_space()?.map_or_else(|| self.fail_expected("'addrspace'"), Ok)?
        } else {
            0
        };
        self.emit_inst_from_stack(ParsedInstruction {
            explicit_type: Type::ptr(space),
            ..Op::Alloca(Alloca { ty, align, inalloca, swifterror }).into()
        })
    }

    fn parse_sync_scope(&mut self) -> ParseResult<Str> {
        if self.eat_word("syncscope") { self.parse_parenthesized(Self::parse_interned_string) } else { Ok(Str::EMPTY) }
    }

    fn parse_ordering(&mut self) -> ParseResult<Ordering> {
        self.expect_keyword("an ordering such as 'seq_cst'", Ordering::from_keyword)
    }

    /// Parses an optional `, align N`.
    #[inline(always)]
    fn parse_optional_alignment(&mut self) -> ParseResult<Option<Align>> {
        if self.starts_with(", align ") {
            self.advance(", align".len());
            return self.parse_alignment().map(Some);
        }
        if !self.eat_operand_comma() {
            return Ok(None);
        }
        self.expect_word("align")?;
        self.parse_alignment().map(Some)
    }

    /// Parses the scope, ordering and alignment of a load or store of `ty`.
    #[inline(always)]
    fn parse_access(&mut self, ty: Type, [atomic, volatile]: [bool; 2]) -> ParseResult<Access> {
        let (scope, ordering) =
            if atomic { (self.parse_sync_scope()?, self.parse_ordering()?) } else { (Str::EMPTY, Ordering::NotAtomic) };
        let align = match self.parse_optional_alignment()? {
            Some(align) => align,
            None if atomic => return self.fail_expected("', align', which an atomic access requires"),
            None => self.module.abi_align(ty),
        };
        Ok(Access { align, volatile, ordering, scope })
    }

    #[inline(never)]
    fn parse_load(&mut self) -> ParseResult<Inst> {
        let (markers, explicit_type) = ([self.eat_word("atomic"), self.eat_word("volatile")], self.parse_type()?);
        let (address, access) = (self.parse_address()?, self.parse_access(explicit_type, markers)?);
        self.emit_inst(ParsedInstruction { explicit_type, ..Op::Load(access).into() }, [address])
    }

    #[inline(never)]
    fn parse_store(&mut self) -> ParseResult<Inst> {
        let (markers, value) = ([self.eat_word("atomic"), self.eat_word("volatile")], self.parse_operand()?);
        let (address, access) = (self.parse_address()?, self.parse_access(value.1, markers)?);
        self.emit_inst(Op::Store(access).into(), [value, address])
    }

    /// Parses the alignment of a `cmpxchg` or `atomicrmw`, which defaults to the size of the value.
    fn parse_atomic_alignment(&mut self) -> ParseResult<Align> {
        let size = self.module.store_size(self.type_of(self.values[1]));
        Ok(self.parse_optional_alignment()?.unwrap_or(Align::at_least(size)))
    }

    fn parse_cmpxchg(&mut self) -> ParseResult<ParsedInstruction> {
        let (weak, volatile) = (self.eat_word("weak"), self.eat_word("volatile"));
        self.push_operands(3)?;
        let (scope, ordering, failure) = (self.parse_sync_scope()?, self.parse_ordering()?, self.parse_ordering()?);
        Ok(Op::CmpXchg {
            access: Access { align: self.parse_atomic_alignment()?, volatile, ordering, scope },
            failure,
            weak,
        }
        .into())
    }

    fn parse_atomic_rmw(&mut self) -> ParseResult<ParsedInstruction> {
        let volatile = self.eat_word("volatile");
        let flags = if self.eat_word("elementwise") { InstFlags::ELEMENTWISE } else { InstFlags::empty() };
        let operation = self.expect_keyword("an operation such as 'add'", RmwOp::from_keyword)?;
        self.push_operands(2)?;
        let (scope, ordering) = (self.parse_sync_scope()?, self.parse_ordering()?);
        let op = Op::AtomicRmw(operation, Access { align: self.parse_atomic_alignment()?, volatile, ordering, scope });
        self.record_syntax_version(self.module.get_first_version_of_op(op, flags, self.type_of(self.values[1])));
        Ok(ParsedInstruction { flags, ..op.into() })
    }
}
