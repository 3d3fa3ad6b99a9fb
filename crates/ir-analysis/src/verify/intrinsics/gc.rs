//! Intrinsics of garbage collection.

use ir_core::{
    AttrKind, AttrSlot, Attribute, Call, FunctionType, Intrinsic, MemoryEffects, MemoryLocation, ModRef, Op, Type,
    Value,
};

use super::IntrinsicVerifier;
use crate::verify::CheckResult;
use crate::verify::display::{display_list, display_type, escape_name};

/// The index of the first argument of a statepoint that is passed to its callee.
const FIRST_CALL_ARGUMENT: usize = 5;

impl<'a> IntrinsicVerifier<'a, '_> {
    pub(super) fn check_gc(&self) -> CheckResult {
        let module = self.module;
        match self.intrinsic {
            Intrinsic::GCROOT => {
                self.check_alloca(0)?;
                let is_pointer_alloca = matches!(self.body.get_defining_op(self.get_stripped_argument(0)), Some(Op::Alloca(alloca)) if alloca.ty.is_ptr());
                ensure!(self.args[1].is_constant(), "argument 2 is {}, expected a constant", self.display_argument(1));
                ensure!(
                    is_pointer_alloca || !module.is_zero(self.args[1]),
                    "argument 2 is null, which requires that the alloca {} has a pointer type",
                    self.display_argument(0)
                );
            }
            Intrinsic::GCREAD | Intrinsic::GCWRITE => {}
            Intrinsic::EXPERIMENTAL_GC_STATEPOINT => self.check_statepoint()?,
            Intrinsic::EXPERIMENTAL_GC_RESULT => {
                if !module.is_undef_or_poison(self.args[0]) {
                    let signature = self.get_callee_signature(&self.find_statepoint(self.args[0])?)?;
                    ensure!(
                        signature.result == self.result,
                        "result has type {}, expected {}, the return type of the statepoint's callee",
                        display_type(module, self.result),
                        display_type(module, signature.result)
                    );
                }
            }
            Intrinsic::EXPERIMENTAL_GC_RELOCATE => return self.check_relocation(),
            _ => return Ok(()),
        }
        ensure!(
            self.body.global.as_function().is_some_and(|header| !header.gc.is_empty()),
            "call requires a function with a gc strategy"
        );
        Ok(())
    }

    fn find_statepoint(&self, token: Value) -> CheckResult<Call<'a>> {
        match self.body.find_intrinsic_call(token) {
            Some((Intrinsic::EXPERIMENTAL_GC_STATEPOINT, call)) => Ok(call),
            _ => Err(error_message!(
                "token operand is {}, expected the result of a statepoint",
                self.body.display_value(token)
            )),
        }
    }

    fn get_callee_signature(&self, statepoint: &Call<'_>) -> CheckResult<FunctionType<'a>> {
        let signature = match statepoint.attribute(self.module, AttrSlot::Param(2), AttrKind::ElementType) {
            Some(Attribute::Type(_, ty)) => self.module.as_function(ty),
            _ => None,
        };
        signature.ok_or_else(|| {
            error_message!("argument 3 of the statepoint requires an elementtype that is a function type")
        })
    }

    fn check_statepoint(&self) -> CheckResult {
        let (module, function) = (self.module, self.body.function);
        let effects = module.attributes_at(self.call.site.attributes, AttrSlot::Function).memory();
        let is_restricted = !effects.writes() || effects.with(MemoryLocation::Arg, ModRef::None) == MemoryEffects::NONE;
        ensure!(!is_restricted, "memory attribute restricts the statepoint, expected it to read and write all memory");
        self.check_argument_at_most(1, i32::MAX as u64)?;
        self.check_argument_at_most(4, 3)?;
        let (signature, count) = (self.get_callee_signature(self.call)?, self.get_integer_argument(3)? as usize);
        let parameter_count = signature.params.len();
        ensure!(
            count == parameter_count || signature.variadic && count > parameter_count,
            "call argument count is {count}, expected {parameter_count} for the callee's type"
        );
        ensure!(
            !signature.variadic || signature.result == Type::VOID,
            "variadic callee returns {}, expected void",
            display_type(module, signature.result)
        );
        let ends_in_zeros = matches!(self.args[FIRST_CALL_ARGUMENT..].get(count..), Some(&[a, b]) if module.as_u64(a) == Some(0) && module.as_u64(b) == Some(0));
        ensure!(
            ends_in_zeros,
            "arguments from number {} on are ({}), expected {count} for the callee and then exactly two zeros",
            FIRST_CALL_ARGUMENT + 1,
            display_list((FIRST_CALL_ARGUMENT..self.args.len()).map(|index| self.display_argument(index)))
        );
        for (index, &ty) in (FIRST_CALL_ARGUMENT..).zip(signature.params) {
            ensure!(
                self.get_argument_type(index) == ty,
                "argument {} has type {}, expected the callee's parameter type {}",
                index + 1,
                display_type(module, self.get_argument_type(index)),
                display_type(module, ty)
            );
            ensure!(
                !signature.variadic || !self.has_argument_attribute(index, AttrKind::SRet),
                "argument {} has sret, which is not valid for a variadic callee",
                index + 1
            );
        }
        let is_projection = |user: ir_core::Inst| {
            let intrinsic = self.body.find_intrinsic_call(user.into()).map(|(intrinsic, _)| intrinsic);
            matches!(intrinsic, Some(Intrinsic::EXPERIMENTAL_GC_RESULT | Intrinsic::EXPERIMENTAL_GC_RELOCATE))
        };
        for user in function.users(self.call.inst) {
            ensure!(
                is_projection(user),
                "token is used by a {}, expected only gc.result and gc.relocate",
                function.op(user).keyword()
            );
        }
        Ok(())
    }

    fn check_relocation(&self) -> CheckResult {
        let (module, function, mut token) = (self.module, self.body.function, self.args[0]);
        ensure!(
            module.scalar_type(self.result).is_ptr(),
            "result has type {}, expected a pointer or a vector of pointers",
            display_type(module, self.result)
        );
        if module.is_undef_or_poison(token) {
            return Ok(());
        }
        if let Some(pad) = token.as_inst().filter(|&pad| matches!(function.op(pad), Op::LandingPad { .. })) {
            let predecessors = self.body.cfg.predecessors(function.block_of(pad));
            let source = predecessors.first().filter(|&first| predecessors.iter().all(|source| source == first));
            token = source
                .and_then(|&source| function.last_inst(source))
                .ok_or_else(|| {
                    error_message!(
                        "landingpad {} has {} incoming edges, expected a unique predecessor",
                        self.display_argument(0),
                        predecessors.len()
                    )
                })?
                .into();
        }
        let statepoint = self.find_statepoint(token)?;
        let live = self.body.find_bundle(&statepoint, b"gc-live").unwrap_or(statepoint.args);
        let get_pointer_type = |index: usize| -> CheckResult<Type> {
            let live_index = self.get_integer_argument(index)?;
            let Some(&value) = live.get(live_index as usize) else {
                bail!(
                    "argument {} is {live_index}, expected less than the statepoint's live value count {}",
                    index + 1,
                    live.len()
                )
            };
            Ok(self.body.type_of(value))
        };
        let (base, derived) = (get_pointer_type(1)?, get_pointer_type(2)?);
        let is_consistent = module.scalar_type(derived) == module.scalar_type(self.result)
            && derived.is_vector() == self.result.is_vector();
        ensure!(
            is_consistent,
            "result has type {}, expected the type of the derived pointer, {}",
            display_type(module, self.result),
            display_type(module, derived)
        );
        ensure!(
            module.scalar_type(base).is_ptr(),
            "base has type {}, expected a pointer or a vector of pointers",
            display_type(module, base)
        );
        let collector = self.body.global.as_function().map_or(&[][..], |header| module.bytes(header.gc));
        let is_managed =
            |ty| module.scalar_type(ty) == Type::ptr(1) || !matches!(collector, b"statepoint-example" | b"coreclr");
        ensure!(
            is_managed(base) && is_managed(derived),
            "base and derived pointer have the types {} and {}, expected address space 1 for gc \"{}\"",
            display_type(module, base),
            display_type(module, derived),
            escape_name(collector)
        );
        Ok(())
    }
}
