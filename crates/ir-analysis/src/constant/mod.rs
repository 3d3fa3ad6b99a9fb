//! Constant folding of operations, loads and intrinsics, with the data layout.

mod float;
mod integer;
mod math;
mod memory;
mod vector;

pub use float::{classify_float_min_max, get_rounding_mode};
pub use integer::get_checked_operation;
pub(crate) use integer::swap_bytes;
use ir_core::{ApInt, BinaryOp, CastOp, ConstExpr, Constant, InstFlags, Intrinsic, Module, Op, Type, Value, fold};
pub use math::evaluate_math;
use smallvec::SmallVec;

use crate::Query;

/// The maximum width of a folded integer. A few bytes of input could otherwise cost quadratic time or a megabyte of
/// memory.
const MAX_COMPUTED_BITS: u32 = 1 << 16;

/// The maximum length of a folded vector or aggregate. Each instruction of a chain creates a new copy.
const MAX_COMPUTED_ELEMENTS: u64 = 1 << 10;

impl Query<'_> {
    fn is_too_large(self, ty: Type) -> bool {
        self.module.element_count(ty).is_some_and(|count| count > MAX_COMPUTED_ELEMENTS)
            || self.module.scalar_type(ty).int_bits().is_some_and(|bits| bits > MAX_COMPUTED_BITS)
    }

    /// Folds `op` with `flags` on the constant `operands`. `ty` is the result type.
    pub fn fold_constants(self, op: Op, flags: InstFlags, ty: Type, operands: &[Value]) -> Option<Value> {
        let module = self.module;
        let layout_result = match (op, operands) {
            _ if self.is_too_large(ty) => return None,
            (Op::Load(access), &[pointer]) => {
                return self.fold_constant_load(ty, pointer).filter(|_| access.is_unordered());
            }
            (Op::Freeze, &[value]) if module.is_undef_or_poison(value) => {
                return (!ty.is_target()).then(|| module.zero(ty));
            }
            (Op::Cast(CastOp::Bitcast), &[value]) => self.fold_bitcast(value, ty),
            (Op::Cast(CastOp::PtrToInt), &[pointer]) => self.fold_ptr_to_int(pointer, ty),
            (Op::Binary(BinaryOp::Sub), &[a, b]) => self.fold_pointer_difference(a, b, ty),
            (Op::ICmp(predicate), &[a, b])
                if ty == Type::I1 && module.type_of(a).is_ptr() && predicate.is_equality() =>
            {
                let ((a, a_offset), (b, b_offset)) = (self.strip_offsets(a), self.strip_offsets(b));
                (a == b && a.as_global().is_some()).then(|| predicate.holds(a_offset.cmp(&b_offset)).into())
            }
            (Op::ShuffleVector, &[first, second, mask]) => self.fold_shuffle(ty, first, second, mask),
            (Op::Gep(source), [base, indices @ ..]) => self.merge_geps(source, flags, *base, indices),
            _ => None,
        };
        let layout_result = layout_result.filter(|&result| fold::is_within_size_limit(module, result));
        let result = layout_result.or_else(|| fold::fold_operation(module, op, flags, ty, operands))?;
        let is_float_arithmetic = matches!(op, Op::Binary(op) if op.is_float())
            || matches!(op, Op::FCmp(_) | Op::Cast(CastOp::FpExt | CastOp::FpTrunc));
        (!is_float_arithmetic || self.is_independent_of_denormal_mode(result, operands)).then_some(result)
    }

    /// gep(gep(p, C1), C2) -> gep(i8, p, offset), so that a chain of increments does not nest.
    fn merge_geps(self, source: Type, flags: InstFlags, base: Value, indices: &[Value]) -> Option<Value> {
        let (module, ty) = (self.module, self.ty(base));
        let Constant::Expr(inner @ ConstExpr { in_range: None, .. }) = module.constant(base)? else { return None };
        let (pointer, inner_offset) = self.constant_gep(base)?;
        let offset = module.gep_terms(source, indices).try_fold(inner_offset, |sum, term| {
            let (index, stride) = term?;
            sum.checked_add(module.as_i64(index)?.checked_mul(stride.try_into().ok()?)?)
        })?;
        // The sum of two `nusw` offsets may wrap, unless both are in bounds of one object.
        let common = flags & inner.flags;
        let flags = if common.contains(InstFlags::INBOUNDS) { common } else { common & InstFlags::NUW };
        let operands = [pointer, module.const_int(module.index_type(ty), offset)];
        let is_scalar = indices.iter().all(|&index| self.ty(index).is_int());
        is_scalar.then(|| fold::fold_operation(module, Op::Gep(Type::I8), flags, ty, &operands))?
    }

    /// Returns whether `result` is independent of the function's denormal mode, given `operands`.
    fn is_independent_of_denormal_mode(self, result: Value, operands: &[Value]) -> bool {
        let is_subnormal = |&value: &Value| {
            let subnormal = |lane: Value| self.float(lane).is_some_and(|float| float.is_denormal());
            subnormal(value) || self.constant_lanes(value).is_some_and(|lanes| lanes.into_iter().any(subnormal))
        };
        !operands.iter().chain([&result]).any(is_subnormal) || self.has_ieee_denormal_mode()
    }

    /// Folds the generic `intrinsic` on the constant `args`. `ty` is the result type.
    pub fn fold_intrinsic(self, intrinsic: Intrinsic, ty: Type, args: &[Value]) -> Option<Value> {
        let module = self.module;
        let is_small_constant = |&arg: &Value| arg.is_constant() && !self.is_too_large(module.type_of(arg));
        if !args.iter().all(is_small_constant) {
            return None;
        }
        let result =
            self.fold_across_lanes(intrinsic, ty, args).or_else(|| fold_lanewise(module, intrinsic, ty, args))?;
        (matches!(intrinsic, Intrinsic::FABS | Intrinsic::COPYSIGN | Intrinsic::IS_FPCLASS)
            || self.is_independent_of_denormal_mode(result, args))
        .then_some(result)
    }

    /// Folds `ptrtoint pointer to ty`, if `pointer` is a constant offset from null or from an `inttoptr` of a constant.
    fn fold_ptr_to_int(self, pointer: Value, ty: Type) -> Option<Value> {
        let (module, space) = (self.module, self.ty(pointer).address_space()?);
        let (bits, (base, offset)) = (module.layout().pointer_bits(space), self.strip_offsets(pointer));
        if module.layout().is_non_integral(space) || module.layout().index_bits(space) != bits {
            return None;
        }
        let start = if module.is_zero(base) {
            ApInt::zero(bits)
        } else {
            module.as_int(self.cast(CastOp::IntToPtr, base)?)?.zext(bits)
        };
        Some(module.const_apint((&start + &ApInt::from_i64(bits, offset)).zext(ty.int_bits()?)))
    }

    /// Folds `a - b` of type `ty`, where both are `ptrtoint`s of constant offsets from the same base.
    pub(crate) fn fold_pointer_difference(self, a: Value, b: Value, ty: Type) -> Option<Value> {
        let (a, b) = (self.cast(CastOp::PtrToInt, a)?, self.cast(CastOp::PtrToInt, b)?);
        let is_within_index_width = ty.int_bits()? <= self.module.layout().index_bits(self.ty(a).address_space()?);
        let ((a, a_offset), (b, b_offset)) = (self.strip_offsets(a), self.strip_offsets(b));
        (a == b && is_within_index_width).then(|| Some(self.module.const_int(ty, a_offset.checked_sub(b_offset)?)))?
    }
}

/// Folds `intrinsic` on each lane of `args`. A scalar argument is used for every lane.
fn fold_lanewise(module: &Module, intrinsic: Intrinsic, ty: Type, args: &[Value]) -> Option<Value> {
    const MAX_LANES: u32 = 1024;
    let scalar = |ty: Type, args: &[Value]| {
        integer::evaluate(module, intrinsic, ty, args).or_else(|| float::evaluate(module, intrinsic, ty, args))
    };
    let fields = module.as_struct(ty).map_or(std::slice::from_ref(&ty), |body| body.fields);
    let Some(shape) = module.as_vector(*fields.first()?) else { return scalar(ty, args) };
    let lane_fields: SmallVec<Type, 2> = fields.iter().map(|&field| module.scalar_type(field)).collect();
    let lane_type = if ty.is_struct() { module.struct_type(&lane_fields) } else { shape.element };
    let is_uniform = args.iter().all(|&arg| module.splat_value(arg).is_some());
    let len = if is_uniform { 1 } else { Some(shape.len).filter(|&len| len <= MAX_LANES && !shape.scalable)? };
    let lane = |index: u32| {
        let get_lane = |&arg: &Value| {
            if module.type_of(arg).is_vector() { module.const_element(arg, index.into()) } else { Some(arg) }
        };
        scalar(lane_type, &args.iter().map(get_lane).collect::<Option<SmallVec<Value, 4>>>()?)
    };
    let lanes: SmallVec<Value, 16> = (0..len).map(lane).collect::<Option<_>>()?;
    let vector = |ty: Type, lanes: &[Value]| {
        if is_uniform { module.splat(ty, lanes[0]) } else { module.const_aggregate(ty, lanes) }
    };
    if !ty.is_struct() {
        return Some(vector(ty, &lanes));
    }
    let field = |(index, &field): (usize, &Type)| {
        Some(vector(
            field,
            &lanes.iter().map(|&lane| module.const_element(lane, index as u64)).collect::<Option<Vec<_>>>()?,
        ))
    };
    Some(module.const_aggregate(ty, &fields.iter().enumerate().map(field).collect::<Option<Vec<_>>>()?))
}
