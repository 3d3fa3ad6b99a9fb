//! Exclusive loads and stores. Both architectures have them for one register and for a pair, each relaxed or ordered.

use ir_core::{
    AttrKind, AttrSlot, Attribute, Builder, CallSite, CastOp, Exclusives, Inst, Intrinsic, Op, Ordering, Type, Value,
};

/// The reason why vector arithmetic is not expanded inside a load-linked/store-conditional loop.
pub(crate) const VECTOR_SPILLS: &str = "the vector may be converted through the stack, which could drop a reservation";

pub(crate) struct Instructions {
    pub(crate) register: Type,
    /// The relaxed and the acquiring form.
    pub(crate) load: [Intrinsic; 2],
    pub(crate) load_pair: [Intrinsic; 2],
    /// The relaxed and the releasing form.
    pub(crate) store: [Intrinsic; 2],
    pub(crate) store_pair: [Intrinsic; 2],
    pub(crate) clear: Option<Intrinsic>,
    /// Whether the first register of a pair has the high half.
    pub(crate) high_first: bool,
}

/// Returns the intrinsics called `relaxed` and `ordered`.
pub(crate) const fn get_ordering_variants(relaxed: &str, ordered: &str) -> [Intrinsic; 2] {
    [Intrinsic::named(relaxed), Intrinsic::named(ordered)]
}

fn get_same_size_integer(builder: &Builder<'_>, ty: Type) -> Type {
    Type::int(builder.module.size_in_bits(ty) as u32)
}

/// Sets `elementtype(ty)` on the pointer argument `index` of `call`, which specifies the size of the access.
fn set_element_type(builder: &mut Builder<'_>, call: Inst, index: usize, ty: Type) {
    if let Op::Call(site) = builder.op(call) {
        let element = Attribute::Type(AttrKind::ElementType, ty);
        let attributes = builder.module.with_attribute(site.attributes, AttrSlot::Param(index), element);
        builder.set_op(call, Op::Call(CallSite { attributes, ..site }));
    }
}

impl Instructions {
    fn needs_pair(&self, integer: Type) -> bool {
        integer.int_bits() > self.register.int_bits()
    }

    fn to_register_order(&self, [first, second]: [Value; 2]) -> [Value; 2] {
        if self.high_first { [second, first] } else { [first, second] }
    }
}

impl Exclusives for Instructions {
    fn load_linked(&self, builder: &mut Builder<'_>, ty: Type, pointer: Value, ordering: Ordering) -> Value {
        let (integer, form) = (get_same_size_integer(builder, ty), usize::from(ordering.acquires()));
        let bits = if self.needs_pair(integer) {
            let pointer = builder.cast(CastOp::AddrSpaceCast, pointer, Type::PTR);
            let pair = builder.call_intrinsic(self.load_pair[form], &[], &[pointer]);
            let halves = [0, 1].map(|index| builder.extract_value(pair.into(), index));
            builder.join_halves(self.to_register_order(halves), integer)
        } else {
            let call = builder.call_intrinsic(self.load[form], &[builder.ty(pointer)], &[pointer]);
            set_element_type(builder, call, 0, integer);
            builder.cast(CastOp::Trunc, call.into(), integer)
        };
        builder.reinterpret(bits, ty)
    }

    fn store_conditional(&self, builder: &mut Builder<'_>, value: Value, pointer: Value, ordering: Ordering) -> Value {
        let (integer, form) = (get_same_size_integer(builder, builder.ty(value)), usize::from(ordering.releases()));
        let bits = builder.reinterpret(value, integer);
        if self.needs_pair(integer) {
            let [first, second] = self.to_register_order(builder.split_halves(bits, self.register));
            let pointer = builder.cast(CastOp::AddrSpaceCast, pointer, Type::PTR);
            return builder.call_intrinsic(self.store_pair[form], &[], &[first, second, pointer]).into();
        }
        let bits = builder.cast(CastOp::ZExt, bits, self.register);
        let call = builder.call_intrinsic(self.store[form], &[builder.ty(pointer)], &[bits, pointer]);
        set_element_type(builder, call, 1, integer);
        call.into()
    }

    fn unlink(&self, builder: &mut Builder<'_>) {
        if let Some(clear) = self.clear {
            builder.call_intrinsic(clear, &[], &[]);
        }
    }
}
