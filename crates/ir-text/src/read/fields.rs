//! Parses the fields of debug-info nodes according to their schemas.

use ir_core::di::{compile_unit, derived_type, enumerator, file, subprogram};
use ir_core::{ApInt, DwarfSet, Field, FieldType, Md, NodeBuf, NodeKind, Type};

use super::cursor::{ParseResult, escape_for_message};
use super::parser::Parser;

const CONSTS: u64 = DwarfSet::Operation.named("DW_OP_consts");
const DEFINITION: u64 = DwarfSet::SpFlag.named("DISPFlagDefinition");
const LOCAL_TO_UNIT: u64 = DwarfSet::SpFlag.named("DISPFlagLocalToUnit");
const OPTIMIZED: u64 = DwarfSet::SpFlag.named("DISPFlagOptimized");

/// The set of fields that the source specifies for a node.
struct ParsedFields {
    fields: &'static [Field],
    mask: u32,
    /// The `spFlags` equivalent of the legacy fields, such as `isLocal`.
    legacy_sp_flags: u64,
    /// The bits of `legacy_sp_flags` that the source specifies.
    legacy_sp_mask: u64,
}

impl ParsedFields {
    fn has(&self, field: Field) -> bool {
        self.fields.iter().position(|other| other.name == field.name).is_some_and(|index| self.mask >> index & 1 == 1)
    }
}

impl Parser<'_, '_> {
    /// Parses `(name: value, ...)` into the empty `node`. `start` is the offset of the node, for errors.
    pub fn parse_fields(&mut self, start: usize, is_distinct: bool, node: &mut NodeBuf) -> ParseResult<()> {
        let kind = node.as_node().kind();
        let mut parsed_fields =
            ParsedFields { fields: kind.schema().fields, mask: 0, legacy_sp_flags: DEFINITION, legacy_sp_mask: 0 };
        self.expect(b'(')?;
        // Fields are nearly always in schema order, so try that order first.
        let (mut has_next, mut bit, mut required) = (Ok(self.peek() != b')'), 1, 0);
        kind.for_each_field(
            #[cfg_attr(not(debug_assertions), inline(always))]
            |_, field| {
                if matches!(has_next, Ok(true)) && self.is_at_field(field.name) {
                    parsed_fields.mask |= bit;
                    has_next = self.parse_labelled_field(&field, node);
                }
                required |= if field.required { bit } else { 0 };
                bit <<= 1;
            },
        );
        while has_next? {
            has_next = self.parse_field_out_of_order(kind, &mut parsed_fields, node);
        }
        if !self.eat(b')') {
            return self.fail_unclosed(b')');
        }
        if let Some(missing) = parsed_fields.fields.get((required & !parsed_fields.mask).trailing_zeros() as usize) {
            return self.fail_at(start, format!("a {} requires the field '{}'", kind.keyword(), missing.name));
        }
        let finished = self.finish_node(node, &parsed_fields, is_distinct);
        self.check(start, finished)
    }

    #[inline(always)]
    fn is_at_field(&self, name: &str) -> bool {
        self.starts_with(name) && self.peek_at(name.len()) == b':'
    }

    /// Parses `field`, whose label is at the cursor. Returns whether another field follows.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn parse_labelled_field(&mut self, field: &Field, node: &mut NodeBuf) -> ParseResult<bool> {
        self.advance(field.name.len() + 1);
        self.parse_field(field, node)?;
        Ok(self.eat(b','))
    }

    #[inline(never)]
    fn parse_field_out_of_order(
        &mut self,
        kind: NodeKind,
        parsed_fields: &mut ParsedFields,
        node: &mut NodeBuf,
    ) -> ParseResult<bool> {
        let word = self.peek_word();
        let index = parsed_fields.fields.iter().position(|field| field.name.as_bytes() == word);
        let Some(index) = index.filter(|_| self.peek_at(word.len()) == b':') else {
            return self.parse_legacy_field(kind, parsed_fields).map(|()| self.eat(b','));
        };
        if parsed_fields.mask >> index & 1 == 1 {
            return self.fail(format!("the field '{}' is specified twice", parsed_fields.fields[index].name));
        }
        parsed_fields.mask |= 1 << index;
        self.parse_labelled_field(&parsed_fields.fields[index], node)
    }

    #[inline(never)]
    fn parse_number_up_to(&mut self, max: u64) -> ParseResult<u64> {
        self.parse_unsigned(max)
    }

    /// Parses a field that is not in the schema. Only the legacy fields that `spFlags` replaces are valid.
    #[cold]
    fn parse_legacy_field(&mut self, kind: NodeKind, parsed_fields: &mut ParsedFields) -> ParseResult<()> {
        let word = self.peek_word();
        if word.is_empty() || self.peek_at(word.len()) != b':' {
            return self.fail_expected("the name of a field and ':'");
        }
        let mask = match (kind, word) {
            (NodeKind::Subprogram, b"isLocal") => LOCAL_TO_UNIT,
            (NodeKind::Subprogram, b"isDefinition") => DEFINITION,
            (NodeKind::Subprogram, b"isOptimized") => OPTIMIZED,
            (NodeKind::Subprogram, b"virtuality") => 3,
            _ => return self.fail(format!("a {} has no field '{}'", kind.keyword(), escape_for_message(word))),
        };
        if parsed_fields.legacy_sp_mask & mask != 0 {
            return self.fail(format!("the field '{}' is specified twice", escape_for_message(word)));
        }
        parsed_fields.legacy_sp_mask |= mask;
        self.advance(word.len() + 1);
        let bits = if word == b"virtuality" {
            self.parse_named_number(DwarfSet::Virtuality)?
        } else {
            mask * self.parse_boolean()?
        };
        parsed_fields.legacy_sp_flags = parsed_fields.legacy_sp_flags & !mask | bits;
        Ok(())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn parse_field(&mut self, field: &Field, node: &mut NodeBuf) -> ParseResult<()> {
        let (start, module) = (self.offset(), self.module);
        let number = |value: i64| module.md_constant(module.const_int(Type::I64, value));
        let mut scalar = |value: ParseResult<u64>| value.map(|value| _ = node.set_int(*field, value));
        let operand = match field.ty {
            FieldType::Uint(_) | FieldType::OptionalUint => return scalar(self.parse_number_up_to(field.max())),
            FieldType::Bool => return scalar(self.parse_boolean()),
            FieldType::Int => {
                return scalar(self.parse_signed(i32::MIN.into(), i32::MAX.into()).map(|value| value as u64));
            }
            FieldType::Named(set) => return scalar(self.parse_named_number(set)),
            FieldType::Flags(set) => return scalar(self.parse_named_flags(set)),
            FieldType::OperandList => return self.parse_operand_list(node),
            FieldType::String => {
                Some(self.parse_interned_string()?).filter(|text| !text.is_empty()).map_or(Md::NULL, Md::from)
            }
            FieldType::OptionalString => self.parse_interned_string()?.into(),
            FieldType::BigInt => {
                let value = self.parse_big_integer()?;
                module.md_constant(module.const_apint(value.sext(value.signed_bits().max(64))))
            }
            FieldType::Size if self.is_at_number() => number(self.parse_number_up_to(u64::MAX)? as i64),
            FieldType::Bound | FieldType::TypedBound if self.is_at_number() => {
                number(self.parse_signed(field.min_bound(), i64::MAX)?)
            }
            FieldType::ExpressionBound if self.is_at_number() => {
                module.make_node(&NodeBuf::expression(&[CONSTS, self.parse_signed(i64::MIN, i64::MAX)? as u64]))
            }
            _ => self.parse_metadata_or_null()?,
        };
        if operand.is_null() && field.non_null {
            return self.fail_null_field(start, field.name);
        }
        node.set(*field, operand);
        Ok(())
    }

    #[cold]
    fn fail_null_field(&mut self, offset: usize, name: &str) -> ParseResult<()> {
        self.fail_at(offset, format!("the field '{name}' cannot be null or empty"))
    }

    fn parse_boolean(&mut self) -> ParseResult<u64> {
        if self.eat_word("true") {
            Ok(1)
        } else if self.eat_word("false") {
            Ok(0)
        } else {
            self.fail_expected("'true' or 'false'")
        }
    }

    fn parse_named_number(&mut self, set: DwarfSet) -> ParseResult<u64> {
        if self.is_at_number() && set != DwarfSet::ChecksumKind {
            return self.parse_unsigned(set.max().into());
        }
        let number = self.eat_keyword(|word| set.number(word));
        number.map_or_else(|| self.fail_expected(&format!("a {}", set.description())), |number| Ok(number.into()))
    }

    fn parse_named_flags(&mut self, set: DwarfSet) -> ParseResult<u64> {
        let mut flags = self.parse_named_number(set)?;
        while self.eat(b'|') {
            flags |= self.parse_named_number(set)?;
        }
        Ok(flags)
    }

    /// Checks the constraints between the fields of `node`, and canonicalizes their values.
    #[inline]
    fn finish_node(
        &self,
        node: &mut NodeBuf,
        parsed_fields: &ParsedFields,
        is_distinct: bool,
    ) -> Result<(), &'static str> {
        match node.as_node().kind() {
            NodeKind::Subprogram => {
                if node.as_node().int(subprogram::SP_FLAGS) == 0 && !parsed_fields.has(subprogram::SP_FLAGS) {
                    node.set_int(subprogram::SP_FLAGS, parsed_fields.legacy_sp_flags);
                }
                if !is_distinct && node.as_node().int(subprogram::SP_FLAGS) & DEFINITION != 0 {
                    return Err("the definition of a subprogram must be distinct");
                }
            }
            NodeKind::DerivedType if node.as_node().int(derived_type::DWARF_ADDRESS_SPACE) == u32::MAX.into() => {
                node.set_int(derived_type::DWARF_ADDRESS_SPACE, Field::ABSENT);
            }
            NodeKind::Enumerator if node.as_node().int(enumerator::IS_UNSIGNED) == 1 => {
                let module = self.module;
                let value =
                    module.md_as_constant(node.as_node().get(enumerator::VALUE)).and_then(|value| module.as_int(value));
                let value: ApInt = value
                    .filter(|value| !value.is_negative())
                    .ok_or("the value of an unsigned DIEnumerator cannot be negative")?;
                node.set(
                    enumerator::VALUE,
                    module.md_constant(module.const_apint(value.zext(value.active_bits().max(64)))),
                );
            }
            NodeKind::File if parsed_fields.has(file::CHECKSUM_KIND) != parsed_fields.has(file::CHECKSUM) => {
                return Err("a DIFile must have both or neither of 'checksumkind' and 'checksum'");
            }
            NodeKind::CompileUnit if !is_distinct => return Err("a DICompileUnit must be distinct"),
            NodeKind::AssignId if !is_distinct => return Err("a DIAssignID must be distinct"),
            NodeKind::CompileUnit
                if parsed_fields.has(compile_unit::LANGUAGE)
                    == parsed_fields.has(compile_unit::SOURCE_LANGUAGE_NAME) =>
            {
                return Err("a DICompileUnit requires exactly one of 'language' and 'sourceLanguageName'");
            }
            NodeKind::CompileUnit
                if parsed_fields.has(compile_unit::LANGUAGE)
                    && parsed_fields.has(compile_unit::SOURCE_LANGUAGE_VERSION) =>
            {
                return Err("'sourceLanguageVersion' requires 'sourceLanguageName', not 'language'");
            }
            _ => {}
        }
        Ok(())
    }
}
