//! Editing functions in parallel, with the result of a serial run.
//!
//! A global that a function requests gets its id at once, but joins the module only when the deferred edits are
//! applied. They are applied in the order of the functions, so the module is the same at every thread count.

use cranelift_entity::EntityRef;
use hashbrown::HashMap;

use crate::shared_vec::lock;
use crate::{
    Align, AttrList, Editor, Function, FunctionHeader, Global, GlobalId, GlobalKind, Module, Threads, Type, Value,
};

/// A change of the module that an [`Editor`] has requested.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeferredModuleEdit {
    /// Adds a reserved declaration, or replaces it by the global that has its name.
    Declare(GlobalId),
    /// Adds a reserved global.
    Add(GlobalId),
    /// Raises the alignment of a global.
    Align(GlobalId, Align),
    /// Replaces the attributes of a function.
    SetAttributes(GlobalId, AttrList),
    /// Replaces the personality of a function.
    SetPersonality(GlobalId, Value),
}

impl DeferredModuleEdit {
    fn get_global(self) -> GlobalId {
        match self {
            Self::Declare(id) | Self::Add(id) | Self::Align(id, _) => id,
            Self::SetAttributes(id, _) | Self::SetPersonality(id, _) => id,
        }
    }
}

impl Module {
    /// Reserves an id for `global`. It can be referenced immediately, and [`Module::move_to_end`] adds it to the
    /// module.
    pub fn reserve_global(&self, mut global: Global) -> GlobalId {
        global.has_body = false;
        global.resolve_intrinsic(self.llvm_version);
        GlobalId::new(self.globals.push(global))
    }

    /// Like [`Module::reserve_global`], for a function declaration. Calls with equal `name`, `ty` and `attributes`
    /// return the same id.
    pub fn reserve_declaration(&self, name: &[u8], ty: Type, attributes: AttrList) -> GlobalId {
        *lock(&self.reserved_declarations.0).entry((name.into(), ty, attributes)).or_insert_with(|| {
            let mut global = Global::new(name, ty, GlobalKind::Function(FunctionHeader::default()));
            global.attributes = attributes;
            global.address_space = self.layout.program_address_space();
            self.reserve_global(global)
        })
    }

    /// Applies `edits` in order. Returns each declaration whose name another global has, with that global.
    pub(super) fn apply_edits_to_globals(&mut self, edits: &[DeferredModuleEdit]) -> HashMap<Value, Value> {
        let mut replacements: HashMap<Value, Value> = HashMap::new();
        for &edit in edits {
            match edit {
                DeferredModuleEdit::Declare(id) => match self.find_global(self.global(id).name()) {
                    None => self.move_to_end(id),
                    // An earlier function requested the same name with another type.
                    Some(first) if first != id => _ = replacements.insert(id.into(), first.into()),
                    Some(_) => {}
                },
                DeferredModuleEdit::Add(id) => self.move_to_end(id),
                DeferredModuleEdit::Align(id, align) => {
                    let global: &mut Global = self.global_mut(id);
                    global.align = global.align.max(Some(align));
                }
                DeferredModuleEdit::SetAttributes(id, attributes) => self.global_mut(id).attributes = attributes,
                DeferredModuleEdit::SetPersonality(id, personality) => {
                    if let GlobalKind::Function(header) = &mut self.global_mut(id).kind {
                        header.personality = Some(personality);
                    }
                }
            }
        }
        replacements
    }

    /// Applies `edits`, which were taken from bodies of this module, in order.
    pub fn apply_deferred_edits(&mut self, edits: &[DeferredModuleEdit]) {
        let replacements = self.apply_edits_to_globals(edits);
        if !edits.is_empty() {
            self.bodies.iter_mut().flatten().for_each(|body| finish_body(body, &replacements));
        }
        lock(&self.reserved_declarations.0).clear();
    }

    /// Calls `inspect` with the module as it is after `edits`, and then undoes them.
    pub fn preview_deferred_edits<R>(&mut self, edits: &[DeferredModuleEdit], inspect: impl FnOnce(&Module) -> R) -> R {
        let saved_globals: HashMap<GlobalId, Global> =
            edits.iter().map(|edit| edit.get_global()).map(|id| (id, self.global(id).clone())).collect();
        let (global_count, last_suffix) = (self.order.len(), self.last_suffix);
        let replacements = self.apply_edits_to_globals(edits);
        let saved_bodies = (!replacements.is_empty()).then(|| self.bodies.clone());
        if saved_bodies.is_some() {
            self.bodies.iter_mut().flatten().for_each(|body| finish_body(body, &replacements));
        }

        let result: R = inspect(self);

        for id in self.order.split_off(global_count).into_iter().flatten() {
            self.positions[id] = None;
            self.release_name(id);
        }
        saved_globals.into_iter().for_each(|(id, global)| *self.global_mut(id) = global);
        self.last_suffix = last_suffix;
        if let Some(bodies) = saved_bodies {
            self.bodies = bodies;
        }
        result
    }

    /// Calls `edit` with the module and, apart from it, the bodies of all functions in order. Their deferred edits
    /// are not applied.
    pub fn with_detached_bodies<R>(&mut self, edit: impl FnOnce(&Module, &mut [Box<Function>]) -> R) -> R {
        let detached = self.order.iter().flatten().filter_map(|id| self.bodies.get_mut(id.index())?.take());
        let mut bodies: Vec<Box<Function>> = detached.collect();
        let result: R = edit(self, &mut bodies);
        for body in bodies {
            let index: usize = body.id().index();
            self.bodies[index] = Some(body);
        }
        result
    }

    /// Runs `edit` on every defined function, in parallel, and returns the results in the module's order. Each thread
    /// has one `S` as scratch.
    pub fn edit_all<S: Default, R: Send>(
        &mut self,
        threads: Threads,
        edit: impl Fn(&mut S, &mut Editor<'_>) -> R + Sync,
    ) -> Vec<(GlobalId, R)> {
        let (results, edits) = self.with_detached_bodies(|module, bodies| {
            let threads = threads.for_instructions(bodies.iter().map(|body| body.inst_id_bound()).sum());
            let results = threads.map(bodies.iter_mut(), S::default, |scratch, body| {
                let result: R = edit(scratch, &mut Editor::new(module, body));
                body.drop_use_lists();
                (body.id(), result)
            });
            (results, Vec::from_iter(bodies.iter_mut().flat_map(|body| body.take_deferred_edits())))
        });
        self.apply_deferred_edits(&edits);
        results
    }
}

/// Updates `body` after its deferred edits were applied, with the `replacements` that this has found.
pub(super) fn finish_body(body: &mut Function, replacements: &HashMap<Value, Value>) {
    body.pending_header = Default::default();
    if !replacements.is_empty() {
        body.map_operands(|operand| replacements.get(&operand).copied().unwrap_or(operand));
    }
}
