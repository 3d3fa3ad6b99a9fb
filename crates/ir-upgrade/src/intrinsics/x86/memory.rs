//! Upgrades legacy x86 intrinsics that access memory.

use ir_core::{Access, Align, AttrSlot, Attribute, InstFlags, Intrinsic, MdKind, Op, Type, Value};

use super::{IntrinsicName, get_lane_count, masks};
use crate::flags::create_int_metadata;
use crate::intrinsics::legacy_call::{LegacyCall, Rule, VOID_RESULT};

pub(super) fn find_rule(name: IntrinsicName<'_>) -> Option<Rule> {
    Some(match (name.extension, name.operation) {
        ("avx512", "store" | "storeu") => upgrade_masked_store,
        ("avx512", "load" | "loadu") => upgrade_masked_load,
        ("sse4a" | "avx", "movnt") | ("avx512", "storent") | (_, "storeu" | "storel") => upgrade_store,
        (_, "movntdqa") => |call| {
            let (pointer, ty) = (call.arg(0)?, call.result);
            let access = Access::plain(get_natural_alignment(call, ty)?);
            let load = call.load(ty, pointer, access);
            mark_nontemporal(call, load);
            Some(load.into())
        },
        ("avx" | "avx512", "vbroadcast") => broadcast_scalar,
        (_, "vbroadcastf128" | "vbroadcasti128") => |call| {
            let (pointer, count, module) =
                (call.arg(0)?, get_lane_count(call, call.result).filter(|&count| count > 1)?, call.module);
            let ty = module.vector_type(module.scalar_type(call.result), count / 2);
            let half = call.load(ty, pointer, Access::plain(Align::ONE));
            Some(call.shuffle(half.into(), module.poison(ty), (0..count).map(|lane| Some(lane % (count / 2)))))
        },
        _ => return None,
    })
}

fn get_natural_alignment(call: &LegacyCall<'_>, ty: Type) -> Option<Align> {
    Align::new(call.module.fixed_store_size(ty)?)
}

fn mark_nontemporal(call: &mut LegacyCall<'_>, access: ir_core::Inst) {
    let node = call.module.md_tuple(&[create_int_metadata(call.module, Type::I32, 1)]);
    call.set_attachment(access, MdKind::NONTEMPORAL, node);
}

fn upgrade_store(call: &mut LegacyCall<'_>) -> Option<Value> {
    let ([pointer, mut value], name) = (call.get_args()?, IntrinsicName::new(call.callee_name));
    let mut align = Align::ONE;
    match (name.extension, name.operation) {
        ("sse4a", _) => {
            value = call.extract_element(value, 0);
            call.named(value, "extractelement");
        }
        (_, "storel") => {
            let halves = call.bitcast(value, call.module.vector_type(Type::I64, 2));
            if halves != value {
                call.named(halves, "cast");
            }
            value = call.extract_element(halves, 0);
        }
        (_, "storeu") => {}
        _ => align = get_natural_alignment(call, call.ty(value))?,
    }
    let store = call.store(value, pointer, Access::plain(align));
    if matches!(name.operation, "movnt" | "storent") {
        mark_nontemporal(call, store);
    }
    VOID_RESULT
}

fn get_masked_alignment(call: &LegacyCall<'_>, ty: Type) -> Option<Align> {
    let name = IntrinsicName::new(call.callee_name);
    if name.operation.ends_with('u') || name.is_scalar() { Some(Align::ONE) } else { get_natural_alignment(call, ty) }
}

fn set_argument_alignment(call: &mut LegacyCall<'_>, new: Value, index: usize, align: Align) -> Option<Value> {
    call.set_attributes(
        new,
        call.module.with_attribute(Default::default(), AttrSlot::Param(index), Attribute::align(align)),
    )
}

fn upgrade_masked_store(call: &mut LegacyCall<'_>) -> Option<Value> {
    let [pointer, value, mut mask] = call.get_args()?;
    let align = get_masked_alignment(call, call.ty(value))?;
    if IntrinsicName::new(call.callee_name).is_scalar() {
        mask = masks::extract_low_bit(call, mask)?;
    }
    if masks::is_all_ones(call, mask) {
        return Some(call.store(value, pointer, Access::plain(align)).into());
    }
    let mask = masks::convert_to_vector(call, mask, get_lane_count(call, call.ty(value))?)?;
    let new = call.call(Intrinsic::MASKED_STORE, Type::VOID, &[value, pointer, mask])?;
    set_argument_alignment(call, new, 1, align)
}

fn upgrade_masked_load(call: &mut LegacyCall<'_>) -> Option<Value> {
    let ([pointer, passthrough, mask], ty) = (call.get_args()?, call.result);
    let align = get_masked_alignment(call, ty)?;
    if masks::is_all_ones(call, mask) {
        return Some(call.load(ty, pointer, Access::plain(align)).into());
    }
    let mask = masks::convert_to_result_mask(call, mask)?;
    let new = call.call(Intrinsic::MASKED_LOAD, ty, &[pointer, mask, passthrough])?;
    set_argument_alignment(call, new, 0, align)
}

pub(super) fn compress_or_expand(call: &mut LegacyCall<'_>) -> Option<Value> {
    let ([first, vector, mask], name) = (call.get_args()?, IntrinsicName::new(call.callee_name));
    let mask = masks::convert_to_vector(call, mask, get_lane_count(call, call.ty(vector))?)?;
    match (name.operation, name.rest.split('.').next()?) {
        ("compress", "store") => call.call(Intrinsic::MASKED_COMPRESSSTORE, Type::VOID, &[vector, first, mask]),
        ("expand", "load") => call.call(Intrinsic::MASKED_EXPANDLOAD, call.result, &[first, mask, vector]),
        ("compress", _) => call.call_with_same_type(intrinsic!("x86.avx512.mask.compress"), &[first, vector, mask]),
        _ => call.call_with_same_type(intrinsic!("x86.avx512.mask.expand"), &[first, vector, mask]),
    }
}

fn broadcast_scalar(call: &mut LegacyCall<'_>) -> Option<Value> {
    let (pointer, ty, module) = (call.arg(0)?, call.result, call.module);
    let lane = module.scalar_type(ty);
    let lane = call.load(lane, pointer, Access::plain(module.abi_align(lane))).into();
    Some((0..get_lane_count(call, ty)?).fold(module.poison(ty), |vector, index| {
        call.fold_or_create_inst(
            Op::InsertElement,
            InstFlags::empty(),
            ty,
            &[vector, lane, module.const_int(Type::I32, index.into())],
        )
    }))
}

/// Stores the second field of `pair` through the last argument, as the legacy intrinsic did, and returns the first.
fn store_second_result(call: &mut LegacyCall<'_>, pair: Value) -> Option<Value> {
    let (pointer, second) = (*call.args.last()?, call.extract_value(pair, 1));
    call.store(second, pointer, Access::plain(Align::ONE));
    Some(call.extract_value(pair, 0))
}

pub(super) fn upgrade_rdtscp(call: &mut LegacyCall<'_>) -> Option<Value> {
    let (pair, old) = (call.call_replacement(&[])?, call.inst);
    call.take_name(pair, old);
    call.keeps_name = false;
    store_second_result(call, pair)
}

pub(super) fn upgrade_carry(call: &mut LegacyCall<'_>) -> Option<Value> {
    let ([carry, left, right, _], name) = (call.get_args()?, IntrinsicName::new(call.callee_name));
    let intrinsic = match (name.extension, name.operation) {
        ("subborrow", "u32") => intrinsic!("x86.subborrow.32"),
        ("subborrow", _) => intrinsic!("x86.subborrow.64"),
        (_, "u32") => intrinsic!("x86.addcarry.32"),
        _ => intrinsic!("x86.addcarry.64"),
    };
    let pair = call.call(intrinsic, call.module.struct_type(&[Type::I8, call.ty(left)]), &[carry, left, right])?;
    store_second_result(call, pair)
}
