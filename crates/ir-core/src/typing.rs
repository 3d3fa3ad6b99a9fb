//! The typing rules of operations, shared by the readers, the builder and the verifier.

use crate::{CastOp, Constant, InstFlags, LlvmVersion, Module, Op, RmwOp, Type, TypeKind, Value};

/// The description of a violated typing rule. It holds no types, so that the successful path is cheap.
pub type TypeError = &'static str;

/// Formats the `error` that [`Module::result_type`] has returned for `op`, `explicit_type` and operands of
/// `operand_types`. `format_type` formats each type.
#[cold]
#[doc(hidden)]
pub fn format_type_error(
    error: TypeError,
    op: Op,
    explicit_type: Type,
    operand_types: &mut dyn Iterator<Item = Type>,
    format_type: &dyn Fn(Type) -> String,
) -> String {
    const MAX_LISTED_TYPES: usize = 8;
    let mut names: Vec<String> = operand_types.take(MAX_LISTED_TYPES).map(format_type).collect();
    names.extend(operand_types.next().map(|_| "...".to_owned()));
    let message = format!("invalid '{}': {error}: found the operand types ({})", op.keyword(), names.join(", "));
    match op {
        Op::Cast(_) | Op::Alloca(_) | Op::Load(_) | Op::Phi | Op::VaArg | Op::LandingPad { .. } => {
            format!("{message} and the result type {}", format_type(explicit_type))
        }
        _ => message,
    }
}

#[inline]
fn require(condition: bool, error: TypeError) -> Result<(), TypeError> {
    if condition { Ok(()) } else { Err(error) }
}

impl Module {
    /// Checks the number and the types of the `operands` of `op`, and returns the result type. `type_of` returns the
    /// type of an operand.
    ///
    /// `explicit_type` is the result type of the operations whose operands do not determine it (casts, `load`,
    /// `alloca`, `phi`, `va_arg`, `landingpad`), and is otherwise ignored. The verifier checks call arguments and the
    /// rules that involve several instructions.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn result_type(
        &self,
        op: &Op,
        explicit_type: Type,
        operands: &[Value],
        type_of: impl Fn(Value) -> Type,
    ) -> Result<Type, TypeError> {
        const SAME_TYPE: TypeError = "both operands must have the same type";
        const ADDRESS: TypeError = "the address must be a pointer";
        let require_blocks = |values: &[Value]| {
            require(
                values.iter().all(|v| v.as_block().is_some()),
                "a successor or incoming block must be a basic block",
            )
        };
        let require_token = |value: Value| require(type_of(value) == Type::TOKEN, "the pad operand must be a token");
        match (*op, operands) {
            (Op::Ret, [] | [_]) | (Op::Resume, [_]) | (Op::Unreachable | Op::Fence(..), []) => Ok(Type::VOID),
            (Op::Br, [_]) => require_blocks(operands).and(Ok(Type::VOID)),
            (Op::Br, &[condition, _, _]) => {
                require(type_of(condition) == Type::I1, "the branch condition must have type i1")?;
                require_blocks(&operands[1..]).and(Ok(Type::VOID))
            }
            (Op::Switch, &[value, default, ref cases @ ..]) if cases.len() % 2 == 0 => {
                let ty = type_of(value);
                require(ty.is_int(), "the switch condition must be an integer")?;
                for case in cases.as_chunks::<2>().0 {
                    let is_valid = type_of(case[0]) == ty && self.as_int(case[0]).is_some();
                    require(is_valid, "each case value must be an integer constant of the condition's type")?;
                    require_blocks(&case[1..])?;
                }
                require_blocks(&[default]).and(Ok(Type::VOID))
            }
            (Op::IndirectBr, &[address, ref targets @ ..]) => {
                require(type_of(address).is_ptr(), ADDRESS).and(require_blocks(targets)).and(Ok(Type::VOID))
            }
            (Op::CleanupRet, &[pad]) => require_token(pad).and(Ok(Type::VOID)),
            (Op::CleanupRet | Op::CatchRet, &[pad, target]) => {
                require_token(pad).and(require_blocks(&[target])).and(Ok(Type::VOID))
            }
            (Op::CatchSwitch { has_unwind }, &[parent, ref targets @ ..]) if targets.len() >= has_unwind.into() => {
                require_token(parent).and(require_blocks(targets)).and(Ok(Type::TOKEN))
            }
            (Op::CatchPad | Op::CleanupPad, &[parent, ..]) => require_token(parent).and(Ok(Type::TOKEN)),
            (Op::Call(site) | Op::Invoke(site) | Op::CallBr(site, _), &[callee, ref rest @ ..]) => {
                require(type_of(callee).is_ptr(), "the callee must be a pointer")?;
                let arguments = rest
                    .len()
                    .checked_sub(op.call_target_count())
                    .ok_or("the call has fewer operands than successors")?;
                require_blocks(&rest[arguments..])?;
                Ok(self.as_function(site.ty).ok_or("the type of the call must be a function type")?.result)
            }
            (Op::FNeg, &[value]) => {
                let ty = type_of(value);
                require(self.scalar_type(ty).is_float(), "the operand must have a floating-point type").and(Ok(ty))
            }
            (Op::Binary(op), &[left, right]) => {
                let ty = type_of(left);
                require(ty == type_of(right), SAME_TYPE)?;
                if op.is_float() {
                    require(self.scalar_type(ty).is_float(), "the operands must have a floating-point type").and(Ok(ty))
                } else {
                    require(self.scalar_type(ty).is_int(), "the operands must be integers").and(Ok(ty))
                }
            }
            (Op::ICmp(_) | Op::FCmp(_), &[left, right]) => {
                let ty = type_of(left);
                let scalar = self.scalar_type(ty);
                require(ty == type_of(right), SAME_TYPE)?;
                match op {
                    Op::ICmp(_) => {
                        require(scalar.is_int() || scalar.is_ptr(), "the operands must be integers or pointers")?
                    }
                    _ => require(scalar.is_float(), "the operands must have a floating-point type")?,
                }
                Ok(self.with_scalar(ty, Type::I1))
            }
            (Op::Cast(op), &[value]) => {
                require(
                    self.can_cast(op, type_of(value), explicit_type),
                    "the source and destination types are not valid for the cast",
                )?;
                Ok(explicit_type)
            }
            (Op::Alloca(alloca), &[count]) => {
                require(type_of(count).is_int(), "the element count must be an integer")?;
                require(self.is_sized(alloca.ty), "the allocated type must be sized")?;
                require(explicit_type.is_ptr(), "the result must be a pointer").and(Ok(explicit_type))
            }
            (Op::Load(_), &[pointer]) => {
                require(type_of(pointer).is_ptr(), ADDRESS)?;
                require(self.is_sized(explicit_type), "the loaded type must be sized").and(Ok(explicit_type))
            }
            (Op::Store(_), &[value, pointer]) => {
                require(type_of(pointer).is_ptr(), ADDRESS)?;
                require(self.is_sized(type_of(value)), "the stored type must be sized").and(Ok(Type::VOID))
            }
            (Op::CmpXchg { .. }, &[pointer, expected, new]) => {
                let ty = type_of(expected);
                require(type_of(pointer).is_ptr(), ADDRESS)?;
                require(ty == type_of(new), "the expected and the new value must have the same type")?;
                require(ty.is_int() || ty.is_ptr(), "the compared values must be integers or pointers")?;
                Ok(self.struct_type(&[ty, Type::I1]))
            }
            (Op::AtomicRmw(op, _), &[pointer, value]) => {
                let ty = type_of(value);
                require(type_of(pointer).is_ptr(), ADDRESS)?;
                // The verifier checks whether the release and `elementwise` allow a vector.
                let scalar = self.scalar_type(ty);
                let is_valid = match op {
                    RmwOp::Xchg => scalar.is_int() || scalar.is_float() || scalar.is_ptr(),
                    _ if op.is_float() => scalar.is_float(),
                    _ => scalar.is_int(),
                };
                require(is_valid && !ty.is_scalable_vector(), "the value type is not valid for the atomic operation")
                    .and(Ok(ty))
            }
            (Op::Gep(source), &[base, ref indices @ ..]) => {
                self.compute_gep_type(source, type_of(base), indices, type_of)
            }
            (Op::Phi, incoming) if incoming.len() % 2 == 0 => {
                for pair in incoming.as_chunks::<2>().0 {
                    require(type_of(pair[0]) == explicit_type, "each incoming value must have the result type")?;
                    require_blocks(&pair[1..])?;
                }
                require(explicit_type.is_first_class(), "the result must have a first-class type")
                    .and(Ok(explicit_type))
            }
            (Op::Select, &[condition, if_true, if_false]) => {
                let (ty, condition) = (type_of(if_true), type_of(condition));
                require(ty == type_of(if_false), "both selected values must have the same type")?;
                require(ty != Type::TOKEN, "the selected values must not be tokens")?;
                let is_valid = condition == Type::I1 || condition == self.with_scalar(ty, Type::I1);
                require(is_valid, "the condition must be an i1, or a vector of i1 as long as the selected values")
                    .and(Ok(ty))
            }
            (Op::Freeze, &[value]) => Ok(type_of(value)),
            (Op::VaArg, [_]) | (Op::LandingPad { .. }, _) => {
                require(explicit_type.is_first_class(), "the result must have a first-class type")
                    .and(Ok(explicit_type))
            }
            (Op::ExtractElement, &[vector, index]) | (Op::InsertElement, &[vector, _, index]) => {
                let ty = type_of(vector);
                let lane = self.as_vector(ty).ok_or("the first operand must be a vector")?.element;
                require(type_of(index).is_int(), "the index must be an integer")?;
                match op {
                    Op::ExtractElement => Ok(lane),
                    _ => {
                        require(type_of(operands[1]) == lane, "the inserted value must have the vector's element type")
                            .and(Ok(ty))
                    }
                }
            }
            (Op::ShuffleVector, &[first, second, mask]) => {
                require(type_of(first) == type_of(second), SAME_TYPE)?;
                self.compute_shuffle_type(type_of(first), mask)
            }
            (Op::ExtractValue, &[aggregate, ref indices @ ..]) => self.member_type(type_of(aggregate), indices),
            (Op::InsertValue, &[aggregate, element, ref indices @ ..]) => {
                let is_valid = self.member_type(type_of(aggregate), indices)? == type_of(element);
                require(is_valid, "the inserted value must have the type of the indexed member")
                    .and(Ok(type_of(aggregate)))
            }
            _ => Err("the operand count is not valid for the opcode"),
        }
    }

    fn compute_gep_type(
        &self,
        source: Type,
        base: Type,
        indices: &[Value],
        type_of: impl Fn(Value) -> Type,
    ) -> Result<Type, TypeError> {
        let pointer = self.scalar_type(base);
        require(pointer.is_ptr(), "the base must be a pointer or a vector of pointers")?;
        require(indices.is_empty() || self.is_sized(source), "the source element type must be sized")?;
        let (mut result, mut indexed) = (base, source);
        for (position, &index) in indices.iter().enumerate() {
            let ty = type_of(index);
            require(self.scalar_type(ty).is_int(), "an index must be an integer")?;
            if ty.is_vector() {
                let widened = self.with_scalar(ty, pointer);
                require(!result.is_vector() || result == widened, "all vector operands must have the same length")?;
                result = widened;
            }
            if position > 0 {
                let mut field = 0;
                if indexed.is_struct() {
                    let is_i32 = self.scalar_type(ty) == Type::I32 && !ty.is_scalable_vector();
                    let constant = self.splat_value(index).filter(|_| is_i32).and_then(|index| self.as_u64(index));
                    field = constant.ok_or("an index into a struct must be a constant i32")?;
                }
                indexed = self.element_type(indexed, field).ok_or("the indices are not valid for the indexed type")?;
            }
        }
        Ok(result)
    }

    fn compute_shuffle_type(&self, input: Type, mask: Value) -> Result<Type, TypeError> {
        const MASK: TypeError = "the mask must be a constant vector of i32 whose indices are in range";
        let input = self.as_vector(input).ok_or("the operands must be vectors")?;
        let shape = self.as_vector(self.type_of(mask)).ok_or(MASK)?;
        require(shape.element == Type::I32 && shape.scalable == input.scalable, MASK)?;
        let is_in_range = |lane: u64| lane < 2 * u64::from(input.len);
        let is_valid_lane =
            |lane: &Value| self.is_undef_or_poison(*lane) || self.as_u64(*lane).is_some_and(is_in_range);
        let valid = match self.constant(mask) {
            Some(Constant::Zero | Constant::Undef | Constant::Poison) => true,
            Some(Constant::Splat(lane)) => !shape.scalable && is_valid_lane(&lane),
            Some(Constant::Aggregate(lanes)) => lanes.iter().all(is_valid_lane),
            Some(Constant::Data(bytes)) => {
                bytes.as_chunks().0.iter().all(|&lane| is_in_range(u32::from_le_bytes(lane).into()))
            }
            _ => false,
        };
        require(valid, MASK).map(|()| self.with_scalar(self.type_of(mask), input.element))
    }

    /// Returns the member type that the `indices` of an `extractvalue` or `insertvalue` select in `aggregate`.
    pub fn member_type(&self, aggregate: Type, indices: &[Value]) -> Result<Type, TypeError> {
        let step = |ty: Type, &index: &Value| {
            let index = self.as_u64(index).filter(|_| ty.is_aggregate())?;
            self.element_type(ty, index).filter(|_| Some(index) < self.element_count(ty))
        };
        indices
            .iter()
            .try_fold(aggregate, step)
            .filter(|_| !indices.is_empty())
            .ok_or("the indices are not valid for the indexed type")
    }

    /// Returns whether `op` converts `from` to `to`.
    pub fn can_cast(&self, op: CastOp, from: Type, to: Type) -> bool {
        let lanes = |ty| self.as_vector(ty).map(|vector| (vector.len, vector.scalable));
        let (a, b) = (self.scalar_type(from), self.scalar_type(to));
        let (ints, floats) = (a.is_int() && b.is_int(), a.is_float() && b.is_float());
        let are_scalars_valid = match op {
            CastOp::Trunc => ints && a.primitive_bits() > b.primitive_bits(),
            CastOp::ZExt | CastOp::SExt => ints && a.primitive_bits() < b.primitive_bits(),
            CastOp::FpTrunc => floats && a.primitive_bits() > b.primitive_bits(),
            CastOp::FpExt => floats && a.primitive_bits() < b.primitive_bits(),
            CastOp::FpToUi | CastOp::FpToSi => a.is_float() && b.is_int(),
            CastOp::UiToFp | CastOp::SiToFp => a.is_int() && b.is_float(),
            CastOp::PtrToInt | CastOp::PtrToAddr => a.is_ptr() && b.is_int(),
            CastOp::IntToPtr => a.is_int() && b.is_ptr(),
            CastOp::AddrSpaceCast => a.is_ptr() && b.is_ptr() && a != b,
            CastOp::Bitcast => {
                let (from_lanes, to_lanes) = (lanes(from).unwrap_or((1, false)), lanes(to).unwrap_or((1, false)));
                if a.is_ptr() || b.is_ptr() {
                    return a == b && from_lanes == to_lanes || a.is_byte() || b.is_byte();
                }
                let size = |scalar: Type, (len, scalable): (u32, bool)| {
                    let bits = if scalar == Type::X86_AMX { 8192 } else { self.scalar_bits(scalar)? };
                    Some((u64::from(bits) * u64::from(len), scalable))
                };
                return size(a, from_lanes).is_some_and(|bits| Some(bits) == size(b, to_lanes));
            }
        };
        are_scalars_valid && lanes(from) == lanes(to)
    }

    /// Returns the first release that has the operation `op` with these `flags` and the result type `ty`.
    #[inline]
    pub fn get_first_version_of_op(&self, op: Op, flags: InstFlags, ty: Type) -> LlvmVersion {
        let is_new = match op {
            Op::Cast(CastOp::UiToFp | CastOp::SiToFp) => flags.intersects(InstFlags::FAST),
            Op::AtomicRmw(RmwOp::FMaximumNum | RmwOp::FMinimumNum, _) => true,
            Op::AtomicRmw(operation, _) => {
                flags.contains(InstFlags::ELEMENTWISE) || ty.is_vector() && !operation.is_float()
            }
            _ => false,
        };
        if is_new { LlvmVersion::V23 } else { LlvmVersion::V22 }
    }

    /// Returns whether a `phi`, `select` or `call` of type `ty` can have fast-math flags.
    pub fn supports_fast_math(&self, mut ty: Type) -> bool {
        if let Some(body) = self.as_struct(ty).filter(|_| !ty.is_named_struct()) {
            let [first, rest @ ..] = body.fields else { return false };
            return self.scalar_type(*first).is_float() && rest.iter().all(|field| field == first);
        }
        while let TypeKind::Array(element, _) = self.type_kind(ty) {
            ty = element;
        }
        self.scalar_type(ty).is_float()
    }

    /// Checks that the types that `kind` directly contains are valid in their positions.
    pub fn check_type(&self, kind: TypeKind<'_>) -> Result<(), TypeError> {
        let is_storable = |ty: Type| ty.is_first_class() && !matches!(ty, Type::LABEL | Type::METADATA | Type::TOKEN);
        match kind {
            TypeKind::Vector(vector) => {
                require(vector.len > 0, "a vector must have at least one element")?;
                let lane = vector.element;
                let valid = match self.type_kind(lane) {
                    TypeKind::Target(target) => self.target_type_info(target).can_be_lane,
                    _ => lane.is_int() || lane.is_float() || lane.is_ptr() || lane.is_byte(),
                };
                require(valid, "invalid vector element type")
            }
            TypeKind::Array(element, _) => {
                require(is_storable(element) && element != Type::X86_AMX, "invalid array element type")
            }
            TypeKind::Struct(body) => {
                require(body.fields.iter().all(|&field| is_storable(field)), "invalid struct field type")
            }
            TypeKind::Function(signature) => {
                let result = signature.result;
                let is_valid_result = !result.is_function() && !matches!(result, Type::LABEL | Type::METADATA);
                require(is_valid_result, "invalid function return type")?;
                let is_valid_param = |&param: &Type| param.is_first_class() && param != Type::LABEL;
                require(signature.params.iter().all(is_valid_param), "invalid function parameter type")
            }
            TypeKind::Target(target) => {
                let expected = match self.bytes(target.name) {
                    b"aarch64.svcount" => (0, 0),
                    b"riscv.vector.tuple" => (1, 1),
                    b"amdgcn.named.barrier" => (0, 1),
                    b"amdgpu.stridemark" if self.llvm_version() >= LlvmVersion::V23 => (0, target.ints.len().min(1)),
                    _ => return Ok(()),
                };
                require(
                    (target.types.len(), target.ints.len()) == expected,
                    "invalid parameter count for the target extension type",
                )
            }
            _ => Ok(()),
        }
    }
}

impl Op {
    /// Returns the number of trailing operands of a call that are successors.
    #[inline]
    pub(crate) fn call_target_count(&self) -> usize {
        match *self {
            Op::Invoke(_) => 2,
            Op::CallBr(_, indirect) => 1 + usize::from(indirect),
            _ => 0,
        }
    }
}
