//! The operand bundles of calls.

use ir_core::{AttrKind, AttrSlot, Call, Global, Intrinsic, Op, Type, Value};

use super::CheckResult;
use super::body::FunctionVerifier;
use super::display::{display_list, display_type, escape_name};
use super::values::as_global;

pub(super) const ATTACHED_CALL: &[u8] = b"clang.arc.attachedcall";

impl FunctionVerifier<'_> {
    /// Checks the operand bundles of `call` whose tags LLVM defines.
    pub(super) fn check_bundles(&mut self, call: &Call<'_>) -> CheckResult {
        let module = self.module;
        let is_int = |value, ty| module.type_of(value) == ty && module.as_int(value).is_some();
        for (index, (name, operands)) in call.bundles().enumerate() {
            let tag = module.bytes(name);
            let (is_valid, expected) = match (tag, operands) {
                (b"deopt" | b"gc-transition" | b"gc-live", _) => (true, ""),
                (b"funclet", _) => {
                    let is_pad = matches!(*operands, [pad] if matches!(self.get_defining_op(pad), Some(Op::CatchPad | Op::CleanupPad)));
                    (is_pad, "one catchpad or cleanuppad")
                }
                (b"cfguardtarget" | b"convergencectrl", _) => (operands.len() == 1, "one value"),
                (b"kcfi", _) => (matches!(*operands, [id] if is_int(id, Type::I32)), "one constant i32"),
                (b"ptrauth", _) => {
                    ensure!(
                        call.direct_callee(module).is_none(),
                        "\"ptrauth\" bundle is on a direct call, expected an indirect call"
                    );
                    let is_valid = matches!(*operands, [key, discriminator] if is_int(key, Type::I32) && self.type_of(discriminator) == Type::I64);
                    (is_valid, "a constant i32 and an i64")
                }
                (b"preallocated", _) => {
                    let is_setup = |token| {
                        matches!(self.find_intrinsic_call(token), Some((Intrinsic::CALL_PREALLOCATED_SETUP, _)))
                    };
                    (matches!(*operands, [token] if is_setup(token)), "the result of llvm.call.preallocated.setup")
                }
                (ATTACHED_CALL, _) => (
                    self.check_attached_call(call, operands)?,
                    "one ARC function that retains or claims a return value",
                ),
                _ => continue,
            };
            ensure!(
                is_valid,
                "\"{}\" bundle has the operands ({}), expected {expected}",
                escape_name(tag),
                display_list(operands.iter().map(|&operand| self.display_value(operand)))
            );
            let is_first = call.bundle_shapes[..index].iter().all(|earlier| earlier.tag != name);
            ensure!(is_first, "\"{}\" bundle is repeated, expected at most one", escape_name(tag));
            self.deferred_checks.convergence |= tag == b"convergencectrl";
        }
        Ok(())
    }

    /// Checks the result type of `call`, and returns whether `operands` are valid in a `"clang.arc.attachedcall"` bundle.
    fn check_attached_call(&self, call: &Call<'_>, operands: &[Value]) -> CheckResult<bool> {
        let result = self.function.result_type(call.inst);
        let never_returns =
            result == Type::VOID && call.has_attribute(self.module, AttrSlot::Function, AttrKind::NoReturn);
        ensure!(
            result.is_ptr() || never_returns,
            "call with a \"clang.arc.attachedcall\" bundle returns {}, expected a pointer, or void with noreturn",
            display_type(self.module, result)
        );
        let [function] = *operands else { return Ok(false) };
        let name =
            as_global(self.module, function).filter(|function| function.is_function()).map_or(&[][..], Global::name);
        let action = name.strip_prefix(b"llvm.objc.").or(name.strip_prefix(b"objc_"));
        let action = action.and_then(|action| action.strip_suffix(b"AutoreleasedReturnValue"));
        Ok(matches!(action, Some(b"retain" | b"claim" | b"unsafeClaim")))
    }
}
