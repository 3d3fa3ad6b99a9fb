//! The rules for `musttail` calls.

use ir_core::attribute_mask as mask;
use ir_core::{AttrKind, AttrSlot, Call, CallingConv, CastOp, FunctionType, Op, Value};

use super::CheckResult;
use super::attribute_masks::get_first_keyword;
use super::attributes::CalleeKind;
use super::body::FunctionVerifier;
use super::display::{display_convention, display_type};

impl FunctionVerifier<'_> {
    /// Checks the `musttail` call `call` with this `signature` against its caller.
    pub(super) fn check_must_tail(
        &self,
        call: &Call<'_>,
        signature: FunctionType<'_>,
        callee: CalleeKind,
    ) -> CheckResult {
        use AttrKind::*;
        let (module, function) = (self.module, self.function);
        let (Some(caller_signature), Some(header)) =
            (module.as_function(self.global.value_type), self.global.as_function())
        else {
            return Ok(());
        };
        ensure!(callee != CalleeKind::Assembly, "musttail callee is inline assembly, expected a function");
        ensure!(
            caller_signature.variadic == signature.variadic,
            "musttail call has type {} and its caller {}, expected both or neither to be variadic",
            display_type(module, call.site.ty),
            display_type(module, self.global.value_type)
        );
        ensure!(
            caller_signature.result == signature.result,
            "musttail call returns {}, expected the caller's return type {}",
            display_type(module, signature.result),
            display_type(module, caller_signature.result)
        );
        ensure!(
            header.conv == call.site.conv,
            "musttail call has the calling convention {}, expected the caller's, {}",
            display_convention(call.site.conv),
            display_convention(header.conv)
        );
        let (mut value, mut next) = (Value::from(call.inst), function.next_inst(call.inst));
        if let Some(cast) =
            next.filter(|&next| function.op(next) == Op::Cast(CastOp::Bitcast) && function.operands(next) == [value])
        {
            (value, next) = (cast.into(), function.next_inst(cast));
        }
        let returned = next.filter(|&next| function.op(next) == Op::Ret).map(|ret| function.operands(ret));
        let Some(returned) = returned else {
            bail!("musttail call is not followed by a ret, with at most a bitcast between them")
        };
        for &returned in returned {
            ensure!(
                returned == value || module.is_undef_or_poison(returned),
                "ret after the musttail call returns {}, expected {}",
                self.display_value(returned),
                self.display_value(value)
            );
        }
        let lists = [self.global.attributes, call.site.attributes];
        if matches!(header.conv, CallingConv::TAIL | CallingConv::SWIFTTAIL) {
            let sets = lists.iter().flat_map(|&list| module.attr_sets(list).iter().skip(2));
            let present = sets.fold(0, |all, &set| all | module.attributes(set).kind_mask());
            let forbidden = present & mask(&[InAlloca, InReg, SwiftError, Preallocated, ByRef]);
            ensure!(
                forbidden == 0,
                "{} is not valid on a {} musttail call or its caller",
                get_first_keyword(forbidden),
                display_convention(header.conv)
            );
            ensure!(
                !caller_signature.variadic,
                "{} musttail call has the variadic type {}, expected fixed parameters",
                display_convention(header.conv),
                display_type(module, call.site.ty)
            );
            return Ok(());
        }
        let is_intrinsic = call.intrinsic(module).is_some();
        ensure!(
            is_intrinsic || caller_signature.params == signature.params,
            "musttail call has type {}, expected the caller's type {}",
            display_type(module, call.site.ty),
            display_type(module, self.global.value_type)
        );
        for index in 0..caller_signature.params.len() {
            let slot = AttrSlot::Param(index);
            let [caller_attributes, call_attributes] = lists.map(|list| module.attributes_at(list, slot));
            let abi_attributes =
                [SRet, ByVal, InAlloca, InReg, AlignStack, SwiftSelf, SwiftAsync, SwiftError, Preallocated, ByRef];
            for kind in abi_attributes
                .into_iter()
                .chain((caller_attributes.has(ByVal) || caller_attributes.has(ByRef)).then_some(Align))
            {
                ensure!(
                    caller_attributes.get(kind) == call_attributes.get(kind),
                    "musttail call and its caller differ in {} on parameter {}",
                    kind.keyword(),
                    index + 1
                );
            }
        }
        Ok(())
    }
}
