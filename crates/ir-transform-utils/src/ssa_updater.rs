//! Constructs SSA form for one variable with several definitions.
//!
//! A query searches backwards from its block to the definitions. Each block on the way starts as a PHI. Those with
//! one distinct input are removed until none is left, as Aycock and Horspool describe, and the others are reused from
//! the function or created. The result is minimal for a reducible graph.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use cranelift_entity::SecondaryMap;
use ir_analysis::Cfg;
use ir_core::{Block, Editor, Inst, InstFlags, Op, Type, Use, Value};
use smallvec::SmallVec;

/// How many of a block's PHIs are compared with a required one.
const MAX_PHI_CANDIDATES: usize = 64;

/// The value of the variable on one edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IncomingValue {
    /// This value.
    Available(Value),
    /// The value at the start of this block.
    BlockStart(Block),
    /// The edge is never taken.
    Unreachable,
}

/// The value at the start of `block`. It is `BlockStart(block)` while the block may need a PHI.
struct Node {
    block: Block,
    value: IncomingValue,
    edges: Range<usize>,
    /// The only input on the first `compared_count` edges, apart from the node itself; `Unreachable` for none.
    common_input: IncomingValue,
    compared_count: usize,
    last_watch: Option<usize>,
    /// Whether the node is open and not in the worklist.
    is_waiting: bool,
    /// The existing PHI that is assumed for this node while a candidate is matched.
    assumed_phi: Option<Inst>,
}

/// Finds the value of a variable at any block, and inserts the PHIs that this requires.
#[doc(alias = "SSAUpdater")]
pub struct SsaUpdater {
    ty: Type,
    cfg: Option<Arc<Cfg>>,
    /// Whether an equivalent PHI of the function is used in place of a new one. True by default.
    pub reuses_phis: bool,
    definitions: SecondaryMap<Block, Option<Value>>,
    defining_blocks: Vec<Block>,
    nodes: Vec<Node>,
    /// An entry is valid only if its node has that block, so the table is never cleared.
    node_indices: SecondaryMap<Block, u32>,
    edges: Vec<(Block, IncomingValue)>,
    /// The nodes of the current query that may need a PHI, in breadth-first order.
    open_nodes: Vec<usize>,
    worklist: VecDeque<usize>,
    /// Each entry has a node that waits for another, and the previous entry for that other node.
    watches: Vec<(usize, Option<usize>)>,
    assumed_nodes: Vec<usize>,
    inserted_phis: Vec<Inst>,
}

impl Default for SsaUpdater {
    fn default() -> SsaUpdater {
        SsaUpdater {
            ty: Type::VOID,
            cfg: None,
            reuses_phis: true,
            definitions: SecondaryMap::new(),
            defining_blocks: Vec::new(),
            nodes: Vec::new(),
            node_indices: SecondaryMap::new(),
            edges: Vec::new(),
            open_nodes: Vec::new(),
            worklist: VecDeque::new(),
            watches: Vec::new(),
            assumed_nodes: Vec::new(),
            inserted_phis: Vec::new(),
        }
    }
}

impl SsaUpdater {
    /// Starts a variable of type `ty`. Predecessors come from `cfg` or, more slowly, from the use lists.
    pub fn reset(&mut self, ty: Type, cfg: Option<Arc<Cfg>>) {
        (self.ty, self.cfg) = (ty, cfg);
        self.defining_blocks.drain(..).for_each(|block| self.definitions[block] = None);
        self.nodes.clear();
        self.inserted_phis.clear();
    }

    /// States that the variable has `value` at the end of `block`. All definitions must precede the first query.
    #[doc(alias = "AddAvailableValue")]
    pub fn add_definition(&mut self, block: Block, value: Value) {
        self.definitions[block] = Some(value);
        self.defining_blocks.push(block);
    }

    /// The PHIs that were inserted since [`SsaUpdater::reset`]. They have no names.
    pub fn inserted_phis(&self) -> &[Inst] {
        &self.inserted_phis
    }

    /// The number of blocks that were searched since [`SsaUpdater::reset`], for a caller that bounds its work.
    pub fn visited_block_count(&self) -> usize {
        self.nodes.len()
    }

    /// The value at the end of `block`.
    pub fn get_value_at_end(&mut self, editor: &mut Editor<'_>, block: Block) -> Value {
        self.definitions[block].unwrap_or_else(|| self.get_value_at_start(editor, block))
    }

    /// The value at the start of `block`. It is `undef` on a path without a definition.
    #[doc(alias = "GetValueInMiddleOfBlock")]
    pub fn get_value_at_start(&mut self, editor: &mut Editor<'_>, block: Block) -> Value {
        let (definitions, cfg) = (std::mem::take(&mut self.definitions), self.cfg.take());
        let value: Value = self.construct_ssa(editor, block, |editor, block, edges| {
            let get_edge = |source: Block| match definitions[source] {
                _ if cfg.as_ref().is_some_and(|cfg| !cfg.is_reachable(source)) => (source, IncomingValue::Unreachable),
                Some(value) => (source, IncomingValue::Available(value)),
                None => (source, IncomingValue::BlockStart(source)),
            };
            match &cfg {
                Some(cfg) => edges.extend(cfg.predecessors(block).iter().copied().map(get_edge)),
                None => edges.extend(editor.predecessors(block).map(get_edge)),
            }
        });
        (self.definitions, self.cfg) = (definitions, cfg);
        value
    }

    /// Replaces the operand `used` by the value that reaches it. The use must precede any definition in its block.
    pub fn rewrite_use(&mut self, editor: &mut Editor<'_>, used: Use) {
        let value: Value = if editor.op(used.user) == Op::Phi {
            let predecessor = editor.operand(used.user, used.index + 1).as_block();
            self.get_value_at_end(editor, predecessor.expect("the value of a PHI entry is followed by a block"))
        } else {
            self.get_value_at_start(editor, editor.block_of(used.user))
        };
        editor.set_operand(used.user, used.index, value);
    }

    /// The value at the start of `root`, for a caller that computes definitions on demand or for each edge.
    /// `append_edges` appends the source and the value of each edge into a block; it is called once for each.
    pub fn construct_ssa(
        &mut self,
        editor: &mut Editor<'_>,
        root: Block,
        mut append_edges: impl FnMut(&mut Editor<'_>, Block, &mut Vec<(Block, IncomingValue)>),
    ) -> Value {
        self.edges.clear();
        self.open_nodes.clear();
        self.add_node(root);
        let mut next: usize = 0;
        while let Some(&node) = self.open_nodes.get(next) {
            next += 1;
            let first_edge: usize = self.edges.len();
            append_edges(editor, self.nodes[node].block, &mut self.edges);
            self.nodes[node].edges = first_edge..self.edges.len();
            if self.nodes[node].edges.is_empty() {
                self.nodes[node].value = IncomingValue::Available(editor.module.undef(self.ty));
            }
            for edge in first_edge..self.edges.len() {
                if let IncomingValue::BlockStart(block) = self.edges[edge].1 {
                    self.add_node(block);
                }
            }
        }
        self.remove_trivial_phis();
        if self.reuses_phis {
            (0..self.open_nodes.len()).rev().for_each(|index| self.reuse_phi(editor, self.open_nodes[index]));
            self.retain_open_nodes();
        }
        self.create_phis(editor);
        self.get_final_value(editor, IncomingValue::BlockStart(root))
    }

    fn add_node(&mut self, block: Block) {
        if self.nodes.get(self.get_node_index(block)).is_none_or(|node| node.block != block) {
            self.node_indices[block] = self.nodes.len() as u32;
            self.open_nodes.push(self.nodes.len());
            self.nodes.push(Node {
                block,
                value: IncomingValue::BlockStart(block),
                edges: 0..0,
                common_input: IncomingValue::Unreachable,
                compared_count: 0,
                last_watch: None,
                is_waiting: false,
                assumed_phi: None,
            });
        }
    }

    #[inline]
    fn get_node_index(&self, block: Block) -> usize {
        self.node_indices[block] as usize
    }

    fn is_open(&self, node: usize) -> bool {
        self.nodes[node].value == IncomingValue::BlockStart(self.nodes[node].block)
    }

    fn retain_open_nodes(&mut self) {
        let mut open_nodes: Vec<usize> = std::mem::take(&mut self.open_nodes);
        open_nodes.retain(|&node| self.is_open(node));
        self.open_nodes = open_nodes;
    }

    /// Follows `value` to an available value or an open node, and halves the path as union-find does.
    fn resolve(&mut self, mut value: IncomingValue) -> IncomingValue {
        while let IncomingValue::BlockStart(block) = value {
            let node: usize = self.get_node_index(block);
            if self.is_open(node) {
                break;
            }
            if let IncomingValue::BlockStart(parent) = self.nodes[node].value {
                self.nodes[node].value = self.nodes[self.get_node_index(parent)].value;
            }
            value = self.nodes[node].value;
        }
        value
    }

    /// A node with two distinct inputs watches them, and is checked again only when one of them is replaced.
    fn remove_trivial_phis(&mut self) {
        self.watches.clear();
        // A chain resolves from its far end.
        self.worklist.extend(self.open_nodes.iter().rev());
        while let Some(node) = self.worklist.pop_front() {
            self.nodes[node].is_waiting = true;
            let Some(input) = self.find_unique_input(node) else { continue };
            (self.nodes[node].value, self.nodes[node].is_waiting) = (input, false);
            let watches = std::iter::successors(self.nodes[node].last_watch, |&watch| self.watches[watch].1);
            for watcher in watches.map(|watch| self.watches[watch].0) {
                if std::mem::take(&mut self.nodes[watcher].is_waiting) {
                    self.worklist.push_back(watcher);
                }
            }
        }
        self.retain_open_nodes();
    }

    /// Equal inputs never become distinct, so each call continues where the previous one for `node` stopped.
    fn find_unique_input(&mut self, node: usize) -> Option<IncomingValue> {
        let Node { value, common_input, compared_count, ref edges, .. } = self.nodes[node];
        let edges: Range<usize> = edges.clone();
        let is_input = |input: &IncomingValue| *input != IncomingValue::Unreachable && *input != value;
        let mut unique_input: Option<IncomingValue> = Some(self.resolve(common_input)).filter(is_input);
        for edge in edges.start + compared_count..edges.end {
            let input: IncomingValue = self.resolve(self.edges[edge].1);
            if is_input(&input) && *unique_input.get_or_insert(input) != input {
                let common_input: IncomingValue = unique_input?;
                (self.nodes[node].common_input, self.nodes[node].compared_count) = (common_input, edge - edges.start);
                [common_input, input].into_iter().for_each(|watched| self.add_watch(node, watched));
                return None;
            }
        }
        unique_input
    }

    fn add_watch(&mut self, watcher: usize, input: IncomingValue) {
        if let IncomingValue::BlockStart(block) = input {
            let watched: usize = self.get_node_index(block);
            let previous: Option<usize> = self.nodes[watched].last_watch.replace(self.watches.len());
            self.watches.push((watcher, previous));
        }
    }

    fn reuse_phi(&mut self, editor: &Editor<'_>, node: usize) {
        for candidate in editor.phis(self.nodes[node].block).take(MAX_PHI_CANDIDATES) {
            if !self.is_open(node) {
                return;
            }
            let is_match: bool = self.match_phi(editor, node, candidate);
            for assumed in self.assumed_nodes.drain(..) {
                if let Some(phi) = self.nodes[assumed].assumed_phi.take().filter(|_| is_match) {
                    self.nodes[assumed].value = IncomingValue::Available(phi.into());
                }
            }
        }
    }

    /// Whether `candidate` is the PHI that `root` needs, if its inputs are assumed to be the PHIs of other nodes.
    fn match_phi(&mut self, editor: &Editor<'_>, root: usize, candidate: Inst) -> bool {
        self.nodes[root].assumed_phi = Some(candidate);
        self.assumed_nodes.push(root);
        let mut next: usize = 0;
        while let Some(&node) = self.assumed_nodes.get(next) {
            next += 1;
            let is_compatible = |&phi: &Inst| {
                (editor.op(phi), editor.block_of(phi), editor.result_type(phi))
                    == (Op::Phi, self.nodes[node].block, self.ty)
                    && editor.flags(phi).is_empty()
            };
            let Some(phi) = self.nodes[node].assumed_phi.filter(is_compatible) else { return false };
            for (position, edge) in self.nodes[node].edges.clone().enumerate() {
                let (source, expected) = self.edges[edge];
                let actual: Option<Value> = match editor.operands(phi).as_chunks().0.get(position) {
                    Some(&[value, block]) if block == source.into() => Some(value),
                    _ => editor.incoming_from(phi, source),
                };
                match (self.resolve(expected), actual.and_then(Value::as_inst)) {
                    (IncomingValue::Unreachable, _) => {}
                    (IncomingValue::Available(value), _) if Some(value) == actual => {}
                    (IncomingValue::BlockStart(block), Some(input)) => {
                        let other: usize = self.get_node_index(block);
                        match self.nodes[other].assumed_phi.replace(input) {
                            None => self.assumed_nodes.push(other),
                            Some(assumed) if assumed == input => {}
                            Some(_) => return false,
                        }
                    }
                    _ => return false,
                }
            }
        }
        true
    }

    fn create_phis(&mut self, editor: &mut Editor<'_>) {
        let first_phi: usize = self.inserted_phis.len();
        for &node in &self.open_nodes {
            let start = editor.start_of(self.nodes[node].block);
            let phi: Inst = editor.insert(start, Op::Phi, InstFlags::empty(), self.ty, &[]);
            self.nodes[node].value = IncomingValue::Available(phi.into());
            self.inserted_phis.push(phi);
        }
        for index in 0..self.open_nodes.len() {
            let mut operands: SmallVec<Value, 8> = SmallVec::new();
            for edge in self.nodes[self.open_nodes[index]].edges.clone() {
                let (source, value) = self.edges[edge];
                operands.extend([self.get_final_value(editor, value), source.into()]);
            }
            editor.set_operands(self.inserted_phis[first_phi + index], &operands);
        }
    }

    fn get_final_value(&mut self, editor: &Editor<'_>, value: IncomingValue) -> Value {
        match self.resolve(value) {
            IncomingValue::Available(value) => value,
            IncomingValue::Unreachable => editor.module.poison(self.ty),
            IncomingValue::BlockStart(block) => unreachable!("{block} has neither a value nor a PHI"),
        }
    }
}
