//! Non-local loads: finds the value in predecessors, and inserts a load on the edge where it is unavailable.

use ir_analysis::{Dominance, LoadQuery, MemDepResult, Query};
use ir_core::{Block, Editor, InsertPoint, Inst, Md, Op, Value};
use ir_transform_utils::{get_hoistable_metadata, is_safe_to_speculate_load, merge_for_hoisting};
use smallvec::SmallVec;

use super::LoadPreContext;
use super::paths::{Link, ROOT, Search, State};
use super::reasons::MissedReason;

/// The edits on the incoming edges of the nearest join block that dominates a load.
#[derive(Default)]
struct Plan {
    join: usize,
    /// The one edge that gets a new load.
    unavailable_edge: Option<usize>,
    /// Edges whose source has an identical load at the start of its other successor, each paired with that load.
    hoisted_loads: SmallVec<(usize, Inst), 2>,
    /// An instruction between the join block and the load that may not transfer execution to its successor.
    barrier: Option<Inst>,
}

fn has_one_successor(editor: &Editor<'_>, block: Block) -> bool {
    editor.successors(block).nth(1).is_none()
}

/// Whether a load just before the terminator of `block` sees the memory that its successors see.
fn ends_in_branch(editor: &Editor<'_>, block: Block) -> bool {
    editor.terminator(block).is_some_and(|end| matches!(editor.op(end), Op::Br | Op::Switch | Op::IndirectBr))
}

/// Splitting takes time in proportion to the edges that leave `from`, which bounds their number.
fn can_split(editor: &Editor<'_>, from: Block, to: Block) -> bool {
    const MAX_OPERANDS: usize = 2048;
    let is_splittable =
        |end| !matches!(editor.op(end), Op::IndirectBr | Op::CallBr(..)) && editor.operands(end).len() <= MAX_OPERANDS;
    editor.terminator(from).is_some_and(is_splittable)
        && editor.first_non_phi(to).is_some_and(|first| !editor.op(first).is_exception_pad())
}

impl LoadPreContext<'_, '_> {
    /// Returns the value of `load` at the start of its block, and whether a load was inserted or hoisted for it.
    pub(super) fn process_non_local_load(
        &mut self,
        load: Inst,
        query: &LoadQuery,
        scoped: bool,
    ) -> Result<(Value, bool), MissedReason> {
        let mut plan = None;
        if self.may_reload_in_loop(load, query) {
            plan = self.create_plan(load, query, scoped, true).ok().filter(|_| self.is_reload_profitable(load));
        }
        let plan = plan.map_or_else(|| self.create_plan(load, query, scoped, false), Ok)?;
        if let Some(edge) = plan.unavailable_edge {
            self.insert_load_on_edge(load, &plan, edge)?;
        }
        for &(edge, identical_load) in &plan.hoisted_loads {
            self.hoist_identical_load(load, identical_load, self.paths.edges[edge].from, plan.barrier.is_some());
            self.paths.edges[edge].link = Link::Loaded(identical_load);
        }
        let reload = self.paths.find_reload();
        if let Some((node, address)) = reload {
            let new = self.copy_load(load, address, self.paths.nodes[node].block, true);
            self.pinned_loads.insert(new);
            self.paths.nodes[node].state = State::Materialized(new.into());
        }
        let has_moved = plan.unavailable_edge.is_some() || !plan.hoisted_loads.is_empty() || reload.is_some();
        Ok((self.construct_ssa(load), has_moved))
    }

    fn create_plan(
        &mut self,
        load: Inst,
        query: &LoadQuery,
        scoped: bool,
        may_reload: bool,
    ) -> Result<Plan, MissedReason> {
        let (editor, paths, flow) = (&*self.editor, &mut *self.paths, &self.flow);
        let mut search =
            Search { editor, flow, memory: &mut self.memory, limits: self.settings, query, may_reload: false };
        let (mut join, mut may_move) = (ROOT, !self.pinned_loads.contains(&load));
        if !paths.start(&search, editor.block_of(load), scoped) {
            return Err(paths.missed_reason.unwrap_or(MissedReason::Entry));
        }
        while paths.nodes[join].edges.len() == 1 {
            let edge = paths.nodes[join].edges.start;
            may_move &= has_one_successor(editor, paths.edges[edge].from);
            match paths.follow_edge(&mut search, join, edge) {
                Some(predecessor) => join = predecessor,
                None if paths.has_value(edge) => return Ok(Plan::default()),
                None => return Err(paths.missed_reason.unwrap_or(MissedReason::Entry)),
            }
        }
        let (block, edges) = (paths.nodes[join].block, paths.nodes[join].edges.clone());
        let mut plan = Plan { join, ..Plan::default() };
        let mut is_partially_available = false;
        for edge in edges {
            let from = paths.edges[edge].from;
            search.may_reload = may_reload && flow.is_back_edge(from, block);
            if paths.explore_edge(&mut search, join, edge) {
                is_partially_available |= paths.edges[edge].link != Link::Dead;
                continue;
            }
            let missed_reason = paths.missed_reason.unwrap_or(MissedReason::Entry);
            if !may_move || may_reload && flow.is_back_edge(from, block) {
                return Err(missed_reason);
            } else if let Some(identical_load) =
                find_identical_load(&mut search, paths.get_address(join), load, from, block)
            {
                plan.hoisted_loads.push((edge, identical_load));
            } else if plan.unavailable_edge.replace(edge).is_some() {
                return Err(missed_reason);
            }
        }
        if plan.unavailable_edge.is_none() && plan.hoisted_loads.is_empty() {
            return Ok(plan);
        } else if !is_partially_available {
            return Err(paths.missed_reason.unwrap_or(MissedReason::Entry));
        }
        let ends = paths.nodes[1..=join].iter().filter_map(|node| editor.terminator(node.block));
        let between = ends.flat_map(|end| iter_insts_before(editor, end).chain([end]));
        plan.barrier = iter_insts_before(editor, load)
            .chain(between)
            .find(|&inst| !Query::of(editor).is_guaranteed_to_transfer_execution(inst));
        let can_hoist = |&(edge, identical_load): &(usize, Inst)| {
            self.may_speculate(load, self.editor.operand(identical_load, 0), self.paths.edges[edge].from)
        };
        match plan.barrier {
            Some(barrier) if !plan.hoisted_loads.iter().all(can_hoist) => Err(MissedReason::Speculation(barrier)),
            _ => Ok(plan),
        }
    }

    /// Whether a copy of `load` that reads `address` is safe just before the terminator of `block`.
    fn may_speculate(&self, load: Inst, address: Value, block: Block) -> bool {
        let query = Query::of(self.editor);
        self.editor.terminator(block).is_some_and(|end| is_safe_to_speculate_load(query, load, address, end))
    }

    /// Inserts a copy of `load` on `edge`, which is split if it is critical.
    fn insert_load_on_edge(&mut self, load: Inst, plan: &Plan, edge: usize) -> Result<(), MissedReason> {
        let (mut from, join) = (self.paths.edges[edge].from, self.paths.nodes[plan.join].block);
        let is_back_edge = self.flow.is_back_edge(from, join);
        if !(has_one_successor(self.editor, from) && ends_in_branch(self.editor, from)) {
            if is_back_edge || !can_split(self.editor, from, join) {
                return Err(MissedReason::Edge);
            }
            // An address that uses the result of an `invoke` can be translated only after the edge is split.
            if plan.barrier.is_some() || !self.uses_result_of(plan.join, from) {
                let mark = self.editor.mark();
                let trial_address = self.build_address(load, plan, from);
                self.editor.roll_back(mark);
                trial_address?;
            }
            let name = [self.editor.name(from), b".", self.editor.name(join), b"_crit_edge"].concat();
            let name = if name.len() > "._crit_edge".len() { &name[..] } else { &[] };
            from = self.flow.split_edge(self.editor, from, join, name).ok_or(MissedReason::Edge)?;
            self.paths.edges[edge].from = from;
            self.changes += 1;
            self.report.count("edges split");
        }
        let mark = self.editor.mark();
        let address = self.build_address(load, plan, from);
        if address.is_ok() {
            self.editor.keep(mark)
        } else {
            self.editor.roll_back(mark)
        }
        let new = self.copy_load(load, address?, from, plan.barrier.is_some());
        self.paths.edges[edge].link = Link::Loaded(new);
        if is_back_edge {
            self.pinned_loads.insert(new);
        }
        Ok(())
    }

    /// Whether the address at the start of the block of `node` may depend on the terminator of `from`.
    fn uses_result_of(&self, node: usize, from: Block) -> bool {
        let (editor, block) = (&*self.editor, self.paths.nodes[node].block);
        let is_invoke = |end: &Inst| matches!(editor.op(*end), Op::Invoke(_));
        editor.terminator(from).filter(is_invoke).is_some_and(|end| {
            self.paths.get_address(node).needs_translation(editor, block)
                && editor.users(end).any(|user| editor.op(user) == Op::Phi && editor.block_of(user) == block)
        })
    }

    /// Materializes the address at the end of `from`. After an error, the caller rolls the function back.
    fn build_address(&mut self, load: Inst, plan: &Plan, from: Block) -> Result<Value, MissedReason> {
        let (mut translation, join) = (self.paths.get_address(plan.join).clone(), self.paths.nodes[plan.join].block);
        let mut created = Vec::new();
        let address = translation.translate_inserting(self.editor, &self.flow, join, from, &mut created);
        let address = address.ok_or(MissedReason::Address)?;
        created.iter().for_each(|&inst| self.editor.set_location(inst, Md::NULL));
        if translation.has_dropped_flags() {
            self.memory.aliases.invalidate_pointers();
            self.memory.clear_cache();
        }
        match plan.barrier {
            Some(barrier) if !self.may_speculate(load, address, from) => Err(MissedReason::Speculation(barrier)),
            _ => Ok(address),
        }
    }

    /// Inserts a copy of `load` that reads `address` at the end of `block`.
    fn copy_load(&mut self, load: Inst, address: Value, block: Block, is_speculated: bool) -> Inst {
        let attachments = get_hoistable_metadata(self.editor, load, is_speculated);
        let end = self.editor.terminator(block).expect("a block has a terminator");
        let new = self.editor.insert_copy(InsertPoint::Before(end), load);
        self.editor.set_operand(new, 0, address);
        self.editor.set_attachments(new, &attachments);
        if !self.editor.name(load).is_empty() {
            let name = [self.editor.name(load), b".pre"].concat();
            self.editor.set_name(new, name);
        }
        self.memory.invalidate_block(block);
        self.load_worklist.push(new);
        self.report.count("loads inserted");
        new
    }

    /// Moves `identical_load` to the end of `block`, to provide the value of `load` too. Intersects their metadata.
    fn hoist_identical_load(&mut self, load: Inst, identical_load: Inst, block: Block, is_speculated: bool) {
        merge_for_hoisting(self.editor, identical_load, load, is_speculated);
        let end = self.editor.terminator(block).expect("a block has a terminator");
        self.memory.invalidate_block(self.editor.block_of(identical_load));
        self.memory.invalidate_block(block);
        self.editor.move_inst(identical_load, InsertPoint::Before(end));
        self.load_worklist.push(identical_load);
    }

    /// Whether `load` is in the header of a loop with a preheader and one latch, and can be repeated anywhere in it.
    fn may_reload_in_loop(&mut self, load: Inst, query: &LoadQuery) -> bool {
        let (editor, flow, header) = (&*self.editor, &self.flow, self.editor.block_of(load));
        let &[first, second] = flow.predecessors(header) else { return false };
        let is_loop = |preheader, latch| {
            flow.is_reachable(preheader)
                && flow.is_reachable(latch)
                && flow.dominates(header, latch)
                && has_one_successor(editor, preheader)
        };
        flow.may_repeat(header)
            && Query::of(editor).allows_speculative_loads()
            && (is_loop(first, second) || is_loop(second, first))
            && !self.pinned_loads.contains(&load)
            && query.location.address.as_inst().is_none_or(|inst| editor.block_of(inst) != header)
            && self.memory.aliases.is_never_freed(editor, &query.location)
            && iter_insts_before(editor, load).all(|inst| Query::of(editor).is_guaranteed_to_transfer_execution(inst))
    }

    /// Whether the block of the planned reload, if there is one, executes less often than the loop header.
    fn is_reload_profitable(&self, load: Inst) -> bool {
        let Some((node, _)) = self.paths.find_reload() else { return true };
        let (flow, block, header) = (&self.flow, self.paths.nodes[node].block, self.editor.block_of(load));
        if !ends_in_branch(self.editor, block)
            || flow.predecessors(header).iter().any(|&end| flow.dominates(block, end))
        {
            return false;
        }
        let mut ancestors: Vec<Block> = vec![block];
        let mut next = 0;
        while let Some(&current) = ancestors.get(next) {
            next += 1;
            for &source in flow.predecessors(current).iter().filter(|&&source| source != header) {
                if source == block || ancestors.len() > self.settings.block_limit as usize {
                    return false;
                } else if !ancestors.contains(&source) {
                    ancestors.push(source);
                }
            }
        }
        true
    }
}

/// Iterates in reverse over the instructions between the PHIs of its block and `inst`.
fn iter_insts_before(editor: &Editor<'_>, inst: Inst) -> impl Iterator<Item = Inst> {
    std::iter::successors(editor.previous_inst(inst), |&inst| editor.previous_inst(inst))
        .take_while(|&inst| !matches!(editor.op(inst), Op::Phi))
}

/// Finds a load identical to `load` at the start of the only other successor of `from`, if it can be hoisted to `from`.
fn find_identical_load(
    search: &mut Search<'_, '_>,
    address: &crate::PhiTranslation,
    load: Inst,
    from: Block,
    join: Block,
) -> Option<Inst> {
    let (editor, flow) = (search.editor, search.flow);
    let (Op::Br, &[_, first, second]) = editor.defining_op(editor.terminator(from)?.into())? else { return None };
    let sibling = if first == join.into() { second } else { first }.as_block()?;
    if flow.predecessors(sibling).len() != 1 || flow.is_back_edge(from, join) {
        return None;
    }
    let get_access_kind =
        |inst| editor.op(inst).access().map(|access| (access.volatile, access.ordering, access.scope));
    let mut candidates = editor
        .insts(sibling)
        .take(search.limits.scan_limit as usize)
        .filter(|&inst| {
            matches!(editor.op(inst), Op::Load(_))
                && editor.result_type(inst) == search.query.ty
                && get_access_kind(inst) == get_access_kind(load)
        })
        .peekable();
    candidates.peek()?;
    let mut address = address.clone();
    let translated_address =
        address.translate_dominating(editor, flow, join, from).filter(|_| !address.may_add_poison())?;
    let identical_load = candidates.find(|&inst| editor.operand(inst, 0) == translated_address)?;
    let dependence =
        search.memory.find_dependence_before(editor, flow, &LoadQuery::of(editor, identical_load)?, identical_load);
    let is_first = matches!(dependence, MemDepResult::NonLocal { .. });
    (is_first
        && iter_insts_before(editor, identical_load)
            .all(|inst| Query::of(editor).is_guaranteed_to_transfer_execution(inst)))
    .then_some(identical_load)
}
