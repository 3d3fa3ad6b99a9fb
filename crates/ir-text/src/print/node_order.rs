//! Numbers metadata nodes in depth-first preorder, starting from the module's references in order.

use ir_core::{Constant, Md, Module, NodeKind};

#[derive(Default)]
pub(super) struct NodeOrder {
    pub nodes: Vec<Md>,
    /// The slot number plus one, indexed by node.
    numbers: Vec<u32>,
    /// Whether a node has a constant operand that may refer to a struct type.
    pub may_reference_structs: bool,
}

/// The entry in `numbers` of a `DIExpression`, which is printed inline at each use.
const INLINE: u32 = u32::MAX;

impl NodeOrder {
    /// Returns the slot number of `md`, or `None` if it is printed inline.
    #[inline(always)]
    pub fn number(&self, module: &Module, md: Md) -> Option<u32> {
        self.numbers.get(module.node_index(md)?).filter(|&&number| number != INLINE)?.checked_sub(1)
    }
}

pub(super) struct NodeWalk<'m> {
    module: &'m Module,
    pub order: NodeOrder,
    /// The unvisited operands of each node on the current path.
    stack: Vec<&'m [Md]>,
}

impl<'m> NodeWalk<'m> {
    pub fn new(module: &'m Module) -> NodeWalk<'m> {
        let count = module.node_count();
        let order =
            NodeOrder { nodes: Vec::with_capacity(count), numbers: vec![0; count], may_reference_structs: false };
        NodeWalk { module, order, stack: Vec::new() }
    }

    /// Numbers `md` and all nodes reachable from it.
    #[inline(always)]
    pub fn visit(&mut self, md: Md) {
        if let Some(index) = self.get_unvisited_index(md) {
            self.number_reachable(md, index);
        }
    }

    #[inline(always)]
    fn get_unvisited_index(&self, md: Md) -> Option<usize> {
        self.module.node_index(md).filter(|&index| self.order.numbers.get(index) == Some(&0))
    }

    fn number_reachable(&mut self, root: Md, index: usize) {
        let mut operands = self.number_node(root, index);
        loop {
            while let Some(&operand) = operands.split_off_first() {
                if let Some(index) = self.get_unvisited_index(operand) {
                    if !operands.is_empty() {
                        self.stack.push(operands);
                    }
                    operands = self.number_node(operand, index);
                } else if let Some(value) = self.module.md_as_constant(operand).filter(|v| v.interned_index().is_some())
                {
                    let is_number = matches!(self.module.constant(value), Some(Constant::Int(_) | Constant::Float(_)));
                    self.order.may_reference_structs |= !is_number;
                }
            }
            let Some(rest) = self.stack.pop() else { return };
            operands = rest;
        }
    }

    /// Numbers the unvisited node `md`, whose index is `index`, and returns its operands.
    #[inline(always)]
    fn number_node(&mut self, md: Md, index: usize) -> &'m [Md] {
        let Some(node) = self.module.node(md) else { return &[] };
        self.order.numbers[index] = if node.kind() == NodeKind::Expression {
            INLINE
        } else {
            self.order.nodes.push(md);
            self.order.nodes.len() as u32
        };
        node.operands()
    }
}
