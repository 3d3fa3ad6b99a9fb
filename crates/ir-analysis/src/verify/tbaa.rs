//! Type-based alias analysis tags, in the format with offsets and in the newer one with sizes.

use hashbrown::{HashMap, HashSet};
use ir_core::{ApInt, Md, Module};

use super::CheckResult;
use super::display::{display_integer, display_list, display_metadata};
use super::values::{is_md_int, is_md_string, md_as_int};

/// The type nodes that have already been verified.
#[derive(Default)]
pub(super) struct TbaaCache {
    scalars: HashMap<Md, bool>,
    structs: HashSet<(Md, bool)>,
    /// Scalar types whose offset, like those of all their ancestors, is absent or has the paired bit width.
    widths: HashSet<(Md, u32)>,
}

/// Whether `tag` is valid as the `!tbaa` of an access. The verifier does not check the tags in a `!tbaa.struct`.
pub fn is_tbaa_tag(module: &Module, tag: Md) -> bool {
    check_tag(module, tag, &mut TbaaCache::default()).is_ok()
}

/// Checks the access `tag`, and the path from its base type to its access type.
pub(super) fn check_tag(module: &Module, tag: Md, cache: &mut TbaaCache) -> CheckResult {
    let [mut base, access, offset, ref rest @ ..] = *module.md_operands(tag) else {
        bail!("TBAA tag is {}, expected a base type, an access type and an offset", display_metadata(module, tag));
    };
    ensure!(
        base.is_node() && access.is_node(),
        "TBAA tag has the base type {} and the access type {}, expected two nodes",
        display_metadata(module, base),
        display_metadata(module, access)
    );
    let has_sizes = matches!(module.md_operands(access), [parent, _, _, ..] if parent.is_node());
    let rest = match rest {
        [size, rest @ ..] if has_sizes && is_md_int(module, *size) => rest,
        _ if has_sizes => {
            bail!("TBAA tag is {}, expected an integer access size after the offset", display_metadata(module, tag))
        }
        _ => rest,
    };
    let is_flag = |&flag: &Md| module.md_as_u64(flag).is_some_and(|flag| flag <= 1);
    ensure!(
        rest.len() <= 1 && rest.iter().all(is_flag),
        "TBAA tag ends in {}, expected at most one immutability flag of 0 or 1",
        display_list(rest.iter().map(|&operand| display_metadata(module, operand)))
    );
    ensure!(
        has_sizes || is_scalar(module, access, cache),
        "TBAA access type is {}, expected a scalar type",
        display_metadata(module, access)
    );
    let mut offset = md_as_int(module, offset)
        .ok_or_else(|| error_message!("TBAA offset is {}, expected an integer", display_metadata(module, offset)))?;
    for _ in 0..=module.node_count() {
        let operands = module.md_operands(base);
        ensure!(
            operands.len() >= 2,
            "TBAA base type {} has no field of the access type {} at offset {}",
            display_metadata(module, module.md_operands(tag)[0]),
            display_metadata(module, access),
            display_metadata(module, module.md_operands(tag)[2])
        );
        let (first_field, stride) = if has_sizes { (3, 3) } else { (1, 2) };
        let fields = operands.get(first_field..).unwrap_or_default().chunks_exact(stride);
        if operands.len() == 2 {
            if !is_scalar(module, base, cache) {
                // LLVM stops checking such a tag, and accepts it.
                return Ok(());
            }
        } else if !cache.structs.contains(&(base, has_sizes)) {
            let has_header = if has_sizes { operands[1].is_constant() } else { is_md_string(operands[0]) };
            ensure!(
                has_header,
                "TBAA struct type {} lacks its {}",
                display_metadata(module, base),
                if has_sizes { "size" } else { "name" }
            );
            ensure!(
                fields.remainder().is_empty(),
                "TBAA struct type {} has an incomplete field, expected {stride} operands per field",
                display_metadata(module, base)
            );
            ensure!(
                are_valid_fields(module, fields.clone()),
                "TBAA struct type {} has an invalid field, expected type nodes with non-decreasing offsets of one integer type",
                display_metadata(module, base)
            );
            cache.structs.insert((base, has_sizes));
        }
        let is_leaf = base == access || is_scalar(module, base, cache);
        ensure!(
            !is_leaf || offset.is_zero(),
            "TBAA tag has the offset {} into the scalar type {}, expected 0",
            display_integer(&offset),
            display_metadata(module, base)
        );
        let get_start = |field: usize| md_as_int(module, operands[first_field + field * stride + 1]);
        let is_valid = fields.len() == 0 || get_start(0).is_some_and(|start| start.bits() == offset.bits());
        let is_valid =
            is_valid && (has_sizes || base != access || has_width_up_to_root(module, base, offset.bits(), cache));
        ensure!(
            is_valid,
            "TBAA offset has type i{}, expected the type of the offsets in {} and its ancestors",
            offset.bits(),
            display_metadata(module, base)
        );
        if base == access {
            return Ok(());
        }
        base = match find_field_at(fields.len(), &offset, get_start) {
            Some((field, start)) => {
                offset = &offset - &start;
                operands[first_field + field * stride]
            }
            None if fields.len() == 0 => operands[usize::from(operands.len() == 2)],
            None => Md::NULL,
        };
    }
    Err(error_message!("TBAA type {} contains itself", display_metadata(module, base)))
}

fn has_width_up_to_root(module: &Module, mut scalar: Md, bits: u32, cache: &mut TbaaCache) -> bool {
    while let [_, parent, ref offset @ ..] = *module.md_operands(scalar)
        && cache.widths.insert((scalar, bits))
    {
        if offset.iter().any(|&offset| md_as_int(module, offset).is_some_and(|offset| offset.bits() != bits)) {
            return false;
        }
        scalar = parent;
    }
    true
}

/// Returns the index and the start of the last of `count` fields that starts at or before `offset`.
fn find_field_at(count: usize, offset: &ApInt, get_start: impl Fn(usize) -> Option<ApInt>) -> Option<(usize, ApInt)> {
    let (mut low, mut high) = (0, count);
    while low < high {
        let middle = low.midpoint(high);
        if get_start(middle)?.ucmp(offset).is_le() { low = middle + 1 } else { high = middle }
    }
    let field = low.checked_sub(1)?;
    Some((field, get_start(field)?))
}

/// Whether each of `fields` is a type, an offset and an optional size, with non-decreasing offsets of one width.
fn are_valid_fields<'a>(module: &Module, fields: impl Iterator<Item = &'a [Md]> + Clone) -> bool {
    let is_field = |field: &[Md]| {
        field[0].is_node() && is_md_int(module, field[1]) && field[2..].iter().all(|size| size.is_constant())
    };
    let offsets = fields.clone().filter_map(|field| md_as_int(module, field[1]));
    fields.into_iter().all(is_field) && offsets.is_sorted_by(|a, b| a.bits() == b.bits() && a.ucmp(b).is_le())
}

/// Whether `ty` and each of its ancestors below the root consist of a name, a parent and an optional zero offset.
fn is_scalar(module: &Module, ty: Md, cache: &mut TbaaCache) -> bool {
    let (mut path, mut current) = (Vec::new(), ty);
    let result = loop {
        if let Some(&known) = cache.scalars.get(&current) {
            break known;
        }
        // Provisionally false, so that a cycle terminates.
        cache.scalars.insert(current, false);
        path.push(current);
        let is_zero = |&offset: &Md| module.md_as_u64(offset) == Some(0);
        current = match *module.md_operands(current) {
            [name, parent, ref rest @ ..]
                if is_md_string(name) && parent.is_node() && rest.len() <= 1 && rest.iter().all(is_zero) =>
            {
                parent
            }
            _ => break false,
        };
        if module.md_operands(current).len() < 2 {
            break true;
        }
    };
    cache.scalars.extend(path.into_iter().map(|node| (node, result)));
    result
}
