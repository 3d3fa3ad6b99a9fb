//! Constants.

use ir_core::*;

use super::{check_cases, find_global, get_global};

const ADD: Op = Op::Binary(BinaryOp::Add);

fn create_expression(module: &Module, ty: Type, op: Op, flags: InstFlags, operands: &[Value]) -> Value {
    module.make_constant(ty, Constant::Expr(ConstExpr { op, flags, operands, in_range: None }))
}

/// Creates the expression `op` with an `inrange` whose bounds are both `true`.
fn create_in_range(module: &Module, ty: Type, op: Op, operands: &[Value]) -> Value {
    let in_range = Some([Value::TRUE; 2]);
    module.make_constant(ty, Constant::Expr(ConstExpr { op, flags: InstFlags::empty(), operands, in_range }))
}

#[test]
fn invalid_constants_are_rejected() {
    const NO_FLAGS: InstFlags = InstFlags::empty();
    type Create = fn(&Module) -> Value;
    let cases: &[(Create, &str)] = &[
        (|_| GlobalId::new(99).into(), "function @callee: @<invalid ID 99> is used, but is not part of the module"),
        (
            |module| {
                (0..300)
                    .fold(Value::TRUE, |sum, _| create_expression(module, Type::I1, ADD, NO_FLAGS, &[sum, Value::TRUE]))
            },
            "function @callee: constant of type i1 is nested more than 256 levels deep",
        ),
        (
            |module| create_expression(module, Type::I1, ADD, NO_FLAGS, &[Inst::new(0).into(), Value::TRUE]),
            "function @callee: constant of type i1 has a function-local operand, expected a constant",
        ),
        (
            |module| module.make_constant(Type::ptr(1), Constant::NoCfi(find_global(module, "f"))),
            "function @callee: constant that refers to @f has type ptr addrspace(1), expected ptr",
        ),
        (
            |module| module.poison(Type::LABEL),
            "function @callee: constant has type label, expected a first-class type other than label and metadata",
        ),
        (
            |module| module.const_float(Type::I32, 1),
            "function @callee: floating-point constant has type i32, expected a floating-point type",
        ),
        (
            |module| module.const_float(Type::HALF, 1 << 16),
            "function @callee: floating-point constant 0x10000 exceeds the 16 bits of half",
        ),
        (
            |module| module.make_constant(Type::I8, Constant::Byte(Value::TRUE)),
            "function @callee: byte constant has type i8 and the value i1 true, expected a byte type and an \
             integer of the same width",
        ),
        (|module| module.zero(Type::X86_AMX), "function @callee: type x86_amx has no zeroinitializer"),
        (
            |module| module.make_constant(module.vector_type(Type::I8, 2), Constant::Splat(Value::TRUE)),
            "function @callee: splat of type <2 x i8> has the element i1 true, expected type i8",
        ),
        (
            |module| module.const_aggregate(module.struct_type(&[Type::I1]), &[Value::TRUE, Value::FALSE]),
            "function @callee: aggregate constant has an element count of 2, which does not match its type { i1 }",
        ),
        (
            |module| module.const_aggregate(module.struct_type(&[Type::I8]), &[Value::TRUE]),
            "function @callee: element 0 of a constant { i8 } has type i1, expected i8",
        ),
        (
            |module| module.const_data(module.array_type(Type::I8, 2), &[1, 2, 3]),
            "function @callee: data constant has 3 bytes, which does not match its type [2 x i8]",
        ),
        (
            |module| {
                module
                    .make_constant(Type::PTR, Constant::BlockAddress(find_global(module, "callee"), BlockAddressId(0)))
            },
            "function @callee: blockaddress refers to @callee, expected a function definition",
        ),
        (
            |module| {
                module.make_constant(Type::PTR, Constant::BlockAddress(find_global(module, "f"), BlockAddressId(9)))
            },
            "function @callee: blockaddress refers to a block that is not in @f",
        ),
        (
            |module| module.make_constant(Type::PTR, Constant::PtrAuth(&[Value::TRUE; 5])),
            "function @callee: ptrauth of type ptr has the operands (i1 true, i1 true, i1 true, i1 true, i1 \
             true), expected a pointer of that type, a constant i32, a constant i64 and two pointers",
        ),
        (
            |module| module.make_constant(Type::PTR, Constant::DsoLocalEquivalent(find_global(module, "variable"))),
            "function @callee: dso_local_equivalent needs a function, an alias of one or an ifunc, found @variable \
             of type i32",
        ),
        (
            |module| super::bodies::create_inline_asm(module, Type::PTR, Type::VOID),
            "function @callee: inline assembly is used as a value, expected only as a callee",
        ),
        (
            |module| create_expression(module, Type::PTR, Op::Gep(Type::VOID), NO_FLAGS, &[module.zero(Type::PTR)]),
            "function @callee: constant getelementptr has the source type void, expected a sized type",
        ),
        (
            |module| {
                create_expression(module, Type::I1, Op::Cast(CastOp::Trunc), InstFlags::NUW, &[module.zero(Type::I8)])
            },
            "function @callee: constant trunc has the flags 0x4, expected none",
        ),
        (
            |module| create_expression(module, Type::I1, Op::Freeze, NO_FLAGS, &[Value::TRUE]),
            "function @callee: freeze is not a constant expression, expected an instruction",
        ),
        (
            |module| create_expression(module, Type::I1, ADD, NO_FLAGS, &[Value::TRUE, module.zero(Type::I8)]),
            "function @callee: constant add: both operands must have the same type: found the operand types (i1, \
             i8) and the result type i1",
        ),
        (
            |module| create_expression(module, Type::I8, ADD, NO_FLAGS, &[Value::TRUE; 2]),
            "function @callee: constant add has type i8, expected i1 from its operands",
        ),
        (
            |module| create_in_range(module, Type::I1, ADD, &[Value::TRUE; 2]),
            "function @callee: inrange is on a constant add, expected getelementptr",
        ),
        (
            |module| create_in_range(module, Type::PTR, Op::Gep(Type::I8), &[module.zero(Type::PTR)]),
            "function @callee: inrange has the bounds i1 true and i1 true, expected increasing integers of 64 \
             bits",
        ),
    ];
    check_cases(cases, |module, create| {
        let prefix = Some(create(module));
        get_global(module, "callee").kind =
            GlobalKind::Function(FunctionHeader { prefix, ..FunctionHeader::default() });
    });
}
