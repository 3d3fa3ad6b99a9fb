//! Folds of SSE4A bit fields, which are in lane 0 of a `<2 x i64>`. Lane 1 of the result is arbitrary, but not poison.

use ir_analysis::{Candidate, Fold, FoldCx};
use ir_core::{CastOp, Intrinsic, Type, Value};

use super::bits::low_bits_mask;

const EXTRQI: Intrinsic = Intrinsic::named("x86.sse4a.extrqi");
const INSERTQI: Intrinsic = Intrinsic::named("x86.sse4a.insertqi");

#[derive(Clone, Copy)]
struct Field {
    len: u64,
    start: u64,
}

impl Field {
    fn new(len: u64, start: u64) -> Field {
        Field { len: if len & 63 == 0 { 64 } else { len & 63 }, start: start & 63 }
    }

    fn from_immediates(cx: &FoldCx<'_>, immediates: &[Value]) -> Option<Field> {
        Some(Field::new(cx.query().get_scalar_bits(immediates[0])?, cx.query().get_scalar_bits(immediates[1])?))
    }

    fn to_immediates(self, cx: &FoldCx<'_>) -> [Value; 2] {
        [self.len, self.start].map(|number| cx.module.const_int(Type::I8, number as i64 & 63))
    }

    fn to_byte_range(self) -> Option<std::ops::Range<u32>> {
        (self.len.is_multiple_of(8) && self.start.is_multiple_of(8))
            .then(|| self.start as u32 / 8..(self.start + self.len) as u32 / 8)
    }
}

fn get_constant_lane(cx: &FoldCx<'_>, vector: Value, index: usize) -> Option<u64> {
    Some(cx.query().get_constant_lane_bits(vector, 1 << index)?[index])
}

fn create_low_lane_constant(cx: &FoldCx<'_>, ty: Type, bits: u64) -> Value {
    cx.module.const_aggregate(ty, &[cx.module.const_int(Type::I64, bits as i64), cx.module.undef(Type::I64)])
}

/// Creates a byte shuffle of `operands`. `select_byte` returns the operand and byte index for each of the low eight
/// bytes. The high eight repeat them, because the operands' high halves may be poison.
fn shuffle_bytes(
    cx: &mut FoldCx<'_>,
    operands: [Value; 2],
    select_byte: impl Fn(u32) -> (usize, u32),
) -> Option<Value> {
    let (ty, bytes) = (cx.ty(operands[0]), cx.module.vector_type(Type::I8, 16));
    let operands = operands.map(|operand| cx.cast(CastOp::Bitcast, operand, bytes));
    let shuffled = cx.create_shuffle_of_lanes(
        (0..16).map(|byte| select_byte(byte % 8)).map(|(operand, byte)| Some((operands[operand], byte))),
    )?;
    Some(cx.cast(CastOp::Bitcast, shuffled, ty))
}

pub(super) fn fold_extract(cx: &mut FoldCx<'_>, call: &Candidate) -> Option<Fold> {
    let (value, number) = (call.args[0], get_constant_lane(cx, call.args[0], 0));
    let field = match call.args[1..] {
        [control] => get_constant_lane(cx, control, 0)
            .zip(get_constant_lane(cx, control, 1))
            .map(|(len, start)| Field::new(len, start)),
        _ => Field::from_immediates(cx, &call.args[1..]),
    };
    let result = match (field, number) {
        (Some(field), _) if field.start + field.len > 64 => cx.module.undef(call.ty),
        (Some(field), Some(number)) => {
            create_low_lane_constant(cx, call.ty, number >> field.start & low_bits_mask(field.len))
        }
        (None, Some(0)) => create_low_lane_constant(cx, call.ty, 0),
        (None, _) => return None,
        (Some(field), None) => match field.to_byte_range() {
            Some(bytes) => {
                let select_byte =
                    |byte| if bytes.start + byte < bytes.end { (0, bytes.start + byte) } else { (1, byte) };
                shuffle_bytes(cx, [value, cx.module.zero(call.ty)], select_byte)?
            }
            None if call.intrinsic == Some(EXTRQI) => return None,
            None => {
                let [len, start] = field.to_immediates(cx);
                cx.intrinsic(EXTRQI, &[], &[value, len, start])
            }
        },
    };
    Fold::replace("X86ExtractField", result)
}

pub(super) fn fold_insert(cx: &mut FoldCx<'_>, call: &Candidate) -> Option<Fold> {
    let (value, inserted) = (call.args[0], call.args[1]);
    let field = match call.args[2..] {
        [] => get_constant_lane(cx, inserted, 1).map(|control| Field::new(control, control >> 8))?,
        _ => Field::from_immediates(cx, &call.args[2..])?,
    };
    let result =
        if field.start + field.len > 64 {
            cx.module.undef(call.ty)
        } else if let Some((old, new)) = get_constant_lane(cx, value, 0).zip(get_constant_lane(cx, inserted, 0)) {
            let mask = low_bits_mask(field.len) << field.start;
            create_low_lane_constant(cx, call.ty, old & !mask | new << field.start & mask)
        } else if let Some(bytes) = field.to_byte_range() {
            shuffle_bytes(cx, [value, inserted], |byte| {
                if bytes.contains(&byte) { (1, byte - bytes.start) } else { (0, byte) }
            })?
        } else if call.intrinsic == Some(INSERTQI) {
            return None;
        } else {
            let [len, start] = field.to_immediates(cx);
            cx.intrinsic(INSERTQI, &[], &[value, inserted, len, start])
        };
    Fold::replace("X86InsertField", result)
}
