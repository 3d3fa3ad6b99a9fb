//! Upgrades constructs that earlier releases accepted and LLVM 22 rejects, with the results of LLVM's bitcode reader.

use ir_core::{AttrList, AttrSet, AttrSlot, Attribute, GlobalId, Inst, Md, MdKind, Module, Op, Type};
use smallvec::SmallVec;

/// Removes attributes that are incompatible with the type of their result or argument.
#[derive(Default)]
pub(super) struct IncompatibleAttributeFilter {
    /// The last function type that each attribute list was found compatible with, indexed by list.
    compatible_types: Vec<Option<Type>>,
}

impl IncompatibleAttributeFilter {
    /// Returns `list` without the attributes that are incompatible with the function type `ty`. `variadic` contains the
    /// types of the arguments after its fixed parameters.
    #[inline]
    pub fn remove_incompatible(&mut self, module: &Module, list: AttrList, ty: Type, variadic: &[Type]) -> AttrList {
        if list == AttrList::EMPTY || variadic.is_empty() && self.compatible_types.get(list.index()) == Some(&Some(ty))
        {
            return list;
        }
        let Some(signature) = module.as_function(ty) else { return list };
        let mut sets = SmallVec::<AttrSet, 16>::from(module.attr_sets(list));
        let types = [&signature.result].into_iter().chain(signature.params).chain(variadic);
        for (set, &ty) in sets[AttrSlot::Result.index()..].iter_mut().zip(types) {
            if *set != AttrSet::EMPTY {
                *set = remove_incompatible_from_set(module, *set, ty);
            }
        }
        if *sets != *module.attr_sets(list) {
            return module.attr_list(&sets);
        }
        self.compatible_types.resize(self.compatible_types.len().max(list.index() + 1), None);
        self.compatible_types[list.index()] = Some(ty);
        list
    }
}

fn remove_incompatible_from_set(module: &Module, set: AttrSet, ty: Type) -> AttrSet {
    let (attributes, incompatible_mask) = (module.attributes(set), module.get_incompatible_attributes(ty));
    let is_compatible = |attribute: &Attribute| match *attribute {
        Attribute::Range(bound, _) => module.type_of(bound) == module.scalar_type(ty),
        other => other.kind().is_none_or(|kind| incompatible_mask >> kind as u32 & 1 == 0),
    };
    if attributes.all.iter().all(is_compatible) {
        return set;
    }
    module.attr_set(&attributes.all.iter().copied().filter(is_compatible).collect::<Vec<_>>())
}

/// Removes the `!prof` of each instruction in `profiled` that has the wrong number of branch weights.
pub(super) fn drop_invalid_branch_weights(module: &mut Module, profiled: Vec<(GlobalId, Inst)>) {
    for (id, inst) in profiled {
        let Some(body) = module.body(id) else { continue };
        let expected = match body.op(inst) {
            Op::Br | Op::Switch | Op::IndirectBr => body.successors(body.block_of(inst)).count(),
            Op::Call(_) => 1,
            Op::Select => 2,
            _ => continue,
        };
        if let [name, rest @ ..] = module.md_operands(body.attachment(inst, MdKind::PROF).unwrap_or_default())
            && module.md_as_bytes(*name) == Some(b"branch_weights")
            && rest.len() != expected + usize::from(rest.len() > 1 && rest[0].as_string().is_some())
            && let Some(body) = module.body_mut(id)
        {
            body.set_attachment(inst, MdKind::PROF, Md::NULL);
        }
    }
}

/// Replaces the obsolete comment character `#` with `;` if `assembly` is the Objective-C runtime's marker for ARM.
pub(super) fn upgrade_objc_marker(assembly: &mut [u8]) {
    const COMMENT: &[u8] = b"# marker for objc_retainAutoreleaseReturnValue";
    if assembly.starts_with(b"mov\tfp")
        && let Some(position) = assembly.windows(COMMENT.len()).position(|window| window == COMMENT)
    {
        assembly[position] = b';';
    }
}
