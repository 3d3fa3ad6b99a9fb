//! Scalar promotion: keeps a location that the loop stores to in a register.
//!
//! The loads are replaced if nothing else in the loop writes the location. The stores also move to the exits if nothing
//! can observe the delay, and either every path to an exit had a store or no other thread can access the memory.

use ir_analysis::{AaMetadata, Location, Query};
use ir_core::{Access, Align, Block, Editor, EntityRef, InsertPoint, Inst, MdKind, Op, RemarkKind, Type, Value};
use ir_transform_utils::SsaUpdater;
use smallvec::SmallVec;

use super::CodeMotion;

/// The maximum number of addresses that are examined in one loop.
const MAX_CANDIDATES: usize = 32;
/// The stores are not copied into more exit blocks.
const MAX_EXITS: usize = 16;

/// The accesses of a loop through one invariant address.
struct Promotion {
    /// The loads and stores, sorted by block and by position.
    accesses: Vec<Inst>,
    ty: Type,
    /// The location, with the tags that all accesses share.
    location: Location,
    /// The minimum alignment of the accesses.
    align: Align,
    needs_initial_load: bool,
    sinks_stores: bool,
}

impl CodeMotion<'_> {
    /// Returns whether a location was promoted.
    pub(super) fn promote_locations(&mut self, editor: &mut Editor<'_>, updater: &mut SsaUpdater) -> bool {
        let mut addresses: SmallVec<Value, 8> = SmallVec::new();
        for &writer in &self.summary.writers {
            if let (Op::Store(_), &[_, address]) = (editor.op(writer), editor.operands(writer))
                && self.current.is_invariant(editor, address)
                && addresses.len() < MAX_CANDIDATES
                && !addresses.contains(&address)
            {
                addresses.push(address);
            }
        }
        let mut is_changed: bool = false;
        for address in addresses {
            let Some(promotion) = self.plan_promotion(editor, address) else { continue };
            let message = || String::from("kept the memory location in a register during the loop");
            self.report.remark(RemarkKind::Passed, "Promoted", editor, promotion.accesses[0], message);
            self.report.count("locations promoted");
            self.apply_promotion(editor, updater, &promotion);
            self.aliases.invalidate();
            is_changed = true;
        }
        is_changed
    }

    /// The accesses through `address`, if all are plain loads and stores of one scalar or vector type.
    fn collect_accesses(&self, editor: &Editor<'_>, address: Value) -> Option<Promotion> {
        let is_access = |&inst: &Inst| {
            !editor.is_erased(inst)
                && editor.address(inst) == Some(address)
                && self.current.contains(editor.block_of(inst))
        };
        let mut accesses: Vec<Inst> =
            self.summary.writers.iter().chain(&self.summary.readers).copied().filter(is_access).collect();
        accesses.sort_unstable_by_key(|&inst| (editor.block_of(inst).index(), editor.sequence_number(inst)));
        let get_type =
            |inst: Inst| if is_store(editor, inst) { editor.ty(editor.operand(inst, 0)) } else { editor.ty(inst) };
        let first: Inst = *accesses.first()?;
        let (ty, mut location, mut align) = (get_type(first), Location::of(editor, first)?, Align::MAX);
        for &inst in &accesses {
            let (Op::Load(access) | Op::Store(access)) = editor.op(inst) else { return None };
            if access != Access::plain(access.align) || get_type(inst) != ty || ty.is_aggregate() || ty.is_target() {
                return None;
            }
            align = align.min(access.align);
            let tags: AaMetadata = AaMetadata::of(editor, inst);
            if tags.tbaa != location.tags.tbaa {
                location.tags = AaMetadata::default();
            } else if tags != location.tags {
                location.tags = location.tags.without_scopes();
            }
        }
        Some(Promotion { accesses, ty, location, align, needs_initial_load: true, sinks_stores: false })
    }

    fn plan_promotion(&mut self, editor: &Editor<'_>, address: Value) -> Option<Promotion> {
        let mut promotion: Promotion = self.collect_accesses(editor, address)?;
        let (accesses, location) = (&promotion.accesses, promotion.location);
        let is_member = |inst: Inst| editor.address(inst) == Some(address);
        if self.summary.may_write(editor, self.aliases, location, is_member) {
            return None;
        }
        let can_store_at_exits: bool = (1..=MAX_EXITS).contains(&self.exits.len())
            && self.exits.iter().all(|&exit| self.find_exit_position(editor, exit).is_some());
        let is_stored_before = |&exit: &Block| {
            accesses
                .iter()
                .any(|&inst| is_store(editor, inst) && self.dominators.dominates(editor.block_of(inst), exit))
        };
        let is_always_stored: bool = can_store_at_exits && self.exits.iter().all(is_stored_before);
        let has_loads: bool = accesses.iter().any(|&inst| !is_store(editor, inst));
        let entry_branch: Inst = self.current.get_entry_branch(editor);
        let query: Query<'_> = Query::of(editor).at(self.analyses, entry_branch);
        promotion.needs_initial_load = has_loads || !is_always_stored;
        if promotion.needs_initial_load
            && !accesses.iter().any(|&inst| self.is_guaranteed_to_execute(editor, inst))
            && !query.is_safe_to_load(promotion.ty, address, promotion.align, entry_branch)
        {
            return None;
        }

        // Tags describe only the accesses that execute, so they say nothing about a store on a new path.
        let untagged = Location { tags: AaMetadata::default(), ..location };
        let is_delay_hidden: bool = can_store_at_exits
            && (is_always_stored && !self.summary.has_implicit_exit
                || self.aliases.analysis.is_uncaptured_alloca(editor, &self.aliases.flow, &location)
                    && !self.summary.may_write(editor, self.aliases, untagged, is_member));
        let stored: Location = if is_always_stored { location } else { untagged };
        promotion.sinks_stores = is_delay_hidden && !self.summary.may_read(editor, self.aliases, stored, is_member);
        if !is_always_stored || !promotion.sinks_stores {
            promotion.location = untagged;
        }
        (promotion.sinks_stores || has_loads).then_some(promotion)
    }

    fn apply_promotion(&mut self, editor: &mut Editor<'_>, updater: &mut SsaUpdater, promotion: &Promotion) {
        let Promotion { ref accesses, ty, location, align, needs_initial_load, sinks_stores } = *promotion;
        let mut initial_load: Option<Inst> = None;
        updater.reset(ty, Some(self.cfg.clone()));
        updater.reuses_phis = false;
        if needs_initial_load {
            let position = InsertPoint::Before(self.current.get_entry_branch(editor));
            let load: Inst = editor.builder(position).load(ty, location.address, Access::plain(align));
            editor.set_attachment(load, MdKind::TBAA, location.tags.tbaa);
            updater.add_definition(self.current.preheader, load.into());
            initial_load = Some(load);
        }
        for &store in accesses.iter().filter(|&&inst| is_store(editor, inst)) {
            updater.add_definition(editor.block_of(store), editor.operand(store, 0));
        }
        for &exit in self.exits.iter().filter(|_| sinks_stores) {
            let value: Value = updater.get_value_at_start(editor, exit);
            let position = self.find_exit_position(editor, exit).expect("the plan checked the exits");
            let store: Inst = editor.builder(position).store(value, location.address, Access::plain(align));
            editor.set_attachment(store, MdKind::TBAA, location.tags.tbaa);
        }

        // A stored value may be one of the loads. So each load first gets its value as its operand, where the use lists
        // keep it current while the other loads are replaced.
        let mut last_store: Option<Inst> = None;
        for &inst in accesses {
            let block: Block = editor.block_of(inst);
            if is_store(editor, inst) {
                last_store = Some(inst);
                continue;
            }
            let value: Value = match last_store.filter(|&store| editor.block_of(store) == block) {
                Some(store) => editor.operand(store, 0),
                None => updater.get_value_at_start(editor, block),
            };
            editor.set_operand(inst, 0, value);
        }
        for &inst in accesses {
            if !is_store(editor, inst) {
                let value: Value = editor.operand(inst, 0);
                editor.replace_and_erase(inst, value);
            } else if sinks_stores {
                editor.erase(inst);
            }
        }
        if let Some(load) = initial_load.filter(|&load| !editor.is_used(load)) {
            editor.erase(load);
        }
    }
}

fn is_store(editor: &Editor<'_>, inst: Inst) -> bool {
    matches!(editor.op(inst), Op::Store(_))
}
