//! Writes constants blocks.

use ir_core::{ConstExpr, Constant, FloatKind, Module, Op, Type, Value};

use super::abbreviations::Abbreviations;
use super::constant_form::get_encoded_form;
use super::value_enumerator::ValueEnumerator;
use crate::bits::{BlockWriter, encode_signed};
use crate::format::codes::constant as code;
use crate::format::{Numbered, encode_binary, encode_flags, encode_range, encode_wide};

/// Writes a block of `constants`, unless it is empty. `id` maps constants and globals to their value IDs.
pub(super) fn write_block(
    out: &mut BlockWriter<'_>,
    ids: &ValueEnumerator<'_>,
    sets: &Abbreviations,
    constants: &[Value],
    id: impl Fn(Value) -> u64,
    fields: &mut Vec<u64>,
) {
    if constants.is_empty() {
        return;
    }
    out.write_inheriting_block(&sets.constants, |out| {
        let mut current_type = Type::VOID;
        for &value in constants {
            let ty = ids.module.type_of(value);
            if ty != std::mem::replace(&mut current_type, ty) {
                out.write_record(code::SET_TYPE, &[ids.type_id(ty)]);
            }
            fields.clear();
            let (code, text) = encode_constant(ids, ty, get_encoded_form(ids.module, value), &id, fields);
            out.write_record_with_text(code, fields, text);
        }
    });
}

/// Appends the fields of `constant` to `fields`. Returns the record code and the bytes that follow the fields.
#[inline]
fn encode_constant<'a>(
    ids: &ValueEnumerator<'a>,
    ty: Type,
    constant: Constant<'a>,
    id: &impl Fn(Value) -> u64,
    fields: &mut Vec<u64>,
) -> (u32, &'a [u8]) {
    let module = ids.module;
    let typed = |value: Value| [ids.type_id(module.type_of(value)), id(value)];
    let mut record = |code: u32, values: &mut dyn Iterator<Item = u64>| {
        fields.extend(values);
        code
    };
    let code = match constant {
        Constant::Zero | Constant::Float(0) => code::NULL,
        Constant::Undef => code::UNDEF,
        Constant::Poison => code::POISON,
        Constant::Int(value) if value.is_zero() => code::NULL,
        Constant::Int(value) if value.bits() > 64 => record(code::WIDE_INTEGER, &mut encode_wide(&value)),
        Constant::Int(value) => {
            fields.extend(value.to_i64().map(encode_signed));
            code::INTEGER
        }
        Constant::Byte(integer) => {
            let value = module.as_int(integer).expect("the payload of a byte constant must be an integer constant");
            match value.bits() {
                ..=64 => record(code::BYTE, &mut value.to_i64().map(encode_signed).into_iter()),
                _ => record(code::WIDE_BYTE, &mut encode_wide(&value)),
            }
        }
        Constant::Float(bits) => {
            match module.scalar_type(ty).float_kind() {
                Some(FloatKind::X86Fp80) => fields.extend([(bits >> 16) as u64, (bits as u16).into()]),
                Some(FloatKind::Fp128 | FloatKind::PpcFp128) => fields.extend([bits as u64, (bits >> 64) as u64]),
                _ => fields.push(bits as u64),
            }
            code::FLOAT
        }
        Constant::Data(bytes) => return encode_data(module, ty, bytes, fields),
        Constant::Splat(lane) => {
            record(code::AGGREGATE, &mut std::iter::repeat_n(id(lane), module.element_count(ty).unwrap_or(0) as usize))
        }
        Constant::Aggregate(elements) => record(code::AGGREGATE, &mut elements.iter().map(|&element| id(element))),
        Constant::PtrAuth(operands) => record(code::PTR_AUTH, &mut operands.iter().map(|&operand| id(operand))),
        Constant::DsoLocalEquivalent(global) => {
            record(code::DSO_LOCAL_EQUIVALENT, &mut typed(global.into()).into_iter())
        }
        Constant::NoCfi(global) => record(code::NO_CFI, &mut typed(global.into()).into_iter()),
        Constant::BlockAddress(function, label) => record(
            code::BLOCK_ADDRESS,
            &mut typed(function.into()).into_iter().chain([ids.block_address_indices[&(function, label)]]),
        ),
        Constant::InlineAsm(asm) => {
            let flags = [asm.unwind, asm.intel_dialect, asm.align_stack, asm.side_effects];
            fields.extend([ids.type_id(asm.ty), flags.iter().fold(0, |bits, &flag| bits << 1 | u64::from(flag))]);
            for text in [asm.text, asm.constraints].map(|text| module.bytes(text)) {
                fields.push(text.len() as u64);
                fields.extend(text.iter().map(|&byte| u64::from(byte)));
            }
            code::INLINE_ASM
        }
        Constant::Expr(expression) => encode_expression(ids, expression, id, fields),
        Constant::Global(global) => unreachable!("the global {global:?} must not be in a constants block"),
    };
    (code, &[])
}

fn encode_data<'a>(module: &Module, ty: Type, bytes: &'a [u8], fields: &mut Vec<u64>) -> (u32, &'a [u8]) {
    match module.element_type(ty, 0).and_then(Type::data_size) {
        Some(1) if ty.is_array() => {
            return bytes.strip_suffix(&[0]).map_or((code::STRING, bytes), |text| (code::C_STRING, text));
        }
        Some(1) => return (code::DATA, bytes),
        Some(2) => fields.extend(bytes.as_chunks().0.iter().map(|&element| u64::from(u16::from_le_bytes(element)))),
        Some(4) => fields.extend(bytes.as_chunks().0.iter().map(|&element| u64::from(u32::from_le_bytes(element)))),
        _ => fields.extend(bytes.as_chunks().0.iter().map(|&element| u64::from_le_bytes(element))),
    }
    (code::DATA, &[])
}

fn encode_expression(
    ids: &ValueEnumerator<'_>,
    expression: ConstExpr<'_>,
    id: &impl Fn(Value) -> u64,
    fields: &mut Vec<u64>,
) -> u32 {
    let (module, ConstExpr { op, flags, operands, in_range }) = (ids.module, expression);
    // Operands from the index `first_typed` on are preceded by their type IDs.
    let (code, first_typed) = match op {
        Op::Binary(binary) => {
            fields.extend([encode_binary(binary), id(operands[0]), id(operands[1])]);
            fields.extend(Some(encode_flags(&op, flags)).filter(|&bits| bits != 0));
            return code::BINARY;
        }
        Op::Cast(cast) => {
            fields.push(cast.number());
            (code::CAST, 0)
        }
        Op::Gep(source) => {
            fields.extend([ids.type_id(source), encode_flags(&op, flags)]);
            if let Some(bounds) = in_range {
                let bounds = bounds
                    .map(|bound| module.as_int(bound).expect("the bounds of an inrange must be integer constants"));
                fields.push(bounds[0].bits().into());
                encode_range(bounds, fields);
            }
            (if in_range.is_some() { code::GEP_WITH_RANGE } else { code::GEP }, 0)
        }
        Op::ExtractElement => (code::EXTRACT_ELEMENT, 0),
        Op::InsertElement => (code::INSERT_ELEMENT, 2),
        Op::ShuffleVector => {
            fields.push(ids.type_id(module.type_of(operands[0])));
            (code::RESIZING_SHUFFLE, operands.len())
        }
        _ => unreachable!("'{}' is not a valid opcode for a constant expression", op.keyword()),
    };
    for (index, &operand) in operands.iter().enumerate() {
        fields.extend((index >= first_typed).then(|| ids.type_id(module.type_of(operand))));
        fields.push(id(operand));
    }
    code
}
