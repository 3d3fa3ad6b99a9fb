//! Parses variables, aliases, ifuncs and functions.
//!
//! Each is parsed in two steps. Its header contains everything that other entities depend on, and refers to no global.
//! The remainder is parsed once all headers are known.

use hashbrown::HashSet;
use ir_core::{
    AttrSet, AttrSlot, CodeModel, ComdatId, DllStorage, FunctionHeader, FunctionType, Global, GlobalId, GlobalKind,
    Linkage, Sanitizer, TlsModel, Type, TypeKind, UnnamedAddr, Value, Variable, Visibility,
};
use smallvec::SmallVec;

use super::attributes::AttributeOwner;
use super::body::Body;
use super::cursor::{Name, ParseError, ParseResult, escape_for_message};
use super::parser::Parser;

/// The state needed to resume parsing a global after its header.
pub(super) struct Header {
    /// The slot number of the global, if the source specifies one.
    pub number: Option<u32>,
    pub name_offset: usize,
    /// Whether an initializer or a body follows.
    is_definition: bool,
    rest_offset: usize,
    arg_name_offsets: Vec<usize>,
}

/// The keywords between `=` or `define` and the type.
struct Prefix {
    linkage: Option<Linkage>,
    dso_local: bool,
    visibility: Visibility,
    dll_storage: Option<DllStorage>,
}

/// The parameter names of a declaration. Those of a definition are checked with its body.
#[derive(Default)]
struct DeclaredNames<'a> {
    named: HashSet<Name<'a>>,
    next_number: u64,
}

impl<'a> DeclaredNames<'a> {
    /// Adds the `name` of the next parameter. Returns false if it is a duplicate, or a number that does not increase.
    fn add(&mut self, name: Option<Name<'a>>) -> bool {
        let number = match name {
            None => self.next_number,
            Some(Name::Number(number)) => number.into(),
            Some(text) => return self.named.insert(text),
        };
        std::mem::replace(&mut self.next_number, number + 1) <= number
    }
}

impl Prefix {
    fn apply(self, global: &mut Global) {
        global.linkage = self.linkage.unwrap_or(Linkage::External);
        (global.visibility, global.dll_storage) = (self.visibility, self.dll_storage);
        global.dso_local = self.dso_local || global.implies_dso_local();
    }
}

fn create_global(name: &Name<'_>, ty: Type, kind: GlobalKind) -> (Global, Option<u32>) {
    match name {
        Name::Text(text) => (Global::new(text, ty, kind), None),
        Name::Number(number) => (Global::new("", ty, kind), Some(*number)),
    }
}

impl Parser<'_, '_> {
    pub fn parse_header(&mut self) -> ParseResult<(Global, Header)> {
        if self.peek() == b'@' { self.parse_variable_header() } else { self.parse_function_header() }
    }

    fn parse_prefix(&mut self) -> ParseResult<Prefix> {
        let (start, linkage) = (self.offset(), self.eat_keyword(Linkage::from_keyword));
        let dso_local = !self.eat_word("dso_preemptable") && self.eat_word("dso_local");
        let visibility = self.eat_keyword(Visibility::from_keyword).unwrap_or(Visibility::Default);
        let dll_storage = self.eat_keyword(DllStorage::from_keyword);
        let is_exposed = visibility != Visibility::Default || dll_storage.is_some();
        let is_valid = !is_exposed || !linkage.is_some_and(Linkage::is_local);
        self.require(start, is_valid, "a private or internal symbol cannot have a visibility or a DLL storage class")?;
        self.require(
            start,
            !dso_local || dll_storage != Some(DllStorage::Import),
            "a dllimport symbol cannot be dso_local",
        )?;
        Ok(Prefix { linkage, dso_local, visibility, dll_storage })
    }

    fn parse_variable_header(&mut self) -> ParseResult<(Global, Header)> {
        let (name_offset, name) = (self.offset(), self.parse_name()?);
        self.expect(b'=')?;
        let prefix = self.parse_prefix()?;
        let thread_local = match self.eat_word("thread_local") {
            true if self.peek() == b'(' => Some(self.parse_parenthesized(|parser| {
                let decode_model =
                    |word: &[u8]| TlsModel::from_keyword(word).filter(|&model| model != TlsModel::GeneralDynamic);
                parser.expect_keyword("'localdynamic', 'initialexec' or 'localexec'", decode_model)
            })?),
            present => present.then_some(TlsModel::GeneralDynamic),
        };
        let unnamed_addr = self.eat_keyword(UnnamedAddr::from_keyword);
        let is_ifunc = self.eat_word("ifunc");
        let (kind, ty, address_space, rest_offset) = if is_ifunc || self.eat_word("alias") {
            let ty = self.parse_type()?;
            self.expect(b',')?;
            let (rest_offset, target) = (self.offset(), self.parse_alias_target()?);
            let target_type = self.module.type_of(target);
            let Some(space) = target_type.address_space() else {
                return self.fail_invalid_type(rest_offset, "an aliasee or resolver", target_type);
            };
            let kind = if is_ifunc { GlobalKind::IFunc(target) } else { GlobalKind::Alias(target) };
            (kind, ty, space, rest_offset)
        } else {
            let (space, externally_initialized) =
                (self.parse_address_space()?, self.eat_word("externally_initialized"));
            let is_constant = self.eat_word("constant");
            if !is_constant && !self.eat_word("global") {
                return self.fail_expected("'global' or 'constant'");
            }
            let (type_offset, ty) = (self.offset(), self.parse_type()?);
            let is_valid =
                ty.is_first_class() && !matches!(ty, Type::LABEL | Type::METADATA | Type::TOKEN | Type::X86_AMX);
            if !is_valid {
                return self.fail_invalid_type(type_offset, "a global variable", ty);
            }
            let variable = Variable { is_constant, externally_initialized, ..Variable::default() };
            (GlobalKind::Variable(variable), ty, space.unwrap_or(0), self.offset())
        };
        let is_definition = !matches!(prefix.linkage, Some(Linkage::External | Linkage::ExternWeak));
        let (mut global, number) = create_global(&name, ty, kind);
        (global.thread_local, global.unnamed_addr, global.address_space) = (thread_local, unnamed_addr, address_space);
        prefix.apply(&mut global);
        Ok((global, Header { number, name_offset, is_definition, rest_offset, arg_name_offsets: Vec::new() }))
    }

    /// Parses an aliasee or a resolver: a typed constant, or one of the constant expressions that omit the type.
    fn parse_alias_target(&mut self) -> ParseResult<Value> {
        let (start, word) = (self.offset(), self.peek_word());
        if !matches!(word, b"bitcast" | b"getelementptr" | b"addrspacecast" | b"inttoptr") {
            return self.parse_typed_constant();
        }
        self.advance(word.len());
        self.parse_expression(start, word)
    }

    fn parse_function_header(&mut self) -> ParseResult<(Global, Header)> {
        let is_definition = self.eat_word("define");
        if !is_definition {
            self.expect_word("declare")?;
            self.parse_global_attachments(&mut Vec::new())?;
        }
        let (linkage_offset, prefix) = (self.offset(), self.parse_prefix()?);
        let is_valid = match prefix.linkage {
            None | Some(Linkage::External) => true,
            Some(Linkage::Appending | Linkage::Common) => false,
            Some(linkage) => is_definition != (linkage == Linkage::ExternWeak),
        };
        if !is_valid && let Some(linkage) = prefix.linkage {
            let kind = if is_definition { "definition" } else { "declaration" };
            return self.fail_with(linkage_offset, move || {
                format!("a function {kind} cannot have '{}' linkage", linkage.keyword())
            });
        }
        let conv = self.parse_calling_convention()?;
        let mut sets: SmallVec<AttrSet, 16> =
            SmallVec::from([AttrSet::EMPTY, self.parse_value_attributes(AttributeOwner::Result)?]);
        let result = self.parse_type_or_void()?;
        if self.peek() != b'@' {
            return self.fail_expected("'@' and the name of the function");
        }
        let (name_offset, name) = (self.offset(), self.parse_name()?);
        let (base, mut variadic, mut arg_name_offsets) = (self.types.len(), false, Vec::new());
        let mut declared = DeclaredNames::default();
        self.parse_list(b"()", |parser| {
            parser.parse_parameter_or_ellipsis(&mut variadic, |parser| {
                parser.parse_type().map(|ty| parser.types.push(ty))?;
                sets.push(parser.parse_value_attributes(AttributeOwner::Param)?);
                let start = parser.offset();
                arg_name_offsets.extend(is_definition.then_some(start));
                let name = if parser.peek() == b'%' { Some(parser.parse_name()?) } else { None };
                parser.require(
                    start,
                    is_definition || declared.add(name),
                    "parameter names must be unique, and parameter numbers must increase",
                )
            })
        })?;
        let ty = self.with_types(base, |parser, params| {
            parser.create_checked_type(name_offset, TypeKind::Function(FunctionType { result, params, variadic }))
        })?;
        let (mut global, number) = create_global(&name, ty, GlobalKind::Function(FunctionHeader::default()));
        prefix.apply(&mut global);
        global.unnamed_addr = self.eat_keyword(UnnamedAddr::from_keyword);
        global.address_space = self.parse_address_space()?.unwrap_or(self.module.layout().program_address_space());
        sets[0] = self.parse_function_attributes(AttributeOwner::Function)?;
        global.attributes = self.module.attr_list(&sets);
        while self.parse_placement(&mut global)? {}
        // `align` in the attribute list sets the alignment of the function.
        if let Some(align) = self.module.attributes(sets[0]).align() {
            global.attributes =
                self.module.without_attribute(global.attributes, AttrSlot::Function, ir_core::Attribute::align(align));
            global.align = Some(align);
        }
        let preferred_align =
            self.eat_word("prefalign").then(|| self.parse_parenthesized(Self::parse_alignment)).transpose()?;
        let gc = if self.eat_word("gc") { self.parse_interned_string()? } else { Default::default() };
        global.kind = GlobalKind::Function(FunctionHeader { conv, gc, preferred_align, ..FunctionHeader::default() });
        Ok((global, Header { number, name_offset, is_definition, rest_offset: self.offset(), arg_name_offsets }))
    }

    /// Parses an optional `section`, `partition`, `comdat` or `align` into `global`. Returns whether there was one.
    fn parse_placement(&mut self, global: &mut Global) -> ParseResult<bool> {
        if self.eat_word("align") {
            global.align = Some(self.parse_alignment()?);
        } else if self.eat_word("section") {
            global.section = self.parse_interned_string()?;
        } else if self.eat_word("partition") {
            global.partition = self.parse_interned_string()?;
        } else if self.is_at("comdat") {
            global.comdat = Some(self.parse_comdat_reference(global)?);
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn parse_comdat_reference(&mut self, global: &Global) -> ParseResult<ComdatId> {
        let start = self.offset();
        self.expect_word("comdat")?;
        let explicit_name = if self.peek() == b'(' {
            Some(self.parse_parenthesized(|parser| parser.parse_comdat_name())?)
        } else {
            None
        };
        let name = explicit_name.as_deref().unwrap_or(global.name());
        let comdat = self.symbols.comdats.get(name).copied();
        comdat.map_or_else(
            || self.raise(ParseError::undefined(start, format!("the comdat '${}'", escape_for_message(name)))),
            Ok,
        )
    }

    /// Parses the remainder of the global `id`, whose entity spans `start..end`. Returns the complete global and its
    /// body.
    pub fn parse_rest_of_global(
        &mut self,
        id: GlobalId,
        header: &Header,
        start: usize,
        end: usize,
    ) -> ParseResult<(Global, Option<Body>)> {
        let mut global = self.module.global(id).clone();
        self.seek(start);
        if self.eat_word("declare") {
            self.parse_global_attachments(&mut global.attachments)?;
        }
        self.seek(header.rest_offset);
        match &mut global.kind {
            GlobalKind::Function(function) => {
                let FunctionHeader { prefix, prologue, personality, .. } = function;
                for (keyword, operand) in [("prefix", prefix), ("prologue", prologue), ("personality", personality)] {
                    *operand = self.eat_word(keyword).then(|| self.parse_typed_constant()).transpose()?;
                }
                if !header.is_definition {
                    return Ok((global, None));
                }
                self.parse_global_attachments(&mut global.attachments)?;
                return Ok((global, Some(self.parse_body(id, &header.arg_name_offsets, end)?)));
            }
            GlobalKind::Variable(variable) => {
                variable.initializer =
                    header.is_definition.then(|| self.parse_constant(global.value_type)).transpose()?;
            }
            GlobalKind::Alias(target) | GlobalKind::IFunc(target) => *target = self.parse_alias_target()?,
        }
        while self.eat(b',') {
            self.parse_property(&mut global)?;
        }
        if global.as_variable().is_some() {
            let attributes = self.parse_function_attributes(AttributeOwner::Function)?;
            global.attributes = self.module.attr_list(&[attributes]);
        }
        Ok((global, None))
    }

    /// Parses one comma-separated property of `global` after its initializer, aliasee or resolver.
    fn parse_property(&mut self, global: &mut Global) -> ParseResult<()> {
        match &mut global.kind {
            GlobalKind::Variable(_) | GlobalKind::IFunc(_) if self.peek() == b'!' => {
                global.attachments.push(self.parse_attachment()?)
            }
            GlobalKind::Variable(variable) => {
                if let Some(sanitizer) = self.eat_keyword(Sanitizer::from_keyword) {
                    variable.sanitizers[sanitizer as usize] = true;
                } else if self.eat_word("code_model") {
                    let (start, name) = (self.offset(), self.parse_string()?);
                    let Some(model) = CodeModel::from_keyword(&name) else {
                        return self.fail_at(start, format!("unknown code model '{}'", escape_for_message(&name)));
                    };
                    variable.code_model = Some(model);
                } else if !self.parse_placement(global)? {
                    return self.fail_expected("a property of the variable");
                }
            }
            _ => {
                self.expect_word("partition")?;
                global.partition = self.parse_interned_string()?;
            }
        }
        Ok(())
    }
}
