//! Parses `call`, `invoke` and `callbr`.

use std::borrow::Cow;

use ir_core::{
    AttrKind, AttrList, AttrSet, BundleShape, CallSite, CallingConv, Constant, FunctionType, InlineAsm, Inst,
    InstFlags, Op, TailCallKind, Type, TypeKind, Value,
};
use smallvec::SmallVec;

use super::attributes::AttributeOwner;
use super::cursor::{Name, ParseError, ParseResult};
use super::instructions::ParsedInstruction;
use super::parser::Parser;

/// A parsed callee. Some cannot be created until the arguments have determined the function type.
enum Callee<'a> {
    Value(Value),
    Asm(InlineAsm),
    UndeclaredIntrinsic(Cow<'a, [u8]>),
}

impl<'a> Parser<'a, '_> {
    #[inline(never)]
    pub fn parse_call(&mut self, tail: Option<TailCallKind>) -> ParseResult<Inst> {
        let (flags, site) = (self.parse_flags(Op::FNeg), self.parse_call_site(tail)?);
        self.emit_inst_from_stack(ParsedInstruction { op: Op::Call(site), flags, explicit_type: Type::VOID })
    }

    pub fn parse_invoke(&mut self) -> ParseResult<ParsedInstruction> {
        let site = self.parse_call_site(None)?;
        for keyword in ["to", "unwind"] {
            self.expect_word(keyword)?;
            self.push_label()?;
        }
        Ok(Op::Invoke(site).into())
    }

    pub fn parse_call_br(&mut self) -> ParseResult<ParsedInstruction> {
        let site = self.parse_call_site(None)?;
        self.expect_word("to")?;
        self.push_label()?;
        let (start, base_len) = (self.offset(), self.values.len());
        self.parse_list(b"[]", Self::push_label)?;
        let count = self.values.len() - base_len;
        let Ok(indirect) = u16::try_from(count) else {
            return self.fail_at(start, format!("a callbr has {count} indirect targets, expected at most 65535"));
        };
        Ok(ParsedInstruction { op: Op::CallBr(site, indirect), flags: InstFlags::empty(), explicit_type: Type::VOID })
    }

    #[inline]
    pub fn parse_calling_convention(&mut self) -> ParseResult<CallingConv> {
        if matches!(self.head().to_le_bytes(), [b'v', b'o', ..] | [b'i', b'0'..=b'9', ..] | [b'p', b't', b'r', ..]) {
            return Ok(CallingConv::C);
        }
        let (start, word) = (self.offset(), self.peek_word());
        if let Some(conv) = CallingConv::from_keyword(word) {
            self.advance(word.len());
            return Ok(conv);
        }
        match word {
            [b'c', b'c', digits @ ..] if digits.iter().all(u8::is_ascii_digit) => {
                self.advance(2);
                Ok(CallingConv(self.parse_unsigned(CallingConv::MAX.0.into())? as u16))
            }
            b"riscv_vls_cc" => {
                self.advance(word.len());
                let bits =
                    if self.peek() == b'(' { self.parse_parenthesized(|parser| parser.parse_u32())? } else { 128 };
                let conv = CallingConv::from_keyword(format!("riscv_vls_cc({bits})").as_bytes());
                conv.map_or_else(
                    || {
                        self.fail_at(
                            start,
                            format!(
                                "'riscv_vls_cc' has the vector length {bits}, expected a power of two from 32 to 65536"
                            ),
                        )
                    },
                    Ok,
                )
            }
            _ => Ok(CallingConv::C),
        }
    }

    /// Parses and pushes a value of type `ty`, which may be `metadata`.
    #[inline(always)]
    pub fn push_argument(&mut self, ty: Type) -> ParseResult<()> {
        if ty == Type::METADATA {
            self.parse_metadata_operand().map(|md| self.values.push(md.into()))
        } else {
            self.push_value(ty)
        }
    }

    fn parse_callee(&mut self, ty: Type) -> ParseResult<Callee<'a>> {
        let start = self.offset();
        if self.peek() != b'@' {
            return if self.eat_word("asm") {
                self.parse_inline_asm().map(Callee::Asm)
            } else {
                self.parse_value(ty).map(Callee::Value)
            };
        }
        match self.parse_global_reference()? {
            Ok(id) => {
                self.expect_type(start, self.module.type_of(id.into()), ty, || "the callee".to_owned())?;
                Ok(Callee::Value(id.into()))
            }
            Err(Name::Text(name)) if name.starts_with(b"llvm.") => Ok(Callee::UndeclaredIntrinsic(name)),
            Err(name) => self.raise(ParseError::undefined(start, name.format_with_sigil('@'))),
        }
    }

    /// Parses a call from its calling convention to its operand bundles.
    fn parse_call_site(&mut self, tail: Option<TailCallKind>) -> ParseResult<CallSite> {
        let module = self.module;
        let conv = self.parse_calling_convention()?;
        let mut sets: SmallVec<AttrSet, 16> =
            SmallVec::from([AttrSet::EMPTY, self.parse_value_attributes(AttributeOwner::Result)?]);
        let space = self.parse_address_space()?.unwrap_or(module.layout().program_address_space());
        let explicit_type = self.parse_type_or_void()?;
        let (start, callee) = (self.offset(), self.parse_callee(Type::ptr(space))?);
        self.values.push(Value::FALSE);
        let (base, mut has_ellipsis) = (self.types.len(), false);
        self.parse_list(b"()", |parser| {
            parser.parse_parameter_or_ellipsis(&mut has_ellipsis, |parser| {
                let ty = parser.parse_type()?;
                parser.types.push(ty);
                sets.push(if ty == Type::METADATA {
                    AttrSet::EMPTY
                } else {
                    parser.parse_value_attributes(AttributeOwner::Param)?
                });
                parser.push_argument(ty)
            })
        })?;
        if has_ellipsis || tail == Some(TailCallKind::MustTail) {
            let caller = module.as_function(module.global(self.function.id()).value_type);
            let requires_ellipsis =
                tail == Some(TailCallKind::MustTail) && caller.is_some_and(|caller| caller.variadic);
            self.require(
                start,
                has_ellipsis == requires_ellipsis,
                "the arguments must end with '...' if and only if the call is a musttail call in a variadic function",
            )?;
        }
        let ty = self.with_types(base, |parser, args| parser.resolve_call_type(start, explicit_type, &callee, args))?;
        sets[0] = self.parse_function_attributes(AttributeOwner::Function)?;
        self.require(start, !module.attributes(sets[0]).has(AttrKind::Align), "a call cannot have an alignment")?;
        if self.peek() == b'[' {
            self.parse_operand_bundles()?;
        }
        self.values[0] = match callee {
            Callee::Value(value) => value,
            Callee::Asm(asm) => module.make_constant(Type::PTR, Constant::InlineAsm(InlineAsm { ty, ..asm })),
            Callee::UndeclaredIntrinsic(name) => {
                let id = module.reserve_declaration(&name, ty, AttrList::EMPTY);
                self.output.implicit_calls.push((id, start));
                id.into()
            }
        };
        Ok(CallSite { ty, attributes: module.attr_list(&sets), conv, tail })
    }

    /// Returns the function type of a call with the argument types `args`. `explicit_type` is the type in the source:
    /// the function type, or only its result type.
    #[inline]
    fn resolve_call_type(
        &mut self,
        offset: usize,
        explicit_type: Type,
        callee: &Callee<'_>,
        args: &[Type],
    ) -> ParseResult<Type> {
        let module = self.module;
        if let Some(signature) = module.as_function(explicit_type) {
            let is_match =
                if signature.variadic { args.starts_with(signature.params) } else { args == signature.params };
            return if is_match { Ok(explicit_type) } else { self.fail_argument_mismatch(offset, explicit_type) };
        }
        let signature = FunctionType { result: explicit_type, params: args, variadic: false };
        if let Callee::Value(value) = callee
            && let Some(callee_type) = value.as_global().map(|id| module.global(id).value_type)
            && module.as_function(callee_type) == Some(signature)
        {
            return Ok(callee_type);
        }
        self.create_checked_type(offset, TypeKind::Function(signature))
    }

    #[cold]
    fn fail_argument_mismatch<T>(&mut self, offset: usize, function_type: Type) -> ParseResult<T> {
        let message = format!("the arguments do not match the function type {}", self.format_type(function_type));
        self.fail_at(offset, message)
    }

    fn parse_operand_bundles(&mut self) -> ParseResult<()> {
        let start = self.offset();
        self.parse_list(b"[]", |parser| {
            let (tag, base_len) = (parser.parse_interned_string()?, parser.values.len());
            parser.parse_list(b"()", |parser| parser.parse_type().and_then(|ty| parser.push_argument(ty)))?;
            parser.bundles.push(BundleShape { tag, len: (parser.values.len() - base_len) as u32 });
            Ok(())
        })?;
        self.cursor.require(start, !self.bundles.is_empty(), "the list of operand bundles cannot be empty")
    }
}
