//! Sizes, alignments and offsets of types. An unsized type has size 0, and a scalable type its minimum size: check
//! [`Module::is_sized`] and [`Module::is_scalable`] first, or use [`Module::fixed_store_size`].

use super::Alignments;
use crate::{Align, LlvmVersion, Module, TargetType, Type, TypeKind, VectorType};

/// The size, alignment and field offsets of a struct.
#[derive(Clone, Debug, Default)]
pub struct StructLayout {
    /// The size in bytes, including tail padding.
    pub size: u64,
    /// The maximum alignment of a field.
    pub align: Align,
    /// The offset of each field in bytes.
    pub offsets: Vec<u64>,
    scalable: bool,
}

/// The properties of a target extension type.
#[derive(Clone, Copy, Debug)]
pub struct TargetTypeInfo {
    /// The type that determines its size and alignment, or `void` if it is unsized.
    pub layout: Type,
    /// Whether `zeroinitializer` is valid for it.
    pub has_zero: bool,
    /// Whether it is valid as the type of a global variable.
    pub can_be_global: bool,
    /// Whether it is valid as the type of an `alloca`.
    pub can_be_local: bool,
    /// Whether it is valid as the element type of a vector.
    pub can_be_lane: bool,
    /// Whether the restrictions on `token` apply to it.
    pub is_token_like: bool,
}

impl Module {
    /// Returns the layout and the properties of the target extension type `target`.
    pub fn target_type_info(&self, target: TargetType<'_>) -> TargetTypeInfo {
        let scalable = |element, len| self.make_type(TypeKind::Vector(VectorType { element, len, scalable: true }));
        let int = |index: usize| target.ints.get(index).copied().unwrap_or(0);
        let name = self.bytes(target.name);
        // Properties: z = has_zero, g = can_be_global, l = can_be_local, v = can_be_lane, t = is_token_like.
        let (layout, properties) = match name {
            b"spirv.Image" | b"spirv.SignedImage" => (Type::PTR, "gl"),
            b"spirv.Type" if int(1) > 0 && (1..=1 << 20).contains(&int(2)) => {
                (self.array_type(Type::int(int(2) * 8), (int(1) / int(2)).into()), "zgl")
            }
            b"spirv.Type" => (Type::I32, "zgl"),
            b"spirv.IntegralConstant" | b"spirv.Literal" => (Type::VOID, ""),
            b"spirv.Padding" | b"dx.Padding" => (self.array_type(Type::I8, int(0).into()), "g"),
            b"aarch64.svcount" => (scalable(Type::I1, 16), "zl"),
            b"riscv.vector.tuple" => {
                let bytes = target.types.first().and_then(|&part| self.as_vector(part)).map_or(0, |part| part.len);
                (scalable(Type::I8, bytes.max(8).saturating_mul(int(0).max(1))), "zl")
            }
            b"amdgcn.named.barrier" => (self.vector_type(Type::I32, 4), "g"),
            b"wasm.externref" => (Type::ptr(10), "zgl"),
            b"wasm.funcref" => (Type::ptr(20), "zgl"),
            b"amdgpu.stridemark" if self.llvm_version() >= LlvmVersion::V23 => (Type::VOID, "t"),
            b"llvm.test.vectorelement" => (Type::I32, "lv"),
            _ if name.starts_with(b"spirv.") => (Type::PTR, "zgl"),
            _ if name.starts_with(b"dx.") => (Type::PTR, "glt"),
            _ => (Type::VOID, ""),
        };
        let [has_zero, can_be_global, can_be_local, can_be_lane, is_token_like] =
            ['z', 'g', 'l', 'v', 't'].map(|letter| properties.contains(letter));
        TargetTypeInfo { layout, has_zero, can_be_global, can_be_local, can_be_lane, is_token_like }
    }

    /// Returns whether values of `ty` have a size, fixed or scalable.
    #[inline]
    pub fn is_sized(&self, ty: Type) -> bool {
        if ty.derived_index().is_none() {
            return ty.is_int() || ty.is_ptr() || ty.is_float() || ty == Type::X86_AMX;
        }
        self.with_type_entry(ty, |entry| &entry.sized).get().is_some() || self.compute_is_sized(ty)
    }

    /// Caches only a positive result, because an opaque struct may get a body later.
    fn compute_is_sized(&self, ty: Type) -> bool {
        let sized = match self.type_kind(ty) {
            TypeKind::Vector(VectorType { element, .. }) | TypeKind::Array(element, _) => self.is_sized(element),
            TypeKind::Byte(_) => true,
            TypeKind::Target(target) => self.is_sized(self.target_type_info(target).layout),
            TypeKind::Struct(body) => {
                let is_same_scalable_vector = |field: &Type| field.is_scalable_vector() && *field == body.fields[0];
                body.fields.iter().all(is_same_scalable_vector)
                    || body.fields.iter().all(|&field| self.is_sized(field) && !self.is_scalable(field))
            }
            _ => false,
        };
        if sized {
            self.with_type_entry(ty, |entry| &entry.sized).get_or_init(|| ());
        }
        sized
    }

    /// Returns whether the size of `ty` is a multiple of `vscale`.
    pub fn is_scalable(&self, ty: Type) -> bool {
        match self.type_kind(ty) {
            TypeKind::Vector(vector) => vector.scalable,
            TypeKind::Array(element, _) => self.is_scalable(element),
            TypeKind::Struct(_) => self.struct_layout(ty).scalable,
            TypeKind::Target(target) => self.target_type_info(target).layout.is_scalable_vector(),
            _ => false,
        }
    }

    /// Returns the number of bits in a value of `ty`.
    pub fn size_in_bits(&self, ty: Type) -> u64 {
        match self.type_kind(ty) {
            TypeKind::Int(bits) | TypeKind::Byte(bits) => bits.into(),
            TypeKind::Float(kind) => kind.bits().into(),
            TypeKind::Pointer(space) => self.layout().pointer_bits(space).into(),
            TypeKind::X86Amx => 8192,
            TypeKind::Vector(vector) => self.size_in_bits(vector.element).wrapping_mul(vector.len.into()),
            TypeKind::Array(..) | TypeKind::Struct(_) => self.store_size(ty).wrapping_mul(8),
            TypeKind::Target(target) => self.size_in_bits(self.target_type_info(target).layout),
            _ => 0,
        }
    }

    /// Returns the number of bytes that a store of `ty` may write.
    pub fn store_size(&self, ty: Type) -> u64 {
        match self.type_kind(ty) {
            TypeKind::Array(element, len) => self.alloc_size(element).wrapping_mul(len),
            TypeKind::Struct(_) => self.struct_layout(ty).size,
            _ => self.size_in_bits(ty).div_ceil(8),
        }
    }

    /// Returns the stride in bytes of an array of `ty`.
    pub fn alloc_size(&self, ty: Type) -> u64 {
        if ty.is_array() { self.store_size(ty) } else { self.abi_align(ty).round_up(self.store_size(ty)) }
    }

    /// Returns [`Module::store_size`], or `None` if `ty` is scalable or unsized.
    pub fn fixed_store_size(&self, ty: Type) -> Option<u64> {
        (self.is_sized(ty) && !self.is_scalable(ty)).then(|| self.store_size(ty))
    }

    /// Returns [`Module::alloc_size`], or `None` if `ty` is scalable or unsized.
    pub fn fixed_alloc_size(&self, ty: Type) -> Option<u64> {
        (self.is_sized(ty) && !self.is_scalable(ty)).then(|| self.alloc_size(ty))
    }

    /// Returns the ABI alignment of `ty`.
    pub fn abi_align(&self, ty: Type) -> Align {
        self.compute_alignments(ty).abi
    }

    /// Returns the preferred alignment of `ty`.
    pub fn preferred_align(&self, ty: Type) -> Align {
        self.compute_alignments(ty).preferred
    }

    fn compute_alignments(&self, ty: Type) -> Alignments {
        let layout = self.layout();
        let same_alignments = |align| Alignments { abi: align, preferred: align };
        let find_listed = |table: &[(u32, Alignments)]| {
            let bits = self.size_in_bits(ty);
            table.binary_search_by_key(&bits, |entry| entry.0.into()).ok().map(|index| table[index].1)
        };
        let listed_or_natural =
            |table| find_listed(table).unwrap_or_else(|| same_alignments(Align::at_least(self.store_size(ty))));
        match self.type_kind(ty) {
            TypeKind::Int(bits) | TypeKind::Byte(bits) => {
                layout.ints[layout.ints.partition_point(|entry| entry.0 < bits).min(layout.ints.len() - 1)].1
            }
            TypeKind::Float(_) => listed_or_natural(&layout.floats),
            TypeKind::Vector(vector) if layout.has_element_aligned_vectors => {
                find_listed(&layout.vectors).unwrap_or_else(|| self.compute_alignments(vector.element))
            }
            TypeKind::Vector(_) => listed_or_natural(&layout.vectors),
            TypeKind::Pointer(space) => layout.get_pointer_spec(space).align,
            TypeKind::X86Amx => same_alignments(Align::at_least(64)),
            TypeKind::Array(element, _) => self.compute_alignments(element),
            TypeKind::Struct(body) => {
                let fields = self.struct_layout(ty).align;
                let abi = if body.packed { Align::ONE } else { fields.max(layout.aggregate.abi) };
                Alignments { abi, preferred: fields.max(layout.aggregate.preferred) }
            }
            TypeKind::Target(target) => self.compute_alignments(self.target_type_info(target).layout),
            _ => same_alignments(Align::ONE),
        }
    }

    /// Returns the layout of the struct `ty`, or an empty layout for any other type.
    pub fn struct_layout(&self, ty: Type) -> &StructLayout {
        static EMPTY: StructLayout = StructLayout { size: 0, align: Align::ONE, offsets: Vec::new(), scalable: false };
        let Some(body) = self.as_struct(ty) else { return &EMPTY };
        self.with_type_entry(ty, |entry| &entry.layout).get_or_init(|| {
            let mut layout = StructLayout::default();
            for &field in body.fields {
                let align = if body.packed { Align::ONE } else { self.abi_align(field) };
                let offset = align.round_up(layout.size);
                layout.offsets.push(offset);
                layout.size = offset.wrapping_add(self.alloc_size(field));
                layout.align = layout.align.max(align);
                layout.scalable |= self.is_scalable(field);
            }
            layout.size = layout.align.round_up(layout.size);
            Box::new(layout)
        })
    }

    /// Returns the integer type as wide as the pointer type `ty`, or a vector of it if `ty` is a vector.
    pub fn int_ptr_type(&self, ty: Type) -> Type {
        let space = self.scalar_type(ty).address_space().unwrap_or(0);
        self.with_scalar(ty, Type::int(self.layout().pointer_bits(space)))
    }

    /// Returns the integer type of offsets from the pointer type `ty`, or a vector of it if `ty` is a vector.
    pub fn index_type(&self, ty: Type) -> Type {
        let space = self.scalar_type(ty).address_space().unwrap_or(0);
        self.with_scalar(ty, Type::int(self.layout().index_bits(space)))
    }
}
