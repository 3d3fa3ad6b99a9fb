//! Determines whether two accesses can overlap.
//!
//! Each pointer is decomposed once. Pointers with the same base are compared by their offsets, and others by their
//! underlying objects. An SSA value is equal on both sides until the analysis looks through a PHI, whose operands may
//! be from an earlier iteration.

use hashbrown::HashMap;
use ir_core::{AttrKind, Editor, EntityRef, Inst, Md, Module, Op, Type, Value};
use smallvec::SmallVec;

use super::escape::{CaptureInfo, EarliestCapture};
use super::objects::{Object, ObjectKind, Objects, find_underlying_objects};
use super::offsets::{Pointer, get_vscale_bounds};
use super::overlap::must_overlap;
use super::tags::types_exclude;
use super::{AaMetadata, Flow};

/// The maximum nesting depth and operand count of the PHIs and selects whose operands are compared by offset.
const MAX_MERGE_DEPTH: u32 = 2;
const MAX_ARMS: usize = 4;

/// The extent of an access.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LocationSize {
    /// Exactly this many bytes.
    Bytes(u64),
    /// This many bytes times `vscale`.
    Scalable(u64),
    /// Any number of bytes, from the address on.
    Onward,
    /// Any bytes of the object, also before the address.
    Anywhere,
}

impl LocationSize {
    /// Returns the size of a load or store of `ty`.
    #[inline]
    pub fn of(module: &Module, ty: Type) -> LocationSize {
        if module.is_scalable(ty) {
            LocationSize::Scalable(module.store_size(ty))
        } else {
            LocationSize::Bytes(module.store_size(ty))
        }
    }

    /// Returns the size for `vscale`: `None` if the access may start before its address, and `Some(None)` if its end is
    /// unknown.
    pub(super) fn bytes_at(self, vscale: u64) -> Option<Option<u64>> {
        match self {
            LocationSize::Bytes(bytes) => Some(Some(bytes)),
            LocationSize::Scalable(bytes) => Some(bytes.checked_mul(vscale)),
            LocationSize::Onward => Some(None),
            LocationSize::Anywhere => None,
        }
    }

    fn get_min_bytes(self) -> u64 {
        self.bytes_at(1).flatten().unwrap_or(0)
    }
}

/// The memory that an access touches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(alias = "MemoryLocation")]
pub struct Location {
    /// The start address.
    pub address: Value,
    /// The extent.
    pub size: LocationSize,
    /// Its alias metadata.
    pub tags: AaMetadata,
    /// False if `address` is only a substitute for the real address, and may be poison where that is not.
    pub trust_flags: bool,
    /// Whether the access may extend beyond its object, as an atomic that was widened to a word does.
    pub may_exceed_object: bool,
}

impl Location {
    /// Creates a location of `size` at `address`, without metadata.
    pub fn new(address: Value, size: LocationSize) -> Location {
        Location { address, size, tags: AaMetadata::default(), trust_flags: true, may_exceed_object: false }
    }

    /// Returns the location that `inst` accesses, if it is a `load`, `store`, `cmpxchg` or `atomicrmw`.
    #[inline]
    pub fn of(editor: &Editor<'_>, inst: Inst) -> Option<Location> {
        let (address, ty) = match (editor.op(inst), editor.operands(inst)) {
            (Op::Load(_), &[address]) => (address, editor.result_type(inst)),
            (Op::Store(_), &[value, address]) | (Op::CmpXchg { .. } | Op::AtomicRmw(..), &[address, value, ..]) => {
                (address, editor.ty(value))
            }
            _ => return None,
        };
        Some(Location {
            tags: AaMetadata::of(editor, inst),
            may_exceed_object: editor.op(inst).access().is_some_and(|access| access.is_atomic()),
            ..Location::new(address, LocationSize::of(editor.module, ty))
        })
    }

    /// Returns a lower bound on the size of the object that is accessed, if the address comes from `origin`.
    fn get_min_object_size(&self, origin: ObjectKind) -> u64 {
        // An address that was computed from its bits may have been rounded down to a word that contains the object.
        if self.may_exceed_object || matches!(origin, ObjectKind::UnknownProvenance | ObjectKind::Unknown) {
            0
        } else {
            self.size.get_min_bytes()
        }
    }
}

/// The relation between two accesses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AliasResult {
    /// They share no byte.
    No,
    /// Nothing is known.
    May,
    /// They may share bytes, and the second starts this many bytes after the first.
    At(i64),
}

/// A decomposed pointer: an index into [`AliasAnalysis::entries`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct DecomposedPointerId(u32);

struct Entry {
    pointer: Pointer,
    objects: Objects,
}

/// The alias analysis of one function.
///
/// Its cached results remain valid when instructions are replaced by equal values or erased, and when loads and address
/// arithmetic are added. After any other change, and after dropping a flag, call [`AliasAnalysis::forget`].
#[derive(Default)]
pub struct AliasAnalysis {
    entries: Vec<Entry>,
    /// The number of leading entries that are invalidated.
    invalidated_count: usize,
    of_insts: Vec<Option<DecomposedPointerId>>,
    of_others: HashMap<(Value, bool), DecomposedPointerId>,
    escapes: HashMap<Value, CaptureInfo>,
    /// The result of [`EarliestCapture::find_second_return`], once an object has escaped.
    second_return: Option<EarliestCapture>,
    type_pairs: HashMap<(Md, Md), bool>,
    pub(super) vscales: [u64; 2],
    pub(super) uses_types: bool,
}

impl AliasAnalysis {
    /// Creates an analysis of the function of `editor`.
    pub fn new(editor: &Editor<'_>) -> AliasAnalysis {
        let uses_types = !editor.function_attributes().has(AttrKind::SanitizeType);
        AliasAnalysis { vscales: get_vscale_bounds(editor), uses_types, ..AliasAnalysis::default() }
    }

    /// Invalidates the decomposed pointers, in constant time.
    pub fn invalidate_pointers(&mut self) {
        self.invalidated_count = self.entries.len();
    }

    /// Invalidates the capture information. It is required when the [`Flow`] is recomputed.
    pub fn invalidate_captures(&mut self) {
        (self.escapes, self.second_return) = (HashMap::new(), None);
    }

    /// Returns the relation of `second` to `first`. Both must be in reachable code, and no instruction that either
    /// address is computed from may execute again between the two accesses.
    pub fn alias(&mut self, editor: &Editor<'_>, flow: &Flow, first: &Location, second: &Location) -> AliasResult {
        let pointer_id = self.get_or_decompose(editor, second);
        self.alias_decomposed(editor, flow, first, second, pointer_id)
    }

    #[inline]
    pub(super) fn get_or_decompose(&mut self, editor: &Editor<'_>, location: &Location) -> DecomposedPointerId {
        let (address, trust_flags) = (location.address, location.trust_flags);
        let slot = address.as_inst().filter(|_| trust_flags).map(Inst::index);
        let pointer_id = match slot {
            Some(index) => self.of_insts.get(index).copied().flatten(),
            None => self.of_others.get(&(address, trust_flags)).copied(),
        };
        pointer_id
            .filter(|&pointer_id| self.is_current(editor, pointer_id))
            .unwrap_or_else(|| self.decompose(editor, location, slot))
    }

    #[inline]
    fn is_current(&self, editor: &Editor<'_>, pointer_id: DecomposedPointerId) -> bool {
        let is_live = |value: Value| value.as_inst().is_none_or(|inst| !editor.is_erased(inst));
        let Entry { pointer, objects } = &self.entries[pointer_id.0 as usize];
        pointer_id.0 as usize >= self.invalidated_count
            && is_live(pointer.base)
            && pointer.terms.iter().all(|term| is_live(term.value))
            && objects.iter().all(|object| is_live(object.value))
    }

    fn decompose(&mut self, editor: &Editor<'_>, location: &Location, slot: Option<usize>) -> DecomposedPointerId {
        let pointer = Pointer::new(editor, location.address, location.trust_flags);
        let objects = if pointer.base != location.address && is_merge(editor, pointer.base) {
            let base = self.get_or_decompose(editor, &Location::new(pointer.base, LocationSize::Anywhere));
            self.objects(base).into()
        } else {
            find_underlying_objects(editor, pointer.base)
        };
        let pointer_id = DecomposedPointerId(self.entries.len() as u32);
        self.entries.push(Entry { pointer, objects });
        match slot {
            Some(index) if index >= self.of_insts.len() => {
                self.of_insts.resize(editor.inst_id_bound(), None);
                self.of_insts[index] = Some(pointer_id);
            }
            Some(index) => self.of_insts[index] = Some(pointer_id),
            None => {
                self.of_others.insert((location.address, location.trust_flags), pointer_id);
            }
        }
        pointer_id
    }

    pub(super) fn base(&self, pointer_id: DecomposedPointerId) -> Value {
        self.entries[pointer_id.0 as usize].pointer.base
    }

    pub(super) fn objects(&self, pointer_id: DecomposedPointerId) -> &[Object] {
        &self.entries[pointer_id.0 as usize].objects
    }

    pub(super) fn escape(&mut self, editor: &Editor<'_>, flow: &Flow, object: Value) -> CaptureInfo {
        *self.escapes.entry(object).or_insert_with(|| {
            let escape = CaptureInfo::of(editor, flow, object);
            if escape.for_reading.is_never() {
                return escape;
            }
            let second_return =
                *self.second_return.get_or_insert_with(|| EarliestCapture::find_second_return(editor, flow));
            escape.with_second_return(editor, flow, second_return)
        })
    }

    /// Returns the byte offset of `second` from `first`, if it is constant.
    #[inline]
    pub(super) fn distance(
        &mut self,
        editor: &Editor<'_>,
        first: &Location,
        second: &Location,
        b: DecomposedPointerId,
    ) -> Option<i64> {
        if first.address == second.address {
            return Some(0);
        }
        let a = self.get_or_decompose(editor, first);
        let (a, b) = (&self.entries[a.0 as usize].pointer, &self.entries[b.0 as usize].pointer);
        (a.base == b.base).then(|| b.distance_from(a))?
    }

    fn relate(
        &self,
        a: &Pointer,
        first: LocationSize,
        b: &Pointer,
        second: LocationSize,
        varies: impl Fn(Value) -> bool,
    ) -> AliasResult {
        let mut distance = b.clone();
        distance.add(a, -1, varies);
        distance.relate(first, second, self.vscales)
    }

    pub(super) fn alias_decomposed(
        &mut self,
        editor: &Editor<'_>,
        flow: &Flow,
        first: &Location,
        second: &Location,
        b: DecomposedPointerId,
    ) -> AliasResult {
        if first.size == LocationSize::Bytes(0) || second.size == LocationSize::Bytes(0) {
            return AliasResult::No;
        } else if first.address == second.address {
            return AliasResult::At(0);
        }
        let a = self.get_or_decompose(editor, first);
        let (left, right) = (&self.entries[a.0 as usize].pointer, &self.entries[b.0 as usize].pointer);
        let locations = [first, second];
        let is_disjoint = if left.base == right.base {
            match self.relate(left, first.size, right, second.size, |_| false) {
                AliasResult::May => false,
                certain => return certain,
            }
        } else {
            self.objects_differ(editor, flow, [a, b], locations) || self.merges_differ(editor, flow, [a, b], locations)
        };
        let is_disjoint = is_disjoint
            || self.tags_exclude(editor.module, first.tags, second.tags) && {
                let [left, right] = [a, b].map(|pointer_id| &self.entries[pointer_id.0 as usize]);
                let (pointers, sizes) = ([&left.pointer, &right.pointer], [first.size, second.size]);
                !must_overlap(editor, pointers, [&left.objects, &right.objects], sizes, self.vscales[0])
            };
        if is_disjoint { AliasResult::No } else { AliasResult::May }
    }

    pub(super) fn tags_exclude(&mut self, module: &Module, a: AaMetadata, b: AaMetadata) -> bool {
        let has_types = self.uses_types && a.tbaa != b.tbaa && !a.tbaa.is_null() && !b.tbaa.is_null();
        has_types && *self.type_pairs.entry((a.tbaa, b.tbaa)).or_insert_with(|| types_exclude(module, a.tbaa, b.tbaa))
            || a.scopes_exclude(module, b)
    }

    fn objects_differ(
        &mut self,
        editor: &Editor<'_>,
        flow: &Flow,
        [a, b]: [DecomposedPointerId; 2],
        locations: [&Location; 2],
    ) -> bool {
        for left in 0..self.objects(a).len() {
            for right in 0..self.objects(b).len() {
                let (x, y) = (self.objects(a)[left], self.objects(b)[right]);
                let is_too_small = x.size < locations[1].get_min_object_size(y.origin)
                    || y.size < locations[0].get_min_object_size(x.origin);
                let differ =
                    x.value != y.value && (self.excludes(editor, flow, x, y) || self.excludes(editor, flow, y, x));
                if !differ && !is_too_small {
                    return false;
                }
            }
        }
        true
    }

    /// Returns whether a pointer from `other` cannot point into `object`, which is another value.
    fn excludes(&mut self, editor: &Editor<'_>, flow: &Flow, object: Object, other: Object) -> bool {
        match other.origin {
            ObjectKind::Global if object.origin == ObjectKind::Global => true,
            _ if !object.is_local() => false,
            ObjectKind::Stack | ObjectKind::NoAlias | ObjectKind::Global | ObjectKind::NonLocal => true,
            ObjectKind::Read(inst) => {
                let since = self.escape(editor, flow, object.value).for_reading;
                !since.is_at(inst) && !since.may_precede(editor, flow, inst)
            }
            ObjectKind::UnknownProvenance => self.escape(editor, flow, object.value).for_reading.is_never(),
            ObjectKind::Unknown => false,
        }
    }

    /// Returns whether a base is a PHI or a select, all of whose arms are disjoint from the other side.
    fn merges_differ(
        &mut self,
        editor: &Editor<'_>,
        flow: &Flow,
        [a, b]: [DecomposedPointerId; 2],
        locations: [&Location; 2],
    ) -> bool {
        let is_shared = |x: &Object| self.objects(b).iter().any(|y| x.value == y.value);
        // Offsets can refine the result only if the two sides have an underlying object in common.
        if ![a, b].iter().any(|&pointer_id| is_merge(editor, self.base(pointer_id)))
            || !self.objects(a).iter().any(is_shared)
        {
            return false;
        }
        let pointers = [a, b].map(|pointer_id| self.entries[pointer_id.0 as usize].pointer.clone());
        self.arms_differ(editor, flow, pointers, locations, false, MAX_MERGE_DEPTH)
    }

    fn arms_differ(
        &mut self,
        editor: &Editor<'_>,
        flow: &Flow,
        pointers: [Pointer; 2],
        locations: [&Location; 2],
        past_phi: bool,
        depth: u32,
    ) -> bool {
        let repeats = |value: Value| value.as_inst().is_some_and(|inst| flow.may_repeat(editor.block_of(inst)));
        let varies = |value: Value| past_phi && repeats(value);
        let [a, b] = &pointers;
        if a.base == b.base {
            return !varies(a.base)
                && self.relate(a, locations[0].size, b, locations[1].size, varies) == AliasResult::No;
        }
        let bases =
            [a, b].map(|pointer| self.get_or_decompose(editor, &Location::new(pointer.base, LocationSize::Anywhere)));
        if self.objects_differ(editor, flow, bases, locations) {
            return true;
        }
        let Some((pairs, is_phi)) = get_arm_pairs(editor, [a.base, b.base], past_phi).filter(|_| depth > 0) else {
            return false;
        };
        pairs.into_iter().all(|arms| {
            let moved = [0, 1].map(|side| {
                if arms[side] == pointers[side].base {
                    return pointers[side].clone();
                }
                let mut arm = Pointer::new(editor, arms[side], true);
                arm.add(&pointers[side], 1, repeats);
                arm
            });
            self.arms_differ(editor, flow, moved, locations, past_phi || is_phi, depth - 1)
        })
    }
}

fn is_merge(editor: &Editor<'_>, value: Value) -> bool {
    matches!(editor.defining_op(value), Some((Op::Phi | Op::Select, _)))
}

/// Returns the pairs of values that `bases` can have, if one is a PHI or a select, and whether it is a PHI. The
/// operands of two PHIs in one block, or of two selects on one condition, are paired, unless `past_phi` indicates that
/// they may be from different iterations.
fn get_arm_pairs(
    editor: &Editor<'_>,
    bases: [Value; 2],
    past_phi: bool,
) -> Option<(SmallVec<[Value; 2], MAX_ARMS>, bool)> {
    let is_narrow = |value| editor.defining_op(value).is_some_and(|(_, operands)| operands.len() <= 2 * MAX_ARMS);
    let side = bases.iter().position(|&base| is_merge(editor, base) && is_narrow(base))?;
    let (merge, other) = (bases[side].as_inst()?, bases[1 - side]);
    let pair = |arm_value, other| if side == 0 { [arm_value, other] } else { [other, arm_value] };
    let sibling = other.as_inst().filter(|&sibling| !past_phi && editor.op(sibling) == editor.op(merge));
    if editor.op(merge) == Op::Phi {
        let sibling = sibling.filter(|&sibling| editor.block_of(sibling) == editor.block_of(merge));
        let partner = |from| sibling.and_then(|sibling| editor.incoming_from(sibling, from)).unwrap_or(other);
        Some((editor.incoming(merge).map(|(value, from)| pair(value, partner(from))).collect(), true))
    } else {
        let sibling = sibling.filter(|&sibling| editor.operand(sibling, 0) == editor.operand(merge, 0));
        let partner = |index| sibling.map_or(other, |sibling| editor.operand(sibling, index));
        Some(([1, 2].into_iter().map(|index| pair(editor.operand(merge, index), partner(index))).collect(), false))
    }
}
