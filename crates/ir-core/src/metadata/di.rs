//! The fields of every kind of node: one module of [`Field`]s for each.
//!
//! A row is a field's constant, its name, its type, `@` its operand index, `=` its default, and its options. The rows
//! are in printing order. The number after a kind is how many operands it has; some are always null.

use super::DwarfSet::*;
use super::FieldType;
use super::schema::{Field, Schema, pack_scalars};

macro_rules! schemas {
    ($($kind:ident $keyword:literal $module:ident $operands:literal {
        $($field:ident $name:literal $ty:ident $(($of:expr))? $(@ $slot:literal)? $(= $default:literal)? $(.$option:ident)*;)*
    })*) => {
        keyword_enum! {
            /// A kind of metadata node.
            pub enum NodeKind { Tuple = "{}", Expression = "DIExpression", $($kind = $keyword),* }
        }

        static SCHEMAS: [Schema; NodeKind::ALL.len()] = [
            Schema::new(NodeKind::Tuple, 0, &[]),
            Schema::new(NodeKind::Expression, 0, &[]),
            $(Schema::new(NodeKind::$kind, $operands, &$module::FIELDS)),*
        ];

        impl NodeKind {
            /// Calls `visit` with this kind and each of its fields. The calls are unrolled with constant arguments, so
            /// an `#[inline(always)]` closure is specialized for each field.
            #[inline(always)]
            pub fn for_each_field(self, mut visit: impl FnMut(NodeKind, Field)) {
                match self {
                    NodeKind::Tuple | NodeKind::Expression => {}
                    $(NodeKind::$kind => { $(visit(NodeKind::$kind, $module::$field);)* })*
                }
            }
        }

        $(
            #[doc = concat!("The fields of `", $keyword, "`.")]
            pub mod $module {
                use super::*;

                #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
                enum Position { $($field,)* End }

                pub(super) const FIELDS: [Field; Position::End as usize] = pack_scalars([$({
                    let field = Field::new($name, FieldType::$ty $(($of))?, 0 $(+ $slot)?)$(.$option())*;
                    $(let field = Field { default: $default, ..field };)?
                    field
                }),*]);

                $(#[doc = concat!("`", $name, "`")] pub const $field: Field = FIELDS[Position::$field as usize];)*
            }
        )*
    };
}

impl NodeKind {
    /// Returns the fields of this kind.
    #[inline]
    pub fn schema(self) -> &'static Schema {
        &SCHEMAS[self as usize]
    }
}

schemas! {
    Location "DILocation" location 2 {
        LINE "line" Uint(32).always;
        COLUMN "column" Uint(16);
        SCOPE "scope" Metadata @0 .always.required.non_null;
        INLINED_AT "inlinedAt" Metadata @1;
        IS_IMPLICIT_CODE "isImplicitCode" Bool;
        ATOM_GROUP "atomGroup" Uint(64);
        ATOM_RANK "atomRank" Uint(8);
    }
    AssignId "DIAssignID" assign_id 0 {}
    Generic "GenericDINode" generic 1 {
        TAG "tag" Named(Tag).always.required;
        HEADER "header" String @0;
        OPERANDS "operands" OperandList @1;
    }
    Subrange "DISubrange" subrange 4 {
        COUNT "count" Bound @0;
        LOWER_BOUND "lowerBound" Bound @1;
        UPPER_BOUND "upperBound" Bound @2;
        STRIDE "stride" Bound @3;
    }
    GenericSubrange "DIGenericSubrange" generic_subrange 4 {
        COUNT "count" ExpressionBound @0;
        LOWER_BOUND "lowerBound" ExpressionBound @1;
        UPPER_BOUND "upperBound" ExpressionBound @2;
        STRIDE "stride" ExpressionBound @3;
    }
    Enumerator "DIEnumerator" enumerator 2 {
        NAME "name" String @0 .always.required;
        VALUE "value" BigInt @1 .always.required;
        IS_UNSIGNED "isUnsigned" Bool;
    }
    BasicType "DIBasicType" basic_type 5 {
        TAG "tag" Named(Tag) = 0x24;
        NAME "name" String @2;
        SCOPE "scope" Metadata @1 .since_23;
        FILE "file" Metadata @0 .since_23;
        LINE "line" Uint(32).since_23;
        SIZE "size" Size @3;
        ALIGN "align" Uint(32);
        DATA_SIZE "dataSize" Uint(32);
        ENCODING "encoding" Named(Encoding);
        NUM_EXTRA_INHABITANTS "num_extra_inhabitants" Uint(32);
        FLAGS "flags" Flags(DiFlag);
    }
    FixedPointType "DIFixedPointType" fixed_point_type 7 {
        TAG "tag" Named(Tag) = 0x24;
        NAME "name" String @2;
        SCOPE "scope" Metadata @1 .since_23;
        FILE "file" Metadata @0 .since_23;
        LINE "line" Uint(32).since_23;
        SIZE "size" Size @3;
        ALIGN "align" Uint(32);
        ENCODING "encoding" Named(Encoding);
        FLAGS "flags" Flags(DiFlag);
        KIND "kind" Named(FixedPointKind).always;
        FACTOR "factor" Int;
        NUMERATOR "numerator" BigInt @5;
        DENOMINATOR "denominator" BigInt @6;
    }
    StringType "DIStringType" string_type 8 {
        TAG "tag" Named(Tag) = 0x12;
        NAME "name" String @2;
        STRING_LENGTH "stringLength" Metadata @5;
        STRING_LENGTH_EXPRESSION "stringLengthExpression" Metadata @6;
        STRING_LOCATION_EXPRESSION "stringLocationExpression" Metadata @7;
        SIZE "size" Size @3;
        ALIGN "align" Uint(32);
        ENCODING "encoding" Named(Encoding);
    }
    DerivedType "DIDerivedType" derived_type 8 {
        TAG "tag" Named(Tag).always.required;
        NAME "name" String @2;
        SCOPE "scope" Metadata @1;
        FILE "file" Metadata @0;
        LINE "line" Uint(32);
        BASE_TYPE "baseType" Metadata @5 .always.required;
        SIZE "size" Size @3;
        ALIGN "align" Uint(32);
        OFFSET "offset" Size @4;
        FLAGS "flags" Flags(DiFlag);
        EXTRA_DATA "extraData" Metadata @6;
        DWARF_ADDRESS_SPACE "dwarfAddressSpace" OptionalUint;
        ANNOTATIONS "annotations" Metadata @7;
        PTR_AUTH_KEY "ptrAuthKey" Uint(3);
        PTR_AUTH_IS_ADDRESS_DISCRIMINATED "ptrAuthIsAddressDiscriminated" Bool;
        PTR_AUTH_EXTRA_DISCRIMINATOR "ptrAuthExtraDiscriminator" Uint(16);
        PTR_AUTH_ISA_POINTER "ptrAuthIsaPointer" Bool;
        PTR_AUTH_AUTHENTICATES_NULL_VALUES "ptrAuthAuthenticatesNullValues" Bool;
    }
    SubrangeType "DISubrangeType" subrange_type 10 {
        NAME "name" String @2;
        SCOPE "scope" Metadata @1;
        FILE "file" Metadata @0;
        LINE "line" Uint(32);
        SIZE "size" Size @3;
        ALIGN "align" Uint(32);
        FLAGS "flags" Flags(DiFlag);
        BASE_TYPE "baseType" Metadata @5 .always;
        LOWER_BOUND "lowerBound" TypedBound @6;
        UPPER_BOUND "upperBound" TypedBound @7;
        STRIDE "stride" TypedBound @8;
        BIAS "bias" TypedBound @9;
    }
    CompositeType "DICompositeType" composite_type 18 {
        TAG "tag" Named(Tag).always.required;
        NAME "name" String @2;
        SCOPE "scope" Metadata @1;
        FILE "file" Metadata @0;
        LINE "line" Uint(32);
        BASE_TYPE "baseType" Metadata @5;
        SIZE "size" Size @3;
        ALIGN "align" Uint(32);
        OFFSET "offset" Size @4;
        NUM_EXTRA_INHABITANTS "num_extra_inhabitants" Uint(32);
        FLAGS "flags" Flags(DiFlag);
        ELEMENTS "elements" Metadata @6;
        RUNTIME_LANG "runtimeLang" Named(Language);
        VTABLE_HOLDER "vtableHolder" Metadata @7;
        TEMPLATE_PARAMS "templateParams" Metadata @8;
        IDENTIFIER "identifier" String @9;
        DISCRIMINATOR "discriminator" Metadata @10;
        DATA_LOCATION "dataLocation" Metadata @11;
        ASSOCIATED "associated" Metadata @12;
        ALLOCATED "allocated" Metadata @13;
        RANK "rank" Bound @14;
        ANNOTATIONS "annotations" Metadata @15;
        SPECIFICATION "specification" Metadata @16;
        ENUM_KIND "enumKind" Named(EnumKind) = 0xffff_ffff_ffff_ffff;
        BIT_STRIDE "bitStride" Metadata @17;
    }
    SubroutineType "DISubroutineType" subroutine_type 6 {
        FLAGS "flags" Flags(DiFlag);
        CC "cc" Named(Convention);
        TYPES "types" Metadata @5 .always.required;
    }
    File "DIFile" file 4 {
        FILENAME "filename" String @0 .always.required;
        DIRECTORY "directory" String @1 .always.required;
        CHECKSUM_KIND "checksumkind" Named(ChecksumKind);
        CHECKSUM "checksum" OptionalString @2;
        SOURCE "source" OptionalString @3;
    }
    CompileUnit "DICompileUnit" compile_unit 11 {
        LANGUAGE "language" Named(Language);
        SOURCE_LANGUAGE_NAME "sourceLanguageName" Named(LanguageName);
        SOURCE_LANGUAGE_VERSION "sourceLanguageVersion" Uint(32);
        FILE "file" Metadata @0 .always.required.non_null;
        PRODUCER "producer" String @1;
        IS_OPTIMIZED "isOptimized" Bool.always;
        FLAGS "flags" String @2;
        RUNTIME_VERSION "runtimeVersion" Uint(32).always;
        SPLIT_DEBUG_FILENAME "splitDebugFilename" String @3;
        EMISSION_KIND "emissionKind" Named(EmissionKind).always;
        ENUMS "enums" Metadata @4;
        RETAINED_TYPES "retainedTypes" Metadata @5;
        GLOBALS "globals" Metadata @6;
        IMPORTS "imports" Metadata @7;
        MACROS "macros" Metadata @8;
        DWO_ID "dwoId" Uint(64);
        SPLIT_DEBUG_INLINING "splitDebugInlining" Bool = 1;
        DEBUG_INFO_FOR_PROFILING "debugInfoForProfiling" Bool;
        NAME_TABLE_KIND "nameTableKind" Named(NameTableKind);
        RANGES_BASE_ADDRESS "rangesBaseAddress" Bool;
        SYSROOT "sysroot" String @9;
        SDK "sdk" String @10;
        DIALECT "dialect" Named(Dialect).since_23;
    }
    Subprogram "DISubprogram" subprogram 13 {
        NAME "name" String @2;
        LINKAGE_NAME "linkageName" String @3;
        SCOPE "scope" Metadata @1 .always;
        FILE "file" Metadata @0;
        LINE "line" Uint(32);
        TYPE "type" Metadata @4;
        SCOPE_LINE "scopeLine" Uint(32);
        CONTAINING_TYPE "containingType" Metadata @8;
        VIRTUAL_INDEX "virtualIndex" Uint(32);
        THIS_ADJUSTMENT "thisAdjustment" Int;
        FLAGS "flags" Flags(DiFlag);
        SP_FLAGS "spFlags" Flags(SpFlag).always;
        UNIT "unit" Metadata @5;
        TEMPLATE_PARAMS "templateParams" Metadata @9;
        DECLARATION "declaration" Metadata @6;
        RETAINED_NODES "retainedNodes" Metadata @7;
        THROWN_TYPES "thrownTypes" Metadata @10;
        ANNOTATIONS "annotations" Metadata @11;
        TARGET_FUNC_NAME "targetFuncName" String @12;
        KEY_INSTRUCTIONS "keyInstructions" Bool;
    }
    LexicalBlock "DILexicalBlock" lexical_block 2 {
        SCOPE "scope" Metadata @1 .always.required.non_null;
        FILE "file" Metadata @0;
        LINE "line" Uint(32);
        COLUMN "column" Uint(16);
    }
    LexicalBlockFile "DILexicalBlockFile" lexical_block_file 2 {
        SCOPE "scope" Metadata @1 .always.required.non_null;
        FILE "file" Metadata @0;
        DISCRIMINATOR "discriminator" Uint(32).always.required;
    }
    Namespace "DINamespace" namespace 3 {
        NAME "name" String @2;
        SCOPE "scope" Metadata @1 .always.required;
        EXPORT_SYMBOLS "exportSymbols" Bool;
    }
    CommonBlock "DICommonBlock" common_block 4 {
        SCOPE "scope" Metadata @0 .always.required;
        DECLARATION "declaration" Metadata @1 .always;
        NAME "name" String @2;
        FILE "file" Metadata @3;
        LINE "line" Uint(32);
    }
    Macro "DIMacro" macro_ 2 {
        TYPE "type" Named(MacroType).always.required;
        LINE "line" Uint(32);
        NAME "name" String @0 .required;
        VALUE "value" String @1;
    }
    MacroFile "DIMacroFile" macro_file 2 {
        TYPE "type" Named(MacroType) = 3;
        LINE "line" Uint(32);
        FILE "file" Metadata @0 .always.required;
        NODES "nodes" Metadata @1;
    }
    Module "DIModule" module 6 {
        SCOPE "scope" Metadata @1 .always.required;
        NAME "name" String @2 .required;
        CONFIG_MACROS "configMacros" String @3;
        INCLUDE_PATH "includePath" String @4;
        API_NOTES "apinotes" String @5;
        FILE "file" Metadata @0;
        LINE "line" Uint(32);
        IS_DECL "isDecl" Bool;
    }
    TemplateTypeParameter "DITemplateTypeParameter" template_type_parameter 2 {
        NAME "name" String @0;
        TYPE "type" Metadata @1 .always.required;
        DEFAULTED "defaulted" Bool;
    }
    TemplateValueParameter "DITemplateValueParameter" template_value_parameter 3 {
        TAG "tag" Named(Tag) = 0x30;
        NAME "name" String @0;
        TYPE "type" Metadata @1;
        DEFAULTED "defaulted" Bool;
        VALUE "value" Metadata @2 .always.required;
    }
    GlobalVariable "DIGlobalVariable" global_variable 9 {
        NAME "name" String @1 .non_null;
        LINKAGE_NAME "linkageName" String @5;
        SCOPE "scope" Metadata @0 .always;
        FILE "file" Metadata @2;
        LINE "line" Uint(32);
        TYPE "type" Metadata @3;
        IS_LOCAL "isLocal" Bool.always;
        IS_DEFINITION "isDefinition" Bool = 1 .always;
        DECLARATION "declaration" Metadata @6;
        TEMPLATE_PARAMS "templateParams" Metadata @7;
        ALIGN "align" Uint(32);
        ANNOTATIONS "annotations" Metadata @8;
    }
    LocalVariable "DILocalVariable" local_variable 5 {
        NAME "name" String @1;
        ARG "arg" Uint(16);
        SCOPE "scope" Metadata @0 .always.required.non_null;
        FILE "file" Metadata @2;
        LINE "line" Uint(32);
        TYPE "type" Metadata @3;
        FLAGS "flags" Flags(DiFlag);
        ALIGN "align" Uint(32);
        ANNOTATIONS "annotations" Metadata @4;
    }
    Label "DILabel" label 3 {
        SCOPE "scope" Metadata @0 .always.required.non_null;
        NAME "name" String @1 .required;
        FILE "file" Metadata @2 .required;
        LINE "line" Uint(32).required;
        COLUMN "column" Uint(16);
        IS_ARTIFICIAL "isArtificial" Bool;
        CORO_SUSPEND_IDX "coroSuspendIdx" OptionalUint;
    }
    GlobalVariableExpression "DIGlobalVariableExpression" global_variable_expression 2 {
        VAR "var" Metadata @0 .required;
        EXPR "expr" Metadata @1 .required;
    }
    ObjCProperty "DIObjCProperty" objc_property 5 {
        NAME "name" String @0;
        FILE "file" Metadata @1;
        LINE "line" Uint(32);
        SETTER "setter" String @3;
        GETTER "getter" String @2;
        ATTRIBUTES "attributes" Uint(32);
        TYPE "type" Metadata @4;
    }
    ImportedEntity "DIImportedEntity" imported_entity 5 {
        TAG "tag" Named(Tag).always.required;
        NAME "name" String @2;
        SCOPE "scope" Metadata @0 .always.required;
        ENTITY "entity" Metadata @1;
        FILE "file" Metadata @3;
        LINE "line" Uint(32);
        ELEMENTS "elements" Metadata @4;
    }
}
