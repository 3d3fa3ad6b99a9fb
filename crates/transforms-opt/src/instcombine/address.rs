//! Folds of `getelementptr`, and of differences and comparisons of addresses with a common base.
//!
//! A canonical `getelementptr` has one index, of the index type, and the source element type `i8` or `[N x i8]`.

use ir_analysis::{Fold, FoldCx, Query};
use ir_core::BinaryOp::*;
use ir_core::{ApInt, CastOp, Inst, InstFlags, IntPredicate, Op, Type, Value};
use smallvec::SmallVec;

use super::emit::{EXACT, Emit, NO_FLAGS, NSW, NUW, select_flags};
use super::flags::add_flags;
use super::patterns::{BinaryInst, Patterns, compute_checked, get_no_wrap_flag, make_signed, resize_int};

/// The maximum number of `getelementptr`s between an address and the common base.
const MAX_CHAIN_LENGTH: usize = 4;
/// A `getelementptr` with more indices is not split.
const MAX_INDICES: usize = 16;
const INBOUNDS: InstFlags = InstFlags::GEP_INBOUNDS;

/// Returns the integer type that holds both the address and the offsets of the scalar, integral `pointer`.
pub(super) fn get_address_type(q: Query<'_>, pointer: Value) -> Option<Type> {
    let (layout, space) = (q.module.layout(), q.ty(pointer).address_space()?);
    let bits: u32 = layout.pointer_bits(space);
    (!layout.is_non_integral(space) && layout.index_bits(space) == bits).then(|| Type::int(bits))
}

/// Matches a canonical scalar `getelementptr` instruction, and returns its base, index and stride.
fn match_canonical_gep(q: Query<'_>, pointer: Value) -> Option<(Value, Value, u64)> {
    let (Op::Gep(source), &[base, index]) = q.function.defining_op(pointer)? else { return None };
    let index_bits: u32 = q.module.layout().index_bits(q.ty(pointer).address_space()?);
    let stride: u64 = match source {
        Type::I8 => 1,
        _ if source.is_array()
            && q.module.element_type(source, 0) == Some(Type::I8)
            && q.module.as_int(index).is_none() =>
        {
            q.module.element_count(source).filter(|&count| count > 1)?
        }
        _ => return None,
    };
    (q.ty(index) == Type::int(index_bits)).then_some((base, index, stride))
}

pub(super) fn fold_gep(cx: &mut FoldCx<'_>, inst: Inst, source: Type) -> Option<Fold> {
    let (q, flags) = (cx.query(), cx.flags(inst));
    let Some((base, index, stride)) = match_canonical_gep(q, inst.into()) else {
        return canonicalize_gep(cx, inst, source);
    };
    if let Some(offset) = q.int(index) {
        if let Some((inner_base, inner_index, 1)) = match_canonical_gep(q, base)
            && let Some(inner_offset) = q.int(inner_index)
        {
            // Two `nusw` offsets may have a sum that overflows, unless both addresses are in one object.
            let common: InstFlags = flags & q.flags(base);
            let is_inbounds: bool =
                common.contains(INBOUNDS) && compute_checked(Add, true, &inner_offset, &offset).is_some();
            let sum: Value = q.module.const_apint(&inner_offset + &offset);
            return Fold::replace(
                "MergedOffsets",
                cx.gep(Type::I8, select_flags(is_inbounds, INBOUNDS) | common & NUW, inner_base, &[sum]),
            );
        }
        return add_flags(cx, inst, select_flags(flags.contains(InstFlags::NUSW) && !offset.is_negative(), NUW));
    } else if let Some((bytes, divisor, signed)) = q.match_quotient(index)
        && q.flags(index).contains(EXACT)
        && divisor.to_u64() == Some(stride)
        && !divisor.is_negative()
    {
        let flags: InstFlags = if signed { flags - NUW } else { flags };
        return Fold::replace("ByteOffset", cx.gep(Type::I8, flags, base, &[bytes]));
    }
    let is_non_negative: bool = q.cast(CastOp::ZExt, index).is_some();
    if let Some(fold) = split_index_offset(cx, inst, source, stride) {
        return Some(fold);
    }
    add_flags(cx, inst, select_flags(flags.contains(InstFlags::NUSW) && is_non_negative, NUW))
}

/// &p[x + C] -> &p[x] + C * stride, which addressing modes absorb. The sum may be extended if it does not wrap.
fn split_index_offset(cx: &mut FoldCx<'_>, inst: Inst, source: Type, stride: u64) -> Option<Fold> {
    let (q, base, index) = (cx.query(), cx.operand(inst, 0), cx.operand(inst, 1));
    let (sum, signed) = q.match_extension(index).unwrap_or((index, false));
    let (x, offset, sum_flags) = q.match_offset(sum).filter(|_| q.has_one_use(index) && q.has_one_use(sum))?;
    let signed: bool = signed || !sum_flags.contains(NUW) && q.flags(index).contains(InstFlags::NNEG);
    (sum == index || sum_flags.contains(get_no_wrap_flag(signed))).then_some(())?;
    // The intermediate address is only known to be in bounds if both terms are non-negative.
    let is_monotonic: bool = !signed && sum_flags.contains(NUW) && cx.flags(inst).contains(NUW);
    let flags: InstFlags = select_flags(is_monotonic, cx.flags(inst));
    let (ty, bits) = (q.ty(index), q.width(index));
    let bytes: Value = q.module.const_apint(&resize_int(&offset, bits, signed) * &ApInt::new(bits, stride));
    let variable: Value = cx.resize(x, ty, signed);
    let element: Value = cx.gep(source, flags, base, &[variable]);
    Fold::replace("SplitIndex", cx.gep(Type::I8, flags, element, &[bytes]))
}

/// Splits `inst` into canonical `getelementptr`s. Its flags constrain each partial sum, so every part keeps them.
fn canonicalize_gep(cx: &mut FoldCx<'_>, inst: Inst, source: Type) -> Option<Fold> {
    let (module, flags) = (cx.module, cx.flags(inst));
    let bits: u32 = module.layout().index_bits(cx.ty(inst).address_space()?);
    let (&base, indices) = cx.operands(inst).split_first().filter(|found| found.1.len() <= MAX_INDICES)?;
    let terms: SmallVec<(Value, u64), 4> = module.gep_terms(source, indices).collect::<Option<_>>()?;
    let is_representable = |&(index, stride): &(Value, u64)| {
        cx.ty(index).int_bits().is_some_and(|index_bits| index_bits <= bits.max(8))
            && stride.checked_shr(bits - 1).unwrap_or(0) == 0
    };
    (bits >= 8 && terms.iter().all(is_representable)).then_some(())?;
    let mut pointer: Value = base;
    // Adjacent non-negative constants are added here, which saves creating an instruction for each.
    let mut offset: ApInt = ApInt::zero(bits);
    for (index, stride) in terms.into_iter().filter(|term| term.1 != 0) {
        let bytes: Option<ApInt> = module.as_int(index).map(|index| &index.sext(bits) * &ApInt::new(bits, stride));
        let sum = bytes.as_ref().filter(|bytes| !bytes.is_negative()).map(|bytes| &offset + bytes);
        if let Some(sum) = sum.filter(|sum| !sum.is_negative()) {
            offset = sum;
            continue;
        }
        let pending: ApInt = std::mem::replace(&mut offset, ApInt::zero(bits));
        pointer = cx.gep(Type::I8, flags, pointer, &[module.const_apint(pending)]);
        let (element, index) = match bytes {
            Some(bytes) => (Type::I8, module.const_apint(bytes)),
            None if stride == 1 => (Type::I8, cx.resize(index, Type::int(bits), true)),
            None => (module.array_type(Type::I8, stride), cx.resize(index, Type::int(bits), true)),
        };
        pointer = cx.gep(element, flags, pointer, &[index]);
    }
    Fold::replace("CanonicalAddress", cx.gep(Type::I8, flags, pointer, &[module.const_apint(offset)]))
}

/// The `getelementptr`s that lead from a base to an address, last first.
type Chain = SmallVec<Value, { MAX_CHAIN_LENGTH + 1 }>;

/// Returns the chains from the nearest common base to `left` and `right`, if computing their offsets is cheap.
fn find_common_base(q: Query<'_>, left: Value, right: Value) -> Option<[Chain; 2]> {
    let [mut first, mut second]: [Chain; 2] = [left, right].map(|pointer| {
        let bases = std::iter::successors(Some(pointer), |&pointer| match_canonical_gep(q, pointer).map(|gep| gep.0));
        bases.take(MAX_CHAIN_LENGTH + 1).collect()
    });
    let (first_length, second_length) = first
        .iter()
        .enumerate()
        .find_map(|(index, base)| Some((index, second.iter().position(|other| other == base)?)))?;
    first.truncate(first_length);
    second.truncate(second_length);
    let count_variables = |chain: &Chain| {
        chain.iter().filter(|&&gep| match_canonical_gep(q, gep).is_some_and(|gep| !gep.1.is_constant())).count()
    };
    (count_variables(&first) <= 1 && count_variables(&second) <= 1).then_some([first, second])
}

fn intersect_flags(q: Query<'_>, chain: &[Value]) -> InstFlags {
    chain.iter().fold(INBOUNDS | NUW, |flags, &gep| flags & q.flags(gep))
}

/// Computes the byte offset of `chain` in the address type `ty`. `known_flags` hold in addition to those of `chain`.
fn emit_offset(cx: &mut FoldCx<'_>, chain: &[Value], ty: Type, known_flags: InstFlags) -> Option<Value> {
    let common: InstFlags = intersect_flags(cx.query(), chain) | known_flags;
    let flags: InstFlags = common & NUW | select_flags(common.contains(INBOUNDS), NSW);
    chain.iter().rev().try_fold(cx.module.zero(ty), |sum, &gep| {
        let (_, index, stride) = match_canonical_gep(cx.query(), gep)?;
        let stride: ApInt = Some(ApInt::new(ty.int_bits()?, stride)).filter(|stride| !stride.is_negative())?;
        let bytes: Value = cx.emit_binary_int(Mul, flags, index, stride);
        Some(cx.binary_with(Add, flags, bytes, sum))
    })
}

/// ptrtoint(p + a) - ptrtoint(p + b) -> a - b
pub(super) fn fold_pointer_difference(cx: &mut FoldCx<'_>, sub: &BinaryInst) -> Option<Fold> {
    let q = cx.query();
    let match_address = |value: Value| q.cast(CastOp::PtrToInt, value).or_else(|| q.cast(CastOp::PtrToAddr, value));
    let (left, right) = (match_address(sub.left)?, match_address(sub.right)?);
    (get_address_type(q, left) == Some(sub.ty)).then_some(())?;
    let [first, second] = find_common_base(q, left, right)?;
    // An in-bounds offset that gives no lower address is non-negative.
    let is_single_inbounds: bool = second.is_empty() && first.len() == 1 && q.flags(left).contains(INBOUNDS);
    let known_flags: InstFlags = select_flags(is_single_inbounds, sub.flags & NUW);
    let (a, b) = (emit_offset(cx, &first, sub.ty, known_flags)?, emit_offset(cx, &second, sub.ty, NO_FLAGS)?);
    Fold::replace("PointerDifference", cx.binary_with(Sub, NO_FLAGS, a, b))
}

pub(super) fn fold_pointer_comparison(
    cx: &mut FoldCx<'_>,
    predicate: IntPredicate,
    left: Value,
    right: Value,
) -> Option<Fold> {
    let q = cx.query();
    let ty: Type = get_address_type(q, left)?;
    let match_integer = |pointer: Value| match q.is_zero(pointer) {
        true => (!q.module.layout().has_nonzero_null()).then(|| q.module.zero(ty)),
        false => q.cast(CastOp::IntToPtr, pointer).filter(|&address| q.ty(address) == ty),
    };
    if let Some(a) = match_integer(left).filter(|_| !left.is_constant())
        && let Some(b) = match_integer(right)
    {
        return Fold::replace("ComparedOperands", cx.icmp(predicate, a, b));
    } else if let Some((base, ..)) = match_canonical_gep(q, left)
        && q.is_zero(right)
        && predicate.is_equality()
        && q.flags(left).contains(INBOUNDS)
        && !q.is_null_valid(q.ty(left))
    {
        return Fold::replace("ComparedBase", cx.icmp(predicate, base, right));
    }
    let [first, second] = find_common_base(q, left, right).filter(|_| !predicate.is_signed())?;
    let flags: InstFlags = intersect_flags(q, &first) & intersect_flags(q, &second);
    let predicate: IntPredicate = match predicate.is_equality() || flags.contains(NUW) {
        true => predicate,
        false => flags.contains(INBOUNDS).then(|| make_signed(predicate))?,
    };
    let (a, b) = (emit_offset(cx, &first, ty, NO_FLAGS)?, emit_offset(cx, &second, ty, NO_FLAGS)?);
    Fold::replace("ComparedOffsets", cx.icmp(predicate, a, b))
}
