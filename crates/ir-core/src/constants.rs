//! Constants. The constructors canonicalize them, so equal constants have equal handles.

use smallvec::SmallVec;

use crate::intern::{Arena, Internable, hash_of};
use crate::{ApInt, BlockAddressId, GlobalId, InstFlags, Module, Op, Str, Type, TypeKind, Value};

/// The contents of a constant, without its type.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Constant<'a> {
    /// A scalar integer.
    Int(ApInt),
    /// The bits of a scalar floating-point number. A `ppc_fp128` has its high double in the low 64 bits.
    Float(u128),
    /// A scalar of a byte type, as the nonzero integer constant of the same width.
    Byte(Value),
    /// `null`, `none`, `zeroinitializer` or the zero of a byte type; never an integer or a floating-point scalar.
    Zero,
    /// `undef`
    Undef,
    /// `poison`
    Poison,
    /// A vector with this value in every lane. The value is not zero, `undef` or `poison`.
    Splat(Value),
    /// An array or vector of numbers (see [`Type::data_size`]) as little-endian bytes, not all zero.
    Data(&'a [u8]),
    /// Any other struct, array or fixed vector.
    Aggregate(&'a [Value]),
    /// A constant expression.
    Expr(ConstExpr<'a>),
    /// The address of a global.
    Global(GlobalId),
    /// `blockaddress`
    BlockAddress(GlobalId, BlockAddressId),
    /// `dso_local_equivalent`
    DsoLocalEquivalent(GlobalId),
    /// `no_cfi`
    NoCfi(GlobalId),
    /// `ptrauth`: the pointer, key, discriminator, address discriminator and deactivation symbol.
    PtrAuth(&'a [Value; 5]),
    /// Inline assembly, which is only valid as a callee.
    InlineAsm(InlineAsm),
}

/// An operation on constants, with operands laid out as for an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ConstExpr<'a> {
    /// The operation.
    pub op: Op,
    /// The flags.
    pub flags: InstFlags,
    /// The operands.
    pub operands: &'a [Value],
    /// The bounds of a `getelementptr inrange`, as integer constants of the index width.
    pub in_range: Option<[Value; 2]>,
}

/// An `asm` expression.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct InlineAsm {
    /// The function type of its calls.
    pub ty: Type,
    /// The assembly template.
    pub text: Str,
    /// The constraints.
    pub constraints: Str,
    /// `sideeffect`
    pub side_effects: bool,
    /// `alignstack`
    pub align_stack: bool,
    /// `inteldialect`
    pub intel_dialect: bool,
    /// `unwind`
    pub unwind: bool,
}

impl<'a> Constant<'a> {
    /// Returns the constant operands. They exclude the global that [`Constant::global`] returns.
    pub fn operands(&self) -> &[Value] {
        match self {
            Constant::Splat(lane) => std::slice::from_ref(lane),
            Constant::Aggregate(elements) => elements,
            Constant::Expr(expr) => expr.operands,
            Constant::PtrAuth(operands) => &operands[..],
            _ => &[],
        }
    }

    /// Returns the global that this constant refers to directly.
    pub fn global(&self) -> Option<GlobalId> {
        use Constant::*;
        if let Global(id) | BlockAddress(id, _) | DsoLocalEquivalent(id) | NoCfi(id) = *self { Some(id) } else { None }
    }

    fn copy_to_arena<'arena>(&self, arena: &Arena<'arena>) -> Constant<'arena> {
        match *self {
            Constant::Int(ref value) => Constant::Int(value.clone()),
            Constant::Float(bits) => Constant::Float(bits),
            Constant::Byte(integer) => Constant::Byte(integer),
            Constant::Zero => Constant::Zero,
            Constant::Undef => Constant::Undef,
            Constant::Poison => Constant::Poison,
            Constant::Splat(lane) => Constant::Splat(lane),
            Constant::Data(bytes) => Constant::Data(arena.alloc_slice(bytes)),
            Constant::Aggregate(elements) => Constant::Aggregate(arena.alloc_slice(elements)),
            Constant::Expr(expr) => Constant::Expr(ConstExpr { operands: arena.alloc_slice(expr.operands), ..expr }),
            Constant::Global(id) => Constant::Global(id),
            Constant::BlockAddress(id, label) => Constant::BlockAddress(id, label),
            Constant::DsoLocalEquivalent(id) => Constant::DsoLocalEquivalent(id),
            Constant::NoCfi(id) => Constant::NoCfi(id),
            Constant::PtrAuth(operands) => Constant::PtrAuth(&arena.alloc_slice(&[*operands])[0]),
            Constant::InlineAsm(asm) => Constant::InlineAsm(asm),
        }
    }
}

impl Type {
    /// Returns the size in bytes of an element of [`Constant::Data`], if this type can be one.
    pub fn data_size(self) -> Option<usize> {
        self.primitive_bits().filter(|bits| matches!(bits, 8 | 16 | 32 | 64)).map(|bits| bits as usize / 8)
    }
}

const MAX_UNCOMPRESSED_INT_BITS: u32 = 256;

pub(crate) struct ConstantEntry<'arena> {
    ty: Type,
    depth: u32,
    /// An integer wider than [`MAX_UNCOMPRESSED_INT_BITS`] is stored without its redundant sign bits, because a few
    /// bytes of input can denote a megabyte.
    constant: Constant<'arena>,
}

impl Internable for ConstantEntry<'_> {
    type Item<'arena> = ConstantEntry<'arena>;

    fn clone_in_arena<'arena>(item: &ConstantEntry<'_>, arena: &Arena<'arena>) -> ConstantEntry<'arena> {
        ConstantEntry { ty: item.ty, depth: item.depth, constant: item.constant.copy_to_arena(arena) }
    }
}

impl Module {
    /// Canonicalizes and interns `constant` with the type `ty`. An expression is not folded: use
    /// [`fold::fold_const_expr`](crate::fold::fold_const_expr) for that.
    pub fn make_constant(&self, ty: Type, constant: Constant<'_>) -> Value {
        match constant {
            Constant::Int(value) => self.const_apint(value),
            Constant::Zero => self.zero(ty),
            Constant::Byte(integer) if self.is_zero(integer) => self.zero(ty),
            Constant::Splat(lane) => self.splat(ty, lane),
            Constant::Data(bytes) => self.const_data(ty, bytes),
            Constant::Aggregate(elements) => self.const_aggregate(ty, elements),
            Constant::Global(id) => id.into(),
            other => self.intern_constant(ty, &other),
        }
    }

    #[inline(always)]
    fn get_constant_entry(&self, index: usize) -> &ConstantEntry<'_> {
        self.constants.with_item(index as u32, |entry| entry)
    }

    fn intern_constant(&self, ty: Type, constant: &Constant<'_>) -> Value {
        let is_match = |entry: &ConstantEntry<'_>| entry.ty == ty && entry.constant == *constant;
        Value::interned(self.constants.intern(hash_of(&(ty, constant)), is_match, |arena| {
            let depth = constant.operands().iter().map(|&operand| 1 + self.constant_depth(operand)).max().unwrap_or(0);
            ConstantEntry { ty, depth, constant: constant.copy_to_arena(arena) }
        }))
    }

    /// Returns the constant `value`, truncated or sign-extended to the integer type `ty`, as a splat if `ty` is a
    /// vector.
    ///
    /// # Panics
    /// Unless `ty` is an integer type or a vector of one.
    #[inline]
    pub fn const_int(&self, ty: Type, value: i64) -> Value {
        match ty.int_bits() {
            Some(bits) => self.const_apint(ApInt::from_i64(bits, value)),
            None => {
                let bits = self
                    .scalar_type(ty)
                    .int_bits()
                    .expect("the type of const_int must be an integer or a vector of integers");
                self.splat(ty, self.const_apint(ApInt::from_i64(bits, value)))
            }
        }
    }

    /// Returns the scalar integer constant with the width and the bits of `value`.
    #[inline(always)]
    pub fn const_apint(&self, value: ApInt) -> Value {
        let small = value.to_i64().and_then(|signed| Value::small_int(value.bits(), signed));
        small.unwrap_or_else(|| self.intern_int(value))
    }

    fn intern_int(&self, value: ApInt) -> Value {
        let ty = Type::int(value.bits());
        let stored = if value.bits() > MAX_UNCOMPRESSED_INT_BITS { value.sext(value.signed_bits()) } else { value };
        self.intern_constant(ty, &Constant::Int(stored))
    }

    /// Returns the scalar byte constant with the width and the bits of `value`.
    pub fn const_byte(&self, value: ApInt) -> Value {
        self.make_constant(self.byte_type(value.bits()), Constant::Byte(self.const_apint(value)))
    }

    /// Returns the bits of `value`, if it is a scalar byte constant.
    pub fn as_byte(&self, value: Value) -> Option<ApInt> {
        match self.constant(value)? {
            Constant::Byte(integer) => self.as_int(integer),
            Constant::Zero => self.byte_bits(self.type_of(value)).map(ApInt::zero),
            _ => None,
        }
    }

    /// Returns the floating-point constant of type `ty` with the encoding `bits`, as a splat if `ty` is a vector.
    pub fn const_float(&self, ty: Type, bits: u128) -> Value {
        self.splat(ty, self.intern_constant(self.scalar_type(ty), &Constant::Float(bits)))
    }

    /// Returns the value of `ty` whose bits are all zero.
    pub fn zero(&self, ty: Type) -> Value {
        match ty {
            _ if ty.is_int() => self.const_int(ty, 0),
            _ if ty.is_float() => self.const_float(ty, 0),
            _ => self.intern_constant(ty, &Constant::Zero),
        }
    }

    /// Returns the `undef` of type `ty`.
    pub fn undef(&self, ty: Type) -> Value {
        self.intern_constant(ty, &Constant::Undef)
    }

    /// Returns the `poison` of type `ty`.
    pub fn poison(&self, ty: Type) -> Value {
        self.intern_constant(ty, &Constant::Poison)
    }

    /// Returns the vector of type `ty` with the constant `lane` in every lane, or `lane` if `ty` is not a vector.
    pub fn splat(&self, ty: Type, lane: Value) -> Value {
        let Some(vector) = self.as_vector(ty) else { return lane };
        let uniform_kind = self.get_uniform_kind(lane).filter(|_| self.type_of(lane) == vector.element);
        self.intern_constant(ty, &uniform_kind.unwrap_or(Constant::Splat(lane)))
    }

    /// Returns the kind of `value` if it is zero, `undef` or `poison`. An aggregate of only one such kind has that kind
    /// too.
    fn get_uniform_kind(&self, value: Value) -> Option<Constant<'static>> {
        match self.constant(value)? {
            Constant::Undef => Some(Constant::Undef),
            Constant::Poison => Some(Constant::Poison),
            _ => self.is_zero(value).then_some(Constant::Zero),
        }
    }

    /// Returns the struct, array or fixed vector of type `ty` with `elements`, which must be constants of the element
    /// types.
    pub fn const_aggregate(&self, ty: Type, elements: &[Value]) -> Value {
        let has_element_type = |(&element, index)| self.element_type(ty, index) == Some(self.type_of(element));
        if self.element_count(ty) != Some(elements.len() as u64) || !elements.iter().zip(0..).all(has_element_type) {
            // A canonical form would hide the mismatch from the verifier.
            return self.intern_constant(ty, &Constant::Aggregate(elements));
        }
        let Some((&first, rest)) = elements.split_first() else { return self.zero(ty) };
        if let Some(uniform_kind) = self.get_uniform_kind(first)
            && rest
                .iter()
                .all(|&element| element == first || self.get_uniform_kind(element).as_ref() == Some(&uniform_kind))
        {
            return self.intern_constant(ty, &uniform_kind);
        }
        if ty.is_vector() && rest.iter().all(|&element| element == first) {
            return self.splat(ty, first);
        }
        match self.pack_numbers(ty, elements) {
            Some(bytes) => self.intern_constant(ty, &Constant::Data(&bytes)),
            None => self.intern_constant(ty, &Constant::Aggregate(elements)),
        }
    }

    fn pack_numbers(&self, ty: Type, elements: &[Value]) -> Option<SmallVec<u8, 64>> {
        let size = self.element_type(ty, 0).filter(|_| !ty.is_struct())?.data_size()?;
        let mut bytes = SmallVec::with_capacity(size * elements.len() + 8);
        for &element in elements {
            let bits = match self.constant(element)? {
                Constant::Int(value) => value.low_u64(),
                Constant::Float(bits) if self.type_of(element).is_float() && bits >> (8 * size) == 0 => bits as u64,
                _ => return None,
            };
            bytes.extend_from_slice_copy(&bits.to_le_bytes());
            bytes.truncate(bytes.len() - (8 - size));
        }
        Some(bytes)
    }

    /// Returns the array or fixed vector of numbers of type `ty` whose elements have the little-endian `bytes`.
    pub fn const_data(&self, ty: Type, bytes: &[u8]) -> Value {
        if bytes.iter().all(|&byte| byte == 0) {
            return self.zero(ty);
        }
        if let Some(vector) = self.as_vector(ty)
            && let Some(size) = vector.element.data_size()
            && bytes.len() == size * vector.len as usize
            && bytes.chunks(size).all(|lane| *lane == bytes[..size])
        {
            return self.splat(ty, self.number_from_bytes(vector.element, &bytes[..size]));
        }
        self.intern_constant(ty, &Constant::Data(bytes))
    }

    /// Returns the `i8` array with the contents `bytes`. No NUL is appended.
    pub fn const_bytes(&self, bytes: &[u8]) -> Value {
        self.const_data(self.array_type(Type::I8, bytes.len() as u64), bytes)
    }

    /// Returns the array or fixed vector `ty` of a byte type, whose elements have the low bits of `elements`.
    pub fn const_byte_sequence(&self, ty: Type, elements: impl IntoIterator<Item = u64>) -> Value {
        let bits = self.element_type(ty, 0).and_then(|element| self.byte_bits(element)).unwrap_or(8);
        let elements: Vec<Value> = elements.into_iter().map(|value| self.const_byte(ApInt::new(bits, value))).collect();
        self.const_aggregate(ty, &elements)
    }

    /// Returns the scalar integer, floating-point or byte constant of type `ty` with the little-endian `bytes`.
    pub fn number_from_bytes(&self, ty: Type, bytes: &[u8]) -> Value {
        let bits = ApInt::from_le_bytes(self.scalar_bits(ty).unwrap_or(1), bytes);
        match ty {
            _ if ty.is_float() => self.const_float(ty, bits.low_u128()),
            _ if ty.is_byte() => self.const_byte(bits),
            _ => self.const_apint(bits),
        }
    }

    /// Returns the contents of the constant `value`, or `None` for a function-local value.
    #[inline]
    pub fn constant(&self, value: Value) -> Option<Constant<'_>> {
        if let Some(index) = value.interned_index() {
            let ConstantEntry { ty, constant, .. } = self.get_constant_entry(index);
            Some(match constant {
                Constant::Int(stored) if ty.int_bits() > Some(MAX_UNCOMPRESSED_INT_BITS) => {
                    Constant::Int(stored.sext(ty.int_bits()?))
                }
                _ => constant.clone(),
            })
        } else if let Some((ty, value)) = value.as_small_int() {
            Some(Constant::Int(ApInt::from_i64(ty.int_bits()?, value)))
        } else {
            value.as_global().map(Constant::Global)
        }
    }

    /// Returns the type of the constant or global `value`, or `void` for a function-local value.
    #[inline(always)]
    pub fn type_of(&self, value: Value) -> Type {
        if let Some((ty, _)) = value.as_small_int() {
            ty
        } else if let Some(index) = value.interned_index() {
            self.get_constant_entry(index).ty
        } else {
            value.as_global().map_or(Type::VOID, |id| Type::ptr(self.global(id).address_space))
        }
    }

    /// Returns false if `value` is certainly not a constant that is or refers to a global.
    pub fn may_contain_global(&self, value: Value) -> bool {
        value.as_global().is_some()
            || value.interned_index().is_some_and(|index| {
                let entry = self.get_constant_entry(index);
                entry.depth > 0 || entry.constant.global().is_some()
            })
    }

    /// Returns the nesting depth of the operands of `value`.
    pub fn constant_depth(&self, value: Value) -> u32 {
        value.interned_index().map_or(0, |index| self.get_constant_entry(index).depth)
    }

    /// Returns the number of interned constants.
    #[doc(hidden)]
    pub fn interned_constant_count(&self) -> usize {
        self.constants.len()
    }

    /// Returns every constant in the table, used or not, in an order that may differ from run to run.
    pub fn interned_constants(&self) -> impl Iterator<Item = Value> + use<> {
        (0..self.constants.len() as u32).map(Value::interned)
    }

    /// Returns the integer that `value` holds, if it is a scalar integer constant.
    #[inline]
    pub fn as_int(&self, value: Value) -> Option<ApInt> {
        if let Constant::Int(value) = self.constant(value)? { Some(value) } else { None }
    }

    /// Returns the scalar integer constant `value` as unsigned, if it is in range for `u64`.
    #[inline]
    pub fn as_u64(&self, value: Value) -> Option<u64> {
        self.as_int(value)?.to_u64()
    }

    /// Returns the scalar integer constant `value` as signed, if it is in range for `i64`.
    #[inline]
    pub fn as_i64(&self, value: Value) -> Option<i64> {
        self.as_int(value)?.to_i64()
    }

    /// Returns the bits of `value`, if it is a scalar floating-point constant.
    pub fn as_float(&self, value: Value) -> Option<u128> {
        if let Constant::Float(bits) = self.constant(value)? { Some(bits) } else { None }
    }

    /// Returns the constant in every lane of `value`, or `value` itself if it is a scalar constant.
    pub fn splat_value(&self, value: Value) -> Option<Value> {
        if !self.type_of(value).is_vector() {
            return value.is_constant().then_some(value);
        }
        let is_uniform =
            matches!(self.constant(value)?, Constant::Splat(_) | Constant::Zero | Constant::Undef | Constant::Poison);
        is_uniform.then(|| self.const_element(value, 0))?
    }

    /// Returns element `index` of the constant vector, array or struct `value`. Returns `None` if `index` is out of
    /// range or `value` is an expression.
    pub fn const_element(&self, value: Value, index: u64) -> Option<Value> {
        let ty = self.type_of(value);
        if let TypeKind::Vector(vector) = self.type_kind(ty) {
            (index < vector.len.into()).then_some(())?;
        } else {
            (index < self.element_count(ty)?).then_some(())?;
        }
        let element = self.element_type(ty, index)?;
        match self.constant(value)? {
            uniform_kind @ (Constant::Zero | Constant::Undef | Constant::Poison) => {
                Some(self.make_constant(element, uniform_kind))
            }
            Constant::Splat(lane) => Some(lane),
            Constant::Aggregate(elements) => elements.get(index as usize).copied(),
            Constant::Data(bytes) => {
                Some(self.number_from_bytes(element, bytes.chunks(element.data_size()?).nth(index as usize)?))
            }
            _ => None,
        }
    }

    /// Returns whether `value` is a constant with all bits zero.
    pub fn is_zero(&self, value: Value) -> bool {
        match self.constant(value) {
            Some(Constant::Int(value)) => value.is_zero(),
            other => matches!(other, Some(Constant::Zero | Constant::Float(0))),
        }
    }

    /// Returns whether `value` is `poison`.
    pub fn is_poison(&self, value: Value) -> bool {
        matches!(self.constant(value), Some(Constant::Poison))
    }

    /// Returns whether `value` is `undef` or `poison`.
    pub fn is_undef_or_poison(&self, value: Value) -> bool {
        matches!(self.constant(value), Some(Constant::Undef | Constant::Poison))
    }
}
