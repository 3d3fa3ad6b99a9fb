//! Determines which module-level entities are printed, in which order, and with which slot numbers.

use hashbrown::HashMap;
use ir_core::{AttrList, AttrSet, AttrSlot, ComdatId, EntityRef, GlobalId, GlobalKind, Module, Threads, Type};

use super::node_order::{NodeOrder, NodeWalk};
use super::references::{self, Reference};
use super::type_order::StructFinder;

#[derive(Default)]
pub(super) struct SlotTracker {
    /// Variables, aliases, ifuncs and functions.
    pub globals: [Vec<GlobalId>; 4],
    /// The identified structs, unnamed ones first.
    pub structs: Vec<Type>,
    pub comdats: Vec<ComdatId>,
    pub groups: Vec<AttrSet>,
    pub nodes: NodeOrder,
    pub struct_numbers: HashMap<Type, u32>,
    /// The slot number, indexed by global. Empty if all globals are named.
    pub global_numbers: Vec<u32>,
    /// The group number plus one, indexed by attribute set.
    group_numbers: Vec<u32>,
}

impl SlotTracker {
    pub fn new(module: &Module, threads: Threads) -> SlotTracker {
        let mut slot_tracker = SlotTracker::default();
        for (id, global) in module.globals() {
            let list_index = match global.kind {
                GlobalKind::Variable(_) => 0,
                GlobalKind::Alias(_) => 1,
                GlobalKind::IFunc(_) => 2,
                GlobalKind::Function(_) => 3,
            };
            slot_tracker.globals[list_index].push(id);
        }
        let order = slot_tracker.globals.concat();
        slot_tracker.number_globals(module, &order);
        slot_tracker.collect_comdats(module);
        slot_tracker.group_numbers = vec![0; module.attr_set_count()];
        order.iter().for_each(|&id| slot_tracker.number_group(module, module.global(id).attributes));

        let (mut walk, mut finder) = (NodeWalk::new(module), StructFinder::new(module, false));
        let (others, functions) = order.split_at(order.len() - slot_tracker.globals[3].len());
        let named: Vec<_> = module.named_metadata.iter().flat_map(|named| &named.nodes).collect();
        for (first, globals) in [(&[][..], others), (&named, functions)] {
            first.iter().for_each(|&&md| walk.visit(md));
            references::for_each_reference(module, globals, threads, |reference| match reference {
                Reference::Node(md) | Reference::DebugNode(md) => walk.visit(md),
                Reference::Attributes(list) => {
                    slot_tracker.number_group(module, list);
                    finder.visit(reference);
                }
                Reference::Type(_) | Reference::Constant(_) => finder.visit(reference),
            });
        }
        let nodes = walk.order;
        if nodes.may_reference_structs {
            finder = StructFinder::new(module, true);
            references::for_each_reference(module, &order, threads, |reference| finder.visit(reference));
        }
        let mut structs = finder.finish(&nodes.nodes);
        structs.sort_by_key(|&ty| !module.struct_name(ty).is_empty());
        let unnamed = structs.iter().copied().take_while(|&ty| module.struct_name(ty).is_empty());
        SlotTracker { struct_numbers: unnamed.zip(0..).collect(), structs, nodes, ..slot_tracker }
    }

    fn number_globals(&mut self, module: &Module, order: &[GlobalId]) {
        for (id, number) in order.iter().filter(|&&id| module.global(id).name().is_empty()).zip(0..) {
            self.global_numbers.resize(module.global_count(), 0);
            self.global_numbers[id.index()] = number;
        }
    }

    fn number_group(&mut self, module: &Module, list: AttrList) {
        let set = module.attr_set_at(list, AttrSlot::Function);
        if set != AttrSet::EMPTY && self.group_numbers[set.index()] == 0 {
            self.groups.push(set);
            self.group_numbers[set.index()] = self.groups.len() as u32;
        }
    }

    fn collect_comdats(&mut self, module: &Module) {
        let [variables, _, _, functions] = &self.globals;
        let mut visited = vec![false; module.comdats().len()];
        let used = functions.iter().chain(variables).filter_map(|&id| module.global(id).comdat);
        self.comdats = used.filter(|comdat| !std::mem::replace(&mut visited[comdat.index()], true)).collect();
    }

    /// Returns the attribute group number of `set`, or `None` if it is empty.
    #[inline]
    pub fn group_number(&self, set: AttrSet) -> Option<u32> {
        self.group_numbers.get(set.index())?.checked_sub(1)
    }
}
