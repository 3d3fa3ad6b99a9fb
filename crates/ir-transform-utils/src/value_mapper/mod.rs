//! Maps the values, types and metadata of IR that is cloned to those of the clone.

mod interned;
mod metadata;

use cranelift_entity::SecondaryMap;
use hashbrown::HashMap;
use ir_core::{Arg, AttrList, Block, GlobalId, Inst, Md, Module, Type, Value, ValueKind};

/// The mapping of one cloning operation, within a module or from one module to another.
///
/// A local value without a mapping maps to itself. Within a module, so do constants, types and most metadata. Across
/// modules they are rebuilt on demand.
#[doc(alias = "ValueToValueMapTy")]
pub struct ValueMapper<'m> {
    source: &'m Module,
    destination: &'m Module,
    insts: SecondaryMap<Inst, Option<Value>>,
    args: SecondaryMap<Arg, Option<Value>>,
    blocks: SecondaryMap<Block, Option<Value>>,
    mapped_locals: Vec<Value>,
    constants: HashMap<Value, Value>,
    types: HashMap<Type, Type>,
    /// The named structs of the destination; built when the first is mapped across modules.
    struct_names: Option<HashMap<Vec<u8>, Type>>,
    attribute_lists: HashMap<AttrList, AttrList>,
    nodes: HashMap<Md, Md>,
    /// The `DISubprogram` that is duplicated within a module, or null.
    cloned_subprogram: Md,
    is_in_cloned_subprogram: HashMap<Md, bool>,
    /// The location of the call that the clone replaces, or null.
    inlined_at: Md,
    new_globals: Vec<(GlobalId, GlobalId)>,
}

impl<'m> ValueMapper<'m> {
    /// A mapper for a clone within `module`.
    pub fn new(module: &'m Module) -> ValueMapper<'m> {
        ValueMapper::between(module, module)
    }

    /// A mapper for a clone from `source` into `destination`.
    pub fn between(source: &'m Module, destination: &'m Module) -> ValueMapper<'m> {
        ValueMapper {
            source,
            destination,
            insts: SecondaryMap::new(),
            args: SecondaryMap::new(),
            blocks: SecondaryMap::new(),
            mapped_locals: Vec::new(),
            constants: HashMap::new(),
            types: HashMap::new(),
            struct_names: None,
            attribute_lists: HashMap::new(),
            nodes: HashMap::new(),
            cloned_subprogram: Md::NULL,
            is_in_cloned_subprogram: HashMap::new(),
            inlined_at: Md::NULL,
            new_globals: Vec::new(),
        }
    }

    /// The module of the original.
    pub fn source(&self) -> &'m Module {
        self.source
    }

    #[inline]
    fn is_same_module(&self) -> bool {
        std::ptr::eq(self.source, self.destination)
    }

    /// Maps `original`, a local value, global or constant, to `clone`.
    #[inline]
    pub fn insert(&mut self, original: impl Into<Value>, clone: impl Into<Value>) {
        let (original, clone): (Value, Value) = (original.into(), clone.into());
        if original.is_constant() {
            self.constants.insert(original, clone);
        } else {
            *self.get_local_slot(original) = Some(clone);
            self.mapped_locals.push(original);
        }
    }

    /// The mapping of the instruction, argument or block `original`, if it has one.
    #[inline]
    pub fn get_local(&self, original: impl Into<Value>) -> Option<Value> {
        match original.into().kind() {
            ValueKind::Inst(inst) => self.insts[inst],
            ValueKind::Arg(arg) => self.args[arg],
            ValueKind::Block(block) => self.blocks[block],
            _ => None,
        }
    }

    #[inline]
    fn get_local_slot(&mut self, local: Value) -> &mut Option<Value> {
        match local.kind() {
            ValueKind::Inst(inst) => &mut self.insts[inst],
            ValueKind::Arg(arg) => &mut self.args[arg],
            ValueKind::Block(block) => &mut self.blocks[block],
            _ => panic!("{local:?} is no instruction, argument or block"),
        }
    }

    /// Forgets the local values and, within a module, the duplicated metadata, so that the next clone gets its own.
    pub fn start_clone(&mut self) {
        while let Some(local) = self.mapped_locals.pop() {
            *self.get_local_slot(local) = None;
        }
        if self.is_same_module() {
            (self.nodes, self.is_in_cloned_subprogram, self.cloned_subprogram, self.inlined_at) = Default::default();
        }
    }

    /// The value in the clone for `original`, which is no `metadata` operand.
    #[inline]
    pub fn map_value(&mut self, original: Value) -> Value {
        if !original.is_constant() {
            self.get_local(original).unwrap_or(original)
        } else if self.is_same_module() && self.constants.is_empty() {
            original
        } else {
            self.map_constant(original)
        }
    }

    /// Removes and returns a global of the source that was mapped on demand, with the declaration that is reserved for
    /// it in the destination. The caller adds that to the module.
    pub fn pop_new_global(&mut self) -> Option<(GlobalId, GlobalId)> {
        self.new_globals.pop()
    }
}
