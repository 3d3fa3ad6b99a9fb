//! Parses types.

use ir_core::limits::{MAX_ADDRESS_SPACE, MAX_INT_BITS};
use ir_core::{Align, FloatKind, FunctionType, StructType, TargetType, Type, TypeKind, VectorType};

use super::classes::{TRIVIA, TYPE_SUFFIX, is_in_class};
use super::cursor::{ParseError, ParseResult, escape_for_message};
use super::parser::Parser;

impl Parser<'_, '_> {
    /// Parses any type except `void`.
    #[inline(never)]
    pub fn parse_type(&mut self) -> ParseResult<Type> {
        self.eat_common_type().map_or_else(|| self.parse_non_void_type_slow(), Ok)
    }

    #[inline(never)]
    fn parse_non_void_type_slow(&mut self) -> ParseResult<Type> {
        let start = self.offset();
        let ty = self.parse_type_slow()?;
        self.require(start, ty != Type::VOID, "only the result of a function can be void")?;
        Ok(ty)
    }

    #[inline]
    pub fn parse_type_or_void(&mut self) -> ParseResult<Type> {
        self.eat_common_type().map_or_else(|| self.parse_type_slow(), Ok)
    }

    /// The fast path for the most common types. It applies only if the following bytes rule out a type suffix.
    #[inline(always)]
    fn eat_common_type(&mut self) -> Option<Type> {
        let (ty, len) = match self.head().to_le_bytes() {
            [b'p', b't', b'r', ..] => (Type::PTR, 3),
            [b'i', b'3', b'2', ..] => (Type::I32, 3),
            [b'i', b'6', b'4', ..] => (Type::I64, 3),
            [b'i', b'8', ..] => (Type::I8, 2),
            [b'i', b'1', b'6', ..] => (Type::I16, 3),
            [b'i', b'1', ..] => (Type::I1, 2),
            [b'f', b'l', b'o', b'a', b't', ..] => (Type::FLOAT, 5),
            [b'd', b'o', b'u', b'b', b'l', b'e', ..] => (Type::DOUBLE, 6),
            [b'h', b'a', b'l', b'f', ..] => (Type::HALF, 4),
            _ => return None,
        };
        let gap = match (self.head() >> (8 * len)).to_le_bytes() {
            [b' ', next, ..] if !is_in_class(TRIVIA | TYPE_SUFFIX, next) => 1,
            [b',', ..] => 0,
            _ => return None,
        };
        self.cursor.seek(self.offset() + len + gap);
        Some(ty)
    }

    fn parse_type_slow(&mut self) -> ParseResult<Type> {
        let is_opaque_pointer = self.eat_word("ptr");
        let ty = if is_opaque_pointer {
            Type::ptr(self.parse_address_space()?.unwrap_or(0))
        } else if self.peek() == b'i'
            && let (Some(bits), end) = self.scan_digits(1)
            && (1..=MAX_INT_BITS.into()).contains(&bits)
        {
            self.advance(end);
            Type::int(bits as u32)
        } else if self.eat_word("void") {
            Type::VOID
        } else {
            self.parse_other_type()?
        };
        if matches!(self.peek(), b'*' | b'(') || self.is_at("addrspace") {
            self.parse_type_suffixes(ty, is_opaque_pointer)
        } else {
            Ok(ty)
        }
    }

    fn parse_other_type(&mut self) -> ParseResult<Type> {
        let start = self.offset();
        match self.peek() {
            b'%' => {
                let name = self.parse_name()?;
                let named_type = self.symbols.types.get(&name).copied();
                named_type.map_or_else(
                    || self.raise(ParseError::undefined(start, format!("the type {}", name.format_with_sigil('%')))),
                    Ok,
                )
            }
            open @ (b'[' | b'<' | b'{') => {
                // Each closing bracket is two code points after its opening one.
                let len = self.find_nearby([open + 2; 2]).map(|distance| distance + 1).filter(|_| self.depth == 0);
                self.parse_memoized(
                    |parser| &mut parser.type_memo,
                    len,
                    |parser| parser.parse_nested(Self::parse_bracketed_type),
                )
            }
            b'i' if self.peek_second().is_ascii_digit() => {
                self.fail(format!("the width of an integer type must be 1 to {MAX_INT_BITS} bits"))
            }
            b'b' if self.peek_second().is_ascii_digit() => match self.scan_digits(1) {
                (Some(bits), end) if (1..=MAX_INT_BITS.into()).contains(&bits) => {
                    self.advance(end);
                    Ok(self.module.byte_type(bits as u32))
                }
                _ => self.fail(format!("the width of a byte type must be 1 to {MAX_INT_BITS} bits")),
            },
            _ if self.eat_word("target") => self.parse_nested(Self::parse_target_type),
            _ => self.expect_keyword("a type", |word| match word {
                b"label" => Some(Type::LABEL),
                b"metadata" => Some(Type::METADATA),
                b"token" => Some(Type::TOKEN),
                b"x86_amx" => Some(Type::X86_AMX),
                _ => FloatKind::from_keyword(word).map(Type::float),
            }),
        }
    }

    #[inline(never)]
    fn parse_bracketed_type(&mut self) -> ParseResult<Type> {
        let start = self.offset();
        match self.peek() {
            b'[' => self.parse_array_type(),
            b'<' if !self.is_at_struct_body() => self.parse_vector_type(),
            _ => self.parse_struct_body(|parser, body| parser.create_checked_type(start, TypeKind::Struct(body))),
        }
    }

    /// Parses the suffixes after `ty`: parameter lists, and the `*` of LLVM 16 and earlier, which yields `ptr`.
    #[inline(never)]
    fn parse_type_suffixes(&mut self, mut ty: Type, mut is_opaque_pointer: bool) -> ParseResult<Type> {
        loop {
            let start = self.offset();
            if self.peek() == b'(' {
                ty = self.parse_nested(|parser| parser.parse_function_type(ty))?;
            } else if self.peek() == b'*' || self.is_at("addrspace") {
                let space = self.parse_address_space()?.unwrap_or(0);
                self.expect(b'*')?;
                let is_valid_pointee = !is_opaque_pointer
                    && !matches!(ty, Type::VOID | Type::LABEL | Type::METADATA | Type::TOKEN | Type::X86_AMX);
                if !is_valid_pointee {
                    let message = format!("invalid pointee type {}: use 'ptr'", self.format_type(ty));
                    return self.fail_at(start, message);
                }
                ty = Type::ptr(space);
            } else {
                return Ok(ty);
            }
            is_opaque_pointer = false;
        }
    }

    pub fn create_checked_type(&mut self, offset: usize, kind: TypeKind<'_>) -> ParseResult<Type> {
        self.cursor.check(offset, self.module.check_type(kind))?;
        Ok(self.module.make_type(kind))
    }

    /// Calls `finish` with the types on the stack from the index `base` on, then pops them.
    pub fn with_types<T>(&mut self, base: usize, finish: impl FnOnce(&mut Self, &[Type]) -> T) -> T {
        let mut types = std::mem::take(&mut self.types);
        let finished = finish(self, &types[base..]);
        types.truncate(base);
        self.types = types;
        finished
    }

    fn push_type(&mut self) -> ParseResult<()> {
        self.parse_type().map(|ty| self.types.push(ty))
    }

    fn parse_function_type(&mut self, result: Type) -> ParseResult<Type> {
        let (start, base, mut variadic) = (self.offset(), self.types.len(), false);
        self.parse_list(b"()", |parser| parser.parse_parameter_or_ellipsis(&mut variadic, Self::push_type))?;
        self.with_types(base, |parser, params| {
            parser.create_checked_type(start, TypeKind::Function(FunctionType { result, params, variadic }))
        })
    }

    #[inline(always)]
    pub fn parse_parameter_or_ellipsis(
        &mut self,
        variadic: &mut bool,
        parameter: impl FnOnce(&mut Self) -> ParseResult<()>,
    ) -> ParseResult<()> {
        if self.peek() != b'.' || !self.eat_ellipsis() {
            return parameter(self);
        }
        *variadic = true;
        if self.peek() == b')' { Ok(()) } else { self.fail_expected("')'") }
    }

    pub fn parse_struct_body<T>(
        &mut self,
        finish: impl FnOnce(&mut Self, StructType<'_>) -> ParseResult<T>,
    ) -> ParseResult<T> {
        let (packed, base) = (self.eat(b'<'), self.types.len());
        self.parse_list(b"{}", Self::push_type)?;
        if packed {
            self.expect(b'>')?;
        }
        self.with_types(base, |parser, fields| finish(parser, StructType { fields, packed }))
    }

    fn parse_array_type(&mut self) -> ParseResult<Type> {
        self.advance(1);
        let len = self.parse_unsigned(u64::MAX)?;
        self.expect_word("x")?;
        let (start, element) = (self.offset(), self.parse_type()?);
        self.expect(b']')?;
        self.create_checked_type(start, TypeKind::Array(element, len))
    }

    fn parse_vector_type(&mut self) -> ParseResult<Type> {
        self.advance(1);
        let scalable = self.eat_word("vscale");
        if scalable {
            self.expect_word("x")?;
        }
        let (start, len) = (self.offset(), self.parse_u32()?);
        self.expect_word("x")?;
        let element = self.parse_type()?;
        self.expect(b'>')?;
        self.create_checked_type(start, TypeKind::Vector(VectorType { element, len, scalable }))
    }

    #[inline(never)]
    fn parse_target_type(&mut self) -> ParseResult<Type> {
        self.expect(b'(')?;
        let (start, base, mut ints) = (self.offset(), self.types.len(), Vec::new());
        let name = self.parse_interned_string()?;
        while self.eat(b',') {
            if self.peek().is_ascii_digit() || !ints.is_empty() {
                ints.push(self.parse_u32()?);
            } else {
                self.parse_type_or_void().map(|ty| self.types.push(ty))?;
            }
        }
        self.expect(b')')?;
        self.with_types(base, |parser, types| {
            parser.create_checked_type(start, TypeKind::Target(TargetType { name, types, ints: &ints }))
        })
    }

    /// Parses an optional `addrspace(...)`.
    #[inline(always)]
    pub fn parse_address_space(&mut self) -> ParseResult<Option<u32>> {
        if self.eat_word("addrspace") {
            self.parse_parenthesized(Self::parse_address_space_number).map(Some)
        } else {
            Ok(None)
        }
    }

    fn parse_address_space_number(&mut self) -> ParseResult<u32> {
        if self.peek() != b'"' {
            return Ok(self.parse_unsigned(MAX_ADDRESS_SPACE.into())? as u32);
        }
        let (start, name) = (self.offset(), self.parse_string()?);
        let space = self.module.layout().address_space_named(&name);
        space.map_or_else(
            || self.fail_at(start, format!("the data layout has no address space '{}'", escape_for_message(&name))),
            Ok,
        )
    }

    /// Parses the number after `align`.
    #[inline]
    pub fn parse_alignment(&mut self) -> ParseResult<Align> {
        let (start, bytes) = (self.offset(), self.parse_unsigned(u64::MAX)?);
        let message = move || format!("invalid alignment {bytes}, expected a power of two up to 4294967296");
        Align::new(bytes).map_or_else(|| self.fail_with(start, message), Ok)
    }
}
