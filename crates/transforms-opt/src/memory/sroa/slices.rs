//! Finds the byte range of each access of an `alloca`.

use ir_analysis::Query;
use ir_core::{CastOp, Editor, EntityRef, Inst, Intrinsic, Module, Op, Type, Use};
use smallvec::SmallVec;

use crate::memory::intrinsics::{DESTINATION_OPERAND, MemoryIntrinsic, Source, get_intrinsic};

/// The most PHIs and selects through which the address of one `alloca` is followed.
const MAX_MERGES: usize = 64;
/// The largest copy between two parts of one `alloca` that is split.
const MAX_INTERNAL_COPY_SIZE: u64 = 64;
/// The most elements, at all levels together, of an aggregate whose loads and stores are split.
const MAX_AGGREGATE_ELEMENTS: u64 = 256;

/// A non-empty range of byte offsets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct ByteRange {
    pub(super) start: u64,
    pub(super) end: u64,
}

impl ByteRange {
    pub(super) fn len(self) -> u64 {
        self.end - self.start
    }

    /// The bytes that `self` shares with `other`, which must overlap it.
    pub(super) fn intersect(self, other: ByteRange) -> ByteRange {
        ByteRange { start: self.start.max(other.start), end: self.end.min(other.end) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum SliceKind {
    Load(Type),
    Store(Type),
    Memset,
    /// The destination of a copy.
    CopyIn,
    /// The source of a copy.
    CopyOut,
}

/// One access of an `alloca`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Slice {
    pub(super) inst: Inst,
    pub(super) kind: SliceKind,
    pub(super) range: ByteRange,
}

impl Slice {
    /// The type of a load or a store.
    pub(super) fn get_type(&self) -> Option<Type> {
        if let SliceKind::Load(ty) | SliceKind::Store(ty) = self.kind { Some(ty) } else { None }
    }
}

/// The transitive users of an `alloca`.
#[derive(Default)]
pub(super) struct AllocaUses {
    /// In the order of their instructions' indices, so both ends of an internal copy are adjacent.
    pub(super) slices: Vec<Slice>,
    pub(super) lifetime_markers: Vec<Inst>,
    /// The users that access no byte of the `alloca`: empty or undefined accesses, and assumptions.
    pub(super) dead_accesses: Vec<Inst>,
    /// The `alloca` and the addresses that are computed from it, each after its base. The offset is `None` after a merge.
    pub(super) addresses: Vec<(Inst, Option<i64>)>,
    /// The PHIs and selects among the addresses.
    pub(super) merges: Vec<Inst>,
    /// The loads whose address comes from one of `merges`.
    pub(super) merged_loads: Vec<Inst>,
    pub(super) visited_count: usize,
}

impl AllocaUses {
    /// Collects the users of `alloca`, which has `size` bytes. The error is a user that prevents splitting.
    pub(super) fn collect(&mut self, editor: &Editor<'_>, alloca: Inst, size: u64) -> Result<(), Inst> {
        self.slices.clear();
        self.lifetime_markers.clear();
        self.dead_accesses.clear();
        self.addresses.clear();
        self.merges.clear();
        self.merged_loads.clear();
        self.visited_count = 0;
        self.addresses.push((alloca, Some(0)));
        let mut next: usize = 0;
        while let Some(&(address, offset)) = self.addresses.get(next) {
            next += 1;
            for used in editor.uses(address) {
                self.visited_count += 1;
                self.add_use(editor, used, offset, size).ok_or(used.user)?;
            }
        }
        self.slices.sort_unstable_by_key(|slice| (slice.inst.index(), slice.kind == SliceKind::CopyOut));
        self.lifetime_markers.sort_unstable_by_key(|marker| marker.index());
        self.merged_loads.sort_unstable_by_key(|load| load.index());
        let is_unsupported_copy = |[destination, source]: &&[Slice; 2]| {
            destination.inst == source.inst
                && destination.range != source.range
                && destination.range.len() > MAX_INTERNAL_COPY_SIZE
        };
        self.slices.array_windows().find(is_unsupported_copy).map_or(Ok(()), |[slice, _]| Err(slice.inst))
    }

    fn add_use(&mut self, editor: &Editor<'_>, Use { user, index }: Use, offset: Option<i64>, size: u64) -> Option<()> {
        let (kind, length): (SliceKind, u64) = match editor.op(user) {
            Op::Load(access) if !access.volatile && offset.is_none() => {
                self.merged_loads.push(user);
                return Some(());
            }
            Op::Load(access) if !access.volatile => {
                let ty: Type = editor.result_type(user);
                (SliceKind::Load(ty), get_access_size(editor, ty)?)
            }
            Op::Store(access) if !access.volatile && index == 1 => {
                let ty: Type = editor.ty(editor.operand(user, 0));
                (SliceKind::Store(ty), get_access_size(editor, ty)?)
            }
            Op::Gep(_) => {
                let (_, step) = Query::of(editor).constant_gep(user.into())?;
                let sum: Option<i64> = if let Some(offset) = offset { Some(offset.checked_add(step)?) } else { None };
                // An offset that wraps in a narrow index type is not followed.
                let index_bits: u32 = editor.module.layout().index_bits(editor.result_type(user).address_space()?);
                self.addresses.push((user, sum));
                return sum
                    .is_none_or(|sum| index_bits >= 64 || sum.unsigned_abs() >> (index_bits - 1) == 0)
                    .then_some(());
            }
            Op::Cast(CastOp::Bitcast | CastOp::AddrSpaceCast) if editor.result_type(user).is_ptr() => {
                self.addresses.push((user, Some(offset?)));
                return Some(());
            }
            Op::Phi | Op::Select => {
                if !self.merges.contains(&user) {
                    self.merges.push(user);
                    self.addresses.push((user, None));
                }
                return (self.merges.len() <= MAX_MERGES).then_some(());
            }
            _ => match get_intrinsic(editor, user)? {
                Intrinsic::LIFETIME_START | Intrinsic::LIFETIME_END => {
                    self.lifetime_markers.push(user);
                    return offset.map(drop);
                }
                Intrinsic::ASSUME => {
                    self.dead_accesses.push(user);
                    return offset.map(drop);
                }
                _ => {
                    let call: MemoryIntrinsic = MemoryIntrinsic::from_inst(editor, user)?;
                    let kind: SliceKind = match call.source {
                        Source::Byte(_) => SliceKind::Memset,
                        Source::Memory(_) if index == DESTINATION_OPERAND => SliceKind::CopyIn,
                        Source::Memory(_) => SliceKind::CopyOut,
                    };
                    (kind, call.size?)
                }
            },
        };
        let (start, end): (i128, i128) = (offset?.into(), i128::from(offset?) + i128::from(length));
        if length == 0 || end <= 0 || start >= size.into() {
            self.dead_accesses.push(user);
        } else if start >= 0 && end <= size.into() {
            self.slices.push(Slice { inst: user, kind, range: ByteRange { start: start as u64, end: end as u64 } });
        } else {
            return None;
        }
        Some(())
    }
}

fn get_access_size(editor: &Editor<'_>, ty: Type) -> Option<u64> {
    editor.module.fixed_store_size(ty).filter(|_| !ty.is_aggregate() || is_splittable_aggregate(editor.module, ty))
}

/// Whether an access of the aggregate `ty` is small enough to split into its fields.
fn is_splittable_aggregate(module: &Module, ty: Type) -> bool {
    let mut pending: SmallVec<Type, 16> = SmallVec::from([ty]);
    let mut element_count: u64 = 0;
    while let Some(ty) = pending.pop() {
        let count: u64 = module.element_count(ty).filter(|_| ty.is_aggregate()).unwrap_or(0);
        element_count = element_count.saturating_add(count);
        if element_count > MAX_AGGREGATE_ELEMENTS {
            return false;
        }
        pending.extend((0..count).filter_map(|index| module.element_type(ty, index)));
    }
    true
}
