//! Reads the records of variables, functions, aliases, ifuncs and comdats.

use hashbrown::HashMap;
use ir_core::{
    CallingConv, Comdat, ComdatId, ComdatKind, DllStorage, FunctionHeader, Global, GlobalId, GlobalKind, Linkage,
    Module, ObjectFormat, Str, Triple, Type, Value, Variable,
};

use super::auto_upgrade::IncompatibleAttributeFilter;
use super::container::Container;
use super::types::{decode_address_space, require_valid_type};
use super::{Tables, check_name, get_optional_entry};
use crate::bits::{Fields, ParseResult, format_error, require};
use crate::format::codes::module as code;
use crate::format::{Numbered, decode_align};

/// The preemption specifier `dso_local`. Any other value means `dso_preemptable`.
const DSO_LOCAL: u64 = 1;

/// The tables that global records refer to, and the operands to resolve once the constants have been read.
#[derive(Default)]
pub(super) struct Globals<'a> {
    pub sections: Vec<Str>,
    pub gc_names: Vec<Str>,
    attribute_filter: IncompatibleAttributeFilter,
    comdats: Vec<ComdatId>,
    comdats_by_name: HashMap<&'a [u8], ComdatId>,
    /// The functions that have a body, in the order of the bodies.
    pub defined: Vec<GlobalId>,
    /// The value ID of each operand of a global, in the order of [`Global::operands`].
    pub operands: Vec<(GlobalId, u64)>,
}

pub(super) fn decode_calling_conv(number: u64) -> ParseResult<CallingConv> {
    require!(
        number <= CallingConv::MAX.0.into(),
        "the calling convention {number} exceeds the maximum of {max}",
        max = CallingConv::MAX.0
    )?;
    Ok(CallingConv(number as u16))
}

/// Reads the record of one global.
struct GlobalReader<'r, 'a> {
    globals: &'r Globals<'a>,
    module: &'r Module,
    tables: &'r Tables,
    global: Global,
    /// The pointee type and the address space, if the record's type is a typed pointer.
    pointee: Option<(Type, u32)>,
    operands: [Option<u64>; 3],
    has_body: bool,
    /// Whether the record has a legacy linkage code and no comdat field, which implies a comdat named after the global.
    has_implicit_comdat: bool,
}

impl<'a> Globals<'a> {
    pub fn read_comdat(
        &mut self,
        container: &Container<'a>,
        module: &mut Module,
        fields: &mut Fields<'_>,
    ) -> ParseResult<()> {
        let name = container.read_string(fields)?;
        check_name(name)?;
        let id = module.add_comdat(Comdat { name: name.into(), kind: Numbered::from_number(fields.take()?)? });
        self.comdats.push(id);
        require!(
            self.comdats_by_name.insert(name, id).is_none(),
            "the comdat '${name}' is defined twice",
            name = name.escape_ascii()
        )
    }

    pub fn read_global(
        &mut self,
        container: &Container<'a>,
        module: &mut Module,
        tables: &Tables,
        code: u32,
        fields: &mut Fields<'_>,
    ) -> ParseResult<GlobalId> {
        let name = container.read_string(fields)?;
        check_name(name)?;
        let kind = match code {
            code::VARIABLE => GlobalKind::Variable(Variable::default()),
            code::FUNCTION => GlobalKind::Function(FunctionHeader::default()),
            code::ALIAS | code::TYPED_POINTER_ALIAS => GlobalKind::Alias(Value::FALSE),
            _ => GlobalKind::IFunc(Value::FALSE),
        };
        let type_id = fields.take()?;
        let (global, pointee) =
            (Global::new(name, tables.types.get(type_id)?, kind), tables.types.get_pointee(type_id));
        let mut reader = GlobalReader {
            globals: self,
            module,
            tables,
            global,
            pointee,
            operands: [None; 3],
            has_body: false,
            has_implicit_comdat: false,
        };
        match code {
            code::VARIABLE => reader.read_variable(container, fields)?,
            code::FUNCTION => reader.read_function(container, fields)?,
            _ => reader.read_alias(container, fields, code)?,
        }
        let GlobalReader { mut global, operands, has_body, has_implicit_comdat, .. } = reader;
        if has_implicit_comdat
            && !matches!(Triple::new(&module.triple).object_format, ObjectFormat::MachO | ObjectFormat::XCoff)
        {
            let add_comdat = || module.add_comdat(Comdat { name: name.into(), kind: ComdatKind::Any });
            global.comdat = Some(*self.comdats_by_name.entry(name).or_insert_with(add_comdat));
        }
        if global.linkage.is_local() {
            (global.visibility, global.dll_storage) = (ir_core::Visibility::Default, None);
        }
        global.attributes =
            self.attribute_filter.remove_incompatible(module, global.attributes, global.value_type, &[]);
        global.dso_local |= global.implies_dso_local();
        let id = module.add_global(global);
        require!(
            module.global(id).name().len() == name.len(),
            "the global '@{name}' is defined twice",
            name = name.escape_ascii()
        )?;
        self.operands.extend(operands.into_iter().flatten().map(|operand| (id, operand)));
        self.defined.extend(has_body.then_some(id));
        Ok(id)
    }
}

impl GlobalReader<'_, '_> {
    fn get_section(&self, number: u64) -> ParseResult<Str> {
        Ok(get_optional_entry(&self.globals.sections, number, "section")?.unwrap_or_default())
    }

    fn read_comdat_field(&mut self, fields: &mut Fields<'_>) -> ParseResult<()> {
        if let Some(number) = fields.take_optional() {
            self.global.comdat = get_optional_entry(&self.globals.comdats, number, "comdat")?;
            self.has_implicit_comdat = false;
        }
        Ok(())
    }

    /// Reads the linkage. A legacy code also implies a DLL storage class or a comdat, unless the record has that field.
    fn read_linkage(&mut self, fields: &mut Fields<'_>) -> ParseResult<()> {
        let number = fields.take()?;
        self.global.linkage = match number {
            1 => Linkage::Weak,
            4 => Linkage::LinkOnce,
            10 => Linkage::WeakOdr,
            11 => Linkage::LinkOnceOdr,
            5 | 6 | 15 => Linkage::External,
            13 | 14 => Linkage::Private,
            _ => Linkage::from_number(number)?,
        };
        self.global.dll_storage = matches!(number, 5 | 6).then(|| DllStorage::ALL[number as usize - 5]);
        let can_have_comdat = matches!(self.global.kind, GlobalKind::Variable(_) | GlobalKind::Function(_));
        self.has_implicit_comdat = can_have_comdat && matches!(number, 1 | 4 | 10 | 11);
        Ok(())
    }

    fn read_dll_storage(&mut self, fields: &mut Fields<'_>) -> ParseResult<()> {
        if let Some(number) = fields.take_optional() {
            self.global.dll_storage = Numbered::from_number(number)?;
        }
        Ok(())
    }

    /// Sets the value type and the address space from the record's typed pointer.
    fn apply_pointee(&mut self) -> ParseResult<()> {
        let pointee = self.pointee.ok_or_else(|| {
            format_error!(
                "the global '@{name}' has neither a value type nor a typed pointer type",
                name = self.global.name().escape_ascii()
            )
        })?;
        (self.global.value_type, self.global.address_space) = pointee;
        Ok(())
    }

    fn read_partition(&mut self, container: &Container<'_>, fields: &mut Fields<'_>) -> ParseResult<()> {
        if !fields.is_empty()
            && let name @ [_, ..] = container.read_string(fields)?
        {
            self.global.partition = self.module.string(name);
        }
        Ok(())
    }

    fn read_variable(&mut self, container: &Container<'_>, fields: &mut Fields<'_>) -> ParseResult<()> {
        let flags = fields.take()?;
        match flags & 2 {
            0 => self.apply_pointee()?,
            _ => self.global.address_space = decode_address_space(flags >> 2)?,
        }
        let ty = self.global.value_type;
        let is_storable = ty.is_first_class() && !matches!(ty, Type::LABEL | Type::METADATA | Type::TOKEN);
        require_valid_type(is_storable, self.module, "a global variable", ty)?;
        self.operands[0] = fields.take()?.checked_sub(1);
        self.read_linkage(fields)?;
        self.global.align = decode_align(fields.take()?)?;
        self.global.section = self.get_section(fields.take()?)?;
        self.global.visibility = Numbered::from_number(fields.take_or_zero())?;
        self.global.thread_local = Numbered::from_number(fields.take_or_zero())?;
        self.global.unnamed_addr = Numbered::from_number(fields.take_or_zero())?;
        let externally_initialized = fields.take_flag_or_false();
        self.read_dll_storage(fields)?;
        self.read_comdat_field(fields)?;
        let sets = self.module.attr_sets(self.tables.get_attribute_list(fields.take_or_zero())?);
        self.global.attributes = self.module.attr_list(&sets[..sets.len().min(1)]);
        self.global.dso_local = fields.take_or_zero() == DSO_LOCAL;
        self.read_partition(container, fields)?;
        let sanitizers = fields.take_or_zero();
        require!(sanitizers >> 4 == 0, "the sanitizer flags {sanitizers:#x} of a variable have an unknown bit")?;
        self.global.kind = GlobalKind::Variable(Variable {
            initializer: self.operands[0].map(|_| Value::FALSE),
            is_constant: flags & 1 != 0,
            externally_initialized,
            code_model: Numbered::from_number(fields.take_or_zero())?,
            sanitizers: std::array::from_fn(|bit| sanitizers >> bit & 1 == 1),
        });
        Ok(())
    }

    fn read_function(&mut self, container: &Container<'_>, fields: &mut Fields<'_>) -> ParseResult<()> {
        self.global.value_type = self.pointee.map_or(self.global.value_type, |(ty, _)| ty);
        require_valid_type(self.global.value_type.is_function(), self.module, "a function", self.global.value_type)?;
        let conv = decode_calling_conv(fields.take()?)?;
        self.has_body = !fields.take_flag()?;
        self.read_linkage(fields)?;
        self.global.attributes = self.tables.get_attribute_list(fields.take()?)?;
        self.global.align = decode_align(fields.take()?)?;
        self.global.section = self.get_section(fields.take()?)?;
        self.global.visibility = Numbered::from_number(fields.take()?)?;
        let gc = get_optional_entry(&self.globals.gc_names, fields.take_or_zero(), "garbage collector")?;
        self.global.unnamed_addr = Numbered::from_number(fields.take_or_zero())?;
        let prologue = fields.take_or_zero();
        self.read_dll_storage(fields)?;
        self.read_comdat_field(fields)?;
        let (prefix, personality) = (fields.take_or_zero(), fields.take_or_zero());
        self.global.dso_local = fields.take_or_zero() == DSO_LOCAL;
        let explicit_space = fields.take_optional().map(decode_address_space).transpose()?;
        self.global.address_space = explicit_space.unwrap_or(self.module.layout().program_address_space());
        self.operands = [personality, prefix, prologue].map(|number| number.checked_sub(1));
        let [personality, prefix, prologue] = self.operands.map(|id| id.map(|_| Value::FALSE));
        let gc = gc.unwrap_or_default();
        self.read_partition(container, fields)?;
        let preferred_align = decode_align(fields.take_or_zero())?;
        self.global.kind =
            GlobalKind::Function(FunctionHeader { conv, gc, preferred_align, prefix, prologue, personality });
        Ok(())
    }

    /// Reads an alias or, depending on `code`, an ifunc, which has fewer fields.
    fn read_alias(&mut self, container: &Container<'_>, fields: &mut Fields<'_>, code: u32) -> ParseResult<()> {
        match code {
            code::TYPED_POINTER_ALIAS => self.apply_pointee()?,
            _ => self.global.address_space = decode_address_space(fields.take()?)?,
        }
        self.operands[0] = Some(fields.take()?);
        self.read_linkage(fields)?;
        self.global.visibility = Numbered::from_number(fields.take_or_zero())?;
        if code != code::IFUNC {
            self.read_dll_storage(fields)?;
            self.global.thread_local = Numbered::from_number(fields.take_or_zero())?;
            self.global.unnamed_addr = Numbered::from_number(fields.take_or_zero())?;
        }
        self.global.dso_local = fields.take_or_zero() == DSO_LOCAL;
        self.read_partition(container, fields)
    }
}
