//! The byte representation of constants: loads from constant globals, strings, and bitcasts in the target's byte order.

use std::borrow::Cow;

use ir_core::{ApInt, Constant, FloatKind, Type, TypeKind, Value};

use crate::Query;

/// The maximum number of bytes of a constant that are materialized at once. An `i8` array is borrowed, and has no
/// limit.
const MAX_BYTES: u64 = 1 << 16;
/// The maximum width in bits of a load or a bitcast that is folded.
const MAX_VALUE_BITS: u64 = 1 << 13;

impl<'a> Query<'a> {
    /// Returns the initializer of the constant global that `pointer` points into or just past, and the offset.
    fn find_constant_object(self, pointer: Value) -> Option<(Value, u64)> {
        let (base, offset) = self.strip_offsets(pointer);
        let initializer = self.get_constant_initializer(base)?;
        let size = self.module.fixed_alloc_size(self.ty(initializer))?;
        Some((initializer, u64::try_from(offset).ok().filter(|&offset| offset <= size)?))
    }

    fn get_constant_initializer(self, object: Value) -> Option<Value> {
        let id =
            object.as_global().filter(|&id| self.module.global(id).as_variable().is_some_and(|v| v.is_constant))?;
        self.definitive_initializer(id)
    }

    /// Returns the bytes from `pointer` to the end of a constant global, or `None` if one of them is part of an
    /// address.
    pub fn constant_bytes(self, pointer: Value) -> Option<Cow<'a, [u8]>> {
        let (initializer, offset) = self.find_constant_object(pointer)?;
        let ty = self.ty(initializer);
        if let Constant::Data(bytes) = self.module.constant(initializer)?
            && ty.is_array()
            && self.module.element_type(ty, 0) == Some(Type::I8)
        {
            return Some(Cow::Borrowed(&bytes[offset as usize..]));
        }
        let mut bytes = vec![0; Some(self.module.alloc_size(ty) - offset).filter(|&len| len <= MAX_BYTES)? as usize];
        self.read_bytes(initializer, offset, &mut bytes).map(|()| Cow::Owned(bytes))
    }

    /// Returns the constant string at `pointer` without its NUL, or `None` if the global has no terminator.
    pub fn constant_string(self, pointer: Value) -> Option<Cow<'a, [u8]>> {
        let bytes = self.constant_bytes(pointer)?;
        let len = bytes.iter().position(|&byte| byte == 0)?;
        Some(match bytes {
            Cow::Borrowed(bytes) => Cow::Borrowed(&bytes[..len]),
            Cow::Owned(bytes) => Cow::Owned(bytes[..len].to_vec()),
        })
    }

    /// Folds a load of `ty` from `pointer`, which points into a constant global.
    pub fn fold_constant_load(self, ty: Type, pointer: Value) -> Option<Value> {
        self.fold_constant_load_at(ty, pointer, 0)
    }

    /// Like [`Query::fold_constant_load`], at `extra_offset` bytes after `pointer`.
    pub fn fold_constant_load_at(self, ty: Type, pointer: Value, extra_offset: u64) -> Option<Value> {
        let module = self.module;
        let initializer = self.get_constant_initializer(self.underlying_object(pointer))?;
        if module.is_zero(initializer) && self.is_plain_data(ty) {
            return Some(module.zero(ty));
        }
        let (initializer, offset) = self.find_constant_object(pointer)?;
        self.fold_load_from_constant(initializer, offset.checked_add(extra_offset)?, ty)
    }

    /// Folds a load of `ty` at the byte `offset` of memory that holds `constant`.
    pub fn fold_load_from_constant(self, constant: Value, offset: u64, ty: Type) -> Option<Value> {
        let module = self.module;
        let size = module.fixed_store_size(ty).filter(|_| !ty.is_target() && ty != Type::X86_AMX)?;
        if !constant.is_constant() || offset.checked_add(size)? > module.fixed_alloc_size(self.ty(constant))? {
            return None;
        }
        self.find_member_at(constant, offset, ty).or_else(|| {
            let bits =
                Some(module.size_in_bits(ty)).filter(|&bits| bits <= MAX_VALUE_BITS && bits == 8 * size && bits > 0)?;
            let mut bytes = vec![0; size as usize];
            self.read_bytes(constant, offset, &mut bytes)?;
            if module.layout().is_big_endian() {
                bytes.reverse();
            }
            let number = ApInt::from_le_bytes(bits as u32, &bytes);
            if number.is_zero() && self.is_plain_data(ty) {
                Some(module.zero(ty))
            } else {
                self.fold_bitcast(module.const_apint(number), ty)
            }
        })
    }

    /// Returns whether the zero value of `ty` is represented by zero bytes.
    fn is_plain_data(self, ty: Type) -> bool {
        let scalar = self.module.scalar_type(ty);
        scalar.primitive_bits().is_some() || scalar.is_ptr()
    }

    /// Returns the index and the start of the last member of the aggregate `ty` that starts at or before `offset`.
    fn find_member_index(self, ty: Type, offset: u64) -> Option<(u64, u64)> {
        let module = self.module;
        match module.type_kind(ty) {
            TypeKind::Struct(_) => {
                let offsets = &module.struct_layout(ty).offsets;
                let index = offsets.partition_point(|&start| start <= offset).checked_sub(1)?;
                Some((index as u64, offsets[index]))
            }
            TypeKind::Array(element, _) => {
                let stride = module.alloc_size(element);
                Some((offset.checked_div(stride)?, offset - offset % stride))
            }
            _ => None,
        }
    }

    /// Finds the member of `constant` that has the type `ty` and starts at `offset`.
    fn find_member_at(self, mut constant: Value, mut offset: u64, ty: Type) -> Option<Value> {
        while offset != 0 || self.ty(constant) != ty {
            let (index, start) = self.find_member_index(self.ty(constant), offset)?;
            (constant, offset) = (self.module.const_element(constant, index)?, offset - start);
        }
        Some(constant)
    }

    /// Copies the bytes of `constant` from `offset` into the zero-initialized `out`. Padding and `undef` remain zero.
    fn read_bytes(self, constant: Value, offset: u64, out: &mut [u8]) -> Option<()> {
        let (module, ty) = (self.module, self.ty(constant));
        if module.is_zero(constant) || module.is_undef_or_poison(constant) || out.is_empty() {
            return Some(());
        } else if ty.is_aggregate() {
            let start_of = |index: u64| match module.struct_layout(ty).offsets.get(index as usize) {
                Some(&start) => Some(start),
                None => Some(index * module.alloc_size(module.element_type(ty, index)?)),
            };
            for index in self.find_member_index(ty, offset)?.0..module.element_count(ty)? {
                let start = start_of(index)?;
                let Some(rest) = out.get_mut(start.saturating_sub(offset) as usize..).filter(|rest| !rest.is_empty())
                else {
                    break;
                };
                self.read_bytes(module.const_element(constant, index)?, offset.saturating_sub(start), rest)?;
            }
            return Some(());
        }
        let mut bytes = self.get_constant_bits(constant).filter(|bits| bits.bits() % 8 == 0)?.to_le_bytes();
        if module.layout().is_big_endian() {
            bytes.reverse();
        }
        out.iter_mut().zip(bytes.into_iter().skip(offset as usize)).for_each(|(to, from)| *to = from);
        Some(())
    }

    /// Returns the lane count and the lane width of `ty`, a number type or a fixed vector of one. `ppc_fp128` is
    /// rejected, because its halves are not ordered like those of an integer.
    fn get_bitcast_shape(self, ty: Type) -> Option<(u32, u32)> {
        let scalar = Some(self.module.scalar_type(ty)).filter(|&scalar| scalar != Type::float(FloatKind::PpcFp128))?;
        let (len, bits) = (self.module.as_vector(ty).map_or(1, |vector| vector.len), scalar.primitive_bits()?);
        (!ty.is_scalable_vector() && u64::from(len) * u64::from(bits) <= MAX_VALUE_BITS).then_some((len, bits))
    }

    /// Returns the bit offset of `lane` in the integer that its vector is bitcast to.
    fn get_lane_offset(self, lane: u32, (len, bits): (u32, u32)) -> u32 {
        bits * if self.module.layout().is_big_endian() { len - 1 - lane } else { lane }
    }

    /// Returns the bits of `constant`, a number or a vector of numbers, as one integer. `undef` is zero.
    fn get_constant_bits(self, constant: Value) -> Option<ApInt> {
        let shape @ (len, bits) = self.get_bitcast_shape(self.ty(constant))?;
        if !self.ty(constant).is_vector() {
            return self
                .module
                .as_int(constant)
                .or_else(|| Some(ApInt::from_u128(bits, self.module.as_float(constant)?)));
        }
        let lanes = (0..).zip(self.lane_bits(constant)?);
        Some(lanes.fold(ApInt::zero(len * bits), |all, (index, lane)| {
            &all | &lane.zext(len * bits).shl(self.get_lane_offset(index, shape))
        }))
    }

    /// Folds a `bitcast` of `constant` to the type `to`, both numbers or vectors of numbers. A lane that consists only
    /// of `undef` or `poison` remains so.
    pub(super) fn fold_bitcast(self, constant: Value, to: Type) -> Option<Value> {
        let module = self.module;
        let (all, (_, from_bits), shape @ (len, bits)) = (
            self.get_constant_bits(constant)?,
            self.get_bitcast_shape(self.ty(constant))?,
            self.get_bitcast_shape(to)?,
        );
        let (scalar, sources) = (module.scalar_type(to), self.constant_lanes(constant).unwrap_or_default());
        let lane = |index: u32| {
            let parts =
                sources.get((index * bits / from_bits) as usize..((index + 1) * bits).div_ceil(from_bits) as usize);
            match parts {
                Some(parts) if parts.iter().all(|&part| module.is_poison(part)) => module.poison(scalar),
                Some(parts) if parts.iter().all(|&part| module.is_undef_or_poison(part)) => module.undef(scalar),
                _ => module
                    .number_from_bytes(scalar, &all.lshr(self.get_lane_offset(index, shape)).zext(bits).to_le_bytes()),
            }
        };
        Some(if to.is_vector() { module.const_aggregate(to, &(0..len).map(lane).collect::<Vec<_>>()) } else { lane(0) })
    }
}
