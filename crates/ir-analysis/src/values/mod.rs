//! Analyses of a value at a program point.
//!
//! Every result is conservative, and holds unless the value is `poison`. A result for a vector holds for each lane.

mod allocation_failure;
mod bits;
mod bounds;
mod conditions;
mod demand;
mod dereferenceable;
mod effects;
mod float_class;
mod known_bits;
mod library;
mod objects;
mod patterns;
mod pointers;

pub use allocation_failure::AllocationValidity;
pub use bounds::{IntRange, OverflowResult};
pub(crate) use conditions::ConditionIndex;
pub use demand::{ALL_LANES, Lanes};
use ir_core::{
    AttrKind, AttrSlot, Attribute, Attributes, Editor, Function, Inst, MdKind, Module, Type, Value, ValueKind,
};
pub use known_bits::KnownBits;
pub use library::{LibFunc, Precision, TargetLibraryInfo, is_builtin_allowed};
pub use objects::Allocation;

use crate::FunctionAnalyses;

/// The maximum recursion depth of a query.
const MAX_DEPTH: u32 = 6;
/// A PHI with more entries is not analysed.
const MAX_PHI_ENTRIES: usize = 8;
/// The definition of a wider integer is not analysed, because multiplying its bounds takes quadratic time.
const MAX_ANALYSED_BITS: u32 = 1024;

/// Analyses the values of one function. Without [`Query::at`], it uses only their definitions.
#[derive(Clone, Copy)]
pub struct Query<'a> {
    /// The module.
    pub module: &'a Module,
    /// The function.
    pub function: &'a Function,
    context: Option<(&'a FunctionAnalyses, Inst)>,
    depth: u32,
}

impl<'a> Query<'a> {
    /// Creates a query for `function`, which belongs to `module`.
    pub fn new(module: &'a Module, function: &'a Function) -> Query<'a> {
        Query { module, function, context: None, depth: 0 }
    }

    /// Creates a query for the function of `editor`.
    pub fn of(editor: &'a Editor<'_>) -> Query<'a> {
        Query::new(editor.module, editor)
    }

    /// Returns a query that also uses the assumptions and branch conditions that hold at `inst`.
    pub fn at(self, analyses: &'a FunctionAnalyses, inst: Inst) -> Query<'a> {
        Query { context: Some((analyses, inst)), ..self }
    }

    /// Returns the query for an operand, or `None` at [`MAX_DEPTH`].
    fn deeper(self) -> Option<Query<'a>> {
        (self.depth < MAX_DEPTH).then_some(Query { depth: self.depth + 1, ..self })
    }

    /// Returns the incoming values of `phi` other than itself, each with a query at the end of its predecessor. Those
    /// queries recurse at most once, which bounds the work in a web of PHIs.
    fn phi_entries(self, phi: Inst) -> Option<impl Iterator<Item = (Query<'a>, Value)>> {
        let function = self.function;
        let entries = function.incoming(phi).filter(move |&(value, _)| value != phi.into());
        (function.operands(phi).len() <= 2 * MAX_PHI_ENTRIES && self.depth < MAX_DEPTH).then(|| {
            entries.map(move |(value, block)| {
                let context = self.context.map(|(analyses, _)| analyses).zip(function.terminator(block));
                (Query { context, depth: self.depth.max(MAX_DEPTH - 1), ..self }, value)
            })
        })
    }

    /// Returns the type of `value`.
    #[inline]
    pub fn ty(self, value: impl Into<Value>) -> Type {
        self.function.type_of(self.module, value.into())
    }

    /// Returns the bit width of `value`, or of its lanes. For a pointer it is the width of an address.
    pub fn width(self, value: Value) -> u32 {
        let scalar = self.module.scalar_type(self.ty(value));
        let get_pointer_bits = || self.module.layout().pointer_bits(scalar.address_space().unwrap_or(0));
        scalar.primitive_bits().unwrap_or_else(get_pointer_bits)
    }

    /// Returns the function attributes.
    pub fn function_attributes(self) -> Attributes<'a> {
        self.module.attributes_at(self.function.get_attributes(self.module), AttrSlot::Function)
    }

    /// Returns the value of the function's string attribute `key`.
    pub fn string_attribute(self, key: &str) -> Option<&'a [u8]> {
        let attributes = self.function.get_attributes(self.module);
        self.module.string_attribute(self.module.attr_set_at(attributes, AttrSlot::Function), key)
    }

    /// Returns the attribute `kind` of `value`, which is an argument or the result of a call.
    pub fn attribute_of(self, value: Value, kind: AttrKind) -> Option<Attribute> {
        match value.kind() {
            ValueKind::Arg(arg) => {
                let slot = AttrSlot::Param(arg.as_u32() as usize);
                self.module.attributes_at(self.function.get_attributes(self.module), slot).get(kind)
            }
            ValueKind::Inst(inst) => self.function.call(inst)?.attribute(self.module, AttrSlot::Result, kind),
            _ => None,
        }
    }

    /// Returns whether `value` has the attribute `noundef`, or is a load with `!noundef`.
    pub fn has_noundef(self, value: Value) -> bool {
        value.as_inst().is_some_and(|inst| self.function.attachment(inst, MdKind::NOUNDEF).is_some())
            || self.attribute_of(value, AttrKind::NoUndef).is_some()
    }

    fn int_attribute_of(self, value: Value, kind: AttrKind) -> Option<u64> {
        if let Attribute::Int(_, number) = self.attribute_of(value, kind)? { Some(number) } else { None }
    }

    /// Returns whether `value` dominates `inst`. Across blocks, the result is `false` without [`Query::at`].
    pub fn is_available_at(self, value: Value, inst: Inst) -> bool {
        let (Some(definition), function) = (value.as_inst(), self.function) else { return true };
        if function.block_of(definition) == function.block_of(inst) {
            return function.comes_before(definition, inst);
        }
        self.context.is_some_and(|(analyses, _)| {
            analyses.dominators(function).value_dominates(function, &analyses.cfg(function), value, inst)
        })
    }
}
