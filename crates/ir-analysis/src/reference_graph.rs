//! The uses of globals, which have no use lists, and the call graph.

use std::ops::Range;

use cranelift_entity::SecondaryMap;
use ir_core::{ConstantWalker, GlobalId, Inst, Module, Threads, Value};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::DfsPostOrder;

/// How a global is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReferenceKind {
    /// It is the callee of a call with its own function type.
    Call,
    /// It is any other operand, or part of a constant.
    Address,
}

/// One use of the global `target`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reference {
    /// The global whose definition contains the use.
    pub user: GlobalId,
    /// The instruction; `None` for an initializer, aliasee, resolver, personality, prefix or prologue.
    pub inst: Option<Inst>,
    /// The global that is used.
    pub target: GlobalId,
    /// How it is used.
    pub kind: ReferenceKind,
}

/// A snapshot of all references between the globals of a module. Metadata and assembly text are not searched.
#[derive(Clone, Debug)]
#[doc(alias = "CallGraph")]
pub struct ReferenceGraph {
    /// In the order of their users.
    references: Vec<Reference>,
    user_ranges: SecondaryMap<GlobalId, Range<u32>>,
    /// Indices into `references`, grouped by target.
    use_indices: Vec<u32>,
    target_ranges: SecondaryMap<GlobalId, Range<u32>>,
    defined_functions: Vec<GlobalId>,
}

impl ReferenceGraph {
    /// The graph of `module`, computed on up to `threads`.
    pub fn new(module: &Module, threads: Threads) -> ReferenceGraph {
        let users: Vec<GlobalId> = module.globals().map(|(id, _)| id).collect();
        let threads = threads.for_instructions(module.bodies().map(|body| body.inst_id_bound()).sum());
        let lists = threads.map(users.iter(), Default::default, |walker, &user| find_references(module, user, walker));
        let mut graph = ReferenceGraph {
            references: Vec::with_capacity(lists.iter().map(Vec::len).sum()),
            user_ranges: SecondaryMap::new(),
            use_indices: Vec::new(),
            target_ranges: SecondaryMap::new(),
            defined_functions: module.bodies().map(|body| body.id()).collect(),
        };
        for (user, list) in users.into_iter().zip(lists) {
            let start: u32 = graph.references.len() as u32;
            graph.references.extend(list);
            graph.user_ranges[user] = start..graph.references.len() as u32;
        }
        graph.index_targets();
        graph
    }

    /// Groups the references by target, with a counting sort.
    fn index_targets(&mut self) {
        self.references.iter().for_each(|reference| self.target_ranges[reference.target].end += 1);
        let mut start: u32 = 0;
        for range in self.target_ranges.values_mut() {
            let count: u32 = std::mem::replace(range, start..start).end;
            start += count;
        }
        self.use_indices.resize(self.references.len(), 0);
        for (index, reference) in (0..).zip(&self.references) {
            let end: &mut u32 = &mut self.target_ranges[reference.target].end;
            self.use_indices[*end as usize] = index;
            *end += 1;
        }
    }

    /// The references in the definition of `user`.
    pub fn references(&self, user: GlobalId) -> &[Reference] {
        let Range { start, end } = self.user_ranges[user];
        &self.references[start as usize..end as usize]
    }

    /// The references to `target`, in the order of the module.
    pub fn uses(&self, target: GlobalId) -> impl ExactSizeIterator<Item = &Reference> + Clone {
        let Range { start, end } = self.target_ranges[target];
        self.use_indices[start as usize..end as usize].iter().map(|&index| &self.references[index as usize])
    }

    /// Whether any global references `target`.
    pub fn is_used(&self, target: GlobalId) -> bool {
        self.uses(target).len() > 0
    }

    /// Whether `function` has a use other than a direct call.
    pub fn has_address_taken(&self, function: GlobalId) -> bool {
        self.uses(function).any(|reference| reference.kind == ReferenceKind::Address)
    }

    /// The strongly connected components of the call graph of the defined functions, callees first. A function also
    /// precedes those that take its address, unless that is part of a cycle of references. The members of a
    /// component are in depth-first postorder.
    pub fn compute_bottom_up_components(&self) -> Vec<Vec<GlobalId>> {
        let mut graph: DiGraph<GlobalId, ReferenceKind> = DiGraph::new();
        let mut nodes: SecondaryMap<GlobalId, Option<NodeIndex>> = SecondaryMap::new();
        self.defined_functions.iter().for_each(|&function| nodes[function] = Some(graph.add_node(function)));
        for reference in &self.references {
            if let (Some(user), Some(target)) = (nodes[reference.user], nodes[reference.target]) {
                graph.add_edge(user, target, reference.kind);
            }
        }
        // Unlike `tarjan_scc`, this is not recursive.
        let mut component_indices: Vec<usize> = vec![0; graph.node_count()];
        for (index, component) in kosaraju_scc(&graph).into_iter().enumerate() {
            component.into_iter().for_each(|node| component_indices[node.index()] = index);
        }
        let graph: DiGraph<GlobalId, ()> = graph.filter_map(
            |_, &function| Some(function),
            |edge, &kind| {
                let (user, target) = graph.edge_endpoints(edge)?;
                let is_acyclic = component_indices[user.index()] != component_indices[target.index()];
                (kind == ReferenceKind::Call || is_acyclic).then_some(())
            },
        );
        let ranks: SecondaryMap<GlobalId, usize> = compute_postorder_ranks(&graph);
        let to_functions = |component: Vec<NodeIndex>| {
            let mut functions: Vec<GlobalId> = component.into_iter().map(|node| graph[node]).collect();
            functions.sort_unstable_by_key(|&function| ranks[function]);
            functions
        };
        kosaraju_scc(&graph).into_iter().map(to_functions).collect()
    }
}

fn compute_postorder_ranks(graph: &DiGraph<GlobalId, ()>) -> SecondaryMap<GlobalId, usize> {
    let (mut ranks, mut search, mut rank) = (SecondaryMap::new(), DfsPostOrder::empty(graph), 0);
    for root in graph.node_indices() {
        search.move_to(root);
        while let Some(node) = search.next(graph) {
            ranks[graph[node]] = rank;
            rank += 1;
        }
    }
    ranks
}

fn find_references(module: &Module, user: GlobalId, walker: &mut ConstantWalker) -> Vec<Reference> {
    let mut references: Vec<Reference> = Vec::new();
    let mut add = |inst: Option<Inst>, operand: Value, kind: ReferenceKind| {
        if let Some(target) = operand.as_global() {
            references.push(Reference { user, inst, target, kind });
        } else if module.may_contain_global(operand) {
            walker.clear();
            walker.visit_new(module, operand, |part: Value| {
                references.extend(part.as_global().map(|target| Reference { user, inst, target, kind }));
            });
        }
    };
    module.global(user).operands().for_each(|operand| add(None, operand, ReferenceKind::Address));
    if let Some(body) = module.body(user) {
        let is_direct_call = |inst: Inst| body.call(inst).is_some_and(|call| call.direct_callee(module).is_some());
        for inst in body.insts_since(0) {
            for (index, &operand) in body.operands(inst).iter().enumerate() {
                if operand.as_global().is_some() || operand.interned_index().is_some() {
                    let is_callee: bool = index == 0 && is_direct_call(inst);
                    add(Some(inst), operand, if is_callee { ReferenceKind::Call } else { ReferenceKind::Address });
                }
            }
        }
    }
    references
}
