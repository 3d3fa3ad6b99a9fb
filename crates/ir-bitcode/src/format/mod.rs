//! The encoding of IR in record fields, shared by the reader and the writer.

pub(crate) mod codes;
pub(crate) mod nodes;
mod numbering;

use ir_core::{
    Align, ApInt, BinaryOp, CastOp, FloatKind, FloatPredicate, InstFlags, IntPredicate, LlvmVersion, Op, Type,
};
pub(crate) use numbering::Numbered;

use crate::bits::{Fields, ParseResult, decode_signed, encode_signed, format_error, require};

pub(crate) const SIGNATURE: [u8; 4] = *b"BC\xC0\xDE";
/// The first field of the wrapper header of Apple's targets. The others are a version, an offset, a size and a CPU
/// type.
pub(crate) const WRAPPER_SIGNATURE: [u8; 4] = 0x0B17_C0DE_u32.to_le_bytes();
/// The width of an abbreviation ID at the top level, in bits.
pub(crate) const TOP_LEVEL_WIDTH: u32 = 2;
/// Since this version of the module block, names are in the string table.
pub(crate) const MODULE_VERSION: u64 = 2;

/// The flag bits in the calling convention field of a `call` or `callbr`.
pub(crate) mod call {
    pub const TAIL: u64 = 1;
    pub const MUST_TAIL: u64 = 1 << 14;
    pub const HAS_TYPE: u64 = 1 << 15;
    pub const NO_TAIL: u64 = 1 << 16;
    pub const HAS_FLAGS: u64 = 1 << 17;
    /// The only flag of an `invoke`, whose calling convention starts at bit 0.
    pub const INVOKE_HAS_TYPE: u64 = 1 << 13;
    /// Precedes a `metadata` operand in an operand bundle.
    pub const METADATA_OPERAND: u64 = 1 << 31;
}

/// The flag bits of an `alloca`, located between the low five and the high three bits of its alignment.
pub(crate) mod alloca {
    pub const INALLOCA: u64 = 1 << 5;
    pub const HAS_TYPE: u64 = 1 << 6;
    pub const SWIFTERROR: u64 = 1 << 7;
}

/// The encoding tag that precedes each attribute of a group.
pub(crate) mod attribute_form {
    pub const FLAG: u64 = 0;
    pub const INT: u64 = 1;
    pub const KEY: u64 = 3;
    pub const KEY_AND_VALUE: u64 = 4;
    pub const TYPE: u64 = 6;
    pub const RANGE: u64 = 7;
    pub const RANGE_LIST: u64 = 8;
}

/// Returns the version byte that LLVM `version` sets in the payload of `memory`. It was zero before `errnomem`.
pub(crate) fn get_memory_version(version: LlvmVersion) -> u64 {
    (if version >= LlvmVersion::V23 { 2 } else { 1 }) << 56
}

/// The `elementwise` bit in the operation field of an `atomicrmw`.
pub(crate) const RMW_ELEMENTWISE: u64 = 32;
/// The code of the first integer predicate. Floating-point predicates start at zero.
pub(crate) const FIRST_INT_PREDICATE: u64 = 32;

/// The types whose record has no fields, with their record codes.
pub(crate) const PRIMITIVE_TYPES: [(u32, Type); 12] = [
    (codes::ty::VOID, Type::VOID),
    (codes::ty::LABEL, Type::LABEL),
    (codes::ty::METADATA, Type::METADATA),
    (codes::ty::TOKEN, Type::TOKEN),
    (codes::ty::X86_AMX, Type::X86_AMX),
    (codes::ty::HALF, Type::HALF),
    (codes::ty::BFLOAT, Type::BFLOAT),
    (codes::ty::FLOAT, Type::FLOAT),
    (codes::ty::DOUBLE, Type::DOUBLE),
    (codes::ty::X86_FP80, Type::float(FloatKind::X86Fp80)),
    (codes::ty::FP128, Type::FP128),
    (codes::ty::PPC_FP128, Type::float(FloatKind::PpcFp128)),
];

/// Encodes `align` as its base-2 logarithm plus one, or zero for `None`.
#[inline]
pub(crate) fn encode_align(align: Option<Align>) -> u64 {
    align.map_or(0, |align| u64::from(align.log2()) + 1)
}

#[inline]
pub(crate) fn decode_align(number: u64) -> ParseResult<Option<Align>> {
    let align = |log2| {
        u32::try_from(log2)
            .ok()
            .and_then(Align::from_log2)
            .ok_or_else(|| format_error!("the alignment 2^{log2} is too large"))
    };
    number.checked_sub(1).map(align).transpose()
}

/// Encodes `op`. A floating-point operation shares the code of the corresponding signed integer operation.
#[inline]
pub(crate) fn encode_binary(op: BinaryOp) -> u64 {
    use BinaryOp::*;
    (if op.is_float() { [Add, Sub, Mul, SDiv, SRem][op as usize - FAdd as usize] } else { op }) as u64
}

#[inline]
pub(crate) fn decode_binary(number: u64, is_float: bool) -> ParseResult<BinaryOp> {
    let (ints, floats) = BinaryOp::ALL.split_at(BinaryOp::FAdd as usize);
    let op = if is_float { floats.iter().find(|&&op| encode_binary(op) == number) } else { ints.get(number as usize) };
    Ok(*op.ok_or_else(|| {
        format_error!(
            "unknown {kind} binary operation {number}",
            kind = if is_float { "floating-point" } else { "integer" }
        )
    })?)
}

/// Decodes `predicate` to an `icmp` or `fcmp` operation.
#[inline]
pub(crate) fn decode_predicate(predicate: u64) -> ParseResult<Op> {
    let op = usize::try_from(predicate).ok().and_then(|index| match index.checked_sub(FIRST_INT_PREDICATE as usize) {
        Some(int_index) => IntPredicate::ALL.get(int_index).copied().map(Op::ICmp),
        None => FloatPredicate::ALL.get(index).copied().map(Op::FCmp),
    });
    op.ok_or_else(|| format_error!("unknown comparison predicate {predicate}"))
}

/// Decodes the unary operation `number`. `fneg` is the only one.
#[inline]
pub(crate) fn decode_unary(number: u64) -> ParseResult<Op> {
    require!(number == 0, "unknown unary operation {number}").map(|()| Op::FNeg)
}

/// Returns the flag that each bit of the flags field of `op` encodes, lowest bit first.
#[inline]
fn get_flag_table(op: &Op) -> &'static [InstFlags] {
    use BinaryOp::*;
    const NNEG_AND_FAST_MATH: &[InstFlags] = &[
        InstFlags::NNEG,
        InstFlags::FAST,
        InstFlags::NNAN,
        InstFlags::NINF,
        InstFlags::NSZ,
        InstFlags::ARCP,
        InstFlags::CONTRACT,
        InstFlags::AFN,
        InstFlags::REASSOC,
    ];
    match op {
        Op::Binary(Add | Sub | Mul | Shl) | Op::Cast(CastOp::Trunc) => &[InstFlags::NUW, InstFlags::NSW],
        Op::Binary(UDiv | SDiv | LShr | AShr) => &[InstFlags::EXACT],
        Op::Binary(Or) => &[InstFlags::DISJOINT],
        Op::Cast(CastOp::ZExt) => &[InstFlags::NNEG],
        Op::Cast(CastOp::UiToFp) => NNEG_AND_FAST_MATH,
        Op::ICmp(_) => &[InstFlags::SAME_SIGN],
        Op::Gep(_) => &[InstFlags::GEP_INBOUNDS, InstFlags::NUSW, InstFlags::NUW],
        _ if op.possible_flags_in_any_version() == InstFlags::FAST => &NNEG_AND_FAST_MATH[1..],
        _ => &[],
    }
}

#[inline]
pub(crate) fn encode_flags(op: &Op, flags: InstFlags) -> u64 {
    if flags.is_empty() {
        return 0;
    }
    get_flag_table(op).iter().rev().fold(0, |bits, &flag| bits << 1 | u64::from(flags.contains(flag)))
}

#[inline]
pub(crate) fn decode_flags(op: &Op, bits: u64) -> ParseResult<InstFlags> {
    if bits == 0 {
        return Ok(InstFlags::empty());
    }
    let table = get_flag_table(op);
    require!(bits >> table.len() == 0, "the flags {bits:#x} of '{opcode}' have an unknown bit", opcode = op.keyword())?;
    Ok(table.iter().enumerate().filter(|&(bit, _)| bits >> bit & 1 == 1).map(|(_, &flag)| flag).collect())
}

/// Encodes `value` as 64-bit words, least significant first and without leading zero words, each by [`encode_signed`].
pub(crate) fn encode_wide(value: &ApInt) -> impl ExactSizeIterator<Item = u64> + use<> {
    let bytes = value.to_le_bytes();
    (0..value.active_bits().div_ceil(64).max(1) as usize).map(move |word| {
        encode_signed(i64::from_le_bytes(std::array::from_fn(|byte| bytes.get(word * 8 + byte).copied().unwrap_or(0))))
    })
}

pub(crate) fn decode_wide(bits: u32, words: &[u64]) -> ApInt {
    let bytes: smallvec::SmallVec<u8, 16> = words.iter().flat_map(|&word| decode_signed(word).to_le_bytes()).collect();
    ApInt::from_le_bytes(bits, &bytes)
}

/// Validates `bits` as the width of an integer type.
pub(crate) fn decode_width(bits: u64) -> ParseResult<u32> {
    let max_bits = ir_core::limits::MAX_INT_BITS;
    require!((1..=max_bits.into()).contains(&bits), "an integer has {bits} bits, expected 1 to {max_bits}")?;
    Ok(bits as u32)
}

/// Appends the two bounds of a range to `fields`, without their bit width.
pub(crate) fn encode_range([low, high]: [ApInt; 2], fields: &mut Vec<u64>) {
    if low.bits() > 64 {
        let (low, high) = (encode_wide(&low), encode_wide(&high));
        fields.push(low.len() as u64 | (high.len() as u64) << 32);
        fields.extend(low.chain(high));
    } else {
        fields.extend([low, high].map(|bound| encode_signed(bound.to_i64().unwrap_or(0))));
    }
}

pub(crate) fn decode_range(bits: u32, fields: &mut Fields<'_>) -> ParseResult<[ApInt; 2]> {
    let lens = if bits > 64 { fields.take()? } else { 1 << 32 | 1 };
    Ok([
        decode_wide(bits, fields.take_slice(lens & 0xffff_ffff)?.0),
        decode_wide(bits, fields.take_slice(lens >> 32)?.0),
    ])
}
