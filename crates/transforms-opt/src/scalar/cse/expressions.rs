//! The scoped table of available expressions.
//!
//! Hashes depend on the handles of constants, but results do not: a lookup returns the newest equal entry.

use std::hash::BuildHasher;

use hashbrown::DefaultHashBuilder;
use ir_analysis::{Query, is_commutative};
use ir_core::{
    Access, Align, AttrKind, AttrList, AttrSlot, Attribute, Call, CallSite, FloatPredicate, Inst, Module, Op,
    TailCallKind, Type, Value,
};
use smallvec::SmallVec;

const NO_ENTRY: u32 = u32::MAX;

/// The index of a state of memory. Each write starts a new one.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Generation(pub(super) u32);

/// What an instruction computes, without its flags. A store has the expression of a load of the stored value.
pub(super) struct Expression {
    op: Op,
    ty: Type,
    operands: SmallVec<Value, 8>,
    /// The index of the first of two operands that can be swapped.
    commutative_index: Option<usize>,
}

impl Expression {
    /// Returns the expression of `inst`.
    pub(super) fn new(query: Query<'_>, inst: Inst) -> Expression {
        let (mut op, mut ty) = (query.function.op(inst), query.function.result_type(inst));
        let mut operands: SmallVec<Value, 8> = query.function.operands(inst).into();
        let mut commutative_index: Option<usize> = None;
        match op {
            Op::Binary(binary) if binary.is_commutative() => commutative_index = Some(0),
            Op::Load(_) | Op::Store(_) => {
                if let Op::Store(_) = op {
                    ty = query.ty(operands.remove(0));
                }
                op = Op::Load(Access::plain(Align::ONE));
            }
            Op::Call(site) => {
                op = Op::Call(CallSite { attributes: AttrList::EMPTY, tail: None, ..site });
                let intrinsic = query.match_intrinsic_call(inst.into());
                commutative_index = intrinsic.filter(|&(intrinsic, _)| is_commutative(intrinsic)).map(|_| 1);
            }
            Op::Phi => {
                operands.as_chunks_mut::<2>().0.sort_unstable_by_key(|entry| entry[1].as_block().map(|b| b.as_u32()));
                operands.push(query.function.block_of(inst).into());
            }
            _ => {}
        }
        Expression { op, ty, operands, commutative_index }.canonicalize_comparison()
    }

    /// Returns the comparison with the opposite result, if `self` is a comparison.
    pub(super) fn invert_comparison(&self) -> Option<Expression> {
        let op: Op = match self.op {
            Op::ICmp(predicate) => Op::ICmp(predicate.inverse()),
            Op::FCmp(predicate) => Op::FCmp(get_float_predicate(predicate as usize ^ 0b1111)),
            _ => return None,
        };
        Some(Expression { op, operands: self.operands.clone(), ..*self }.canonicalize_comparison())
    }

    /// Of a predicate and its swapped form, selects the one with the lower discriminant.
    fn canonicalize_comparison(mut self) -> Expression {
        let (swapped, order) = match self.op {
            Op::ICmp(predicate) => (Op::ICmp(predicate.swapped()), (predicate.swapped() as u8).cmp(&(predicate as u8))),
            Op::FCmp(predicate) => {
                let bits: usize = predicate as usize;
                let swapped_bits: usize = bits & 0b1001 | (bits & 0b0010) << 1 | (bits & 0b0100) >> 1;
                (Op::FCmp(get_float_predicate(swapped_bits)), swapped_bits.cmp(&bits))
            }
            _ => return self,
        };
        if order.is_lt() {
            self.op = swapped;
            self.operands.swap(0, 1);
        }
        self.commutative_index = order.is_eq().then_some(0);
        self
    }

    fn is_equivalent(&self, mut other: Expression) -> bool {
        if self.op != other.op || self.ty != other.ty || self.operands.len() != other.operands.len() {
            return false;
        }
        if let Some(index) = self.commutative_index.filter(|&index| self.operands[index] != other.operands[index]) {
            other.operands.swap(index, index + 1);
        }
        self.operands == other.operands
    }
}

fn get_float_predicate(bits: usize) -> FloatPredicate {
    use FloatPredicate::*;
    [False, Oeq, Ogt, Oge, Olt, Ole, One, Ord, Uno, Ueq, Ugt, Uge, Ult, Ule, Une, True][bits]
}

/// Returns whether `call`, which does not write memory, may be merged with an equal call.
pub(super) fn is_mergeable_call(module: &Module, call: &Call<'_>, result_type: Type) -> bool {
    let has = |kind: AttrKind| call.has_attribute(module, AttrSlot::Function, kind);
    result_type != Type::VOID
        && result_type != Type::TOKEN
        && call.bundle_shapes.is_empty()
        && call.site.tail != Some(TailCallKind::MustTail)
        && !call.is_inline_asm(module)
        && !has(AttrKind::NoMerge)
        && !has(AttrKind::StrictFp)
        && !call.has_attribute(module, AttrSlot::Result, AttrKind::NoAlias)
        // The copy of a `byval` argument reads memory, whatever the effects of the callee are.
        && !(0..call.args.len()).any(|index| call.has_attribute(module, AttrSlot::Param(index), AttrKind::ByVal))
}

/// Returns whether the parameter and result attributes of two calls differ only in what they state about the values.
pub(super) fn have_compatible_attributes(module: &Module, first: &Call<'_>, second: &Call<'_>) -> bool {
    use AttrKind::*;
    let iter_required = |call: &Call<'_>, slot: AttrSlot| {
        module.attributes_at(call.site.attributes, slot).all.iter().filter(|attribute: &&Attribute| {
            !matches!(
                attribute.kind(),
                Some(Align | NonNull | Range | NoFpClass | NoUndef | Dereferenceable | DereferenceableOrNull)
            )
        })
    };
    let mut slots = (0..first.args.len()).map(AttrSlot::Param).chain([AttrSlot::Result]);
    first.site.attributes == second.site.attributes
        || slots.all(|slot| iter_required(first, slot).eq(iter_required(second, slot)))
}

struct Entry {
    hash: u64,
    inst: Inst,
    generation: Generation,
    /// The next older entry in the same bucket.
    next: u32,
}

/// A chained hash table whose entries form a stack, so that leaving a scope is a truncation.
#[derive(Default)]
#[doc(alias = "ScopedHashTable")]
pub(super) struct ExpressionTable {
    hasher: DefaultHashBuilder,
    buckets: Vec<u32>,
    entries: Vec<Entry>,
}

impl ExpressionTable {
    /// Empties the table, and sizes it for up to `inst_count` entries.
    pub(super) fn reset(&mut self, inst_count: usize) {
        self.entries.clear();
        self.buckets.clear();
        self.buckets.resize(inst_count.next_power_of_two(), NO_ENTRY);
    }

    pub(super) fn entry_count(&self) -> usize {
        self.entries.len()
    }

    /// Removes all but the oldest `entry_count` entries.
    pub(super) fn truncate(&mut self, entry_count: usize) {
        let mask: usize = self.buckets.len() - 1;
        for entry in self.entries.drain(entry_count..).rev() {
            self.buckets[entry.hash as usize & mask] = entry.next;
        }
    }

    pub(super) fn compute_hash(&self, expression: &Expression) -> u64 {
        let Expression { op, ty, operands, commutative_index } = expression;
        let Some(index) = *commutative_index else { return self.hasher.hash_one((op, ty, &operands[..])) };
        let pair: u64 = self.hasher.hash_one(operands[index]).wrapping_add(self.hasher.hash_one(operands[index + 1]));
        self.hasher.hash_one((op, ty, pair, &operands[..index], &operands[index + 2..]))
    }

    /// Finds the newest instruction that computes `expression`, and the memory generation after it.
    pub(super) fn find(&self, query: Query<'_>, expression: &Expression, hash: u64) -> Option<(Inst, Generation)> {
        let first: Option<&Entry> = self.entries.get(self.buckets[hash as usize & (self.buckets.len() - 1)] as usize);
        std::iter::successors(first, |entry| self.entries.get(entry.next as usize))
            .filter(|entry| entry.hash == hash && !query.function.is_erased(entry.inst))
            .find(|entry| expression.is_equivalent(Expression::new(query, entry.inst)))
            .map(|entry| (entry.inst, entry.generation))
    }

    pub(super) fn insert(&mut self, hash: u64, inst: Inst, generation: Generation) {
        let bucket: usize = hash as usize & (self.buckets.len() - 1);
        let next: u32 = std::mem::replace(&mut self.buckets[bucket], self.entries.len() as u32);
        self.entries.push(Entry { hash, inst, generation, next });
    }
}
