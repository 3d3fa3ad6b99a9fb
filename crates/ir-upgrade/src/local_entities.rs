//! Moves function-local debug-info entities between subprograms (newer releases) and compile units (older releases).

use hashbrown::{HashMap, HashSet};
use ir_core::di::{compile_unit, global_variable_expression, lexical_block, subprogram};
use ir_core::{DwarfSet, Field, Md, Module, NodeKind, di};

const ENUMERATION: u64 = DwarfSet::Tag.named("DW_TAG_enumeration_type");

/// Lists of entities by their owner, in the order in which the owners first occur.
#[derive(Default)]
struct EntityLists {
    indices: HashMap<Md, usize>,
    lists: Vec<(Md, Vec<Md>)>,
}

impl EntityLists {
    fn push(&mut self, owner: Md, entity: Md) {
        let index: usize = *self.indices.entry(owner).or_insert(self.lists.len());
        if index == self.lists.len() {
            self.lists.push((owner, Vec::new()));
        }
        self.lists[index].1.push(entity);
    }

    /// Appends each list to the `field` of its owner, without the entities that are there already. Returns whether a
    /// uniqued node changed.
    fn append_to(self, module: &mut Module, field: Field) -> bool {
        let mut has_changed_uniqued = false;
        for (owner, mut entities) in self.lists {
            let Some(node) = module.node(owner) else { continue };
            let existing: &[Md] = module.md_operands(node.get(field));
            let mut seen: HashSet<Md> = existing.iter().copied().collect();
            entities.retain(|&entity| seen.insert(entity));
            has_changed_uniqued |= !node.is_distinct();
            module.replace_node(owner, node.to_buf().set(field, module.md_tuple(&[existing, &entities].concat())));
        }
        has_changed_uniqued
    }
}

/// Whether `entity` is a type or a static variable, which a subprogram can retain only since LLVM 23.
pub(crate) fn is_retained_since_23(module: &Module, entity: Md) -> bool {
    use NodeKind::*;
    let kind: Option<NodeKind> = module.node(entity).map(|node| node.kind());
    matches!(kind, Some(BasicType | FixedPointType | StringType | DerivedType | SubrangeType | CompositeType))
        || matches!(kind, Some(SubroutineType | GlobalVariableExpression))
}

/// Moves the function-local entities in these `fields` of every compile unit to the `retainedNodes` of their
/// subprograms.
pub(crate) fn move_to_subprograms(module: &mut Module, fields: &[Field]) {
    let (mut owners, mut moved) = (HashMap::new(), EntityLists::default());
    for &field in fields {
        for unit in module.named_nodes("llvm.dbg.cu").to_vec() {
            let Some(node) = module.node_of(NodeKind::CompileUnit, unit) else { continue };
            let (entities, mut kept): (&[Md], Vec<Md>) = (module.md_operands(node.get(field)), Vec::new());
            for &entity in entities {
                match find_subprogram(module, get_scope(module, entity), &mut owners) {
                    Some(owner) => moved.push(owner, entity),
                    None => kept.push(entity),
                }
            }
            if kept.len() < entities.len() {
                module.replace_node(unit, node.to_buf().set(field, module.md_tuple(&kept)));
            }
        }
    }
    if moved.append_to(module, subprogram::RETAINED_NODES) {
        module.unique_nodes();
    }
}

/// Removes the types and the static variables from the `retainedNodes` of these `subprograms`, and lists the variables
/// and the enumerations in their compile units. Returns whether a uniqued node changed.
pub(crate) fn move_to_units(module: &mut Module, subprograms: &[Md]) -> bool {
    let (mut variables, mut enumerations) = (EntityLists::default(), EntityLists::default());
    let mut has_changed_uniqued = false;
    for &owner in subprograms {
        let Some(node) = module.node(owner) else { continue };
        let retained = module.md_operands(node.get(subprogram::RETAINED_NODES)).iter();
        let (moved, kept): (Vec<Md>, Vec<Md>) = retained.partition(|&&entity| is_retained_since_23(module, entity));
        // A declaration has no unit.
        let unit = node.get(subprogram::UNIT).non_null().or(module.named_nodes("llvm.dbg.cu").first().copied());
        for (unit, entity) in moved.into_iter().filter_map(|entity| Some((unit?, entity))) {
            let composite = module.node_of(NodeKind::CompositeType, entity);
            if composite.is_some_and(|node| node.int(di::composite_type::TAG) == ENUMERATION) {
                enumerations.push(unit, entity);
            } else if module.node_of(NodeKind::GlobalVariableExpression, entity).is_some() {
                variables.push(unit, entity);
            }
        }
        has_changed_uniqued |= !node.is_distinct();
        module.replace_node(owner, node.to_buf().set(subprogram::RETAINED_NODES, module.md_tuple(&kept)));
    }
    variables.append_to(module, compile_unit::GLOBALS)
        | enumerations.append_to(module, compile_unit::ENUMS)
        | has_changed_uniqued
}

/// Sorts `subprograms` by source position and name, as the order of their handles may depend on the thread count.
pub(crate) fn sort_subprograms(module: &Module, subprograms: &mut [Md]) {
    subprograms.sort_by_cached_key(|&md| {
        let node = module.node(md)?;
        let file = module.node_of(NodeKind::File, node.get(subprogram::FILE)).map(|file| file.get(di::file::FILENAME));
        let [file, linkage_name, name] =
            [file.unwrap_or_default(), node.get(subprogram::LINKAGE_NAME), node.get(subprogram::NAME)]
                .map(|text| module.md_as_bytes(text));
        Some((file, node.int(subprogram::LINE), linkage_name, name))
    });
}

fn get_scope(module: &Module, entity: Md) -> Md {
    let expression = module.node_of(NodeKind::GlobalVariableExpression, entity);
    let entity: Md = expression.map_or(entity, |node| node.get(global_variable_expression::VAR));
    module.node(entity).map_or_default(|node| node.get_named("scope"))
}

/// Finds the subprogram that is `scope` or encloses it. `cache` holds the result for each visited lexical block, and
/// `None` for those on the current path, so that a cycle terminates.
fn find_subprogram(module: &Module, mut scope: Md, cache: &mut HashMap<Md, Option<Md>>) -> Option<Md> {
    let mut path: Vec<Md> = Vec::new();
    let found = loop {
        let Some(node) = module.node(scope) else { break None };
        match node.kind() {
            NodeKind::Subprogram => break Some(scope),
            NodeKind::LexicalBlock | NodeKind::LexicalBlockFile => {
                if let Some(&found) = cache.get(&scope) {
                    break found;
                }
                cache.insert(scope, None);
                path.push(scope);
                scope = node.get(lexical_block::SCOPE);
            }
            _ => break None,
        }
    };
    cache.extend(path.into_iter().map(|block| (block, found)));
    found
}
