//! Writes the type table.

use ir_core::{Type, TypeKind};

use super::abbreviations::{BYTES, get_fixed_encoding};
use super::value_enumerator::ValueEnumerator;
use crate::bits::Encoding::{Char6, Fixed, Vbr};
use crate::bits::{AbbreviationSet, BlockWriter, Tail};
use crate::format::PRIMITIVE_TYPES;
use crate::format::codes::{block, ty as code};

pub(super) fn write_types(out: &mut BlockWriter<'_>, ids: &ValueEnumerator<'_>) {
    let (module, id) = (ids.module, get_fixed_encoding(ids.types.len()));
    let set = AbbreviationSet::new(block::TYPES)
        .with(code::FUNCTION, &[Fixed(1)], Tail::Array(id))
        .with(code::LITERAL_STRUCT, &[Fixed(1)], Tail::Array(id))
        .with(code::NAMED_STRUCT, &[Fixed(1)], Tail::Array(id))
        .with(code::ARRAY, &[Vbr(6), id], Tail::None)
        .with(code::NAME, &[], Tail::Array(Char6))
        .with(code::NAME, &[], BYTES);
    out.write_block(&set, |out| {
        let mut fields = Vec::new();
        out.write_record(code::COUNT, &[ids.types.len() as u64]);
        for &ty in &ids.types {
            let name = match module.type_kind(ty) {
                TypeKind::Target(target) => module.bytes(target.name),
                _ => module.struct_name(ty),
            };
            if !name.is_empty() {
                out.write_record_with_text(code::NAME, &[], name);
            }
            fields.clear();
            out.write_record(encode_type(ids, ty, &mut fields), &fields);
        }
    });
}

fn encode_type(ids: &ValueEnumerator<'_>, ty: Type, fields: &mut Vec<u64>) -> u32 {
    let kind = ids.module.type_kind(ty);
    let (code, first) = match kind {
        TypeKind::Int(bits) => (code::INTEGER, bits.into()),
        TypeKind::Byte(bits) => (code::BYTE, bits.into()),
        TypeKind::Pointer(space) => (code::POINTER, space.into()),
        TypeKind::Vector(vector) => (code::VECTOR, vector.len.into()),
        TypeKind::Array(_, len) => (code::ARRAY, len),
        TypeKind::Struct(body) if ty.is_named_struct() => (code::NAMED_STRUCT, body.packed.into()),
        TypeKind::Struct(body) => (code::LITERAL_STRUCT, body.packed.into()),
        TypeKind::Opaque => (code::OPAQUE, 0),
        TypeKind::Function(signature) => (code::FUNCTION, signature.variadic.into()),
        TypeKind::Target(target) => (code::TARGET, target.types.len() as u64),
        _ => {
            return PRIMITIVE_TYPES
                .iter()
                .find(|plain| plain.1 == ty)
                .expect("a type without parameters must be in PRIMITIVE_TYPES")
                .0;
        }
    };
    fields.push(first);
    fields.extend(ids.module.contained_types(ty).map(|contained| ids.type_id(contained)));
    match kind {
        TypeKind::Vector(vector) if vector.scalable => fields.push(1),
        TypeKind::Target(target) => fields.extend(target.ints.iter().copied().map(u64::from)),
        _ => {}
    }
    code
}
