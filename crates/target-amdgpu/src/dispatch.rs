//! Selects the implementation of a flat atomic at run time, by the address space of its pointer.

use ir_core::{Atomic, Builder, CastOp, Intrinsic, MdKind, Type};
use smallvec::SmallVec;

use crate::address_spaces::{GLOBAL, LDS, PRIVATE};

const IS_SHARED: Intrinsic = Intrinsic::named("amdgcn.is.shared");
const IS_PRIVATE: Intrinsic = Intrinsic::named("amdgcn.is.private");

/// Expands `atomic` to a branch to non-atomic accesses if its address is private. If `fully`, LDS and global memory
/// each get an atomic in their address space; otherwise they share the flat one.
pub(crate) fn dispatch(builder: &mut Builder<'_>, atomic: &Atomic, fully: bool) {
    let (module, inst, pointer) = (builder.module, atomic.inst, atomic.pointer);
    let is_used = builder.is_used(inst);
    let end = builder.split_at(inst, "atomicrmw.end");
    let head = builder.block();
    let [join, global, private] =
        ["atomicrmw.phi", "atomicrmw.global", "atomicrmw.private"].map(|name| builder.insert_block_after(head, name));
    let branch_on = |builder: &mut Builder<'_>, test, name, [if_true, if_false]: [_; 2]| {
        let holds = builder.call_intrinsic(test, &[], &[pointer]);
        let holds = builder.named(holds, name);
        builder.branch(holds, if_true, if_false);
        builder.switch_to(if_true);
    };
    let mut results = SmallVec::<_, 3>::new();

    if fully {
        let [other, shared] =
            ["atomicrmw.check.private", "atomicrmw.shared"].map(|name| builder.insert_block_after(head, name));
        branch_on(builder, IS_SHARED, "is.shared", [shared, other]);
        let pointer = builder.cast(CastOp::AddrSpaceCast, pointer, Type::ptr(LDS));
        let position = builder.position;
        let copy = builder.insert_copy(position, inst);
        builder.set_operand(copy, 0, pointer);
        results.push((copy.into(), shared));
        builder.jump(join);
        builder.switch_to(other);
    }

    branch_on(builder, IS_PRIVATE, "is.private", [private, global]);
    let in_private = Atomic { pointer: builder.cast(CastOp::AddrSpaceCast, pointer, Type::ptr(PRIVATE)), ..*atomic };
    results.push((builder.emit_non_atomic(&in_private, false), private));
    builder.jump(join);

    builder.switch_to(global);
    if fully {
        let pointer = builder.cast(CastOp::AddrSpaceCast, pointer, Type::ptr(GLOBAL));
        builder.set_operand(inst, 0, pointer);
    } else {
        // Without this, the next visit would dispatch it again.
        let bounds = [PRIVATE, PRIVATE + 1].map(|bound| module.md_constant(module.const_int(Type::I32, bound.into())));
        builder.set_attachment(inst, MdKind::NOALIAS_ADDRSPACE, module.md_tuple(&bounds));
    }
    let position = builder.position;
    builder.move_inst(inst, position);
    builder.jump(join);

    builder.switch_to(join);
    if is_used {
        let ty = builder.result_type(inst);
        let phi = builder.phi(ty, &results);
        builder.replace_all_uses_with(inst, phi);
        builder.add_incoming(phi, inst.into(), global);
        builder.take_name(phi.into(), inst);
    } else if builder.is_used_by_metadata(inst) {
        let unknown = module.poison(builder.result_type(inst));
        builder.replace_all_uses_with(inst, unknown);
    }
    builder.jump(end);
}
