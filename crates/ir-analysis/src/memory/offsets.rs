//! Decomposes a pointer into a base and a linear sum, and compares accesses by such sums.

use ir_core::{AttrKind, BinaryOp, CastOp, Editor, InstFlags, Intrinsic, Op, Type, TypeKind, Value};
use smallvec::SmallVec;

use super::{AliasResult, LocationSize};
use crate::Query;

/// The maximum number of steps from a pointer to its base, and from an index to its variable.
const MAX_DEPTH: usize = 8;

/// The substitute for an unbounded `vscale`: no object is large enough for several such vectors.
const LARGEST_VSCALE: u64 = 1 << 24;

/// `base + offset + scalable * vscale + terms`, at the pointer's index width.
#[derive(Clone, Debug)]
pub(super) struct Pointer {
    pub(super) base: Value,
    offset: i64,
    scalable: i64,
    pub(super) terms: SmallVec<Term, 2>,
    bits: u32,
    /// Nothing wraps, so the sum also holds in unbounded integers.
    exact: bool,
}

/// `scale` times `value`, which is truncated or extended to the index width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Term {
    pub(super) value: Value,
    bits: u32,
    unsigned: bool,
    scale: i64,
}

/// The least and the greatest value of a byte offset. Arithmetic on it saturates.
#[derive(Clone, Copy, Debug)]
pub(super) struct OffsetRange {
    pub(super) min: i128,
    pub(super) max: i128,
}

impl OffsetRange {
    pub(super) const FULL: OffsetRange = OffsetRange { min: i128::MIN, max: i128::MAX };

    fn from_constant(offset: i128) -> OffsetRange {
        OffsetRange { min: offset, max: offset }
    }

    pub(super) fn add(self, other: OffsetRange) -> OffsetRange {
        OffsetRange { min: self.min.saturating_add(other.min), max: self.max.saturating_add(other.max) }
    }

    pub(super) fn union_with(self, other: OffsetRange) -> OffsetRange {
        OffsetRange { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    fn multiply(self, factor: i64) -> OffsetRange {
        let [a, b] = [self.min, self.max].map(|end| end.saturating_mul(factor.into()));
        OffsetRange { min: a.min(b), max: a.max(b) }
    }
}

/// Returns the pointer that the call `value` returns unchanged.
pub(super) fn get_returned_pointer(editor: &Editor<'_>, value: Value) -> Option<Value> {
    let (module, call) = (editor.module, editor.call(value.as_inst()?)?);
    match call.intrinsic(module) {
        Some(Intrinsic::LAUNDER_INVARIANT_GROUP | Intrinsic::STRIP_INVARIANT_GROUP) => Some(call.args[0]),
        // A coroutine may move to another thread between two of these.
        Some(Intrinsic::THREADLOCAL_ADDRESS) => {
            (!editor.function_attributes().has(AttrKind::PresplitCoroutine)).then(|| call.args[0])
        }
        _ => Query::of(editor).returned_argument(value),
    }
}

/// Returns the least and the greatest `vscale`.
pub(super) fn get_vscale_bounds(editor: &Editor<'_>) -> [u64; 2] {
    let range = editor.function_attributes().int(AttrKind::VScaleRange).unwrap_or(0);
    let most = u64::from(range as u32);
    [(range >> 32).max(1), if most == 0 { LARGEST_VSCALE } else { most }]
}

impl Pointer {
    /// Decomposes `address`. Unless `trust_flags`, the result is valid even where a flag makes the address poison.
    pub(super) fn new(editor: &Editor<'_>, address: Value, trust_flags: bool) -> Pointer {
        let index_bits = |value| editor.ty(value).address_space().map(|space| editor.module.layout().index_bits(space));
        let bits = index_bits(address).unwrap_or(u32::MAX);
        let mut pointer = Pointer { base: address, offset: 0, scalable: 0, terms: SmallVec::new(), bits, exact: true };
        let query = Query::of(editor);
        let trusted = if trust_flags { InstFlags::all() } else { InstFlags::empty() };
        for _ in 0..if bits <= 64 { MAX_DEPTH } else { 0 } {
            let next = match query.operation(pointer.base) {
                Some((Op::Gep(source), &[base, ref indices @ ..])) => {
                    pointer.exact &= (query.flags(pointer.base) & trusted).contains(InstFlags::NUSW);
                    pointer.add_indices(editor, source, indices, trusted);
                    Some(base)
                }
                Some((Op::Cast(CastOp::Bitcast | CastOp::AddrSpaceCast), &[source])) => {
                    Some(source).filter(|&source| index_bits(source) == Some(bits))
                }
                Some((Op::Call(_), ..)) => get_returned_pointer(editor, pointer.base),
                _ => None,
            };
            let Some(next) = next else { break };
            pointer.base = next;
        }
        pointer
    }

    fn add_indices(&mut self, editor: &Editor<'_>, source: Type, indices: &[Value], trusted: InstFlags) {
        let (module, mut ty) = (editor.module, source);
        for (position, &index) in indices.iter().enumerate() {
            if position == 0 && index.as_small_int().is_some_and(|(_, number)| number == 0) {
                continue;
            } else if position > 0 {
                let is_struct = ty.is_struct();
                let (outer, field) = (ty, if is_struct { module.as_u64(index).unwrap_or(0) } else { 0 });
                ty = module.element_type(outer, field).unwrap_or(outer);
                if is_struct {
                    // Either all fields of a struct are scalable, or none.
                    self.add_constant(
                        module.struct_layout(outer).offsets[field as usize] as i64,
                        module.is_scalable(ty),
                    );
                    continue;
                }
                // Lanes are packed more tightly than the elements of an array.
                if let TypeKind::Vector(_) = module.type_kind(outer) {
                    self.add_index(editor, index, module.store_size(ty) as i64, trusted);
                    continue;
                }
            }
            let stride = module.alloc_size(ty) as i64;
            if !module.is_scalable(ty) {
                self.add_index(editor, index, stride, trusted);
            } else if let Some(count) = module.as_i64(index) {
                let bytes = self.product(count, stride);
                self.add_constant(bytes, true);
            } else {
                // Some multiple of the stride: the index itself marks it as unequal to any fixed multiple.
                self.exact = false;
                self.add_term(Term { value: index, bits: u32::MAX, unsigned: false, scale: stride });
            }
        }
    }

    fn add_index(&mut self, editor: &Editor<'_>, mut value: Value, mut scale: i64, trusted: InstFlags) {
        let (module, mut unsigned) = (editor.module, false);
        let width = |value| editor.ty(value).int_bits().unwrap_or(u32::MAX);
        let number =
            |value, unsigned| if unsigned { module.as_u64(value)?.try_into().ok() } else { module.as_i64(value) };
        for _ in 0..MAX_DEPTH {
            self.exact &= width(value) <= self.bits;
            if let Some(constant) = number(value, unsigned) {
                let bytes = self.product(constant, scale);
                return self.add_constant(bytes, false);
            }
            let Some(inst) = value.as_inst() else { break };
            let flags = editor.flags(inst) & trusted;
            match (editor.op(inst), editor.operands(inst)) {
                (Op::Cast(CastOp::SExt), &[narrow]) if !unsigned => value = narrow,
                (Op::Cast(CastOp::ZExt), &[narrow]) => {
                    unsigned = width(narrow) < self.bits && !flags.contains(InstFlags::NNEG);
                    value = narrow;
                }
                (Op::Binary(op), &[left, right]) => {
                    let no_wrap =
                        flags.intersects(InstFlags::DISJOINT | if unsigned { InstFlags::NUW } else { InstFlags::NSW });
                    let Some(constant) = number(right, unsigned).filter(|_| no_wrap || width(value) >= self.bits)
                    else {
                        break;
                    };
                    match op {
                        BinaryOp::Or if !no_wrap => break,
                        BinaryOp::Add | BinaryOp::Or | BinaryOp::Sub => {
                            let signed = self.product(constant, if op == BinaryOp::Sub { -1 } else { 1 });
                            let bytes = self.product(signed, scale);
                            self.add_constant(bytes, false);
                        }
                        BinaryOp::Mul => scale = self.product(scale, constant),
                        BinaryOp::Shl if (0..63).contains(&constant) => scale = self.product(scale, 1 << constant),
                        _ => break,
                    }
                    self.exact &= no_wrap;
                    value = left;
                }
                (Op::Call(_), &[callee]) if is_vscale(editor, callee) && width(value) >= 32 => {
                    return self.add_constant(scale, true);
                }
                _ => break,
            }
        }
        self.exact &= width(value) <= self.bits;
        self.add_term(Term { value, bits: width(value), unsigned, scale });
    }

    fn wrap(&mut self, number: i128) -> i64 {
        let unused = 64u32.saturating_sub(self.bits);
        let wrapped = (number as i64) << unused >> unused;
        self.exact &= i128::from(wrapped) == number;
        wrapped
    }

    fn product(&mut self, a: i64, b: i64) -> i64 {
        self.wrap(i128::from(a) * i128::from(b))
    }

    fn add_constant(&mut self, bytes: i64, scalable: bool) {
        let sum = self.wrap(i128::from(if scalable { self.scalable } else { self.offset }) + i128::from(bytes));
        *(if scalable { &mut self.scalable } else { &mut self.offset }) = sum;
    }

    fn add_term(&mut self, term: Term) {
        let is_same = |existing: &Term| {
            (existing.value, existing.bits, existing.unsigned) == (term.value, term.bits, term.unsigned)
        };
        let known = self.terms.iter().position(is_same).map_or(0, |index| self.terms.swap_remove(index).scale);
        let scale = self.wrap(i128::from(known) + i128::from(term.scale));
        if scale != 0 {
            self.terms.push(Term { scale, ..term });
        }
    }

    /// Adds `sign` times the sum of `other`. A variable for which `varies` holds may have two values in the two.
    pub(super) fn add(&mut self, other: &Pointer, sign: i64, varies: impl Fn(Value) -> bool) {
        self.exact &= other.exact;
        for (bytes, scalable) in [(other.offset, false), (other.scalable, true)] {
            let bytes = self.product(bytes, sign);
            self.add_constant(bytes, scalable);
        }
        let mut apart = SmallVec::<Term, 2>::new();
        for &term in &other.terms {
            let term = Term { scale: self.product(term.scale, sign), ..term };
            if varies(term.value) { apart.push(term) } else { self.add_term(term) }
        }
        self.terms.extend(apart);
    }

    /// Returns this sum minus that of `other`, if the difference is constant.
    pub(super) fn distance_from(&self, other: &Pointer) -> Option<i64> {
        let unused = 64u32.saturating_sub(self.bits);
        (self.scalable == other.scalable
            && self.terms.len() == other.terms.len()
            && self.terms.iter().all(|term| other.terms.contains(term)))
        .then(|| self.offset.wrapping_sub(other.offset) << unused >> unused)
    }

    /// Returns the values that the sum may have for this `vscale`, if it does not wrap.
    pub(super) fn compute_offset_range(&self, editor: &Editor<'_>, vscale: u64) -> OffsetRange {
        let constant = i128::from(self.offset) + i128::from(self.scalable) * i128::from(vscale);
        let ranges = self.terms.iter().map(|term| term.compute_tight_range(editor).unwrap_or_else(|| term.range()));
        ranges.fold(OffsetRange::from_constant(constant), OffsetRange::add)
    }

    /// Returns the relation of an access of size `second` to one of size `first`, if this sum is the offset between
    /// them.
    pub(super) fn relate(&self, first: LocationSize, second: LocationSize, vscales: [u64; 2]) -> AliasResult {
        let bits = self.bits.min(64);
        let space = 1i128 << bits;
        let OffsetRange { min: low, max: high } =
            self.terms.iter().map(Term::range).fold(OffsetRange::from_constant(0), OffsetRange::add);
        let (mut after, mut before, mut between) = (true, true, self.scalable == 0);
        let stride = self.stride();
        for vscale in vscales {
            let bytes = |size: LocationSize| Some(size.bytes_at(vscale)?.map_or(space / 2, i128::from));
            let (Some(first), Some(second)) = (bytes(first), bytes(second)) else { return AliasResult::May };
            let start = i128::from(self.offset) + i128::from(self.scalable) * i128::from(vscale);
            let (low, high) = (low.saturating_add(start), high.saturating_add(start).saturating_add(second));
            after &= low >= first && (self.exact || high <= space);
            before &= high <= 0 && (self.exact || low >= first - space);
            between &= stride > 0 && (first..=stride - second).contains(&start.rem_euclid(stride));
        }
        match after || before || between {
            true => AliasResult::No,
            false if self.scalable == 0 && self.terms.is_empty() => AliasResult::At(self.offset),
            false => AliasResult::May,
        }
    }

    /// Returns a common divisor of all values of the terms; zero if there are none. If the sum may wrap, it is a power
    /// of two.
    fn stride(&self) -> i128 {
        let divisor =
            |a: u64, b: u64| std::iter::successors(Some((a, b)), |&(a, b)| Some((b, a.checked_rem(b)?))).last();
        let scales = self.terms.iter().map(|term| term.scale.unsigned_abs());
        let stride = scales.fold(0, |a, b| divisor(a, b).map_or(1, |pair| pair.0));
        (if self.exact { stride } else { stride.isolate_lowest_one() }).into()
    }
}

impl Term {
    fn range(&self) -> OffsetRange {
        let count = 1i128 << self.bits.min(64);
        let least = if self.unsigned { 0 } else { -count / 2 };
        OffsetRange { min: least, max: least + count - 1 }.multiply(self.scale)
    }

    /// Returns the range by the definition of the index. The query is slow, so it is made only for operations that
    /// bound it.
    fn compute_tight_range(&self, editor: &Editor<'_>) -> Option<OffsetRange> {
        let (Op::Binary(BinaryOp::And | BinaryOp::URem | BinaryOp::LShr) | Op::Select, _) =
            editor.defining_op(self.value)?
        else {
            return None;
        };
        let bounds = Query::of(editor).bounds(self.value);
        let range = if self.unsigned {
            OffsetRange { min: bounds.umin.to_u64()?.into(), max: bounds.umax.to_u64()?.into() }
        } else {
            OffsetRange { min: bounds.smin.to_i64()?.into(), max: bounds.smax.to_i64()?.into() }
        };
        Some(range.multiply(self.scale))
    }
}

fn is_vscale(editor: &Editor<'_>, callee: Value) -> bool {
    callee.as_global().is_some_and(|id| editor.module.global(id).intrinsic() == Some(Intrinsic::VSCALE))
}
