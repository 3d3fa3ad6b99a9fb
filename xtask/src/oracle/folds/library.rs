//! Generates C library calls. Strings use a small alphabet, so that searches and comparisons often match.

use super::case::Case;
use super::types::{DOUBLE, FLOAT, I8, I32, I64, PTR, Type, Value};

/// The size of a string object, whose last byte is always NUL.
const STRING_SIZE: u32 = 8;

fn create_pointer(text: &str) -> Value {
    Value { ty: PTR, text: text.into() }
}

/// Declares the function `name` with the types of the first `fixed` of `args`, and calls it.
fn call_variadic(case: &mut Case, ty: Type, name: &str, fixed: usize, args: &[&Value]) -> Value {
    let mut params: Vec<String> = args.iter().take(fixed).map(|arg| arg.ty.to_string()).collect();
    params.extend(name.contains("printf").then(|| "...".into()));
    let (params, args) = (params.join(", "), args.iter().map(|arg| arg.to_string()).collect::<Vec<_>>().join(", "));
    case.declare(&format!("declare {ty} @{name}({params})"));
    case.emit(ty, &format!("call {ty} ({params}) @{name}({args})"))
}

fn call(case: &mut Case, ty: Type, name: &str, args: &[&Value]) -> Value {
    call_variadic(case, ty, name, args.len(), args)
}

fn add_string_literal(case: &mut Case, bytes: &[u8]) -> Value {
    let escaped: String = bytes.iter().map(|byte| format!("\\{byte:02x}")).collect();
    case.add_global(&format!("constant [{} x i8] c\"{escaped}\\00\", align 8", bytes.len() + 1))
}

fn generate_constant_string(case: &mut Case) -> Value {
    let alphabet =
        case.pick(&[&[1, 2, 3, 0x81, 0][..], &[1, 2, 3], &[1], &[1, 1, 0], &[10, 13, 32, 1], &[97, 98, 99, 120, 121]]);
    let (len, mut bytes) =
        (case.pick(&[0, 1, 2, 3, STRING_SIZE - 1, STRING_SIZE - 1]), vec![0; STRING_SIZE as usize - 1]);
    bytes[..len as usize].fill_with(|| alphabet[case.rng.usize(..alphabet.len())]);
    add_string_literal(case, &bytes)
}

/// Stores `STRING_SIZE` bytes at `address`: a string that differs between input rows.
fn store_random_string(case: &mut Case, address: &Value) {
    let any = case.add_input(I64);
    let bytes = case.emit_binary("and", &any, &I64.const_int(0x0003_8301_0383_0303));
    case.emit_line(&format!("store {bytes}, {address}"));
}

/// Generates a string with `STRING_SIZE` readable bytes.
fn generate_string(case: &mut Case) -> Value {
    match case.rng.u8(..6) {
        0 | 1 => {
            let buffer = case.add_global(&format!("global [{STRING_SIZE} x i8] zeroinitializer, align 8"));
            store_random_string(case, &buffer);
            buffer
        }
        2 => {
            let (any, a, b) = (case.add_input(I8), generate_constant_string(case), generate_constant_string(case));
            let which = case.emit_binary("icmp slt", &any, &I8.const_int(0));
            case.select(&which, &a, &b)
        }
        _ => generate_constant_string(case),
    }
}

/// Generates a string or a suffix of one.
fn generate_suffix(case: &mut Case) -> Value {
    let (start, index) = (generate_string(case), generate_size(case, STRING_SIZE - 1));
    if case.rng.bool() { start } else { case.emit(PTR, &format!("getelementptr inbounds i8, {start}, {index}")) }
}

/// Generates a `size_t` of at most `limit`.
fn generate_size(case: &mut Case, limit: u32) -> Value {
    if case.rng.u8(..3) > 0 {
        return I64.const_int(case.rng.u32(..=limit).into());
    }
    let (any, mask) = (case.add_input(I64), case.pick(&[1, 3, 7]).min(limit));
    case.emit_binary("and", &any, &I64.const_int(mask.into()))
}

fn generate_character(case: &mut Case) -> Value {
    if case.rng.bool() {
        return I32.const_int(case.pick(&[0, 1, 2, 3, 0x81, 0x100, 0x102, -127, 98]));
    }
    let (any, mask) = (case.add_input(I32), case.pick(&[0x103, 0x183, 0x12f, 0x7b]));
    case.emit_binary("and", &any, &I32.const_int(mask))
}

/// Outputs how the pointer `found` compares, and optionally its offset from `base`.
fn output_pointer(case: &mut Case, found: &Value, base: &Value) {
    let other = case.pick(&[create_pointer("null"), create_pointer("null"), base.clone()]);
    let is_other = case.emit_binary("icmp eq", found, &other);
    case.emit_output(&is_other);
    if case.rng.bool() {
        let [to, from] = [found, base].map(|address| case.cast("ptrtoint", address, I64));
        let (distance, is_null) =
            (case.emit_binary("sub", &to, &from), case.emit_binary("icmp eq", found, &create_pointer("null")));
        let index = case.select(&is_null, &I64.const_int(-1), &distance);
        case.emit_output(&index);
    }
}

/// Outputs `number`, or only whether it is zero.
fn output_number(case: &mut Case, number: &Value) {
    let output =
        if case.rng.bool() { case.emit_binary("icmp ne", number, &number.ty.const_int(0)) } else { number.clone() };
    case.emit_output(&output);
}

pub fn generate_search(case: &mut Case) {
    let names = [
        "strlen", "strnlen", "strchr", "strrchr", "memchr", "memchr", "memrchr", "strstr", "strpbrk", "strspn",
        "strcspn",
    ];
    let name = case.pick(&names);
    let data = if name.starts_with("mem") { generate_string(case) } else { generate_suffix(case) };
    let more = match name {
        "strlen" => vec![],
        "strnlen" => vec![generate_size(case, 12)],
        "strchr" | "strrchr" => vec![generate_character(case)],
        "memchr" | "memrchr" => vec![generate_character(case), generate_size(case, STRING_SIZE)],
        _ => vec![if case.rng.u8(..10) == 0 { data.clone() } else { generate_suffix(case) }],
    };
    let is_number = name.ends_with("len") || name.ends_with("spn");
    let result =
        call(case, if is_number { I64 } else { PTR }, name, &[&data].into_iter().chain(&more).collect::<Vec<_>>());
    if is_number { output_number(case, &result) } else { output_pointer(case, &result, &data) }
}

pub fn generate_comparison(case: &mut Case) {
    let name = case.pick(&["strcmp", "strncmp", "memcmp", "bcmp"]);
    let [a, b] = [(); 2].map(|()| if name.starts_with("str") { generate_suffix(case) } else { generate_string(case) });
    let (b, len) = (
        if case.rng.u8(..10) == 0 { a.clone() } else { b },
        generate_size(case, if name == "strncmp" { 12 } else { STRING_SIZE }),
    );
    let order = call(case, I32, name, &[&a, &b, &len][..if name == "strcmp" { 2 } else { 3 }]);
    let predicates = if name == "bcmp" || case.rng.bool() { &["eq"][..] } else { &["slt", "sgt"] };
    for predicate in predicates {
        let is_true = case.emit_binary(&format!("icmp {predicate}"), &order, &I32.const_int(0));
        case.emit_output(&is_true);
    }
}

/// Allocates output memory that starts with a string.
fn create_destination(case: &mut Case) -> Value {
    let to = case.allocate_output(3 * STRING_SIZE);
    store_random_string(case, &to);
    to
}

pub fn generate_copy(case: &mut Case) {
    let names = [
        "strcpy", "stpcpy", "strcat", "strncpy", "stpncpy", "strncat", "memcpy", "mempcpy", "memmove", "memset",
        "memccpy",
    ];
    let (name, to) = (case.pick(&names), create_destination(case));
    let mut args = match name {
        "strcpy" | "stpcpy" | "strcat" => vec![generate_suffix(case)],
        "strncpy" | "stpncpy" | "strncat" => vec![generate_suffix(case), generate_size(case, 12)],
        "memset" => vec![generate_character(case), generate_size(case, 12)],
        "memccpy" => vec![generate_string(case), generate_character(case), generate_size(case, STRING_SIZE)],
        _ => vec![generate_string(case), generate_size(case, STRING_SIZE)],
    };
    let is_checked = name != "memccpy" && case.rng.u8(..3) == 0;
    if is_checked {
        let unknown = case.add_input(I64);
        let object_sizes = [
            I64.const_int(-1),
            I64.const_int((3 * STRING_SIZE).into()),
            case.emit_binary("or", &unknown, &I64.const_int(32)),
        ];
        args.push(case.pick(&object_sizes));
    }
    let name = if is_checked { format!("__{name}_chk") } else { name.into() };
    let result = call(case, PTR, &name, &[&to].into_iter().chain(&args).collect::<Vec<_>>());
    if case.rng.u8(..4) > 0 {
        output_pointer(case, &result, &to);
    }
}

pub fn generate_print(case: &mut Case) {
    case.declare("@stdout = external global ptr");
    let file = case.emit(PTR, "load ptr, ptr @stdout");
    let format = case.pick(&["", "x", "%%", "%c", "%s", "%s", "%s\n", "line\n", "\n", "two words", "%c%%"]);
    // The driver ends each row with a NUL, so the output must have none.
    let operand = match format {
        "%c" | "%c%%" => {
            let any = generate_character(case);
            Some(case.emit_binary("or", &any, &I32.const_int(0x40)))
        }
        _ => format.contains("%s").then(|| generate_suffix(case)),
    };
    let (format, capacity, string) =
        (add_string_literal(case, format.as_bytes()), generate_size(case, 12), generate_suffix(case));
    let formatted = |case: &mut Case, name, first: &[&Value]| {
        let args: Vec<&Value> = first.iter().copied().chain([&format]).chain(&operand).collect();
        call_variadic(case, I32, name, first.len() + 1, &args)
    };
    let result = match case.rng.u8(..10) {
        0 | 1 => formatted(case, "printf", &[]),
        2 => formatted(case, "fprintf", &[&file]),
        3 => call(case, I32, "puts", &[&string]),
        4 => call(case, I32, "fputs", &[&string, &file]),
        5 => {
            let (data, size, number) =
                (add_string_literal(case, b"data"), generate_size(case, 2), generate_size(case, 2));
            call(case, I64, "fwrite", &[&data, &size, &number, &file])
        }
        kind => {
            let (to, flag, unknown) =
                (create_destination(case), I32.const_int(case.rng.bool().into()), I64.const_int(-1));
            match kind {
                6 => formatted(case, "sprintf", &[&to]),
                7 => formatted(case, "snprintf", &[&to, &capacity]),
                8 => formatted(case, "__sprintf_chk", &[&to, &flag, &unknown]),
                _ => formatted(case, "__snprintf_chk", &[&to, &capacity, &flag, &unknown]),
            }
        }
    };
    if case.rng.u8(..3) == 0 {
        case.emit_output(&result);
    }
}

pub fn generate_conversion(case: &mut Case) {
    let digits = [
        "0",
        "7",
        "19",
        "0x1F",
        "0X",
        "017",
        "z",
        "",
        "9223372036854775807",
        "9223372036854775808",
        "18446744073709551616",
    ];
    let number_text =
        [case.pick(&["", "", " \t", "-", "+", " -"]), case.pick(&digits), case.pick(&["", "", "", " ", "g"])].concat();
    let (string, base) =
        (add_string_literal(case, number_text.as_bytes()), I32.const_int(case.pick(&[0, 0, 2, 8, 10, 10, 16, 36])));
    let names =
        ["strtol", "strtoul", "strtoll", "atol", "abs", "labs", "ffs", "ffsll", "isdigit", "isascii", "toascii"];
    let name = case.pick(&names);
    let result = if name.starts_with("strto") {
        let (slot, has_end_pointer) = (case.emit(PTR, "alloca ptr"), case.rng.bool());
        let result = call(
            case,
            I64,
            name,
            &[&string, &if has_end_pointer { slot.clone() } else { create_pointer("null") }, &base],
        );
        if has_end_pointer {
            let end = case.emit(PTR, &format!("load ptr, {slot}"));
            output_pointer(case, &end, &string);
        }
        result
    } else if name == "atol" {
        call(case, I64, name, &[&string])
    } else {
        let ty = if name.contains('l') { I64 } else { I32 };
        // The minimum integer and non-character values are undefined arguments.
        let (any, is_class) = (case.pick_operand(ty), name.starts_with("is"));
        let x = if is_class {
            case.emit_binary("and", &any, &ty.const_int(0xbf))
        } else {
            case.emit_binary("ashr", &any, &ty.const_int(1))
        };
        let result = call(case, if name == "labs" { I64 } else { I32 }, name, &[&x]);
        if is_class { case.emit_binary("icmp ne", &result, &I32.const_int(0)) } else { result }
    };
    case.emit_output(&result);
}

pub fn generate_math(case: &mut Case) {
    let ty = case.pick(&[FLOAT, DOUBLE]);
    let (any, integer) = (case.pick_operand(ty), case.add_input(I32));
    let (converted, special) =
        (case.cast("sitofp", &integer, ty), ty.const_float(case.pick(&[0.0, -0.0, 0.5, 1.0, -1.0, 2.0, 4.0])));
    let (name, args) = match case.rng.u8(..8) {
        0 => (case.pick(&["fabs", "floor", "ceil", "trunc", "round", "rint", "nearbyint", "sqrt"]), vec![any]),
        1 => ("copysign", vec![any, case.pick_operand(ty)]),
        2 => ("fmod", vec![case.pick(&[any, converted]), special]),
        3 => (case.pick(&["exp2", "log2", "sqrt"]), vec![case.pick(&[converted, special])]),
        4 => ("cos", vec![case.emit(ty, &format!("fneg {converted}"))]),
        5 => ("pow", vec![ty.const_float(case.pick(&[1.0, 2.0])), converted]),
        // Multiply to quiet the base: `pow` of a signalling NaN is a NaN even where every other base yields 1.
        _ => ("pow", vec![case.emit_binary("fmul", &any, &ty.const_float(1.5)), special]),
    };
    let name = format!("{name}{}", if ty == FLOAT { "f" } else { "" });
    let result = call(case, ty, &name, &args.iter().collect::<Vec<_>>());
    case.emit_output(&result);
}
