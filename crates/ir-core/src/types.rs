//! Types. A handle encodes its kind, and all of a scalar type, so most queries need no table lookup.

use std::fmt;
use std::sync::OnceLock;

use crate::intern::{Arena, Internable, hash_of};
use crate::limits::{MAX_ADDRESS_SPACE, MAX_INT_BITS, MAX_NESTING, MAX_TYPE_PARTS};
use crate::{LlvmVersion, Module, Str, StructLayout};

/// A type. Equal types have equal handles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type(u32);

const TAG_SHIFT: u32 = 28;
const SPECIAL: u32 = 0;
const FLOAT: u32 = 1;
const INT: u32 = 2;
const POINTER: u32 = 3;
const VECTOR: u32 = 4;
const SCALABLE_VECTOR: u32 = 5;
const ARRAY: u32 = 6;
const LITERAL_STRUCT: u32 = 7;
const NAMED_STRUCT: u32 = 8;
const FUNCTION: u32 = 9;
const TARGET: u32 = 10;
const BYTE: u32 = 11;

keyword_enum! {
    /// A floating-point format.
    pub enum FloatKind {
        Half = "half", BFloat = "bfloat", Float = "float", Double = "double",
        X86Fp80 = "x86_fp80", Fp128 = "fp128", PpcFp128 = "ppc_fp128",
    }
}

impl FloatKind {
    /// Returns the width of the encoding.
    pub const fn bits(self) -> u32 {
        [16, 16, 32, 64, 80, 128, 128][self as usize]
    }
}

/// The structure of a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TypeKind<'a> {
    /// `void`
    Void,
    /// `label`
    Label,
    /// `metadata`
    Metadata,
    /// `token`
    Token,
    /// `x86_amx`
    X86Amx,
    /// A floating-point type.
    Float(FloatKind),
    /// An integer of this many bits.
    Int(u32),
    /// `bN`: this many bits of raw memory, which may hold a pointer or be `poison` bit by bit. Requires LLVM 23.
    Byte(u32),
    /// A pointer into this address space.
    Pointer(u32),
    /// A fixed or scalable vector.
    Vector(VectorType),
    /// An array: its element and its length.
    Array(Type, u64),
    /// A literal struct, or a named one that has a body.
    Struct(StructType<'a>),
    /// A named struct without a body.
    Opaque,
    /// A function.
    Function(FunctionType<'a>),
    /// `target("name", ...)`
    Target(TargetType<'a>),
}

/// The shape of a vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct VectorType {
    /// The type of a lane.
    pub element: Type,
    /// The number of lanes, or its minimum if scalable.
    pub len: u32,
    /// Whether the length is multiplied by `vscale`.
    pub scalable: bool,
}

/// The body of a struct.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StructType<'a> {
    /// The fields.
    pub fields: &'a [Type],
    /// Whether there is no padding.
    pub packed: bool,
}

/// The signature of a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FunctionType<'a> {
    /// The return type.
    pub result: Type,
    /// The fixed parameters.
    pub params: &'a [Type],
    /// Whether more arguments may follow.
    pub variadic: bool,
}

/// A target extension type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TargetType<'a> {
    /// The name.
    pub name: Str,
    /// The type parameters.
    pub types: &'a [Type],
    /// The integer parameters.
    pub ints: &'a [u32],
}

impl Type {
    /// `void`
    pub const VOID: Type = Type::tagged(SPECIAL, 0);
    /// `label`
    pub const LABEL: Type = Type::tagged(SPECIAL, 1);
    /// `metadata`
    pub const METADATA: Type = Type::tagged(SPECIAL, 2);
    /// `token`
    pub const TOKEN: Type = Type::tagged(SPECIAL, 3);
    /// `x86_amx`
    pub const X86_AMX: Type = Type::tagged(SPECIAL, 4);
    /// `half`
    pub const HALF: Type = Type::float(FloatKind::Half);
    /// `bfloat`
    pub const BFLOAT: Type = Type::float(FloatKind::BFloat);
    /// `float`
    pub const FLOAT: Type = Type::float(FloatKind::Float);
    /// `double`
    pub const DOUBLE: Type = Type::float(FloatKind::Double);
    /// `fp128`
    pub const FP128: Type = Type::float(FloatKind::Fp128);
    /// `i1`
    pub const I1: Type = Type::int(1);
    /// `i8`
    pub const I8: Type = Type::int(8);
    /// `i16`
    pub const I16: Type = Type::int(16);
    /// `i32`
    pub const I32: Type = Type::int(32);
    /// `i64`
    pub const I64: Type = Type::int(64);
    /// `i128`
    pub const I128: Type = Type::int(128);
    /// `ptr`
    pub const PTR: Type = Type::ptr(0);

    const fn tagged(tag: u32, payload: u32) -> Type {
        Type(tag << TAG_SHIFT | payload)
    }

    const fn tag(self) -> u32 {
        self.0 >> TAG_SHIFT
    }

    const fn payload(self) -> u32 {
        self.0 & ((1 << TAG_SHIFT) - 1)
    }

    /// Returns the integer type of width `bits`.
    ///
    /// # Panics
    /// Unless `bits` is from 1 to [`MAX_INT_BITS`].
    #[inline]
    pub const fn int(bits: u32) -> Type {
        assert!(bits >= 1 && bits <= MAX_INT_BITS, "the width of an integer type must be from 1 to MAX_INT_BITS");
        Type::tagged(INT, bits)
    }

    /// Returns the pointer type of `address_space`.
    ///
    /// # Panics
    /// If `address_space` is above [`MAX_ADDRESS_SPACE`].
    #[inline]
    pub const fn ptr(address_space: u32) -> Type {
        assert!(address_space <= MAX_ADDRESS_SPACE, "the address space exceeds MAX_ADDRESS_SPACE");
        Type::tagged(POINTER, address_space)
    }

    /// Returns the floating-point type of the format `kind`.
    pub const fn float(kind: FloatKind) -> Type {
        Type::tagged(FLOAT, kind as u32)
    }

    /// Returns the width, for a scalar integer.
    pub const fn int_bits(self) -> Option<u32> {
        if self.is_int() { Some(self.payload()) } else { None }
    }

    /// Returns the address space, for a scalar pointer.
    pub const fn address_space(self) -> Option<u32> {
        if self.is_ptr() { Some(self.payload()) } else { None }
    }

    /// Returns the format, for a scalar floating-point type.
    pub const fn float_kind(self) -> Option<FloatKind> {
        if self.is_float() { Some(FloatKind::ALL[self.payload() as usize]) } else { None }
    }

    /// Returns the width of a scalar integer or floating-point type.
    pub fn primitive_bits(self) -> Option<u32> {
        self.int_bits().or(self.float_kind().map(FloatKind::bits))
    }

    /// Returns whether `self` is a scalar integer.
    pub const fn is_int(self) -> bool {
        self.tag() == INT
    }

    /// Returns whether `self` is a scalar byte type; [`Module::byte_bits`] returns its width.
    pub const fn is_byte(self) -> bool {
        self.tag() == BYTE
    }

    /// Returns whether `self` is a scalar floating-point type.
    pub const fn is_float(self) -> bool {
        self.tag() == FLOAT
    }

    /// Returns whether `self` is a scalar pointer.
    pub const fn is_ptr(self) -> bool {
        self.tag() == POINTER
    }

    /// Returns whether `self` is a fixed or scalable vector.
    pub const fn is_vector(self) -> bool {
        matches!(self.tag(), VECTOR | SCALABLE_VECTOR)
    }

    /// Returns whether `self` is a scalable vector.
    pub const fn is_scalable_vector(self) -> bool {
        self.tag() == SCALABLE_VECTOR
    }

    /// Returns whether `self` is an array.
    pub const fn is_array(self) -> bool {
        self.tag() == ARRAY
    }

    /// Returns whether `self` is a literal or named struct, opaque or not.
    pub const fn is_struct(self) -> bool {
        matches!(self.tag(), LITERAL_STRUCT | NAMED_STRUCT)
    }

    /// Returns whether `self` is an identified struct, which is printed as `%name` or `%0`.
    pub const fn is_named_struct(self) -> bool {
        self.tag() == NAMED_STRUCT
    }

    /// Returns whether `self` is an array or a struct.
    pub const fn is_aggregate(self) -> bool {
        self.is_array() || self.is_struct()
    }

    /// Returns whether `self` is a function type.
    pub const fn is_function(self) -> bool {
        self.tag() == FUNCTION
    }

    /// Returns whether `self` is a target extension type.
    pub const fn is_target(self) -> bool {
        self.tag() == TARGET
    }

    /// Returns whether a value can have this type: anything but `void` and functions.
    pub fn is_first_class(self) -> bool {
        self != Type::VOID && !self.is_function()
    }

    /// Returns a dense index below [`Module::derived_type_count`] for side tables, if the type is stored in the
    /// module's table.
    #[inline]
    pub const fn derived_index(self) -> Option<usize> {
        if self.tag() >= VECTOR { Some(self.payload() as usize) } else { None }
    }
}

pub(crate) struct TypeEntry<'arena> {
    /// Unset while a named struct is opaque.
    kind: OnceLock<TypeKind<'arena>>,
    name: Str,
    /// The tag of the type's handle.
    tag: u32,
    pub(crate) sized: OnceLock<()>,
    pub(crate) layout: OnceLock<Box<StructLayout>>,
}

impl TypeKind<'_> {
    fn copy_to_arena<'arena>(self, arena: &Arena<'arena>) -> TypeKind<'arena> {
        match self {
            TypeKind::Byte(bits) => TypeKind::Byte(bits),
            TypeKind::Vector(vector) => TypeKind::Vector(vector),
            TypeKind::Array(element, len) => TypeKind::Array(element, len),
            TypeKind::Struct(s) => TypeKind::Struct(StructType { fields: arena.alloc_slice(s.fields), ..s }),
            TypeKind::Function(f) => TypeKind::Function(FunctionType { params: arena.alloc_slice(f.params), ..f }),
            TypeKind::Target(TargetType { name, types, ints }) => {
                TypeKind::Target(TargetType { name, types: arena.alloc_slice(types), ints: arena.alloc_slice(ints) })
            }
            _ => unreachable!("the type {self:?} is encoded in its handle, not in the table"),
        }
    }
}

impl Internable for TypeEntry<'_> {
    type Item<'arena> = TypeEntry<'arena>;

    fn clone_in_arena<'arena>(item: &TypeEntry<'_>, arena: &Arena<'arena>) -> TypeEntry<'arena> {
        let kind = item.kind.get().map_or_else(OnceLock::new, |kind| kind.copy_to_arena(arena).into());
        TypeEntry::new(kind, item.name, item.tag)
    }
}

impl<'arena> TypeEntry<'arena> {
    fn new(kind: OnceLock<TypeKind<'arena>>, name: Str, tag: u32) -> Self {
        TypeEntry { kind, name, tag, sized: OnceLock::new(), layout: OnceLock::new() }
    }
}

/// The error of [`Module::check_nesting`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NestingError {
    /// The type contains itself.
    Recursive(Type),
    /// The type is nested deeper than [`MAX_NESTING`].
    TooDeep(Type),
    /// The type has more than [`MAX_TYPE_PARTS`] nodes. A few lines of input can define a type of exponential size.
    TooLarge(Type),
}

impl NestingError {
    /// Returns the type that is invalid, or contains an invalid type.
    pub fn ty(self) -> Type {
        let (NestingError::Recursive(ty) | NestingError::TooDeep(ty) | NestingError::TooLarge(ty)) = self;
        ty
    }
}

impl fmt::Display for NestingError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            NestingError::Recursive(_) => write!(f, "a type contains itself"),
            NestingError::TooDeep(_) => write!(f, "a type is nested deeper than the limit of {MAX_NESTING}"),
            NestingError::TooLarge(_) => write!(f, "a type has more parts than the limit of {MAX_TYPE_PARTS}"),
        }
    }
}

impl std::error::Error for NestingError {}

impl Module {
    /// Interns the type `kind`. [`TypeKind::Struct`] returns a literal struct, and [`TypeKind::Opaque`] a new unnamed
    /// one.
    pub fn make_type(&self, kind: TypeKind<'_>) -> Type {
        let tag = match kind {
            TypeKind::Void => return Type::VOID,
            TypeKind::Label => return Type::LABEL,
            TypeKind::Metadata => return Type::METADATA,
            TypeKind::Token => return Type::TOKEN,
            TypeKind::X86Amx => return Type::X86_AMX,
            TypeKind::Float(kind) => return Type::float(kind),
            TypeKind::Int(bits) => return Type::int(bits),
            TypeKind::Pointer(space) => return Type::ptr(space),
            TypeKind::Opaque => return self.new_struct(Str::EMPTY),
            TypeKind::Vector(VectorType { scalable: false, .. }) => VECTOR,
            TypeKind::Vector(_) => SCALABLE_VECTOR,
            TypeKind::Array(..) => ARRAY,
            TypeKind::Struct(_) => LITERAL_STRUCT,
            TypeKind::Function(_) => FUNCTION,
            TypeKind::Target(_) => TARGET,
            // Interned, so that the table alone shows whether a module uses a byte type.
            TypeKind::Byte(_) => BYTE,
        };
        let is_match = |entry: &TypeEntry<'_>| entry.kind.get() == Some(&kind);
        let index = self.types.intern(hash_of(&kind), is_match, |arena| {
            TypeEntry::new(kind.copy_to_arena(arena).into(), Str::EMPTY, tag)
        });
        Type::tagged(tag, index)
    }

    /// Returns the type `<len x element>`.
    pub fn vector_type(&self, element: Type, len: u32) -> Type {
        self.make_type(TypeKind::Vector(VectorType { element, len, scalable: false }))
    }

    /// Returns the type `bN` for `bits` from 1 to [`MAX_INT_BITS`]. Requires LLVM 23.
    pub fn byte_type(&self, bits: u32) -> Type {
        assert!((1..=MAX_INT_BITS).contains(&bits), "a byte type has 1 to {MAX_INT_BITS} bits, not {bits}");
        self.make_type(TypeKind::Byte(bits))
    }

    /// Returns the width of `ty`, if it is a scalar byte type.
    #[inline]
    pub fn byte_bits(&self, ty: Type) -> Option<u32> {
        if ty.is_byte()
            && let TypeKind::Byte(bits) = self.type_kind(ty)
        {
            Some(bits)
        } else {
            None
        }
    }

    /// Returns the width of `ty`, if it is a scalar integer, floating-point or byte type.
    #[inline]
    pub fn scalar_bits(&self, ty: Type) -> Option<u32> {
        ty.primitive_bits().or_else(|| self.byte_bits(ty))
    }

    /// Returns the first release that has a type of `kind`. Contained types are not considered.
    pub fn get_first_version(&self, kind: TypeKind<'_>) -> LlvmVersion {
        match kind {
            TypeKind::Byte(_) => LlvmVersion::V23,
            TypeKind::Target(target) if matches!(self.bytes(target.name), b"wasm.externref" | b"wasm.funcref") => {
                LlvmVersion::V23
            }
            _ => LlvmVersion::V22,
        }
    }

    /// Returns the kind of every type in the table, used or not, except opaque structs.
    #[doc(hidden)]
    pub fn derived_type_kinds(&self) -> impl Iterator<Item = TypeKind<'_>> {
        (0..self.types.len()).filter_map(|index| self.types.with_item(index as u32, |entry| entry.kind.get().copied()))
    }

    /// Returns every type in the table, used or not, in an order that may differ from run to run.
    pub fn derived_types(&self) -> impl Iterator<Item = Type> + Clone {
        (0..self.types.len() as u32).map(|index| Type::tagged(self.types.with_item(index, |entry| entry.tag), index))
    }

    /// Returns the type `[len x element]`.
    pub fn array_type(&self, element: Type, len: u64) -> Type {
        self.make_type(TypeKind::Array(element, len))
    }

    /// Returns the unpacked literal struct of `fields`.
    pub fn struct_type(&self, fields: &[Type]) -> Type {
        self.make_type(TypeKind::Struct(StructType { fields, packed: false }))
    }

    /// Returns the non-variadic function type with `result` and `params`.
    pub fn function_type(&self, result: Type, params: &[Type]) -> Type {
        self.make_type(TypeKind::Function(FunctionType { result, params, variadic: false }))
    }

    /// Creates an opaque struct called `name`. One with an empty name is printed as a number. Other names must be
    /// unique in the module.
    pub fn new_struct(&self, name: Str) -> Type {
        Type::tagged(NAMED_STRUCT, self.types.push(TypeEntry::new(OnceLock::new(), name, NAMED_STRUCT)))
    }

    /// Sets the `body` of the opaque struct `ty`. Returns false if `ty` is not opaque. See also
    /// [`Module::check_nesting`].
    pub fn set_struct_body(&self, ty: Type, body: StructType<'_>) -> bool {
        let literal = self.make_type(TypeKind::Struct(body));
        ty.is_named_struct()
            && self.types.with_item_pair([ty.payload(), literal.payload()], |named, literal| {
                literal.kind.get().is_some_and(|&kind| named.kind.set(kind).is_ok())
            })
    }

    /// Returns the name of the named struct `ty`, or an empty name for any other type.
    pub fn struct_name(&self, ty: Type) -> &[u8] {
        if ty.is_named_struct() { self.bytes(self.with_type_entry(ty, |entry| entry.name)) } else { b"" }
    }

    /// Returns the number of types in the table.
    #[doc(hidden)]
    pub fn derived_type_count(&self) -> usize {
        self.types.len()
    }

    #[inline]
    pub(crate) fn with_type_entry<'a, R>(&'a self, ty: Type, read: impl FnOnce(&'a TypeEntry<'_>) -> R) -> R {
        self.types.with_item(ty.payload(), read)
    }

    /// Returns the structure of `ty`.
    #[inline]
    pub fn type_kind(&self, ty: Type) -> TypeKind<'_> {
        const SPECIALS: [TypeKind<'_>; 5] =
            [TypeKind::Void, TypeKind::Label, TypeKind::Metadata, TypeKind::Token, TypeKind::X86Amx];
        match ty.tag() {
            SPECIAL => SPECIALS[ty.payload() as usize],
            FLOAT => TypeKind::Float(FloatKind::ALL[ty.payload() as usize]),
            INT => TypeKind::Int(ty.payload()),
            POINTER => TypeKind::Pointer(ty.payload()),
            _ => self.with_type_entry(ty, |entry| entry.kind.get().copied()).unwrap_or(TypeKind::Opaque),
        }
    }

    /// Returns the shape of `ty`, if it is a vector.
    #[inline]
    pub fn as_vector(&self, ty: Type) -> Option<VectorType> {
        if ty.is_vector()
            && let TypeKind::Vector(vector) = self.type_kind(ty)
        {
            Some(vector)
        } else {
            None
        }
    }

    /// Returns the body of `ty`, if it is a struct with a body.
    #[inline]
    pub fn as_struct(&self, ty: Type) -> Option<StructType<'_>> {
        if let TypeKind::Struct(body) = self.type_kind(ty) { Some(body) } else { None }
    }

    /// Returns the signature of `ty`, if it is a function type.
    #[inline]
    pub fn as_function(&self, ty: Type) -> Option<FunctionType<'_>> {
        if let TypeKind::Function(signature) = self.type_kind(ty) { Some(signature) } else { None }
    }

    /// Returns the element type of the vector `ty`, or `ty` if it is not a vector.
    #[inline]
    pub fn scalar_type(&self, ty: Type) -> Type {
        self.as_vector(ty).map_or(ty, |vector| vector.element)
    }

    /// Returns a vector of `scalar` with the shape of `shape`, or `scalar` if `shape` is not a vector.
    #[inline]
    pub fn with_scalar(&self, shape: Type, scalar: Type) -> Type {
        self.as_vector(shape).map_or(scalar, |v| self.make_type(TypeKind::Vector(VectorType { element: scalar, ..v })))
    }

    /// Returns the number of elements of the fixed vector, array or struct `ty`.
    pub fn element_count(&self, ty: Type) -> Option<u64> {
        match self.type_kind(ty) {
            TypeKind::Vector(VectorType { len, scalable: false, .. }) => Some(len.into()),
            TypeKind::Array(_, len) => Some(len),
            TypeKind::Struct(body) => Some(body.fields.len() as u64),
            _ => None,
        }
    }

    /// Returns the type of element `index` of the vector, array or struct `ty`. `index` is checked only for a struct.
    #[inline]
    pub fn element_type(&self, ty: Type, index: u64) -> Option<Type> {
        match self.type_kind(ty) {
            TypeKind::Vector(VectorType { element, .. }) | TypeKind::Array(element, _) => Some(element),
            TypeKind::Struct(body) => body.fields.get(usize::try_from(index).ok()?).copied(),
            _ => None,
        }
    }

    /// Returns the types that `ty` directly contains; a function's result comes before its parameters.
    pub fn contained_types(&self, ty: Type) -> impl DoubleEndedIterator<Item = Type> {
        let (first, rest): (_, &[Type]) = match self.type_kind(ty) {
            TypeKind::Vector(VectorType { element, .. }) | TypeKind::Array(element, _) => (Some(element), &[]),
            TypeKind::Struct(body) => (None, body.fields),
            TypeKind::Function(signature) => (Some(signature.result), signature.params),
            TypeKind::Target(target) => (None, target.types),
            _ => (None, &[]),
        };
        first.into_iter().chain(rest.iter().copied())
    }

    /// Checks, without recursion, that no type in `roots` contains itself, or is too deep or too large.
    pub fn check_nesting(&self, roots: impl IntoIterator<Item = Type>) -> Result<(), NestingError> {
        #[derive(Clone, Copy)]
        enum State {
            Unvisited,
            Visiting,
            /// The nesting depth of the type, and the number of nodes that each use of it expands to.
            Measured(u32, u32),
        }
        let (mut states, mut stack) = (Vec::new(), Vec::new());
        for root in roots {
            // Another thread may have added `root` since the last iteration.
            states.resize(self.types.len(), State::Unvisited);
            stack.push((root, false));
            while let Some((ty, are_children_visited)) = stack.pop() {
                let Some(index) = ty.derived_index() else { continue };
                match states[index] {
                    _ if are_children_visited => {
                        let size = |part: Type| match part.derived_index().map(|index| states[index]) {
                            Some(State::Measured(height, parts)) => (height, parts),
                            _ => (0, 1),
                        };
                        let add =
                            |all: (u32, u32), part: (u32, u32)| (all.0.max(part.0 + 1), all.1.saturating_add(part.1));
                        let (height, parts) = self.contained_types(ty).map(size).fold((1, 1), add);
                        if height > MAX_NESTING {
                            return Err(NestingError::TooDeep(root));
                        } else if parts > MAX_TYPE_PARTS {
                            return Err(NestingError::TooLarge(root));
                        }
                        states[index] = State::Measured(height, if ty.is_named_struct() { 1 } else { parts });
                    }
                    State::Measured(..) => {}
                    State::Visiting => return Err(NestingError::Recursive(root)),
                    State::Unvisited => {
                        states[index] = State::Visiting;
                        stack.push((ty, true));
                        let derived = self.contained_types(ty).filter(|part| part.derived_index().is_some());
                        stack.extend(derived.map(|part| (part, false)));
                    }
                }
            }
        }
        Ok(())
    }
}
