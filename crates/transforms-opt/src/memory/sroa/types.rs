//! Selects the type of a partition.

use ir_core::{Editor, Inst, Module, Op, Type, TypeKind};

use super::bytes::{compute_gcd, get_integer_type};
use super::slices::{ByteRange, Slice, SliceKind};

/// The largest partition, in bytes, that becomes an integer although no access has that type.
const MAX_INTEGER_SIZE: u64 = 32;
/// The largest partition, in bytes, that becomes a vector although no access has that type.
const MAX_VECTOR_SIZE: u64 = 256;

/// Whether casts convert `ty` to and from the integer with the same bytes in memory.
fn is_reinterpretable(module: &Module, ty: Type) -> bool {
    let scalar: Type = module.scalar_type(ty);
    match module.type_kind(scalar) {
        TypeKind::Int(bits) => bits.is_multiple_of(8),
        TypeKind::Float(_) => scalar.float_kind() != Some(ir_core::FloatKind::PpcFp128),
        TypeKind::Pointer(space) => {
            !module.layout().is_non_integral(space) && module.size_in_bits(scalar).is_multiple_of(8)
        }
        _ => false,
    }
}

/// Whether an access of `ty` may span several partitions. A pointer would lose its provenance, and a vector its
/// register. The exception is a pair in 8 bytes, which is how calling conventions pass two `float` fields.
pub(super) fn is_divisible(module: &Module, ty: Type) -> bool {
    is_reinterpretable(module, ty)
        && !module.scalar_type(ty).is_ptr()
        && module.as_vector(ty).is_none_or(|vector| vector.len == 2 && module.store_size(ty) <= 8)
}

/// A summary of the accesses of one partition.
#[derive(Clone, Copy, Default)]
pub(super) struct TypeConstraints {
    /// The type of an access of exactly the partition. A pointer type has priority.
    exact_type: Option<Type>,
    has_different_exact_types: bool,
    /// Whether an access needs a conversion that a copy of `exact_type` does not.
    has_conversion: bool,
    has_copy: bool,
    has_opaque_type: bool,
    has_vector: bool,
    /// The greatest common divisor of the offsets, sizes and lane sizes of the accesses.
    granule_size: u64,
    /// The smallest scalar or lane type of an access. Among equal sizes, a pointer type has priority.
    lane_type: Option<Type>,
}

impl TypeConstraints {
    /// Adds the part of `slice` that is in the partition `range`.
    pub(super) fn add_slice(&mut self, module: &Module, range: ByteRange, slice: &Slice) {
        let part: ByteRange = slice.range.intersect(range);
        self.granule_size = compute_gcd(compute_gcd(self.granule_size, part.start - range.start), part.len());
        let Some(ty) = slice.get_type() else {
            self.has_copy = true;
            self.has_conversion |= part != range || slice.kind == SliceKind::Memset;
            return;
        };
        self.has_opaque_type |= !is_reinterpretable(module, ty);
        if slice.range == range {
            self.has_different_exact_types |= self.exact_type.is_some_and(|exact| exact != ty);
            self.exact_type = self.exact_type.filter(|exact| exact.is_ptr()).or(Some(ty));
        } else {
            self.has_conversion = true;
        }
        let lane: Type = module.scalar_type(ty);
        if ty.is_vector() && part.len() > module.store_size(lane) {
            self.has_vector = true;
            self.granule_size = compute_gcd(self.granule_size, module.store_size(lane));
        }
        let get_priority = |ty: Type| (module.store_size(ty), !ty.is_ptr());
        self.lane_type = self.lane_type.filter(|&old| get_priority(old) <= get_priority(lane)).or(Some(lane));
    }

    /// The type of the SSA variable for a partition of `size` bytes, or `None` if it must stay in memory.
    pub(super) fn select_type(&self, module: &Module, size: u64) -> Option<Type> {
        let uniform_type: Option<Type> = self.exact_type.filter(|_| !self.has_different_exact_types);
        if self.has_opaque_type {
            let preserves_bytes = |ty: Type| module.scalar_type(ty).is_ptr() || ty.is_float();
            return uniform_type.filter(|&ty| !self.has_conversion && (!self.has_copy || preserves_bytes(ty)));
        }
        if uniform_type.is_some() && !self.has_conversion {
            return uniform_type;
        }
        if self.has_vector {
            let lane: Option<Type> = self.lane_type.filter(|&lane| module.store_size(lane) == self.granule_size);
            let lane: Type = lane.unwrap_or_else(|| get_integer_type(self.granule_size));
            return (size <= MAX_VECTOR_SIZE).then(|| module.vector_type(lane, (size / self.granule_size) as u32));
        }
        let pointer: Option<Type> = self.exact_type.filter(|ty| ty.is_ptr());
        pointer.or(uniform_type).or_else(|| (size <= MAX_INTEGER_SIZE).then(|| get_integer_type(size)))
    }
}

/// The innermost type that describes exactly the bytes `range` of `ty`, or else an array of bytes.
pub(super) fn find_subtype(module: &Module, mut ty: Type, range: ByteRange) -> Type {
    let (mut offset, size): (u64, u64) = (range.start, range.len());
    let mut subtype: Option<Type> = None;
    while offset + size <= module.alloc_size(ty) {
        if size == module.alloc_size(ty) {
            subtype = Some(ty);
        }
        (ty, offset) = match module.type_kind(ty) {
            TypeKind::Array(element, _) => {
                let stride: u64 = module.alloc_size(element);
                if offset.is_multiple_of(stride) && size.is_multiple_of(stride) {
                    subtype = Some(module.array_type(element, size / stride));
                }
                (element, offset % stride)
            }
            TypeKind::Struct(body) => {
                let offsets: &[u64] = &module.struct_layout(ty).offsets;
                let first: usize = offsets.partition_point(|&start| start <= offset) - 1;
                let end: usize = offsets.partition_point(|&start| start < offset + size);
                if subtype.is_none() && offsets[first] == offset && end > first + 1 {
                    subtype =
                        Some(module.struct_type(&body.fields[first..end])).filter(|&ty| module.alloc_size(ty) == size);
                }
                (body.fields[first], offset - offsets[first])
            }
            _ => break,
        };
    }
    subtype.unwrap_or_else(|| module.array_type(Type::I8, size))
}

/// A scalar type for `range`, which is all of `alloca` and is only copied and set. That is its declared type.
/// Untyped bytes become a pointer if they could hold one, and otherwise a native integer.
pub(super) fn guess_copied_type(editor: &Editor<'_>, alloca: Inst, range: ByteRange) -> Option<Type> {
    let (module, Op::Alloca(allocation)) = (editor.module, editor.op(alloca)) else { return None };
    let (declared, size) = (find_subtype(module, allocation.ty, range), range.len());
    if !matches!(module.type_kind(declared), TypeKind::Array(Type::I8, _)) {
        return (is_reinterpretable(module, declared) && module.store_size(declared) == size).then_some(declared);
    }
    if size == module.store_size(Type::PTR) && allocation.align >= module.abi_align(Type::PTR) {
        return is_reinterpretable(module, Type::PTR).then_some(Type::PTR);
    }
    let is_native: bool = module.layout().native_int_widths().iter().any(|&bits| u64::from(bits / 8) >= size);
    (is_native && size.is_power_of_two()).then(|| get_integer_type(size))
}
