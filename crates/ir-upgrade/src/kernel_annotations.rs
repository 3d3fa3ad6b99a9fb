//! Moves NVPTX's `!nvvm.annotations` to calling conventions and attributes.

use hashbrown::HashSet;
use ir_core::{AttrKind, AttrSlot, Attribute, CallingConv, GlobalId, GlobalKind, Md, Module};

/// Upgrades each node, which is a global followed by key-value pairs. Unknown pairs are kept.
pub(crate) fn upgrade(module: &mut Module) {
    let Some(index) = module.named_metadata.iter().position(|named| *named.name == *b"nvvm.annotations") else {
        return;
    };
    let (mut seen, mut kept) = (HashSet::new(), Vec::new());
    for node in std::mem::take(&mut module.named_metadata[index].nodes).into_iter().filter(|&node| seen.insert(node)) {
        let operands = module.md_operands(node).to_vec();
        let Some(id) = operands.first().and_then(|&first| module.md_as_constant(first)?.as_global()) else { continue };
        let mut remaining = vec![operands[0]];
        remaining.extend(operands[1..].chunks(2).filter(|pair| apply_annotation(module, id, pair).is_none()).flatten());
        kept.extend((remaining.len() > 1).then(|| module.md_tuple(&remaining)));
    }
    module.named_metadata[index].nodes = kept;
}

fn apply_annotation(module: &mut Module, id: GlobalId, pair: &[Md]) -> Option<()> {
    let (&[key, value], global) = (pair, module.global(id)) else { return None };
    let (key, param_count) =
        (str::from_utf8(module.md_as_bytes(key)?).ok()?, module.as_function(global.value_type)?.params.len());
    let number = module.md_as_u64(value);
    let create_attribute =
        |key: &str, value: &str| Attribute::String(module.string(["nvvm.", key].concat()), module.string(value));
    let get_slot = |position: u64| match position.checked_sub(1) {
        None => Some(AttrSlot::Result),
        Some(index) => (index < param_count as u64).then_some(AttrSlot::Param(index as usize)),
    };
    let added = match key {
        "kernel" => {
            if let (1.., GlobalKind::Function(header)) = (number?, &mut module.global_mut(id).kind) {
                header.conv = CallingConv::PTX_KERNEL;
            }
            return Some(());
        }
        "align" => vec![(get_slot(number? >> 16)?, Attribute::Int(AttrKind::AlignStack, number? & 0xffff))],
        "grid_constant" => {
            let params = module.md_operands(value).iter().map(|&position| get_slot(module.md_as_u64(position)?));
            params.map(|param| Some((param?, create_attribute(key, "")))).collect::<Option<_>>()?
        }
        "maxclusterrank" | "cluster_max_blocks" => {
            vec![(AttrSlot::Function, create_attribute("maxclusterrank", &number?.to_string()))]
        }
        "minctasm" | "maxnreg" => vec![(AttrSlot::Function, create_attribute(key, &number?.to_string()))],
        _ => {
            let axis = ['x', 'y', 'z'].iter().position(|&axis| key.ends_with(axis))?;
            let key = Some(key[..key.len() - 1].trim_end_matches('_'))
                .filter(|key| matches!(*key, "maxntid" | "reqntid" | "cluster_dim"))?;
            let existing = module
                .string_attribute(module.attr_set_at(global.attributes, AttrSlot::Function), &["nvvm.", key].concat());
            let existing = String::from_utf8_lossy(existing.unwrap_or_default());
            let mut sizes: Vec<String> = existing.split_terminator(',').map(|size| size.trim().to_owned()).collect();
            sizes.resize(sizes.len().max(axis + 1), "1".to_owned());
            sizes[axis] = number?.to_string();
            vec![(AttrSlot::Function, create_attribute(key, &sizes.join(",")))]
        }
    };
    let attributes =
        added.into_iter().fold(global.attributes, |list, (slot, new)| module.with_attribute(list, slot, new));
    module.global_mut(id).attributes = attributes;
    Some(())
}
