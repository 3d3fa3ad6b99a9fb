//! `globaldce` and `elim-avail-extern`: remove the globals and the bodies that the object file does not need.

use cranelift_entity::SecondaryMap;
use hashbrown::HashMap;
use ir_core::{
    AttrKind, AttrSlot, ComdatId, ConstantWalker, FunctionHeader, Global, GlobalId, GlobalKind, Linkage, MdKind,
    Module, ModulePass, PassError, Report, Threads, Value,
};

use super::global_uses::GlobalUses;

/// The pass `globaldce`.
pub(crate) struct GlobalDce {
    pub(crate) threads: Threads,
    /// Whether it removes only `alwaysinline` functions, whose bodies may be invalid for the code generator.
    pub(crate) is_always_inline_only: bool,
}

impl GlobalDce {
    fn is_discardable(&self, module: &Module, global: &Global) -> bool {
        use Linkage::*;
        let is_always_inline =
            || module.attributes_at(global.attributes, AttrSlot::Function).has(AttrKind::AlwaysInline);
        (global.is_declaration()
            || matches!(global.linkage, Internal | Private | LinkOnce | LinkOnceOdr | AvailableExternally))
            && (!self.is_always_inline_only || global.is_function() && is_always_inline())
    }
}

impl ModulePass for GlobalDce {
    fn name(&self) -> &str {
        if self.is_always_inline_only { "globaldce<always-inline>" } else { "globaldce" }
    }

    fn is_required(&self) -> bool {
        self.is_always_inline_only
    }

    fn run(&self, module: &mut Module, report: &mut Report) -> Result<bool, PassError> {
        let GlobalUses { graph, hidden: mut live } = GlobalUses::new(module, self.threads);
        let mut comdat_members: SecondaryMap<ComdatId, Vec<GlobalId>> = SecondaryMap::new();
        let mut worklist: Vec<GlobalId> = Vec::new();
        for (id, global) in module.globals() {
            global.comdat.into_iter().for_each(|comdat| comdat_members[comdat].push(id));
            if live.contains(id) || !self.is_discardable(module, global) && live.insert(id) {
                worklist.push(id);
            }
        }
        while let Some(id) = worklist.pop() {
            let members: Vec<GlobalId> =
                module.global(id).comdat.map_or_default(|comdat| std::mem::take(&mut comdat_members[comdat]));
            let targets = graph.references(id).iter().map(|reference| reference.target).chain(members);
            worklist.extend(targets.filter(|&target| live.insert(target)));
        }
        let dead: Vec<GlobalId> = module.globals().map(|(id, _)| id).filter(|&id| !live.contains(id)).collect();
        dead.iter().for_each(|_| report.count("globals removed"));
        remove_globals(module, &dead);
        Ok(!dead.is_empty())
    }
}

/// Removes `dead`, which only debug info and each other may use. Debug info gets poison in their place.
fn remove_globals(module: &mut Module, dead: &[GlobalId]) {
    dead.iter().for_each(|&id| module.remove_global(id));
    let (mut walker, mut replacements) = (ConstantWalker::default(), HashMap::<Value, Value>::new());
    let bodies = module.bodies().filter(|_| !dead.is_empty());
    for constant in bodies.flat_map(|body| body.wrapped_values()).chain(module.metadata_constants()) {
        if !module.may_contain_global(constant) {
            continue;
        }
        walker.clear();
        walker.visit_new(module, constant, |part| {
            if part.as_global().is_some_and(|id| !module.contains_global(id)) {
                replacements.insert(constant, module.poison(module.type_of(constant)));
            }
        });
    }
    if !replacements.is_empty() {
        module.replace_constants(replacements);
    }
}

/// The pass `elim-avail-extern`.
pub(crate) struct EliminateAvailableExternally;

impl ModulePass for EliminateAvailableExternally {
    fn name(&self) -> &str {
        "elim-avail-extern"
    }

    fn is_required(&self) -> bool {
        false
    }

    fn run(&self, module: &mut Module, report: &mut Report) -> Result<bool, PassError> {
        let is_candidate = |&(id, global): &(GlobalId, &Global)| {
            let has_address_taken = module.body(id).is_some_and(|body| body.block_addresses().next().is_some());
            global.linkage == Linkage::AvailableExternally && !has_address_taken
        };
        let candidates: Vec<GlobalId> = module.globals().filter(is_candidate).map(|(id, _)| id).collect();
        // An alias must refer to a definition.
        if candidates.iter().any(|&id| matches!(module.global(id).kind, GlobalKind::Alias(_) | GlobalKind::IFunc(_))) {
            return Ok(false);
        }
        for &id in &candidates {
            module.take_body(id);
            let global: &mut Global = module.global_mut(id);
            (global.linkage, global.comdat) = (Linkage::External, None);
            match &mut global.kind {
                GlobalKind::Variable(variable) => variable.initializer = None,
                GlobalKind::Function(header) => {
                    *header = FunctionHeader { conv: header.conv, gc: header.gc, ..FunctionHeader::default() };
                    global.attachments.retain(|attachment| matches!(attachment.kind, MdKind::TYPE | MdKind::KCFI_TYPE));
                }
                GlobalKind::Alias(_) | GlobalKind::IFunc(_) => {}
            }
            report.count("definitions removed");
        }
        Ok(!candidates.is_empty())
    }
}
