//! Makes the inferred attributes of a finished callee visible in its caller.
//!
//! The header of the callee keeps its old attributes until the bottom-up sequence ends, so the new ones are copied to
//! the call. `globalopt` removes the copies afterwards.

use hashbrown::HashMap;
use ir_core::{
    AttrKind, AttrList, AttrSet, AttrSlot, Attribute, Attributes, CallSite, Callee, Editor, Inst, MemoryEffects,
    MemoryLocation, Module, attribute_mask,
};
use smallvec::SmallVec;

/// The attributes that `function-attrs` infers.
pub(super) const INFERRED_KINDS: u128 = {
    use AttrKind::*;
    attribute_mask(&[NoUnwind, Memory, NoFree, NoSync, NoRecurse, WillReturn, NoReturn])
        | attribute_mask(&[Captures, ReadOnly, Returned, NonNull, NoAlias])
};

/// Adds `attribute` to `slot` of `list`, unless the verifier rejects it beside the attributes that are there. An
/// existing `memory` is intersected with a new one.
pub(super) fn add_inferred_attribute(
    module: &Module,
    list: AttrList,
    slot: AttrSlot,
    attribute: Attribute,
) -> AttrList {
    use AttrKind::*;
    let existing: Attributes<'_> = module.attributes_at(list, slot);
    let has_anywhere = |kind: AttrKind| module.attr_sets(list).iter().any(|&set| module.attributes(set).has(kind));
    let conflicts: u128 = match attribute.kind() {
        Some(ReadOnly) => {
            const { attribute_mask(&[ReadNone, WriteOnly, Writable, InAlloca, Preallocated, Initializes]) }
        }
        Some(Returned) if has_anywhere(Returned) => return list,
        Some(Returned) => const { attribute_mask(&[SRet, ByVal, InAlloca, Preallocated, SwiftError]) },
        Some(Captures) if attribute != Attribute::Int(Captures, 0) => const { attribute_mask(&[Captures]) },
        _ => 0,
    };
    match attribute {
        _ if existing.kind_mask() & conflicts != 0 => list,
        Attribute::Int(Memory, bits) => {
            let mut effects: MemoryEffects = MemoryEffects::from_bits(bits) & existing.memory();
            if has_anywhere(Writable) {
                effects = effects.with(MemoryLocation::Arg, existing.memory().at(MemoryLocation::Arg));
            }
            let is_unchanged: bool = effects == existing.memory();
            if is_unchanged { list } else { module.with_attribute(list, slot, Attribute::Int(Memory, effects.bits())) }
        }
        _ => module.with_attribute(list, slot, attribute),
    }
}

/// The slot with `index` in an attribute list.
pub(super) fn get_slot(index: usize) -> AttrSlot {
    match index {
        0 => AttrSlot::Function,
        1 => AttrSlot::Result,
        _ => AttrSlot::Param(index - 2),
    }
}

#[derive(Default)]
pub(super) struct CalleeAttributeImporter {
    /// By the attributes of a call, and the old and new ones of its callee.
    results: HashMap<[AttrList; 3], AttrList>,
}

impl CalleeAttributeImporter {
    /// Copies the attributes that `callee` has gained to its direct `call`, and returns whether that changed.
    pub(super) fn import_attributes(&mut self, editor: &mut Editor<'_>, call: Inst, callee: Callee<'_>) -> bool {
        let (module, op) = (editor.module, editor.op(call));
        let declared: AttrList = module.global(callee.body.id()).attributes;
        // A bundle has effects of its own, which an attribute of the call would deny.
        let Some(view) =
            editor.call(call).filter(|view| view.bundle_shapes.is_empty() && declared != callee.attributes)
        else {
            return false;
        };
        let site: CallSite = view.site;
        let attributes: AttrList =
            *self.results.entry([site.attributes, declared, callee.attributes]).or_insert_with(|| {
                let sets: &[AttrSet] = module.attr_sets(callee.attributes);
                sets.iter().enumerate().fold(site.attributes, |list, (index, &set)| {
                    let old: &[Attribute] = module.attributes_at(declared, get_slot(index)).all;
                    let is_gained = |attribute: &&Attribute| is_inferred_kind(**attribute) && !old.contains(attribute);
                    let gained: SmallVec<&Attribute, 8> = module.attributes(set).all.iter().filter(is_gained).collect();
                    gained
                        .into_iter()
                        .fold(list, |list, &attribute| add_inferred_attribute(module, list, get_slot(index), attribute))
                })
            });
        if attributes != site.attributes {
            editor.set_op(call, op.with_call_site(CallSite { attributes, ..site }));
        }
        attributes != site.attributes
    }
}

pub(super) fn is_inferred_kind(attribute: Attribute) -> bool {
    attribute.kind().is_some_and(|kind| attribute_mask(&[kind]) & INFERRED_KINDS != 0)
}
