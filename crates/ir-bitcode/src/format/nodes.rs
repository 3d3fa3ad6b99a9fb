//! The record layout of each kind of debug-info node, in terms of the fields of [`ir_core::di`].
//!
//! A record starts with a flags field, whose lowest bit means `distinct`. Later LLVM releases append columns, so those
//! after the required ones are optional.

use ir_core::di::*;
use ir_core::{Field, FieldType, LlvmVersion};

/// The encoding of one node field in a record.
#[derive(Clone, Copy)]
pub(crate) enum Column {
    /// A metadata ID plus one, or zero for null.
    Reference(Field),
    /// Like [`Column::Reference`], to a string.
    Text(Field),
    /// A metadata ID. The operand cannot be null.
    Id(Field),
    /// A reference if [`Layout::size_flag`] is set, as it is since LLVM 21; otherwise the integer itself.
    Size(Field),
    Number(Field),
    /// Sign-extended to 64 bits.
    Signed(Field),
    /// The integer plus one, or zero if it is absent.
    PlusOne(Field),
    /// The integer, or the given sentinel if it is absent.
    Optional(Field, u64),
    /// An obsolete field that must be zero.
    Zero,
    /// A compile unit's `language` or, with [`LANGUAGE_IS_NAME`], its `sourceLanguageName`.
    Language,
    /// The fields of [`POINTER_AUTHENTICATION`].
    PointerAuthentication,
    /// Multiple fields: `word_count << 32 | bit_width`, then the words.
    Wide(Field),
    /// Multiple fields: the bit width, the name, then the words of the value.
    Enumerator,
    /// All remaining fields, as references.
    Operands,
}

pub(crate) const LANGUAGE_IS_NAME: u64 = 1 << 63;

/// The fields that are packed into the pointer authentication column, each with its bit offset.
pub(crate) const POINTER_AUTHENTICATION: [(Field, u32); 5] = [
    (derived_type::PTR_AUTH_KEY, 0),
    (derived_type::PTR_AUTH_IS_ADDRESS_DISCRIMINATED, 4),
    (derived_type::PTR_AUTH_EXTRA_DISCRIMINATOR, 5),
    (derived_type::PTR_AUTH_ISA_POINTER, 21),
    (derived_type::PTR_AUTH_AUTHENTICATES_NULL_VALUES, 22),
];

/// The version flags of a `DIExpression`. The other fields of its record are its elements.
pub(crate) const EXPRESSION_VERSION: u64 = 3 << 1;

pub(crate) struct Layout {
    pub kind: NodeKind,
    pub code: u32,
    /// The version flags of the layout that LLVM has written since release 14.
    pub version: u64,
    /// The flag that makes each [`Column::Size`] a reference.
    pub size_flag: u64,
    /// The boolean field that bit 1 of the flags encodes.
    pub flag_field: Option<Field>,
    /// The minimum number of columns in a record.
    pub required_count: usize,
    pub columns: &'static [Column],
}

/// Returns the column of `field` for layouts that do not override it.
const fn get_default_column(field: Field) -> Column {
    match field.ty {
        FieldType::String | FieldType::OptionalString => Column::Text(field),
        FieldType::Size => Column::Size(field),
        FieldType::Int => Column::Signed(field),
        FieldType::BigInt => Column::Wide(field),
        FieldType::OperandList => Column::Operands,
        ty if ty.is_operand() => Column::Reference(field),
        _ => Column::Number(field),
    }
}

macro_rules! layouts {
    (@column $field:ident) => { get_default_column($field) };
    (@column ($($column:tt)*)) => { Column::$($column)* };
    ($($kind:ident $module:ident $code:literal $($option:ident = $value:expr),*; [$($required:tt)*] $([$($later:tt)*])?)*) => {
        const LAYOUTS: &[Layout] = &[$({
            #[allow(unused_imports)]
            use $module::*;
            Layout {
                $($option: $value,)*
                ..Layout {
                    kind: NodeKind::$kind,
                    code: $code,
                    version: 0,
                    size_flag: 0,
                    flag_field: None,
                    required_count: <[Column]>::len(&[$(layouts!(@column $required)),*]),
                    columns: &[$(layouts!(@column $required),)* $($(layouts!(@column $later),)*)?],
                }
            }
        }),*];
    };
}

layouts! {
    Location location 7; [LINE COLUMN (Id(SCOPE)) INLINED_AT] [IS_IMPLICIT_CODE ATOM_GROUP ATOM_RANK]
    Generic generic 12; [TAG (Zero) HEADER] [OPERANDS]
    Subrange subrange 13 version = 4; [COUNT LOWER_BOUND UPPER_BOUND STRIDE]
    Enumerator enumerator 14 version = 4, flag_field = Some(IS_UNSIGNED); [(Enumerator)]
    BasicType basic_type 15 size_flag = 2;
        [TAG NAME SIZE ALIGN ENCODING] [FLAGS NUM_EXTRA_INHABITANTS DATA_SIZE FILE LINE SCOPE]
    File file 16; [FILENAME DIRECTORY CHECKSUM_KIND CHECKSUM] [SOURCE]
    DerivedType derived_type 17 size_flag = 2;
        [TAG NAME FILE LINE SCOPE BASE_TYPE SIZE ALIGN OFFSET FLAGS EXTRA_DATA]
        [(PlusOne(DWARF_ADDRESS_SPACE)) ANNOTATIONS (PointerAuthentication)]
    CompositeType composite_type 18 version = 2, size_flag = 4;
        [
            TAG NAME FILE LINE SCOPE BASE_TYPE SIZE ALIGN OFFSET FLAGS ELEMENTS RUNTIME_LANG VTABLE_HOLDER
            TEMPLATE_PARAMS IDENTIFIER
        ]
        [
            DISCRIMINATOR DATA_LOCATION ASSOCIATED ALLOCATED RANK ANNOTATIONS NUM_EXTRA_INHABITANTS SPECIFICATION
            (Optional(ENUM_KIND, u32::MAX as u64)) BIT_STRIDE
        ]
    SubroutineType subroutine_type 19 version = 2; [FLAGS TYPES CC]
    CompileUnit compile_unit 20;
        [
            (Language) FILE PRODUCER IS_OPTIMIZED FLAGS RUNTIME_VERSION SPLIT_DEBUG_FILENAME EMISSION_KIND ENUMS
            RETAINED_TYPES (Zero) GLOBALS IMPORTS DWO_ID MACROS SPLIT_DEBUG_INLINING
        ]
        [DEBUG_INFO_FOR_PROFILING NAME_TABLE_KIND RANGES_BASE_ADDRESS SYSROOT SDK SOURCE_LANGUAGE_VERSION DIALECT]
    Subprogram subprogram 21 version = 6;
        [
            SCOPE NAME LINKAGE_NAME FILE LINE TYPE SCOPE_LINE CONTAINING_TYPE SP_FLAGS VIRTUAL_INDEX FLAGS UNIT
            TEMPLATE_PARAMS DECLARATION RETAINED_NODES THIS_ADJUSTMENT THROWN_TYPES
        ]
        [ANNOTATIONS TARGET_FUNC_NAME KEY_INSTRUCTIONS]
    LexicalBlock lexical_block 22; [SCOPE FILE LINE COLUMN]
    LexicalBlockFile lexical_block_file 23; [SCOPE FILE DISCRIMINATOR]
    Namespace namespace 24 flag_field = Some(EXPORT_SYMBOLS); [SCOPE NAME]
    TemplateTypeParameter template_type_parameter 25; [NAME TYPE] [DEFAULTED]
    TemplateValueParameter template_value_parameter 26; [TAG NAME TYPE DEFAULTED VALUE]
    GlobalVariable global_variable 27 version = 4;
        [SCOPE NAME LINKAGE_NAME FILE LINE TYPE IS_LOCAL IS_DEFINITION DECLARATION TEMPLATE_PARAMS ALIGN] [ANNOTATIONS]
    LocalVariable local_variable 28 version = 2; [SCOPE NAME FILE LINE TYPE ARG FLAGS ALIGN] [ANNOTATIONS]
    ObjCProperty objc_property 30; [NAME FILE LINE SETTER GETTER ATTRIBUTES TYPE]
    ImportedEntity imported_entity 31; [TAG SCOPE ENTITY LINE NAME FILE] [ELEMENTS]
    Module module 32; [FILE SCOPE NAME CONFIG_MACROS INCLUDE_PATH API_NOTES LINE] [IS_DECL]
    Macro macro_ 33; [TYPE LINE NAME VALUE]
    MacroFile macro_file 34; [TYPE LINE FILE NODES]
    GlobalVariableExpression global_variable_expression 37; [VAR EXPR]
    Label label 40 flag_field = Some(IS_ARTIFICIAL);
        [SCOPE NAME FILE LINE] [COLUMN (Optional(CORO_SUSPEND_IDX, u64::MAX))]
    StringType string_type 41 size_flag = 2;
        [TAG NAME STRING_LENGTH STRING_LENGTH_EXPRESSION STRING_LOCATION_EXPRESSION SIZE ALIGN ENCODING]
    CommonBlock common_block 44; [SCOPE DECLARATION NAME FILE LINE]
    GenericSubrange generic_subrange 45; [COUNT LOWER_BOUND UPPER_BOUND STRIDE]
    AssignId assign_id 47; []
    SubrangeType subrange_type 48 size_flag = 2;
        [NAME FILE LINE SCOPE SIZE ALIGN FLAGS BASE_TYPE LOWER_BOUND UPPER_BOUND STRIDE BIAS]
    FixedPointType fixed_point_type 49 size_flag = 2;
        [TAG NAME SIZE ALIGN ENCODING FLAGS KIND FACTOR NUMERATOR DENOMINATOR] [FILE LINE SCOPE]
}

type Index = [Option<&'static Layout>; 64];

/// The layouts, indexed by record code and by node kind.
static INDICES: (Index, Index) = {
    let (mut by_code, mut by_kind, mut position) = ([None; 64], [None; 64], 0);
    while position < LAYOUTS.len() {
        let layout = &LAYOUTS[position];
        (by_code[layout.code as usize], by_kind[layout.kind as usize]) = (Some(layout), Some(layout));
        position += 1;
    }
    (by_code, by_kind)
};

impl Layout {
    #[inline]
    pub fn from_code(code: u32) -> Option<&'static Layout> {
        *INDICES.0.get(code as usize)?
    }

    /// Returns the columns that LLVM `version` reads.
    #[inline]
    pub fn get_columns(&self, version: LlvmVersion) -> &'static [Column] {
        let mut columns: &[Column] = self.columns;
        while let [rest @ .., Column::Reference(field) | Column::Number(field)] = columns
            && field.first_version > version
        {
            columns = rest;
        }
        columns
    }

    /// Returns the layout of `kind`, or `None` for a tuple or an expression.
    #[inline]
    pub fn from_kind(kind: NodeKind) -> Option<&'static Layout> {
        INDICES.1[kind as usize]
    }
}
