//! The rules that LLVM 23 adds for calls of intrinsics.

use ir_core::{AttrKind, AttrSlot, Attribute, Op, Type, Value};

use super::IntrinsicVerifier;
use super::float::is_static_rounding;
use crate::verify::CheckResult;
use crate::verify::display::{display_type, escape_name};
use crate::verify::values::{is_function, strip_aliases};
use crate::verify::versions::is_llvm_23_or_later;

impl IntrinsicVerifier<'_, '_> {
    pub(super) fn check_llvm_23_rules(&self) -> CheckResult {
        let (module, args) = (self.module, self.args);
        match self.intrinsic.name() {
            _ if !is_llvm_23_or_later(module) => {}
            "convert.from.arbitrary.fp" => self.check_arbitrary_format(self.result, self.get_argument_type(0))?,
            "convert.to.arbitrary.fp" => {
                self.check_arbitrary_format(self.get_argument_type(0), self.result)?;
                let mode = self.get_string_argument(2);
                ensure!(
                    is_static_rounding(mode),
                    "argument 3 is {}, expected a static rounding mode",
                    self.display_argument(2)
                );
            }
            "structured.alloca" => {
                let is_typed = self.call.has_attribute(module, AttrSlot::Result, AttrKind::ElementType);
                ensure!(is_typed, "result lacks the attribute elementtype");
            }
            "structured.gep" => self.check_structured_indices()?,
            "sponentry" => {
                let (actual, expected) =
                    (self.result.address_space().unwrap_or(0), module.layout().alloca_address_space());
                ensure!(
                    actual == expected,
                    "result is in address space {actual}, expected the alloca address space {expected}"
                );
            }
            "coro.id" => {
                self.get_integer_argument(0)?;
                let is_promise =
                    module.is_zero(args[1]) || matches!(self.body.get_defining_op(args[1]), Some(Op::Alloca(_)));
                ensure!(is_promise, "argument 2 is {}, expected an alloca or null", self.display_argument(1));
                let coroutine = strip_aliases(module, self.get_stripped_argument(2));
                ensure!(
                    module.is_zero(coroutine) || is_function(module, coroutine),
                    "argument 3 is {}, expected a function or null",
                    self.display_argument(2)
                );
            }
            "coro.begin" | "coro.begin.custom.abi" => {
                let is_id = self
                    .body
                    .find_intrinsic_call(args[0])
                    .is_some_and(|(source, _)| source.name().starts_with("coro.id"));
                ensure!(
                    is_id,
                    "argument 1 is {}, expected the result of llvm.coro.id or one of its variants",
                    self.display_argument(0)
                );
            }
            "amdgcn.cs.chain" => self.check_argument_at_most(4, 1)?,
            "amdgcn.av.load.b128" | "amdgcn.av.store.b128" => self.check_scope_argument()?,
            name if name.starts_with("amdgcn.")
                && name.contains(".load.")
                && name.ends_with(".lds")
                && !name.contains(".tensor.") =>
            {
                let size = self.get_integer_argument(2)?;
                ensure!(
                    matches!(size, 1 | 2 | 4 | 12 | 16),
                    "argument 3 is {size}, expected a size of 1, 2, 4, 12 or 16"
                );
            }
            _ => {}
        }
        Ok(())
    }

    /// Checks the `operands` of the `llvm.assume` bundle with this `tag`.
    pub(super) fn check_assumption_in_23(&self, tag: &[u8], operands: &[Value]) -> CheckResult {
        let is_pointer = |&value: &Value| self.body.type_of(value).is_ptr();
        let is_number = |&value: &Value| self.body.type_of(value).int_bits().is_some_and(|bits| bits <= 64);
        let (is_valid, expected) = match tag {
            b"ignore" => return Ok(()),
            b"cold" => (operands.is_empty(), "no operands"),
            b"noundef" => (operands.len() == 1, "one operand"),
            b"nonnull" => (matches!(operands, [pointer] if is_pointer(pointer)), "one pointer"),
            b"separate_storage" => (operands.len() == 2 && operands.iter().all(is_pointer), "two pointers"),
            b"align" => (
                matches!(operands.len(), 2 | 3) && is_pointer(&operands[0]) && operands[1..].iter().all(is_number),
                "a pointer and one or two integers of at most 64 bits",
            ),
            b"dereferenceable" | b"dereferenceable_or_null" => (
                matches!(operands, [pointer, size] if is_pointer(pointer) && is_number(size)),
                "a pointer and an integer of at most 64 bits",
            ),
            _ => {
                const TAGS: &str = "align, cold, dereferenceable, dereferenceable_or_null, ignore, nonnull, noundef or separate_storage";
                bail!("bundle tag is \"{}\", expected {TAGS} in LLVM 23", escape_name(tag));
            }
        };
        ensure!(
            is_valid,
            "\"{}\" bundle has the operand types ({}), expected {expected}",
            escape_name(tag),
            self.body.display_types(operands)
        );
        Ok(())
    }

    /// Checks a conversion between `float` and the `integer` that holds the format named by argument 2.
    fn check_arbitrary_format(&self, float: Type, integer: Type) -> CheckResult {
        let (module, format) = (self.module, self.get_string_argument(1));
        let expected: u32 = match format {
            b"Float8E5M2" | b"Float8E5M2FNUZ" | b"Float8E4M3" | b"Float8E4M3FN" | b"Float8E4M3FNUZ" => 8,
            b"Float8E4M3B11FNUZ" | b"Float8E3M4" | b"Float8E8M0FNU" => 8,
            b"Float6E3M2FN" | b"Float6E2M3FN" => 6,
            b"Float4E2M1FN" => 4,
            _ => bail!("argument 2 is {}, expected a format such as \"Float8E5M2\"", self.display_argument(1)),
        };
        let actual = module.scalar_type(integer).int_bits().unwrap_or(0);
        ensure!(
            actual == expected,
            "integer type {} has {actual} bits, expected {expected} for {}",
            display_type(module, integer),
            escape_name(format)
        );
        if float.is_vector() {
            self.check_same_element_count(0)?;
        }
        Ok(())
    }

    fn check_structured_indices(&self) -> CheckResult {
        let module = self.module;
        let Some(Attribute::Type(_, mut indexed)) =
            self.call.attribute(module, AttrSlot::Param(0), AttrKind::ElementType)
        else {
            return self.check_element_type(0);
        };
        for index in 1..self.args.len() {
            ensure!(
                self.get_argument_type(index).is_int(),
                "argument {} has type {}, expected an integer",
                index + 1,
                display_type(module, self.get_argument_type(index))
            );
            let field = if indexed.is_struct() { self.get_integer_argument(index)? } else { 0 };
            let element = module.element_type(indexed, field);
            indexed = element.ok_or_else(|| {
                error_message!(
                    "argument {} is {}, which selects no element of {}",
                    index + 1,
                    self.display_argument(index),
                    display_type(module, indexed)
                )
            })?;
        }
        Ok(())
    }
}
