//! The objects that a pointer may point into.

use ir_core::{
    AttrKind, AttrSlot, CastOp, Constant, Editor, EntityRef, GlobalKind, Inst, Intrinsic, Op, Value, ValueKind,
};
use smallvec::SmallVec;

use super::offsets::get_returned_pointer;
use crate::Query;

/// The maximum number of values that the search for the underlying objects of one pointer visits.
const MAX_VISITS: usize = 32;

/// The kind of an underlying object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ObjectKind {
    /// An `alloca`.
    Stack,
    /// A `noalias` result, or a `noalias` or `byval` argument.
    NoAlias,
    /// A global variable or a function.
    Global,
    /// Any other argument, an alias or an ifunc, whose object exists before the function is entered.
    NonLocal,
    /// The result of a load or a call, which can only point to an object that has already escaped.
    Read(Inst),
    /// A pointer that is otherwise derived from an escaped one, as by `inttoptr` or `llvm.ptrmask`.
    UnknownProvenance,
    /// The search reached its limit.
    Unknown,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Object {
    pub(super) value: Value,
    pub(super) origin: ObjectKind,
    /// Nothing writes it while the function runs.
    pub(super) is_constant: bool,
    /// A bound on its size in bytes.
    pub(super) size: u64,
}

pub(super) type Objects = SmallVec<Object, 1>;

impl Object {
    pub(super) fn is_local(&self) -> bool {
        matches!(self.origin, ObjectKind::Stack | ObjectKind::NoAlias)
    }

    fn new(editor: &Editor<'_>, value: Value) -> Object {
        let module = editor.module;
        let object = |origin, is_constant, size: Option<u64>| Object {
            value,
            origin,
            is_constant,
            size: size.unwrap_or(u64::MAX),
        };
        let plain = |origin| object(origin, false, None);
        match value.kind() {
            ValueKind::Global(id) => match (&module.global(id).kind, module.global(id)) {
                (GlobalKind::Variable(variable), global) => {
                    let is_final = !global.is_declaration() && !Query::of(editor).is_interposable(id);
                    let size = module.fixed_alloc_size(global.value_type).filter(|_| is_final);
                    let size = size.map(|size| global.align.unwrap_or_default().round_up(size));
                    object(ObjectKind::Global, variable.is_constant, size)
                }
                (GlobalKind::Function(_), _) => plain(ObjectKind::Global),
                _ => plain(ObjectKind::NonLocal),
            },
            ValueKind::Arg(arg) => {
                let attributes = module.attributes_at(editor.global().attributes, AttrSlot::Param(arg.index()));
                match (attributes.has(AttrKind::NoAlias), attributes.has(AttrKind::ByVal)) {
                    (false, false) => plain(ObjectKind::NonLocal),
                    _ => object(ObjectKind::NoAlias, attributes.has(AttrKind::ReadOnly), None),
                }
            }
            ValueKind::Inst(inst) => match (editor.op(inst), editor.call(inst)) {
                (Op::Alloca(alloca), _) => {
                    let size = module.fixed_alloc_size(alloca.ty).zip(module.as_u64(editor.operand(inst, 0)));
                    let size = size.and_then(|(size, count)| size.checked_mul(count));
                    object(
                        ObjectKind::Stack,
                        false,
                        size.and_then(|size| size.checked_next_multiple_of(alloca.align.bytes())),
                    )
                }
                (_, Some(call)) if call.intrinsic(module) == Some(Intrinsic::PTRMASK) => {
                    plain(ObjectKind::UnknownProvenance)
                }
                (_, Some(call)) if call.has_attribute(module, AttrSlot::Result, AttrKind::NoAlias) => {
                    plain(ObjectKind::NoAlias)
                }
                (Op::Load(_), _) | (_, Some(_)) => plain(ObjectKind::Read(inst)),
                _ => plain(ObjectKind::UnknownProvenance),
            },
            _ => plain(ObjectKind::UnknownProvenance),
        }
    }
}

/// Returns the objects that `base` may point into, through address arithmetic, PHIs and selects.
pub(super) fn find_underlying_objects(editor: &Editor<'_>, base: Value) -> Objects {
    let null_is_invalid = |pointer| !Query::of(editor).is_null_valid(editor.ty(pointer));
    let mut objects = Objects::new();
    let mut visited: SmallVec<Value, MAX_VISITS> = SmallVec::from([base]);
    let mut next = 0;
    while let Some(&value) = visited.get(next) {
        next += 1;
        let returned = get_returned_pointer(editor, value);
        let (sources, step): (&[Value], usize) = match Query::of(editor).operation(value) {
            Some((Op::Gep(_) | Op::Cast(CastOp::AddrSpaceCast | CastOp::Bitcast), operands))
                if editor.ty(operands[0]).is_ptr() =>
            {
                (&operands[..1], 1)
            }
            Some((Op::Phi, operands)) => (operands, 2),
            Some((Op::Select, operands)) => (&operands[1..], 1),
            _ if returned.is_some() => (returned.as_slice(), 1),
            _ => {
                match editor.module.constant(value) {
                    Some(Constant::Undef | Constant::Poison) => {}
                    Some(Constant::Zero) if value != base && null_is_invalid(value) && null_is_invalid(base) => {}
                    _ => objects.push(Object::new(editor, value)),
                }
                continue;
            }
        };
        for (count, source) in sources.iter().step_by(step).enumerate() {
            if visited.len() == MAX_VISITS || count == 4 * MAX_VISITS {
                return SmallVec::from([Object {
                    value: base,
                    origin: ObjectKind::Unknown,
                    is_constant: false,
                    size: u64::MAX,
                }]);
            } else if !visited.contains(source) {
                visited.push(*source);
            }
        }
    }
    objects
}
