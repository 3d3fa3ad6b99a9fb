//! Calls of the `__atomic_*` library.
//!
//! Only the size and the alignment of an access select the library, never its operation: a locked and a lock-free
//! access to one object are not atomic with respect to each other.

use ir_core::{
    Access, Atomic, AtomicKind, AttrKind, AttrList, AttrSlot, Builder, CAbi, CallSite, CastOp, CmpXchgResult, Funclet,
    InstFlags, Intrinsic, Op, Ordering, PassError, RmwOp, Type, Value,
};
use smallvec::SmallVec;

use super::Expander;
use super::folder::rmw_result;
use super::remarks::{Outcome, format_kind};

impl Expander<'_> {
    pub(super) fn call_library(&mut self, atomic: &Atomic, reason: &str) -> Result<(), PassError> {
        let Some(prefix) = self.target.library_prefix() else {
            return Err(self.error(atomic, format_unsupported_error(atomic, self.target.max_atomic_bits())));
        };
        let block = self.editor.block_of(atomic.inst);
        if self.editor.find_funclet(block) == Funclet::Ambiguous {
            let message = format!(
                "unsupported {}: {reason}, and a library call is not valid in a block that several funclets share",
                format_kind(atomic.kind)
            );
            return Err(self.error(atomic, message));
        }
        let widest =
            if self.editor.module.layout().native_int_widths().iter().any(|&bits| bits >= 64) { 128 } else { 64 };
        let sized =
            atomic.bits.is_power_of_two() && atomic.bits <= widest && atomic.access.align.bytes() >= atomic.bits / 8;
        let library = Library { prefix, sized, abi: self.abi };
        let has_function = library.operation(atomic.kind).is_some() && !atomic.is_integer_vector_arithmetic();
        let (result, outcome) = match (atomic.kind, has_function) {
            (AtomicKind::Rmw(op), false) => (Some(self.emit_library_loop(atomic, op, library)?), Outcome::LibraryLoop),
            _ => (library.call(&mut self.editor.builder_before(atomic.inst), atomic), Outcome::LibraryCall),
        };
        match result {
            Some(result) => self.editor.replace_and_erase(atomic.inst, result),
            None => self.editor.erase_unused(atomic.inst),
        }
        self.report_outcome(atomic, outcome, reason);
        Ok(())
    }

    fn emit_library_loop(&mut self, atomic: &Atomic, op: RmwOp, library: Library<'_>) -> Result<Value, PassError> {
        // The call replaces a placeholder afterwards, because it must get neither the loop's metadata nor `strictfp`.
        let (strict, mut exchange) = (self.strict, *atomic);
        let (first, initial_load) = (self.editor.inst_id_bound(), self.get_initial_load_access(atomic));
        let old = self.build(atomic, |builder| {
            let update = |builder: &mut Builder<'_>, old| rmw_result(builder, op, old, atomic.value, strict);
            builder.emit_compare_exchange_loop(atomic, initial_load, update, |builder, expected, value| {
                let pair = builder.module.poison(builder.module.struct_type(&[atomic.ty, Type::I1]));
                let inst = builder.create_inst(Op::Freeze, InstFlags::empty(), Type::VOID, &[pair]);
                let kind =
                    AtomicKind::CmpXchg { expected, failure: atomic.access.ordering.to_load_ordering(), weak: false };
                exchange = Atomic { inst, kind, value, ..*atomic };
                builder.unpack_cmpxchg(inst.into())
            })
        });
        self.expand_initial_loads(first)?;
        if let Some(pair) = library.call(&mut self.editor.builder_before(exchange.inst), &exchange) {
            self.editor.replace_and_erase(exchange.inst, pair);
        }
        Ok(old)
    }
}

/// Returns the message for `atomic` on a target that has no library, and lock-free accesses of at most `max_bits`.
fn format_unsupported_error(atomic: &Atomic, max_bits: u64) -> String {
    let fallback = if let AtomicKind::Rmw(_) = atomic.kind { "cmpxchg for " } else { "" };
    format!(
        "unsupported {fallback}{} with size {} and alignment {}: the target has no atomic library, so an access must \
         be aligned to its size and have at most {} bytes",
        format_kind(atomic.kind),
        atomic.bits / 8,
        atomic.access.align.bytes(),
        max_bits / 8,
    )
}

#[derive(Clone, Copy)]
struct Library<'a> {
    prefix: &'a str,
    /// Whether to call the function for this size, which takes values as integers. The generic one takes addresses.
    sized: bool,
    abi: CAbi,
}

impl Library<'_> {
    /// Returns the name fragments of the library function for `kind`, if there is one.
    fn operation(self, kind: AtomicKind) -> Option<[&'static str; 2]> {
        use RmwOp::*;
        match kind {
            AtomicKind::Load => Some(["load", ""]),
            AtomicKind::Store => Some(["store", ""]),
            AtomicKind::CmpXchg { .. } => Some(["compare_exchange", ""]),
            AtomicKind::Rmw(Xchg) => Some(["exchange", ""]),
            AtomicKind::Rmw(op @ (Add | Sub | And | Or | Xor | Nand)) if self.sized => Some(["fetch_", op.keyword()]),
            AtomicKind::Rmw(_) => None,
        }
    }

    /// Emits the call for `atomic`, and returns the replacement for its result.
    fn call(self, builder: &mut Builder<'_>, atomic: &Atomic) -> Option<Value> {
        let (module, bytes) = (builder.module, atomic.bits / 8);
        let integer = Type::int(atomic.bits.min(ir_core::limits::MAX_INT_BITS.into()) as u32);
        let first = builder.entry().and_then(|entry| builder.first_inst(entry))?;
        let slots = Slots { first, ty: atomic.ty, access: Access::plain(module.preferred_align(integer)) };

        let mut args = SmallVec::<Value, 6>::new();
        if !self.sized {
            args.push(module.const_int(module.int_ptr_type(Type::PTR), bytes as i64));
        }
        args.push(builder.cast(CastOp::AddrSpaceCast, atomic.pointer, Type::PTR));
        let (mut result_slot, mut value_slot, mut failure_ordering) = (None, None, None);
        if let AtomicKind::CmpXchg { expected, failure, .. } = atomic.kind {
            (result_slot, failure_ordering) = (Some(slots.open(builder, Some(expected))), Some(failure));
            args.extend(result_slot);
        }
        if atomic.kind != AtomicKind::Load {
            value_slot = (!self.sized).then(|| slots.open(builder, Some(atomic.value)));
            args.push(value_slot.unwrap_or_else(|| builder.cast_to_integer(atomic.value)));
        }
        let returns_value = matches!(atomic.kind, AtomicKind::Load | AtomicKind::Rmw(_));
        if returns_value && !self.sized {
            result_slot = Some(slots.open(builder, None));
            args.extend(result_slot);
        }
        let orderings = std::iter::once(atomic.access.ordering).chain(failure_ordering);
        let first_ordering_index = args.len();
        args.extend(orderings.map(|ordering| module.const_int(self.abi.int, to_c_ordering(ordering))));

        let (result_type, attributes) = match failure_ordering {
            Some(_) => (Type::I1, module.with_attribute(AttrList::EMPTY, AttrSlot::Result, AttrKind::ZeroExt)),
            None => (if returns_value && self.sized { integer } else { Type::VOID }, AttrList::EMPTY),
        };
        let ty =
            module.function_type(result_type, &args.iter().map(|&arg| builder.ty(arg)).collect::<SmallVec<_, 6>>());
        // The orderings are `int`; sizes and values are unsigned.
        let attributes =
            self.abi.add_argument_extensions(module, attributes, ty, |index| index >= first_ordering_index);
        let [operation, detail] = self.operation(atomic.kind)?;
        let suffix = if self.sized { ["_1", "_2", "_4", "_8", "_16"][bytes.ilog2() as usize] } else { "" };
        let callee =
            builder.declare_function([self.prefix, "__atomic_", operation, detail, suffix].concat(), ty, attributes);
        let returned =
            builder.call_with(CallSite::for_callee(module, callee, ty, attributes), callee.into(), &args).into();

        if let Some(slot) = value_slot {
            Slots::close(builder, slot);
        }
        let Some(slot) = result_slot else {
            return returns_value.then(|| builder.cast_from_integer(returned, atomic.ty));
        };
        let loaded_value = builder.load(atomic.ty, slot, slots.access).into();
        Slots::close(builder, slot);
        Some(if returns_value {
            loaded_value
        } else {
            builder.pack_cmpxchg(CmpXchgResult { loaded_value, success: returned })
        })
    }
}

/// The stack slots of one call. They are allocated in the entry block, so that a loop does not grow the stack.
struct Slots {
    /// The entry block's first instruction.
    first: ir_core::Inst,
    ty: Type,
    access: Access,
}

impl Slots {
    fn open(&self, builder: &mut Builder<'_>, content: Option<Value>) -> Value {
        let slot = builder.builder_before(self.first).alloca(self.ty, self.access.align).into();
        builder.call_intrinsic(Intrinsic::LIFETIME_START, &[builder.ty(slot)], &[slot]);
        if let Some(content) = content {
            builder.store(content, slot, self.access);
        }
        slot
    }

    fn close(builder: &mut Builder<'_>, slot: Value) {
        builder.call_intrinsic(Intrinsic::LIFETIME_END, &[builder.ty(slot)], &[slot]);
    }
}

/// Converts `ordering` to C's `memory_order`, in which 1 is `consume`.
fn to_c_ordering(ordering: Ordering) -> i64 {
    match ordering {
        Ordering::NotAtomic | Ordering::Unordered | Ordering::Monotonic => 0,
        Ordering::Acquire => 2,
        Ordering::Release => 3,
        Ordering::AcqRel => 4,
        Ordering::SeqCst => 5,
    }
}
