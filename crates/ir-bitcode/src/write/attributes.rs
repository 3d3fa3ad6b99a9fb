//! Writes attribute groups and attribute lists.

use std::io;

use ir_core::{AttrKind, AttrSet, Attribute, Constant, LlvmVersion, Str};

use super::value_enumerator::ValueEnumerator;
use crate::bits::{AbbreviationSet, BlockWriter, Encoding, Tail, encode_signed};
use crate::format::codes::{attribute as code, block};
use crate::format::{Numbered, attribute_form as form, encode_range, get_memory_version};

/// Rejects attribute strings that contain a NUL byte: a reader would end the string there and decode the rest as other
/// attributes.
pub(super) fn check_strings(ids: &ValueEnumerator<'_>) -> io::Result<()> {
    let module = ids.module;
    for &attribute in ids.attribute_groups.keys.iter().flat_map(|&(_, set)| module.attributes(set).all) {
        if let Attribute::String(key, value) = attribute
            && [key, value].iter().any(|&string| module.bytes(string).contains(&0))
        {
            let key = module.bytes(key).escape_ascii();
            let message = format!("bitcode cannot represent the zero byte in the attribute \"{key}\"");
            return Err(io::Error::new(io::ErrorKind::InvalidInput, message));
        }
    }
    Ok(())
}

pub(super) fn write_attributes(out: &mut BlockWriter<'_>, ids: &ValueEnumerator<'_>) {
    if ids.attribute_lists.is_empty() {
        return;
    }
    let (module, mut fields) = (ids.module, Vec::new());
    let (start, bytes) = ([Encoding::Vbr(6); 2], Tail::Array(Encoding::Vbr(8)));
    out.write_block(&AbbreviationSet::new(block::ATTRIBUTE_GROUPS).with(code::GROUP, &start, bytes), |out| {
        for (&(slot_index, set), id) in ids.attribute_groups.keys.iter().zip(1..) {
            fields.clear();
            fields.extend([id, (slot_index as u32).wrapping_sub(1).into()]);
            module.attributes(set).all.iter().for_each(|&attribute| encode_attribute(ids, attribute, &mut fields));
            out.write_record(code::GROUP, &fields);
        }
    });
    out.write_block(&AbbreviationSet::new(block::ATTRIBUTE_LISTS), |out| {
        for &list in &ids.attribute_lists {
            let groups = module.attr_sets(list).iter().copied().enumerate().filter(|group| group.1 != AttrSet::EMPTY);
            fields.clear();
            fields.extend(groups.map(|group| ids.attribute_groups.id(group) + 1));
            out.write_record(code::LIST, &fields);
        }
    });
}

fn encode_attribute(ids: &ValueEnumerator<'_>, attribute: Attribute, fields: &mut Vec<u64>) {
    let module = ids.module;
    let text = |string: Str| module.bytes(string).iter().map(|&byte| u64::from(byte)).chain([0]);
    match attribute {
        Attribute::Flag(kind) => fields.extend([form::FLAG, kind.number()]),
        Attribute::Type(kind, ty) => fields.extend([form::TYPE, kind.number(), ids.type_id(ty)]),
        Attribute::Int(kind @ AttrKind::Memory, bits) => {
            fields.extend([form::INT, kind.number(), bits | get_memory_version(module.llvm_version())])
        }
        Attribute::DEAD_ON_RETURN if module.llvm_version() < LlvmVersion::V23 => {
            fields.extend([form::FLAG, AttrKind::DeadOnReturn.number()])
        }
        Attribute::Int(kind, value) => fields.extend([form::INT, kind.number(), value]),
        Attribute::String(key, Str::EMPTY) => fields.extend([form::KEY].into_iter().chain(text(key))),
        Attribute::String(key, value) => {
            fields.extend([form::KEY_AND_VALUE].into_iter().chain(text(key)).chain(text(value)))
        }
        Attribute::Range(low, high) => {
            let bounds = [low, high]
                .map(|bound| module.as_int(bound).expect("the bounds of a range attribute must be integer constants"));
            fields.extend([form::RANGE, AttrKind::Range.number(), bounds[0].bits().into()]);
            encode_range(bounds, fields);
        }
        Attribute::Initializes(bounds) => {
            let bytes = if let Some(Constant::Data(bytes)) = module.constant(bounds) { bytes } else { &[] };
            fields.extend([form::RANGE_LIST, AttrKind::Initializes.number(), bytes.len() as u64 / 16, 64]);
            fields.extend(bytes.as_chunks().0.iter().map(|&bound| encode_signed(i64::from_le_bytes(bound))));
        }
    }
}
