//! Loads a reader's nodes, and merges equal ones.
//!
//! If two nodes are structurally equal, then some pair of nodes is equal word for word. So if one flat pass finds no
//! such pair, as in any output of LLVM, there is nothing to merge, and the order of definition is irrelevant.
//!
//! As in `opt`, C++'s one-definition rule applies: the key of a composite type is its identifier, and the key of a
//! member of such a type is its name.

use std::collections::VecDeque;

use hashbrown::HashMap;
use hashbrown::hash_table::Entry;

use super::di::{composite_type, derived_type, subprogram};
use super::node::DISTINCT;
use super::{DwarfSet, Md, MetadataStore, Node, NodeBuf, NodeKind, UNDEFINED};
use crate::Module;
use crate::intern::{hash_of, widen_hash};

const MEMBER: u64 = DwarfSet::Tag.named("DW_TAG_member");
const DEFINITION: u64 = DwarfSet::SpFlag.named("DISPFlagDefinition");
const FORWARD_DECLARATION: u64 = DwarfSet::DiFlag.named("DIFlagFwdDecl");

/// The nodes that one of a reader's threads has read.
#[derive(Default)]
#[doc(hidden)]
pub struct NodeBatch {
    words: Vec<u32>,
    entries: Vec<BatchEntry>,
    end: u32,
}

#[derive(Clone)]
struct BatchEntry {
    number: u32,
    offset: u32,
    /// Zero for a node that is never merged.
    hash: u32,
}

impl NodeBatch {
    /// Defines [`Md::loaded`]`(number)`. Memory grows with the highest number, so a reader must bound it.
    #[inline]
    pub fn push(&mut self, number: u32, node: &NodeBuf) {
        let (node, offset) = (node.as_node(), self.words.len());
        self.words.extend_from_slice(node.words());
        if becomes_distinct(Md::loaded(number), node) {
            self.words[offset] |= DISTINCT;
        }
        let node = Node::at(&self.words[offset..]);
        let hash = if can_merge(node) { key_hash(node) } else { 0 };
        self.entries.push(BatchEntry { number, offset: offset as u32, hash });
        self.end = self.end.max(number + 1);
    }

    /// Moves the nodes to a batch without spare capacity. This one keeps its allocations.
    pub fn take(&mut self) -> NodeBatch {
        let end = std::mem::take(&mut self.end);
        NodeBatch {
            words: self.words.drain(..).as_slice().to_vec(),
            entries: self.entries.drain(..).as_slice().to_vec(),
            end,
        }
    }
}

/// The result of [`Module::load_nodes`].
#[derive(Clone, Copy, Debug)]
#[doc(hidden)]
pub struct LoadedNodes {
    /// One more than the highest number.
    pub end: u32,
    /// Whether a lower number is undefined.
    pub has_gaps: bool,
    /// Whether some are equal, so that [`Module::unique_nodes`] must be called once the module holds all references.
    pub has_duplicates: bool,
}

#[inline]
fn get_identifier(node: Node<'_>) -> Option<Md> {
    (node.kind() == NodeKind::CompositeType).then(|| node.get(composite_type::IDENTIFIER))?.non_null()
}

/// Returns the scope, name and template parameters of `node`, if it may be a member of an identified type.
#[inline]
fn get_member_key(node: Node<'_>) -> Option<[Md; 3]> {
    let key = match node.kind() {
        NodeKind::DerivedType if node.int(derived_type::TAG) == MEMBER => {
            [node.get(derived_type::SCOPE), node.get(derived_type::NAME), Md::NULL]
        }
        NodeKind::Subprogram if node.int(subprogram::SP_FLAGS) & DEFINITION == 0 => {
            [subprogram::SCOPE, subprogram::LINKAGE_NAME, subprogram::TEMPLATE_PARAMS].map(|field| node.get(field))
        }
        _ => return None,
    };
    (!key[0].is_null() && !key[1].is_null()).then_some(key)
}

#[inline]
fn can_merge(node: Node<'_>) -> bool {
    !node.is_distinct() || get_identifier(node).is_some()
}

#[inline]
fn becomes_distinct(md: Md, node: Node<'_>) -> bool {
    get_identifier(node).is_some() || node.operands().contains(&md)
}

/// Returns the nonzero hash of the uniquing key of `node`.
#[inline]
pub(super) fn key_hash(node: Node<'_>) -> u32 {
    let key = get_identifier(node).map(|identifier| [identifier, Md::NULL, Md::NULL]).or_else(|| get_member_key(node));
    key.map_or_else(|| hash_of(node.words()), |key| hash_of(&key)).max(1)
}

impl MetadataStore {
    pub(super) fn has_same_key(&self, a: Node<'_>, b: Node<'_>) -> bool {
        if a.kind() != b.kind() {
            false
        } else if let Some(name) = get_identifier(a) {
            get_identifier(b) == Some(name)
        } else {
            let in_identified_type = |key: &[Md; 3]| self.node(key[0]).and_then(get_identifier).is_some();
            a.words() == b.words()
                || get_member_key(a).filter(in_identified_type).is_some_and(|key| get_member_key(b) == Some(key))
        }
    }

    /// Inserts `md` into `table`, unless that has an equal node, which is then returned.
    #[inline]
    fn find_or_insert(&self, table: &mut hashbrown::HashTable<(u32, Md)>, hash: u32, md: Md) -> Option<Md> {
        let is_equal = |&(other_hash, other): &(u32, Md)| {
            other_hash == hash && self.node(md).zip(self.node(other)).is_some_and(|(a, b)| self.has_same_key(a, b))
        };
        match table.entry(widen_hash(hash), is_equal, |entry| widen_hash(entry.0)) {
            Entry::Occupied(entry) => Some(entry.get().1),
            Entry::Vacant(entry) => {
                entry.insert((hash, md));
                None
            }
        }
    }
}

impl Module {
    /// Loads the nodes of `batches`. A reader calls it once. The error is a number that is defined twice.
    #[doc(hidden)]
    pub fn load_nodes(&mut self, batches: Vec<NodeBatch>) -> Result<LoadedNodes, u32> {
        let store = &mut self.metadata;
        let end = batches.iter().map(|batch| batch.end).max().unwrap_or(0);
        store.loaded.resize(end as usize, UNDEFINED);
        let mut entries = Vec::with_capacity(batches.len());
        for batch in batches {
            for entry in &batch.entries {
                let location = (store.segments.len() as u32, entry.offset);
                if std::mem::replace(&mut store.loaded[entry.number as usize], location) != UNDEFINED {
                    return Err(entry.number);
                }
            }
            store.segments.push(batch.words);
            entries.push(batch.entries);
        }
        store.reader_segment_count = store.segments.len();
        let loaded = entries.iter().flatten().filter(|entry| entry.hash != 0);
        let store = &self.metadata;
        let mut table = hashbrown::HashTable::with_capacity(loaded.clone().count() + store.created.len());
        let created = (end as usize..self.node_count()).map(|index| self.node_at(index));
        let created = created.filter_map(|md| Some((key_hash(store.node(md).filter(|&node| can_merge(node))?), md)));
        let mut all = loaded.map(|entry| (entry.hash, Md::loaded(entry.number))).chain(created);
        let has_duplicates = all.any(|(hash, md)| store.find_or_insert(&mut table, hash, md).is_some());
        self.metadata.uniqued = table;
        Ok(LoadedNodes { end, has_gaps: entries.iter().map(Vec::len).sum::<usize>() < end as usize, has_duplicates })
    }

    /// Merges equal nodes, and replaces all references in the module with their representatives.
    pub fn unique_nodes(&mut self) {
        let merged = Merger::new(self).run();
        if !merged.is_empty() {
            self.map_node_operands(|_, md| find_representative(&merged, md));
            self.map_metadata_roots(|md| find_representative(&merged, md));
        }
    }
}

fn find_representative(merged: &HashMap<Md, Md>, mut md: Md) -> Md {
    while let Some(&next) = merged.get(&md) {
        md = next;
    }
    md
}

/// A congruence closure: when a node is merged into another, its users are revisited.
struct Merger<'a> {
    module: &'a mut Module,
    table: hashbrown::HashTable<(u32, Md)>,
    merged: HashMap<Md, Md>,
    queue: VecDeque<usize>,
    nodes: Vec<NodeState>,
    /// Linked lists of users: a user's index, and one more than the position of the next link.
    user_links: Vec<(u32, u32)>,
}

#[derive(Clone, Copy, Default)]
struct NodeState {
    /// Its hash while it is in the table, else zero.
    hash: u32,
    first_user_link: u32,
    queued: bool,
}

impl<'a> Merger<'a> {
    fn new(module: &'a mut Module) -> Merger<'a> {
        let mut table = std::mem::take(&mut module.metadata.uniqued);
        table.clear();
        let mut nodes = vec![NodeState::default(); module.node_count()];
        let (mut queue, mut user_links) = (VecDeque::new(), Vec::new());
        for index in 0..nodes.len() {
            let Some(node) = module.node(module.node_at(index)).filter(|&node| can_merge(node)) else { continue };
            nodes[index].queued = true;
            queue.push_back(index);
            for operand in node.operands().iter().filter_map(|&operand| module.node_index(operand)) {
                user_links.push((index as u32, nodes[operand].first_user_link));
                nodes[operand].first_user_link = user_links.len() as u32;
            }
        }
        Merger { module, table, merged: HashMap::new(), queue, nodes, user_links }
    }

    fn run(mut self) -> HashMap<Md, Md> {
        while let Some(index) = self.queue.pop_front() {
            self.nodes[index].queued = false;
            self.visit(index);
        }
        self.module.metadata.uniqued = self.table;
        self.merged
    }

    fn visit(&mut self, index: usize) {
        let md = self.module.node_at(index);
        let old_hash = std::mem::take(&mut self.nodes[index].hash);
        if let Ok(entry) = self.table.find_entry(widen_hash(old_hash), |entry| entry.1 == md) {
            entry.remove();
        }
        let Some(node) = self.module.node(md).filter(|_| !self.merged.contains_key(&md)) else { return };
        let mut updated = node.to_buf();
        updated.operands_mut().iter_mut().for_each(|operand| *operand = find_representative(&self.merged, *operand));
        updated.set_distinct(node.is_distinct() || becomes_distinct(md, updated.as_node()));
        let store = &mut self.module.metadata;
        store.words_mut(md).copy_from_slice(updated.as_node().words());
        if can_merge(updated.as_node()) {
            let hash = key_hash(updated.as_node());
            match store.find_or_insert(&mut self.table, hash, md) {
                Some(equal) => self.merge(index, updated.as_node(), equal),
                None => self.nodes[index].hash = hash,
            }
        }
    }

    fn merge(&mut self, index: usize, node: Node<'_>, into: Md) {
        let tag = |node: Node<'_>| get_identifier(node).map(|_| node.int(composite_type::TAG));
        if self.module.node(into).and_then(tag) != tag(node) {
            // A type with another tag has this identifier. Old rustc emitted that for the variants of an enum.
            let md = self.module.node_at(index);
            self.module.metadata.words_mut(md)[0] &= if node.operands().contains(&md) { !0 } else { !DISTINCT };
            return;
        }
        let is_declaration = |node: Node<'_>| node.int(composite_type::FLAGS) & FORWARD_DECLARATION != 0;
        if get_identifier(node).is_some() && !is_declaration(node) && self.module.node(into).is_some_and(is_declaration)
        {
            self.module.metadata.words_mut(into).copy_from_slice(node.words());
        }
        self.merged.insert(self.module.node_at(index), into);
        let into = self.module.node_index(into).unwrap_or_else(|| panic!("the merge target {into:?} is not a node"));
        let mut link = std::mem::take(&mut self.nodes[index].first_user_link);
        while let Some(position) = (link as usize).checked_sub(1) {
            let (user, next) = self.user_links[position];
            self.user_links[position].1 = std::mem::replace(&mut self.nodes[into].first_user_link, link);
            if !std::mem::replace(&mut self.nodes[user as usize].queued, true) {
                self.queue.push_back(user as usize);
            }
            link = next;
        }
    }
}
