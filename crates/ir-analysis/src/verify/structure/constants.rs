//! Checks that constants, including those in metadata, are well typed and reference only globals of the module.

use ir_core::limits::MAX_NESTING;
use ir_core::{BinaryOp, CastOp, ConstExpr, Constant, GlobalId, Module, Op, Type, TypeKind, Value};

use super::instructions::check_flags;
use crate::verify::CheckResult;
use crate::verify::bit_set::BitSet;
use crate::verify::display::{display_constant, display_global, display_list, display_type};
use crate::verify::values::is_opaque_struct;

pub(in crate::verify) fn check_global_exists(module: &Module, id: GlobalId) -> CheckResult {
    if module.contains_global(id) {
        return Ok(());
    }
    bail!("{} is used, but is not part of the module", display_constant(module, Value::from(id)))
}

/// Checks `value` and its operands. `checked` has the indices of the constants that have passed.
#[inline]
pub(in crate::verify) fn check_constant_tree(module: &Module, value: Value, checked: &mut BitSet) -> CheckResult {
    ensure!(value.is_constant(), "metadata refers to a function-local value, expected a constant");
    match (value.as_global(), value.interned_index()) {
        (Some(id), _) => check_global_exists(module, id),
        (_, Some(index)) if !checked.contains(index) => {
            check_constant(module, value, |operand| check_constant_tree(module, operand, checked))?;
            checked.insert(index);
            Ok(())
        }
        _ => Ok(()),
    }
}

/// Checks `value`, after its depth is known to be bounded and `check_operand` has accepted each operand.
pub(in crate::verify) fn check_constant(
    module: &Module,
    value: Value,
    mut check_operand: impl FnMut(Value) -> CheckResult,
) -> CheckResult {
    let Some(constant) = module.constant(value) else { return Ok(()) };
    let ty = module.type_of(value);
    ensure!(
        module.constant_depth(value) <= MAX_NESTING,
        "constant of type {} is nested more than {MAX_NESTING} levels deep",
        display_type(module, ty)
    );
    for &operand in constant.operands() {
        ensure!(
            operand.is_constant(),
            "constant of type {} has a function-local operand, expected a constant",
            display_type(module, ty)
        );
        check_operand(operand)?;
    }
    if let Some(id) = constant.global() {
        check_global_exists(module, id)?;
        let space = module.global(id).address_space;
        ensure!(
            ty.address_space() == Some(space),
            "constant that refers to {} has type {}, expected {}",
            display_global(module, module.global(id)),
            display_type(module, ty),
            display_type(module, Type::ptr(space))
        );
    }
    let is_value_type = ty.is_first_class() && ty != Type::LABEL && ty != Type::METADATA;
    ensure!(
        is_value_type,
        "constant has type {}, expected a first-class type other than label and metadata",
        display_type(module, ty)
    );
    ensure!(!is_opaque_struct(module, ty), "constant has the opaque struct type {}", display_type(module, ty));
    match constant {
        Constant::Float(bits) => {
            let Some(kind) = ty.float_kind() else {
                bail!("floating-point constant has type {}, expected a floating-point type", display_type(module, ty))
            };
            let width = kind.bits();
            ensure!(
                bits.unbounded_shr(width) == 0,
                "floating-point constant {bits:#x} exceeds the {width} bits of {}",
                display_type(module, ty)
            );
        }
        Constant::Byte(integer) => {
            let is_valid = module.as_int(integer).is_some_and(|integer| Some(integer.bits()) == module.byte_bits(ty));
            ensure!(
                is_valid,
                "byte constant has type {} and the value {}, expected a byte type and an integer of the same width",
                display_type(module, ty),
                display_constant(module, integer)
            );
        }
        Constant::Zero => {
            let has_zero = match module.type_kind(ty) {
                TypeKind::Target(target) => module.target_type_info(target).has_zero,
                _ => ty != Type::X86_AMX,
            };
            ensure!(has_zero, "type {} has no zeroinitializer", display_type(module, ty));
        }
        Constant::Splat(lane) => {
            ensure!(
                module.scalar_type(ty) == module.type_of(lane),
                "splat of type {} has the element {}, expected type {}",
                display_type(module, ty),
                display_constant(module, lane),
                display_type(module, module.scalar_type(ty))
            );
        }
        Constant::Aggregate(elements) => {
            ensure!(
                module.element_count(ty) == Some(elements.len() as u64),
                "aggregate constant has an element count of {}, which does not match its type {}",
                elements.len(),
                display_type(module, ty)
            );
            for (&element, index) in elements.iter().zip(0..) {
                let (actual, expected) = (module.type_of(element), module.element_type(ty, index));
                ensure!(
                    expected == Some(actual),
                    "element {index} of a constant {} has type {}, expected {}",
                    display_type(module, ty),
                    display_type(module, actual),
                    display_type(module, expected.unwrap_or(Type::VOID))
                );
            }
        }
        Constant::Data(bytes) => {
            let size = module.element_type(ty, 0).filter(|_| !ty.is_struct()).and_then(Type::data_size);
            let size = size.zip(module.element_count(ty)).and_then(|(size, count)| count.checked_mul(size as u64));
            ensure!(
                size == Some(bytes.len() as u64),
                "data constant has {} bytes, which does not match its type {}",
                bytes.len(),
                display_type(module, ty)
            );
        }
        Constant::Expr(expression) => check_expression(module, ty, expression)?,
        Constant::BlockAddress(id, label) => {
            let body = module.body(id).ok_or_else(|| {
                error_message!(
                    "blockaddress refers to {}, expected a function definition",
                    display_global(module, module.global(id))
                )
            })?;
            let block = body.get_addressed_block(label).filter(|&block| body.is_in_layout(block));
            ensure!(
                block.is_some(),
                "blockaddress refers to a block that is not in {}",
                display_global(module, module.global(id))
            );
        }
        Constant::PtrAuth(&[pointer, key, discriminator, address, symbol]) => {
            let is_int = |value, ty| module.type_of(value) == ty && module.as_int(value).is_some();
            let pointers = [pointer, address, symbol].iter().all(|&value| module.type_of(value).is_ptr());
            let is_valid =
                pointers && module.type_of(pointer) == ty && is_int(key, Type::I32) && is_int(discriminator, Type::I64);
            ensure!(
                is_valid,
                "ptrauth of type {} has the operands ({}), expected a pointer of that type, a constant i32, a constant i64 and two pointers",
                display_type(module, ty),
                display_list(
                    [pointer, key, discriminator, address, symbol]
                        .into_iter()
                        .map(|operand| display_constant(module, operand))
                )
            );
        }
        Constant::DsoLocalEquivalent(id) => {
            let is_function = module.global(id).value_type.is_function();
            ensure!(
                is_function,
                "dso_local_equivalent needs a function, an alias of one or an ifunc, found {} of type {}",
                display_global(module, module.global(id)),
                display_type(module, module.global(id).value_type)
            );
        }
        Constant::InlineAsm(_) => bail!("inline assembly is used as a value, expected only as a callee"),
        _ => {}
    }
    Ok(())
}

fn check_expression(module: &Module, ty: Type, expression: ConstExpr<'_>) -> CheckResult {
    use CastOp::*;
    let ConstExpr { op, flags, operands, in_range } = expression;
    match op {
        Op::Gep(Type::VOID) => bail!("constant getelementptr has the source type void, expected a sized type"),
        Op::Gep(_) | Op::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Xor) => check_flags(op, flags)?,
        Op::Cast(Trunc | PtrToInt | PtrToAddr | IntToPtr | Bitcast | AddrSpaceCast)
        | Op::ExtractElement
        | Op::InsertElement
        | Op::ShuffleVector => {
            ensure!(flags.is_empty(), "constant {} has the flags {:#x}, expected none", op.keyword(), flags.bits());
        }
        _ => bail!("{} is not a constant expression, expected an instruction", op.keyword()),
    }
    let result = module.result_type(&op, ty, operands, |value| module.type_of(value)).map_err(|error| {
        error_message!(
            "constant {}: {error}: found the operand types ({}) and the result type {}",
            op.keyword(),
            display_list(operands.iter().map(|&operand| display_type(module, module.type_of(operand)))),
            display_type(module, ty)
        )
    })?;
    ensure!(
        result == ty,
        "constant {} has type {}, expected {} from its operands",
        op.keyword(),
        display_type(module, ty),
        display_type(module, result)
    );
    if let Some(bounds) = in_range {
        ensure!(matches!(op, Op::Gep(_)), "inrange is on a constant {}, expected getelementptr", op.keyword());
        let index_bits = module.scalar_type(module.index_type(ty)).int_bits().unwrap_or(0);
        let integers = bounds.map(|bound| module.as_int(bound).filter(|bound| bound.bits() == index_bits));
        let is_valid = matches!(integers, [Some(low), Some(high)] if low.scmp(&high).is_lt());
        ensure!(
            is_valid,
            "inrange has the bounds {} and {}, expected increasing integers of {index_bits} bits",
            display_constant(module, bounds[0]),
            display_constant(module, bounds[1])
        );
    }
    Ok(())
}
