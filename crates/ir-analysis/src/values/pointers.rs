//! Analysis of pointers: base and offset, non-nullness and alignment.

use ir_core::{
    Align, ApInt, AttrKind, CastOp, GlobalId, GlobalKind, InstFlags, Intrinsic, Linkage, MdKind, Op, Type, Value,
};

use super::Query;

/// The maximum number of `getelementptr`s that are followed to a base.
pub(super) const MAX_STEPS: usize = 16;

impl Query<'_> {
    /// Returns whether the null pointer of the type `ty` is a valid address.
    pub fn is_null_valid(self, ty: Type) -> bool {
        self.module.scalar_type(ty) != Type::PTR || self.function_attributes().has(AttrKind::NullPointerIsValid)
    }

    /// Returns the base and the byte offset of `pointer`, if it is a scalar `getelementptr` with constant indices.
    pub fn constant_gep(self, pointer: Value) -> Option<(Value, i64)> {
        let (Op::Gep(source), [base, indices @ ..]) = self.operation(pointer)? else { return None };
        let bits = self.module.layout().index_bits(self.ty(pointer).address_space()?);
        let offset = self.module.gep_terms(source, indices).try_fold(ApInt::zero(bits), |sum, term| {
            let (index, stride) = term?;
            Some(&sum + &(&self.module.as_int(index)?.sext(bits) * &ApInt::new(bits, stride)))
        })?;
        Some((*base, offset.to_i64()?))
    }

    /// Splits `pointer` into a base and a constant byte offset. Looks through aliases that are not interposable.
    pub fn strip_offsets(self, mut pointer: Value) -> (Value, i64) {
        let bits = self.module.layout().index_bits(self.ty(pointer).address_space().unwrap_or(0));
        let mut offset = 0i64;
        for _ in 0..MAX_STEPS {
            let step = self.constant_gep(pointer).or_else(|| Some((self.strip_alias_or_bitcast(pointer)?, 0)));
            let Some((base, Some(sum))) = step.map(|(base, step_offset)| (base, offset.checked_add(step_offset)))
            else {
                break;
            };
            (pointer, offset) = (base, ApInt::from_i64(bits, sum).to_i64().unwrap_or(sum));
        }
        (pointer, offset)
    }

    /// Returns the aliasee of `pointer` if it is an alias that is not interposable, or its operand if it is a
    /// `bitcast`.
    pub fn strip_alias_or_bitcast(self, pointer: Value) -> Option<Value> {
        match pointer.as_global().map(|id| (id, &self.module.global(id).kind)) {
            Some((id, &GlobalKind::Alias(target))) => (!self.is_interposable(id)).then_some(target),
            _ => self.cast(CastOp::Bitcast, pointer).filter(|&source| self.ty(source).is_ptr()),
        }
    }

    /// Strips `getelementptr`s and address space casts from `pointer`.
    pub fn underlying_object(self, mut pointer: Value) -> Value {
        for _ in 0..MAX_STEPS {
            pointer = match (self.operation(pointer), self.strip_alias_or_bitcast(pointer)) {
                (_, Some(same)) => same,
                (Some((Op::Gep(_) | Op::Cast(CastOp::AddrSpaceCast), &[base, ..])), _) => base,
                _ => break,
            };
        }
        pointer
    }

    /// Returns whether linking or loading may replace the definition of the global `id` by a different one.
    pub fn is_interposable(self, id: GlobalId) -> bool {
        self.module.is_interposable(self.module.global(id))
    }

    /// Returns the initializer of the variable `id`, if that is guaranteed to be its value at program start.
    pub fn definitive_initializer(self, id: GlobalId) -> Option<Value> {
        let global = self.module.global(id);
        let variable = global.as_variable().filter(|variable| !variable.externally_initialized)?;
        variable.initializer.filter(|_| global.linkage != Linkage::Appending && !self.is_interposable(id))
    }

    pub(super) fn get_metadata_integer(self, value: Value, kind: MdKind) -> Option<u64> {
        self.module.md_as_u64(*self.module.md_operands(self.function.attachment(value.as_inst()?, kind)?).first()?)
    }

    /// Returns whether the scalar `pointer` is known to be non-null.
    pub fn is_non_null(self, pointer: Value) -> bool {
        self.ty(pointer).is_ptr() && (self.is_defined_non_null(pointer) || self.is_tested_non_null(pointer))
    }

    /// Returns whether a dominating branch condition or assumption implies that `pointer` is non-null.
    pub(super) fn is_tested_non_null(self, pointer: Value) -> bool {
        self.has_conditions(pointer)
            && (self.is_tested_non_zero(pointer) || self.assumed_bundles(pointer, "nonnull").next().is_some())
    }

    fn is_defined_non_null(self, pointer: Value) -> bool {
        let null_is_invalid = || !self.is_null_valid(self.ty(pointer));
        if let Some(global) = pointer.as_global().map(|id| self.module.global(id)) {
            return global.linkage != Linkage::ExternWeak
                && global.attachment(MdKind::ABSOLUTE_SYMBOL).is_none()
                && !matches!(global.kind, GlobalKind::Alias(target) if !self.deeper().is_some_and(|q| q.is_defined_non_null(target)))
                && null_is_invalid();
        }
        let has = |kind| self.attribute_of(pointer, kind).is_some();
        let declared =
            || has(AttrKind::NonNull) || (has(AttrKind::Dereferenceable) || has(AttrKind::ByVal)) && null_is_invalid();
        let Some((op, operands)) = self.operation(pointer) else { return declared() };
        let non_null = |value: Value| self.deeper().is_some_and(|q| q.is_non_null(value));
        match (op, pointer.as_inst()) {
            (Op::Alloca(_), _) => null_is_invalid(),
            (Op::Load(_), Some(load)) => {
                self.function.attachment(load, MdKind::NONNULL).is_some()
                    || self.get_metadata_integer(pointer, MdKind::DEREFERENCEABLE) > Some(0) && null_is_invalid()
            }
            (Op::Gep(_), _) => {
                let flags = self.flags(pointer);
                (flags.contains(InstFlags::NUW) || flags.contains(InstFlags::INBOUNDS) && null_is_invalid())
                    && (self.constant_gep(pointer).is_some_and(|(_, offset)| offset != 0) || non_null(operands[0]))
            }
            (Op::Cast(CastOp::Bitcast), _) => non_null(operands[0]),
            (Op::Cast(CastOp::IntToPtr), _) => {
                self.width(operands[0]) <= self.width(pointer)
                    && self.int(operands[0]).is_some_and(|address| !address.is_zero())
            }
            (Op::Select, _) => non_null(operands[1]) && non_null(operands[2]),
            (Op::Phi, Some(phi)) => self
                .deeper()
                .and_then(|q| q.phi_entries(phi))
                .is_some_and(|mut entries| entries.all(|(q, value)| q.is_non_null(value))),
            (Op::Call(_) | Op::Invoke(_), _) => declared() || self.returned_argument(pointer).is_some_and(non_null),
            _ => false,
        }
    }

    /// Computes the known alignment of the scalar `pointer`.
    pub fn known_alignment(self, pointer: Value) -> Align {
        let declared = self
            .int_attribute_of(pointer, AttrKind::Align)
            .or_else(|| self.get_metadata_integer(pointer, MdKind::ALIGN));
        let defined = self.compute_alignment_from_definition(pointer).max(declared.and_then(Align::new));
        defined.unwrap_or_default().max(self.assumed_alignment(pointer))
    }

    fn compute_alignment_from_definition(self, pointer: Value) -> Option<Align> {
        let (module, deeper) = (self.module, self.deeper());
        let align_from_bits = |value: Value| {
            Some(Align::from_log2(deeper?.known_bits(value).max().trailing_zeros()).unwrap_or(Align::MAX))
        };
        if let Some(same) = self.strip_alias_or_bitcast(pointer) {
            return Some(deeper?.known_alignment(same));
        } else if let Some(global) = pointer.as_global().map(|id| module.global(id)) {
            global.as_variable()?;
            return global
                .align
                .or_else(|| module.is_sized(global.value_type).then(|| module.abi_align(global.value_type)));
        }
        match self.operation(pointer)? {
            (Op::Alloca(alloca), _) => Some(alloca.align),
            (Op::Gep(source), [base, indices @ ..]) => {
                self.module.gep_terms(source, indices).try_fold(deeper?.known_alignment(*base), |align, term| {
                    let (index, stride) = term?;
                    let factor = if align == align.at_offset(stride) { 1 } else { align_from_bits(index)?.bytes() };
                    Some(align.at_offset(stride.wrapping_mul(factor)))
                })
            }
            (Op::Cast(CastOp::IntToPtr), &[address]) => align_from_bits(address),
            (Op::Select, &[_, a, b]) => Some(deeper?.known_alignment(a).min(deeper?.known_alignment(b))),
            (Op::Phi, _) => deeper?.phi_entries(pointer.as_inst()?)?.map(|(q, value)| q.known_alignment(value)).min(),
            _ => match self.match_intrinsic(Intrinsic::PTRMASK, pointer) {
                Some(&[base, mask]) => align_from_bits(mask).max(Some(deeper?.known_alignment(base))),
                _ => Some(deeper?.known_alignment(self.returned_argument(pointer)?)),
            },
        }
    }
}
