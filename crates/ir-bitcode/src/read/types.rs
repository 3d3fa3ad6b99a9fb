//! Reads the type table.

use hashbrown::{HashMap, HashSet};
use ir_core::limits::MAX_ADDRESS_SPACE;
use ir_core::{FunctionType, Module, Str, StructType, TargetType, Type, TypeKind, VectorType};

use super::{check_name, get_entry};
use crate::bits::{BitcodeError, BitstreamReader, BlockSpan, ParseResult, Record, require};
use crate::format::codes::ty;
use crate::format::{PRIMITIVE_TYPES, decode_width};

/// Formats `ty` for error messages. Aggregate and function types are abbreviated.
#[cold]
pub(super) fn format_type(module: &Module, ty: Type) -> String {
    match module.type_kind(ty) {
        TypeKind::Void => "void".to_owned(),
        TypeKind::Label => "label".to_owned(),
        TypeKind::Metadata => "metadata".to_owned(),
        TypeKind::Token => "token".to_owned(),
        TypeKind::X86Amx => "x86_amx".to_owned(),
        TypeKind::Float(kind) => kind.keyword().to_owned(),
        TypeKind::Int(bits) => format!("i{bits}"),
        TypeKind::Byte(bits) => format!("b{bits}"),
        TypeKind::Pointer(0) => "ptr".to_owned(),
        TypeKind::Pointer(space) => format!("ptr addrspace({space})"),
        TypeKind::Vector(VectorType { element, len, scalable }) => {
            format!("<{}{len} x {}>", if scalable { "vscale x " } else { "" }, format_type(module, element))
        }
        TypeKind::Array(element, len) => format!("[{len} x {}]", format_type(module, element)),
        TypeKind::Struct(_) if !ty.is_named_struct() => "{ ... }".to_owned(),
        TypeKind::Struct(_) | TypeKind::Opaque if module.struct_name(ty).is_empty() => "%?".to_owned(),
        TypeKind::Struct(_) | TypeKind::Opaque => format!("%{}", module.struct_name(ty).escape_ascii()),
        TypeKind::Function(signature) => format!("function returning {}", format_type(module, signature.result)),
        TypeKind::Target(target) => format!("target(\"{}\")", module.bytes(target.name).escape_ascii()),
    }
}

#[cold]
pub(super) fn invalid_type_error(module: &Module, construct: &str, ty: Type) -> BitcodeError {
    format!("{construct} cannot have the type {}", format_type(module, ty)).into()
}

#[cold]
pub(super) fn type_mismatch_error(module: &Module, construct: &str, actual: Type, expected: &str) -> BitcodeError {
    format!("{construct} has the type {}, expected {expected}", format_type(module, actual)).into()
}

/// Adds `op`, `explicit_type` and the `operand_types` to the typing `error`.
#[cold]
pub(super) fn create_type_error(
    module: &Module,
    error: ir_core::TypeError,
    op: ir_core::Op,
    explicit_type: Type,
    operand_types: &mut dyn Iterator<Item = Type>,
) -> BitcodeError {
    ir_core::format_type_error(error, op, explicit_type, operand_types, &|ty| format_type(module, ty)).into()
}

/// Reports that `construct` cannot have the type `ty`, unless `is_valid` is set.
#[inline]
pub(super) fn require_valid_type(is_valid: bool, module: &Module, construct: &str, ty: Type) -> ParseResult<()> {
    if is_valid { Ok(()) } else { Err(invalid_type_error(module, construct, ty)) }
}

/// Checks that `actual`, the type of `construct`, equals `expected`.
#[inline]
pub(super) fn require_type(module: &Module, construct: &str, actual: Type, expected: Type) -> ParseResult<()> {
    if actual == expected {
        Ok(())
    } else {
        Err(type_mismatch_error(module, construct, actual, &format_type(module, expected)))
    }
}

#[derive(Default)]
pub(super) struct TypeTable {
    types: Vec<Type>,
    /// Maps the ID of a typed pointer to the ID of its pointee.
    pointees: HashMap<u64, u64>,
    /// Maps the ID of a function type to the IDs of its parameter types, if any of them is a typed pointer.
    parameters: HashMap<u64, Vec<u64>>,
}

pub(super) fn decode_address_space(number: u64) -> ParseResult<u32> {
    require!(
        number <= MAX_ADDRESS_SPACE.into(),
        "the address space {number} exceeds the maximum of {MAX_ADDRESS_SPACE}"
    )
    .map(|()| number as u32)
}

impl TypeTable {
    #[inline]
    pub fn get(&self, id: u64) -> ParseResult<Type> {
        get_entry(&self.types, id, "type")
    }

    #[inline]
    pub fn get_non_void(&self, id: u64) -> ParseResult<Type> {
        let ty = self.get(id)?;
        require!(ty != Type::VOID, "type {id} is void, but only the result of a function can be void").map(|()| ty)
    }

    #[inline]
    pub fn has_typed_pointers(&self) -> bool {
        !self.pointees.is_empty()
    }

    /// Returns the pointee type and the address space of the typed pointer `id`.
    pub fn get_pointee(&self, id: u64) -> Option<(Type, u32)> {
        self.get(*self.pointees.get(&id)?).ok().zip(self.get(id).ok()?.address_space())
    }

    /// Returns the pointee type of the parameter `index` of the function type `id`, if it is a typed pointer.
    pub fn get_parameter_pointee(&self, id: u64, index: usize) -> Option<Type> {
        self.get(*self.pointees.get(self.parameters.get(&id)?.get(index)?)?).ok()
    }

    pub fn read(stream: &BitstreamReader<'_>, block: BlockSpan, module: &Module) -> ParseResult<TypeTable> {
        let mut table = TypeTable { types: declare_structs(stream, block, module)?, ..TypeTable::default() };
        let (mut id, mut name, mut contained) = (0, Str::EMPTY, Vec::new());
        stream.for_each_record(block, |record| {
            match record.code {
                ty::COUNT => _ = record.fields.take()?,
                ty::NAME => name = module.string(record.fields.take_text()),
                _ => {
                    table.types[id] = table.read_type(module, id, std::mem::take(&mut name), record, &mut contained)?;
                    id += 1;
                }
            }
            Ok(())
        })?;
        module.check_nesting(table.types.iter().copied()).map_err(|error| error.to_string())?;
        Ok(table)
    }

    /// Returns the type `id`, which the type `user_id` contains. Only a named struct can be a forward reference.
    fn get_contained_type(&self, id: u64, user_id: usize) -> ParseResult<Type> {
        let ty = self.get(id)?;
        require!(
            id < user_id as u64 || ty.is_named_struct(),
            "type {user_id} has a forward reference to type {id}, which is not a named struct"
        )
        .map(|()| ty)
    }

    fn get_contained_types<'p>(
        &self,
        ids: &[u64],
        user_id: usize,
        contained: &'p mut Vec<Type>,
    ) -> ParseResult<&'p [Type]> {
        contained.clear();
        for &id in ids {
            contained.push(self.get_contained_type(id, user_id)?);
        }
        Ok(contained)
    }

    fn read_type(
        &mut self,
        module: &Module,
        id: usize,
        name: Str,
        record: &mut Record<'_>,
        contained: &mut Vec<Type>,
    ) -> ParseResult<Type> {
        let (fields, ints) = (&mut record.fields, &mut Vec::new());
        let kind = match record.code {
            ty::INTEGER => TypeKind::Int(decode_width(fields.take()?)?),
            ty::BYTE => TypeKind::Byte(decode_width(fields.take()?)?),
            ty::POINTER => TypeKind::Pointer(decode_address_space(fields.take()?)?),
            ty::TYPED_POINTER => {
                self.pointees.insert(id as u64, fields.take()?);
                TypeKind::Pointer(decode_address_space(fields.take_or_zero())?)
            }
            ty::X86_MMX => TypeKind::Vector(VectorType { element: Type::I64, len: 1, scalable: false }),
            ty::ARRAY => {
                let len = fields.take()?;
                TypeKind::Array(self.get_contained_type(fields.take()?, id)?, len)
            }
            ty::VECTOR => {
                let (len, element) = (fields.take_u32()?, self.get_contained_type(fields.take()?, id)?);
                TypeKind::Vector(VectorType { element, len, scalable: fields.take_flag_or_false() })
            }
            ty::OPAQUE => {
                fields.take_optional();
                return Ok(self.types[id]);
            }
            ty::LITERAL_STRUCT | ty::NAMED_STRUCT => TypeKind::Struct(StructType {
                packed: fields.take_flag()?,
                fields: self.get_contained_types(fields.take_rest(), id, contained)?,
            }),
            ty::FUNCTION | ty::OLD_FUNCTION => {
                let variadic = fields.take_flag()?;
                // The legacy record has an unused field here.
                fields.take_slice((record.code == ty::OLD_FUNCTION).into())?;
                let (result, ids) = (self.get_contained_type(fields.take()?, id)?, fields.take_rest());
                if ids.iter().any(|id| self.pointees.contains_key(id)) {
                    self.parameters.insert(id as u64, ids.to_vec());
                }
                TypeKind::Function(FunctionType {
                    result,
                    params: self.get_contained_types(ids, id, contained)?,
                    variadic,
                })
            }
            ty::TARGET => {
                let types = self.get_contained_types(fields.take_counted()?.0, id, contained)?;
                while !fields.is_empty() {
                    ints.push(fields.take_u32()?);
                }
                TypeKind::Target(TargetType { name, types, ints })
            }
            code => {
                let plain = PRIMITIVE_TYPES.iter().find(|plain| plain.0 == code);
                return plain.map(|plain| plain.1).ok_or_else(|| record.unknown_code_error("a type"));
            }
        };
        module.check_type(kind)?;
        match kind {
            TypeKind::Struct(body) if record.code == ty::NAMED_STRUCT => {
                module.set_struct_body(self.types[id], body);
                Ok(self.types[id])
            }
            _ => Ok(module.make_type(kind)),
        }
    }
}

/// Returns the initial type table for `block`: an opaque struct for each named struct, and `void` for other types.
fn declare_structs(stream: &BitstreamReader<'_>, block: BlockSpan, module: &Module) -> ParseResult<Vec<Type>> {
    let (mut types, mut name, mut used_names, mut next_suffix) = (Vec::new(), Str::EMPTY, HashSet::new(), 0u32);
    stream.for_each_record(block, |record| {
        match record.code {
            ty::COUNT => {}
            ty::NAME => name = module.string(record.fields.take_text()),
            ty::OPAQUE | ty::NAMED_STRUCT => {
                let base_name: &[u8] = module.bytes(name);
                while !name.is_empty() && !used_names.insert(name) {
                    name = module.string([base_name, format!(".{next_suffix}").as_bytes()].concat());
                    next_suffix += 1;
                }
                check_name(module.bytes(name))?;
                types.push(module.new_struct(std::mem::take(&mut name)));
            }
            _ => {
                name = Str::EMPTY;
                types.push(Type::VOID);
            }
        }
        record.fields.take_rest();
        Ok(())
    })?;
    Ok(types)
}
