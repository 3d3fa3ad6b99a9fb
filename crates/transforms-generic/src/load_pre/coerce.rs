//! Coercion of an available value to the type of a load.

use ir_analysis::{AvailableValue, Query};
use ir_core::{BinaryOp, Builder, CastOp, Editor, InsertPoint, Inst, Intrinsic, Md, Op, Type, Value};
use ir_transform_utils::merge_for_replacement;

/// Returns the value that `load` reads from `source`. New instructions are inserted at `position`.
pub(super) fn materialize(editor: &mut Editor<'_>, load: Inst, source: AvailableValue, position: InsertPoint) -> Value {
    let ty = editor.result_type(load);
    for &access in source.accesses() {
        if matches!(editor.op(access), Op::Load(_)) {
            merge_for_replacement(editor, access, load);
        }
    }
    let location = if position == InsertPoint::Before(load) { editor.location(load) } else { Md::NULL };
    let mut builder = Builder::new(editor.reborrow(), position, location);
    match source {
        AvailableValue::Constant(_, value) => value,
        AvailableValue::Access(access, offset) => extract_from_access(&mut builder, access, offset, ty),
        AvailableValue::Fill(memset) => {
            let (module, byte) = (builder.module, builder.operand(memset, 2));
            let size = module.store_size(ty) as usize;
            let wide = Type::int(8 * size as u32);
            let mut bits = builder.cast(CastOp::ZExt, byte, wide);
            if size > 1 {
                bits = builder.binary(BinaryOp::Mul, bits, module.number_from_bytes(wide, &vec![1; size]));
            }
            extract_bytes(&mut builder, bits, 0, ty)
        }
        AvailableValue::Select(select, arms) => {
            let [if_true, if_false] = arms.map(|access| extract_from_access(&mut builder, access, 0, ty));
            let condition = builder.operand(select, 0);
            builder.select(condition, if_true, if_false)
        }
    }
}

fn extract_from_access(builder: &mut Builder<'_>, access: Inst, offset: u64, ty: Type) -> Value {
    let value = if matches!(builder.op(access), Op::Store(_)) { builder.operand(access, 0) } else { access.into() };
    extract_bytes(builder, value, offset, ty)
}

/// Returns the result of a load of `ty` at the byte `offset` in the stored `value`.
fn extract_bytes(builder: &mut Builder<'_>, value: Value, offset: u64, ty: Type) -> Value {
    let (module, source) = (builder.module, builder.ty(value));
    if source == ty && offset == 0 {
        return value;
    } else if module.is_zero(value) {
        return module.zero(ty);
    } else if source.is_scalable_vector() && !ty.is_scalable_vector() {
        return match ty.is_vector() {
            true => builder
                .call_intrinsic(Intrinsic::VECTOR_EXTRACT, &[ty, source], &[value, module.zero(Type::I64)])
                .into(),
            false => builder.extract_element(value, 0),
        };
    } else if let Some(folded) = Query::of(builder).fold_load_from_constant(value, offset, ty) {
        return folded;
    } else if module.size_in_bits(source) == module.size_in_bits(ty) {
        return convert_bits(builder, value, ty);
    }
    let (value, offset) = extract_loaded_lanes(builder, value, offset, ty);
    let source = builder.ty(value);
    if module.size_in_bits(source) == module.size_in_bits(ty) {
        return convert_bits(builder, value, ty);
    }
    let integer = |ty| Type::int(module.size_in_bits(ty) as u32);
    let is_big_endian = module.layout().is_big_endian();
    let shift = if is_big_endian { module.store_size(source) - module.store_size(ty) - offset } else { offset };
    let mut bits = convert_bits(builder, value, integer(source));
    if shift > 0 {
        bits = builder.binary_imm(BinaryOp::LShr, bits, 8 * shift as i64);
    }
    bits = builder.cast(CastOp::Trunc, bits, integer(ty));
    convert_bits(builder, bits, ty)
}

/// Returns a value that contains the loaded bytes of `value`, and their offset in it. Poison in a lane that the load
/// does not read must not propagate to the lanes that it reads.
fn extract_loaded_lanes(builder: &mut Builder<'_>, value: Value, offset: u64, ty: Type) -> (Value, u64) {
    let module = builder.module;
    let Some(vector) = module.as_vector(builder.ty(value)) else { return (value, offset) };
    let (lane, start, len) = (module.size_in_bits(vector.element), 8 * offset, module.size_in_bits(ty));
    let (first, last) = ((start / lane) as u32, ((start + len - 1) / lane) as u32);
    if lane % 8 == 0 && first == last {
        (builder.extract_element(value, first), offset % (lane / 8))
    } else if lane % 8 == 0 && (start % lane == 0 && len % lane == 0 || !ty.is_vector()) {
        let poison = module.poison(builder.ty(value));
        (builder.shuffle(value, poison, (first..=last).map(Some)), offset % (lane / 8))
    } else {
        (builder.freeze(value), offset)
    }
}

/// Converts `value` to the type `ty`, which has the same size in bits.
fn convert_bits(builder: &mut Builder<'_>, value: Value, ty: Type) -> Value {
    let (module, source) = (builder.module, builder.ty(value));
    if source == ty {
        return value;
    }
    let as_integers = |ty| if module.scalar_type(ty).is_ptr() { module.int_ptr_type(ty) } else { ty };
    let value = builder.cast(CastOp::PtrToInt, value, as_integers(source));
    let value = builder.cast(CastOp::Bitcast, value, as_integers(ty));
    builder.cast(CastOp::IntToPtr, value, ty)
}
