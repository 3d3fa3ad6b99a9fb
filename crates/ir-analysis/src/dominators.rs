//! The dominator tree, by Lengauer and Tarjan's algorithm with path compression.
//!
//! Each block gets the interval that its subtree covers in a preorder of the tree, so a query is one comparison.

use ir_core::{Block, EntityRef, Function, Inst, Op, Use, Value};

use crate::cfg::{Cfg, UNREACHED};

/// The dominator tree of a function. As in LLVM, every block dominates an unreachable block.
#[derive(Clone, Default)]
pub struct DominatorTree {
    nodes: Vec<Node>,
    preorder: Vec<Block>,
    /// Indexed by the graph's preorder numbers.
    vertices: Vec<Vertex>,
    path: Vec<u32>,
}

#[derive(Clone, Copy)]
struct Node {
    parent: Option<Block>,
    start: u32,
    size: u32,
}

const OUTSIDE: Node = Node { parent: None, start: UNREACHED, size: 0 };

#[derive(Clone, Copy)]
struct Vertex {
    ancestor: u32,
    /// The vertex with the least semidominator on the compressed path to `ancestor`.
    best: u32,
    semidominator: u32,
    dominator: u32,
    /// A linked list of the vertices that this one semidominates; zero, the root, ends it.
    bucket: u32,
    next_in_bucket: u32,
    size: u32,
    /// The first preorder index in its subtree that is not yet assigned to a child.
    free: u32,
}

impl DominatorTree {
    /// Computes the dominator tree of `cfg`.
    pub fn new(cfg: &Cfg) -> DominatorTree {
        let mut dominators = DominatorTree::default();
        dominators.compute(cfg);
        dominators
    }

    /// Like [`DominatorTree::new`], but reuses the allocations.
    pub fn compute(&mut self, cfg: &Cfg) {
        self.vertices.clear();
        self.vertices.extend(cfg.preorder().iter().zip(0..).map(|(&block, number)| Vertex {
            ancestor: cfg.parent_number(block),
            best: number,
            semidominator: number,
            dominator: 0,
            bucket: 0,
            next_in_bucket: 0,
            size: 1,
            free: 1,
        }));
        self.find_semidominators(cfg);
        self.build_tree(cfg);
    }

    fn find_semidominators(&mut self, cfg: &Cfg) {
        for (index, &block) in cfg.preorder().iter().enumerate().rev() {
            let number = index as u32;
            let mut waiting = self.vertices[index].bucket;
            while waiting != 0 {
                let best = self.find_best_on_path(waiting, number);
                let is_semidominator = self.vertices[best as usize].semidominator >= number;
                let vertex = &mut self.vertices[waiting as usize];
                (vertex.dominator, waiting) = (if is_semidominator { number } else { best }, vertex.next_in_bucket);
            }
            let mut least = cfg.parent_number(block);
            for source in cfg.predecessors(block).iter().map(|&source| cfg.preorder_number(source)) {
                if source <= number {
                    least = least.min(source);
                } else if source != UNREACHED {
                    let best = self.find_best_on_path(source, number);
                    least = least.min(self.vertices[best as usize].semidominator);
                }
            }
            self.vertices[index].semidominator = least;
            self.vertices[index].next_in_bucket = std::mem::replace(&mut self.vertices[least as usize].bucket, number);
        }
    }

    /// Returns the vertex with the least semidominator among `start` and its ancestors whose numbers exceed `floor`.
    fn find_best_on_path(&mut self, start: u32, floor: u32) -> u32 {
        let (vertices, mut top) = (&mut self.vertices, start);
        while vertices[top as usize].ancestor > floor {
            self.path.push(top);
            top = vertices[top as usize].ancestor;
        }
        let Vertex { ancestor, mut best, .. } = vertices[top as usize];
        while let Some(descendant) = self.path.pop() {
            let candidate = vertices[descendant as usize].best;
            if vertices[candidate as usize].semidominator <= vertices[best as usize].semidominator {
                best = candidate;
            }
            (vertices[descendant as usize].ancestor, vertices[descendant as usize].best) = (ancestor, best);
        }
        best
    }

    fn build_tree(&mut self, cfg: &Cfg) {
        let (vertices, blocks) = (&mut self.vertices, cfg.preorder());
        for index in 1..vertices.len() {
            let Vertex { dominator, semidominator, .. } = vertices[index];
            if dominator != semidominator {
                vertices[index].dominator = vertices[dominator as usize].dominator;
            }
        }
        for index in (1..vertices.len()).rev() {
            let Vertex { dominator, size, .. } = vertices[index];
            vertices[dominator as usize].size += size;
        }
        self.nodes.clear();
        self.nodes.resize(cfg.block_count(), OUTSIDE);
        blocks.clone_into(&mut self.preorder);
        for (index, &block) in blocks.iter().enumerate() {
            let Vertex { dominator, size, .. } = vertices[index];
            let mut node = Node { parent: None, start: 0, size };
            if index > 0 {
                let free = &mut vertices[dominator as usize].free;
                (node.parent, node.start) = (Some(blocks[dominator as usize]), std::mem::replace(free, *free + size));
                vertices[index].free = node.start + 1;
            }
            self.preorder[node.start as usize] = block;
            self.nodes[block.index()] = node;
        }
    }

    #[inline]
    fn node(&self, block: Block) -> &Node {
        self.nodes.get(block.index()).unwrap_or(&OUTSIDE)
    }

    /// Returns whether `block` is reachable from the entry.
    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.node(block).start != UNREACHED
    }

    /// Returns the closest block that dominates `block` and is not `block`; `None` for the entry and unreachable
    /// blocks.
    pub fn immediate_dominator(&self, block: Block) -> Option<Block> {
        self.node(block).parent
    }

    /// Returns the reachable blocks, each followed by all that it dominates.
    pub fn preorder(&self) -> &[Block] {
        &self.preorder
    }

    /// Returns `block` and the reachable blocks that it dominates, as a slice of [`DominatorTree::preorder`].
    pub fn dominated(&self, block: Block) -> &[Block] {
        let node = self.node(block);
        self.preorder.get(node.start as usize..).map_or(&[], |rest| &rest[..node.size as usize])
    }

    /// Returns whether every path from the entry to `block` passes `dominator`. A block dominates itself.
    #[inline]
    pub fn dominates(&self, dominator: Block, block: Block) -> bool {
        let (subtree, start) = (self.node(dominator), self.node(block).start);
        start.wrapping_sub(subtree.start) < subtree.size || start == UNREACHED
    }

    /// Like [`DominatorTree::dominates`], but false for the block itself.
    #[inline]
    pub fn strictly_dominates(&self, dominator: Block, block: Block) -> bool {
        dominator != block && self.dominates(dominator, block)
    }

    /// Returns whether every path from the entry to `block` takes the one edge from `from` to `to`.
    pub fn edge_dominates(&self, cfg: &Cfg, from: Block, to: Block, block: Block) -> bool {
        let mut entering = cfg.predecessors(to).iter().filter(|&&source| source == from || !self.dominates(to, source));
        self.dominates(to, block) && entering.next() == Some(&from) && entering.next().is_none()
    }

    /// Returns whether the definition of `value` dominates `inst`. A PHI `inst` is treated like any other instruction;
    /// for one of its operands, see [`DominatorTree::dominates_use`].
    #[inline]
    pub fn value_dominates(&self, function: &Function, cfg: &Cfg, value: Value, inst: Inst) -> bool {
        let (Some(definition), block) = (value.as_inst(), function.block_of(inst)) else { return true };
        if function.block_of(definition) == block {
            return function.comes_before(definition, inst) || !self.is_reachable(block);
        }
        self.is_available_at_end(function, cfg, definition, block)
    }

    /// Returns whether the definition of `value` dominates the operand `used`. A PHI uses each operand on its incoming
    /// edge.
    #[inline]
    pub fn dominates_use(&self, function: &Function, cfg: &Cfg, value: Value, used: Use) -> bool {
        let (Op::Phi, Some(definition)) = (function.op(used.user), value.as_inst()) else {
            return self.value_dominates(function, cfg, value, used.user);
        };
        let Some(source) = function.operands(used.user).get(used.index + 1).and_then(|v| v.as_block()) else {
            return false;
        };
        get_result_edge(function, definition) == Some((source, function.block_of(used.user)))
            || self.is_available_at_end(function, cfg, definition, source)
    }

    /// Returns whether the result of `definition` is available before the terminator of `block`.
    #[inline]
    fn is_available_at_end(&self, function: &Function, cfg: &Cfg, definition: Inst, block: Block) -> bool {
        match get_result_edge(function, definition) {
            Some((from, to)) => !self.is_reachable(block) || self.edge_dominates(cfg, from, to, block),
            None => self.dominates(function.block_of(definition), block),
        }
    }
}

/// Returns the edge on which the result of `inst` is defined, if it is an `invoke`.
#[inline]
fn get_result_edge(function: &Function, inst: Inst) -> Option<(Block, Block)> {
    let (Op::Invoke(_), [.., normal, _]) = (function.op(inst), function.operands(inst)) else { return None };
    Some((function.block_of(inst), normal.as_block()?))
}
