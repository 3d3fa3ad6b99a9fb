//! Operands, encoded as tagged 32-bit handles.

use std::fmt;

use cranelift_entity::entity_impl;

use crate::Type;

macro_rules! entities {
    ($($(#[$doc:meta])* $name:ident $prefix:literal $tag:ident $as:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        pub struct $name(u32);
        entity_impl!($name, $prefix);

        impl From<$name> for Value {
            #[inline]
            fn from(entity: $name) -> Value {
                Value::tagged($tag, entity.0)
            }
        }

        impl Value {
            #[doc = concat!("The [`", stringify!($name), "`] that this value is, if it is one.")]
            #[inline]
            pub fn $as(self) -> Option<$name> {
                (self.tag() == $tag).then_some($name(self.payload()))
            }
        }
    )*};
}

entities! {
    /// An instruction of a function. Ids are allocated in order of creation and never reused.
    Inst "inst" INST as_inst;
    /// An argument of one function; its index is its position.
    Arg "arg" ARG as_arg;
    /// A basic block of one function.
    Block "block" BLOCK as_block;
    /// A `metadata` operand of one function: see [`Function::wrapped`](crate::Function::wrapped).
    MetadataAsValue "wrapped" WRAPPED as_wrapped;
    /// A global variable, function, alias or ifunc. Its index may differ from run to run.
    GlobalId "global" GLOBAL as_global;
}

/// Anything that can be an operand. Equal constants have equal handles.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value(u32);

/// The kind of a [`Value`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueKind {
    /// The result of an instruction.
    Inst(Inst),
    /// An argument.
    Arg(Arg),
    /// A label.
    Block(Block),
    /// A `metadata` operand.
    MetadataAsValue(MetadataAsValue),
    /// The address of a global.
    Global(GlobalId),
    /// Any other constant, or inline assembly: see [`Module::constant`](crate::Module::constant).
    Constant,
}

const TAG_BITS: u32 = 3;
const INST: u32 = 0;
const ARG: u32 = 1;
const BLOCK: u32 = 2;
const WRAPPED: u32 = 3;
const GLOBAL: u32 = 4;
const INTERNED: u32 = 5;
/// The tag of an integer constant that is encoded in the handle: three bits for the width, then the signed value.
const SMALL_INT: u32 = 6;
const SMALL_INT_SHIFT: u32 = TAG_BITS + 3;

impl Value {
    /// `i1 false`
    pub const FALSE: Value = Value(SMALL_INT);
    /// `i1 true`
    pub const TRUE: Value = Value(SMALL_INT | u32::MAX << SMALL_INT_SHIFT);

    #[inline]
    const fn tagged(tag: u32, payload: u32) -> Value {
        Value(payload << TAG_BITS | tag)
    }

    const fn tag(self) -> u32 {
        self.0 & ((1 << TAG_BITS) - 1)
    }

    const fn payload(self) -> u32 {
        self.0 >> TAG_BITS
    }

    /// Returns the kind of the value.
    #[inline]
    pub fn kind(self) -> ValueKind {
        match self.tag() {
            INST => ValueKind::Inst(Inst(self.payload())),
            ARG => ValueKind::Arg(Arg(self.payload())),
            BLOCK => ValueKind::Block(Block(self.payload())),
            WRAPPED => ValueKind::MetadataAsValue(MetadataAsValue(self.payload())),
            GLOBAL => ValueKind::Global(GlobalId(self.payload())),
            _ => ValueKind::Constant,
        }
    }

    /// Returns whether the value belongs to the module rather than to a function: a constant, a global or inline
    /// assembly.
    #[inline]
    pub const fn is_constant(self) -> bool {
        self.tag() >= GLOBAL
    }

    /// Returns a dense index below [`Module::interned_constant_count`](crate::Module::interned_constant_count) for side
    /// tables, if `self` is an interned constant. Globals and small integers have none.
    #[inline]
    pub const fn interned_index(self) -> Option<usize> {
        if self.tag() == INTERNED { Some(self.payload() as usize) } else { None }
    }

    pub(crate) const fn to_bits(self) -> u32 {
        self.0
    }

    pub(crate) const fn from_bits(bits: u32) -> Value {
        Value(bits)
    }

    pub(crate) const fn interned(index: u32) -> Value {
        Value::tagged(INTERNED, index)
    }

    /// Encodes the integer `value` of width `bits` in a handle, if possible. `value` must be sign-extended from `bits`.
    #[inline]
    pub(crate) fn small_int(bits: u32, value: i64) -> Option<Value> {
        let packed = (value as i32) << SMALL_INT_SHIFT;
        let is_encodable = bits <= 64 && bits.is_power_of_two() && i64::from(packed >> SMALL_INT_SHIFT) == value;
        is_encodable.then(|| Value(packed as u32 | bits.trailing_zeros() << TAG_BITS | SMALL_INT))
    }

    /// Returns the type and the signed value of an integer constant that is encoded in the handle.
    #[inline]
    pub fn as_small_int(self) -> Option<(Type, i64)> {
        let decode = || (Type::int(1 << (self.payload() & 7)), i64::from(self.0 as i32 >> SMALL_INT_SHIFT));
        (self.tag() == SMALL_INT).then(decode)
    }
}

impl From<bool> for Value {
    fn from(value: bool) -> Value {
        if value { Value::TRUE } else { Value::FALSE }
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.kind(), self.as_small_int()) {
            (_, Some((ty, value))) => write!(f, "i{} {value}", ty.int_bits().unwrap_or(0)),
            (ValueKind::Constant, _) => write!(f, "const{}", self.payload()),
            (kind, _) => kind.fmt(f),
        }
    }
}
