//! Folds of pack, multiply and ternary logic intrinsics on integer vectors.

use ir_analysis::{ALL_LANES, Candidate, Fold, FoldCx, Lanes};
use ir_core::{BinaryOp, Value};

use super::BLOCK_BITS;

fn sign_extend(bits: u64, width: u32) -> i64 {
    (bits << (64 - width)) as i64 >> (64 - width)
}

/// Returns the operand index and the source lane of result `lane` of a pack whose source lanes have `width` bits.
fn get_pack_source(lane: u32, width: u32) -> (usize, u32) {
    let block = BLOCK_BITS / width;
    ((lane / block % 2) as usize, lane / (2 * block) * block + lane % block)
}

/// Returns the lanes of the pack's `operand` that the `result` lanes demand. An operand has `len` lanes of `width`
/// bits.
pub(super) fn get_demanded_pack_lanes(len: u32, width: u32, operand: usize, result: Lanes) -> Lanes {
    let sources = (0..2 * len).filter(|lane| result >> lane & 1 == 1).map(|lane| get_pack_source(lane, width));
    sources.filter(|source| source.0 == operand).fold(0, |lanes, (_, lane)| lanes | 1 << lane)
}

pub(super) fn fold_pack(cx: &mut FoldCx<'_>, call: &Candidate, is_signed: bool) -> Option<Fold> {
    let (query, demanded) = (cx.query(), cx.demanded_lanes());
    let (len, width) = query.get_lane_shape(call.args[0]);
    let numbers = |operand| {
        query.get_constant_lane_bits(call.args[operand], get_demanded_pack_lanes(len, width, operand, demanded))
    };
    let (operands, count) = ([numbers(0)?, numbers(1)?], 1i64 << (width / 2));
    let least = if is_signed { -count / 2 } else { 0 };
    let clamped = |(operand, lane): (usize, u32)| {
        sign_extend(operands[operand][lane as usize], width).clamp(least, least + count - 1)
    };
    Fold::replace(
        "X86Pack",
        query.create_constant_vector(call.ty, (0..2 * len).map(|lane| clamped(get_pack_source(lane, width)) as u64)),
    )
}

/// How the lane products of two vectors form the result.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Product {
    HighSigned,
    HighUnsigned,
    HighRounded,
    PairsWrapping,
    /// The first operand is unsigned.
    PairsSaturating,
}

impl Product {
    pub(super) fn get_demanded_lanes(self, result: Lanes) -> Lanes {
        match self {
            Product::PairsWrapping | Product::PairsSaturating => {
                (0..32).fold(0, |lanes, lane| lanes | ((result >> lane & 1) * 0b11) << (2 * lane))
            }
            _ => result,
        }
    }

    fn evaluate(self, a: &[u64], b: &[u64], lane: usize) -> i64 {
        let words = |lane: usize| sign_extend(a[lane], 16) * sign_extend(b[lane], 16);
        let bytes = |lane: usize| a[lane] as i64 * sign_extend(b[lane], 8);
        match self {
            Product::HighSigned => words(lane) >> 16,
            Product::HighUnsigned => ((a[lane] * b[lane]) >> 16) as i64,
            Product::HighRounded => (words(lane) + 0x4000) >> 15,
            Product::PairsWrapping => words(2 * lane) + words(2 * lane + 1),
            Product::PairsSaturating => (bytes(2 * lane) + bytes(2 * lane + 1)).clamp(i16::MIN.into(), i16::MAX.into()),
        }
    }
}

pub(super) fn fold_multiply(cx: &mut FoldCx<'_>, call: &Candidate, product: Product) -> Option<Fold> {
    let (query, zero, source_lanes) =
        (cx.query(), cx.module.zero(call.ty), product.get_demanded_lanes(cx.demanded_lanes()));
    let numbers = [0, 1].map(|operand| query.get_constant_lane_bits(call.args[operand], source_lanes));
    let is_high_half_zero = || {
        let [a, b] = [0, 1].map(|operand| query.known_bits(call.args[operand]).max().low_u64());
        a * b < 1 << 16 && (product == Product::HighUnsigned || product == Product::HighSigned && a | b < 1 << 15)
    };
    let result = if numbers.iter().flatten().any(|lanes| lanes.iter().all(|&lane| lane == 0)) || is_high_half_zero() {
        zero
    } else if let [Some(a), Some(b)] = &numbers {
        let len = query.get_lane_shape(zero).0 as usize;
        query.create_constant_vector(call.ty, (0..len).map(|lane| product.evaluate(a, b, lane) as u64))
    } else {
        let one = [0, 1].into_iter().find(|&operand| query.is_int(call.args[operand], 1))?;
        (product == Product::HighSigned).then(|| cx.binary_imm(BinaryOp::AShr, call.args[1 - one], 15))?
    };
    Fold::replace("X86Multiply", result)
}

/// The truth tables that select each of the three operands of `pternlog`.
const OPERAND_TABLES: [u8; 3] = [0xf0, 0xcc, 0xaa];

fn apply_table(table: u8, operands: [u64; 3]) -> u64 {
    let term = |row: u8| {
        (0..3).fold(u64::MAX, |all, i| all & if row >> (2 - i) & 1 == 1 { operands[i] } else { !operands[i] })
    };
    (0..8).filter(|row| table >> row & 1 == 1).fold(0, |any, row| any | term(row))
}

/// Folds a `pternlog` whose truth table needs at most one instruction after substituting the constant operands.
pub(super) fn fold_logic(cx: &mut FoldCx<'_>, call: &Candidate) -> Option<Fold> {
    let (query, table) = (cx.query(), cx.query().get_scalar_bits(call.args[3])? as u8);
    let (len, width) = query.get_lane_shape(call.args[0]);
    let numbers = [0, 1, 2].map(|operand| query.get_constant_lane_bits(call.args[operand], ALL_LANES));
    let mut variables =
        call.args[..3].iter().zip(&numbers).filter(|(_, lanes)| lanes.is_none()).map(|(&value, _)| value);
    // Evaluates the table with each variable operand set to the bits that `choose` returns for it.
    let evaluate_with = |choose: &dyn Fn(Value) -> u64| {
        let operand =
            |index: usize, lane| numbers[index].as_ref().map_or_else(|| choose(call.args[index]), |lanes| lanes[lane]);
        let lane = |lane| apply_table(table, [0, 1, 2].map(|index| operand(index, lane))) & (u64::MAX >> (64 - width));
        query.create_constant_vector(call.ty, (0..len as usize).map(lane))
    };
    let Some(first) = variables.next() else { return Fold::replace("X86TernaryLogic", evaluate_with(&|_| 0)) };
    let used = [first].into_iter().chain(variables).filter(|&variable| {
        let tables = |flip: u64| {
            [0, 1, 2].map(|i| u64::from(OPERAND_TABLES[i]) ^ if call.args[i] == variable { flip } else { 0 })
        };
        apply_table(table, tables(0)) as u8 != apply_table(table, tables(0xff)) as u8
    });
    let mut used: smallvec::SmallVec<Value, 3> = used.collect();
    used.dedup();
    let [a, b] = match *used {
        [] => return Fold::replace("X86TernaryLogic", evaluate_with(&|_| 0)),
        [only] => [only; 2],
        [a, b] => [a, b],
        [a, b, c] if a == c => [a, b],
        _ => return None,
    };
    let all = |on: bool| if on { u64::MAX } else { 0 };
    let rows = [[false, false], [true, false], [false, true], [true, true]]
        .map(|[x, y]| evaluate_with(&|v| all(if v == a { x } else { y })));
    let (zero, ones) = (cx.module.zero(call.ty), cx.module.const_int(call.ty, -1));
    let (op, right) = match rows {
        [off, on, ..] if a == b && off == zero => (BinaryOp::And, on),
        [off, on, ..] if a == b && on == ones => (BinaryOp::Or, off),
        [off, on, ..] if a == b && on == cx.not(off) => (BinaryOp::Xor, off),
        _ if rows == [zero, zero, zero, ones] => (BinaryOp::And, b),
        _ if rows == [zero, ones, ones, ones] => (BinaryOp::Or, b),
        _ if rows == [zero, ones, ones, zero] => (BinaryOp::Xor, b),
        _ => return None,
    };
    Fold::replace("X86TernaryLogic", cx.binary(op, a, right))
}
