//! Defines and resolves function-local names and numbers.
//!
//! The placeholder of a forward reference is an argument whose index is past the real ones. All placeholders are
//! replaced in one pass at the end of the body.

use ir_core::{Arg, Block, EntityRef, Function, Type, Value};

use super::classes::parse_short_number;
use super::cursor::{Cursor, Name, ParseError, ParseResult};
use super::local_table::{ForwardRef, Local};
use super::parser::Parser;

impl<'a> Parser<'a, '_> {
    #[inline(always)]
    pub fn type_of(&self, value: Value) -> Type {
        self.locals
            .get_forward_ref(value)
            .map_or_else(|| self.function.type_of(self.module, value), |forward| forward.ty)
    }

    /// Parses the `%` name at the cursor as a value of type `ty`.
    #[inline(never)]
    pub fn parse_local(&mut self, ty: Type) -> ParseResult<Value> {
        if let Some((number, len)) = parse_short_number(self.head() >> 8).filter(|&(_, len)| len < 7)
            && let Some(&local) = self.locals.numbered.get(number as usize).filter(|local| local.ty == ty)
        {
            self.advance(1 + len);
            return Ok(local.value);
        }
        self.parse_local_slow(ty)
    }

    #[inline(never)]
    fn parse_local_slow(&mut self, ty: Type) -> ParseResult<Value> {
        if !self.locals.is_in_function {
            return self.parse_constant(ty);
        }
        let (start, name) = (self.offset(), self.parse_name()?);
        let (forward_refs, locals) = (self.locals.forward_refs.len(), &mut self.locals);
        let placeholder = Arg::new(locals.arg_count + forward_refs).into();
        let entry = locals.entry(&name);
        if entry.ty != Type::VOID {
            let local = *entry;
            return self.expect_type(start, local.ty, ty, || name.format_with_sigil('%')).and(Ok(local.value));
        }
        let value = if ty == Type::LABEL { self.function.create_block().into() } else { placeholder };
        *entry = Local { value, ty, forward_link: forward_refs as u32 + 1 };
        locals.forward_refs.push(ForwardRef { first_use: start, ty, definition: None });
        if ty.is_first_class() { Ok(value) } else { self.fail_invalid_type(start, "a value", ty) }
    }

    /// Validates and returns `name`, or the next slot number if it is absent or empty.
    #[inline(always)]
    fn resolve_name(&mut self, offset: usize, name: Option<Name<'a>>) -> ParseResult<Name<'a>> {
        let next = self.locals.next_number;
        let number = match name {
            Some(Name::Text(text)) if text.len() > Function::MAX_NAME_LEN => {
                let (len, max_len) = (text.len(), Function::MAX_NAME_LEN);
                return self
                    .fail_with(offset, move || format!("a local name has {len} bytes, expected at most {max_len}"));
            }
            Some(Name::Text(text)) if !text.is_empty() => return Ok(Name::Text(text)),
            Some(Name::Number(number)) if number < next => {
                return self.fail_with(offset, move || {
                    format!("value numbers must increase: expected %{next} or higher, found %{number}")
                });
            }
            Some(Name::Number(number)) => number,
            _ => next,
        };
        self.locals.next_number = number.saturating_add(1);
        Ok(Name::Number(number))
    }

    /// Consumes `%N =` if `N` is the next slot number. Returns whether it did.
    #[inline(always)]
    pub fn eat_next_number(&mut self) -> bool {
        let next = self.locals.next_number;
        let len = parse_short_number(self.head() >> 8)
            .filter(|&(number, len)| number == next && len < 7)
            .map(|found| found.1);
        let len = len.filter(|len| self.rest().get(1 + len..3 + len) == Some(b" ="));
        len.inspect(|len| self.advance(3 + len)).is_some()
    }

    /// Defines `value`, an argument or an instruction result of type `ty`. Without a `name`, it gets the next slot
    /// number.
    #[inline(always)]
    pub fn define_local(&mut self, offset: usize, name: Option<Name<'a>>, value: Value, ty: Type) -> ParseResult<()> {
        match self.locals.numbered.get_mut(self.locals.next_number as usize) {
            Some(local) if name.is_none() && local.ty == Type::VOID => {
                *local = Local { value, ty, forward_link: 0 };
                self.locals.next_number += 1;
                Ok(())
            }
            _ => self.define_local_slow(offset, name, value, ty),
        }
    }

    #[inline(never)]
    fn define_local_slow(&mut self, offset: usize, name: Option<Name<'a>>, value: Value, ty: Type) -> ParseResult<()> {
        let name = self.resolve_name(offset, name)?;
        self.bind_name(offset, &name, value, ty)
    }

    pub fn define_block(&mut self, offset: usize, name: Option<Name<'a>>) -> ParseResult<Block> {
        let name = self.resolve_name(offset, name)?;
        let referenced = self.locals.entry(&name).value.as_block();
        let block = referenced.unwrap_or_else(|| self.function.create_block());
        self.bind_name(offset, &name, block.into(), Type::LABEL)?;
        self.function.move_block_after(block, self.function.last_block());
        if let Name::Number(number) = name {
            self.locals.block_numbers.push((number, block));
        }
        Ok(block)
    }

    #[inline(always)]
    fn bind_name(&mut self, offset: usize, name: &Name<'a>, value: Value, ty: Type) -> ParseResult<()> {
        match std::mem::replace(self.locals.entry(name), Local { value, ty, forward_link: 0 }) {
            Local { ty: Type::VOID, .. } => {}
            Local { forward_link: link @ 1.., ty: expected, .. } => {
                let forward = &mut self.locals.forward_refs[link as usize - 1];
                forward.definition = Some(value);
                let first_use = forward.first_use;
                self.expect_type(first_use, ty, expected, || name.format_with_sigil('%'))?;
            }
            _ => return self.fail_at(offset, format!("{} is defined twice", name.format_with_sigil('%'))),
        }
        if let Name::Text(text) = name {
            self.function.set_unique_name(value, text);
        }
        Ok(())
    }

    /// Replaces the placeholders of forward references, once the body is complete.
    pub fn resolve_forward_refs(&mut self) -> ParseResult<()> {
        let locals = &self.locals;
        if let Some(unresolved) = locals.forward_refs.iter().find(|forward| forward.definition.is_none()) {
            let name = Cursor::new(self.text, unresolved.first_use).parse_name()?;
            return self.cursor.raise(ParseError {
                is_undefined_name: false,
                ..ParseError::undefined(unresolved.first_use, name.format_with_sigil('%'))
            });
        }
        if locals.forward_refs.iter().any(|forward| forward.ty != Type::LABEL) {
            self.function.map_operands(|value| {
                locals.get_forward_ref(value).and_then(|forward| forward.definition).unwrap_or(value)
            });
        }
        Ok(())
    }
}
