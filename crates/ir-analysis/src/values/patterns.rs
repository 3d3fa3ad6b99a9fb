//! Pattern matching on values. A constant vector matches a scalar constant if all its non-`poison` lanes equal it.

use ir_core::BinaryOp::{self, *};
use ir_core::{
    ApFloat, ApInt, AttrKind, AttrSlot, CastOp, Constant, InstFlags, IntPredicate, Intrinsic, Op, Type, Value,
};
use smallvec::SmallVec;

use super::Query;

/// The maximum length of a vector that is split into lanes.
const MAX_LANES: u64 = 1024;

impl<'a> Query<'a> {
    /// Returns the operation and the operands of the instruction or constant expression `value`.
    #[inline]
    pub fn operation(self, value: Value) -> Option<(Op, &'a [Value])> {
        self.function.defining_op(value).or_else(|| {
            value.interned_index()?;
            if let Constant::Expr(expr) = self.module.constant(value)? { Some((expr.op, expr.operands)) } else { None }
        })
    }

    /// Returns the flags of the instruction or constant expression `value`.
    pub fn flags(self, value: Value) -> InstFlags {
        match (value.as_inst(), self.module.constant(value)) {
            (Some(inst), _) => self.function.flags(inst),
            (_, Some(Constant::Expr(expr))) => expr.flags,
            _ => InstFlags::empty(),
        }
    }

    /// Returns whether `value` is an instruction with exactly one use.
    pub fn has_one_use(self, value: Value) -> bool {
        value.as_inst().is_some_and(|inst| self.function.only_use(inst).is_some())
    }

    #[inline]
    fn get_scalar_constant(self, value: Value) -> Option<Value> {
        if value.interned_index().is_some() { self.get_splat_lane(value) } else { value.is_constant().then_some(value) }
    }

    fn get_splat_lane(self, value: Value) -> Option<Value> {
        if !self.module.type_of(value).is_vector() {
            return Some(value);
        }
        self.module.splat_value(value).or_else(|| {
            let Constant::Aggregate(lanes) = self.module.constant(value)? else { return None };
            let mut defined = lanes.iter().copied().filter(|&lane| !self.module.is_poison(lane));
            defined.next().filter(|&first| defined.all(|lane| lane == first))
        })
    }

    /// Returns the integer that `value` holds, if it is an integer constant or a splat of one.
    #[inline]
    pub fn int(self, value: Value) -> Option<ApInt> {
        self.module.as_int(self.get_scalar_constant(value)?)
    }

    /// Like [`Query::int`], if the unsigned value is in range for `u64`.
    pub fn uint(self, value: Value) -> Option<u64> {
        self.int(value)?.to_u64()
    }

    /// Returns whether `value` is the integer `number`, truncated to the width of `value`.
    pub fn is_int(self, value: Value, number: i64) -> bool {
        self.int(value).is_some_and(|int| int == ApInt::from_i64(int.bits(), number))
    }

    /// Returns the number that `value` holds, if it is a floating-point constant or a splat of one.
    #[inline]
    pub fn float(self, value: Value) -> Option<ApFloat> {
        self.module.as_apfloat(self.get_scalar_constant(value)?)
    }

    /// Returns whether `value` is the floating-point constant `number`, including its sign.
    pub fn is_float(self, value: Value, number: f64) -> bool {
        self.float(value).is_some_and(|float| float.is_exactly(number))
    }

    /// Returns whether `value` is a constant with all bits zero.
    pub fn is_zero(self, value: Value) -> bool {
        self.get_scalar_constant(value).is_some_and(|lane| self.module.is_zero(lane))
    }

    /// Returns the lanes of the fixed constant vector `value`, if each is a number, `undef` or `poison`.
    pub fn constant_lanes(self, value: Value) -> Option<SmallVec<Value, 16>> {
        let (module, ty) = (self.module, self.module.type_of(value));
        let len = module.element_count(ty).filter(|&len| ty.is_vector() && len <= MAX_LANES)?;
        let is_plain = |lane: &Value| {
            matches!(
                module.constant(*lane),
                Some(Constant::Int(_) | Constant::Float(_) | Constant::Undef | Constant::Poison)
            )
        };
        (0..len).map(|index| module.const_element(value, index).filter(is_plain)).collect()
    }

    /// Returns the bits of each of the [`Query::constant_lanes`] of `value`. `undef` and `poison` are zero.
    pub fn lane_bits(self, value: Value) -> Option<Vec<ApInt>> {
        let bits = |lane| {
            let float_bits = || ApInt::from_u128(self.width(lane), self.module.as_float(lane).unwrap_or(0));
            self.module.as_int(lane).unwrap_or_else(float_bits)
        };
        Some(self.constant_lanes(value)?.into_iter().map(bits).collect())
    }

    /// Returns the lane indices of the fixed `shufflevector` `mask`, with `None` for `poison`.
    pub fn shuffle_mask(self, mask: Value) -> Option<SmallVec<Option<u32>, 16>> {
        Some(self.constant_lanes(mask)?.into_iter().map(|lane| self.module.as_u64(lane).map(|i| i as u32)).collect())
    }

    /// Returns the scalar in every lane of `vector`.
    pub fn find_splat_value(self, vector: Value) -> Option<Value> {
        self.module.splat_value(vector).or_else(|| match self.operation(vector)? {
            (Op::ShuffleVector, &[source, _, mask]) if self.module.is_zero(mask) => self.lane(source, 0),
            _ => None,
        })
    }

    /// Finds an existing scalar that equals lane `index` of `vector`.
    pub fn lane(self, mut vector: Value, mut index: u64) -> Option<Value> {
        /// Enough for an `insertelement` chain that fills the longest hardware vector.
        const MAX_STEPS: usize = 80;
        let module = self.module;
        for _ in 0..MAX_STEPS {
            match self.operation(vector) {
                None => return module.const_element(vector, index),
                Some((Op::InsertElement, &[_, lane, lane_index])) if module.as_u64(lane_index)? == index => {
                    return Some(lane);
                }
                Some((Op::InsertElement, &[rest, ..])) => vector = rest,
                Some((Op::ShuffleVector, &[first, second, mask])) => {
                    let len = module.as_vector(self.ty(first))?.len.into();
                    let Some(source) = module.as_u64(module.const_element(mask, index)?) else {
                        return Some(module.poison(module.scalar_type(self.ty(vector))));
                    };
                    (vector, index) = if source < len { (first, source) } else { (second, source - len) };
                }
                Some(_) => return None,
            }
        }
        None
    }

    /// Matches `value` against `op a, b`, and returns the operands.
    pub fn binary(self, op: BinaryOp, value: Value) -> Option<[Value; 2]> {
        self.operation(value).filter(|found| found.0 == Op::Binary(op))?.1.try_into().ok()
    }

    /// Matches `value` against `op a, b`, and yields the operands in order and, if `op` is commutative, swapped.
    pub fn match_commutative(self, op: BinaryOp, value: Value) -> impl Iterator<Item = [Value; 2]> + use<> {
        let operands = self.binary(op, value);
        operands.into_iter().chain(operands.filter(|_| op.is_commutative()).map(|[a, b]| [b, a]))
    }

    /// Matches `value` against `op x, C`, and returns `x` and `C`.
    pub fn match_binary_with_int(self, op: BinaryOp, value: Value) -> Option<(Value, ApInt)> {
        self.match_commutative(op, value).find_map(|[x, c]| Some((x, self.int(c)?)))
    }

    /// Matches `value` against the cast `op`, and returns the operand.
    pub fn cast(self, op: CastOp, value: Value) -> Option<Value> {
        self.operation(value).filter(|found| found.0 == Op::Cast(op)).map(|found| found.1[0])
    }

    /// Matches `value` against an `icmp`, and returns its predicate and operands, with any constant on the right.
    pub fn icmp(self, value: Value) -> Option<(IntPredicate, Value, Value)> {
        let (Op::ICmp(predicate), &[left, right]) = self.function.defining_op(value)? else { return None };
        Some(if left.is_constant() { (predicate.swapped(), right, left) } else { (predicate, left, right) })
    }

    /// Matches `value` against a `select`, and returns its condition and arms.
    pub fn select(self, value: Value) -> Option<[Value; 3]> {
        self.function.defining_op(value).filter(|found| found.0 == Op::Select)?.1.try_into().ok()
    }

    /// Matches `value` against `xor x, -1`, and returns `x`.
    pub fn match_not(self, value: Value) -> Option<Value> {
        self.match_binary_with_int(Xor, value).filter(|(_, mask)| mask.is_all_ones()).map(|(x, _)| x)
    }

    /// Matches `value` against `sub 0, x`, and returns `x`.
    pub fn match_neg(self, value: Value) -> Option<Value> {
        self.binary(Sub, value).filter(|&[zero, _]| self.is_zero(zero)).map(|[_, x]| x)
    }

    /// Matches `value` against `fneg x` or the equivalent `fsub`, and returns `x`.
    pub fn match_fneg(self, value: Value) -> Option<Value> {
        match self.function.defining_op(value)? {
            (Op::FNeg, &[x]) => Some(x),
            (Op::Binary(FSub), &[zero, x]) => {
                let zero = self.float(zero).filter(|zero| zero.is_zero())?;
                (zero.is_negative() || self.flags(value).contains(InstFlags::NSZ)).then_some(x)
            }
            _ => None,
        }
    }

    /// Matches `value` against `a && b` if `is_and`, or else `a || b`, as a bitwise operation or a `select`.
    pub fn logical(self, is_and: bool, value: Value) -> Option<[Value; 2]> {
        let match_as_select = || match self.select(value).filter(|arms| self.ty(arms[0]) == self.ty(value))? {
            [a, b, other] if is_and && self.is_zero(other) => Some([a, b]),
            [a, other, b] if !is_and && self.is_int(other, 1) => Some([a, b]),
            _ => None,
        };
        (self.module.scalar_type(self.ty(value)) == Type::I1)
            .then(|| self.binary(if is_and { And } else { Or }, value).or_else(match_as_select))?
    }

    /// Matches `value` against an intrinsic `call` without bundles, and returns the intrinsic and the arguments.
    #[inline]
    pub fn match_intrinsic_call(self, value: Value) -> Option<(Intrinsic, &'a [Value])> {
        let inst = value.as_inst().filter(|&inst| matches!(self.function.op(inst), Op::Call(_)))?;
        let call = self.function.call(inst).filter(|call| call.bundle_shapes.is_empty())?;
        Some((call.intrinsic(self.module)?, call.args))
    }

    /// Matches `value` against a call of `intrinsic`, and returns the arguments.
    pub fn match_intrinsic(self, intrinsic: Intrinsic, value: Value) -> Option<&'a [Value]> {
        self.match_intrinsic_call(value).filter(|found| found.0 == intrinsic).map(|found| found.1)
    }

    /// Matches `value` against a call of `intrinsic`, and returns the first argument.
    pub fn match_intrinsic_operand(self, intrinsic: Intrinsic, value: Value) -> Option<Value> {
        self.match_intrinsic(intrinsic, value)?.first().copied()
    }

    /// Returns the `returned` argument of the call `value`, if it has the result type.
    pub fn returned_argument(self, value: Value) -> Option<Value> {
        let call = self.function.call(value.as_inst()?)?;
        let callee_attributes = call.direct_callee(self.module).map(|callee| callee.attributes);
        let position = [Some(call.site.attributes), callee_attributes].into_iter().flatten().find_map(|list| {
            let params = self.module.attr_sets(list).get(AttrSlot::Param(0).index()..)?;
            params.iter().position(|&set| self.module.attributes(set).has(AttrKind::Returned))
        })?;
        call.args.get(position).copied().filter(|&argument| self.ty(argument) == self.ty(value))
    }
}
