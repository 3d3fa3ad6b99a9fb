//! Mutates one word, number or line of text.

use fastrand::Rng;

use super::{BOUNDARY_VALUES, pick, rearrange};

const TYPES: &str = "i1|i8|i24|i32|i64|i128|ptr|ptr addrspace(1)|half|float|double|x86_fp80|void|token|label|metadata|\
    x86_amx|<2 x i32>|<4 x float>|<2 x ptr>|<vscale x 2 x i64>|{}|{ i32, ptr }|[2 x i8]|target(\"a\")";
const VALUES: [&str; 5] = ["null", "undef", "poison", "zeroinitializer", "!{}"];

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"%@!#$._-".contains(&byte)
}

/// Splits `text` into words and other bytes, each with its trailing spaces.
fn split(text: &[u8]) -> Vec<&[u8]> {
    text.chunk_by(|&a, &b| b == b' ' || is_in_word(a) && is_in_word(b)).collect()
}

pub(super) fn change(input: &[u8], donor: &[u8], rng: &mut Rng) -> Option<Vec<u8>> {
    if rng.u32(0..5) == 0 {
        return change_line(input, donor, rng);
    }
    let (mut tokens, donor_parts) = (split(input), split(donor));
    let index = rng.choice(Vec::from_iter((1..tokens.len()).filter(|&index| is_in_word(tokens[index][0]))))?;
    let (before, old) = (tokens[index - 1], tokens[index]);
    // A token that follows the same token in the donor is likely to be valid here.
    let follows: Vec<&[u8]> = donor_parts.windows(2).filter(|pair| pair[0] == before).map(|pair| pair[1]).collect();
    let similar: Vec<&[u8]> = tokens.iter().copied().filter(|token| token[0] == old[0]).collect();
    let types: Vec<&[u8]> = TYPES.split('|').map(str::as_bytes).collect();
    let new = match old[0] {
        _ if rng.u32(0..3) == 0 => pick(&follows, rng).or(pick(&donor_parts, rng))?.to_vec(),
        b'0'..=b'9' | b'-' if rng.bool() => pick(&BOUNDARY_VALUES, rng)?.to_string().into(),
        b'0'..=b'9' | b'-' => rng.i32(-2..18).to_string().into(),
        b'%' | b'@' | b'!' if rng.u32(0..4) == 0 => pick(&VALUES, rng)?.as_bytes().to_vec(),
        b'%' | b'@' | b'!' | b'#' => pick(&similar, rng)?.to_vec(),
        _ if types.contains(&old.trim_ascii_end()) => pick(&types, rng)?.to_vec(),
        _ => pick(&follows, rng).or(pick(&similar, rng))?.to_vec(),
    };
    let new = [new.trim_ascii_end(), if old.ends_with(b" ") { b" " } else { b"" }].concat();
    match rng.u32(0..10) {
        0 => drop(tokens.remove(index)),
        1 | 2 if old[0].is_ascii_alphabetic() => drop(tokens.splice(index..index, [&new[..], b" "])),
        3 => tokens.iter_mut().filter(|token| **token == old).for_each(|token| *token = &new),
        _ => tokens[index] = &new,
    }
    Some(tokens.concat())
}

/// Reorders the lines of `input` or the comma-separated parts of one line, or inserts one from `donor`.
fn change_line(input: &[u8], donor: &[u8], rng: &mut Rng) -> Option<Vec<u8>> {
    let end = if rng.bool() { b'\n' } else { b',' };
    let [mut parts, donor_parts] = [input, donor].map(|text| Vec::from_iter(text.split_inclusive(|&byte| byte == end)));
    let index = rng.choice(0..parts.len())?;
    if rng.bool() {
        parts.insert(index, pick(&donor_parts, rng)?);
    } else {
        rearrange(&mut parts, index, rng);
    }
    Some(parts.concat())
}
