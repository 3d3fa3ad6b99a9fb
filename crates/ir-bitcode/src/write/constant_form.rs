//! The form in which a constant is encoded, which ID enumeration and record writing must agree on.

use ir_core::{ConstExpr, Constant, InstFlags, Module, Op, Type, Value, VectorType};

/// Returns the constant that the record of `value` encodes. A splat of a number is encoded as that number with the
/// vector type, and any other scalable splat as a `shufflevector` of its lane.
#[inline]
pub(super) fn get_encoded_form(module: &Module, value: Value) -> Constant<'_> {
    let constant = module.constant(value).expect("only constants must be added to a constants block");
    let Constant::Splat(lane) = constant else { return constant };
    if let Some(number @ (Constant::Int(_) | Constant::Byte(_) | Constant::Float(_))) = module.constant(lane) {
        return number;
    }
    let ty = module.type_of(value);
    let Some(vector @ VectorType { scalable: true, .. }) = module.as_vector(ty) else { return constant };
    let unfolded = |op, operands: [Value; 3]| {
        module.make_constant(
            ty,
            Constant::Expr(ConstExpr { op, flags: InstFlags::empty(), operands: &operands, in_range: None }),
        )
    };
    let first = unfolded(Op::InsertElement, [module.poison(ty), lane, module.zero(Type::I64)]);
    let mask = module.make_type(ir_core::TypeKind::Vector(VectorType { element: Type::I32, ..vector }));
    module
        .constant(unfolded(Op::ShuffleVector, [first, module.poison(ty), module.zero(mask)]))
        .expect("a constant expression must be a constant")
}

/// Returns the type that the record of `constant` refers to besides its own type and those of its operands.
pub(super) fn get_explicit_type(constant: &Constant<'_>) -> Option<Type> {
    match *constant {
        Constant::Expr(ConstExpr { op: Op::Gep(source), .. }) => Some(source),
        Constant::InlineAsm(asm) => Some(asm.ty),
        _ => None,
    }
}
