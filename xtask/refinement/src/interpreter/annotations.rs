//! The attributes and metadata that restrict a value. Those that yield poison apply before `noundef`.

use ir_core::{AttrKind, Attribute, Attributes, Function, Inst, Md, MdKind};

use super::machine::Machine;
use crate::value::{Limit, RuntimeValue, Stop, map_integers};

/// Poison, unless `value` is within one of the half-open, wrapping `ranges`.
fn restrict_to_ranges(value: &RuntimeValue, ranges: &[[u64; 2]]) -> Result<RuntimeValue, Limit> {
    map_integers([value], |[value]| {
        let contains = |&[lower, upper]: &[u64; 2]| value.wrapping_sub(lower) < upper.wrapping_sub(lower);
        ranges.iter().any(contains).then_some(value)
    })
}

fn require_well_defined(value: &RuntimeValue) -> Result<(), Stop> {
    value.is_well_defined().ok_or(Stop::Undefined("noundef value is undef or poison"))
}

impl Machine<'_> {
    /// Poison, unless the address of `pointer` is well defined and `is_valid`.
    fn restrict_address(&self, pointer: RuntimeValue, is_valid: impl Fn(u64) -> bool) -> RuntimeValue {
        if self.get_raw_address(&pointer).as_integer().is_some_and(is_valid) { pointer } else { RuntimeValue::Poison }
    }

    pub(super) fn apply_attributes(
        &self,
        mut value: RuntimeValue,
        attributes: Attributes<'_>,
    ) -> Result<RuntimeValue, Stop> {
        for &attribute in attributes.all {
            match attribute {
                Attribute::Range(lower, upper) => {
                    value =
                        restrict_to_ranges(&value, &[[lower, upper].map(|end| self.module.as_u64(end).unwrap_or(0))])?;
                }
                Attribute::Flag(AttrKind::NonNull) => value = self.restrict_address(value, |address| address != 0),
                Attribute::Int(AttrKind::Align, _) => {
                    let align: u64 = attributes.align().map_or(1, |align| align.bytes());
                    value = self.restrict_address(value, |address| address.is_multiple_of(align));
                }
                Attribute::Type(AttrKind::ByVal, _) => return Err(Limit::Unsupported("byval").into()),
                _ => {}
            }
        }
        if let Some(size) = attributes.int(AttrKind::Dereferenceable) {
            self.memory.locate(&value, size, 1)?;
        }
        if attributes.has(AttrKind::NoUndef) {
            require_well_defined(&value)?;
        }
        Ok(value)
    }

    pub(super) fn apply_metadata(
        &self,
        mut value: RuntimeValue,
        function: &Function,
        inst: Inst,
    ) -> Result<RuntimeValue, Stop> {
        let get_numbers = |node: Md| -> Vec<u64> {
            self.module.md_operands(node).iter().filter_map(|&operand| self.module.md_as_u64(operand)).collect()
        };
        for attachment in function.attachments(inst) {
            match attachment.kind {
                MdKind::RANGE => value = restrict_to_ranges(&value, get_numbers(attachment.node).as_chunks().0)?,
                MdKind::NONNULL => value = self.restrict_address(value, |address| address != 0),
                MdKind::ALIGN => {
                    value =
                        self.restrict_address(value, |address| address.is_multiple_of(get_numbers(attachment.node)[0]));
                }
                _ => {}
            }
        }
        if function.attachment(inst, MdKind::NOUNDEF).is_some() {
            require_well_defined(&value)?;
        }
        Ok(value)
    }
}
