//! Assigns metadata IDs in this order: strings, constants, distinct nodes, then uniqued nodes in postorder.
//!
//! In this order LLVM's reader never has to unique a node twice, unless it is part of a cycle.

use ir_core::di::{enumerator, location};
use ir_core::{Function, Inst, Md, MetadataOperand, Module, Node, NodeKind, Str};

use super::unique_vector::UniqueVector;

/// The flag of a uniqued node in `node_entries`. An entry is zero for an unvisited node, and only this flag while its
/// operands are visited. Afterwards it also has the node's index in `distinct` or `uniqued`, plus one.
const UNIQUED: u32 = 1 << 31;

pub(super) struct MetadataIds<'a> {
    module: &'a Module,
    pub strings: Vec<Str>,
    pub constants: UniqueVector<Md>,
    pub distinct: Vec<Md>,
    pub uniqued: Vec<Md>,
    /// The index in `strings` plus one, indexed by string.
    string_entries: Vec<u32>,
    node_entries: Vec<u32>,
    /// The length of the prefix of `distinct` whose operands have been visited.
    visited_distinct_count: usize,
    stack: Vec<(Md, &'a [Md])>,
}

/// Returns the node of `location` if a debug location record can encode it. Any other `!dbg` is written as an
/// attachment.
#[inline]
pub(super) fn as_inline_location(module: &Module, location: Md) -> Option<Node<'_>> {
    module
        .node_of(NodeKind::Location, location)
        .filter(|node| !node.is_distinct() && node.get(location::SCOPE).is_node())
}

impl<'a> MetadataIds<'a> {
    pub fn new(module: &'a Module) -> MetadataIds<'a> {
        let mut ids = MetadataIds {
            module,
            strings: Vec::new(),
            constants: UniqueVector::default(),
            distinct: Vec::new(),
            uniqued: Vec::new(),
            string_entries: vec![0; module.string_count()],
            node_entries: vec![0; module.node_count()],
            visited_distinct_count: 0,
            stack: Vec::new(),
        };
        module.named_metadata.iter().flat_map(|named| &named.nodes).for_each(|&md| ids.add_root(md));
        for (id, global) in module.globals() {
            global.attachments.iter().for_each(|attachment| ids.add_root(attachment.node));
            if let Some(body) = module.body(id) {
                let mut last_location = Md::NULL;
                body.all_insts().for_each(|inst| ids.add_roots_of(body, inst, &mut last_location));
            }
        }
        ids
    }

    #[inline]
    fn add_roots_of(&mut self, body: &Function, inst: Inst, last_location: &mut Md) {
        let location = body.location(inst);
        if location != std::mem::replace(last_location, location) {
            let roots =
                as_inline_location(self.module, location).map_or(std::slice::from_ref(&location), Node::operands);
            roots.iter().for_each(|&md| self.add_root(md));
        }
        body.attachments(inst).iter().for_each(|attachment| self.add_root(attachment.node));
        let get_metadata =
            |wrapped| if let MetadataOperand::Md(md) = body.get_metadata_operand(wrapped) { md } else { Md::NULL };
        body.operands(inst)
            .iter()
            .filter_map(|v| v.as_wrapped())
            .for_each(|wrapped| self.add_root(get_metadata(wrapped)));
        for record in body.records(inst) {
            let roots =
                [record.location, record.variable, record.expression, record.value.map_or(Md::NULL, get_metadata)];
            roots.into_iter().for_each(|md| self.add_root(md));
            if let Some(assign) = record.assign {
                [assign.id, assign.expression, get_metadata(assign.address)]
                    .into_iter()
                    .for_each(|md| self.add_root(md));
            }
        }
    }

    #[inline]
    fn add_root(&mut self, md: Md) {
        if self.is_new_node(md) {
            self.enumerate_from(md);
        }
    }

    /// Returns whether `md` is an unvisited node. A string or a constant gets its ID immediately.
    #[inline(always)]
    fn is_new_node(&mut self, md: Md) -> bool {
        if md.is_null() {
            return false;
        }
        if let Some(index) = self.module.node_index(md) {
            return self.node_entries[index] == 0;
        }
        match md.as_string() {
            Some(string) if self.string_entries[string.index()] != 0 => {}
            Some(string) => {
                self.strings.push(string);
                self.string_entries[string.index()] = self.strings.len() as u32;
            }
            None => _ = self.constants.add(md),
        }
        false
    }

    fn set_entry(&mut self, md: Md, entry: u32) {
        self.node_entries[self.module.node_index(md).expect("only nodes have an entry in node_entries")] = entry;
    }

    /// Assigns an ID to `md` if it is distinct. Otherwise returns its operands, which must be visited first.
    #[inline]
    fn enter_node(&mut self, md: Md) -> Option<&'a [Md]> {
        let node = self.module.node(md).expect("every referenced node must be in the module");
        if node.is_distinct() {
            self.distinct.push(md);
            self.set_entry(md, self.distinct.len() as u32);
            return None;
        }
        self.set_entry(md, UNIQUED);
        Some(get_referenced_operands(node))
    }

    fn enumerate_from(&mut self, root: Md) {
        // A null `owner` represents a distinct node, which already has its ID.
        let (mut owner, mut operands) = self.enter_node(root).map_or((Md::NULL, &[][..]), |operands| (root, operands));
        loop {
            while let Some(&operand) = operands.split_off_first() {
                if self.is_new_node(operand)
                    && let Some(inner) = self.enter_node(operand)
                {
                    self.stack.push((owner, operands));
                    (owner, operands) = (operand, inner);
                }
            }
            if !owner.is_null() {
                self.uniqued.push(owner);
                self.set_entry(owner, UNIQUED | self.uniqued.len() as u32);
            }
            if let Some(outer) = self.stack.pop() {
                (owner, operands) = outer;
            } else if let Some(node) =
                self.distinct.get(self.visited_distinct_count).and_then(|&md| self.module.node(md))
            {
                self.visited_distinct_count += 1;
                (owner, operands) = (Md::NULL, get_referenced_operands(node));
            } else {
                return;
            }
        }
    }

    pub fn len(&self) -> usize {
        self.strings.len() + self.constants.keys.len() + self.distinct.len() + self.uniqued.len()
    }

    /// Returns the ID of `md` plus one, or zero for null.
    #[inline]
    pub fn id_or_null(&self, md: Md) -> u64 {
        if md.is_null() {
            0
        } else if let Some(index) = self.module.node_index(md) {
            let entry = self.node_entries[index];
            let class_offset = if entry & UNIQUED == 0 { 0 } else { self.distinct.len() };
            (self.strings.len() + self.constants.keys.len() + class_offset) as u64 + u64::from(entry & !UNIQUED)
        } else if let Some(string) = md.as_string() {
            self.string_entries[string.index()].into()
        } else {
            self.strings.len() as u64 + self.constants.id(md) + 1
        }
    }

    #[inline]
    pub fn id(&self, md: Md) -> u64 {
        self.id_or_null(md).checked_sub(1).expect("a required metadata operand must be non-null and enumerated")
    }
}

/// Returns the operands that the record of `node` refers to by ID. An enumerator's value is encoded inline.
#[inline]
fn get_referenced_operands(node: Node<'_>) -> &[Md] {
    const VALUE: usize =
        enumerator::VALUE.operand_index().expect("the value of an enumerator must be an operand field");
    if node.kind() == NodeKind::Enumerator { &node.operands()[..VALUE] } else { node.operands() }
}
