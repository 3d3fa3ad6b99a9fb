//! The search for the non-local dependencies of a load.
//!
//! It walks the CFG backwards, depth first, and builds a graph with one node for the end of each block. The value is
//! assumed available in a cycle until it is found unavailable on a path into the cycle. The first such path ends the
//! search of the current edge.

use std::ops::Range;

use ir_analysis::{AvailableValue, Dominance, Flow, LoadQuery, MemDepResult, MemoryDependence};
use ir_core::{Block, Editor, EntityRef, Inst, Value};

use super::LoadPre;
use super::reasons::MissedReason;
use crate::PhiTranslation;

/// The node for the start of the load's block.
pub(super) const ROOT: usize = 0;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum State {
    Available(AvailableValue),
    /// The block is transparent: the value at its end is the value at its start.
    Transparent,
    /// The block clobbers the address, and a reload is to be inserted at its end.
    Reloads,
    /// The value exists at the end of the block.
    Materialized(Value),
    Unavailable,
}

pub(super) struct Node {
    pub(super) block: Block,
    pub(super) state: State,
    pub(super) edges: Range<usize>,
    /// An index into [`NonLocalDependencies::addresses`].
    address: usize,
    /// Whether the load's alias scopes are valid at the end of the block, and at its start.
    scoped: [bool; 2],
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Link {
    /// The edge has not been explored, or the value is unavailable on it.
    Missing,
    /// The edge is never taken.
    Dead,
    Node(usize),
    /// An inserted or hoisted load provides the value.
    Loaded(Inst),
}

#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub(super) from: Block,
    pub(super) link: Link,
}

/// The inputs of a search.
pub(super) struct Search<'s, 'a> {
    pub(super) editor: &'s Editor<'a>,
    pub(super) flow: &'s Flow,
    pub(super) memory: &'s mut MemoryDependence,
    pub(super) limits: &'s LoadPre,
    pub(super) query: &'s LoadQuery,
    /// Whether a reload may be planned in one clobbering block.
    pub(super) may_reload: bool,
}

#[derive(Default)]
pub(super) struct NonLocalDependencies {
    pub(super) nodes: Vec<Node>,
    pub(super) edges: Vec<Edge>,
    /// The first reason found why the value is unavailable.
    pub(super) missed_reason: Option<MissedReason>,
    /// Whether a back edge was crossed.
    pub(super) has_crossed_back_edge: bool,
    addresses: Vec<PhiTranslation>,
    /// The node index of each block. An entry is valid only if that node refers to the block.
    node_of: Vec<u32>,
    results: u32,
    stack: Vec<(usize, Range<usize>)>,
}

impl NonLocalDependencies {
    /// Starts a new search at the start of `block`. Returns false if its incoming edges cannot be followed.
    pub(super) fn start(&mut self, search: &Search<'_, '_>, block: Block, scoped: bool) -> bool {
        self.nodes.clear();
        self.edges.clear();
        self.addresses.clear();
        self.node_of.resize(search.editor.block_id_bound(), 0);
        (self.missed_reason, self.results) = (None, 0);
        let address =
            PhiTranslation::new(search.query.location.address).with_add_rebuilding(search.limits.rebuilds_adds);
        self.addresses.push(address);
        self.nodes.push(Node { block, state: State::Transparent, edges: 0..0, address: 0, scoped: [scoped; 2] });
        self.add_incoming_edges(search, ROOT)
    }

    /// Returns the address at the start of the block of `node`.
    pub(super) fn get_address(&self, node: usize) -> &PhiTranslation {
        &self.addresses[self.nodes[node].address]
    }

    /// Returns the node for the end of `block`, which the search has visited.
    pub(super) fn get_node_index(&self, block: Block) -> usize {
        self.node_of[block.index()] as usize
    }

    pub(super) fn has_value(&self, edge: usize) -> bool {
        match self.edges[edge].link {
            Link::Missing => false,
            Link::Node(node) => self.nodes[node].state != State::Unavailable,
            Link::Dead | Link::Loaded(_) => true,
        }
    }

    fn record_unavailable(&mut self, missed_reason: MissedReason) -> State {
        self.missed_reason.get_or_insert(missed_reason);
        State::Unavailable
    }

    fn add_incoming_edges(&mut self, search: &Search<'_, '_>, node: usize) -> bool {
        let sources = search.flow.predecessors(self.nodes[node].block);
        if sources.is_empty() || sources.len() > search.limits.block_limit.max(1) as usize {
            self.nodes[node].state =
                self.record_unavailable(if sources.is_empty() { MissedReason::Entry } else { MissedReason::Limit });
            return false;
        }
        self.nodes[node].edges = self.edges.len()..self.edges.len() + sources.len();
        self.edges.extend(sources.iter().map(|&from| Edge { from, link: Link::Missing }));
        true
    }

    /// Follows `edge` into the block of `node` backwards, and scans the predecessor. Returns the predecessor's node
    /// if it is new and transparent.
    pub(super) fn follow_edge(&mut self, search: &mut Search<'_, '_>, node: usize, edge: usize) -> Option<usize> {
        let (editor, from) = (search.editor, self.edges[edge].from);
        let Node { block, mut address, scoped: [_, scoped], .. } = self.nodes[node];
        if !search.flow.is_reachable(from) {
            self.edges[edge].link = Link::Dead;
            return None;
        }
        self.has_crossed_back_edge |= search.flow.is_back_edge(from, block);
        if self.addresses[address].needs_translation(editor, block) {
            let mut translated = self.addresses[address].clone();
            if translated.translate(editor, search.flow, block, from).is_none() {
                self.record_unavailable(MissedReason::Address);
                return None;
            }
            address = self.addresses.len();
            self.addresses.push(translated);
        }
        let visited_node = self.get_node_index(from);
        if let Some(other) = self.nodes.get(visited_node).filter(|other| visited_node != ROOT && other.block == from) {
            let (old, new) = (&self.addresses[other.address], &self.addresses[address]);
            let is_reusable = (scoped || !other.scoped[0]) && (old.may_add_poison() || !new.may_add_poison());
            if old.address() == new.address() && is_reusable {
                self.edges[edge].link = Link::Node(visited_node);
            } else {
                self.record_unavailable(MissedReason::TwoAddresses);
            }
            return None;
        }
        let (state, scopes_end) = self.scan_block(search, from, address, scoped);
        let new = self.nodes.len();
        self.nodes.push(Node { block: from, state, edges: 0..0, address, scoped: [scoped, scoped && !scopes_end] });
        (self.node_of[from.index()], self.edges[edge].link) = (new as u32, Link::Node(new));
        (state == State::Transparent && self.add_incoming_edges(search, new)).then_some(new)
    }

    fn scan_block(&mut self, search: &mut Search<'_, '_>, block: Block, address: usize, scoped: bool) -> (State, bool) {
        if self.nodes.len() > search.limits.block_limit as usize || self.results >= search.limits.result_limit {
            return (self.record_unavailable(MissedReason::Limit), false);
        }
        let (mut query, translated) = (*search.query, &self.addresses[address]);
        query.location.address = translated.address().expect("`addresses` holds only successful translations");
        query.location.trust_flags = !translated.may_add_poison();
        if !scoped {
            query.location.tags = query.location.tags.without_scopes();
        }
        let state = match search.memory.find_dependence_at_end(search.editor, search.flow, &query, block) {
            // A cycle reaches the load's block with another address, but the graph has only one node for its start.
            MemDepResult::NonLocal { .. } if block == self.nodes[ROOT].block => {
                self.record_unavailable(MissedReason::TwoAddresses)
            }
            MemDepResult::NonLocal { scopes_end } => return (State::Transparent, scopes_end),
            MemDepResult::Def(source) => State::Available(source),
            MemDepResult::Clobber(_) if std::mem::take(&mut search.may_reload) => State::Reloads,
            MemDepResult::Clobber(inst) => self.record_unavailable(MissedReason::Clobber(inst)),
            MemDepResult::Unknown => self.record_unavailable(MissedReason::Limit),
        };
        self.results += 1;
        (state, false)
    }

    /// Returns whether the value is available on every path through `edge` into the block of `node`.
    pub(super) fn explore_edge(&mut self, search: &mut Search<'_, '_>, node: usize, edge: usize) -> bool {
        let first_new = self.nodes.len();
        self.stack.clear();
        self.stack.push((node, edge..edge + 1));
        while let Some((node, edges)) = self.stack.last_mut() {
            let (node, Some(edge)) = (*node, edges.next()) else {
                self.stack.pop();
                continue;
            };
            if let Some(new) = self.follow_edge(search, node, edge) {
                self.stack.push((new, self.nodes[new].edges.clone()));
            } else if !self.has_value(edge) {
                self.stack[1..].iter().for_each(|&(unfinished, _)| self.nodes[unfinished].state = State::Unavailable);
                self.propagate_unavailability(first_new);
                return false;
            }
        }
        true
    }

    /// Marks as unavailable the nodes from index `first` on that assumed availability in a cycle.
    fn propagate_unavailability(&mut self, first: usize) {
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for node in (first..self.nodes.len()).rev() {
                if self.nodes[node].state == State::Transparent
                    && !self.nodes[node].edges.clone().all(|e| self.has_value(e))
                {
                    (self.nodes[node].state, changed) = (State::Unavailable, true);
                }
            }
        }
    }

    /// Returns the node in which a reload is planned, and the address to reload.
    pub(super) fn find_reload(&self) -> Option<(usize, Value)> {
        let node = self.nodes.iter().position(|node| node.state == State::Reloads)?;
        Some((node, self.get_address(node).address()?))
    }
}
