//! Upgrades legacy AMDGPU intrinsics.

use ir_core::{Access, Align, InstFlags, Intrinsic, MdKind, Op, Ordering, RmwOp, Type, Value};

use super::legacy_call::LegacyCall;
use super::{LegacyDeclaration, Plan};
use crate::flags::create_int_metadata;

const FLAT_ADDRESS_SPACE: u32 = 0;
const LOCAL_ADDRESS_SPACE: u32 = 3;
const PRIVATE_ADDRESS_SPACE: u64 = 5;

pub(super) fn find_plan(old: LegacyDeclaration<'_>, name: &str) -> Option<Plan> {
    match (name, old.params.len()) {
        ("alignbit", _) => Some(Plan::Rename(Intrinsic::FSHR)),
        _ if name.starts_with("ldexp.") => Some(Plan::Rename(Intrinsic::LDEXP)),
        _ if name.starts_with("global.atomic.csub") => None,
        _ if parse_atomic_operation(name).is_some() => Some(Plan::Expand(upgrade_atomic)),
        (_, 7) if name.starts_with("wmma.i32.16x16x64.iu8") => Some(Plan::Expand(add_clamp)),
        (_, 8) if name.starts_with("swmmac.i32.16x16x128.iu8") => Some(Plan::Expand(add_clamp)),
        _ => None,
    }
}

/// Appends the new `clamp` argument as `false`.
fn add_clamp(call: &mut LegacyCall<'_>) -> Option<Value> {
    let new = call.call(call.find_replacement_by_name()?, call.result, &[&call.args[..], &[Value::FALSE]].concat())?;
    call.set_attributes(new, call.site.attributes)?;
    call.copy_call_properties(new)
}

fn parse_atomic_operation(name: &str) -> Option<RmwOp> {
    const OPERATIONS: [(&str, RmwOp); 7] = [
        ("fadd", RmwOp::FAdd),
        ("fmin", RmwOp::FMin),
        ("fmax", RmwOp::FMax),
        ("inc.", RmwOp::UIncWrap),
        ("dec.", RmwOp::UDecWrap),
        ("cond.sub", RmwOp::USubCond),
        ("csub", RmwOp::USubSat),
    ];
    let operation =
        ["ds.", "atomic.", "global.atomic.", "flat.atomic."].iter().find_map(|space| name.strip_prefix(space))?;
    OPERATIONS
        .iter()
        .find(|(word, _)| operation.strip_prefix(word).is_some_and(|rest| !rest.starts_with(".num")))
        .map(|entry| entry.1)
}

/// Replaces `call` with an `atomicrmw`. Its arguments are a pointer, a value and, optionally, an ordering, an ignored
/// scope and a volatile flag.
fn upgrade_atomic(call: &mut LegacyCall<'_>) -> Option<Value> {
    let ([pointer, value], module) = (call.get_args()?, call.module);
    let operation = parse_atomic_operation(call.callee_name.strip_prefix("amdgcn.")?)?;
    let space = call.ty(pointer).address_space().filter(|_| call.ty(value) == call.result)?;
    let ordering = match call.get_immediate(2) {
        Some(2) => Ordering::Monotonic,
        Some(4) => Ordering::Acquire,
        Some(5) => Ordering::Release,
        Some(6) => Ordering::AcqRel,
        _ => Ordering::SeqCst,
    };
    let volatile = call.args.len() > 4 && call.get_immediate(4) != Some(0);
    // Vectors of `bfloat` were written as vectors of `i16`.
    let is_bfloat = call.get_vector_type(value).is_some_and(|shape| shape.element == Type::I16);
    let ty = if is_bfloat { module.with_scalar(call.result, Type::BFLOAT) } else { call.result };
    let value = call.bitcast(value, ty);
    let align = Align::at_least(module.fixed_store_size(ty)?);
    let access = Access { align, volatile, ordering, scope: module.string("agent") };
    let rmw = call.create_inst(Op::AtomicRmw(operation, access), InstFlags::empty(), ty, &[pointer, value]);
    if space != LOCAL_ADDRESS_SPACE {
        call.attach_metadata(rmw, "amdgpu.no.fine.grained.memory", module.md_tuple(&[]));
        if operation == RmwOp::FAdd && ty == Type::FLOAT {
            call.attach_metadata(rmw, "amdgpu.ignore.denormal.mode", module.md_tuple(&[]));
        }
    }
    if space == FLAT_ADDRESS_SPACE {
        let private = module.md_tuple(
            &[PRIVATE_ADDRESS_SPACE, PRIVATE_ADDRESS_SPACE + 1]
                .map(|bound| create_int_metadata(module, Type::I32, bound)),
        );
        call.set_attachment(rmw, MdKind::NOALIAS_ADDRSPACE, private);
    }
    let result = call.result;
    Some(call.bitcast(rmw.into(), result))
}
