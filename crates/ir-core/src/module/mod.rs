//! The module: its globals, and the tables that its functions share.

mod constant_walker;
mod deferred_edits;
mod inline_asm;
mod memo;
mod remap;

use std::sync::Mutex;

pub use constant_walker::ConstantWalker;
use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
pub use deferred_edits::DeferredModuleEdit;
use hashbrown::{HashMap, HashTable};
pub use inline_asm::AsmProperties;

use crate::attributes::AttributeTables;
use crate::constants::ConstantEntry;
use crate::intern::{Interner, hash_of, lock, widen_hash};
use crate::intrinsic::SuffixCache;
use crate::metadata::MetadataStore;
use crate::shared_vec::SharedVec;
use crate::types::TypeEntry;
use crate::{
    AttrList, Comdat, ComdatId, DataLayout, Editor, Function, FunctionHeader, Global, GlobalId, GlobalKind,
    LlvmVersion, Md, MdKind, NamedMetadata, Type, Value, Variable,
};

/// One unit of IR. The handles of a module are valid in its clone too.
#[derive(Clone)]
pub struct Module {
    /// The origin of the module, which the `; ModuleID` comment shows.
    pub identifier: Vec<u8>,
    /// `source_filename`
    pub source_filename: Vec<u8>,
    /// `target triple`, as written; empty if there is none.
    pub triple: String,
    /// `module asm`, with a newline after each line.
    pub inline_asm: Vec<u8>,
    /// Each offset in `inline_asm` at which the properties change, in increasing order. Requires LLVM 23.
    pub inline_asm_properties: Vec<(usize, AsmProperties)>,
    /// The named metadata, in order.
    pub named_metadata: Vec<NamedMetadata>,
    /// The C library functions that passes must not recognise or call. It is a setting, and is not written.
    pub disabled_builtins: Vec<String>,
    llvm_version: LlvmVersion,
    layout: DataLayout,
    pub(crate) strings: Interner<[u8]>,
    pub(crate) types: Interner<TypeEntry<'static>>,
    pub(crate) constants: Interner<ConstantEntry<'static>>,
    pub(crate) attribute_tables: AttributeTables,
    pub(crate) metadata: MetadataStore,
    pub(crate) md_kind_indices: HashMap<MdKind, usize>,
    comdats: PrimaryMap<ComdatId, Comdat>,
    /// All globals that were ever created. Only those in `order` are part of the module.
    globals: SharedVec<Global>,
    /// Removed globals leave a `None`.
    order: Vec<Option<GlobalId>>,
    positions: SecondaryMap<GlobalId, Option<u32>>,
    symbols: HashTable<(u32, GlobalId)>,
    last_suffix: u32,
    bodies: Vec<Option<Box<Function>>>,
    reserved_declarations: ReservedDeclarations,
    pub(crate) intrinsic_suffixes: SuffixCache,
    memo_tables: memo::MemoTables,
}

/// The name, type and attributes of a function.
type Declaration = (Box<[u8]>, Type, AttrList);

#[derive(Default)]
struct ReservedDeclarations(Mutex<HashMap<Declaration, GlobalId>>);

impl Clone for ReservedDeclarations {
    fn clone(&self) -> Self {
        ReservedDeclarations(Mutex::new(lock(&self.0).clone()))
    }
}

impl Default for Module {
    fn default() -> Module {
        Module::new("")
    }
}

impl std::fmt::Debug for Module {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Module").field("identifier", &String::from_utf8_lossy(&self.identifier)).finish_non_exhaustive()
    }
}

impl Module {
    /// Creates an empty module whose identifier and source file name are `name`.
    pub fn new(name: impl AsRef<[u8]>) -> Module {
        Module {
            identifier: name.as_ref().to_vec(),
            source_filename: name.as_ref().to_vec(),
            triple: String::new(),
            inline_asm: Vec::new(),
            inline_asm_properties: Vec::new(),
            named_metadata: Vec::new(),
            disabled_builtins: Vec::new(),
            llvm_version: LlvmVersion::default(),
            layout: DataLayout::default(),
            strings: crate::strings::new_table(),
            types: Interner::default(),
            constants: Interner::default(),
            attribute_tables: AttributeTables::default(),
            metadata: MetadataStore::default(),
            md_kind_indices: HashMap::new(),
            comdats: PrimaryMap::new(),
            globals: SharedVec::new(),
            order: Vec::new(),
            positions: SecondaryMap::new(),
            symbols: HashTable::new(),
            last_suffix: 0,
            bodies: Vec::new(),
            reserved_declarations: ReservedDeclarations::default(),
            intrinsic_suffixes: SuffixCache::default(),
            memo_tables: memo::MemoTables::default(),
        }
    }

    /// Returns the release of LLVM whose rules, intrinsics and spellings the module follows.
    #[inline]
    pub fn llvm_version(&self) -> LlvmVersion {
        self.llvm_version
    }

    /// Sets the release of the module to `version`, without converting it: `preisel::convert` does that.
    pub fn set_llvm_version(&mut self, version: LlvmVersion) {
        if std::mem::replace(&mut self.llvm_version, version) != version {
            (0..self.globals.len()).for_each(|index| self.globals[index].resolve_intrinsic(version));
            self.rank_fixed_md_kinds();
            // Reservations are keyed by attributes, which differ between releases.
            self.reserved_declarations = ReservedDeclarations::default();
        }
    }

    /// Returns the data layout.
    #[inline]
    pub fn layout(&self) -> &DataLayout {
        &self.layout
    }

    /// Changes the data layout.
    pub fn set_layout(&mut self, layout: DataLayout) {
        self.layout = layout;
        self.types.for_each_mut(|entry| entry.layout = Default::default());
    }

    /// Returns the nodes of the named metadata `name`.
    pub fn named_nodes(&self, name: &str) -> &[Md] {
        self.named_metadata.iter().find(|named| *named.name == *name.as_bytes()).map_or(&[], |named| &named.nodes)
    }

    /// Returns the value of the module flag `key`.
    pub fn flag(&self, key: &str) -> Option<Md> {
        self.named_nodes("llvm.module.flags").iter().find_map(|&flag| match *self.md_operands(flag) {
            [_, name, value, ..] if self.md_as_bytes(name) == Some(key.as_bytes()) => Some(value),
            _ => None,
        })
    }

    /// Returns whether the linker may pick a definition of `global` that behaves differently.
    pub fn is_interposable(&self, global: &Global) -> bool {
        let is_on = |flag| self.md_as_u64(flag).is_some_and(|value| value != 0);
        global.linkage.is_interposable()
            || !global.dso_local && !global.implies_dso_local() && self.flag("SemanticInterposition").is_some_and(is_on)
    }

    /// Adds `comdat`, whose name must be unused. It is written only if it has a member.
    pub fn add_comdat(&mut self, comdat: Comdat) -> ComdatId {
        self.comdats.push(comdat)
    }

    /// Returns the comdat `id`.
    pub fn comdat(&self, id: ComdatId) -> &Comdat {
        &self.comdats[id]
    }

    /// Returns all comdats.
    pub fn comdats(&self) -> impl ExactSizeIterator<Item = (ComdatId, &Comdat)> {
        self.comdats.iter()
    }

    /// Returns the global `id`.
    #[inline]
    pub fn global(&self, id: GlobalId) -> &Global {
        &self.globals[id.index()]
    }

    /// Returns the global `id` for modification.
    pub fn global_mut(&mut self, id: GlobalId) -> &mut Global {
        &mut self.globals[id.index()]
    }

    /// Returns an exclusive upper bound on the indices of globals.
    pub fn global_count(&self) -> usize {
        self.globals.len()
    }

    /// Returns the globals in order. Variables, aliases, ifuncs and functions are interleaved; the writers group them
    /// by kind.
    pub fn globals(&self) -> impl DoubleEndedIterator<Item = (GlobalId, &Global)> + Clone {
        self.order.iter().flatten().map(|&id| (id, self.global(id)))
    }

    /// Returns whether `id` is part of the module: neither removed nor only requested.
    pub fn contains_global(&self, id: GlobalId) -> bool {
        self.positions[id].is_some()
    }

    /// Returns the global called `name`.
    #[inline]
    pub fn find_global(&self, name: impl AsRef<[u8]>) -> Option<GlobalId> {
        let name = name.as_ref();
        let hash = hash_of(name);
        self.symbols
            .find(widen_hash(hash), |&(other, id)| other == hash && self.global(id).name() == name)
            .map(|entry| entry.1)
    }

    /// Appends `global`. Its name gets a suffix if it is already in use.
    pub fn add_global(&mut self, mut global: Global) -> GlobalId {
        // It may be a clone of a defined function.
        global.has_body = false;
        let id = GlobalId::new(self.globals.push_mut(global));
        self.move_to_end(id);
        id
    }

    /// Adds the external function `name` with the types `result` and `params`. It is a declaration until
    /// [`Module::edit`] creates its body.
    pub fn add_function(&mut self, name: impl AsRef<[u8]>, result: Type, params: &[Type]) -> GlobalId {
        let kind = GlobalKind::Function(FunctionHeader::default());
        let mut global = Global::new(name, self.function_type(result, params), kind);
        global.address_space = self.layout.program_address_space();
        self.add_global(global)
    }

    /// Adds an external variable whose initial value is the constant `initializer`.
    pub fn add_variable(&mut self, name: impl AsRef<[u8]>, initializer: Value) -> GlobalId {
        let kind = GlobalKind::Variable(Variable { initializer: Some(initializer), ..Variable::default() });
        let mut global = Global::new(name, self.type_of(initializer), kind);
        global.address_space = self.layout.globals_address_space();
        self.add_global(global)
    }

    /// Makes `id` the last global, whether or not it was part of the module.
    pub fn move_to_end(&mut self, id: GlobalId) {
        match self.positions[id].replace(self.order.len() as u32) {
            Some(position) => self.order[position as usize] = None,
            None => self.claim_name(id),
        }
        // `Global::new` has resolved the name for the default release.
        if self.llvm_version != LlvmVersion::default() {
            self.globals[id.index()].resolve_intrinsic(self.llvm_version);
        }
        self.order.push(Some(id));
    }

    /// Removes the global `id`, which must have no uses, not even by metadata. The verifier reports a remaining use.
    pub fn remove_global(&mut self, id: GlobalId) {
        if let Some(position) = self.positions[id].take() {
            self.order[position as usize] = None;
            self.release_name(id);
            self.take_body(id);
        }
    }

    /// Renames the global `id`. A name that is taken gets a suffix, at once or when a reserved global is added.
    pub fn rename_global(&mut self, id: GlobalId, name: impl AsRef<[u8]>) {
        self.release_name(id);
        self.globals[id.index()].set_name(name.as_ref(), self.llvm_version);
        if self.contains_global(id) {
            self.claim_name(id);
        }
    }

    fn claim_name(&mut self, id: GlobalId) {
        let base_len = self.global(id).name().len();
        if base_len == 0 {
            return;
        }
        loop {
            let name = self.globals[id.index()].name();
            let hash = hash_of(name);
            let is_match =
                |&(other, owner): &(u32, GlobalId)| other == hash && self.globals[owner.index()].name() == name;
            if let hashbrown::hash_table::Entry::Vacant(entry) =
                self.symbols.entry(widen_hash(hash), is_match, |e| widen_hash(e.0))
            {
                entry.insert((hash, id));
                return;
            }
            self.last_suffix += 1;
            let unique = [&name[..base_len], format!(".{}", self.last_suffix).as_bytes()].concat();
            self.globals[id.index()].set_name(&unique, self.llvm_version);
        }
    }

    fn release_name(&mut self, id: GlobalId) {
        let hash = widen_hash(hash_of(self.global(id).name()));
        if let Ok(entry) = self.symbols.find_entry(hash, |entry| entry.1 == id) {
            entry.remove();
            self.intrinsic_suffixes.release_name(self.globals[id.index()].name());
        }
    }

    /// Returns the body of the function `id`; `None` for a declaration, and while a stage has detached the bodies.
    #[inline]
    pub fn body(&self, id: GlobalId) -> Option<&Function> {
        self.bodies.get(id.index())?.as_deref()
    }

    /// Returns the body of the function `id`, for edits that need no module.
    pub fn body_mut(&mut self, id: GlobalId) -> Option<&mut Function> {
        self.bodies.get_mut(id.index())?.as_deref_mut()
    }

    /// Returns the bodies of the defined functions, in order.
    pub fn bodies(&self) -> impl DoubleEndedIterator<Item = &Function> + Clone {
        self.order.iter().flatten().filter_map(|&id| self.body(id))
    }

    /// Sets `body` as the body of the function [`Function::id`], and applies its deferred edits.
    pub fn set_body(&mut self, body: impl Into<Box<Function>>) {
        let mut body = body.into();
        let replacements = self.apply_edits_to_globals(&body.take_deferred_edits());
        deferred_edits::finish_body(&mut body, &replacements);
        let id = body.id();
        self.global_mut(id).has_body = true;
        if self.bodies.len() <= id.index() {
            self.bodies.resize_with(self.globals.len(), || None);
        }
        self.bodies[id.index()] = Some(body);
    }

    /// Removes and returns the body of the function `id`, which becomes a declaration.
    pub fn take_body(&mut self, id: GlobalId) -> Option<Box<Function>> {
        self.global_mut(id).has_body = false;
        self.bodies.get_mut(id.index())?.take()
    }

    /// Edits the body of the function `id`; a declaration gets an empty one first.
    pub fn edit<R>(&mut self, id: GlobalId, edit: impl FnOnce(&mut Editor<'_>) -> R) -> R {
        let mut body = self.bodies.get_mut(id.index()).and_then(Option::take).unwrap_or_else(|| {
            let signature = self.as_function(self.global(id).value_type);
            Box::new(Function::new(id, signature.map_or(&[], |signature| signature.params)))
        });
        let result = edit(&mut Editor::new(self, &mut body));
        self.set_body(body);
        result
    }
}
