//! Reads the record of a debug-info node according to its layout.

use ir_core::di::{compile_unit, enumerator, file};
use ir_core::{Field, FieldType, Md, Module, NodeBuf, NodeKind, Str, Type};

use super::metadata::MetadataTable;
use crate::bits::{BitcodeError, Fields, ParseResult, format_error, require};
use crate::format::nodes::{Column, LANGUAGE_IS_NAME, Layout, POINTER_AUTHENTICATION};
use crate::format::{decode_wide, decode_width};

#[cold]
fn invalid_field_error(field: &Field, value: u64) -> BitcodeError {
    format!("the field '{}' of a debug-info node is not valid: its encoded value is {value}", field.name).into()
}

#[inline(always)]
fn set_number(node: &mut NodeBuf, field: &Field, number: u64) -> ParseResult<()> {
    if number > field.max() {
        return Err(invalid_field_error(field, number));
    }
    node.set_int(*field, number);
    Ok(())
}

impl MetadataTable<'_> {
    /// Reads `fields` into the empty `node`, according to `layout`.
    #[inline]
    pub fn read_columns(
        &mut self,
        module: &Module,
        layout: &Layout,
        fields: &mut Fields<'_>,
        node: &mut NodeBuf,
    ) -> ParseResult<()> {
        let flags = fields.take()?;
        let variable_flags = 1 | layout.size_flag | if layout.flag_field.is_some() { 2 } else { 0 };
        require!(
            flags & !variable_flags == layout.version,
            "a {kind} has the version flags {flags:#x}, expected {version:#x}",
            kind = layout.kind.keyword(),
            version = layout.version
        )?;
        require!(
            fields.len() >= layout.required_count,
            "a {kind} has {count} fields, expected at least {expected}",
            kind = layout.kind.keyword(),
            count = fields.len(),
            expected = layout.required_count
        )?;
        node.set_distinct(flags & 1 == 1);
        if let Some(field) = layout.flag_field {
            node.set_int(field, flags >> 1 & 1);
        }
        for column in layout.columns {
            let Some(&number) = fields.0.first() else { break };
            match column {
                Column::Reference(field) if field.non_null && number == 0 => {
                    return Err(invalid_field_error(field, number));
                }
                Column::Reference(field) => _ = node.set(*field, self.get_operand_or_null(number)?),
                Column::Text(field) => _ = node.set(*field, self.get_string_operand(field, number)?),
                Column::Number(field) => set_number(node, field, number)?,
                Column::Size(field) if flags & layout.size_flag != 0 => {
                    _ = node.set(*field, self.get_operand_or_null(number)?)
                }
                Column::Size(field) => {
                    _ = node.set(*field, module.md_constant(module.const_int(Type::I64, number as i64)))
                }
                Column::Id(field) => _ = node.set(*field, self.get_operand(number)?),
                Column::Signed(field) => _ = node.set_int(*field, number),
                Column::PlusOne(_) | Column::Zero if number == 0 => {}
                Column::PlusOne(field) => set_number(node, field, number - 1)?,
                Column::Optional(_, absent) if number == *absent => {}
                Column::Optional(field, _) => set_number(node, field, number)?,
                Column::Zero => {
                    return Err(format_error!(
                        "an obsolete field of a {kind} is {number}, expected 0",
                        kind = layout.kind.keyword()
                    ));
                }
                Column::Language if number & LANGUAGE_IS_NAME == 0 => {
                    set_number(node, &compile_unit::LANGUAGE, number)?
                }
                Column::Language => set_number(node, &compile_unit::SOURCE_LANGUAGE_NAME, number ^ LANGUAGE_IS_NAME)?,
                Column::PointerAuthentication if number == 0 => {}
                Column::PointerAuthentication => {
                    let mut remaining_bits = number;
                    for (field, shift) in POINTER_AUTHENTICATION.iter().rev() {
                        set_number(node, field, remaining_bits >> shift)?;
                        remaining_bits &= (1 << shift) - 1;
                    }
                }
                Column::Wide(_) | Column::Enumerator | Column::Operands => {
                    self.read_long_column(module, column, fields, node)?;
                    continue;
                }
            }
            fields.take_optional();
        }
        check_field_constraints(node)
    }

    #[inline(always)]
    fn get_string_operand(&mut self, field: &Field, number: u64) -> ParseResult<Md> {
        let md = self.get_operand_or_null(number)?;
        match md.as_string() {
            Some(Str::EMPTY) if field.ty == FieldType::String => Ok(Md::NULL),
            None if !md.is_null() => Err(invalid_field_error(field, number)),
            _ => Ok(md),
        }
    }

    fn read_long_column(
        &mut self,
        module: &Module,
        column: &Column,
        fields: &mut Fields<'_>,
        node: &mut NodeBuf,
    ) -> ParseResult<()> {
        let (field, bits, words) = match *column {
            Column::Wide(field) => {
                let header = fields.take()?;
                (field, header & 0xffff_ffff, fields.take_slice(header >> 32)?.0)
            }
            Column::Enumerator => {
                let bits = fields.take()?;
                node.set(enumerator::NAME, self.get_string_operand(&enumerator::NAME, fields.take()?)?);
                (enumerator::VALUE, bits, fields.take_rest())
            }
            _ => return self.read_operands(fields).map(|operands| node.push_operands(operands)),
        };
        node.set(field, module.md_constant(module.const_apint(decode_wide(decode_width(bits)?, words))));
        Ok(())
    }
}

/// Checks the constraints between the fields of `node`, and drops an incomplete file checksum.
#[inline]
fn check_field_constraints(node: &mut NodeBuf) -> ParseResult<()> {
    let view = node.as_node();
    match view.kind() {
        NodeKind::CompileUnit
            if view.int(compile_unit::SOURCE_LANGUAGE_VERSION) != 0
                && view.int(compile_unit::SOURCE_LANGUAGE_NAME) == 0 =>
        {
            Err("a compile unit has a language version but no language name".into())
        }
        NodeKind::CompileUnit | NodeKind::AssignId => {
            require!(view.is_distinct(), "a {kind} must be distinct", kind = view.kind().keyword())
        }
        NodeKind::File if view.int(file::CHECKSUM_KIND) == 0 || view.get(file::CHECKSUM).is_null() => {
            node.set_int(file::CHECKSUM_KIND, 0).set(file::CHECKSUM, Md::NULL);
            Ok(())
        }
        _ => Ok(()),
    }
}
