//! Parses operands and constants.

use ir_core::{
    BinaryOp, BlockAddressId, CastOp, ConstExpr, Constant, GlobalId, InlineAsm, InstFlags, KeywordTable, LlvmVersion,
    Op, Type, TypeKind, Value, fold,
};

use super::cursor::{Name, ParseError, ParseResult, escape_for_message};
use super::parser::{BlockReference, Parser};

impl<'a> Parser<'a, '_> {
    /// Parses a type and a value of that type.
    #[inline]
    pub fn parse_typed_value(&mut self) -> ParseResult<Value> {
        let ty = self.parse_type()?;
        self.parse_value(ty)
    }

    #[inline(always)]
    pub fn parse_value(&mut self, ty: Type) -> ParseResult<Value> {
        if self.peek() == b'%' { self.parse_local(ty) } else { self.parse_constant(ty) }
    }

    pub fn parse_typed_constant(&mut self) -> ParseResult<Value> {
        let ty = self.parse_type()?;
        self.parse_constant(ty)
    }

    #[inline(never)]
    pub fn parse_constant(&mut self, ty: Type) -> ParseResult<Value> {
        match ty.int_bits() {
            Some(bits) if self.is_at_number() => Ok(self.module.const_apint(self.parse_integer(bits)?)),
            _ => self.parse_other_constant(ty),
        }
    }

    #[inline(never)]
    fn parse_other_constant(&mut self, ty: Type) -> ParseResult<Value> {
        let start = self.offset();
        let value = match (self.peek(), ty.float_kind()) {
            (_, Some(kind)) if self.is_at_number() => return Ok(self.module.const_float(ty, self.parse_float(kind)?)),
            (b'@', ..) => self.parse_global_address(ty)?,
            _ if self.is_at_number()
                && let Some(bits) = self.module.byte_bits(ty) =>
            {
                return Ok(self.module.const_byte(self.parse_integer(bits)?));
            }
            (b'%', ..) => {
                return self.fail("a local value cannot be used in a constant or outside its function");
            }
            (b'[' | b'{' | b'<', ..) => return self.parse_nested(|parser| parser.parse_aggregate(ty)),
            (b'c', ..) if self.eat_word("c") => self.parse_string_constant(ty)?,
            _ if self.is_at_number() => return self.fail_invalid_constant(start, ty),
            _ => self.parse_keyword_constant(ty)?,
        };
        let text = self.text;
        self.expect_type(start, self.module.type_of(value), ty, || {
            format!("'{}'", escape_for_message(super::cursor::Cursor::new(text, start).peek_token()))
        })?;
        Ok(value)
    }

    /// Parses the string after `c`, as an array of `b8` if `expected` is one, and of `i8` otherwise.
    fn parse_string_constant(&mut self, expected: Type) -> ParseResult<Value> {
        let (module, bytes) = (self.module, self.cursor.parse_string()?);
        Ok(match module.type_kind(expected) {
            TypeKind::Array(element, _) if module.byte_bits(element) == Some(8) => {
                let ty = module.array_type(element, bytes.len() as u64);
                module.const_byte_sequence(ty, bytes.iter().copied().map(u64::from))
            }
            _ => module.const_bytes(&bytes),
        })
    }

    #[cold]
    fn fail_invalid_constant<T>(&mut self, offset: usize, ty: Type) -> ParseResult<T> {
        let message = format!("invalid constant for the type {}", self.format_type(ty));
        self.fail_at(offset, message)
    }

    fn parse_keyword_constant(&mut self, ty: Type) -> ParseResult<Value> {
        let (start, word, module) = (self.offset(), self.peek_word(), self.module);
        if word.is_empty() {
            return self.fail_expected("a value");
        }
        self.advance(word.len());
        let is_value_type = ty.is_first_class() && ty != Type::LABEL && ty != Type::METADATA;
        let has_zero = || match module.type_kind(ty) {
            TypeKind::Target(target) => module.target_type_info(target).has_zero,
            _ => is_value_type && ty != Type::X86_AMX,
        };
        match word {
            b"true" => Ok(Value::TRUE),
            b"false" => Ok(Value::FALSE),
            b"null" if ty.is_ptr() => Ok(module.zero(ty)),
            b"none" if ty == Type::TOKEN => Ok(module.zero(ty)),
            b"zeroinitializer" if has_zero() => Ok(module.zero(ty)),
            b"undef" if is_value_type => Ok(module.undef(ty)),
            b"poison" if is_value_type => Ok(module.poison(ty)),
            b"splat" if ty.is_vector() => {
                let lane = self.parse_nested(|parser| {
                    parser.parse_parenthesized(|parser| parser.parse_element(module.scalar_type(ty)))
                })?;
                Ok(module.splat(ty, lane))
            }
            b"null" | b"none" | b"zeroinitializer" | b"undef" | b"poison" | b"splat" => {
                self.fail_invalid_constant(start, ty)
            }
            b"blockaddress" => self.parse_parenthesized(|parser| parser.parse_block_address(ty)),
            b"dso_local_equivalent" => self.parse_wrapped_global(ty, Constant::DsoLocalEquivalent),
            b"no_cfi" => self.parse_wrapped_global(ty, Constant::NoCfi),
            b"ptrauth" => self.parse_nested(Self::parse_pointer_authentication),
            b"inline assembly is valid only as a callee" => self.fail_at(start, "inline assembly can only be called"),
            _ => self.parse_nested(|parser| parser.parse_expression(start, word)),
        }
    }

    /// Parses an `@` name. Returns its global, or the name if it is undefined.
    #[inline]
    pub fn parse_global_reference(&mut self) -> ParseResult<Result<GlobalId, Name<'a>>> {
        if self.peek() != b'@' {
            return self.fail_expected("'@' and a name");
        }
        let name = self.parse_name()?;
        let id = match &name {
            Name::Text(text) => self.module.find_global(text),
            Name::Number(number) => self.symbols.numbered_globals.get(number).copied(),
        };
        Ok(id.ok_or(name))
    }

    /// Parses a reference to a global. Returns `None` for an unknown name in the header stage, which needs only the
    /// types of constants.
    #[inline]
    fn parse_global(&mut self) -> ParseResult<Option<GlobalId>> {
        let start = self.offset();
        match self.parse_global_reference()? {
            Err(name) if self.symbols.has_all_globals => {
                self.raise(ParseError::undefined(start, name.format_with_sigil('@')))
            }
            found => Ok(found.ok()),
        }
    }

    fn parse_global_address(&mut self, ty: Type) -> ParseResult<Value> {
        Ok(self.parse_global()?.map_or_else(|| self.module.poison(ty), Value::from))
    }

    fn parse_wrapped_global(&mut self, ty: Type, wrap: fn(GlobalId) -> Constant<'static>) -> ParseResult<Value> {
        let start = self.offset();
        let Some(id) = self.parse_global()? else { return Ok(self.module.poison(ty)) };
        let is_valid = matches!(wrap(id), Constant::NoCfi(_)) || self.module.global(id).value_type.is_function();
        self.require(
            start,
            is_valid,
            "the operand of 'dso_local_equivalent' must be a function, an alias of one, or an ifunc",
        )?;
        Ok(self.module.make_constant(self.module.type_of(id.into()), wrap(id)))
    }

    fn parse_block_address(&mut self, ty: Type) -> ParseResult<Value> {
        let Some(reference) = self.parse_block_reference()? else { return Ok(self.module.poison(ty)) };
        let ty = self.module.type_of(reference.function.into());
        let constant = self.module.make_constant(ty, Constant::BlockAddress(reference.function, reference.label));
        self.output.block_references.push(reference);
        Ok(constant)
    }

    /// Parses `@function, %block`.
    pub fn parse_block_reference(&mut self) -> ParseResult<Option<BlockReference<'a>>> {
        let function = self.parse_global()?;
        self.expect(b',')?;
        if self.peek() != b'%' {
            return self.fail_expected("'%' and the name of a block");
        }
        let (offset, block) = (self.offset(), self.parse_name()?);
        // The block may not have been parsed yet, so its ID is derived from its name.
        let key = match &block {
            Name::Number(number) => [&[0], &number.to_le_bytes()[..]].concat(),
            Name::Text(text) => text.to_vec(),
        };
        let label = BlockAddressId(self.module.string(key).index() as u32);
        Ok(function.map(|function| BlockReference { offset, function, block, label }))
    }

    fn parse_pointer_authentication(&mut self) -> ParseResult<Value> {
        let (start, module, mut explicit_operands) = (self.offset(), self.module, Vec::new());
        self.parse_list(b"()", |parser| parser.parse_typed_constant().map(|operand| explicit_operands.push(operand)))?;
        let count = explicit_operands.len();
        self.require_with(start, (2..=5).contains(&count), move || {
            format!("'ptrauth' has {count} operands, expected 2 to 5")
        })?;
        let null = module.zero(Type::PTR);
        let mut operands = [null, null, module.zero(Type::I64), null, null];
        operands[..explicit_operands.len()].copy_from_slice(&explicit_operands);
        let [pointer, key, discriminator, address, symbol] = operands;
        let is_int = |value, ty| module.type_of(value) == ty && module.as_int(value).is_some();
        let has_pointers = [pointer, address, symbol].iter().all(|&value| module.type_of(value).is_ptr());
        let is_valid = has_pointers && is_int(key, Type::I32) && is_int(discriminator, Type::I64);
        self.require(
            start,
            is_valid,
            "the operands of 'ptrauth' must be a pointer, an i32 key, an i64 discriminator and two pointers",
        )?;
        Ok(module.make_constant(module.type_of(pointer), Constant::PtrAuth(&operands)))
    }

    fn parse_element_type(&mut self, expected: Type) -> ParseResult<()> {
        let (start, ty) = (self.offset(), self.parse_type()?);
        self.expect_type(start, ty, expected, || "the element".to_owned())
    }

    fn parse_element(&mut self, ty: Type) -> ParseResult<Value> {
        self.parse_element_type(ty)?;
        self.parse_constant(ty)
    }

    fn parse_aggregate(&mut self, ty: Type) -> ParseResult<Value> {
        let (start, module, base) = (self.offset(), self.module, self.values.len());
        let is_struct = self.is_at_struct_body();
        let packed = is_struct && self.eat(b'<');
        let brackets = match module.type_kind(ty) {
            TypeKind::Struct(body) if is_struct && body.packed == packed => b"{}",
            TypeKind::Array(..) if self.peek() == b'[' => b"[]",
            TypeKind::Vector(vector) if self.peek() == b'<' && !vector.scalable => b"<>",
            _ => return self.fail_invalid_constant(start, ty),
        };
        // As long as all elements are numbers, store them as raw bytes rather than interning each one.
        let number_size = module.element_type(ty, 0).filter(|_| !is_struct).and_then(Type::data_size);
        let (len, mut count, mut numbers) = (module.element_count(ty).unwrap_or(0), 0, Vec::new());
        self.parse_list(brackets, |parser| {
            let Some(expected) = module.element_type(ty, count).filter(|_| count < len) else {
                return parser.fail(format!("the constant has more than the {len} elements of its type"));
            };
            count += 1;
            parser.parse_element_type(expected)?;
            match number_size {
                Some(size) if parser.values.len() == base && parser.is_at_number() => {
                    let bits = match expected.float_kind() {
                        Some(kind) => parser.parse_float(kind)? as u64,
                        None => parser.parse_integer(64)?.low_u64(),
                    };
                    numbers.extend_from_slice(&bits.to_le_bytes());
                    numbers.truncate(numbers.len() - (8 - size));
                }
                _ => {
                    let previous = std::mem::take(&mut numbers);
                    parser.values.extend(
                        previous.chunks(number_size.unwrap_or(1)).map(|n| module.number_from_bytes(expected, n)),
                    );
                    parser.parse_constant(expected).map(|element| parser.values.push(element))?;
                }
            }
            Ok(())
        })?;
        if packed {
            self.expect(b'>')?;
        }
        if count < len {
            return self.fail_at(start, format!("the constant has {count} elements, but its type has {len}"));
        }
        let value = match &self.values[base..] {
            [] if !numbers.is_empty() => module.const_data(ty, &numbers),
            // LLVM reads `[]` as poison.
            [] if ty.is_array() => module.poison(ty),
            elements => module.const_aggregate(ty, elements),
        };
        self.values.truncate(base);
        Ok(value)
    }

    /// Parses the flags that are valid for `op`.
    #[inline(always)]
    pub fn parse_flags(&mut self, op: Op) -> InstFlags {
        if self.may_be_at_flag() { self.parse_flags_among(op.possible_flags()) } else { InstFlags::empty() }
    }

    /// Parses the flags of the cast instruction `op`.
    #[inline(always)]
    pub fn parse_cast_flags(&mut self, op: Op) -> InstFlags {
        if !self.may_be_at_flag() {
            return InstFlags::empty();
        }
        let fast_math = op.possible_flags_in_any_version() - op.possible_flags();
        let fast_math = if fast_math.is_empty() { fast_math } else { self.parse_flags_among(fast_math) };
        if !fast_math.is_empty() {
            self.record_syntax_version(LlvmVersion::V23);
        }
        fast_math | self.parse_flags(op)
    }

    /// A conservative filter: two bytes distinguish most types from a flag.
    #[inline(always)]
    fn may_be_at_flag(&self) -> bool {
        !matches!(self.peek(), b'p' | b'v' | b'%') && self.peek_second().is_ascii_lowercase()
    }

    #[inline(never)]
    fn parse_flags_among(&mut self, possible: InstFlags) -> InstFlags {
        static TABLE: KeywordTable<InstFlags, 64> = KeywordTable::new(InstFlags::KEYWORDS);
        let mut flags = InstFlags::empty();
        for (keyword, flag) in [("inbounds", InstFlags::GEP_INBOUNDS), ("nuw", InstFlags::NUW), ("nsw", InstFlags::NSW)]
        {
            if possible.contains(flag) && self.eat_word(keyword) {
                flags |= flag;
            }
        }
        let may_repeat = possible.intersects(InstFlags::FAST | InstFlags::INBOUNDS);
        while self.may_be_at_flag()
            && let allowed = if may_repeat { possible } else { possible - flags }
            && let Some(flag) = self.eat_keyword(|word| TABLE.get(word).filter(|&flag| allowed.contains(flag)))
        {
            flags |= flag;
        }
        flags
    }

    /// Parses a constant expression after its opcode `word`, which is at the offset `start`.
    pub fn parse_expression(&mut self, start: usize, word: &[u8]) -> ParseResult<Value> {
        use CastOp::*;
        let mut op = match (word, BinaryOp::from_keyword(word), CastOp::from_keyword(word)) {
            (b"getelementptr", ..) => Op::Gep(Type::VOID),
            (b"extractelement", ..) => Op::ExtractElement,
            (b"insertelement", ..) => Op::InsertElement,
            (b"shufflevector", ..) => Op::ShuffleVector,
            (_, Some(op @ (BinaryOp::Add | BinaryOp::Sub | BinaryOp::Xor)), _) => Op::Binary(op),
            (_, _, Some(op @ (Trunc | PtrToInt | PtrToAddr | IntToPtr | Bitcast | AddrSpaceCast))) => Op::Cast(op),
            _ if super::instructions::is_opcode(word) => {
                return self.fail_at(
                    start,
                    format!(
                        "LLVM no longer has a '{}' constant expression: use an instruction",
                        escape_for_message(word)
                    ),
                );
            }
            _ => {
                self.seek(start);
                return self.fail_expected("a value");
            }
        };
        let flags = if matches!(op, Op::Cast(_)) { InstFlags::empty() } else { self.parse_flags(op) };
        let has_range = matches!(op, Op::Gep(_)) && self.eat_word("inrange");
        let range = has_range
            .then(|| self.parse_parenthesized(|parser| parser.parse_pair(|parser| parser.parse_big_integer())))
            .transpose()?;
        self.expect(b'(')?;
        if let Op::Gep(source) = &mut op {
            *source = self.parse_type()?;
            self.expect(b',')?;
        }
        let mut operands = smallvec::SmallVec::<Value, 4>::new();
        while operands.is_empty() || self.eat(b',') {
            operands.push(self.parse_typed_constant()?);
        }
        let explicit_type = if matches!(op, Op::Cast(_)) {
            self.expect_word("to").and_then(|()| self.parse_type())?
        } else {
            Type::VOID
        };
        self.expect(b')')?;
        let module = self.module;
        let ty = module.result_type(&op, explicit_type, &operands, |value| module.type_of(value)).or_else(|error| {
            let types: Vec<Type> = operands.iter().map(|&value| module.type_of(value)).collect();
            self.fail_type_error(start, error, op, explicit_type, &types)
        })?;
        self.canonicalize_shuffle_mask(op, &mut operands);
        let index_bits = || module.scalar_type(module.index_type(ty)).int_bits().unwrap_or(64);
        let range = range.map(|bounds| bounds.map(|bound| bound.sext(index_bits())));
        self.require(
            start,
            range.as_ref().is_none_or(|[low, high]| low.scmp(high).is_lt()),
            "the lower bound of 'inrange' must be less than its upper bound",
        )?;
        let in_range = range.map(|bounds| bounds.map(|bound| module.const_apint(bound)));
        Ok(fold::fold_const_expr(module, ty, ConstExpr { op, flags, operands: &operands, in_range }))
    }

    /// Replaces `undef` lanes with `poison` in the mask among `operands`, if `op` is a `shufflevector`.
    #[inline]
    pub fn canonicalize_shuffle_mask(&self, op: Op, operands: &mut [Value]) {
        let (Op::ShuffleVector, [_, _, mask]) = (op, operands) else { return };
        let (module, ty) = (self.module, self.module.type_of(*mask));
        let undef_to_poison =
            |&lane: &Value| if module.is_undef_or_poison(lane) { module.poison(Type::I32) } else { lane };
        match module.constant(*mask) {
            Some(Constant::Undef) => *mask = module.poison(ty),
            Some(Constant::Aggregate(lanes)) => {
                *mask = module.const_aggregate(ty, &lanes.iter().map(undef_to_poison).collect::<Vec<_>>())
            }
            _ => {}
        }
    }

    /// Parses two comma-separated elements with `item`.
    pub fn parse_pair<T>(&mut self, item: impl Fn(&mut Self) -> ParseResult<T>) -> ParseResult<[T; 2]> {
        let first = item(self)?;
        self.expect(b',')?;
        Ok([first, item(self)?])
    }

    /// Parses inline assembly after `asm`. The caller sets its function type.
    pub fn parse_inline_asm(&mut self) -> ParseResult<InlineAsm> {
        let [side_effects, align_stack, intel_dialect, unwind] =
            ["sideeffect", "alignstack", "inteldialect", "unwind"].map(|keyword| self.eat_word(keyword));
        let [text, constraints] = self.parse_pair(Self::parse_interned_string)?;
        Ok(InlineAsm { ty: Type::VOID, text, constraints, side_effects, align_stack, intel_dialect, unwind })
    }
}
