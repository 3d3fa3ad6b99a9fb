//! Reads attribute groups and attribute lists.

use hashbrown::HashMap;
use ir_core::{
    Align, AllocKind, AttrKind, AttrList, AttrPayload, AttrSet, AttrSlot, Attribute, Captures, DenormalFpEnv,
    FpClasses, LlvmVersion, MemoryEffects, MemoryLocation, ModRef, Module, Str, Type,
};

use super::expansion_error;
use super::types::TypeTable;
use crate::bits::{BitstreamReader, BlockSpan, Fields, ParseResult, format_error, require};
use crate::format::codes::attribute;
use crate::format::{Numbered, attribute_form as form, decode_range, decode_width, get_memory_version};

const NO_CAPTURE: u64 = 11;

/// Maps a group ID to its slot index in an attribute list and its attributes.
pub(super) type Groups = HashMap<u64, (usize, AttrSet)>;

pub(super) fn read_groups(
    stream: &BitstreamReader<'_>,
    block: BlockSpan,
    module: &Module,
    types: &TypeTable,
) -> ParseResult<Groups> {
    let (mut groups, mut attributes) = (Groups::new(), Vec::new());
    stream.for_each_record(block, |record| {
        if record.code != attribute::GROUP {
            return Err(record.unknown_code_error("an attribute group"));
        }
        let fields = &mut record.fields;
        // Function attributes have the index -1.
        let (id, slot_index) = (fields.take()?, fields.take_u32()?.wrapping_add(1) as usize);
        let mut memory = MemoryEffects::ANY;
        attributes.clear();
        while let Some(encoding) = fields.take_optional() {
            let is_function_flag = encoding == form::FLAG && slot_index == AttrSlot::Function.index();
            match fields.0.first().filter(|_| is_function_flag).and_then(|&number| decode_legacy_memory_flag(number)) {
                Some(allowed) => memory = fields.take().map(|_| memory & allowed)?,
                None => attributes.extend(read_attribute(module, types, encoding, fields)?),
            }
        }
        if memory != MemoryEffects::ANY {
            attributes.push(Attribute::Int(AttrKind::Memory, memory.bits()));
        }
        groups.insert(id, (slot_index, module.attr_set(&attributes)));
        Ok(())
    })?;
    Ok(groups)
}

/// Returns the memory effects that the function attribute `number` of LLVM 15 and earlier allows.
fn decode_legacy_memory_flag(number: u64) -> Option<MemoryEffects> {
    let only = |location| MemoryEffects::NONE.with(location, ModRef::ReadWrite);
    Some(match number {
        20 => MemoryEffects::NONE,
        21 => MemoryEffects::for_all_locations(ModRef::Read),
        52 => MemoryEffects::for_all_locations(ModRef::Write),
        45 => only(MemoryLocation::Arg),
        49 => only(MemoryLocation::Inaccessible),
        50 => only(MemoryLocation::Arg) | only(MemoryLocation::Inaccessible),
        _ => return None,
    })
}

fn read_c_string(module: &Module, fields: &mut Fields<'_>) -> ParseResult<Str> {
    let len = fields.0.iter().position(|&byte| byte == 0).ok_or("an attribute string has no NUL terminator")?;
    let text = fields.take_slice(len as u64)?.take_text();
    fields.take().map(|_| module.string(text))
}

/// Reads one attribute with the tag `encoding`. Returns `None` if it has no effect, such as `dereferenceable(0)`.
fn read_attribute(
    module: &Module,
    types: &TypeTable,
    encoding: u64,
    fields: &mut Fields<'_>,
) -> ParseResult<Option<Attribute>> {
    if encoding == form::KEY || encoding == form::KEY_AND_VALUE {
        let key = read_c_string(module, fields)?;
        return Ok(Some(Attribute::String(
            key,
            if encoding == form::KEY { Str::EMPTY } else { read_c_string(module, fields)? },
        )));
    }
    let kind = match fields.take()? {
        NO_CAPTURE if encoding == form::FLAG => {
            return Ok(Some(Attribute::Int(AttrKind::Captures, Captures::NONE.bits())));
        }
        number => AttrKind::from_number(number)?,
    };
    Ok(Some(match (encoding, kind.payload()) {
        (form::FLAG, AttrPayload::Flag) => Attribute::Flag(kind),
        (form::FLAG, _) if kind == AttrKind::UwTable => Attribute::Int(kind, 2),
        (form::FLAG, _) if kind == AttrKind::DeadOnReturn => Attribute::DEAD_ON_RETURN,
        (form::INT, AttrPayload::Int) => {
            return Ok(decode_int_payload(kind, fields.take()?)?.map(|n| Attribute::Int(kind, n)));
        }
        (form::TYPE, AttrPayload::Type) => Attribute::Type(kind, types.get_non_void(fields.take()?)?),
        (form::RANGE, AttrPayload::Range) => {
            let [low, high] = decode_range(decode_width(fields.take()?)?, fields)?;
            require!(
                low != high || low.is_zero(),
                "both bounds of a 'range' attribute are {bound}, but only 0 may be repeated",
                bound = low.to_decimal(true)
            )?;
            Attribute::Range(module.const_apint(low), module.const_apint(high))
        }
        (form::RANGE_LIST, AttrPayload::RangeList) => {
            let (count, mut bounds) = (fields.take()?, Vec::new());
            let bits = fields.take()?;
            require!(bits == 64, "the ranges of 'initializes' have {bits} bits, expected 64")?;
            require!(count > 0, "'initializes' has no ranges")?;
            for _ in 0..count {
                bounds.extend(decode_range(64, fields)?.map(|bound| bound.low_u64() as i64));
            }
            require!(bounds.is_sorted_by(|a, b| a < b), "the bounds of 'initializes' are not strictly increasing")?;
            let bytes: Vec<u8> = bounds.iter().flat_map(|bound| bound.to_le_bytes()).collect();
            Attribute::Initializes(module.const_data(module.array_type(Type::I64, bounds.len() as u64), &bytes))
        }
        _ => {
            return Err(format_error!(
                "the attribute '{name}' cannot have the encoding {encoding}",
                name = kind.keyword()
            ));
        }
    }))
}

fn decode_int_payload(kind: AttrKind, value: u64) -> ParseResult<Option<u64>> {
    let is_valid = match kind {
        AttrKind::Memory => return decode_memory_effects(value).map(|effects| Some(effects.bits())),
        AttrKind::Captures => {
            [value >> 6, value >> 4, value >> 2, value].iter().all(|pair| pair & 3 != 2) && value < 256
        }
        AttrKind::AllocKind => value <= AllocKind::all().bits().into(),
        AttrKind::DenormalFpEnv => value == DenormalFpEnv::from_bits(value).bits(),
        _ if value == 0 => return Ok(None),
        AttrKind::Align | AttrKind::AlignStack => Align::new(value).is_some(),
        AttrKind::NoFpClass => value <= FpClasses::ALL.bits().into(),
        AttrKind::UwTable => value <= 2,
        AttrKind::AllocSize => value >> 32 != value & 0xffff_ffff,
        _ => true,
    };
    require!(is_valid, "invalid value {value} for the attribute '{name}'", name = kind.keyword()).map(|()| Some(value))
}

fn decode_memory_effects(value: u64) -> ParseResult<MemoryEffects> {
    if value < 1 << 6 {
        // Before `errnomem` was split off, the third class was all other memory.
        let other = ModRef::ALL[value as usize >> 4];
        return Ok(MemoryEffects::from_bits(value).with(MemoryLocation::Other, other));
    }
    let effects = MemoryEffects::from_bits(value);
    let is_known = LlvmVersion::ALL.iter().any(|&version| value == effects.bits() | get_memory_version(version));
    require!(is_known, "the 'memory' attribute {value:#x} has an unknown location or version").map(|()| effects)
}

pub(super) fn read_lists(
    stream: &BitstreamReader<'_>,
    block: BlockSpan,
    module: &Module,
    groups: &Groups,
) -> ParseResult<Vec<AttrList>> {
    // Passing an argument takes at least one bit, which bounds the total length of valid lists.
    let (mut lists, mut sets, mut budget) = (Vec::new(), Vec::new(), stream.len().saturating_mul(8));
    stream.for_each_record(block, |record| {
        if record.code != attribute::LIST {
            return Err(record.unknown_code_error("an attribute list"));
        }
        sets.clear();
        for id in record.fields.take_rest() {
            let &(slot_index, set) =
                groups.get(id).ok_or_else(|| format_error!("the attribute group {id} is not defined"))?;
            require!(
                slot_index < budget,
                "the attribute group {id} has the slot index {slot_index}, expected less than {budget}"
            )?;
            sets.resize(sets.len().max(slot_index + 1), AttrSet::EMPTY);
            sets[slot_index] = match sets[slot_index] {
                AttrSet::EMPTY => set,
                previous => {
                    let merged = [previous, set].map(|set| module.attributes(set).all).concat();
                    budget = budget.checked_sub(merged.len()).ok_or_else(|| expansion_error("merged attributes"))?;
                    module.attr_set(&merged)
                }
            };
        }
        budget = budget.saturating_sub(sets.len());
        lists.push(module.attr_list(&sets));
        Ok(())
    })?;
    Ok(lists)
}
