//! Divides an `alloca` into partitions at the boundaries of its slices.

use std::ops::Range;

use ir_core::{Module, Type};

use super::slices::{ByteRange, Slice, SliceKind};
use super::types::{TypeConstraints, is_divisible};

/// The most distinct offsets at which the accesses of an `alloca` may start or end.
const MAX_BOUNDARIES: usize = 1024;

/// A set of the following kinds of access.
type AccessKinds = u8;
const LOAD: AccessKinds = 1;
const STORE: AccessKinds = 1 << 1;
const MEMSET: AccessKinds = 1 << 2;
const COPY_IN: AccessKinds = 1 << 3;
const COPY_OUT: AccessKinds = 1 << 4;
/// A load or store that must be within one partition.
const INDIVISIBLE: AccessKinds = 1 << 5;
const READS: AccessKinds = LOAD | COPY_OUT;
const WRITES: AccessKinds = STORE | MEMSET | COPY_IN;

fn get_access_kinds(module: &Module, slice: &Slice) -> AccessKinds {
    match slice.kind {
        SliceKind::Load(ty) => LOAD | if is_divisible(module, ty) { 0 } else { INDIVISIBLE },
        SliceKind::Store(ty) => STORE | if is_divisible(module, ty) { 0 } else { INDIVISIBLE },
        SliceKind::Memset => MEMSET,
        SliceKind::CopyIn => COPY_IN,
        SliceKind::CopyOut => COPY_OUT,
    }
}

fn is_live(kinds: AccessKinds) -> bool {
    kinds & READS != 0 && kinds & WRITES != 0
}

/// An offset at which a slice starts or ends.
#[derive(Clone, Copy)]
struct Boundary {
    offset: u64,
    /// The slices that start or end here.
    adjacent: AccessKinds,
    /// The slices that start before the offset and end after it.
    crossing: AccessKinds,
    /// The slices that contain the byte at the offset.
    covering: AccessKinds,
}

impl Boundary {
    /// Whether a partition ends here. `preceding` are the slices that contain the previous byte.
    fn is_split_point(self, preceding: AccessKinds) -> bool {
        let is_typed: bool = (self.crossing | self.adjacent) & (LOAD | STORE) != 0;
        if self.crossing & INDIVISIBLE != 0 {
            false
        } else if self.crossing == 0 || is_typed && self.adjacent & WRITES != 0 {
            true
        } else if self.crossing & (STORE | COPY_IN) == STORE {
            // Only reads end here, and the bytes on both sides are always written by one value.
            false
        } else {
            is_typed || is_live(preceding) != is_live(self.covering)
        }
    }
}

/// Bytes of an `alloca` that become one SSA variable or one smaller `alloca`.
#[derive(Clone, Copy)]
pub(super) struct Partition {
    pub(super) range: ByteRange,
    kinds: AccessKinds,
    constraints: TypeConstraints,
    /// The type of the SSA variable, if the partition is promoted.
    pub(super) ty: Option<Type>,
}

impl Partition {
    pub(super) fn is_written(&self) -> bool {
        self.kinds & WRITES != 0
    }

    /// Whether a load or a store accesses the partition.
    pub(super) fn is_typed(&self) -> bool {
        self.kinds & (LOAD | STORE) != 0
    }

    /// Whether the partition needs an `alloca`.
    pub(super) fn is_in_memory(&self) -> bool {
        self.ty.is_none() && is_live(self.kinds)
    }
}

/// The partitions of one `alloca`, in ascending order. Bytes that are never accessed are in none.
#[derive(Default)]
pub(super) struct Partitions {
    pub(super) list: Vec<Partition>,
    boundaries: Vec<Boundary>,
}

impl Partitions {
    /// Partitions the bytes of `slices`. Returns the number of steps, or `None` if it would exceed `max_steps`.
    pub(super) fn compute(&mut self, module: &Module, slices: &[Slice], max_steps: usize) -> Option<usize> {
        let Partitions { list, boundaries } = self;
        boundaries.clear();
        for offset in slices.iter().flat_map(|slice| [slice.range.start, slice.range.end]) {
            if let Err(index) = boundaries.binary_search_by_key(&offset, |boundary| boundary.offset) {
                if boundaries.len() == MAX_BOUNDARIES {
                    return None;
                }
                boundaries.insert(index, Boundary { offset, adjacent: 0, crossing: 0, covering: 0 });
            }
        }
        let mut step_count: usize = 0;
        for slice in slices {
            let [first, last] = [slice.range.start, slice.range.end]
                .map(|offset| boundaries.partition_point(|boundary| boundary.offset < offset));
            step_count = Some(step_count + last - first).filter(|&count| count <= max_steps)?;
            let kinds: AccessKinds = get_access_kinds(module, slice);
            boundaries[first].adjacent |= kinds;
            boundaries[last].adjacent |= kinds;
            boundaries[first..last].iter_mut().for_each(|boundary| boundary.covering |= kinds);
            boundaries[first + 1..last].iter_mut().for_each(|boundary| boundary.crossing |= kinds);
        }

        list.clear();
        let (mut start, mut kinds): (u64, AccessKinds) = (boundaries.first().map_or(0, |first| first.offset), 0);
        for [previous, boundary] in boundaries.array_windows() {
            kinds |= previous.covering;
            if boundary.is_split_point(previous.covering) {
                if kinds != 0 {
                    let range = ByteRange { start, end: boundary.offset };
                    list.push(Partition { range, kinds, constraints: TypeConstraints::default(), ty: None });
                }
                (start, kinds) = (boundary.offset, 0);
            }
        }
        for slice in slices {
            let indices: Range<usize> = self.find_overlapping(slice.range);
            for partition in self.list[indices].iter_mut().filter(|partition| partition.is_typed()) {
                partition.constraints.add_slice(module, partition.range, slice);
            }
        }
        for partition in self.list.iter_mut().filter(|partition| partition.is_typed()) {
            partition.ty = partition.constraints.select_type(module, partition.range.len());
        }
        Some(step_count)
    }

    /// The indices of the partitions that overlap `range`.
    pub(super) fn find_overlapping(&self, range: ByteRange) -> Range<usize> {
        let first: usize = self.list.partition_point(|partition| partition.range.end <= range.start);
        first..first + self.list[first..].iter().take_while(|partition| partition.range.start < range.end).count()
    }
}
