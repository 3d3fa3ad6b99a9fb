//! Views and constructors of `memcpy`, `memmove`, `memset` and the lifetime markers.

use ir_analysis::{Location, LocationSize};
use ir_core::{
    Align, AttrList, AttrSlot, Attribute, Builder, CallSite, Editor, Inst, InstFlags, Intrinsic, MdKind, Op, Type,
    Value,
};

/// The operand of a memory intrinsic that is its destination. The callee is operand 0.
pub(super) const DESTINATION_OPERAND: usize = 1;

/// The attachments of a copy that hold for each of its parts.
pub(super) const PART_ATTACHMENTS: [MdKind; 3] = [MdKind::ALIAS_SCOPE, MdKind::NOALIAS, MdKind::ACCESS_GROUP];

/// The intrinsic that `inst` calls, if it is a `call`.
pub(super) fn get_intrinsic(editor: &Editor<'_>, inst: Inst) -> Option<Intrinsic> {
    let Op::Call(_) = editor.op(inst) else { return None };
    editor.call(inst)?.intrinsic(editor.module)
}

/// Whether `inst` calls `llvm.lifetime.start` or `llvm.lifetime.end`.
pub(super) fn is_lifetime_marker(editor: &Editor<'_>, inst: Inst) -> bool {
    matches!(get_intrinsic(editor, inst), Some(Intrinsic::LIFETIME_START | Intrinsic::LIFETIME_END))
}

/// The size in bytes of `value`, if it is an `alloca` of fixed size in the entry block, without `inalloca` or
/// `swifterror`.
pub(super) fn get_static_alloca_size(editor: &Editor<'_>, value: Value) -> Option<u64> {
    let inst: Inst = value.as_inst()?;
    let Op::Alloca(alloca) = editor.op(inst) else { return None };
    if alloca.inalloca || alloca.swifterror || Some(editor.block_of(inst)) != editor.entry() {
        return None;
    }
    editor.module.fixed_alloc_size(alloca.ty)?.checked_mul(editor.module.as_u64(editor.operand(inst, 0))?)
}

/// A pointer and its known alignment.
#[derive(Clone, Copy, Debug)]
pub(super) struct AlignedPointer {
    pub(super) pointer: Value,
    pub(super) align: Align,
}

impl AlignedPointer {
    /// Creates the address `offset` bytes after `self`, which must be in the same object.
    pub(super) fn add_offset(self, builder: &mut Builder<'_>, offset: u64) -> AlignedPointer {
        self.add_offset_with_flags(builder, offset, InstFlags::GEP_INBOUNDS)
    }

    /// Like [`AlignedPointer::add_offset`], but `self` may be outside the object.
    pub(super) fn add_wrapping_offset(self, builder: &mut Builder<'_>, offset: u64) -> AlignedPointer {
        self.add_offset_with_flags(builder, offset, InstFlags::empty())
    }

    fn add_offset_with_flags(self, builder: &mut Builder<'_>, offset: u64, flags: InstFlags) -> AlignedPointer {
        if offset == 0 {
            return self;
        }
        let index: Value = builder.module.const_int(builder.module.index_type(builder.ty(self.pointer)), offset as i64);
        let pointer: Value = builder.gep(Type::I8, flags, self.pointer, &[index]);
        AlignedPointer { pointer, align: self.align.at_offset(offset) }
    }
}

/// What a memory intrinsic writes.
#[derive(Clone, Copy, Debug)]
pub(super) enum Source {
    /// The bytes at this address.
    Memory(AlignedPointer),
    /// This `i8`, repeated.
    Byte(Value),
}

impl Source {
    /// Creates the source of the bytes from `offset` on.
    pub(super) fn add_offset(self, builder: &mut Builder<'_>, offset: u64) -> Source {
        if let Source::Memory(pointer) = self { Source::Memory(pointer.add_offset(builder, offset)) } else { self }
    }
}

/// A non-volatile call of `memcpy`, `memmove` or `memset` without operand bundles.
#[derive(Clone, Copy, Debug)]
#[doc(alias = "MemIntrinsic")]
pub(super) struct MemoryIntrinsic {
    pub(super) inst: Inst,
    pub(super) intrinsic: Intrinsic,
    pub(super) destination: AlignedPointer,
    pub(super) source: Source,
    pub(super) length: Value,
    /// The length, if it is constant.
    pub(super) size: Option<u64>,
}

impl MemoryIntrinsic {
    pub(super) fn from_inst(editor: &Editor<'_>, inst: Inst) -> Option<MemoryIntrinsic> {
        let (module, Op::Call(site)) = (editor.module, editor.op(inst)) else { return None };
        let &[_, destination, source, length, Value::FALSE] = editor.operands(inst) else { return None };
        let get_aligned = |pointer: Value, index: usize| {
            let align: Option<Align> = module.attributes_at(site.attributes, AttrSlot::Param(index)).align();
            AlignedPointer { pointer, align: align.unwrap_or(Align::ONE) }
        };
        let call = editor.call(inst).filter(|call| call.bundle_shapes.is_empty())?;
        let intrinsic: Intrinsic = call.intrinsic(module)?;
        let source: Source = match intrinsic {
            Intrinsic::MEMCPY | Intrinsic::MEMCPY_INLINE | Intrinsic::MEMMOVE => Source::Memory(get_aligned(source, 1)),
            Intrinsic::MEMSET | Intrinsic::MEMSET_INLINE => Source::Byte(source),
            _ => return None,
        };
        let destination: AlignedPointer = get_aligned(destination, 0);
        Some(MemoryIntrinsic { inst, intrinsic, destination, source, length, size: module.as_u64(length) })
    }

    /// The source address, unless this is a `memset`.
    pub(super) fn get_source_pointer(&self) -> Option<AlignedPointer> {
        if let Source::Memory(source) = self.source { Some(source) } else { None }
    }

    /// The bytes that the call accesses at `address`, which is its source or its destination.
    pub(super) fn get_location(&self, address: AlignedPointer) -> Location {
        Location::new(address.pointer, self.size.map_or(LocationSize::Onward, LocationSize::Bytes))
    }

    /// Creates a call like this one with other operands, and without attachments.
    pub(super) fn create_similar(
        &self,
        builder: &mut Builder<'_>,
        destination: AlignedPointer,
        source: Source,
        size: u64,
    ) -> Inst {
        let length: Value = builder.module.const_int(builder.ty(self.length), size as i64);
        create_memory_intrinsic(builder, self.intrinsic, destination, source, length)
    }
}

/// Creates a non-volatile call of `intrinsic`, which must be a `memset` exactly if `source` is a byte.
pub(super) fn create_memory_intrinsic(
    builder: &mut Builder<'_>,
    intrinsic: Intrinsic,
    destination: AlignedPointer,
    source: Source,
    length: Value,
) -> Inst {
    let (module, destination_type, length_type) = (builder.module, builder.ty(destination.pointer), builder.ty(length));
    let mut attributes: AttrList =
        module.with_attribute(AttrList::EMPTY, AttrSlot::Param(0), Attribute::align(destination.align));
    let (callee, source) = match source {
        Source::Byte(byte) => (builder.declare_intrinsic(intrinsic, &[destination_type, length_type]), byte),
        Source::Memory(source) => {
            attributes = module.with_attribute(attributes, AttrSlot::Param(1), Attribute::align(source.align));
            let overloads: [Type; 3] = [destination_type, builder.ty(source.pointer), length_type];
            (builder.declare_intrinsic(intrinsic, &overloads), source.pointer)
        }
    };
    let site = CallSite { attributes, ..CallSite::new(module.global(callee).value_type) };
    builder.call_with(site, callee.into(), &[destination.pointer, source, length, Value::FALSE])
}
