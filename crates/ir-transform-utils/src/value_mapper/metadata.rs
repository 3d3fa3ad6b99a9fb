//! Maps metadata, without recursion. A distinct node, or a node on a cycle, is reserved first and defined later.

use hashbrown::HashSet;
use ir_core::{Attachment, Md, MdKind, Node, NodeBuf, NodeKind, di};
use smallvec::SmallVec;

use super::ValueMapper;

/// The attachments that identify a loop, an alias scope or an assignment, and so must differ in a clone.
const IDENTIFYING_KINDS: [MdKind; 6] = [
    MdKind::LOOP,
    MdKind::ALIAS_SCOPE,
    MdKind::NOALIAS,
    MdKind::ACCESS_GROUP,
    MdKind::MEM_PARALLEL_LOOP_ACCESS,
    MdKind::DI_ASSIGN_ID,
];

/// The state of one call of [`ValueMapper::map_metadata`].
#[derive(Default)]
struct Traversal {
    /// Each node whose operands are being mapped, with the index of the next one.
    stack: SmallVec<(Md, usize), 8>,
    on_stack: HashSet<Md>,
    undefined_distinct_nodes: SmallVec<Md, 8>,
}

impl ValueMapper<'_> {
    /// Makes the clone, which is a new function in the same module, get its own copy of `subprogram` and of the
    /// scopes, variables and locations in it.
    pub fn duplicate_subprogram(&mut self, subprogram: Md) {
        self.cloned_subprogram = subprogram;
    }

    /// Makes the locations of the clone those of a body that is inlined at `call_location`.
    pub fn set_inlined_at(&mut self, call_location: Md) {
        // A distinct node separates two calls at one source position.
        let copy_as_distinct = |node: Node<'_>| self.destination.make_node(node.to_buf().set_distinct(true));
        self.inlined_at = self.destination.node(call_location).map_or(Md::NULL, copy_as_distinct);
    }

    /// The debug location in the clone for `location`, which may be null.
    #[inline]
    pub fn map_location(&mut self, location: Md) -> Md {
        if location.is_null() { location } else { self.map_metadata(location) }
    }

    /// Maps the node `original` to `clone` until [`ValueMapper::start_clone`]. A node that maps to itself is shared.
    pub fn insert_metadata(&mut self, original: Md, clone: Md) {
        self.nodes.insert(original, clone);
    }

    /// The attachment in the clone for `attachment`.
    pub fn map_attachment(&mut self, attachment: Attachment) -> Attachment {
        let Attachment { kind, node } = attachment;
        if !self.is_same_module() {
            let kind: MdKind = self.destination.md_kind(self.source.md_kind_name(kind));
            Attachment { kind, node: self.map_metadata(node) }
        } else if kind == MdKind::DBG || IDENTIFYING_KINDS.contains(&kind) {
            Attachment { kind, node: self.map_metadata(node) }
        } else {
            attachment
        }
    }

    /// The metadata in the clone for a `metadata` operand. Within a module it is unchanged unless `is_scope_list`,
    /// because a distinct node may be a type identifier.
    pub fn map_metadata_operand(&mut self, md: Md, is_scope_list: bool) -> Md {
        if is_scope_list || !self.is_same_module() { self.map_metadata(md) } else { md }
    }

    /// The metadata in the clone for `root`. Within a module, distinct tuples, assignment IDs and the nodes in the
    /// [duplicated subprogram](ValueMapper::duplicate_subprogram) are copied, and other debug info is shared.
    pub fn map_metadata(&mut self, root: Md) -> Md {
        let mut traversal = Traversal::default();
        self.visit_metadata(root, &mut traversal);
        loop {
            let Some(&mut (md, ref mut next_operand)) = traversal.stack.last_mut() else {
                match traversal.undefined_distinct_nodes.pop() {
                    Some(distinct) => traversal.stack.push((distinct, 0)),
                    None => return self.get_mapped_metadata(root),
                }
                continue;
            };
            let node: Node<'_> = self.source.node(md).expect("only nodes are pushed");
            if let Some(&operand) = node.operands().get(*next_operand) {
                *next_operand += 1;
                self.visit_metadata(operand, &mut traversal);
                continue;
            }
            traversal.stack.pop();
            traversal.on_stack.remove(&md);
            let mut clone: NodeBuf = node.to_buf();
            clone.operands_mut().iter_mut().for_each(|operand| *operand = self.get_mapped_metadata(*operand));
            if node.kind() == NodeKind::Location && node.get(di::location::INLINED_AT).is_null() {
                clone.set(di::location::INLINED_AT, self.inlined_at);
            }
            match self.nodes.get(&md) {
                Some(&reserved) => self.destination.define_node(reserved, &clone),
                None => _ = self.nodes.insert(md, self.destination.make_node(&clone)),
            }
        }
    }

    /// Schedules `md`, if it is a node that must be copied and has no mapping.
    #[inline]
    fn visit_metadata(&mut self, md: Md, traversal: &mut Traversal) {
        let Some(node) = self.source.node(md) else { return };
        if self.nodes.contains_key(&md) || !self.should_copy(md, node) {
            return;
        }
        if !node.is_distinct() && traversal.on_stack.insert(md) {
            return traversal.stack.push((md, 0));
        }
        self.nodes.insert(md, self.destination.reserve_node());
        traversal.undefined_distinct_nodes.extend(node.is_distinct().then_some(md));
    }

    /// The mapping of `md`, which has been visited.
    fn get_mapped_metadata(&mut self, md: Md) -> Md {
        if let Some(string) = md.as_string() {
            self.map_string(string).into()
        } else if let Some(constant) = self.source.md_as_constant(md) {
            self.destination.md_constant(self.map_value(constant))
        } else {
            self.nodes.get(&md).copied().unwrap_or(md)
        }
    }

    fn should_copy(&mut self, md: Md, node: Node<'_>) -> bool {
        match node.kind() {
            _ if !self.is_same_module() => true,
            NodeKind::Tuple | NodeKind::AssignId => true,
            NodeKind::Location if !self.inlined_at.is_null() => true,
            _ if self.cloned_subprogram.is_null() => false,
            NodeKind::Location | NodeKind::GlobalVariableExpression => true,
            _ => self.is_scoped_in_cloned_subprogram(md),
        }
    }

    fn is_scoped_in_cloned_subprogram(&mut self, mut md: Md) -> bool {
        let mut path: Vec<Md> = Vec::new();
        let is_inside: bool = loop {
            let Some(node) = self.source.node(md).filter(|_| md != self.cloned_subprogram) else {
                break md == self.cloned_subprogram;
            };
            path.push(md);
            // The provisional entry ends a cycle of scopes.
            if let Some(known) = self.is_in_cloned_subprogram.insert(md, false) {
                break known;
            }
            md = node.get_named("scope");
        };
        self.is_in_cloned_subprogram.extend(path.into_iter().map(|md| (md, is_inside)));
        is_inside
    }
}
