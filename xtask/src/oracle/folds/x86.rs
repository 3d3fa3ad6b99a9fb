//! Generates cases for x86's vector and bit intrinsics. `widths` lists the vector widths of the processor, in bits.

use super::case::Case;
use super::types::{DOUBLE, FLOAT, I8, I32, I64, Type, Value};

const I16: Type = Type::int(16);

fn get_vector_type(lane: Type, bits: u32) -> Type {
    lane.with_lane_count(bits / lane.bits())
}

fn call(case: &mut Case, ty: Type, name: &str, args: &[&Value]) -> Value {
    case.call(ty, &format!("llvm.x86.{name}"), args)
}

/// Generates an operand, sometimes with inserted lanes that a fold may look through or skip.
fn generate_operand(case: &mut Case, ty: Type) -> Value {
    let mut value = case.pick_operand(ty);
    while case.rng.u8(..4) == 0 {
        let (lane, index) = (case.pick_operand(Type { lanes: None, ..ty }), case.rng.u32(..ty.lanes.unwrap_or(1)));
        value = case.emit(ty, &format!("insertelement {value}, {lane}, i32 {index}"));
    }
    value
}

/// Outputs the vector `value`, or only two of its lanes.
fn output_vector(case: &mut Case, value: &Value) {
    if case.rng.bool() {
        return case.emit_output(value);
    }
    let [first, second] = [(); 2].map(|()| case.rng.u32(..value.ty.lanes.unwrap_or(1)));
    let two_lanes = case.emit(
        value.ty.with_lane_count(2),
        &format!("shufflevector {value}, {value}, <2 x i32> <i32 {first}, i32 {second}>"),
    );
    case.emit_output(&two_lanes);
}

fn call_and_output(case: &mut Case, ty: Type, name: &str, args: &[&Value]) {
    let result = call(case, ty, name, args);
    output_vector(case, &result);
}

/// Selects from the `names` for 128, 256 and 512 bits the one for `bits`.
fn select_by_width(names: [&str; 3], bits: u32) -> &str {
    names[bits.ilog2() as usize - 7]
}

/// Generates a shift count near the lane `width`: constant, or known to be in or out of range.
fn generate_shift_count(case: &mut Case, ty: Type, width: u32) -> Value {
    let (input, width) = (case.add_input(ty), i128::from(width));
    let limit = case.pick(&[width, width + 2, 2]);
    match case.rng.u8(..6) {
        0 => case.emit_binary("and", &input, &ty.const_int(width - 1)),
        1 => case.emit_binary("or", &input, &ty.const_int(width)),
        2 => case.constant(ty),
        3 => {
            let mut masks =
                [width - 1, 0, 0, 0].into_iter().take((64 / ty.bits()) as usize).chain(std::iter::repeat(-1));
            case.emit_binary("and", &input, &ty.constant(|| ty.format_int(masks.next().unwrap_or(-1))))
        }
        _ => ty.constant(|| ty.format_int(case.rng.i128(0..limit))),
    }
}

pub fn generate_shift(case: &mut Case, widths: &[u32]) {
    let (bits, op, kind) = (case.pick(widths), case.pick(&["psll", "psrl", "psra"]), case.pick(&["i", "", "v"]));
    let (lane, letter) = case.pick(&[(I16, "w"), (I32, "d"), (I64, "q")]);
    let is_newer = bits == 512 || (op, letter) == ("psra", "q") || (kind, letter) == ("v", "w");
    let name = match (is_newer, kind, bits) {
        (true, ..) if !widths.contains(&512) => return generate_shift(case, widths),
        (true, ..) => format!("avx512.{op}{kind}.{letter}.{bits}"),
        (_, "v", 256) => format!("avx2.{op}v.{letter}.256"),
        (_, "i" | "", 128) => format!("sse2.{op}{kind}.{letter}"),
        _ => format!("avx2.{op}{kind}.{letter}"),
    };
    let (ty, count_type) = (
        get_vector_type(lane, bits),
        if kind == "i" { I32 } else { get_vector_type(lane, if kind == "v" { bits } else { 128 }) },
    );
    let (value, count) = (generate_operand(case, ty), generate_shift_count(case, count_type, lane.bits()));
    call_and_output(case, ty, &name, &[&value, &count]);
}

pub fn generate_permute(case: &mut Case, widths: &[u32]) {
    let (bits, has_avx512) = (case.pick(widths), widths.contains(&512));
    let (lane, name) = match case.rng.u8(..if has_avx512 { 7 } else { 5 }) {
        0 => (I8, select_by_width(["ssse3.pshuf.b.128", "avx2.pshuf.b", "avx512.pshuf.b.512"], bits).to_owned()),
        1 | 2 => {
            let (lane, suffix) = case.pick(&[(FLOAT, "ps"), (DOUBLE, "pd")]);
            (
                lane,
                select_by_width(["avx.vpermilvar.#", "avx.vpermilvar.#.256", "avx512.vpermilvar.#.512"], bits)
                    .replace('#', suffix),
            )
        }
        3 if bits == 256 => case.pick(&[(I32, "avx2.permd".to_owned()), (FLOAT, "avx2.permps".to_owned())]),
        3 | 4 => {
            let (a, b, control) = (
                case.pick_operand(FLOAT.with_lane_count(4)),
                case.pick_operand(FLOAT.with_lane_count(4)),
                case.rng.i128(0..256),
            );
            let b = case.pick(&[&a, &b]);
            return call_and_output(case, a.ty, "sse41.insertps", &[&a, b, &I8.const_int(control)]);
        }
        5 => {
            let lanes = [(I8, "qi"), (I16, "hi"), (I64, "di"), (DOUBLE, "df"), (I32, "si"), (FLOAT, "sf")];
            let (lane, suffix) = case.pick(&lanes[..2 * (bits.ilog2() as usize - 6)]);
            (lane, format!("avx512.permvar.{suffix}.{bits}"))
        }
        _ => {
            let (lane, suffix) =
                case.pick(&[(I8, "qi"), (I16, "hi"), (I32, "d"), (I64, "q"), (FLOAT, "ps"), (DOUBLE, "pd")]);
            (lane, format!("avx512.vpermi2var.{suffix}.{bits}"))
        }
    };
    let (ty, indices) = (get_vector_type(lane, bits), get_vector_type(Type::int(lane.bits()), bits));
    let (first, second) = (generate_operand(case, ty), generate_operand(case, ty));
    let control = if case.rng.u8(..4) == 0 {
        generate_operand(case, indices)
    } else {
        indices.constant(|| indices.format_int(case.rng.i128(..)))
    };
    call_and_output(case, ty, &name, &[&first, &control, &second][..2 + usize::from(name.contains("i2var"))]);
}

/// Generates a constant mask, or sign-extended booleans of any lane width.
fn generate_mask(case: &mut Case, ty: Type) -> Value {
    let (bits, lane) = (ty.bits() * ty.lanes.unwrap_or(1), case.pick(&[Type::int(ty.bits()), I8, I32, I64]));
    let extended = |case: &mut Case| {
        let numbers = case.add_input(get_vector_type(lane, bits));
        let booleans = case.emit_binary("icmp slt", &numbers, &numbers.ty.const_int(1));
        case.cast("sext", &booleans, numbers.ty)
    };
    let (first, second, op) = (extended(case), extended(case), case.pick(&["and", "or", "xor"]));
    let both = case.emit_binary(op, &first, &second);
    let selected = case.pick(&[first, both, get_vector_type(I8, bits).const_int(0)]);
    if case.rng.bool() { case.constant(ty) } else { case.cast("bitcast", &selected, ty) }
}

pub fn generate_masked(case: &mut Case) {
    let (bits, type_index) = (case.pick(&[128, 256]), case.rng.usize(..3));
    let (ty, is_wide) = (get_vector_type([I8, FLOAT, DOUBLE][type_index], bits), usize::from(bits == 256));
    let (a, b, signs) = (generate_operand(case, ty), generate_operand(case, ty), generate_mask(case, ty));
    let blends = [
        ["sse41.pblendvb", "avx2.pblendvb"],
        ["sse41.blendvps", "avx.blendv.ps.256"],
        ["sse41.blendvpd", "avx.blendv.pd.256"],
    ];
    call_and_output(case, ty, blends[type_index][is_wide], &[&a, &b, &signs]);
    let sign_extractions = [
        ["sse2.pmovmskb.128", "avx2.pmovmskb"],
        ["sse.movmsk.ps", "avx.movmsk.ps.256"],
        ["sse2.movmsk.pd", "avx.movmsk.pd.256"],
    ];
    let top_bits = call(case, I32, sign_extractions[type_index][is_wide], &[&a]);
    case.emit_output(&top_bits);

    let (lane, name) =
        case.pick(&[(FLOAT, "avx.mask#.ps"), (DOUBLE, "avx.mask#.pd"), (I32, "avx2.mask#.d"), (I64, "avx2.mask#.q")]);
    let (ty, name) = (get_vector_type(lane, bits), name.to_owned() + ["", ".256"][is_wide]);
    let (memory, value) = (case.allocate_output(32), case.pick_operand(ty));
    let [stored, loaded] = [(); 2].map(|()| generate_mask(case, ty.with_element(Type::int(lane.bits()))));
    case.call_void(&format!("llvm.x86.{}", name.replace('#', "store")), &[&memory, &stored, &value]);
    call_and_output(case, ty, &name.replace('#', "load"), &[&memory, &loaded]);
}

pub fn generate_arithmetic(case: &mut Case, widths: &[u32]) {
    let (from, to, names) = case.pick(&[
        (I16, I8, ["sse2.packsswb.128", "avx2.packsswb", "avx512.packsswb.512"]),
        (I16, I8, ["sse2.packuswb.128", "avx2.packuswb", "avx512.packuswb.512"]),
        (I32, I16, ["sse2.packssdw.128", "avx2.packssdw", "avx512.packssdw.512"]),
        (I32, I16, ["sse41.packusdw", "avx2.packusdw", "avx512.packusdw.512"]),
        (I16, I16, ["sse2.pmulh.w", "avx2.pmulh.w", "avx512.pmulh.w.512"]),
        (I16, I16, ["sse2.pmulhu.w", "avx2.pmulhu.w", "avx512.pmulhu.w.512"]),
        (I16, I16, ["ssse3.pmul.hr.sw.128", "avx2.pmul.hr.sw", "avx512.pmul.hr.sw.512"]),
        (I16, I32, ["sse2.pmadd.wd", "avx2.pmadd.wd", "avx512.pmaddw.d.512"]),
        (I8, I16, ["ssse3.pmadd.ub.sw.128", "avx2.pmadd.ub.sw", "avx512.pmaddubs.w.512"]),
    ]);
    let bits = case.pick(widths);
    let [a, b] = [(); 2].map(|()| {
        let (ty, limit) = (get_vector_type(from, bits), case.pick(&[1, 0xff, 0x1ff, 0x8000]));
        let any = generate_operand(case, ty);
        match case.rng.u8(..4) {
            0 => any,
            1 => case.emit_binary("and", &any, &ty.const_int(limit)),
            _ => case.constant(ty),
        }
    });
    call_and_output(case, get_vector_type(to, bits), select_by_width(names, bits), &[&a, &b]);
}

pub fn generate_logic(case: &mut Case) {
    let (bits, (lane, letter)) = (case.pick(&[128, 256, 512]), case.pick(&[(I32, "d"), (I64, "q")]));
    let ty = get_vector_type(lane, bits);
    let choices = [case.add_input(ty), case.add_input(ty), case.pick_operand(ty), case.constant(ty)];
    for _ in 0..8 {
        let ([a, b, third], table) = ([(); 3].map(|()| case.pick(&choices)), case.rng.i128(0..256));
        call_and_output(
            case,
            ty,
            &format!("avx512.pternlog.{letter}.{bits}"),
            &[&a, &b, &third, &I32.const_int(table)],
        );
    }
}

/// Generates the operations on lane 0 that require at most AVX.
pub fn generate_scalar(case: &mut Case) {
    let (ty, unit, s, p) =
        case.pick(&[(FLOAT.with_lane_count(4), "sse", "ss", "ps"), (DOUBLE.with_lane_count(2), "sse2", "sd", "pd")]);
    let (a, b, op) = (generate_operand(case, ty), generate_operand(case, ty), case.pick(&["min", "max"]));
    call_and_output(case, ty, &format!("{unit}.{op}.{s}"), &[&a, &b]);
    call_and_output(case, ty, &format!("sse3.addsub.{p}"), &[&a, &b]);
    call_and_output(case, ty, &format!("sse41.round.{s}"), &[&a, &b, &I32.const_int(9)]);
    let ((to, suffix), stem, test) =
        (case.pick(&[(I32, ""), (I64, "64")]), case.pick(&["cvt", "cvtt"]), case.pick(&["comilt", "ucomieq"]));
    for result in [
        call(case, to, &format!("{unit}.{stem}{s}2si{suffix}"), &[&a]),
        call(case, I32, &format!("{unit}.{test}.{s}"), &[&a, &b]),
    ] {
        case.emit_output(&result);
    }
    let ([x, y], halves) =
        ([(); 2].map(|()| generate_operand(case, I64.with_lane_count(2))), case.pick(&[0, 1, 16, 17]));
    call_and_output(case, x.ty, "pclmulqdq", &[&x, &y, &I8.const_int(halves)]);
}

pub fn generate_rounded(case: &mut Case) {
    let (lane, s, p) = case.pick(&[(FLOAT, "ss", "ps"), (DOUBLE, "sd", "pd")]);
    let (op, mode) = (case.pick(&["add", "sub", "mul", "div"]), I32.const_int(case.pick(&[4, 4, 9, 11])));
    let [a, b] = [(); 2].map(|()| generate_operand(case, get_vector_type(lane, 512)));
    call_and_output(case, a.ty, &format!("avx512.{op}.{p}.512"), &[&a, &b, &mode]);
    let ([a, b, fallback], mask) =
        ([(); 3].map(|()| generate_operand(case, get_vector_type(lane, 128))), case.pick_operand(I8));
    call_and_output(case, a.ty, &format!("avx512.mask.{op}.{s}.round"), &[&a, &b, &fallback, &mask, &mode]);
    let (to, name) = case.pick(&[(I32, "vcvt#2usi32"), (I64, "vcvt#2si64"), (I32, "cvtt#2si"), (I64, "cvtt#2usi64")]);
    let mode = if name.starts_with('v') { mode } else { I32.const_int(4) };
    let integer = call(case, to, &format!("avx512.{}", name.replace('#', s)), &[&a, &mode]);
    case.emit_output(&integer);
}

pub fn generate_bits(case: &mut Case) {
    let (ty, name) = (case.pick(&[I32, I64]), case.pick(&["bextr", "bzhi", "pext", "pdep"]));
    let (value, [start, len]) = (case.pick_operand(ty), [(); 2].map(|()| case.rng.i128(0..70)));
    let controls = [case.constant(ty), ty.const_int(start | len << 8), ty.const_int(((1 << (len % 50)) - 1) << start)];
    let control = case.pick(&controls);
    let result = call(case, ty, &format!("bmi.{name}.{}", ty.bits()), &[&value, &control]);
    case.emit_output(&result);
    let (pair, carry) = (format!("{{ i8, {ty} }}"), case.pick(&[0, 0, 2]));
    let sum = case.emit_named(&format!("call {pair} @llvm.x86.addcarry.{}(i8 {carry}, {value}, {result})", ty.bits()));
    for (index, field) in [I8, ty].into_iter().enumerate() {
        let field = case.emit(field, &format!("extractvalue {pair} {sum}, {index}"));
        case.emit_output(&field);
    }
}

/// Only fields within the low lane, and only that lane, are defined.
pub fn generate_fields(case: &mut Case) {
    let (ty, step) = (I64.with_lane_count(2), case.pick(&[1, 8]));
    let start = case.rng.i128(0..64 / step) * step;
    let len = case.rng.i128(1..=(64 - start) / step) * step;
    let ([a, b], [len, start]) = (
        [(); 2].map(|()| generate_operand(case, ty)),
        [len, start].map(|number| number % 64 + 64 * case.rng.i128(0..4)),
    );
    let result = match case.rng.u8(..4) {
        0 => call(case, ty, "sse4a.extrqi", &[&a, &I8.const_int(len), &I8.const_int(start)]),
        1 => call(case, ty, "sse4a.insertqi", &[&a, &b, &I8.const_int(len), &I8.const_int(start)]),
        2 => {
            let control = case.cast("bitcast", &ty.const_int(len | start << 8), I8.with_lane_count(16));
            call(case, ty, "sse4a.extrq", &[&a, &control])
        }
        _ => {
            let both = case.emit(ty, &format!("insertelement {b}, i64 {}, i32 1", len | start << 8));
            call(case, ty, "sse4a.insertq", &[&a, &both])
        }
    };
    let low = case.emit(I64, &format!("extractelement {result}, i32 0"));
    case.emit_output(&low);
}
