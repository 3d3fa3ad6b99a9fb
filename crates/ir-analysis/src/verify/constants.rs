//! Constants, wherever they are used.

use ir_core::{CastOp, ConstExpr, Constant, EntityRef, GlobalId, Module, Op, Type, Value};

use super::display::{display_constant, display_global, display_type};
use super::structure::constants::{check_constant, check_global_exists};
use super::{CheckResult, VerifierCache, VerifierContext};

/// Checks the constant `value` in any use other than as a callee.
#[inline]
pub(super) fn check_constant_use(
    context: &VerifierContext<'_>,
    value: Value,
    cache: &mut VerifierCache,
) -> CheckResult {
    match (value.as_global(), value.interned_index()) {
        (Some(id), _) => check_address(context, id),
        (_, Some(index)) if !cache.constants.contains(index) => {
            check_uncached_constant(context, value, cache)?;
            cache.constants.insert(index);
            Ok(())
        }
        _ => Ok(()),
    }
}

#[inline]
fn check_address(context: &VerifierContext<'_>, id: GlobalId) -> CheckResult {
    if context.is_addressable.get(id.index()) == Some(&true) {
        return Ok(());
    }
    check_global_exists(context.module, id)?;
    let global = context.module.global(id);
    ensure!(
        !global.is_function(),
        "the intrinsic {} is used as a value, expected only as a callee",
        display_global(context.module, global)
    );
    bail!("the reserved variable {} cannot be used as a value", display_global(context.module, global))
}

fn check_uncached_constant(context: &VerifierContext<'_>, value: Value, cache: &mut VerifierCache) -> CheckResult {
    let module = context.module;
    check_constant(module, value, |operand| check_constant_use(context, operand, cache))?;
    let Some(constant) = module.constant(value) else { return Ok(()) };
    constant.global().map_or(Ok(()), |id| check_address(context, id))?;
    match constant {
        Constant::Expr(ConstExpr { op: Op::Cast(CastOp::PtrToAddr), operands, .. }) => {
            check_address_width(module, module.type_of(operands[0]), module.type_of(value))?;
        }
        Constant::Expr(ConstExpr { op: Op::Gep(source), .. }) => {
            ensure!(
                !module.is_scalable(source),
                "constant getelementptr has the scalable source type {}, expected a fixed size",
                display_type(module, source)
            );
        }
        Constant::BlockAddress(id, label) => {
            let is_entry = module.body(id).is_some_and(|body| body.get_addressed_block(label) == body.entry());
            ensure!(
                !is_entry,
                "blockaddress refers to the entry block of {}, expected another block",
                display_global(module, module.global(id))
            );
        }
        Constant::PtrAuth(&[.., symbol]) => {
            let is_symbol = symbol.as_global().is_some() || module.is_zero(symbol);
            ensure!(
                is_symbol,
                "ptrauth deactivation symbol is {}, expected a global or null",
                display_constant(module, symbol)
            );
        }
        _ => {}
    }
    Ok(())
}

/// Checks that `result`, the type of a `ptrtoaddr`, is the index type of `pointer`.
pub(super) fn check_address_width(module: &Module, pointer: Type, result: Type) -> CheckResult {
    ensure!(
        module.index_type(pointer) == result,
        "ptrtoaddr has the result type {}, expected {}, the index type of {}",
        display_type(module, result),
        display_type(module, module.index_type(pointer)),
        display_type(module, pointer)
    );
    Ok(())
}
