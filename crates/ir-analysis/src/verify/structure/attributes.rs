//! The payloads of attributes.

use ir_core::{
    Align, AllocKind, AttrKind, AttrPayload, Attribute, CaptureParts, Captures, Constant, DenormalFpEnv, FpClasses,
    MemoryEffects, Module, Type, Value,
};

use crate::verify::CheckResult;
use crate::verify::display::{display_constant, display_list};
use crate::verify::versions::require_version;

/// Checks the payload of `attribute`, in any slot.
pub(in crate::verify) fn check_payload(module: &Module, attribute: Attribute) -> CheckResult {
    let Some(kind) = attribute.kind() else { return Ok(()) };
    let payload = match attribute {
        Attribute::Type(..) => AttrPayload::Type,
        Attribute::Int(..) => AttrPayload::Int,
        Attribute::Range(..) => AttrPayload::Range,
        Attribute::Initializes(_) => AttrPayload::RangeList,
        Attribute::Flag(_) | Attribute::String(..) => AttrPayload::Flag,
    };
    ensure!(
        kind.payload() == payload,
        "attribute {} has a payload of kind {payload:?}, expected {:?}",
        kind.keyword(),
        kind.payload()
    );
    let detail = if kind == AttrKind::DeadOnReturn { " with a byte count" } else { "" };
    require_version(module, attribute.first_version(), format_args!("the attribute {}{detail}", kind.keyword()))?;
    match attribute {
        Attribute::Type(_, Type::VOID) => {
            Err(error_message!("attribute {} has the type void, expected a value type", kind.keyword()))
        }
        Attribute::Int(_, number) => check_number(kind, number),
        Attribute::Range(low, high) => {
            let are_integers = module.as_int(low).is_some() && module.as_int(high).is_some();
            ensure!(
                are_integers,
                "attribute range has the bounds {} and {}, expected integer constants",
                display_constant(module, low),
                display_constant(module, high)
            );
            ensure!(
                low != high || module.is_zero(low),
                "attribute range has both bounds equal to {}, expected different bounds or two zeros",
                display_constant(module, low)
            );
            Ok(())
        }
        Attribute::Initializes(bounds) => check_initializes(module, bounds),
        _ => Ok(()),
    }
}

fn check_number(kind: AttrKind, number: u64) -> CheckResult {
    use AttrKind as Kind;
    let (is_valid, expected) = match kind {
        Kind::Align => (Align::new(number).is_some(), "a power of two up to 4 GiB"),
        Kind::AlignStack => (number.is_power_of_two() && number <= 1 << 31, "a power of two up to 2 GiB"),
        Kind::AllocKind => {
            (number <= AllocKind::all().bits().into() && number != 0, "the bits of a nonempty AllocKind")
        }
        Kind::AllocSize => (number >> 32 != number & 0xffff_ffff, "two different parameter indices"),
        Kind::Captures => {
            let Captures { other, result } = Captures::from_bits(number);
            let has_keywords = |parts: CaptureParts| {
                CaptureParts::KEYWORDS
                    .iter()
                    .map(|entry| entry.1)
                    .filter(|&part| parts.contains(part))
                    .collect::<CaptureParts>()
                    == parts
            };
            (number <= Captures::ALL.bits() && has_keywords(other) && has_keywords(result), "the bits of a Captures")
        }
        Kind::DenormalFpEnv => (DenormalFpEnv::from_bits(number).bits() == number, "the bits of a DenormalFpEnv"),
        Kind::Memory => (MemoryEffects::from_bits(number).bits() == number, "the bits of a MemoryEffects"),
        Kind::NoFpClass => ((1..=FpClasses::ALL.bits().into()).contains(&number), "a mask of classes from 1 to 1023"),
        Kind::UwTable => (matches!(number, 1 | 2), "1 (sync) or 2 (async)"),
        _ => (number != 0, "a nonzero value"),
    };
    ensure!(is_valid, "the payload of {} is {number}, expected {expected}", kind.keyword());
    Ok(())
}

fn check_initializes(module: &Module, bounds: Value) -> CheckResult {
    let bytes = if let Some(Constant::Data(bytes)) = module.constant(bounds) { bytes } else { &[] };
    let is_increasing = bytes.as_chunks().0.iter().map(|&bound| i64::from_le_bytes(bound)).is_sorted_by(|a, b| a < b);
    ensure!(
        is_increasing && !bytes.is_empty() && bytes.len() % 16 == 0,
        "attribute initializes has the bounds ({}), expected one or more pairs in strictly increasing order",
        display_list(bytes.as_chunks().0.iter().map(|&bound| i64::from_le_bytes(bound)))
    );
    Ok(())
}
