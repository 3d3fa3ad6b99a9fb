//! The rules for calls of individual intrinsics, beyond their signatures.
//!
//! The signature is already verified, so its arguments can be indexed. Messages number the arguments from 1.

mod float;
mod frames;
mod gc;
mod llvm23;
mod targets;
mod vectors;

use std::fmt::Display;

use ir_core::{
    Align, AttrKind, AttrPayload, AttrSlot, Call, Constant, Intrinsic, Linkage, Md, MetadataOperand, Module, Op, Type,
    Value,
};

use super::CheckResult;
use super::attachments::check_scope_list;
use super::attributes::is_boolean_attribute;
use super::body::FunctionVerifier;
use super::display::{display_type, escape_name};
use super::values::{as_global, get_vector_shape, is_function, strip_casts};
use super::versions::is_llvm_23_or_later;

/// An intrinsic call, with the verifier of its function.
struct IntrinsicVerifier<'a, 'b> {
    body: &'b FunctionVerifier<'a>,
    module: &'a Module,
    intrinsic: Intrinsic,
    call: &'b Call<'b>,
    args: &'b [Value],
    result: Type,
}

impl FunctionVerifier<'_> {
    pub(super) fn check_intrinsic_call(&mut self, intrinsic: Intrinsic, call: &Call<'_>) -> CheckResult {
        match intrinsic {
            Intrinsic::EXPERIMENTAL_CONVERGENCE_ENTRY
            | Intrinsic::EXPERIMENTAL_CONVERGENCE_ANCHOR
            | Intrinsic::EXPERIMENTAL_CONVERGENCE_LOOP => {
                self.deferred_checks.convergence = true;
            }
            Intrinsic::LOCALESCAPE => {
                ensure!(
                    !std::mem::replace(&mut self.deferred_checks.local_escape, true),
                    "{intrinsic:?} is called twice in the function, expected at most once"
                );
            }
            _ => {}
        }
        let result = self.function.result_type(call.inst);
        let verifier = IntrinsicVerifier { body: self, module: self.module, intrinsic, call, args: call.args, result };
        verifier.check_call()
    }
}

impl IntrinsicVerifier<'_, '_> {
    fn get_argument_type(&self, index: usize) -> Type {
        self.body.type_of(self.args[index])
    }

    /// Displays the argument at `index`.
    fn display_argument(&self, index: usize) -> impl Display {
        std::fmt::from_fn(move |f| match self.args.get(index) {
            Some(&argument) => self.body.display_value(argument).fmt(f),
            None => f.write_str("missing"),
        })
    }

    /// Returns the argument at `index`, which must be a constant integer.
    fn get_integer_argument(&self, index: usize) -> CheckResult<u64> {
        let value = self.args.get(index).and_then(|&argument| self.module.as_u64(argument));
        value.ok_or_else(|| {
            error_message!("argument {} is {}, expected a constant integer", index + 1, self.display_argument(index))
        })
    }

    /// Checks that the argument at `index` is a constant integer from 0 to `maximum`.
    fn check_argument_at_most(&self, index: usize, maximum: u64) -> CheckResult {
        ensure!(
            self.get_integer_argument(index)? <= maximum,
            "argument {} is {}, expected 0 to {maximum}",
            index + 1,
            self.display_argument(index)
        );
        Ok(())
    }

    fn get_metadata_argument(&self, index: usize) -> Md {
        match self.args[index].as_wrapped().map(|wrapped| self.body.function.get_metadata_operand(wrapped)) {
            Some(MetadataOperand::Md(md)) => md,
            _ => Md::NULL,
        }
    }

    /// Returns the metadata string at `index`, or an empty string for any other argument.
    fn get_string_argument(&self, index: usize) -> &[u8] {
        self.module.md_as_bytes(self.get_metadata_argument(index)).unwrap_or_default()
    }

    fn has_argument_attribute(&self, index: usize, kind: AttrKind) -> bool {
        self.call.has_attribute(self.module, AttrSlot::Param(index), kind)
    }

    fn check_element_type(&self, index: usize) -> CheckResult {
        ensure!(
            self.has_argument_attribute(index, AttrKind::ElementType),
            "argument {} lacks the attribute elementtype",
            index + 1
        );
        Ok(())
    }

    /// Returns the argument at `index` without enclosing pointer casts.
    fn get_stripped_argument(&self, index: usize) -> Value {
        strip_casts(self.module, Some(self.body.function), self.args[index])
    }

    fn check_alloca(&self, index: usize) -> CheckResult {
        ensure!(
            matches!(self.body.get_defining_op(self.get_stripped_argument(index)), Some(Op::Alloca(_))),
            "argument {} is {}, expected an alloca",
            index + 1,
            self.display_argument(index)
        );
        Ok(())
    }

    fn check_same_element_count(&self, index: usize) -> CheckResult {
        let is_consistent =
            get_vector_shape(self.module, self.get_argument_type(index)) == get_vector_shape(self.module, self.result);
        ensure!(
            is_consistent,
            "argument {} has type {} and the result {}, expected the same element count",
            index + 1,
            display_type(self.module, self.get_argument_type(index)),
            display_type(self.module, self.result)
        );
        Ok(())
    }

    fn check_call(&self) -> CheckResult {
        let (module, args) = (self.module, self.args);
        let get_scalar_bits = |ty| module.scalar_type(ty).int_bits().unwrap_or(0);
        match self.intrinsic {
            Intrinsic::MEMCPY | Intrinsic::MEMMOVE | Intrinsic::MEMSET => {}
            Intrinsic::LIFETIME_START | Intrinsic::LIFETIME_END => {
                let is_valid =
                    matches!(self.body.get_defining_op(args[0]), Some(Op::Alloca(_))) || module.is_poison(args[0]);
                ensure!(is_valid, "argument 1 is {}, expected an alloca or poison", self.display_argument(0));
            }
            Intrinsic::ASSUME => {
                ensure!(
                    self.call.bundle_shapes.is_empty() || args[0] == Value::TRUE,
                    "condition is {}, expected true in a call with operand bundles",
                    self.display_argument(0)
                );
                let check_call = if is_llvm_23_or_later(module) {
                    IntrinsicVerifier::check_assumption_in_23
                } else {
                    IntrinsicVerifier::check_assumption
                };
                self.call.bundles().try_for_each(|(tag, operands)| check_call(self, module.bytes(tag), operands))?;
            }
            Intrinsic::EXPERIMENTAL_NOALIAS_SCOPE_DECL => {
                ensure!(
                    module.md_operands(self.get_metadata_argument(0)).len() == 1,
                    "argument 1 is {}, expected a list of exactly one scope",
                    self.display_argument(0)
                );
                check_scope_list(module, self.get_metadata_argument(0))?;
            }
            Intrinsic::UCMP | Intrinsic::SCMP => {
                ensure!(
                    get_scalar_bits(self.result) >= 2,
                    "result has type {}, expected at least 2 bits",
                    display_type(module, self.result)
                );
                self.check_same_element_count(0)?;
            }
            Intrinsic::BSWAP => {
                ensure!(
                    get_scalar_bits(self.result) % 16 == 0,
                    "result has type {}, expected a multiple of 16 bits",
                    display_type(module, self.result)
                );
            }
            Intrinsic::SMUL_FIX | Intrinsic::SMUL_FIX_SAT | Intrinsic::SDIV_FIX | Intrinsic::SDIV_FIX_SAT => {
                self.check_argument_at_most(2, get_scalar_bits(self.result).saturating_sub(1).into())?;
            }
            Intrinsic::UMUL_FIX | Intrinsic::UMUL_FIX_SAT | Intrinsic::UDIV_FIX | Intrinsic::UDIV_FIX_SAT => {
                self.check_argument_at_most(2, get_scalar_bits(self.result).into())?;
            }
            Intrinsic::PREFETCH => [(1, 1), (2, 3), (3, 1)]
                .into_iter()
                .try_for_each(|(index, maximum)| self.check_argument_at_most(index, maximum))?,
            Intrinsic::PTRMASK => {
                ensure!(
                    module.scalar_type(self.result).is_ptr(),
                    "result has type {}, expected a pointer or a vector of pointers",
                    display_type(module, self.result)
                );
                let expected = module.index_type(self.result);
                ensure!(
                    self.get_argument_type(1) == expected,
                    "mask has type {}, expected the index type {}",
                    display_type(module, self.get_argument_type(1)),
                    display_type(module, expected)
                );
            }
            Intrinsic::MEMCPY_ELEMENT_UNORDERED_ATOMIC | Intrinsic::MEMMOVE_ELEMENT_UNORDERED_ATOMIC => {
                self.check_atomic_elements(2)?
            }
            Intrinsic::MEMSET_ELEMENT_UNORDERED_ATOMIC => self.check_atomic_elements(1)?,
            Intrinsic::EXPERIMENTAL_MEMSET_PATTERN => {
                ensure!(
                    module.is_sized(self.get_argument_type(1)),
                    "pattern has the unsized type {}, expected a sized type",
                    display_type(module, self.get_argument_type(1))
                );
            }
            Intrinsic::THREAD_POINTER => {
                let expected = Type::ptr(module.layout().globals_address_space());
                ensure!(
                    self.result == expected,
                    "result has type {}, expected {}, in the address space of globals",
                    display_type(module, self.result),
                    display_type(module, expected)
                );
            }
            Intrinsic::THREADLOCAL_ADDRESS => {
                let is_valid = as_global(module, args[0]).is_some_and(|global| global.thread_local.is_some());
                ensure!(is_valid, "argument 1 is {}, expected a thread-local global", self.display_argument(0));
            }
            Intrinsic::INIT_TRAMPOLINE => {
                ensure!(
                    is_function(module, self.get_stripped_argument(1)),
                    "argument 2 is {}, expected a function",
                    self.display_argument(1)
                );
            }
            Intrinsic::RELOC_NONE => {
                ensure!(
                    self.get_metadata_argument(0).as_string().is_some(),
                    "argument 1 is {}, expected a metadata string",
                    self.display_argument(0)
                );
            }
            Intrinsic::CORO_ID => {
                self.check_coroutine_info()?;
                self.check_llvm_23_rules()?;
            }
            Intrinsic::PRESERVE_ARRAY_ACCESS_INDEX | Intrinsic::PRESERVE_STRUCT_ACCESS_INDEX => {
                self.check_element_type(0)?
            }
            _ => {
                let is_amx_constant =
                    |&argument: &Value| argument.is_constant() && module.type_of(argument) == Type::X86_AMX;
                if let Some(index) = args.iter().position(is_amx_constant) {
                    bail!(
                        "argument {} is the constant {}, expected a non-constant x86_amx value",
                        index + 1,
                        self.display_argument(index)
                    );
                }
                self.check_float()?;
                self.check_vectors()?;
                self.check_frames()?;
                self.check_gc()?;
                self.check_targets()?;
                self.check_llvm_23_rules()?;
            }
        }
        Ok(())
    }

    /// Checks the `operands` of the `llvm.assume` bundle with this `tag` in LLVM 22.
    fn check_assumption(&self, tag: &[u8], operands: &[Value]) -> CheckResult {
        let is_pointer = |&value: &Value| self.body.type_of(value).is_ptr();
        let is_int = |&value: &Value| self.body.type_of(value).is_int();
        let (is_valid, expected) = match (tag, AttrKind::from_keyword(tag), operands) {
            (b"separate_storage", ..) => (operands.len() == 2 && operands.iter().all(is_pointer), "two pointers"),
            (b"align", _, [pointer, numbers @ ..]) => (
                is_pointer(pointer) && matches!(numbers.len(), 1 | 2) && numbers.iter().all(is_int),
                "a pointer and one or two integers",
            ),
            (b"dereferenceable", _, [pointer, size]) => {
                (is_pointer(pointer) && is_int(size), "a pointer and an integer")
            }
            (_, Some(kind), _) if kind.payload() == AttrPayload::Int => (
                matches!(*operands, [_, number] if self.module.as_int(number).is_some()),
                "a value and a constant integer",
            ),
            (_, Some(kind), _) if kind.is_valid_on_param() => (operands.len() == 1, "one operand"),
            (_, Some(_), _) => (operands.is_empty(), "no operands"),
            (_, None, _) => {
                ensure!(
                    tag == b"ignore" || is_boolean_attribute(tag),
                    "bundle tag is \"{}\", expected the name of an attribute",
                    escape_name(tag)
                );
                (operands.len() <= 2, "at most two operands")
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

    /// Checks the element size, and the alignment of the first `pointer_count` arguments.
    fn check_atomic_elements(&self, pointer_count: usize) -> CheckResult {
        let size = self.get_integer_argument(3)?;
        ensure!(size.is_power_of_two(), "element size is {size}, expected a power of two");
        for index in 0..pointer_count {
            let align = self.module.attributes_at(self.call.site.attributes, AttrSlot::Param(index)).align();
            ensure!(
                align.map(Align::bytes) >= Some(size),
                "argument {} has the alignment {}, expected an align attribute of at least the element size {size}",
                index + 1,
                align.map_or(0, Align::bytes)
            );
        }
        Ok(())
    }

    fn check_coroutine_info(&self) -> CheckResult {
        let (module, info) = (self.module, self.get_stripped_argument(3));
        let table = as_global(module, info)
            .filter(|global| global.linkage != Linkage::ExternWeak && !module.is_interposable(global));
        let table = table
            .and_then(|global| global.as_variable())
            .filter(|table| table.is_constant && !table.externally_initialized);
        let is_list = |table: Value| matches!(module.constant(table), Some(Constant::Aggregate(_)));
        let is_valid = module.is_zero(info) || table.and_then(|table| table.initializer).is_some_and(is_list);
        ensure!(
            is_valid,
            "argument 4 is {}, expected null or a constant global with a struct or array initializer",
            self.display_argument(3)
        );
        Ok(())
    }
}
