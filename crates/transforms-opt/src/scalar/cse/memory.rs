//! Memory generations, and the elimination of loads, stores and calls that depends on them.
//!
//! Each write starts a generation, and so does each block whose predecessors end in different ones. A value that was
//! read in an earlier generation is still valid if only writes of other memory started the generations since.

use ir_analysis::{AliasAnalysis, Flow, Location, LocationSize, Query};
use ir_core::{
    AttrKind, AttrSlot, Block, Call, EntityRef, GlobalKind, Inst, Intrinsic, MdKind, MemoryEffects, MemoryLocation,
    ModRef, Op, Value,
};

use super::CseContext;
use super::expressions::{Expression, Generation, have_compatible_attributes, is_mergeable_call};

/// The most writes that are checked between two accesses.
const MAX_SKIPPED_WRITES: usize = 8;
/// The most calls of one function for which `gvn` runs the alias analysis.
pub(super) const MAX_ALIAS_QUERIES: u32 = 32;

#[derive(Default)]
pub(super) struct MemoryGenerations {
    /// The write that starts each generation, and the generation before it. `None` if any memory may have changed.
    writes: Vec<Option<(Inst, Generation)>>,
    /// The generation at the end of each visited block.
    block_exits: Vec<Option<Generation>>,
    pub(super) current: Generation,
    /// The latest store in the current block, if nothing can have observed it.
    unobserved_store: Option<Inst>,
}

impl MemoryGenerations {
    pub(super) fn reset(&mut self, block_count: usize) {
        self.writes.clear();
        self.block_exits.clear();
        self.block_exits.resize(block_count, None);
    }

    pub(super) fn enter_block(&mut self, predecessors: &[Block]) {
        let mut exits = predecessors.iter().map(|block| self.block_exits[block.index()]);
        match exits.next().flatten().filter(|&first| exits.all(|exit| exit == Some(first))) {
            Some(generation) => self.current = generation,
            None => self.start_generation(None),
        }
        self.unobserved_store = None;
    }

    pub(super) fn leave_block(&mut self, block: Block) {
        self.block_exits[block.index()] = Some(self.current);
    }

    fn start_generation(&mut self, write: Option<Inst>) {
        self.writes.push(write.map(|write| (write, self.current)));
        self.current = Generation(self.writes.len() as u32 - 1);
    }

    /// Returns whether `is_independent` accepts each write since the generation `earlier`.
    fn is_unchanged_since(&self, earlier: Generation, mut is_independent: impl FnMut(Inst) -> bool) -> bool {
        let mut generation: Generation = self.current;
        for _ in 0..MAX_SKIPPED_WRITES {
            match self.writes[generation.0 as usize] {
                Some((write, previous)) if generation != earlier && is_independent(write) => generation = previous,
                _ => break,
            }
        }
        generation == earlier
    }
}

fn is_identified_object(query: Query<'_>, object: Value) -> bool {
    matches!(query.function.defining_op(object), Some((Op::Alloca(_), _)))
        || object.as_global().is_some_and(|id| matches!(query.module.global(id).kind, GlobalKind::Variable(_)))
}

/// Returns whether `write` does not modify the bytes that the load or store `access` addresses.
fn is_disjoint_write(query: Query<'_>, write: Inst, access: Inst) -> bool {
    let (module, function) = (query.module, query.function);
    let get_range = |inst: Inst| {
        let value: Value = if let Op::Store(_) = function.op(inst) { function.operand(inst, 0) } else { inst.into() };
        let (base, offset) = query.strip_offsets(function.address(inst)?);
        // Small offsets do not wrap in any address space.
        let start: i16 = offset.try_into().ok()?;
        let end: i16 = start.checked_add(module.fixed_store_size(query.ty(value))?.try_into().ok()?)?;
        Some((base, start, end))
    };
    let is_other_object = |pointer: Value| {
        let objects = [Some(pointer), function.address(access)].map(|address| Some(query.underlying_object(address?)));
        objects[0] != objects[1] && objects.iter().all(|object| object.is_some_and(|o| is_identified_object(query, o)))
    };
    if function.is_erased(write) {
        return true;
    }
    let Some(call) = function.call(write) else {
        let ranges = get_range(write).zip(get_range(access));
        return ranges.is_some_and(|(a, b)| a.0 == b.0 && (a.2 <= b.1 || b.2 <= a.1))
            || is_other_object(function.operand(write, 1));
    };
    match query.match_intrinsic_call(write.into()) {
        Some((Intrinsic::LIFETIME_START | Intrinsic::LIFETIME_END, _)) => is_other_object(call.args[0]),
        Some((Intrinsic::MEMSET | Intrinsic::MEMCPY | Intrinsic::MEMMOVE, _)) => is_other_object(call.args[0]),
        _ => false,
    }
}

impl CseContext<'_, '_> {
    /// Finds the load or store whose value the address of `access` still holds, and that value.
    fn find_available_value(&self, access: Inst, expression: &Expression, hash: u64) -> Option<(Inst, Value)> {
        let query = Query::of(self.editor);
        let (source, generation) = self.tables.expressions.find(query, expression, hash)?;
        let is_available: bool =
            self.tables.memory.is_unchanged_since(generation, |write| is_disjoint_write(query, write, access))
                || self.editor.attachment(access, MdKind::INVARIANT_LOAD).is_some();
        let is_store: bool = matches!(self.editor.op(source), Op::Store(_));
        is_available.then(|| (source, if is_store { self.editor.operand(source, 0) } else { source.into() }))
    }

    /// Visits a `load` that is neither volatile nor atomic.
    pub(super) fn visit_load(&mut self, load: Inst) {
        let expression = Expression::new(Query::of(self.editor), load);
        let hash: u64 = self.tables.expressions.compute_hash(&expression);
        match self.find_available_value(load, &expression, hash) {
            Some((source, value)) if value == source.into() => self.merge_inst(load, source, "loads eliminated"),
            Some((_, value)) => self.replace_inst(load, value, "loads eliminated"),
            None => {
                self.tables.memory.unobserved_store = None;
                self.tables.expressions.insert(hash, load, self.tables.memory.current);
            }
        }
    }

    /// Visits a `store` that is neither volatile nor atomic.
    pub(super) fn visit_store(&mut self, store: Inst) {
        let expression = Expression::new(Query::of(self.editor), store);
        let hash: u64 = self.tables.expressions.compute_hash(&expression);
        let (value, address) = (self.editor.operand(store, 0), self.editor.operand(store, 1));
        // A store with another `!tbaa` changes the effective type of the memory.
        let is_redundant: bool = self.find_available_value(store, &expression, hash).is_some_and(|(source, stored)| {
            stored == value
                && self.editor.attachment(source, MdKind::TBAA) == self.editor.attachment(store, MdKind::TBAA)
        });
        if is_redundant {
            return self.erase_inst(store, "redundant stores erased");
        }
        if let Some(previous) = self.tables.memory.unobserved_store.replace(store)
            && self.editor.operand(previous, 1) == address
            && self.editor.ty(self.editor.operand(previous, 0)) == self.editor.ty(value)
        {
            self.erase_inst(previous, "overwritten stores erased");
        }
        self.tables.memory.start_generation(Some(store));
        self.tables.expressions.insert(hash, store, self.tables.memory.current);
    }

    /// Visits a `call`.
    pub(super) fn visit_call(&mut self, inst: Inst) {
        let query = Query::of(self.editor);
        let Some(call) = self.editor.call(inst) else { return };
        match call.intrinsic(query.module) {
            Some(Intrinsic::ASSUME) => return self.assume_condition(call.args[0], true),
            Some(Intrinsic::EXPERIMENTAL_NOALIAS_SCOPE_DECL) => return,
            _ => {}
        }
        let (effects, memory) = (query.call_effects(&call), &mut self.tables.memory);
        let has_pointer_argument = || call.args.iter().any(|&argument| query.ty(argument).is_ptr());
        if effects != MemoryEffects::NONE || has_pointer_argument() || !query.is_guaranteed_to_transfer_execution(inst)
        {
            memory.unobserved_store = None;
        }
        if effects.writes() {
            return memory.start_generation((!query.is_volatile(inst)).then_some(inst));
        }
        // Even a call that reads no memory may depend on the thread, which changes when a coroutine is suspended.
        if !is_mergeable_call(query.module, &call, query.ty(inst)) || self.is_coroutine {
            return;
        }
        let expression = Expression::new(query, inst);
        let hash: u64 = self.tables.expressions.compute_hash(&expression);
        match self.tables.expressions.find(query, &expression, hash) {
            Some((earlier, generation)) if self.has_same_result(earlier, generation, inst) => {
                self.merge_inst(inst, earlier, "calls eliminated");
            }
            _ => self.tables.expressions.insert(hash, inst, self.tables.memory.current),
        }
    }

    /// Returns whether the call `later` repeats the equal call `earlier`, which executed in `generation`.
    fn has_same_result(&mut self, earlier: Inst, generation: Generation, later: Inst) -> bool {
        let (editor, memory) = (&*self.editor, &self.tables.memory);
        let (Some(first), Some(second)) = (editor.call(earlier), editor.call(later)) else { return false };
        let is_convergent =
            |call: &Call<'_>| call.has_attribute(editor.module, AttrSlot::Function, AttrKind::Convergent);
        if !have_compatible_attributes(editor.module, &first, &second) {
            return false;
        } else if is_convergent(&first) || is_convergent(&second) {
            return editor.block_of(earlier) == editor.block_of(later) && generation == memory.current;
        }
        let effects: MemoryEffects = Query::of(editor).call_effects(&first) | Query::of(editor).call_effects(&second);
        if effects == MemoryEffects::NONE || generation == memory.current {
            return true;
        }
        if self.remaining_alias_queries == 0
            || effects.with(MemoryLocation::Arg, ModRef::None) != MemoryEffects::NONE
            || second.args.iter().any(|&argument| editor.ty(argument).is_vector() || editor.ty(argument).is_aggregate())
        {
            return false;
        }
        // The caches of the analysis do not survive the edits of this pass, so each query has a new one.
        self.remaining_alias_queries -= 1;
        let flow: &Flow = self.flow.get_or_insert_with(|| Flow::from_analyses(editor, self.analyses));
        let mut aliases = AliasAnalysis::new(editor);
        memory.is_unchanged_since(generation, |write| {
            let mut pointers = second.args.iter().filter(|&&argument| editor.ty(argument).is_ptr());
            editor.is_erased(write)
                || !pointers.any(|&p| aliases.may_write(editor, flow, write, &Location::new(p, LocationSize::Anywhere)))
        })
    }

    /// Visits an instruction that is never eliminated as redundant.
    pub(super) fn visit_opaque_inst(&mut self, inst: Inst) {
        self.tables.memory.unobserved_store = None;
        if Query::of(self.editor).may_write_memory(inst) {
            self.tables.memory.start_generation(None);
        }
    }
}
