//! Parses attributes.

use ir_core::{
    AllocKind, AttrKind, AttrPayload, AttrSet, Attribute, CaptureParts, Captures, DenormalFpEnv, DenormalKind,
    DenormalMode, FpClasses, LlvmVersion, MemoryEffects, MemoryLocation, ModRef, Str, Type,
};

use super::cursor::{ParseResult, escape_for_message};
use super::parser::Parser;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum AttributeOwner {
    Param,
    Result,
    Function,
    /// `attributes #N = { ... }`
    Group,
}

fn find_flag<T: Copy>(table: &[(&str, T)], word: &[u8]) -> Option<T> {
    table.iter().find(|entry| entry.0.as_bytes() == word).map(|entry| entry.1)
}

/// Returns the memory effects that the function attribute `word` of LLVM 15 and earlier allows.
fn decode_legacy_memory_keyword(word: &[u8]) -> Option<MemoryEffects> {
    let only = |location| MemoryEffects::NONE.with(location, ModRef::ReadWrite);
    Some(match word {
        b"readnone" => MemoryEffects::NONE,
        b"readonly" => MemoryEffects::for_all_locations(ModRef::Read),
        b"writeonly" => MemoryEffects::for_all_locations(ModRef::Write),
        b"argmemonly" => only(MemoryLocation::Arg),
        b"inaccessiblememonly" => only(MemoryLocation::Inaccessible),
        b"inaccessiblemem_or_argmemonly" => only(MemoryLocation::Arg) | only(MemoryLocation::Inaccessible),
        _ => return None,
    })
}

impl Parser<'_, '_> {
    /// Parses the possibly empty attributes of `owner`, a parameter or a result.
    #[inline(always)]
    pub fn parse_value_attributes(&mut self, owner: AttributeOwner) -> ParseResult<AttrSet> {
        if self.peek().is_ascii_lowercase() || self.peek() == b'"' {
            self.parse_attribute_set(owner)
        } else {
            Ok(AttrSet::EMPTY)
        }
    }

    fn parse_attribute_set(&mut self, owner: AttributeOwner) -> ParseResult<AttrSet> {
        let len = if owner == AttributeOwner::Param { self.find_nearby(*b"%@") } else { None };
        self.parse_memoized(
            |parser| &mut parser.attribute_memo,
            len,
            |parser| {
                parser.attributes.clear();
                while parser.push_attribute(owner)? {}
                Ok(parser.module.attr_set(&parser.attributes))
            },
        )
    }

    /// Parses the attributes of a function, a call, a variable or a group. Referenced groups override inline
    /// attributes.
    pub fn parse_function_attributes(&mut self, owner: AttributeOwner) -> ParseResult<AttrSet> {
        self.attributes.clear();
        let (mut groups, mut memory) = (smallvec::SmallVec::<AttrSet, 2>::new(), MemoryEffects::ANY);
        loop {
            if self.peek() == b'#' && self.peek_second().is_ascii_digit() && owner != AttributeOwner::Group {
                // As in LLVM, an undefined group is empty.
                groups.extend(self.symbols.attribute_groups.get(&self.cursor.parse_number_after_sigil()?).copied());
            } else if !self.peek().is_ascii_lowercase() && self.peek() != b'"' || self.is_at_label() {
                break;
            } else if let Some(allowed) = self.eat_keyword(decode_legacy_memory_keyword) {
                memory = memory & allowed;
            } else if !self.push_attribute(owner)? {
                break;
            }
        }
        if memory != MemoryEffects::ANY {
            self.attributes.push(Attribute::Int(AttrKind::Memory, memory.bits()));
        }
        let explicit = self.module.attr_set(&self.attributes);
        Ok(groups.into_iter().fold(explicit, |merged, group| self.module.merge_attr_sets(merged, group)))
    }

    #[inline]
    fn push_attribute(&mut self, owner: AttributeOwner) -> ParseResult<bool> {
        let start = self.offset();
        let attribute = if self.peek() == b'"' {
            let key = self.parse_interned_string()?;
            Attribute::String(key, if self.eat(b'=') { self.parse_interned_string()? } else { Str::EMPTY })
        } else if let Some(kind) = self.eat_keyword(AttrKind::from_keyword) {
            let (is_allowed, owner_name) = match owner {
                AttributeOwner::Param => (kind.is_valid_on_param(), "a parameter"),
                AttributeOwner::Result => (kind.is_valid_on_result(), "a result"),
                AttributeOwner::Function | AttributeOwner::Group => {
                    (kind.is_valid_on_function() || kind == AttrKind::Align, "a function")
                }
            };
            if !is_allowed {
                return self.fail_at(start, format!("{owner_name} cannot have the attribute '{}'", kind.keyword()));
            }
            self.parse_payload(kind, owner)?
        } else if owner == AttributeOwner::Param && self.eat_word("nocapture") {
            Attribute::Int(AttrKind::Captures, Captures::NONE.bits())
        } else {
            return Ok(false);
        };
        // LLVM ignores `vscale_range(0)`.
        if attribute != Attribute::Int(AttrKind::VScaleRange, 0) {
            self.attributes.push(attribute);
        }
        Ok(true)
    }

    #[inline]
    fn parse_payload(&mut self, kind: AttrKind, owner: AttributeOwner) -> ParseResult<Attribute> {
        Ok(match kind.payload() {
            AttrPayload::Flag => Attribute::Flag(kind),
            AttrPayload::Type => Attribute::Type(kind, self.parse_parenthesized(Self::parse_type)?),
            AttrPayload::Int => Attribute::Int(kind, self.parse_int_payload(kind, owner)?),
            AttrPayload::Range => self.parse_parenthesized(Self::parse_range)?,
            AttrPayload::RangeList => self.parse_byte_ranges()?,
        })
    }

    fn parse_int_payload(&mut self, kind: AttrKind, owner: AttributeOwner) -> ParseResult<u64> {
        let start = self.offset();
        match kind {
            AttrKind::Align | AttrKind::AlignStack if owner == AttributeOwner::Group => {
                self.expect(b'=')?;
                Ok(self.parse_alignment()?.bytes())
            }
            AttrKind::Align if self.peek() != b'(' => Ok(self.parse_alignment()?.bytes()),
            AttrKind::Align | AttrKind::AlignStack => Ok(self.parse_parenthesized(Self::parse_alignment)?.bytes()),
            AttrKind::UwTable if self.peek() != b'(' => Ok(2),
            AttrKind::UwTable => self.parse_parenthesized(|parser| {
                parser.expect_keyword("'sync' or 'async'", |word| find_flag(&[("sync", 1), ("async", 2)], word))
            }),
            AttrKind::AllocSize | AttrKind::VScaleRange => self.parse_parenthesized(|parser| {
                let first = parser.parse_u32()?;
                let second = if parser.eat(b',') { Some(parser.parse_u32()?) } else { None };
                let is_size = kind == AttrKind::AllocSize;
                parser.require_with(start, !is_size || second != Some(first), move || {
                    format!("'allocsize' uses parameter {first} for both the size and the count")
                })?;
                Ok(u64::from(first) << 32 | u64::from(second.unwrap_or(if is_size { u32::MAX } else { first })))
            }),
            AttrKind::AllocKind => {
                let words = self.parse_parenthesized(|parser| parser.parse_string())?;
                let mut kinds = AllocKind::empty();
                for word in words.split(|&byte| byte == b',') {
                    let Some(kind) = find_flag(AllocKind::KEYWORDS, word) else {
                        return self.fail_at(start, format!("unknown allocation kind '{}'", escape_for_message(word)));
                    };
                    kinds |= kind;
                }
                Ok(kinds.bits().into())
            }
            AttrKind::Memory => self.parse_memory_effects(),
            AttrKind::Captures => self.parse_captures(),
            AttrKind::DeadOnReturn if self.peek() != b'(' => Ok(u64::MAX),
            AttrKind::DenormalFpEnv => self.parse_parenthesized(Self::parse_denormal_env).map(DenormalFpEnv::bits),
            AttrKind::NoFpClass => self.parse_parenthesized(Self::parse_float_classes),
            _ => {
                let bytes = self.parse_parenthesized(|parser| parser.parse_unsigned(u64::MAX))?;
                if bytes == 0 {
                    return self.fail_at(start, format!("the byte count of '{}' must not be 0", kind.keyword()));
                }
                Ok(bytes)
            }
        }
    }

    /// Parses `MODE`, `MODE, float: MODE` or `float: MODE`.
    fn parse_denormal_env(&mut self) -> ParseResult<DenormalFpEnv> {
        let mut default = DenormalMode::IEEE;
        if !self.is_at("float") {
            default = self.parse_denormal_mode()?;
            if !self.eat(b',') {
                return Ok(DenormalFpEnv { default, float: default });
            }
        }
        self.expect_word("float")?;
        self.expect(b':')?;
        Ok(DenormalFpEnv { default, float: self.parse_denormal_mode()? })
    }

    fn parse_denormal_mode(&mut self) -> ParseResult<DenormalMode> {
        const KINDS: &str = "'ieee', 'preservesign', 'positivezero' or 'dynamic'";
        let output = self.expect_keyword(KINDS, DenormalKind::from_keyword)?;
        let input = if self.eat(b'|') { self.expect_keyword(KINDS, DenormalKind::from_keyword)? } else { output };
        Ok(DenormalMode { output, input })
    }

    fn parse_memory_effects(&mut self) -> ParseResult<u64> {
        const ACCESSES: &str = "'none', 'read', 'write' or 'readwrite'";
        let (start, mut effects, mut has_target_location) = (self.offset(), None::<MemoryEffects>, false);
        self.parse_list(b"()", |parser| {
            let item_offset = parser.offset();
            if parser.eat_word("target_mem") {
                parser.record_syntax_version(LlvmVersion::V23);
                parser.require(
                    item_offset,
                    !has_target_location,
                    "'target_mem' must precede 'target_mem0' and 'target_mem1'",
                )?;
                parser.expect(b':')?;
                let access = parser.expect_keyword(ACCESSES, ModRef::from_keyword)?;
                let set_access = |effects: MemoryEffects, location| effects.with(location, access);
                effects =
                    Some(MemoryLocation::TARGET.into_iter().fold(effects.unwrap_or(MemoryEffects::NONE), set_access));
                return Ok(());
            }
            let location =
                parser.eat_keyword(|word| MemoryLocation::from_keyword(word).filter(|&l| l != MemoryLocation::Other));
            if location.is_some() {
                parser.expect(b':')?;
            }
            has_target_location |= location.is_some_and(|location| MemoryLocation::TARGET.contains(&location));
            let access = parser.expect_keyword(ACCESSES, ModRef::from_keyword)?;
            parser.require(
                item_offset,
                location.is_some() || effects.is_none(),
                "the default access of 'memory' must precede those of specific locations",
            )?;
            let previous = effects.unwrap_or(MemoryEffects::NONE);
            effects = Some(
                location.map_or(MemoryEffects::for_all_locations(access), |location| previous.with(location, access)),
            );
            Ok(())
        })?;
        self.check(start, effects.map(MemoryEffects::bits).ok_or("'memory' requires at least one access kind"))
    }

    fn parse_captures(&mut self) -> ParseResult<u64> {
        // The components after `ret:`, if present, are the second element.
        let (start, mut components) = (self.offset(), smallvec::SmallVec::<CaptureParts, 2>::new());
        self.parse_list(b"()", |parser| {
            if components.len() < 2 && parser.eat_word("ret") {
                parser.expect(b':')?;
                components.resize(1, CaptureParts::empty());
                components.push(parser.parse_capture_part()?);
                return Ok(());
            }
            let (item_offset, part) = (parser.offset(), parser.parse_capture_part()?);
            match components.last_mut() {
                Some(current) if current.is_empty() || part.is_empty() => {
                    return parser.fail_at(item_offset, "'none' cannot be combined with other capture components");
                }
                Some(current) => *current |= part,
                None => components.push(part),
            }
            Ok(())
        })?;
        let captures =
            components.first().zip(components.last()).map(|(&other, &result)| Captures { other, result }.bits());
        self.check(start, captures.ok_or("'captures' requires at least one component"))
    }

    fn parse_capture_part(&mut self) -> ParseResult<CaptureParts> {
        if self.eat_word("none") {
            return Ok(CaptureParts::empty());
        }
        self.expect_keyword("'none' or a capture component", |word| find_flag(CaptureParts::KEYWORDS, word))
    }

    fn parse_float_classes(&mut self) -> ParseResult<u64> {
        let (start, mut classes) = (self.offset(), FpClasses::empty());
        if self.peek().is_ascii_digit() {
            classes = FpClasses::from_bits_truncate(self.parse_unsigned(FpClasses::ALL.bits().into())? as u16);
        } else {
            while classes.is_empty() || self.peek() != b')' {
                classes |= self
                    .expect_keyword("a class of floating-point values", |word| find_flag(FpClasses::KEYWORDS, word))?;
            }
        }
        self.require(start, !classes.is_empty(), "'nofpclass' requires at least one class")
            .and(Ok(classes.bits().into()))
    }

    fn parse_range(&mut self) -> ParseResult<Attribute> {
        let (start, ty) = (self.offset(), self.parse_type()?);
        let Some(bits) = ty.int_bits() else { return self.fail_invalid_type(start, "a 'range' attribute", ty) };
        let [low, high] = self.parse_pair(|parser| {
            let (start, bound) = (parser.offset(), parser.parse_big_integer()?);
            let required_bits = if bound.is_negative() { bound.signed_bits() } else { bound.active_bits() };
            let message = move || format!("the range bound requires {required_bits} bits, but its type has {bits}");
            parser.require_with(start, required_bits <= bits, message).map(|()| bound.sext(bits))
        })?;
        self.require(start, low != high || low.is_zero(), "the bounds of a range must differ, unless both are 0")?;
        Ok(Attribute::Range(self.module.const_apint(low), self.module.const_apint(high)))
    }

    fn parse_byte_ranges(&mut self) -> ParseResult<Attribute> {
        let (start, mut bounds) = (self.offset(), Vec::new());
        self.parse_list(b"()", |parser| {
            let range = parser
                .parse_parenthesized(|parser| parser.parse_pair(|parser| parser.parse_signed(i64::MIN, i64::MAX)));
            range.map(|range| bounds.extend(range))
        })?;
        let is_ordered = !bounds.is_empty() && bounds.is_sorted_by(|a, b| a < b);
        self.require(start, is_ordered, "the ranges of 'initializes' must be sorted, non-empty and non-adjacent")?;
        let bytes: Vec<u8> = bounds.iter().flat_map(|bound| bound.to_le_bytes()).collect();
        Ok(Attribute::Initializes(
            self.module.const_data(self.module.array_type(Type::I64, bounds.len() as u64), &bytes),
        ))
    }
}
