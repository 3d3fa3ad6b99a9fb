//! Intrinsics that are tied to the stack frame or to control flow.

use ir_core::{AttrKind, AttrSlot, Attribute, CallingConv, Intrinsic, Op, Type, Value};

use super::IntrinsicVerifier;
use crate::verify::CheckResult;
use crate::verify::display::{display_list, display_type};
use crate::verify::values::is_function;

impl IntrinsicVerifier<'_, '_> {
    pub(super) fn check_frames(&self) -> CheckResult {
        let (module, function, inst) = (self.module, self.body.function, self.call.inst);
        match self.intrinsic {
            Intrinsic::STACKPROTECTOR => self.check_alloca(1)?,
            Intrinsic::GET_DYNAMIC_AREA_OFFSET => {
                let expected = module.int_ptr_type(Type::ptr(module.layout().alloca_address_space()));
                ensure!(
                    self.result == expected,
                    "result has type {}, expected {}, the width of a stack pointer",
                    display_type(module, self.result),
                    display_type(module, expected)
                );
            }
            Intrinsic::LOCALESCAPE => {
                ensure!(Some(function.block_of(inst)) == function.entry(), "call is outside the entry block");
                for index in 0..self.args.len() {
                    ensure!(
                        module.is_zero(self.args[index]) || self.is_static_alloca(self.get_stripped_argument(index)),
                        "argument {} is {}, expected null or a static alloca",
                        index + 1,
                        self.display_argument(index)
                    );
                }
            }
            Intrinsic::LOCALRECOVER => {
                let parent = Some(self.get_stripped_argument(0)).filter(|&parent| is_function(module, parent));
                let parent = parent.and_then(|parent| module.body(parent.as_global()?)).ok_or_else(|| {
                    error_message!("argument 1 is {}, expected a function definition", self.display_argument(0))
                })?;
                let mut calls = parent
                    .entry()
                    .into_iter()
                    .flat_map(|entry| parent.insts(entry))
                    .filter_map(|inst| parent.call(inst));
                let escaped_count = calls
                    .find(|call| call.intrinsic(module) == Some(Intrinsic::LOCALESCAPE))
                    .map_or(0, |call| call.args.len());
                let index = self.get_integer_argument(2)?;
                ensure!(
                    index < escaped_count as u64,
                    "index is {index}, expected less than {escaped_count}, the llvm.localescape argument count in {}",
                    self.display_argument(0)
                );
            }
            Intrinsic::EH_EXCEPTIONCODE | Intrinsic::EH_EXCEPTIONPOINTER => {
                ensure!(
                    self.body.get_defining_op(self.args[0]) == Some(Op::CatchPad),
                    "argument 1 is {}, expected a catchpad",
                    self.display_argument(0)
                );
            }
            Intrinsic::EXPERIMENTAL_PATCHPOINT => {
                let is_valid = self.call.site.conv != CallingConv::ANYREG || !self.result.is_aggregate();
                ensure!(
                    is_valid,
                    "anyregcc result has the aggregate type {}, expected a single value",
                    display_type(module, self.result)
                );
            }
            Intrinsic::EXPERIMENTAL_GUARD | Intrinsic::EXPERIMENTAL_DEOPTIMIZE => {
                ensure!(
                    self.body.find_bundle(self.call, b"deopt").is_some(),
                    "call has no \"deopt\" bundle, expected one"
                );
                if self.intrinsic == Intrinsic::EXPERIMENTAL_DEOPTIMIZE {
                    let returned = function
                        .next_inst(inst)
                        .filter(|&next| function.op(next) == Op::Ret)
                        .map(|ret| function.operands(ret));
                    let is_returned =
                        returned.is_some_and(|returned| returned.iter().all(|&value| value == inst.into()));
                    ensure!(is_returned, "call is not followed by a ret of its result");
                    ensure!(
                        self.result == self.body.result,
                        "result has type {}, expected the function's return type {}",
                        display_type(module, self.result),
                        display_type(module, self.body.result)
                    );
                }
            }
            Intrinsic::CALLBR_LANDINGPAD => {
                let block = function.block_of(inst);
                let source = self.args[0].as_inst().filter(|&source| matches!(function.op(source), Op::CallBr(..)));
                let source = source
                    .and_then(|source| function.call(source))
                    .ok_or_else(|| error_message!("argument 1 is {}, expected a callbr", self.display_argument(0)))?;
                for &predecessor in self.body.cfg.predecessors(block) {
                    ensure!(
                        predecessor == function.block_of(source.inst),
                        "block has the predecessor {}, expected only the block of the callbr {}",
                        self.body.display_value(predecessor),
                        self.display_argument(0)
                    );
                }
                ensure!(
                    source.targets[1..].contains(&block.into()),
                    "block is not an indirect target of the callbr {}",
                    self.display_argument(0)
                );
                ensure!(
                    function.first_inst(block) == Some(inst),
                    "call follows another instruction, expected it first in its block"
                );
            }
            Intrinsic::CALL_PREALLOCATED_SETUP => self.check_preallocation()?,
            Intrinsic::CALL_PREALLOCATED_ARG | Intrinsic::CALL_PREALLOCATED_TEARDOWN => {
                let is_setup = matches!(
                    self.body.find_intrinsic_call(self.args[0]),
                    Some((Intrinsic::CALL_PREALLOCATED_SETUP, _))
                );
                ensure!(
                    is_setup,
                    "argument 1 is {}, expected the result of llvm.call.preallocated.setup",
                    self.display_argument(0)
                );
                let attribute = self.call.attribute(module, AttrSlot::Function, AttrKind::Preallocated);
                let is_typed = matches!(attribute, Some(Attribute::Type(..)))
                    || self.intrinsic == Intrinsic::CALL_PREALLOCATED_TEARDOWN;
                ensure!(is_typed, "call lacks the function attribute preallocated");
            }
            _ => {}
        }
        Ok(())
    }

    fn is_static_alloca(&self, value: Value) -> bool {
        let function = self.body.function;
        matches!(function.defining_op(value), Some((Op::Alloca(alloca), &[count])) if !alloca.inalloca && self.module.as_int(count).is_some())
            && value
                .as_inst()
                .is_some_and(|inst| !function.is_erased(inst) && Some(function.block_of(inst)) == function.entry())
    }

    fn check_preallocation(&self) -> CheckResult {
        let (module, count, mut consumer_count) = (self.module, self.get_integer_argument(0)?, 0);
        for user in self.body.function.users(self.call.inst) {
            let Some(user) = self.body.function.call(user) else {
                bail!("token is used by a {}, expected only calls", self.body.function.op(user).keyword())
            };
            match user.intrinsic(module) {
                Some(Intrinsic::CALL_PREALLOCATED_TEARDOWN) => {}
                Some(Intrinsic::CALL_PREALLOCATED_ARG) => {
                    let index = user.args.get(1).and_then(|&index| module.as_u64(index));
                    ensure!(
                        index.is_some_and(|index| index < count),
                        "token is used by llvm.call.preallocated.arg with the index {}, expected a constant less than {count}",
                        display_list(user.args.iter().skip(1).map(|&index| self.body.display_value(index)))
                    );
                }
                _ => {
                    consumer_count += 1;
                    let is_preallocated =
                        |&index: &usize| user.has_attribute(module, AttrSlot::Param(index), AttrKind::Preallocated);
                    let preallocated_count = (0..user.args.len()).filter(is_preallocated).count() as u64;
                    let has_bundle = self.body.find_bundle(&user, b"preallocated") == Some(&[self.call.inst.into()]);
                    ensure!(
                        has_bundle,
                        "token is used by a call of {} outside a \"preallocated\" bundle",
                        self.body.display_value(user.callee)
                    );
                    ensure!(count > 0, "token is used by a call, but argument 1 is 0, expected at least 1");
                    ensure!(
                        preallocated_count == count,
                        "token is used by a call with a preallocated argument count of {preallocated_count}, expected {count}"
                    );
                    ensure!(
                        consumer_count == 1,
                        "token is used in {consumer_count} \"preallocated\" bundles, expected at most 1"
                    );
                }
            }
        }
        Ok(())
    }
}
