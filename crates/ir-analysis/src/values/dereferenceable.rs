//! Whether a load can be speculated: its address is not poison, and its bytes are allocated.
//!
//! `dereferenceable`, as an attribute, as metadata or in an assumption, describes one program point. It holds at a
//! later point only if no path between the two has an instruction that may free the memory.

use ir_core::{
    Align, AttrKind, Attribute, Block, Constant, Inst, InstFlags, Intrinsic, Linkage, MdKind, Op, Type, Value,
    ValueKind,
};
use smallvec::SmallVec;

use super::Query;
use super::conditions::MAX_BUNDLES;
use super::pointers::MAX_STEPS;

/// The maximum number of instructions and edges that one backward search visits. Beyond it, the memory counts as freed.
const MAX_SEARCH_STEPS: usize = 512;

/// An address relative to a base pointer, in unbounded integers.
#[derive(Clone, Copy, Default)]
struct Displacement {
    offset: i128,
    /// The minimum and maximum offset that must be in bounds for the address not to be poison.
    min_offset: i128,
    max_offset: i128,
}

impl Displacement {
    /// Returns the number of dereferenceable bytes at the address, if the base pointer has `base_bytes`.
    fn get_remaining_bytes(self, base_bytes: u64) -> u64 {
        let is_in_bounds = self.min_offset >= 0 && self.max_offset <= base_bytes.into();
        if is_in_bounds { base_bytes - self.offset as u64 } else { 0 }
    }
}

impl Query<'_> {
    /// Returns whether a load of `ty` from `pointer` with the alignment `align` can be inserted just before `context`,
    /// even if the program does not access that memory.
    pub fn is_safe_to_load(self, ty: Type, pointer: Value, align: Align, context: Inst) -> bool {
        let query = Query { context: self.context.map(|(facts, _)| (facts, context)), ..self };
        let is_allocated = |size| size <= query.compute_dereferenceable_bytes(pointer, Some(context));
        self.allows_speculative_loads()
            && align <= query.known_alignment(pointer)
            && self.module.fixed_store_size(ty).is_some_and(is_allocated)
    }

    /// Returns false if a sanitizer may report a load that the source program does not execute.
    pub fn allows_speculative_loads(self) -> bool {
        use AttrKind::*;
        let attributes = self.function_attributes();
        ![SanitizeAddress, SanitizeHwAddress, SanitizeMemTag, SanitizeThread].iter().any(|&kind| attributes.has(kind))
    }

    /// Returns the number of bytes from `pointer` on that can be loaded just before the instruction of [`Query::at`];
    /// zero if `pointer` may be poison. Without [`Query::at`], only memory that cannot be freed counts.
    pub fn dereferenceable_bytes(self, pointer: Value) -> u64 {
        self.compute_dereferenceable_bytes(pointer, self.context.map(|(_, context)| context))
    }

    /// Returns whether the memory that `object` points to may be deallocated between its definition and the function's
    /// return.
    pub fn can_be_freed(self, object: Value) -> bool {
        match object.kind() {
            ValueKind::Global(_) => false,
            ValueKind::Arg(_) => {
                let (has, attributes) = (|kind| self.attribute_of(object, kind).is_some(), self.function_attributes());
                let function_frees = !(attributes.has(AttrKind::NoFree) && attributes.has(AttrKind::NoSync))
                    && (attributes.memory().writes() || attributes.has(AttrKind::Convergent));
                let is_protected = has(AttrKind::ByVal)
                    || has(AttrKind::NoAlias) && (has(AttrKind::NoFree) || has(AttrKind::ReadOnly));
                // The caller of a coroutine runs while that is suspended.
                function_frees && !is_protected || attributes.has(AttrKind::PresplitCoroutine)
            }
            ValueKind::Inst(inst) => match self.function.op(inst) {
                // `llvm.stackrestore` frees every `alloca` that is not part of the fixed frame.
                Op::Alloca(alloca) => {
                    alloca.inalloca
                        || Some(self.function.block_of(inst)) != self.function.entry()
                        || self.module.as_int(self.function.operand(inst, 0)).is_none()
                }
                _ => self.function.attachment(inst, MdKind::NOFREE).is_none(),
            },
            _ => true,
        }
    }

    fn compute_dereferenceable_bytes(self, pointer: Value, context: Option<Inst>) -> u64 {
        self.compute_bytes_at_displacement(pointer, Displacement::default(), context)
    }

    fn compute_bytes_at_displacement(
        self,
        mut base: Value,
        mut displacement: Displacement,
        context: Option<Inst>,
    ) -> u64 {
        let Some(space) = self.ty(base).address_space() else { return 0 };
        let index_bits = self.module.layout().index_bits(space).min(64);
        for _ in 0..MAX_STEPS {
            let step = self.strip_gep(base, displacement, index_bits);
            let Some(step) = step.or_else(|| Some((self.strip_alias_or_bitcast(base)?, displacement))) else { break };
            (base, displacement) = step;
        }
        if let Some((Op::Select, &[condition, if_true, if_false])) = self.operation(base) {
            let Some(query) = self.deeper().filter(|_| self.is_guaranteed_not_undef_or_poison(condition)) else {
                return 0;
            };
            let [if_true, if_false] =
                [if_true, if_false].map(|arm| query.compute_bytes_at_displacement(arm, displacement, context));
            return if_true.min(if_false);
        }
        let defined_bytes = self.get_bytes_at_definition(base).unwrap_or(0);
        let bytes = match context {
            _ if defined_bytes > 0 && !self.can_be_freed(base) => defined_bytes,
            Some(context) if !base.is_constant() => self.find_bytes_at(base, defined_bytes, context).unwrap_or(0),
            _ => 0,
        };
        // No offset within an object overflows the signed index type.
        displacement.get_remaining_bytes(bytes.min((1 << (index_bits - 1)) - 1))
    }

    /// Returns the base of the constant-index `getelementptr` `pointer`, and `outer` made relative to that base.
    fn strip_gep(self, pointer: Value, outer: Displacement, index_bits: u32) -> Option<(Value, Displacement)> {
        let (Op::Gep(source), [base, indices @ ..]) = self.operation(pointer)? else { return None };
        if matches!(self.module.constant(pointer), Some(Constant::Expr(expr)) if expr.in_range.is_some()) {
            return None;
        }
        let (flags, index_limit) = (self.flags(pointer), 1i128 << (index_bits - 1));
        let min_index = if flags.contains(InstFlags::NUW) { 0 } else { -index_limit };
        let (mut offset, mut min_offset, mut max_offset) = (0i128, 0, 0);
        for term in self.module.gep_terms(source, indices) {
            let (index, stride) = term?;
            let index = i128::from(self.module.as_i64(index)?);
            (min_index..index_limit).contains(&index).then_some(())?;
            offset += i128::from(i64::try_from(index * i128::from(stride)).ok()?);
            (min_offset, max_offset) = (offset.min(min_offset), offset.max(max_offset));
        }
        let mut displacement = Displacement {
            offset: outer.offset + offset,
            min_offset: outer.min_offset + offset,
            max_offset: outer.max_offset + offset,
        };
        // No flag is violated if the base and every partial sum are in bounds.
        if !flags.is_empty() {
            displacement.min_offset = displacement.min_offset.min(min_offset);
            displacement.max_offset = displacement.max_offset.max(max_offset);
        }
        Some((*base, displacement))
    }

    /// Returns the number of bytes that are dereferenceable where `base` is defined.
    fn get_bytes_at_definition(self, base: Value) -> Option<u64> {
        let module = self.module;
        if let Some(global) = base.as_global().map(|id| module.global(id)) {
            global.as_variable().filter(|_| global.linkage != Linkage::ExternWeak)?;
            return module.fixed_store_size(global.value_type);
        } else if let Some((Op::Alloca(_), _)) = self.operation(base) {
            return self.object_size(base, true);
        } else if let Some(Attribute::Type(_, ty)) = self.attribute_of(base, AttrKind::ByVal) {
            return module.fixed_store_size(ty);
        }
        let get_declared =
            |attribute, kind| self.int_attribute_of(base, attribute).or_else(|| self.get_metadata_integer(base, kind));
        let bytes_if_non_null = get_declared(AttrKind::DereferenceableOrNull, MdKind::DEREFERENCEABLE_OR_NULL);
        // Without `noundef`, a null pointer that is declared `nonnull` is poison.
        let is_non_null = || self.is_tested_non_null(base) || self.has_noundef(base) && self.is_non_null(base);
        get_declared(AttrKind::Dereferenceable, MdKind::DEREFERENCEABLE)
            .max(bytes_if_non_null.filter(|_| is_non_null()))
    }

    /// Returns the number of bytes of `base` that are dereferenceable just before `context`. Every backward path must
    /// reach an assumption or the definition, which has `defined_bytes`, before an instruction that may free memory.
    fn find_bytes_at(self, base: Value, defined_bytes: u64, context: Inst) -> Option<u64> {
        let function = self.function;
        if defined_bytes == 0 && self.module.find_global("llvm.assume").is_none() {
            return None;
        }
        let (mut steps, mut visited, mut bytes) = (0..MAX_SEARCH_STEPS, SmallVec::<Block, 16>::new(), None);
        let mut include_path = |path_bytes: u64| bytes = Some(path_bytes.min(bytes.unwrap_or(u64::MAX)));
        let mut worklist = SmallVec::<_, 8>::from([(function.block_of(context), function.previous_inst(context))]);
        'paths: while let Some((block, last)) = worklist.pop() {
            for inst in std::iter::successors(last, |&inst| function.previous_inst(inst)) {
                steps.next()?;
                let declared_bytes = if base == inst.into() {
                    Some(defined_bytes)
                } else {
                    self.get_assumed_bytes(inst, base).filter(|&assumed_bytes| assumed_bytes >= defined_bytes)
                };
                if let Some(declared_bytes) = declared_bytes {
                    include_path(declared_bytes);
                    continue 'paths;
                } else if self.may_free_memory(inst) {
                    return None;
                }
            }
            if Some(block) == function.entry() {
                include_path(base.as_arg().map(|_| defined_bytes)?);
            }
            // Unlike `Function::predecessors`, this counts the PHIs that refer to `block` against the limit.
            for user in function.users(block) {
                steps.next()?;
                let predecessor = function.block_of(user);
                if function.op(user).is_terminator() && !visited.contains(&predecessor) {
                    visited.push(predecessor);
                    worklist.push((predecessor, Some(user)));
                }
            }
        }
        bytes
    }

    /// Returns the number of bytes of `pointer` that `inst` assumes to be dereferenceable.
    fn get_assumed_bytes(self, inst: Inst, pointer: Value) -> Option<u64> {
        let call = self.function.call(inst).filter(|call| call.intrinsic(self.module) == Some(Intrinsic::ASSUME))?;
        let sizes = call.bundles().take(MAX_BUNDLES).filter_map(|(tag, operands)| match *operands {
            [subject, size] if subject == pointer && self.module.bytes(tag) == b"dereferenceable" => self.uint(size),
            _ => None,
        });
        sizes.max().filter(|&size| size > 0)
    }
}
