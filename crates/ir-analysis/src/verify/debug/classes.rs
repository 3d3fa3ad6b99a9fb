//! Classes of metadata that the fields of debug info nodes may refer to.

use ir_core::NodeKind::*;
use ir_core::{Field, Md, Module, Node, NodeKind};

use crate::verify::CheckResult;
use crate::verify::display::display_metadata;

/// A set of metadata kinds, and its description for messages.
#[derive(Clone, Copy)]
pub(super) struct MetadataClass {
    pub(super) kinds: u64,
    pub(super) name: &'static str,
}

const NULL: u64 = 1 << 61;
pub(super) const CONSTANT: u64 = 1 << 62;
pub(super) const STRING: u64 = 1 << 63;

pub(super) const fn create_kind_mask(kinds: &[NodeKind]) -> u64 {
    match kinds {
        [] => 0,
        [first, rest @ ..] => 1 << *first as u32 | self::create_kind_mask(rest),
    }
}

impl MetadataClass {
    /// Creates the class of `kinds` and null.
    pub(super) const fn optional(kinds: u64, name: &'static str) -> MetadataClass {
        MetadataClass { kinds: kinds | NULL, name }
    }

    /// Creates the class of `kind` and null.
    pub(super) const fn of(kind: NodeKind) -> MetadataClass {
        MetadataClass::optional(create_kind_mask(&[kind]), kind.keyword())
    }

    /// Returns this class without null.
    pub(super) const fn required(self) -> MetadataClass {
        MetadataClass { kinds: self.kinds & !NULL, ..self }
    }

    /// Whether nodes of this `kind` belong to the class.
    pub(super) fn contains_kind(self, kind: NodeKind) -> bool {
        self.kinds >> kind as u32 & 1 == 1
    }

    /// Whether `md` belongs to the class.
    #[inline]
    pub(super) fn contains(self, module: &Module, md: Md) -> bool {
        match md {
            Md::NULL => self.kinds & NULL != 0,
            _ if md.is_node() => module.node(md).is_some_and(|node| self.contains_kind(node.kind())),
            _ => self.kinds & if md.is_constant() { CONSTANT } else { STRING } != 0,
        }
    }
}

pub(super) const TYPE: MetadataClass = MetadataClass::optional(
    create_kind_mask(&[
        BasicType,
        FixedPointType,
        StringType,
        DerivedType,
        SubrangeType,
        CompositeType,
        SubroutineType,
    ]),
    "type",
);
pub(super) const LOCAL_SCOPE: MetadataClass = MetadataClass::optional(
    create_kind_mask(&[Subprogram, LexicalBlock, LexicalBlockFile]),
    "subprogram or lexical block",
)
.required();
pub(super) const SCOPE: MetadataClass = MetadataClass::optional(
    TYPE.kinds | LOCAL_SCOPE.kinds | create_kind_mask(&[File, CompileUnit, Namespace, CommonBlock, NodeKind::Module]),
    "scope",
);
pub(super) const ENTITY: MetadataClass = MetadataClass::optional(
    !(CONSTANT
        | STRING
        | create_kind_mask(&[Tuple, Expression, Location, AssignId, GlobalVariableExpression, Macro, MacroFile])),
    "debug-info entity",
);
pub(super) const FILE: MetadataClass = MetadataClass::of(File);
pub(super) const LIST: MetadataClass = MetadataClass::optional(create_kind_mask(&[Tuple]), "tuple");
pub(super) const NUMBER: MetadataClass = MetadataClass::optional(CONSTANT, "constant");
pub(super) const COMPUTED: MetadataClass =
    MetadataClass::optional(create_kind_mask(&[LocalVariable, GlobalVariable, Expression]), "variable or expression");
pub(super) const BOUND: MetadataClass =
    MetadataClass::optional(COMPUTED.kinds | CONSTANT, "constant, variable or expression");
pub(super) const TYPED_BOUND: MetadataClass =
    MetadataClass::optional(BOUND.kinds | create_kind_mask(&[DerivedType]), "constant, variable, expression or member");
pub(super) const PARAMETER: MetadataClass =
    MetadataClass::optional(create_kind_mask(&[TemplateTypeParameter, TemplateValueParameter]), "template parameter")
        .required();
pub(super) const MACRO: MetadataClass =
    MetadataClass::optional(create_kind_mask(&[Macro, MacroFile]), "macro").required();
pub(super) const RETAINED_IN_22: MetadataClass =
    MetadataClass::optional(create_kind_mask(&[LocalVariable, Label, ImportedEntity]), "").required();
pub(super) const NON_NULL: MetadataClass = MetadataClass::optional(u64::MAX, "non-null operand").required();

/// Checks that `field` of `node` belongs to `class`.
#[inline]
pub(super) fn check_field(module: &Module, node: Node<'_>, field: &Field, class: MetadataClass) -> CheckResult {
    let is_valid = class.contains(module, node.get(*field));
    ensure!(
        is_valid,
        "field '{}' is {}, expected a {}",
        field.name,
        display_metadata(module, node.get(*field)),
        class.name
    );
    Ok(())
}
