//! Global variables, functions, aliases, ifuncs and comdats.

use cranelift_entity::entity_impl;

use crate::{Align, Attachment, AttrList, CallingConv, Intrinsic, LlvmVersion, Md, MdKind, Str, Type, Value};

/// A global value: anything with an `@` name. A function's body is stored separately: see
/// [`Module::body`](crate::Module::body).
#[derive(Clone, Debug)]
pub struct Global {
    name: Box<[u8]>,
    intrinsic: Option<Intrinsic>,
    pub(crate) has_body: bool,
    /// The kind of global, with its kind-specific fields.
    pub kind: GlobalKind,
    /// The type of the contents, or the function type of a function.
    pub value_type: Type,
    /// The address space.
    pub address_space: u32,
    /// The linkage.
    pub linkage: Linkage,
    /// The visibility.
    pub visibility: Visibility,
    /// The DLL storage class.
    pub dll_storage: Option<DllStorage>,
    /// The thread-local storage model, if the global is thread-local.
    pub thread_local: Option<TlsModel>,
    /// Whether the address is insignificant.
    pub unnamed_addr: Option<UnnamedAddr>,
    /// Whether the symbol resolves within its linkage unit. The readers set it if [`Global::implies_dso_local`].
    pub dso_local: bool,
    /// The section, or empty for the default.
    pub section: Str,
    /// The partition, or empty for the main partition.
    pub partition: Str,
    /// The comdat.
    pub comdat: Option<ComdatId>,
    /// The explicit alignment.
    pub align: Option<Align>,
    /// The attributes. Those of a variable are at [`AttrSlot::Function`](crate::AttrSlot::Function).
    pub attributes: AttrList,
    /// The metadata attachments, including `!dbg`. A kind may occur more than once.
    pub attachments: Vec<Attachment>,
}

/// The kind of a [`Global`], with its kind-specific fields.
#[derive(Clone, Debug)]
pub enum GlobalKind {
    /// A global variable.
    Variable(Variable),
    /// A function.
    Function(FunctionHeader),
    /// An alias, with its aliasee.
    Alias(Value),
    /// An ifunc, with its resolver.
    IFunc(Value),
}

/// The fields that are specific to a global variable.
#[derive(Clone, Debug, Default)]
pub struct Variable {
    /// The initial value; `None` for a declaration.
    pub initializer: Option<Value>,
    /// `constant` rather than `global`.
    pub is_constant: bool,
    /// `externally_initialized`
    pub externally_initialized: bool,
    /// `code_model`
    pub code_model: Option<CodeModel>,
    /// The sanitizer markers, indexed by [`Sanitizer`].
    pub sanitizers: [bool; 4],
}

/// The fields that are specific to a function.
#[derive(Clone, Debug, Default)]
pub struct FunctionHeader {
    /// The calling convention.
    pub conv: CallingConv,
    /// The garbage collector; empty for none.
    pub gc: Str,
    /// `prefalign`, which requires LLVM 23.
    pub preferred_align: Option<Align>,
    /// `prefix`
    pub prefix: Option<Value>,
    /// `prologue`
    pub prologue: Option<Value>,
    /// `personality`
    pub personality: Option<Value>,
}

impl Global {
    /// Creates an external global with `name`, `value_type`, `kind` and default properties. A global with an empty
    /// `name` is printed as a number.
    pub fn new(name: impl AsRef<[u8]>, value_type: Type, kind: GlobalKind) -> Global {
        let mut global = Global {
            name: Box::default(),
            intrinsic: None,
            has_body: false,
            kind,
            value_type,
            address_space: 0,
            linkage: Linkage::External,
            visibility: Visibility::Default,
            dll_storage: None,
            thread_local: None,
            unnamed_addr: None,
            dso_local: false,
            section: Str::EMPTY,
            partition: Str::EMPTY,
            comdat: None,
            align: None,
            attributes: AttrList::EMPTY,
            attachments: Vec::new(),
        };
        global.set_name(name.as_ref(), LlvmVersion::default());
        global
    }

    pub(crate) fn set_name(&mut self, name: &[u8], version: LlvmVersion) {
        self.name = name.into();
        self.resolve_intrinsic(version);
    }

    pub(crate) fn resolve_intrinsic(&mut self, version: LlvmVersion) {
        self.intrinsic = if self.is_function() { Intrinsic::from_function_name_in(&self.name, version) } else { None };
    }

    /// Returns the name, without the `@`.
    #[inline]
    pub fn name(&self) -> &[u8] {
        &self.name
    }

    /// Returns the name as text, for messages.
    pub fn display_name(&self) -> std::borrow::Cow<'_, str> {
        String::from_utf8_lossy(&self.name)
    }

    /// Returns the intrinsic that this function declares, as determined by its name and the module's LLVM version.
    #[inline]
    pub fn intrinsic(&self) -> Option<Intrinsic> {
        self.intrinsic
    }

    /// Returns the variable-specific fields, if `self` is a variable.
    pub fn as_variable(&self) -> Option<&Variable> {
        if let GlobalKind::Variable(variable) = &self.kind { Some(variable) } else { None }
    }

    /// Returns the function-specific fields, if `self` is a function.
    pub fn as_function(&self) -> Option<&FunctionHeader> {
        if let GlobalKind::Function(header) = &self.kind { Some(header) } else { None }
    }

    /// Returns whether `self` is a function.
    pub fn is_function(&self) -> bool {
        self.as_function().is_some()
    }

    /// Returns whether `self` is a variable without an initializer, or a function without a body.
    pub fn is_declaration(&self) -> bool {
        match &self.kind {
            GlobalKind::Variable(variable) => variable.initializer.is_none(),
            GlobalKind::Function(_) => !self.has_body,
            GlobalKind::Alias(_) | GlobalKind::IFunc(_) => false,
        }
    }

    /// Returns whether the linkage or the visibility implies `dso_local`.
    pub fn implies_dso_local(&self) -> bool {
        self.linkage.is_local() || self.visibility != Visibility::Default && self.linkage != Linkage::ExternWeak
    }

    /// Returns the first attachment of `kind`.
    pub fn attachment(&self, kind: MdKind) -> Option<Md> {
        self.attachments.iter().find(|attachment| attachment.kind == kind).map(|attachment| attachment.node)
    }

    /// Returns the constant operands: the initializer, aliasee or resolver, or the personality, prefix and prologue.
    pub fn operands(&self) -> impl Iterator<Item = Value> + use<> {
        let operands = match self.kind {
            GlobalKind::Variable(Variable { initializer, .. }) => [initializer, None, None],
            GlobalKind::Function(FunctionHeader { personality, prefix, prologue, .. }) => {
                [personality, prefix, prologue]
            }
            GlobalKind::Alias(target) | GlobalKind::IFunc(target) => [Some(target), None, None],
        };
        operands.into_iter().flatten()
    }

    /// Returns mutable references to [`Global::operands`].
    pub fn operands_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        let operands = match &mut self.kind {
            GlobalKind::Variable(variable) => [variable.initializer.as_mut(), None, None],
            GlobalKind::Function(f) => [f.personality.as_mut(), f.prefix.as_mut(), f.prologue.as_mut()],
            GlobalKind::Alias(target) | GlobalKind::IFunc(target) => [Some(target), None, None],
        };
        operands.into_iter().flatten()
    }
}

keyword_enum! {
    /// The linkage of a symbol.
    pub enum Linkage {
        External = "external", AvailableExternally = "available_externally", LinkOnce = "linkonce",
        LinkOnceOdr = "linkonce_odr", Weak = "weak", WeakOdr = "weak_odr", Appending = "appending",
        Internal = "internal", Private = "private", ExternWeak = "extern_weak", Common = "common",
    }
}

impl Linkage {
    /// Returns whether `self` is `internal` or `private`.
    pub fn is_local(self) -> bool {
        matches!(self, Linkage::Internal | Linkage::Private)
    }

    /// Returns whether the linker may select a definition that behaves differently.
    pub fn is_interposable(self) -> bool {
        matches!(self, Linkage::LinkOnce | Linkage::Weak | Linkage::ExternWeak | Linkage::Common)
    }
}

keyword_enum! {
    /// The visibility of a symbol.
    pub enum Visibility { Default = "default", Hidden = "hidden", Protected = "protected" }
}

keyword_enum! {
    /// A DLL storage class.
    pub enum DllStorage { Import = "dllimport", Export = "dllexport" }
}

keyword_enum! {
    /// A thread-local storage model. General dynamic is printed as a bare `thread_local`.
    pub enum TlsModel {
        GeneralDynamic = "generaldynamic", LocalDynamic = "localdynamic",
        InitialExec = "initialexec", LocalExec = "localexec",
    }
}

keyword_enum! {
    /// The scope in which the address of a global is insignificant.
    pub enum UnnamedAddr { Global = "unnamed_addr", Local = "local_unnamed_addr" }
}

keyword_enum! {
    /// The code model of a variable.
    pub enum CodeModel { Tiny = "tiny", Small = "small", Kernel = "kernel", Medium = "medium", Large = "large" }
}

keyword_enum! {
    /// A sanitizer marker on a variable.
    pub enum Sanitizer {
        NoAddress = "no_sanitize_address", NoHwAddress = "no_sanitize_hwaddress",
        MemTag = "sanitize_memtag", AddressDynInit = "sanitize_address_dyninit",
    }
}

keyword_enum! {
    /// How the linker selects among comdats with the same name.
    pub enum ComdatKind {
        Any = "any", ExactMatch = "exactmatch", Largest = "largest",
        NoDeduplicate = "nodeduplicate", SameSize = "samesize",
    }
}

/// A comdat of one module.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ComdatId(u32);
entity_impl!(ComdatId, "comdat");

/// A group of globals that the linker keeps or discards together.
#[derive(Clone, Debug)]
pub struct Comdat {
    /// The name, without the `$`.
    pub name: Box<[u8]>,
    /// The selection kind.
    pub kind: ComdatKind,
}
