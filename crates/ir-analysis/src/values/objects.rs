//! Allocation and deallocation functions, and object sizes.

use ir_core::{
    AllocKind, AttrKind, AttrSlot, Attribute, Call, CallingConv, CastOp, Inst, Intrinsic, Op, TailCallKind, Type, Value,
};

use super::{LibFunc, Precision, Query};

/// A call that allocates, reallocates or frees.
#[derive(Clone, Copy, Debug)]
pub struct Allocation<'a> {
    /// The kind of operation.
    pub kind: AllocKind,
    /// The name that an allocator shares with its deallocator, or `None` if it declares none.
    pub family: Option<&'a [u8]>,
    /// The pointer that is freed or reallocated.
    pub released: Option<Value>,
    /// The requested alignment.
    pub alignment: Option<Value>,
    /// The size and an optional multiplier.
    size: Option<(Value, Option<Value>)>,
}

/// Looks up the allocation function `name`. Returns its kind, its family and one letter per parameter.
///
/// `p` is the released pointer, `n` a factor of the size, `a` the alignment, `i` another integer and `q` another
/// pointer.
fn find_allocation_function(name: &[u8]) -> Option<(AllocKind, &'static str, &'static str)> {
    const UNINITIALIZED_ALLOC: AllocKind = AllocKind::ALLOC.union(AllocKind::UNINITIALIZED);
    let operator = |kind, array: bool, aligned: bool, params| {
        let families = [["_Znwm", "_ZnwmSt11align_val_t"], ["_Znam", "_ZnamSt11align_val_t"]];
        Some((kind, families[usize::from(array)][usize::from(aligned)], params))
    };
    match name {
        b"malloc" => Some((UNINITIALIZED_ALLOC, "malloc", "n")),
        b"calloc" => Some((AllocKind::ALLOC | AllocKind::ZEROED, "malloc", "nn")),
        b"realloc" => Some((AllocKind::REALLOC, "malloc", "pn")),
        b"strdup" => Some((AllocKind::ALLOC, "malloc", "q")),
        b"strndup" => Some((AllocKind::ALLOC, "malloc", "qi")),
        b"free" => Some((AllocKind::FREE, "malloc", "p")),
        [b'_', b'Z', b'n', form @ (b'w' | b'a'), b'm' | b'j', rest @ ..] => match rest {
            b"" => operator(UNINITIALIZED_ALLOC, *form == b'a', false, "n"),
            b"RKSt9nothrow_t" => operator(UNINITIALIZED_ALLOC, *form == b'a', false, "nq"),
            b"St11align_val_t" => operator(UNINITIALIZED_ALLOC, *form == b'a', true, "na"),
            b"St11align_val_tRKSt9nothrow_t" => operator(UNINITIALIZED_ALLOC, *form == b'a', true, "naq"),
            _ => None,
        },
        [b'_', b'Z', b'd', form @ (b'l' | b'a'), b'P', b'v', rest @ ..] => match rest {
            b"" => operator(AllocKind::FREE, *form == b'a', false, "p"),
            b"m" | b"j" => operator(AllocKind::FREE, *form == b'a', false, "pi"),
            b"RKSt9nothrow_t" => operator(AllocKind::FREE, *form == b'a', false, "pq"),
            b"St11align_val_t" => operator(AllocKind::FREE, *form == b'a', true, "pi"),
            b"mSt11align_val_t" | b"jSt11align_val_t" => operator(AllocKind::FREE, *form == b'a', true, "pii"),
            b"St11align_val_tRKSt9nothrow_t" => operator(AllocKind::FREE, *form == b'a', true, "piq"),
            _ => None,
        },
        b"??2@YAPAXI@Z" | b"??2@YAPEAX_K@Z" => Some((UNINITIALIZED_ALLOC, "??2@YAPAXI@Z", "n")),
        b"??3@YAXPAX@Z" | b"??3@YAXPEAX@Z" => Some((AllocKind::FREE, "??2@YAPAXI@Z", "p")),
        b"??_U@YAPAXI@Z" | b"??_U@YAPEAX_K@Z" => Some((UNINITIALIZED_ALLOC, "??_U@YAPAXI@Z", "n")),
        b"??_V@YAXPAX@Z" | b"??_V@YAXPEAX@Z" => Some((AllocKind::FREE, "??_U@YAPAXI@Z", "p")),
        _ => None,
    }
}

impl<'a> Query<'a> {
    /// Returns whether the attributes of the current function allow treating a callee called `name` as a builtin.
    pub fn allows_builtin(self, name: &[u8]) -> bool {
        super::library::is_builtin_allowed(self.module, self.function_attributes(), name)
    }

    /// Returns whether the convention `conv` passes the arguments of `function_type` as the C convention does. ARM's
    /// conventions do so for integers and pointers.
    pub fn is_c_compatible_convention(self, conv: CallingConv, function_type: Type) -> bool {
        let is_arm = matches!(conv, CallingConv::ARM_APCS | CallingConv::ARM_AAPCS | CallingConv::ARM_AAPCS_VFP);
        let is_plain = |ty: Type| ty.is_int() || ty.is_ptr() || ty == Type::VOID;
        conv == CallingConv::C || is_arm && self.module.contained_types(function_type).all(is_plain)
    }

    /// Returns whether the direct `call` and its caller allow treating the callee as the library function of its name.
    /// The prototype and the availability on the target are not checked.
    pub fn may_be_builtin(self, call: &Call<'_>) -> bool {
        let module = self.module;
        let Some(callee) = call.direct_callee(module) else { return false };
        !callee.linkage.is_local()
            && !matches!(call.site.tail, Some(TailCallKind::MustTail | TailCallKind::NoTail))
            && self.is_c_compatible_convention(call.site.conv, call.site.ty)
            && (module.attributes_at(call.site.attributes, AttrSlot::Function).has(AttrKind::Builtin)
                || !call.has_attribute(module, AttrSlot::Function, AttrKind::NoBuiltin))
            && self.allows_builtin(callee.name())
    }

    /// Describes what `inst` allocates or frees, if it is such a call.
    pub fn allocation(self, inst: Inst) -> Option<Allocation<'a>> {
        let (module, call) = (self.module, self.function.call(inst)?);
        let Some(Attribute::Int(_, kind)) = call.attribute(module, AttrSlot::Function, AttrKind::AllocKind) else {
            return self.find_allocation_by_name(&call);
        };
        let find_argument_with = |kind| {
            (0..call.args.len()).find(|&i| call.has_attribute(module, AttrSlot::Param(i), kind)).map(|i| call.args[i])
        };
        let mut lists =
            [call.site.attributes].into_iter().chain(call.direct_callee(module).map(|callee| callee.attributes));
        Some(Allocation {
            kind: AllocKind::from_bits_truncate(kind as u8),
            family: lists
                .find_map(|list| module.string_attribute(module.attr_set_at(list, AttrSlot::Function), "alloc-family")),
            released: find_argument_with(AttrKind::AllocPtr).or_else(|| self.find_allocation_by_name(&call)?.released),
            alignment: find_argument_with(AttrKind::AllocAlign),
            size: None,
        })
    }

    fn find_allocation_by_name(self, call: &Call<'_>) -> Option<Allocation<'a>> {
        let module = self.module;
        let name = call.direct_callee(module)?.name();
        let (kind, family, params) = find_allocation_function(name)?;
        let size_type = module.index_type(Type::PTR);
        let is_valid_argument = |(letter, &arg): (u8, &Value)| {
            if matches!(letter, b'p' | b'q') { self.ty(arg).is_ptr() } else { self.ty(arg) == size_type }
        };
        let is_valid_result =
            if kind == AllocKind::FREE { self.ty(call.inst) == Type::VOID } else { self.ty(call.inst).is_ptr() };
        // A target without `strdup` has no allocation function, except possibly `malloc` and `free`.
        let representative = if matches!(name, b"malloc" | b"free") { LibFunc::Malloc } else { LibFunc::Strdup };
        let exists = self.library().has(representative, Precision::Plain);
        if !exists
            || !is_valid_result
            || params.len() != call.args.len()
            || !params.bytes().zip(call.args).all(is_valid_argument)
        {
            return None;
        }
        let args = |expected_letter: u8| {
            params.bytes().zip(call.args).filter(move |arg| arg.0 == expected_letter).map(|arg| *arg.1)
        };
        self.may_be_builtin(call).then(|| Allocation {
            kind,
            family: Some(family.as_bytes()),
            released: args(b'p').next(),
            alignment: args(b'a').next(),
            size: args(b'n').next().map(|size| (size, args(b'n').nth(1))),
        })
    }

    /// Returns the size that the call `inst` allocates, and an optional multiplier.
    pub fn allocated_size(self, inst: Inst) -> Option<(Value, Option<Value>)> {
        let call = self.function.call(inst)?;
        match call.attribute(self.module, AttrSlot::Function, AttrKind::AllocSize) {
            Some(Attribute::Int(_, packed)) => {
                Some((*call.args.get((packed >> 32) as usize)?, call.args.get(packed as u32 as usize).copied()))
            }
            _ => self.find_allocation_by_name(&call)?.size,
        }
    }

    /// Computes the exact number of bytes from `pointer` to the end of its object, or 0 if it is out of bounds. An
    /// invalid null pointer has 0 bytes, unless `null_is_unknown`.
    pub fn object_size(self, pointer: Value, null_is_unknown: bool) -> Option<u64> {
        self.compute_remaining_bytes(pointer, 0, null_is_unknown)
    }

    fn compute_remaining_bytes(self, pointer: Value, offset: i64, null_is_unknown: bool) -> Option<u64> {
        let (base, base_offset) = self.strip_offsets(pointer);
        let offset = offset.checked_add(base_offset)?;
        let recurse = |q: Query<'_>, value| q.deeper()?.compute_remaining_bytes(value, offset, null_is_unknown);
        let if_equal = |a: Option<u64>, b| a.filter(|_| a == b);
        match self.operation(base) {
            // The cast of a null pointer need not be null.
            Some((Op::Cast(CastOp::AddrSpaceCast), &[source])) => {
                self.deeper()?.compute_remaining_bytes(source, offset, true)
            }
            Some((Op::Select, &[_, a, b])) => if_equal(recurse(self, a), recurse(self, b)),
            Some((Op::Phi, _)) => {
                self.deeper()?.phi_entries(base.as_inst()?)?.map(|(q, value)| recurse(q, value)).reduce(if_equal)?
            }
            _ => {
                let same_object = [Intrinsic::LAUNDER_INVARIANT_GROUP, Intrinsic::STRIP_INVARIANT_GROUP];
                let mut sources =
                    same_object.into_iter().map(|intrinsic| self.match_intrinsic_operand(intrinsic, base));
                if let Some(source) = sources.find_map(|source| source).or_else(|| self.returned_argument(base)) {
                    return recurse(self, source);
                }
                let size = self.compute_allocation_size(base, null_is_unknown)?;
                let bits = self.module.layout().index_bits(self.ty(base).address_space()?);
                (u64::BITS - size.leading_zeros() < bits)
                    .then(|| u64::try_from(offset).map_or(0, |offset| size.saturating_sub(offset)))
            }
        }
    }

    fn compute_allocation_size(self, object: Value, null_is_unknown: bool) -> Option<u64> {
        let module = self.module;
        if let Some(id) = object.as_global() {
            self.definitive_initializer(id)?;
            return module.fixed_alloc_size(module.global(id).value_type);
        } else if object.is_constant() {
            let is_invalid_null = module.is_zero(object) && !null_is_unknown && !self.is_null_valid(self.ty(object));
            return (is_invalid_null || module.is_undef_or_poison(object)).then_some(0);
        } else if let Some(Attribute::Type(_, ty)) = self.attribute_of(object, AttrKind::ByVal) {
            return module.fixed_alloc_size(ty);
        }
        let inst = object.as_inst()?;
        if let (Op::Alloca(alloca), &[count]) = self.function.defining_op(object)? {
            return module.fixed_alloc_size(alloca.ty)?.checked_mul(module.as_u64(count)?);
        } else if let Some((size, factor)) = self.allocated_size(inst) {
            return module.as_u64(size)?.checked_mul(factor.map_or(Some(1), |factor| module.as_u64(factor))?);
        }
        let call = self.function.call(inst)?;
        // Of the functions known by name, only `strdup` and `strndup` allocate without a size.
        self.find_allocation_by_name(&call).filter(|allocation| allocation.kind == AllocKind::ALLOC)?;
        let limit = call.args.get(1).map_or(Some(u64::MAX), |&limit| module.as_u64(limit))?;
        Some((self.constant_string(call.args[0])?.len() as u64).min(limit) + 1)
    }
}
