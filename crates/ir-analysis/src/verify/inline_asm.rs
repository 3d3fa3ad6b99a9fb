//! The constraints of inline assembly.

use ir_core::{AttrKind, AttrSlot, Call, FunctionType, InlineAsm, Module, Type};

use super::CheckResult;
use super::display::{display_type, escape_name};
use crate::{Constraint, ConstraintKind};

/// Checks the constraints of `asm` against the `signature` and the attributes of `call`.
pub(super) fn check_inline_asm(
    module: &Module,
    asm: InlineAsm,
    call: &Call<'_>,
    signature: FunctionType<'_>,
) -> CheckResult {
    let text = module.bytes(asm.constraints);
    ensure!(
        asm.ty == call.site.ty,
        "call has type {}, expected the type of the inline assembly, {}",
        display_type(module, call.site.ty),
        display_type(module, asm.ty)
    );
    ensure!(
        !signature.variadic,
        "inline assembly has the variadic type {}, expected fixed parameters",
        display_type(module, asm.ty)
    );
    let Some(constraints) = Constraint::parse_all(text) else {
        bail!("constraint string \"{}\" is malformed", escape_name(text));
    };
    let get_sort_key = |constraint: &Constraint<'_>| match constraint.kind {
        ConstraintKind::Output => 0,
        ConstraintKind::Input | ConstraintKind::Label => 1,
        ConstraintKind::Clobber => 2,
    };
    ensure!(
        constraints.is_sorted_by_key(get_sort_key),
        "constraint string \"{}\" is out of order, expected outputs, then inputs and labels, then clobbers",
        escape_name(text)
    );
    let output_count = constraints.iter().filter(|constraint| constraint.is_result()).count();
    let is_valid = match output_count {
        0 => signature.result == Type::VOID,
        1 => !signature.result.is_struct(),
        outputs => module.as_struct(signature.result).is_some_and(|body| body.fields.len() == outputs),
    };
    ensure!(
        is_valid,
        "return type {} does not match the output constraint count {output_count} of \"{}\"",
        display_type(module, signature.result),
        escape_name(text)
    );
    let inputs = constraints.iter().filter(|constraint| constraint.takes_argument());
    let input_count = inputs.clone().count();
    ensure!(
        input_count == signature.params.len(),
        "argument count is {}, expected {input_count}, one for each input constraint of \"{}\"",
        signature.params.len(),
        escape_name(text)
    );
    for (index, input) in inputs.enumerate() {
        let is_typed = module.attributes_at(call.site.attributes, AttrSlot::Param(index)).has(AttrKind::ElementType);
        ensure!(
            is_typed || !input.indirect,
            "argument {} has an indirect constraint, which requires elementtype",
            index + 1
        );
        ensure!(
            !is_typed || input.indirect,
            "argument {} has elementtype, which requires an indirect constraint",
            index + 1
        );
    }
    Ok(())
}
