//! The rules for each kind of debug info node: a table of the valid classes of its fields, and further constraints.

use hashbrown::HashMap;
use ir_core::NodeKind::*;
use ir_core::di::*;
use ir_core::{DwarfSet, Field, LlvmVersion, Md, Module, Node, NodeKind};

use super::classes::*;
use super::scopes::is_in_subprogram;
use super::{expressions, llvm23};
use crate::verify::CheckResult;
use crate::verify::display::{display_dwarf, display_list, display_metadata};
use crate::verify::values::md_as_int;
use crate::verify::versions::{is_llvm_23_or_later, require_version};

/// A field, its class and, if it is a list, the class of its elements.
type FieldRule = (Field, MetadataClass, Option<MetadataClass>);

fn get_field_rules(kind: NodeKind) -> &'static [FieldRule] {
    macro_rules! table {
        ($($kind:pat => $fields:ident { $($field:ident: $class:expr $(=> $element:expr)?),* })*) => {
            match kind {
                $($kind => const { &[$(($fields::$field, $class, table!(@element $($element)?))),*] },)*
                _ => &[],
            }
        };
        (@element) => { None };
        (@element $element:expr) => { Some($element) };
    }
    table! {
        Location => location { SCOPE: LOCAL_SCOPE, INLINED_AT: MetadataClass::of(Location) }
        Subrange => subrange { COUNT: BOUND, LOWER_BOUND: BOUND, UPPER_BOUND: BOUND, STRIDE: BOUND }
        GenericSubrange => generic_subrange {
            COUNT: COMPUTED, LOWER_BOUND: COMPUTED.required(), UPPER_BOUND: COMPUTED, STRIDE: COMPUTED.required()
        }
        BasicType | FixedPointType => basic_type { SIZE: NUMBER }
        DerivedType => derived_type { FILE: FILE, SCOPE: SCOPE, BASE_TYPE: TYPE, SIZE: BOUND }
        SubrangeType => subrange_type {
            BASE_TYPE: TYPE, SIZE: NUMBER, LOWER_BOUND: TYPED_BOUND, UPPER_BOUND: TYPED_BOUND, STRIDE: BOUND, BIAS: BOUND
        }
        CompositeType => composite_type {
            FILE: FILE, SCOPE: SCOPE, BASE_TYPE: TYPE, SIZE: BOUND, ELEMENTS: LIST => NON_NULL, VTABLE_HOLDER: TYPE,
            TEMPLATE_PARAMS: LIST => PARAMETER, DISCRIMINATOR: MetadataClass::of(DerivedType)
        }
        SubroutineType => subroutine_type { TYPES: LIST => TYPE }
        CompileUnit => compile_unit {
            FILE: FILE.required(), ENUMS: LIST => MetadataClass::of(CompositeType).required(),
            RETAINED_TYPES: LIST => MetadataClass::optional(TYPE.kinds | create_kind_mask(&[Subprogram]), "type or subprogram").required(),
            GLOBALS: LIST => MetadataClass::of(GlobalVariableExpression).required(),
            IMPORTS: LIST => MetadataClass::of(ImportedEntity).required(), MACROS: LIST => MACRO
        }
        Subprogram => subprogram {
            SCOPE: SCOPE, FILE: FILE, TYPE: MetadataClass::of(SubroutineType), CONTAINING_TYPE: TYPE, UNIT: MetadataClass::of(CompileUnit),
            TEMPLATE_PARAMS: LIST => PARAMETER, DECLARATION: MetadataClass::of(Subprogram), THROWN_TYPES: LIST => TYPE.required(),
            RETAINED_NODES: LIST => MetadataClass::optional(RETAINED_IN_22.kinds | TYPE.kinds | create_kind_mask(&[GlobalVariableExpression]), "variable, label, import or type").required()
        }
        LexicalBlock | LexicalBlockFile => lexical_block { SCOPE: LOCAL_SCOPE }
        Namespace => namespace { SCOPE: SCOPE }
        CommonBlock => common_block { SCOPE: SCOPE, DECLARATION: MetadataClass::of(GlobalVariable) }
        MacroFile => macro_file { FILE: FILE, NODES: LIST => MACRO }
        TemplateTypeParameter | TemplateValueParameter => template_type_parameter { TYPE: TYPE }
        GlobalVariable => global_variable { SCOPE: SCOPE, FILE: FILE, TYPE: TYPE, DECLARATION: MetadataClass::of(DerivedType) }
        LocalVariable => local_variable {
            SCOPE: LOCAL_SCOPE, FILE: FILE, TYPE: MetadataClass::optional(TYPE.kinds & !create_kind_mask(&[SubroutineType]), "type of a value")
        }
        Label => label { SCOPE: LOCAL_SCOPE, FILE: FILE }
        GlobalVariableExpression => global_variable_expression { VAR: MetadataClass::of(GlobalVariable).required(), EXPR: MetadataClass::of(Expression) }
        ObjCProperty => objc_property { FILE: FILE, TYPE: TYPE }
        ImportedEntity => imported_entity { SCOPE: SCOPE, ENTITY: ENTITY }
    }
}

/// Whether `number` is one of the named members of a [`DwarfSet`].
macro_rules! is_one_of {
    ($number:expr, $set:ident $prefix:literal, $($name:literal)|+) => {
        const { [$(DwarfSet::$set.named(concat!($prefix, $name))),+] }.contains(&$number)
    };
}

macro_rules! is_tag {
    ($number:expr, $($name:literal)|+) => { is_one_of!($number, Tag "DW_TAG_", $($name)|+) };
}

const fn get_di_flag(name: &str) -> u64 {
    DwarfSet::DiFlag.named(name)
}

const DEFINITION: u64 = DwarfSet::SpFlag.named("DISPFlagDefinition");

/// Checks that the `tag` of a node `is_valid`. `expected` describes the valid tags.
#[inline]
fn check_tag(tag: u64, is_valid: bool, expected: &str) -> CheckResult {
    ensure!(is_valid, "tag is {}, expected {expected}", display_dwarf(DwarfSet::Tag, tag));
    Ok(())
}

fn is_subprogram_declaration(module: &Module, md: Md) -> bool {
    module.node_of(Subprogram, md).is_some_and(|node| node.int(subprogram::SP_FLAGS) & DEFINITION == 0)
}

#[inline]
pub(in crate::verify) fn check_node(module: &Module, node: Node<'_>) -> CheckResult {
    let kind = node.kind();
    for (field, class, element) in get_field_rules(kind) {
        check_field(module, node, field, *class)?;
        if let Some(element) = element {
            for &member in module.md_operands(node.get(*field)) {
                ensure!(
                    element.contains(module, member),
                    "field '{}' contains {}, expected a {}",
                    field.name,
                    display_metadata(module, member),
                    element.name
                );
            }
        }
    }
    if is_llvm_23_or_later(module) {
        llvm23::check_node(module, node)?;
    }
    match kind {
        Location => check_scope_is_definition(module, node.get(location::SCOPE))?,
        LexicalBlock | LexicalBlockFile => {
            if kind == LexicalBlock {
                let column = node.int(lexical_block::COLUMN);
                ensure!(node.int(lexical_block::LINE) != 0 || column == 0, "has the column {column} but no line");
            }
            check_scope_is_definition(module, node.get(lexical_block::SCOPE))?;
        }
        DerivedType => check_derived_type(module, node)?,
        CompositeType => check_composite_type(module, node)?,
        Subprogram => check_subprogram(module, node)?,
        CompileUnit => check_compile_unit(module, node)?,
        FixedPointType => check_fixed_point_type(module, node)?,
        Expression => {
            ensure!(
                node.is_valid_expression(),
                "has an unknown, incomplete or misplaced operation among {}",
                display_list(node.operations().map(|operation| display_dwarf(DwarfSet::Operation, operation.code)))
            );
        }
        GlobalVariableExpression => {
            let parts = [global_variable_expression::VAR, global_variable_expression::EXPR]
                .map(|field| module.node(node.get(field)));
            if let [Some(variable), Some(expression)] = parts {
                expressions::check_fragment(module, variable, expression)?;
            }
        }
        Subrange | GenericSubrange => {
            let count = node.get(subrange::COUNT);
            ensure!(
                count.is_null() || node.get(subrange::UPPER_BOUND).is_null(),
                "has both count and upperBound, expected at most one"
            );
            if let Some(count) = md_as_int(module, count).and_then(|count| count.to_i64()) {
                ensure!(count >= -1, "count is {count}, expected at least -1");
            }
        }
        Generic => check_tag(node.int(generic::TAG), node.int(generic::TAG) != 0, "a nonzero tag")?,
        BasicType => {
            let tag = node.int(basic_type::TAG);
            let is_valid = is_tag!(tag, "base_type" | "unspecified_type" | "string_type");
            check_tag(tag, is_valid, "DW_TAG_base_type, DW_TAG_unspecified_type or DW_TAG_string_type")?;
        }
        StringType => {
            let tag = node.int(string_type::TAG);
            check_tag(tag, is_tag!(tag, "string_type"), "DW_TAG_string_type")?;
        }
        ImportedEntity => {
            let tag = node.int(imported_entity::TAG);
            let is_valid = is_tag!(tag, "imported_module" | "imported_declaration");
            check_tag(tag, is_valid, "DW_TAG_imported_module or DW_TAG_imported_declaration")?;
        }
        TemplateValueParameter => {
            let tag = node.int(template_value_parameter::TAG);
            let is_valid = is_tag!(
                tag,
                "template_value_parameter" | "GNU_template_template_param" | "GNU_template_parameter_pack"
            );
            check_tag(tag, is_valid, "the tag of a template value, template template or parameter pack")?;
        }
        SubroutineType => check_reference_flags(node.int(subroutine_type::FLAGS))?,
        File => {
            let digit_count = [0, 32, 40, 64][node.int(file::CHECKSUM_KIND) as usize];
            let text = module.md_as_bytes(node.get(file::CHECKSUM)).unwrap_or_default();
            let is_valid = digit_count == 0 || text.len() == digit_count && text.iter().all(u8::is_ascii_hexdigit);
            ensure!(
                is_valid,
                "checksum is {}, expected {digit_count} hexadecimal digits",
                display_metadata(module, node.get(file::CHECKSUM))
            );
        }
        Macro => {
            let ty = node.int(macro_::TYPE);
            ensure!(
                is_one_of!(ty, MacroType "DW_MACINFO_", "define" | "undef"),
                "type is {}, expected DW_MACINFO_define or DW_MACINFO_undef",
                display_dwarf(DwarfSet::MacroType, ty)
            );
            ensure!(!node.get(macro_::NAME).is_null(), "field 'name' is empty, expected a macro name");
        }
        MacroFile => {
            let ty = node.int(macro_file::TYPE);
            ensure!(
                is_one_of!(ty, MacroType "DW_MACINFO_", "start_file"),
                "type is {}, expected DW_MACINFO_start_file",
                display_dwarf(DwarfSet::MacroType, ty)
            );
        }
        NodeKind::Module => {
            ensure!(!node.get(module::NAME).is_null(), "field 'name' is empty, expected a module name");
        }
        GlobalVariable => {
            let is_typed = node.int(global_variable::IS_DEFINITION) == 0 || !node.get(global_variable::TYPE).is_null();
            ensure!(is_typed, "is a definition without the field 'type'");
        }
        AssignId => {
            ensure!(node.is_distinct(), "is uniqued, expected distinct");
        }
        _ => {}
    }
    Ok(())
}

#[inline]
fn check_scope_is_definition(module: &Module, scope: Md) -> CheckResult {
    ensure!(
        !is_subprogram_declaration(module, scope),
        "scope is the declaration {}, expected a definition",
        display_metadata(module, scope)
    );
    Ok(())
}

fn check_reference_flags(flags: u64) -> CheckResult {
    const BOTH: u64 = get_di_flag("DIFlagLValueReference") | get_di_flag("DIFlagRValueReference");
    ensure!(flags & BOTH != BOTH, "has both DIFlagLValueReference and DIFlagRValueReference, expected at most one");
    Ok(())
}

fn check_fixed_point_type(module: &Module, node: Node<'_>) -> CheckResult {
    use fixed_point_type::*;
    check_tag(node.int(TAG), is_tag!(node.int(TAG), "base_type"), "DW_TAG_base_type")?;
    let is_fixed = is_one_of!(node.int(ENCODING), Encoding "DW_ATE_", "signed_fixed" | "unsigned_fixed");
    ensure!(
        is_fixed,
        "encoding is {}, expected DW_ATE_signed_fixed or DW_ATE_unsigned_fixed",
        display_dwarf(DwarfSet::Encoding, node.int(ENCODING))
    );
    let is_zero = |field| md_as_int(module, node.get(field)).is_none_or(|value| value.is_zero());
    if is_one_of!(node.int(KIND), FixedPointKind "", "Rational") {
        ensure!(node.int(FACTOR) == 0, "kind is Rational and factor is {}, expected 0", node.int(FACTOR) as i32);
    } else {
        for field in [NUMERATOR, DENOMINATOR] {
            ensure!(
                is_zero(field),
                "{} is {}, expected 0 unless kind is Rational",
                field.name,
                display_metadata(module, node.get(field))
            );
        }
    }
    Ok(())
}

fn check_derived_type(module: &Module, node: Node<'_>) -> CheckResult {
    use derived_type::{BASE_TYPE, DWARF_ADDRESS_SPACE, EXTRA_DATA, FLAGS, TAG};
    const MEMBER_DATA: MetadataClass =
        MetadataClass::optional(CONSTANT | STRING | create_kind_mask(&[ObjCProperty]), "");
    let (tag, extra) = (node.int(TAG), node.get(EXTRA_DATA));
    let is_pointer = is_tag!(tag, "pointer_type" | "reference_type" | "rvalue_reference_type");
    let is_member = is_tag!(tag, "member" | "inheritance")
        || is_tag!(tag, "variable") && node.int(FLAGS) & const { get_di_flag("DIFlagStaticMember") } != 0;
    let is_valid = if is_member {
        MEMBER_DATA.contains(module, extra)
            || LIST.contains(module, extra) && matches!(module.md_operands(extra), [only] if only.is_constant())
    } else if is_tag!(tag, "ptr_to_member_type") {
        TYPE.contains(module, extra)
    } else if is_tag!(tag, "template_alias") {
        LIST.contains(module, extra)
    } else {
        let is_qualifier =
            is_tag!(tag, "const_type" | "immutable_type" | "volatile_type" | "restrict_type" | "atomic_type");
        let is_valid =
            is_pointer || is_qualifier || is_tag!(tag, "typedef" | "LLVM_ptrauth_type" | "friend" | "set_type");
        check_tag(tag, is_valid, "the tag of a derived type, such as a pointer, qualifier, typedef or member")?;
        true
    };
    ensure!(
        is_valid,
        "extraData is {}, which is not valid with the tag {}",
        display_metadata(module, extra),
        display_dwarf(DwarfSet::Tag, tag)
    );
    ensure!(
        is_pointer || node.int(DWARF_ADDRESS_SPACE) == Field::ABSENT,
        "has a dwarfAddressSpace and the tag {}, expected a pointer or reference",
        display_dwarf(DwarfSet::Tag, tag)
    );
    if is_tag!(tag, "set_type")
        && let Some(base) = module.node(node.get(BASE_TYPE))
    {
        let is_discrete = match base.kind() {
            CompositeType => is_tag!(base.int(composite_type::TAG), "enumeration_type"),
            BasicType => {
                is_one_of!(base.int(basic_type::ENCODING), Encoding "DW_ATE_", "unsigned" | "signed" | "unsigned_char" | "signed_char" | "boolean")
            }
            kind => kind == SubrangeType,
        };
        ensure!(
            is_discrete,
            "baseType of a set is {}, expected an enumeration, subrange, integer or Boolean type",
            display_metadata(module, node.get(BASE_TYPE))
        );
    }
    Ok(())
}

fn check_composite_type(module: &Module, node: Node<'_>) -> CheckResult {
    use composite_type::{ALLOCATED, ASSOCIATED, BASE_TYPE, DATA_LOCATION, DISCRIMINATOR, ELEMENTS, FLAGS, RANK, TAG};
    let (tag, flags) = (node.int(TAG), node.int(FLAGS));
    if is_tag!(tag, "array_type") {
        ensure!(!node.get(BASE_TYPE).is_null(), "is a DW_TAG_array_type without the field 'baseType'");
    } else {
        let is_record = is_tag!(tag, "structure_type" | "union_type" | "class_type" | "variant_part" | "variant");
        check_tag(
            tag,
            is_record || is_tag!(tag, "enumeration_type" | "namelist"),
            "the tag of an array, structure, union, class, variant, enumeration or namelist",
        )?;
        for field in [DATA_LOCATION, ASSOCIATED, ALLOCATED, RANK] {
            ensure!(
                node.get(field).is_null(),
                "has the field '{}' and the tag {}, expected DW_TAG_array_type",
                field.name,
                display_dwarf(DwarfSet::Tag, tag)
            );
        }
    }
    ensure!(
        node.get(DISCRIMINATOR).is_null() || is_tag!(tag, "variant_part"),
        "has a discriminator and the tag {}, expected DW_TAG_variant_part",
        display_dwarf(DwarfSet::Tag, tag)
    );
    ensure!(flags & 1 << 4 == 0, "flags are {flags:#x}, which include the obsolete bit 0x10");
    if flags & const { get_di_flag("DIFlagVector") } != 0 {
        let is_range = |md| module.node(md).is_some_and(|range| matches!(range.kind(), Subrange | SubrangeType));
        ensure!(
            matches!(*module.md_operands(node.get(ELEMENTS)), [only] if is_range(only)),
            "has DIFlagVector and the elements {}, expected exactly one subrange",
            display_metadata(module, node.get(ELEMENTS))
        );
    }
    check_reference_flags(flags)
}

fn check_compile_unit(module: &Module, node: Node<'_>) -> CheckResult {
    ensure!(node.is_distinct(), "is uniqued, expected distinct");
    let is_named = module.node(node.get(compile_unit::FILE)).is_some_and(|file| !file.get(file::FILENAME).is_null());
    ensure!(is_named, "file has an empty filename");
    let get_members = |field| module.md_operands(node.get(field)).iter().filter_map(|&md| module.node(md));
    for ty in get_members(compile_unit::ENUMS) {
        let tag = ty.int(composite_type::TAG);
        ensure!(
            is_tag!(tag, "enumeration_type"),
            "field 'enums' contains a {}, expected DW_TAG_enumeration_type",
            display_dwarf(DwarfSet::Tag, tag)
        );
    }
    for &retained in module.md_operands(node.get(compile_unit::RETAINED_TYPES)) {
        let is_definition =
            module.node_of(Subprogram, retained).is_some() && !is_subprogram_declaration(module, retained);
        ensure!(
            !is_definition,
            "field 'retainedTypes' contains the definition {}, expected a type or a declaration",
            display_metadata(module, retained)
        );
    }
    Ok(())
}

fn check_subprogram(module: &Module, node: Node<'_>) -> CheckResult {
    use subprogram::{DECLARATION, FLAGS, LINE, RETAINED_NODES, SP_FLAGS, UNIT};
    let (unit, declaration) = (node.get(UNIT), node.get(DECLARATION));
    ensure!(
        node.int(LINE) == 0 || !node.get(subprogram::FILE).is_null(),
        "has the line {} but no file",
        node.int(LINE)
    );
    if node.int(SP_FLAGS) & DEFINITION != 0 {
        ensure!(node.is_distinct(), "definition is uniqued, expected distinct");
        ensure!(!unit.is_null(), "is a definition without the field 'unit'");
        ensure!(
            declaration.is_null() || is_subprogram_declaration(module, declaration),
            "field 'declaration' is the definition {}, expected a declaration",
            display_metadata(module, declaration)
        );
        let scope = module.node_of(CompositeType, node.get(subprogram::SCOPE));
        let has_identifier = scope.is_some_and(|scope| !scope.get(composite_type::IDENTIFIER).is_null());
        ensure!(
            !has_identifier || !declaration.is_null(),
            "is defined in {}, which has an identifier, and so requires the field 'declaration'",
            display_metadata(module, node.get(subprogram::SCOPE))
        );
    } else {
        let describes_calls = node.int(FLAGS) & const { get_di_flag("DIFlagAllCallsDescribed") } != 0;
        for field in [UNIT, DECLARATION] {
            ensure!(
                node.get(field).is_null(),
                "declaration has the field '{}', which is valid only on a definition",
                field.name
            );
        }
        ensure!(!describes_calls, "declaration has DIFlagAllCallsDescribed, which is valid only on a definition");
    }
    let mut distant_scopes = HashMap::new();
    for (walk, &retained) in module.md_operands(node.get(RETAINED_NODES)).iter().enumerate() {
        if !is_llvm_23_or_later(module) && !RETAINED_IN_22.contains(module, retained) {
            require_version(module, LlvmVersion::V23, "a type or global variable in retainedNodes")?;
        }
        // LLVM's readers drop a retained type of another scope, so that is no error.
        if TYPE.contains(module, retained) {
            continue;
        }
        // A scope seen by an earlier walk is valid; one seen by this walk is in a cycle.
        let is_valid = is_in_subprogram(module, retained, node, |scope| {
            distant_scopes.insert(scope, walk).map(|other| other != walk)
        });
        ensure!(
            is_valid,
            "retainedNodes contains {} with the scope {}, expected a scope in this subprogram",
            display_metadata(module, retained),
            display_metadata(module, super::scopes::get_scope(module, retained))
        );
    }
    check_reference_flags(node.int(FLAGS))
}
