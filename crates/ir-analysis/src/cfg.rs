//! The control-flow graph of one function: its edges in both directions, and its depth-first orders.

use ir_core::{Block, EntityRef, Function};

/// The number of an unreachable block.
pub(crate) const UNREACHED: u32 = u32::MAX;

/// A snapshot of a function's edges. Edits do not update it, and blocks created later count as unreachable.
#[derive(Clone, Default)]
pub struct Cfg {
    nodes: Vec<Node>,
    successors: Vec<Block>,
    predecessors: Vec<Block>,
    preorder: Vec<Block>,
    reverse_postorder: Vec<Block>,
    /// The depth-first stack: each block with the index of its next edge.
    stack: Vec<(Block, u32)>,
}

#[derive(Clone, Copy)]
struct Node {
    successors: [u32; 2],
    predecessors: [u32; 2],
    preorder: u32,
    /// One more than the highest preorder number among its descendants in the depth-first tree.
    subtree_end: u32,
    /// The preorder number of its parent in the depth-first tree.
    parent: u32,
    reverse_postorder: u32,
}

const ISOLATED: Node = Node {
    successors: [0; 2],
    predecessors: [0; 2],
    preorder: UNREACHED,
    subtree_end: 0,
    parent: 0,
    reverse_postorder: UNREACHED,
};

impl Cfg {
    /// Computes the graph of `function`.
    pub fn new(function: &Function) -> Cfg {
        let mut cfg = Cfg::default();
        cfg.compute(function);
        cfg
    }

    /// Like [`Cfg::new`], but reuses the allocations.
    pub fn compute(&mut self, function: &Function) {
        self.compute_with(function, |_| {});
    }

    /// Like [`Cfg::compute`]. `arrange` may reorder the successors of each block, which determines the traversal order.
    pub(crate) fn compute_with(&mut self, function: &Function, arrange: impl Fn(&mut [Block])) {
        self.nodes.clear();
        self.nodes.resize(function.block_id_bound(), ISOLATED);
        self.successors.clear();
        for block in function.blocks() {
            let start = self.successors.len();
            self.successors.extend(function.successors(block));
            arrange(&mut self.successors[start..]);
            self.nodes[block.index()].successors = [start as u32, self.successors.len() as u32];
        }
        self.invert_edges(function.blocks());
        self.traverse(function.entry());
    }

    /// Computes the reachable part of `forward` with its edges reversed. Its entry is a virtual block with the index
    /// [`Cfg::block_count`] of `forward`, and with an edge to each of `exits`.
    pub(crate) fn compute_reversed(&mut self, forward: &Cfg, exits: &[Block]) {
        let root = Block::new(forward.block_count());
        let blocks = forward.preorder().iter().copied().chain([root]);
        self.nodes.clear();
        self.nodes.resize(root.index() + 1, ISOLATED);
        self.successors.clear();
        for block in blocks.clone() {
            let start: u32 = self.successors.len() as u32;
            let targets: &[Block] = if block == root { exits } else { forward.predecessors(block) };
            self.successors.extend(targets.iter().filter(|&&target| forward.is_reachable(target)));
            self.nodes[block.index()].successors = [start, self.successors.len() as u32];
        }
        self.invert_edges(blocks);
        self.traverse(Some(root));
    }

    fn invert_edges(&mut self, blocks: impl Iterator<Item = Block>) {
        self.successors.iter().for_each(|target| self.nodes[target.index()].predecessors[1] += 1);
        let mut start = 0;
        for node in &mut self.nodes {
            start += std::mem::replace(&mut node.predecessors, [start; 2])[1];
        }
        self.predecessors.clone_from(&self.successors);
        for block in blocks {
            let [first, end] = self.nodes[block.index()].successors;
            for target in &self.successors[first as usize..end as usize] {
                let next = &mut self.nodes[target.index()].predecessors[1];
                self.predecessors[*next as usize] = block;
                *next += 1;
            }
        }
    }

    fn traverse(&mut self, entry: Option<Block>) {
        self.preorder.clear();
        self.reverse_postorder.clear();
        entry.into_iter().for_each(|entry| self.push_block(entry, 0));
        while let Some((block, edge)) = self.stack.last_mut() {
            let node = &mut self.nodes[block.index()];
            if *edge == node.successors[1] {
                node.subtree_end = self.preorder.len() as u32;
                self.reverse_postorder.push(*block);
                self.stack.pop();
            } else {
                let (target, parent) = (self.successors[*edge as usize], node.preorder);
                *edge += 1;
                if self.nodes[target.index()].preorder == UNREACHED {
                    self.push_block(target, parent);
                }
            }
        }
        self.reverse_postorder.reverse();
        for (number, block) in self.reverse_postorder.iter().enumerate() {
            self.nodes[block.index()].reverse_postorder = number as u32;
        }
    }

    fn push_block(&mut self, block: Block, parent: u32) {
        let node = &mut self.nodes[block.index()];
        (node.preorder, node.parent) = (self.preorder.len() as u32, parent);
        self.preorder.push(block);
        self.stack.push((block, node.successors[0]));
    }

    #[inline]
    fn node(&self, block: Block) -> &Node {
        self.nodes.get(block.index()).unwrap_or(&ISOLATED)
    }

    /// Returns an exclusive upper bound on block indices.
    pub fn block_count(&self) -> usize {
        self.nodes.len()
    }

    /// Returns the number of edges.
    pub fn edge_count(&self) -> usize {
        self.successors.len()
    }

    /// Returns the target of each edge out of `block`, in LLVM's order of successors.
    #[inline]
    pub fn successors(&self, block: Block) -> &[Block] {
        let [start, end] = self.node(block).successors;
        &self.successors[start as usize..end as usize]
    }

    /// Returns the source of each edge into `block`, in layout order, unreachable ones included.
    #[inline]
    pub fn predecessors(&self, block: Block) -> &[Block] {
        let [start, end] = self.node(block).predecessors;
        &self.predecessors[start as usize..end as usize]
    }

    /// Returns whether `block` is reachable from the entry.
    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.node(block).preorder != UNREACHED
    }

    /// Returns the reachable blocks in depth-first preorder.
    pub fn preorder(&self) -> &[Block] {
        &self.preorder
    }

    /// Returns the reachable blocks in reverse postorder: each precedes its successors, except along back edges.
    pub fn reverse_postorder(&self) -> &[Block] {
        &self.reverse_postorder
    }

    /// Returns the index of `block` in [`Cfg::reverse_postorder`].
    #[inline]
    pub fn reverse_postorder_number(&self, block: Block) -> Option<usize> {
        self.is_reachable(block).then(|| self.node(block).reverse_postorder as usize)
    }

    /// Returns the index of `block` in [`Cfg::preorder`], or [`UNREACHED`].
    #[inline]
    pub(crate) fn preorder_number(&self, block: Block) -> u32 {
        self.node(block).preorder
    }

    /// Returns the preorder number of the parent of `block` in the depth-first tree.
    pub(crate) fn parent_number(&self, block: Block) -> u32 {
        self.node(block).parent
    }

    /// Returns whether `block` is `ancestor`, or its descendant in the depth-first tree.
    pub fn is_dfs_ancestor(&self, ancestor: Block, block: Block) -> bool {
        let node = self.node(ancestor);
        (node.preorder..node.subtree_end).contains(&self.preorder_number(block))
    }
}
